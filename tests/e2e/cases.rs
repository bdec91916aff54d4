//! The model-labelled cases in `tests/cases`: each `bad/` has one fault, which `good/` mends.

use crate::support::{Diagnostic, Sandbox, repository};
use regex::RegexBuilder;
use serde::Deserialize;
use std::collections::BTreeMap;
use std::path::Path;

#[derive(Deserialize)]
struct Case {
    args: Vec<String>,
    /// What the finding's rule, message or help must say.
    mentions: String,
    /// The lines, by file, on one of which it must lie.
    at: BTreeMap<String, Vec<u32>>,
}

impl Case {
    fn is_named_by(&self, finding: &Diagnostic) -> bool {
        let Diagnostic { file, line, rule, message, help, .. } = finding;
        let mut pattern = RegexBuilder::new(&self.mentions);
        let pattern = pattern.case_insensitive(true).dot_matches_new_line(true).build().unwrap();
        self.at.get(file).is_some_and(|lines| lines.contains(line))
            && pattern
                .is_match(&format!("{rule} {message} {}", help.as_deref().unwrap_or_default()))
    }
}

fn shortfall(folder: &Path) -> Option<String> {
    let text = std::fs::read_to_string(folder.join("case.toml")).unwrap();
    let case: Case = toml::from_str(&text).unwrap();
    let arguments: Vec<_> = case.args.iter().map(String::as_str).collect();
    let [bad, good] = ["bad", "good"].map(|it| Sandbox::copy_of(&folder.join(it)).lint(&arguments));
    let name = folder.file_name().unwrap().display();
    if good.status != Some(0) {
        return Some(format!("{name}: a false alarm in good/: {:?}", good.outline()));
    }
    let is_found = bad.status == Some(1) && bad.problems().iter().any(|it| case.is_named_by(it));
    (!is_found).then(|| format!("{name}: missed in bad/, which got {:?}", bad.outline()))
}

fn assert_cases_hold(language: &str) {
    let folders = repository().join("tests/cases").join(language).read_dir().unwrap();
    let folders: Vec<_> = folders.map(|entry| entry.unwrap().path()).collect();
    let shortfalls: Vec<_> = folders.iter().filter_map(|folder| shortfall(folder)).collect();
    assert!(!folders.is_empty() && shortfalls.is_empty(), "\n{}", shortfalls.join("\n"));
}

#[test]
fn the_opencl_cases_hold_with_no_compiler() {
    assert_cases_hold("opencl");
}

#[test]
fn the_cuda_cases_hold_with_no_compiler() {
    assert_cases_hold("cuda");
}

#[test]
fn the_sycl_cases_hold_with_no_compiler() {
    assert_cases_hold("sycl");
}

#[test]
fn the_build_cases_hold_with_no_compiler() {
    assert_cases_hold("builds");
}

#[test]
fn the_hip_cases_hold_with_no_compiler() {
    assert_cases_hold("hip");
}

#[test]
fn the_cases_in_strings_hold_with_no_compiler() {
    assert_cases_hold("strings");
}

#[test]
fn the_cases_of_pytorch_hold_with_no_compiler() {
    assert_cases_hold("torch");
}

#[test]
fn the_cases_from_real_fixes_hold_with_no_compiler() {
    assert_cases_hold("fixes");
}

#[test]
fn the_cases_of_launches_hold_with_no_compiler() {
    assert_cases_hold("launches");
}
