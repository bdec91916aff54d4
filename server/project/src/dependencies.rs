//! Which files a change can break: those that include a changed file, launch or call what it
//! defines, or are built or configured by it.
//!
//! Every file of a project is asked, so nothing is preprocessed: an include counts under any condition.

use crate::memo::Memo;
use crate::paths::{FileKind, folder_of, is_build_file, is_candidate, last_component, resolve};
use crate::project::Project;
use crate::source::lexer::{Kind, Lexer};
use gpulint_base::{Language, SourceFile, Sources, TEMPLATE_SUFFIXES, Unit};
use rustc_hash::FxHashSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

/// Some files that were edited, created or deleted. Threads share one.
pub struct Changes<'a> {
    project: &'a Project,
    sources: &'a dyn Sources,
    /// Each also with its links followed.
    files: FxHashSet<PathBuf>,
    /// All that lies in these has changed, or may be built in another way.
    folders: Vec<PathBuf>,
    /// The names of deleted files, and of the headers that changed templates are for.
    absent_names: FxHashSet<String>,
    /// The kernels and device functions that the files define.
    definitions: FxHashSet<String>,
    nodes: Memo<Option<Arc<Node>>>,
}

/// What a text takes from other files, and gives to them.
struct Node {
    file: Arc<SourceFile>,
    is_changed: bool,
    includes: Vec<Include>,
    functions: OnceLock<Functions>,
}

enum Include {
    Quoted(String),
    Angled(String),
    /// A file's name in a macro, which an `#include` may expand.
    Computed(String),
}

/// Kernels and device functions.
#[derive(Default)]
struct Functions {
    declared: Vec<String>,
    defined: Vec<String>,
}

impl<'a> Changes<'a> {
    /// `paths` are absolute. A folder stands for all that is in it.
    pub fn new(project: &'a Project, sources: &'a dyn Sources, paths: &[PathBuf]) -> Self {
        let (files, folders, absent_names, definitions, nodes) = Default::default();
        let mut changes =
            Self { project, sources, files, folders, absent_names, definitions, nodes };
        paths.iter().for_each(|path| changes.add(path));
        changes
    }

    fn add(&mut self, path: &Path) {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let headers = TEMPLATE_SUFFIXES.iter().filter_map(|suffix| name.strip_suffix(suffix));
        self.absent_names.extend(headers.map(str::to_owned));
        self.files.insert(path.to_owned());
        match dunce::canonicalize(path) {
            Ok(real) if real.is_dir() => self.folders.push(path.to_owned()),
            Ok(real) => _ = self.files.insert(real),
            Err(_) if is_build_file(path) => self.folders.push(folder_of(path).to_owned()),
            Err(_) => _ = self.absent_names.insert(name.into_owned()),
        }
        if let Some(Ok(file)) = is_candidate(path).then(|| self.sources.read(path)) {
            self.definitions.extend(Functions::of(file.text()).defined);
        }
    }

    pub fn contains(&self, path: &Path) -> bool {
        self.files.contains(path) || self.folders.iter().any(|folder| path.starts_with(folder))
    }

    /// Whether the file is among the changes, or its findings depend on one that is.
    pub fn affect(&self, path: &Path) -> bool {
        let Some(node) = is_candidate(path).then(|| self.node(path)).flatten() else {
            return self.contains(path);
        };
        let found = self.project.units(&node.file, self.sources);
        if node.is_changed || found.units.is_empty() && !is_build_file(path) {
            return node.is_changed;
        }
        // A header is checked behind its includer's text, and so is covered by that file's check.
        let is_included = self.project.includer(path).is_some();
        let is_input = |input: &&PathBuf| match FileKind::of(input) {
            Some(kind) if kind == FileKind::Config || kind.is_build() => true,
            // One that was put in front of the file is among its preludes.
            Some(FileKind::OpenCl) if self.project.workspace.scan(input).has_kernels => false,
            _ => !is_included,
        };
        let settings = &found.settings;
        let inputs = found.depends_on.iter().filter(is_input);
        inputs.chain(&settings.plugins).chain(&settings.baseline).any(|input| self.contains(input))
            || found.units.iter().any(|unit| self.affect_unit(unit, !is_included))
    }

    fn affect_unit(&self, unit: &Unit, with_preludes: bool) -> bool {
        let Some(texts) = self.unchanged_texts(unit, with_preludes) else { return true };
        match unit.language {
            Language::OpenClHost => self.affect_programs(&unit.file),
            Language::OpenCl => false,
            _ => self.affect_linking(&unit.file, &texts),
        }
    }

    fn affect_programs(&self, host: &Arc<SourceFile>) -> bool {
        let named = &self.project.workspace.scan(host.path()).opencl_files;
        let programs = || self.project.program_sources(host, self.sources).units;
        named.iter().any(|name| self.absent_names.contains(name))
            || programs().iter().any(|unit| self.unchanged_texts(unit, true).is_none())
    }

    /// Whether a function that the file uses, and has only a prototype of, has changed or gone.
    fn affect_linking(&self, file: &SourceFile, texts: &[Arc<Node>]) -> bool {
        let declared = texts.iter().flat_map(|text| &text.functions().declared);
        let mut imports: Vec<_> = declared.filter(|name| file.text().contains(*name)).collect();
        imports.retain(|name| !texts.iter().any(|text| text.functions().defined.contains(name)));
        imports.retain(|name| Lexer::new(file.text()).any(|token| token.text == **name));
        if imports.is_empty() {
            return false;
        }
        let linked = self.project.linked_sources(file.path(), self.sources);
        let is_redefined = imports.iter().any(|name| self.definitions.contains(*name));
        if !linked.files.iter().any(|path| self.contains(path)) {
            return is_redefined && !linked.certain;
        }
        let nodes: Vec<_> = linked.files.iter().filter_map(|path| self.node(path)).collect();
        let is_gone =
            |name: &&String| !nodes.iter().any(|it| it.functions().defined.contains(name));
        is_redefined || imports.iter().any(is_gone)
    }

