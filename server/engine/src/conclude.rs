//! From the records of any number of files to the findings that the user sees.

use crate::Engine;
use crate::merge::{limit_repeats, merge, name_targets};
use crate::rules::PLUGIN_FAILURE;
use gpulint_analysis::KernelCount;
use gpulint_base::{Finding, Location, SourceFile};
use gpulint_project::config::INVALID_CONFIGURATION;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

/// What checking some files came to. It is small, and keeps no syntax tree alive.
#[derive(Clone, Debug, Default)]
pub struct Record {
    /// Selected and not suppressed, but not yet merged.
    pub(crate) findings: Vec<Finding>,
    /// Why gpulint could not do its job. Nothing hides these.
    pub(crate) failures: Vec<Finding>,
    pub(crate) used_suppressions: FxHashSet<Location>,
    /// The finding for each suppression, should it turn out to be unused.
    pub(crate) unless_used: Vec<Finding>,
    pub(crate) baselines: BTreeSet<PathBuf>,
    /// Each kernel as it is written, and whether its whole body reached the model.
    pub(crate) kernels: FxHashMap<(Location, usize), bool>,
    pub(crate) gpu_files: usize,
}

#[derive(Clone, Debug, Default)]
pub struct Conclusion {
    /// In order of file and place, the failures among them.
    pub findings: Vec<Finding>,
    /// The same without the failures, and with no repeats left out: what to fix or to baseline.
    pub faults: Vec<Finding>,
    /// The findings that say why gpulint could not do its job.
    pub failures: Vec<Finding>,
    /// How many findings a baseline hides.
    pub baselined: usize,
    /// How many of the files hold GPU code.
    pub files: usize,
    pub kernels: KernelCount,
    /// The kernels that were not analysed whole.
    pub damaged_kernels: Vec<Location>,
}

impl Record {
    pub fn absorb(&mut self, other: Self) {
        self.findings.extend(other.findings);
        self.failures.extend(other.failures);
        self.used_suppressions.extend(other.used_suppressions);
        self.unless_used.extend(other.unless_used);
        self.baselines.extend(other.baselines);
        self.add_kernels(other.kernels);
        self.gpu_files += other.gpu_files;
    }

    pub(crate) fn add_kernels(&mut self, kernels: FxHashMap<(Location, usize), bool>) {
        for ((location, ordinal), is_whole) in kernels {
            *self.kernels.entry((location.in_host_file(), ordinal)).or_default() |= is_whole;
        }
    }
}

impl Engine {
    pub fn conclude(&self, record: Record) -> Conclusion {
        let Record { mut findings, mut failures, used_suppressions, kernels, .. } = record;
        let is_unused = |finding: &Finding| !used_suppressions.contains(&finding.location);
        findings.extend(record.unless_used.into_iter().filter(is_unused));
        let mut faults = merge(findings);
        faults.iter_mut().for_each(name_targets);

        let before = faults.len();
        for path in &record.baselines {
            match self.baseline(path) {
                Ok(baseline) => baseline.remove_from(&mut faults),
                Err(cause) => failures.push(unreadable_baseline(path, &cause)),
            }
        }
        let failures = distinct(failures);
        let mut findings = faults.clone();
        limit_repeats(&mut findings);
        findings.extend_from_slice(&failures);
        findings.sort_by(|a, b| place(&a.location).cmp(&place(&b.location)));

        let damaged = kernels.iter().filter(|(_, is_whole)| !**is_whole);
        let mut damaged_kernels: Vec<_> = damaged.map(|(key, _)| key.0.clone()).collect();
        damaged_kernels.sort_by(|a, b| place(a).cmp(&place(b)));
        let analysed = kernels.len() - damaged_kernels.len();
        Conclusion {
            baselined: before - faults.len(),
            files: record.gpu_files,
            kernels: KernelCount { found: kernels.len(), analysed },
            findings,
            faults,
            failures,
            damaged_kernels,
        }
    }
}

fn place(location: &Location) -> (&Path, usize) {
    (location.file.path(), location.range.start)
}

fn unreadable_baseline(path: &Path, cause: &str) -> Finding {
    let message = format!("the baseline cannot be read: {cause}");
    Finding::new(&INVALID_CONFIGURATION, Location::line(&SourceFile::new(path, ""), 1), message)
        .with_help("`--write-baseline` writes a new one")
}

/// A fault in a plugin or in the options shows in every file, and is told once.
fn distinct(mut failures: Vec<Finding>) -> Vec<Finding> {
    failures.sort_by(|a, b| place(&a.location).cmp(&place(&b.location)));
    let mut seen = FxHashSet::default();
    failures.retain(|Finding { rule, message, location, .. }| {
        let is_shared = *rule == PLUGIN_FAILURE.name || *rule == INVALID_CONFIGURATION.name;
        seen.insert((message.clone(), (!is_shared).then(|| location.clone())))
    });
    failures
}
