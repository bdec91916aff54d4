//! One file's static findings.

use crate::files::Snapshot;
use crate::names::{add_once, faults_in};
use crate::other_files::OtherFiles;
use crate::panics::{guard, internal_error};
use crate::rules::{PLUGIN_FAILURE, UNREADABLE_FILE};
use crate::sieve::Sieve;
use crate::{BaselineChoice, Catalogue, Engine, Record, STACK_BYTES};
use gpulint_analysis::{Analysis, passes};
use gpulint_base::{
    Finding, Location, ReadError, Severity, SourceFile, Sources, Target, Unit, normalize,
};
use gpulint_plugin_host::{Checked as Answer, Failure};
use gpulint_project::Settings;
use gpulint_project::config::INVALID_CONFIGURATION;
use gpulint_rules::facts::{BuildFacts, CodeFacts};
use gpulint_rules::{self as rules, Memo, Outcome, Work, join};
use std::panic::resume_unwind;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread::ScopedJoinHandle;

const FUNCTIONS_WORTH_A_THREAD: usize = 100;

pub struct Checked {
    /// The text that was checked; empty where the file could not be read.
    pub file: Arc<SourceFile>,
    /// As the user should see them. Some may lie in headers, build files or `gpulint.toml`. Under
    /// [`crate::Options::is_one_run`] it is empty, and [`Engine::conclude`] gives them.
    pub findings: Vec<Finding>,
    /// One for each variant and each embedded program. None for a file with no GPU code.
    pub analyses: Vec<Arc<Analysis>>,
    /// The targets of all its units.
    pub targets: Vec<Arc<Target>>,
    pub settings: Arc<Settings>,
    pub catalogue: Arc<Catalogue>,
    /// The other files that the findings depend on, also those that were looked for and not found.
    pub dependencies: Vec<PathBuf>,
    pub record: Record,
    /// Before selection and suppression.
    pub(crate) raw: Vec<Finding>,
}

impl Engine {
    /// Checks a file, unless `gpulint.toml` excludes it. What goes wrong becomes a finding.
    pub fn check(&self, path: &Path) -> Checked {
        self.check_file(&normalize(path), false)
    }

    /// Checks a file that the user named, whether or not it is excluded.
    pub fn check_named(&self, path: &Path) -> Checked {
        self.check_file(&normalize(path), true)
    }

    fn check_file(&self, path: &Path, is_named: bool) -> Checked {
        let snapshot = Snapshot::new(&self.files);
        let mut checked = self.begin(path);
        if (is_named || !checked.settings.excluded)
            && let Err(cause) = guard(|| self.examine(&mut checked, &snapshot, is_named))
        {
            checked.record.failures.push(internal_error(Location::line(&checked.file, 1), &cause));
        }
        let mut dependencies = std::mem::take(&mut checked.dependencies);
        dependencies.extend(snapshot.into_paths());
        dependencies.extend(checked.settings.path.clone());
        dependencies.extend_from_slice(checked.catalogue.plugin_files());
        dependencies.extend(checked.record.baselines.iter().cloned());
        dependencies.retain(|dependency| dependency != path);
        dependencies.sort();
        dependencies.dedup();
        Checked { findings: self.findings_of(&checked.record), dependencies, ..checked }
    }

    /// One run's findings are concluded together, so it has no use for each file's own.
    pub(crate) fn findings_of(&self, record: &Record) -> Vec<Finding> {
        if self.options.is_one_run { Vec::new() } else { self.conclude(record.clone()).findings }
    }

    fn begin(&self, path: &Path) -> Checked {
        let settings = self.settings(path);
        let baseline = match &self.options.baseline {
            BaselineChoice::Configured => settings.baseline.clone(),
            BaselineChoice::File(path) => Some(path.clone()),
            BaselineChoice::None => None,
        };
        Checked {
            file: SourceFile::new(path, ""),
            findings: Vec::new(),
            analyses: Vec::new(),
            targets: Vec::new(),
            catalogue: self.catalogue(&settings),
            settings,
            dependencies: Vec::new(),
            record: Record { baselines: baseline.into_iter().collect(), ..Record::default() },
            raw: Vec::new(),
        }
    }

    fn examine(&self, checked: &mut Checked, sources: &dyn Sources, is_named: bool) {
        match sources.read(checked.file.path()) {
            Ok(file) => checked.file = file,
            Err(error) => {
                note_unreadable(checked, &error, is_named);
                return self.sift(checked, false);
            }
        }
        let found = self.project.units(&checked.file, sources);
        let is_build_file = gpulint_project::is_build_file(checked.file.path());
        let is_config = checked.settings.path.as_deref() == Some(checked.file.path());
        if !found.units.is_empty() || is_build_file || is_config {
            checked.record.failures.extend(faults_in(&checked.settings, &checked.catalogue));
            checked.add_plugin_failures(checked.catalogue.plugins().failures());
        }
        if is_build_file {
            for build in self.project.builds(&checked.file, sources) {
                let toolkit = self.options.overrides.cuda_toolkit.or(checked.settings.cuda_toolkit);
                let facts = &mut BuildFacts::new(&build, toolkit, sources);
                checked.add_answer(checked.catalogue.plugins().check(facts));
            }
        }
        checked.dependencies.extend(found.depends_on.iter().cloned());
        if !is_config {
            checked.raw.extend(found.findings);
        }
        checked.record.gpu_files = usize::from(!found.units.is_empty());
        found.units.iter().for_each(|unit| self.analyse(unit, checked, sources));
        self.sift(checked, is_build_file);
    }

