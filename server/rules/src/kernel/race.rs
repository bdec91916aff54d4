use super::traced::Traced;
use super::{global_race, missing_fence};
use gpulint_base::{Finding, Fix, Language, Location, Safety, Severity, declare_rule};
use gpulint_flow::kernel::divergence::is_uniform;
use gpulint_flow::kernel::races::{Conflict, Race};
use gpulint_flow::kernel::trace::{Access, AccessKind, EventKind, Site, SiteId, SiteKind};
use gpulint_model::{AddressSpace, Scope, Span};

declare_rule! {
    /// Two threads touch the same shared or local memory with no barrier in between.
    ///
    /// Threads of a group run in no fixed order. A read of what another thread writes needs a
    /// barrier after the write, and overwriting it needs a barrier after the read, also from one
    /// iteration of a loop to the next. Without it the result depends on the GPU and on luck.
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
    /// Threads of one warp exchange values through memory, trusting that they run in lock-step.
    ///
    /// Older GPUs ran a warp's threads instruction by instruction together, so the last steps of a
    /// reduction left their barriers out. NVIDIA's GPUs schedule threads independently from sm_70
    /// on, and OpenCL and SYCL never promised it. `volatile` does not order threads. A kernel that
    /// uses sub-group barriers, and so is written for one kind of device, gets this as info.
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

pub fn check(traced: &Traced, findings: &mut Vec<Finding>) {
    if stands_in_for_instances(traced) {
        return;
    }
    let races = traced.memo.races(traced.trace, traced.setting, traced.is_cuda());
    let mut reported: Vec<&Conflict> = Vec::new();
    for race @ Race { conflict, .. } in races.iter() {
        let (Some(first), Some(second)) =
            (traced.trace[conflict.events[0]].access(), traced.trace[conflict.events[1]].access())
        else {
            continue;
        };
        let is_global = traced.trace[second.region].space == AddressSpace::Global;
        // Within one warp, work in place has always been safe in practice.
        if is_global && conflict.weak_barrier.is_none() && !conflict.crosses_warps
            || reported.iter().any(|known| has_same_cause(traced, known, conflict))
            || has_optional_barrier(traced, conflict)
        {
            continue;
        }
        reported.push(conflict);
        findings.push(match conflict.weak_barrier {
            Some(barrier) => missing_fence::finding(traced, conflict, barrier, second.region),
            None if is_global => global_race::finding(traced, conflict, second),
            None => finding(traced, race, [first, second]),
        });
    }
}

/// Whether the kernel is a template with unknown arguments, of which the unit has real instances.
fn stands_in_for_instances(traced: &Traced) -> bool {
    let (model, kernel) = (traced.context.model, &traced.context.model[traced.trace.kernel]);
    kernel.is_uninstantiated
        && model.kernels().any(|(_, it)| it.name_span == kernel.name_span && !it.is_uninstantiated)
}

/// Whether one barrier would order both conflicts, or both are steps of one lock-step sequence.
fn has_same_cause(traced: &Traced, known: &Conflict, new: &Conflict) -> bool {
    if known.weak_barrier.is_some() || new.weak_barrier.is_some() {
        return known.weak_barrier == new.weak_barrier;
    }
    let region =
        |conflict: &Conflict| traced.trace[conflict.events[1]].access().map(|it| it.region);
    let ([first, second], barrier) = (new.events, known.events[1]);
    let is_between = match new.across {
        Some(_) => known.across == new.across || barrier <= second,
        None => first < barrier && barrier <= second,
    };
    let is_global = region(new).is_some_and(|it| traced.trace[it].space == AddressSpace::Global);
    is_between || (!new.crosses_warps || is_global) && region(known) == region(new)
}

/// Whether a conditional leaves a barrier out of a function on the way. Its author knows when it
/// is needed, and the macros that say so may be the host program's.
fn has_optional_barrier(traced: &Traced, conflict: &Conflict) -> bool {
    let (context, trace) = (traced.context, traced.trace);
    let functions = conflict
        .events
        .iter()
        .flat_map(|&event| trace.sites(event))
        .map(|site| trace[site].function);
    let mut places = functions.map(|function| context.locate(context.model[function].span));
    places.any(|function| {
        context.source.skipped.iter().map(|skipped| &skipped.location).any(|skipped| {
            skipped.file == function.file
                && function.range.contains(&skipped.range.start)
                && ["barrier", "__sync"].iter().any(|word| skipped.text().contains(word))
        })
    })
}

/// Whether only a sub-group barrier follows the later access, so that the kernel is written for
/// a device whose work-group is one sub-group.
fn is_written_for_one_sub_group(traced: &Traced, conflict: &Conflict) -> bool {
    let mut later = traced.trace.events[conflict.events[1].0 as usize..].iter();
    let next_barrier = later.find_map(|event| match event.kind {
        EventKind::Sync(sync) if sync.is_barrier => Some(sync.scope),
        _ => None,
    });
    !traced.is_cuda() && next_barrier == Some(Scope::SubGroup)
}

fn verb(kind: AccessKind) -> &'static str {
    match kind {
        AccessKind::Read => "reads",
        AccessKind::Write => "writes",
        AccessKind::Update | AccessKind::Atomic => "updates",
    }
}

