//! A log as its tools printed it, with one message on each line, and the way back to the file.

use super::{guesses, joins, margins, quotations, statuses, tracebacks, wraps};
use gpulint_base::{Finding, Location, SourceFile};
use std::sync::Arc;

pub struct Line {
    /// The line of the file that it starts on.
    pub origin: u32,
    pub text: String,
}

pub struct Transcript {
    pub file: Arc<SourceFile>,
    original: Arc<SourceFile>,
    origins: Vec<u32>,
}

impl Transcript {
    pub fn of(original: &Arc<SourceFile>) -> Self {
        let mut lines = Vec::new();
        for Line { origin, text } in wraps::unfolded(original) {
            let text = margins::removed(&text);
            lines.extend(joins::split(&text).into_iter().map(|text| Line { origin, text }));
        }
        quotations::blank(&mut lines);
        guesses::remove_lists(&mut lines);
        tracebacks::rejoin_reports(&mut lines);
        let mut lines = wraps::joined(lines);
        statuses::name(&mut lines);
        let text: String = lines.iter().flat_map(|line| [&line.text, "\n"]).collect();
        let origins = lines.iter().map(|line| line.origin).collect();
        Self { file: SourceFile::new(original.path(), text), original: original.clone(), origins }
    }

    /// Moves a finding's places from the transcript to the file.
    pub fn traced(&self, mut finding: Finding) -> Finding {
        let related = finding.related.iter_mut().map(|it| &mut it.location);
        for location in related.chain([&mut finding.location]) {
            if Arc::ptr_eq(&location.file, &self.file) {
                *location = self.origin_of(location);
            }
        }
        finding
    }

    fn origin_of(&self, location: &Location) -> Location {
        let index = self.file.line_of(location.range.start) as usize - 1;
        let origin = self.origins.get(index).or(self.origins.last()).copied().unwrap_or(1);
        let line = Location::line(&self.original, origin);
        let words = location.text().lines().next().unwrap_or_default().trim();
        match line.text().find(words).filter(|_| !words.is_empty()) {
            Some(at) => {
                let start = line.range.start + at;
                Location::new(&self.original, start..start + words.len())
            }
            None => line,
        }
    }
}
