//! The headers outside the project that a compile read. Its result holds while they stay the same.

use blake3::Hasher;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

/// Has nvcc and icpx list what they read, as a rule for Make.
pub(crate) const OPTIONS: [&str; 3] = ["-MD", "-MF", LIST];
const LIST: &str = "headers.d";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct SystemHeaders {
    /// One on each line, as there are thousands. What was staged beside the program is relative.
    paths: String,
    /// Of their sizes and dates.
    stamp: [u8; blake3::OUT_LEN],
}

impl SystemHeaders {
    /// From the list that a compile left in its folder. `outside` gives the lasting path of each
    /// header that is not the project's.
    pub fn read(folder: &Path, outside: impl Fn(&Path) -> Option<PathBuf>) -> Self {
        let list = fs::read(folder.join(LIST)).unwrap_or_default();
        let names = prerequisites(&String::from_utf8_lossy(&list));
        let paths = names.iter().filter_map(|name| {
            let path = Path::new(name);
            outside(path.strip_prefix(folder).or(path.strip_prefix(".")).unwrap_or(path))
        });
        let paths: String = paths.map(|path| format!("{}\n", path.display())).collect();
        Self { stamp: stamp(&paths), paths }
    }

    pub fn are_unchanged(&self) -> bool {
        self.paths.is_empty() || stamp(&self.paths) == self.stamp
    }

    /// Whether this file, or any in this folder, is among them.
    pub fn holds(&self, path: &Path) -> bool {
        self.paths.lines().any(|line| Path::new(line).starts_with(path))
    }
}

fn prerequisites(rule: &str) -> BTreeSet<String> {
    let words = regex!(r"(?:\\ |\S)+").find_iter(rule).map(|word| word.as_str());
    let names = words.skip_while(|word| !word.ends_with(':')).skip(1).filter(|&word| word != "\\");
    names.map(|name| name.replace("\\ ", " ").replace("\\#", "#").replace("$$", "$")).collect()
}

fn stamp(paths: &str) -> [u8; blake3::OUT_LEN] {
    let mut hasher = Hasher::new();
    for path in paths.lines().map(Path::new).filter(|path| path.is_absolute()) {
        let state = fs::metadata(path).ok().map(|it| (it.len(), it.modified().ok()));
        hasher.update(format!("{state:?}").as_bytes());
    }
    hasher.finalize().into()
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
