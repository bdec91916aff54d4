//! What the libraries' functions mean: barriers, group operations, atomics and plain arithmetic.

use super::{Words, unqualified};
use crate::{Call, Callee, Expr, ExprKind, Intrinsic, Scope};
use gpulint_base::Language;

/// SYCL's ways to start a kernel.
pub const SUBMISSIONS: [&str; 4] =
    ["parallel_for", "single_task", "parallel_for_work_group", "nd_launch"];

/// OpenCL's `CLK_LOCAL_MEM_FENCE`.
pub const LOCAL_FENCE: i128 = 1;
/// OpenCL's `CLK_GLOBAL_MEM_FENCE`.
pub const GLOBAL_FENCE: i128 = 2;

/// Their result has the type of their arguments. C's names with an `f` at the end give `float`.
pub static GENERIC_MATH: Words = Words::new(
    "abs acos acosh acospi asin asinh asinpi atan atan2 atanh atanpi cbrt ceil clamp copysign cos
     cosh cospi cross degrees erf erfc erfinv exp exp10 exp2 expm1 fabs fdim floor fma fmax fmin
     fmod hypot lgamma log log10 log1p log2 logb mad mad24 mad_hi mad_sat max maxmag min minmag mix
     mul24 mul_hi nearbyint nextafter normalize pow powr radians remainder rint rotate round rsqrt
     sign sin sinh sinpi smoothstep sqrt step tan tanh tanpi tgamma trunc add_sat sub_sat hadd
     rhadd bitselect clz ctz popcount",
);
static OTHER_PURE: Words = Words::new(
    "all any dot distance length fast_length fast_distance fast_normalize isnan isinf isfinite
     signbit select ldexp pown rootn ilogb upsample abs_diff shuffle shuffle2 bit_cast lround lrint
     llround llrint lroundf lrintf labs llabs umin umax ullmin ullmax llmin llmax __mul24 __umul24
     __mulhi __umulhi __umul64hi __popc __popcll __clz __clzll __ffs __ffsll __brev __brevll
     __byte_perm __dp4a __dp2a __sad __usad __saturatef __expf __exp10f __logf __log2f __log10f
     __powf __sinf __cosf __tanf __fdividef __builtin_expect __builtin_assume",
);
const PURE_PREFIXES: [&str; 22] = [
    "convert_",
    "as_",
    "native_",
    "half_",
    "make_",
    "__float",
    "__double",
    "__int",
    "__uint",
    "__ll2",
    "__ull2",
    "__longlong",
    "__half",
    "__low",
    "__high",
    "__bfloat",
    "__fadd",
    "__fmul",
    "__fma",
    "__h",
    "__v",
    "__funnelshift",
];

fn is_pure(name: &str) -> bool {
    GENERIC_MATH.contains(name)
        || OTHER_PURE.contains(name)
        || name.strip_suffix('f').is_some_and(|name| GENERIC_MATH.contains(name))
        || PURE_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
            && !matches!(name, "make_unique" | "make_shared")
}

fn is_atomic(name: &str) -> bool {
    (name.starts_with("atomic") || name.starts_with("atom_")) && !name.ends_with("fence")
}

/// Whether a library has a function of this name, which a project's own may only add to.
pub fn is_function(name: &str) -> bool {
    is_pure(name) || is_atomic(name) || name.starts_with("__")
}

pub fn is_sycl_collective(name: &str) -> bool {
    name.ends_with("_group") && name.contains("_o")
        || name.starts_with("joint_")
        || matches!(
            name,
            "group_broadcast"
                | "select_from_group"
                | "shift_group_left"
                | "shift_group_right"
                | "permute_group_by_xor"
        )
}

/// Whether the call is known to leave the variables that it is given unchanged.
pub fn takes_values(call: &Call) -> bool {
    let is_c = |name: &str| {
        let is_api = ["cuda", "cu", "cl"].iter().any(|api| {
            name.strip_prefix(api).is_some_and(|rest| rest.starts_with(char::is_uppercase))
        });
        is_api
            || name.starts_with("mem")
            || name.ends_with("printf")
            || name.ends_with("alloc")
            || name == "free"
    };
    match &call.callee {
        _ if call.library_method().is_some_and(|(class, _)| class.starts_with("cub::")) => false,
        _ if call.intrinsic.is_some() => true,
        Callee::Library(name) => name.starts_with("sycl::") || is_c(unqualified(name)),
        Callee::Method(_) => call
            .library_method()
            .is_some_and(|(class, _)| class.contains("::") && !class.ends_with("stream")),
        Callee::Function(_) | Callee::Indirect(_) => false,
    }
}

pub fn intrinsic(language: Language, call: &Call) -> Option<Intrinsic> {
    let name = match &call.callee {
        Callee::Library(name) => name,
        Callee::Method(method) => return of_method(language, method, call),
        Callee::Function(_) | Callee::Indirect(_) => return None,
    };
    let specific = match language {
        Language::OpenCl => of_opencl(name, call),
        Language::Cuda => of_cuda(name, call),
        Language::Sycl => of_sycl(name, call),
        Language::OpenClHost => None,
    };
    specific.or_else(|| match unqualified(name) {
        "exit" | "abort" | "terminate" | "__trap" | "__builtin_trap" | "__builtin_unreachable" => {
            Some(Intrinsic::Exit)
        }
        name if is_atomic(name) => Some(Intrinsic::Atomic),
        name if is_pure(name) && call.arguments.iter().all(|it| it.ty.pointee().is_none()) => {
            Some(Intrinsic::Pure)
        }
        _ => None,
    })
}

