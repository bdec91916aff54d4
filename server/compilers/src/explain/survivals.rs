//! Complaints that a program went on after. They must not hide what ended it.

use super::{Known, Log, errors, tracebacks};
use gpulint_base::{Finding, Severity};

/// How much a program may print as it gives up.
const CLOSING_LINES: usize = 12;
/// Things that programs look for, and often do without.
const PROBES: [&str; 10] = [
    "bitsandbytes-not-loaded",
    "cuda-no-device",
    "cuda-path-wrong",
    "driver-missing",
    "extension-without-cuda",
    "hip-no-device",
    "library-missing",
    "opencl-no-device",
    "opencl-no-platform",
    "sycl-no-device",
];

/// Failures that show that the program did find a device.
const OF_A_DEVICE: [&str; 3] = ["illegal-address", "launch-failed", "work-group-size-invalid"];

/// How the rules begin whose libraries print an exception as they are imported, and go on.
const NOTICES: [&str; 2] = ["bitsandbytes-", "numpy-version-mismatch"];

/// A program that looks for something and goes on says so without the word "error". What it then
/// fails on may be unrelated.
pub fn set_aside(log: &Log, known: &mut Known) {
    let mut printed =
        (1..=log.file.line_count()).rev().filter(|it| !log.file.line_text(*it).trim().is_empty());
    let last_error = errors::last_line(log).filter(|it| !known.lines.contains(it));
    let went_on_to = last_error.max(printed.nth(CLOSING_LINES));
    let needs_a_device = |(line, found): &&(u32, Finding)| {
        OF_A_DEVICE.contains(&found.rule.as_str())
            || log.file.line_text(*line).contains("BUILD_PROGRAM_FAILURE")
    };
    let had_a_device = known.causes.iter().chain(&known.symptoms).filter(needs_a_device);
    let had_a_device = had_a_device.map(|(line, _)| *line).max();
    let gave_up = errors::last_failed_setup(log);
    let ending = tracebacks::ending(&log.lines);
    let ended_with = ending.as_ref().and_then(|it| known.entries.get(it.end()));
    let is_outlived = |line: u32, rule: &str| {
        NOTICES.iter().any(|it| rule.starts_with(it))
            && ending.as_ref().is_some_and(|it| line < *it.start())
            && Some(line) > gave_up
            && ended_with.is_none_or(|it| it.name != rule)
    };
    let is_survived = |(line, found): &mut (u32, Finding)| {
        let was_survived = Some(*line) < went_on_to
            && Some(*line) > gave_up
            && !errors::is_fatal(log.file.line_text(*line));
        is_outlived(*line, &found.rule)
            || PROBES.contains(&found.rule.as_str())
                && (was_survived || Some(*line) < had_a_device && found.rule.contains("-no-"))
    };
    for findings in [&mut known.causes, &mut known.symptoms] {
        for (line, mut probe) in findings.extract_if(.., is_survived) {
            probe.message += "; the program went on after this, so it may have done no harm";
            known.warnings.push((line, probe.with_severity(Severity::Warning)));
        }
    }
}

/// The first line of the traceback that ended the program, if the causes are all mere statements
/// before it. They may be its reason or not, so both are shown.
pub fn later_ending(log: &Log, causes: &[(u32, Finding)]) -> Option<u32> {
    let ending = tracebacks::ending(&log.lines)?;
    let is_stated_before =
        |line: u32| line < *ending.start() && !errors::is_failure(log.file.line_text(line));
    let is_unrelated = causes.iter().all(|(line, _)| is_stated_before(*line))
        && !errors::is_summary(log.file.line_text(*ending.end()));
    is_unrelated.then_some(*ending.start())
}
