//! The occupancy that `report` gives for a kernel's launch.

use super::project;
use crate::support::{Run, Sandbox, repository, toolchains};
use serde_json::{Value, json};
use std::fs::File;
use std::process::Command;

const KERNELS: &str = include_str!("../../fixtures/occupancy/kernels.cu");

fn rows(sandbox: &Sandbox, targets: &str) -> Vec<Value> {
    let run = sandbox.run(&["report", "--format", "json", "--target", targets]).expect_status(0);
    run.json()["kernels"].as_array().unwrap().clone()
}

fn fields<const N: usize>(row: &Value, names: [&str; N]) -> Value {
    names.iter().map(|name| row[name].clone()).collect()
}

const SIZES: [&str; 4] =
    ["block_size", "dynamic_local_memory_bytes", "occupancy_percent", "limiter"];

#[test]
fn each_launch_holds_the_blocks_that_an_h100_gave() {
    let Some(sandbox) = project(&["cuda12"], &[("k.cu", KERNELS)]) else { return };
    let line =
        |row: &Value| format!("{} {}", row["kernel"].as_str().unwrap(), row["resident_blocks"]);
    let mut found: Vec<_> = rows(&sandbox, "h100").iter().map(line).collect();
    let mut recorded: Vec<_> =
        include_str!("../../fixtures/occupancy/h100.txt").lines().skip(1).collect();
    found.sort();
    recorded.sort();
    assert_eq!(found, recorded);

    let text = sandbox.run(&["report", "--target", "h100"]).stdout;
    let starved = text.lines().find(|line| line.starts_with("starved")).unwrap();
    assert!(
        ["k.cu:", "49152 B", " 6% ", "shared memory"].iter().all(|it| starved.contains(it)),
        "{text}"
    );
    assert!(
        text.contains("`one_warp` on sm_90 would reach 100% with 64 threads per block."),
        "{text}"
    );
}

#[test]
fn other_architectures_hold_the_blocks_that_the_toolkit_s_calculator_gives() {
    let Some(sandbox) = project(&["cuda12"], &[("k.cu", KERNELS)]) else { return };
    let rows = rows(&sandbox, "p100,t4,a100,rtx-3090,rtx-5090");
    let targets = sandbox.run(&["targets", "--format", "json"]).json();
    let question = |row: &Value| {
        let target =
            targets.as_array().unwrap().iter().find(|it| it["name"] == row["target"]).unwrap();
        let limits = [
            "threads-per-unit",
            "registers-per-group",
            "registers-per-unit",
            "local-memory-bytes",
            "local-memory-bytes-per-unit",
        ];
        let barriers = if row["kernel"] == "named_barriers" { 8 } else { 1 };
        format!(
            "{} {} {} {} {barriers} {} {}\n",
            &row["target"].as_str().unwrap()[3..],
            limits.map(|name| target["limits"][name].to_string()).join(" "),
            row["registers"],
            row["local_memory_bytes"],
            row["block_size"],
            row["dynamic_local_memory_bytes"]
        )
    };
    let questions = sandbox.write("../questions", rows.iter().map(question).collect::<String>());
    let (cuda, calculator) =
        (toolchains::require("cuda12").unwrap(), sandbox.path("../calculator"));
    let mut nvcc = Command::new(cuda.program("nvcc"));
    nvcc.arg(repository().join("tests/fixtures/occupancy/calculator.cpp"))
        .arg("-o")
        .arg(&calculator);
    Run::of(nvcc.env("PATH", cuda.search_path())).expect_status(0);
    let answers =
        Run::of(Command::new(calculator).stdin(File::open(questions).unwrap())).expect_status(0);
    assert_eq!(answers.stdout.lines().count(), 55);
    for (row, answer) in rows.iter().zip(answers.stdout.lines()) {
        assert_eq!(row["resident_blocks"].to_string(), answer, "{row:#}");
    }
}

