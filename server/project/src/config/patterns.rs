//! Path patterns, which match as those in `.gitignore` do.

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use std::path::Path;

pub(super) struct Patterns(Gitignore);

impl Patterns {
    /// `reject` is told the index of each pattern that is malformed, and why.
    pub fn new<'a>(
        folder: &Path,
        patterns: impl Iterator<Item = &'a str>,
        mut reject: impl FnMut(usize, String),
    ) -> Self {
        let mut builder = GitignoreBuilder::new(folder);
        builder.allow_unclosed_class(false);
        for (index, pattern) in patterns.enumerate() {
            let anchored = pattern.strip_prefix('.').filter(|rest| rest.starts_with('/'));
            if let Err(error) = builder.add_line(None, anchored.unwrap_or(pattern)) {
                reject(index, error.to_string());
            }
        }
        Self(builder.build().unwrap_or_else(|_| Gitignore::empty()))
    }

    /// Whether the file, or a folder above it, matches.
    pub fn matches(&self, path: &Path) -> bool {
        path.strip_prefix(self.0.path())
            .is_ok_and(|inside| self.0.matched_path_or_any_parents(inside, false).is_ignore())
    }
}
