//! Which files a run covers.

use super::git;
use super::parallel::in_parallel;
use super::paths::{is_project, working_folder};
use anyhow::Context;
use gpulint_engine::{Checked, Engine};
use gpulint_project::{Changes, is_candidate, may_have_units, may_hold_unread_code};
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use ignore::{DirEntry, WalkBuilder, WalkState};
use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::{OnceLock, mpsc};

#[derive(Default)]
pub struct Scope<'a> {
    /// Patterns as in `.gitignore`, relative to the working folder.
    pub excludes: &'a [String],
    /// Exclusions apply also to the files that the user named.
    pub force_exclude: bool,
    pub shard: Option<Shard>,
    /// Only what a change since this git revision affects.
    pub since: Option<&'a str>,
    /// Also what depends on the files that the user named.
    pub with_dependents: bool,
}

/// One of several jobs that share the files.
#[derive(Clone, Copy)]
pub struct Shard {
    index: usize,
    count: usize,
}

pub struct Inputs {
    /// Absolute, and in order.
    pub files: Vec<PathBuf>,
    /// Those that the user named, as against those that were found in a folder.
    pub named: HashSet<PathBuf>,
    /// Those that are here only because they depend on a named or a changed file.
    pub dependents: HashSet<PathBuf>,
    /// The files were picked by git, by a hook or as a shard.
    pub is_partial: bool,
    /// How many files and folders an exclusion left out.
    pub excluded: usize,
    /// The folders that could not be listed, each with the reason.
    pub errors: Vec<String>,
    patterns: Gitignore,
    project_files: OnceLock<Vec<PathBuf>>,
}

enum Found {
    File(PathBuf),
    Link(PathBuf),
    Excluded,
    Error(String),
}

impl Inputs {
    /// `paths` are absolute.
    pub fn find(engine: &Engine, paths: &[PathBuf], scope: &Scope) -> anyhow::Result<Self> {
        let mut inputs = Self {
            files: Vec::new(),
            named: HashSet::new(),
            dependents: HashSet::new(),
            is_partial: scope.force_exclude || scope.shard.is_some() || scope.since.is_some(),
            excluded: 0,
            errors: Vec::new(),
            patterns: patterns(scope.excludes)?,
            project_files: OnceLock::new(),
        };
        let (folders, files): (Vec<_>, Vec<_>) = paths.iter().cloned().partition(|it| it.is_dir());
        let mut found: Vec<_> =
            folders.iter().flat_map(|it| inputs.walk(engine, it, None)).collect();
        for path in &files {
            if scope.force_exclude && inputs.is_excluded(engine, path, false) {
                found.push(Found::Excluded);
            } else {
                inputs.named.insert(path.clone());
                found.push(Found::File(path.clone()));
            }
        }
        for entry in &found {
            match entry {
                Found::Excluded => inputs.excluded += 1,
                Found::Error(message) => inputs.errors.push(message.clone()),
                Found::File(_) | Found::Link(_) => {}
            }
        }
        inputs.errors.sort();
        inputs.files = files_among(found);
        match scope.since {
            Some(revision) => inputs.keep_affected(engine, revision)?,
            None if scope.with_dependents && !files.is_empty() => {
                inputs.add_dependents(engine, &files)
            }
            None => {}
        }
        if let Some(shard) = scope.shard {
            inputs.files = shard.share_of(std::mem::take(&mut inputs.files));
        }
        Ok(inputs)
    }

    pub fn check(&self, engine: &Engine, path: &Path) -> Checked {
        if self.named.contains(path) { engine.check_named(path) } else { engine.check(path) }
    }

    /// The files that the user asked for in their own right, and that may have units.
    pub fn own_files(&self) -> Vec<PathBuf> {
        let files = self.files.iter().filter(|path| !self.dependents.contains(*path));
        files.filter(|path| may_have_units(path) || self.named.contains(*path)).cloned().collect()
    }

