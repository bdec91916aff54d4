//! One run over many files: finding them, checking them side by side, and fixing them.

pub mod discover;
pub mod fix;
pub mod paths;
pub mod save;
pub mod stdin;

use crate::output::{Compile, Report, terminal};
use discover::Inputs;
use gpulint_compilers::{Outcome, Status};
use gpulint_engine::{CancelToken, Catalogue, Checked, Engine, Record, STACK_BYTES};
use std::panic::resume_unwind;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{iter, thread};

/// Does `work` for each file on every core, under a progress bar. The results keep the files' order.
pub fn in_parallel<T: Send>(
    engine: &Engine,
    verb: &'static str,
    files: &[PathBuf],
    work: impl Fn(&Path) -> T + Sync,
) -> Vec<T> {
    let progress = terminal::Progress::new(verb, files.len());
    let next = AtomicUsize::new(0);
    let take_turns = || {
        let turns = iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        let turns = turns.map_while(|index| Some((index, files.get(index)?)));
        turns.map(|(index, path)| (index, progress.during(path, || work(path)))).collect::<Vec<_>>()
    };
    // Plain threads, not a work-stealing pool: the work blocks on compilers and on shared caches.
    let mut results: Vec<_> = thread::scope(|scope| {
        let start =
            |_| thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, take_turns);
        let count = engine.options().compilers.jobs.min(files.len());
        let threads: Vec<_> = (0..count).map_while(|index| start(index).ok()).collect();
        let done =
            threads.into_iter().map(|it| it.join().unwrap_or_else(|cause| resume_unwind(cause)));
        // Where the system allows no threads, this one does it all.
        done.chain(iter::once_with(take_turns)).flatten().collect()
    });
    results.sort_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}

pub fn check_one(engine: &Engine, inputs: &Inputs, path: &Path) -> Checked {
    if inputs.named.contains(path) { engine.check_named(path) } else { engine.check(path) }
}

/// What is kept of one file once its syntax trees are gone.
struct FileResult {
    record: Record,
    outcomes: Vec<Outcome>,
    catalogue: Arc<Catalogue>,
    has_gpu_code: bool,
    has_targets: bool,
    was_compiled: bool,
    requires_compile: bool,
}

/// `require_compile` is `None` where the command line leaves it to `gpulint.toml`.
pub fn check_all(
    engine: &Engine,
    inputs: &Inputs,
    require_compile: Option<bool>,
) -> anyhow::Result<Report> {
    let results = in_parallel(engine, "Checking", &inputs.files, |path| {
        let checked = check_one(engine, inputs, path);
        let compiled = engine.compile(&checked, &CancelToken::default());
        FileResult {
            record: compiled.record,
            outcomes: compiled.outcomes,
            has_gpu_code: !checked.analyses.is_empty(),
            has_targets: !checked.targets.is_empty(),
            was_compiled: engine.wants_compile(&checked),
            requires_compile: require_compile.unwrap_or(checked.settings.require_compile),
            catalogue: checked.catalogue,
        }
    });
    let mut report = Report::new(paths::working_folder()?);
    let mut record = Record::default();
    let mut missed = 0;
    for (path, result) in inputs.files.iter().zip(results) {
        record.absorb(result.record);
        if !report.catalogues.iter().any(|seen| Arc::ptr_eq(seen, &result.catalogue)) {
            report.catalogues.push(result.catalogue);
        }
        if result.has_gpu_code {
            report.files.push(path.clone());
            report.gaps.without_targets += usize::from(!result.has_targets);
            report.gaps.not_compiled += usize::from(!result.was_compiled);
        }
        for Outcome { compiler, target, status, reason, .. } in result.outcomes {
            let has_verdict = matches!(status, Status::Passed | Status::Failed);
            missed += usize::from(result.requires_compile && !has_verdict);
            let file = report.name_of(path);
            report.compiles.push(Compile { file, compiler, target, status, reason });
        }
    }
    report.conclusion = engine.conclude(record);
    report.gaps.excluded = inputs.excluded;
    report.troubles.extend_from_slice(&inputs.troubles);
    report.troubles.extend((missed > 0).then(|| crate::output::summary::missed_compiles(missed)));
    Ok(report)
}
