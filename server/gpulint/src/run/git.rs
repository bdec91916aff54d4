//! What has changed since a revision, as git tells it.
//!
//! A repository's own configuration can name programs. So only plumbing is run, which writes no
//! index and calls no hook or pager, and filters, the file monitor and fetching are turned off.

use anyhow::{Context, bail};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// A variable that is set to the empty string, which unsets a program and is false as a flag.
const NOTHING: &str = "GPULINT_NOTHING";
const SUBMODULE_MODE: &[u8] = b"160000";
/// Keeps a command line below Windows' limit.
const PATHS_PER_COMMAND: usize = 100;

/// The files that differ between `revision` and the working tree, new and deleted ones included. A
/// folder stands for all that is in it.
pub fn changed_since(revision: &str, folder: &Path) -> anyhow::Result<Vec<PathBuf>> {
    let git = Git::open(folder)?;
    let tree = format!("{revision}^{{tree}}");
    let tree = git.run(["rev-parse", "--verify", "--quiet", "--end-of-options", &tree]);
    let tree = tree.ok().with_context(|| {
        format!("git has no revision `{revision}`; a shallow clone may have to fetch it")
    })?;
    git.changes(str::from_utf8(&tree)?.trim())
}

struct Git {
    root: PathBuf,
    /// The configuration keys to turn off.
    disabled: Vec<String>,
}

impl Git {
    fn open(folder: &Path) -> anyhow::Result<Self> {
        let mut git = Self { root: folder.to_owned(), disabled: vec!["core.fsmonitor".into()] };
        let up = git.run(["rev-parse", "--show-cdup"])?;
        git.root = gpulint_base::normalize(&folder.join(str::from_utf8(&up)?.trim()));
        let keys = git.run(["config", "--list", "--name-only", "-z"])?;
        for key in fields(&keys).filter(|key| key.starts_with(b"filter.")) {
            git.disabled.push(str::from_utf8(key).context("a filter's name")?.to_owned());
        }
        Ok(git)
    }

    fn changes(&self, tree: &str) -> anyhow::Result<Vec<PathBuf>> {
        let untracked = self.run(["ls-files", "--others", "--exclude-standard", "-z"])?;
        let mut changed: Vec<_> = fields(&untracked).map(|name| self.path(name)).collect();
        changed.extend(self.tracked_changes(tree)?);
        for entry in fields(&self.run(["ls-tree", "-r", "-z", tree])?) {
            let mut parts = entry.splitn(4, |byte| b" \t".contains(byte));
            if let [Some(SUBMODULE_MODE), _, Some(commit), Some(name)] =
                [(); 4].map(|()| parts.next())
                && self.path(name).join(".git").exists()
            {
                let (folder, commit) = (self.path(name), str::from_utf8(commit)?);
                // A submodule is often cloned without the earlier commit.
                changed.extend(Self::open(&folder)?.changes(commit).unwrap_or(vec![folder]));
            }
        }
        Ok(changed)
    }

    fn tracked_changes(&self, tree: &str) -> anyhow::Result<Vec<PathBuf>> {
        let diff =
            self.run(["diff-index", "--raw", "-z", "--ignore-submodules=dirty", tree, "--"])?;
        let (mut changed, mut touched) = (Vec::new(), Vec::new());
        for [entry, name] in fields(&diff).collect::<Vec<_>>().as_chunks().0 {
            let path = self.path(name);
            match str::from_utf8(entry)?.split(' ').collect::<Vec<_>>()[..] {
                [":160000", "160000", ..] => {}
                [_, _, old, _, "M"] if path.is_file() => touched.push((path, old)),
                _ => changed.push(path),
            }
        }
        // git lists a file whose date has changed without reading it.
        for files in touched.chunks(PATHS_PER_COMMAND) {
            let paths = files.iter().map(|(path, _)| path.as_os_str());
            let hashes =
                self.run(["hash-object".as_ref(), "--".as_ref()].into_iter().chain(paths))?;
            let pairs = files.iter().zip(str::from_utf8(&hashes)?.lines());
            changed.extend(pairs.filter(|((_, old), new)| old != new).map(|(it, _)| it.0.clone()));
        }
        Ok(changed)
    }

    fn run(&self, arguments: impl IntoIterator<Item: AsRef<OsStr>>) -> anyhow::Result<Vec<u8>> {
        let mut git = Command::new("git");
        git.args(self.disabled.iter().map(|key| format!("--config-env={key}={NOTHING}")));
        git.args(arguments).current_dir(&self.root).stdin(Stdio::null());
        git.env(NOTHING, "").env("GIT_ALLOW_PROTOCOL", "");
        // A hook is given these for its own repository, which is not a submodule's.
        git.env_remove("GIT_DIR").env_remove("GIT_WORK_TREE").env_remove("GIT_INDEX_FILE");
        let output = git.output().context("cannot run git")?;
        if !output.status.success() {
            bail!("git says: {}", String::from_utf8_lossy(&output.stderr).trim());
        }
        Ok(output.stdout)
    }

    fn path(&self, name: &[u8]) -> PathBuf {
        #[cfg(unix)]
        let name = <OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(name);
        #[cfg(not(unix))]
        let name = &*String::from_utf8_lossy(name);
        gpulint_base::normalize(&self.root.join(name))
    }
}

fn fields(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output.split(|&byte| byte == 0).filter(|field| !field.is_empty())
}
