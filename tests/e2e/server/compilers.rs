//! The real compilers' findings, which arrive after the static ones.

use super::*;
use crate::support::{Editor, toolchains};
use serde_json::json;

const KERNEL: &str = "\
__global__ void square(float *values) {
    float value = values[threadIdx.x];
    values[threadIdx.x] = value * value;
}
";

fn expect_error_until_mended(editor: &mut Editor, name: &str, compiler: &str) {
    editor.open(name);
    editor.replace(name, "* value", "* /* 🙂 */ valeu");
    assert!(editor.diagnostics(name).iter().all(|it| it["code"] != "compile-error"));
    let error = editor.finding(name, "compile-error");
    assert_eq!(error["data"]["source"], format!("compiler:{compiler}"));
    assert_eq!((editor.covered(name, &error["range"]), line_of(&error)), ("valeu", 3));

    editor.replace(name, "valeu", "value");
    assert!(!editor.diagnostics(name).iter().any(is_problem), "an error outlived its text");
    assert_eq!(editor.settled(name)["compiles"][0]["status"], "passed");
}

#[test]
fn an_opencl_runtime_s_error_arrives_on_its_line_with_progress() {
    let Some(_) = toolchains::require("pocl") else { return };
    let project = Sandbox::with(&[("k.cl", FLOAT_KERNEL)]);
    let mut editor = Editor::start(&project, json!({}));
    expect_error_until_mended(&mut editor, "k.cl", "opencl");
    let step = |message: &Value| message["params"]["value"]["kind"].as_str().map(String::from);
    while editor.heard.iter().filter_map(step).all(|step| step != "end") {
        editor.receive();
    }
    assert_eq!(editor.heard.iter().find_map(step).unwrap(), "begin");
}

#[test]
fn nvrtc_s_error_arrives_on_its_line() {
    let Some(cuda) = toolchains::require("cuda12") else { return };
    let library = cuda.prefix().join("lib/libnvrtc.so.12");
    let project = Sandbox::with(&[("k.cu", KERNEL)]).env("GPULINT_NVRTC", library).env("PATH", "");
    expect_error_until_mended(&mut Editor::start(&project, json!({})), "k.cu", "nvrtc");
}

#[test]
fn a_compiler_reads_a_header_s_unsaved_text() {
    let Some(_) = toolchains::require("pocl") else { return };
    let kernel = format!("// Squares.\n#include \"h.h\"\n{FLOAT_KERNEL}");
    let project = Sandbox::with(&[("k.cl", &kernel), ("h.h", "\nint one(void) { return 1; }\n")]);
    let mut editor = Editor::start(&project, json!({}));
    editor.open("k.cl");
    editor.open("h.h");
    editor.replace("h.h", "1;", "1 +;");
    assert_eq!(line_of(&editor.finding("h.h", "compile-error")), 2);
    let echo = editor.finding("k.cl", "compile-error");
    assert_eq!(line_of(&echo), 2);
}

#[test]
fn an_edit_cancels_a_compile_that_would_never_end() {
    let Some(_) = toolchains::require("pocl") else { return };
    let project =
        Sandbox::with(&[("gpulint.toml", "compile-timeout = 3600"), ("k.cl", FLOAT_KERNEL)]);
    let mut editor = Editor::start(&project, json!({ "compileDelay": 0 }));
    let endless = "#pragma clang __debug overflow_stack\n";
    editor.open_text("k.cl", "opencl", &format!("{endless}{FLOAT_KERNEL}"));
    while editor.receive()["method"] != "$/progress" {}
    editor.replace("k.cl", endless, "");
    assert_eq!(editor.settled("k.cl")["compiles"][0]["status"], "passed");
}

#[test]
fn saving_starts_the_compilers_without_their_delay() {
    let Some(_) = toolchains::require("pocl") else { return };
    let project = Sandbox::with(&[("k.cl", FLOAT_KERNEL)]);
    let mut editor = Editor::start(&project, json!({ "compileDelay": 3_600_000 }));
    editor.open("k.cl");
    editor.settled("k.cl");
    editor.replace("k.cl", "* value", "* valeu");
    editor.notify("textDocument/didSave", editor.document("k.cl"));
    editor.finding("k.cl", "compile-error");
}

