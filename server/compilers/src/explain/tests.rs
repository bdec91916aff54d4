//! The logs here are written after the tools' formats, and were not recorded.

use super::dialects::Swaps;
use super::explain_log;
use super::prefilter::Indexed;
use gpulint_base::{Finding, Severity, SourceFile};
use std::collections::BTreeSet;

pub fn explained(log: &str) -> Vec<Finding> {
    let source = SourceFile::new("/src/k.cu", "  statement;\n".repeat(20));
    explain_log(&SourceFile::new("build.log", log), &|path| {
        path.ends_with("k.cu").then(|| source.clone())
    })
}

/// Whether the finding's help holds this one, in the terms of that log.
pub fn has_help(found: &Finding, help: &str, log: &str) -> bool {
    let help = Swaps::of(&Indexed::new(log)).applied(help);
    found.help.as_ref().is_some_and(|it| it.contains(&help))
}

/// Each finding as `FILE:LINE RULE`.
fn outline(log: &str) -> Vec<String> {
    let outline = |it: &Finding| {
        let name = it.location.file.path().file_name().unwrap().display();
        format!("{name}:{} {}", it.location.start().line, it.rule)
    };
    explained(log).iter().map(outline).collect()
}

#[test]
fn a_build_or_a_run_that_went_well_has_nothing_to_explain() {
    let log = "nvcc -arch=sm_80 -Werror all-warnings -c error.cu -o error.o
-- Performing Test HAVE_FLAG - Failed
[ 10%] Building CXX object src/error_handling.cpp.o
a.cu(3): warning #177-D: variable \"error\" was declared but never referenced
ptxas info    : Used 10 registers
make: [Makefile:3: clean] Error 1 (ignored)
clBuildProgram returned 0
W: cache could not be accessed (13: Permission denied)
Max error: 0.000001
CUDA result: 100
step 3: error = 0.25, result 209
relative error = 1e-7
CUDA error: no error
12 passed, 0 failed, 0 errors
100% tests passed, 0 tests failed out of 3
errors: 0
# FAIL:  0
========= ERROR SUMMARY: 0 errors
========= RACECHECK SUMMARY: 0 hazards displayed (0 errors, 0 warnings)
";
    assert_eq!(explained(log), []);
}

#[test]
fn a_repeated_failure_is_explained_once() {
    assert_eq!(explained(&"CUDA error: out of memory\r\n".repeat(50)).len(), 1);
}

#[test]
fn an_unknown_failure_gives_the_line_that_says_most() {
    let cases = [
        (
            "  error: subprocess-exited-with-error\n  FAILED: a.o\n  a.cu(3): error: odd thing\n",
            "odd thing",
        ),
        (
            "Traceback (most recent call last):\n  File \"a.py\", line 1\n    f()\nKeyError: 'k'\n",
            "KeyError: 'k'",
        ),
        (
            "KeyError: 1\n\nDuring handling of the above exception\nValueError: odd\n",
            "ValueError: odd",
        ),
        (
            "CMake Error at a.cmake:3 (message):\n  Odd thing.\n",
            "CMake Error at a.cmake:3 (message): Odd thing.",
        ),
        (
            "ld: error: odd section in _Z1fi\ncollect2: error: ld returned 1\n",
            "ld: error: odd section in f(int)",
        ),
        (
            "step 3\nsolver failed to converge\nmake: *** [run] Error 1\n",
            "solver failed to converge",
        ),
        (
            "Traceback (most recent call last):\nCalledProcessError: returned non-zero exit status 1\n",
            "CalledProcessError: returned non-zero exit status 1",
        ),
        ("Can't exec \"cc\": odd thing\nfailed to execute\n", "Can't exec \"cc\": odd thing"),
        ("1>C:\\a.cu(3): error : odd thing\n", "odd thing"),
        ("C:\\a.cpp(3,10): error C2000: odd thing\n", "odd thing"),
        ("free(): odd thing\nAborted\n", "free(): odd thing"),
        ("step 3\n[F] a.h:5: odd thing\n", "[F] a.h:5: odd thing"),
        ("F0102 03:04:05.6 7 a.cc:8] odd thing\n", "F0102 03:04:05.6 7 a.cc:8] odd thing"),
        ("copy: PASS\nscan: FAIL\n", "scan: FAIL"),
        ("step 3\nAborted (core dumped)\n", "Aborted (core dumped)"),
        (
            "thread 'main' panicked at a.rs:3:5:\nodd thing\nnote: more\n",
            "thread 'main' panicked at a.rs:3:5: odd thing",
        ),
        (
            "Unhandled exception at 0x10 in a.exe: odd\n",
            "Unhandled exception at 0x10 in a.exe: odd",
        ),
        ("Exception: odd thing\n", "Exception: odd thing"),
        ("ninja: build stopped: subcommand failed.\n", "ninja: build stopped: subcommand failed."),
    ];
    for (log, message) in cases {
        let [found] = &explained(log)[..] else { panic!("{log}: {:#?}", explained(log)) };
        assert_eq!(found.message, message);
        assert!(found.help.as_ref().unwrap().contains("no explanation"));
    }
}

#[test]
fn quoted_code_and_survived_warnings_are_not_the_cause() {
    let quoted =
        "  File \"a.py\", line 3, in f\n    check(\"CUDA out of memory\")\nNameError: check\n";
    assert_eq!(outline(quoted), ["build.log:3 unexplained-failure"]);
    let excerpt =
        "a.cpp:2:5: error: odd thing\n    2 |     case cudaErrorNoDevice:\n      |     ^~~~\n";
    assert_eq!(outline(excerpt), ["build.log:1 compile-error"]);
    let warning = "UserWarning: libcudnn.so.8: cannot open shared object file\n";
    assert_eq!(
        outline(&format!("{warning}CUDA out of memory\n")),
        ["build.log:2 device-out-of-memory"]
    );
    let both = ["build.log:1 library-missing", "build.log:2 unexplained-failure"];
    assert_eq!(outline(&format!("{warning}KeyError: 'k'\n")), both);
}

#[test]
fn a_symptom_gives_way_to_its_cause() {
    let build = "clBuildProgram: CL_BUILD_PROGRAM_FAILURE\n";
    assert_eq!(
        outline(&format!("{build}<kernel>:3:1: error: odd\n")),
        ["build.log:2 kernel-build-failed"]
    );
    assert!(!format!("{:?}", explained(build)).contains("fp64"));
    let assertion = "k.cu:7: void k(): block: [0,0,0], thread: [3,0,0] Assertion `i < n` failed.\n";
    let log = format!("{assertion}CUDA error: device-side assert triggered\n");
    assert_eq!(outline(&log), ["k.cu:7 device-assertion"]);
}

