//! Which compiler builds a unit for a target, and with what arguments.

pub(crate) mod cuda;
mod flags;
mod install;
pub(crate) mod opencl;
mod sycl;

pub(crate) use install::how_to_install;

use crate::discovery::Toolkit;
use crate::libraries::{Libraries, Template};
use crate::runner::{Executor, Job};
use crate::task::{Skip, Task};
use crate::worker::protocol::Device;
use crate::{Compiler, installed};
use gpulint_base::{ClVersion, Language};
use std::path::{Path, PathBuf};
use std::sync::Arc;

const FROM_TEMPLATES: &str = "generated";

#[derive(Clone, Debug)]
pub(crate) enum Tool {
    Runtime(Device),
    Ocloc(PathBuf),
    Clang(PathBuf),
    Nvrtc(PathBuf, Arc<Toolkit>),
    Nvcc(PathBuf, Arc<Toolkit>),
    Icpx(PathBuf),
    Acpp(PathBuf),
}

/// A compiler, and each choice that may have to be guessed.
#[derive(Clone, Debug)]
pub(crate) struct Setup {
    pub tool: Tool,
    /// With `None`, the compiler builds for no device in particular.
    pub architecture: Option<String>,
    pub opencl_version: Option<ClVersion>,
    /// The 17 of C++17.
    pub cpp_standard: u8,
    pub relocatable: bool,
    /// Options that a library's own build tool always passes.
    pub library_options: &'static [&'static str],
    /// Macros with no value, without which the text does not build.
    pub switches: Vec<String>,
    pub libraries: Arc<Libraries>,
    /// Of the headers that the build would write.
    pub templates: Vec<Template>,
}

/// What a command line says about the source.
struct Inputs<'a> {
    options: &'a [String],
    file: &'a str,
}

impl Tool {
    pub fn compiler(&self) -> Compiler {
        match self {
            Self::Runtime(_) => Compiler::OpenCl,
            Self::Ocloc(_) => Compiler::Ocloc,
            Self::Clang(_) => Compiler::Clang,
            Self::Nvrtc(..) => Compiler::Nvrtc,
            Self::Nvcc(..) => Compiler::Nvcc,
            Self::Icpx(_) => Compiler::Icpx,
            Self::Acpp(_) => Compiler::Acpp,
        }
    }

    pub fn toolkit(&self) -> Option<&Toolkit> {
        match self {
            Self::Nvrtc(_, toolkit) | Self::Nvcc(_, toolkit) => Some(toolkit),
            _ => None,
        }
    }

    /// For messages.
    pub fn title(&self) -> String {
        match self {
            Self::Runtime(device) => format!("the OpenCL driver for {}", device.name),
            Self::Nvrtc(..) => "NVRTC".into(),
            other => other.compiler().to_string(),
        }
    }

    fn executor(&self) -> Executor {
        match self {
            Self::Runtime(device) => Executor::OpenCl(Box::new(device.clone())),
            Self::Nvrtc(library, _) => Executor::Nvrtc(library.clone()),
            Self::Ocloc(path)
            | Self::Clang(path)
            | Self::Nvcc(path, _)
            | Self::Icpx(path)
            | Self::Acpp(path) => Executor::Program(path.clone()),
        }
    }
}

impl Setup {
    /// With what the unit says, and the usual choice for what it leaves open.
    pub fn new(tool: Tool, architecture: Option<&str>, task: &Task<'_>) -> Self {
        let unit = task.unit();
        Self {
            libraries: Arc::new(Libraries::for_unit(task, &tool)),
            library_options: &[],
            switches: Vec::new(),
            templates: Vec::new(),
            tool,
            architecture: architecture.map(str::to_owned),
            opencl_version: unit.opencl_version,
            cpp_standard: unit.cpp_standard.as_deref().and_then(flags::cpp_year).unwrap_or(17),
            relocatable: unit.relocatable_device_code == Some(true),
        }
    }

