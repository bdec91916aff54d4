//! What is installed, whether it works, and what to do about what does not.

use crate::attempt::Attempt;
use crate::backend::{HOW_TO_INSTALL_MSVC, Setup, Tool, cuda, hip, how_to_install};
use crate::compilers::Compilers;
use crate::discovery::{Rocm, Toolkit, capability, variable_for};
use crate::program::Program;
use crate::protocol::{CudaDriver, CudaRelease, Device, NoDevice};
use crate::{CancelToken, Compiler, Options, Outline, Request, Status};
use crate::{explain, places, verdict};
use gpulint_base::{Language, MemorySources, Unit, feature};
use serde::Serialize;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;
use std::{env, thread};

const OPENCL_SAMPLE: &str = "__kernel void fill(__global int *out) { out[get_global_id(0)] = 1; }";
const CUDA_SAMPLE: &str = "__global__ void fill(int *out) { out[threadIdx.x] = 1; }";
const HIP_SAMPLE: &str = "#include <hip/hip_runtime.h>
    __global__ void fill(int *out) { out[threadIdx.x] = 1; }";
const SYCL_SAMPLE: &str = "#include <sycl/sycl.hpp>
    void fill(sycl::queue queue, int *out) { queue.single_task([=] { *out = 1; }); }";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Health {
    Ok,
    /// Not installed, which is a fault only for those who need it.
    Missing,
    /// Installed, and some builds or runs will fail.
    Warning,
    /// Installed, and does not work.
    Error,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Check {
    pub language: Language,
    /// A compiler's name, `driver`, `device` or an environment variable.
    pub subject: String,
    pub health: Health,
    pub detail: String,
    pub help: Option<String>,
}

/// Finds every compiler, driver and device, and builds a small kernel with each compiler.
pub fn examine(options: Options, timeout: Duration) -> Vec<Check> {
    let compilers = Compilers::new(Options { cache_folder: None, ..options });
    let languages = [Language::OpenCl, Language::Cuda, Language::Hip, Language::Sycl];
    thread::scope(|scope| {
        let examinations = languages.map(|language| {
            let mut it =
                Examination { compilers: &compilers, timeout, language, checks: Vec::new() };
            scope.spawn(move || {
                match language {
                    Language::Cuda => it.cuda(),
                    Language::Hip => it.hip(),
                    Language::Sycl => it.sycl(),
                    _ => it.opencl(),
                }
                it.checks
            })
        });
        examinations.into_iter().flat_map(|it| it.join().unwrap_or_default()).collect()
    })
}

struct Examination<'a> {
    compilers: &'a Compilers,
    timeout: Duration,
    language: Language,
    checks: Vec<Check>,
}

