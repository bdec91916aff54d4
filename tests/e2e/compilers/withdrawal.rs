//! A static error that says "will not build", against a compile that passes.

use super::{assert_builds, project, verdicts};

/// Only the compiler has this macro, so the rules read the other branch.
fn misread(macro_name: &str, right: &str, wrong: &str) -> String {
    format!("#ifdef {macro_name}\n{right}\n#else\n{wrong}\n#endif\n")
}

#[test]
fn a_plugin_s_error_is_withdrawn_for_the_targets_that_build() {
    let call = "*p = __reduce_add_sync(~0u, *p);";
    let body = misread("__GLIBC__", &format!("#if __CUDA_ARCH__ == 700\n{call}\n#endif"), call);
    let source = format!("#include <stdint.h>\n__global__ void k(int *p) {{\n{body}}}\n");
    let Some(sandbox) = project(&["cuda12"], &[("k.cu", &source)]) else { return };
    let (rule, targets) = ("unsupported-architecture", ["--target", "sm_70,sm_75"]);
    assert_eq!(sandbox.lint(&targets).only(rule).targets, ["sm_70", "sm_75"]);
    assert_eq!(sandbox.check(&targets).only(rule).targets, ["sm_70"]);
}

#[test]
fn a_core_rule_s_error_is_withdrawn() {
    let flags = misread("__clang__", "struct flags { int on; };", "struct flags { int on : 1; };");
    let source = format!("{flags}kernel void k() {{ struct flags f; }}\n");
    let Some(sandbox) = project(&["pocl"], &[("k.cl", &source)]) else { return };
    sandbox.lint(&[]).only("bit-field-in-opencl");
    assert_builds(&sandbox.check(&[]));
}

#[test]
fn a_fault_of_running_stands_as_does_one_that_only_another_compiler_would_see() {
    let files = [
        ("launch.cu", "__global__ void k() {}\nvoid run() { k<<<1, 4096>>>(); }\n"),
        ("removed.cu", "void wait() { cudaThreadSynchronize(); }\n"),
        ("long.cl", "kernel void k(global long *p) { *p = 1; }\n"),
    ];
    let Some(sandbox) = project(&["cuda12", "clang"], &files) else { return };
    let report = sandbox.check(&["--target", "embedded-1.2", "--cuda-toolkit", "13.2"]);
    assert_eq!(verdicts(&report), ["nvcc passed", "clang passed", "nvcc passed"]);
    let rules: Vec<_> = report.problems().iter().map(|it| it.rule.as_str()).collect();
    assert_eq!(rules, ["group-size-over-limit", "int64-unsupported", "removed-cuda-api"]);
}
