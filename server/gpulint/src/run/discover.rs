//! Which files a run covers.

use super::paths::working_folder;
use anyhow::Context;
use gpulint_engine::Engine;
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use ignore::{DirEntry, WalkBuilder, WalkState};
use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::mpsc;

#[derive(Default)]
pub struct Scope<'a> {
    /// Patterns as in `.gitignore`, relative to the working folder.
    pub excludes: &'a [String],
    /// Exclusions apply also to the files that the user named.
    pub force_exclude: bool,
    pub shard: Option<Shard>,
}

/// One of several jobs that share the files.
#[derive(Clone, Copy)]
pub struct Shard {
    index: usize,
    count: usize,
}

#[derive(Default)]
pub struct Inputs {
    /// Absolute, and in order.
    pub files: Vec<PathBuf>,
    /// Those that the user named, as against those that were found in a folder.
    pub named: HashSet<PathBuf>,
    /// How many files and folders an exclusion left out.
    pub excluded: usize,
    /// The folders that could not be listed, each with the reason.
    pub troubles: Vec<String>,
}

enum Found {
    File(PathBuf),
    Link(PathBuf),
    Excluded,
    Trouble(String),
}

impl Inputs {
    /// `paths` are absolute.
    pub fn find(engine: &Engine, paths: &[PathBuf], scope: &Scope) -> anyhow::Result<Self> {
        let patterns = patterns(scope.excludes)?;
        let is_excluded = |path: &Path, is_folder: bool| {
            let within = path.strip_prefix(patterns.path());
            let matched = match within {
                Ok(within) => patterns.matched_path_or_any_parents(within, is_folder),
                Err(_) => patterns.matched(path, is_folder),
            };
            matched.is_ignore() || engine.settings(path).excluded
        };
        let mut inputs = Self::default();
        let mut found = Vec::new();
        for path in paths {
            if path.is_dir() {
                found.extend(walk(path, &is_excluded));
            } else if scope.force_exclude && is_excluded(path, false) {
                found.push(Found::Excluded);
            } else {
                inputs.named.insert(path.clone());
                found.push(Found::File(path.clone()));
            }
        }
        inputs.gather(found);
        if let Some(shard) = scope.shard {
            inputs.files = shard.share_of(std::mem::take(&mut inputs.files));
        }
        Ok(inputs)
    }

    fn gather(&mut self, found: Vec<Found>) {
        let (mut files, mut links) = (BTreeSet::new(), Vec::new());
        for entry in found {
            match entry {
                Found::File(path) => _ = files.insert(path),
                Found::Link(path) => links.push(path),
                Found::Excluded => self.excluded += 1,
                Found::Trouble(message) => self.troubles.push(message),
            }
        }
        // A link to a file that is checked anyway would repeat its findings.
        links.retain(|link| !dunce::canonicalize(link).is_ok_and(|real| files.contains(&real)));
        files.extend(links);
        self.files = files.into_iter().collect();
        self.troubles.sort();
    }
}

fn patterns(excludes: &[String]) -> anyhow::Result<Gitignore> {
    let mut builder = GitignoreBuilder::new(working_folder()?);
    for pattern in excludes {
        builder.add_line(None, pattern).context("--exclude")?;
    }
    builder.build().context("--exclude")
}

fn walk(folder: &Path, is_excluded: &(impl Fn(&Path, bool) -> bool + Sync)) -> Vec<Found> {
    // In a repository, ignore files count up to its root; in an unpacked archive they count too.
    let is_in_repository = folder.ancestors().any(|folder| folder.join(".git").exists());
    let walker = WalkBuilder::new(folder).require_git(is_in_repository).build_parallel();
    let (sender, receiver) = mpsc::channel();
    walker.run(|| {
        Box::new(|entry| {
            let (found, next) = match entry {
                Ok(entry) => visit(entry, is_excluded),
                Err(error) => {
                    let trouble = error.is_io().then(|| format!("cannot read {error}"));
                    (trouble.map(Found::Trouble), WalkState::Continue)
                }
            };
            found.into_iter().for_each(|found| _ = sender.send(found));
            next
        })
    });
    receiver.try_iter().collect()
}

fn visit(entry: DirEntry, is_excluded: impl Fn(&Path, bool) -> bool) -> (Option<Found>, WalkState) {
    let (path, is_link) = (entry.path(), entry.path_is_symlink());
    if entry.file_type().is_some_and(|kind| kind.is_dir()) || (is_link && path.is_dir()) {
        return match entry.depth() {
            0 => (None, WalkState::Continue),
            _ if is_not_the_users(path) => (None, WalkState::Skip),
            _ if is_excluded(path, true) => (Some(Found::Excluded), WalkState::Skip),
            _ => (None, WalkState::Continue),
        };
    }
    let found = match () {
        () if !gpulint_project::is_candidate(path) => None,
        () if is_excluded(path, false) => Some(Found::Excluded),
        () if is_link => Some(Found::Link(entry.into_path())),
        () => Some(Found::File(entry.into_path())),
    };
    (found, WalkState::Continue)
}

/// CMake's compiler probes and installed packages hold GPU code that nobody here wrote.
fn is_not_the_users(folder: &Path) -> bool {
    ["CMakeFiles", "node_modules", "site-packages"].iter().any(|name| folder.ends_with(name))
}

impl Shard {
    /// Deals the files out by extension, so that each job gets as many of the costly kinds.
    fn share_of(self, mut files: Vec<PathBuf>) -> Vec<PathBuf> {
        files.sort_by(|a, b| a.extension().cmp(&b.extension()));
        let mut share: Vec<_> = files.into_iter().skip(self.index).step_by(self.count).collect();
        share.sort();
        share
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.split_once('/').map(|(number, count)| (number.parse(), count.parse())) {
            Some((Ok(number @ 1..), Ok(count))) if number <= count => {
                Ok(Self { index: number - 1usize, count })
            }
            _ => Err("write I/N with I from 1 to N, as in 2/4"),
        }
    }
}