impl Examination<'_> {
    fn add(
        &mut self,
        subject: &str,
        health: Health,
        detail: impl Into<String>,
        help: Option<&str>,
    ) {
        let (subject, detail, help) = (subject.into(), detail.into(), help.map(str::to_owned));
        self.checks.push(Check { language: self.language, subject, health, detail, help });
    }

    fn missing(&mut self, compiler: Compiler, detail: &str) {
        self.add(compiler.name(), Health::Missing, detail, Some(how_to_install(compiler)));
    }

    fn opencl(&mut self) {
        let Compilers { discovery, runner } = self.compilers;
        match discovery.opencl_devices(runner) {
            Ok(devices) => {
                for device in devices {
                    self.try_out(Tool::Runtime(device.clone()), None, describe(device));
                }
            }
            Err(reason @ (NoDevice::NoPlatform | NoDevice::EmptyPlatforms)) => {
                let help = match cfg!(target_os = "linux") {
                    true => explain::help_for("opencl-no-platform"),
                    false => how_to_install(Compiler::OpenCl),
                };
                self.add(Compiler::OpenCl.name(), Health::Missing, reason.to_string(), Some(help));
            }
            Err(reason @ NoDevice::NoLoader) => self.missing(Compiler::OpenCl, &reason.to_string()),
            Err(NoDevice::Broken(reason)) => {
                let help = match cfg!(target_os = "linux") {
                    true => {
                        "remove the file of the broken driver from /etc/OpenCL/vendors, or reinstall it"
                    }
                    false => "reinstall or update the GPU's driver",
                };
                self.add(Compiler::OpenCl.name(), Health::Error, reason, Some(help));
            }
        }
        self.program(Compiler::Ocloc, Tool::Ocloc, Some("tgllp"));
        self.program(Compiler::Clang, Tool::Clang, None);
    }

    fn hip(&mut self) {
        let Compilers { discovery, runner } = self.compilers;
        let (name, help) = (Compiler::Clang.name(), Some(hip::HOW_TO_INSTALL));
        let named = places::listed("HIP_PATH").into_iter().map(|root| ("HIP_PATH".into(), root));
        let variables = named.chain(places::versioned("HIP_PATH_"));
        self.stale_variables(variables, "HIP SDK", |root| Rocm::at(root).is_some());
        let Some(rocm) = discovery.rocm() else {
            return self.add(name, Health::Missing, "HIP's headers were not found", help);
        };
        let Some(clang) = discovery.hip_clang(rocm) else {
            return self.add(name, Health::Missing, format!("{} has no clang", rocm.title()), help);
        };
        let detail =
            format!("{} with {} in {}", clang.display(), rocm.title(), rocm.root.display());
        let library = hip::device_library(&clang, rocm, hip::DEFAULT_ARCHITECTURE, runner);
        self.try_out(Tool::Hip(clang, Arc::clone(rocm)), Some(hip::DEFAULT_ARCHITECTURE), detail);
        match library {
            Some(folder) => {
                self.add("device library", Health::Ok, folder.display().to_string(), None)
            }
            None => self.add(
                "device library",
                Health::Missing,
                "none suits this clang, so kernels' registers and spills are not exact",
                Some("install `rocm-device-libs`, or set HIP_DEVICE_LIB_PATH to its folder"),
            ),
        }
    }

    /// Installers set these, and do not always remove them.
    fn stale_variables(
        &mut self,
        variables: impl IntoIterator<Item = (String, PathBuf)>,
        product: &str,
        holds_it: impl Fn(PathBuf) -> bool,
    ) {
        for (name, root) in variables.into_iter().filter(|(_, root)| !holds_it(root.clone())) {
            let detail = format!("{} holds no {product}", root.display());
            self.add(&name, Health::Warning, detail, Some("unset it, or install that again"));
        }
    }

    fn sycl(&mut self) {
        let named = places::listed("ONEAPI_ROOT").into_iter().map(|it| ("ONEAPI_ROOT".into(), it));
        self.stale_variables(named, "oneAPI compiler", |root| root.join("compiler").is_dir());
        self.program(Compiler::Icpx, Tool::Icpx, None);
        self.program(Compiler::Acpp, Tool::Acpp, None);
    }

    fn program(&mut self, compiler: Compiler, tool: fn(PathBuf) -> Tool, device: Option<&str>) {
        let Some(path) = self.compilers.discovery.program(compiler) else {
            return self
                .missing(compiler, &format!("not found; {} can name it", variable_for(compiler)));
        };
        let banner = self.compilers.runner.probe(path, &["--version"]).unwrap_or_default();
        let version = banner.lines().next().map_or(String::new(), |line| format!("{line} in "));
        self.try_out(tool(path.to_owned()), device, format!("{version}{}", path.display()));
    }

    fn cuda(&mut self) {
        let Compilers { discovery, runner } = self.compilers;
        let toolkits = discovery.toolkits();
        toolkits.iter().for_each(|toolkit| self.toolkit(toolkit));
        if toolkits.iter().all(|toolkit| toolkit.nvcc.is_none()) {
            self.missing(Compiler::Nvcc, "not found");
        }
        if toolkits.iter().all(|toolkit| toolkit.nvrtc.is_none()) {
            match self.compilers.discovery.named(Compiler::Nvcc) {
                Some(_) => {
                    let help =
                        "name it too, with GPULINT_NVRTC, or name the toolkit with CUDA_HOME";
                    self.add(
                        Compiler::Nvrtc.name(),
                        Health::Missing,
                        "not looked for, since nvcc was named",
                        Some(help),
                    );
                }
                None => self.missing(Compiler::Nvrtc, "not found"),
            }
        }
        self.cuda_variables(toolkits.first().map(|toolkit| toolkit.root.as_path()));
        let variables = places::versioned("CUDA_PATH_V");
        self.stale_variables(variables, "CUDA toolkit", |root| Toolkit::at(root).is_some());
        if let Some(program) = discovery.msvc() {
            self.add("cl", Health::Ok, format!("{}, for nvcc", program.display()), None);
        }
        let driver = match discovery.cuda_driver(runner) {
            Ok(driver) => driver,
            Err(reason) => return self.no_cuda_driver(reason),
        };
        self.add(
            "driver",
            Health::Ok,
            format!("NVIDIA's, for CUDA {} and older", driver.version),
            None,
        );
        for device in &driver.devices {
            let architecture = device.architecture.as_deref().unwrap_or_default();
            self.add("device", Health::Ok, format!("{} ({architecture})", device.name), None);
        }
        if let Some(toolkit) = toolkits.first() {
            for (health, detail, help) in mismatches(toolkit.release(runner), driver) {
                self.add("toolkit", health, detail, Some(&help));
            }
        }
    }

    fn no_cuda_driver(&mut self, reason: &str) {
        match explain::error(reason) {
            Some(known) => self.add(
                "driver",
                Health::Warning,
                format!("{reason}: {}", known.message),
                Some(&known.help),
            ),
            None => self.add(
                "driver",
                Health::Missing,
                reason,
                Some("only running code needs it; compiling does not"),
            ),
        }
    }

    fn toolkit(&mut self, toolkit: &Arc<Toolkit>) {
        let runner = &self.compilers.runner;
        let known = &toolkit.release(runner).architectures;
        let range = match (known.iter().min(), known.iter().max()) {
            (Some(oldest), Some(newest)) => format!(", sm_{oldest} to sm_{newest},"),
            _ => String::new(),
        };
        let nvcc =
            toolkit.nvcc.iter().map(|path| (path, Tool::Nvcc(path.clone(), Arc::clone(toolkit))));
        let nvrtc =
            toolkit.nvrtc.iter().map(|path| (path, Tool::Nvrtc(path.clone(), Arc::clone(toolkit))));
        for (path, tool) in nvcc.chain(nvrtc) {
            let detail = format!("{}{range} in {}", toolkit.title(runner), path.display());
            if matches!(tool, Tool::Nvcc(..)) && self.compilers.discovery.lacks_msvc() {
                let (name, detail) =
                    (Compiler::Nvcc.name(), format!("{detail}: {}", cuda::NO_MSVC));
                self.add(name, Health::Error, detail, Some(HOW_TO_INSTALL_MSVC));
            } else {
                self.try_out(tool, Some(cuda::DEFAULT_ARCHITECTURE), detail);
            }
        }
    }

    /// gpulint can do without these, but CMake, PyTorch, CuPy and DPC++ go by them.
    fn cuda_variables(&mut self, in_use: Option<&Path>) {
        let remedy = in_use
            .map_or("unset it, or set it to the folder that holds `bin/nvcc`".into(), |root| {
                format!("set it to {}", root.display())
            });
        let mut is_any_set = false;
        for variable in ["CUDA_HOME", "CUDA_PATH"] {
            let Some(value) = env::var_os(variable).filter(|value| !value.is_empty()) else {
                continue;
            };
            is_any_set = true;
            let root = dunce::canonicalize(&value).ok().filter(|_| Path::new(&value).is_absolute());
            let fault = match root.and_then(Toolkit::at) {
                None => "holds no CUDA toolkit",
                Some(toolkit) if Some(toolkit.root.as_path()) != in_use => {
                    "is not the toolkit on the PATH"
                }
                Some(_) => continue,
            };
            self.add(
                variable,
                Health::Warning,
                format!("{} {fault}", value.display()),
                Some(&remedy),
            );
        }
        if !is_any_set && in_use.is_some() {
            self.add(
                "CUDA_PATH",
                Health::Missing,
                "not set, so other tools may not find the toolkit",
                Some(&remedy),
            );
        }
    }

    fn try_out(&mut self, tool: Tool, architecture: Option<&str>, detail: String) {
        let mut sources = MemorySources::default();
        let sample = match self.language {
            Language::Cuda => CUDA_SAMPLE,
            Language::Hip => HIP_SAMPLE,
            Language::Sycl => SYCL_SAMPLE,
            _ => OPENCL_SAMPLE,
        };
        let unit = &Unit::new(sources.add("/sample", sample), self.language);
        let (sources, outline, timeout) = (&sources, &Outline::default(), self.timeout);
        let request = &Request { unit, targets: &[], headers: &[], sources, outline, timeout };
        let (program, cancel) = (&Program::new(request, &[], &[]), &CancelToken::new());
        let task = self.compilers.task(request, program, cancel);
        let setup = Setup::new(tool, architecture, &task);
        let Some(attempt) = Attempt::run(&task, setup) else { return };
        let Some(outcome) = verdict::judge(&task, &attempt, &attempt) else { return };
        let name = outcome.compiler.name();
        match outcome.findings.first().filter(|_| outcome.status != Status::Passed) {
            None => self.add(name, Health::Ok, detail, None),
            Some(finding) => {
                let detail = format!(
                    "{detail} fails on a test kernel: {}",
                    outcome.reason.as_ref().unwrap_or(&finding.message)
                );
                let known = explain::toolchain_fault(&attempt.run.log).map(|known| known.help);
                self.add(
                    name,
                    Health::Error,
                    detail,
                    known.as_deref().or(Some(how_to_install(outcome.compiler))),
                );
            }
        }
    }
}

