//! Choosing rules, and suppressing findings.

use crate::support::samples::{CLEAN, FAULTY, GROUP, RULE, configured, project};

#[test]
fn the_more_specific_name_wins_and_the_command_line_comes_first() {
    let reports = |config: &str, arguments: &[&str]| {
        !configured(config, &[("k.cl", FAULTY)]).lint(arguments).of_rule(RULE).is_empty()
    };
    assert!(reports("", &["--select", GROUP]));
    assert!(!reports("", &["--select", "memory,host"]));
    assert!(!reports("", &["--select", GROUP, "--ignore", RULE]));
    assert!(reports("", &["--select", RULE, "--ignore", "all"]));
    let ignored = format!("ignore = [\"{RULE}\"]");
    assert!(!reports(&ignored, &[]));
    assert!(reports(&ignored, &["--select", GROUP]));
}

#[test]
fn a_hint_has_to_be_asked_for() {
    let hint = "unchecked-result";
    let reports = |config: &str, arguments: &[&str]| {
        let files = [("k.cu", "void f(void **p) { cudaMalloc(p, 4); }")];
        !configured(config, &files).lint(arguments).of_rule(hint).is_empty()
    };
    assert!(!reports("", &[]));
    assert!(reports("", &["--select", "all"]));
    assert!(reports(&format!("severity.{hint} = \"warning\""), &[]));
}

#[test]
fn selection_and_severity_follow_the_path() {
    let config = format!(
        "severity.{GROUP} = \"error\"\n\
         [[overrides]]\npaths = [\"old\"]\nseverity.{RULE} = \"hint\"\n\
         [[overrides]]\npaths = [\"tests\"]\nignore = [\"{GROUP}\"]"
    );
    let files = ["k.cl", "old/k.cl", "tests/k.cl"].map(|name| (name, FAULTY));
    let report = configured(&config, &files).lint(&[]);
    let found: Vec<_> = report.diagnostics.iter().map(|d| (&*d.file, &*d.severity)).collect();
    assert_eq!(found, [("k.cl", "error"), ("old/k.cl", "hint")]);
}

fn outline_of(text: &str, arguments: &[&str]) -> Vec<String> {
    project(&[("k.cl", text)]).lint(arguments).outline()
}

#[test]
fn a_comment_suppresses_its_line_the_next_or_the_file() {
    let texts = [
        FAULTY.replace("/ 2;", &format!("/ 2; // gpulint: ignore[{RULE}] the host adds it")),
        FAULTY.replace("    double", &format!("    /* gpulint: ignore[{GROUP}] */\r\n    double")),
        FAULTY.replace("/ 2;", "/ 2; // gpulint: ignore"),
        format!("{FAULTY}// gpulint: ignore-file[{RULE}]"),
    ];
    for text in texts {
        assert_eq!(outline_of(&text, &[]), [""; 0], "{text}");
    }
}

#[test]
fn a_comment_that_suppresses_nothing_is_reported() {
    let misplaced = FAULTY.replace("out) {", &format!("out) {{ // gpulint: ignore[{RULE}]"));
    assert_eq!(
        outline_of(&misplaced, &[]),
        ["k.cl:1 unused-suppression", &format!("k.cl:2 {RULE}")]
    );
    assert_eq!(outline_of(&misplaced, &["--ignore", RULE]), [""; 0], "the rule had no chance");
    let for_compilers = format!("// gpulint: ignore-file[compile-warning]\n{CLEAN}");
    assert_eq!(outline_of(&for_compilers, &[]), [""; 0], "no compiler ran");

    let misspelt = format!("// gpulint: ignore[fp64-unsuported]\n{CLEAN}");
    let report = project(&[("k.cl", &misspelt)]).lint(&[]);
    let help = report.only("invalid-suppression").help.as_deref();
    assert_eq!(help, Some("did you mean `fp64-unsupported`?"));
}

#[test]
fn a_comment_in_a_header_is_used_if_any_includer_needs_it() {
    let header = "void set(__global real *p) { *p = 1; } // gpulint: ignore[portability]\n";
    let user = "#define real double\n#include \"set.cl\"\n\
                __kernel void k(__global void *p) { set(p); }\n";
    let sandbox = project(&[("set.cl", header), ("wide.cl", user)]);
    assert_eq!(sandbox.lint(&["-D", "real=float"]).outline(), [""; 0]);
}

#[test]
fn a_kernel_in_a_string_is_suppressed_inside_it_or_beside_it() {
    let host = |inside: &str, beside: &str| {
        format!(
            "#include <CL/cl.h>\nconst char *source =\n\
             \"__kernel void k(__global float *p) {{\\n\"\n\
             \"  double d = *p; *p = d; {inside}\\n\" {beside}\n\"}}\\n\";\n"
        )
    };
    let comment = format!("// gpulint: ignore[{RULE}]");
    let outline = |text: String| project(&[("host.c", &text)]).lint(&[]).outline();
    assert_eq!(outline(host("", "")), [format!("host.c:4 {RULE}")]);
    assert_eq!(outline(host(&comment, "")), [""; 0]);
    assert_eq!(outline(host("", &comment)), [""; 0]);
}

#[test]
fn a_comment_in_code_that_no_build_reads_suppresses_nothing() {
    let is_suppressed = |before: &str, after: &str| {
        let text = format!("{before}\n// gpulint: ignore-file[{RULE}]\n{after}\n{FAULTY}");
        outline_of(&text, &[]).is_empty()
    };
    assert!(!is_suppressed("#if 0", "#endif"));
    assert!(!is_suppressed("#ifdef NEVER\n#if 1", "int unused;\n#endif\n#endif"));
    assert!(!is_suppressed("#if 1\n#elif 1", "#endif"));
    assert!(!is_suppressed("#ifndef NEVER\n#else", "#endif"));
    assert!(is_suppressed("#if 0\n#else", "#endif"));
    assert!(is_suppressed("#if 0\n#endif\n/*\n#if 0\n*/\n#ifndef GUARD", "#endif"));
}
