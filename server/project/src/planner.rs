//! Puts together all that is known of one source file: its language, its context, its host
//! programs, and on top of those what the user says.

use crate::build::{Builds, Files};
use crate::config::{Config, Overrides};
use crate::context::Context;
use crate::file_context::{FileContext, Resolver};
use crate::includer;
use crate::memo::Memo;
use crate::opencl::{Host, Hosts, ProgramBuild, placeholder, unwrapped};
use crate::paths::{FileKind, is_header, is_hip};
use crate::source::language::{self, includes_hip, includes_sycl};
use crate::source::outline::Outline;
use crate::source::scan::{Include, Scan};
use gpulint_base::{Language, SourceFile, Sources, Unit};
use gpulint_scripts::ScriptLanguage;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub(crate) struct Planner<'a> {
    pub overrides: &'a Overrides,
    pub builds: &'a Builds,
    pub hosts: &'a Hosts,
    pub file_contexts: &'a Memo<Arc<FileContext>>,
    pub program_builds: &'a Memo<Arc<ProgramBuild>>,
    pub config: Arc<Config>,
    pub file: &'a Arc<SourceFile>,
    pub files: Files<'a>,
    pub depends_on: Vec<PathBuf>,
}

/// A unit that still knows where its settings came from.
pub(crate) struct Plan {
    code: Arc<SourceFile>,
    language: Language,
    is_host_only: bool,
    variant: Option<String>,
    pub context: Context,
}

impl Plan {
    pub fn unit(&self, sources: &dyn Sources) -> Unit {
        let read = |path: &Path| {
            let file = sources.read(path).ok()?;
            Some(if self.language == Language::OpenCl { unwrapped(&file) } else { file })
        };
        let unit = self.context.unit(&self.code, self.language, read);
        Unit { variant: self.variant.clone(), is_host_only: self.is_host_only, ..unit }
    }
}

impl<'a> Planner<'a> {
    pub fn plans(&mut self) -> Vec<Plan> {
        let path = self.file.path();
        let kind = FileKind::of(path);
        let has_no_build = || self.resolver(Language::Cuda).build_of(path).is_none();
        let mut plans = match kind {
            None if ScriptLanguage::of(path).is_some() => self.of_scripts(|_| true),
            Some(FileKind::Cuda | FileKind::CudaHeader) if has_no_build() => {
                self.of_scripts(|it| it.language == Language::Cuda)
            }
            // Of a build that is known in part, all the host files around say more.
            Some(FileKind::OpenCl) => self.of_scripts(|it| {
                it.code.embedding().is_some()
                    || it.options.unknown.is_none() && it.unseen_text.is_none()
            }),
            _ => Vec::new(),
        };
        if plans.is_empty() {
            plans = self.of_own_text();
        }
        if matches!(kind, Some(FileKind::C | FileKind::Cpp | FileKind::Header | FileKind::Cuda)) {
            plans.extend(self.of_nvrtc_strings());
        }
        plans
    }

    fn of_own_text(&mut self) -> Vec<Plan> {
        let (path, text) = (self.file.path(), self.file.text());
        let kind = FileKind::of(path);
        let is_c_family = matches!(kind, Some(FileKind::C | FileKind::Cpp | FileKind::Header));
        let named = self.overrides.language.or_else(|| self.config.language(path));
        let language = named.or(match kind {
            _ if !is_c_family && language::is_prose(text) => None,
            Some(FileKind::OpenCl) => (!language::is_lisp(text)).then_some(Language::OpenCl),
            Some(FileKind::Cuda | FileKind::CudaHeader) => Some(self.cuda_or_hip()),
            _ => None,
        });
        match (language, kind) {
            (Some(Language::OpenClHost), _) => {
                [self.of_source(Language::OpenClHost), self.of_embedded()]
                    .into_iter()
                    .flatten()
                    .collect()
            }
            (Some(language), _) => self.of_source(language),
            (None, Some(kind)) if is_c_family && language::may_hold_gpu_code(text) => {
                self.by_content(kind)
            }
            _ => Vec::new(),
        }
    }

