//! Failures that the same facts bear on. A row of a table may name a group in place of its rules.

/// The compiler rejects the source or fails on it, for a reason that may lie in the toolchain.
const COMPILE: &[&str] = &[
    "api-name-undeclared",
    "attribute-invalid",
    "call-mismatch",
    "compile-error",
    "compiler-crash",
    "constant-needed",
    "declaration-invalid",
    "error-in-library-header",
    "host-compiler-unsupported",
    "member-missing",
    "name-redefined",
    "name-undeclared",
    "static-assertion",
    "syntax-error",
    "template-invalid",
    "type-incomplete",
    "type-mismatch",
];

const LINK: &[&str] = &[
    "cuda-runtime-not-linked",
    "device-link-architecture",
    "device-link-failed",
    "library-not-found-by-linker",
    "library-not-linked",
    "library-version-mismatch",
    "symbol-undefined",
];

/// A step of a build failed, and the log lacks the reason.
const SILENT_BUILD: &[&str] = &["compiler-check-failed", "step-failed"];

const PATH: &[&str] = &[
    "cmake-compiler-wrong",
    "cuda-path-wrong",
    "file-missing",
    "header-missing",
    "library-not-found-by-linker",
    "program-missing",
    "rocm-path-wrong",
];

const NO_DEVICE: &[&str] = &[
    "cuda-no-device",
    "cuda-start-failed",
    "driver-missing",
    "gpu-start-failed",
    "hip-no-device",
    "opencl-no-device",
    "opencl-no-platform",
    "sycl-no-device",
    "triton-no-driver",
];

/// What a run may report when the program has no code for the GPU.
const NO_CODE: &[&str] = &[
    "kernel-image-invalid",
    "no-kernel-image",
    "ptx-invalid",
    "symbol-not-found",
    "texture-invalid",
];

/// A run failed on the GPU in a way that has many causes.
const FAULT: &[&str] = &[
    "check-failed",
    "cuda-unknown-error",
    "illegal-address",
    "invalid-argument",
    "launch-failed",
    "library-call-failed",
    "library-call-unsupported",
    "operation-unsupported",
];

/// What only a running program can report.
const STATUS: &[&str] = &[
    "cuda-start-failed",
    "cuda-unknown-error",
    "device-ordinal-invalid",
    "device-out-of-memory",
    "illegal-address",
    "invalid-argument",
    "misaligned-address",
    "operation-unsupported",
    "tensor-on-wrong-device",
];

fn members(group: &str) -> Option<&'static [&'static str]> {
    Some(match group {
        "compile" => COMPILE,
        "link" => LINK,
        "silent-build" => SILENT_BUILD,
        "path" => PATH,
        "no-device" => NO_DEVICE,
        "no-code" => NO_CODE,
        "fault" => FAULT,
        "status" => STATUS,
        _ => return None,
    })
}

/// Whether one of the names is the rule, or a group that has it.
pub fn cover(names: &[impl AsRef<str>], rule: &str) -> bool {
    let mut names = names.iter().map(AsRef::as_ref);
    names.any(|name| members(name).map_or(name == rule, |it| it.contains(&rule)))
}

#[cfg(test)]
pub fn assert_known<'a>(names: impl IntoIterator<Item = &'a String>) {
    let of_code = ["compile-error", "unexplained-failure", "error-in-library-header"];
    let exists =
        |rule: &str| of_code.contains(&rule) || super::table::entries().any(|it| it.name == rule);
    let rules = names.into_iter().flat_map(|it| members(it).map_or(vec![&**it], <[_]>::to_vec));
    assert_eq!(rules.filter(|it| !exists(it)).collect::<Vec<_>>(), [""; 0]);
}