    pub fn job(&self, task: &Task<'_>) -> Job {
        let (mut extras, mut options) = self.libraries.staged(&self.tool);
        for template in &self.templates {
            let path = Path::new(FROM_TEMPLATES).join(&template.header);
            extras.files.push((path, template.filled_in()));
        }
        options.extend(self.templates.first().map(|_| format!("-I{FROM_TEMPLATES}")));
        options.extend(self.library_options.iter().map(|&option| option.to_owned()));
        options.extend(self.switches.iter().map(|name| format!("-D{name}")));
        options.extend_from_slice(task.program.arguments());

        let inputs = Inputs { options: &options, file: task.program.entry_name() };
        Job { executor: self.tool.executor(), arguments: self.arguments(task, &inputs), extras }
    }

    fn arguments(&self, task: &Task<'_>, inputs: &Inputs<'_>) -> Vec<String> {
        match &self.tool {
            Tool::Runtime(device) => opencl::runtime_arguments(self, device, task, inputs),
            Tool::Ocloc(_) => opencl::ocloc_arguments(self, task, inputs),
            Tool::Clang(clang) => opencl::clang_arguments(self, clang, task, inputs),
            Tool::Nvrtc(_, toolkit) => cuda::nvrtc_arguments(self, toolkit, task, inputs),
            Tool::Nvcc(..) => cuda::nvcc_arguments(self, task, inputs),
            Tool::Icpx(_) => sycl::icpx_arguments(self, task, inputs),
            Tool::Acpp(_) => sycl::acpp_arguments(self, task, inputs),
        }
    }

    /// A shell command that builds the saved file in the same way.
    pub fn command_to_reproduce(&self, task: &Task<'_>) -> String {
        let unit = task.unit();
        let file = unit.file.path().to_string_lossy().into_owned();
        let defines = unit.defines.iter().map(|it| format!("-D{}={}", it.name, it.value));
        let folders = unit.include_folders.iter().chain(self.libraries.folders());
        let folders = folders.map(|it| format!("-I{}", it.display()));
        let mut options: Vec<_> = defines.chain(folders).collect();
        let is_one_file = unit.file.embedding().is_none() && unit.preludes.is_empty();
        let words = match self.tool.executor() {
            Executor::Program(program) if is_one_file => {
                let arguments = self.arguments(task, &Inputs { options: &options, file: &file });
                [vec![program.to_string_lossy().into_owned()], arguments].concat()
            }
            executor => {
                match (executor, task.target) {
                    (_, Some(target)) if !installed::is_installed(target) => {
                        options.extend(strings(["--target", &target.name]));
                    }
                    (Executor::OpenCl(device), _) => {
                        options.extend(strings(["--opencl-device", &device.name]));
                    }
                    _ => {}
                }
                [strings(["gpulint", "check"]), options, vec![file]].concat()
            }
        };
        shlex::try_join(words.iter().map(String::as_str)).unwrap_or_else(|_| words.join(" "))
    }
}

/// The ways to build the task, the best first. There is at least one.
pub(crate) fn candidates(task: &Task<'_>) -> Result<Vec<Setup>, Skip> {
    match task.unit().language {
        Language::OpenCl | Language::OpenClHost => opencl::candidates(task),
        Language::Cuda => cuda::candidates(task),
        Language::Sycl => sycl::candidates(task),
    }
}

/// The compiler to name where none ran.
pub(crate) fn usual_compiler(task: &Task<'_>) -> Compiler {
    match (task.unit().language, task.target) {
        (Language::Cuda, _) if cuda::is_device_only(task.program) => Compiler::Nvrtc,
        (Language::Cuda, _) => Compiler::Nvcc,
        (Language::Sycl, _) => Compiler::Icpx,
        (_, Some(target)) if installed::is_installed(target) => Compiler::OpenCl,
        (_, Some(target)) if target.vendor == "intel" => Compiler::Ocloc,
        (_, Some(_)) => Compiler::Clang,
        (_, None) => Compiler::OpenCl,
    }
}

fn strings<const N: usize>(words: [&str; N]) -> Vec<String> {
    words.map(str::to_owned).to_vec()
}
