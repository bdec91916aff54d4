//! Every rule's documentation is run: its example, its remedy and its fixes.

use crate::support::{Report, Sandbox, toolchains};
use serde::Deserialize;

#[derive(Deserialize)]
struct Rule {
    name: String,
    summary: String,
    documentation: String,
}

/// A fenced block in one of the languages. Options for `check` may follow its tag.
pub struct Example {
    pub rule: String,
    pub is_bad: bool,
    pub file: &'static str,
    pub options: Vec<String>,
    code: String,
}

fn rules() -> Vec<Rule> {
    serde_json::from_value(Sandbox::new().run(&["rules", "--format", "json"]).json()).unwrap()
}

fn examples_of(rule: &Rule) -> Vec<Example> {
    let (bad, good) = rule.documentation.split_once("## Remedy").unwrap_or_default();
    let example = |(is_bad, block): (bool, &str)| {
        let (tags, code) = block.split_once('\n')?;
        let mut words = tags.split_whitespace();
        let file = match words.next()? {
            "opencl" => "example.cl",
            "cuda" => "example.cu",
            "hip" => "example.hip",
            "sycl" => "example.cpp",
            "python" => "example.py",
            "rust" => "example.rs",
            _ => return None,
        };
        let options = words.map(str::to_owned).collect();
        Some(Example { rule: rule.name.clone(), is_bad, file, options, code: code.to_owned() })
    };
    let blocks = [(true, bad), (false, good)].into_iter().flat_map(|(is_bad, text)| {
        text.split("```").skip(1).step_by(2).map(move |block| (is_bad, block))
    });
    blocks.filter_map(example).collect()
}

pub fn examples() -> Vec<Example> {
    let examples: Vec<_> = rules().iter().flat_map(examples_of).collect();
    assert!(!examples.is_empty());
    examples
}

impl Example {
    pub fn sandbox(&self) -> Sandbox {
        Sandbox::with(&[(self.file, &self.code)])
    }

    fn arguments<'a>(&'a self, more: &[&'a str]) -> Vec<&'a str> {
        self.options.iter().map(String::as_str).chain(more.iter().copied()).collect()
    }

    /// The project after this rule's fixes, and the report on it; `None` where there are none.
    fn fixed(&self) -> Option<(Sandbox, Report)> {
        let sandbox = self.sandbox();
        let report =
            sandbox.lint(&self.arguments(&["--select", &self.rule, "--fix", "--unsafe-fixes"]));
        (sandbox.read(self.file) != self.code || report.status == Some(2))
            .then_some((sandbox, report))
    }
}

#[track_caller]
fn assert_none(faults: impl Iterator<Item = String>) {
    let faults: Vec<_> = faults.collect();
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}

#[test]
fn every_rule_has_a_summary_an_example_and_a_remedy() {
    let is_whole = |Rule { summary, documentation, .. }: &Rule| {
        let has_parts =
            ["\n## Example\n", "\n## Remedy\n"].iter().all(|it| documentation.contains(it));
        has_parts && documentation.starts_with(&format!("{summary}\n\n"))
    };
    assert_none(rules().into_iter().filter(|rule| !is_whole(rule)).map(|rule| rule.name));
}

#[test]
fn each_example_gives_its_rule_and_each_remedy_is_clean() {
    let fault = |example: Example| {
        let report = example.sandbox().lint(&example.arguments(&["--select", "all"]));
        let is_reported = !report.of_rule(&example.rule).is_empty();
        let status_is_right =
            report.status == Some(0) || (example.is_bad && report.status == Some(1));
        let part = if example.is_bad { "example" } else { "remedy" };
        (is_reported != example.is_bad || !status_is_right)
            .then(|| format!("{}: its {part} gives {:?}", example.rule, report.outline()))
    };
    assert_none(examples().into_iter().filter_map(fault));
}

#[test]
fn fixes_converge_remove_their_finding_and_add_no_problem() {
    let fault = |example: Example| {
        let (sandbox, report) = example.fixed()?;
        let before = example.sandbox().lint(&example.arguments(&[]));
        let after = sandbox.lint(&example.arguments(&[]));
        let is_left = report.diagnostics.iter().any(|finding| !finding.fixes.is_empty())
            || after.of_rule(&example.rule).len() >= before.of_rule(&example.rule).len();
        let is_worse = after.problems().iter().any(|it| before.of_rule(&it.rule).is_empty());
        (is_left || is_worse || report.status == Some(2)).then(|| {
            format!(
                "{}: once fixed, it gives {:?} {}",
                example.rule,
                after.outline(),
                report.stderr
            )
        })
    };
    assert_none(examples().into_iter().filter(|it| it.is_bad).filter_map(fault));
}

fn assert_fixes_compile(file: &str, toolchain: &str) {
    let Some(toolchain) = toolchains::require(toolchain) else { return };
    let fault = |example: Example| {
        let (sandbox, _) = example.fixed()?;
        let report = sandbox.env("PATH", toolchain.search_path()).check(&example.arguments(&[]));
        let has_failed =
            report.compiles.iter().any(|it| ["failed", "crashed"].contains(&&*it.status));
        let messages: Vec<_> = report.problems().into_iter().map(|it| &it.message).collect();
        has_failed
            .then(|| format!("{}: once fixed, it does not compile: {messages:?}", example.rule))
    };
    assert_none(examples().into_iter().filter(|it| it.is_bad && it.file == file).filter_map(fault));
}

#[test]
fn fixed_opencl_compiles() {
    assert_fixes_compile("example.cl", "clang");
}

#[test]
fn fixed_cuda_compiles() {
    assert_fixes_compile("example.cu", "cuda12");
}

#[test]
fn fixed_sycl_compiles() {
    assert_fixes_compile("example.cpp", "sycl");
}
