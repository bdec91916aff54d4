//! Outcomes, and the notes that say why there is no verdict.

use crate::rules::COMPILE_SKIPPED;
use crate::task::{Skip, Task};
use crate::{Compiler, Outcome, Status};
use gpulint_base::{Finding, Location, Origin, RuleInfo};

/// Of a text that may not build alone, a pass says as much as ever, and a failure nothing.
pub(crate) fn keep_only_passes(task: &Task<'_>, outcomes: &mut [Outcome], reason: &str) {
    let help =
        "to compile it here, give the `preludes` and `defines` that it needs in gpulint.toml";
    for outcome in outcomes.iter_mut().filter(|outcome| !outcome.status.builds()) {
        replace(task, outcome, Skip::new(reason, help));
    }
}

/// A compile of no code has checked nothing.
pub(crate) fn skip_as_disabled(task: &Task<'_>, outcomes: &mut [Outcome]) {
    let reason = "all of its code is under a condition that is false";
    let help = "define the macro that it tests with `-D`, or with `defines` in gpulint.toml";
    let first = task.request.outline.disabled_code.first();
    let location = first.map(|group| Location::line(&group.file, group.start().line));
    for outcome in outcomes {
        replace(task, outcome, Skip::new(reason, help).at(location.clone()));
    }
}

fn replace(task: &Task<'_>, outcome: &mut Outcome, skip: Skip) {
    *outcome = Outcome { target: outcome.target.take(), ..skipped(task, outcome.compiler, skip) };
}

pub(crate) fn skipped(task: &Task<'_>, compiler: Compiler, skip: Skip) -> Outcome {
    noted(task, compiler, &COMPILE_SKIPPED, skip)
}

pub(super) fn noted(task: &Task<'_>, compiler: Compiler, rule: &RuleInfo, skip: Skip) -> Outcome {
    let reason = skip.reason.replace("{targets}", task.target.map_or("", |target| &target.name));
    let note = note(task, rule, Skip { reason: format!("not compiled: {}", skip.reason), ..skip });
    Outcome { reason: Some(reason), ..outcome(task, compiler, Status::Skipped, vec![note]) }
}

/// It goes in the unit's own file, which is the one that was not checked.
pub(super) fn note(task: &Task<'_>, rule: &RuleInfo, skip: Skip) -> Finding {
    let main = task.program.main();
    let in_main = skip.location.as_ref().and_then(|location| {
        if location.file == *main {
            Some(location)
        } else {
            task.program.include_of(&location.file)
        }
    });
    let location = in_main.cloned().unwrap_or_else(|| Location::line(main, 1));
    let note =
        Finding::new(rule, location, skip.reason).with_help(skip.help).with_names(skip.names);
    match skip.location {
        Some(cause) => note.with_related(cause, "needed here"),
        None => note,
    }
}

pub(super) fn outcome(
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
    Outcome {
        compiler,
        target,
        status,
        reason: None,
        findings,
        resources: Vec::new(),
        is_own_compiler: false,
        unstaged_header: None,
    }
}