#[test]
fn sizes_come_through_wrappers_and_scripts_and_the_lowest_launch_counts() {
    let cuda = "template <int N> __global__ void k(float *p) { p[threadIdx.x] = N; }
        static void run(float *p, int threads, int bytes) { k<1><<<9, threads, bytes>>>(p); }
        void all(float *p, int n) { run(p, 256, 0); run(p, 32, 48 << 10); k<2><<<9, 128, n>>>(p); }";
    let script = "import cupy\n\
        k = cupy.RawKernel('extern \"C\" __global__ void k(int *p) { p[threadIdx.x] = 1; }', 'k')\n\
        k((4,), (8, 4), (cupy.zeros(32, cupy.int32),))\n";
    let Some(sandbox) = project(&["cuda12"], &[("a.cu", cuda), ("b.py", script)]) else { return };
    let found: Vec<_> = rows(&sandbox, "a100").iter().map(|row| fields(row, SIZES)).collect();
    let expected = [
        json!([32, 49152, 4, "shared-memory"]),
        json!([128, null, 100, null]),
        json!([32, 0, 50, "block-size"]),
    ];
    assert_eq!(found, expected);
    assert!(sandbox.run(&["report", "--target", "a100", "a.cu"]).stdout.contains("<= 100%"));
}

#[test]
fn on_amd_a_launch_gives_what_clang_gives_a_kernel_of_that_fixed_size() {
    let source = "#include <hip/hip_runtime.h>
        __global__ void BOUND k(float *p) {
            __shared__ volatile float tile[4096];
            tile[threadIdx.x] = p[0];
            __syncthreads();
            p[threadIdx.x] = tile[3];
        }";
    let launched = source.replace("BOUND", "") + "void run(float *p) { k<<<9, 128>>>(p); }";
    // With no launch, clang's own figure is the limit.
    let bounded = source.replace("BOUND", "__attribute__((amdgpu_flat_work_group_size(128, 128)))");
    let files = [("a.hip", &*launched), ("b.hip", &bounded)];
    let Some(sandbox) = project(&["clang", "hip", "rocm"], &files) else { return };
    let rows = rows(&sandbox, "gfx90a,gfx1030");
    let percents: Vec<_> = rows.iter().map(|row| &row["occupancy_percent"]).collect();
    assert_eq!(percents, [50, 25, 50, 25]);
    assert_eq!(rows[0]["limiter"], "shared-memory");
}

#[test]
fn an_opencl_host_gives_the_work_group_and_its_local_memory() {
    let kernel =
        "kernel void stage(global float *p, local float *tile) { p[get_global_id(0)] = 1; }";
    let host = r#"#include <CL/cl.h>
        const char *path = "stage.cl";
        void run(cl_command_queue queue, cl_program program, cl_mem buffer) {
            cl_kernel kernel = clCreateKernel(program, "stage", 0);
            size_t global = 1024, local = 64;
            clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer);
            clSetKernelArg(kernel, 1, 16384, 0);
            clEnqueueNDRangeKernel(queue, kernel, 1, 0, &global, &local, 0, 0, 0);
        }"#;
    let Some(sandbox) = project(&["clang"], &[("stage.cl", kernel), ("host.c", host)]) else {
        return;
    };
    assert_eq!(
        fields(&rows(&sandbox, "gfx90a")[0], SIZES),
        json!([64, 16384, 12, "shared-memory"])
    );
}

#[test]
fn sycl_kernels_get_figures_on_nvidia_and_amd() {
    let source = "#include <sycl/sycl.hpp>
void run(sycl::queue &queue, float *p) {
  queue.submit([&](sycl::handler &handler) {
    sycl::local_accessor<float> tile(4096, handler);
    handler.parallel_for(sycl::nd_range<1>(1024, 64), [=](sycl::nd_item<1> item) {
      tile[item.get_local_id(0)] = p[0];
      sycl::group_barrier(item.get_group());
      p[item.get_global_id(0)] = tile[3];
    });
  });
  queue.parallel_for<class twice>(sycl::range<1>(1000), [=](sycl::id<1> i) { p[i] *= 2; });
}
";
    let Some(sandbox) = project(&["rocm", "cuda12"], &[("k.cpp", source)]) else { return };
    let Some(sycl) = toolchains::require("sycl") else { return };
    let rows = rows(&sandbox.env("GPULINT_ICPX", sycl.program("icpx")), "a100,mi250");
    assert!(rows.iter().all(|row| row["registers"].as_u64() > Some(0)), "{rows:#?}");
    let found: Vec<_> =
        rows.iter().map(|row| fields(row, ["line", "block_size", "occupancy_percent"])).collect();
    let expected =
        [json!([5, 64, 12]), json!([5, 64, 28]), json!([11, null, 100]), json!([11, null, 100])];
    assert_eq!(found, expected);
}