#[test]
fn amd_s_errors_do_not_get_nvidia_s_remedies() {
    for error in ["invalid device function", "an illegal memory access was encountered"] {
        let [found] = &explained(&format!("RuntimeError: HIP error: {error}\n"))[..] else {
            panic!()
        };
        assert!(!regex!("gencode|compute-sanitizer").is_match(found.help.as_ref().unwrap()));
    }
}

fn sanitized(report: &str) -> String {
    report.lines().map(|line| format!("========= {line}\n")).collect()
}

#[test]
fn a_sanitizer_s_reports_of_one_place_are_one_finding_in_the_source() {
    let report = |frame: &str, thread: u32| {
        sanitized(&format!(
            "Invalid __global__ write of size 4 bytes
    at {frame}
    by thread ({thread},0,0) in block (1,0,0)
    Address 0x7f0000000404 is out of bounds
    and is 1 bytes after the nearest allocation at 0x7f0000000000 of size 1,028 bytes
"
        ))
    };
    let frames = [
        "void ns::scale<float>(T1 *)+0x70 in /b/k.cu:5",
        "0x70 in C:\\b\\k.cu:5:ns::scale(float *)",
    ];
    for frame in frames {
        let log =
            report(frame, 1) + &report(frame, 2) + &sanitized("Program hit cudaErrorLaunchFailure");
        assert_eq!(outline(&log), ["k.cu:5 out-of-bounds"]);
        let message = "thread (1,0,0) of block (1,0,0) writes 4 bytes of global memory out of bounds, 1 \
                       bytes after an allocation of 1,028 bytes, in `ns::scale` (2 reports)";
        assert_eq!(explained(&log)[0].message, message);
    }
    let elsewhere = &explained(&report("f()+0x70 in other.cu:5", 1))[0];
    assert!(elsewhere.message.ends_with("in `f`, at other.cu:5"), "{elsewhere:#?}");
    let bare = &explained(&report("0x70 in f(int *)", 1))[0];
    assert!(bare.message.ends_with("in `f`") && bare.help.as_ref().unwrap().contains("-lineinfo"));
}

#[test]
fn each_of_the_sanitizer_s_tools_is_read() {
    let at = "\n    at k()+0x70 in k.cu:4\n    by thread (0,0,0) in block (0,0,0)";
    let race = "Error: Race reported between Write access at k()+0x70 in k.cu:4\n    and Read access at k()+0x90 in k.cu:6 [8 hazards]";
    let cases = [
        (format!("Invalid __shared__ read of size 16 bytes{at}\n    Address 0x4 is misaligned"), "misaligned-address"),
        (format!("Invalid __global__ read of size 4 bytes{at}\n    Access at 0x10 is out of bounds"), "illegal-address"),
        (format!("Uninitialized __global__ memory read of size 4 bytes{at}"), "uninitialized-device-memory"),
        (format!("Barrier error detected. Divergent thread(s) in block.{at}"), "barrier-divergence"),
        ("Leaked 400 bytes at 0x7f00\n    Host Frame: cudaMalloc [0x1] in app\n    Host Frame: main in k.cu:4 [0x2] in app".into(), "resource-leak"),
        (race.into(), "shared-memory-race"),
    ];
    for (report, rule) in cases {
        assert_eq!(outline(&sanitized(&report)), [format!("k.cu:4 {rule}")]);
    }
    assert_eq!(explained(&sanitized(race))[0].related[1].location.start().line, 6);
}

#[test]
fn a_general_failure_is_explained_only_as_the_first_error() {
    let import = "ModuleNotFoundError: No module named 'apex'\n";
    assert_eq!(outline(import), ["build.log:1 python-module-missing"]);
    assert_eq!(outline(&format!("KeyError: 'k'\n{import}")), ["build.log:1 unexplained-failure"]);
    let survived = "No module named 'xformers'. Proceeding without it.\n";
    assert_eq!(outline(survived), [""; 0]);
    assert_eq!(
        outline(&format!("{import}CUDA out of memory\n")),
        ["build.log:2 device-out-of-memory"]
    );
    let symptom = "CUDA error: driver shutting down\n";
    assert_eq!(outline(&format!("{import}{symptom}")), ["build.log:1 python-module-missing"]);
    assert_eq!(outline(&format!("{symptom}{import}")), ["build.log:1 runtime-unloading"]);
}

#[test]
fn each_tool_s_wording_of_a_failure_gets_the_same_explanation() {
    let families: [(&str, &[&str]); 5] = [
        (
            "cuda-runtime-not-linked",
            &[
                "a.cpp:(.text+0x1a): undefined reference to `cudaMalloc'",
                "a.cpp:(.text+0x1a): undefined reference to ‘cudaMalloc’",
                "a.cpp:(.text+0x1a) : référence indéfinie vers « cudaMalloc »",
                "a.cpp:(.text+0x1a)：对‘cudaMalloc’未定义的引用",
                "ld.lld: error: undefined symbol: cudaMalloc",
                "a.obj : error LNK2019: unresolved external symbol cudaMalloc referenced in function main",
                "a.obj : error LNK2001: 无法解析的外部符号 cudaMalloc",
            ],
        ),
        (
            "cuda-api-removed",
            &[
                "a.cu(9): error: identifier \"cudaThreadExit\" is undefined",
                "a.cpp:9:5: error: ‘cudaThreadExit’ was not declared in this scope",
                "a.cpp:9:5: error: use of undeclared identifier 'cudaThreadExit'",
                "a.c:9:5: error: implicit declaration of function 'cudaThreadExit' [-Wimplicit]",
                "a.cpp(9): error C3861: 'cudaThreadExit': identifier not found",
                "Error\tC3861\t'cudaThreadExit': identifier not found\tapp\ta.cpp\t9",
            ],
        ),
        (
            "header-missing",
            &[
                "a.cu:3:10: fatal error: glm/glm.hpp: No such file or directory",
                "a.cu:3:10: fatal error: glm/glm.hpp: 没有那个文件或目录",
                "<kernel>:3:10: fatal error: 'glm/glm.hpp' file not found",
                "a.cpp(3): fatal error C1083: Cannot open include file: 'glm/glm.hpp': No such file or directory",
                "Error\tC1083\tCannot open include file: 'glm/glm.hpp': No such file or directory",
                "k.cu(3): catastrophic error: cannot open source file \"glm/glm.hpp\"",
            ],
        ),
        (
            "device-out-of-memory",
            &[
                "CUDA error 2",
                "RuntimeError: cuda runtime error (2)",
                "Cuda failure: 2",
                "CUDA error code=2",
            ],
        ),
        (
            "work-group-size-invalid",
            &[
                "clEnqueueNDRangeKernel returned -54",
                "OpenCL Error (-54)",
                "opencl error: -54",
                "(error code = CL:-54)",
            ],
        ),
    ];
    for (rule, logs) in families {
        let messages = logs.iter().map(|log| {
            assert_eq!(outline(log), [format!("build.log:1 {rule}")], "{log}");
            explained(log).remove(0).message
        });
        assert_eq!(messages.collect::<BTreeSet<_>>().len(), 1, "{rule}");
    }
}

