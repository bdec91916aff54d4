//! Work on many files at once.

use crate::output::terminal;
use gpulint_engine::{Engine, STACK_BYTES};
use std::panic::resume_unwind;
use std::path::{Path, PathBuf};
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
