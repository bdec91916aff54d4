//! The JSON report.

use super::report::{Compile, Report};
use super::terminal::is_control;
use gpulint_base::{Finding, Fix, Location, Safety, Severity, Unchecked, Witness};
use serde::Serialize;

#[derive(Serialize)]
struct Document<'a> {
    diagnostics: Vec<Diagnostic<'a>>,
    compiles: &'a [Compile],
    unchecked: Vec<UncheckedEntry>,
    summary: Summary<'a>,
}

#[derive(Serialize)]
struct Summary<'a> {
    files: usize,
    kernels: usize,
    kernels_analysed: usize,
    kernels_checked: usize,
    unused_targets: &'a [String],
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
    fixes: Vec<FixEntry<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    witness: Option<&'a Witness>,
}

#[derive(Serialize)]
struct UncheckedEntry {
    file: String,
    line: u32,
    kernel: Option<String>,
    reason: String,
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
struct FixEntry<'a> {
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
        unchecked: conclusion.unchecked().map(|it| unchecked_entry(report, it)).collect(),
        summary: Summary {
            files: conclusion.files,
            kernels: conclusion.kernels.found,
            kernels_analysed: conclusion.kernels.analysed,
            kernels_checked: conclusion.kernels_checked,
            unused_targets: &report.unused_targets,
            baselined: conclusion.accepted.len(),
            fixed: report.fixed.unwrap_or_default(),
            failures: failures.chain(&report.errors).map(String::as_str).collect(),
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
        fixes: finding.fixes.iter().map(|fix| fix_entry(report, fix)).collect(),
        witness: finding.witness.as_deref(),
    }
}

fn unchecked_entry(
    report: &Report,
    Unchecked { location, kernel, reason }: Unchecked,
) -> UncheckedEntry {
    let (file, line) = (report.file_of(&location), location.start().line);
    UncheckedEntry { file, line, kernel: kernel.map(|kernel| kernel.name), reason }
}

fn fix_entry<'a>(report: &Report, fix: &'a Fix) -> FixEntry<'a> {
    let edits = fix.edits.iter();
    let edits = edits.map(|it| Replacement { place: place(report, &it.location), text: &it.text });
    FixEntry { title: &fix.title, safety: fix.safety, edits: edits.collect() }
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

#[cfg(test)]
mod tests {
    use super::*;
    use gpulint_base::{SourceFile, WitnessThread};
    use serde_json::json;

    #[test]
    fn only_a_finding_with_a_witness_has_the_field() {
        let place = Location::line(&SourceFile::new("/k.cu", "x"), 1);
        let plain = Finding::new(&gpulint_engine::rules::INTERNAL_ERROR, place, "");
        let threads = vec![WitnessThread { block: [1, 0, 0], thread: [1, 0, 0] }];
        let inputs = [("n".into(), 257)].into();
        let witness = Witness { inputs, grid: [2, 1, 1], block: [256, 1, 1], threads };
        let shown = Finding { witness: Some(witness.into()), ..plain.clone() };
        let field = |it| json!(diagnostic(&Report::new("/".into()), it)).get("witness").cloned();
        let expected = json!({
            "inputs": { "n": 257 }, "grid": [2, 1, 1], "block": [256, 1, 1],
            "threads": [{ "block": [1, 0, 0], "thread": [1, 0, 0] }]
        });
        assert_eq!([field(&plain), field(&shown)], [None, Some(expected)]);
    }
}
