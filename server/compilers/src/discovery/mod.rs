//! Finds compilers and devices, each kind when it is first needed.

mod drivers;
mod rocm;
mod search_path;
mod toolkit;

pub(crate) use rocm::Rocm;
pub(crate) use search_path::search_path;
pub(crate) use toolkit::{Toolkit, capability};

use crate::places::{self, matching, program_in};
use crate::protocol::{Call, CudaDriver, Device, Library, NoDevice};
use crate::runner::Runner;
use crate::{Compiler, Options};
use std::collections::BTreeMap;
use std::env;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

pub(crate) struct Discovery {
    named: BTreeMap<Compiler, PathBuf>,
    /// Part of the name of the OpenCL devices that the user chose, or `all`.
    pub device_choice: Option<String>,
    programs: [OnceLock<Option<PathBuf>>; Compiler::ALL.len()],
    toolkits: OnceLock<Vec<Arc<Toolkit>>>,
    msvc: OnceLock<Option<PathBuf>>,
    rocm: OnceLock<Option<Arc<Rocm>>>,
    library_folders: OnceLock<Vec<PathBuf>>,
    opencl_devices: OnceLock<Result<Vec<Device>, NoDevice>>,
    cuda_driver: OnceLock<Result<CudaDriver, String>>,
}

/// The environment variable that names a compiler's program.
pub(crate) fn variable_for(compiler: Compiler) -> String {
    format!("GPULINT_{}", compiler.name().to_uppercase())
}

impl Discovery {
    pub fn new(options: &Options) -> Self {
        let named = Compiler::ALL.into_iter().filter_map(|compiler| {
            let from_environment = || env::var_os(variable_for(compiler)).map(PathBuf::from);
            let path = options.programs.get(&compiler).cloned().or_else(from_environment)?;
            (!path.as_os_str().is_empty()).then_some((compiler, path))
        });
        let from_environment = env::var("GPULINT_OPENCL_DEVICE").ok().filter(|it| !it.is_empty());
        Self {
            named: named.collect(),
            device_choice: options.opencl_device.clone().or(from_environment),
            programs: Default::default(),
            toolkits: OnceLock::new(),
            msvc: OnceLock::new(),
            rocm: OnceLock::new(),
            library_folders: OnceLock::new(),
            opencl_devices: OnceLock::new(),
            cuda_driver: OnceLock::new(),
        }
    }

    /// What the user named. It is used even if it does not exist, so that the mistake shows.
    pub fn named(&self, compiler: Compiler) -> Option<PathBuf> {
        let path = self.named.get(&compiler)?;
        let is_bare_name = path.components().count() == 1;
        let on_path = || first_in(&places::listed("PATH"), path.to_str().filter(|_| is_bare_name)?);
        match on_path() {
            None if !is_bare_name => std::path::absolute(path).ok(),
            found => found.or_else(|| Some(path.clone())),
        }
    }

    /// The program for `clang`, `ocloc`, `icpx` or `acpp`.
    pub fn program(&self, compiler: Compiler) -> Option<&Path> {
        let search = || match compiler {
            Compiler::Clang => find_clang(),
            Compiler::Icpx => first_in(&places::sycl_folders(), "icpx").or_else(find_dpcpp_clang),
            _ => first_in(&places::sycl_folders(), compiler.name()),
        };
        let slot = &self.programs[compiler as usize];
        slot.get_or_init(|| self.named(compiler).or_else(search)).as_deref()
    }

    pub fn toolkits(&self) -> &[Arc<Toolkit>] {
        self.toolkits.get_or_init(|| {
            let (nvcc, nvrtc) = (self.named(Compiler::Nvcc), self.named(Compiler::Nvrtc));
            if let Some(named) = nvcc.as_ref().or(nvrtc.as_ref()) {
                // On Windows, CUDA 13 has its libraries in a folder below `bin`.
                let is_below_bin = named.ancestors().nth(2).is_some_and(|it| it.ends_with("bin"));
                let root = named.ancestors().nth(2 + usize::from(is_below_bin));
                let root = root.unwrap_or(named).to_owned();
                return Toolkit::new(root, nvcc, nvrtc).map(Arc::new).into_iter().collect();
            }
            distinct(&places::cuda_roots())
                .into_iter()
                .filter_map(Toolkit::at)
                .map(Arc::new)
                .collect()
        })
    }

    /// The `cl.exe` that nvcc has to be told of. Elsewhere than on Windows, it finds its own.
    pub fn msvc(&self) -> Option<&Path> {
        let is_needed = || cfg!(windows) && env::var_os("NVCC_CCBIN").is_none();
        self.msvc.get_or_init(|| is_needed().then(places::msvc).flatten()).as_deref()
    }

    /// Whether nvcc would stop for want of `cl.exe`.
    pub fn lacks_msvc(&self) -> bool {
        cfg!(windows) && env::var_os("NVCC_CCBIN").is_none() && self.msvc().is_none()
    }

    pub fn rocm(&self) -> Option<&Arc<Rocm>> {
        let search = || distinct(&places::rocm_roots()).into_iter().find_map(Rocm::at);
        self.rocm.get_or_init(|| search().map(Arc::new)).as_ref()
    }

    /// The clang that compiles HIP with these headers.
    pub fn hip_clang(&self, rocm: &Rocm) -> Option<PathBuf> {
        let any = || Some(self.program(Compiler::Clang)?.to_owned());
        self.named(Compiler::Clang).or_else(|| rocm.own_clang()).or_else(any)
    }

    /// The include folders of installed libraries, which no compiler searches unasked.
    pub fn library_folders(&self) -> &[PathBuf] {
        self.library_folders.get_or_init(|| distinct(&places::library_folders()))
    }

    pub fn opencl_devices(&self, runner: &Runner) -> Result<&[Device], &NoDevice> {
        let ask = || {
            let reply = runner.ask(&Library::OpenCl, &Call::OpenClDevices);
            reply.unwrap_or_else(|how| Err(NoDevice::Broken(how)))
        };
        // A result's key holds its device, and a run that recalls every result needs no driver.
        let recall = || drivers::opencl_state().map_or_else(ask, |it| runner.remembered(&it, ask));
        self.opencl_devices.get_or_init(recall).as_deref()
    }

    pub fn cuda_driver(&self, runner: &Runner) -> Result<&CudaDriver, &str> {
        let ask = || runner.ask(&Library::CudaDriver, &Call::CudaDriver);
        self.cuda_driver.get_or_init(ask).as_ref().map_err(String::as_str)
    }
}

/// Those that exist, each once and by its real path.
fn distinct(folders: &[PathBuf]) -> Vec<PathBuf> {
    let mut real = Vec::new();
    for folder in folders.iter().flat_map(dunce::canonicalize) {
        if !real.contains(&folder) {
            real.push(folder);
        }
    }
    real
}

fn first_in(folders: &[PathBuf], name: &str) -> Option<PathBuf> {
    folders.iter().find_map(|folder| program_in(folder, name))
}

/// In the first folder that has one, the newest: Debian keeps `clang-19` beside an older `clang`.
fn find_clang() -> Option<PathBuf> {
    places::clang_folders().iter().find_map(|folder| {
        let versioned = matching(folder, "clang-[0-9][0-9]").into_iter().next();
        versioned.or_else(|| program_in(folder, "clang"))
    })
}

fn find_dpcpp_clang() -> Option<PathBuf> {
    let mut clangs = places::sycl_folders().into_iter().filter_map(|it| program_in(&it, "clang++"));
    clangs.find(|clang| clang.parent().and_then(|bin| program_in(bin, "sycl-post-link")).is_some())
}
