//! The closing lines of the text report: what was found, and what was not checked.

use super::report::Report;
use super::terminal::{BOLD, GOOD, printable, severity_style};
use gpulint_base::{Finding, Safety, Severity, Unchecked};
use gpulint_compilers::Status;
use gpulint_engine::best_fix;
use std::collections::{BTreeMap, BTreeSet};

/// How many files or kernels get a line on why they were not fully checked.
const MAX_LISTED: usize = 10;

/// `1 file`, `2 files`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// `a, b and c`, or past the limit `a, b and 7 more`.
pub fn some_of(items: impl ExactSizeIterator<Item = String>, limit: usize) -> String {
    let more = items.len().saturating_sub(limit);
    let mut shown: Vec<_> = items.take(limit).collect();
    shown.extend((more > 0).then(|| format!("{more} more")));
    match shown.split_last() {
        Some((last, first @ [_, ..])) => format!("{} and {last}", first.join(", ")),
        _ => shown.concat(),
    }
}

pub fn found_nothing(report: &Report) -> bool {
    report.conclusion.files == 0 && report.conclusion.findings.is_empty()
}

pub fn would_fix(findings: usize, files: usize) -> String {
    match findings {
        0 => "There is nothing to fix.\n".to_owned(),
        _ => format!("Would fix {} in {}.\n", count(findings, "finding"), count(files, "file")),
    }
}

pub fn missed_compiles(number: usize) -> String {
    let compiles = count(number, "compile");
    format!("`--require-compile` is set, and {compiles} gave no verdict; see `gpulint doctor`")
}

pub fn unread_code(number: usize) -> String {
    let places = count(number, "place");
    format!(
        "`--require-compile` is set, and GPU code in {places} was not read; `exclude` it, if that is intended"
    )
}

pub fn unused_target(name: &str) -> String {
    format!("the target `{name}` does not support the language of any of the files")
}

pub fn render(report: &Report) -> String {
    let baselined = report.conclusion.accepted.len();
    let mut lines = vec![verdict(report)];
    lines.extend(report.fixed.map(|fixed| format!("Fixed {}.", count(fixed, "finding"))));
    lines.extend(fixable(report));
    lines.extend(report.written_baseline.iter().map(|it| format!("Wrote {}.", printable(it))));
    lines.extend(
        (baselined > 0).then(|| format!("The baseline accepts {}.", count(baselined, "finding"))),
    );
    lines.extend(compiles(report));
    let gaps = gaps(report);
    if !gaps.is_empty() {
        lines.push(format!("{BOLD}Not checked:{BOLD:#}"));
        lines.extend(gaps.iter().map(|gap| format!("  - {}", printable(gap))));
    }
    let (checked, found) = (report.conclusion.kernels_checked, report.conclusion.kernels.found);
    if found > 0 {
        let end = if checked < found { "; the others:" } else { "." };
        let share = format!("{checked} of {}", count(found, "kernel"));
        lines.push(match report.conclusion.skips_threads {
            true => format!("Checked {share} for the selected rules only{end}"),
            false => format!("Fully checked {share}{end}"),
        });
        lines.extend(unchecked_kernels(report).iter().map(|it| format!("  - {}", printable(it))));
    }
    lines.join("\n") + "\n"
}

/// The GPU code that was not read, and the targets that were not used.
pub fn passed_over(report: &Report) -> Vec<String> {
    let targets = report.unused_targets.iter().map(|name| unused_target(name));
    listed(report, report.conclusion.unread.iter().collect()).into_iter().chain(targets).collect()
}

/// The first reason for each kernel.
pub fn unchecked_kernels(report: &Report) -> Vec<String> {
    let mut kernels: Vec<_> = report.conclusion.unchecked_kernels.iter().collect();
    kernels.dedup_by(|a, b| a.kernel == b.kernel);
    listed(report, kernels)
}

fn listed(report: &Report, all: Vec<&Unchecked>) -> Vec<String> {
    let more = all.len().checked_sub(MAX_LISTED).filter(|&more| more > 0);
    let more = more.map(|more| format!("{more} more, which `--format json` lists"));
    all.into_iter().take(MAX_LISTED).map(|it| report.describe(it)).chain(more).collect()
}

