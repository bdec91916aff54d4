//! Compiles that ended with no verdict: crashed, killed or timed out.

use super::findings::tidy;
use super::outcomes;
use crate::attempt::Attempt;
use crate::rules::{COMPILE_TIMEOUT, COMPILER_CRASH};
use crate::supervise::End;
use crate::task::Task;
use crate::{Outcome, Status};
use crate::{backend, explain};
use gpulint_base::{Finding, Location, Severity};

pub(super) fn outcome(task: &Task<'_>, attempt: &Attempt) -> Outcome {
    let (reason, help) = describe(task, attempt);
    let location = last_place(task, attempt);
    let not_checked = format!("not checked: {reason}");
    let (status, finding) = match attempt.run.end {
        End::Crashed(_) => (Status::Crashed, Finding::new(&COMPILER_CRASH, location, &reason)),
        End::TimedOut => (Status::TimedOut, Finding::new(&COMPILE_TIMEOUT, location, not_checked)),
        _ => (
            Status::Crashed,
            Finding::new(&COMPILER_CRASH, location, not_checked).with_severity(Severity::Info),
        ),
    };
    let outcome = outcomes::outcome(
        task,
        attempt.setup.tool.compiler(),
        status,
        vec![finding.with_help(help)],
    );
    Outcome { reason: Some(reason), ..outcome }
}

/// What happened, and what to do.
fn describe(task: &Task<'_>, attempt: &Attempt) -> (String, String) {
    let tool = attempt.setup.tool.title();
    let command = backend::command_to_reproduce(&attempt.setup, task);
    match &attempt.run.end {
        End::Crashed(how) => (
            format!(
                "{tool} crashed on this file, which is a bug in the compiler itself: {}",
                tidy(how)
            ),
            format!("{}; to reproduce it, run `{command}`", explain::help_for("compiler-crash")),
        ),
        End::Killed(how) => (
            format!("{tool} was killed from outside: {}", tidy(how)),
            explain::help_for("tool-killed").to_owned(),
        ),
        End::OutOfMemory => (
            format!(
                "{tool} was stopped at the memory limit of {} MiB",
                task.runner.memory_limit_bytes >> 20
            ),
            "look for a huge array or unrolled loop, or raise GPULINT_COMPILE_MEMORY_MIB"
                .to_owned(),
        ),
        _ => (
            format!("{tool} timed out after {} s", task.request.timeout.as_secs_f64()),
            format!(
                "allow more with `--compile-timeout`; if it hangs, `{command}` reproduces that"
            ),
        ),
    }
}

/// clang's stack dump tells where it had got to.
fn last_place(task: &Task<'_>, attempt: &Attempt) -> Location {
    let mut frames = regex!(r"(?m)^\d+\.\t(.+?):(\d+):\d+: ").captures_iter(&attempt.run.log);
    let place = frames
        .find_map(|it| Some(Location::line(task.program.file_at(&it[1])?, it[2].parse().ok()?)));
    place.unwrap_or_else(|| Location::line(task.program.main(), 1))
}

/// Whether the compiler died of its own fault, and so another may do better.
pub(crate) fn blames_compiler(outcome: &Outcome) -> bool {
    let is_crash = |it: &Finding| it.rule == COMPILER_CRASH.name && it.severity == Severity::Error;
    outcome.findings.iter().any(is_crash)
}

/// Folds what a second compiler made of the text into the first one's crash.
pub(crate) fn after_crash(
    task: &Task<'_>,
    mut crashed: Outcome,
    mut second: Outcome,
) -> Vec<Outcome> {
    let (crash, other) = (&mut crashed.findings[0], second.compiler);
    if blames_compiler(&second) {
        // The offline compiler's command needs no gpulint and no device.
        let offline = second.findings.remove(0);
        crash.message += &format!("; {other} crashes too");
        (crash.location, crash.help) = (offline.location, offline.help);
    } else if second.status.builds() {
        crash.message += &format!("; {other} builds it");
        if task.target.is_none() {
            // Nobody said that the code has to build with the one that crashed.
            crash.severity = Severity::Info;
        }
    }
    vec![crashed, second]
}
