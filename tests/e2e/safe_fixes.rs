//! Each safe fix that the rules' examples and the cases give is applied alone, and must build.

use crate::support::toolchains::Toolchain;
use crate::support::{Report, Run, Sandbox, repository, toolchains};
use serde_json::Value;
use std::process::Command;

struct Sample {
    name: String,
    project: Sandbox,
    options: Vec<String>,
}

fn samples(language: &str, example_file: &str) -> Vec<Sample> {
    let examples = crate::rule_examples::examples().into_iter();
    let examples = examples.filter(|it| it.is_bad && it.file == example_file);
    let examples =
        examples.map(|it| Sample { project: it.sandbox(), name: it.rule, options: it.options });
    let folders = repository().join("tests/cases").join(language).read_dir().unwrap();
    let cases = folders.map(|entry| entry.unwrap().path()).map(|folder| {
        let case: toml::Table =
            std::fs::read_to_string(folder.join("case.toml")).unwrap().parse().unwrap();
        Sample {
            name: folder.file_name().unwrap().display().to_string(),
            project: Sandbox::copy_of(&folder.join("bad")),
            options: case["args"].clone().try_into().unwrap(),
        }
    });
    examples.chain(cases).collect()
}

fn apply(fix: &Value, project: &Sandbox) {
    let mut edits: Vec<_> = fix["edits"].as_array().unwrap().iter().collect();
    edits.sort_by_key(|edit| (edit["line"].as_u64(), edit["column"].as_u64()));
    for edit in edits.into_iter().rev() {
        let file = edit["file"].as_str().unwrap();
        let mut text = project.read(file);
        let offset = |line: &str, column: &str| {
            let [line, column] = [line, column].map(|key| edit[key].as_u64().unwrap() as usize - 1);
            let start: usize = text.split_inclusive('\n').take(line).map(str::len).sum();
            start + text[start..].chars().take(column).map(char::len_utf8).sum::<usize>()
        };
        let range = offset("line", "column")..offset("end_line", "end_column");
        text.replace_range(range, edit["text"].as_str().unwrap());
        project.write(file, text);
    }
}

fn builds(report: &Report) -> bool {
    !report.compiles.is_empty() && report.compiles.iter().all(|it| it.status == "passed")
}

/// For OpenCL C that fails on its own target for another reason. AMD has the most built-ins.
fn builds_for_amd(project: &Sandbox, report: &Report, clang: &Toolchain) -> bool {
    let options =
        "-target amdgcn-amd-amdhsa -nogpulib -cl-no-stdinc -include opencl-c.h -fsyntax-only";
    let mut clang = Command::new(clang.program("clang-19"));
    clang.args(options.split(' ')).args(report.compiles.iter().map(|it| &it.file));
    Run::of(clang.current_dir(project.root())).status == Some(0)
}

fn assert_safe_fixes_build(language: &str, example_file: &str, toolchain: &str) {
    let Some(toolchain) = toolchains::require(toolchain) else { return };
    let mut applied = 0;
    for Sample { name, project, options } in samples(language, example_file) {
        let options: Vec<_> = options.iter().map(String::as_str).collect();
        let copy = || Sandbox::copy_of(project.root()).env("PATH", toolchain.search_path());
        let fixes = project.lint(&options).diagnostics.into_iter().flat_map(|it| it.fixes);
        for fix in fixes.filter(|fix| fix["safety"] == "safe") {
            let fixed = copy();
            apply(&fix, &fixed);
            applied += 1;
            if fix["edits"][0]["file"] == "Makefile" {
                let mut make = Command::new("make");
                make.current_dir(fixed.root()).env("PATH", toolchain.search_path());
                Run::of(&mut make).expect_status(0);
                continue;
            }
            let report = fixed.check(&options);
            let fails_anyway =
                || !builds(&copy().check(&options)) && builds_for_amd(&fixed, &report, &toolchain);
            assert!(
                builds(&report) || fails_anyway(),
                "{name}, after {}: {report:#?}",
                fix["title"]
            );
        }
    }
    assert!(applied > 0);
}

#[test]
fn opencl_builds_after_each_safe_fix() {
    assert_safe_fixes_build("opencl", "example.cl", "clang");
}

#[test]
fn cuda_builds_after_each_safe_fix() {
    assert_safe_fixes_build("cuda", "example.cu", "cuda12");
}

#[test]
fn sycl_builds_after_each_safe_fix() {
    assert_safe_fixes_build("sycl", "example.cpp", "sycl");
}
