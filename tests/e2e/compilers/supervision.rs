//! Real compilers that crash, hang, swell and are killed.

use super::{project, verdicts};
use crate::support::{Run, Sandbox};
use std::fs;
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};
use tempfile::TempDir;

const CRASH: &str = "\n#pragma clang __debug crash\n__kernel void k() {}\n";
const HANG: &str = "#pragma clang __debug overflow_stack\n__kernel void k() {}\n";
const FINE: &str = "__kernel void k() {}\n";

/// A project with a temporary folder of its own, by which its processes can be told.
struct Watched {
    sandbox: Sandbox,
    temporary: TempDir,
}

impl Watched {
    fn new(needs: &[&str], files: &[(&str, &str)]) -> Option<Self> {
        let temporary = tempfile::tempdir().unwrap();
        Some(Self { sandbox: project(needs, files)?.env("TMPDIR", temporary.path()), temporary })
    }

    fn start(&self, arguments: &[&str]) -> Child {
        let mut command =
            self.sandbox.command(&[&["check", "--format", "json", "-j1"], arguments].concat());
        command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    }

    fn processes(&self) -> Vec<i32> {
        let mark = format!("TMPDIR={}", self.temporary.path().display());
        let is_ours = |id: &i32| {
            let environment = fs::read(format!("/proc/{id}/environ")).unwrap_or_default();
            String::from_utf8_lossy(&environment).contains(&mark)
        };
        let entries = fs::read_dir("/proc").unwrap().flatten();
        entries.filter_map(|it| it.file_name().to_str()?.parse().ok()).filter(is_ours).collect()
    }

    /// Waits for a process that works beside a staged source.
    fn busy_compiler(&self) -> i32 {
        let is_compiling = |id: &i32| fs::exists(format!("/proc/{id}/cwd/src")).unwrap_or(false);
        wait_for("a compiler", || self.processes().into_iter().find(is_compiling))
    }

    fn is_clean(&self) -> bool {
        self.processes().is_empty() && fs::read_dir(self.temporary.path()).unwrap().count() == 0
    }
}

fn wait_for<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(started.elapsed() < Duration::from_secs(120), "waited in vain for {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

fn signal(process: i32, signal: i32) {
    // SAFETY: `kill` takes no pointers, and the process is this test's own.
    assert_eq!(unsafe { libc::kill(process, signal) }, 0);
}

#[test]
fn a_driver_s_crash_is_blamed_on_it_retried_offline_and_survived() {
    let Some(watched) = Watched::new(&["pocl", "clang"], &[("a.cl", CRASH), ("b.cl", FINE)]) else {
        return;
    };
    let report = watched.sandbox.check(&["-j1"]);
    assert_eq!(verdicts(&report), ["opencl crashed", "clang crashed", "opencl passed"]);
    let crash = report.only("compiler-crash");
    assert_eq!((&*crash.severity, crash.line), ("error", 2));
    assert!(crash.message.contains("bug in the compiler"));
    assert!(watched.is_clean());

    let command = crash.help.as_ref().unwrap().rsplit('`').nth(1).unwrap();
    let mut shell = std::process::Command::new("sh");
    let again = Run::of(shell.args(["-c", command]).current_dir(watched.temporary.path()));
    assert!(again.stderr.contains("PLEASE submit a bug report"), "{again:#?}");
}

#[test]
fn a_hang_is_stopped_and_the_next_file_is_checked() {
    let Some(watched) = Watched::new(&["pocl"], &[("a.cl", HANG), ("b.cl", FINE)]) else { return };
    let report = watched.sandbox.check(&["-j1", "--compile-timeout", "15"]);
    assert_eq!(verdicts(&report), ["opencl timed-out", "opencl passed"]);
    assert!(report.only("compile-timeout").message.contains("timed out after 15 s"));
    assert!(watched.is_clean());
}

#[test]
fn a_kill_from_outside_is_not_called_a_crash_of_the_compiler() {
    let Some(watched) = Watched::new(&["pocl"], &[("a.cl", HANG), ("b.cl", FINE)]) else { return };
    let gpulint = watched.start(&[]);
    signal(watched.busy_compiler(), libc::SIGKILL);
    let output = gpulint.wait_with_output().unwrap();
    let stdout = String::from_utf8(output.stdout).unwrap();
    let report = Run { status: output.status.code(), stdout, stderr: String::new() }.report();
    assert_eq!(verdicts(&report), ["opencl crashed", "opencl passed"]);
    let kill = report.only("compiler-crash");
    assert!(kill.message.contains("killed from outside") && kill.severity == "info", "{kill:#?}");
    assert!(watched.is_clean());
}

#[test]
fn a_compiler_is_stopped_at_the_memory_limit() {
    let doublings: String = (0..40).map(|n| format!("#define M{} M{n},M{n}\n", n + 1)).collect();
    // Only a compiler defines this macro, so the rules never expand the table.
    let source = format!(
        "{FINE}#define M0 1\n{doublings}#if __FLT_RADIX__ == 2\n__constant int table[] = {{M40}};\n#endif\n"
    );
    let Some(watched) = Watched::new(&["clang"], &[("k.cl", &source)]) else { return };
    let sandbox = watched.sandbox.env("GPULINT_COMPILE_MEMORY_MIB", "200");
    let report = sandbox.check(&["--target", "embedded-1.2"]);
    assert!(report.only("compiler-crash").message.contains("memory limit of 200 MiB"));
}

#[test]
fn nothing_outlives_gpulint_however_it_ends() {
    let choices = [
        (libc::SIGKILL, &[][..]),
        (libc::SIGINT, &[]),
        (libc::SIGKILL, &["--target", "embedded-1.2"]),
    ];
    for (ending, arguments) in choices {
        let Some(watched) = Watched::new(&["pocl", "clang"], &[("k.cl", HANG)]) else { return };
        let mut gpulint = watched.start(arguments);
        watched.busy_compiler();
        signal(gpulint.id() as i32, ending);
        gpulint.wait().unwrap();
        wait_for("the clean-up", || watched.is_clean().then_some(()));
    }
}

#[test]
fn no_compiler_writes_in_the_project() {
    let files = [("k.cl", FINE), ("k.cu", "__global__ void k() {}\nint main() {}\n")];
    let Some(watched) = Watched::new(&["ocloc", "clang", "cuda12"], &files) else { return };
    let report = watched.sandbox.check(&["--target", "intel-skl,gfx906,sm_80"]);
    super::assert_builds(&report);
    assert_eq!(fs::read_dir(watched.sandbox.root()).unwrap().count(), files.len());
    assert!(watched.is_clean());
}
