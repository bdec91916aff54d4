use super::traced::{Traced, verb};
use super::{barrier_fix, doubts, global_race, missing_fence, update_race};
use gpulint_base::{Finding, Language, Severity, Unchecked, declare_rule};
use gpulint_flow::kernel::{Conflict, Distance, Fault, FaultKind, Shown};
use gpulint_flow::trace::{Access, AccessKind, EventId, EventKind};
use gpulint_library::Effect;
use gpulint_model::{AddressSpace, Scope};
use gpulint_syntax::preprocess::tokens;

declare_rule! {
    /// Two threads access the same shared or local memory with no barrier in between.
    ///
    /// The threads of a block run in no fixed order. Before a thread reads what another wrote,
    /// there must be a barrier. Before a thread overwrites what another reads, there must be one
    /// too, including between one iteration of a loop and the next. Otherwise the result depends on
    /// the GPU and on timing.
    ///
    /// ## Example
    ///
    /// ```cuda
    /// __global__ void reverse(float *data) {
    ///     __shared__ float tile[256];
    ///     tile[threadIdx.x] = data[threadIdx.x];
    ///     data[threadIdx.x] = tile[255 - threadIdx.x];
    /// }
    /// ```
    ///
    /// ## Remedy
    ///
    /// Put a barrier between the two accesses, where every thread reaches it.
    ///
    /// ```cuda
    /// __global__ void reverse(float *data) {
    ///     __shared__ float tile[256];
    ///     tile[threadIdx.x] = data[threadIdx.x];
    ///     __syncthreads();
    ///     data[threadIdx.x] = tile[255 - threadIdx.x];
    /// }
    /// ```
    pub const LOCAL_MEMORY_RACE = ("local-memory-race", "synchronization", Warning);
}

declare_rule! {
    /// Threads of one warp exchange values through memory, and rely on running in lock-step.
    ///
    /// Older GPUs ran the threads of a warp in lock-step, so reductions often left out the barriers
    /// in their last steps. From sm_70 on, NVIDIA's GPUs schedule threads independently, and OpenCL
    /// and SYCL never guaranteed lock-step. `volatile` does not synchronise threads.
    ///
    /// In a kernel that uses sub-group barriers the severity is `info`, since it was probably
    /// written for one kind of device.
    ///
    /// ## Example
    ///
    /// ```cuda
    /// __global__ void sum(int *data) {
    ///     __shared__ volatile int part[64];
    ///     int t = threadIdx.x;
    ///     part[t] = data[t];
    ///     __syncthreads();
    ///     for (int gap = 32; gap > 0; gap /= 2)
    ///         if (t < gap)
    ///             part[t] += part[t + gap];
    ///     if (t == 0)
    ///         data[0] = part[0];
    /// }
    /// ```
    ///
    /// ## Remedy
    ///
    /// Synchronise the warp between a write and its readers, or use shuffles or a group reduction.
    ///
    /// ```cuda
    /// __global__ void sum(int *data) {
    ///     __shared__ int part[64];
    ///     int t = threadIdx.x;
    ///     part[t] = data[t];
    ///     __syncthreads();
    ///     for (int gap = 32; gap > 0; gap /= 2) {
    ///         if (t < gap)
    ///             part[t] += part[t + gap];
    ///         __syncwarp();
    ///     }
    ///     if (t == 0)
    ///         data[0] = part[0];
    /// }
    /// ```
    pub const LOCKSTEP_RACE = ("lockstep-race", "synchronization", Warning);
}

/// Whether one barrier would order both conflicts, or both are steps of one lock-step sequence.
pub fn has_same_cause(traced: &Traced, known: &Fault, new: &Fault) -> bool {
    let (FaultKind::Race(settled), FaultKind::Race(conflict)) = (known.kind, new.kind) else {
        return false;
    };
    let is_global = |it: &Conflict| traced.trace[it.region].space == AddressSpace::Global;
    if is_minor(traced, known, &settled) && !is_minor(traced, new, &conflict) {
        return false;
    } else if settled.weak_barrier.is_some() || conflict.weak_barrier.is_some() {
        return settled.weak_barrier == conflict.weak_barrier;
    } else if is_global(&settled) || is_global(&conflict) {
        return settled.region == conflict.region;
    }
    let is_between = match conflict.across {
        Some(_) => settled.across == conflict.across || known.event <= new.event,
        None => conflict.earlier < known.event && known.event <= new.event,
    };
    let is_same_place =
        known.events().any(|it| it == new.event) && known.events().any(|it| it == conflict.earlier);
    is_between
        || is_same_place
        || (conflict.distance == Distance::SameWarp || known.event == settled.earlier)
            && settled.region == conflict.region
}

