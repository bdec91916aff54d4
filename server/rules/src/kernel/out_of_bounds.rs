use super::traced::{Traced, verb};
use gpulint_base::{Finding, Severity, declare_rule};
use gpulint_flow::kernel::{Depends, Shown};
use gpulint_flow::symbols::Origin;
use gpulint_flow::trace::{ConditionId, RegionId};
use gpulint_model::AddressSpace;

declare_rule! {
    /// An index falls outside its array or buffer.
    ///
    /// A GPU does not check bounds, so the access silently reads or overwrites other data. The
    /// usual causes are a grid that is rounded up while the kernel has no `if (i < n)`, a shared
    /// array with fewer elements than the block has threads, and a loop that runs one step too far.
    ///
    /// gpulint takes the block size from the launch, and a buffer's size from its allocation.
    ///
    /// - If it finds no allocation, and the grid is `(n + 255) / 256` or the like, it assumes that
    ///   the buffer has `n` elements. It then checks the stores, and the reads that come before
    ///   the kernel's own test of `i < n`. Where each block takes several elements or rows and `n` is a parameter,
    ///   the finding is only an `info`.
    /// - If it finds no launch, it reports an index that is out of bounds at every common block
    ///   size, and a read of `data[i]` that comes before the kernel's own test of `i < n`.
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
    /// Check the index before the access, or make the array large enough for every thread.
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

pub fn past_row(traced: &Traced, shown: &Shown, column: i64) -> Option<Finding> {
    let access = traced.access(shown.fault.event)?;
    let region = &traced.trace[access.region];
    let (who, length) = (traced.thread(shown, 0), access.column?.length);
    let (message, help) = match region.lengths.len() {
        0 | 1 => (
            format!(
                "out of bounds: {who} reaches element {column} of a member of `{}` that has {length}",
                region.name
            ),
            "the access lands in another member: check the index, or make the array larger",
        ),
        _ => (
            format!(
                "out of bounds: {who} reaches column {column}, and the rows of `{}` have {length} elements",
                region.name
            ),
            "the access lands in another row: check the order of the dimensions",
        ),
    };
    let finding = traced.finding(&OUT_OF_BOUNDS, shown.fault.event, message);
    Some(finding.with_related(traced.context.locate(region.span), "declared here").with_help(help))
}

pub fn overhang(traced: &Traced, shown: &Shown, axis: usize, count: i64) -> Option<Finding> {
    let (access, terms) = (traced.access(shown.fault.event)?, traced.context.terms());
    let guard = traced.trace.guard_of(shown.fault.event);
    let is_tested = |axis| traced.kernel.dependence.has(guard, Depends::group(axis));
    let (how, help) = match is_tested(axis) {
        true if (0..3).any(|other| other != axis && is_tested(other)) => (
            format!("under a bounds check that allows index {count}"),
            "each index has to be below its own size: `x < width && y < height`",
        ),
        true => (
            format!("under a bounds check that allows index {count}"),
            "compare with `<` and not `<=`; if the buffer does have one more element, the grid needs one more too",
        ),
        false => (
            "with no bounds check".into(),
            "pass the length to the kernel, and test the index against it before the access",
        ),
    };
    let message = format!(
        "out of bounds: the grid is rounded up from {count} to {} {}s, and {} {} `{}` {how}",
        shown.execution.items[axis],
        terms.thread,
        traced.thread(shown, 0),
        verb(access.kind),
        traced.trace[access.region].name
    );
    Some(traced.finding(&OUT_OF_BOUNDS, shown.fault.event, message).with_help(help))
}

pub fn past_own_test(
    traced: &Traced,
    shown: &Shown,
    count: i64,
    test: ConditionId,
    is_inclusive: bool,
) -> Option<Finding> {
    let (access, context) = (traced.access(shown.fault.event)?, traced.context);
    let (how, label, help) = match is_inclusive {
        true => (
            format!("under a bounds check that allows index {count}"),
            "this check lets the count itself pass".into(),
            "keep the index below the count: `i < n`, or `if (i >= n) return;`",
        ),
        false => (
            "outside the kernel's own bounds check".into(),
            format!("this check expects {}s past the end", context.terms().thread),
            "move the access under the check",
        ),
    };
    let message = format!(
        "out of bounds: with {count} elements, {} {} `{}` past them, {how}",
        traced.thread(shown, 0),
        verb(access.kind),
        traced.trace[access.region].name
    );
    let finding = traced.finding(&OUT_OF_BOUNDS, shown.fault.event, message);
    Some(finding.with_related(context.locate(traced.trace[test].test.span), label).with_help(help))
}

pub fn partial_tile(traced: &Traced, shown: &Shown, count: i64, tile: i64) -> Option<Finding> {
    let (access, group) = (traced.access(shown.fault.event)?, traced.context.terms().group);
    let message = format!(
        "out of bounds: each {group} takes {tile} of {count} elements, so the last has only {}, and {} writes `{}` past them with no bounds check",
        count % tile,
        traced.thread(shown, 0),
        traced.trace[access.region].name
    );
    let help =
        format!("test the index before the store, or assert that the size is a multiple of {tile}");
    let finding = traced.finding(&OUT_OF_BOUNDS, shown.fault.event, message).with_help(help);
    // The callers of a tiled kernel often keep its size a multiple, and say so nowhere.
    let is_callers = |&it: &_| traced.binding.unknowns[it].origin > Origin::Tensor;
    Some(match traced.binding.variables_of_grid().iter().any(is_callers) {
        true => finding.with_severity(Severity::Info),
        false => finding,
    })
}

pub fn overrun(traced: &Traced, shown: &Shown, id: RegionId, offset: i64) -> Option<Finding> {
    let (context, region, access) =
        (traced.context, &traced.trace[id], traced.access(shown.fault.event)?);
    let extent = shown.execution.extents[id.0 as usize];
    let ((start, end), depends) = (extent.bounds?, traced.kernel.dependence.of(access.address));
    let who = if depends.intersects(Depends::THREAD | Depends::GROUP) {
        traced.thread(shown, 0)
    } else {
        "this".into()
    };
    // A wide access may start inside.
    let outside = if offset < start { offset } else { offset.max(end) };
    let count = end.max(0) as u64 / region.element_bytes;
    let limit = match offset < start {
        true => "before its start".into(),
        false => format!(
            "and `{}` has {count} element{}",
            region.name,
            if count == 1 { "" } else { "s" }
        ),
    };
    if let Some(dimension) = region.dimension {
        let message = format!(
            "out of bounds: {who} {} `{}` at index {outside} of dimension {dimension}, whose range is {count}",
            verb(access.kind),
            region.name
        );
        let made = traced.binding.unknowns[extent.allocation?].allocation.as_ref()?.1.clone();
        let finding = traced.finding(&OUT_OF_BOUNDS, shown.fault.event, message);
        let help = "check the order of the dimensions, or test the index before the access";
        return Some(finding.with_related(made, "the range is given here").with_help(help));
    }
    let message = format!(
        "out of bounds: {who} {} `{}`, {limit}",
        verb(access.kind),
        traced.element(id, outside)
    );
    let finding = traced.finding(&OUT_OF_BOUNDS, shown.fault.event, message);
    let allocated =
        extent.allocation.and_then(|it| traced.binding.unknowns[it].allocation.as_ref());
    let is_declared = region.bytes.is_some() || region.length.is_some();
    let (place, label) = match allocated.filter(|_| !is_declared) {
        Some((_, location)) => {
            (location.clone(), format!("{} bytes are allocated here", end - start))
        }
        None => (context.locate(region.span), "declared here".into()),
    };
    let terms = context.terms();
    let help = match (region.space, is_declared) {
        _ if offset < start => "test the index before the access".into(),
        (AddressSpace::Local, _) if depends.intersects(Depends::GROUP) => {
            format!(
                "each {0} has its own array: index it by the local index in the {0}",
                terms.group
            )
        }
        (AddressSpace::Local, false) => format!(
            "the size counts bytes, for the whole {}: multiply the number of elements by their size",
            terms.group
        ),
        (_, false) => {
            "test the index before the access, as in `if (i < n)`, or allocate more".into()
        }
        (_, true) => "test the index before the access, or make the array larger".into(),
    };
    Some(finding.with_related(place, label).with_help(help))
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
    fn a_read_may_not_stand_outside_the_kernel_s_own_test() {
        let check = |body: &str, host: &str| {
            cuda(&format!(
                "__global__ void k(const int *in, int *out, int n) {{
                    int i = blockIdx.x * blockDim.x + threadIdx.x; {body} }} {host}"
            ))
            .check(&OUT_OF_BOUNDS)
        };
        let early = "int v = «in[i]»; if (i >= n) return; out[i] = v;";
        check(early, "");
        check(early, "void run(int *p, int *q, int n, int blocks) { k<<<blocks, 64>>>(p, q, n); }");
        check(
            &early.replace(['«', '»'], ""),
            "void run(int *p, int *q, int blocks) { k<<<blocks, 64>>>(p, q, blocks * 64); }",
        );
        check("int v = «in[3 * i + 1]»; if (i < n) out[i] = v;", "");
        check("int v = in[i]; if (i < n - 1) out[i] = v - in[i + 1];", "");
        check("if (i < n) out[i] = in[i];", "");
        check("int v = in[i / 64]; if (i < n) out[i] = v;", "");
        check("int at = in[i]; if (i < n) out[at] = 1; else out[at] = 0;", "");
        let sum = "int v = 0; if (i < n) v = in[i];";
        check(&format!("{sum} if (threadIdx.x < 200) «out[i]» += v;"), "");
        check(&format!("{sum} out[i] = v;"), "");
    }

    #[test]
    fn with_no_launch_a_test_may_not_let_a_length_pass() {
        let check = |body: &str| {
            opencl(&format!(
                "kernel void k(global int *out, int width, int height) {{
                    int x = get_global_id(0), y = get_global_id(1); {body} }}"
            ))
            .check(&OUT_OF_BOUNDS)
        };
        check("if (x > width || y >= height) return; «out[y * width + x]» = 0;");
        check("if (x >= width || y >= height) return; out[y * width + x] = 0;");
        check("if (x <= width && y <= height) out[y * (width + 1) + x] = 0;");
        check("if (x > width * height) return; «out[x]» = 0;");
        check("if (x <= width) out[x] = x * height;");
        check("if (x > 2 * width) return; out[x] = 0;");
    }

    #[test]
    fn a_loop_between_two_unknown_ends_may_be_short() {
        cuda("__global__ void k(const int *starts, float *out) {
            __shared__ float tile[256];
            int first = starts[blockIdx.x], last = starts[blockIdx.x + 1];
            tile[threadIdx.x] = 1; __syncthreads();
            for (int j = 0; j < last - first; j++) out[blockIdx.x * 256 + threadIdx.x] += tile[j]; }")
        .check(&OUT_OF_BOUNDS);
    }

    #[test]
    fn only_an_access_s_own_test_shows_how_far_an_unknown_grid_reaches() {
        let check = |body: &str| {
            cuda(&format!(
                "__device__ int data[1 << 20], sums[256];
                __global__ void k() {{ int i = blockIdx.x * blockDim.x + threadIdx.x, v = 0; {body} }}"
            ))
            .check(&OUT_OF_BOUNDS)
        };
        check("if (i < 1 << 20) v = data[i]; if (threadIdx.x == 0) sums[blockIdx.x] = v;");
        check("if (i < 1 << 21) v = «data[i]»; if (i == 0) sums[0] = v;");
    }

    #[test]
    fn a_formula_in_another_file_gives_the_index() {
        let check = |access: &str, formula: &str| {
            cuda(&format!(
                "__device__ int at(int row, int column);
                __global__ void k() {{ __shared__ int s[16 * 16]; {access} = 1; }} void run() {{ k<<<1, dim3(16, 16)>>>(); }}"
            ))
            .with_neighbour(&cuda(&format!("__device__ int at(int row, int column) {{ return {formula}; }}")))
            .check(&OUT_OF_BOUNDS)
        };
        check("s[at(threadIdx.y, threadIdx.x)]", "row * 16 + column");
        check("«s[at(threadIdx.y, threadIdx.x)]»", "row * 17 + column");
    }

    #[test]
    fn pytorch_s_loop_is_known_where_its_header_is_included() {
        cuda(
            "#include <ATen/cuda/detail/KernelUtils.h>
            __global__ void k(int *p, int n) { CUDA_KERNEL_LOOP(i, n) { «p[i + 1]» = 0; } }
            void run() { int *p; cudaMalloc(&p, 400); k<<<2, 64>>>(p, 100); }",
        )
        .check(&OUT_OF_BOUNDS);
    }

    #[test]
    fn a_member_of_a_record_in_a_buffer_has_its_own_length() {
        let check = |body: &str| {
            opencl(&format!(
                "typedef struct {{ uint state[8]; uint tail[2]; }} Context;
                kernel void k(global Context *all, uint n) {{ size_t i = get_global_id(0); {body} }}"
            ))
            .check(&OUT_OF_BOUNDS)
        };
        check("«all[i].state[8]» = 0;");
        check("for (int j = 0; j <= 8; j++) «all[i].state[j]» = 0;");
        check("for (int j = 0; j < 8; j++) all[i].state[j] = 0;");
        check("for (int j = 0; j < n; j++) all[i].state[j] = 0;");
        check("all->tail[2] = 0;");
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
    fn a_block_size_that_the_host_picks_is_meant() {
        let sizes = ["n < 64 ? 128 : 512", "n < 9000 ? 128 : 512", "std::min(n, 512)"];
        for size in sizes {
            let launch = format!("k<<<1, {size}>>>(p, n);");
            check("__shared__ int s[256]; «s[t]» = 0;", &launch);
            check("__shared__ int s[512]; s[t] = 0;", &launch);
        }
        let doubled = "int b = 32; while (b < n && b < 1024) b *= 2; k<<<1, b>>>(p, n);";
        check("__shared__ int s[512]; «s[t]» = 0;", doubled);
        check("__shared__ int s[256]; s[t] = 0;", "k<<<1, n>>>(p, n);");
        check("extern __shared__ int s[]; s[t + n] = 0;", "k<<<1, std::min(n, 64), 512>>>(p, n);");
        check(
            "int a[8]; for (int i = 0; i < n; i++) a[i] = t;",
            "k<<<1, std::min(n, 512)>>>(p, n);",
        );
    }

    #[test]
    fn the_last_chunk_of_a_host_s_loop_may_be_short() {
        let check = |store: &str, head: &str, body: &str| {
            let host =
                format!("cudaMalloc(&p, n * sizeof(int)); int left = n; for ({head}) {{ {body} }}");
            check(&format!("if (t < n) {store} = 0;"), &host)
        };
        let chunks = "int at = 0; at < n; at += 256";
        check("«p[t]»", chunks, "k<<<1, 256>>>(p + at, 256);");
        check("«p[t]»", "int at = 0; at <= n; at++", "k<<<1, 1>>>(p + at, 1);");
        check("p[t]", "int at = 0; at < n; at++", "k<<<1, 1>>>(p + at, 1);");
        check("p[t]", "int c = 0; c < n / 256; c++", "k<<<1, 256>>>(p + c * 256, 256);");
        for body in [
            "k<<<1, 256>>>(p + at, std::min(256, n - at));",
            "k<<<1, 256>>>(p + at, left); left -= 256;",
            "k<<<1, 256>>>(p + at, left); [&] { left -= 256; }();",
            "if (left >= 256) k<<<1, 256>>>(p + at, 256); left -= 256;",
            "if (n < 256) return; k<<<1, 256>>>(p + at, 256); if (n - at < 512) break;",
            "if (n < 256) return; k<<<1, 256>>>(p + at, 256); if (n - at < 512) return;",
        ] {
            check("p[t]", chunks, body);
        }
    }

    #[test]
    fn every_device_allows_1024_threads() {
        let launch = "cudaDeviceProp d; cudaGetDeviceProperties(&d, 0); k<<<1, d.maxThreadsPerBlock>>>(p, n);";
        check("__shared__ int s[512]; «s[t]» = 0;", launch);
        check("__shared__ int s[1024]; s[t] = 0;", launch);
    }

    #[test]
    fn an_array_holds_what_the_host_s_check_lets_through() {
        let filled =
            |element: &str| format!("int a[16]; for (int i = 0; i < n; i++) {element} = t;");
        let launch = |test: &str| format!("{test} k<<<1, 64>>>(p, n);");
        for test in ["if (n > 32) return;", "assert(n <= 17);", "if (n < 18)"] {
            check(&filled("«a[i]»"), &launch(test));
        }
        for test in ["if (n > 16) return;", "assert(n < 17);", "assert(n < 1 << 20);", ""] {
            check(&filled("a[i]"), &launch(test));
        }
    }

    #[test]
    fn the_libraries_accesses_through_pointers_are_checked() {
        for call in [
            "memcpy(&v, p + t, 4)",
            "memcpy(p + t, &v, sizeof v)",
            "memset(&p[t], 0, 4)",
            "__stcs(p + t, 1)",
            "frexpf(1.5f, p + t)",
        ] {
            let launch = |count: u32| format!("cudaMalloc(&p, {count} * 4); k<<<1, 64>>>(p, n);");
            check(&format!("int v = 0; «{call}»;"), &launch(63));
            check(&format!("int v = 0; {call};"), &launch(64));
        }
        for call in [
            "vstore_half(1.0f, get_local_id(0), (local half *)s)",
            "vload_half(get_local_id(0), (local half *)s)",
        ] {
            let check = |count: u32, call: &str| {
                opencl(&format!("kernel __attribute__((reqd_work_group_size(64, 1, 1))) void k() {{ local short s[{count}]; {call}; }}"))
                    .check(&OUT_OF_BOUNDS)
            };
            check(63, &format!("«{call}»"));
            check(64, call);
        }
    }

    #[test]
    fn the_libraries_arrays_and_vectors_have_bounds() {
        for ty in ["std::array<int, 4>", "sycl::int4"] {
            let check = |count: u32, element: &str| {
                crate::testing::sycl(&format!("void f(sycl::queue &q, int *p) {{ q.parallel_for(64, [=](sycl::id<1> i) {{
                    {ty} a{{}}; for (int j = 0; j < {count}; j++) {element} = j; p[i] = a[0]; }}); }}"))
                .check(&OUT_OF_BOUNDS)
            };
            check(4, "a[j]");
            check(5, "«a[j]»");
        }
    }

    #[test]
    fn a_span_leads_to_its_buffer() {
        let launch = |count: u32| format!("cudaMalloc(&p, {count} * 4); k<<<1, 64>>>(p, n);");
        check("cuda::std::span<int> all(p, 64); «all[t]» = 0;", &launch(63));
        check("cuda::std::span<int> all(p, 64); all[t] = 0;", &launch(64));
    }

    #[test]
    fn a_tile_of_unknown_size_does_not_overhang() {
        let check = |each: &str, store: &str| {
            cuda(&format!(
                "template <int Each> __global__ void k(float *p) {{ {store} = 0; }}
                void f(float *p, int n) {{ k<{each}><<<(n + 63) / 64, 64>>>(p); }}"
            ))
            .check(&OUT_OF_BOUNDS)
        };
        let element = "p[(blockIdx.x * 64 + threadIdx.x) * Each]";
        check("1", &format!("«{element}»"));
        check("sizeof(Missing)", element);
    }

    #[test]
    fn seeding_a_generator_writes_its_state() {
        let check = |seed: &str| {
            cuda(&format!("__global__ void k(curandState *s) {{ int i = blockIdx.x * 256 + threadIdx.x; {seed}; }}
                void f() {{ curandState *s; cudaMalloc(&s, 1000 * sizeof(curandState)); k<<<4, 256>>>(s); }}"))
            .check(&OUT_OF_BOUNDS)
        };
        check("«curand_init(1, i, 0, &s[i])»");
        check("if (i < 1000) curand_init(1, i, 0, s + i)");
    }

    #[test]
    fn without_a_size_only_what_is_always_outside_counts() {
        check("__shared__ int s[32]; s[t] = 0;", "");
        check("int a[ROWS] = {0}; p[0] = a[3];", "");
        let step = |at| {
            format!(
                "__shared__ int s[512]; int *high = s + 256; if (blockDim.x >= 512 && t < 256) p[t] = {at};"
            )
        };
        check(&step("high[t + 256]"), "");
        check(&step("«high[t + 256]»"), "k<<<1, 512>>>(p, n);");
        check("__shared__ int s[256]; p[t] = «s[t - 1]»;", "");
        check("int a[8]; for (int i = 0; i <= 8; i++) «a[i]» = i;", "");
        check("int a[8]; for (int i = 0; i < n; i++) a[i] = i;", "");
        check("int a[8]; for (int i = 0; i < 99; i++) { if (p[i] == 0) break; a[i] = i; }", "");
    }

    #[test]
    fn an_array_in_a_thread_s_own_struct_has_bounds() {
        for kind in ["struct", "union"] {
            let check = |count: u32, element: &str| {
                let own = format!("{kind} {{ int a[8]; int b; }} s = {{}};");
                check(
                    &format!("{own} for (int i = 0; i < {count}; i++) {element} = t; *p = s.b;"),
                    "",
                )
            };
            check(8, "s.a[i]");
            check(9, "«s.a[i]»");
        }
        check("struct { int a[8]; } s = {}; *p = «s.a[8]»;", "");
        check("struct { int a[8]; } s = {}; int *end = &s.a[8]; *p = end[-1];", "");
    }

    #[test]
    fn a_variable_that_is_used_as_an_array_has_bounds() {
        let walk = |from: &str, count: u32, element: &str| {
            let start = format!("float4 v = {{}}; float *f = (float *)&{from};");
            check(
                &format!("{start} for (int i = 0; i < {count}; i++) {element} = t; *p = v.x;"),
                "",
            )
        };
        walk("v", 4, "f[i]");
        walk("v", 5, "«f[i]»");
        walk("v.y", 3, "f[i]");
        walk("v.y", 4, "«f[i]»");
        check("int2 v; «*(int4 *)&v» = *(int4 *)p; *p = v.x;", "");
        let view = "struct Big { int a, b, c; __device__ int last() { return c; } } big = {}; struct { Big &of; } view = {big};";
        check(&format!("{view} *p = view.of.last();"), "");
        check("int4 v; *(int2 *)&v = *(int2 *)p; *p = v.x;", "");
    }

    #[test]
    fn a_flag_that_is_not_known_may_be_chosen_by_the_size() {
        let check = |flag: &str, store: &str| {
            cuda(&format!(
                "template <bool Ragged> __global__ void k(int *p, int n) {{
                    int i = blockIdx.x * 64 + threadIdx.x; if (Ragged) {{ if (i < n) p[i] = 0; }} else {store} = 0; }}
                void f(int n) {{ int *p; cudaMalloc(&p, n * 4); k<{flag}><<<(n + 63) / 64, 64>>>(p, n); }}"
            ))
            .check(&OUT_OF_BOUNDS)
        };
        check("sizeof(Missing) == 4", "p[i]");
        check("false", "«p[i]»");
    }

    #[test]
    fn a_read_needs_the_test_that_its_store_has() {
        let check = |body: &str| {
            check(
                &format!("int i = blockIdx.x * blockDim.x + t; {body}"),
                "k<<<(n + 255) / 256, 256>>>(p, n);",
            )
        };
        check("int v = «p[i]»; if (i < n) p[i] = v + 1;");
        check("int v = p[i]; if (i < n + 256) p[i] = v + 1;");
    }

    #[test]
    fn the_libraries_own_types_have_sizes() {
        for ty in ["cufftComplex", "cuDoubleComplex", "thrust::complex<float>", "curandState"] {
            let check = |count: u32, store: &str| {
                cuda(&format!("__global__ void k({ty} *p, {ty} v) {{ {store} = v; }}
                    void f({ty} v) {{ {ty} *p; cudaMalloc(&p, {count} * sizeof({ty})); k<<<1, 64>>>(p, v); }}"))
                .check(&OUT_OF_BOUNDS)
            };
            check(63, "«p[threadIdx.x]»");
            check(64, "p[threadIdx.x]");
        }
    }

    #[test]
    fn a_pitch_counts_bytes_and_pads_only_the_rows() {
        let check = |store: &str, rows: u32| {
            cuda(&format!("__global__ void k(float *p, size_t pitch) {{ int x = threadIdx.x, y = blockIdx.x; {store} = 0; }}
                void f() {{ float *p; size_t pitch; cudaMallocPitch(&p, &pitch, 100 * 4, 8); k<<<{rows}, 128>>>(p, pitch); }}"))
            .check(&OUT_OF_BOUNDS)
        };
        check("p[y * pitch / 4 + x]", 8);
        check("«p[y * pitch + x]»", 8);
        check("«p[y * pitch / 4 + x]»", 9);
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
        check(&format!("{index} p[i] = 0;"), &launch("1000").replace("k<<<", "grow(d); k<<<"));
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
                "__shared__ int s[64]; int i = blockIdx.x * 64 + t; if (i < n) {index} = 0; __syncthreads(); if (i < n) p[i] = s[t];"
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

    #[test]
    fn a_member_ends_before_the_next() {
        let tile = "struct Tile { int a[64], b[64]; }; __shared__ Tile tile;";
        check(&format!("{tile} «tile.a[t + 1]» = 0;"), "k<<<1, 64>>>(p, n);");
        check(&format!("{tile} tile.a[t] = 0;"), "k<<<1, 64>>>(p, n);");
    }

    #[test]
    fn an_array_is_overrun_whatever_else_is_unknown() {
        check("int b[4]; if (n > 0) «b[5]» = 0;", "");
        cuda("template <class T> __global__ void k(T *p) { __shared__ T s[256]; «s[threadIdx.x]» = *p; }
            void run(scalar_t *p, int g) { k<scalar_t><<<g, 512>>>(p); }").check(&OUT_OF_BOUNDS);
    }

    /// `width` and `height` are the user's, and `p` has an element for each pixel.
    fn check_image(body: &str, before: &str) {
        cuda(&format!("__global__ void k(float *p, int width, int height) {{
                int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y; {body} }}
            int main(int, char **words) {{
                int width = atoi(words[1]), height = atoi(words[2]); float *p; {before}
                cudaMalloc(&p, sizeof(float) * width * height);
                k<<<dim3((width + 15) / 16, (height + 15) / 16), dim3(16, 16)>>>(p, width, height); }}"))
        .check(&OUT_OF_BOUNDS);
    }

    #[test]
    fn the_sizes_that_the_user_gives_are_free() {
        let guard = "if (x >= width || y >= height) return;";
        check_image(&format!("{guard} p[y * width + x] = 0;"), "");
        check_image("if (x >= width && y >= height) return; «p[y * width + x]» = 0;", "");
        check_image(&format!("{guard} «p[y * height + x]» = 0;"), "");
        check_image("«p[y * width + x]» = 0;", "if (!malloc(width * height)) return 1;");
        check_image(&format!("{guard} float v = «p[y * width + x - 1]»;"), "");
        check_image(
            &format!("{guard} if (x % 4) return; float4 v = «*(float4 *)(p + y * width + x)»;"),
            "",
        );
    }

    #[test]
    fn what_the_host_rules_out_is_not_reported() {
        let unguarded = "p[y * width + x] = 0;";
        check_image(unguarded, "assert(width % 16 == 0 && height % 16 == 0);");
        check_image(unguarded, "width = width / 16 * 16; height &= ~15;");
        check_image(unguarded, r#"if (width % 16 || height % 16) fail("ragged");"#);
        check_image(unguarded, "if (!is_supported(width, height)) return 1;");
        check_image(
            "if (x < width && y < height) p[y * height + x] = 0;",
            "height = atoi(words[1]);",
        );
    }

    #[test]
    fn each_value_of_a_short_range_is_tried() {
        cuda(
            "__global__ void k(int *sums) { if (blockIdx.x == 3) «sums[4]» = 0; }
            int main(int, char **words) {
                int n = atoi(words[1]), *sums; if (n < 1 || n > 7) return 1;
                cudaMalloc(&sums, n * sizeof(int)); k<<<n, 1>>>(sums); }",
        )
        .check(&OUT_OF_BOUNDS);
    }

    #[test]
    fn an_opencl_host_gives_its_sizes_through_its_helpers() {
        let check = |bytes: &str, local: &str, count: usize| {
            let host = format!("template <class T> void set(cl_kernel k, int at, const T &value) {{ clSetKernelArg(k, at, sizeof(T), &value); }}
                void run(cl_context c, cl_command_queue q, cl_program program, int n) {{
                    cl_kernel k = clCreateKernel(program, \"k\", NULL);
                    cl_mem p = clCreateBuffer(c, 0, {bytes}, NULL, NULL);
                    set(k, 0, p); set(k, 1, n); clSetKernelArg(k, 2, {local}, NULL);
                    size_t group = 64, all = (n + 63) / 64 * 64;
                    clEnqueueNDRangeKernel(q, k, 1, NULL, &all, &group, 0, NULL, NULL); }}");
            let program = "kernel void k(global int *p, int n, local int *s) {
                s[get_local_id(0)] = 0; if (get_global_id(0) < n) p[get_global_id(0)] = 0; }";
            let findings = crate::testing::opencl_host(&host, program).findings(&OUT_OF_BOUNDS);
            assert_eq!(findings.len(), count, "{bytes} and {local}: {findings:#?}");
            assert!(findings.iter().all(|it| it.location.file.path().ends_with("main.cl")));
        };
        check("n * sizeof(int)", "64 * sizeof(int)", 0);
        check("n", "64 * sizeof(int)", 1);
        check("n * sizeof(int)", "64", 1);
    }

    #[test]
    fn a_caller_in_another_file_gives_its_sizes() {
        let check = |element: &str, threads: u32| {
            let caller = cuda(&format!("void run(int threads); int main() {{ run({threads}); }}"));
            cuda(&format!(
                "__global__ void k() {{ __shared__ int s[64]; {element} = 0; }}
                void run(int threads) {{ k<<<1, threads>>>(); }}"
            ))
            .with_neighbour(&caller)
            .check(&OUT_OF_BOUNDS);
        };
        check("«s[threadIdx.x]»", 128);
        check("s[threadIdx.x]", 64);
    }

    #[test]
    fn one_of_two_kernel_objects_may_be_handed_to_unknown_code() {
        let host = "void run(cl_kernel a, cl_kernel b, int n) { cl_kernel k = n ? a : b;
            clSetKernelArg(k, 0, sizeof n, &n); profile(k); clEnqueueTask(0, k, 0, 0, 0); }";
        crate::testing::opencl_host(host, "kernel void k(int n) {}").check(&OUT_OF_BOUNDS);
    }

    #[test]
    fn a_kernel_object_keeps_its_name_in_a_member_and_through_a_wrapper() {
        let host = "struct Device { cl_kernel fill; cl_command_queue q;
                void start(cl_kernel k, size_t *size) { clEnqueueNDRangeKernel(q, k, 1, NULL, size, size, 0, NULL, NULL); } };
            void set_up(Device *d, cl_program program) { d->fill = clCreateKernel(program, \"k\", NULL); }
            void run(Device *d) { size_t size[] = {128}; d->start(d->fill, size); }";
        let program = "kernel void k() { local int s[64]; s[get_local_id(0)] = 0; }";
        assert_eq!(crate::testing::opencl_host(host, program).findings(&OUT_OF_BOUNDS).len(), 1);
    }

    #[test]
    fn a_macro_that_is_not_in_sight_chooses_no_case() {
        check("int a[8]; switch (RADIX) { case 8: a[7] = 0; break; case 16: a[15] = 0; }", "");
    }

    #[test]
    fn a_range_with_an_offset_does_not_start_at_zero() {
        crate::testing::sycl("void f(sycl::queue &q, sycl::handler &h) { int *p = sycl::malloc_device<int>(8, q);
            h.parallel_for(sycl::range<1>(8), sycl::id<1>(2), [=](sycl::id<1> i) { p[i[0] - 2] = 0; }); }").check(&OUT_OF_BOUNDS);
    }

    fn on_a_tensor(body: &str, host: &str) {
        cuda(&format!(
            "__global__ void k(float *p, int n) {{ int i = blockIdx.x * blockDim.x + threadIdx.x; {body} }}
            void run(at::Tensor x) {{ int n = x.size(0); {host} }}"
        ))
        .check(&OUT_OF_BOUNDS);
    }

    #[test]
    fn a_grid_that_is_rounded_up_over_a_tensor_needs_a_test() {
        for grid in [
            "(n + 255) / 256",
            "(n + 256 - 1) / 256",
            "(n - 1) / 256 + 1",
            "(n + 255) >> 8",
            "ceil(n / 256.0)",
            "n % 256 ? n / 256 + 1 : n / 256",
        ] {
            let launch = format!("k<<<{grid}, 256>>>(x.data_ptr<float>(), n);");
            on_a_tensor("«p[i]» = 0;", &launch);
            on_a_tensor("if (i < n) p[i] = 0;", &launch);
            on_a_tensor("float v = «p[i]»; if (i >= n) return; p[i] = 2 * v;", &launch);
            on_a_tensor("if (i >= n) return; float v = p[i]; p[i] = 2 * v;", &launch);
            on_a_tensor("p[min(i, n - 1)] = 0;", &launch);
            on_a_tensor("p[i % n] = 0;", &launch);
            on_a_tensor("p[i] = 0;", &format!("TORCH_CHECK(n % 256 == 0); {launch}"));
        }
        on_a_tensor("p[i] = 0;", "k<<<n / 256, 256>>>(x.data_ptr<float>(), n);");
        for made in ["at::empty({1}); y.resize_({n})", "at::empty({0}); at::add_out(y, x, x)"] {
            let launch =
                format!("auto y = {made}; k<<<(n + 255) / 256, 256>>>(y.data_ptr<float>(), n);");
            on_a_tensor("if (i < n) p[i] = 0;", &launch);
        }
        on_a_tensor(
            "p[i] = 0;",
            "auto y = at::empty({n + 256}); k<<<(n + 255) / 256, 256>>>(y.data_ptr<float>(), n);",
        );
    }

    #[test]
    fn a_member_whose_remainder_the_host_asks_for_may_have_one() {
        cuda("__global__ void k(float *p) { «p[blockIdx.x * 256 + threadIdx.x]» = 0; }
            struct Filter { float *p; int n; void run() { k<<<n / 256 + (n % 256 != 0), 256>>>(p); } };")
        .check(&OUT_OF_BOUNDS);
    }

    fn on_a_caller_s_buffer(body: &str, shape: &str) {
        cuda(&format!(
            "__global__ void k(float *p, int w, int h) {{ int t = threadIdx.x, b = blockIdx.x; {body} }}
            void run(float *p, int w, int h) {{ k<<<{shape}>>>(p, w, h); }}"
        ))
        .check(&OUT_OF_BOUNDS);
    }

    #[test]
    fn the_last_tile_of_a_grid_that_is_rounded_up_needs_a_test() {
        let check = on_a_caller_s_buffer;
        let (by_four, by_warp) = ("(h + 1023) / 1024, 256", "(h + 3) / 4, 128");
        check("for (int j = t; j < 1024; j += 256) «p[b * 1024 + j]» = 0;", by_four);
        check(
            "for (int j = t; j < 1024; j += 256) if (b * 1024 + j < h) p[b * 1024 + j] = 0;",
            by_four,
        );
        check("if (t % 32 == 0) «p[b * 4 + t / 32]» = 0;", by_warp);
        check("for (int j = t % 32; j < w; j += 32) «p[(b * 4 + t / 32) * w + j]» = 0;", by_warp);
        // Results for each thread, and for each block.
        check("p[b * 256 + t] = 0;", by_four);
        check("p[b * 128 + t] = 0;", by_warp);
        check("for (int j = t; j < w; j += 128) p[b * w + j] = 0;", by_warp);
    }

    #[test]
    fn a_last_tile_is_a_warning_only_where_no_caller_could_rule_it_out() {
        let severity = |host: &str| {
            let kernel = "__global__ void k(float *p) { «p[blockIdx.x * 4 + threadIdx.y]» = 0; }";
            let launch = "k<<<(n + 3) / 4, dim3(1, 4)>>>(p);";
            cuda(&format!("{kernel} {host} {launch} }}")).check(&OUT_OF_BOUNDS)[0].severity
        };
        assert_eq!(severity("void run(float *p, int n) {"), Severity::Info);
        assert_eq!(
            severity("void run(float *p, at::Tensor x) { int n = x.size(0);"),
            Severity::Warning
        );
    }

    #[test]
    fn an_index_that_is_put_together_again_or_half_tested_passes_the_end() {
        let check = |body: &str| {
            on_a_caller_s_buffer(
                &format!("int i = b * 256 + t; {body} = 0;"),
                "(w * h + 255) / 256, 256",
            )
        };
        check("«p[i / w * w + i % w]»");
        check("p[i / w % h * w + i % w]");
        let check = |test: &str, store: &str| {
            let body = format!(
                "int x = b * 16 + t, y = blockIdx.y * 16 + threadIdx.y; if ({test}) return; {store} = 0;"
            );
            on_a_caller_s_buffer(&body, "dim3((w + 15) / 16, (h + 15) / 16), dim3(16, 16)")
        };
        check("x >= w && y >= h", "«p[y * w + x]»");
        check("x >= w || y >= h", "p[y * w + x]");
    }

    #[test]
    fn a_range_that_is_rounded_up_over_a_caller_s_buffer_needs_a_test() {
        for items in [
            "(n + 255) / 256 * 256",
            "256 * ((n - 1) / 256 + 1)",
            "n + (256 - n % 256) % 256",
            "n % 256 ? n + 256 - n % 256 : n",
            "(n + 255) & ~size_t(255)",
        ] {
            for store in ["«p[i]»", "if (i <= n) «p[i]»", "if (i < n) p[i]"] {
                crate::testing::sycl(&format!("void f(sycl::queue &q, float *p, size_t n) {{
                    q.parallel_for(sycl::nd_range<1>({items}, 256), [=](sycl::nd_item<1> item) {{ size_t i = item.get_global_id(0); {store} = 0; }});
                }}")).check(&OUT_OF_BOUNDS);
            }
        }
    }

    #[test]
    fn an_accessor_of_many_dimensions_is_followed_inside_the_namespace_of_its_library() {
        cuda("namespace at { namespace native {
            __global__ void k(PackedTensorAccessor32<float, 5> out) {
                «out[blockIdx.y][0][1][blockIdx.x * blockDim.x + threadIdx.x][2]» = 0;
            }
            void run(Tensor x) { k<<<dim3((x.sizes()[3] + 63) / 64, 2), 64>>>(x.packed_accessor32<float, 5>()); }
            } }")
        .check(&OUT_OF_BOUNDS);
    }

    #[test]
    fn an_index_stays_in_its_member() {
        let program = |body: &str| {
            cuda(&format!(
                "struct Pair {{ int a[32], b[32]; }};
                __device__ void put(int *to, int at) {{ {} = 1; }}
                __global__ void k() {{ __shared__ Pair s; int t = threadIdx.x; {body} }}
                void run() {{ k<<<1, 32>>>(); }}",
                if body.contains("t + 1") { "«to[at]»" } else { "to[at]" }
            ))
        };
        for body in
            ["«s.b[t - 1]» = 0;", "put(s.a, t + 1);", "put(s.a, t); put((int *)&s, t + 32);"]
        {
            program(body).check(&OUT_OF_BOUNDS);
        }
    }

    #[test]
    fn only_a_last_member_of_one_element_is_open_ended() {
        cuda("struct List { int head[1], rest[1]; };
            __global__ void k() { __shared__ List s[8]; «s[0].head[threadIdx.x]» = 0; s[1].rest[threadIdx.x] = 0; }
            void run() { k<<<1, 2>>>(); }")
        .check(&OUT_OF_BOUNDS);
    }

    #[test]
    fn a_count_that_is_rounded_up_and_tested_may_come_from_anywhere() {
        let check = |body: &str| {
            cuda(&format!(
                "__global__ void k(float *p, int n) {{ int i = blockIdx.x * blockDim.x + threadIdx.x; {body} = 0; }}
                void run(float *p, Table &table) {{ int n = table.count(); k<<<(n + 255) / 256, 256>>>(p, n); }}"
            ))
            .check(&OUT_OF_BOUNDS)
        };
        check("if (i > n) return; «p[i]»");
        check("if (i >= n) return; p[i]");
        check("p[i]");
    }

    #[test]
    fn a_size_passes_through_a_record_however_that_is_made() {
        let check = |types: &str, host: &str| {
            let program = |size: u32, store: &str| {
                cuda(&format!(
                    "__global__ void k(int *p) {{ {store} = 0; }} {}
                    void run() {{ {} }}",
                    types.replace("SIZE", &size.to_string()),
                    host.replace("SIZE", &size.to_string())
                ))
                .check(&OUT_OF_BOUNDS)
            };
            program(63, "«p[threadIdx.x]»");
            program(64, "p[threadIdx.x]");
        };
        let launch = "int *p; cudaMalloc(&p, plan.count * 4); k<<<1, 64>>>(p);";
        check("struct Plan { int count = SIZE; };", &format!("Plan plan; {launch}"));
        check(
            "struct Plan { int count{SIZE}, step; Plan() : step(1) {} };",
            &format!("Plan plan; {launch}"),
        );
        check(
            &format!(
                "struct Plan {{ int count, step; }}; static void go(const Plan &plan) {{ {launch} }}"
            ),
            "go({SIZE, 1});",
        );
        check(
            "struct Owner { int *p; explicit Owner(size_t n) { cudaMalloc(&p, n * 4); } Owner(const Owner &) = delete; };",
            "Owner owner(SIZE); k<<<1, 64>>>(owner.p);",
        );
    }

    #[test]
    fn any_size_within_a_stated_limit_has_to_work() {
        let check = |test: &str, store: &str, other: &str| {
            cuda(&format!(
                "__global__ void k(int *p, int rows, int columns) {{ int r = blockIdx.x * 64 + threadIdx.x;
                    if (r < rows) for (int c = 0; c < columns; c++) {store} = 0; }}
                void run(int rows, int columns) {{ int *p; cudaMalloc(&p, sizeof(int) * rows * columns);
                    {test} k<<<(rows + 63) / 64, 64>>>(p, rows, columns); {other} }}"
            ))
            .check(&OUT_OF_BOUNDS)
        };
        let refusal = "if (rows > 4096 || columns > 4096) return;";
        check(refusal, "«p[r * rows + c]»", "");
        check(refusal, "p[r * columns + c]", "");
        // Its callers may pass only squares.
        check("", "p[r * rows + c]", "");
        check(
            "if (rows <= 4096 && columns <= 4096)",
            "p[r * rows + c]",
            "else k<<<1, 1>>>(p, 1, 1);",
        );
    }

    #[test]
    fn a_tensor_of_an_asserted_rank_ends_with_its_sizes() {
        let check = |read: &str| {
            cuda(&format!(
                "__global__ void k(const float *x, float *y, int width) {{ int at = blockIdx.x * width, t = threadIdx.x; if (t < width) y[at + t] = {read}; }}
                void run(at::Tensor x, float *y) {{ TORCH_CHECK(x.dim() == 2); k<<<x.size(0), 256>>>(x.data_ptr<float>(), y, x.size(1)); }}"
            ))
            .check(&OUT_OF_BOUNDS)
        };
        check("«x[at + t - width]»");
        check("blockIdx.x ? x[at + t - width] : 0");
    }

    #[test]
    fn each_dimension_of_an_accessor_has_its_range() {
        let check = |store: &str, shape: &str| {
            crate::testing::sycl(&format!(
                "void run(sycl::queue &q) {{ sycl::buffer<int, 2> in(sycl::range<2>(30, 40)), out(sycl::range<2>({shape}));
                    q.submit([&](sycl::handler &h) {{ sycl::accessor o(out, h, sycl::write_only);
                        h.parallel_for(in.get_range(), [=](sycl::item<2> it) {{ {store} = 0; }}); }}); }}"
            ))
            .check(&OUT_OF_BOUNDS)
        };
        check("o[it[1]][it[0]]", "40, 30");
        check("o[it.get_id()]", "30, 40");
        let found = check("«o[it[1]][it[0]]»", "39, 30");
        assert!(found[0].message.contains("writes `o` at index 39 of dimension 0"));
        check("«o[it.get_id()]»", "30, 39");
    }

    #[test]
    fn a_launch_gives_what_the_host_left_in_constant_memory() {
        let check = |store: &str, setup: &str| {
            cuda(&format!(
                "struct Mesh {{ float step; int first; int *cells; }}; __constant__ Mesh mesh;
                __global__ void k() {{ {store} = 0; }}
                void upload(const Mesh &own) {{ cudaMemcpyToSymbol(mesh, &own, sizeof own); }}
                void run() {{ Mesh own; cudaMalloc(&own.cells, 65 * 4); {setup} k<<<1, 64>>>(); }}"
            ))
            .check(&OUT_OF_BOUNDS)
        };
        let store = "mesh.cells[mesh.first + threadIdx.x]";
        check(&format!("«{store}»"), "own.first = 2; upload(own);");
        check(store, "own.first = 1; upload(own); own.first = 2;");
        check(
            store,
            "own.first = 2; upload(own); int one = 1; cudaMemcpyToSymbol(mesh, &one, 4, 4);",
        );
    }

    #[test]
    fn code_that_data_switches_on_is_tried_at_each_of_the_user_s_sizes() {
        cuda("__global__ void k(int *p, int *out, int n) { int g = blockIdx.x * 2 + threadIdx.x;
                if (threadIdx.x == 0 && p[0] <= 0 && g >= 1 && g < n) out[g] = «p[g + 1]»; }
            int main(int, char **words) { int n = atoi(words[1]), *p, *out; if (n < 1 || n > 6) return 1;
                cudaMalloc(&p, n * 4); cudaMalloc(&out, n * 4); k<<<(n + 1) / 2, 2>>>(p, out, n); }")
        .check(&OUT_OF_BOUNDS);
    }

    #[test]
    fn a_launch_may_take_its_sizes_from_a_configuration() {
        let check = |store: &str, block: &str| {
            cuda(&format!("__global__ void k(int *p) {{ {store} = 0; }}
                void run() {{ int *p; cudaMalloc(&p, 256 * sizeof(int)); cudaLaunchConfig_t c = {{}};
                    c.gridDim = 1; c.blockDim = {block}; cudaLaunchKernelEx(&c, k, p); }}"))
                .check(&OUT_OF_BOUNDS)
        };
        check("«p[threadIdx.x]»", "512");
        check("«p[threadIdx.x]»", "dim3(512, 1)");
        check("p[threadIdx.x]", "256");
    }

    #[test]
    fn a_kernel_is_checked_with_the_launch_of_a_file_that_declares_it() {
        let check = |store: &str, parameter: &str, threads: u32| {
            let host = format!(
                "__global__ void k({parameter} *p);
                void run() {{ {parameter} *p; cudaMalloc(&p, 1024); k<<<1, {threads}>>>(p); }}"
            );
            cuda(&format!("__global__ void k(int *p) {{ {store} = 0; }}"))
                .with_neighbour(&crate::testing::Snippet::new(
                    "/project/main.cu",
                    gpulint_base::Language::Cuda,
                    &host,
                ))
                .check(&OUT_OF_BOUNDS)
        };
        check("«p[threadIdx.x]»", "int", 512);
        check("p[threadIdx.x]", "int", 256);
        check("p[threadIdx.x]", "char", 512);
    }

    #[test]
    fn an_index_from_data_reaches_its_clamp() {
        let check = |body: &str| {
            cuda(&format!("__global__ void k(const int *p) {{ __shared__ int bins[200]; int v = p[threadIdx.x]; {body} }}"))
                .check(&OUT_OF_BOUNDS)
        };
        check("«atomicAdd(&bins[min(v, 200)], 1)»;");
        check("«atomicAdd(&bins[max(0, min(v, 200))], 1)»;");
        check("atomicAdd(&bins[max(0, min(v, 199))], 1);");
        check(&format!("v = min(v, 1); {} «atomicAdd(&bins[199 + v], 1)»;", "v *= v; ".repeat(60)));
        check("v = min(v, 200); if (v < 200) atomicAdd(&bins[v], 1);");
        check("v = min(v, 200); if (v >= 200) v = 0; atomicAdd(&bins[v], 1);");
    }

    #[test]
    fn arguments_pass_through_packs_and_instantiated_classes() {
        let check = |host: &str| {
            let program = |count: u32, store: &str| {
                let host =
                    host.replace("MEMORY", &format!("T *p; cudaMalloc(&p, {count} * sizeof(T));"));
                cuda(&format!("__global__ void k(int *p, int first) {{ {store} = 0; }} {host}"))
                    .check(&OUT_OF_BOUNDS)
            };
            program(64, "«p[first + threadIdx.x]»");
            program(65, "p[first + threadIdx.x]");
        };
        let run = "using T = int; void run() { MEMORY launch(p, 1); }";
        check(&format!(
            "template <class... A> void launch(A... a) {{ k<<<1, 64>>>(a...); }} {run}"
        ));
        check(&format!(
            "template <class... A> void inner(int *p, A... a) {{ k<<<1, 32 * (sizeof...(A) + 1)>>>(p, (a + ...)); }}
            template <class... A> void launch(A &&...a) {{ inner(std::forward<A>(a)...); }} {run}"
        ));
        check(
            "template <class T> struct S { void run() { MEMORY k<<<1, 64>>>((int *)p, 1); } }; template struct S<int>;",
        );
    }

    #[test]
    fn a_temporary_outlives_the_call_that_gives_its_address() {
        cuda("struct Lanes : float3 { __device__ const float *all() const { return &x; } };
            __global__ void k(float *p, Lanes v) { const float *all = v.all(); float sum = 0; for (int i = 0; i < 3; i++) sum += all[i]; *p = sum; }")
        .check(&OUT_OF_BOUNDS);
        cuda("__device__ const int &larger(const int &a, const int &b) { if (a < b) return b; return a; }
            __global__ void k(int *p) { int own[4]; «own[larger(1, 4)]» = 0; *p = own[0]; }")
        .check(&OUT_OF_BOUNDS);
    }

    #[test]
    fn a_loop_reads_its_own_bound_at_least_once() {
        let check = |bound: &str, offsets: u32| {
            cuda(&format!(
                "__global__ void k(int *at, int *p) {{ int r = threadIdx.x; for (int j = at[r]; j < {bound}; j++) p[j] = 0; }}
                void run(int *p) {{ int *at; cudaMalloc(&at, {offsets} * 4); k<<<1, 64>>>(at, p); }}"
            ))
            .check(&OUT_OF_BOUNDS)
        };
        check("«at[r + 1]»", 64);
        check("at[r + 1]", 65);
    }

    #[test]
    fn a_callers_count_may_keep_the_grid_inside_a_constant_table() {
        cuda("__constant__ int primes[103];
            __global__ void k(int *p, int count) { int i = blockIdx.x * blockDim.x + threadIdx.x; if (i < count) p[i] = primes[i]; }")
        .check(&OUT_OF_BOUNDS);
    }

    #[test]
    fn a_buffer_that_is_laid_out_by_the_grid_has_room_for_every_thread() {
        cuda("__global__ void k(int *p) { p[(blockIdx.x * gridDim.y + blockIdx.y) * 32 + threadIdx.x] = 0; }
            void run(int *p, int n, int m) { k<<<dim3((n + 31) / 32, (m + 1023) / 1024), 32>>>(p); }")
        .check(&OUT_OF_BOUNDS);
    }

    #[test]
    fn a_callers_count_may_fit_a_private_array_of_any_size() {
        cuda(
            "template <int K> __global__ void k(float *p, int used) {
                float best[K]; for (int i = 0; i < K; i++) best[i] = p[i];
                for (int i = 0; i < used; i++) p[K + threadIdx.x * used + i] = best[i]; }
            void run(float *p, int most, int used) { if (most <= 1) k<1><<<1, 32>>>(p, used); }",
        )
        .check(&OUT_OF_BOUNDS);
    }

    #[test]
    fn a_test_that_lets_the_count_pass_is_reported_where_the_buffer_is_not_in_sight() {
        let check = |body: &str, grid: &str| {
            crate::testing::cuda(&format!(
                "__global__ void k(float *p, int n) {{ int i = blockIdx.x * blockDim.x + threadIdx.x; {body} = 0; }}
                void run(float *p, int n) {{ k<<<{grid}, 256>>>(p, n); }}"
            ))
            .check(&OUT_OF_BOUNDS)
        };
        check("if (i > n) return; «p[i]»", "(n + 255) / 256");
        check("if (n > 3 && i <= n) «p[i]»", "(n - 1) / 256 + 1");
        check("if (i > n) return; int at = «p[i]» + p[n + i]; p[at]", "(n + 255) / 256");
        check("if (i > n) return; float old = p[i];\n«p[n + i]»", "(n + 255) / 256");
        check("if (i >= n) return; p[i]", "(n + 255) / 256");
        check("if (i <= n - 1) p[i]", "(n + 255) / 256");
        check("if (i <= n) p[i]", "(n + 256) / 256");
        check("if (i <= n) p[i]", "n / 256 + 1");
    }

    #[test]
    fn a_long_loop_s_last_multiple_is_checked() {
        let check = |read: &str| {
            crate::testing::opencl(&format!(
                "constant int STEPS[10] = {{1}}; kernel void k(global int *p) {{ int sum = 0;
                    for (int i = 4; i < 44; i++) if (i % 4 == 0) sum += {read};
                    p[get_global_id(0)] = sum; }}"
            ))
            .check(&OUT_OF_BOUNDS)
        };
        check("«STEPS[i / 4]»");
        check("STEPS[i / 4 - 1]");
    }

    #[test]
    fn a_volume_s_width_is_in_bytes() {
        let check = |width: &str, store: &str| {
            crate::testing::cuda(&format!(
                "__global__ void k(cudaPitchedPtr v) {{
                    float *row = (float *)((char *)v.ptr + blockIdx.x * v.pitch); {store} = 0; }}
                void f() {{ cudaPitchedPtr v; cudaMalloc3D(&v, make_cudaExtent({width}, 4, 2)); k<<<8, 512>>>(v); }}"
            ))
            .check(&OUT_OF_BOUNDS)
        };
        check("512", "«row[threadIdx.x]»");
        check("512 * sizeof(float)", "row[threadIdx.x]");
    }

    #[test]
    fn a_method_has_the_memory_that_its_object_was_set_up_with() {
        let check = |set_up: &str, others: &str, launch: &str, read: &str| {
            crate::testing::cuda(&format!(
                "__global__ void k(const int *start, int *count, int n) {{
                    int i = blockIdx.x * blockDim.x + threadIdx.x; if (i < n) count[i] = {read}; }}
                struct Cells {{ int n, *start, *count;
                    {set_up}(int cells) {{ n = cells; cudaMalloc(&start, n * sizeof(int)); cudaMalloc(&count, n * sizeof(int)); }}
                    {others}
                    void update(int used) {{ k<<<{launch} / 64 + 1, 64>>>(start, count, {launch}); }} }};"
            ))
            .check(&OUT_OF_BOUNDS)
        };
        for set_up in ["Cells", "void allocate"] {
            check(set_up, "", "n", "«start[i + 1]»");
            check(set_up, "", "n", "start[i]");
        }
        // Only the callers know that these stay within the memory.
        check("Cells", "", "used", "start[i + 1]");
        check("Cells", "void drop_last() { n--; }", "n", "start[i + 1]");
        check(
            "Cells",
            "void pad() { cudaMalloc(&start, (n + 1) * sizeof(int)); }",
            "n",
            "start[i + 1]",
        );
    }

    #[test]
    fn sizes_pass_through_a_list_and_a_base_s_constructor_to_a_lambda_of_a_number() {
        let check = |access: &str| {
            crate::testing::sycl(&format!(
                "struct Mesh {{ size_t rows, columns; }};
                struct Store {{ sycl::queue q; size_t n; int *data;
                    Store(size_t n) : n(n) {{ data = sycl::malloc_device<int>(n, q); }} }};
                struct Field : Store {{ Field(Mesh mesh) : Store(mesh.rows * mesh.columns) {{}}
                    void clear() {{ int *p = data; q.parallel_for(n, [=](size_t i) {{ {access} = 0; }}); }} }};
                void run() {{ Field field({{16, 8}}); field.clear(); }}"
            ))
            .check(&OUT_OF_BOUNDS)
        };
        check("«p[i + 1]»");
        check("p[i]");
    }

    #[test]
    fn sizes_pass_through_a_conversion_operator_and_a_resize() {
        let check = |body: &str, access: &str| {
            cuda(&format!(
                "struct Array {{ int *p; Array(int n) {{ cudaMalloc(&p, 4 * n); }} operator int *() {{ return p; }} }};
                __global__ void k(int *p) {{ {access} = 0; }} void run() {{ {body} }}"
            ))
            .check(&OUT_OF_BOUNDS)
        };
        let vector = "thrust::device_vector<int> v(8); v.resize(64); k<<<1, 64>>>(thrust::raw_pointer_cast(v.data()));";
        for body in ["Array a(64); k<<<1, 64>>>(a);", vector] {
            check(body, "«p[threadIdx.x + 1]»");
            check(body, "p[threadIdx.x]");
        }
    }

    #[test]
    fn a_macro_has_the_value_that_the_host_prints_into_its_options() {
        let count = |options: &str| {
            let host = format!(
                "void run(cl_program p, char *o) {{ size_t group = 128, all = 1024; int half = group / 2; {options};
                    clEnqueueNDRangeKernel(q, clCreateKernel(p, \"k\", 0), 1, NULL, &all, &group, 0, NULL, NULL); }}"
            );
            let program = "kernel void k() { local int s[TILE]; s[get_local_id(0)] = 0; }";
            crate::testing::opencl_host(&host, program).findings(&OUT_OF_BOUNDS).len()
        };
        assert_eq!(count(r#"sprintf(o, "-DA=%s -D TILE=%d -w", o, half)"#), 1);
        assert_eq!(count(r#"std::string s = "-DTILE=" + std::to_string(half)"#), 1);
        assert_eq!(count(r##"std::ostringstream s; s << "#define TILE " << half << "\n""##), 1);
        assert_eq!(count(r#"sprintf(o, "-DTILE=%zu", group)"#), 0);
        assert_eq!(count(r#"sprintf(o, "-DTILE=%d*2", half)"#), 0);
        assert_eq!(count(r#"sprintf(o, "-DTILE=%d", half); sprintf(o, "-DTILE=%zu", group)"#), 0);
    }
}
