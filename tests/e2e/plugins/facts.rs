//! The facts that the contract promises, as a plugin gets them: `kind|name|type|value|tags`.

use super::{probe_module, probed};

const CUDA: &str = r#"#include <cuda_fp16.h>
#define LANES 32
template <typename T, int N> __device__ T load(const T *from) {
  __shared__ T tile[N];
  if (N > 64) asm("trap;");
  tile[threadIdx.x % LANES] = __ldg(from);
  return tile[0];
}
__global__ void __launch_bounds__(128) copy(double *to) { *to = load<double, 8>(to); }
void start(double *to) {
#ifndef QUIET
  copy<<<1, 64, 256>>>(to);
#endif
}
"#;

#[track_caller]
fn facts_in(files: &[(&str, &str)], kind: &str, name: &str, relation: &str) -> Vec<String> {
    let options = format!("kind = '{kind}'\nname = '{name}'\nrelation = '{relation}'");
    let sandbox = probed(&std::fs::read(probe_module()).unwrap(), &options, files);
    let report = sandbox.lint(&["--select", "probe"]);
    let mut facts: Vec<_> = report.diagnostics.into_iter().map(|it| it.message).collect();
    facts.sort();
    facts
}

#[track_caller]
fn facts(kind: &str, name: &str, relation: &str) -> Vec<String> {
    facts_in(&[("k.cu", CUDA)], kind, name, relation)
}

#[test]
fn calls_have_their_arguments_types_after_instantiation() {
    assert_eq!(facts("call", "__ldg", "argument element"), ["type|double|double|8|device live"]);
    assert_eq!(facts("project-call", "load", "declaration parameter").len(), 1);
}

#[test]
fn a_kernel_has_its_attributes_and_the_memory_of_its_callees() {
    assert_eq!(facts("kernel", "copy", "attribute"), ["attribute|launch_bounds||128|device live"]);
    let memory = facts("kernel", "copy", "memory");
    assert!(
        matches!(&memory[..], [tile] if tile.starts_with("variable|tile|double[8]|64|device live local"))
    );
}

#[test]
fn code_under_a_false_constant_is_not_live() {
    assert_eq!(facts("asm", "*", ""), ["asm|trap;|||device guarded"]);
}

#[test]
fn expressions_lead_to_their_parts() {
    let operands = facts("macro-use", "LANES", "parent operand");
    assert_eq!(
        operands,
        ["geometry|local-id|unsigned int||device live", "literal||int|32|device live"]
    );
}

#[test]
fn a_launch_has_its_sizes_and_its_conditionals() {
    assert_eq!(facts("launch", "copy", "dynamic-memory"), ["value|||256|host"]);
    assert_eq!(facts("launch", "copy", "group-count"), ["value|||1|host"]);
    assert_eq!(facts("launch", "*", "conditional"), ["conditional|! defined QUIET|||host taken"]);
}

#[test]
fn what_this_version_does_not_know_gives_nothing() {
    assert!(facts("hologram", "*", "").is_empty());
    assert!(facts("kernel", "*", "shadow").is_empty());
}

#[test]
fn a_build_has_its_architectures() {
    let files = [("Makefile", "k.o: k.cu\n\tnvcc -arch=sm_86 -c k.cu\n"), ("k.cu", CUDA)];
    assert_eq!(facts_in(&files, "architecture", "sm_*", "option"), ["token|-arch=sm_86|||"]);
}