    fn analyse(&self, unit: &Unit, checked: &mut Checked, sources: &dyn Sources) {
        let (targets, errors) = self.resolve_targets(unit, &checked.catalogue);
        let top = Location::line(&checked.file, 1);
        let failure = |message| Finding::new(&INVALID_CONFIGURATION, top.clone(), message);
        checked.record.failures.extend(errors.into_iter().map(failure));
        targets.iter().for_each(|target| add_once(&mut checked.targets, Arc::clone(target)));
        let analysis = match self.analyzer.analyse(unit, &targets, sources) {
            Ok(analysis) => analysis,
            Err(past_a_limit) => return checked.record.failures.push(past_a_limit.in_host_file()),
        };
        checked.raw.extend(passes::not_checked(&analysis));
        // A rule's panic leaves the analysis to the plugins, the compilers and the editor.
        let neighbours = OtherFiles { engine: self, unit, sources };
        let plugins = checked.catalogue.plugins();
        let ask = |pass| plugins.check(&mut CodeFacts::new(&analysis, pass, &targets));
        let ask_plugins = || analysis.passes.iter().map(ask).collect::<Vec<_>>();
        // One run keeps the cores busy with other files, but an editor waits for this one.
        let functions: usize = analysis.passes.iter().map(|it| it.model.functions.len()).sum();
        let (outcome, answers) = match !self.options.is_one_run
            && functions > FUNCTIONS_WORTH_A_THREAD
        {
            true => check_on_two_threads(&analysis, &neighbours, &self.memo, ask_plugins),
            false => (guard(|| rules::check(&analysis, &neighbours, &self.memo)), ask_plugins()),
        };
        match outcome {
            Ok(outcome) => checked.raw.extend(outcome.findings),
            Err(cause) => checked.record.failures.push(internal_error(top, &cause)),
        }
        answers.into_iter().for_each(|answer| checked.add_answer(answer));
        checked.record.add_kernels(analysis.kernels());
        checked.analyses.push(Arc::new(analysis));
    }

    fn sift(&self, checked: &mut Checked, is_build_file: bool) {
        let record = std::mem::take(&mut checked.record);
        let mut sieve =
            Sieve::new(self, &checked.catalogue, &checked.file, &checked.settings, record);
        checked.raw.iter().for_each(|finding| sieve.add(finding.clone()));
        checked.analyses.iter().for_each(|it| sieve.validate_suppressions(&it.unit.file));
        checked.nominate_suppressions(&mut sieve, false);
        if is_build_file {
            sieve.validate_suppressions(&checked.file);
            sieve.nominate_suppressions(&checked.file, true, &[]);
        }
        checked.record = sieve.record;
    }
}

impl Checked {
    fn add_answer(&mut self, answer: Answer) {
        self.raw.extend(answer.findings);
        self.add_plugin_failures(answer.failures);
    }

    fn add_plugin_failures(&mut self, failures: Vec<Failure>) {
        let top = Location::line(&self.file, 1);
        let finding = |it: Failure| Finding::new(&PLUGIN_FAILURE, top.clone(), it.to_string());
        self.record.failures.extend(failures.into_iter().map(finding));
    }

    /// A comment in code that some build leaves out may be there for the builds that do not.
    pub(crate) fn nominate_suppressions(&self, sieve: &mut Sieve, was_compiled: bool) {
        let passes = self.analyses.iter().flat_map(|analysis| &analysis.passes);
        let skipped: Vec<_> =
            passes.flat_map(|it| &it.source.skipped).map(|it| &it.location).collect();
        for analysis in &self.analyses {
            sieve.nominate_suppressions(&analysis.unit.file, was_compiled, &skipped);
        }
    }
}

/// The second thread asks the plugins, and then helps to trace the kernels.
fn check_on_two_threads<Answers: Send>(
    analysis: &Analysis,
    neighbours: &OtherFiles,
    memo: &Memo,
    ask_plugins: impl Fn() -> Answers + Sync,
) -> (Result<Outcome, String>, Answers) {
    let work = Work::new(analysis, memo);
    let (here, (answers, there)) = side_by_side(
        || guard(|| work.check(neighbours)),
        || (ask_plugins(), guard(|| work.check_kernels(neighbours))),
    );
    (here.and_then(|here| Ok(join([here, there?]))), answers)
}

fn side_by_side<A, B: Send>(here: impl FnOnce() -> A, there: impl Fn() -> B + Sync) -> (A, B) {
    std::thread::scope(|scope| {
        let thread =
            std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, &there);
        let first = here();
        let finish =
            |thread: ScopedJoinHandle<B>| thread.join().unwrap_or_else(|it| resume_unwind(it));
        (first, thread.map_or_else(|_| there(), finish))
    })
}

fn note_unreadable(checked: &mut Checked, error: &ReadError, is_named: bool) {
    let message = format!("this file was not checked: {error}");
    let finding = Finding::new(&UNREADABLE_FILE, Location::line(&checked.file, 1), message);
    let extension = checked.file.path().extension().unwrap_or_default();
    if is_named || ["cl", "cu", "cuh"].iter().any(|gpu| extension.eq_ignore_ascii_case(gpu)) {
        checked.record.failures.push(finding);
    } else {
        checked.raw.push(finding.with_severity(Severity::Info));
    }
}