    /// The files of the whole projects that the run's paths lie in.
    pub fn project_files(&self, engine: &Engine) -> &[PathBuf] {
        self.project_files.get_or_init(|| {
            let roots = engine.options().roots.iter();
            let tops: BTreeSet<_> = roots.map(|root| engine.project().top_of(root)).collect();
            let walk = |top: &PathBuf| self.walk(engine, top, (!is_project(top)).then_some(1));
            let mut files = files_among(tops.iter().flat_map(walk).collect());
            files.retain(|path| may_have_units(path));
            files
        })
    }

    fn keep_affected(&mut self, engine: &Engine, revision: &str) -> anyhow::Result<()> {
        let changed = engine.options().roots.iter().map(|root| git::changed_since(revision, root));
        let changed = changed.collect::<Result<Vec<_>, _>>().context("--since")?.concat();
        let changes = Changes::new(engine.project(), engine.sources(), &changed);
        self.files = affected(engine, &changes, &self.files);
        self.dependents = self.files.iter().filter(|it| !changes.contains(it)).cloned().collect();
        Ok(())
    }

    fn add_dependents(&mut self, engine: &Engine, named: &[PathBuf]) {
        let changes = Changes::new(engine.project(), engine.sources(), named);
        // A link is the same file as the one that it leads to.
        let own: HashSet<_> = self.files.iter().map(|path| real_path(path)).collect();
        let mut dependents = affected(engine, &changes, self.project_files(engine));
        dependents.retain(|path| !own.contains(&real_path(path)));
        self.files.extend_from_slice(&dependents);
        self.files.sort();
        self.dependents = dependents.into_iter().collect();
    }

    fn is_excluded(&self, engine: &Engine, path: &Path, is_folder: bool) -> bool {
        let matched = match path.strip_prefix(self.patterns.path()) {
            Ok(within) => self.patterns.matched_path_or_any_parents(within, is_folder),
            Err(_) => self.patterns.matched(path, is_folder),
        };
        matched.is_ignore() || engine.settings(path).excluded
    }

    fn walk(&self, engine: &Engine, folder: &Path, depth: Option<usize>) -> Vec<Found> {
        // In a repository, ignore files count up to its root; in an unpacked archive they count too.
        let is_in_repository = folder.ancestors().any(|folder| folder.join(".git").exists());
        let mut walker = WalkBuilder::new(folder);
        let (sender, receiver) = mpsc::channel();
        walker.require_git(is_in_repository).max_depth(depth).build_parallel().run(|| {
            Box::new(|entry| {
                let (found, next) = match entry {
                    Ok(entry) => {
                        visit(entry, |path, is_folder| self.is_excluded(engine, path, is_folder))
                    }
                    Err(error) => {
                        let message = error.is_io().then(|| format!("cannot read {error}"));
                        (message.map(Found::Error), WalkState::Continue)
                    }
                };
                found.into_iter().for_each(|found| _ = sender.send(found));
                next
            })
        });
        receiver.try_iter().collect()
    }
}

fn affected(engine: &Engine, changes: &Changes, files: &[PathBuf]) -> Vec<PathBuf> {
    let keep = |path: &Path| engine.is_affected(path, changes).then(|| path.to_owned());
    in_parallel(engine, "Searching", files, keep).into_iter().flatten().collect()
}

fn real_path(path: &Path) -> PathBuf {
    dunce::canonicalize(path).unwrap_or_else(|_| path.to_owned())
}

fn files_among(found: Vec<Found>) -> Vec<PathBuf> {
    let (mut files, mut links) = (BTreeSet::new(), Vec::new());
    for entry in found {
        match entry {
            Found::File(path) => _ = files.insert(path),
            Found::Link(path) => links.push(path),
            Found::Excluded | Found::Error(_) => {}
        }
    }
    // A link to a file that is checked anyway would repeat its findings.
    links.retain(|link| !files.contains(&real_path(link)));
    files.extend(links);
    files.into_iter().collect()
}

fn patterns(excludes: &[String]) -> anyhow::Result<Gitignore> {
    let mut builder = GitignoreBuilder::new(working_folder()?);
    for pattern in excludes {
        builder.add_line(None, pattern).context("--exclude")?;
    }
    builder.build().context("--exclude")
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
        () if !is_candidate(path) && !may_hold_unread_code(path) => None,
        () if is_excluded(path, false) => is_candidate(path).then_some(Found::Excluded),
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
