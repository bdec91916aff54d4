//! Hover, completion and signature help, in each language.

use super::*;
use crate::support::Editor;
use serde_json::json;

const OPENCL: &str = "\
#define TWICE(x) ((x) + (x))
__kernel void blend(__global float4 *pixels) {
    /* 🙂 */ float4 pixel = pixels[get_global_id(0)];
    pixels[get_global_id(0)] = mix(pixel, TWICE(pixel), 0.5f);
}
";
const CUDA: &str = "__global__ void add(double *sum) { atomicAdd(sum, 1.0); }\n";
const SYCL: &str = "\
#include <sycl/sycl.hpp>
void run(sycl::queue &queue, float *values) {
    queue.parallel_for(sycl::nd_range<1>(64, 8), [=](sycl::nd_item<1> item) {
        values[item.get_global_id(0)] = 0.0f;
    });
}
";

fn start() -> (Sandbox, Editor) {
    let targets = "targets = [\"sm_52\", \"sm_80\", \"intel-tgllp\"]";
    let files = [("gpulint.toml", targets), ("k.cl", OPENCL), ("k.cu", CUDA), ("k.cpp", SYCL)];
    let project = Sandbox::with(&files);
    let mut editor = Editor::linting(&project);
    files[1..].iter().for_each(|(name, _)| editor.open(name));
    (project, editor)
}

fn labels(editor: &mut Editor, name: &str, marked: &str) -> Vec<String> {
    let items = editor.request("textDocument/completion", editor.at(name, marked));
    items.as_array().unwrap().iter().map(|item| item["label"].as_str().unwrap().into()).collect()
}

#[test]
fn hover_explains_built_ins_macros_and_kernels() {
    let (_project, mut editor) = start();
    let cases = [
        ("k.cl", "get_glo|bal_id", "get_global_id", "size_t get_global_id("),
        ("k.cl", "TW|ICE(pixel", "TWICE", "(pixel)"),
        ("k.cu", "atomic|Add", "atomicAdd", "sm_52"),
        ("k.cu", "a|dd(", "add", "| sm_52 | 1 error |\n| sm_80 | not compiled |"),
        ("k.cpp", "get_glo|bal_id", "get_global_id", "get_global_id("),
    ];
    for (name, marked, word, expected) in cases {
        let hover = editor.request("textDocument/hover", editor.at(name, marked));
        assert!(hover["contents"]["value"].as_str().unwrap().contains(expected), "{hover}");
        assert_eq!(editor.covered(name, &hover["range"]), word);
    }
}

#[test]
fn completion_reads_the_text_that_was_typed_just_before() {
    let (_project, mut editor) = start();
    let cases = [
        ("k.cl", "    pixels[get", "    pixel.|\n", "xyz"),
        ("k.cl", "    pixels[get", "    get_lo|\n", "get_local_id"),
        ("k.cl", "    pixels[get", "    pix|\n", "pixel"),
        ("k.cl", "__kernel", "#pragma OPENCL EXTENSION cl_|\n", "cl_khr_fp16"),
        ("k.cl", "__kernel", "// gpulint: ignore[|\n", FP64_RULE),
        ("k.cu", "atomicAdd", "threadIdx.|\n", "x"),
        ("k.cpp", "values[item", "item.|\n", "get_local_id"),
    ];
    for (name, before, marked, expected) in cases {
        let typed = marked.replace('|', "") + before;
        editor.replace(name, before, &typed);
        let labels = labels(&mut editor, name, &format!("{marked}{before}"));
        assert!(labels.iter().any(|label| label == expected), "{marked}: {labels:?}");
        editor.replace(name, &typed, before);
    }
}

#[test]
fn signature_help_marks_the_argument_at_the_cursor() {
    let (_project, mut editor) = start();
    let help =
        editor.request("textDocument/signatureHelp", editor.at("k.cl", "TWICE(pixel), |0.5f"));
    assert!(help["signatures"][0]["label"].as_str().unwrap().contains("mix("), "{help}");
    assert_eq!(help["activeParameter"], 2);
    assert_eq!(help["signatures"][0]["parameters"].as_array().unwrap().len(), 3);
}

#[test]
fn nothing_is_said_on_cpp_with_no_gpu_code() {
    let code = "int twice(int x) { return x + x; }\n#if 0\nint unused;\n#endif\nint main() { return twice(1.0); }\n";
    let project = Sandbox::with(&[("gpulint.toml", WITHOUT_FP64), ("main.cpp", code)]);
    let mut editor = Editor::minimal(&project);
    editor.open("main.cpp");
    assert_eq!(editor.diagnostics("main.cpp"), [] as [Value; 0]);
    let mut params = editor.at("main.cpp", "return tw|ice(1");
    params["context"] =
        json!({ "includeDeclaration": true, "triggerKind": 1, "isRetrigger": false });
    params["newName"] = json!("double_it");
    for method in
        "hover completion signatureHelp definition references rename documentSymbol codeLens"
            .split(' ')
    {
        let answer = editor.request(&format!("textDocument/{method}"), params.clone());
        assert!(answer.is_null() || answer == json!([]), "{method}: {answer}");
    }
    assert_eq!(editor.request("workspace/symbol", json!({ "query": "twice" })), json!([]));
}

