//! SARIF 2.1.0, for code scanning.

use super::json::to_text;
use super::report::Report;
use super::summary::unused_target;
use super::terminal::printable_lines;
use gpulint_base::{Edit, Finding, Fix, Location, Severity};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet};

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

const ESCAPED_IN_URIS: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');

pub fn render(report: &Report) -> String {
    let names: BTreeSet<_> = report.conclusion.findings.iter().map(|it| it.rule.as_str()).collect();
    let results = report.fingerprinted().map(|(finding, fingerprint)| {
        let index = names.iter().position(|name| *name == finding.rule);
        result(report, finding, index, &fingerprint)
    });
    let failures = report.conclusion.failures.iter().map(|failure| &failure.message);
    let notifications = failures.chain(&report.errors);
    let notifications =
        notifications.map(|text| json!({ "level": "error", "message": message(text) }));
    let conclusion = &report.conclusion;
    let unchecked = conclusion.unread.iter().chain(&conclusion.unchecked_kernels).map(|it| {
        json!({
            "level": "warning",
            "message": message(&format!("not fully checked: {}", report.describe(it))),
            "locations": [{ "physicalLocation": physical_location(report, &it.location) }],
        })
    });
    let unused = report.unused_targets.iter().map(|name| unused_target(name));
    let unused = unused.map(|text| json!({ "level": "warning", "message": message(&text) }));
    let notifications = notifications.chain(unchecked).chain(unused);
    to_text(&json!({
        "$schema": SCHEMA,
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": {
                "name": "gpulint",
                "semanticVersion": env!("CARGO_PKG_VERSION"),
                "rules": names.iter().map(|name| rule(report, name)).collect::<Vec<_>>(),
            } },
            "invocations": [{
                "executionSuccessful": !report.has_failed(),
                "toolExecutionNotifications": notifications.collect::<Vec<_>>(),
            }],
            "columnKind": "unicodeCodePoints",
            "results": results.collect::<Vec<_>>(),
        }],
    }))
}

fn rule(report: &Report, name: &str) -> Value {
    let Some(rule) = report.rule(name) else { return json!({ "id": name }) };
    let (info, markdown) = (&rule.info, rule.info.markdown());
    let reason = markdown.split("\n## ").next().unwrap_or_default();
    json!({
        "id": name,
        "shortDescription": { "text": info.summary() },
        "fullDescription": { "text": reason.split_whitespace().collect::<Vec<_>>().join(" ") },
        "help": { "text": markdown, "markdown": markdown },
        "defaultConfiguration": { "level": level(info.severity) },
        "properties": { "tags": [info.group] },
    })
}

fn result(report: &Report, finding: &Finding, index: Option<usize>, fingerprint: &str) -> Value {
    let help = finding.help.iter().map(|help| format!("\nhelp: {help}"));
    let related = finding.related.iter().enumerate().map(|(id, related)| {
        let place = physical_location(report, &related.location);
        json!({ "id": id, "physicalLocation": place, "message": message(&related.message) })
    });
    let mut properties =
        json!({ "source": finding.origin.to_string(), "targets": finding.targets });
    if let Some(witness) = &finding.witness {
        properties["witness"] = json!(witness);
    }
    json!({
        "ruleId": finding.rule,
        "ruleIndex": index,
        "level": level(finding.severity),
        "message": message(&(finding.message.clone() + &help.collect::<String>())),
        "locations": [{ "physicalLocation": physical_location(report, &finding.location) }],
        "relatedLocations": related.collect::<Vec<_>>(),
        "fixes": finding.fixes.iter().filter_map(|it| fix(report, it)).collect::<Vec<_>>(),
        "partialFingerprints": { "gpulint/v1": fingerprint },
        "properties": properties,
    })
}

fn fix(report: &Report, fix: &Fix) -> Option<Value> {
    let mut files = BTreeMap::<_, Vec<_>>::new();
    for Edit { location, text } in &fix.edits {
        let edit =
            json!({ "deletedRegion": region(location), "insertedContent": { "text": text } });
        files.entry(uri(report, location)).or_default().push(edit);
    }
    let change =
        |(uri, edits)| json!({ "artifactLocation": { "uri": uri }, "replacements": edits });
    (!files.is_empty()).then(|| {
        json!({
            "description": message(&fix.title),
            "artifactChanges": files.into_iter().map(change).collect::<Vec<_>>(),
            "properties": { "safety": fix.safety },
        })
    })
}

/// Even in SARIF's plain text, `{0}` is a placeholder and `[text](target)` is a link.
fn message(text: &str) -> Value {
    let mut text = printable_lines(text).replace('{', "{{").replace('}', "}}");
    if text.contains("](") {
        text = text.replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]");
    }
    json!({ "text": text })
}

fn physical_location(report: &Report, location: &Location) -> Value {
    json!({ "artifactLocation": { "uri": uri(report, location) }, "region": region(location) })
}

fn uri(report: &Report, location: &Location) -> String {
    utf8_percent_encode(&report.file_of(location), ESCAPED_IN_URIS).to_string()
}

fn region(location: &Location) -> Value {
    let (start, end) = (location.start(), location.end());
    json!({
        "startLine": start.line,
        "startColumn": start.column,
        "endLine": end.line,
        "endColumn": end.column,
    })
}

fn level(severity: Severity) -> &'static str {
    match severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Info | Severity::Hint => "note",
    }
}