    fn by_content(&mut self, kind: FileKind) -> Vec<Plan> {
        let text = self.file.text();
        let has_kernel = ["__kernel", "kernel void"].iter().any(|sign| text.contains(sign));
        let embedded = if has_kernel { self.of_embedded() } else { Vec::new() };
        let mut outline = Outline::of(text);
        outline.opencl &= embedded.is_empty();
        let includes = Scan::of_directives(text).includes;
        let reaches_sycl = || {
            let resolver = self.resolver(Language::Sycl);
            let closure = resolver.follow(self.file.path(), &includes, &mut Context::default());
            closure
                .certain_headers()
                .any(|path| includes_sycl(&self.files.workspace.scan(path).includes))
        };
        let own = language::by_content(kind, outline, &includes, reaches_sycl)
            .filter(|&it| it != Language::OpenCl || !self.is_built_for_the_host_alone())
            .map(|it| match it {
                Language::Cuda if !outline.always_cuda => self.built_as(kind).unwrap_or(it),
                Language::Sycl if outline.cuda && !outline.always_sycl => {
                    self.built_as(kind).unwrap_or(it)
                }
                _ => it,
            })
            .map(|it| if it.dialect() == Language::Cuda { self.cuda_or_hip() } else { it })
            .map(|it| self.of_source(it));
        let own = own.or_else(|| {
            let called = outline.cuda_host.then_some(Language::Cuda);
            Some(self.of_host(called.or_else(|| language::of_runtime_header(kind, &includes))?))
        });
        own.into_iter().flatten().chain(embedded).collect()
    }

    fn of_host(&mut self, language: Language) -> Vec<Plan> {
        let plans = self.of_source(language).into_iter();
        plans.map(|plan| Plan { is_host_only: true, ..plan }).collect()
    }

    /// The language that the file, or a source that includes it, is compiled in.
    fn built_as(&self, kind: FileKind) -> Option<Language> {
        let (path, workspace) = (self.file.path(), self.files.workspace);
        let language_of = |source: &Path| match FileKind::of(source) {
            Some(FileKind::Cuda) => Some(Language::Cuda),
            _ => self.resolver(Language::Cuda).build_of(source)?.compile_of(source)?.language(),
        };
        match kind {
            FileKind::Header => includer::roots(path, Language::Cuda, workspace)
                .iter()
                .find_map(|it| language_of(it)),
            _ => language_of(path),
        }
    }

    /// The runtime of a file in CUDA's syntax. One that serves both is CUDA, unless it is built as HIP.
    fn cuda_or_hip(&self) -> Language {
        let (path, text, workspace) = (self.file.path(), self.file.text(), self.files.workspace);
        let resolver = self.resolver(Language::Cuda);
        let certainly_includes_hip = |includes: &[Include]| {
            includes.iter().any(|it| it.name.starts_with("hip/") && !it.conditional)
        };
        let is_built_as_hip = |source: &Path, includes: &[Include]| {
            let build = resolver.build_of(source);
            match build.as_ref().and_then(|it| it.compile_of(source)?.language()) {
                Some(Language::Hip) => true,
                _ if is_hip(source) || certainly_includes_hip(includes) => true,
                Some(_) => false,
                None => {
                    let closure = match source == path {
                        true => Arc::new(resolver.follow(path, includes, &mut Context::default())),
                        false => resolver.follow_saved(source, &mut Context::default()),
                    };
                    let mut headers = closure.certain_headers();
                    headers.any(|it| certainly_includes_hip(&workspace.scan(it).includes))
                }
            }
        };
        let includes = Scan::of_directives(text).includes;
        let is_plain_cpp = matches!(FileKind::of(path), Some(FileKind::Cpp | FileKind::Header));
        let by_includer = || {
            let roots = includer::roots(path, Language::Cuda, workspace);
            !roots.is_empty()
                && roots.iter().all(|root| is_built_as_hip(root, &workspace.scan(root).includes))
        };
        let calls_hip = |it: Outline| it.hip || is_plain_cpp && it.only_hip;
        let is_hip = is_built_as_hip(path, &includes)
            || is_plain_cpp && includes_hip(&includes)
            || text.contains("hip") && calls_hip(Outline::of(text))
            || is_header(path) && by_includer();
        if is_hip { Language::Hip } else { Language::Cuda }
    }

    /// A header in the style of OpenCL C is plain C++ where its includer defines the keywords away.
    fn is_built_for_the_host_alone(&self) -> bool {
        let roots = |language| includer::roots(self.file.path(), language, self.files.workspace);
        !["__OPENCL", "__cplusplus"].iter().any(|sign| self.file.text().contains(sign))
            && roots(Language::OpenCl).is_empty()
            && !roots(Language::OpenClHost).is_empty()
    }

