//! The build scripts around a file for which no command was found.

use crate::build::{Builds, Files};
use crate::paths::is_script;
use crate::source::lexer::is_word_byte;
use gpulint_base::SourceFile;
use std::path::Path;
use std::sync::Arc;

const MOST_SCRIPTS: usize = 64;

/// Their text is searched, since what they do could not be followed.
pub struct Scripts(Vec<Arc<SourceFile>>);

impl Scripts {
    pub(crate) fn around(path: &Path, builds: &Builds, files: Files) -> Self {
        let in_folder = |folder: &Path| -> Vec<_> {
            files.workspace.listing(folder).files.iter().map(|name| folder.join(name)).collect()
        };
        let paths = files.workspace.folders_above(path).flat_map(in_folder);
        let paths = paths.filter(|path| is_script(path)).take(MOST_SCRIPTS);
        let mut scripts: Vec<_> = paths.filter_map(|path| files.sources.read(&path).ok()).collect();
        scripts.extend(builds.scripts_above(path, files).flat_map(|graph| graph.files.clone()));
        Self(scripts)
    }

    /// Whether one of them has a macro's name, alone or after `-D`.
    pub fn mention(&self, name: &str) -> bool {
        self.0.iter().any(|script| {
            let text = script.text();
            text.match_indices(name).any(|(at, _)| {
                let before = &text[..at];
                let starts = !before.bytes().next_back().is_some_and(is_word_byte)
                    || before.ends_with("-D")
                    || before.ends_with("/D");
                starts && !text[at + name.len()..].bytes().next().is_some_and(is_word_byte)
            })
        })
    }
}