#[test]
fn a_kernel_shows_its_registers_and_keeps_them_while_the_user_types() {
    let Some(cuda) = toolchains::require("cuda12") else { return };
    let atomic = "__global__ void add(double *sum) { atomicAdd(sum, 1.0); }\n";
    let files = [
        ("gpulint.toml", "targets = [\"sm_52\", \"sm_80\"]"),
        ("k.cu", &format!("{KERNEL}{atomic}")),
    ];
    let project = Sandbox::with(&files).env("PATH", cuda.search_path());
    let mut editor = Editor::start(&project, json!({ "compileDelay": 3_600_000 }));
    editor.open("k.cu");
    editor.settled("k.cu");
    let registers = regex::Regex::new(r"\d+ reg").unwrap();
    for first_line in [1, 2] {
        let lenses = editor.request("textDocument/codeLens", editor.document("k.cu"));
        let describe =
            |lens: &Value| format!("{} {}", line_of(lens) - first_line, lens["command"]["title"]);
        let lenses: Vec<_> = lenses.as_array().unwrap().iter().map(describe).collect();
        let lenses = registers.replace_all(&lenses.join("\n"), "N reg").into_owned();
        let expected = r#"0 "sm_52: the file does not build"
0 "sm_80: N registers, up to 100% occupancy"
4 "sm_52: 1 error"
4 "sm_80: N registers, up to 100% occupancy""#;
        assert_eq!(lenses, expected);
        editor.replace("k.cu", "__global__", "\n__global__");
    }
}

fn compile_errors(editor: &mut Editor, name: &str) -> Vec<(u64, String)> {
    let errors = editor.diagnostics(name).into_iter().filter(|it| it["code"] == "compile-error");
    errors.map(|it| (line_of(&it), editor.covered(name, &it["range"]).to_owned())).collect()
}

#[test]
fn a_compiler_s_errors_move_with_the_text_until_their_line_changes() {
    let Some(_) = toolchains::require("pocl") else { return };
    let faulty =
        FLOAT_KERNEL.replace("* value", "* valeu").replacen("get_global_id(0)", "missing", 1);
    let project = Sandbox::with(&[("k.cl", &faulty)]);
    let mut editor = Editor::start(&project, json!({ "compileDelay": 3_600_000 }));
    editor.open("k.cl");
    editor.settled("k.cl");
    editor.replace("k.cl", "__kernel", "// 🙂\n\n__kernel");
    assert_eq!(compile_errors(&mut editor, "k.cl"), [(4, "missing".into()), (5, "valeu".into())]);
    editor.replace("k.cl", "float value =", "const float value =");
    assert_eq!(compile_errors(&mut editor, "k.cl"), [(5, "valeu".into())]);

    let error = editor.finding("k.cl", "compile-error");
    editor.act("k.cl", &error, "Change to `value`");
    assert!(editor.text("k.cl").contains("value * value;"));
    assert_eq!(compile_errors(&mut editor, "k.cl"), []);
}

#[test]
fn a_misspelt_built_in_gets_a_fix() {
    let Some(cuda) = toolchains::require("cuda12") else { return };
    let text = "__global__ void k(int *p) { __syncthread(); p[thredIdx.x] = unheard_of; }\n\
                void f(int *p) { cudaMaloc(&p, 4); }\n";
    let project = Sandbox::with(&[("k.cu", text)]).env("PATH", cuda.search_path());
    let report = project.check(&[]);
    let helps: Vec<_> = report.of_rule("compile-error").iter().map(|it| it.help.clone()).collect();
    let meant = [Some("__syncthreads"), Some("threadIdx"), None, Some("cudaMalloc")];
    assert_eq!(helps, meant.map(|name| name.map(|it| format!("did you mean `{it}`?"))));
    let mut editor = Editor::start(&project, json!({}));
    editor.open("k.cu");
    let error = editor.finding("k.cu", "compile-error");
    editor.act("k.cu", &error, "Change to `__syncthreads`");
    assert!(editor.text("k.cu").contains("{ __syncthreads();"));
}

#[test]
fn an_include_that_is_not_closed_is_an_error_and_no_missing_header() {
    let Some(cuda) = toolchains::require("cuda12") else { return };
    let text = format!("#include <cuda_run\n{KERNEL}");
    let report = Sandbox::with(&[("k.cu", &text)]).env("PATH", cuda.search_path()).check(&[]);
    assert_eq!(report.outline(), ["k.cu:1 compile-error"]);
}

