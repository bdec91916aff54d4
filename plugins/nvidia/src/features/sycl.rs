//! SYCL's atomics and matrices.
//!
//! Source: the architectures that DPC++'s guide gives for its CUDA back end. Its compiler is silent
//! on these, and the kernel fails when it runs.

use super::{Needs::From, require};
use crate::architecture::Gpu;
use gpulint_sdk::{Fact, find};

pub fn check(gpus: &[Gpu]) {
    let is_used = |fact: &Fact| fact.is("live") && !fact.is("unevaluated");
    for atomic in find("type", &["sycl::atomic_ref", "sycl::ext::oneapi::atomic_ref"])
        .iter()
        .filter(|it| is_used(it))
    {
        check_options(atomic, &atomic.all("template-argument"), gpus);
    }
    for call in find("call", &["sycl::atomic_ref::*"]).iter().filter(|it| is_used(it)) {
        let arguments: Vec<_> =
            call.all("argument").iter().filter_map(|it| it.get("source")).collect();
        check_options(call, &arguments, gpus);
    }
    for matrix in find("type", &["*::matrix::joint_matrix"]).iter().filter(|it| is_used(it)) {
        require(matrix, "`joint_matrix`", From(70), gpus);
    }
}

fn check_options(atomic: &Fact, options: &[Fact], gpus: &[Gpu]) {
    let has = |ending: &str| {
        options.iter().any(|it| it.name.starts_with("sycl::") && it.name.ends_with(ending))
    };
    if has("seq_cst") {
        require(atomic, "an atomic with `memory_order::seq_cst`", From(70), gpus);
    } else if has("system") {
        require(atomic, "an atomic with `memory_scope::system`", From(60), gpus);
    }
}
