//! Code actions.

use super::*;
use crate::support::{Editor, toolchains};
use serde_json::json;

#[test]
fn a_suppression_silences_its_finding_wherever_that_stands() {
    let in_macro = "#define BODY \\\n    double value = values[0]; \\\n    values[0] = value * value\n\
                    __kernel void square(__global float *values) { BODY; }\n";
    let in_raw_string =
        format!("#include <CL/cl.h>\nconst char *source = R\"(\n{})\";\n", double_kernel());
    let literals: String =
        double_kernel().lines().map(|line| format!("    \"{line}\\n\"\n")).collect();
    let in_literals = format!("#include <CL/cl.h>\nconst char *source =\n{literals};\n");
    let files = [
        ("plain.cl", &*double_kernel()),
        ("macro.cl", in_macro),
        ("continued.cl", &double_kernel().replace("{\n", "{ \\\n")),
        ("raw.cpp", &in_raw_string),
        ("literals.c", &in_literals),
    ];
    let project = project_lacking_fp64();
    let mut editor = Editor::linting(&project);
    for scope in ["on this line", "in this file"] {
        for (name, text) in files {
            editor.open_text(name, "", text);
            let error = editor.finding(name, FP64_RULE);
            editor.act(name, &error, scope);
            let left = editor.diagnostics(name);
            let is_left =
                |it: &Value| it["code"] == FP64_RULE || it["code"] == "unused-suppression";
            assert!(!left.iter().any(is_left), "{}\n{left:#?}", editor.text(name));
        }
    }
}

#[test]
fn turning_a_rule_off_keeps_the_rest_of_the_configuration() {
    let project = project_lacking_fp64();
    project.write("gpulint.toml", format!("# Our laptops.\n{WITHOUT_FP64}"));
    let mut editor = Editor::linting(&project);
    editor.open("k.cl");
    let error = editor.finding("k.cl", FP64_RULE);
    editor.act("k.cl", &error, "off in gpulint.toml");
    editor.await_no("k.cl", FP64_RULE);
    let expected = format!("# Our laptops.\n{WITHOUT_FP64}ignore = [\"{FP64_RULE}\"]\n");
    assert_eq!(project.read("gpulint.toml"), expected);
}

#[test]
fn a_missing_define_is_added_to_a_new_configuration() {
    let Some(_) = toolchains::require("pocl") else { return };
    let project = Sandbox::with(&[("src/k.cl", &FLOAT_KERNEL.replace("* value", "* SCALE"))]);
    let mut editor = Editor::start(&project, json!({}));
    editor.open("src/k.cl");
    let note = editor.finding("src/k.cl", "macros-undefined");
    let edit = editor.actions("src/k.cl", &note).remove(0)["edit"].take();
    assert_eq!(edit["documentChanges"][0]["kind"], "create");
    editor.apply(&edit);
    assert_eq!(project.read("gpulint.toml"), "defines = [\"SCALE=1\"]\n");
    editor.await_no("src/k.cl", "macros-undefined");
    editor.replace("src/k.cl", "SCALE", "(SCALE)");
    assert_eq!(editor.settled("src/k.cl")["compiles"][0]["status"], "passed");
}

#[test]
fn fix_all_makes_the_edits_that_the_command_line_makes() {
    let project = project_needing_pragma();
    project.write("k.cl", double_kernel() + &double_kernel().replace("square", "again"));
    let mut editor = Editor::linting(&project);
    editor.open("k.cl");
    let mut params = editor.document("k.cl");
    params["range"] =
        json!({ "start": { "line": 0, "character": 0 }, "end": { "line": 0, "character": 0 } });
    params["context"] = json!({ "diagnostics": [], "only": ["source.fixAll"] });
    let actions = editor.request("textDocument/codeAction", params.clone());
    assert_eq!(actions.as_array().unwrap().len(), 1);
    assert_eq!(actions[0]["edit"]["documentChanges"][0]["textDocument"]["version"], 1);
    editor.apply(&actions[0]["edit"]);
    project.run(&["check", "--no-compile", "--fix"]);
    assert_eq!(editor.text("k.cl"), project.read("k.cl"));
    assert_eq!(editor.request("textDocument/codeAction", params), json!([]));
}

#[test]
fn no_action_edits_a_header_outside_the_project() {
    let header = "int one() { return 1; }\n";
    for (include, is_offered) in [("inside.h", true), ("../outside.h", false)] {
        let source =
            format!("#include \"{include}\"\n__global__ void k(int *p) {{ *p = one(); }}\n");
        let project = Sandbox::with(&[("k.cu", &source), (include, header), (".git/HEAD", "")]);
        let mut editor = Editor::linting(&project);
        editor.open("k.cu");
        let error = editor.finding("k.cu", "host-call-in-device-code");
        let actions = editor.actions("k.cu", &error);
        let edits_header = actions.iter().any(|it| it["edit"].to_string().contains("side.h"));
        assert_eq!(edits_header, is_offered, "{actions:#?}");
    }
}
