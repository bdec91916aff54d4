//! CUDA's functions, types, attributes and headers.
//!
//! Sources: nvcc 12.9 and 13.2, against which the tests check each row from sm_50 on, and the CUDA
//! programming guide for older architectures and toolkits.

use super::{Needs::From, require};
use crate::architecture::{Gpu, Toolkit};
use gpulint_sdk::{Fact, find};

/// The kind of fact, its names, and the first architecture that has them.
const NAMED: [(&str, &[&str], u32); 12] = [
    ("call", &["__any", "__all"], 12),
    ("call", &["__ballot", "__syncthreads_*", "__threadfence_system", "printf", "malloc"], 20),
    ("call", &["__shfl*"], 30),
    ("call", &["__ldg", "__funnelshift_*"], 32),
    ("call", &["__dp4a", "__dp2a_lo", "__dp2a_hi"], 61),
    (
        "call",
        &[
            "__match_any_sync",
            "__match_all_sync",
            "__nanosleep",
            "__isGridConstant",
            "__mbarrier_*",
            "cooperative_groups::labeled_partition",
            "cooperative_groups::thread_block_tile::match_*",
            "cooperative_groups::coalesced_group::match_*",
        ],
        70,
    ),
    (
        "call",
        &[
            "__reduce_add_sync",
            "__reduce_min_sync",
            "__reduce_max_sync",
            "__reduce_and_sync",
            "__reduce_or_sync",
            "__reduce_xor_sync",
            "nvcuda::wmma::__float_to_tf32",
        ],
        80,
    ),
    (
        "call",
        &[
            "__cluster_*",
            "__clusterDim*",
            "__clusterGridDimInClusters",
            "__clusterIdx",
            "__clusterRelative*",
            "__clusterSizeInBlocks",
            "__threadfence_cluster",
            "__isCtaShared",
            "__isClusterShared",
            "cudaGridDependencySynchronize",
            "cudaTriggerProgrammaticLaunchCompletion",
            "cooperative_groups::this_cluster",
            "cuda::device::barrier_arrive_tx",
            "cuda::device::experimental::cp_async_bulk*",
        ],
        90,
    ),
    ("attribute", &["cluster_dims"], 90),
    ("include", &["cuda/atomic", "cuda/std/atomic"], 60),
    (
        "include",
        &["cuda/barrier", "cuda/std/barrier", "cuda/latch", "cuda/std/latch", "cuda/pipeline"],
        70,
    ),
    (
        "include",
        &[
            "cuda/semaphore",
            "cuda/std/semaphore",
            "cuda_awbarrier.h",
            "cuda_awbarrier_primitives.h",
        ],
        70,
    ),
];

/// These need the hardware's arithmetic in every toolkit.
const FUSED: [&str; 2] = ["__hfma*", "__hcmadd"];
/// These do for half. For bfloat16 they are emulated as those below are.
const HALF_MATH: [&str; 12] = [
    "hexp", "hexp2", "hexp10", "hlog", "hlog2", "hlog10", "hsin", "hcos", "h2exp*", "h2log*",
    "h2sin", "h2cos",
];

/// CUDA 12.2 began to emulate these where the hardware lacks them.
const EMULATED: [&str; 14] = [
    "__hadd*", "__hsub*", "__hmul*", "__hdiv", "__h2div", "__hneg*", "__habs*", "__heq*", "__hlt*",
    "__hgt*", "hsqrt", "hrsqrt", "h2sqrt", "h2rsqrt",
];

pub fn check(gpus: &[Gpu]) {
    let is_needed = |first: u32| gpus.iter().any(|gpu| gpu.architecture.number < first);
    for (kind, names, first) in NAMED.into_iter().filter(|row| is_needed(row.2)) {
        for fact in device_code(kind, names).filter(|fact| kind != "include" || fact.is("library"))
        {
            require(&fact, &format!("`{}`", fact.name), From(first), gpus);
        }
    }
    if is_needed(90) {
        device_code("call", &["atomic*"]).for_each(|call| check_atomic(&call, gpus));
    }
    if is_needed(80) {
        device_code("type", &["nvcuda::wmma::fragment"]).for_each(|it| check_fragment(&it, gpus));
        check_halves(gpus);
    }
    if is_needed(35) {
        for launch in device_code("launch", &[]).filter(|launch| launch.is("live")) {
            require(&launch, "a launch from device code", From(35), gpus);
        }
        for variable in device_code("variable", &[]).filter(|variable| variable.is("managed")) {
            require(&variable, "`__managed__`", From(30), gpus);
        }
    }
}

