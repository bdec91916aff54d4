//! The plugins' tables against the vendors' compilers.

use super::targets::described;
use crate::support::toolchains::{self, Toolchain};
use crate::support::{Run, Sandbox, repository};
use regex::Regex;
use serde_json::Value;
use std::collections::BTreeSet;
use std::process::Command;

/// All that a program printed, and whether it succeeded.
fn run(sandbox: &Sandbox, toolchain: &Toolchain, line: &str) -> (String, bool) {
    let mut words = line.split(' ');
    let mut command = Command::new(words.next().unwrap());
    command.args(words).current_dir(sandbox.root()).env("PATH", toolchain.search_path());
    let Run { status, stdout, stderr } = Run::of(&mut command);
    (stdout + &stderr, status == Some(0))
}

fn captures(pattern: &str, text: &str) -> BTreeSet<String> {
    Regex::new(pattern).unwrap().captures_iter(text).map(|it| it[1].to_owned()).collect()
}

fn strings(list: &Value) -> BTreeSet<String> {
    list.as_array().unwrap().iter().map(|it| it.as_str().unwrap().to_owned()).collect()
}

fn macros(target: &Value, language: &str) -> BTreeSet<String> {
    let own = target["macros"].as_array().unwrap().iter().filter(|it| it["language"] == language);
    own.map(|it| format!("{}={}", it["name"].as_str().unwrap(), it["value"].as_str().unwrap()))
        .collect()
}

const CUDA_HEAD: &str = r#"#include <cooperative_groups.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>
#include <cuda_pipeline_primitives.h>
#include <mma.h>
#if __CUDA_ARCH__ >= 700
#include <cuda_awbarrier_primitives.h>
#endif
#define PTX(text) asm volatile("{ .reg .b16 h; .reg .b32 r; .reg .b64 a; .reg .f32 f; .reg .f64 d; .reg .pred p;\n" text "\n}")
"#;

/// One kernel on each line for each probe, named after its line.
fn cuda_probes() -> Vec<String> {
    let probes =
        std::fs::read_to_string(repository().join("tests/fixtures/targets/cuda-probes.txt"))
            .unwrap();
    let mut lines: Vec<_> = CUDA_HEAD.lines().map(String::from).collect();
    for probe in probes.lines() {
        let parameters = "int *i, unsigned *u, unsigned long long *ull, float *f, double *d";
        lines.push(format!(
            "extern \"C\" __global__ void line_{}({parameters}) {{ {probe} }}",
            lines.len() + 1
        ));
    }
    lines
}

/// The front end's errors hide those of ptxas, so its lines are blanked for a second run.
fn lines_that_nvcc_refuses(cuda: &Toolchain, target: &str) -> BTreeSet<usize> {
    let (sandbox, mut lines) = (Sandbox::new(), cuda_probes());
    let numbers = |pattern, log: &str| -> BTreeSet<usize> {
        captures(pattern, log).iter().map(|it| it.parse().unwrap()).collect()
    };
    let compile = |lines: &[String]| {
        sandbox.write("p.cu", lines.join("\n"));
        run(&sandbox, cuda, &format!("nvcc -w -cubin --keep -arch={target} p.cu")).0
    };
    let mut log = compile(&lines);
    let mut refused = numbers(r"p\.cu\((\d+)\): error", &log);
    if !refused.is_empty() {
        refused.iter().for_each(|line| lines[line - 1].clear());
        log = compile(&lines);
    }
    let ptx = sandbox.read("p.ptx");
    for line in numbers(r"line (\d+); error", &log) {
        let before = ptx.lines().take(line).collect::<Vec<_>>().join("\n");
        refused.extend(numbers(r"\.entry line_(\d+)", &before[before.rfind(".entry").unwrap()..]));
    }
    refused
}