fn verdict(report: &Report) -> String {
    if found_nothing(report) {
        return match &report.since {
            _ if !report.conclusion.unread.is_empty() => {
                "Nothing was checked: gpulint cannot read the GPU code here.".to_owned()
            }
            Some(revision) => format!("No change since {} affects GPU code.", printable(revision)),
            None => "No GPU files found: nothing here holds OpenCL C, CUDA, HIP or SYCL code."
                .to_owned(),
        };
    }
    let conclusion = &report.conclusion;
    let tally = |(severity, noun)| {
        let number = conclusion.findings.iter().filter(|it| it.severity == severity).count();
        let style = severity_style(severity);
        (number > 0).then(|| format!("{style}{}{style:#}", count(number, noun)))
    };
    let problems = [(Severity::Error, "error"), (Severity::Warning, "warning")];
    let mut found: Vec<_> = problems.into_iter().filter_map(tally).collect();
    if found.is_empty() {
        found.push(format!("{GOOD}no errors or warnings{GOOD:#}"));
    }
    found
        .extend([(Severity::Info, "note"), (Severity::Hint, "hint")].into_iter().filter_map(tally));
    let (files, kernels) =
        (count(conclusion.files, "file"), count(conclusion.kernels.found, "kernel"));
    format!("Checked {files} with {kernels}: {}.", found.join(", "))
}

fn fixable(report: &Report) -> Option<String> {
    let with = |safety| {
        let can_fix = |finding: &&Finding| best_fix(finding, safety).is_some();
        report.conclusion.findings.iter().filter(can_fix).count()
    };
    let (safe, all) = (with(Safety::Safe), with(Safety::Unsafe));
    Some(match (safe, all - safe) {
        (0, 0) => return None,
        _ if report.fixed.is_some() && report.safety == Safety::Unsafe => return None,
        (safe, 0) => format!("`--fix` fixes {safe}."),
        (0, risky) => format!("`--fix --unsafe-fixes` fixes {risky}."),
        (safe, risky) => {
            format!("`--fix` fixes {safe}, and `--fix --unsafe-fixes` fixes {risky} more.")
        }
    })
}

fn compiles(report: &Report) -> Option<String> {
    use Status::*;
    let tally = |status| {
        let number = report.compiles.iter().filter(|compile| compile.status == status).count();
        (number > 0).then(|| format!("{number} {status}"))
    };
    let tallies: Vec<_> = [Passed, PassedWithGuesses, Failed, Crashed, TimedOut, Skipped]
        .into_iter()
        .filter_map(tally)
        .collect();
    (!tallies.is_empty()).then(|| format!("Compiles: {}.", tallies.join(", ")))
}

fn gaps(report: &Report) -> Vec<String> {
    let (gaps, conclusion) = (&report.gaps, &report.conclusion);
    let mut lines: Vec<_> = conclusion.failures.iter().map(|it| failure(report, it)).collect();
    lines.dedup();
    lines.extend(passed_over(report));
    lines.extend(unfinished_compiles(report));
    let mut add = |number: usize, noun: &str, why: &str| {
        lines.extend((number > 0).then(|| format!("{}{why}", count(number, noun))));
    };
    add(gaps.not_compiled, "file", " not compiled: compiling is turned off");
    add(
        gaps.without_targets,
        "file",
        " not checked against a GPU: name one with `--target`, or set `targets`",
    );
    add(failed_unseen(report), "file", " compiled only up to the first errors");
    add(gaps.excluded, "excluded path", "");
    lines
}

/// How many files fail to compile, where no error is left to say so.
fn failed_unseen(report: &Report) -> usize {
    let is_told = report.conclusion.findings.iter().any(|it| it.severity == Severity::Error);
    let failed = report.compiles.iter().filter(|it| it.status == Status::Failed && !is_told);
    failed.map(|compile| &compile.file).collect::<BTreeSet<_>>().len()
}

fn failure(report: &Report, finding: &Finding) -> String {
    format!("{}: see `{}` above", report.file_of(&finding.location), finding.rule)
}

/// The commonest reasons for which compiles gave no verdict.
fn unfinished_compiles(report: &Report) -> Vec<String> {
    const MAX_REASONS: usize = 5;
    let mut reasons = BTreeMap::<&str, Vec<&str>>::new();
    for compile in
        report.compiles.iter().filter(|it| !matches!(it.status, Status::Passed | Status::Failed))
    {
        let reason = compile.reason.as_deref().and_then(|reason| reason.lines().next());
        reasons.entry(reason.unwrap_or("it gave no verdict")).or_default().push(&compile.file);
    }
    reasons.values_mut().for_each(Vec::dedup);
    let mut reasons: Vec<_> = reasons.into_iter().collect();
    reasons.sort_by_key(|(_, files)| std::cmp::Reverse(files.len()));
    let rare = reasons.split_off(reasons.len().min(MAX_REASONS));
    let rare: Vec<_> = rare.into_iter().flat_map(|(_, files)| files).collect();
    reasons.extend((!rare.is_empty()).then_some(("other reasons, each in its note", rare)));
    let line = |(why, files): (_, Vec<_>)| {
        format!("{} not confirmed by a compiler: {why}", count(files.len(), "file"))
    };
    reasons.into_iter().map(line).collect()
}
