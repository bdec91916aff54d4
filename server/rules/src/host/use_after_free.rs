use crate::Context;
use gpulint_base::{Finding, declare_rule};
use gpulint_flow::host::Allocation;
use gpulint_model::Span;

declare_rule! {
    /// Memory or another runtime object is used after it is released, or is released twice.
    ///
    /// The address may already belong to another allocation. A kernel then corrupts other data or
    /// fails with an illegal address, often far from the cause.
    ///
    /// This includes a copy of an object whose destructor frees its memory, if its class has no copy
    /// constructor. Passing such an object to a function or a kernel by value makes a copy.
    ///
    /// ## Example
    ///
    /// ```cuda
    /// void download(float *values) {
    ///     float *data;
    ///     cudaMalloc(&data, 1024);
    ///     cudaFree(data);
    ///     cudaMemcpy(values, data, 1024, cudaMemcpyDeviceToHost);
    /// }
    /// ```
    ///
    /// ## Remedy
    ///
    /// Free it once, after its last use.
    ///
    /// ```cuda
    /// void download(float *values) {
    ///     float *data;
    ///     cudaMalloc(&data, 1024);
    ///     cudaMemcpy(values, data, 1024, cudaMemcpyDeviceToHost);
    ///     cudaFree(data);
    /// }
    /// ```
    pub const USE_AFTER_FREE = ("use-after-free", "host", Warning);
}