    fn of_source(&mut self, language: Language) -> Vec<Plan> {
        let path = self.file.path();
        let code =
            if language == Language::OpenCl { unwrapped(self.file) } else { Arc::clone(self.file) };
        if language != Language::OpenCl {
            let around = self.file_context(language, &code, Context::default());
            return self.with_settings(&code, language, &around.context, around.root.as_deref());
        }
        let (hosts, files) = (self.hosts, self.files);
        let build_of = |path: &Path| {
            self.program_builds.get(path, || Arc::new(hosts.build_of_file(path, files)))
        };
        let mut program = build_of(path);
        let around = self.file_context(language, &code, program.options.context());
        // A header is built as its includer is.
        if let Some(root) = &around.root {
            program = build_of(root);
        }
        let mut context = program.options.context();
        context.apply(&around.context);
        let template = placeholder(code.text())
            .map(|it| format!("it is a template, with `{it}` still to be filled in"));
        context.not_compilable = template.or_else(|| around.context.not_compilable.clone());
        let read_with_it = around.headers.iter().chain(&around.root).cloned().collect::<Vec<_>>();
        program.complete(code.text(), || hosts.names_in(&read_with_it, files), &mut context);
        self.depends_on.extend_from_slice(&program.depends_on);
        self.with_settings(&code, language, &context, around.root.as_deref())
    }

    fn of_embedded(&mut self) -> Vec<Plan> {
        let (hosts, files) = (self.hosts, self.files);
        let host: Arc<Host> = hosts.host(self.file);
        let mut plans = Vec::new();
        for embedded in host.embedded.iter().filter(|embedded| embedded.has_kernels) {
            let program = hosts.build_of_embedded(&host, embedded, files);
            let (mut context, text) = (program.options.context(), embedded.code.text());
            let resolver = self.resolver(Language::OpenCl);
            let closure = resolver.follow(
                self.file.path(),
                &Scan::of_directives(text).includes,
                &mut context,
            );
            let headers: Vec<_> = closure.headers.into_iter().map(|header| header.path).collect();
            context.not_compilable = (embedded.is_test_data)
                .then(|| "its function compares kernels as text, and may never build them".into());
            let host_headers = || {
                let includes = Scan::of_directives(self.file.text()).includes;
                let closure = resolver.follow(self.file.path(), &includes, &mut Context::default());
                closure.headers.into_iter().map(|header| header.path).collect()
            };
            hosts.add_host_macros(embedded, host_headers, files, &mut context);
            program.complete(text, || hosts.names_in(&headers, files), &mut context);
            self.depends_on.extend(program.depends_on);
            plans.extend(self.with_settings(&embedded.code, Language::OpenCl, &context, None));
        }
        plans
    }

    pub fn resolver(&self, language: Language) -> Resolver<'a> {
        let contexts = self.config.contexts(self.file.path(), None);
        let configured = contexts[0].1.include_folders.iter().map(|(folder, _)| folder);
        Resolver {
            builds: self.builds,
            files: self.files,
            language,
            named_database: self.config.compile_commands.clone(),
            named_folders: self.overrides.includes.iter().chain(configured).cloned().collect(),
        }
    }

    /// `host` has the include folders that are known already.
    fn file_context(
        &mut self,
        language: Language,
        code: &SourceFile,
        host: Context,
    ) -> Arc<FileContext> {
        let includes: Vec<Include> = Scan::of_directives(code.text()).includes;
        let is_current =
            |known: &Arc<FileContext>| known.key.0 == language && known.key.1 == includes;
        let around = self.file_contexts.get_current(code.path(), is_current, || {
            let mut resolver = self.resolver(language);
            resolver
                .named_folders
                .extend(host.include_folders.into_iter().map(|(folder, _)| folder));
            Arc::new(resolver.of(code.path(), includes.clone()))
        });
        self.depends_on.extend_from_slice(&around.depends_on);
        around
    }

    pub fn with_settings(
        &self,
        code: &Arc<SourceFile>,
        language: Language,
        found: &Context,
        includer: Option<&Path>,
    ) -> Vec<Plan> {
        let options = Context::of_options(self.overrides);
        let plan = |(variant, configured): (Option<String>, Context)| {
            let mut context = found.clone();
            // Whoever lists a file's preludes knows better than any guess.
            if !configured.preludes.is_empty() {
                context.not_compilable = None;
                context.preludes.retain(|_| language != Language::OpenCl || includer.is_some());
            }
            context.apply(&configured);
            context.apply(&options);
            let is_host_only = language == Language::OpenClHost;
            Plan { code: Arc::clone(code), language, is_host_only, variant, context }
        };
        self.config.contexts(code.path(), includer).into_iter().map(plan).collect()
    }
}
