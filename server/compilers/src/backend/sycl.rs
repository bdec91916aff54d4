//! SYCL: the device pass of DPC++, or AdaptiveCpp.

use super::{Inputs, Setup, Tool, flags, how_to_install, strings};
use crate::task::{Skip, Task};
use crate::{Compiler, system_headers};

pub(super) fn candidates(task: &Task<'_>) -> Result<Vec<Setup>, Skip> {
    let mut setups = Vec::new();
    if let Some(icpx) = task.discovery.program(Compiler::Icpx) {
        // Every other device shares one front-end pass, for SPIR-V.
        let own_pass = task.architecture().filter(|name| triple(name).is_some());
        let architectures = own_pass.into_iter().map(Some).chain([None]);
        setups.extend(architectures.map(|it| Setup::new(Tool::Icpx(icpx.to_owned()), it, task)));
    }
    if let Some(acpp) = task.discovery.program(Compiler::Acpp) {
        setups.push(Setup::new(Tool::Acpp(acpp.to_owned()), None, task));
    }
    if setups.is_empty() {
        let reason = "no SYCL compiler (icpx, a DPC++ clang or acpp) was found";
        return Err(Skip::new(reason, how_to_install(Compiler::Icpx)));
    }
    Ok(setups)
}

fn triple(architecture: &str) -> Option<&'static str> {
    let triples = [("sm_", "nvptx64-nvidia-cuda"), ("gfx", "amdgcn-amd-amdhsa")];
    triples.into_iter().find(|(prefix, _)| architecture.starts_with(prefix)).map(|(_, it)| it)
}

fn shared_arguments(setup: &Setup, task: &Task<'_>, inputs: &Inputs<'_>) -> Vec<String> {
    [
        // SYCL 2020 needs C++17.
        vec![format!("-std=c++{}", setup.cpp_standard.max(17))],
        strings(["-fno-caret-diagnostics", "-ftemplate-backtrace-limit=0", "-I."]),
        flags::allowed(task.unit(), setup.tool.compiler()),
        inputs.options.to_vec(),
        strings([inputs.file]),
    ]
    .concat()
}

pub(super) fn icpx_arguments(setup: &Setup, task: &Task<'_>, inputs: &Inputs<'_>) -> Vec<String> {
    let mut arguments =
        strings(["-fsycl", "-fsycl-device-only", "-fsyntax-only", "-fno-crash-diagnostics"]);
    if let Some(architecture) = &setup.architecture
        && let Some(triple) = triple(architecture)
    {
        arguments.push(format!("-fsycl-targets={triple}"));
        arguments
            .extend(["-Xsycl-target-backend".into(), format!("--offload-arch={architecture}")]);
        // The front end needs none of the vendor's libraries.
        arguments.extend(strings(["-nogpulib", "-fno-sycl-libspirv"]));
    }
    [arguments, strings(system_headers::OPTIONS), shared_arguments(setup, task, inputs)].concat()
}

pub(super) fn acpp_arguments(setup: &Setup, task: &Task<'_>, inputs: &Inputs<'_>) -> Vec<String> {
    let own = strings(["--acpp-targets=generic", "-c", "-o", "main.o"]);
    [own, shared_arguments(setup, task, inputs)].concat()
}
