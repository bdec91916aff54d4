//! Applies fixes in memory until none is left, and then saves the files.

use super::discover::Inputs;
use super::parallel::in_parallel;
use super::save::save;
use super::stdin::Piped;
use gpulint_base::{Edit, Finding, Safety, relative_path};
use gpulint_engine::{
    CancelToken, Engine, Options, Record, best_fix, encoding, plan_fixes, read_bytes,
};
use gpulint_project::Boundary;
use gpulint_project::config::INVALID_CONFIGURATION;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

/// Fixes that collide take a round each. More rounds than this means that they undo one another.
const MAX_ROUNDS: usize = 64;

#[derive(Default)]
pub struct Fixed {
    files: BTreeMap<PathBuf, Change>,
    /// What could not be checked or fixed, each with the reason.
    pub errors: Vec<String>,
}

struct Change {
    before: Vec<u8>,
    after: Vec<u8>,
    findings: usize,
}

/// A file's latest check.
#[derive(Default)]
struct LastCheck {
    record: Record,
    dependencies: Vec<PathBuf>,
}

/// Leaves the fixed texts in the engine, as an editor's unsaved ones are.
pub fn fix_until_stable(
    engine: &Engine,
    inputs: &Inputs,
    safety: Safety,
    piped: Option<&Piped>,
) -> Fixed {
    let mut fixed = Fixed::default();
    if let Some(Piped { path, bytes, .. }) = piped {
        fixed.files.insert(path.clone(), Change::new(bytes.clone()));
    }
    let Options { roots, named_folders, .. } = engine.options();
    let boundary = Boundary::new(roots.iter().chain(named_folders).map(PathBuf::as_path));
    let may_edit = |edit: &Edit| match piped {
        Some(piped) => edit.location.file.path() == piped.path,
        None => boundary.contains(edit.location.file.path()),
    };
    let mut latest = BTreeMap::new();
    let mut stale = inputs.own_files();
    let mut changed = BTreeSet::new();
    for _ in 0..MAX_ROUNDS {
        let mut faults = recheck(engine, inputs, safety, stale, &mut latest);
        faults.retain(|it| best_fix(it, safety).is_some_and(|fix| fix.edits.iter().all(may_edit)));
        changed = fixed.apply(engine, &faults, safety);
        if changed.is_empty() {
            return fixed;
        }
        let is_stale = |(path, latest): &(&PathBuf, &LastCheck)| {
            changed.contains(*path) || latest.dependencies.iter().any(|it| changed.contains(it))
        };
        stale = latest.iter().filter(is_stale).map(|(path, _)| path.clone()).collect();
    }
    for path in changed {
        fixed.give_up(engine, &path, "its fixes undo one another, which is a bug in a rule");
    }
    fixed
}

/// Checks the stale files again, and returns the faults in all of them.
fn recheck(
    engine: &Engine,
    inputs: &Inputs,
    safety: Safety,
    stale: Vec<PathBuf>,
    latest: &mut BTreeMap<PathBuf, LastCheck>,
) -> Vec<Finding> {
    let checks = in_parallel(engine, "Fixing", &stale, |path| {
        let checked = inputs.check(engine, path);
        // No fix for a compiler's error is safe.
        let compiled =
            (safety == Safety::Unsafe).then(|| engine.compile(&checked, &CancelToken::new()));
        LastCheck {
            record: compiled.map_or(checked.record, |it| it.record),
            dependencies: checked.dependencies,
        }
    });
    latest.extend(stale.into_iter().zip(checks));
    let mut all = Record::default();
    latest.values().for_each(|file| all.absorb(file.record.clone()));
    let conclusion = engine.conclude(all);
    // Under a broken configuration, nobody knows which files and rules the user meant.
    let is_misconfigured =
        conclusion.failures.iter().any(|it| it.rule == INVALID_CONFIGURATION.name);
    if is_misconfigured { Vec::new() } else { conclusion.faults }
}

impl Change {
    fn new(before: Vec<u8>) -> Self {
        Self { after: before.clone(), before, findings: 0 }
    }
}

impl Fixed {
    /// How many findings were fixed.
    pub fn findings(&self) -> usize {
        self.changed().map(|(_, change)| change.findings).sum()
    }

    /// Each file's old and new bytes.
    pub fn changes(&self) -> impl Iterator<Item = (&Path, [&[u8]; 2])> {
        self.changed().map(|(path, change)| (path, [&change.before[..], &change.after]))
    }

    fn changed(&self) -> impl Iterator<Item = (&Path, &Change)> {
        let changed = self.files.iter().filter(|(_, change)| change.before != change.after);
        changed.map(|(path, change)| (path.as_path(), change))
    }

    pub fn bytes_of(&self, path: &Path) -> Option<&[u8]> {
        self.files.get(path).map(|change| change.after.as_slice())
    }

    /// One round. Returns the files that it changed.
    fn apply(&mut self, engine: &Engine, faults: &[Finding], safety: Safety) -> BTreeSet<PathBuf> {
        let plan = plan_fixes(faults, safety);
        let mut changed = BTreeSet::new();
        for edits in plan.edits.chunk_by(|a, b| a.location.file == b.location.file) {
            let file = &edits[0].location.file;
            let change = self.files.entry(file.path().to_owned());
            let change =
                change.or_insert_with_key(|it| Change::new(read_bytes(it).unwrap_or_default()));
            if encoding::decode(&change.after).as_deref() != Ok(file.text()) {
                self.give_up(engine, file.path(), "it changed while it was being checked");
                continue;
            }
            change.after = encoding::splice(&change.after, edits);
            change.findings += plan.mended.iter().filter(|it| it.file == *file).count();
            engine.set_text(file.path(), encoding::decode(&change.after).unwrap_or_default());
            changed.insert(file.path().to_owned());
        }
        changed
    }

    pub fn save(&mut self, engine: &Engine) {
        let unsaved = self.changed().filter_map(|(path, change)| {
            let outcome = match read_bytes(path) {
                // Another link to the same file was fixed first.
                Ok(now) if now == change.after => Ok(()),
                Ok(now) if now == change.before => {
                    save(path, &change.after).map_err(|e| e.to_string())
                }
                _ => Err("it changed while it was being checked".to_owned()),
            };
            Some((path.to_owned(), outcome.err()?))
        });
        for (path, reason) in unsaved.collect::<Vec<_>>() {
            self.give_up(engine, &path, &reason);
        }
    }

    fn give_up(&mut self, engine: &Engine, path: &Path, reason: &str) {
        self.files.remove(path);
        engine.close(path);
        let name = relative_path(path, &std::env::current_dir().unwrap_or_default());
        self.errors.push(format!("{name} was not fixed: {reason}"));
    }
}