#[test]
fn a_line_that_only_resembles_a_known_failure_does_not_get_its_cause() {
    let cases = [
        (
            "h:1:1 [0] NCCL INFO NET/Plugin : dlerror=libnccl-net.so: cannot open shared object file\nKeyError: 'k'",
            "build.log:2 unexplained-failure",
        ),
        (
            "NCCL WARN Error while creating shared memory segment\nCall failed: No space left on device",
            "build.log:1 shared-memory-segment-full",
        ),
        ("a.cpp:9:5: error: 'cudaThreadExit' is deprecated", "build.log:1 compile-error"),
        ("g++: error: a.o: No such file or directory", "build.log:1 object-missing"),
        (
            "-- Could NOT find MPI\nCMake Error at a.cmake:3 (message):\n  Odd.",
            "build.log:2 unexplained-failure",
        ),
        ("Native API returns: -1 (PI_ERROR_DEVICE_NOT_FOUND)", "build.log:1 device-lost"),
    ];
    for (log, expected) in cases {
        assert_eq!(outline(log), [expected], "{log}");
    }
    let unknown = &explained("nvcc fatal : Unsupported gpu architecture 'compute_64'")[0];
    assert!(unknown.message.contains("no such architecture"), "{}", unknown.message);
}

#[test]
fn a_runner_s_margin_changes_nothing() {
    let margins = [
        "2025-01-02T03:04:05.678Z ",
        "#9 12.34 ",
        "12.34 ",
        "web-1  | ",
        "Jan 02 03:04:05 host app[7]: ",
        "[rank0]: ",
        "(Worker pid=7) ERROR 01-02 03:04:05 [core.py:9] ",
        "2>",
        "17: ",
        "# | ",
        "> ",
        "  cargo:warning=",
        "warning: kernels@0.1.0: ",
    ];
    let logs = [
        "  File \"a.py\", line 3, in f\n    check(\"CUDA out of memory\")\nNameError: check\n",
        "a.cu(3): error: odd thing\n",
        "Killed\n",
        "nvcc fatal : Unknown option '-fPIC'\n",
    ];
    let told = |log: &str| {
        explained(log).into_iter().map(|it| (it.message, it.severity)).collect::<Vec<_>>()
    };
    for margin in margins {
        for log in logs {
            let passed_on: String = log.lines().map(|line| format!("{margin}{line}\n")).collect();
            assert_eq!(told(&passed_on), told(log), "{passed_on}");
        }
    }
}

#[test]
fn an_error_code_that_a_compiler_quotes_did_not_happen() {
    let warning = "a.cpp:9:5: warning: enumeration value 'CUDA_ERROR_NO_DEVICE' not handled\n";
    assert_eq!(outline(warning), [""; 0]);
    let error = "a.cu(9): error: identifier \"cudaErrorStubLibrary\" is undefined\n";
    assert_eq!(outline(error), ["build.log:1 api-name-undeclared"]);
}

#[test]
fn a_line_that_announces_a_failure_gives_way_to_the_reason_after_it() {
    let log = "RuntimeError: Engine core initialization failed.\nModuleNotFoundError: No module named 'a'\n";
    assert_eq!(outline(log), ["build.log:2 python-module-missing"]);
    let log = "clBuildProgram returned -11\nSegmentation fault\n";
    assert_eq!(outline(log), ["build.log:1 kernel-build-failed"]);
}

#[test]
fn an_opencl_error_is_known_in_each_binding_s_words() {
    let logs = [
        "pyopencl.LogicError: clCreateKernel failed: invalid kernel name",
        "OpenCL error code detected: InvalidKernelName.",
        "cl::Kernel::Kernel (-46)",
    ];
    for log in logs {
        assert_eq!(outline(log), ["build.log:1 kernel-name-unknown"], "{log}");
    }
}

#[test]
fn a_code_is_read_in_the_light_of_the_tool_that_gave_it() {
    let cases = [
        ("OpenCL error (-9999) in clBuildProgram", "kernel-build-failed"),
        ("ld: cannot open output file bin/app: No such file or directory", "output-not-writable"),
        (
            "error: command '/opt/cuda/bin/nvcc' failed: No such file or directory",
            "cuda-path-wrong",
        ),
        ("/opt/old/gcc-9: No such file or directory", "program-missing"),
        ("Unhandled exception at 0x10 in a.exe: 0xC0000374", "host-heap-corrupted"),
        ("CUDA error in line 30", "unexplained-failure"),
        (
            "nvidia-container-cli: initialization error: load library failed: libnvidia-ml.so.1: cannot open shared object file",
            "container-without-gpu",
        ),
    ];
    for (log, rule) in cases {
        assert_eq!(outline(log), [format!("build.log:1 {rule}")]);
    }
}

#[test]
fn a_vague_meaning_gives_way_to_any_other() {
    let call = "Error in cudaMemcpy\n";
    assert_eq!(outline(call), ["build.log:1 launch-failed"]);
    assert_eq!(outline(&format!("{call}CUDA error 700\n")), ["build.log:2 illegal-address"]);
    let log = "Error: unable to load model\nerror: Too many open files\n";
    assert_eq!(outline(log), ["build.log:2 file-limit"]);
    assert_eq!(outline("a.cu(3): error: odd use of cudaMemcpy\n"), ["build.log:1 compile-error"]);
}

#[test]
fn what_a_program_survived_or_a_debugger_lacks_is_no_cause() {
    let log = "No GPU found, falling back to the CPU\nKeyError: 'k'\n";
    assert_eq!(outline(log).last().unwrap(), "build.log:2 unexplained-failure");
    let log = "50\t../sysdeps/raise.c: No such file or directory.\nAborted\n";
    assert_eq!(outline(log), ["build.log:2 unexplained-failure"]);
}

