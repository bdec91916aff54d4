//! The nvidia plugin's rules about code. `tables` checks each feature against nvcc.

use super::{expect, fixed};

const FEATURE: &str = "unsupported-architecture";

#[test]
fn a_feature_is_found_through_templates_aliases_and_macros() {
    let report = expect(
        FEATURE,
        "k.cu",
        "--target sm_52 --target sm_80",
        "\
#define ADD(to, value) atomicAdd(to, value)
typedef double real;
struct Totals { real energy; float mass; };
template <typename T> __device__ void add(T *to) {
  atomicAdd(to, T(1)); // here
}
__global__ void k(Totals *totals) {
  add(&totals->energy);
  add(&totals->mass);
  ADD(&totals[1].energy, 2); // here
}
",
    );
    let first = report.of_rule(FEATURE)[0];
    assert_eq!((&first.targets[..], &*first.source), (&["sm_52".to_owned()][..], "plugin:nvidia"));
    assert!(!first.related.is_empty());
}

#[test]
fn a_guard_has_to_be_high_enough() {
    expect(
        FEATURE,
        "k.cu",
        "--target sm_61,sm_75,sm_80",
        "\
__global__ void k(unsigned *x) {
#if __CUDA_ARCH__ >= 700
  x[0] = __reduce_add_sync(~0u, x[0]); // here
#endif
#if __CUDA_ARCH__ >= 800
  x[1] = __reduce_add_sync(~0u, x[1]);
#endif
  if (__CUDA_ARCH__ >= 800) x[2] = __reduce_max_sync(~0u, x[2]); // here
}
",
    );
}

#[test]
fn what_a_compiler_may_never_build_is_left_alone() {
    expect(
        FEATURE,
        "k.cu",
        "--target sm_52",
        r#"
__device__ double atomicAdd(double *to, double value);
__device__ inline void unused() { asm("cp.async.wait_all;"); }
__device__ inline void wait() { asm("cp.async.wait_all;"); }
template <typename T> __device__ int never(T x) { return __dp4a(x, x, x); }
template <bool IsAsync> __global__ void k(double *x) {
  atomicAdd(x, 1.0);
  if (IsAsync) wait();
  if constexpr (lib::has_dp4a) *x = __dp4a(1, 2, 3);
  NV_IF_TARGET(NV_PROVIDES_SM_70, (__nanosleep(1)));
  if (!IsAsync) return;
  asm("cp.async.commit_group;");
}
template __global__ void k<false>(double *);
"#,
    );
}

#[test]
fn older_toolkits_do_not_emulate_bfloat16() {
    let kernel = "__global__ void k(__nv_bfloat16 *x) {\n  x[0] = __hmul(x[1], x[2]); // here\n}\n";
    expect(FEATURE, "k.cu", "--target sm_75 --cuda-toolkit 11.8", kernel);
    expect(FEATURE, "k.cu", "--target sm_75 --cuda-toolkit 12.9", &kernel.replace("// here", ""));
}

#[test]
fn headers_and_attributes_need_architectures_too() {
    expect(
        FEATURE,
        "k.cu",
        "--target sm_61",
        "\
#include <cuda/barrier> // here
#include <cuda/atomic>
__global__ void __cluster_dims__(2, 1, 1) k() {} // here
",
    );
}

#[test]
fn sycl_atomics_need_their_scope_and_order() {
    expect(
        FEATURE,
        "k.cpp",
        "--target sm_50",
        "\
#include <sycl/sycl.hpp>
using namespace sycl;
template <memory_scope Scope> using Counter = atomic_ref<int, memory_order::relaxed, Scope>;
void count(queue &q, int *n) {
  q.single_task([=] {
    Counter<memory_scope::device>(*n).fetch_add(1);
    Counter<memory_scope::system>(*n) += 1; // here
    atomic_ref<int, memory_order::seq_cst, memory_scope::device> strict(*n); // here
  });
}
",
    );
}