fn device_code(kind: &str, names: &[&str]) -> impl Iterator<Item = Fact> + use<> {
    find(kind, names).into_iter().filter(Fact::is_device_code)
}

/// The GPUs that are built for with a toolkit from before the emulation of half and bfloat16.
fn without_emulation(gpus: &[Gpu]) -> Vec<&Gpu> {
    const FIRST: Toolkit = Toolkit(12, 2);
    let is_old =
        |gpu: &&Gpu| Toolkit::named().or(gpu.architecture.dropped()).is_some_and(|it| it < FIRST);
    gpus.iter().filter(is_old).collect()
}

fn check_atomic(call: &Fact, gpus: &[Gpu]) {
    const OPERATIONS: [&str; 11] =
        ["Add", "Sub", "Exch", "Min", "Max", "Inc", "Dec", "CAS", "And", "Or", "Xor"];
    let name = &call.name["atomic".len()..];
    let (operation, scope) = name.split_once('_').unwrap_or((name, ""));
    if !OPERATIONS.contains(&operation) || !matches!(scope, "" | "block" | "system") {
        return;
    }
    let element = call.get("argument").and_then(|address| address.get("element"));
    let (ty, bytes) = element.map_or(("?".into(), None), |it| (it.type_name, it.value));
    let (first, before_emulation) = match (operation, ty.as_str(), bytes) {
        ("Add", "double", _) => (60, 0),
        ("Add", "float", _) => (20, 0),
        ("Add", "half", _) | ("CAS", "unsigned short", _) => (70, 0),
        ("Add", "half2", _) => (0, 60),
        ("Add", "bfloat16", _) => (70, 80),
        ("Add", "bfloat162", _) => (0, 80),
        ("Add", "float2" | "float4", _) | ("Exch" | "CAS", _, Some(16)) => (90, 0),
        ("Min" | "Max" | "And" | "Or" | "Xor", _, Some(8)) => (32, 0),
        (_, _, Some(8)) => (12, 0),
        _ => (11, 0),
    };
    if !scope.is_empty() && first <= 60 {
        return require(call, &format!("`{}`", call.name), From(60), gpus);
    }
    let what = format!("`{}` on `{ty}`", call.name);
    require(call, &what, From(first), gpus);
    let unreported =
        without_emulation(gpus).into_iter().filter(|gpu| gpu.architecture.number >= first);
    require(call, &format!("before CUDA 12.2, {what}"), From(before_emulation), unreported);
}

fn check_fragment(fragment: &Fact, gpus: &[Gpu]) {
    let arguments = fragment.all("template-argument");
    let element = arguments.get(4).map_or("?", |element| element.name.as_str());
    let depth = arguments.get(3).and_then(|k| k.value);
    let first = match (element, depth) {
        ("double" | "bfloat16", _) | (_, Some(4 | 8)) => 80,
        (_, Some(32 | 128)) => 75,
        ("int" | "char" | "unsigned char", _) => 72,
        _ => 70,
    };
    let what =
        if first == 70 { "`wmma`".into() } else { format!("a `wmma` fragment of `{element}`") };
    if !fragment.is("unevaluated") || first == 70 {
        require(fragment, &what, From(first), gpus);
    }
}

fn check_halves(gpus: &[Gpu]) {
    let first_for = |operand: Option<Fact>| match operand?.type_name.as_str() {
        "half" | "half2" => Some(53),
        "bfloat16" | "bfloat162" => Some(80),
        _ => None,
    };
    let old = without_emulation(gpus);
    let check = |names: &[&str], is_native: &dyn Fn(u32) -> bool| {
        for call in device_code("call", names) {
            let Some(first) = first_for(call.get("argument")) else { continue };
            let what =
                format!("`{}` on {}", call.name, if first == 53 { "half" } else { "bfloat16" });
            match is_native(first) {
                true => require(&call, &what, From(first), gpus),
                false => require(
                    &call,
                    &format!("before CUDA 12.2, {what}"),
                    From(first),
                    old.iter().copied(),
                ),
            }
        }
    };
    check(&FUSED, &|_| true);
    check(&HALF_MATH, &|first| first == 53);
    if !old.is_empty() {
        check(&EMULATED, &|_| false);
    }
}