#[test]
fn a_progress_bar_does_not_move_the_error_s_line() {
    assert_eq!(outline("10%\r50%\r100%\r\nKeyError: 'k'\n"), ["build.log:4 unexplained-failure"]);
}

#[test]
fn a_failure_needs_no_word_such_as_error() {
    let last_lines = [
        "The solver does not support this mesh",
        "Sorry, the chosen tile is too large.",
        "no matching profile found",
        "[worker] couldn't lock the queue",
        "setup returned -3",
        "Watchdog is stuck",
        "The job could not be completed",
        "计算失败",
    ];
    for line in last_lines {
        let log = format!("step 1 done\n{line}\nexiting\n");
        assert_eq!(outline(&log), ["build.log:2 unexplained-failure"], "{line}");
        assert_eq!(outline(&format!("{line}\nAll tests passed\n")), [""; 0], "{line}");
        assert_eq!(outline(&format!("{line}\n{}", "step\n".repeat(9))), [""; 0], "{line}");
    }
    for line in ["The pass was aborted", "An error occurred", "a.c: 错误：odd", "panic: odd"] {
        let log = format!("{line}\n{}", "step\n".repeat(9));
        assert_eq!(outline(&log), ["build.log:1 unexplained-failure"], "{line}");
    }
    assert_eq!(outline("step 1\nToo many open files\n"), ["build.log:2 file-limit"]);
}

#[test]
fn a_log_that_ends_in_a_remark_shows_no_failure() {
    let last_lines = [
        "-- Looking for sgemm - not found",
        "checking for mpi.h... not found",
        "Profile not found, using the default",
        "INFO: peer access is not available",
        "a.cu:3:1: note: this overload is not available here",
        "gcc -DINVALID -Wno-error -c fail.c",
        "  Half precision                (not supported)    No",
        "invalid: 0",
        "0 invalid shares",
        "Mismatch count: 0",
    ];
    for line in last_lines {
        assert_eq!(outline(&format!("step 1\n{line}\n")), [""; 0], "{line}");
    }
}

#[test]
fn an_error_in_a_header_names_whose_header_it_is() {
    let cases = [
        ("/v/site-packages/torch/include/pybind11/cast.h:9:5: error:", "pybind11"),
        ("C:\\v\\site-packages\\torch\\include\\ATen\\a.h(9): error:", "PyTorch"),
        ("/usr/include/c++/13/tuple:9:5: error:", "the C++ standard library"),
        ("/usr/local/cuda-12.1/bin/../targets/x86_64-linux/include/a.h(9): error:", "the CUDA"),
        ("C:\\GPU Toolkit\\CUDA\\v12.1\\include\\a.h(9,2): error C2000:", "the CUDA toolkit"),
        ("/opt/rocm-6.0.0/include/hip/a.h:9:5: error:", "ROCm"),
        ("/opt/intel/include/sycl/a.hpp:9:5: error:", "the SYCL"),
        ("/usr/include/x86_64-linux-gnu/bits/a.h(9): error:", "the system"),
        ("/usr/include/boost/a.hpp:9:5: error:", "`boost`"),
        ("../third_party/glm/glm/a.hpp(9): error:", "`glm`"),
    ];
    for (start, owner) in cases {
        for text in ["odd thing", "expected a \";\""] {
            let found = explained(&format!("{start} {text}\n")).remove(0);
            assert_eq!(found.rule, "error-in-library-header", "{start}");
            assert!(found.message.contains(&format!("of {owner}")), "{}", found.message);
        }
    }
    for own in ["/src/cuda/a.cu", "/src/include/a.h", "/src/torch/a.h", "/src/deps/a.h"] {
        let log = format!("{own}(9): error: expected a \";\"");
        assert_eq!(outline(&log), ["build.log:1 syntax-error"], "{own}");
    }
    let missing = "/usr/include/boost/a.hpp:9:5: fatal error: b.h: No such file or directory";
    assert_eq!(outline(missing), ["build.log:1 header-missing"]);
}

#[test]
fn an_error_about_a_declaration_names_the_library_that_has_it() {
    let help = |log: &str| explained(log).remove(0).help.unwrap();
    let call = "a.cpp:9:5: error: no matching function for call to 'blur'\n";
    let note = |path| format!("{call}{path}:3:1: note: candidate function not viable\n");
    assert!(help(&note("/opt/rocm/include/a.h")).contains("declaration of ROCm"));
    assert_eq!(help(&note("/src/a.h")), help(call));
    assert_eq!(help(&note("/usr/include/c++/13/cmath")), help(call));
    assert!(help("a.cpp:9:5: error: 'blur' is not a member of 'cv::gpu'").contains("OpenCV"));
}

#[test]
fn a_driver_s_error_in_a_kernel_is_told_from_the_host_s() {
    for place in ["<kernel>:3:1:", "\"/tmp/OCL12.cl\", line 3:", "1:3:1:"] {
        let found = explained(&format!("{place} error: odd thing\n")).remove(0);
        assert_eq!(found.message, "this driver's OpenCL compiler rejects the kernel: odd thing");
    }
}

#[test]
fn a_message_on_the_line_after_its_heading_is_explained() {
    let log = "thread 'main' panicked at a.rs:3:5:\nthe renderer requires a GPU\n";
    assert_eq!(outline(log), ["build.log:2 cuda-no-device"]);
}

#[test]
fn a_bare_code_is_read_by_the_api_that_the_log_names() {
    let cases = [
        ("Using OpenCL\nstep 2: error -54\n", "work-group-size-invalid"),
        ("Using MPI\nstep 2: error -54\n", "unexplained-failure"),
        ("Using OpenCL\nworker failed with code -11\n", "unexplained-failure"),
        ("Using CUDA\nfatal: unknown result: 700\n", "illegal-address"),
        ("Using CUDA\nError at a.cu:9: invalid argument\n", "invalid-argument"),
        ("Using CUDA\nError at a.cpp:9: invalid argument\n", "unexplained-failure"),
    ];
    for (log, rule) in cases {
        assert_eq!(outline(log), [format!("build.log:2 {rule}")], "{log}");
    }
}

