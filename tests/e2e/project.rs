//! Flags, targets and faults that come from build files and host programs.

use crate::support::{Sandbox, toolchains};

const ENERGY: &str = "__global__ void add(double *sum) { atomicAdd(sum, STEP); }\n";
const MAKEFILE: &str = "GPU = -arch=sm_52\nadd.o: add.cu\n\tnvcc $(GPU) -DSTEP=1.0 -c add.cu\n";

/// A host that builds its one kernel with a macro that it computes.
fn host(body: &str) -> String {
    format!(
        "const char *source =\n  \"__kernel void k(__global float *p) {{\\n\"\n  \"  {body}\\n\"\n  \"}}\\n\";\n\
         void build(int n) {{\n  char options[64];\n  sprintf(options, \"-cl-std=CL1.1 -DCOUNT=%d\", n);\n\
         cl_program p = clCreateProgramWithSource(context, 1, &source, 0, 0);\n\
         clBuildProgram(p, 0, 0, options, 0, 0);\nclReleaseProgram(p);\n}}\n"
    )
}

#[test]
fn a_makefile_gives_the_targets() {
    let report = Sandbox::with(&[("Makefile", MAKEFILE), ("add.cu", ENERGY)]).lint(&[]);
    assert_eq!(report.faulty_files(), ["add.cu"]);
    assert_eq!(report.problems()[0].targets, ["sm_52"]);
}

#[test]
fn a_fix_is_written_into_the_string() {
    let project = Sandbox::with(&[("host.c", &host("double x = p[0]; p[1] = x;"))]);
    assert_eq!(project.lint(&[]).only("fp64-pragma-missing").line, 3);
    assert!(project.lint(&["--fix"]).problems().is_empty());
    assert!(project.read("host.c").contains("\"#pragma OPENCL EXTENSION cl_khr_fp64 : enable\\n"));
}

#[test]
fn a_computed_macro_skips_the_compile_and_a_typo_fails_it() {
    let Some(_) = toolchains::require("pocl") else { return };
    let report = Sandbox::with(&[("host.c", &host("p[0] = COUNT;"))]).check(&[]);
    assert!(report.problems().is_empty());
    assert_eq!(report.compiles[0].status, "skipped");
    let report = Sandbox::with(&[("host.c", &host("p[0] = cuont;"))]).check(&[]);
    assert_eq!(report.problems()[0].line, 3);
}

#[test]
fn settings_are_shown_with_their_origins() {
    let project = Sandbox::with(&[("Makefile", MAKEFILE), ("add.cu", ENERGY)]);
    let run = project.run(&["check", "--show-settings", "-DN=2"]).expect_status(0);
    let expected = [
        "add.cu: CUDA",
        "  target          sm_52     Makefile:1",
        "  define          STEP=1.0  Makefile:3",
        "  define          N=2       the command line",
    ];
    assert_eq!(run.stdout.lines().collect::<Vec<_>>(), expected);
}

#[test]
fn init_writes_what_was_found_and_never_overwrites() {
    let project = Sandbox::with(&[("Makefile", MAKEFILE), ("add.cu", ENERGY)]);
    let before = project.lint(&[]).outline();
    project.run(&["init"]).expect_status(0);
    let written = project.read("gpulint.toml");
    assert!(written.contains("\ntargets = [\"sm_52\"]\n"), "{written}");
    assert_eq!(project.lint(&[]).outline(), before);
    assert!(project.run(&["init"]).expect_status(2).stderr.contains("exists already"));
    assert_eq!(project.read("gpulint.toml"), written);
}

#[test]
fn init_lists_the_macros_that_the_host_computes() {
    let project = Sandbox::with(&[("host.c", &host("p[0] = COUNT;"))]);
    project.run(&["init"]).expect_status(0);
    assert!(project.read("gpulint.toml").contains("# defines = [\"COUNT=1\"]"));
}

