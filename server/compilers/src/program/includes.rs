//! Every project file that a unit may include, whichever way its conditionals go.

use super::text;
use crate::Request;
use gpulint_base::{Location, SourceFile};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Past this many, headers are read where they lie.
const MAX_HEADERS: usize = 4000;

pub(super) struct Header {
    pub file: Arc<SourceFile>,
    /// The `#include` in the unit's own file that leads to it.
    pub reached_from: Option<Location>,
}

#[derive(Default)]
pub(super) struct Includes {
    pub headers: Vec<Header>,
    /// Folders that an include's path enters and leaves again by `..`.
    pub passed_folders: BTreeSet<PathBuf>,
    /// Some include names a header outside the project.
    pub has_foreign: bool,
    /// The names of those headers, apart from C++'s own, which have no extension.
    pub foreign: BTreeSet<String>,
    /// Those of them that `__has_include` asks for.
    pub optional: BTreeSet<String>,
    /// Some include could not be followed, as when a macro spells its name.
    pub is_incomplete: bool,
    seen: BTreeSet<PathBuf>,
}

impl Includes {
    pub fn of(request: &Request<'_>, folders: &[PathBuf]) -> Self {
        let (unit, mut includes) = (request.unit, Self::default());
        let roots = || [&unit.file].into_iter().chain(&unit.preludes);
        let saved_roots = roots().filter(|file| file.embedding().is_none());
        includes.seen.extend(saved_roots.map(|file| file.path().to_owned()));
        for root in roots() {
            for (name, place) in text::includes(root) {
                let first_new = includes.headers.len();
                includes.resolve(root, name, folders, request);
                includes.follow(first_new, folders, request);
                for header in
                    includes.headers[first_new..].iter_mut().filter(|_| *root == unit.file)
                {
                    header.reached_from = Some(place.clone());
                }
            }
        }
        let first_new = includes.headers.len();
        request.headers.iter().for_each(|header| includes.add(header));
        includes.follow(first_new, folders, request);
        includes
    }

    fn follow(&mut self, mut next: usize, folders: &[PathBuf], request: &Request<'_>) {
        while let Some(file) = self.headers.get(next).map(|header| Arc::clone(&header.file)) {
            for (name, _) in text::includes(&file) {
                self.resolve(&file, name, folders, request);
            }
            next += 1;
        }
    }

    fn resolve(
        &mut self,
        from: &SourceFile,
        name: &str,
        folders: &[PathBuf],
        request: &Request<'_>,
    ) {
        let Some(inner) = name.strip_prefix(['"', '<']).and_then(|it| it.split(['"', '>']).next())
        else {
            self.is_incomplete = true;
            return;
        };
        let own_folder = from.path().parent().filter(|_| name.starts_with('"'));
        let places = own_folder.into_iter().chain(folders.iter().map(PathBuf::as_path));
        let mut paths = places.map(|folder| folder.join(inner));
        match paths.find_map(|path| Some((request.sources.read(&path).ok()?, path))) {
            Some((file, path)) => {
                let left = path.ancestors().filter(|part| part.ends_with(".."));
                self.passed_folders.extend(left.filter_map(Path::parent).map(Path::to_owned));
                // The preprocessor's text is the one that the static findings are about.
                let same = request.headers.iter().find(|header| header.path() == file.path());
                self.add(same.unwrap_or(&file));
            }
            None => {
                self.has_foreign = true;
                let is_tested = name[1 + inner.len()..].get(1..).is_some_and(is_end_of_test);
                let names = if is_tested { &mut self.optional } else { &mut self.foreign };
                names.extend(inner.contains(['.', '/']).then(|| inner.to_owned()));
            }
        }
    }

    fn add(&mut self, file: &Arc<SourceFile>) {
        if self.headers.len() == MAX_HEADERS {
            self.is_incomplete = true;
        } else if file.embedding().is_none() && self.seen.insert(file.path().to_owned()) {
            self.headers.push(Header { file: Arc::clone(file), reached_from: None });
        }
    }
}

fn is_end_of_test(after_name: &str) -> bool {
    after_name.trim_start().starts_with(')')
}