#[test]
fn a_crash_handler_s_plea_does_not_blame_the_compiler() {
    let log = "terminate called after throwing an instance of 'E'\n  what():  CL_OUT_OF_RESOURCES\n\
               PLEASE submit a bug report and include the crash backtrace.\n";
    assert_eq!(outline(log), ["build.log:2 launch-failed"]);
}

#[test]
fn a_probe_for_an_optional_part_is_no_failure() {
    let log = "  clCreateContextFromType(NULL, CL_DEVICE_TYPE_CPU)  No devices found in platform\n\
               Loaded 'a.dll'. Cannot find or open the PDB file.\n";
    assert_eq!(outline(log), [""; 0]);
}

#[test]
fn a_symbol_s_version_in_a_link_does_not_mean_an_old_system() {
    let log = "ld: a.o: undefined reference to symbol 'sqrt@@GLIBC_2.2.5'\n";
    assert_eq!(outline(log), ["build.log:1 library-not-linked"]);
}

#[test]
fn a_windows_path_is_not_cut_at_its_drive() {
    let logs = [
        "unable to load library C:\\app\\ops.dll: The specified module could not be found.",
        "Could not find module 'C:\\app\\ops.dll' (or one of its dependencies)",
        "LINK : fatal error LNK1181: cannot open input file 'C:\\app\\ops.lib'",
        "ld: cannot open output file C:\\app\\ops.exe: Permission denied",
        "ld: cannot find C:\\app\\ops.a: No such file or directory",
        "g++: error: C:\\app\\ops.cpp: No such file or directory",
        "clang: error: no such file or directory: 'C:\\app\\ops.cpp'",
    ];
    for log in logs {
        let found = explained(log).remove(0);
        assert!(!found.message.contains("`C`"), "{log}: {}", found.message);
    }
}

#[test]
fn a_status_is_known_in_any_check_s_format() {
    let cases = [
        ("CUDA call at line 40 failed with status 209", "no-kernel-image"),
        ("check(a.cpp:3): cudaMalloc(&p, n) failed, err=2", "device-out-of-memory"),
        ("Check failed: s == CUDNN_STATUS_SUCCESS (8 vs. 0)", "library-call-failed"),
        ("cuBLAS error 15 at a.cu:9", "library-call-unsupported"),
        ("NCCL WARN Cuda failure 2", "device-out-of-memory"),
        ("hipMalloc(): 2", "device-out-of-memory"),
        ("called unwrap on an Err value: CudaError(InvalidPtx)", "ptx-invalid"),
        ("zeInit failed with 2013265921", "sycl-no-device"),
        ("Error: no Vulkan device, VkResult=-9", "vulkan-no-driver"),
        ("cudaHostAlloc failed: out of memory", "host-out-of-memory"),
    ];
    for (log, rule) in cases {
        assert_eq!(outline(log), [format!("build.log:1 {rule}")], "{log}");
    }
    let log = "Error in clBuildProgram\nStatus code: -9999\n";
    assert_eq!(outline(log), ["build.log:2 kernel-build-failed"]);
}

#[test]
fn other_numbers_and_words_are_no_status() {
    let logs = [
        "error: the CUDA worker exited with code 2",
        "make: *** [cuda] Error 2",
        "/opt/cuda/bin/tool failed with error 2",
        "OpenCL solver failed with code -1",
        "CUDA failed with code 2.5",
        "Error: build of the mesh ended with -11",
    ];
    for log in logs {
        let rule = explained(log).remove(0).rule;
        assert!(["unexplained-failure", "check-failed"].contains(&&*rule), "{log}: {rule}");
    }
}

#[test]
fn a_message_is_read_however_it_was_wrapped() {
    let line = "C:\\work\\a long folder name\\a longer one\\and one more\\kernels\\b.cu(9): error : identifier \"cudaThreadExit\" is undefined [C:\\work\\a.vcxproj]";
    let mut logs = vec![line.replace("error ", "error\n"), line.replace(" is ", "\nis ")];
    for width in [79, 80] {
        logs.push(format!("{}\n{}", &line[..width], &line[width..]));
    }
    for log in logs {
        assert_eq!(outline(&format!("step\n{log}\n")), ["build.log:2 cuda-api-removed"], "{log}");
    }
}

#[test]
fn messages_on_one_line_are_told_apart() {
    let cases = [
        (
            "Building a.o a.cpp:9:5: error: 'n' was not declared in this scope 9 | f(n); | ^ make: *** [a] Error 1",
            "name-undeclared",
        ),
        (
            "Traceback (most recent call last): File \"a.py\", line 3, in f check(\"CUDA out of memory\") NameError: name 'check' is not defined",
            "python-name-unset",
        ),
        (
            "RuntimeError: b'a.cu(3): error: identifier \"n\" is undefined\\n\\n1 error detected\\n'",
            "name-undeclared",
        ),
        ("**a.cu(3): error: identifier &quot;n&quot; is undefined**", "name-undeclared"),
    ];
    for (log, rule) in cases {
        assert_eq!(outline(&format!("step\n{log}\n")), [format!("build.log:2 {rule}")], "{log}");
    }
}

#[test]
fn a_project_s_own_name_is_not_taken_for_the_vendor_s() {
    let cases = [
        ("a.o: undefined reference to `cudaBlur(float*, int)'", "symbol-undefined"),
        ("Error: unknown argument: --layers", "command-line-invalid"),
        ("a.hip:3:1: error: call to 'max' is ambiguous", "ambiguous-built-in"),
        ("a.cpp:3:1: fatal error: cuda_utils.h: No such file or directory", "header-missing"),
        ("a.cpp:3:1: fatal error: rocksdb/db.h: No such file or directory", "header-missing"),
    ];
    for (log, rule) in cases {
        let found = explained(log).remove(0);
        assert_eq!(found.rule, rule);
        assert!(!regex!("CUDA|ROCm|OpenCL|compiler").is_match(&found.message), "{}", found.message);
    }
}

#[test]
fn a_missing_name_leads_to_its_library() {
    let cases = [
        ("a.cu:3:1: fatal error: GL/glew.h: No such file or directory", "libglew-dev"),
        ("ld: cannot find -lglut", "freeglut3-dev"),
        ("a.o: undefined reference to `MPI_Init'", "-lmpi"),
        ("a.cpp:3:1: error: 'CV_RGB' was not declared in this scope", "OpenCV"),
    ];
    for (log, library) in cases {
        assert!(explained(log).remove(0).help.unwrap().contains(library), "{log}");
    }
}

