use crate::{Check, Context};
use gpulint_base::{Finding, Language, declare_rule};
use gpulint_flow::dataflow::ownership::{
    Leak, Loss, Signature, leaks, may_release_member, summarise,
};
use gpulint_model::Span;

declare_rule! {
    /// Device memory, a stream, an event or an OpenCL object is never released.
    ///
    /// Each call or loop iteration then allocates more, until an allocation fails. gpulint tracks a
    /// resource through the project's own wrappers, as long as only local variables hold it. A
    /// member or a global is reported if a destructor or a cleanup function releases other resources
    /// but not this one, or if a function that resizes it does not release it first. Resources that `main` allocates, or a function that `main` calls once, are not
    /// reported.
    ///
    /// ## Example
    ///
    /// ```cuda
    /// void clear(float *values) {
    ///     float *zeros;
    ///     cudaMalloc(&zeros, 1024);
    ///     cudaMemset(zeros, 0, 1024);
    ///     cudaMemcpy(values, zeros, 1024, cudaMemcpyDeviceToHost);
    /// }
    /// ```
    ///
    /// ## Remedy
    ///
    /// Release it after its last use.
    ///
    /// ```cuda
    /// void clear(float *values) {
    ///     float *zeros;
    ///     cudaMalloc(&zeros, 1024);
    ///     cudaMemset(zeros, 0, 1024);
    ///     cudaMemcpy(values, zeros, 1024, cudaMemcpyDeviceToHost);
    ///     cudaFree(zeros);
    /// }
    /// ```
    pub(super) const RESOURCE_LEAK = ("resource-leak", "host", Warning);
}

declare_rule! {
    /// A function returns early, and skips the code that releases a resource.
    ///
    /// A return is not reported if it may be handling a failure to allocate that same resource. A
    /// return after another failed API call is reported only if some other exit does release the
    /// resource. Each function gets one finding, at its first such return.
    ///
    /// ## Example
    ///
    /// ```cuda
    /// void upload(const float *values, size_t count) {
    ///     float *copy;
    ///     cudaMalloc(&copy, 1024);
    ///     if (count > 256) return;
    ///     cudaMemcpy(copy, values, count * sizeof(float), cudaMemcpyHostToDevice);
    ///     cudaFree(copy);
    /// }
    /// ```
    ///
    /// ## Remedy
    ///
    /// Release it before the return, do the test before allocating it, or hold it in an object
    /// whose destructor releases it.
    ///
    /// ```cuda
    /// void upload(const float *values, size_t count) {
    ///     if (count > 256) return;
    ///     float *copy;
    ///     cudaMalloc(&copy, 1024);
    ///     cudaMemcpy(copy, values, count * sizeof(float), cudaMemcpyHostToDevice);
    ///     cudaFree(copy);
    /// }
    /// ```
    const LEAK_ON_RETURN = ("leak-on-return", "host", Warning);
}

pub const CHECK: Check = Check { rules: &[RESOURCE_LEAK, LEAK_ON_RETURN], run };

fn run(context: &Context, findings: &mut Vec<Finding>) {
    if !context.audience.is_host || context.is(Language::OpenCl) {
        return;
    }
    let link = |signature: &Signature| {
        let analyses = context.neighbours.definers(&signature.name);
        let on_host =
            analyses.iter().filter_map(|it| it.passes.iter().find(|it| it.audience.is_host));
        let mut summaries = on_host.filter_map(|pass| summarise(&pass.model, signature));
        summaries.next().filter(|_| summaries.next().is_none())
    };
    let is_released = |member: &str| {
        let few = Some(context.neighbours.callers(&[member])).filter(|it| it.is_complete);
        let others = few.unwrap_or_else(|| context.neighbours.linked(&[member]));
        let mut passes = others.analyses.iter().flat_map(|it| &it.passes);
        !others.is_complete
            || passes.any(|it| {
                it.audience.is_host && may_release_member(&it.model, &it.source.text, member)
            })
    };
    let is_own = |span: Span| context.source.is_in_main_file(span.start);
    let mut all = leaks(context.model, &context.source.text, &is_own, &link, &is_released);
    let return_of = |leak: &Leak| if let Loss::Return(at) = leak.how { Some(at) } else { None };
    all.sort_by_key(|it| (it.function, return_of(it)));
    all.dedup_by(|next, kept| next.function == kept.function && return_of(kept).is_some());
    findings.extend(all.iter().map(|leak| finding(context, leak)));
}

