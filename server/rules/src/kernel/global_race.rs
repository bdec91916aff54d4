use super::race::with_other_access;
use super::traced::{Traced, verb};
use gpulint_base::{Finding, declare_rule};
use gpulint_flow::kernel::{Conflict, Distance, Shown};
use gpulint_flow::trace::{Access, AccessKind, EventId};

declare_rule! {
    /// A thread reads or writes an element of a buffer that another thread of the launch writes.
    ///
    /// Threads run in no fixed order. A kernel that updates a buffer in place sees old values from
    /// some neighbours and new values from others. If two threads store different values, either
    /// may win.
    ///
    /// A barrier orders only the threads of one block. A block that passes its result to another
    /// through an atomic counter must execute a fence, such as `__threadfence()`, first. Indices
    /// that are loaded from memory are not checked.
    ///
    /// ## Example
    ///
    /// ```opencl
    /// __kernel void smooth(__global float *image) {
    ///     int i = get_global_id(0) + 1;
    ///     image[i] = (image[i - 1] + image[i + 1]) / 2;
    /// }
    /// ```
    ///
    /// ## Remedy
    ///
    /// Write to a second buffer. If both threads are always in the same block, a barrier is enough.
    ///
    /// ```opencl
    /// __kernel void smooth(__global const float *image, __global float *smoothed) {
    ///     int i = get_global_id(0) + 1;
    ///     smoothed[i] = (image[i - 1] + image[i + 1]) / 2;
    /// }
    /// ```
    pub const GLOBAL_MEMORY_RACE = ("global-memory-race", "synchronization", Warning);
}

pub fn finding(
    traced: &Traced,
    shown: &Shown,
    conflict: &Conflict,
    [first, second]: [&Access; 2],
) -> Finding {
    let (terms, later, name) =
        (traced.context.terms(), shown.fault.event, &traced.trace[conflict.region].name);
    let other = if conflict.distance == Distance::OtherGroup { terms.group } else { terms.thread };
    if first.kind == AccessKind::Write && second.kind == AccessKind::Write {
        let message = traced.different_values(shown, conflict);
        let finding = traced.finding(&GLOBAL_MEMORY_RACE, later, message);
        let help = format!("give each {other} elements of its own, or let only one write");
        return with_other_access(traced, finding, shown, conflict).with_help(help);
    }
    let message = format!(
        "race on `{name}`: `{}` {} an element that another {} {}, with nothing to order them",
        traced.quote(later),
        verb(second.kind),
        terms.thread,
        verb(first.kind),
    );
    let [read, written] = [first, second].map(|it| &traced.trace[it.region].name);
    let help = match first.region != second.region && !traced.binding.aliases.is_empty() {
        true => format!("the launch passes one buffer as both `{read}` and `{written}`: use two"),
        false => format!(
            "write to a second buffer, or put a barrier between the two if both are always in one {}",
            terms.group
        ),
    };
    with_other_access(traced, traced.finding(&GLOBAL_MEMORY_RACE, later, message), shown, conflict)
        .with_help(help)
}