#[test]
fn each_of_many_sycl_kernels_gets_its_own_figures_on_amd() {
    let kernel = |floats| {
        format!(
            "queue.parallel_for(sycl::nd_range<1>(1024, 64), [=](sycl::nd_item<1> item) {{ \
               auto &tile = *group_local_memory_for_overwrite<float[{floats}]>(item.get_group()); \
               tile[item.get_local_id(0)] = p[0]; sycl::group_barrier(item.get_group()); \
               p[item.get_global_id(0)] = tile[63 - item.get_local_id(0)]; }});\n"
        )
    };
    let sizes = (1..=48).map(|step| step * 64);
    let source = format!(
        "#include <sycl/sycl.hpp>
        using sycl::ext::oneapi::group_local_memory_for_overwrite;
        void run(sycl::queue &queue, float *p) {{\n{}}}",
        sizes.clone().map(kernel).collect::<String>()
    );
    let Some(sandbox) = project(&["rocm"], &[("k.cpp", &source)]) else { return };
    let Some(sycl) = toolchains::require("sycl") else { return };
    let rows = rows(&sandbox.env("GPULINT_ICPX", sycl.program("icpx")), "mi250");
    let found: Vec<_> = rows.iter().map(|row| row["local_memory_bytes"].as_u64()).collect();
    assert_eq!(found, sizes.map(|floats| Some(floats * 4)).collect::<Vec<_>>());
}

const SYCL_FOR_INTEL: &str = "#include <sycl/sycl.hpp>
using sycl::ext::oneapi::group_local_memory_for_overwrite;
void run(sycl::queue &queue, float *p, int n) {
  queue.parallel_for(sycl::nd_range<1>(1024, 256), [=](sycl::nd_item<1> item) {
    auto &tile = *group_local_memory_for_overwrite<float[256]>(item.get_group());
    tile[item.get_local_id(0)] = p[item.get_global_id(0)];
    sycl::group_barrier(item.get_group());
    p[item.get_global_id(0)] = tile[255 - item.get_local_id(0)];
  });
  queue.parallel_for(sycl::nd_range<1>(1024, 64), [=](sycl::nd_item<1> item) [[sycl::reqd_sub_group_size(32)]] {
    float held[96], *own = p + item.get_global_id(0) * 96;
    #pragma unroll
    for (int i = 0; i < 96; i++) held[i] = own[i];
    for (int turn = 0; turn < n; turn++)
      #pragma unroll
      for (int i = 0; i < 96; i++) held[i] = held[i] * held[(i + 7) % 96] + 1;
    #pragma unroll
    for (int i = 0; i < 96; i++) own[i] = held[i];
  });
}
";

#[test]
fn sycl_kernels_get_figures_on_intel() {
    let Some(sandbox) = project(&["ocloc"], &[("k.cpp", SYCL_FOR_INTEL)]) else { return };
    let Some(sycl) = toolchains::require("sycl") else { return };
    let sandbox = sandbox.env("GPULINT_ICPX", sycl.program("icpx"));
    let named = rows(&sandbox, "arc-a770,max-1550");
    // This build names its GPU to the back end alone.
    let makefile = "k: k.cpp\n\ticpx -fsycl -fsycl-targets=spir64_gen -Xs \"-device tgllp\" $<\n";
    sandbox.write("Makefile", makefile);
    let built = sandbox.run(&["report", "--format", "json"]).json()["kernels"].clone();
    let found: Vec<_> = (named.iter().chain(built.as_array().unwrap()))
        .map(|row| {
            let spills = row["spill_bytes"].as_u64().map(|bytes| bytes > 0);
            json!([row["line"], row["registers"], row["local_memory_bytes"], spills])
        })
        .collect();
    let (tiled, spilling) = (json!([4, 128, 1024, false]), json!([10, 128, 0, true]));
    assert_eq!(
        json!(found),
        json!([tiled, tiled, spilling, spilling, tiled, spilling]),
        "{named:#?}"
    );
}