fn compare_features(toolchain: &str, toolkit: &str, targets: &str) {
    let Some(cuda) = toolchains::require(toolchain) else { return };
    let lines = cuda_probes();
    let sandbox = Sandbox::with(&[("p.cu", &lines.join("\n"))]);
    let rules = "unsupported-architecture,warp-intrinsic-without-sync";
    let report = sandbox.lint(&["--target", targets, "--cuda-toolkit", toolkit, "--select", rules]);
    let mut differences = Vec::new();
    for target in targets.split(',') {
        let ours = report.diagnostics.iter().filter(|it| it.targets.iter().any(|it| it == target));
        let ours: BTreeSet<_> = ours.map(|it| it.line as usize).collect();
        for &line in ours.symmetric_difference(&lines_that_nvcc_refuses(&cuda, target)) {
            let verdict = if ours.contains(&line) { "accepts" } else { "refuses" };
            differences.push(format!(
                "nvcc {verdict} for {target}: {}",
                lines[line - 1].split_once('{').unwrap().1
            ));
        }
    }
    assert!(differences.is_empty(), "{differences:#?}");
}

#[test]
fn nvcc_12_agrees_on_each_feature_up_to_turing() {
    compare_features("cuda12", "12.9", "sm_52,sm_53,sm_60,sm_61,sm_70,sm_72,sm_75");
}

#[test]
fn nvcc_13_agrees_on_each_feature_from_ampere_on() {
    compare_features("cuda13", "13.2", "sm_86,sm_89,sm_90,sm_90a,sm_100,sm_100f,sm_110a,sm_120f");
}

#[test]
fn nvcc_agrees_on_the_architectures_and_their_macros() {
    let all: Vec<_> = described(&[]).into_iter().filter(|it| it["vendor"] == "nvidia").collect();
    let names: Vec<_> = all.iter().map(|it| it["name"].as_str().unwrap()).collect();
    let sandbox = Sandbox::with(&[("k.cu", "__global__ void k() {}\n")]);
    for (toolchain, toolkit) in [("cuda12", "12.9"), ("cuda13", "13.2")] {
        let Some(cuda) = toolchains::require(toolchain) else { continue };
        let report = sandbox.lint(&["--target", &names.join(","), "--cuda-toolkit", toolkit]);
        let refused: Vec<_> = report
            .of_rule("architecture-not-in-toolkit")
            .iter()
            .flat_map(|it| it.targets.clone())
            .collect();
        for (name, target) in names.iter().zip(&all) {
            let (log, builds) =
                run(&sandbox, &cuda, &format!("nvcc -dryrun -cubin -arch={name} k.cu"));
            assert_eq!(builds, !refused.iter().any(|it| it == name), "{name} in {toolkit}");
            let theirs = captures(r"-D(__CUDA_ARCH_(?:_|FEAT|SPECIFIC|FAMILY)[\w=]*)", &log);
            let theirs = theirs.into_iter().map(|it| if it.contains('=') { it } else { it + "=1" });
            assert!(
                !builds || theirs.collect::<BTreeSet<_>>() == macros(target, "cuda"),
                "{name}: {log}"
            );
        }
    }
}

#[test]
fn nvcc_agrees_on_static_shared_memory() {
    let sizes = [("80", 49_152), ("80", 49_153), ("90a", 65_536), ("100f", 65_536)];
    for (toolchain, toolkit) in [("cuda12", "12.9"), ("cuda13", "13.2")] {
        let Some(cuda) = toolchains::require(toolchain) else { continue };
        for (number, bytes) in sizes {
            let body = format!("__shared__ char s[{bytes}]; s[x[0]] = 1; x[1] = s[x[2]];");
            let sandbox =
                Sandbox::with(&[("k.cu", &format!("__global__ void k(char *x) {{ {body} }}"))]);
            let report =
                sandbox.lint(&["--target", &format!("sm_{number}"), "--cuda-toolkit", toolkit]);
            let (log, builds) =
                run(&sandbox, &cuda, &format!("nvcc -cubin -arch=sm_{number} k.cu"));
            let is_clean = report.of_rule("static-shared-over-48k").is_empty();
            assert_eq!(is_clean, builds, "{bytes} bytes on sm_{number} in {toolkit}: {log}");
        }
    }
}