pub fn early_signal(
    traced: &Traced,
    shown: &Shown,
    [signal, read]: [EventId; 2],
    lacks_fence: bool,
) -> Finding {
    let (context, write, group) = (traced.context, shown.fault.event, traced.context.terms().group);
    let fence = if traced.is_cuda() { "`__threadfence()`" } else { "a fence for the whole device" };
    let (cause, help) = match lacks_fence {
        true => (
            "with no fence before it".into(),
            format!("put {fence} between the write and the atomic"),
        ),
        false => (
            format!("while {} may not have written yet", traced.thread(shown, 0)),
            format!("put a barrier between {fence} and the atomic"),
        ),
    };
    let message = format!(
        "race on `{}`: this tells other {group}s that the write is done, {cause}",
        traced.quote(write)
    );
    traced
        .finding(&GLOBAL_MEMORY_RACE, signal, message)
        .with_related(context.locate(traced.trace[write].span), "written here")
        .with_related(
            context.locate(traced.trace[read].span),
            format!("the last {group} reads it here"),
        )
        .with_help(help)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::cuda;

    fn check(body: &str) {
        let head = "__global__ void k(float *p, int *order, int n) { int t = threadIdx.x;";
        cuda(&format!("{head} {body} }}")).check(&GLOBAL_MEMORY_RACE);
    }

    #[test]
    fn work_in_place_on_neighbours_is_found() {
        check("if (t > 0) «p[t]» = p[t - 1];");
        check("for (int s = blockDim.x / 2; s; s /= 2) if (t < s) p[t] += «p[t + s]»;");
    }

    #[test]
    fn ordered_and_disjoint_accesses_are_clean() {
        check("float v = p[t + 1]; __syncthreads(); p[t] = v;");
        check("p[2 * t] += p[2 * t + 1];");
        check("p[t] = p[t + n];");
        check("p[t] += p[t + 128];");
        check("p[t] = p[order[t]];");
        check("if (t % 2 == 1) p[t] = p[t - 1] + p[t + 1];");
    }

    #[test]
    fn a_flag_may_be_volatile_by_a_cast_or_as_a_field() {
        let check = |own: &str, next: &str| {
            check(&format!(
                "struct Flags {{ volatile int *p; }} flags = {{order}}; if (t) return;
                int b = blockIdx.x; p[b] = {next}; {own} = n;"
            ))
        };
        check("«order[b]»", "order[b + 1]");
        check("*((volatile int *)order + b)", "((volatile int *)order)[b + 1]");
        check("flags.p[b]", "flags.p[b + 1]");
    }

    #[test]
    fn an_unknown_type_may_be_as_large_as_the_elements() {
        let convert = |to: &str, read: &str| {
            cuda(&format!("__global__ void k(long long *p) {{ int t = threadIdx.x; {to} *q = ({to} *)p; {read} = p[t]; }}"))
                .check(&GLOBAL_MEMORY_RACE)
        };
        convert("real", "q[t]");
        convert("float", "«q[t]»");
    }

    #[test]
    fn groups_that_store_to_one_place_race() {
        check("«p[t]» = order[blockIdx.x * blockDim.x + t];");
        check("p[t] = order[t] + 0 * blockIdx.x;");
    }

    #[test]
    fn the_last_group_needs_a_fence_before_the_count() {
        let check = |between: &str, count: &str| {
            check(&format!(
                "if (t) return; p[blockIdx.x + 1] = n; {between}
            if ({count} == gridDim.x - 1) for (int b = 0; b < gridDim.x; b++) p[0] += p[b + 1];"
            ))
        };
        check("", "«atomicAdd(order, 1)»");
        check("__threadfence();", "atomicAdd(order, 1)");
    }

    #[test]
    fn a_counter_that_hands_out_places_announces_nothing() {
        check("if (t) return; for (int b = blockIdx.x; b < n; b += gridDim.x) {
            p[2 * b] = 1; int at = atomicAdd(order, 1); if (at < n) order[at + 1] = p[2 * b + 1]; }");
    }

    fn launched(body: &str, groups: &str) {
        cuda(&format!(
            "__global__ void k(int *out, const int *in, int n) {{
                __shared__ int s[64]; int t = threadIdx.x, i = blockIdx.x * blockDim.x + t; {body}
            }}
            void run(int *out, const int *in, int n) {{ k<<<{groups}, 64>>>(out, in, n); }}"
        ))
        .check(&GLOBAL_MEMORY_RACE);
    }

    #[test]
    fn one_launch_cannot_both_clear_a_buffer_and_scatter_into_it() {
        let clear = "if (i < n) out[i] = 0; __syncthreads();";
        launched(&format!("{clear} «out[in[i]]» = 1;"), "(n + 63) / 64");
        launched(&format!("{clear} out[in[i]] = 1;"), "1");
        launched(&format!("{clear} out[in[i]] = 0;"), "4");
        launched(&format!("{clear} out[n + in[i]] = 1;"), "4");
        launched("out[i] = 0; __syncthreads(); out[blockIdx.x * 64 + in[i]] = 1;", "4");
    }

    #[test]
    fn a_flag_that_one_thread_clears_races_with_the_other_groups_that_set_it() {
        launched("if (i == 0) *out = 0; __syncthreads(); if (in[i] < 0) «*out» = 1;", "4");
    }

    #[test]
    fn values_that_pass_through_shared_memory_may_be_the_same() {
        let relay = |value: &str| format!("s[t] = t == 1 ? {value} : i; __syncthreads();");
        launched(&format!("{} if (t == 0) out[0] = s[1];", relay("7")), "4");
        launched(&format!("{} if (t == 0) «out[0]» = s[1];", relay("in[i]")), "4");
    }

    #[test]
    fn an_argument_may_stand_in_for_the_groups_index() {
        cuda(
            "__global__ void k(int *out, const int *in, int only) {
            int i = (only == 0 ? blockIdx.x : only) * blockDim.x + threadIdx.x;
            out[i] = in[blockIdx.x * blockDim.x + threadIdx.x];
        }",
        )
        .check(&GLOBAL_MEMORY_RACE);
    }

    #[test]
    fn only_a_launch_shows_that_two_groups_reach_the_tail() {
        let check = |store: &str, host: &str| {
            cuda(&format!("__global__ void k(int *p, unsigned n) {{ unsigned i = (n & ~255) + threadIdx.x;
                if (blockIdx.x >= n / 256 && i < n) {{ int old = p[i ^ 1]; __syncthreads(); {store} = old; }} }} {host}"))
            .check(&GLOBAL_MEMORY_RACE)
        };
        check("p[i]", "");
        check("p[i]", "void run(int *p) { k<<<4, 256>>>(p, 1000); }");
        check("«p[i]»", "void run(int *p) { k<<<5, 256>>>(p, 1000); }");
    }

    #[test]
    fn a_launch_may_pass_one_buffer_twice() {
        let check = |store: &str, read: &str, arguments: &str| {
            cuda(&format!("__global__ void k(const float *from, float *to) {{
                    int i = blockIdx.x * blockDim.x + threadIdx.x; float next = from[{read}]; {store} = next; }}
                struct Field {{ float *now, *later; void step() {{ k<<<4, 64>>>({arguments}); }} }};"))
            .check(&GLOBAL_MEMORY_RACE)
        };
        let found = check("«to[i]»", "i + 1", "now, now");
        assert!(found[0].help.as_ref().unwrap().contains("both `from` and `to`"));
        check("to[i]", "i + 1", "now, later");
        check("to[i]", "i", "now, now");
    }

    #[test]
    fn masks_from_memory_may_fit_together() {
        cuda(
            "__global__ void k(float *p, const int *masks) {
                int i = blockIdx.x * blockDim.x + threadIdx.x;
                p[(i & masks[0]) | (i & masks[1])] = i;
            }",
        )
        .check(&GLOBAL_MEMORY_RACE);
    }

    #[test]
    fn a_place_in_the_grid_that_is_never_used_asks_for_no_second_group() {
        cuda(
            "__global__ void k(int *p) {
                int unused = blockIdx.x * blockDim.x + threadIdx.x, next = p[threadIdx.x + 1];
                __syncthreads();
                p[threadIdx.x] = next;
            }",
        )
        .check(&GLOBAL_MEMORY_RACE);
    }

    #[test]
    fn an_item_of_unknown_dimensions_is_still_each_work_item_s_own() {
        crate::testing::sycl("template <int D> void run(sycl::handler &h, sycl::accessor<size_t, D> out, sycl::range<D> all) {
                h.parallel_for(all, [=](const sycl::item<D> item) { out[item] = item.get_linear_id(); });
            }")
        .check(&GLOBAL_MEMORY_RACE);
    }

    #[test]
    fn a_counter_of_a_template_s_type_may_be_atomic() {
        let check = |ty: &str, counter: &str| {
            cuda(&format!(
                "template <class Counter> __global__ void k({ty} *total, const int *in) {{
                if (threadIdx.x == 0) {counter} += in[blockIdx.x]; }}"
            ))
            .check(&super::super::update_race::UPDATE_RACE)
        };
        check("Counter", "*total");
        check("cuda::atomic<int, cuda::thread_scope_device>", "*total");
        check("int", "«*total»");
    }

    #[test]
    fn no_race_rests_on_a_negative_size() {
        cuda("__global__ void k(float *rows, int steps, int count, int lag) {
                int row = blockIdx.x * blockDim.x + threadIdx.x;
                float *own = rows + row * steps;
                if (row < count) for (int i = 0; i < steps; i++) own[i] += i - lag < 0 ? 0 : own[i - lag];
            }
            void run(float *rows, int steps, int count, int lag) { k<<<(count + 63) / 64, 64>>>(rows, steps, count, lag + 1); }")
        .check(&GLOBAL_MEMORY_RACE);
    }

    #[test]
    fn a_pointer_may_lead_to_either_of_two_buffers() {
        let check = |body: &str| {
            cuda(&format!(
                "__global__ void k(float *a, float *b, const float *in) {{
                    int i = blockIdx.x * blockDim.x + threadIdx.x;
                    float *to = blockIdx.x == 0 ? a : b; {body} }}
                void run(float *a, float *b, float *in) {{ k<<<4, 64>>>(a, b, in); }}"
            ))
            .check(&GLOBAL_MEMORY_RACE)
        };
        check("to[i] = in[i];");
        check("float next = b[i + 1]; «to[i]» = next;");
    }

    #[test]
    fn a_launch_in_a_template_is_that_of_each_overload() {
        let program = |blocks: u32, store: &str| {
            let kernel = |ty: &str| {
                format!(
                    "__global__ void same(const {ty} *in, bool *flag) {{
                       if (blockIdx.x == 0 && threadIdx.x == 0) *flag = true;
                       __syncthreads();
                       if (in[threadIdx.x] != 0) {store} = false;
                     }}"
                )
            };
            cuda(&format!(
                "{} {} template <class T> void run(T *in, bool *flag) {{ same<<<{blocks}, 64>>>(in, flag); }}",
                kernel("int"),
                kernel("float")
            ))
        };
        program(1, "*flag").check(&GLOBAL_MEMORY_RACE);
        program(2, "«*flag»").check(&GLOBAL_MEMORY_RACE);
    }

    #[test]
    fn a_pointer_in_constant_memory_leads_to_a_buffer() {
        cuda("struct Data { int *in, *out; }; __constant__ Data data;
            __global__ void k() { int i = blockIdx.x * blockDim.x + threadIdx.x; data.out[i] = data.in[i + 1]; }
            __global__ void shift() { int i = blockIdx.x * blockDim.x + threadIdx.x; «data.in[i]» = data.in[i + 1]; }")
        .check(&GLOBAL_MEMORY_RACE);
    }

    #[test]
    fn two_objects_that_are_built_alike_have_memory_of_their_own() {
        for constructors in [
            "Array(size_t n) { cudaMalloc(&p, n); } Array(const std::vector<float> &);",
            "Array(size_t); Array(double);",
        ] {
            crate::testing::cuda(&format!(
                "struct Array {{ float *p; {constructors} }};
                __global__ void k(const float *in, float *out) {{ out[threadIdx.x] = in[threadIdx.x + 1]; }}
                void run() {{ Array a(4096), b(4096); k<<<1, 64>>>(a.p, b.p); }}"
            ))
            .check(&GLOBAL_MEMORY_RACE);
        }
    }
}