#[test]
fn a_sycl_kernel_with_no_figures_says_why() {
    let Some(sandbox) = project(&["ocloc"], &[("k.cpp", SYCL_FOR_INTEL)]) else { return };
    let Some(sycl) = toolchains::require("sycl") else { return };
    let sandbox = sandbox.env("GPULINT_ICPX", sycl.program("icpx"));
    let text = sandbox.run(&["report", "--target", "intel-mtl,a100"]).stdout;
    let reasons = [
        "intel-mtl: no figures: this release of the compiler cannot build for `mtl",
        "sm_80: no figures: no installed CUDA toolkit",
    ];
    assert!(reasons.iter().all(|reason| text.contains(reason)), "{text}");
}

#[test]
fn each_kernel_gets_its_own_launch_wherever_that_is() {
    let header = "#pragma once
        __global__ void elsewhere(float *p);
        __global__ void in_header(float *p) { p[threadIdx.x] = 1; }";
    let main = "#include \"k.cuh\"
        __global__ void twin(float *p) { p[threadIdx.x] = 1; }
        __global__ void twin(const double *, double *p) { p[threadIdx.x] = 1; }
        __global__ void configured(float *p) { p[threadIdx.x] = 1; }
        void run(float *p, double *d) {
            elsewhere<<<1, 32, 48 << 10>>>(p); in_header<<<1, 64>>>(p); twin<<<1, 256>>>(p); twin<<<1, 32>>>(d, d);
            cudaLaunchConfig_t c = {}; c.gridDim = 1; c.blockDim = 96; cudaLaunchKernelEx(&c, configured, p);
        }";
    let kernel = "__global__ void elsewhere(float *p) { p[threadIdx.x] = 1; }";
    let files = [("k.cu", kernel), ("k.cuh", header), ("main.cu", main)];
    let Some(sandbox) = project(&["cuda12"], &files) else { return };
    let names = ["kernel", "line", "block_size", "occupancy_percent"];
    let found: Vec<_> = rows(&sandbox, "a100").iter().map(|row| fields(row, names)).collect();
    let expected = [
        json!(["elsewhere", 1, 32, 4]),
        json!(["in_header", 3, 64, 100]),
        json!(["twin", 2, 256, 100]),
        json!(["twin", 3, 32, 50]),
        json!(["configured", 4, 96, 98]),
    ];
    assert_eq!(found, expected);
    let alone = sandbox.run(&["report", "--format", "json", "--target", "a100", "k.cuh"]).json();
    assert_eq!(alone["kernels"][0]["block_size"], 64);
}

#[test]
fn advice_keeps_within_launch_bounds_and_a_launch_that_fails_still_builds() {
    let source = "__global__ void __launch_bounds__(32) bounded(float *p) { p[threadIdx.x] = 1; }
        __global__ void greedy(float *p) { extern __shared__ float s[]; s[0] = 1; *p = s[1]; }
        void run(float *p) { bounded<<<1, 32>>>(p); greedy<<<1, 1, 400 << 10>>>(p); }";
    let Some(sandbox) = project(&["cuda12"], &[("k.cu", source)]) else { return };
    let names = ["builds", "occupancy_percent", "advice"];
    let found = rows(&sandbox, "a100");
    assert_eq!(fields(&found[0], names), json!([true, 50, null]));
    assert_eq!(fields(&found[1], ["builds", "occupancy_percent"]), json!([true, 0]));
}