#[test]
fn the_report_is_of_the_unsaved_text() {
    let Some(cuda) = toolchains::require("cuda12") else { return };
    let source = "#include \"size.h\"\n__global__ void k(int *p) { p[threadIdx.x] = 1; }\n\
                  void run(int *p) { k<<<1, THREADS>>>(p); }\n";
    let files = [
        ("gpulint.toml", "targets = [\"a100\"]"),
        ("k.cu", source),
        ("size.h", "#define THREADS 256\n"),
    ];
    let project = Sandbox::with(&files).env("PATH", cuda.search_path());
    let mut editor = Editor::linting(&project);
    editor.open("k.cu");
    editor.open("size.h");
    editor.replace("size.h", "256", "32");
    let report = editor.request("gpulint/report", json!({ "uri": editor.uri("k.cu") }));
    let kernel = &report["kernels"][0];
    assert_eq!(
        (&report["targets"], &kernel["name"], line_of(&kernel["location"])),
        (&json!(["sm_80"]), &json!("k"), 2)
    );
    assert_eq!(kernel["cells"][0][1], "50% occupancy (limited by block size)");
    assert_eq!(report["notes"][0]["text"], "sm_80: `k` would reach 100% with 64 threads per block");
}

#[test]
fn an_editor_without_lenses_gets_hints() {
    let project = project_lacking_fp64();
    let mut editor = Editor::minimal(&project);
    editor.open("k.cl");
    let mut params = editor.document("k.cl");
    params["range"] =
        json!({ "start": { "line": 0, "character": 0 }, "end": { "line": 9, "character": 0 } });
    assert_eq!(
        editor.request("textDocument/inlayHint", params)[0]["label"],
        "intel-tgllp: 1 error"
    );
}

#[test]
fn a_compiler_s_errors_outlast_new_indentation_and_a_half_typed_include() {
    let Some(cuda) = toolchains::require("cuda12") else { return };
    let text = "\n__global__ void k(int *p) { *p = nope; }\n";
    let project = Sandbox::with(&[("k.cu", text)]).env("PATH", cuda.search_path());
    let mut editor = Editor::start(&project, json!({ "compileDelay": 0 }));
    editor.open("k.cu");
    editor.settled("k.cu");
    editor.replace("k.cu", "__global__", "\t  __global__");
    assert_eq!(compile_errors(&mut editor, "k.cu"), [(2, "nope".into())]);
    editor.splice("k.cu", 0..0, "#include \"he\"");
    editor.settled("k.cu");
    assert_eq!(compile_errors(&mut editor, "k.cu"), [(2, "nope".into())]);
    editor.notify("textDocument/didSave", editor.document("k.cu"));
    editor.diagnostics_where("k.cu", |all| all.iter().any(|it| line_of(it) == 1));
}

#[test]
fn a_header_that_is_opened_alone_shows_its_undeclared_names() {
    let Some(cuda) = toolchains::require("cuda12") else { return };
    let header = "#pragma once\n__device__ real twice(real x) { return 2 * y; }\n";
    let files = [("k.cu", "typedef float real;\n#include \"k.cuh\"\n"), ("k.cuh", header)];
    let project = Sandbox::with(&files).env("PATH", cuda.search_path());
    let mut editor = Editor::start(&project, json!({}));
    editor.open("k.cuh");
    editor.settled("k.cuh");
    assert_eq!(compile_errors(&mut editor, "k.cuh"), [(2, "y".into())]);
}

#[test]
fn a_misspelt_member_of_sycl_gets_a_fix() {
    let Some(sycl) = toolchains::require("sycl") else { return };
    let text = "#include <sycl/sycl.hpp>
        void run(sycl::queue q, int *p) { q.parallel_for(sycl::nd_range<1>(64, 64), [=](sycl::nd_item<1> it) {
            p[it.get_gobal_id(0)] = 1; sycl::group_barier(it.get_group()); }); }";
    let project = Sandbox::with(&[("k.cpp", text)]).env("PATH", sycl.search_path());
    let fixed = project.run(&["check", "--diff", "--unsafe-fixes"]).stdout;
    assert!(fixed.contains("p[it.get_global_id(0)] = 1; sycl::group_barrier("), "{fixed}");
}

#[test]
fn a_source_that_only_includes_a_runtime_gets_its_completions() {
    let runtimes = [
        ("a.cpp", "cuda_runtime.h", "cudaMal"),
        ("b.cpp", "hip/hip_runtime.h", "hipMal"),
        ("c.c", "CL/cl.h", "clFini"),
    ];
    for (name, header, typed) in runtimes {
        let project =
            Sandbox::with(&[(name, &format!("#include <{header}>\nvoid run() {{ {typed} }}\n"))]);
        let mut editor = Editor::linting(&project);
        editor.open(name);
        let items =
            editor.request("textDocument/completion", editor.at(name, &format!("{typed}|")));
        assert!(
            items
                .to_string()
                .contains(&format!("\"{typed}{}\"", if name == "c.c" { "sh" } else { "loc" })),
            "{name}"
        );
    }
}