#[test]
fn a_traceback_names_the_packages_and_the_failed_assertion() {
    let frame =
        |package| format!("  File \"/v/site-packages/{package}/a.py\", line 3, in f\n    g()\n");
    let found = explained(&(frame("trainer") + &frame("kernels") + "KeyError: 'k'\n")).remove(0);
    assert!(found.help.unwrap().contains("inside `kernels`, which `trainer` called"));
    let log = "  File \"a.py\", line 3, in f\n    assert x.is_cuda\nAssertionError\n";
    assert_eq!(outline(log), ["build.log:3 tensor-on-wrong-device"]);
}

#[test]
fn a_search_that_the_program_survived_does_not_hide_its_failure() {
    let found = explained("No CUDA GPUs are available\nKeyError: 'k'\n");
    let severities: Vec<_> = found.iter().map(|it| it.severity).collect();
    assert_eq!(severities, [Severity::Warning, Severity::Error]);
}

#[test]
fn a_lack_that_follows_the_result_is_no_failure() {
    let worst = |log: &str| explained(log).iter().map(|it| it.severity).max();
    let lack = "Half precision is not supported on this device";
    assert_eq!(worst(&format!("Test passed\n{lack}\n")), Some(Severity::Info));
    assert_eq!(worst("Doubles: yes\nImages: not supported\n"), Some(Severity::Info));
    for log in [
        format!("{lack}\n"),
        format!("Loading finished\n{lack}\n"),
        format!("Test passed\n{lack}\nExiting\n"),
    ] {
        assert_eq!(worst(&log), Some(Severity::Error), "{log}");
    }
}

#[test]
fn a_shader_is_not_taken_for_a_kernel() {
    for place in ["0(9) : error C6013:", "0:9(3): error:"] {
        assert_eq!(outline(&format!("{place} odd thing\n")), ["build.log:1 shader-build-failed"]);
    }
}

#[test]
fn a_program_s_guess_or_advice_is_no_evidence() {
    let guess = "ERROR: the worker died, possibly because CUDA ran out of memory";
    assert_eq!(outline(guess), ["build.log:1 unexplained-failure"]);
    assert_eq!(outline("If you see CUDA out of memory, use --small\nstep 1\ndone\n"), [""; 0]);
    let log = "CUDA out of memory. If you can, use --small";
    assert_eq!(outline(log), ["build.log:1 device-out-of-memory"]);
}

#[test]
fn an_obscure_failure_comes_with_the_one_that_says_more() {
    let after = "Loading the solver... failed!\nstep 2\nSegmentation fault\n";
    assert_eq!(outline(after), ["build.log:1 unexplained-failure", "build.log:3 host-crash"]);
    let frames = "  File \"a.py\", line 1, in f\n".repeat(6);
    let before =
        format!("Error in cuInit\nTraceback (most recent call last):\n{frames}RuntimeError\n");
    assert_eq!(
        outline(&before),
        ["build.log:1 gpu-start-failed", "build.log:9 unexplained-failure"]
    );
}

#[test]
fn a_program_s_own_advice_is_the_remedy_for_what_has_no_other() {
    let help = |log| explained(log).remove(0).help.unwrap();
    assert_eq!(
        help("Error: odd thing. Set ODD_MODE to 2 and restart.\n"),
        "the log says what to do: \"Set ODD_MODE to 2 and restart\". gpulint has no explanation of its own"
    );
    assert!(help("Error: odd thing. Please report this to us.\n").contains("no explanation"));
}

#[test]
fn a_library_s_name_gives_the_release_that_is_needed() {
    let cases = [
        ("libcudart.so.11.0: cannot open shared object file", "built for CUDA 11,"),
        ("libcufft.so.9.0: cannot open shared object file", "built for CUDA 9.0,"),
        ("libcufft.so.11: cannot open shared object file", "is not where the loader looks"),
        ("libamdhip64.so.6: cannot open shared object file", "built for ROCm 6,"),
    ];
    for (log, words) in cases {
        assert!(explained(log)[0].message.contains(words), "{log}");
    }
}

#[test]
fn an_error_in_a_kernel_s_header_is_the_driver_s() {
    let error = "common.h:4:2: error: odd thing\n";
    assert_eq!(outline(error), ["build.log:1 compile-error"]);
    let included = format!("In file included from <kernel>:1:\n{error}");
    assert_eq!(outline(&included), ["build.log:2 kernel-build-failed"]);
}

#[test]
fn the_call_that_python_echoes_under_a_warning_is_no_failure() {
    let log = "a.py:3: UserWarning: built without GPU support\n  warn(\"compiled without GPU support\")\n";
    assert_eq!(explained(log), []);
}

#[test]
fn a_failure_on_a_device_shows_that_the_search_for_one_did_no_harm() {
    let found = explained("clGetDeviceIDs(): CL_DEVICE_NOT_FOUND\nCL_BUILD_PROGRAM_FAILURE\n");
    let found: Vec<_> = found.iter().map(|it| (it.rule.as_str(), it.severity)).collect();
    assert_eq!(
        found,
        [("opencl-no-device", Severity::Warning), ("kernel-build-failed", Severity::Error)]
    );
}

#[test]
fn a_traceback_that_is_cut_off_is_read_from_its_raise() {
    let raised = "  File \"a.py\", line 3, in f\n    raise OSError(\"CUDA_HOME is not set\")\n";
    assert_eq!(outline(raised), ["build.log:2 cuda-path-wrong"]);
    assert_eq!(outline(&format!("{raised}KeyError: 'k'\n")), ["build.log:3 unexplained-failure"]);
}

#[test]
fn a_run_that_falls_back_to_the_processor_has_not_failed() {
    let [found] = &explained("WARNING: no GPU here, falling back to CPU\n")[..] else { panic!() };
    assert_eq!((&*found.rule, found.severity), ("cuda-no-device", Severity::Info));
}

#[test]
fn a_heading_is_read_with_the_reason_under_it() {
    for heading in ["Fatal error:", "Input error (in the options):"] {
        let found = explained(&format!("{heading}\nGPU 1 is not among the 0 visible devices.\n"));
        assert_eq!(found[0].rule, "cuda-no-device", "{heading}");
    }
}

#[test]
fn a_question_to_git_is_no_failure_unless_the_step_stops_on_it() {
    let asked = "fatal: not a git repository: .git\n";
    assert!(explained(&format!("{asked}[100%] Built target app\n")).is_empty());
    let found = explained(&format!("{asked}make: *** [version.h] Error 128\n"));
    assert_eq!(found[0].rule, "git-checkout-needed");
}

