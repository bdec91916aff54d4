//! Changes around a document: settings, configuration, build files, headers and plugins.

use super::*;
use crate::support::Editor;
use serde_json::json;

const SHUFFLE: &str =
    "__global__ void k(float *v) { v[threadIdx.x] = __shfl_down(v[threadIdx.x], 1); }\n";

fn await_problems(editor: &mut Editor, name: &str, are_expected: bool) {
    editor.diagnostics_where(name, |list| list.iter().any(is_problem) == are_expected);
}

#[test]
fn the_configuration_applies_when_it_is_created_changed_edited_and_deleted() {
    let project = Sandbox::with(&[("src/k.cl", &double_kernel())]);
    let mut editor = Editor::minimal(&project);
    editor.open("src/k.cl");
    editor.await_no("src/k.cl", FP64_RULE);
    project.write("gpulint.toml", WITHOUT_FP64);
    editor.finding("src/k.cl", FP64_RULE);

    editor.open("gpulint.toml");
    editor.replace("gpulint.toml", "intel-tgllp", "intel-tgl1p");
    let typo = editor.finding("gpulint.toml", "invalid-configuration");
    assert!(editor.covered("gpulint.toml", &typo["range"]).contains("intel-tgl1p"));
    let echo = editor.finding("src/k.cl", "invalid-configuration");
    assert!(echo["message"].as_str().unwrap().starts_with("in gpulint.toml:1: "), "{echo}");
    editor.close("gpulint.toml");
    editor.finding("src/k.cl", FP64_RULE);

    std::fs::remove_file(project.path("gpulint.toml")).unwrap();
    editor.await_no("src/k.cl", FP64_RULE);
}

#[test]
fn a_header_applies_when_it_appears_and_changes_on_the_disk() {
    let kernel =
        format!("#include \"real.h\"\n{}", FLOAT_KERNEL.replace("float value", "real value"));
    let project = Sandbox::with(&[("gpulint.toml", WITHOUT_FP64), ("k.cl", &kernel)]);
    let mut editor = Editor::linting(&project);
    editor.open("k.cl");
    editor.await_no("k.cl", FP64_RULE);
    project.write("real.h", "typedef double real;\n");
    editor.finding("k.cl", FP64_RULE);
    project.write("real.h", "typedef float real;\n");
    editor.await_no("k.cl", FP64_RULE);
}

#[test]
fn a_build_file_applies_when_it_appears_and_changes() {
    let makefile = |target| format!("k: k.cu\n\tnvcc -arch={target} -c k.cu\n");
    let project = Sandbox::with(&[("k.cu", SHUFFLE)]);
    let mut editor = Editor::linting(&project);
    editor.open("k.cu");
    assert_eq!(editor.settled("k.cu")["targets"], json!([]));
    for target in ["sm_80", "sm_90a"] {
        project.write("Makefile", makefile(target));
        editor.diagnostics_where("k.cu", |list| json!(list).to_string().contains(target));
    }
}

#[test]
fn settings_apply_at_once_and_wrong_ones_are_named() {
    let project = project_lacking_fp64();
    let mut editor = Editor::linting(&project);
    let set = |editor: &mut Editor, targets: Value| {
        let settings = json!({ "gpulint": { "compile": false, "targets": targets } });
        editor.notify("workspace/didChangeConfiguration", json!({ "settings": settings }));
    };
    editor.open("k.cl");
    await_problems(&mut editor, "k.cl", true);
    set(&mut editor, json!(["gfx1100"]));
    await_problems(&mut editor, "k.cl", false);
    set(&mut editor, json!("gfx1100"));
    set(&mut editor, json!(["gfx11OO"]));
    let typo = editor.finding("k.cl", "invalid-configuration");
    assert!(typo["message"].as_str().unwrap().contains("gfx11OO"));
    assert!(editor.heard.iter().any(|it| it["method"] == "window/showMessage"));
    set(&mut editor, json!([]));
    editor.finding("k.cl", FP64_RULE);

    let targets = editor.request("gpulint/targets", json!(null));
    assert!(
        targets
            .as_array()
            .unwrap()
            .iter()
            .any(|it| it["name"] == "gfx1100" && it["vendor"] == "amd")
    );
}

