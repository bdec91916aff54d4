//! Real modules that break the sandbox's limits.

use super::{probe_module, probed};
use crate::support::{Run, Sandbox};
use std::fs;

const KERNEL: &str = "kernel void k(global double *x) { x[get_global_id(0)] = 1; }\n";
const CHECK: [&str; 6] = ["check", "--no-compile", "--format", "json", "--target", "intel-tgllp"];

fn probe() -> Vec<u8> {
    fs::read(probe_module()).unwrap()
}

/// The run names the plugin and the problem, ends with status 2, and keeps the core's finding.
#[track_caller]
fn assert_fails(module: &[u8], options: &str, words: &[&str]) {
    let Run { stdout, stderr, .. } =
        probed(module, options, &[("k.cl", KERNEL)]).run(&CHECK).expect_status(2);
    assert!(stdout.contains("fp64-unsupported"), "{stdout}");
    let said = stdout + &stderr;
    for word in words {
        assert!(said.contains(word), "no {word:?} in {said}");
    }
}

#[track_caller]
fn assert_act_fails(act: &str, problem: &str) {
    assert_fails(&probe(), &format!("act = '{act}'"), &["`probe`", problem]);
}

#[test]
fn a_loop_runs_out_of_fuel() {
    assert_act_fails("loop", "out of fuel");
}

#[test]
fn a_loop_of_questions_to_the_host_ends_too() {
    assert_act_fails("ask", "out of fuel");
}

#[test]
fn a_panic_keeps_its_message() {
    assert_act_fails("panic", "on request");
}

#[test]
fn the_stack_and_the_memory_are_limited() {
    assert_act_fails("recurse", "stack");
    assert_act_fails("allocate", "128 MiB");
}

#[test]
fn the_output_is_limited() {
    assert_act_fails("flood", "more output than the limit");
    assert_act_fails("shout", "too much data");
}

#[test]
fn bad_ranges_are_refused() {
    for act in ["pass-the-end", "go-backwards", "name-another-file", "overlap"] {
        assert_act_fails(act, "bad range");
    }
}

#[test]
fn a_rule_has_to_be_listed() {
    assert_act_fails("invent-a-rule", "does not list");
}

#[test]
fn a_wrong_query_or_option_is_named() {
    assert_fails(&probe(), "query = '(no_such_node) @it'", &["`probe`", "no_such_node"]);
    assert_fails(&probe(), "knid = 'call'", &["`probe`", "did you mean `kind`"]);
}

#[test]
fn another_version_of_the_contract_says_which_side_to_upgrade() {
    let version = regex::bytes::Regex::new(r"(gpulint:plugin/\w+)@1\.\d\.\d").unwrap();
    for (number, remedy) in
        [("2.0.0", "upgrade gpulint"), ("1.9.0", "upgrade gpulint"), ("0.9.0", "rebuild")]
    {
        let module = version.replace_all(&probe(), format!("$1@{number}").as_bytes()).into_owned();
        assert_fails(&module, "", &["probe.wasm", number, remedy]);
    }
}

#[test]
fn a_module_that_wants_a_clock_does_not_load() {
    let types = b"\x01\x08\x01\x60\x03\x7f\x7e\x7f\x01\x7f";
    let imports = b"\x02\x29\x01\x16wasi_snapshot_preview1\x0eclock_time_get\x00\x00";
    let module = [b"\0asm\x01\0\0\0".as_slice(), types, imports].concat();
    assert_fails(
        &module,
        "",
        &["probe.wasm", "wasi_snapshot_preview1", "no files, network or clock"],
    );
}

#[test]
fn what_is_no_plugin_is_named() {
    assert_fails(b"#!/bin/sh\n", "", &["probe.wasm", "not a WebAssembly module"]);
    assert_fails(b"\0asm\x01\0\0\0", "", &["probe.wasm", "not a gpulint plugin"]);
    assert_fails(&probe()[..1000], "", &["probe.wasm", "cannot be loaded"]);
}

#[cfg(target_os = "linux")]
#[test]
fn the_state_of_the_cache_changes_no_result() {
    let cache = tempfile::tempdir().unwrap();
    let project = |cache| Sandbox::with(&[("k.cl", KERNEL)]).env("XDG_CACHE_HOME", cache);
    let sandbox = project(cache.path().to_owned());
    let cold = sandbox.run(&CHECK).expect_status(1).stdout;
    let entries: Vec<_> = fs::read_dir(cache.path().join("gpulint/plugins"))
        .unwrap()
        .map(|it| it.unwrap().path())
        .collect();
    assert!(!entries.is_empty());
    assert_eq!(fs::read_dir(sandbox.root()).unwrap().count(), 1, "the workspace holds no cache");
    assert_eq!(sandbox.run(&CHECK).stdout, cold);

    for entry in &entries {
        let mut bytes = fs::read(entry).unwrap();
        let middle = bytes.len() / 2;
        bytes[middle] ^= 0xff;
        fs::write(entry, bytes).unwrap();
    }
    assert_eq!(sandbox.run(&CHECK).stdout, cold);
    // Under a file, even root can make no folder.
    assert_eq!(project(entries[0].clone()).run(&CHECK).stdout, cold);
}

#[cfg(target_os = "linux")]
#[test]
fn plugins_run_within_a_cluster_s_limit_on_address_space() {
    use crate::support::{Run, binary, cache_home};
    let kernel = "__global__ void k(double *p) { atomicAdd(p, 1.0); }\n";
    let sandbox = Sandbox::with(&[("k.cu", kernel)]);
    let script = "ulimit -v 4000000 && exec \"$0\" check --format json --no-compile --target sm_52";
    let mut shell = std::process::Command::new("sh");
    shell.args(["-c", script]).arg(binary()).current_dir(sandbox.root());
    let report = Run::of(shell.env("XDG_CACHE_HOME", cache_home())).expect_status(1).report();
    report.only("unsupported-architecture");
}
