//! Finding the file that an `#include` names.

use gpulint_base::{SourceFile, Sources};
use rustc_hash::FxHashMap;
use smol_str::SmolStr;
use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::sync::Arc;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Request {
    pub name: SmolStr,
    pub is_angled: bool,
    pub includer: Arc<SourceFile>,
    /// For `#include_next`: the include folder that the includer was found in, if any.
    pub after_folder: Option<Option<usize>>,
}

#[derive(Clone, PartialEq, Eq)]
pub(super) struct Found {
    pub file: Arc<SourceFile>,
    /// The index of the include folder that holds it.
    pub folder: Option<usize>,
}

/// Remembers its answers, so that every pass over a unit sees the same files.
pub(super) struct Search<'u> {
    folders: &'u [PathBuf],
    sources: &'u dyn Sources,
    beside_includer: RefCell<FxHashMap<PathBuf, Option<Arc<SourceFile>>>>,
    in_folders: RefCell<FxHashMap<(SmolStr, usize), Option<Found>>>,
}

impl<'u> Search<'u> {
    pub fn new(folders: &'u [PathBuf], sources: &'u dyn Sources) -> Self {
        Self {
            folders,
            sources,
            beside_includer: Default::default(),
            in_folders: Default::default(),
        }
    }

    pub fn find(&self, request: &Request) -> Option<Found> {
        if let Some(folder) = request.after_folder {
            let found = self.in_folders(&request.name, folder.map_or(0, |index| index + 1));
            return found.filter(|found| found.file != request.includer);
        }
        if !request.is_angled {
            return self.beside_includer(request).or_else(|| self.in_folders(&request.name, 0));
        }
        // A build usually passes `-I.`, also where it could not be read. But a `math.h` that
        // includes `<math.h>` means the system's.
        let found = self.in_folders(&request.name, 0);
        found.or_else(|| self.beside_includer(request).filter(|it| it.file != request.includer))
    }

    fn beside_includer(&self, request: &Request) -> Option<Found> {
        let folder = request.includer.path().parent().unwrap_or(Path::new(""));
        let mut known = self.beside_includer.borrow_mut();
        let entry = known.entry(folder.join(request.name.as_str()));
        let file = entry.or_insert_with_key(|path| self.sources.read(path).ok()).clone()?;
        Some(Found { file, folder: None })
    }

    fn in_folders(&self, name: &SmolStr, first: usize) -> Option<Found> {
        let search = || {
            self.folders.iter().enumerate().skip(first).find_map(|(index, folder)| {
                let file = self.sources.read(&folder.join(name.as_str())).ok()?;
                Some(Found { file, folder: Some(index) })
            })
        };
        self.in_folders.borrow_mut().entry((name.clone(), first)).or_insert_with(search).clone()
    }
}
