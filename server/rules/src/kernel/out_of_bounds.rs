use super::traced::Traced;
use gpulint_base::{Finding, declare_rule};
use gpulint_flow::kernel::bounds::{self, Overrun};
use gpulint_flow::kernel::terms::Depends;
use gpulint_flow::kernel::witness::Witness;
use gpulint_model::AddressSpace;

declare_rule! {
    /// An index that falls outside its array.
    ///
    /// A GPU checks no bounds. An array in shared or local memory that is smaller than the group
    /// that indexes it, or a loop that runs one step too far, silently overwrites its neighbours.
    /// The group's size comes from a launch or from `reqd_work_group_size`; without either, only
    /// an index that is outside at every usual size is reported.
    ///
    /// ## Example
    ///
    /// ```cuda
    /// __global__ void clear(int *out) {
    ///     __shared__ int bins[32];
    ///     bins[threadIdx.x] = 0;
    /// }
    /// void run(int *out) { clear<<<1, 256>>>(out); }
    /// ```
    ///
    /// ## Remedy
    ///
    /// Size the array for the group, or let only as many threads in as it has elements.
    ///
    /// ```cuda
    /// __global__ void clear(int *out) {
    ///     __shared__ int bins[32];
    ///     if (threadIdx.x < 32)
    ///         bins[threadIdx.x] = 0;
    /// }
    /// void run(int *out) { clear<<<1, 256>>>(out); }
    /// ```
    pub const OUT_OF_BOUNDS = ("out-of-bounds", "memory", Warning);
}

pub fn check(traced: &Traced, findings: &mut Vec<Finding>) {
    let mut reported = Vec::new();
    for overrun in bounds::find(traced.trace, traced.setting, traced.is_cuda()) {
        if !reported.contains(&overrun.region) {
            reported.push(overrun.region);
            findings.push(finding(traced, &overrun));
        }
    }
    for witness in bounds::past_rows(traced.trace, traced.setting) {
        if let Some(access) =
            traced.trace[witness.event].access().filter(|it| !reported.contains(&it.region))
        {
            reported.push(access.region);
            findings.extend(past_row(traced, &witness));
        }
    }
}

fn past_row(traced: &Traced, witness: &Witness<(usize, i64)>) -> Option<Finding> {
    let (access, (lane, column)) = (traced.trace[witness.event].access()?, witness.fault);
    let region = &traced.trace[access.region];
    let message = format!(
        "out of bounds: {} reaches column {column}, and the rows of `{}` have {} elements",
        traced.thread(&witness.world, lane),
        region.name,
        access.column?.1
    );
    let finding = traced
        .finding(&OUT_OF_BOUNDS, witness.event, message)
        .with_related(traced.context.locate(region.span), "declared here");
    Some(
        traced
            .with_size(finding, &witness.world)
            .with_help("it lands in a later row: check the order of the dimensions"),
    )
}