fn finding(context: &Context, Leak { function, acquired, how }: &Leak) -> Finding {
    let noun = acquired.resource.map_or("resource", |it| it.noun);
    let subject = match acquired.holder {
        Some(holder) => format!("the {noun} in `{}`", context.quote(holder)),
        None => format!("this {noun}"),
    };
    let at_source =
        |end: &str| context.finding(&RESOURCE_LEAK, acquired.call, format!("{subject} {end}"));
    let elsewhere = |rule, at, message: String| {
        context
            .finding(rule, at, message)
            .with_related(context.locate(acquired.call), "acquired here")
    };
    let finding = match *how {
        Loss::Never => {
            let name = context.model.function_name(*function);
            at_source(&format!("is never released, so each call of `{name}` leaks it"))
        }
        Loss::EachTurn => {
            at_source("is not released before the loop's next iteration acquires another")
        }
        Loss::Skipped(test) => at_source("is always acquired, and is not released on every path")
            .with_related(context.locate(test), "this decides whether it is released"),
        Loss::Forgotten(teardown) => at_source("is never released").with_related(
            context.locate(teardown),
            "the resources acquired with it are released here",
        ),
        Loss::Renewed(shown) => {
            let name = context.model.function_name(*function);
            at_source(&format!("is not released before another call of `{name}` replaces it"))
                .with_related(context.locate(shown), "this is meant to run more than once")
        }
        Loss::Overwritten(at) => elsewhere(
            &RESOURCE_LEAK,
            at,
            format!("{subject} is not released before this replaces it"),
        ),
        Loss::Disowned(at) => {
            let message = format!(
                "`release` gives up {subject} without freeing it, and nothing takes ownership"
            );
            return elsewhere(&RESOURCE_LEAK, at, message).with_help("call `reset` to free it");
        }
        Loss::AtEnd(at) => {
            at_source("is released before an early return, but not at the function's end")
                .with_related(context.locate(at), "the function ends here")
        }
        Loss::Return(at) => {
            elsewhere(&LEAK_ON_RETURN, at, format!("this returns without releasing {subject}"))
        }
    };
    match acquired.resource {
        Some(resource) => finding.with_help(format!("release it with `{}`", resource.release)),
        None => finding,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn another_file_may_release_a_field() {
        let record = "struct Bag { float *a, *b; void fill(); ~Bag(); };";
        let check = |second: &str, used: &str| {
            crate::testing::cuda(&format!(
                "{record} void Bag::fill() {{ cudaMalloc(&a, 4); {second}; }} Bag::~Bag() {{ cudaFree(a); }}"
            ))
            .with_neighbour(&crate::testing::cuda(&format!("{record} void end(Bag *bag) {{ {used}; }}")))
            .check(&RESOURCE_LEAK)
        };
        check("cudaMalloc(&b, 4)", "cudaFree(bag->b)");
        check("«cudaMalloc(&b, 4)»", "cudaMemset(bag->b, 0, 4)");
    }
    use crate::testing::{Snippet, cuda, opencl_host, sycl};

    fn host(helpers: &str, body: &str) -> Snippet {
        cuda(&format!(
            "__global__ void k(float *p) {{ *p = 1; }} float *kept; {helpers}
            int f(int n, bool flag, float **out) {{ float *p, *r; {body} }}"
        ))
    }

    fn check_with(helpers: &str, body: &str) {
        host(helpers, body).check(&RESOURCE_LEAK);
    }

    fn check(body: &str) {
        check_with("", body);
    }

    #[test]
    fn what_is_acquired_has_to_be_released_or_handed_on() {
        check("«cudaMalloc(&p, 4)»; k<<<1, 1>>>(p); return 0;");
        check("cudaStream_t s[2]; for (int i = 0; i < 2; i++) «cudaStreamCreate(&s[i])»;");
        let table = "cudaStream_t *s = (cudaStream_t *)malloc(8 * n); for (int i = 0; i < n; i++)";
        check(&format!("{table} «cudaStreamCreate(&s[i])»; free(s);"));
        check(&format!("{table} cudaStreamCreate(&s[i]); while (n--) cudaStreamDestroy(s[n]);"));
        check(&format!("{table} cudaStreamCreate(&s[i]); adopt(s);"));
        for end in [
            "kept = new (p) float",
            "cudaFree(p)",
            "r = p + 1; cudaFree(r - 1)",
            "kept = p",
            "*out = p",
            "adopt(p)",
            "cudaMemcpy(out, &p, 8, cudaMemcpyHostToDevice)",
            "cudaDeviceReset()",
            "exit(0)",
            "auto guard = defer([&] { cudaFree(p); })",
            "std::vector<float *> all; all.push_back(p)",
            "std::shared_ptr<float> owner(p, cudaFree)",
        ] {
            check(&format!("cudaMalloc(&p, 4); {end}; return 0;"));
        }
    }

    #[test]
    fn a_call_that_leaves_one_buffer_to_its_caller_leaves_all() {
        check("«cudaMalloc(&p, 4)»; cudaMalloc(&r, 4); solve(p, r, n); cudaFree(r);");
        check("cudaMalloc(&p, 4); cudaMalloc(&r, 4); solve(p, r, n);");
        check("cudaMalloc(&p, 4); cudaMalloc(&r, 4); solve(p, r, n); adopt(p, n); cudaFree(r);");
        check("cudaMalloc(&p, 4); cudaMalloc(&r, 4); solve(p, r, n); *out = p; cudaFree(r);");
    }

    #[test]
    fn a_pitched_pointer_holds_its_memory() {
        let wrap = "cudaPitchedPtr all; all = make_cudaPitchedPtr(p, 4, 1, 1);";
        check(&format!("cudaMalloc(&p, 4); {wrap} adopt(all);"));
        check(&format!("cudaMalloc(&p, 4); {wrap} cudaFree(all.ptr);"));
        check(&format!("«cudaMalloc(&p, 4)»; {wrap} return 0;"));
    }

    #[test]
    fn wrappers_are_summarised() {
        let helpers = "float *make(int n) { float *p; if (cudaMalloc(&p, n)) return 0; return p; }
            template <class T> void fill(T *&p) { cudaMalloc((void **)&p, 4); }
            float *cached() { if (!kept) cudaMalloc(&kept, 4); return kept; }
            void drop(void *p) { if (p) cudaFree(p); } void use(float *p) { k<<<1, 1>>>(p); }";
        check_with(helpers, "p = «make(4)»; use(p); «fill(r)»;");
        check_with(helpers, "p = make(4); fill(r); drop(p); drop(r); use(cached());");
    }

    #[test]
    fn a_wrapper_may_be_in_another_file() {
        let other = cuda("void open(cudaEvent_t *e) { cudaEventCreate(e); }
            void mark(cudaEvent_t e) { cudaEventRecord(e); } void close(cudaEvent_t e) { cudaEventDestroy(e); }");
        let check = |body: &str| {
            host("void open(cudaEvent_t *), mark(cudaEvent_t), close(cudaEvent_t);", body)
                .with_neighbour(&other)
                .check(&RESOURCE_LEAK)
        };
        check("cudaEvent_t e; «open(&e)»; mark(e);");
        check("cudaEvent_t e; open(&e); mark(e); close(e);");
    }

    #[test]
    fn another_file_s_wrapper_may_fill_a_reference() {
        let other =
            cuda("bool open(cudaEvent_t &e) { return cudaEventCreate(&e) == cudaSuccess; }");
        let check = |body: &str| {
            host("bool open(cudaEvent_t &);", body).with_neighbour(&other).check(&RESOURCE_LEAK)
        };
        check("cudaEvent_t e; «open(e)»; cudaEventRecord(e);");
        check("cudaEvent_t e; open(e); cudaEventDestroy(e);");
    }

    #[test]
    fn a_release_under_a_condition_has_to_match_the_acquisition() {
        check("«cudaMalloc(&p, 4)»; if (flag) cudaFree(p);");
        check("cudaMalloc(&p, 4); if (p) cudaFree(p);");
        check("if (cudaMalloc(&p, 4) == cudaSuccess) cudaFree(p);");
        check("if (n > 1) cudaMalloc(&p, 4); if (n >= 2) cudaFree(p);");
        check("cudaMalloc(&p, 4); if (flag) cudaFree(p); if (!flag) cudaFree(p);");
        check("cudaMalloc(&p, 4); if (flag) kept = p; else cudaFree(p);");
    }

    #[test]
    fn a_holder_may_not_be_used_twice() {
        check("cudaMalloc(&p, 4); cudaMalloc(&«p», 8); cudaFree(p);");
        check("for (int i = 0; i < n; i++) «cudaMalloc(&p, 4)»; cudaFree(p);");
        check(
            "p = 0; for (int i = 0; i < n; i++) { cudaFree(p); cudaMalloc(&p, 4); } cudaFree(p);",
        );
        check("cudaMalloc(&p, n); while (cudaGetLastError()) cudaMalloc(&p, n /= 2); cudaFree(p);");
        check("int e; do e = cudaMalloc(&p, n /= 2); while (e); cudaFree(p);");
        check("while (true) { if (!cudaMalloc(&p, n)) break; n /= 2; } cudaFree(p);");
        check("cudaMalloc(&p, 4); r = p; cudaMalloc(&p, 8); cudaFree(p); cudaFree(r);");
    }

    #[test]
    fn an_early_return_is_excused_by_a_failure_of_the_runtime() {
        let check = |between: &str| {
            host(
                "",
                &format!(
                    "cudaError_t e = cudaMalloc(&p, 4); {between} end: cudaFree(p); return 0;"
                ),
            )
            .check(&LEAK_ON_RETURN)
        };
        check("if (n < 0) «return 1;» if (flag) return 2;");
        check("if (e != cudaSuccess) return 1;");
        check("if (!p) return 1;");
        check("int bad; cudaMemcpy(&bad, p, 4, cudaMemcpyDeviceToHost); if (bad) «return 1;»");
        cuda("float *make() { float *p; cudaMalloc(&p, 4); return p; }
            float *f(int n) { float *p = make(); if (p) return p; if (n) return make(); return 0; }")
        .check(&LEAK_ON_RETURN);
        check("e = cudaMemset(p, 0, 4); if (e != cudaSuccess) return 1;");
        check("e = cudaMemset(p, 0, 4); if (e) «return 1;» if (n) { cudaFree(p); return 2; }");
        check(
            "e = cudaMemset(p, 0, 4); if (e != 0) { cudaFree(p); exit(1); } if (e != 0) return 1;",
        );
        check("if (n < 0) goto end;");
        check("if (n < 0) { cudaFree(p); return 1; }");
    }

    #[test]
    fn main_keeps_what_it_holds_but_not_what_it_loses_in_a_loop() {
        let program = |call: &str, first: &str| {
            cuda(&format!("void once() {{ void *p; {first}; }} int main() {{ void *p; cudaMalloc(&p, 4); {call} }}"))
                .check(&RESOURCE_LEAK)
        };
        program("once();", "cudaMalloc(&p, 4)");
        program("for (;;) once();", "«cudaMalloc(&p, 4)»");
        program("for (;;) { cudaEvent_t e; «cudaEventCreate(&e)»; }", "");
    }

    #[test]
    fn opencl_objects_and_events_count() {
        let check = |body: &str| {
            opencl_host(
                &format!(
                    "void f(cl_context c, cl_command_queue q, cl_kernel k) {{ cl_int s; {body} }}"
                ),
                "",
            )
            .check(&RESOURCE_LEAK)
        };
        check("cl_mem m = «clCreateBuffer(c, 0, 4, 0, &s)»; clSetKernelArg(k, 0, 8, &m);");
        check(
            "cl_mem m = clCreateBuffer(c, 0, 4, 0, &s); if (s == CL_SUCCESS) clReleaseMemObject(m);",
        );
        check("cl_event e; «clEnqueueTask(q, k, 0, 0, &e)»; clWaitForEvents(1, &e);");
        check("cl_event e; clEnqueueTask(q, k, 0, 0, &e); clSetEventCallback(e, 0, done, 0);");
        check("cl_mem m = clCreateBuffer(c, 0, 4, 0, &s); cl::Buffer owner(m);");
    }

    #[test]
    fn a_destructor_has_to_release_every_member() {
        let class = |second: &str, end: &str| {
            cuda(&format!(
                "struct Grid {{ float *a, *b; Grid() {{ cudaMalloc(&a, 4); {second}; }}
                ~Grid() {{ cudaFree(a); {end} }} }};"
            ))
            .check(&RESOURCE_LEAK)
        };
        class("«cudaMalloc(&b, 4)»", "");
        class("cudaMalloc(&b, 4)", "cudaFree(b);");
        class("cudaMalloc(&b, 4)", "pool::give_back(b);");
    }

    #[test]
    fn using_a_member_does_not_hand_it_on() {
        let class = |second: &str, used: &str, end: &str| {
            cuda(&format!(
                "struct Grid {{ float *a, *b; void open() {{ cudaMalloc(&a, 4); {second}; }}
                float *step(int n) {{ {used}; }} void close(int n) {{ cudaFree(a); {end}; }} }};"
            ))
            .check(&RESOURCE_LEAK)
        };
        class("«cudaMalloc(&b, 4)»", "smooth(a, b, n); return b", "");
        class("cudaMalloc(&b, 4)", "give_back(b)", "");
        class("cudaMalloc(&b, 4)", "a = b", "");
        class("cudaMalloc(&b, 4)", "", "give_back(b, n)");
        class("cudaMalloc(&b, 4)", "return b", "cudaFree(step(0))");
    }

    #[test]
    fn a_table_in_a_member_holds_its_handles() {
        let class = |make: &str, end: &str| {
            cuda(&format!(
                "struct Pool {{ cudaStream_t *all; int n;
                Pool() {{ all = new cudaStream_t[n]; for (int i = 0; i < n; i++) {make}; }}
                ~Pool() {{ {end} delete[] all; }} }};"
            ))
            .check(&RESOURCE_LEAK)
        };
        class("«cudaStreamCreate(&all[i])»", "");
        class("cudaStreamCreate(&all[i])", "while (n--) cudaStreamDestroy(all[n]);");
    }

    #[test]
    fn a_base_s_destructor_releases_the_base_s_fields() {
        let check = |make: &str, end: &str| {
            cuda(&format!(
                "struct Base {{ float *a, *c; ~Base() {{ cudaFree(c); {end} }} }};
                struct Grid : Base {{ float *b; Grid() {{ {make}; cudaMalloc(&b, 4); }} ~Grid() {{ cudaFree(b); }} }};"
            ))
            .check(&RESOURCE_LEAK)
        };
        check("cudaMalloc(&a, 4)", "cudaFree(a);");
        check("«cudaMalloc(&a, 4)»", "");
        cuda("struct Base { float *a; ~Base(); };
            struct Grid : Base { float *b; Grid() { cudaMalloc(&a, 4); cudaMalloc(&b, 4); } ~Grid() { cudaFree(b); } };")
        .with_neighbour(&cuda("struct Base { float *a; ~Base(); }; Base::~Base() { cudaFree(a); }"))
        .check(&RESOURCE_LEAK);
    }

    #[test]
    fn the_last_exit_has_to_release_too() {
        let start = "cudaStream_t s; «cudaStreamCreate(&s)»;
            if (cudaStreamSynchronize(s)) { cudaStreamDestroy(s); return 1; }";
        check(&format!("{start} k<<<1, 1, 0, s>>>(0);"));
        check(&format!("{start} return 0;"));
        check(&format!("{} cudaStreamDestroy(s); return 0;", start.replace(['«', '»'], "")));
    }

    #[test]
    fn a_description_owns_nothing() {
        let describe =
            "cudaResourceDesc d; d.res.linear.devPtr = p; cudaCreateTextureObject(&t, &d, 0, 0);";
        let used = format!("cudaTextureObject_t t; {describe} cudaDestroyTextureObject(t);");
        check(&format!("«cudaMalloc(&p, 4)»; {used}"));
        check(&format!("cudaMalloc(&p, 4); {used} cudaFree(p);"));
        check_with("cudaTextureObject_t t;", &format!("cudaMalloc(&p, 4); {describe}"));
    }

    #[test]
    fn a_smart_pointer_that_lets_go_frees_nothing() {
        let check = |body: &str| {
            sycl(&format!("struct Free; std::tuple<std::unique_ptr<int, Free>, int> make(sycl::queue &q);
                void f(sycl::queue &q) {{ auto made = make(q); auto owner = std::move(std::get<0>(made)); {body} }}"))
            .check(&RESOURCE_LEAK)
        };
        check("const int *p = owner.get(); use(p); «owner.release()»;");
        check("int *p = owner.get(); adopt(p); owner.release();");
        check("adopt(owner.release());");
    }

    #[test]
    fn a_sparse_library_only_borrows_its_workspace() {
        cuda("void f() { void *p; «cudaMalloc(&p, 64)»; cusparseDcsrgemm2(p); }")
            .check(&RESOURCE_LEAK);
        cuda("void f() { void *p; cudaMalloc(&p, 64); cusparseCsrSetPointers(p); }")
            .check(&RESOURCE_LEAK);
    }

    #[test]
    fn a_member_that_kernels_get_through_a_symbol_is_still_owed() {
        let check = |allocates: &str, releases: &str| {
            cuda(&format!(
                "__constant__ float *table;
                class Solver {{ float *data, *work; public:
                    Solver() {{ cudaMalloc(&work, 64); {allocates}; cudaMemcpyToSymbol(table, &data, sizeof data); }}
                    ~Solver() {{ cudaFree(work); {releases} }} }};"
            ))
            .check(&RESOURCE_LEAK)
        };
        check("«cudaMalloc(&data, 64)»", "");
        check("cudaMalloc(&data, 64)", "cudaFree(data);");
    }

    #[test]
    fn a_function_that_resizes_a_member_releases_it_first() {
        let check = |resize: &str| {
            cuda(&format!(
                "struct Grid {{ float *a, *b; size_t size; bool is_new; void clear();
                    ~Grid() {{ cudaFree(a); cudaFree(b); }} void resize(size_t n) {{ {resize} }} }};"
            ))
            .check(&RESOURCE_LEAK)
        };
        check("if (n <= size) return; «cudaMalloc(&a, n)»; size = n;");
        check("if (size < n) { size = 2 * n; «cudaMalloc(&a, size)»; }");
        check("cudaFree(a); cudaMalloc(&a, n); «cudaMalloc(&b, n)»;");
        check("if (n <= size) return; cudaFree(a); cudaMalloc(&a, n); size = n;");
        check("if (n <= size) return; clear(); cudaMalloc(&a, n); size = n;");
        check("cudaFree(a); cudaMalloc(&a, n); if (!b) cudaMalloc(&b, 4);");
        check("cudaFree(a); cudaMalloc(&a, n); if (is_new) cudaMalloc(&b, 4);");
        check("cudaMalloc(&a, n); cudaMalloc(&b, n); size = n;");
        check("if (size) throw 1; cudaFree(a); cudaMalloc(&a, n); cudaMalloc(&b, n); size = n;");
        check("cudaMalloc(&b, n); if (cudaMalloc(&a, n)) { cudaFree(a); }");
    }

    #[test]
    fn a_member_with_a_clean_up_of_its_own_is_released_between_calls() {
        cuda(
            "struct Level { float *a, *b; void end() { cudaFree(b); }
                void start(int n) { cudaFree(a); cudaMalloc(&a, n); cudaMalloc(&b, n); } };",
        )
        .check(&RESOURCE_LEAK);
    }

    #[test]
    fn a_goto_may_skip_a_release() {
        let start = "cudaMalloc(&r, 4); if (flag) goto out;";
        check(&format!("«cudaMalloc(&p, 4)»; {start} cudaFree(p); out: cudaFree(r); return 0;"));
        check(&format!("cudaMalloc(&p, 4); {start} out: cudaFree(p); cudaFree(r); return 0;"));
        check(&format!(
            "cudaMalloc(&p, 4); {start} cudaFree(p); p = 0; out: if (p) cudaFree(p); cudaFree(r); return 0;"
        ));
        check("if (cudaMalloc(&p, 4)) goto out; cudaFree(p); out: return 0;");
        check("cudaMalloc(&p, 4); if (cudaMemset(p, 0, 4)) goto out; cudaFree(p); out: return 0;");
    }

    #[test]
    fn swapped_handles_are_still_owed() {
        let check = |body: &str| {
            crate::testing::cuda(&format!("void run(int n) {{ cudaStream_t a, b; {body} }}"))
                .check(&RESOURCE_LEAK)
        };
        check(
            "«cudaStreamCreate(&a)»; cudaStreamCreate(&b); std::swap(a, b); cudaStreamDestroy(a);",
        );
        check(
            "cudaStreamCreate(&a); cudaStreamCreate(&b); for (int i = 0; i < n; i++) std::swap(a, b); cudaStreamDestroy(a); cudaStreamDestroy(b);",
        );
    }
}
