//! How CuPy, PyCUDA, PyOpenCL and cuda-python build a program, and give out its kernels.

use crate::interpret::{Arguments, Interpreter, Item, Value};
use crate::{Options, Text};
use gpulint_base::{Loader, Location, RunTimeBuild};

/// What PyOpenCL's `Program` has beside its kernels.
const PROGRAM_MEMBERS: &str = "build compile get_info get_build_info all_kernels int_ptr binaries \
    binary_sizes source devices context num_devices num_kernels kernel_names reference_count";

impl Interpreter<'_> {
    pub(super) fn gpu_call(
        &mut self,
        package: &str,
        name: &str,
        arguments: &Arguments,
    ) -> Option<Value> {
        let build = |loader| RunTimeBuild::new(loader, arguments.at.clone());
        let is_set =
            |index, name| arguments.get(index, name).is_some_and(|it| it.truth() != Some(false));
        match (package, name) {
            ("cupy", "RawKernel" | "RawModule" | "compile_with_cache") => {
                let place = if name == "RawKernel" { 2 } else { 1 };
                let source = arguments.given(0, "code").or(arguments.keyword("source"))?;
                let options = self.options(arguments, &[("", arguments.given(place, "options"))]);
                let backend =
                    arguments.get(place + 1, "backend").filter(|_| name != "compile_with_cache");
                // Jitify supplies the standard headers, and a translation changes what is included.
                let is_changed =
                    ["jitify", "translate_cucomplex"].iter().any(|it| is_set(usize::MAX, it));
                let uses_nvrtc =
                    backend.is_none_or(|it| it.as_str() == Some("nvrtc")) && !is_changed;
                // Such a module is asked for kernels by their names in the source.
                let has_c_linkage =
                    arguments.keyword("name_expressions").is_some() || arguments.is_open();
                let build = RunTimeBuild {
                    uses_nvrtc,
                    is_exact: false,
                    has_c_linkage,
                    ..build(Loader::CuPy)
                };
                match (self.add_program(source, Some(options), build), arguments.given(1, "name")) {
                    (Value::Program(program), Some(it)) if name == "RawKernel" => {
                        self.kernel(program, &it.value, &it.at)
                    }
                    (program, _) => Some(program),
                }
            }
            ("pycuda" | "SourceModule", "SourceModule" | "DynamicSourceModule") => {
                let lists = [
                    ("", arguments.given(2, "options")),
                    ("-I", arguments.keyword("include_dirs")),
                ];
                let mut options = self.options(arguments, &lists);
                if name == "DynamicSourceModule" {
                    options.push(Text::computed("-rdc=true", &arguments.at), true);
                }
                let has_c_linkage =
                    arguments.get(4, "no_extern_c").is_none_or(|it| it.truth() != Some(true));
                let build =
                    RunTimeBuild { is_exact: false, has_c_linkage, ..build(Loader::PyCuda) };
                Some(self.add_program(arguments.given(0, "source")?, Some(options), build))
            }
            // With a third argument it takes binaries.
            ("pyopencl", "Program") if arguments.item(2, "").is_none() => {
                Some(self.add_program(arguments.given(1, "src")?, None, build(Loader::PyOpenCl)))
            }
            ("pyopencl", "Kernel") => match (arguments.first()?, arguments.given(1, "name")?) {
                (Value::Program(program), name) => self.kernel(*program, &name.value, &name.at),
                _ => None,
            },
            ("pyopencl", "enqueue_nd_range_kernel") => self.enqueue(arguments),
            ("cuda", _) => self.cuda_python_call(name, arguments),
            _ => None,
        }
    }

    fn cuda_python_call(&mut self, name: &str, arguments: &Arguments) -> Option<Value> {
        let mut build = RunTimeBuild::new(Loader::Nvrtc, arguments.at.clone());
        match name {
            "nvrtcCreateProgram" => {
                build.is_exact =
                    arguments.get(2, "numHeaders").and_then(Value::as_constant) == Some(0);
                self.add_program(arguments.given(0, "src")?, None, build);
                None
            }
            // The program comes out of a tuple, by way of whatever checks the status beside it.
            "nvrtcCompileProgram" => {
                let program =
                    self.builds.programs.iter().rposition(|it| it.build.loader == Loader::Nvrtc)?;
                let options = self.options(arguments, &[("", arguments.given(2, "options"))]);
                self.compile(program, options);
                None
            }
            "Program" if arguments.get(1, "code_type")?.as_str()? == "c++" => {
                let options = self.program_options(arguments.given(2, "options"), arguments);
                // It gives NVRTC the toolkit's headers in some releases.
                let build = RunTimeBuild { is_exact: false, ..build };
                Some(self.add_program(arguments.given(0, "code")?, Some(options), build))
            }
            "ProgramOptions" | "LaunchConfig" => {
                Some(self.rest_by_name(arguments.named.clone(), arguments.is_open(), &arguments.at))
            }
            "launch" => self.launch_with_configuration(arguments),
            _ => None,
        }
    }

    fn program_options(&mut self, given: Option<&Item>, arguments: &Arguments) -> Options {
        let mut options = self.options(arguments, &[]);
        let (entries, is_whole) = match given.map(|it| &it.value) {
            Some(Value::Dict(dict)) => self.entries(*dict),
            other => (Vec::new(), other.is_none()),
        };
        options.unknown = options.unknown.or((!is_whole).then(|| arguments.at.clone()));
        for (key, item) in entries {
            match key.as_str().unwrap_or_default() {
                "std" => self.add_words(&mut options, "-std=", &item),
                "arch" => self.add_words(&mut options, "-arch=", &item),
                "include_path" => self.add_words(&mut options, "-I", &item),
                "define_macro" if item.value.as_text().is_some() => {
                    self.add_words(&mut options, "-D", &item)
                }
                "define_macro"
                | "pre_include"
                | "relocatable_device_code"
                | "device_as_default_execution_space" => {
                    options.unknown.get_or_insert(item.at);
                }
                _ => {}
            }
        }
        options
    }

    pub(super) fn program_attribute(
        &mut self,
        program: usize,
        name: &str,
        at: &Location,
    ) -> Option<Value> {
        let is_member = name.starts_with('_') || PROGRAM_MEMBERS.split(' ').any(|it| it == name);
        (self.loader(program) == Loader::PyOpenCl && !is_member).then_some(())?;
        let at = Location::new(&at.file, at.range.end.saturating_sub(name.len())..at.range.end);
        self.kernel(program, &Text::computed(name, &at).into(), &at)
    }

    pub(super) fn program_method(
        &mut self,
        program: usize,
        name: &str,
        arguments: &Arguments,
    ) -> Option<Value> {
        match (self.loader(program), name) {
            (Loader::PyOpenCl, "build" | "compile") | (Loader::OpenCl, "build") => {
                let place = usize::from(self.loader(program) == Loader::OpenCl);
                let mut options =
                    self.options(arguments, &[("", arguments.given(place, "options"))]);
                // It is linked with other programs afterwards.
                options.unknown =
                    options.unknown.or((name == "compile").then(|| arguments.at.clone()));
                Some(self.compile(program, options))
            }
            (Loader::Nvrtc, "compile") => {
                self.builds.programs[program].build.has_c_linkage |=
                    arguments.given(1, "name_expressions").is_some();
                Some(Value::Program(program))
            }
            (Loader::PyOpenCl, _) => None,
            (_, "get_function" | "get_kernel" | "load_function") => {
                let name = arguments.given(0, "name")?;
                self.kernel(program, &name.value, &name.at)
            }
            _ => None,
        }
    }
}
