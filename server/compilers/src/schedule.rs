//! The compiles that it takes to reach a verdict on each target. `None` means cancelled.

use crate::attempt::Attempt;
use crate::backend::{self, Setup};
use crate::task::Task;
use crate::{Outcome, verdict};
use gpulint_base::{Language, Target};
use std::panic::resume_unwind;
use std::sync::Arc;
use std::thread;

/// The outcomes for these targets, side by side; with none, for the default.
pub(crate) fn for_each<'a>(
    mut task: Task<'a>,
    mut targets: &'a [Arc<Target>],
) -> Option<Vec<Outcome>> {
    if targets.is_empty() {
        return for_one(&task);
    }
    let mut outcomes = Vec::new();
    // Most of nvcc's time goes on the host's half, so one target goes ahead to build that.
    if let [first, rest @ ..] = targets
        && (rest.is_empty() || task.unit().language.dialect() == Language::Cuda)
    {
        outcomes.extend(for_one(&Task { target: Some(first), ..task })?);
        task.host_code_builds = outcomes.iter().all(|it| it.status.builds());
        targets = rest;
    }
    thread::scope(|scope| {
        let tasks = targets.iter().map(|target| Task { target: Some(target), ..task });
        let running: Vec<_> = tasks.map(|task| scope.spawn(move || for_one(&task))).collect();
        for thread in running {
            outcomes.extend(thread.join().unwrap_or_else(|panic| resume_unwind(panic))?);
        }
        Some(outcomes)
    })
}

/// One outcome; or after a crash two, the second from another compiler.
fn for_one(task: &Task<'_>) -> Option<Vec<Outcome>> {
    let mut setups = match backend::candidates(task) {
        Ok(setups) => setups.into_iter(),
        Err(skip) => {
            return Some(vec![verdict::skipped(task, backend::usual_compiler(task), skip)]);
        }
    };
    let Some(first) = first_able(task, &mut setups)? else { return Some(Vec::new()) };
    let outcome = verdict::reach(task, first)?;
    if !verdict::blames_compiler(&outcome) {
        return Some(vec![outcome]);
    }
    let mut others = setups.filter(|setup| setup.tool.compiler() != outcome.compiler);
    Some(match first_able(task, &mut others)? {
        Some(second) => verdict::after_crash(task, outcome, verdict::reach(task, second)?),
        None => vec![outcome],
    })
}

/// The first compiler that can judge the text, or else the last that was tried.
fn first_able(task: &Task<'_>, setups: &mut dyn Iterator<Item = Setup>) -> Option<Option<Attempt>> {
    let mut last = None;
    for setup in setups {
        let attempt = last.insert(Attempt::run(task, setup)?);
        if !verdict::wants_another_compiler(task, attempt) {
            break;
        }
    }
    Some(last)
}
