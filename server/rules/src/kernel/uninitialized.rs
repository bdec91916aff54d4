use super::traced::Traced;
use gpulint_base::{Finding, declare_rule};
use gpulint_flow::kernel::Shown;
use gpulint_flow::trace::EventId;
use gpulint_model::AddressSpace;

declare_rule! {
    /// Shared or local memory is read or added to before anything has written it.
    ///
    /// It starts with whatever an earlier group left there. That is often zero in a first small
    /// test, so a histogram or a counter that is never cleared can seem to work. An array that
    /// is written only in part is reported where the rest of it reaches a result. So is an array that
    /// the threads fill together, but that is not declared `__shared__` or `__local`.
    ///
    /// ## Example
    ///
    /// ```cuda
    /// __global__ void count(int *total) {
    ///     __shared__ int seen;
    ///     atomicAdd(&seen, 1);
    ///     __syncthreads();
    ///     if (threadIdx.x == 0) atomicAdd(total, seen);
    /// }
    /// ```
    ///
    /// ## Remedy
    ///
    /// Clear it, and put a barrier after that.
    ///
    /// ```cuda
    /// __global__ void count(int *total) {
    ///     __shared__ int seen;
    ///     if (threadIdx.x == 0) seen = 0;
    ///     __syncthreads();
    ///     atomicAdd(&seen, 1);
    ///     __syncthreads();
    ///     if (threadIdx.x == 0) atomicAdd(total, seen);
    /// }
    /// ```
    pub const UNINITIALIZED_LOCAL_MEMORY = ("uninitialized-local-memory", "memory", Warning);
}

pub fn finding(traced: &Traced, shown: &Shown, skipped: Option<EventId>) -> Option<Finding> {
    let region = &traced.trace[traced.access(shown.fault.event)?.region];
    let message = format!(
        "`{}` is {}, and {} memory does not start as zero",
        region.name,
        if skipped.is_some() {
            "uninitialized here for some data"
        } else {
            "used before it is written"
        },
        traced.context.terms().local
    );
    let finding = skipped.iter().fold(
        traced.finding(&UNINITIALIZED_LOCAL_MEMORY, shown.fault.event, message),
        |it, &write| {
            it.with_related(
                traced.context.locate(traced.trace[write].span),
                "this write is skipped where the data is zero",
            )
        },
    );
    let help = "give it a value first, and put a barrier after that";
    Some(finding.with_related(traced.context.locate(region.span), "declared here").with_help(help))
}