fn describe(device: &Device) -> String {
    let version =
        device.opencl_versions.last().map_or(String::new(), |it| format!("OpenCL C {it}, "));
    let fp64 = if device.features.contains(feature::FP64) { "fp64" } else { "no fp64" };
    format!(
        "{} ({}, driver {}; {version}{fp64})",
        device.name, device.platform, device.driver_version
    )
}

/// Where a toolkit does not suit the driver or its GPUs.
fn mismatches(toolkit: &CudaRelease, driver: &CudaDriver) -> Vec<(Health, String, String)> {
    let Some(version) = toolkit.version else { return Vec::new() };
    let mut found = Vec::new();
    let newer =
        format!("CUDA {version} is newer than the driver, which supports {}", driver.version);
    if version.major > driver.version.major {
        found.push((Health::Error, newer, explain::help_for("driver-too-old").to_owned()));
    } else if version > driver.version {
        let detail = format!("{newer}: its machine code runs, but its PTX does not");
        found.push((Health::Warning, detail, explain::help_for("ptx-too-new").to_owned()));
    }
    let Some(&oldest) = toolkit.architectures.iter().min() else { return found };
    for device in &driver.devices {
        let architecture = device.architecture.as_deref().unwrap_or_default();
        let (health, fault) = match capability(architecture) {
            Some(number) if number < oldest => (Health::Error, "has dropped"),
            Some(number) if !toolkit.architectures.contains(&number) => {
                (Health::Warning, "does not know")
            }
            _ => continue,
        };
        let detail =
            format!("CUDA {version} {fault} {architecture}, the installed {}", device.name);
        found.push((health, detail, explain::unsupported_architecture(architecture)));
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Stand-in: these drivers and GPUs are described, since no test machine has them.
    fn examine(toolkit: &str, driver: &str, gpu: &str) -> Vec<(Health, String, String)> {
        let toolkit =
            CudaRelease { version: toolkit.parse().ok(), architectures: vec![75, 80, 90] };
        let device =
            Device { name: "GPU".into(), architecture: Some(gpu.into()), ..Device::default() };
        mismatches(
            &toolkit,
            &CudaDriver { version: driver.parse().unwrap(), devices: vec![device] },
        )
    }

    #[test]
    fn a_toolkit_that_suits_the_machine_has_no_fault() {
        assert_eq!(examine("12.9", "13.0", "sm_90"), []);
    }

    #[test]
    fn a_dropped_gpu_names_the_last_release_that_had_it() {
        let [(health, detail, help)] = &examine("13.0", "13.0", "sm_61")[..] else { panic!() };
        assert_eq!(*health, Health::Error);
        assert!(detail.contains("has dropped sm_61") && help.contains("12.9"), "{detail}: {help}");
    }

    #[test]
    fn a_newer_toolkit_is_an_error_only_across_a_major_release() {
        assert_eq!(examine("13.0", "12.4", "sm_80")[0].0, Health::Error);
        assert_eq!(examine("12.9", "12.4", "sm_80")[0].0, Health::Warning);
    }
}
