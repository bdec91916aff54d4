//! The units of sources that are built while their host program runs.

use super::scripts_naming;
use crate::build::{Command, Program as Compiler};
use crate::context::{Context, Origin, Prelude};
use crate::opencl::nvrtc_strings;
use crate::paths::folder_of;
use crate::planner::{Plan, Planner};
use crate::source::scan::Scan;
use gpulint_base::{
    EmbeddingBuilder, KnownMacros, Language, Loader, Location, Quoting, RunTimeBuild, SourceFile,
};
use gpulint_scripts::{Program, ScriptLanguage};
use std::sync::Arc;

/// Of one source. Each is a compile.
const MOST_BUILDS: usize = 4;

/// What `load_inline` puts in front of its `cuda_sources`.
const TORCH_INCLUDES: &str =
    "#include <torch/types.h>\n#include <cuda.h>\n#include <cuda_runtime.h>\n";
const HIP_INCLUDES: &str = "#include <hip/hip_runtime.h>\n";

impl Planner<'_> {
    /// The programs that scripts build from this file's text. It may be a script itself.
    pub fn of_scripts(&mut self, is_wanted: impl Fn(&Program) -> bool) -> Vec<Plan> {
        let (file, files) = (self.file, self.files);
        let mut readings = vec![self.builds.readings.of(file, files)];
        let has_loose_strings = readings[0].script.programs.iter().any(|it| it.build.is_none());
        if has_loose_strings || ScriptLanguage::of(file.path()).is_none() {
            let scripts = scripts_naming(file.path(), files);
            let scripts = scripts.iter().flat_map(|path| files.sources.read(path));
            readings.extend(scripts.map(|script| self.builds.readings.of(&script, files)));
        }
        let mut found: Vec<(&Program, &SourceFile)> = Vec::new();
        for reading in &readings {
            let own = reading
                .script
                .programs
                .iter()
                .filter(|it| it.code.path() == file.path() && is_wanted(it));
            // Several scripts may build it in the same way.
            let is_new = |new: &&Program| {
                found.iter().filter(|it| it.0.code == new.code).count() < MOST_BUILDS
            };
            let own: Vec<_> = own.filter(is_new).collect();
            let count = found.len();
            found.extend(own.into_iter().map(|it| (it, &*reading.files[0])));
            if found.len() > count {
                self.depends_on.extend(reading.files.iter().map(|it| it.path().to_owned()));
            }
        }
        let is_built = |loose: &Program| {
            let middle =
                Location::new(&loose.code, loose.code.text().find('{').unwrap_or(0)..usize::MAX)
                    .in_host_file();
            let mut built =
                found.iter().filter(|it| it.0.build.is_some()).flat_map(|it| it.0.code.embedding());
            built.any(|embedding| embedding.from_host(middle.range.start).is_some())
        };
        let kept =
            found.iter().filter(|(program, _)| program.build.is_some() || !is_built(program));
        kept.flat_map(|(program, script)| {
            self.planned(&program.code, program.language, context_of(program, script))
        })
        .collect()
    }

    /// The CUDA or HIP that a C or C++ file holds in strings.
    pub fn of_nvrtc_strings(&self) -> Vec<Plan> {
        let plan = |string: crate::opencl::NvrtcString| {
            let at = Location::new(&string.code, 0..0).in_host_file();
            let is_whole = string.options.is_some();
            let command = Command::of_words(
                at.clone(),
                folder_of(self.file.path()),
                Some(if string.language == Language::Hip {
                    Compiler::Hipcc
                } else {
                    Compiler::Nvcc
                }),
                string.options.unwrap_or_default(),
            );
            let mut context = context_of_command(&command, is_whole);
            if string.language == Language::Hip {
                let origin = Origin::Inferred(Some(at.clone()), "hipRTC declares it".into());
                context.preludes.push((prelude(HIP_INCLUDES, &at), origin));
            } else if string.unseen_text.is_none() {
                let is_exact = is_whole && !string.has_headers && !reads_headers(&command);
                let build = RunTimeBuild { is_exact, ..RunTimeBuild::new(Loader::Nvrtc, at) };
                context.run_time_build = Some(Arc::new(build));
            }
            context.not_compilable = string.unseen_text;
            self.planned(&string.code, string.language, context)
        };
        nvrtc_strings(self.file).into_iter().flat_map(plan).collect()
    }

    fn planned(
        &self,
        code: &Arc<SourceFile>,
        language: Language,
        mut context: Context,
    ) -> Vec<Plan> {
        let preludes = context
            .preludes
            .iter()
            .filter_map(|it| if let Prelude::Text(text) = &it.0 { Some(text) } else { None });
        let includes: Vec<_> =
            preludes.chain([code]).flat_map(|it| Scan::of_directives(it.text()).includes).collect();
        self.resolver(language).follow(code.path(), &includes, &mut context);
        self.with_settings(code, language, &context, None)
    }
}

