//! No error or warning rests on a guess about the build's macros.

use crate::support::{Report, Sandbox, toolchains};

const MARKED: &str = "#if defined(ON_GPU) || defined(__HIPCC__)\n#define BOTH __host__ __device__\n\
                      #else\n#define BOTH\n#endif\nBOTH inline int one() { return 1; }\n\
                      inline int two() { return 2; }\n";

/// A kernel that makes a call, in a project with some other files.
fn calling(call: &str, files: &[(&str, &str)]) -> Sandbox {
    let kernel = format!("#include \"marked.h\"\n__global__ void k(int *p) {{ *p = {call}; }}\n");
    let project = Sandbox::with(&[("marked.h", MARKED), ("k.cu", &kernel)]);
    files.iter().for_each(|(name, text)| _ = project.write(name, text));
    project
}

fn counts(report: &Report) -> (usize, usize) {
    (report.problems().len(), report.of_rule("depends-on-macro").len())
}

#[test]
fn an_error_needs_the_builds_macros_to_be_known() {
    let found = |files: &[(&str, &str)]| counts(&calling("one()", files).lint(&[]));
    assert_eq!(found(&[]), (0, 1));
    assert_eq!(found(&[("Makefile", "k:\n\tnvcc $(shell cat flags) k.cu\n")]), (0, 1));
    assert_eq!(found(&[("Makefile", "k:\n\tnvcc k.cu\n")]), (1, 0));
    assert_eq!(found(&[("Makefile", "k:\n\tnvcc -DON_GPU k.cu\n")]), (0, 0));
}

#[test]
fn an_error_is_held_back_among_many_options() {
    let options: Vec<_> = (0..12).map(|index| format!("OPTION_{index}")).collect();
    let uses: String =
        options.iter().map(|it| format!("#ifdef {it}\n*p += 1;\n#endif\n")).collect();
    let kernel =
        format!("#include \"marked.h\"\n__global__ void k(int *p) {{\n{uses}*p = one(); }}\n");
    let script = format!("nvcc $(pick ON_GPU {}) k.cu\n", options.join(" "));
    assert_eq!(
        counts(&calling("0", &[("k.cu", &kernel), ("build.sh", &script)]).lint(&[])),
        (0, 1)
    );
}

#[test]
fn so_does_a_warning_that_a_call_would_make_an_error() {
    let unused = "#include \"marked.h\"\n__device__ inline int f() { return one() + two(); }\n";
    let report = calling("0", &[("k.cu", unused)]).lint(&[]);
    assert_eq!(counts(&report), (1, 1));
    assert!(report.problems()[0].message.contains("`two`"));
}

#[test]
fn a_header_that_was_not_read_may_replace_a_default_specifier() {
    let header = |first: &str| {
        format!(
            "{first}\n#ifndef SIDE\n#define SIDE\n#endif\n#define HELPER SIDE\nint zero();\nHELPER int one() {{ return 1; }}\n"
        )
    };
    let found =
        |first| calling("one()", &[("marked.h", &header(first))]).lint(&[]).problems().len();
    assert_eq!(found("#include <generated/setup.hpp>"), 0);
    assert_eq!(found(""), 1);
}

#[test]
fn a_placeholder_beside_an_error_directive_is_no_size() {
    let sizes = "#if CAPABILITY >= 700\n#define ARCH 7\n#endif\n\
                 #if ARCH == 7\n#define THREADS 256\n#else\n#define THREADS 99999\n#error unknown\n#endif\n";
    let source = format!(
        "#include \"sizes.h\"\n__global__ void k() {{}}\nvoid run() {{ const dim3 block(THREADS);{}k<<<1, block>>>(); }}\n",
        "\n".repeat(60)
    );
    let report = Sandbox::with(&[("sizes.h", sizes), ("k.cu", &source)]).lint(&[]);
    assert!(report.of_rule("group-size-over-limit").is_empty());
}

