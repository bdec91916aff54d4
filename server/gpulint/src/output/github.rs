//! Annotations for GitHub Actions, as workflow commands.

use super::report::Report;
use super::summary;
use super::terminal::printable;
use gpulint_base::{Finding, Severity};
use std::cmp::Reverse;

pub fn render(report: &Report) -> String {
    // GitHub shows only the first few annotations of a step.
    let mut findings: Vec<_> = report.conclusion.findings.iter().collect();
    findings.sort_by_key(|finding| Reverse(finding.severity));
    let errors = report.errors.iter();
    let errors = errors.map(|error| format!("::error title=gpulint::{}\n", data(error)));
    let annotations = findings.into_iter().map(|finding| annotation(report, finding));
    errors.chain(annotations).chain(unchecked(report)).collect()
}

/// One notice for all that was passed over.
fn unchecked(report: &Report) -> Option<String> {
    let lines = [summary::passed_over(report), summary::unchecked_kernels(report)].concat();
    let title = "gpulint (not fully checked)";
    (!lines.is_empty()).then(|| format!("::notice title={title}::{}\n", data(&lines.join("\n"))))
}

fn annotation(report: &Report, finding: &Finding) -> String {
    let command = match finding.severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Info | Severity::Hint => "notice",
    };
    let (start, end) = (finding.location.start(), finding.location.end());
    let file = property(&report.file_of(&finding.location));
    let mut place = format!("file={file},line={},endLine={}", start.line, end.line);
    // Columns are allowed only within one line.
    if start.line == end.line {
        place += &format!(",col={},endColumn={}", start.column, end.column);
    }
    let title = property(&format!("gpulint ({})", finding.rule));
    // The log shows only the message, so the place is repeated there.
    let message =
        format!("{}: {}", report.place_of(&finding.location), report.full_message(finding));
    format!("::{command} {place},title={title}::{}\n", data(&message))
}

fn data(text: &str) -> String {
    printable(&text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A"))
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
