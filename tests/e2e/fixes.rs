//! `--fix`, `--unsafe-fixes` and `--diff`.

use crate::support::samples::{CLEAN, FAULTY, PRAGMA, project};
use crate::support::{Run, Sandbox};
use std::process::Command;

#[test]
fn a_fixed_finding_is_gone_and_a_second_run_changes_nothing() {
    let sandbox = project(&[("k.cl", FAULTY), ("clean.cl", CLEAN)]);
    let modified = || sandbox.path("clean.cl").metadata().unwrap().modified().unwrap();
    let before = modified();
    assert!(sandbox.run(&["check", "--fix"]).expect_status(0).stdout.contains("Fixed 1 finding."));
    let fixed = sandbox.read("k.cl");
    assert_eq!(fixed.matches(PRAGMA).count(), 1);
    sandbox.run(&["check", "--fix"]).expect_status(0);
    assert_eq!((sandbox.read("k.cl"), modified()), (fixed, before));
}

#[test]
fn an_unsafe_fix_needs_its_option() {
    let sandbox = Sandbox::with(&[("k.cl", FAULTY)]);
    let fix = ["--target", "intel-tgllp", "--select", "fp64-unsupported", "--fix"];
    assert_eq!(sandbox.lint(&fix).status, Some(1));
    assert_eq!(sandbox.read("k.cl"), FAULTY);
    assert_eq!(sandbox.lint(&[&fix[..], &["--unsafe-fixes"]].concat()).status, Some(0));
    assert_eq!(sandbox.read("k.cl"), FAULTY.replace("double", "float"));
}

#[test]
fn a_fix_that_uncovers_another_is_followed_by_it() {
    // The second name is judged once the first is gone, and is then all that the comment holds.
    let text = format!("// gpulint: ignore-file[memory, synchronisation]\n{CLEAN}");
    let sandbox = project(&[("k.cl", &text)]);
    sandbox.run(&["check", "--fix", "--unsafe-fixes"]).expect_status(0);
    assert_eq!(sandbox.read("k.cl"), CLEAN);
}

#[test]
fn a_header_that_two_files_include_is_fixed_once() {
    let include = "#include \"shared.h\"\n";
    let sandbox = Sandbox::with(&[("shared.h", FAULTY), ("a.cl", include), ("b.cl", include)]);
    let options = ["--target", "intel-tgllp", "--select", "fp64-unsupported"];
    sandbox.lint(&[&options[..], &["--fix", "--unsafe-fixes"]].concat());
    assert_eq!(sandbox.read("shared.h"), FAULTY.replace("double", "float"));
}

#[test]
fn the_diff_changes_nothing_and_applies_as_the_fix_would() {
    let crlf = FAULTY.trim_end().replace('\n', "\r\n");
    let saved = [b"// caf\xe9\r\n", crlf.as_bytes()].concat();
    let [patched, fixed] = [(); 2].map(|()| project(&[]));
    patched.write("my kernels/k.cl", &saved);
    fixed.write("my kernels/k.cl", &saved);

    let diff = patched.command(&["check", "--diff"]).output().unwrap();
    assert_eq!((diff.status.code(), patched.read_bytes("my kernels/k.cl")), (Some(1), saved));
    patched.write("fix.patch", diff.stdout);
    let apply = ["-c", "core.autocrlf=false", "apply", "fix.patch"];
    Run::of(Command::new("git").args(apply).current_dir(patched.root())).expect_status(0);
    fixed.run(&["check", "--fix"]).expect_status(0);
    assert_eq!(patched.read_bytes("my kernels/k.cl"), fixed.read_bytes("my kernels/k.cl"));
    assert_eq!(patched.run(&["check", "--diff"]).expect_status(0).stdout, "");
}

#[test]
fn standard_input_is_fixed_to_standard_output() {
    let sandbox = project(&[("k.cl", CLEAN)]);
    let arguments = ["check", "--fix", "--stdin-filename", "k.cl"];
    let run = sandbox.run_with_input(&arguments, FAULTY).expect_status(0);
    assert!(run.stdout.contains(PRAGMA) && run.stdout.ends_with(FAULTY), "{}", run.stdout);
    assert_eq!(sandbox.read("k.cl"), CLEAN);
    assert_eq!(sandbox.run_with_input(&arguments, CLEAN).expect_status(0).stdout, CLEAN);
}

#[cfg(unix)]
#[test]
fn links_and_permissions_are_kept() {
    use std::fs::{self, Permissions};
    use std::os::unix::fs::{PermissionsExt, symlink};
    let sandbox = project(&[("real/k.cl", FAULTY)]);
    let real = sandbox.path("real/k.cl");
    fs::set_permissions(&real, Permissions::from_mode(0o750)).unwrap();
    symlink("real/k.cl", sandbox.path("link.cl")).unwrap();
    sandbox.run(&["check", "--fix", "link.cl"]).expect_status(0);
    assert!(sandbox.path("link.cl").is_symlink() && sandbox.read("real/k.cl").contains(PRAGMA));
    assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o750);
    assert_eq!(sandbox.path("real").read_dir().unwrap().count(), 1, "no draft is left behind");
}

#[test]
fn a_read_only_file_is_named_and_keeps_its_finding() {
    let sandbox = project(&[("locked.cl", FAULTY), ("open.cl", FAULTY)]);
    let mut permissions = sandbox.path("locked.cl").metadata().unwrap().permissions();
    permissions.set_readonly(true);
    std::fs::set_permissions(sandbox.path("locked.cl"), permissions).unwrap();
    let report = sandbox.lint(&["--fix"]);
    assert_eq!((report.status, report.faulty_files()), (Some(2), vec!["locked.cl"]));
    assert!(report.stderr.contains("locked.cl was not fixed: it is read-only"));
}
