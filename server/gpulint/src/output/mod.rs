//! What the command line prints: a file for each format.

mod github;
mod gitlab;
pub mod json;
mod junit;
pub mod patch;
mod sarif;
pub mod summary;
pub mod terminal;
pub mod text;

pub use gpulint_project::config::Format;

use gpulint_base::{Finding, Location, Safety, relative_path};
use gpulint_compilers::{Compiler, Status};
use gpulint_engine::{Catalogue, Conclusion, Rule, code_hash};
use serde::Serialize;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Everything that a run has to tell.
pub struct Report {
    /// Paths are printed relative to it.
    pub folder: PathBuf,
    pub conclusion: Conclusion,
    pub compiles: Vec<Compile>,
    /// The files with GPU code.
    pub files: Vec<PathBuf>,
    pub catalogues: Vec<Arc<Catalogue>>,
    pub gaps: Gaps,
    /// Why the run failed, beyond the failures that have a place in a file.
    pub troubles: Vec<String>,
    /// How many findings `--fix` fixed.
    pub fixed: Option<usize>,
    /// The riskiest fixes that the user allows.
    pub safety: Safety,
}

#[derive(Serialize)]
pub struct Compile {
    pub file: String,
    pub compiler: Compiler,
    pub target: Option<String>,
    pub status: Status,
    pub reason: Option<String>,
}

/// How many files were left out of something by the user's own choice.
#[derive(Default)]
pub struct Gaps {
    pub excluded: usize,
    pub not_compiled: usize,
    pub without_targets: usize,
}

impl Report {
    pub fn new(folder: PathBuf) -> Self {
        Self {
            folder,
            conclusion: Conclusion::default(),
            compiles: Vec::new(),
            files: Vec::new(),
            catalogues: Vec::new(),
            gaps: Gaps::default(),
            troubles: Vec::new(),
            fixed: None,
            safety: Safety::Safe,
        }
    }

    pub fn has_failed(&self) -> bool {
        !self.troubles.is_empty() || !self.conclusion.failures.is_empty()
    }

    pub fn rule(&self, name: &str) -> Option<&Rule> {
        self.catalogues.iter().find_map(|catalogue| catalogue.rule(name))
    }

    pub fn name_of(&self, path: &Path) -> String {
        relative_path(path, &self.folder)
    }

    fn file_of(&self, location: &Location) -> String {
        self.name_of(location.file.path())
    }

    /// `FILE:LINE:COLUMN`.
    fn place_of(&self, location: &Location) -> String {
        let start = location.start();
        format!("{}:{}:{}", self.file_of(location), start.line, start.column)
    }

    /// All that a finding says, for formats with one field for it.
    fn full_message(&self, finding: &Finding) -> String {
        let related = finding.related.iter();
        let related = related.map(|it| format!("{}: {}", self.place_of(&it.location), it.message));
        let help = finding.help.iter().map(|help| format!("help: {help}"));
        let lines: Vec<_> =
            [finding.message.clone()].into_iter().chain(related).chain(help).collect();
        terminal::printable_lines(&lines.join("\n"))
    }

    /// Each finding with an identifier of its own, which stays the same when its line moves.
    fn fingerprinted(&self) -> impl Iterator<Item = (&Finding, String)> {
        let mut seen = HashMap::<String, usize>::new();
        self.conclusion.findings.iter().map(move |finding| {
            let Finding { location, rule, .. } = finding;
            let key = format!("{}\0{rule}\0{}", self.file_of(location), code_hash(location));
            let repeats = seen.entry(key.clone()).or_default();
            *repeats += 1;
            (finding, blake3::hash(format!("{key}\0{repeats}").as_bytes()).to_hex()[..32].into())
        })
    }
}

pub fn render(format: Format, report: &Report) -> String {
    match format {
        Format::Text => text::render(report) + &summary::render(report),
        Format::Json => json::render(report),
        Format::Sarif => sarif::render(report),
        Format::Github => github::render(report),
        Format::Gitlab => gitlab::render(report),
        Format::Junit => junit::render(report),
    }
}

/// Prints the report, and tells a person why a report meant for a program is empty or incomplete.
pub fn print(format: Format, report: &Report) -> anyhow::Result<()> {
    terminal::print(&render(format, report))?;
    if format != Format::Text && summary::found_nothing(report) {
        terminal::print_aside(&summary::render(report));
    }
    if !matches!(format, Format::Text | Format::Github) {
        for Finding { location, message, .. } in &report.conclusion.failures {
            terminal::print_error(&format!("{}: {message}", report.place_of(location)));
        }
    }
    if format != Format::Github {
        report.troubles.iter().for_each(|trouble| terminal::print_error(trouble));
    }
    Ok(())
}
