//! A build whose whole command is known is repeated as it is.

use super::{
    assert_builds, assert_builds_with, built_by, project, skip_note, underlined, verdicts,
};
use crate::support::Report;

const NVCC: &str = "nvcc -arch=sm_80";
const KERNEL: &str = "__global__ void k() {}\n";

fn check(command: &str, source: &str) -> Option<Report> {
    Some(built_by("cuda12", command, &[("k.cu", source)])?.check(&["k.cu", "--require-compile"]))
}

#[track_caller]
fn assert_fails(report: &Report) {
    assert!(report.compiles.iter().all(|it| it.status == "failed"), "{report:#?}");
    assert_eq!(report.status, Some(1), "{report:#?}");
}

#[test]
fn what_the_command_lacks_is_an_error_and_with_no_command_a_named_guess() {
    let cases = [
        (
            "-DDEBUG",
            "#ifdef DEBUG\n__device__ void trace() {}\n#endif\n__global__ void k() { trace(); }\n",
        ),
        ("-std=c++20", "template <class T> concept Any = true;\n__global__ void k() {}\n"),
        (
            "--extended-lambda",
            "template <class F> __global__ void k(F f) { f(); }\n\
             void run() { k<<<1, 1>>>([] __device__() {}); }\n",
        ),
        (
            "--expt-relaxed-constexpr",
            "constexpr int twice(int n) { return 2 * n; }\n__global__ void k(int *p) { *p = twice(*p); }\n",
        ),
    ];
    for (flag, source) in cases {
        let Some(report) = check(NVCC, source) else { return };
        assert_fails(&report);
        assert_builds(&check(&format!("{NVCC} {flag}"), source).unwrap());
        assert_builds_with(&project(&["cuda12"], &[("k.cu", source)]).unwrap().check(&[]), flag);
    }
}

#[test]
fn a_command_with_no_architecture_gets_nvcc_s_own() {
    let source = "__global__ void k(double *p) { atomicAdd(p, 1.0); }\n";
    let Some(report) = check("nvcc", source) else { return };
    assert_fails(&report);
    assert_builds(&check("nvcc -arch=native", source).unwrap());
}

#[test]
fn a_warning_fails_the_compile_that_the_command_has_it_fail() {
    let in_device = "__global__ void k() { int unused; }\n";
    let Some(report) = check("nvcc -arch=sm_80 -Werror all-warnings", in_device) else { return };
    assert_fails(&report);
    assert_builds(
        &check("nvcc -arch=sm_80 -Werror=all-warnings -diag-suppress 177", in_device).unwrap(),
    );
    let in_host = "bool less(int a, unsigned b) { return a < b; }\n";
    assert_fails(&check("nvcc -arch=sm_80 -Xcompiler -Wall,-Werror", in_host).unwrap());

    let header = "inline bool less(int a, unsigned b) { return a < b; }\n";
    let files = [("k.cu", "#include <theirs.h>\n"), ("vendor/theirs.h", header)];
    let command = "nvcc -arch=sm_80 -Xcompiler=-Wall,-Werror -isystem vendor";
    assert_builds(&built_by("cuda12", command, &files).unwrap().check(&["k.cu"]));
}

#[test]
fn icpx_s_warnings_are_errors_under_werror() {
    let source = "#include <sycl/sycl.hpp>\nvoid f() { int unused; }\n";
    let command = "icpx -fsycl -fsycl-targets=nvidia_gpu_sm_80 -Wall -Werror";
    let Some(sandbox) = built_by("sycl", command, &[("k.cpp", source)]) else { return };
    assert_eq!(underlined(&sandbox, sandbox.check(&["k.cpp"]).only("compile-error")), "unused");
}

#[test]
fn a_utf16_source_reaches_the_compiler_as_it_is_saved() {
    let Some(sandbox) = built_by("cuda12", NVCC, &[("k.cu", "")]) else { return };
    let text = format!("\u{feff}{KERNEL}");
    sandbox.write("k.cu", Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes)));
    assert!(sandbox.check(&["k.cu"]).only("compile-error").message.contains("UTF-16"));
    std::fs::remove_file(sandbox.path("compile_commands.json")).unwrap();
    assert_builds_with(&sandbox.check(&["k.cu"]), "UTF-16");
}

#[test]
fn a_header_on_the_include_path_hides_the_system_s() {
    let files =
        [("k.cu", "#include <cstring>\n"), ("include/string.h", "#pragma once\nstruct text {};\n")];
    let Some(sandbox) = built_by("cuda12", "nvcc -arch=sm_80 -Iinclude", &files) else { return };
    assert!(sandbox.check(&["k.cu"]).only("compile-error").message.contains("`string.h` hides"));
    sandbox.write("include/string.h", "#pragma once\n#include_next <string.h>\n");
    assert_builds(&sandbox.check(&["k.cu"]));
}

#[test]
fn an_undefined_name_is_an_error_and_a_forced_include_defines_it() {
    let source = "__global__ void k(float *p) { p[TILE] = FLT_MAX; }\n";
    let Some(report) = check(NVCC, source) else { return };
    assert_eq!(report.of_rule("compile-error").len(), 2, "{report:#?}");
    assert_builds(&check("nvcc -arch=sm_80 -DTILE=1 -include cfloat", source).unwrap());
}

#[test]
fn a_misspelt_include_is_an_error_and_a_missing_library_a_skip() {
    let check = |include: &str| {
        let source = format!("#include {include}\n{KERNEL}");
        let files = [("k.cu", &*source), ("helpers.h", ""), ("include/shapes.h", "")];
        Some(built_by("cuda12", NVCC, &files)?.check(&["k.cu"]))
    };
    let helps = [
        ("\"helprs.h\"", "`helpers.h`"),
        ("<vectro>", "`vector`"),
        ("<thurst/sort.h>", "`thrust/sort.h`"),
        ("\"shapes.h\"", "add `-I"),
    ];
    for (include, help) in helps {
        let Some(report) = check(include) else { return };
        assert!(report.only("compile-error").help.as_ref().unwrap().contains(help), "{report:#?}");
    }
    for library in ["<cutlass/cutlass.h>", "\"hdf5.h\""] {
        skip_note(&check(library).unwrap());
    }
}

#[test]
fn host_code_is_compiled_although_it_launches_nothing() {
    let source = "__device__ int one() { return 1; }\nint two() { return 2 * one(); }\n";
    let Some(sandbox) = project(&["cuda12"], &[("k.cu", source)]) else { return };
    assert_eq!(verdicts(&sandbox.check(&[])), ["nvcc failed"]);
}
