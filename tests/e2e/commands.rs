//! The small subcommands.

use crate::support::{Sandbox, repository};

#[test]
fn completions_name_the_subcommands_and_options() {
    for shell in ["bash", "zsh", "fish", "powershell"] {
        let run = Sandbox::new().run(&["completions", shell]).expect_status(0);
        assert!(run.stdout.contains("explain") && run.stdout.contains("no-compile"), "{shell}");
    }
}

#[test]
fn rules_lists_core_and_plugin_rules_and_explain_prints_one() {
    let sandbox = Sandbox::new();
    let rules = sandbox.run(&["rules", "--format", "json"]).expect_status(0).json();
    let sources: Vec<_> = rules.as_array().unwrap().iter().map(|rule| &rule["source"]).collect();
    assert!(["core", "plugin:nvidia"].iter().all(|source| sources.iter().any(|it| *it == source)));
    assert!(sandbox.run(&["rules"]).stdout.contains("\n  fp64-unsupported "));
    let page = sandbox.run(&["explain", "fp64-unsupported"]).expect_status(0).stdout;
    assert!(page.starts_with("# fp64-unsupported (error; ") && page.contains("## Remedy"));
    let run = sandbox.run(&["explain", "fp64-unsuported"]).expect_status(2);
    assert!(run.stderr.contains("did you mean `fp64-unsupported`?"));
}

#[test]
fn the_rule_reference_is_current() {
    let generated = Sandbox::new().run(&["rules", "--format", "markdown"]).expect_status(0).stdout;
    let committed = std::fs::read_to_string(repository().join("docs/rules.md")).unwrap();
    let is_current = committed.replace("\r\n", "\n") == generated;
    assert!(is_current, "run: cargo run -- rules --format markdown > docs/rules.md");
}
