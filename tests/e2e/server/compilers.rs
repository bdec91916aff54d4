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
0 "sm_80: N registers, 100% occupancy"
4 "sm_52: 1 error"
4 "sm_80: N registers, 100% occupancy""#;
        assert_eq!(lenses, expected);
        editor.replace("k.cu", "__global__", "\n__global__");
    }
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