pub fn in_part(traced: &Traced, shown: &Shown, offset: i64, stored: EventId) -> Option<Finding> {
    let (context, region) = (traced.context, traced.access(shown.fault.event)?.region);
    let (element, terms) = (traced.element(region, offset), context.terms());
    let (why, help) = match &traced.trace[region] {
        own if own.space == AddressSpace::Private => (
            format!("each {} has its own `{}`", terms.thread, own.name),
            format!("put the array in {} memory", terms.local),
        ),
        _ => (
            format!("{} memory does not start as zero", terms.local),
            "write every element that is used, with a neutral value where there is no data".into(),
        ),
    };
    let message = format!(
        "`{element}` is uninitialized where {} uses it, and {why}",
        traced.thread(shown, 0)
    );
    let finding = traced.finding(&UNINITIALIZED_LOCAL_MEMORY, shown.fault.event, message);
    Some(
        finding
            .with_related(
                context.locate(traced.trace[stored].span),
                "its content reaches this result",
            )
            .with_help(help),
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{cuda, opencl, sycl};

    fn check(body: &str) {
        cuda(&format!("__global__ void k(int *p, int **any, int n) {{ __shared__ int s[64], other[64]; int t = threadIdx.x; {body} }}")).check(&UNINITIALIZED_LOCAL_MEMORY);
    }

    #[test]
    fn the_first_use_has_to_be_a_write() {
        check("«s[t]» += p[t]; s[t] = 0;");
        check("for (int i = 0; i < n; i++) «atomicAdd(&s[p[i]], 1)»;");
        check("other[t] = 0; p[t] = «s[t]»;");
        opencl("__kernel void k(__local int *bins) { «atomic_inc(bins)»; }")
            .check(&UNINITIALIZED_LOCAL_MEMORY);
    }

    #[test]
    fn an_array_that_the_threads_fill_together_has_to_be_shared() {
        check("int own[64]; own[t] = p[t]; __syncthreads(); p[t] = «own[63 - t]»;");
        check(
            "int own[64]; own[t] = p[t]; __syncthreads(); for (int d = 32; d; d /= 2) { if (t < d) own[t] += «own[t + d]»; __syncthreads(); } if (t == 0) p[0] = own[0];",
        );
        opencl("kernel void k(global float *p) { float tile[8][8]; int x = get_local_id(0), y = get_local_id(1);
            tile[y][x] = p[y * 8 + x]; barrier(CLK_LOCAL_MEM_FENCE); p[y * 8 + x] = «tile[x][y]»; }")
            .check(&UNINITIALIZED_LOCAL_MEMORY);
        check("int own[64]; own[t] = p[t]; __syncthreads(); p[t] = own[t];");
        check(
            "int own[8]; own[0] = 0; own[1] = 0; own[t % 2] = p[t]; __syncthreads(); p[t] = own[1 - t % 2];",
        );
        check(
            "int own[8], more[8]; (n ? own : more)[0] = 0; own[t % 2 + 1] = p[t]; __syncthreads(); if (n) p[t] = own[0];",
        );
        check("int own[64] = {}; own[t] = p[t]; __syncthreads(); p[t] = own[63 - t];");
        check(
            "int own[8]; for (int i = 0; i < 8; i++) own[(t + i) % 8] = p[i]; __syncthreads(); p[8 + t] = own[3];",
        );
        check("int own[64]; fill(own); own[t] = p[t]; __syncthreads(); p[t] = own[63 - t];");
    }

    #[test]
    fn an_atomic_reference_stores_and_adds() {
        let check = |body: &str| {
            sycl(&format!("void f(sycl::handler &h) {{ sycl::local_accessor<int> s(1, h);
            h.parallel_for(sycl::nd_range<1>(8, 8), [=](sycl::nd_item<1> item) {{ sycl::atomic_ref<int> sum(s[0]); {body} }}); }}")).check(&UNINITIALIZED_LOCAL_MEMORY)
        };
        check("«sum» += 1;");
        check("sum = 0; item.barrier(); sum++;");
    }

    #[test]
    fn anything_that_may_write_counts() {
        for write in [
            "if (n) s[t] = 0;",
            "atomicExch(&s[t], 0);",
            "fill(s);",
            "Scan(*(Storage *)s).sum(t);",
            "(n ? other : s)[t] = 0; if (n) return;",
            "*any = s; any[0][t] = 0;",
        ] {
            check(&format!("{write} p[t] = s[t];"));
        }
        check("for (int i = 0; i < n; i++) { if (i > 0) p[i] = s[t]; s[t] = i; }");
    }

    #[test]
    fn a_method_may_write_its_object() {
        let check = |element: &str, body: &str| {
            sycl(&format!(
                "void f(sycl::handler &h, float *p) {{ sycl::local_accessor<{element}> s(8, h);
            h.parallel_for(sycl::nd_range<1>(8, 8), [=](sycl::nd_item<1> item) {{ {body} }}); }}"
            ))
            .check(&UNINITIALIZED_LOCAL_MEMORY)
        };
        check("sycl::float2", "s[0].x() = 1; *p = s[0].x();");
        check("sycl::float2", "*p = «s[0].x()»;");
        check("sycl::float2", "s[0].s0() = 1;");
        check("std::complex<float>", "s[0].real(1);");
    }

    fn check_launched(body: &str) {
        cuda(&format!(
            "__global__ void k(float *p, float *out, int n) {{
                __shared__ float s[128]; int t = threadIdx.x, i = blockIdx.x * 64 + t; {body} }}
            void run(float *p, float *out, int n) {{ k<<<(n + 63) / 64, 64>>>(p, out, n); }}"
        ))
        .check(&UNINITIALIZED_LOCAL_MEMORY);
    }

    #[test]
    fn a_launch_is_taken_to_fit_the_macros_of_the_build() {
        cuda(
            "__global__ void k(float *p) { __shared__ float s[SIZE]; int t = threadIdx.x;
                s[t] = s[t + SIZE / 2] = 0; __syncthreads(); p[t] = s[2 * t + 1]; }
            void run(float *p) { k<<<1, 256>>>(p); }",
        )
        .check(&UNINITIALIZED_LOCAL_MEMORY);
    }

    #[test]
    fn garbage_may_reach_a_result_through_an_atomic_update() {
        let merge = "__syncthreads(); for (int b = t; b < 128; b += 64) atomicAdd(&out[b], ";
        check_launched(&format!("s[t] = 0; {merge} «s[b]»);"));
        check_launched(&format!("s[t] = s[t + 64] = 0; {merge} s[b]);"));
    }

    #[test]
    fn garbage_is_followed_through_shuffles() {
        for shuffle in ["__shfl_down_sync", "__shfl_xor_sync"] {
            let check = |read: &str, widest: u32| {
                check_launched(&format!(
                    "if (t % 32 == 0) s[t / 32] = p[t]; __syncthreads(); float sum = {read};
                    for (int gap = {widest}; gap; gap /= 2) sum += {shuffle}(~0u, sum, gap);
                    if (t == 0) out[blockIdx.x] = sum;"
                ))
            };
            check("«s[t % 32]»", 16);
            check("t < 2 ? s[t] : 0.0f", 16);
            check("s[t % 32]", 1);
        }
    }

    #[test]
    fn a_part_that_is_left_out_counts_where_it_reaches_a_result() {
        let sum = |other: &str| {
            format!(
                "__syncthreads();
            for (int gap = 32; gap; gap /= 2) {{ if (t < gap) s[t] += {other}; __syncthreads(); }}
            if (t == 0) out[blockIdx.x] = s[0];"
            )
        };
        check_launched(&format!(
            "if (i < n) s[t] = p[i]; {}",
            sum("s[t + gap]").replace("s[t] +=", "«s[t]» +=")
        ));
        check_launched(&format!("s[t] = i < n ? p[i] : 0; {}", sum("s[t + gap]")));
        check_launched(&format!("if (i < n) s[t] = p[i]; {}", sum("i + gap < n ? s[t + gap] : 0")));
        check_launched("s[t] = 0; «s[t + 64]» += p[t]; out[i] = s[t] + s[t + 64];");
        check_launched(
            "s[t] = p[t]; __syncthreads(); float sum = 0; for (int j = 0; j < 3; j++) sum += «s[t + j]»; out[i] = sum;",
        );
    }

    #[test]
    fn threads_that_return_leave_their_part_of_a_table_unwritten() {
        let check = |fill: &str, read: &str| {
            cuda(&format!(
                "__global__ void k(float *p, float *out, int n) {{
                    __shared__ float s[64]; int t = threadIdx.x, i = blockIdx.x * 64 + t; {fill}
                    float sum = 0; for (int j = 0; j < 64; j += 21) sum += {read}; out[i] = sum; }}
                void f(float *p, float *out, int n) {{ k<<<(n + 63) / 64, 64>>>(p, out, n); }}"
            ))
            .check(&UNINITIALIZED_LOCAL_MEMORY)
        };
        check("if (i >= n) return; s[t] = p[t]; __syncthreads();", "«s[j]»");
        check("s[t] = p[t]; __syncthreads(); if (i >= n) return;", "s[j]");
    }

    #[test]
    fn garbage_that_is_dropped_is_harmless() {
        check_launched("if (i < n) s[t] = p[i]; float v = s[t] * 2; if (i < n) out[i] = v;");
        check_launched(
            "s[t] = p[t]; __syncthreads(); float v = s[t + 1]; out[i] = t < 63 ? v : 0;",
        );
        check_launched(
            "if (p[t] > 0) s[t] = p[t]; __syncthreads(); if (p[63 - t] > 0) out[i] = s[63 - t];",
        );
    }

    #[test]
    fn a_slot_that_only_some_data_fills_is_not_compared() {
        let program = |fill: &str, usage: &str| {
            cuda(&format!(
                "__global__ void k(const float *in, float *out, int n) {{
                    __shared__ float s[64]; __shared__ int has[64]; int t = threadIdx.x; {fill} __syncthreads(); {usage}
                }}"
            ))
            .check(&UNINITIALIZED_LOCAL_MEMORY)
        };
        let search = |start: &str| {
            format!(
                "float best = {start}; for (int i = t; i < n; i += 64) if (in[i] > best) s[t] = best = in[i];"
            )
        };
        program(&search("0"), "if («s[63 - t]» > 1) out[t] = 1;");
        program(&search("-1e30f"), "if (s[63 - t] > 1) out[t] = 1;");
        program("if (in[t] > 0) s[t] = 1; else s[t] = 2;", "out[t] = s[63 - t];");
        program(
            "has[t] = in[t] > 0; if (in[t] > 0) s[t] = 1;",
            "float v = s[63 - t]; if (has[63 - t]) out[t] = v;",
        );
    }

    #[test]
    fn an_unknown_function_may_write_the_element_that_it_is_given() {
        crate::testing::cuda(
            "template <class F> __global__ void k(F f) { __shared__ int s[1]; f(s[0]); }",
        )
        .check(&UNINITIALIZED_LOCAL_MEMORY);
    }
}
