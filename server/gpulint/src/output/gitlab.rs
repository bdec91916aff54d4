//! GitLab's code quality report.

use super::json::to_text;
use super::report::Report;
use super::terminal::printable;
use gpulint_base::Severity;
use serde_json::json;

pub fn render(report: &Report) -> String {
    let entries = report.fingerprinted().map(|(finding, fingerprint)| {
        let severity = match finding.severity {
            Severity::Error => "critical",
            Severity::Warning => "major",
            Severity::Info | Severity::Hint => "info",
        };
        let help = finding.help.iter().map(|help| format!(" (help: {help})"));
        let description = finding.message.clone() + &help.collect::<String>();
        json!({
            "check_name": finding.rule,
            "description": printable(&description.replace('\n', " ")),
            "fingerprint": fingerprint,
            "severity": severity,
            "location": {
                "path": report.file_of(&finding.location),
                "lines": { "begin": finding.location.start().line, "end": finding.location.end().line },
            },
        })
    });
    to_text(&entries.collect::<Vec<_>>())
}
