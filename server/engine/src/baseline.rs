//! The findings that a project has accepted for now, known by their code and not by line number.

use gpulint_base::{Finding, Location, Severity, SourceFile, normalize};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};
use std::path::Path;

const VERSION: u64 = 1;

#[derive(Debug, Default)]
pub struct Baseline {
    /// By absolute path, then by the hash of the line.
    files: FxHashMap<String, FxHashMap<String, Vec<Entry>>>,
}

#[derive(Serialize, Deserialize)]
struct Document {
    version: u64,
    findings: Vec<Entry>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Entry {
    /// Relative to the baseline, and written with `/`.
    file: String,
    rule: String,
    severity: Severity,
    /// A hash of the finding's line.
    code: String,
    /// A hash of the lines around it, which tells equal lines apart.
    context: String,
}

impl Baseline {
    /// The error says what is wrong with the file.
    pub(crate) fn parse(file: &SourceFile) -> Result<Self, String> {
        let mut baseline = Self::default();
        for entry in parse(file.text())?.findings {
            let path = normalize(&file.path().with_file_name(&entry.file));
            let path = path.to_string_lossy().into_owned();
            baseline
                .files
                .entry(path)
                .or_default()
                .entry(entry.code.clone())
                .or_default()
                .push(entry);
        }
        Ok(baseline)
    }

    /// The text of a baseline, to be saved at `path`, that accepts these findings.
    pub fn render<'a>(findings: impl IntoIterator<Item = &'a Finding>, path: &Path) -> String {
        let folder = path.parent().unwrap_or(path);
        let entry = |finding: &Finding| Entry {
            file: gpulint_base::relative_path(finding.location.file.path(), folder),
            rule: finding.rule.clone(),
            severity: finding.severity,
            code: code_hash(&finding.location),
            context: context_hash(&finding.location),
        };
        let mut findings: Vec<_> = findings.into_iter().map(entry).collect();
        findings.sort();
        let document = Document { version: VERSION, findings };
        serde_json::to_string_pretty(&document).expect("the keys are strings") + "\n"
    }

    /// Removes the accepted findings. Each entry covers one finding that is no more severe.
    pub(crate) fn remove_from(&self, findings: &mut Vec<Finding>) {
        let mut used = FxHashSet::default();
        // Findings whose neighbours are unchanged choose first, so a new copy of a line is the
        // one that is reported.
        for needs_context in [true, false] {
            findings.retain(|Finding { location, rule, severity, .. }| {
                let Some(entries) = self.entries_for(location) else { return true };
                let context = needs_context.then(|| context_hash(location));
                let covers = |entry: &&Entry| {
                    entry.rule == *rule
                        && *severity <= entry.severity
                        && context.as_ref().is_none_or(|context| *context == entry.context)
                };
                !entries.iter().filter(covers).any(|entry| used.insert(std::ptr::from_ref(entry)))
            });
        }
    }

    fn entries_for(&self, location: &Location) -> Option<&Vec<Entry>> {
        self.files.get(&*location.file.path().to_string_lossy())?.get(&code_hash(location))
    }
}

fn parse(text: &str) -> Result<Document, String> {
    let damaged = |error| format!("it is not a gpulint baseline ({error})");
    let value: serde_json::Value = serde_json::from_str(text).map_err(damaged)?;
    match value["version"].as_u64() {
        Some(version) if version != VERSION => Err(format!(
            "it has format version {version}, and this gpulint reads version {VERSION} only"
        )),
        _ => serde_json::from_value(value).map_err(damaged),
    }
}

/// Identifies a finding's line wherever it moves and however it is spaced.
pub fn code_hash(location: &Location) -> String {
    hash([location.file.line_text(location.file.line_of(location.range.start))])
}

fn context_hash(location: &Location) -> String {
    let (file, line) = (&location.file, location.file.line_of(location.range.start));
    let text = |line| Some(file.line_text(line)).filter(|text| !text.trim().is_empty());
    let before = (1..line).rev().filter_map(text).take(2);
    hash(before.chain((line + 1..=file.line_count()).filter_map(text).take(2)))
}

/// Only ASCII counts, so that a file's encoding does not.
fn hash<'a>(lines: impl IntoIterator<Item = &'a str>) -> String {
    let bytes: Vec<_> =
        lines.into_iter().flat_map(str::bytes).filter(u8::is_ascii_graphic).collect();
    blake3::hash(&bytes).to_hex()[..16].to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::finding;

    #[test]
    fn only_the_new_copy_of_an_accepted_line_is_reported() {
        let findings = |text: &str| {
            let file = SourceFile::new("/project/src/k.cl", text);
            let lines = (1..=file.line_count()).filter(|&n| file.line_text(n).contains("bad"));
            lines.map(|line| finding("r", Location::line(&file, line), "m")).collect::<Vec<_>>()
        };
        let path = Path::new("/project/baseline.json");
        let text = Baseline::render(&findings("a\nb\nbad();\nc\n"), path);
        assert!(text.contains("\"src/k.cl\""));

        let mut now = findings("bad();\r\nx\r\na\r\n\r\nb\r\n\tbad( );\r\nc");
        Baseline::parse(&SourceFile::new(path, text)).unwrap().remove_from(&mut now);
        assert_eq!(now.iter().map(|f| f.location.start().line).collect::<Vec<_>>(), [1]);
    }
}