/// Those that decide what a kernel may use, and that a compiler announces with a macro.
const OPENCL_FEATURES: &str = "cl_amd_media_ops cl_intel_subgroups cl_khr_3d_image_writes \
    cl_khr_fp16 cl_khr_fp64 cl_khr_global_int32_base_atomics cl_khr_int64_base_atomics \
    cl_khr_int64_extended_atomics cl_khr_subgroup_ballot cl_khr_subgroup_shuffle cl_khr_subgroups \
    __opencl_c_generic_address_space __opencl_c_images __opencl_c_pipes \
    __opencl_c_program_scope_global_variables __opencl_c_work_group_collective_functions";

fn feature_probe<'a>(names: impl Iterator<Item = &'a str>) -> String {
    let probes = names.map(|it| format!("#ifdef {it}\n#warning has {it}\n#endif\n"));
    probes.collect::<String>() + "#error done\n"
}

#[track_caller]
fn assert_same_features(target: &Value, log: &str) {
    let mut ours = strings(&target["features"]);
    ours.retain(|name| OPENCL_FEATURES.split_whitespace().any(|probed| probed == name));
    assert_eq!(ours, captures(r"warning: has (\w+)", log), "{}", target["name"]);
}

/// Kernels named `fits` and `over`, at the target's limit and just past it.
fn local_memory_probe(target: &Value) -> String {
    let most = target["limits"]["local-memory-bytes"].as_u64().unwrap();
    let kernel = |(name, bytes)| {
        format!(
            "kernel void {name}(global int *x) {{ volatile local char s[{bytes}]; s[x[0]] = 1; x[1] = s[x[2]]; }}\n"
        )
    };
    [("fits", most), ("over", most + 4)].map(kernel).concat()
}

#[test]
fn clang_agrees_on_amds_processors() {
    let Some(clang) = toolchains::require("clang") else { return };
    let probe = feature_probe(OPENCL_FEATURES.split_whitespace());
    let sandbox = Sandbox::with(&[("features.cl", &probe)]);
    let driver = "clang-19 -target amdgcn-amd-amdhsa -nogpulib";
    let known = captures(
        r"\s(gfx\w+)",
        &run(&sandbox, &clang, &format!("{driver} --print-supported-cpus")).0,
    );
    let targets = described(&[]);
    let targets: Vec<_> =
        targets.iter().filter(|it| known.contains(it["name"].as_str().unwrap())).collect();
    assert!(targets.len() > 30);
    for target in targets {
        let compile = |rest: &str| {
            run(
                &sandbox,
                &clang,
                &format!(
                    "{driver} -cl-std=CL2.0 -mcpu={} {rest}",
                    target["name"].as_str().unwrap()
                ),
            )
            .0
        };
        let log = compile("-E -dM features.cl");
        assert_same_features(target, &log);
        for define in macros(target, "opencl") {
            assert!(log.contains(&format!("#define {}\n", define.replace('=', " "))), "{define}");
        }
        sandbox.write("lds.cl", local_memory_probe(target));
        assert_eq!(
            captures(r"exceeds limit .* in '(\w+)'", &compile("-S lds.cl")),
            ["over".to_owned()].into()
        );
    }
}

