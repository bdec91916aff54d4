//! The plugins: the sandbox, the SDK, the vendors' rules and their tables.

mod amd_and_intel;
mod builds;
mod facts;
mod nvidia;
mod sandbox;
mod sdk;
mod tables;
mod targets;

use crate::support::{Report, Sandbox, repository};
use std::path::PathBuf;

fn probe_module() -> PathBuf {
    repository().join("plugins/modules/probe.wasm")
}

/// A project that loads a build of `plugins/probe` and gives it these options.
fn probed(module: &[u8], options: &str, files: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::with(files);
    sandbox.write("probe.wasm", module);
    sandbox
        .write("gpulint.toml", format!("plugins = ['probe.wasm']\n[options.probe]\n{options}\n"));
    sandbox
}

/// Checks that `rule` gives an error or a warning on just the lines that end with `// here`.
#[track_caller]
fn expect(rule: &str, file: &str, options: &str, text: &str) -> Report {
    let options: Vec<_> = options.split_whitespace().collect();
    let report = Sandbox::with(&[(file, text)]).lint(&options);
    let marked = (1..).zip(text.lines()).filter(|(_, line)| line.ends_with("// here"));
    let mut found: Vec<_> =
        report.of_rule(rule).iter().filter(|it| it.is_problem()).map(|it| it.line).collect();
    found.dedup();
    assert_eq!(
        found,
        marked.map(|(line, _)| line).collect::<Vec<u32>>(),
        "{:#?}",
        report.diagnostics
    );
    report
}

/// The text after `check --fix --unsafe-fixes` for one rule.
fn fixed(rule: &str, file: &str, options: &str, text: &str) -> String {
    let sandbox = Sandbox::with(&[(file, text)]);
    let fix = ["check", "--no-compile", "--fix", "--unsafe-fixes", "--select", rule];
    sandbox.run(&fix.into_iter().chain(options.split_whitespace()).collect::<Vec<_>>());
    sandbox.read(file)
}
