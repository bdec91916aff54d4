//! Which programs are found, and which must never be.
#![cfg(unix)]

use super::{assert_builds, project, skip_note, verdicts};
use crate::support::{Sandbox, toolchains};
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::PathBuf;

const OPENCL: (&str, &str) = ("k.cl", "__kernel void k() {}\n");
const CUDA: (&str, &str) = ("k.cu", "__global__ void k() {}\n");

/// A stand-in for a compiler, for behaviour that no installed one shows on demand.
fn script(sandbox: &Sandbox, path: &str, body: &str) -> PathBuf {
    let path = sandbox.write(path, format!("#!/bin/sh\n{body}\n"));
    fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
    path
}

#[test]
fn a_compiler_that_is_not_there_gives_a_note_and_fails_only_if_required() {
    let sandbox = Sandbox::with(&[CUDA]).env("GPULINT_NVCC", "/no/such/bin/nvcc");
    assert!(skip_note(&sandbox.check(&[])).message.contains("/no/such/bin/nvcc"));
    assert_eq!(sandbox.check(&["--require-compile"]).status, Some(2));
}

#[test]
fn a_program_in_the_checkout_is_not_run_through_a_relative_path() {
    let sandbox = Sandbox::with(&[OPENCL, CUDA]);
    let mark = sandbox.path("ran");
    for name in ["clang", "ocloc", "nvcc", "gcc", "bin/clang", "bin/nvcc"] {
        script(&sandbox, name, &format!(": > '{}'", mark.display()));
    }
    let sandbox = sandbox.env("PATH", ":.:bin").env("CUDA_HOME", ".").env("CONDA_PREFIX", ".");
    assert_eq!(sandbox.check(&["--target", "gfx906,intel-skl,sm_80"]).status, Some(0));
    assert!(!mark.exists());
}

#[test]
fn no_compile_looks_for_nothing() {
    let sandbox = Sandbox::with(&[OPENCL, CUDA]);
    let mark = sandbox.path("ran");
    let nvcc = script(&sandbox, "tools/bin/nvcc", &format!(": > '{}'", mark.display()));
    let sandbox = sandbox.env("PATH", nvcc.parent().unwrap());
    sandbox.lint(&[]);
    assert!(!mark.exists());
    sandbox.check(&[]);
    assert!(mark.exists());
}

#[test]
fn a_failed_build_with_no_error_in_its_log_is_not_clean() {
    for body in ["exit 1", "printf 'Linking done\\n\\377\\376'; exit 1"] {
        let sandbox = Sandbox::with(&[OPENCL]);
        let ocloc = format!("ocloc={}", script(&sandbox, "ocloc", body).display());
        let report = sandbox.check(&["--target", "intel-tgllp", "--compiler", &ocloc]);
        assert_eq!(verdicts(&report), ["ocloc failed"]);
        assert!(report.only("compile-error").help.as_ref().unwrap().contains("cl_khr_fp64"));
    }
}

#[test]
fn nvrtc_is_found_where_nvidia_s_wheel_puts_it() {
    let (Some(cuda), sandbox) = (toolchains::require("cuda12"), Sandbox::with(&[CUDA])) else {
        return;
    };
    let environment = tempfile::tempdir().unwrap();
    let lib = environment.path().join("lib/python3.12/site-packages/nvidia/cuda_nvrtc/lib");
    fs::create_dir_all(&lib).unwrap();
    for name in ["libnvrtc.so.12", "libnvrtc-builtins.so.12.9"] {
        symlink(cuda.prefix().join("lib").join(name), lib.join(name)).unwrap();
    }
    let sandbox = sandbox.env("PATH", "").env("VIRTUAL_ENV", environment.path());
    assert_builds(&sandbox.check(&[]));
    assert!(sandbox.run(&["doctor"]).stdout.contains("cuda_nvrtc/lib/libnvrtc.so.12"));
}

#[test]
fn a_result_is_reused_until_its_text_header_or_flags_change_and_damage_changes_nothing() {
    let files = [
        ("k.cl", "#include \"n.h\"\n__kernel void k(__global int *p) { *p = one; }\n"),
        ("n.h", ""),
    ];
    let Some(sandbox) = project(&["clang"], &files) else { return };
    let (cache, calls) = (tempfile::tempdir().unwrap(), sandbox.path("calls"));
    let counting =
        script(&sandbox, "cc", &format!("echo >> '{}'; exec clang-19 \"$@\"", calls.display()));
    let sandbox = sandbox.env("GPULINT_CLANG", counting).env("XDG_CACHE_HOME", cache.path());
    let check = |more: &[&str]| {
        let report = sandbox.check(&[&["k.cl", "--target", "embedded-1.2"], more].concat());
        (verdicts(&report).concat(), sandbox.read("calls").len())
    };
    assert_eq!(check(&[]), ("clang failed".into(), 1));
    assert_eq!(check(&[]), ("clang failed".into(), 1));
    assert_eq!(check(&["-Done=1"]), ("clang passed".into(), 2));
    sandbox.write("n.h", "#define one 1\n");
    assert_eq!(check(&[]), ("clang passed".into(), 3));

    let folder = cache.path().join("gpulint/compiles");
    for entry in fs::read_dir(&folder).unwrap() {
        fs::write(entry.unwrap().path(), [b'{'; 64]).unwrap();
    }
    assert_eq!(check(&[]), ("clang passed".into(), 4));
    fs::remove_dir_all(&folder).unwrap();
    fs::write(&folder, "not a folder").unwrap();
    assert_eq!(check(&[]), ("clang passed".into(), 5));
}

#[test]
#[cfg(target_os = "linux")]
fn a_driver_is_not_loaded_again_until_its_list_or_its_settings_change() {
    let files = [OPENCL, ("lacks.cl", "#include \"absent.h\"\n")];
    let Some(sandbox) = project(&["pocl"], &files) else { return };
    let (cache, traces) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let list = sandbox.write("vendors/a.icd", fs::read("/etc/OpenCL/vendors/pocl.icd").unwrap());
    let sandbox = (sandbox.env("XDG_CACHE_HOME", cache.path()))
        .env("OCL_ICD_VENDORS", list.parent().unwrap())
        .env("LD_DEBUG", "files")
        .env("LD_DEBUG_OUTPUT", traces.path().join("trace"));
    let loads_driver = |sandbox: &Sandbox| {
        let paths = || fs::read_dir(traces.path()).unwrap().map(|entry| entry.unwrap().path());
        paths().for_each(|path| fs::remove_file(path).unwrap());
        assert_eq!(verdicts(&sandbox.check(&[])), ["opencl passed", "opencl skipped"]);
        paths().any(|path| fs::read_to_string(path).unwrap().contains("libpocl"))
    };
    assert!(loads_driver(&sandbox));
    // The hour may turn between two runs, but not twice.
    assert!(!loads_driver(&sandbox) || !loads_driver(&sandbox));
    let sandbox = sandbox.env("POCL_MAX_WORK_GROUP_SIZE", "64");
    assert!(loads_driver(&sandbox));
    sandbox.write("absent.h", "");
    assert_builds(&sandbox.check(&[]));
    fs::write(list, "libabsent.so").unwrap();
    assert_ne!(verdicts(&sandbox.check(&["k.cl"])), ["opencl passed"]);
}
