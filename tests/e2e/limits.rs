//! Input past a limit gets a clear message, and costs no other file its check.

use crate::support::Sandbox;

const KERNEL: &str = "__kernel void fill(__global int *out) { out[get_global_id(0)] = 1; }\n";

#[test]
fn each_file_past_a_limit_is_named_and_the_rest_are_checked() {
    let chain: String = (0..40).map(|n| format!("#define M{} M{n} M{n}\n", n + 1)).collect();
    let nested = format!("int x = {}1{};", "(".repeat(200_000), ")".repeat(200_000));
    let report = Sandbox::with(&[
        ("doubles.cl", &format!("{chain}M40\n")),
        ("fine.cl", KERNEL),
        ("itself.cl", &"#include \"itself.cl\"\n".repeat(2)),
        ("nested.cl", &nested),
    ])
    .lint(&[]);
    let found = report.of_rule("input-over-limit");
    let places: Vec<_> = found.iter().map(|it| (it.file.as_str(), it.line)).collect();
    assert_eq!(places, [("doubles.cl", 41), ("itself.cl", 1), ("nested.cl", 1)]);
    for (finding, cause) in found.iter().zip(["macro expands", "includes are", "brackets are"]) {
        assert!(finding.message.contains(cause), "{}", finding.message);
    }
    assert_eq!(report.summary.kernels_analysed, 1);
}

#[test]
fn deep_code_with_no_brackets_gets_a_note() {
    let deep = format!("__kernel void deep(__global int *p) {{ *p = {}*p; }}\n", "!".repeat(5000));
    let report = Sandbox::with(&[("k.cl", &format!("{KERNEL}{deep}"))]).lint(&[]);
    let note = report.only("input-over-limit");
    assert_eq!((note.line, note.severity.as_str()), (2, "info"));
}

#[cfg(unix)]
#[test]
fn a_header_that_is_a_pipe_is_named_and_not_waited_for() {
    let sandbox = Sandbox::with(&[("k.cl", &format!("#include \"pipe.h\"\n{KERNEL}"))]);
    let made = std::process::Command::new("mkfifo").arg(sandbox.path("pipe.h")).status();
    assert!(made.unwrap().success());
    let report = sandbox.lint(&["k.cl"]);
    assert!(report.only("include-not-found").message.contains("not a regular file"));
    assert_eq!(report.summary.kernels_analysed, 1);
}

#[test]
fn a_header_that_is_too_large_or_binary_is_named() {
    let text = format!("#include \"table.h\"\n#include \"blob.h\"\n{KERNEL}");
    let sandbox = Sandbox::with(&[("k.cl", &text)]);
    sandbox.write("table.h", "0, ".repeat(6 << 20));
    sandbox.write("blob.h", (0..=255).cycle().take(4096).collect::<Vec<u8>>());
    let report = sandbox.lint(&["k.cl"]);
    let message = &report.only("include-not-found").message;
    assert!(message.contains("larger than") && message.contains("binary"), "{message}");
    assert_eq!(report.summary.kernels_analysed, 1);
}
