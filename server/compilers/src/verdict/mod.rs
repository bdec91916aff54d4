//! From what a compiler said to what the user is told.
//!
//! A failure is shown as errors only if the code is to blame. One that comes of what is installed,
//! of what the host program defines, or of a guess about the build, becomes one note.

mod doubts;
mod findings;
mod guesses;
mod libraries;
mod macros;
mod mishaps;
mod names;
mod obstacles;
mod place;
mod releases;
mod resources;
mod templates;

pub use macros::undefined_macros;
pub(crate) use mishaps::{after_crash, blames_compiler};
pub(crate) use obstacles::wants_another_compiler;

use crate::log::End;
use crate::rules::{COMPILE_SKIPPED, MACROS_UNDEFINED};
use crate::task::{Attempt, Skip, Task};
use crate::{Compiler, Outcome, Status};
use gpulint_base::{Finding, Location, Origin, RuleInfo};

/// Judges an attempt, after others if its failure may come of a guess. `None` if cancelled.
pub(crate) fn reach(task: &Task<'_>, first: Attempt) -> Option<Outcome> {
    let first = templates::supply(task, &first)?.unwrap_or(first);
    let Some(better) = guesses::improve(task, &first)? else { return Some(judge(task, &first)) };
    let mut outcome = judge(task, &better);
    if outcome.status == Status::Passed && outcome.compiler != first.setup.tool.compiler() {
        outcome.findings.extend(findings::overruled(task, &first));
    }
    Some(outcome)
}

pub(crate) fn judge(task: &Task<'_>, attempt: &Attempt) -> Outcome {
    match attempt.run.end {
        End::Passed => {
            let resources = resources::of(task, attempt);
            let mut findings = findings::warnings(task, attempt);
            findings.extend(resources.iter().filter_map(|it| resources::spill(task, attempt, it)));
            findings.extend(libraries::unchecked_calls(task, attempt));
            findings.extend(macros::assumed(task, attempt));
            findings.extend(templates::assumed(task, attempt));
            let compiler = attempt.setup.tool.compiler();
            Outcome { resources, ..outcome(task, compiler, Status::Passed, findings) }
        }
        End::Failed | End::Unavailable(_) => failure(task, attempt),
        _ => mishaps::outcome(task, attempt),
    }
}

fn failure(task: &Task<'_>, attempt: &Attempt) -> Outcome {
    let compiler = attempt.setup.tool.compiler();
    if let Some(skip) = obstacles::find(task, attempt) {
        return skipped(task, compiler, skip);
    }
    let as_skipped = |skip| skipped(task, compiler, skip);
    // What a library or a release lacks may look like a macro that has no value.
    let excused = templates::doubt(task, attempt)
        .or_else(|| libraries::doubt(task, attempt))
        .or_else(|| releases::doubt(task, attempt))
        .map(as_skipped)
        .or_else(|| Some(noted(task, compiler, &MACROS_UNDEFINED, macros::missing(task, attempt)?)))
        .or_else(|| doubts::find(task, attempt).map(as_skipped));
    let Some(excused) = excused else {
        let mut findings = findings::errors(task, attempt, attempt.errors());
        findings.extend(findings::warnings(task, attempt));
        let resources = resources::of(task, attempt);
        return Outcome { resources, ..outcome(task, compiler, Status::Failed, findings) };
    };
    let mut typos = attempt.errors().filter(|error| names::is_typo(task, error)).peekable();
    if typos.peek().is_none() {
        return excused;
    }
    let mut failed =
        outcome(task, compiler, Status::Failed, findings::errors(task, attempt, typos));
    failed.findings.extend(excused.findings);
    failed
}

/// Of a text that may not build alone, a pass says as much as ever, and a failure nothing.
pub(crate) fn passes_only(
    task: &Task<'_>,
    mut outcomes: Vec<Outcome>,
    reason: &str,
) -> Vec<Outcome> {
    let help =
        "to compile it here, give the `preludes` and `defines` that it needs in gpulint.toml";
    for outcome in outcomes.iter_mut().filter(|outcome| outcome.status != Status::Passed) {
        let target = outcome.target.take();
        *outcome = Outcome { target, ..skipped(task, outcome.compiler, Skip::new(reason, help)) };
    }
    outcomes
}

pub(crate) fn skipped(task: &Task<'_>, compiler: Compiler, skip: Skip) -> Outcome {
    noted(task, compiler, &COMPILE_SKIPPED, skip)
}

fn noted(task: &Task<'_>, compiler: Compiler, rule: &RuleInfo, skip: Skip) -> Outcome {
    let reason = skip.reason.replace("{targets}", task.target.map_or("", |target| &target.name));
    let note = note(task, rule, Skip { reason: format!("not compiled: {}", skip.reason), ..skip });
    Outcome { reason: Some(reason), ..outcome(task, compiler, Status::Skipped, vec![note]) }
}

/// It goes in the unit's own file, which is the one that was not checked.
fn note(task: &Task<'_>, rule: &RuleInfo, skip: Skip) -> Finding {
    let main = task.program.main();
    let in_main = skip.location.as_ref().and_then(|location| {
        if location.file == *main {
            Some(location)
        } else {
            task.program.include_of(&location.file)
        }
    });
    let location = in_main.cloned().unwrap_or_else(|| Location::line(main, 1));
    let note = Finding::new(rule, location, skip.reason).with_help(skip.help);
    match skip.location {
        Some(cause) => note.with_related(cause, "needed here"),
        None => note,
    }
}

fn outcome(
    task: &Task<'_>,
    compiler: Compiler,
    status: Status,
    mut findings: Vec<Finding>,
) -> Outcome {
    let target = task.target.map(|target| target.name.clone());
    for finding in &mut findings {
        finding.origin = Origin::Compiler(compiler.to_string());
        finding.targets = target.iter().cloned().collect();
    }
    Outcome { compiler, target, status, reason: None, findings, resources: Vec::new() }
}