#[test]
fn an_error_that_holds_either_way_stands() {
    let report = calling("one() + two()", &[]).lint(&[]);
    assert_eq!(counts(&report), (1, 1));
    assert!(report.problems()[0].message.contains("`two`"));
}

#[test]
fn a_macro_is_followed_through_others_and_into_nested_conditions() {
    for start in [
        "#ifdef A\n#define ON_GPU\n#endif\n",
        "#ifdef A\n#if B == 3\n#define ON_GPU\n#endif\n#endif\n",
        "#ifdef A\n#include \"on.h\"\n#endif\n",
    ] {
        let files = [("marked.h", &*format!("{start}{MARKED}")), ("on.h", "#define ON_GPU\n")];
        assert_eq!(counts(&calling("one()", &files).lint(&[])), (0, 1), "{start}");
    }
}

#[test]
fn a_header_that_the_build_writes_is_read_or_else_counts_as_unknown() {
    let found = |statements: &str| {
        let lists = format!(
            "project(p CUDA)\n{statements}\nadd_library(k k.cu)\n\
             target_include_directories(k PRIVATE ${{CMAKE_CURRENT_BINARY_DIR}})\n"
        );
        let files = [
            ("CMakeLists.txt", &*lists),
            ("marked.h", &format!("#include <config.h>\n{MARKED}")),
            ("template.txt", "#cmakedefine ON_GPU\n"),
        ];
        counts(&calling("one()", &files).lint(&[]))
    };
    assert_eq!(found("option(ON_GPU \"\" ON)\nconfigure_file(template.txt config.h)"), (0, 0));
    assert_eq!(found("option(ON_GPU \"\" OFF)\nconfigure_file(template.txt config.h)"), (1, 0));
    assert_eq!(found("find_path(ON_GPU cuda.h)\nconfigure_file(template.txt config.h)"), (0, 1));
    assert_eq!(found("file(WRITE ${CMAKE_BINARY_DIR}/config.h \"#define ON_GPU\\n\")"), (0, 0));
    assert_eq!(found("add_custom_command(OUTPUT config.h COMMAND probe)"), (0, 1));
}

#[test]
fn a_warning_is_held_back_where_a_script_may_define_the_macro() {
    let kernel = "#ifdef WIDE\nconstexpr int n = 64;\n#else\nconstexpr int n = 4;\n#endif\n\
                  __global__ void k(int *p) { int a[n] = {}; *p = a[8]; }\n";
    let found =
        |script: (&str, &str)| counts(&Sandbox::with(&[("k.cu", kernel), script]).lint(&[]));
    assert_eq!(found(("build.sh", "nvcc -DWIDE k.cu")), (0, 1));
    assert_eq!(found(("build.sh", "nvcc k.cu")), (1, 0));
}

#[test]
fn a_build_without_the_kernel_s_macros_holds_nothing_back() {
    let kernel = "#ifndef HOST_ONLY\n#define EACH(i) for (int i = 0; i < 8; i++)\n#endif\n\
                  __global__ void k(int *p) { int a[4] = {}; EACH(i) { p[i] = a[i]; } }\n";
    let project = Sandbox::with(&[("k.cu", kernel), ("build.sh", "nvcc -DHOST_ONLY k.cu")]);
    assert_eq!(counts(&project.lint(&[])), (1, 0));
}

