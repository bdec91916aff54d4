//! Definitions, references, symbols and renaming, also into files that are not open.

use super::*;
use crate::support::Editor;
use serde_json::json;

const HELPER: &str = "static inline float squared(float x) { return x * x; }\n";
const HOST: &str = "\
#include <CL/cl.h>
cl_kernel make(cl_program program) {
    return clCreateKernel(program, \"square\", NULL);
}
";
const LAUNCH: &str =
    "__global__ void fill(int *out);\nvoid run(int *out) { fill<<<1, 1>>>(out); }\n";

fn project() -> Sandbox {
    let kernel = format!(
        "#include \"helper.h\"\n{}",
        FLOAT_KERNEL.replace("value * value", "squared(value)")
    );
    Sandbox::with(&[
        ("host.c", HOST),
        ("kernels/helper.h", HELPER),
        ("kernels/square.cl", &kernel),
        ("kernels/again.cl", &kernel.replace("void square", "void again")),
        ("launch.cu", LAUNCH),
        ("kernels/fill.cu", "\n\n__global__ void fill(int *out) { *out = 1; }\n"),
    ])
}

/// Each location as `FILE:LINE`.
fn places(locations: &Value) -> Vec<String> {
    let place = |it: &Value| {
        format!("{}:{}", it["uri"].as_str().unwrap().rsplit('/').next().unwrap(), line_of(it))
    };
    locations.as_array().into_iter().flatten().map(place).collect()
}

#[test]
fn definitions_are_found_with_or_without_a_workspace() {
    let project = project();
    let cases = [
        ("host.c", "\"squ|are\"", "square.cl:2"),
        ("launch.cu", "fi|ll<<<", "fill.cu:3"),
        ("kernels/square.cl", "squ|ared(", "helper.h:1"),
        ("kernels/square.cl", "(val|ue)", "square.cl:3"),
    ];
    for mut editor in [Editor::linting(&project), Editor::minimal(&project)] {
        for (name, marked, expected) in cases {
            editor.open(name);
            let found = editor.request("textDocument/definition", editor.at(name, marked));
            assert_eq!(places(&found), [expected], "{marked}");
        }
    }
}

#[test]
fn references_and_renaming_reach_every_file_that_uses_a_header() {
    let project = project();
    let name = "kernels/square.cl";
    let mut editor = Editor::linting(&project);
    editor.open(name);
    let mut params = editor.at(name, "squ|ared(");
    params["context"] = json!({ "includeDeclaration": true });
    let found = editor.request("textDocument/references", params.clone());
    assert_eq!(places(&found), ["again.cl:4", "helper.h:1", "square.cl:4"]);

    let range = editor.request("textDocument/prepareRename", params.clone());
    assert_eq!(editor.covered(name, &range), "squared");
    params["newName"] = json!("not a name");
    assert_eq!(editor.try_request("textDocument/rename", params.clone())["error"]["code"], -32803);
    params["newName"] = json!("power2");
    let edit = editor.request("textDocument/rename", params);
    editor.apply(&edit);
    for text in
        [editor.text(name), &project.read("kernels/again.cl"), &project.read("kernels/helper.h")]
    {
        assert!(text.contains("power2(") && !text.contains("squared"), "{text}");
    }
}

#[test]
fn symbols_are_listed_for_a_document_and_for_the_workspace() {
    let project = project();
    for (mut editor, place) in
        [(Editor::linting(&project), "selectionRange"), (Editor::minimal(&project), "location")]
    {
        editor.open("kernels/square.cl");
        let symbols =
            editor.request("textDocument/documentSymbol", editor.document("kernels/square.cl"));
        assert!(symbols[0]["name"] == "square" && symbols[0][place].is_object(), "{symbols}");
        let found = editor.request("workspace/symbol", json!({ "query": "fill" }));
        assert_eq!(places(&json!([found[0]["location"]])), ["fill.cu:3"]);
    }
}

#[test]
fn one_setting_leaves_navigation_to_another_server() {
    let project = project();
    let name = "kernels/square.cl";
    let mut editor = Editor::start(&project, json!({ "compile": false, "navigation": false }));
    editor.open(name);
    let mut params = editor.at(name, "squ|ared(");
    params["context"] = json!({ "includeDeclaration": true });
    params["newName"] = json!("power2");
    for method in ["definition", "references", "prepareRename", "rename", "documentSymbol"] {
        assert_eq!(editor.request(&format!("textDocument/{method}"), params.clone()), json!(null));
    }
    assert_eq!(editor.request("workspace/symbol", json!({ "query": "" })), json!(null));
    assert!(editor.request("textDocument/hover", params).is_object());
}

fn rename(editor: &mut Editor, name: &str, marked: &str) -> Value {
    editor.open(name);
    let mut params = editor.at(name, marked);
    params["newName"] = json!("fresh");
    editor.try_request("textDocument/rename", params)
}

#[test]
fn renaming_a_kernel_changes_only_the_strings_that_name_it() {
    let host = |source: &str| {
        HOST.replace(
            "    return",
            &format!("    fopen(\"{source}\", \"r\");\n    fopen(\"square\", \"r\");\n    return"),
        )
    };
    let (own, other) = (host("own.cl"), host("other.cl"));
    let files = [
        ("own.cl", FLOAT_KERNEL),
        ("own.c", &own),
        ("other.cl", FLOAT_KERNEL),
        ("other.c", &other),
    ];
    let project = Sandbox::with(&files);
    let mut editor = Editor::linting(&project);
    let reply = rename(&mut editor, "own.cl", "squ|are(");
    editor.apply(&reply["result"]);
    assert_eq!(project.read("own.c"), own.replace("program, \"square", "program, \"fresh"));
    assert_eq!([project.read("other.c"), project.read("other.cl")], [&other, FLOAT_KERNEL]);
}

#[test]
fn renaming_a_function_reaches_its_prototype_in_another_file() {
    let user =
        "float half_of(float x);\n__kernel void k(__global float *p) { *p = half_of(*p); }\n";
    let library = "float half_of(float x) { return x / 2; }\n";
    for (name, other) in [("lib.cl", "use.cl"), ("use.cl", "lib.cl")] {
        let project = Sandbox::with(&[("lib.cl", library), ("use.cl", user)]);
        let mut editor = Editor::linting(&project);
        let reply = rename(&mut editor, name, "half|_of");
        editor.apply(&reply["result"]);
        let texts = editor.text(name).to_owned() + &project.read(other);
        assert_eq!((texts.matches("fresh").count(), texts.contains("half_of")), (3, false));
    }
}

#[cfg(unix)]
#[test]
fn a_rename_that_would_leave_the_project_is_refused() {
    for include in ["../shared.h", "link.h"] {
        let user = format!(
            "#include \"{include}\"\nkernel void k(global float *p) {{ *p = half_of(*p); }}\n"
        );
        let project = Sandbox::with(&[("k.cl", &user), (".git/HEAD", "")]);
        let outside = project.write("../shared.h", "float half_of(float x) { return x / 2; }\n");
        std::os::unix::fs::symlink(outside, project.path("link.h")).unwrap();
        let reply = rename(&mut Editor::linting(&project), "k.cl", "half|_of");
        let message = reply["error"]["message"].as_str().unwrap_or_default();
        assert!(message.contains("outside the project"), "{reply:#}");
    }
}