fn finding(
    traced: &Traced,
    Race { conflict, world }: &Race,
    [first, second]: [&Access; 2],
) -> Finding {
    let (context, terms) = (traced.context, traced.context.terms());
    let name = &traced.trace[second.region].name;
    let when = if conflict.across.is_some() { " in the previous iteration" } else { "" };
    let message = format!(
        "race on `{name}`: `{}` {} {} memory that another {} {}{when}, with no barrier in between",
        traced.quote(conflict.events[1]),
        verb(second.kind),
        terms.local,
        terms.thread,
        verb(first.kind),
    );
    let is_on_purpose = is_written_for_one_sub_group(traced, conflict);
    let is_lockstep = is_on_purpose
        || !conflict.crosses_warps && (traced.is_cuda() || first.is_volatile || second.is_volatile);
    let (rule, help) = match (is_lockstep, traced.is_cuda()) {
        _ if conflict.events[0] == conflict.events[1] && conflict.across.is_none() => {
            (&LOCAL_MEMORY_RACE, format!("let one {} write it, or use an atomic operation", terms.thread))
        }
        (true, true) => (&LOCKSTEP_RACE, "a warp does not run in lock-step from sm_70 on: put `__syncwarp()` between the two, or use shuffles".into()),
        (true, false) => (&LOCKSTEP_RACE, "no device has to run work-items in lock-step: put a barrier between the two, or use a sub-group operation".into()),
        (false, _) => (&LOCAL_MEMORY_RACE, format!("put a barrier between the two, where every {} reaches it", terms.thread)),
    };
    let witness = match conflict.offset {
        Some(offset) if traced.trace[second.region].bytes.is_some() => format!(
            "{} {} `{}` here, which {} then {}",
            traced.thread(world, conflict.lanes[0]),
            verb(first.kind),
            traced.element(second.region, offset),
            traced.thread(world, conflict.lanes[1]),
            verb(second.kind),
        ),
        _ => format!("the other {} {} it here", terms.thread, verb(first.kind)),
    };
    let finding = context.finding(rule, traced.trace[conflict.events[1]].span, message);
    let finding =
        finding.with_related(context.locate(traced.trace[conflict.events[0]].span), witness);
    conflict
        .events
        .iter()
        .fold(finding, |finding, &event| traced.with_calls(finding, event))
        .with_severity(if is_on_purpose { Severity::Info } else { rule.severity })
        .with_help(help)
        .with_fix(insert_barrier(traced, conflict))
}

/// The outermost statement that holds the second access and comes after the first.
fn statement_between<'a>(traced: &Traced<'a, '_>, conflict: &Conflict) -> Option<&'a Site> {
    let trace = traced.trace;
    let [of_first, of_second] = conflict.events.map(|event| trace.sites(event).collect::<Vec<_>>());
    let is_between = |id: &&SiteId| match (trace[**id].kind, conflict.across) {
        (SiteKind::Statement { within, .. }, Some(_)) => within == conflict.across,
        (SiteKind::Statement { .. }, None) => !of_first.contains(id),
        (SiteKind::Call(_), _) => false,
    };
    of_second.iter().rev().find(is_between).map(|&id| &trace[id])
}

fn insert_barrier(traced: &Traced, conflict: &Conflict) -> Option<Fix> {
    let (context, site) = (traced.context, statement_between(traced, conflict)?);
    let SiteKind::Statement { condition, .. } = site.kind else { return None };
    // Another caller of a helper may be under a condition.
    if site.function != traced.trace.kernel
        || !is_uniform(traced.trace, condition, traced.is_cuda())
    {
        return None;
    }
    let barrier = match context.unit.language {
        Language::Cuda => "__syncthreads();".to_owned(),
        Language::OpenCl => "barrier(CLK_LOCAL_MEM_FENCE);".to_owned(),
        Language::Sycl | Language::OpenClHost => {
            let parameters =
                context.model[site.function].parameters.iter().map(|&it| &context.model[it]);
            let mut items = parameters
                .filter(|it| it.ty.library_name() == Some("sycl::nd_item") && !it.name.is_empty());
            format!("{}.barrier();", items.next()?.name)
        }
    };
    let statement = context.locate(site.span);
    if context.source.spelling(Span { end: site.span.start + 1, ..site.span })?.range.start
        != statement.range.start
    {
        return None;
    }
    let (file, line) = (&statement.file, statement.start().line);
    // A `#pragma unroll` has to stay next to its loop.
    let first_line = (1..line)
        .rev()
        .take_while(|&it| file.line_text(it).trim_start().starts_with("#pragma"))
        .last();
    let indentation = statement.indentation();
    let is_first_on_line = file.line_range(line).start + indentation.len() == statement.range.start;
    let (at, text) = match is_first_on_line {
        true => {
            (file.line_range(first_line.unwrap_or(line)).start, format!("{indentation}{barrier}\n"))
        }
        false => (statement.range.start, format!("{barrier} ")),
    };
    Some(Fix::new("Insert a barrier", Safety::Safe, Location::new(file, at..at), &text))
}

#[cfg(test)]
mod tests {
    use super::*;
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
}
