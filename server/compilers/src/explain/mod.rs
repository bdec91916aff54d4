//! Explains what a failed build or run printed.

mod advice;
mod clues;
mod conditions;
mod dialects;
mod errors;
mod facts;
mod fitting;
mod groups;
mod guesses;
mod joins;
mod margins;
mod mismatches;
mod origins;
mod pattern;
mod prefilter;
mod providers;
mod quotations;
mod releases;
mod remedies;
mod sanitizer;
mod standard;
mod statuses;
mod stops;
mod subjects;
mod survivals;
mod table;
#[cfg(test)]
mod tests;
mod tracebacks;
mod transcript;
mod wraps;

pub(crate) use table::{error, help_for, toolchain_fault, unsupported_architecture};

use crate::rules::COMPILE_ERROR;
use gpulint_base::{Finding, Location, Severity, SourceFile};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use subjects::Subjects;
use transcript::Transcript;

const MAX_FINDINGS: usize = 100;
const MAX_MATCHES: usize = 10_000;
/// Symptoms whose cause is printed after them.
const ANNOUNCERS: [&str; 2] = ["kernel-build-failed", "compiler-check-failed"];

/// Gives the user's file that a path in a log stands for.
pub type FindSource<'a> = &'a dyn Fn(&str) -> Option<Arc<SourceFile>>;

struct Log<'a> {
    /// The transcript, which every offset and line refers to until the findings are traced back.
    file: &'a Arc<SourceFile>,
    text: &'a str,
    lines: Vec<&'a str>,
    indexed: prefilter::Indexed<'a>,
    find_source: FindSource<'a>,
}

impl Log<'_> {
    fn source_line(&self, path: &str, line: u32) -> Option<Location> {
        let file = (self.find_source)(path).filter(|it| (1..=it.line_count()).contains(&line))?;
        Some(Location::line(&file, line))
    }
}

fn finding(rule: &str, location: Location, message: impl Into<String>) -> Finding {
    Finding { rule: rule.to_owned(), ..Finding::new(&COMPILE_ERROR, location, message) }
}

/// Moves a finding from the log to the source that it is about.
fn in_source(mut finding: Finding, source: Option<Location>) -> Finding {
    let Some(source) = source else { return finding };
    let reported = std::mem::replace(&mut finding.location, source);
    finding.with_related(reported, "reported here")
}

/// What the table knows of a log, each with the line of the log that it starts on.
#[derive(Default)]
struct Known {
    causes: Vec<(u32, Finding)>,
    symptoms: Vec<(u32, Finding)>,
    /// Failures that the program only warned of, and so may have survived.
    warnings: Vec<(u32, Finding)>,
    /// The lines of all of those.
    lines: BTreeSet<u32>,
    /// The entry that has each of those lines, also where it only repeats itself.
    entries: BTreeMap<u32, &'static table::Entry>,
    /// What a line means, should it be the first error.
    general: BTreeMap<u32, Finding>,
    /// The same, for meanings that say little more than the line.
    vague: BTreeMap<u32, Finding>,
}

fn known(log: &Log) -> Known {
    let (mut known, mut messages) = (Known::default(), BTreeSet::new());
    // One failure is often printed as a name and then in words, which different entries know.
    let mut told = BTreeMap::new();
    for (index, entry) in table::entries().enumerate() {
        for explained in entry.explain(&log.indexed).take(MAX_MATCHES) {
            let line = log.file.line_of(explained.range.start);
            let text = log.lines.get(line as usize - 1).copied().unwrap_or_default();
            if errors::only_mentions(text, log.text.get(explained.range.clone()).unwrap_or("")) {
                continue;
            }
            let is_status = groups::cover(&["status"], &entry.name);
            if is_status && errors::is_of_a_compiler(text) {
                continue;
            }
            let said = log.file.line_range(line).start..explained.range.end;
            if log.text.get(said).is_some_and(guesses::is_guess) {
                continue;
            }
            let is_warned = !entry.warning && errors::is_warning(text);
            // A status says less than an earlier entry that knows what it means from this call.
            let is_cause =
                !(entry.general || entry.symptom || entry.warning || is_warned || is_status);
            let is_free = known.entries.get(&line).is_none_or(|it| it.symptom && is_cause);
            if is_free && !entry.general {
                known.lines.insert(line);
                known.entries.insert(line, entry);
            }
            let is_new =
                entry.general || is_free && messages.insert((explained.message.clone(), is_warned));
            let is_restated = !entry.general
                && told.insert((&entry.name, line), index).is_none()
                && told.get(&(&entry.name, line - 1)).is_some_and(|it| *it != index);
            if !is_new || is_restated {
                continue;
            }
            let location = Location::new(log.file, explained.range);
            let severity =
                if entry.warning || is_warned { Severity::Warning } else { Severity::Error };
            let found = finding(&entry.name, location, explained.message).with_help(explained.help);
            if entry.general {
                let meanings = if entry.symptom { &mut known.vague } else { &mut known.general };
                meanings.entry(line).or_insert(found);
                continue;
            }
            let source = explained.place.and_then(|(path, line)| log.source_line(&path, line));
            let kind = match (is_warned, entry.symptom) {
                (true, _) => &mut known.warnings,
                (_, true) => &mut known.symptoms,
                _ => &mut known.causes,
            };
            kind.push((line, in_source(found.with_severity(severity), source)));
        }
    }
    known
}

