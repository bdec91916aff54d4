//! A first test that goes by names alone. Most files fail it, and their builds need not be read.

use super::node::{Node, computed_includes};
use super::texts::Texts;
use crate::hosted::is_gpu_script;
use crate::paths::{FileKind, is_candidate, is_host_script, last_component};
use crate::project::Project;
use crate::workspace::Tree;
use memchr::memmem;
use rustc_hash::{FxHashMap, FxHashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub struct Suspects {
    /// The names of the changed files, and of those that may include one.
    names: FxHashSet<String>,
    /// A change may reach OpenCL's sources and hosts, which are joined by more than includes.
    reach_opencl: bool,
    /// The GPU functions that some file declares and does not define.
    prototypes: FxHashSet<String>,
}

impl Suspects {
    /// `None` where any file may be affected.
    pub fn of(changed: &[PathBuf], texts: &Texts, project: &Project) -> Option<Self> {
        use FileKind::*;
        let top = project.top_of(project.roots().first().filter(|_| project.roots().len() == 1)?);
        let tree = project.workspace.tree(&top)?;
        let settings =
            |path: &Path| FileKind::of(path).is_some_and(|it| it == Config || it.is_build());
        // A build may read a file of any name.
        let may_configure = |path: &PathBuf| {
            let may_build = || texts.node(path).is_none_or(|it| is_gpu_script(&it.file));
            settings(path) || !is_candidate(path) && (!is_host_script(path) || may_build())
        };
        if project.overrides.config.is_some() || changed.iter().any(may_configure) {
            return None;
        }
        let nodes = sources(&tree, texts);
        let names = includers(changed, &nodes, texts);
        for path in tree.files().filter(|path| settings(path)) {
            // A build or the configuration may put a file in front of others.
            let is_config = FileKind::of(path) == Some(Config);
            let may_lead = |name: &str| {
                is_config || !matches!(FileKind::of(name.as_ref()), Some(C | Cpp | Cuda | OpenCl))
            };
            let node = texts.node(path)?;
            if computed_includes(node.file.text())
                .any(|it| names.contains(it.name()) && may_lead(it.name()))
            {
                return None;
            }
        }
        let is_source = |path: &PathBuf| matches!(FileKind::of(path), Some(C | Cpp | Cuda));
        let is_apart =
            |path: &PathBuf| is_source(path) && texts.node(path).is_some_and(|it| !is_opencl(&it));
        let linking =
            nodes.iter().filter(|_| changed.iter().any(|path| FileKind::of(path) != Some(OpenCl)));
        let prototypes = linking.flat_map(|node| {
            let functions = node.functions();
            functions.declared.iter().filter(|name| !functions.defined.contains(name))
        });
        let prototypes = prototypes.cloned().collect();
        Some(Self { names, reach_opencl: !changed.iter().all(is_apart), prototypes })
    }

    pub fn have(&self, node: &Node) -> bool {
        let mut words = node.file.text().split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        self.names.contains(&name_of(node.file.path()))
            // A script may import any other.
            || is_host_script(node.file.path())
            || node.includes.iter().any(|it| self.names.contains(last_component(it.name())))
            || self.reach_opencl && is_opencl(node)
            || !self.prototypes.is_empty() && words.any(|word| self.prototypes.contains(word))
    }
}

/// The project's sources, and whatever they may include.
fn sources(tree: &Tree, texts: &Texts) -> Vec<Arc<Node>> {
    let is_source = |path: &&Path| FileKind::of(path).is_some_and(|it| !it.is_build());
    let mut nodes: Vec<_> =
        tree.files().filter(is_source).filter_map(|it| texts.node(it)).collect();
    let (mut seen, mut next) = (FxHashSet::default(), 0);
    while let Some(node) = nodes.get(next).cloned() {
        let paths = node.includes.iter().flat_map(|it| tree.named(last_component(it.name())));
        let others = paths.filter(|path| !is_source(&&***path) && seen.insert(Arc::clone(path)));
        nodes.extend(others.filter_map(|path| texts.node(path)));
        next += 1;
    }
    nodes
}

fn includers(changed: &[PathBuf], nodes: &[Arc<Node>], texts: &Texts) -> FxHashSet<String> {
    let mut by_header = FxHashMap::<_, Vec<_>>::default();
    let mut pending: Vec<_> = changed.iter().map(|path| name_of(path)).collect();
    for node in nodes {
        let name = name_of(node.file.path());
        if node.is_changed || node.includes.iter().any(|it| texts.is_absent(it.name())) {
            pending.push(name.clone());
        }
        for include in &node.includes {
            by_header.entry(last_component(include.name())).or_default().push(name.clone());
        }
    }
    let mut names = FxHashSet::default();
    while let Some(name) = pending.pop() {
        pending.extend(by_header.remove(name.as_str()).into_iter().flatten());
        names.insert(name);
    }
    names
}

fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

fn is_opencl(Node { file, .. }: &Node) -> bool {
    const SIGNS: [&str; 10] = [
        "__kernel",
        "kernel void",
        "__global ",
        "cl::",
        "clCreate",
        "clBuild",
        "clSetKernel",
        "clEnqueue",
        ".cl\"",
        "\"-D",
    ];
    FileKind::of(file.path()) == Some(FileKind::OpenCl)
        || SIGNS.iter().any(|sign| memmem::find(file.text().as_bytes(), sign.as_bytes()).is_some())
}
