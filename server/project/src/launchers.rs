//! The files whose host code may launch another file's kernels.

use crate::paths::folder_of;
use crate::project::Project;
use crate::workspace::Side;
use gpulint_base::{SourceFile, Sources};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// How many folders up a host that names an OpenCL file is looked for.
const WIDEST_RING: usize = 4;
/// With no build file, a folder of more sources than this is no single program.
const MOST_SIBLINGS: usize = 32;

impl Project {
    /// The host files that build programs from an OpenCL source.
    pub fn hosts_of(&self, program: &SourceFile, sources: &dyn Sources) -> Vec<Arc<SourceFile>> {
        if let Some(embedding) = program.embedding() {
            return vec![Arc::clone(embedding.host())];
        }
        let name = program.path().file_name().unwrap_or_default().to_string_lossy();
        let is_built_by = |host: &Arc<SourceFile>| {
            let facts = self.hosts.host(host);
            let mut named = facts.mentions.iter().filter_map(|it| it.find(&facts, &self.workspace));
            named.any(|path| path == program.path())
        };
        let mut rings = self.workspace.trees_around(program.path()).take(WIDEST_RING).map(|tree| {
            let naming = tree.referring_to(&name, Side::Host, &self.workspace);
            naming.iter().flat_map(|path| sources.read(path)).filter(is_built_by).collect()
        });
        rings.find(|hosts: &Vec<_>| !hosts.is_empty()).unwrap_or_default()
    }

    /// The sources that may call a file's functions: those that are linked with it or, where no
    /// build file says, those beside it.
    pub fn possible_callers(&self, path: &Path, sources: &dyn Sources) -> Vec<PathBuf> {
        let linked = self.linked_sources(path, sources).files;
        if !linked.is_empty() || self.workspace.scan(path).has_main {
            return linked;
        }
        let listing = self.workspace.listing(folder_of(path));
        let is_source = |it: &PathBuf| {
            it.extension()
                .is_some_and(|it| ["cu", "cpp", "cc", "cxx"].iter().any(|known| it == *known))
        };
        let beside = listing.files.iter().map(|name| folder_of(path).join(name));
        let siblings: Vec<_> = beside.filter(|it| is_source(it) && it != path).collect();
        if siblings.len() <= MOST_SIBLINGS { siblings } else { Vec::new() }
    }
}
