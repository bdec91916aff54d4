//! Each CUDA case gives the same findings once it is translated to HIP, name by name.

use crate::support::{Diagnostic, Report, Sandbox, repository};
use regex::Regex;
use std::path::Path;

/// In order. The target has warps of 32, as NVIDIA's do.
const TRANSLATIONS: [(&str, &str); 12] = [
    (r"<cuda(_runtime|_runtime_api)?\.h>", "<hip/hip_runtime.h>"),
    (r"<cuda_(\w+)\.h>", "<hip/hip_$1.h>"),
    (r"\bcudaMallocHost\b", "hipHostMalloc"),
    (r"\bcudaFreeHost\b", "hipHostFree"),
    (r"\bcuda([A-Z])", "hip$1"),
    (r"\bcub::", "hipcub::"),
    (r"__CUDACC__", "__HIPCC__"),
    (r"(ifn?def |defined\()__CUDA_ARCH__", "${1}__HIP_DEVICE_COMPILE__"),
    (r"\.cu\b", ".hip"),
    (r"\bnvcc\b", "hipcc"),
    (r"-arch[= ]sm_\w+", "--offload-arch=gfx1100"),
    (r"\b(LANGUAGES.*|project\(.*|CMAKE_)CUDA", "${1}HIP"),
];

/// The rules for limits of NVIDIA's that HIP does not have.
const NVIDIAS_OWN: [&str; 3] =
    ["grid-size-over-limit", "constant-memory-over-limit", "parameters-over-limit"];

fn translated(folder: &Path, patterns: &[(Regex, &str)]) -> Sandbox {
    let translate = |text: &str| {
        patterns
            .iter()
            .fold(text.to_owned(), |text, (cuda, hip)| cuda.replace_all(&text, *hip).into())
    };
    let sandbox = Sandbox::new();
    for path in ignore::Walk::new(folder).map(|entry| entry.unwrap().into_path()) {
        if let Ok(text) = std::fs::read_to_string(&path) {
            let name = path.strip_prefix(folder).unwrap().to_str().unwrap();
            sandbox.write(translate(name), translate(&text));
        }
    }
    sandbox
}

fn faults(report: &Report) -> Vec<String> {
    // AMD's wavefronts do run in lock-step, and its runtime frees any of its memory with either
    // call, so there these rules may only advise.
    let is_fault = |it: &&Diagnostic| {
        it.is_problem() || ["lockstep-race", "mismatched-free"].contains(&it.rule.as_str())
    };
    let is_shared =
        |it: &&Diagnostic| it.source == "core" && !NVIDIAS_OWN.contains(&it.rule.as_str());
    let outline =
        |it: &Diagnostic| format!("{}:{} {}", it.file.replace(".hip", ".cu"), it.line, it.rule);
    report.diagnostics.iter().filter(is_fault).filter(is_shared).map(outline).collect()
}

#[test]
fn each_cuda_case_gives_the_same_findings_as_hip() {
    let patterns = TRANSLATIONS.map(|(cuda, hip)| (Regex::new(cuda).unwrap(), hip));
    let (mut differences, mut compared) = (Vec::new(), 0);
    for case in repository().join("tests/cases/cuda").read_dir().unwrap() {
        for folder in ["bad", "good"].map(|it| case.as_ref().unwrap().path().join(it)) {
            let cuda = faults(&Sandbox::copy_of(&folder).lint(&["--target", "sm_80"]));
            let hip = faults(&translated(&folder, &patterns).lint(&["--target", "gfx1100"]));
            compared += cuda.len();
            differences.extend((cuda != hip).then(|| format!("{folder:?}: {cuda:?}, {hip:?}")));
        }
    }
    assert!(differences.is_empty() && compared > 0, "\n{}", differences.join("\n"));
}