#[test]
fn each_folder_has_its_own_configuration_in_the_workspace_or_outside() {
    let (project, outside) = (project_lacking_fp64(), project_needing_pragma());
    let added = Sandbox::with(&[("k.cl", &double_kernel())]);
    let [outside, added_file] = [&outside, &added].map(|it| it.path("k.cl").display().to_string());
    let mut editor = Editor::linting(&project);
    let folder = json!({ "uri": editor.uri(added.root().to_str().unwrap()), "name": "" });
    editor.open_text("k.cl", "", &double_kernel().replace("{\n", "{\n\n"));
    let event = json!({ "event": { "added": [folder], "removed": [] } });
    editor.notify("workspace/didChangeWorkspaceFolders", event);
    editor.open(&outside);
    editor.open(&added_file);
    editor.replace("k.cl", "{\n", "{\n\n");
    assert_eq!(line_of(&editor.finding("k.cl", FP64_RULE)), 4);
    assert_eq!(editor.finding(&outside, PRAGMA_RULE)["severity"], 2);
    assert!(!editor.diagnostics(&added_file).iter().any(is_problem));
}

#[test]
fn a_plugin_is_loaded_again_when_its_file_changes() {
    let project =
        Sandbox::with(&[("gpulint.toml", "plugins = [\"acme.wasm\"]"), ("k.cl", FLOAT_KERNEL)]);
    let module =
        std::fs::read(crate::support::repository().join("plugins/modules/nvidia.wasm")).unwrap();
    project.write("acme.wasm", "not a module");
    let mut editor = Editor::linting(&project);
    editor.open("k.cl");
    editor.finding("k.cl", "plugin-failure");
    project.write("acme.wasm", module);
    editor.await_no("k.cl", "plugin-failure");
    std::fs::remove_file(project.path("acme.wasm")).unwrap();
    editor.finding("k.cl", "plugin-failure");
}

#[test]
fn targets_for_one_language_leave_another_its_own() {
    let makefile = "k: k.cu\n\tnvcc -arch=sm_80 -c k.cu\n";
    let project =
        Sandbox::with(&[("k.cu", SHUFFLE), ("Makefile", makefile), ("k.cl", FLOAT_KERNEL)]);
    for (target, languages) in
        [("intel-tgllp", json!([])), ("gfx803", json!(["opencl"])), ("sm_52", json!(["opencl"]))]
    {
        let settings =
            json!({ "compile": false, "targets": [target], "targetLanguages": languages });
        let mut editor = Editor::start(&project, settings);
        for (name, expected) in [("k.cl", target), ("k.cu", "sm_80")] {
            editor.open(name);
            assert_eq!(editor.settled(name)["targets"], json!([expected]));
        }
        await_problems(&mut editor, "k.cu", true);
    }
    assert_eq!(project.lint(&["--target", "gfx803"]).problems()[0].targets, ["sm_80"]);
}

#[test]
fn an_include_gets_no_finding_while_it_is_typed() {
    let project = Sandbox::with(&[("k.cl", &format!("\n{FLOAT_KERNEL}"))]);
    let mut editor = Editor::linting(&project);
    editor.open("k.cl");
    editor.splice("k.cl", 0..0, "#include \"");
    for (old, new) in [("\"", "\"pre"), ("pre", "pre\""), ("pre", "pre.")] {
        editor.replace("k.cl", old, new);
        assert_eq!(editor.diagnostics("k.cl"), [] as [Value; 0], "{}", editor.text("k.cl"));
    }
    editor.notify("textDocument/didSave", editor.document("k.cl"));
    editor.finding("k.cl", "include-not-found");
    editor.replace("k.cl", "pre.", "pre.h");
    editor.finding("k.cl", "include-not-found");
}

#[test]
fn a_header_has_the_targets_of_the_open_file_that_includes_it() {
    let configuration = "[[overrides]]\npaths = [\"*.cl\"]\ntargets = [\"intel-tgllp\"]";
    let kernel = format!("#include HEADER\n{FLOAT_KERNEL}");
    let kernel = format!("#define HEADER \"h.h\"\n{kernel}");
    let project = Sandbox::with(&[
        ("gpulint.toml", configuration),
        ("k.cl", &kernel),
        ("h.h", "typedef float real;\n"),
    ]);
    let mut editor = Editor::linting(&project);
    editor.open("h.h");
    editor.settled("h.h");
    editor.open("k.cl");
    editor.settled("k.cl");
    editor.request("textDocument/codeLens", editor.document("h.h"));
    assert_eq!(editor.settled("h.h")["targets"], json!(["intel-tgllp"]));
}

#[test]
fn a_misspelt_key_of_the_configuration_gets_a_fix() {
    let project = Sandbox::with(&[(
        "gpulint.toml",
        "targts = [\"a100\"]\n[[overrides]]\npaths = [\"a\"]\ntargts = []\n",
    )]);
    let mut editor = Editor::linting(&project);
    editor.open("gpulint.toml");
    for _ in 0..2 {
        let error = editor.finding("gpulint.toml", "invalid-configuration");
        editor.act("gpulint.toml", &error, "Change to `targets`");
    }
    editor.await_no("gpulint.toml", "invalid-configuration");
}