fn barrier(scope: Scope) -> Intrinsic {
    Intrinsic::Barrier { scope, fences_local: true, fences_global: true }
}

fn of_opencl(name: &str, call: &Call) -> Option<Intrinsic> {
    let flags = call.arguments.first().and_then(|flags| flags.constant);
    let [fences_local, fences_global] =
        [LOCAL_FENCE, GLOBAL_FENCE].map(|fence| flags.is_none_or(|flags| flags & fence != 0));
    let (scope, operation) = match name {
        "barrier" => (Scope::Group, name),
        "async_work_group_copy" | "async_work_group_strided_copy" | "wait_group_events" => {
            (Scope::Group, "broadcast")
        }
        _ => match name.strip_prefix("work_group_") {
            Some(operation) => (Scope::Group, operation),
            None => (Scope::SubGroup, name.strip_prefix("sub_group_")?),
        },
    };
    match operation.split('_').next()? {
        "barrier" => Some(Intrinsic::Barrier { scope, fences_local, fences_global }),
        "all" | "any" | "reduce" => Some(Intrinsic::Collective { scope, is_uniform: true }),
        "broadcast" if operation == "broadcast" => {
            Some(Intrinsic::Collective { scope, is_uniform: true })
        }
        "scan" => Some(Intrinsic::Collective { scope, is_uniform: false }),
        _ => None,
    }
}

fn of_cuda(name: &str, call: &Call) -> Option<Intrinsic> {
    let warp = |is_uniform| Some(Intrinsic::Collective { scope: Scope::SubGroup, is_uniform });
    match name {
        "__syncthreads" | "__syncthreads_and" | "__syncthreads_or" | "__syncthreads_count" => {
            Some(barrier(Scope::Group))
        }
        "__syncwarp" => Some(barrier(Scope::SubGroup)),
        "cooperative_groups::sync" => scope_of(call.arguments.first()?).map(barrier),
        "cooperative_groups::reduce"
        | "cooperative_groups::inclusive_scan"
        | "cooperative_groups::exclusive_scan"
            if scope_of(call.arguments.first()?)? == Scope::SubGroup =>
        {
            warp(name.ends_with("reduce"))
        }
        "__ballot_sync" | "__any_sync" | "__all_sync" => warp(true),
        _ if name.starts_with("__reduce_") && name.ends_with("_sync") => warp(true),
        _ if (name.starts_with("__shfl") || name.starts_with("__match"))
            && name.ends_with("_sync") =>
        {
            warp(false)
        }
        _ => None,
    }
}

fn of_sycl(name: &str, call: &Call) -> Option<Intrinsic> {
    let function = unqualified(name.strip_prefix("sycl::")?);
    if SUBMISSIONS.contains(&function) {
        return Some(Intrinsic::Submit(None));
    }
    let scope = scope_of(call.arguments.first()?)?;
    let is_uniform =
        function == "group_broadcast" || function.contains("reduce") || function.contains("_of");
    match function {
        "group_barrier" => Some(barrier(scope)),
        _ => is_sycl_collective(function).then_some(Intrinsic::Collective { scope, is_uniform }),
    }
}

/// CUB's classes whose methods have barriers, and exchange values through the storage that they
/// are built on. Its loads and stores have none unless they transpose.
pub fn is_cub_collective(class: &str) -> bool {
    matches!(class, "cub::BlockReduce" | "cub::BlockScan" | "cub::BlockRadixSort")
}

/// The threads that a group object stands for.
fn scope_of(group: &Expr) -> Option<Scope> {
    match unqualified(group.ty.library_name()?) {
        "group" | "nd_item" | "thread_block" | "grid_group" | "cluster_group" => Some(Scope::Group),
        "sub_group" | "thread_block_tile" | "coalesced_group" => Some(Scope::SubGroup),
        _ => None,
    }
}

fn of_method(language: Language, method: &str, call: &Call) -> Option<Intrinsic> {
    let object = call.object.as_ref()?;
    if language == Language::Sycl && SUBMISSIONS.contains(&method) {
        return Some(Intrinsic::Submit(None));
    }
    if object.ty.library_name().is_some_and(|class| unqualified(class).starts_with("atomic")) {
        return Some(Intrinsic::Atomic);
    }
    if object.ty.library_name().is_some_and(is_cub_collective) {
        return Some(Intrinsic::Collective { scope: Scope::Group, is_uniform: false });
    }
    let scope = scope_of(object)?;
    match method {
        "sync" => Some(barrier(scope)),
        "any" | "all" | "ballot" | "shfl" | "shfl_up" | "shfl_down" | "shfl_xor"
            if language == Language::Cuda =>
        {
            Some(Intrinsic::Collective { scope, is_uniform: !method.starts_with("shfl") })
        }
        "barrier" => {
            let is_global_only = |space: &Expr| match &space.kind {
                ExprKind::Library(name) => name.ends_with("::global_space"),
                _ => false,
            };
            Some(Intrinsic::Barrier {
                scope,
                fences_local: !call.arguments.first().is_some_and(is_global_only),
                fences_global: true,
            })
        }
        _ => None,
    }
}