/// What to show of a log that has no known cause and no compiler's error.
fn likeliest(log: &Log, known: &Known) -> Vec<(u32, Finding)> {
    let Known { symptoms, lines, general, vague, .. } = known;
    let symptom = symptoms.iter().min_by_key(|(line, _)| *line);
    let is_known = |line| general.contains_key(&line);
    let subjects = Subjects::of(&log.indexed);
    let is_vaguely_known =
        |line| vague.contains_key(&line) || subjects.has_one(log.file.line_text(line));
    let mut first = errors::first(log, lines, is_known, is_vaguely_known);
    if let Some((at, symptom)) = symptom {
        let gives_way = |line| line < *at || ANNOUNCERS.contains(&symptom.rule.as_str());
        first.retain(|(line, _)| is_known(*line) && gives_way(*line));
        if first.is_empty() {
            return vec![(*at, symptom.clone())];
        }
    }
    let explain = |(line, error): (u32, Finding)| {
        if error.severity != Severity::Error {
            return (line, error);
        }
        let found = general.get(&line).or(vague.get(&line)).cloned().unwrap_or(error);
        let index = line as usize - 1;
        let advice = advice::quoted(&log.lines[index..]).filter(|_| !is_known(line));
        let subject = subjects.help(&found.rule, &log.lines, index);
        let read = conditions::read(&found);
        let own = found.help.clone().filter(|_| found.rule != errors::UNEXPLAINED);
        let remedies = match &read {
            // Whose check it is matters more to a user than what it tests.
            Some(read) => [advice, subject, read.help.clone()],
            None if subjects::is_commonplace(&found.rule) => [advice, own, subject],
            None => [advice, subject.or(own), None],
        };
        (line, advised(read.unwrap_or(found), remedies))
    };
    first.into_iter().map(explain).collect()
}

/// The remedies come likeliest first, and the first is the program's own advice.
fn advised(found: Finding, remedies: [Option<String>; 3]) -> Finding {
    let is_unexplained = found.rule == errors::UNEXPLAINED;
    let is_advised = remedies[0].is_some();
    let help = remedies.into_iter().flatten().collect::<Vec<_>>().join(". Otherwise, ");
    match (help.is_empty(), is_unexplained) {
        (true, _) => found,
        (_, true) if is_advised => {
            found.with_help(format!("{help}. gpulint has no explanation of its own"))
        }
        (_, true) => found.with_help(format!("gpulint has no explanation for this; {help}")),
        _ => found.with_help(help),
    }
}

/// Each finding with the line of the log that it starts on.
fn findings(log: &Log) -> Vec<(u32, Finding)> {
    let mut known = known(log);
    survivals::set_aside(log, &mut known);
    let reports = sanitizer::reports(log);
    let has_reports = !reports.is_empty();
    known.lines.extend(reports.iter().map(|(line, _)| line));
    let mut found = std::mem::take(&mut known.causes);
    found.extend(reports);

    let errors = found.iter().filter(|(_, it)| it.severity == Severity::Error);
    let first_cause = errors.map(|(line, _)| *line).min();
    let compile_errors = errors::of_compilers(log).into_iter();
    let mut told = BTreeSet::new();
    let mut compile_errors = compile_errors
        .filter(|(line, _)| !known.lines.contains(line))
        .map(|(line, error)| (line, known.general.get(&line).cloned().unwrap_or(error)))
        .filter(|(_, it)| told.insert(it.message.clone()))
        .peekable();
    if has_reports || first_cause.is_some() {
        if let Some(start) = survivals::later_ending(log, &found) {
            found.extend(likeliest(log, &known).into_iter().filter(|it| it.0 >= start));
        }
        // Those after a known failure are taken to follow from it.
        found.extend(compile_errors.take(1).filter(|it| Some(it.0) < first_cause));
    } else {
        found.extend(known.warnings.iter().cloned());
        match compile_errors.peek() {
            Some(_) => found.extend(compile_errors),
            None => found.extend(likeliest(log, &known)),
        }
    }
    if found.iter().all(|(_, it)| it.rule == errors::UNEXPLAINED) {
        // A program that warns that it has no GPU and goes on may be slow, but has not failed.
        let severity = if found.is_empty() { Severity::Info } else { Severity::Warning };
        let meanings = known.general.iter().chain(&known.vague);
        let mut warned =
            meanings.filter(|(line, _)| errors::is_warning(log.file.line_text(**line)));
        let lack = warned.find(|(_, it)| it.rule == "cuda-no-device");
        found.extend(lack.map(|(line, it)| (*line, it.clone().with_severity(severity))));
    }
    found.sort_by_key(|(line, _)| *line);
    found
}

/// Gives the cause of each failure that is known. Where none is, it gives the first real error.
pub fn explain_log(file: &Arc<SourceFile>, find_source: FindSource) -> Vec<Finding> {
    let transcript = Transcript::of(file);
    let text = transcript.file.text();
    let (lines, indexed) = (text.lines().collect(), prefilter::Indexed::new(text));
    let log = Log { file: &transcript.file, text, lines, indexed, find_source };
    let is_opencl_build = origins::is_opencl_build(text);
    let complete = |(line, found): (u32, Finding)| {
        let (before, rest) = log.lines.split_at((line as usize - 1).min(log.lines.len()));
        let found = providers::named(origins::placed(found, rest, is_opencl_build));
        (rest.first().copied().unwrap_or_default(), tracebacks::attributed(found, before))
    };
    let mut found: Vec<_> = findings(&log).into_iter().take(MAX_FINDINGS).map(complete).collect();
    fitting::fit(&mut found, &log.indexed);
    found.into_iter().map(|(_, it)| transcript.traced(it)).collect()
}