#[test]
fn java_s_innermost_cause_is_the_failure() {
    let log = "Exception in thread \"main\" java.lang.ExceptionInInitializerError\n\tat a.B.c(B.java:5)\nCaused by: java.lang.RuntimeException: odd thing\n";
    assert_eq!(outline(log), ["build.log:3 unexplained-failure"]);
}

#[test]
fn a_line_that_spack_folded_is_read_whole() {
    let log = "  >> 155    /src/a.hpp:48:10: fatal error: 'odd.hpp' fil\n            e not found\n     156    #include <odd.hpp>\n";
    assert_eq!(outline(log), ["build.log:1 header-missing"]);
}

#[test]
fn the_text_under_a_warning_is_no_failure() {
    assert_eq!(
        explained("CMake Warning at a.cmake:22 (message):\n  static library odd not found.\n"),
        []
    );
}

#[test]
fn one_failure_in_a_name_and_in_words_is_explained_once() {
    let log = "Name: hipErrorNoBinaryForGpu\nDescription: no kernel image is available for execution on the device\n";
    assert_eq!(outline(log), ["build.log:1 no-kernel-image"]);
}

#[test]
fn the_system_s_error_number_is_not_the_gpu_s() {
    let log =
        "thread 'main' panicked at a.rs:4:1:\nCUDA probe failed: Os { code: 2, kind: NotFound }\n";
    assert!(explained(log).iter().all(|it| it.rule != "device-out-of-memory"));
}

#[test]
fn a_target_s_name_is_no_library_option() {
    let log = "/usr/bin/ld: /lib/aarch64-linux-gnu/liba.so: undefined reference to `odd'\n";
    assert_eq!(outline(log), ["build.log:1 symbol-undefined"]);
}

#[test]
fn a_status_whose_name_is_undefined_did_not_happen() {
    for log in [
        "ERROR: UndefVarError: `hipErrorInvalidHandle` not defined",
        "AttributeError: module 'a' has no attribute 'cudaErrorIllegalAddress'",
    ] {
        assert_eq!(outline(log), ["build.log:1 python-name-missing"]);
    }
}

#[test]
fn a_message_that_names_one_flag_is_no_command_line() {
    assert_eq!(outline("OpenCL is not supported, build with -DUSE_CL\n").len(), 1);
    assert_eq!(explained("cc -O2 -DMODE -c unsupported main.c\n"), []);
}

#[test]
fn a_loose_pattern_claims_nothing_of_a_line_about_something_else() {
    let cases = [
        (
            "/src/cuda/a.cu:3:9: error: invalid argument type 'f2' to unary expression",
            "invalid-argument",
        ),
        (
            "clang++: error: invalid argument '-std=gnu11' not allowed with 'HIP'",
            "invalid-argument",
        ),
        ("/opt/cuda/bin/ld: out of memory allocating 100 bytes", "device-out-of-memory"),
        ("ValueError: Input validation failed: odd", "results-differ"),
        ("ValueError: the kernel requires block size >= 32", "package-version-unsuitable"),
        ("Error: the argument must be a device pointer", "tensor-on-wrong-device"),
        ("Error: the allocation at 140737488355328123 is odd", "size-invalid"),
        ("Error: no camera device found", "cuda-no-device"),
        ("Error: no GPU target specified", "cuda-no-device"),
        ("Error: a GPU is required to have 8 GB", "cuda-no-device"),
        ("Error: cannot open device /dev/video0", "gpu-start-failed"),
    ];
    for (line, rule) in cases {
        assert_ne!(explained(line)[0].rule, rule, "{line}");
    }
}

#[test]
fn a_name_of_the_standard_library_leads_to_its_header() {
    let help = |log| explained(log).remove(0).help.unwrap();
    assert!(
        help("a.cpp:3:1: error: no member named 'iota' in namespace 'std'").contains("<numeric>")
    );
    assert!(
        help("a.cu(3): error: identifier \"FLT_MAX\" is undefined")
            .starts_with("add `#include <cfloat>`")
    );
}

#[test]
fn a_driver_s_own_assertion_leads_with_the_driver() {
    let found = explained("a: /src/pocl/lib/a.c:9: f: Assertion `run != NULL' failed.").remove(0);
    assert!(found.message.ends_with("is null"), "{}", found.message);
    assert!(found.help.unwrap().starts_with("it comes from PoCL"));
}

#[test]
fn lua_s_error_is_found_above_a_long_traceback() {
    let frames = "\t[C]: in function 'f'\n".repeat(9);
    let log = format!("luajit: a.lua:2: cannot load '/a/libodd.so'\nstack traceback:\n{frames}");
    assert_eq!(outline(&log), ["build.log:1 library-missing"]);
}

#[test]
fn an_unexplained_failure_comes_with_a_warning_that_there_is_no_gpu() {
    let log =
        "W0102 03:04:05 a.cc:9] no GPU found\nterminate called after throwing an instance of 'E'";
    assert_eq!(outline(log), ["build.log:1 cuda-no-device", "build.log:2 unexplained-failure"]);
}

#[test]
fn an_assertion_takes_its_component_from_the_error_before_it() {
    let log = "a.c:3 UCX  ERROR odd thing\nb.c:5 Assertion `status == UCS_OK' failed\n";
    let help = explained(log).remove(0).help.unwrap();
    assert!(help.starts_with("the error before it comes from the network's transport"), "{help}");
}

#[test]
fn a_call_that_went_well_is_not_named_as_the_failure() {
    let found =
        explained("Made it (clCreateContext). Failed in clCreateCommandQueue [-6]").remove(0);
    assert!(found.message.contains("`clCreateCommandQueue`"), "{}", found.message);
}

#[test]
fn a_list_of_possible_reasons_is_no_evidence() {
    let logs = [
        "Error: odd thing. Possible reasons:\n1. CUDA driver not installed\n2. out of memory",
        "Error: odd thing. Likely causes:\n  - The version is wrong, or\n    no GPU was found",
        "Error: odd thing\n[E] (a) This usually means:\n[E] (a)   - CUDA error: out of memory",
        "Error: odd thing. Either the GPU driver is not installed, or no GPU was found!",
        "Error: odd thing\nSETUP: Solution 1: no GPU was found",
    ];
    for log in logs {
        assert_eq!(outline(log), ["build.log:1 unexplained-failure"], "{log}");
        assert!(explained(log)[0].help.as_ref().unwrap().ends_with("first error"), "{log}");
    }
    let log = "Possible reasons:\n1. odd thing\n  RuntimeError: CUDA error: out of memory";
    assert_eq!(outline(log), ["build.log:3 device-out-of-memory"]);
}

