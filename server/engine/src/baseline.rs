//! The findings that a project has accepted for now, known by their code and not by line number.

use gpulint_base::{Finding, Location, Severity, Sources, normalize};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};

const VERSION: u64 = 1;

#[derive(Debug, Default)]
pub struct Baseline {
    entries: Vec<Entry>,
}

#[derive(Serialize, Deserialize)]
struct Document {
    version: u64,
    findings: Vec<Entry>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Entry {
    /// Absolute in memory; on disk, relative to the baseline and written with `/`.
    file: PathBuf,
    rule: String,
    severity: Severity,
    /// A hash of the finding's line.
    code: String,
    /// A hash of the lines around it, which tells equal lines apart.
    context: String,
}

impl Baseline {
    /// The error is a whole sentence for the user.
    pub fn read(path: &Path, sources: &dyn Sources) -> Result<Self, String> {
        let fault = |cause: String| format!("cannot read the baseline {}: {cause}", path.display());
        let file = sources.read(path);
        let file = file.map_err(|error| fault(format!("{error}; `--write-baseline` makes one")))?;
        let mut entries = parse(file.text()).map_err(fault)?.findings;
        for entry in &mut entries {
            entry.file = normalize(&path.with_file_name(&entry.file));
        }
        Ok(Self { entries })
    }

    /// The text of a baseline, to be saved at `path`, that accepts these findings.
    pub fn render<'a>(findings: impl IntoIterator<Item = &'a Finding>, path: &Path) -> String {
        let folder = path.parent().unwrap_or(path);
        let entry = |finding: &Finding| Entry {
            file: gpulint_base::relative_path(finding.location.file.path(), folder).into(),
            rule: finding.rule.clone(),
            severity: finding.severity,
            code: code_hash(&finding.location),
            context: context_hash(&finding.location),
        };
        let mut findings: Vec<_> = findings.into_iter().map(entry).collect();
        findings.sort();
        let document = Document { version: VERSION, findings };
        serde_json::to_string_pretty(&document).expect("the paths are UTF-8") + "\n"
    }

    /// Removes the accepted findings. Each entry covers one finding that is no more severe.
    pub fn remove_from(&self, findings: &mut Vec<Finding>) {
        let mut unused = FxHashMap::<_, Vec<&Entry>>::default();
        for entry in &self.entries {
            let key = (entry.file.clone(), entry.rule.clone(), entry.code.clone());
            unused.entry(key).or_default().push(entry);
        }
        // Findings whose neighbours are unchanged choose first, so a new copy of a line is the
        // one that is reported.
        for needs_context in [true, false] {
            findings.retain(|Finding { location, rule, severity, .. }| {
                let key = (location.file.path().to_owned(), rule.clone(), code_hash(location));
                let Some(entries) = unused.get_mut(&key) else { return true };
                let context = needs_context.then(|| context_hash(location));
                let covers = |entry: &&Entry| {
                    *severity <= entry.severity
                        && context.as_ref().is_none_or(|context| *context == entry.context)
                };
                entries.iter().position(covers).map(|index| entries.swap_remove(index)).is_none()
            });
        }
    }
}

fn parse(text: &str) -> Result<Document, String> {
    let damaged = |error| format!("it is not a gpulint baseline ({error})");
    let value: serde_json::Value = serde_json::from_str(text).map_err(damaged)?;
    match value["version"].as_u64() {
        Some(version) if version != VERSION => Err(format!(
            "it has format version {version}, and this gpulint reads version {VERSION}; \
             upgrade gpulint, or write it again with `--write-baseline`"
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
    use gpulint_base::SourceFile;

    #[test]
    fn only_the_new_copy_of_an_accepted_line_is_reported() {
        let folder = tempfile::tempdir().unwrap();
        let findings = |text: &str| {
            let file = SourceFile::new(folder.path().join("src/k.cl"), text);
            let lines = (1..=file.line_count()).filter(|&n| file.line_text(n).contains("bad"));
            lines.map(|line| finding("r", Location::line(&file, line), "m")).collect::<Vec<_>>()
        };
        let path = folder.path().join("baseline.json");
        let text = Baseline::render(&findings("a\nb\nbad();\nc\n"), &path);
        assert!(text.contains("\"src/k.cl\""));
        std::fs::write(&path, text).unwrap();

        let mut now = findings("bad();\r\nx\r\na\r\n\r\nb\r\n\tbad( );\r\nc");
        Baseline::read(&path, &crate::files::Files::new(false)).unwrap().remove_from(&mut now);
        assert_eq!(now.iter().map(|f| f.location.start().line).collect::<Vec<_>>(), [1]);
    }
}
