//! HIP, through clang with ROCm's headers.

use super::{assert_builds, built_by, project, skip_note, underlined, verdicts};
use crate::support::Sandbox;

const BOTH: [&str; 2] = ["--target", "gfx90a,gfx1100"];

fn hip(text: &str) -> Option<Sandbox> {
    project(
        &["clang", "hip", "rocm"],
        &[("k.hip", &format!("#include <hip/hip_runtime.h>\n{text}"))],
    )
}

#[test]
fn a_kernel_builds_for_cdna_and_rdna_with_its_resources() {
    let text = "template <class T> __global__ void stage(T *p) {
        __shared__ T tile[256];
        tile[threadIdx.x] = sinf(p[threadIdx.x]);
        __syncthreads();
        p[threadIdx.x] = tile[3];
    }
    void f(float *p) { hipLaunchKernelGGL(stage<float>, 1, 256, 0, 0, p); }";
    let Some(sandbox) = hip(text) else { return };
    let report = sandbox.check(&[BOTH[0], BOTH[1], "--require-compile"]);
    assert_builds(&report);
    assert_eq!(verdicts(&report), ["clang passed"; 2]);
    let report = sandbox.run(&["report", BOTH[0], BOTH[1], "--format", "json"]).json();
    let rows = report["kernels"].as_array().unwrap();
    assert_eq!(rows.len(), 2, "{report:#}");
    for row in rows {
        assert!(row["kernel"] == "stage<float>" && row["registers"].as_u64() > Some(0), "{row:#}");
        assert_eq!((&row["local_memory_bytes"], &row["spill_bytes"]), (&1024.into(), &0.into()));
        assert_eq!(row["occupancy_percent"], 100);
    }
}

#[test]
fn an_instruction_that_one_target_lacks_fails_for_that_one() {
    let text = "__global__ void k() { asm volatile(\"s_waitcnt_vscnt null, 0\"); }";
    let Some(sandbox) = hip(text) else { return };
    let report = sandbox.check(&BOTH);
    let error = report.only("compile-error");
    assert_eq!((error.line, &error.targets[..]), (2, &["gfx90a".to_owned()][..]));
    assert!(skip_note(&sandbox.check(&[])).message.contains("no target is named"));
}

#[test]
fn code_that_only_the_host_s_pass_reads_is_compiled() {
    let Some(sandbox) = hip("#ifndef __HIP_DEVICE_COMPILE__\nint *p = 1.5;\n#endif\n") else {
        return;
    };
    assert_eq!(sandbox.check(&[]).only("compile-error").line, 3);
}

#[test]
fn a_name_from_a_later_release_is_a_skip_and_a_misspelling_an_error() {
    let Some(sandbox) = hip("void f() { hipFromAnotherRelease(); }") else { return };
    assert!(skip_note(&sandbox.check(&[])).message.contains("another release than ROCm"));
    let Some(sandbox) = hip("void f() { (void)hipDeviceSynchronise(); }") else { return };
    let report = sandbox.check(&[]);
    assert_eq!(underlined(&sandbox, report.only("compile-error")), "hipDeviceSynchronise");
}

#[test]
fn hipcc_s_command_is_repeated() {
    let text = "#include <hip/hip_runtime.h>\n__global__ void k(int *p) { int unused; *p = N; }\n";
    let command = "hipcc --offload-arch=gfx1100 -DN=1 -Wall -Werror";
    let Some(sandbox) = built_by("hip", command, &[("k.cpp", text)]) else { return };
    let report = sandbox.check(&[]);
    assert_eq!(underlined(&sandbox, report.only("compile-error")), "unused");
    assert_eq!(report.compiles[0].target.as_deref(), Some("gfx1100"));
}

#[test]
fn cuda_is_not_compiled_for_an_amd_target() {
    let Some(sandbox) = project(&["cuda12"], &[("k.cu", "__global__ void k() {}\n")]) else {
        return;
    };
    let report = sandbox.check(&["--target", "gfx90a", "--require-compile"]);
    assert_builds(&report);
    assert_eq!(report.compiles[0].target, None);
}

#[test]
fn doctor_reports_the_headers_and_the_device_library() {
    let Some(sandbox) = hip("") else { return };
    let report = sandbox.run(&["doctor", "--format", "json"]).json();
    let checks = report["checks"].as_array().unwrap().iter().filter(|it| it["language"] == "hip");
    assert_eq!(Vec::from_iter(checks.map(|it| &it["health"])), ["ok", "ok"], "{report:#}");
}

#[test]
fn a_string_for_hiprtc_is_compiled_with_the_runtime_s_declarations() {
    let text = r#"#include <hip/hiprtc.h>
    void build(hiprtcProgram program) {
        hiprtcCreateProgram(&program, "__global__ void k(int *p) { p[threadIdx.x] = p; }", "k", 0, 0, 0);
        hiprtcCompileProgram(program, 0, nullptr);
    }"#;
    let Some(sandbox) = hip(text) else { return };
    let report = sandbox.check(&[]);
    assert_eq!(underlined(&sandbox, report.only("compile-error")), "p");
}