#[test]
fn arguments_are_checked_where_another_file_builds_the_program() {
    let host = "void run(cl_program program, cl_mem data) {\n\
                cl_kernel kernel = clCreateKernel(program, \"scale\", 0);\n\
                clSetKernelArg(kernel, 1, sizeof(cl_mem), &data);\nclReleaseKernel(kernel);\n}\n";
    let kernel = "__kernel void scale(__global float *data) { data[get_global_id(0)] *= 2; }\n";
    let report = Sandbox::with(&[("src/run.c", host), ("kernels/scale.cl", kernel)]).lint(&[]);
    assert_eq!(report.faulty_files(), ["src/run.c"]);
    assert_eq!(report.problems()[0].line, 3);
}

#[test]
fn a_header_is_judged_by_the_launch_in_its_includer() {
    let kernel =
        "__global__ void k(int *p) {\n  __shared__ int s[4];\n  s[threadIdx.x] = p[0];\n}\n";
    let problems = |threads: u32| {
        let main = format!("#include \"k.cuh\"\nvoid run(int *p) {{ k<<<1, {threads}>>>(p); }}\n");
        Sandbox::with(&[("k.cuh", kernel), ("main.cu", &main)]).lint(&["k.cuh"]).problems().len()
    };
    assert_eq!([4, 64].map(problems), [0, 1]);
}

#[test]
fn a_header_for_nvrtc_may_leave_out_the_specifier() {
    let kernel = "int one() { return 1; }\n__global__ void k(int *p) { *p = one(); }\n";
    let problems = |option: &str| {
        let host = format!("const char *options[] = {{\"{option}\"}};\n");
        Sandbox::with(&[("k.cuh", kernel), ("jit.cpp", &host)]).lint(&[]).problems().len()
    };
    assert_eq!(
        ["--device-as-default-execution-space", "-default-device", "-G"].map(problems),
        [0, 0, 1]
    );
}

#[test]
fn a_header_that_only_cpp_includes_is_not_opencl() {
    let header = ("shared.h", "void f(__global int *p);\n__kernel void k() { int x; f(&x); }\n");
    assert_eq!(Sandbox::with(&[header]).lint(&[]).faulty_files(), ["shared.h"]);
    let host = ("cpu.cpp", "#define __global\n#define __kernel\n#include \"shared.h\"\n");
    assert!(Sandbox::with(&[header, host]).lint(&[]).problems().is_empty());
}

#[test]
fn an_intel_target_has_the_macros_that_icpx_gives_it() {
    let is_seen = |condition: &str, flags: &str| {
        let source = format!(
            "#include <sycl/sycl.hpp>\nint g;\nvoid f(sycl::queue q, int *p) {{ q.single_task([=] {{\n\
             #if {condition}\n*p = g;\n#endif\n}}); }}\n"
        );
        let makefile = format!("a:\n\ticpx -fsycl {flags} a.cpp\n");
        !Sandbox::with(&[("Makefile", &makefile), ("a.cpp", &source)])
            .lint(&[])
            .problems()
            .is_empty()
    };
    let (named, by_device) =
        ("-fsycl-targets=intel_gpu_pvc", "-fsycl-targets=spir64_gen -Xs '-device pvc'");
    assert!(is_seen("__SPIR64__ && __SYCL_TARGET_INTEL_GPU_PVC__", named));
    assert!(is_seen(
        "defined(__SYCL_TARGET_INTEL_GPU_TGLLP__) && !__SYCL_TARGET_INTEL_GPU_TGLLP__",
        named
    ));
    assert!(is_seen("__SPIR64__ && !__SYCL_TARGET_INTEL_GPU_PVC__", by_device));
    assert!(!is_seen("__SPIR64__", "-fsycl-targets=nvidia_gpu_sm_80"));
}

#[test]
fn a_stringified_source_with_a_directive_compiles() {
    let Some(_) = toolchains::require("pocl") else { return };
    let host = "#define TEXT(...) #__VA_ARGS__\nconst char *source = TEXT(\n#define N 4 \\n\n\
                __kernel void k(__global int *p) { p[0] = N; }\n);\n";
    let report = Sandbox::with(&[("host.c", host)]).check(&[]);
    assert_eq!((report.status, &*report.compiles[0].status), (Some(0), "passed"));
}