#[test]
fn with_no_target_or_toolkit_nothing_depends_on_a_guess() {
    let report = expect(FEATURE, "k.cu", "", "\
texture<float, 1> table;
__global__ void k(double *x) { atomicAdd(x, __shfl_down(*x, 1)); asm(\"wgmma.fence.sync.aligned;\"); }
");
    assert!(report.problems().is_empty(), "{:#?}", report.problems());
}

#[test]
fn legacy_shuffles_and_votes_get_a_mask() {
    let (rule, kernel) = (
        "warp-intrinsic-without-sync",
        "\
#define DOWN(v) __shfl_down (v, 1)
__global__ void k(int *x) {
  x[0] = DOWN(x[0]); // here
  x[1] = __ballot(x[1]); // here
#if __CUDA_ARCH__ < 700
  x[2] = __any(x[2]);
#endif
}
",
    );
    expect(rule, "k.cu", "--target sm_60,sm_70", kernel);
    let text = fixed(rule, "k.cu", "--target sm_70", kernel);
    assert!(text.contains("__shfl_down_sync(0xffffffffu, v, 1)"), "{text}");
    assert!(text.contains("__ballot_sync(0xffffffffu, x[1])"), "{text}");
}

#[test]
fn removed_interfaces_go_by_the_toolkit() {
    let (rule, host) = (
        "removed-cuda-api",
        "\
struct Clock { int clockRate; };
int speed(const cudaDeviceProp *device, Clock clock, float *data, int gpu, cudaMemLocation place) {
  cudaThreadSynchronize(); // here
  cudaMemPrefetchAsync(data, 4, gpu); // here
  cudaMemPrefetchAsync(data, 4, place, 0);
#if CUDART_VERSION < 13000
  clock.clockRate = device->memoryClockRate;
#endif
  int own = clock.clockRate;
  return own + device->clockRate; // here
}
",
    );
    expect(rule, "k.cu", "--cuda-toolkit 13.0", host);
    expect(rule, "k.cu", "--target sm_110", host);
    expect(rule, "k.cu", "--cuda-toolkit 12.9", &host.replace("// here", ""));
    assert!(fixed(rule, "k.cu", "--cuda-toolkit 13.0", host).contains("cudaDeviceSynchronize();"));
}

#[test]
fn cuda_12_has_no_references_and_no_wait_on_the_device() {
    expect(
        "removed-cuda-api",
        "k.cu",
        "--cuda-toolkit 12.4",
        "\
surface<void, 2> canvas; // here
__global__ void k() { cudaDeviceSynchronize(); } // here
void bind(cudaArray_t array) {
  cudaBindSurfaceToArray(canvas, array); // here
  cudaDeviceSynchronize();
}
",
    );
}

#[test]
fn static_shared_memory_adds_up_over_callees() {
    let (rule, kernel) = ("static-shared-over-48k", "\
__device__ float helper(int i) {
  __shared__ float big[8192]; // here
  return big[i];
}
__global__ void over(float *x) { __shared__ float own[4097]; *x = own[1] + helper(1); }
__global__ void full(float *x) { __shared__ float own[4096], unused[9999]; *x = own[1] + helper(1); }
");
    expect(rule, "k.cu", "--target sm_86", kernel);
    expect(rule, "k.cu", "", kernel);
    expect(rule, "k.cu", "--target sm_90a", &kernel.replace("// here", ""));
}

#[test]
fn an_opt_in_has_to_fit_its_launch() {
    expect("dynamic-shared-needs-opt-in", "k.cu", "--target sm_86", "\
#define RAISE(kernel, bytes) cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes)
template <typename T> __global__ void typed(T *x) {}
__global__ void late() {}
__global__ void small() {}
__global__ void mixed(float *x) { __shared__ float own[4096]; *x = own[1]; }
__global__ void helped() {}
__global__ void greedy() {}
void start(float *f, double *d, void **arguments) {
  RAISE(typed<float>, 65536);
  typed<float><<<1, 32, 65536>>>(f);
  typed<double><<<1, 32, 65536>>>(d); // here
  late<<<1, 32, 65536>>>(); // here
  RAISE(late, 65536);
  RAISE((const void *)&small, 50000);
  small<<<1, 32, 65536>>>(); // here
  mixed<<<1, 32, 32768>>>(f);
  cudaLaunchKernel((void *)mixed, 1, 32, arguments, 40000, 0); // here
  lib::raise_limit(helped);
  helped<<<1, 32, 65536>>>();
  RAISE(greedy, 160 * 1024); // here
  if (lib::is_hopper(f)) RAISE(greedy, 200 * 1024);
}
");
}

#[test]
fn cuda_arch_is_compared_on_its_own_scale() {
    let (rule, kernel) = ("cuda-arch-wrong-scale", "\
#define AMPERE 80
__global__ void k(int *x) {
#if defined(__CUDA_ARCH__) && (__CUDA_ARCH__) >= 75 // here
#endif
#if AMPERE <= __CUDA_ARCH__ // here
#endif
#if __CUDA_ARCH__ > 0 && __CUDA_ARCH__ >= 130 && __CUDA_ARCH__ / 10 >= 80 && __CUDA_ARCH__ >= 80 * 10
#endif
#ifdef __CUDA_ARCH__
  if (__CUDA_ARCH__ < 9000) *x = 1; // here
#endif
}
");
    expect(rule, "k.cu", "", kernel);
    let text = fixed(rule, "k.cu", "", kernel);
    assert!(text.contains(">= 750 ") && text.contains("< 900)"), "{text}");
}

#[test]
fn host_code_cannot_go_by_cuda_arch() {
    expect(
        "cuda-arch-in-host-code",
        "k.cu",
        "--target sm_80",
        "\
#if __CUDA_ARCH__ >= 800
#define BLOCK 256
#else
#define BLOCK 128
#endif
__global__ void k(int *x) {}
int tile() {
#if __CUDA_ARCH__ < 700 // here
  return 16;
#endif
  return 32;
}
void start(int *x) {
  k<<<1, BLOCK>>>(x); // here
#ifdef __CUDA_ARCH__ // here
  k<<<1, 32>>>(x);
#endif
#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 700
  k<<<1, 64>>>(x);
#endif
}
__host__ __device__ int both() {
#if __CUDA_ARCH__ >= 800
  return 1;
#endif
  return 0;
}
LIB_HOST_DEVICE int unknown() {
#if __CUDA_ARCH__ >= 800
  return 1;
#endif
  return 0;
}
",
    );
}