#[test]
fn code_behind_an_option_is_reported_only_where_a_build_may_have_it() {
    let kernel = "#ifdef DEEP\n#define LAYERS 3\n#endif\n#ifndef LAYERS\n#define LAYERS 1\n#endif\n#if USE_MPI\n\
                  __global__ void k(int *p) { int a[LAYERS] = {}; *p = a[2]; }\n#endif\n";
    let found = |condition: &str, macros: &str| {
        let lists = format!(
            "project(p CUDA)\nfind_package(MPI)\nadd_library(k k.cu)\nif({condition})\n\
             target_compile_definitions(k PRIVATE {macros})\nendif()\n"
        );
        Sandbox::with(&[("k.cu", kernel), ("CMakeLists.txt", &lists)]).lint(&[])
    };
    assert_eq!(counts(&found("OFF", "USE_MPI")), (0, 1));
    assert_eq!(counts(&found("MPI_FOUND", "USE_MPI LAYERS=3")), (0, 1));
    assert_eq!(counts(&found("MPI_FOUND", "USE_MPI")), (1, 0));
    assert_eq!(counts(&Sandbox::with(&[("k.cu", kernel)]).lint(&[])), (0, 1));
    let alone = Sandbox::with(&[("k.cu", kernel.split_once("#endif\n").unwrap().1)]);
    let run = alone.run(&["check", "--no-compile"]).expect_status(1);
    assert!(run.stdout.contains("checked with `USE_MPI` defined"), "{}", run.stdout);
}

#[test]
fn the_compiler_is_not_blamed_for_the_guess_either() {
    let Some(cuda) = toolchains::require("cuda12") else { return };
    let report = calling("one()", &[]).env("PATH", cuda.search_path()).check(&["k.cu"]);
    assert_eq!(report.status, Some(0), "{:?}", report.outline());
}

#[test]
fn the_compiler_gets_the_headers_that_the_build_writes() {
    let Some(cuda) = toolchains::require("cuda12") else { return };
    let lists = "project(p CUDA)\nset(GPU 1)\nconfigure_file(c.in out/config.h)\nadd_library(k k.cu)\n\
                 include_directories(${PROJECT_BINARY_DIR})\n";
    let files = [
        ("CMakeLists.txt", lists),
        ("marked.h", &format!("#include \"out/config.h\"\n{MARKED}")),
        ("c.in", "#if @GPU@\n#define ON_GPU\n#endif\n"),
    ];
    let report = calling("one()", &files).env("PATH", cuda.search_path()).check(&["k.cu"]);
    assert_eq!((report.status, &*report.compiles[0].status), (Some(0), "passed"));
}

#[test]
fn a_calling_makefile_or_an_unread_folder_may_define_a_macro() {
    let top = "export FLAGS = -DON_GPU\nall:\n\t$(MAKE) -C src\n";
    let below = ("src/Makefile", "FLAGS += -O2\nk:\n\tnvcc $(FLAGS) k.cu -o k\n");
    let project = calling("one()", &[("Makefile", top), below]);
    std::fs::rename(project.path("k.cu"), project.path("src/k.cu")).unwrap();
    assert_eq!(counts(&project.lint(&[])), (0, 1));
    let lists = "project(p CUDA)\nadd_subdirectory(absent)\nadd_library(k k.cu)\ntarget_link_libraries(k core)\n";
    assert_eq!(counts(&calling("one()", &[("CMakeLists.txt", lists)]).lint(&[])), (0, 1));
}

#[test]
fn a_header_behind_an_option_is_not_judged_without_the_options_other_macros() {
    let source = "#ifdef DEEP\n#define N 4\n#else\n#define N 1\n#endif\n#ifdef MPI\n#include \"halo.cuh\"\n#endif\n";
    let project = Sandbox::with(&[
        ("Makefile", "F =\nifdef MPI\nF += -DMPI -DDEEP\nendif\nk:\n\tnvcc $(F) k.cu\n"),
        ("k.cu", source),
        ("halo.cuh", "__global__ void k(int *p) { int a[N] = {}; *p = a[2]; }\n"),
    ]);
    assert_eq!(counts(&project.lint(&[])), (0, 1));
}

#[test]
fn a_build_for_the_cpu_holds_no_kernel_s_finding_back() {
    let kernel = "#include \"absent.h\"\n#ifdef ON_CPU\n#define ENTRY\n#else\n#define ENTRY kernel\n#endif\n\
                  ENTRY void k(global int *p) { int w[4]; for (int i = 0; i <= 4; i++) w[i] = p[i]; *p = w[*p]; }\n";
    assert_eq!(counts(&Sandbox::with(&[("k.cl", kernel)]).lint(&[])), (1, 0));
}