/// Text that a library puts in front of a source.
fn prelude(text: &str, at: &Location) -> Prelude {
    let mut builder = EmbeddingBuilder::new(&at.file);
    builder.push(text, at.range.start..at.range.start, &Quoting::Computed);
    Prelude::Text(builder.finish())
}

fn reads_headers(command: &Command) -> bool {
    ["-I", "-isystem", "-include"].iter().any(|name| command.has(name))
}

fn context_of_command(command: &Command, is_whole: bool) -> Context {
    let known_macros = if is_whole { KnownMacros::All } else { KnownMacros::Some };
    let mut context = Context { known_macros, ..command.context() };
    let flag = ["-default-device", "--device-as-default-execution-space"]
        .into_iter()
        .find_map(|it| command.flag(it));
    if let Some(location) = flag.and_then(|it| it.location()) {
        context.add_flag("-default-device".into(), Origin::Stated(location));
    }
    context
}

fn context_of(program: &Program, script: &SourceFile) -> Context {
    let at = program.build.as_ref().map_or_else(
        || Location::new(&program.code, 0..0).in_host_file(),
        |it| it.location.clone(),
    );
    let compiler = (program.language == Language::Cuda).then_some(Compiler::Nvcc);
    let command = Command::of_script(
        at.clone(),
        folder_of(script.path()),
        compiler,
        &program.options,
        program.torch.as_ref(),
    );
    let is_whole = program.options.unknown.is_none();
    let mut context = context_of_command(&command, is_whole);
    let inferred = |reason: &str| Origin::Inferred(Some(at.clone()), reason.to_owned());
    if let Some(Ok(version)) = command.value("-cl-std").map(|it| it.parse()) {
        context.opencl_version = Some((version, Origin::Stated(at.clone())));
    }
    context.builds_without_cl_std = is_whole && !command.has("-cl-std");
    context
        .runtime_macros
        .extend(program.holes.iter().map(|(name, at)| (name.clone(), Origin::Stated(at.clone()))));
    context.not_compilable.clone_from(&program.unseen_text);
    let Some(build) = &program.build else {
        // A library that takes every function for the device's may be the one that builds it.
        context.add_flag("-default-device".into(), inferred("its compiler is not known"));
        return Context { known_macros: KnownMacros::None, ..context };
    };
    if build.loader == Loader::CuPy {
        context.add_flag("-default-device".into(), inferred("CuPy adds it"));
        let reason = || "CuPy does not give it to NVRTC as it stands".to_owned();
        context.not_compilable =
            context.not_compilable.take().or_else(|| (!build.uses_nvrtc).then(reason));
    }
    if build.loader == Loader::Torch {
        context.preludes.push((prelude(TORCH_INCLUDES, &at), inferred("`load_inline` adds it")));
    }
    let preludes = program.preludes.iter().map(|it| Prelude::Text(Arc::clone(it)));
    context.preludes.extend(preludes.map(|it| (it, inferred("the script puts it in front"))));
    let is_exact = build.is_exact && is_whole && !reads_headers(&command);
    Context {
        run_time_build: Some(Arc::new(RunTimeBuild { is_exact, ..build.clone() })),
        ..context
    }
}
