//! Paths, worked out without asking the disk.

use std::path::{Component, MAIN_SEPARATOR, Path, PathBuf};

/// What follows a header's name in that of the template which a build writes it from.
pub const TEMPLATE_SUFFIXES: [&str; 3] = [".in", ".cmake", ".cmake.in"];

/// An absolute path without its `.` and `..`.
pub fn normalize(path: &Path) -> PathBuf {
    let mut normal = PathBuf::with_capacity(path.as_os_str().len());
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => drop(normal.pop()),
            other => normal.push(other),
        }
    }
    normal
}

/// The way from `folder` to `path`, with `/` between its parts on every platform.
pub fn relative_path(path: &Path, folder: &Path) -> String {
    let relative = pathdiff::diff_paths(path, folder).unwrap_or_else(|| path.to_owned());
    match relative.to_string_lossy().replace(MAIN_SEPARATOR, "/") {
        same_folder if same_folder.is_empty() => ".".to_owned(),
        text => text,
    }
}