pub fn finding(context: &Context, at: Span, release: &Allocation) -> Finding {
    let message = format!("this has already been freed with {}", release.source);
    let finding = context
        .finding(&USE_AFTER_FREE, at, message)
        .with_related(context.locate(release.span), "freed here");
    finding.with_help("free it once, after its last use")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{cuda, opencl_host};

    fn check(body: &str) {
        let head = "__global__ void k(int *p) { *p = 1; } void f(int n) { int *p; cudaMalloc(&p, 4); int *alias = p;";
        cuda(&format!("{head} {body} }}")).check(&USE_AFTER_FREE);
    }

    #[test]
    fn every_pointer_to_the_memory_is_stale() {
        check("cudaFree(p); k<<<1, 1>>>(«alias»); «cudaFree»(p);");
    }

    #[test]
    fn a_copy_of_a_record_holds_the_same_memory() {
        let check = |body: &str| {
            cuda(&format!(
                "struct View {{ int *data; int size; }};
                struct Owner {{ int *data; Owner(int n) {{ cudaMalloc(&data, n); }} Owner(const Owner &); }};
                struct Outer {{ Owner inner; Outer() : inner(4) {{}} }};
                View make() {{ View v; cudaMalloc(&v.data, 4); return v; }} void end(View v) {{ cudaFree(v.data); }}
                void f() {{ {body} }}"
            ))
            .check(&USE_AFTER_FREE)
        };
        check("View a = make(), b = a; cudaFree(a.data); «cudaFree»(b.data);");
        check("View a = make(); end(a); cudaMemset(«a.data», 0, 4);");
        check("Outer a; cudaFree(a.inner.data); «cudaFree»(a.inner.data);");
        check("View a = make(), b = a; b = make(); end(a); end(b);");
        check("Owner a(4); Owner b = a; cudaFree(a.data); cudaFree(b.data);");
    }

    #[test]
    fn a_mapped_pointer_lasts_until_it_is_unmapped() {
        let check = |flags: &str, usage: &str| {
            let text = format!(
                "int f(void *h) {{ cl_mem m = clCreateBuffer(c, {flags}, 4, h, 0);
                    int *p = (int *)clEnqueueMapBuffer(q, m, 1, 1, 0, 4, 0, 0, 0, 0), first = *p;
                    clEnqueueUnmapMemObject(q, m, p, 0, 0, 0); return {usage}; }}"
            );
            opencl_host(&text, "").check(&USE_AFTER_FREE)
        };
        check("CL_MEM_COPY_HOST_PTR", "«*p»");
        check("CL_MEM_COPY_HOST_PTR", "first");
        check("CL_MEM_USE_HOST_PTR", "*p");
    }

    #[test]
    fn a_buffer_lasts_as_long_as_its_references() {
        let check = |body: &str| {
            opencl_host(
                &format!("void f(void *h) {{ cl_mem m = clCreateBuffer(c, 0, 4, 0, 0); {body} }}"),
                "",
            )
            .check(&USE_AFTER_FREE)
        };
        check("clReleaseMemObject(m); clEnqueueReadBuffer(q, «m», 1, 0, 4, h, 0, 0, 0);");
        check("clRetainMemObject(m); clReleaseMemObject(m); clReleaseMemObject(m);");
        check("clReleaseMemObject(m); renew(&m); clReleaseMemObject(m);");
    }

    #[test]
    fn a_new_allocation_or_a_free_on_one_path_is_clean() {
        check("cudaFree(p); cudaMalloc(&p, 8); k<<<1, 1>>>(p);");
        check("if (n) { cudaFree(p); return; } k<<<1, 1>>>(p); cudaFree(p); p = 0; cudaFree(p);");
    }

    #[test]
    fn a_macro_that_repeats_its_argument_on_failure_is_clean() {
        check(
            "\n#define CHECK(x) if (x != cudaSuccess) { puts(cudaGetErrorString(x)); exit(1); }\nCHECK(cudaFree(p));",
        );
    }

    #[test]
    fn a_member_is_followed_past_helpers_that_check_a_status() {
        let program = |regrow: &str, copy: &str| {
            let code = format!(
                "void must(cudaError_t status); struct Store {{ float *items;
                    void take() {{ must(cudaMalloc(&items, 64)); }}
                    void drop() {{ must(cudaFree(items)); }}
                    void regrow() {{ {regrow} }}
                    void clear() {{ must(cudaMemset({copy}, 0, 64)); }} }};
                int main() {{ Store s; s.take(); s.regrow(); s.clear(); }}"
            );
            crate::testing::cuda(&code).check(&USE_AFTER_FREE)
        };
        program("drop(); take();", "items");
        program("drop();", "«items»");
    }

    #[test]
    fn streams_events_and_opencl_objects_are_released_once() {
        check(
            "cudaStream_t s; cudaStreamCreate(&s); cudaStreamDestroy(s); k<<<1, 1, 0, «s»>>>(p);",
        );
        check("cudaEvent_t e; cudaEventCreate(&e); cudaEventDestroy(e); cudaEventDestroy(«e»);");
        check(
            "cudaEvent_t e; cudaEventCreate(&e); cudaEventDestroy(e); renew(&e); cudaEventDestroy(e);",
        );
        let check = |body: &str| {
            let head = "void f() { cl_program p = clCreateProgramWithSource(c, 1, s, 0, 0);";
            opencl_host(&format!("{head} {body} }}"), "").check(&USE_AFTER_FREE)
        };
        check("clReleaseProgram(p); clReleaseProgram(«p»);");
        check("clRetainProgram(p); clReleaseProgram(p); clReleaseProgram(p);");
    }

    #[test]
    fn a_macro_may_name_the_failed_call_again_for_its_message() {
        let check = |body: &str, rule| {
            cuda(&format!(
                "#define CHECK(call) if (call != cudaSuccess) {{ puts(cudaGetErrorName(call)); puts(cudaGetErrorString(call)); }}
                void f() {{ int *p; CHECK(cudaMalloc(&p, 4)); CHECK(cudaFree(p)); {body} }}"
            ))
            .check(rule)
        };
        check("", &USE_AFTER_FREE);
        check("", &crate::host::leak::RESOURCE_LEAK);
        check("CHECK(«cudaFree»(p));", &USE_AFTER_FREE);
    }

    #[test]
    fn a_callers_memory_is_stale_once_it_is_freed() {
        let check = |body: &str| {
            cuda(&format!("struct S {{ int *p; }}; void grow(S *s) {{ cudaMalloc(&s->p, 8); }} void f(S *s) {{ {body} }}"))
                .check(&USE_AFTER_FREE)
        };
        check("cudaFree(s->p); «cudaFree»(s->p);");
        check("cudaFree(s->p); cudaGraphLaunch(0, 0); cudaFree(s->p);");
        check("cudaFree(s->p); grow(s); cudaFree(s->p);");
    }

    #[test]
    fn the_body_of_a_do_loop_always_runs() {
        check(
            "int *q; do { cudaMalloc(&q, 4); cudaFree(p); p = q; } while (n--); cudaFree(p); «cudaFree»(q);",
        );
    }

    #[test]
    fn a_test_for_null_does_not_see_that_memory_was_freed() {
        check("if (p) cudaFree(p); if (p != nullptr) «cudaFree»(p);");
        check("if (p) { cudaFree(p); p = nullptr; } if (p) cudaFree(p);");
    }

    #[test]
    fn memory_is_followed_into_a_singleton_and_a_kernel_s_record() {
        let check = |body: &str| {
            cuda(&format!(
                "struct Pool {{ int *data; static Pool &get() {{ static Pool pool; return pool; }} }};
                __global__ void k(Pool pool) {{ pool.data[0] = 1; }}
                void f() {{ cudaMalloc(&Pool::get().data, 4); {body} }}"
            ))
            .check(&USE_AFTER_FREE)
        };
        check("cudaFree(Pool::get().data); cudaMemset(«Pool::get().data», 0, 4);");
        check("Pool copy = Pool::get(); cudaFree(Pool::get().data); k<<<1, 1>>>(«copy»);");
        check("cudaFree(Pool::get().data); refill(); cudaMemset(Pool::get().data, 0, 4);");
    }
}
