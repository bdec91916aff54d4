//! Files outside the project are read, but never quoted and never edited.

use crate::support::samples::{CLEAN, FAULTY, RULE, project};
use crate::support::{Sandbox, toolchains};
use std::os::unix::fs::symlink;

const FORMATS: [&str; 7] = ["text", "concise", "json", "sarif", "github", "gitlab", "junit"];

/// Each has a word that starts with `hush`.
const SETTINGS: &str = "hush_user = hushpass\n#error keep this hush\n";
const HEADER: &str = "typedef double hush_real; // hushpass\n#define KEY hush_key\n\
                      __kernel void hush_kernel(__global hush_real *p) { *p = hush_call(); }\n";

#[track_caller]
fn assert_unquoted(sandbox: &Sandbox, arguments: &[&str]) {
    let run = sandbox.run(arguments);
    assert!(
        !run.stdout.contains("hush") && !run.stderr.contains("hush"),
        "{arguments:?}: {run:#?}"
    );
}

/// A file for each way that leads out of the project.
fn reaching(secret: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("../private/file.h", secret);
    sandbox.write(".git/config", secret);
    let absolute = sandbox.root().with_file_name("private").join("file.h");
    symlink("../private", sandbox.path("folder")).unwrap();
    symlink(&absolute, sandbox.path("link.cl")).unwrap();
    let user = CLEAN.replace("= 0", "= KEY");
    let headers = [absolute.to_str().unwrap(), "../private/file.h", "folder/file.h", ".git/config"];
    for (number, header) in headers.iter().enumerate() {
        sandbox.write(format!("k{number}.cl"), format!("#include \"{header}\"\n{user}"));
    }
    sandbox.write("prelude.cl", user);
    let config = "[[overrides]]\npaths = [\"prelude.cl\"]\npreludes = [\"../private/file.h\"]";
    sandbox.write("gpulint.toml", config);
    sandbox
}

#[test]
fn no_format_quotes_a_file_outside() {
    let sandbox = reaching(HEADER);
    let options = ["--no-compile", "--target", "intel-tgllp"];
    for format in FORMATS {
        assert_unquoted(&sandbox, &[&["check", "--format", format], &options[..]].concat());
    }
    assert_unquoted(&sandbox, &["check", "--diff", "--unsafe-fixes", "--target", "intel-tgllp"]);
    let report = sandbox.lint(&["k1.cl", "--target", "intel-tgllp"]);
    let finding = report.only("fp64-unsupported");
    assert_eq!((&*finding.file, finding.line, report.status), ("../private/file.h", 3, Some(1)));

    let named = sandbox.run(&[&["check", "k1.cl", "-I", "../private"], &options[..]].concat());
    assert!(named.stdout.contains("typedef double hush_real;"), "{named:#?}");
}

#[test]
fn no_compiler_s_message_quotes_a_file_outside() {
    let Some(_) = toolchains::require("clang") else { return };
    for secret in [SETTINGS, HEADER] {
        let sandbox = reaching(secret);
        for format in ["text", "json"] {
            assert_unquoted(&sandbox, &["check", "--target", "gfx1100", "--format", format]);
        }
        assert_unquoted(&sandbox, &["report", "--target", "gfx1100"]);
        let report = sandbox.check(&["k0.cl", "--target", "gfx1100"]);
        assert_ne!(report.compiles[0].status, "passed");
    }
}

#[test]
fn nor_does_one_about_a_file_that_only_the_compiler_reads() {
    let Some(_) = toolchains::require("clang") else { return };
    let sandbox = Sandbox::with(&[("../binary", "hush_type name;\0")]);
    let binary = sandbox.root().with_file_name("binary");
    sandbox.write("binary.cl", format!("#include \"{}\"\n{CLEAN}", binary.display()));
    let computed = sandbox.write("../computed", "hush_kind name;\n").canonicalize().unwrap();
    // The name is put together from parts, in a branch that only a real compiler takes.
    let parts = format!(
        "#define TEXT(x) #x\n#define PATH(x) TEXT(x)\n#define FOLDER {}",
        computed.parent().unwrap().display()
    );
    let include = "#if defined(__clang_version__)\n#include PATH(FOLDER/computed)\n#endif";
    sandbox.write("computed.cl", format!("{parts}\n{include}\n{CLEAN}"));
    assert_unquoted(&sandbox, &["check", "--target", "gfx1100"]);
    let report = sandbox.check(&["--target", "gfx1100"]);
    assert!(report.compiles.iter().all(|it| it.status != "passed"), "{report:#?}");
}

#[test]
fn no_fault_in_the_configuration_quotes_a_file_outside() {
    let configs = [
        "baseline = \"../private\"",
        "plugins = [\"../private\"]",
        "compile-commands = \"../private\"",
    ];
    for config in configs {
        let sandbox = Sandbox::with(&[("k.cu", ""), ("gpulint.toml", config)]);
        sandbox.write("../private", "{\"version\": \"hushpass\"}");
        assert_unquoted(&sandbox, &["check", "--no-compile"]);
    }
    let makefile = "include ../private\nk: k.cu\n\tnvcc -DKEY=$(hush_user) k.cu\n";
    let sandbox = Sandbox::with(&[("k.cu", ""), ("Makefile", makefile), ("../private", SETTINGS)]);
    assert_unquoted(&sandbox, &["check", "--show-settings"]);
    symlink("../private", sandbox.path("gpulint.toml")).unwrap();
    assert!(!sandbox.run(&["check"]).expect_status(2).stdout.contains("hushpass"));
}

#[test]
fn a_fix_follows_no_link_out_of_the_project() {
    let include = "#include \"folder/k.h\"\n";
    let sandbox = Sandbox::with(&[("../outside/k.h", FAULTY), ("k.cl", include)]);
    symlink("../outside", sandbox.path("folder")).unwrap();
    symlink("../outside/k.h", sandbox.path("link.cl")).unwrap();
    let fix = ["--fix", "--unsafe-fixes", "--target", "intel-tgllp"];
    for more in [&[][..], &["link.cl"], &["-I", "folder"]] {
        assert_eq!(sandbox.lint(&[&fix, more].concat()).status, Some(1));
        assert_eq!(sandbox.read("../outside/k.h"), FAULTY);
    }
}

#[test]
fn a_folder_that_the_command_line_names_is_fixed() {
    let sandbox = project(&[("../outside/k.cl", FAULTY)]);
    symlink("../outside", sandbox.path("folder")).unwrap();
    assert!(sandbox.lint(&["--fix", "folder"]).of_rule(RULE).is_empty());
    assert_ne!(sandbox.read("../outside/k.cl"), FAULTY);
}
