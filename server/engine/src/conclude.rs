//! From the records of any number of files to the findings that the user sees.

use crate::baseline::FailedUnits;
use crate::merge::{limit_repeats, merge, name_targets, one_note_per_cause};
use crate::rules::PLUGIN_FAILURE;
use crate::{Engine, Record};
use gpulint_analysis::KernelCount;
use gpulint_base::{Finding, Location, SourceFile, Unchecked, UncheckedKernel};
use gpulint_project::config::INVALID_CONFIGURATION;
use rustc_hash::{FxHashMap, FxHashSet};
use std::path::Path;

#[derive(Clone, Debug, Default)]
pub struct Conclusion {
    /// In order of file and place, the failures among them.
    pub findings: Vec<Finding>,
    /// The same without the failures, and with no repeats left out: what to fix or to baseline.
    pub faults: Vec<Finding>,
    /// The findings that say why gpulint could not do its job.
    pub failures: Vec<Finding>,
    /// The findings that a baseline hides.
    pub accepted: Vec<Finding>,
    /// How many of the files hold GPU code.
    pub files: usize,
    pub kernels: KernelCount,
    /// How many of the kernels were fully checked.
    pub kernels_checked: usize,
    /// Some of those were checked only by rules that do not follow threads, as no other was selected.
    pub skips_threads: bool,
    /// Why the others were not, in order of kernel.
    pub unchecked_kernels: Vec<Unchecked>,
    /// The GPU code that was not read at all, in order.
    pub unread: Vec<Unchecked>,
    /// What a baseline has to know of the compile errors among `faults`.
    pub failed_units: FailedUnits,
}

impl Conclusion {
    /// All that may hold a fault although none is reported.
    pub fn unchecked(&self) -> impl Iterator<Item = Unchecked> {
        let failed = self.failures.iter().filter(|failure| !is_shared(failure)).map(|failure| {
            let reason = failure.message.clone();
            Unchecked { location: failure.location.clone(), kernel: None, reason }
        });
        failed.chain(self.unread.iter().chain(&self.unchecked_kernels).cloned())
    }
}

impl Engine {
    pub fn conclude(&self, record: Record) -> Conclusion {
        let Record { mut findings, mut failures, used_suppressions, kernels, .. } = record;
        let is_unused = |finding: &Finding| !used_suppressions.contains(&finding.location);
        findings.extend(record.unless_used.into_iter().filter(is_unused));
        let mut faults = merge(findings);

        let mut accepted = Vec::new();
        for path in &record.baselines {
            match self.baseline(path) {
                Ok(baseline) => {
                    accepted.extend(baseline.remove_from(&mut faults, &record.failed_units))
                }
                Err(cause) => failures.push(unreadable_baseline(path, &cause)),
            }
        }
        faults.iter_mut().for_each(name_targets);
        let failures = distinct(failures);
        let mut findings = faults.clone();
        one_note_per_cause(&mut findings);
        limit_repeats(&mut findings);
        findings.extend_from_slice(&failures);
        findings.sort_by(|a, b| place(&a.location).cmp(&place(&b.location)));

        let (unchecked_kernels, kernels_checked) = coverage(&kernels, record.unchecked_kernels);
        let analysed = kernels.values().filter(|&&is_whole| is_whole).count();
        let with_kernels: FxHashSet<_> = kernels.keys().map(|(name, _)| name.file.path()).collect();
        let mut unread = record.unread_unless_included;
        unread.retain(|it| !with_kernels.contains(it.location.file.path()));
        unread.extend(record.unread);
        unread.sort_by(|a, b| place(&a.location).cmp(&place(&b.location)));
        Conclusion {
            accepted,
            files: record.gpu_files,
            kernels: KernelCount { found: kernels.len(), analysed },
            findings,
            faults,
            failures,
            kernels_checked,
            skips_threads: record.skips_threads,
            unchecked_kernels,
            unread,
            failed_units: record.failed_units,
        }
    }
}

/// Why kernels were not fully checked, in order, and how many were.
fn coverage(
    kernels: &FxHashMap<(Location, usize), bool>,
    mut reasons: FxHashSet<Unchecked>,
) -> (Vec<Unchecked>, usize) {
    let named: FxHashSet<_> = reasons.iter().filter_map(|it| it.kernel.clone()).collect();
    // One use of a macro may define several kernels.
    let mut counts = FxHashMap::<&Location, usize>::default();
    named.iter().for_each(|kernel| *counts.entry(&kernel.location).or_default() += 1);
    let mut checked = 0;
    for ((location, ordinal), &is_whole) in kernels {
        match counts.get(location) {
            Some(count) => checked += usize::from(is_whole && ordinal >= count),
            None if is_whole => checked += 1,
            // It never reached the model, so no rule has met it.
            None => {
                let head = location.text().split('(').next().unwrap_or_default();
                let name = head.split_whitespace().next_back().unwrap_or_default().to_owned();
                let kernel = Some(UncheckedKernel { name, location: location.clone() });
                let reason = "has code that could not be parsed".into();
                reasons.insert(Unchecked { location: location.clone(), kernel, reason });
            }
        }
    }
    let mut reasons = Vec::from_iter(reasons);
    reasons.sort_by(|a, b| order(a).cmp(&order(b)));
    (reasons, checked)
}

fn order(Unchecked { location, kernel, reason }: &Unchecked) -> impl Ord {
    (kernel.as_ref().map(|it| (place(&it.location), &it.name)), place(location), reason)
}

fn place(location: &Location) -> (&Path, usize) {
    (location.file.path(), location.range.start)
}

fn unreadable_baseline(path: &Path, cause: &str) -> Finding {
    let message = format!("the baseline cannot be read: {cause}");
    Finding::new(&INVALID_CONFIGURATION, Location::line(&SourceFile::new(path, ""), 1), message)
        .with_help("`--write-baseline` writes a new one")
}

/// A fault in a plugin or in the options shows in every file.
fn is_shared(failure: &Finding) -> bool {
    failure.rule == PLUGIN_FAILURE.name || failure.rule == INVALID_CONFIGURATION.name
}

fn distinct(mut failures: Vec<Finding>) -> Vec<Finding> {
    failures.sort_by(|a, b| place(&a.location).cmp(&place(&b.location)));
    let mut seen = FxHashSet::default();
    failures.retain(|it| {
        seen.insert((it.message.clone(), (!is_shared(it)).then(|| it.location.clone())))
    });
    failures
}
