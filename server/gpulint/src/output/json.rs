//! The JSON report.

use super::terminal::is_control;
use super::{Compile, Report};
use gpulint_base::{Finding, Fix, Location, Safety, Severity};
use serde::Serialize;

#[derive(Serialize)]
struct Document<'a> {
    diagnostics: Vec<Diagnostic<'a>>,
    compiles: &'a [Compile],
    summary: Summary<'a>,
}

#[derive(Serialize)]
struct Summary<'a> {
    files: usize,
    kernels: usize,
    kernels_analysed: usize,
    baselined: usize,
    fixed: usize,
    /// Why the status is 2.
    failures: Vec<&'a str>,
}

#[derive(Serialize)]
struct Diagnostic<'a> {
    #[serde(flatten)]
    place: Place,
    severity: Severity,
    rule: &'a str,
    source: String,
    message: &'a str,
    help: Option<&'a str>,
    targets: &'a [String],
    related: Vec<Related<'a>>,
    fixes: Vec<Remedy<'a>>,
}

#[derive(Serialize)]
struct Place {
    file: String,
    line: u32,
    column: u32,
    end_line: u32,
    end_column: u32,
}

#[derive(Serialize)]
struct Related<'a> {
    #[serde(flatten)]
    place: Place,
    message: &'a str,
}

#[derive(Serialize)]
struct Remedy<'a> {
    title: &'a str,
    safety: Safety,
    edits: Vec<Replacement<'a>>,
}

#[derive(Serialize)]
struct Replacement<'a> {
    #[serde(flatten)]
    place: Place,
    text: &'a str,
}

pub fn render(report: &Report) -> String {
    let conclusion = &report.conclusion;
    let failures = conclusion.failures.iter().map(|failure| &failure.message);
    to_text(&Document {
        diagnostics: conclusion.findings.iter().map(|it| diagnostic(report, it)).collect(),
        compiles: &report.compiles,
        summary: Summary {
            files: conclusion.files,
            kernels: conclusion.kernels.found,
            kernels_analysed: conclusion.kernels.analysed,
            baselined: conclusion.baselined,
            fixed: report.fixed.unwrap_or_default(),
            failures: failures.chain(&report.troubles).map(String::as_str).collect(),
        },
    })
}

/// Indented JSON, in which the controls that JSON allows in a string are escaped too.
pub fn to_text(value: &impl Serialize) -> String {
    let json = serde_json::to_string_pretty(value).expect("the keys are strings");
    let mut text = String::with_capacity(json.len() + 1);
    for character in json.chars() {
        if character != '\n' && is_control(character) {
            text += &format!("\\u{:04x}", u32::from(character));
        } else {
            text.push(character);
        }
    }
    text + "\n"
}

fn diagnostic<'a>(report: &Report, finding: &'a Finding) -> Diagnostic<'a> {
    let related = finding.related.iter();
    let related =
        related.map(|it| Related { place: place(report, &it.location), message: &it.message });
    Diagnostic {
        place: place(report, &finding.location),
        severity: finding.severity,
        rule: &finding.rule,
        source: finding.origin.to_string(),
        message: &finding.message,
        help: finding.help.as_deref(),
        targets: &finding.targets,
        related: related.collect(),
        fixes: finding.fixes.iter().map(|fix| remedy(report, fix)).collect(),
    }
}

fn remedy<'a>(report: &Report, fix: &'a Fix) -> Remedy<'a> {
    let edits = fix.edits.iter();
    let edits = edits.map(|it| Replacement { place: place(report, &it.location), text: &it.text });
    Remedy { title: &fix.title, safety: fix.safety, edits: edits.collect() }
}

fn place(report: &Report, location: &Location) -> Place {
    let (start, end) = (location.start(), location.end());
    Place {
        file: report.file_of(location),
        line: start.line,
        column: start.column,
        end_line: end.line,
        end_column: end.column,
    }
}
