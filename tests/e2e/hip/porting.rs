//! An AMD target on CUDA source tells what breaks after hipify, and nothing that hipify mends.

use super::{expect, expect_clean};
use crate::support::Sandbox;

#[test]
fn what_hipify_leaves_broken_is_reported_for_the_amd_target_alone() {
    let text = r#"#include <cuda_runtime.h>
__host__ __device__ int noise(int seed) {
#ifdef __CUDA_ARCH__
  return seed * 7;
#else
  return rand(); // host-call-in-device-code
#endif
}
__global__ void k(int *p) {
  int v = noise(p[threadIdx.x]);
  v += __shfl_down_sync(0xffffffff, v, 1); // sync-mask-not-64-bits
  v = __dp4a(v, v, 0); // not-in-hip
  asm("brev.b32 %0, %0;" : "+r"(v)); // inline-ptx-on-amd
#if __CUDA_ARCH__ >= 600 /**/// cuda-arch-on-amd
  v += 1;
#endif
  p[threadIdx.x] = v;
}
"#;
    let report = expect("k.cu", "sm_80,gfx90a", text);
    assert!(report.problems().iter().all(|it| it.targets == ["gfx90a"]), "{report:#?}");
    expect_clean("k.cu", "sm_80", text);
}

#[test]
fn what_hipify_mends_is_not_reported() {
    let text = "\
#include <cuda_fp16.h>
#ifdef __CUDACC__
#define BOTH __host__ __device__
#else
#define BOTH
#endif
BOTH inline float twice(float x) { return 2 * x; }
__global__ void k(float *p) {
#if __CUDA_ARCH__ >= 800
  asm(\"cp.async.wait_all;\");
#endif
  p[threadIdx.x] = twice(__half2float(__float2half(p[threadIdx.x])));
}
cudaError_t f(float *p) {
  k<<<1, 64>>>(p);
  return cudaGetLastError();
}
";
    expect("k.cu", "gfx90a,gfx1100", text);
}

#[test]
fn an_amd_target_leaves_the_build_s_own_and_their_findings() {
    let text =
        "__global__ void k(double *p) { atomicAdd(p, 1.0); }\nvoid f() { k<<<1, 2048>>>(0); }\n";
    let sandbox = Sandbox::with(&[("Makefile", "k:\n\tnvcc -arch=sm_52 k.cu\n"), ("k.cu", text)]);
    let report = sandbox.lint(&["--target", "gfx90a"]);
    assert_eq!(report.only("unsupported-architecture").targets, ["sm_52"]);
    assert!(report.only("group-size-over-limit").targets.is_empty());
}

#[test]
fn pytorch_s_list_for_rocm_names_targets_and_use_rocm_chooses_the_code() {
    let script = "import os\nfrom torch.utils.cpp_extension import CUDAExtension\n\
                  os.environ['PYTORCH_ROCM_ARCH'] = 'gfx90a;gfx942'\nCUDAExtension('ops', ['k.cu'])\n";
    let text = "__global__ void k() {\n#ifndef USE_ROCM\nasm(\"trap;\");\n#endif\nasm(\"membar.gl;\");\n}\n";
    let report = Sandbox::with(&[("setup.py", script), ("k.cu", text)]).lint(&[]);
    let found = report.only("inline-ptx-on-amd");
    assert_eq!((found.line, found.targets.join(" ")), (5, "gfx90a gfx942".into()));
}