    /// All that a unit may read, or `None` if some of it has changed.
    fn unchanged_texts(&self, unit: &Unit, with_preludes: bool) -> Option<Vec<Arc<Node>>> {
        let preludes = unit.preludes.iter().filter(|_| with_preludes);
        let node_of = |file: &Arc<SourceFile>| match file.embedding() {
            Some(_) => Some(Arc::new(self.read(Arc::clone(file)))),
            None => self.node(file.path()),
        };
        let mut texts: Vec<_> = preludes.chain([&unit.file]).filter_map(node_of).collect();
        let options = unit.defines.iter().flat_map(|define| computed_includes(&define.value));
        for include in options {
            texts.extend(self.locate(unit.file.path(), &include, unit)?);
        }
        let (mut seen, mut next) = (FxHashSet::default(), 0);
        while let Some(text) = texts.get(next).cloned() {
            (!text.is_changed).then_some(())?;
            for include in &text.includes {
                let header = self.locate(text.file.path(), include, unit)?;
                texts.extend(header.filter(|header| seen.insert(Arc::as_ptr(header))));
            }
            next += 1;
        }
        Some(texts)
    }

    /// The header, if there is one. `None` if the search meets a change.
    fn locate(&self, from: &Path, include: &Include, unit: &Unit) -> Option<Option<Arc<Node>>> {
        let (beside, folders) =
            (folder_of(from), unit.include_folders.iter().map(PathBuf::as_path));
        let (name, places): (_, Vec<_>) = match include {
            Include::Quoted(name) => {
                (name, [beside].into_iter().chain(folders).map(|it| resolve(it, name)).collect())
            }
            Include::Angled(name) => {
                (name, folders.chain([beside]).map(|it| resolve(it, name)).collect())
            }
            Include::Computed(name) => (name, self.project.workspace.nearest(from, name.as_ref())),
        };
        for place in places {
            (!self.contains(&place)).then_some(())?;
            if let Some(header) = self.node(&place) {
                return Some(Some(header));
            }
        }
        (!self.absent_names.contains(last_component(name))).then_some(None)
    }

    fn node(&self, path: &Path) -> Option<Arc<Node>> {
        self.nodes.get(path, || Some(Arc::new(self.read(self.sources.read(path).ok()?))))
    }

    fn read(&self, file: Arc<SourceFile>) -> Node {
        let is_changed = self.contains(file.path())
            || dunce::canonicalize(file.path()).is_ok_and(|real| self.contains(&real));
        Node { includes: includes(file.text()), is_changed, file, functions: OnceLock::new() }
    }
}

impl Node {
    fn functions(&self) -> &Functions {
        self.functions.get_or_init(|| Functions::of(self.file.text()))
    }
}

fn includes(text: &str) -> Vec<Include> {
    let mut found = Vec::new();
    for directive in text.lines().filter_map(|line| line.trim_start().strip_prefix('#')) {
        let directive = directive.trim_start();
        let operand = directive.trim_start_matches(|c: char| c.is_alphabetic() || c == '_').trim();
        let name = |close| Some(operand[1..].split_once(close)?.0.replace('\\', "/"));
        match (directive.starts_with("include"), operand.chars().next()) {
            (true, Some('"')) => found.extend(name('"').map(Include::Quoted)),
            (true, Some('<')) => found.extend(name('>').map(Include::Angled)),
            (false, _) if !directive.starts_with("define") || !operand.contains(['"', '<']) => {}
            _ => found.extend(computed_includes(operand)),
        }
    }
    found
}

fn computed_includes(text: &str) -> impl Iterator<Item = Include> {
    let words = text.split(|c: char| !c.is_alphanumeric() && !"_-+.".contains(c));
    let is_source = |word: &&str| is_candidate(word.as_ref()) || word.ends_with(".inc");
    words.filter(is_source).map(|name| Include::Computed(name.to_owned()))
}

impl Functions {
    fn of(text: &str) -> Self {
        const MARKERS: [&str; 3] = ["__global__", "__device__", "SYCL_EXTERNAL"];
        let mut functions = Self::default();
        if !MARKERS.iter().any(|marker| text.contains(marker)) {
            return functions;
        }
        let mut tokens = Lexer::new(text);
        while tokens.any(|token| MARKERS.contains(&token.text)) {
            let (mut depth, mut word, mut name) = (0, None, None);
            for token in tokens.by_ref() {
                match (depth, token.text) {
                    (0, ";") => functions.declared.extend(name.map(str::to_owned)),
                    (0, "{") => functions.defined.extend(name.map(str::to_owned)),
                    (0, "=") => {}
                    (_, mark) => {
                        name = word.filter(|_| depth == 0 && mark == "(").or(name);
                        depth += i32::from(mark == "(") - i32::from(mark == ")");
                        let is_name = !mark.starts_with("__") && mark != "noexcept";
                        word = (token.kind == Kind::Word && is_name).then_some(mark);
                        continue;
                    }
                }
                break;
            }
        }
        functions
    }
}

#[cfg(test)]
mod tests {
    use super::Functions;

    #[test]
    fn prototypes_are_told_from_definitions() {
        let functions = Functions::of(
            "__global__ void __launch_bounds__(64) a(int n = f()); __device__ int x = g();
             template <int N> __host__ __device__ int b(int (*p)()) noexcept(true) { c(); }",
        );
        assert_eq!((functions.declared, functions.defined), (vec!["a".into()], vec!["b".into()]));
    }
}