#[test]
fn a_script_is_answered_inside_its_kernels_and_nowhere_else() {
    let script = "import pyopencl\ncode = f'''\nkernel void k(global int *out) {{\n  out[get_global_id(0)] = {2 + 2};\n}}'''\npyopencl.Program(context, code).build()\n";
    let project = Sandbox::with(&[("k.py", script)]);
    let mut editor = Editor::linting(&project);
    editor.open("k.py");
    let hover = editor.request("textDocument/hover", editor.at("k.py", "get_glo|bal_id"));
    assert_eq!(editor.covered("k.py", &hover["range"]), "get_global_id");
    assert!(labels(&mut editor, "k.py", "get_|global_id").contains(&"get_local_id".to_owned()));
    for method in ["hover", "completion", "definition", "prepareRename"] {
        let answer =
            editor.request(&format!("textDocument/{method}"), editor.at("k.py", "con|text"));
        assert!(answer.is_null() || answer == json!([]), "{method}: {answer}");
    }
}

fn lens_titles(editor: &mut Editor, name: &str) -> Vec<(u64, String)> {
    let lenses = editor.request("textDocument/codeLens", editor.document(name));
    let title = |lens: &Value| (line_of(lens), lens["command"]["title"].as_str().unwrap().into());
    lenses.as_array().unwrap().iter().map(title).collect()
}

#[test]
fn a_kernel_that_was_not_fully_checked_says_so() {
    let text = "__global__ void whole(int *p) { p[threadIdx.x] = 1; }\n\
                __global__ void torn(int *p) { p[0] = ) 1; }\n";
    let project = Sandbox::with(&[("k.cu", text)]);
    let mut editor = Editor::linting(&project);
    editor.open("k.cu");
    let [(2, title)] = &lens_titles(&mut editor, "k.cu")[..] else { panic!() };
    assert!(title.starts_with("not fully checked: "), "{title}");
    for (name, words) in [("wh|ole", "Fully checked."), ("to|rn", "Not fully checked:")] {
        let hover = editor.request("textDocument/hover", editor.at("k.cu", name));
        assert!(hover["contents"]["value"].as_str().unwrap().contains(words), "{hover}");
    }
}

#[test]
fn hover_shows_what_a_kernel_s_callers_have_to_rule_out() {
    let text = "__global__ void fill(int n) { int a[8]; for (int i = 0; i < n; i++) a[i] = i; }\n";
    let project = Sandbox::with(&[("k.cu", text)]);
    let mut editor = Editor::linting(&project);
    editor.open("k.cu");
    let hover = editor.request("textDocument/hover", editor.at("k.cu", "fi|ll"));
    let words = hover["contents"]["value"].as_str().unwrap();
    assert!(words.contains("- with n = ") && words.contains("`a` has 8 elements"), "{words}");
    assert_eq!(project.lint(&[]).status, Some(0));
}

#[test]
fn a_kernel_s_summary_counts_the_errors_that_a_baseline_accepts() {
    let project = project_lacking_fp64();
    project.run(&["check", "--no-compile", "--write-baseline", "b.json"]).expect_status(0);
    project.write("gpulint.toml", format!("{WITHOUT_FP64}baseline = \"b.json\""));
    let mut editor = Editor::linting(&project);
    editor.open("k.cl");
    editor.await_no("k.cl", FP64_RULE);
    assert_eq!(lens_titles(&mut editor, "k.cl"), [(1, "intel-tgllp: 1 error".into())]);
}

fn hover_text(editor: &mut Editor, name: &str, marked: &str) -> String {
    let hover = editor.request("textDocument/hover", editor.at(name, marked));
    hover["contents"]["value"].as_str().unwrap_or_else(|| panic!("no hover on {marked}")).into()
}

#[test]
fn hover_lists_a_kernel_s_launches_also_in_its_header() {
    let source = "#include \"k.cuh\"\nvoid run(int *p, int n) {\nfill<<<4, dim3(16, 8), 512>>>(p);\nfill<<<n, 64>>>(p);\n}\n";
    let project =
        Sandbox::with(&[("[a].cu", source), ("k.cuh", "__global__ void fill(int *p) {}\n")]);
    let mut editor = Editor::linting(&project);
    editor.open("[a].cu");
    editor.diagnostics("[a].cu");
    editor.open("k.cuh");
    let words = hover_text(&mut editor, "k.cuh", "fi|ll");
    assert!(
        words.contains(
            "- 4 blocks of 16 × 8 threads, with 512 bytes of shared memory ([\\[a\\].cu:3]("
        ),
        "{words}"
    );
    assert!(words.contains("- blocks of 64 threads ("), "{words}");
}

#[test]
fn the_host_apis_have_hover_completion_and_signatures() {
    let cases = [
        ("a.cu", "cuda_runtime.h", "cudaMemcpy", "cudaMemcpyKind kind", "cudaStreamSynchronize"),
        ("b.hip", "hip/hip_runtime.h", "hipMemcpy", "hipMemcpyKind kind", "hipHostMalloc"),
        ("c.c", "CL/cl.h", "clCreateKernel", "const char *name", "clEnqueueNDRangeKernel"),
    ];
    let project = Sandbox::new();
    let mut editor = Editor::linting(&project);
    for (name, header, call, parameter, other) in cases {
        editor.open_text(name, "", &format!("#include <{header}>\nvoid run() {{ {call}(0); }}\n"));
        let inside = format!("{}|{}(", &call[..2], &call[2..]);
        assert!(hover_text(&mut editor, name, &inside).contains(parameter));
        let items = editor.request("textDocument/completion", editor.at(name, &inside));
        assert!(items.as_array().unwrap().iter().any(|it| it["label"] == other), "{name}");
        let help = editor.request("textDocument/signatureHelp", editor.at(name, "(|0)"));
        assert!(help["signatures"][0]["label"].as_str().unwrap().contains(parameter));
    }
}