#[test]
fn a_message_claims_only_what_its_line_shows() {
    let cases = [
        ("XlaRuntimeError: cudaGetErrorString symbol not found.", "TensorFlow"),
        ("RuntimeError: Unable to load cuDNN. Is it installed?", "as new as"),
        ("XGBoostError: XGBoost version not compiled with GPU support.", "torch"),
        ("ImportError: DLL load failed: The specified module could not be found", "torch"),
        ("RuntimeError: Cannot find backend for images", "Triton"),
        ("RuntimeError: Unable to detect NVIDIA CUDA Toolkit", "CuPy"),
        ("RuntimeError: this kernel requires CUDA compute mode 2", "finds none"),
        ("error: weights.bin: No such file or directory", "header"),
        ("Error: failed to load model: the header is odd", "does not say"),
        ("Failed to import CuPy.\nOriginal error:\n  ImportError: odd thing", "went on"),
        ("Input type (CUDAHalfType) and weight type (CPUHalfType) should be the same", "data type"),
    ];
    for (log, claim) in cases {
        let found = explained(log);
        let said = found.iter().map(|it| format!("{} {:?}", it.message, it.help));
        let said: String = said.collect();
        assert!(!found.is_empty() && !said.contains(claim), "{log}: {said}");
    }
}

#[test]
fn a_conflict_that_pip_reports_gives_way_to_a_later_failure() {
    let conflict = "a 1.0 requires b>=2.0, but you have b 1.5 which is incompatible.\n";
    assert_eq!(outline(conflict), ["build.log:1 package-conflict"]);
    for later in ["KeyError: 'k'", "CUDA error: out of memory", "CUDNN_STATUS_EXECUTION_FAILED"] {
        let found = explained(&format!("{conflict}{}{later}", "step\n".repeat(9)));
        assert!(found.iter().all(|it| it.location.start().line == 11), "{later}");
    }
}

#[test]
fn an_exception_is_found_in_each_form_of_traceback() {
    let cases = [
        (
            "- **Exception Type:** ZeroDivisionError\n- **Exception Message:** x",
            "2 division-by-zero",
        ),
        (
            "Error occurred when executing A:\n\nshapes cannot be multiplied",
            "3 tensor-shape-mismatch",
        ),
        ("  8   'CUDA error: out of memory'\n--> 9 f()\n\nKeyError: 'k'", "4 unexplained-failure"),
        (
            "Traceback (most recent call last):\n  File \"a.py\", line 1\nqueue.Empty",
            "3 unexplained-failure",
        ),
    ];
    for (log, expected) in cases {
        assert_eq!(outline(log), [format!("build.log:{expected}")], "{log}");
    }
    let cut = explained("Traceback (most recent call last):\n  File \"a.py\", line 1").remove(0);
    assert!(cut.help.unwrap().contains("down to its last line"));
}

#[test]
fn deepspeed_s_tests_of_the_linker_do_not_hide_the_exception() {
    let tests =
        "Setting ds_accelerator to cuda\nld: cannot find -laio: No such file or directory\n";
    assert_eq!(outline(&format!("{tests}KeyError: 'k'")), ["build.log:3 unexplained-failure"]);
    assert_eq!(outline(tests), ["build.log:2 library-not-found-by-linker"]);
}

#[test]
fn what_python_went_on_after_does_not_hide_the_failure() {
    let survived = [
        "Exception ignored in: <function f>\n  File \"a.py\", line 3\nNameError: name 'a' is not defined",
        "ModuleNotFoundError: No module named 'a'\nRemainder of file ignored",
        "ModuleNotFoundError: No module named 'a'\nCannot import a module for custom nodes: a",
        "If you get `CUDA error: invalid device function` errors, keep one copy",
        "CUDA SETUP: Required library version not found: libbitsandbytes_cuda121.so.",
    ];
    for log in survived {
        let found = explained(&format!("{log}\nZeroDivisionError: division by zero"));
        let errors = found.iter().filter(|it| it.severity == Severity::Error);
        assert_eq!(errors.map(|it| &it.rule).collect::<Vec<_>>(), ["division-by-zero"], "{log}");
    }
    let log = format!("{}\nCUDA SETUP: Setup Failed!\n{}", survived[4], "step\n".repeat(20));
    assert_eq!(explained(&log)[0].severity, Severity::Error);
}

#[test]
fn a_survived_complaint_does_not_hide_the_exception_that_ended_the_program() {
    let traceback = "Traceback (most recent call last):\n  File \"a.py\", line 1, in f\n    f()\n";
    let notice = "A module that was compiled using NumPy 1.x cannot be run in";
    let complaints = [
        format!("{notice}\n{traceback}AttributeError: _ARRAY_API not found"),
        "'NoneType' object has no attribute 'cadam32bit_grad_fp32'".to_owned(),
        "libbitsandbytes_cpu.so: undefined symbol: cadam32bit_grad_fp32".to_owned(),
    ];
    let errors = |log: &str| {
        let errors = explained(log).into_iter().filter(|it| it.severity == Severity::Error);
        errors.map(|it| it.rule).collect::<Vec<_>>()
    };
    for complaint in complaints {
        for exception in ["KeyError: 'width'", "RuntimeError: CUDNN_STATUS_EXECUTION_FAILED"] {
            let ending = format!("{traceback}{exception}\n");
            assert_eq!(errors(&format!("{complaint}\n{ending}")), errors(&ending), "{complaint}");
        }
    }
    let fatal = format!("{notice}\n{traceback}ImportError: numpy.core.umath failed to import");
    assert_eq!(errors(&fatal), ["numpy-version-mismatch"]);
    let stated = format!("Abort was called at 7 line in file:\n{traceback}KeyError: 'width'\n");
    assert_eq!(errors(&stated).len(), 2);
}

#[test]
fn a_server_that_kills_itself_after_an_exception_has_not_run_out_of_memory() {
    let found = explained("AssertionError: the first request got no answer\n\nKilled\n");
    assert!(found.iter().all(|it| it.rule != "tool-killed"));
}

#[test]
fn a_cause_wins_over_a_symptom_on_its_line() {
    let log =
        "unspecified launch failure: Arch conditional MMA instruction used without targeting it";
    assert_eq!(outline(log), ["build.log:1 no-kernel-image"]);
}
