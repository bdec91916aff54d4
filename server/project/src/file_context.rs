//! What the rest of the project says of a file: its build, its includer and its headers. It changes
//! only with the file's includes, so it is kept across edits.

use crate::build::{Builds, Command, Files, Graph};
use crate::context::{Context, Origin, Prelude};
use crate::includer;
use crate::paths::{FileKind, folder_of, quoted_name, resolve};
use crate::source::scan::Include;
use crate::workspace::includes::{Closure, SearchPath};
use gpulint_base::{KnownMacros, Language};
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub(crate) struct FileContext {
    /// What it was worked out for.
    pub key: (Language, Vec<Include>),
    pub context: Context,
    /// The file that the compiler is given, where this one is only ever included.
    pub root: Option<PathBuf>,
    /// The project's headers that are read for the file, those before it among them.
    pub headers: Vec<PathBuf>,
    pub depends_on: Vec<PathBuf>,
}

pub(crate) struct Resolver<'a> {
    pub builds: &'a Builds,
    pub files: Files<'a>,
    pub language: Language,
    pub named_database: Option<PathBuf>,
    /// The include folders that the user names.
    pub named_folders: Vec<PathBuf>,
}

impl Resolver<'_> {
    pub fn of(&self, path: &Path, includes: Vec<Include>) -> FileContext {
        let is_header = matches!(FileKind::of(path), Some(FileKind::Header | FileKind::CudaHeader));
        let own_build = (!is_header).then(|| self.build_of(path)).flatten();
        let included = own_build.is_none().then(|| self.as_included(path)).flatten();
        let mut found = included.unwrap_or_else(|| self.as_source(path, own_build));
        if found.root.is_none()
            && path.extension().is_some_and(|it| {
                ["inl", "ipp", "tpp"].iter().any(|part| it.eq_ignore_ascii_case(part))
            })
        {
            found.context.not_compilable =
                Some("it is only a fragment of a header, and no file includes it".into());
        }
        if is_header && found.root.is_none() && self.language == Language::Cuda {
            self.add_run_time_options(path, &mut found.context);
        }
        let closure = self.follow(path, &includes, &mut found.context);
        if found.root.is_some() && closure.is_cyclic {
            found.context.not_compilable = Some("it is included by one of its own headers".into());
        }
        found.headers.extend(closure.headers.into_iter().map(|header| header.path));
        found.key.1 = includes;
        found
    }

    /// A header that nothing includes may be text that a host program gives to NVRTC.
    fn add_run_time_options(&self, header: &Path, context: &mut Context) {
        let workspace = self.files.workspace;
        let mut trees = workspace.trees_around(header);
        if let Some(host) = trees.find_map(|tree| tree.defaulting_to_device(workspace)) {
            let reason = format!(
                "nothing includes it, and {} gives NVRTC `-default-device`",
                quoted_name(&host)
            );
            context.add_flag("-default-device".into(), Origin::Inferred(None, reason.clone()));
            context.not_compilable = Some(reason);
        }
    }

    /// The build that compiles a file.
    pub fn build_of(&self, path: &Path) -> Option<Arc<Graph>> {
        let mut builds = self.builds.around(path, self.named_database.clone(), self.files);
        let is_built = self.language != Language::OpenCl;
        is_built.then(|| builds.find(|graph| graph.compile_of(path).is_some()))?
    }

    fn as_source(&self, path: &Path, build: Option<Arc<Graph>>) -> FileContext {
        let own = build.as_ref().and_then(|graph| graph.compile_of(path)).map(|command| Context {
            // A command for plain C++ may be the fallback for when the GPU's option is off.
            known_macros: match command.hides_macros {
                _ if command.language() != Some(self.language) => KnownMacros::None,
                true => KnownMacros::Some,
                false => KnownMacros::All,
            },
            ..command.context()
        });
        let (mut context, graph) = match own {
            Some(context) => (context, build),
            None => self
                .borrowed_context(path)
                .map(|(context, graph)| (context, Some(graph)))
                .unwrap_or_default(),
        };
        for (name, folder, origin) in std::mem::take(&mut context.forced_includes) {
            let folders =
                std::iter::once(&folder).chain(context.include_folders.iter().map(|it| &it.0));
            let found = folders.map(|folder| resolve(folder, &name)).find_map(|path| {
                match self.files.workspace.is_file(&path) {
                    true => Some(Prelude::File(path)),
                    false => context.generated_header(&path).cloned().map(Prelude::Text),
                }
            });
            context.preludes.extend(found.map(|prelude| (prelude, origin)));
        }
        if self.language == Language::OpenClHost {
            (context.targets, context.builds) = Default::default();
        }
        let depends_on = graph
            .iter()
            .flat_map(|graph| &graph.files)
            .map(|file| file.path().to_owned())
            .collect();
        FileContext {
            key: (self.language, Vec::new()),
            context,
            root: None,
            headers: Vec::new(),
            depends_on,
        }
    }

    /// A file that no build lists is taken to be compiled like its nearest neighbour, but the
    /// neighbour's targets and linking say nothing of it.
    fn borrowed_context(&self, path: &Path) -> Option<(Context, Arc<Graph>)> {
        let shared_folders = |command: &Command| {
            let shared = |source: &PathBuf| {
                source.components().zip(path.components()).take_while(|(a, b)| a == b).count()
            };
            command.sources.iter().map(shared).max()
        };
        let is_built = matches!(self.language.dialect(), Language::Cuda | Language::Sycl);
        let graphs =
            is_built.then(|| self.builds.scripts_above(path, self.files)).into_iter().flatten();
        let near = folder_of(path).components().count().saturating_sub(1);
        graphs.take(2).find_map(|graph| {
            let is_like =
                |command: &&Command| command.language().unwrap_or(Language::Sycl) == self.language;
            let nearest =
                graph.commands.iter().rev().filter(is_like).max_by_key(|it| shared_folders(it));
            let nearest = nearest.filter(|it| shared_folders(it) >= Some(near))?;
            let mut context = nearest.context();
            // Where the neighbour's folder is searched, the file's own comes first: the two may be
            // backends that each have a header of one name.
            let is_neighbour_s = |(folder, _): &(PathBuf, Origin)| {
                !path.starts_with(folder)
                    && nearest.sources.iter().any(|it| folder_of(it) == folder)
            };
            if let Some(at) = context.include_folders.iter().position(is_neighbour_s) {
                let origin = Origin::Inferred(None, "the file's own folder".into());
                context.include_folders.insert(at, (folder_of(path).to_owned(), origin));
            }
            // The compilers try the older standards by themselves, unless one is stated.
            let is_new = |(name, _): &(String, Origin)| name.contains("++2");
            let context = Context {
                cpp_standard: context.cpp_standard.filter(is_new),
                targets: None,
                builds: Vec::new(),
                command: None,
                relocatable_device_code: None,
                ..context
            };
            Some((context, Arc::clone(&graph)))
        })
    }

    fn as_included(&self, header: &Path) -> Option<FileContext> {
        let mut best = None;
        for root in includer::roots(header, self.language, self.files.workspace) {
            let Some(found) = self.as_included_by(header, root) else { continue };
            if found.context.not_compilable.is_none() {
                return Some(found);
            }
            best = best.or(Some(found));
        }
        best
    }

    fn as_included_by(&self, header: &Path, root: PathBuf) -> Option<FileContext> {
        let mut found = self.as_source(&root, self.build_of(&root));
        let closure = self.follow_saved(&root, &mut found.context);
        let inclusion = includer::inclusion(header, &root, &closure, self.files.sources)?;
        for (text, include) in inclusion.earlier_text {
            let reason = format!("the text before this include in {}", quoted_name(text.path()));
            found
                .context
                .preludes
                .push((Prelude::Text(text), Origin::Inferred(Some(include), reason)));
        }
        // The build that reads the header may be another than the includer's usual one.
        if inclusion.is_conditional {
            found.context.known_macros = KnownMacros::None;
        }
        found.context.follows_includer = inclusion.obstacle.is_none();
        found.context.not_compilable = inclusion.obstacle;
        found.depends_on.extend(inclusion.files);
        found.headers =
            closure.headers[..inclusion.earlier_headers].iter().map(|it| it.path.clone()).collect();
        Some(FileContext { root: Some(root), ..found })
    }

    /// Follows a file's includes, and adds the folders that they turn out to need.
    pub fn follow(&self, path: &Path, includes: &[Include], context: &mut Context) -> Closure {
        let closure = self.files.workspace.closure(path, includes, self.search_path(context));
        add_found_folders(&closure, context);
        closure
    }

    /// The same for the file as it is saved.
    pub fn follow_saved(&self, path: &Path, context: &mut Context) -> Arc<Closure> {
        let closure = self.files.workspace.saved_closure(path, self.search_path(context));
        add_found_folders(&closure, context);
        closure
    }

    fn search_path(&self, context: &Context) -> SearchPath {
        let folders =
            self.named_folders.iter().chain(context.include_folders.iter().map(|it| &it.0));
        SearchPath {
            language: self.language,
            folders: folders.cloned().collect(),
            generated: context.generated_headers.iter().map(|it| it.path().to_owned()).collect(),
        }
    }
}

fn add_found_folders(closure: &Closure, context: &mut Context) {
    for (folder, name) in &closure.found_folders {
        let reason = format!("the nearest folder with `{name}`");
        context.add_include_folder(folder.clone(), Origin::Inferred(None, reason));
    }
}
