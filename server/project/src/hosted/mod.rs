//! GPU code that Python and Rust files hold, load or build.

mod callers;
mod plans;

pub(crate) use callers::may_meet_a_duty;

use crate::build::Files;
use crate::memo::Memo;
use crate::workspace::Side;
use globset::GlobBuilder;
use gpulint_base::SourceFile;
use gpulint_scripts::{Script, ScriptLanguage, may_use_gpu};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// How many folders above a source a script that names it is looked for.
const WIDEST_RING: usize = 4;
const MOST_SCRIPTS: usize = 12;

/// What a script does, and the files that this was worked out from, the script first.
#[derive(Default)]
pub(crate) struct Reading {
    pub script: Script,
    pub files: Vec<Arc<SourceFile>>,
}

#[derive(Default)]
pub(crate) struct Readings(Memo<Arc<Reading>>);

impl Readings {
    /// Nothing is kept of the many scripts that have no GPU code.
    pub fn of(&self, file: &Arc<SourceFile>, files: Files) -> Arc<Reading> {
        if !is_gpu_script(file) {
            return Arc::default();
        }
        let is_unchanged =
            |old: &Arc<SourceFile>| files.sources.read(old.path()).is_ok_and(|it| it == *old);
        let is_current = |known: &Arc<Reading>| {
            known.files[0] == *file && known.files[1..].iter().all(is_unchanged)
        };
        self.0.get_current(file.path(), is_current, || {
            let mut view = View { files, read: vec![Arc::clone(file)] };
            let script = gpulint_scripts::read(file, &mut view);
            Arc::new(Reading { script, files: view.read })
        })
    }

    pub fn clear(&self) {
        self.0.clear();
    }
}

pub(crate) fn is_gpu_script(file: &SourceFile) -> bool {
    ScriptLanguage::of(file.path()).is_some() && may_use_gpu(file.text())
}

/// The nearest scripts that may load or build a file, or import it.
pub(crate) fn scripts_naming(path: &Path, files: Files) -> Vec<PathBuf> {
    let [name, extension] =
        [path.file_name(), path.extension()].map(|it| it.unwrap_or_default().to_string_lossy());
    let names = [name.into_owned(), format!("*.{extension}")];
    let mut found = Vec::new();
    for tree in files.workspace.trees_around(path).take(WIDEST_RING) {
        for name in &names {
            let naming = tree.referring_to(name, Side::Script, files.workspace).iter();
            let new: Vec<_> = naming
                .map(|it| it.to_path_buf())
                .filter(|it| it != path && !found.contains(it))
                .collect();
            found.extend(new);
        }
    }
    found.truncate(MOST_SCRIPTS);
    found
}

/// What a script sees: the files of its own project, and no others.
struct View<'a> {
    files: Files<'a>,
    read: Vec<Arc<SourceFile>>,
}

impl View<'_> {
    fn holds(&self, path: &Path) -> bool {
        self.files.workspace.surrounds(crate::paths::folder_of(self.read[0].path()), path)
    }
}

impl gpulint_scripts::Files for View<'_> {
    fn read(&mut self, path: &Path) -> Option<Arc<SourceFile>> {
        (self.holds(path) && self.files.workspace.is_file(path)).then_some(())?;
        let file = self.files.sources.read(path).ok()?;
        if !self.read.contains(&file) {
            self.read.push(Arc::clone(&file));
        }
        Some(file)
    }

    fn glob(&mut self, pattern: &str) -> Vec<PathBuf> {
        let fixed = &pattern[..pattern.find(['*', '?', '[']).unwrap_or(pattern.len())];
        let folder = Path::new(&fixed[..fixed.rfind('/').unwrap_or(0)]);
        let tree = self.holds(folder).then(|| self.files.workspace.tree(folder)).flatten();
        let glob =
            GlobBuilder::new(&format!("{}{}", globset::escape(fixed), &pattern[fixed.len()..]))
                .literal_separator(true)
                .build();
        let (Some(tree), Ok(glob)) = (tree, glob) else { return Vec::new() };
        let glob = glob.compile_matcher();
        tree.files().filter(|path| glob.is_match(path)).map(Path::to_owned).collect()
    }
}
