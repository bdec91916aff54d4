//! The project's headers that hide the system's of the same name, from the system's headers too.

use gpulint_base::{SourceFile, Sources};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Symbolic links can make a folder endless.
const MAX_DEPTH: usize = 4;

/// Those in one include folder.
pub(super) fn find(
    folder: &Path,
    system_folders: &[PathBuf],
    sources: &dyn Sources,
) -> Vec<Arc<SourceFile>> {
    let mut found = Vec::new();
    let mut pending = vec![(folder.to_owned(), system_folders.to_vec(), 0)];
    while let Some((folder, system_folders, depth)) = pending.pop() {
        for entry in fs::read_dir(&folder).into_iter().flatten().flatten() {
            let namesakes = system_folders.iter().map(|it| it.join(entry.file_name()));
            let (folders, files): (Vec<_>, Vec<_>) =
                namesakes.filter(|it| it.exists()).partition(|it| it.is_dir());
            if !files.is_empty() {
                found.extend(sources.read(&entry.path()));
            }
            if !folders.is_empty() && depth < MAX_DEPTH {
                pending.push((entry.path(), folders, depth + 1));
            }
        }
    }
    found.sort_by(|a, b| a.path().cmp(b.path()));
    found
}
