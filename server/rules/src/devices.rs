//! Made-up targets and builds for the tests of rules.

use super::testing::{Snippet, cuda, opencl, sycl};
use gpulint_base::{ClVersion, Language, Target};

/// A device that runs every language and version, and has only these features.
pub fn device(name: &str, features: &[&str]) -> Target {
    use ClVersion as V;
    Target {
        name: name.into(),
        vendor: "acme".into(),
        languages: vec![Language::OpenCl, Language::Cuda, Language::Sycl],
        opencl_versions: vec![V::V1_0, V::V1_1, V::V1_2, V::V2_0, V::V3_0],
        features: Some(features.iter().map(|&feature| feature.into()).collect()),
        ..Target::default()
    }
}

pub fn built_as(version: ClVersion, marked: &str) -> Snippet {
    opencl(marked).with_unit(|unit| unit.opencl_version = Some(version))
}

pub fn limited(limits: &[(&str, u64)]) -> Target {
    let limits = limits.iter().map(|&(name, value)| (name.into(), value)).collect();
    Target { limits, features: None, ..device("small", &[]) }
}

/// A SYCL function with a queue `q` and a pointer `p`, which submits `body` as a single task.
pub fn sycl_task(before: &str, body: &str) -> Snippet {
    sycl(&format!(
        "{before}\nvoid run(sycl::queue q, int *p) {{ q.single_task([=] {{ {body} }}); }}"
    ))
}

/// A CUDA kernel `k` with a pointer `p`, and a host function that runs `host`.
pub fn cuda_program(before: &str, kernel: &str, host: &str) -> Snippet {
    cuda(&format!(
        "{before}\n__global__ void k(int *p) {{ {kernel} }}\nvoid run(int *p, int n) {{ {host} }}"
    ))
}