fn finding(traced: &Traced, overrun: &Overrun) -> Finding {
    let (context, region) = (traced.context, &traced.trace[overrun.region]);
    let access = traced.trace[overrun.event].access();
    let is_per_thread =
        access.is_some_and(|it| traced.trace.terms.has(it.address, Depends::VARYING));
    let who = match (is_per_thread, traced.thread(&overrun.world, overrun.lane)) {
        (true, thread) if overrun.world.is_last_group => {
            format!("{thread} of the last {}", context.terms().group)
        }
        (true, thread) => thread,
        (false, _) => "this".into(),
    };
    // A wide access may start inside.
    let outside =
        if overrun.offset < 0 { overrun.offset } else { overrun.offset.max(overrun.bytes as i64) };
    let message = format!(
        "out of bounds: {who} reaches `{}`, and `{}` has {} elements",
        traced.element(overrun.region, outside),
        region.name,
        overrun.bytes / region.element_bytes,
    );
    let mut finding = traced
        .finding(&OUT_OF_BOUNDS, overrun.event, message)
        .with_related(context.locate(region.span), "declared here");
    if is_per_thread {
        finding = traced.with_size(finding, &overrun.world);
    }
    let is_of_grid = access.is_some_and(|it| traced.trace.terms.has(it.address, Depends::GROUP));
    if is_of_grid && region.space == AddressSpace::Local && overrun.world.is_last_group {
        return finding
            .with_help("each group has its own array: index it by the place in the group");
    }
    let Some(launch) =
        traced.setting.launch_span.filter(|_| region.bytes.or(region.allocated_bytes).is_none())
    else {
        return finding.with_help("test the index before the access, or make the array larger");
    };
    let help = match region.parameter {
        Some(_) => "test the index against the number of elements, as the grid has more threads",
        None => {
            "the third launch parameter counts bytes: multiply the number of elements by their size"
        }
    };
    let size = format!("this launch gives it {} bytes", overrun.bytes);
    finding.with_related(context.locate(launch), size).with_help(help)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{cuda, opencl};

    fn check(body: &str, launch: &str) {
        let head = "__global__ void k(int *p, int n) { int t = threadIdx.x;";
        cuda(&format!("{head} {body} }} void run(int *p, int n) {{ {launch} }}"))
            .check(&OUT_OF_BOUNDS);
    }

    #[test]
    fn a_launch_gives_the_range_of_the_index() {
        let launch = "dim3 block(256); k<<<n, block>>>(p, n);";
        check("__shared__ int s[128]; «s[t]» = 0;", launch);
        check("__shared__ int s[256]; p[t] = «s[t + 1]»;", launch);
        check("__shared__ int s[128]; if (blockIdx.x * blockDim.x + t < n) «s[t]» = 0;", launch);
        check("__shared__ int s[128]; if (t < 128) s[t] = 0;", launch);
        check("__shared__ int s[128]; if (t < n) s[t] = 0;", launch);
        check("__shared__ int s[128]; if (t >= 128) return; s[t] = 0;", launch);
        check("__shared__ int s[256]; int *end = &s[256]; p[t] = t < 255 ? s[t + 1] : 0;", launch);
        check("extern __shared__ int s[]; «s[t]» = 0;", "k<<<1, 256, 256>>>(p, n);");
        check("extern __shared__ int s[]; s[t] = 0;", "k<<<1, 256, 256 * sizeof(int)>>>(p, n);");
    }

    #[test]
    fn without_a_size_only_what_is_always_outside_counts() {
        check("__shared__ int s[32]; s[t] = 0;", "");
        check("int a[ROWS] = {0}; p[0] = a[3];", "");
        check("__shared__ int s[256]; p[t] = «s[t - 1]»;", "");
        check("int a[8]; for (int i = 0; i <= 8; i++) «a[i]» = i;", "");
        check("int a[8]; for (int i = 0; i < n; i++) a[i] = i;", "");
        check("int a[8]; for (int i = 0; i < 99; i++) { if (p[i] == 0) break; a[i] = i; }", "");
    }

    #[test]
    fn a_required_size_counts_as_a_launch() {
        opencl("__kernel __attribute__((reqd_work_group_size(16, 16, 1))) void k() { __local int s[8][16]; «s[get_local_id(1)][get_local_id(0)]» = 0; }")
            .check(&OUT_OF_BOUNDS);
    }

    #[test]
    fn a_grid_that_is_rounded_up_needs_a_guard() {
        let index = "int i = blockIdx.x * blockDim.x + t;";
        let launch = |count: &str| {
            format!("int *d; cudaMalloc(&d, 1000 * sizeof(int)); k<<<4, 256>>>(d, {count});")
        };
        check(&format!("{index} «p[i]» = 0;"), &launch("1000"));
        check(&format!("{index} if (i <= n) «p[i]» = 0;"), &launch("1000"));
        check(&format!("{index} if (i < n) p[i] = 0;"), &launch("1000"));
        check(&format!("{index} if (i < n) p[i] = 0;"), &launch("n"));
        check(&format!("{index} p[i] = 0;"), &format!("{} grow(d);", launch("1000")));
    }

    #[test]
    fn a_column_has_to_stay_in_its_row() {
        let launch = "k<<<n, dim3(32, 8)>>>(p, n);";
        check("__shared__ int s[32][8]; «s[threadIdx.y][t]» = 0;", launch);
        check("__shared__ int s[8][32]; s[threadIdx.y][t] = 0;", launch);
        check("__shared__ int s[32][8]; s[0][threadIdx.y * 32 + t] = 0;", launch);
    }

    #[test]
    fn an_array_of_the_group_is_not_indexed_across_the_grid() {
        let body = |index: &str| {
            format!(
                "__shared__ int s[64]; int i = blockIdx.x * 64 + t; if (i < n) {index} = 0; __syncthreads(); p[i] = s[t];"
            )
        };
        check(&body("«s[i]»"), "k<<<(n + 63) / 64, 64>>>(p, n);");
        check(&body("s[i % 64]"), "k<<<(n + 63) / 64, 64>>>(p, n);");
        check(&body("s[i]"), "k<<<1, 64>>>(p, n);");
        check(&body("s[i]"), "");
        opencl("__kernel void k(__global int *p) { __local int s[64]; «s[get_global_id(0)]» = 0; *p = s[get_local_id(0)]; }").check(&OUT_OF_BOUNDS);
    }

    #[test]
    fn a_range_that_is_rounded_up_needs_a_guard() {
        let check = |setup: &str, body: &str| {
            crate::testing::sycl(&format!("void f(sycl::queue &q, int n) {{
                int *p = sycl::malloc_device<int>(1000, q); {setup}
                q.parallel_for(sycl::nd_range<1>(1024, 256), [=](sycl::nd_item<1> item) {{ int i = item.get_global_id(0); {body} = 0; }});
                sycl::free(p, q);
            }}")).check(&OUT_OF_BOUNDS)
        };
        check("", "«p[i]»");
        check("", "if (i < n) p[i]");
        check("grow(p);", "p[i]");
    }

    #[test]
    fn an_accessor_ends_with_its_buffer() {
        let check = |count: u32, element: &str| {
            crate::testing::sycl(&format!("void f(sycl::queue &q) {{
                sycl::buffer<int> b(sycl::range<1>(1000));
                q.submit([&](sycl::handler &h) {{ sycl::accessor a(b, h); h.parallel_for({count}, [=](sycl::id<1> i) {{ {element} = 0; }}); }});
            }}")).check(&OUT_OF_BOUNDS)
        };
        check(1024, "«a[i]»");
        check(1000, "a[i]");
    }

    #[test]
    fn a_launch_through_the_runtime_gives_the_size() {
        let launch = |size: u32| format!("cudaLaunchKernel((void *)k, 1, {size}, nullptr, 0, 0);");
        check("__shared__ int s[64]; «s[t]» = 0;", &launch(128));
        check("__shared__ int s[64]; s[t] = 0;", &launch(64));
    }

    #[test]
    fn a_clamped_bound_and_a_plain_range_hold_threads_back() {
        let clamped = "__shared__ int s[32]; if (t < min(32, n - (int)blockIdx.x * 32)) s[t] = 0;";
        check(clamped, "k<<<n, 64>>>(p, n);");
        crate::testing::sycl(
            "void f(sycl::queue &q, int *p) {
                int table[100] = {}, few[5] = {};
                q.parallel_for(100, [=](sycl::id<1> i) { p[i] = table[i]; });
                q.parallel_for(5, [=](sycl::id<1> i) { p[i] = few[i]; });
            }",
        )
        .check(&OUT_OF_BOUNDS);
    }
}
