//! The headers outside the project that a compile read. Its result holds while they stay the same.

use blake3::Hasher;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

/// Has nvcc, icpx and clang list what they read, as a rule for Make.
pub(crate) const OPTIONS: [&str; 3] = ["-MD", "-MF", LIST];
const LIST: &str = "headers.d";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct SystemHeaders {
    /// One on each line, as there are thousands. What was staged is relative.
    files: String,
    /// In the same way, the folders in which a new file would hide one of those.
    folders: String,
    /// Of the sizes and dates of both.
    stamp: [u8; blake3::OUT_LEN],
}

/// The headers that a compile listed in its folder. What was staged there is relative.
pub(crate) fn listed(folder: &Path) -> Vec<PathBuf> {
    let list = fs::read(folder.join(LIST)).unwrap_or_default();
    let names = prerequisites(&String::from_utf8_lossy(&list));
    let relative = |path: &Path| path.strip_prefix(folder).unwrap_or(path).to_owned();
    names.iter().map(|name| relative(name.as_ref())).collect()
}

impl SystemHeaders {
    /// `tested` are the names that the text asks for with `__has_include`.
    pub fn new<'a>(
        read: &'a [PathBuf],
        tested: impl Iterator<Item = &'a Path>,
        search_path: &[PathBuf],
    ) -> Self {
        let names_of = |path: &'a PathBuf| search_path.iter().flat_map(|it| path.strip_prefix(it));
        let names = read.iter().flat_map(names_of).chain(tested);
        let subfolders: BTreeSet<_> = names.filter_map(Path::parent).collect();
        let mut folders: BTreeSet<_> = search_path.iter().cloned().collect();
        for root in search_path {
            // A folder that is made later changes the date of the nearest one that exists.
            let nearest =
                |it: &&Path| it.ancestors().map(|it| root.join(it)).find(|it| it.is_dir());
            folders.extend(subfolders.iter().filter_map(nearest));
        }
        let line = |path: &PathBuf| format!("{}\n", path.display());
        let (files, folders) =
            (read.iter().map(line).collect(), folders.iter().map(line).collect());
        let headers = Self { files, folders, ..Self::default() };
        Self { stamp: headers.current_stamp(), ..headers }
    }

    pub fn are_unchanged(&self) -> bool {
        self.files.is_empty() && self.folders.is_empty() || self.current_stamp() == self.stamp
    }

    /// Whether the compiler listed what it read.
    pub fn are_listed(&self) -> bool {
        !self.files.is_empty()
    }

    /// Whether this file, or any in this folder, was read.
    pub fn holds(&self, path: &Path) -> bool {
        self.files.lines().any(|line| Path::new(line).starts_with(path))
    }

    fn current_stamp(&self) -> [u8; blake3::OUT_LEN] {
        let mut hasher = Hasher::new();
        let paths = self.files.lines().chain(self.folders.lines()).map(Path::new);
        for path in paths.filter(|path| path.is_absolute()) {
            let state = fs::metadata(path).ok().map(|it| (it.len(), it.modified().ok()));
            hasher.update(format!("{state:?}").as_bytes());
        }
        hasher.finalize().into()
    }
}

fn prerequisites(rule: &str) -> BTreeSet<String> {
    let words = regex!(r"(?:\\ |\S)+").find_iter(rule).map(|word| word.as_str());
    let names = words.skip_while(|word| !word.ends_with(':')).skip(1).filter(|&word| word != "\\");
    names.map(|name| name.replace("\\ ", " ").replace("\\#", "#").replace("$$", "$")).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rule_s_escapes_are_undone() {
        let rule = "main.o : main.cu \\\r\n    /my\\ libs/a\\#$$.h C:\\sdk\\b.h\n";
        assert_eq!(
            Vec::from_iter(prerequisites(rule)),
            ["/my libs/a#$.h", "C:\\sdk\\b.h", "main.cu"]
        );
    }
}
