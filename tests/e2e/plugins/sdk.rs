//! Writing a plugin, and keeping old ones working.

use super::probed;
use crate::support::{Run, Sandbox, repository, toolchains};
use sha2::{Digest, Sha256};
use std::collections::BTreeMap;
use std::fs;
use std::process::Command;

#[test]
fn the_committed_modules_are_built_from_the_committed_sources() {
    let folder = repository().join("plugins");
    let recorded = fs::read_to_string(folder.join("modules/sources.sha256")).unwrap();
    let recorded = recorded.lines().filter_map(|line| line.split_once("  ./"));
    let recorded: BTreeMap<_, _> =
        recorded.map(|(hash, path)| (folder.join(path), hash.to_owned())).collect();

    let mut walk = ignore::WalkBuilder::new(&folder);
    walk.filter_entry(|entry| !["target", "template"].iter().any(|it| entry.file_name() == *it));
    let paths = walk.build().map(|entry| entry.unwrap().into_path());
    let sources = paths.filter(|path| {
        path.extension()
            .is_some_and(|it| ["rs", "wit", "toml", "lock"].iter().any(|ours| it == *ours))
    });
    let hash =
        |path| format!("{:x}", Sha256::digest(fs::read_to_string(path).unwrap().replace('\r', "")));
    let actual: BTreeMap<_, _> = sources.map(|path| (path.clone(), hash(path))).collect();
    assert_eq!(actual, recorded, "the modules are stale: run scripts/build-plugins");
}

#[test]
fn a_module_built_against_the_first_contract_keeps_working() {
    let module = fs::read(repository().join("tests/fixtures/plugins/contract-1.0.wasm")).unwrap();
    let options = "kind = 'call'\nname = 'sq*'\nrelation = 'argument'\nquery = '(number_literal) @n'\nact = 'describe'";
    let kernel =
        "#if PROBE\nkernel void k(global float *x, float y) { *x = sqrt(y) + 2; }\n#endif\n";
    let sandbox = probed(&module, options, &[("k.cl", kernel)]);
    let report = sandbox.lint(&["--target", "probe-1", "--select", "probe"]);
    let messages: Vec<_> = report.diagnostics.iter().map(|it| it.message.as_str()).collect();
    let [described, argument, capture] = messages[..] else { panic!("{messages:?}") };
    assert_eq!(described, "opencl on probe-1: true Some(64) #if PROBE");
    assert!(argument.starts_with("variable-use|y|float||device"), "{argument}");
    assert!(capture.starts_with("capture|n|"), "{capture}");
    assert_eq!(report.diagnostics[0].source, "plugin:probe");
    assert_eq!(report.diagnostics[0].fixes.len(), 1);
}

#[test]
fn a_new_plugin_builds_outside_the_checkout_and_works() {
    let Some(wasm) = toolchains::require("wasm") else { return };
    let sandbox = Sandbox::new();
    sandbox.run(&["plugin", "new", "big-co"]).expect_status(0);
    // The folder outlives the test, so that the SDK's dependencies are built once.
    let built = repository().join("plugins/target");
    let mut cargo = Command::new(wasm.program("cargo"));
    cargo
        .args(["build", "--release", "--target", "wasm32-unknown-unknown", "--target-dir"])
        .arg(&built);
    cargo.current_dir(sandbox.path("big-co")).env("PATH", wasm.search_path());
    Run::of(cargo.env_remove("RUSTC").env_remove("RUSTFLAGS")).expect_status(0);
    sandbox.write(
        "it.wasm",
        fs::read(built.join("wasm32-unknown-unknown/release/big_co.wasm")).unwrap(),
    );
    assert!(sandbox.read("big-co/README.md").contains("release/big_co.wasm"));

    let report =
        sandbox.lint(&["big-co/example.cl", "--plugin", "it.wasm", "--target", "big-co-1"]);
    let sources: Vec<_> = report.problems().iter().map(|it| (&*it.rule, &*it.source)).collect();
    assert_eq!(sources, [("big-co-precise-math", "plugin:big-co"); 2]);
    let explained = sandbox.run(&["explain", "big-co-precise-math", "--plugin", "it.wasm"]);
    assert!(explained.expect_status(0).stdout.contains("accuracy"));

    sandbox.write(
        "gpulint.toml",
        "plugins = ['it.wasm']\n[options.big-co-precise-math]\nallow = 'native_divide'\n",
    );
    sandbox
        .run(&["check", "--no-compile", "--fix", "--unsafe-fixes", "big-co/example.cl"])
        .expect_status(0);
    assert!(sandbox.read("big-co/example.cl").contains("native_divide(data[i], divisor) + sqrt("));
}

#[test]
fn a_new_plugin_needs_a_good_name_and_overwrites_nothing() {
    let sandbox = Sandbox::with(&[("mine/src/lib.rs", "kept")]);
    for (name, problem) in
        [("My Plugin", "lower-case"), ("nvidia", "taken"), ("mine", "already exists")]
    {
        assert!(sandbox.run(&["plugin", "new", name]).expect_status(2).stderr.contains(problem));
    }
    assert_eq!(sandbox.read("mine/src/lib.rs"), "kept");
    assert_eq!(fs::read_dir(sandbox.root()).unwrap().count(), 1);
}