#[test]
fn clang_agrees_on_amds_built_ins() {
    let Some(clang) = toolchains::require("clang") else { return };
    let calls = [
        "*f4 = __builtin_amdgcn_mfma_f32_16x16x4f32(1, 1, *f4, 0, 0, 0)",
        "*u = __builtin_amdgcn_permlanex16(*u, *u, 0, 0, 0, 0)",
        "*u = __builtin_amdgcn_permlane64(*u)",
        "*u = __builtin_amdgcn_ballot_w32(*u)",
    ];
    // clang stops at the first function that fails, so they share one.
    let source = format!(
        "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n\
         kernel void k(global float4 *f4, global uint *u) {{\n{};\n}}\n",
        calls.join(";\n")
    );
    let sandbox = Sandbox::with(&[("k.cl", &source)]);
    for target in ["gfx906", "gfx90a", "gfx942", "gfx1030", "gfx1100"] {
        let report = sandbox.lint(&["--target", target]);
        let ours = report.of_rule("amd-builtin-unsupported");
        let ours: BTreeSet<_> = ours.iter().map(|it| it.line.to_string()).collect();
        let line = format!("clang-19 -target amdgcn-amd-amdhsa -nogpulib -mcpu={target} -S k.cl");
        let (log, _) = run(&sandbox, &clang, &line);
        assert_eq!(ours, captures(r"k\.cl:(\d+):\d+: error", &log), "{target}: {log}");
    }
}

#[test]
fn ocloc_agrees_on_intels_parts() {
    let Some(ocloc) = toolchains::require("ocloc") else { return };
    let parts = ["bdw", "skl", "apl", "glk", "icllp", "ehl", "tgllp", "adl-p", "dg1", "dg2", "pvc"];
    let targets = described(&parts);
    let mut names: BTreeSet<_> = targets.iter().flat_map(|it| strings(&it["features"])).collect();
    names.insert("cl_intel_spirv_device_side_avc_motion_estimation".into());
    let eight =
        "__attribute__((intel_reqd_sub_group_size(8))) kernel void k(global int *x) { *x = 1; }";
    let probe = feature_probe(names.iter().map(String::as_str));
    let sandbox = Sandbox::with(&[("features.cl", &probe), ("eight.cl", eight)]);
    let compile = |target: &Value, rest: &str| {
        let device = target["architecture"].as_str().unwrap();
        run(&sandbox, &ocloc, &format!("ocloc -device {device} -file {rest}"))
    };
    let features = |target| {
        let log = compile(target, "features.cl -options -cl-std=CL3.0").0;
        let mut has = captures(r"warning: has (\w+)", &log);
        // ocloc claims this for a part with no images, and then fails in its own header.
        if !has.contains("__opencl_c_images") {
            has.remove("__opencl_c_read_write_images");
        }
        has
    };
    let theirs: Vec<_> = targets.iter().map(features).collect();
    // Only the runtime reports the others.
    let announced: BTreeSet<_> = theirs.iter().flatten().cloned().collect();
    for (target, theirs) in targets.iter().zip(theirs) {
        assert_eq!(&strings(&target["features"]) & &announced, theirs, "{}", target["name"]);
        let (log, builds) = compile(target, "eight.cl");
        assert_eq!(builds, target["sub_group_sizes"][0] == 8, "{}: {log}", target["name"]);
    }
}

#[test]
fn icpx_agrees_on_each_target_s_macro() {
    let Some(sycl) = toolchains::require("sycl") else { return };
    let sandbox = Sandbox::with(&[("k.cpp", "")]);
    let spelled = ["intel_gpu_dg2_g11", "intel_gpu_mtl_s", "intel_gpu_arl_u", "intel_gpu_rpl_s"];
    let listed = described(&[]).into_iter().map(|target| (None, target));
    let others = spelled.map(|name| (Some(name.to_owned()), described(&[name]).remove(0)));
    let mut compared = 0;
    for (name, target) in listed.chain(others) {
        let macros = Vec::from_iter(macros(&target, "sycl")).join(" ");
        let ours = captures(r"__SYCL_TARGET_(\w+)__", &macros);
        let Some(name) = name.or(ours.first().map(|it| it.to_lowercase())) else { continue };
        let options = "-fsycl -fsycl-device-only -fsyntax-only -nogpulib -fno-sycl-libspirv -###";
        let (log, _) = run(&sandbox, &sycl, &format!("icpx {options} -fsycl-targets={name} k.cpp"));
        assert_eq!(captures(r"-D__SYCL_TARGET_(\w+)__", &log), ours, "{name}");
        compared += 1;
    }
    assert!(compared > 60);
}