/// Whether it is a race only by the letter of the specification: work in place within one warp, or
/// a write after a read that a barrier has waited for without fencing it.
fn is_minor(traced: &Traced, fault: &Fault, conflict: &Conflict) -> bool {
    let kinds = fault.events().filter_map(|it| Some(traced.access(it)?.kind)).collect::<Vec<_>>();
    match conflict.weak_barrier {
        Some(_) => kinds[0] == AccessKind::Read,
        None => {
            traced.trace[conflict.region].space == AddressSpace::Global
                && conflict.distance == Distance::SameWarp
                && kinds.contains(&AccessKind::Read)
                && !traced.kernel.is_update(conflict.earlier, fault.event)
        }
    }
}

/// A barrier in a function on the way that an undefined macro leaves out. The macro may be the
/// build's, and the code's author knows when the barrier is needed.
pub fn optional_barrier(traced: &Traced, shown: &Shown) -> Option<Unchecked> {
    let (context, trace) = (traced.context, traced.trace);
    let sites = shown.fault.events().flat_map(|event| trace.sites(event));
    let functions: Vec<_> =
        sites.map(|site| context.locate(context.model[trace[site].function].span)).collect();
    let is_barrier = |name: &str| {
        let language = context.model.language;
        let row = gpulint_library::function(language, name)
            .or_else(|| gpulint_library::method(language, "sycl::nd_item", name));
        row.is_some_and(|it| matches!(it.effect, Effect::Barrier(..)))
    };
    let skipped = context.source.skipped.iter().find(|skipped| {
        let place = &skipped.location;
        functions.iter().any(|it| it.file == place.file && it.range.contains(&place.range.start))
            && skipped.needs.iter().any(|(condition, _)| {
                condition.undefined().chain(condition.unknown()).next().is_some()
            })
            && tokens(place.text()).any(|token| is_barrier(&token))
    })?;
    let reason = "has a barrier that it needs under an `#if` on a macro that is not defined".into();
    Some(doubts::unchecked(context, traced.function, Some(skipped.location.clone()), reason))
}

/// Whether only a sub-group barrier follows the later access, so that the kernel is written for
/// a device whose work-group is one sub-group.
fn is_written_for_one_sub_group(traced: &Traced, later: EventId) -> bool {
    let next_barrier =
        traced.trace.events[later.index()..].iter().find_map(|event| match event.kind {
            EventKind::Sync(sync) if sync.is_barrier => Some(sync.scope),
            _ => None,
        });
    !traced.is_cuda() && next_barrier == Some(Scope::SubGroup)
}

/// Whether the compiler has to keep two accesses in order, which is all that AMD's wavefronts need.
fn is_kept_in_order(traced: &Traced, events: [EventId; 2]) -> bool {
    let [first, last] = [events[0].min(events[1]), events[0].max(events[1])].map(|it| it.index());
    let mut between = traced.trace.events[first..last].iter();
    // It cannot tell that a read is not of the word that the same thread then writes.
    traced.access(events[0]).is_some_and(|earlier| !earlier.kind.writes())
        || events.iter().all(|&it| traced.access(it).is_some_and(|access| access.is_volatile))
        || between.any(|event| matches!(event.kind, EventKind::Fence))
}

/// The finding of whichever rule describes the race best.
pub fn finding(
    traced: &Traced,
    shown: &Shown,
    conflict: &Conflict,
    offers_fix: bool,
) -> Option<Finding> {
    let (earlier, later) = (conflict.earlier, shown.fault.event);
    let accesses = [traced.access(earlier)?, traced.access(later)?];
    let is_global = traced.trace[conflict.region].space == AddressSpace::Global;
    let finding = match conflict.weak_barrier {
        Some(barrier) => missing_fence::finding(traced, [earlier, later], barrier, conflict.region),
        None if traced.kernel.loses_update(earlier, later) && conflict.across.is_none() => {
            update_race::finding(traced, shown, conflict)
        }
        None if is_global && accesses.iter().any(|it| it.kind == AccessKind::Atomic) => {
            update_race::cleared_in_place(traced, shown, conflict)?
        }
        None if is_global => global_race::finding(traced, shown, conflict, accesses),
        None => in_local_memory(traced, shown, conflict, accesses)
            .with_fix(offers_fix.then(|| barrier_fix::insert(traced, shown, conflict)).flatten()),
    };
    Some(if is_minor(traced, &shown.fault, conflict) {
        finding.with_severity(Severity::Info)
    } else {
        finding
    })
}

/// Adds the other access, with the two threads and the place that they share.
pub fn with_other_access(
    traced: &Traced,
    finding: Finding,
    shown: &Shown,
    conflict: &Conflict,
) -> Finding {
    let verbs: Vec<_> =
        shown.fault.events().filter_map(|it| Some(verb(traced.access(it)?.kind))).collect();
    let (element, [first, second]) = (
        traced.element(conflict.region, conflict.offset),
        [0, 1].map(|it| traced.thread(shown, it)),
    );
    let message =
        format!("{first} {} `{element}` here, which {second} then {}", verbs[0], verbs[1]);
    traced.with_calls(
        finding.with_related(traced.context.locate(traced.trace[conflict.earlier].span), message),
        conflict.earlier,
    )
}

