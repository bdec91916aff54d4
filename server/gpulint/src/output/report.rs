//! What a run has to tell, in no particular format.

use super::terminal;
use gpulint_base::{Finding, Location, Safety, Unchecked, relative_path};
use gpulint_compilers::{Compiler, Status};
use gpulint_engine::{Catalogue, Conclusion, Redactor, Rule, code_hash};
use serde::Serialize;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

#[derive(Clone)]
pub struct Report {
    /// Paths are printed relative to it.
    pub folder: PathBuf,
    pub conclusion: Conclusion,
    pub compiles: Vec<Compile>,
    /// The files with GPU code.
    pub files: Vec<PathBuf>,
    pub catalogues: Vec<Arc<Catalogue>>,
    pub gaps: Gaps,
    /// The targets that run none of the files.
    pub unused_targets: Vec<String>,
    /// The revision that `--since` names.
    pub since: Option<String>,
    /// Why the run failed, beyond the failures that have a place in a file.
    pub errors: Vec<String>,
    /// How many findings `--fix` fixed.
    pub fixed: Option<usize>,
    pub written_baseline: Option<String>,
    /// The riskiest fixes that the user allows.
    pub safety: Safety,
}

#[derive(Clone, Serialize)]
pub struct Compile {
    pub file: String,
    pub compiler: Compiler,
    pub target: Option<String>,
    pub status: Status,
    pub reason: Option<String>,
}

/// How many files were left out of something by the user's own choice.
#[derive(Clone, Default)]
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
            unused_targets: Vec::new(),
            since: None,
            errors: Vec::new(),
            fixed: None,
            written_baseline: None,
            safety: Safety::Safe,
        }
    }

    /// With paths from the root of the repository, as code hosts want them.
    pub fn for_code_host(&self) -> Self {
        let findings = self.conclusion.findings.iter().map(|it| it.location.file.path());
        let files = self.files.iter().map(PathBuf::as_path).chain(findings).take(1);
        let mut above = [self.folder.as_path()].into_iter().chain(files).flat_map(Path::ancestors);
        let root = above.find(|folder| folder.join(".git").exists());
        Self { folder: root.unwrap_or(&self.folder).to_owned(), ..self.clone() }
    }

    pub fn redact(&mut self, redactor: &Redactor) {
        let Conclusion { findings, failures, unread, unchecked_kernels, .. } = &mut self.conclusion;
        for finding in findings.iter_mut().chain(failures) {
            let rule = self.catalogues.iter().find_map(|catalogue| catalogue.rule(&finding.rule));
            redactor.redact_finding(finding, rule.map_or("", |rule| rule.info.summary()));
        }
        unread.iter_mut().chain(unchecked_kernels).for_each(|it| redactor.redact_unchecked(it));
        let reasons = self.compiles.iter_mut().flat_map(|compile| &mut compile.reason);
        reasons.for_each(|reason| redactor.redact(reason));
    }

    pub fn has_failed(&self) -> bool {
        !self.errors.is_empty() || !self.conclusion.failures.is_empty()
    }

    pub fn rule(&self, name: &str) -> Option<&Rule> {
        self.catalogues.iter().find_map(|catalogue| catalogue.rule(name))
    }

    pub fn name_of(&self, path: &Path) -> String {
        relative_path(path, &self.folder)
    }

    pub fn file_of(&self, location: &Location) -> String {
        self.name_of(location.file.path())
    }

    /// `FILE:LINE:COLUMN`.
    pub fn place_of(&self, location: &Location) -> String {
        let start = location.start();
        format!("{}:{}:{}", self.file_of(location), start.line, start.column)
    }

    /// ``k.cu:12: `scan` calls `mix`, whose body was not found``.
    pub fn describe(&self, Unchecked { location, kernel, reason }: &Unchecked) -> String {
        let subject = kernel.as_ref().map_or("the file".into(), |it| format!("`{}`", it.name));
        format!("{}:{}: {subject} {reason}", self.file_of(location), location.start().line)
    }

    /// All that a finding says, for formats with one field for it.
    pub fn full_message(&self, finding: &Finding) -> String {
        let related = finding.related.iter();
        let related = related.map(|it| format!("{}: {}", self.place_of(&it.location), it.message));
        let help = finding.help.iter().map(|help| format!("help: {help}"));
        let lines: Vec<_> =
            [finding.message.clone()].into_iter().chain(related).chain(help).collect();
        terminal::printable_lines(&lines.join("\n"))
    }

    /// Each finding with an identifier of its own, which stays the same when its line moves.
    pub fn fingerprinted(&self) -> impl Iterator<Item = (&Finding, String)> {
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