fn in_local_memory(
    traced: &Traced,
    shown: &Shown,
    conflict: &Conflict,
    [first, second]: [&Access; 2],
) -> Finding {
    let (terms, later, name) =
        (traced.context.terms(), shown.fault.event, &traced.trace[conflict.region].name);
    if conflict.earlier == later && conflict.across.is_none() {
        let message = traced.different_values(shown, conflict);
        let help = format!(
            "give each {} an element of its own, let one write it, or use an atomic operation",
            terms.thread
        );
        return traced.finding(&LOCAL_MEMORY_RACE, later, message).with_help(help);
    }
    let when = if conflict.across.is_some() { " in the previous iteration" } else { "" };
    let message = format!(
        "race on `{name}`: `{}` {} {} memory that another {} {}{when}, with no barrier in between",
        traced.quote(later),
        verb(second.kind),
        terms.local,
        terms.thread,
        verb(first.kind),
    );
    let is_hip = traced.context.is(Language::Hip);
    let is_on_purpose = is_written_for_one_sub_group(traced, later)
        || is_hip
            && conflict.distance == Distance::SameWarp
            && is_kept_in_order(traced, [conflict.earlier, later]);
    let is_lockstep = is_on_purpose
        || conflict.distance == Distance::SameWarp
            && (traced.is_cuda() || first.is_volatile || second.is_volatile);
    let (rule, help) = match (is_lockstep, traced.is_cuda()) {
        (true, true) if is_hip => (&LOCKSTEP_RACE, "a wavefront runs in lock-step, but the compiler may reorder the two and NVIDIA's warps do not: put a barrier between them, or use shuffles".into()),
        (true, true) => (&LOCKSTEP_RACE, "a warp does not run in lock-step from sm_70 on: put `__syncwarp()` between the two, or use shuffles".into()),
        (true, false) => (&LOCKSTEP_RACE, "work-items are not guaranteed to run in lock-step: put a barrier between the two, or use a sub-group operation".into()),
        (false, _) => (&LOCAL_MEMORY_RACE, format!("put a barrier between the two, where every {} reaches it", terms.thread)),
    };
    with_other_access(traced, traced.finding(rule, later, message), shown, conflict)
        .with_severity(if is_on_purpose { Severity::Info } else { rule.severity })
        .with_help(help)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_axis_that_only_numbers_the_blocks_work_has_one_thread_unless_launched_with_more() {
        let check = |store: &str, host: &str| {
            crate::testing::cuda(&format!(
                "__global__ void k(int *p) {{ __shared__ int s[64]; int t = threadIdx.x;
                    p += 64 * (blockIdx.y * blockDim.y + threadIdx.y); {store} = p[t]; __syncthreads(); p[t] = s[63 - t]; }}
                void f(int *p) {{ {host} }}"
            ))
            .check(&LOCAL_MEMORY_RACE)
        };
        check("s[t]", "");
        check("«s[t]»", "k<<<1, dim3(64, 2)>>>(p);");
    }
    use crate::testing::{Snippet, cuda, opencl, sycl};

    fn kernel(body: &str) -> Snippet {
        cuda(&format!(
            "__global__ void k(float *p, int n) {{\n  int t = threadIdx.x;\n  {body}\n}}"
        ))
    }

    fn check(body: &str) {
        kernel(body).check(&LOCAL_MEMORY_RACE);
    }

    #[test]
    fn each_kind_of_hazard_is_found() {
        check("__shared__ float s[256]; s[t] = p[t]; p[t] = «s[255 - t]»;");
        check(
            "__shared__ float s[256]; s[t] = p[t]; __syncthreads(); float v = s[t ^ 64]; «s[t]» = v;",
        );
        check("__shared__ float s; if (t == 0) s = p[0]; p[t] = «s»;");
        check("__shared__ int s; «s» = t; __syncthreads(); p[t] = s;");
        check(
            "__shared__ float s[256]; for (int i = 0; i < n; i++) { «s[t]» = p[i + t]; __syncthreads(); p[i + t] = s[255 - t]; }",
        );
        check(
            "extern __shared__ float s[]; s[t] = p[t]; __syncthreads(); for (int g = blockDim.x / 2; g; g /= 2) if (t < g) s[t] += «s[t + g]»;",
        );
        check("__shared__ float s[16][16]; s[threadIdx.y][t] = p[t]; p[t] = «s[t][threadIdx.y]»;");
        check(
            "__shared__ float s[32]; if (t % 32 == 0) s[t / 32] = p[t]; if (t < blockDim.x / 32) p[t] = «s[t]»;",
        );
    }

    #[test]
    fn an_index_from_data_meets_a_table_that_is_being_filled() {
        check_barrier(
            "__shared__ int s[256]; s[t] = 0;",
            "«atomicAdd(&s[((int)p[t] + t) & 255], 1)»;",
        );
        check("__shared__ float s[256]; s[t] = p[t]; p[t] = «s[(int)p[t]]»;");
        check(
            "__shared__ int s[256]; s[t] = 0; __syncthreads(); atomicAdd(&s[(int)p[t]], 1); p[t] = «s[t]»;",
        );
        check(
            "__shared__ int s[256]; s[t] = 0; __syncthreads(); atomicAdd(&s[(int)p[t]], 1); __syncthreads(); p[t] = s[t];",
        );
    }

    #[test]
    fn correct_kernels_are_clean() {
        check("__shared__ float s[256]; s[t] = p[t]; p[t] = s[t] * 2;");
        check(
            "extern __shared__ float s[]; s[t] = p[t]; __syncthreads(); for (int g = blockDim.x / 2; g; g /= 2) { if (t < g) s[t] += s[t + g]; __syncthreads(); }",
        );
        check(
            "extern __shared__ float s[]; float *a = s, *b = s + n; a[t] = 1; b[t] = 2; p[t] = a[t] + b[t];",
        );
        check(
            "__shared__ float s[128]; s[t] = 0; s[t + 64] = p[t]; __syncthreads(); p[t] = s[127 - t];",
        );
        check(
            "__shared__ float s[2][256]; for (int i = 0; i < n; i++) { s[i & 1][t] = p[i + t]; __syncthreads(); p[i + t] = s[i & 1][255 - t]; }",
        );
        cuda("__global__ void k(float *p) { __shared__ float s[64]; s[threadIdx.y] = p[0]; s[threadIdx.y] += 1; }").check(&LOCAL_MEMORY_RACE);
        check(
            "__shared__ float s[256]; s[t] = p[t];\n#if THREADS > 32\n__syncthreads();\n#endif\np[t] = s[255 - t];",
        );
        check("__shared__ float s; s = 5; p[t] = s;");
        check("__shared__ float s[256]; s[t] = p[t]; wait_for_all(); p[t] = s[255 - t];");
        check("__shared__ float2 s[256]; s[t].x = 1; p[t] = s[255 - t].y;");
    }

    #[test]
    fn pointers_are_followed_through_helpers_and_swaps() {
        opencl("void fill(__local float *to, int t) { to[t] = t; }
            __kernel void k(__global float *p, __local float *s) { int t = get_local_id(0); fill(s, t); p[t] = «s[get_local_size(0) - 1 - t]»; }")
            .check(&LOCAL_MEMORY_RACE);
        check("__shared__ float a[256], b[256]; float *from = a, *to = b; a[t] = p[t]; __syncthreads();
            for (int i = 0; i < n; i++) { to[t] = from[255 - t]; __syncthreads(); float *old = from; from = to; to = old; }");
    }

    #[test]
    fn a_warp_needs_its_own_barrier() {
        let tail = |step: &str| {
            format!(
                "__shared__ volatile float s[64]; s[t] = p[t]; __syncthreads(); if (t < 32) {{ float v = s[t] + s[t + 32]; s[t] = v; {step} }}"
            )
        };
        kernel(&tail("p[t] = «s[t ^ 1]»;")).check(&LOCKSTEP_RACE);
        kernel(&tail("__syncwarp(); p[t] = s[t ^ 1];")).check(&LOCKSTEP_RACE);
        check("__shared__ float s[256]; s[t] = p[t]; __syncwarp(); p[t] = «s[255 - t]»;");
    }

    #[test]
    fn the_fix_puts_the_barrier_where_all_threads_pass() {
        let fixed = kernel(
            "__shared__ float s[256];\n  s[t] = p[t];\n  if (t < n)\n    p[t] = «s[255 - t]»;",
        )
        .fix(&LOCAL_MEMORY_RACE);
        assert!(fixed.contains("s[t] = p[t];\n  __syncthreads();\n  if (t < n)"), "{fixed}");
        let inside =
            kernel("__shared__ float s[256]; if (t < n) { s[t] = p[t]; p[t] = «s[255 - t]»; }");
        assert!(inside.check(&LOCAL_MEMORY_RACE)[0].fixes.is_empty());
    }

    #[test]
    fn a_local_accessor_is_local_memory() {
        let fixed = sycl(
            "void f(sycl::queue &q, float *p) { q.submit([&](sycl::handler &h) {
            sycl::local_accessor<float, 1> s(64, h);
            h.parallel_for(sycl::nd_range<1>(1024, 64), [=](sycl::nd_item<1> it) {
                auto t = it.get_local_id(0); s[t] = p[t]; p[t] = «s[63 - t]»; }); }); }",
        )
        .fix(&LOCAL_MEMORY_RACE);
        assert!(fixed.contains("s[t] = p[t]; it.barrier(); p[t]"), "{fixed}");
    }

    /// The fault is the code without its barrier.
    fn check_barrier(before: &str, marked_after: &str) {
        check(&format!("{before} {marked_after}"));
        check(&format!("{before} __syncthreads(); {}", marked_after.replace(['«', '»'], "")));
    }

    #[test]
    fn inline_ptx_is_followed() {
        let fill = "__shared__ float s[1024]; s[t] = p[t];
            unsigned a = __cvta_generic_to_shared(s), v;";
        let load = r#"asm("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%0}, [%1];" : "=r"(v) : "r"(«a + t % 8 * 16»));"#;
        check_barrier(fill, load);
        check(&format!(r#"{fill} asm("bar.sync 0;"); p[t] = s[t ^ 64];"#));
        check(&format!(r#"{fill} asm("bar.sync 1, 256;"); p[t] = s[t ^ 64];"#));
        let copy = r#"__shared__ float s[1024]; unsigned a = __cvta_generic_to_shared(s + t);
            asm("cp.async.ca.shared.global [%0], [%1], 4;" :: "r"(a), "l"(p + t));
            asm("cp.async.wait_all;");"#;
        check_barrier(copy, "p[t] = «s[t ^ 64]»;");
    }

    #[test]
    fn inputs_are_steered_into_a_loop_that_no_guess_enters() {
        let start = "__shared__ float s[256]; int *q = (int *)p;
            for (int i = q[0] * q[1] + q[2]; i < n / q[3]; i++) { __syncthreads(); s[t] = p[i + t];";
        check_barrier(start, "p[i + t] = «s[255 - t]»; }");
    }

    #[test]
    fn inputs_are_steered_into_a_loop_s_second_iteration() {
        let check = |test: &str, store: &str, grid: &str| {
            cuda(&format!(
                "__global__ void k(const float *in, float *out, int n) {{
                    __shared__ float s[256]; int t = threadIdx.x;
                    for (size_t row = blockIdx.x; {test}; row += gridDim.x) {{
                        {store} = in[row * 256 + t]; __syncthreads(); out[row * 256 + t] = s[0];
                    }}
                }}
                void run(float *a, float *b, int n, int blocks) {{ k<<<{grid}, 256>>>(a, b, n); }}"
            ))
            .check(&LOCAL_MEMORY_RACE)
        };
        check("row < n", "«s[t]»", "min(n, 65535)");
        check("row < n", "«s[t]»", "blocks");
        check("row * 256 < n", "«s[t]»", "128");
        check("row * 256 < n", "«s[t]»", "min((n + 255) / 256, 1024)");
        check("row < n", "s[t]", "n");
        check("row * 256 < n", "s[t]", "(n + 255) / 256");
    }

    #[test]
    fn tables_that_are_carved_from_one_block_are_told_apart() {
        let tables = "extern __shared__ int s[]; int *a = s, *b = s + blockDim.x, bin = p[t];";
        check_barrier(&format!("{tables} b[t] = 0;"), "«atomicAdd(&b[bin], 1)»;");
        check(&format!("{tables} a[t] = 0; __syncthreads(); b[t] = 0; atomicAdd(&a[bin], 1);"));
    }

    #[test]
    fn an_aligned_pointer_and_a_list_of_steps_are_followed() {
        check_barrier(
            "extern __shared__ char raw[]; float *s = (float *)(((size_t)(raw + 3) + 15) & ~15); s[t] = p[t];",
            "for (int step : {0, 64}) p[t] += «s[t ^ step]»;",
        );
    }

    #[test]
    fn a_tiles_reduction_orders_only_its_warp() {
        check_barrier(
            "namespace cg = cooperative_groups; auto warp = cg::tiled_partition<32>(cg::this_thread_block());
            __shared__ float s[256]; s[t] = p[t]; float v = cg::reduce(warp, p[t], cg::plus<float>());",
            "p[t] = v + «s[255 - t]»;",
        );
    }

    #[test]
    fn a_counter_is_cleared_before_it_is_counted_into() {
        check_barrier("__shared__ int c; if (t == 0) c = 0;", "if (p[t] > 0) «atomicAdd(&c, 1)»;");
    }

    #[test]
    fn cubs_storage_is_not_reused_before_a_barrier() {
        check_barrier(
            "using Sum = cub::BlockReduce<float, 256>; __shared__ Sum::TempStorage storage;
            float a = Sum(storage).Sum(p[t]);",
            "p[t] = a + «Sum(storage).Sum(p[t + n])»;",
        );
    }

    #[test]
    fn an_unknown_offset_in_a_ring_may_keep_threads_apart() {
        let ring = |read: &str| {
            cuda(&format!(
            "__global__ void k(int *p, unsigned n) {{ __shared__ int s[768]; unsigned t = threadIdx.x;
                s[t + 256] = s[t + 512] = 0; __syncthreads(); s[t] = t; p[t] = {read}; }}
            void run(int *p, int n) {{ k<<<1, 256>>>(p, n); }}"))
        };
        ring("s[(t + 400 + n) % 768]").check(&LOCAL_MEMORY_RACE);
        ring("«s[(t + 40 + n) % 256]»").check(&LOCAL_MEMORY_RACE);
    }

    #[test]
    fn a_macro_that_was_not_seen_may_be_a_barrier() {
        check("__shared__ int s[64]; s[t] = t; SYNC; p[t] = s[63 - t];");
    }

    #[test]
    fn opencl_calls_no_barrier_for_its_result() {
        let check = |between: &str, read: &str| {
            opencl(&format!(
                "int wait(int); int twice(int x) {{ x *= 2; return x; }}
                __kernel void k(__global float *p) {{ __local float s[64]; int t = get_local_id(0);
                s[t] = p[t]; float z = 0; {between}; p[t] = z + {read}; }}"
            ))
            .check(&LOCAL_MEMORY_RACE)
        };
        check("z = SQRT(p[0])", "«s[63 - t]»");
        check("z = reduce(s)", "s[63 - t]");
        check("SYNC(p[0])", "s[63 - t]");
        check("wait(twice(t))", "s[63 - t]");
    }

    #[test]
    fn traits_with_no_general_case_and_complex_parts_are_followed() {
        cuda("template <class T> struct Real; template <> struct Real<cuComplex> { typedef float type; };
            template <class T, class R = typename Real<T>::type> struct Math;
            template <> struct Math<cuComplex, float> { static __device__ float zero() { return 0; } };
            __global__ void k(float *p) { __shared__ cuComplex s[64]; int t = threadIdx.x;
                s[t].x = p[t]; float z = Math<cuComplex>::zero(); p[t] = z + «s[63 - t].x»; }")
        .check(&LOCAL_MEMORY_RACE);
    }

    #[test]
    fn an_accessor_takes_braces_and_a_temporary_takes_an_update() {
        sycl("template <class T> using Atomic = sycl::atomic_ref<T, sycl::memory_order::relaxed, sycl::memory_scope::device>;
            void f(sycl::handler &h, float *p) { sycl::local_accessor<float, 2> s({8, 8}, h);
                h.parallel_for(sycl::nd_range<2>({8, 8}, {8, 8}), [=](sycl::nd_item<2> it) {
                    size_t x = it.get_local_id(0), y = it.get_local(1);
                    s[{x, y}] = 1; Atomic<float>{p[0]} += «s[{y, x}]»; }); }")
        .check(&LOCAL_MEMORY_RACE);
    }

    #[test]
    fn one_value_from_all_or_from_the_first_is_clean() {
        check(
            r#"__shared__ float s; float v = p[t], w; asm("shfl.sync.bfly.b32 %0, %1, 1, 31, -1;" : "=f"(w) : "f"(v)); if (t < 2) s = v + w; __syncthreads(); p[t] = s;"#,
        );
        check(
            "__shared__ float s; float v = p[t]; for (int m = 16; m; m /= 2) v += __shfl_xor_sync(~0u, v, m); if (t < 32) s = v; __syncthreads(); p[t] = s;",
        );
        check(
            "__shared__ int s; if (t == 0) s = atomicAdd(p, 1); __syncthreads(); p[t + threadIdx.y] = s;",
        );
    }

    #[test]
    fn a_witness_meets_every_condition_on_its_way() {
        check("__shared__ float s[256]; if (n != 0) return; s[t] = p[t]; p[t] = s[t ^ n];");
        check("__shared__ float s[256]; if (n != 64) return; s[t] = p[t]; p[t] = «s[t ^ n]»;");
    }

    #[test]
    fn stores_race_where_their_values_differ() {
        check("__shared__ float s[256]; «s[t / 2]» = p[t];");
        check("__shared__ float s[256]; s[t / 2] = p[t / 2];");
        check("__shared__ struct { int a, b; } s; if (t == 0) s.a = 1; if (t == 64) «s.a» = 2;");
        check("__shared__ struct { int a, b; } s; if (t == 0) s.a = 1; if (t == 64) s.b = 2;");
    }

    #[test]
    fn only_a_barrier_is_taken_for_one() {
        let write = "__shared__ float s[256]; s[t] = p[t];";
        check(&format!(
            "{write}\n#ifdef DEBUG\nprintf(\"barrier\");\n#endif\np[t] = «s[255 - t]»;"
        ));
        check(&format!("{write} if (n) goto last; p[t] = 0; last: p[t] = «s[255 - t]»;"));
    }

    #[test]
    fn a_fifth_launch_is_checked_as_the_first_is() {
        cuda(
            "__global__ void k(float *p, int mode) { __shared__ float s[256]; int t = threadIdx.x;
                s[t] = p[t]; if (mode < 5) __syncthreads(); p[t] = «s[255 - t]»; }
            void run(float *p) { k<<<1, 256>>>(p, 1); k<<<1, 256>>>(p, 2); k<<<1, 256>>>(p, 3);
                k<<<1, 256>>>(p, 4); k<<<1, 256>>>(p, 5); }",
        )
        .check(&LOCAL_MEMORY_RACE);
    }

    #[test]
    fn the_fix_leaves_a_pragma_with_its_loop() {
        for above in [
            "  #pragma unroll\n  // each column\n",
            "#ifdef __CUDACC__\n  #pragma unroll\n#endif\n",
            "  UNROLL\n",
        ] {
            let fixed = cuda(&format!(
                "#define UNROLL _Pragma(\"unroll\")
__global__ void k(float *p) {{\n  __shared__ float s[256]; int t = threadIdx.x;
  s[t] = p[t];\n{above}  for (int i = 0; i < 4; i++) p[t] += «s[255 - t]»;\n}}"
            ))
            .fix(&LOCAL_MEMORY_RACE);
            assert!(
                fixed.contains(&format!("s[t] = p[t];\n  __syncthreads();\n{above}  for")),
                "{fixed}"
            );
        }
    }

    #[test]
    fn a_read_that_some_data_leads_to_races_with_the_filling_of_its_table() {
        check(
            "__shared__ float s[4]; if (t < 4) s[t] = p[t]; float sum = 0;
            for (int i = 0; i < n; i++) sum += p[t * n + i];
            if (sum > 0) p[t] = «s[3]»;",
        );
    }

    #[test]
    fn a_race_holds_where_only_its_partner_changes_with_the_values() {
        check(
            "__shared__ float s[64]; s[t] = 0; for (int i = t; i < n; i += 64) s[t] += p[i];
            if (t < 32) p[t] = «s[t + 32]»;",
        );
    }

    #[test]
    fn a_helper_with_a_twin_for_const_pointers_is_followed() {
        cuda("template <class T> __device__ const T *at(const T *cells, int i) { return cells + 63 - i; }
            template <class T> __device__ T *at(T *cells, int i) { return cells + i; }
            __global__ void own(float *p) { __shared__ float s[64]; *at(s, threadIdx.x) = p[threadIdx.x]; p[threadIdx.x] = *at(s, threadIdx.x); }
            __global__ void other(float *p) { __shared__ float s[64]; const float *view = s;
                *at(s, threadIdx.x) = p[threadIdx.x]; p[threadIdx.x] = «*at(view, threadIdx.x)»; }")
        .check(&LOCAL_MEMORY_RACE);
    }

    #[test]
    fn data_may_pick_the_row_of_a_table_with_a_column_for_each_thread() {
        let check = |end: &str| {
            cuda(&format!("__global__ void k(unsigned *p) {{ __shared__ int bins[16 * 64]; int t = threadIdx.x;
                    for (int i = 0; i < 16; i++) bins[i * 64 + t] = 0;
                    __syncthreads();
                    bins[(p[t] & 15) * 64 + t]++;
                    {end} }}
                void run(unsigned *p) {{ k<<<1, 64>>>(p); }}"))
            .check(&LOCAL_MEMORY_RACE)
        };
        check("if (t < 16) for (int i = 0; i < 64; i++) p[t] += «bins[t * 64 + i]»;");
        check(
            "__syncthreads(); if (t < 16) for (int i = 0; i < 64; i++) p[t] += bins[t * 64 + i];",
        );
        check("for (int i = 0; i < 16; i++) p[t] += bins[i * 64 + t];");
    }

    #[test]
    fn a_lane_may_come_from_its_special_register() {
        let check = |between: &str, read: &str| {
            check(&format!(
                r#"__shared__ float s[8]; int lane; asm("mov.u32 %0, %%laneid;" : "=r"(lane));
                if (lane == 0) s[t / 32] = p[t]; {between} if (t < 8) p[t] = {read};"#
            ))
        };
        check("", "«s[lane]»");
        check("__syncthreads();", "s[lane]");
    }

    #[test]
    fn raw_bytes_may_hold_elements_of_a_template_s_type() {
        let check = |body: &str| {
            cuda(&format!("template <class T> __global__ void k(T *p) {{
                extern __shared__ char raw[]; T *s = (T *)raw; int t = threadIdx.x; s[t] = p[t]; {body} }}"))
            .check(&LOCAL_MEMORY_RACE)
        };
        check("p[t] = «s[blockDim.x - 1 - t]»;");
        check("__syncthreads(); p[t] = s[blockDim.x - 1 - t];");
        check("p[t] = ((short *)(raw + 2 * blockDim.x))[t];");
    }

    #[test]
    fn an_array_with_one_column_is_meant_for_one_row_of_threads() {
        cuda("__global__ void k(float *p) { __shared__ float s[1024][1]; int x = threadIdx.x, y = threadIdx.y;
            s[x][y] = p[x]; __syncthreads();
            for (int c = blockDim.x / 2; c > 0; c /= 2) { if (x < c) s[x][y] += s[x + c][y]; __syncthreads(); } }")
        .check(&LOCAL_MEMORY_RACE);
    }

    #[test]
    fn a_kernel_that_skips_the_second_axis_may_be_launched_along_the_third() {
        let check = |barrier: &str, read: &str| {
            opencl(&format!("__kernel void k(__global float *p) {{ __local float s[8][32];
                int x = get_local_id(0), y = get_local_id(1), z = get_local_id(2);
                s[z][x] = p[(get_global_id(2) * 64 + get_global_id(1)) * 64 + get_global_id(0)]; {barrier}
                p[(get_global_id(2) * 64 + get_global_id(1)) * 64 + get_global_id(0)] = {read}; }}"))
            .check(&LOCAL_MEMORY_RACE)
        };
        check("barrier(CLK_LOCAL_MEM_FENCE);", "s[7 - z][x]");
        check("", "«s[7 - z][x]»");
    }

    #[test]
    fn an_accessor_with_a_const_twin_is_followed() {
        cuda("template <class T> struct Tile {
                T cells[64];
                __device__ T &operator[](int at) { return cells[at]; }
                __device__ const T &operator[](int at) const { return cells[at]; }
            };
            template <class T> __device__ T pick(T value) { return value; }
            template <class T> __device__ T pick(T *from) { return «from[63 - threadIdx.x]»; }
            __global__ void k(float *p) { __shared__ Tile<float> s; s[threadIdx.x] = p[threadIdx.x]; p[threadIdx.x] = pick(&s[0]); }")
        .check(&LOCAL_MEMORY_RACE);
    }

    #[test]
    fn memory_that_a_sycl_kernel_asks_for_is_local() {
        for (tile, barrier, read) in [
            ("auto &s = *memory", "", "«s[63 - t]»"),
            ("float *s = *memory.get()", "", "«s[63 - t]»"),
            ("auto &s = *memory", "sycl::group_barrier(it.get_group());", "s[63 - t]"),
        ] {
            crate::testing::sycl(&format!("void f(sycl::queue &q, float *p) {{
                q.parallel_for(sycl::nd_range<1>(256, 64), [=](sycl::nd_item<1> it) {{
                    auto memory = sycl::ext::oneapi::group_local_memory_for_overwrite<float[64]>(it.get_group());
                    {tile}; int t = it.get_local_id(0); s[t] = t; {barrier} p[it.get_global_id(0)] = {read}; }}); }}"))
            .check(&LOCAL_MEMORY_RACE);
        }
    }

    #[test]
    fn a_tile_that_constant_memory_sizes_needs_its_barriers_too() {
        let check = |before: &str, store: &str| {
            cuda(&format!(
                "__constant__ int width, rows; __global__ void k(const float *in, float *out) {{
                    extern __shared__ float tile[]; float sum = 0;
                    for (int row = 0; row < rows; row++) {{
                        {before} {store} = in[row * blockDim.x + threadIdx.x];
                        __syncthreads();
                        sum += tile[width];
                    }}
                    out[threadIdx.x] = sum; }}"
            ))
            .check(&LOCAL_MEMORY_RACE)
        };
        check("", "«tile[threadIdx.x + width]»");
        check("__syncthreads();", "tile[threadIdx.x + width]");
    }

    #[test]
    fn a_template_of_methods_stands_for_its_unknown_specialisation() {
        cuda("template <class T> struct View { __device__ T *get() { extern __shared__ T all[]; return all; } };
            template <> struct View<int> { __device__ int *get() { extern __shared__ int ints[]; return ints; } };
            template <class T> __global__ void k(T *p) {
                View<T> view; T *tile = view.get();
                tile[threadIdx.x] = p[threadIdx.x]; p[threadIdx.x] = «tile[0]»; }")
        .check(&LOCAL_MEMORY_RACE);
    }

    #[test]
    fn a_prototype_of_a_built_in_is_the_built_in() {
        opencl(
            "size_t get_local_id(uint); void barrier(int);
            kernel void k(global int *p, local int *tile) {
                size_t t = get_local_id(0); tile[t] = p[t]; p[t] = «tile[0]»; }",
        )
        .check(&LOCAL_MEMORY_RACE);
    }
}
