use super::with_allocation;
use crate::Context;
use gpulint_base::{Finding, Language, declare_rule};
use gpulint_flow::host::{Allocation, HostAccess, Memory};
use gpulint_model::Span;

declare_rule! {
    /// The host reads, writes or frees memory that a kernel or a copy may still be using.
    ///
    /// Launches, SYCL's commands and `cudaMemcpyAsync` return before their work is done, also on an
    /// in-order queue. Until the host has waited, it may read old values, or change or free memory
    /// that the GPU still uses. The time between two CUDA events is not known before then either.
    ///
    /// ## Example
    ///
    /// ```sycl
    /// #include <sycl/sycl.hpp>
    /// int answer(sycl::queue &queue) {
    ///     int *result = sycl::malloc_shared<int>(1, queue);
    ///     queue.single_task([=] { *result = 42; });
    ///     return *result;
    /// }
    /// ```
    ///
    /// ## Remedy
    ///
    /// Wait for the event or the queue, or synchronise the stream or the device.
    ///
    /// ```sycl
    /// #include <sycl/sycl.hpp>
    /// int answer(sycl::queue &queue) {
    ///     int *result = sycl::malloc_shared<int>(1, queue);
    ///     queue.single_task([=] { *result = 42; }).wait();
    ///     int value = *result;
    ///     sycl::free(result, queue);
    ///     return value;
    /// }
    /// ```
    pub const MISSING_HOST_SYNC = ("missing-host-sync", "synchronization", Warning);
}

declare_rule! {
    /// Two CUDA streams, or two commands on an out-of-order SYCL queue, race on the same memory.
    ///
    /// A SYCL queue may run its commands in any order, unless it is created with `in_order`. The
    /// runtime orders commands that use the same buffer, but not those that use the same USM
    /// pointer.
    ///
    /// Between CUDA streams, a race is reported only if one of the two commands copies the whole
    /// allocation, since two kernels may use different parts of it. A non-blocking stream does not
    /// synchronise with the default stream. If the stream comes from an unknown caller, gpulint
    /// assumes that it may be non-blocking.
    ///
    /// ## Example
    ///
    /// ```sycl
    /// #include <sycl/sycl.hpp>
    /// void run(const int *values) {
    ///     sycl::queue queue;
    ///     int *data = sycl::malloc_device<int>(1, queue);
    ///     queue.memcpy(data, values, sizeof(int));
    ///     queue.single_task([=] { *data += 1; }).wait();
    /// }
    /// ```
    ///
    /// ## Remedy
    ///
    /// Pass the first command's event to the second, or use an in-order queue.
    ///
    /// ```sycl
    /// #include <sycl/sycl.hpp>
    /// void run(const int *values) {
    ///     sycl::queue queue;
    ///     int *data = sycl::malloc_device<int>(1, queue);
    ///     sycl::event copied = queue.memcpy(data, values, sizeof(int));
    ///     queue.single_task(copied, [=] { *data += 1; }).wait();
    ///     sycl::free(data, queue);
    /// }
    /// ```
    pub const QUEUE_RACE = ("queue-race", "synchronization", Warning);
}

pub fn on_host(
    context: &Context,
    at: Span,
    access: HostAccess,
    pending: Span,
    is_buffer: bool,
    allocation: &Allocation,
) -> Finding {
    let verb = match access {
        HostAccess::Read => "reads",
        HostAccess::Write => "writes",
        HostAccess::Free => "frees",
    };
    let message = format!(
        "the host {verb} this memory without waiting for the asynchronous work that uses it"
    );
    let help = match context.model.language {
        _ if is_buffer => {
            "a buffer owns it until it is destroyed: end the buffer's scope first, or use a `sycl::host_accessor`"
        }
        Language::Cuda if allocation.memory == Memory::Host => {
            "synchronize the stream first. Discrete GPUs finish a copy to pageable memory before the call returns, but CUDA does not promise it, and systems such as Grace Hopper, whose GPU reaches that memory, need not"
        }
        Language::Cuda | Language::Hip => {
            "call `cudaDeviceSynchronize` or `cudaStreamSynchronize` first"
        }
        Language::Sycl => "call `wait()` on the command's event or on the queue first",
        Language::OpenCl | Language::OpenClHost => {
            "make the transfer blocking, or call `clFinish` first"
        }
    };
    let finding = context
        .finding(&MISSING_HOST_SYNC, at, message)
        .with_related(context.locate(pending), "this may not have finished");
    with_allocation(context, finding, allocation).with_help(help)
}

pub fn timed_early(context: &Context, at: Span, recorded: Span) -> Finding {
    let message = "nothing waits for the last event, so this fails while the work before it runs";
    context
        .finding(&MISSING_HOST_SYNC, at, message)
        .with_related(context.locate(recorded), "it is recorded here")
        .with_help("call `cudaEventSynchronize` on it first")
}

pub fn out_of_scope(context: &Context, at: Span, allocation: &Allocation) -> Finding {
    let message = format!(
        "this may still be using {} when its scope ends, as nothing waits for it",
        allocation.source
    );
    with_allocation(context, context.finding(&MISSING_HOST_SYNC, at, message), allocation)
        .with_help("wait for it before the end of the block")
}

pub fn on_queue(
    context: &Context,
    [at, earlier, queue]: [Span; 3],
    is_across: bool,
    has_default: bool,
    allocation: &Allocation,
) -> Finding {
    let (message, cause, help) = match context.is(Language::Cuda) {
        false if is_across => (
            "race between queues: this does not wait for an earlier command on another queue that uses the same memory",
            "this queue runs independently",
            "use one queue for both, or make this depend on the earlier command's event",
        ),
        true if has_default => (
            "race between streams: this does not wait for earlier work that uses the same memory, as only one of the two is on the default stream",
            "the default stream does not wait for this one if it is non-blocking",
            "use one stream for both",
        ),
        true => (
            "race between streams: this does not wait for earlier work on another stream that uses the same memory",
            "this stream runs independently",
            "use one stream for both, or order them with `cudaStreamWaitEvent`",
        ),
        false => (
            "race on an out-of-order queue: this command does not wait for an earlier one that uses the same memory",
            "this queue is not `in_order`",
            "make it depend on the earlier command's event, or build the queue with `sycl::property::queue::in_order`",
        ),
    };
    let other = match at == earlier {
        true => "this may still be running from the loop's previous iteration",
        false => "this may run later, or at the same time",
    };
    let finding = context
        .finding(&QUEUE_RACE, at, message)
        .with_related(context.locate(earlier), other)
        .with_related(context.locate(queue), cause);
    with_allocation(context, finding, allocation).with_help(help)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reduction_into_a_member_has_to_be_waited_for() {
        let check = |wait: &str, result: &str| {
            crate::testing::sycl(&format!(
                "struct Sum {{ sycl::queue q; float *total;
                    sycl::event start(float *p) {{ return q.parallel_for(sycl::range<1>(64), sycl::reduction(total, sycl::plus<>()),
                        [=](sycl::id<1> i, auto &sum) {{ sum.combine(p[i]); }}); }}
                    float get(float *p) {{ start(p){wait}; return {result}; }} }};"
            ))
            .check(&MISSING_HOST_SYNC)
        };
        check("", "«*total»");
        check(".wait()", "*total");
    }

    #[test]
    fn a_member_is_followed_to_what_it_points_at() {
        crate::testing::sycl(
            "struct Sum { sycl::queue q; float *total;
                float get() { float *p = total; q.single_task([=] { *p = 1; }); return «*total»; } };",
        )
        .check(&MISSING_HOST_SYNC);
    }
    use crate::testing::{Snippet, cuda, opencl_host, sycl};

    fn host(queue: &str, body: &str) -> Snippet {
        let body = body.replace("FILL", "sycl::range<1>(4), [=](sycl::id<1> i) { p[i] = 1; }");
        sycl(&format!(
            "int f() {{ sycl::queue q{queue}; int h[4], *p = sycl::malloc_shared<int>(4, q); {body} }}"
        ))
    }

    #[test]
    fn an_event_is_timed_only_after_a_wait() {
        let check = |between: &str, timing: &str| {
            crate::testing::cuda(&format!(
                "__global__ void k(int *p) {{ *p = 1; }} void finish();
                void run() {{ int *p, h; cudaMalloc(&p, 4); cudaEvent_t a, b; cudaEventCreate(&a); cudaEventCreate(&b);
                    cudaEventRecord(a); k<<<1, 1>>>(p); cudaEventRecord(b); {between} float ms; {timing}(&ms, a, b); }}"
            ))
            .check(&MISSING_HOST_SYNC)
        };
        for no_wait in ["", "cudaEventSynchronize(a);"] {
            check(no_wait, "«cudaEventElapsedTime»");
        }
        for wait in [
            "cudaEventSynchronize(b);",
            "cudaDeviceSynchronize();",
            "cudaStreamSynchronize(0);",
            "cudaMemcpy(&h, p, 4, cudaMemcpyDeviceToHost);",
            "cudaFree(p);",
            "while (cudaEventQuery(b)) {}",
            "finish();",
        ] {
            check(wait, "cudaEventElapsedTime");
        }
    }

    #[test]
    fn the_host_has_to_wait() {
        let check =
            |body| host("{sycl::property::queue::in_order()}", body).check(&MISSING_HOST_SYNC);
        check("q.parallel_for(FILL); return «p[0]»;");
        check("q.submit([&](sycl::handler &c) { c.parallel_for(FILL); }); «sycl::free»(p, q);");
        check("auto e = q.parallel_for(FILL); q.memcpy(h, p, 16); e.wait(); return «h[0]»;");
        check("q.parallel_for(FILL); q.memcpy(h, p, 16).wait(); return p[0] + h[0];");
        check("q.parallel_for(FILL); finish(q); return p[0];");
        check("q.memcpy(p, h, 16); int first = h[0]; q.wait(); return first;");
    }

    #[test]
    fn a_helper_s_work_ends_with_the_buffer_that_it_was_given() {
        let check = |parameter: &str, inside: &str, after: &str| {
            let helper = format!(
                "void fill(sycl::queue &q, sycl::buffer<int> {parameter}) {{ q.submit([&](sycl::handler &c) {{
                    auto a = b.get_access<sycl::access::mode::write>(c); c.single_task([=] {{ a[0] = 1; }}); }}); }}"
            );
            crate::testing::sycl(&format!(
                "{helper} int f() {{ sycl::queue q; int h[4]; {{ sycl::buffer<int> b(h, 4); fill(q, b); {inside} }} {after} }}"
            ))
.check(&MISSING_HOST_SYNC)
        };
        check("&b", "", "return h[0];");
        check("b", "", "return h[0];");
        check("&b", "return «h[0]»;", "");
    }

    #[test]
    fn a_buffer_owns_its_memory_until_it_is_destroyed() {
        let work = |mode| {
            format!(
                "sycl::buffer b(h, sycl::range<1>(4)); q.submit([&](sycl::handler &c) {{
            sycl::accessor a(b, c, sycl::{mode}); c.single_task([=] {{ a[0]; }}); }});"
            )
        };
        host("", &format!("{} q.wait(); return «h[0]»;", work("write_only")))
            .check(&MISSING_HOST_SYNC);
        host("", &format!("{{ {} }} return h[0];", work("write_only"))).check(&MISSING_HOST_SYNC);
        host("", &format!("{} return h[0];", work("read_only"))).check(&MISSING_HOST_SYNC);
    }

    #[test]
    fn an_opencl_read_that_does_not_block_needs_a_wait() {
        let check = |rest: &str| {
            let text = format!(
                "int f() {{ int h[4]; clEnqueueReadBuffer(q, m, CL_FALSE, 0, 16, h, 0, 0, 0); {rest} }}"
            );
            opencl_host(&text, "").check(&MISSING_HOST_SYNC)
        };
        check("return «h[0]»;");
        check("clFinish(q); return h[0];");
        check("clWaitForEvents(1, &done); return h[0];");
    }

    #[test]
    fn managed_memory_needs_a_synchronisation_too() {
        let check = |rest: &str| {
            cuda(&format!("__global__ void k(int *p) {{ *p = 1; }} int f() {{ int *p; cudaMallocManaged(&p, 4); k<<<1, 1>>>(p); {rest} }}")).check(&MISSING_HOST_SYNC)
        };
        check("cudaGetLastError(); return «*p»;");
        check("cudaDeviceSynchronize(); return *p;");
    }

    #[test]
    fn a_local_variable_is_memory_too() {
        let check = |body: &str| {
            sycl(&format!("int f(sycl::queue &q, int *d) {{ int r; {body} }}"))
                .check(&MISSING_HOST_SYNC)
        };
        check("q.memcpy(&r, d, 4); return «r»;");
        check("q.memcpy(&r, d, 4).wait(); return r;");
        check("std::vector<int> v(4); q.«memcpy»(d, v.data(), 16); return 0;");
        check("{ int h[4]; q.«memcpy»(d, h, 16); } q.wait(); return 0;");
        check("static int h[4]; q.memcpy(d, h, 16); return 0;");
        let work = |mode: &str| {
            format!("sycl::buffer<int> b(&r, 1); q.submit([&](sycl::handler &c) {{
            auto a = b.get_access<sycl::access::mode::{mode}>(c); c.single_task([=] {{ a[0]; }}); }});")
        };
        check(&format!("{} q.wait(); return «r»;", work("write")));
        check(&format!("{} return r;", work("read")));
        sycl("std::vector<int> f(sycl::queue &q, int *d) { std::vector<int> v(4); q.memcpy(v.data(), d, 16); return v; }").check(&MISSING_HOST_SYNC);
    }

    #[test]
    fn an_opencl_write_that_does_not_block_keeps_its_source() {
        let check = |size: &str, rest: &str| {
            opencl_host(&format!("void f(int n) {{ char *h = (char *)malloc(2 * n); clEnqueueWriteBuffer(q, m, CL_FALSE, 0, {size}, h, 0, 0, 0); {rest} }}"), "").check(&MISSING_HOST_SYNC)
        };
        check("2 * n", "«free»(h);");
        check("2 * n", "clFinish(q); free(h);");
        check("n", "h[n] = 0;");
    }

    fn on_streams(body: &str) -> Snippet {
        let body = body
            .replace("UP", "n, cudaMemcpyHostToDevice")
            .replace("DOWN", "n, cudaMemcpyDeviceToHost");
        cuda(&format!(
            "__global__ void k(char *p) {{ *p = 1; }}
            void f(int n, cudaEvent_t e) {{
                cudaStream_t a, b; cudaStreamCreate(&a); cudaStreamCreate(&b);
                char *h, *d; cudaMallocHost(&h, n); cudaMalloc(&d, n); {body}
            }}"
        ))
    }

    #[test]
    fn a_wait_for_one_stream_leaves_the_others() {
        let check = |body| on_streams(body).check(&MISSING_HOST_SYNC);
        check("cudaMemcpyAsync(h, d, DOWN, a); cudaStreamSynchronize(b); n = «*h»;");
        check("cudaMemcpyAsync(h, d, DOWN, a); cudaStreamSynchronize(a); n = *h;");
        check("cudaMemcpyAsync(h, d, DOWN); cudaStreamSynchronize(b); n = *h;");
        check("cudaMemcpyAsync(d, h, UP, a); n = *h; «*h» = 0;");
    }

    #[test]
    fn streams_are_ordered_by_events_and_by_the_default_stream() {
        let check = |rest: &str| {
            on_streams(&format!("cudaMemcpyAsync(d, h, UP, a); {rest}")).check(&QUEUE_RACE)
        };
        check("«k<<<1, 1, 0, b>>>(d)»;");
        check("k<<<1, 1, 0, a>>>(d); k<<<1, 1>>>(d); k<<<1, 1, 0, b>>>(d);");
        check("cudaEventRecord(e, a); cudaStreamWaitEvent(b, e); k<<<1, 1, 0, b>>>(d);");
        on_streams("k<<<1, 1, 0, a>>>(d); k<<<1, 1, 0, b>>>(d);").check(&QUEUE_RACE);
    }

    #[test]
    fn an_update_in_a_loop_races_with_its_next_iteration() {
        let check = |body: &str| {
            let body = body.replace("STEP", "4, [=](sycl::id<1> i) { p[i] += 1; }");
            host("", &format!("sycl::event e; for (int s = 0; s < 4; s++) {{ {body} }} q.wait();"))
                .check(&QUEUE_RACE)
        };
        check("q.«parallel_for»(STEP);");
        check("q.parallel_for(STEP).wait();");
        check("q.wait(); q.parallel_for(STEP);");
        check("e = q.parallel_for(4, e, [=](sycl::id<1> i) { p[i] += 1; });");
        check("q.single_task([=] { p[s] += 1; });");
        check("q.parallel_for(FILL);");
        host(
            "",
            "int *r = sycl::malloc_shared<int>(4, q); for (int s = 0; s < 4; s++) {
            q.«parallel_for»(4, [=](sycl::id<1> i) { r[i] = p[i]; }); std::swap(p, r); }",
        )
        .check(&QUEUE_RACE);
    }

    #[test]
    fn two_queues_do_not_wait_for_each_other() {
        let check = |rest: &str| {
            host(
                "{sycl::property::queue::in_order()}",
                &format!("sycl::queue other; auto e = q.memset(p, 0, 16); {rest}"),
            )
            .check(&QUEUE_RACE)
        };
        check("other.«parallel_for»(FILL);");
        check("e.wait(); other.parallel_for(FILL);");
    }

    #[test]
    fn a_reduction_writes_its_result() {
        let reduce =
            "q.parallel_for(4, sycl::reduction(p, sycl::plus<>()), [=](sycl::id<1>, auto &sum) {})";
        host("", &format!("{reduce}; return «*p»;")).check(&MISSING_HOST_SYNC);
        host("", &format!("{reduce}.wait(); return *p;")).check(&MISSING_HOST_SYNC);
    }

    #[test]
    fn events_are_followed_through_a_vector() {
        let check = |second: &str, last: &str| {
            host(
                "",
                &format!(
                    "std::vector<sycl::event> all; all.push_back(q.memset(h, 0, 16));
            {second}(q.memset(p, 0, 16)); q.{last}(h, p, 16, all).wait();"
                ),
            )
            .check(&QUEUE_RACE)
        };
        check("all.push_back", "memcpy");
        check("", "«memcpy»");
    }

    #[test]
    fn only_an_out_of_order_queue_needs_dependencies() {
        host("", "q.parallel_for(FILL); q.«memcpy»(h, p, 16).wait();").check(&QUEUE_RACE);
        host("(sycl::gpu_selector_v)", "q.memset(p, 0, 16); q.«parallel_for»(FILL);")
            .check(&QUEUE_RACE);
        host("", "auto e = q.parallel_for(FILL); q.memcpy(h, p, 16, e);").check(&QUEUE_RACE);
        host("", "auto e = q.memset(p, 0, 16); q.submit([&](auto &c) { c.depends_on({e}); c.parallel_for(FILL); });").check(&QUEUE_RACE);
        host(
            "(sycl::gpu_selector_v, {sycl::property::queue::in_order{}})",
            "q.memset(p, 0, 16); q.parallel_for(FILL);",
        )
        .check(&QUEUE_RACE);
        host("(device, properties)", "q.memset(p, 0, 16); q.parallel_for(FILL);")
            .check(&QUEUE_RACE);
    }

    #[test]
    fn only_a_call_that_may_wait_counts_as_a_wait() {
        let program = |between: &str, read: &str| {
            let code = format!(
                "__global__ void k(int *p) {{ *p = 1; }}
                int f(int n) {{ int *p; cudaMallocManaged(&p, 4); k<<<1, 1>>>(p); {between}; return {read}; }}"
            );
            crate::testing::cuda(&code).check(&MISSING_HOST_SYNC)
        };
        for call in
            ["cudaGetDevice(&n)", "cudaSetDevice(0)", "int *q; cudaMalloc(&q, 4)", "clock()"]
        {
            program(call, "«*p»");
        }
        for call in ["cudaDeviceSynchronize()", "cudaEventSynchronize(0)", "cudaHelper()"] {
            program(call, "*p");
        }
    }

    fn check_download(body: &str) {
        cuda(&format!(
            "const char *describe(int); void finish(const char *);
            int f(const int *d, int n, bool flag, cudaStream_t s) {{ int h[4]; {} }}",
            body.replace("COPY", "cudaMemcpyAsync(h, d, 16, cudaMemcpyDeviceToHost, s)")
        ))
        .check(&MISSING_HOST_SYNC);
    }

    #[test]
    fn a_method_is_read_wherever_its_class_is() {
        let body =
            "(int *d) { int h; cudaMemcpyAsync(&h, d, 4, cudaMemcpyDeviceToHost); return «h»; }";
        cuda(&format!("int Unseen::get{body}")).check(&MISSING_HOST_SYNC);
        cuda(&format!("template <class T> int Unseen<T>::get{body}")).check(&MISSING_HOST_SYNC);
        cuda(&format!(
            "struct Outer {{ struct Inner {{ int get(int *); }}; }}; int Outer::Inner::get{body}"
        ))
        .check(&MISSING_HOST_SYNC);
    }

    #[test]
    fn a_check_of_a_status_waits_for_nothing() {
        check_download("CHECK(COPY, __LINE__); return «h[0]»;");
        check_download("int status = COPY; puts(describe(status)); return «h[0]»;");
        check_download("CHECK(COPY, s); return h[0];");
        check_download("COPY; finish(\"copy\"); return h[0];");
    }

    #[test]
    fn work_that_a_branch_starts_needs_a_wait_too() {
        check_download("if (n > 0) COPY; return «h[0]»;");
        check_download("if (flag) COPY; if (flag) cudaStreamSynchronize(s); return h[0];");
        check_download("if (flag) COPY; if (!flag) n = h[0]; return n;");
        check_download("if (flag) COPY; if (flag) return 0; return h[0];");
        check_download("if (flag) COPY; return flag ? 0 : h[0];");
    }

    #[test]
    fn memory_from_a_caller_or_a_field_is_followed() {
        let check = |body: &str| {
            sycl(&format!("struct Job {{ int *data; sycl::event done; }};
                void f(sycl::queue &q, int *p, Job *job, std::vector<sycl::event> &first) {{ {body} }}"))
            .check(&MISSING_HOST_SYNC)
        };
        check(
            "q.submit([&](sycl::handler &h) { h.depends_on(first); h.single_task([=] { *p = 1; }); }); «*p» += 1;",
        );
        check("job->done = q.memset(job->data, 0, 4); «sycl::free»(job->data, q);");
        check("job->done = q.memset(job->data, 0, 4); job->done.wait(); sycl::free(job->data, q);");
        check("q.submit([&](sycl::handler &h) { h.host_task([=] { native(p); }); }); «p[0]» = 1;");
        check("int n = 0; q.«submit»([&](sycl::handler &h) { h.host_task([&] { use(n); }); });");
        check("std::vector<int> v(4); auto e = q.memcpy(p, v.data(), 16);
            q.submit([&](sycl::handler &h) { h.depends_on(e); h.host_task([kept = std::move(v)] {}); });");
    }

    #[test]
    fn a_destructor_may_free_or_wait() {
        let check = |destructor: &str| {
            sycl(&format!(
                "struct Scratch {{ sycl::queue &q; int *p;
                    Scratch(sycl::queue &q) : q(q), p(sycl::malloc_device<int>(4, q)) {{}}
                    ~Scratch() {{ {destructor} }} }};
                void f(sycl::queue &q) {{ Scratch s(q); q.memset(s.p, 0, 16); }}"
            ))
            .check(&MISSING_HOST_SYNC)
        };
        check("«sycl::free»(p, q);");
        check("q.wait(); sycl::free(p, q);");
    }

    #[test]
    fn the_next_turn_of_a_loop_may_not_refill_what_is_in_flight() {
        let check = |turn: &str| {
            on_streams(&format!("for (int i = 0; i < n; i++) {{ {turn} }}"))
                .check(&MISSING_HOST_SYNC)
        };
        check("«*h» = i; cudaMemcpyAsync(d, h, UP, a);");
        check("*h = i; cudaMemcpyAsync(d, h, UP, a); cudaStreamSynchronize(a);");
        check("if (i) cudaStreamSynchronize(a); *h = i; cudaMemcpyAsync(d, h, UP, a);");
        check("if (!i) *h = i; cudaMemcpyAsync(d, h, UP, a);");
    }

    #[test]
    fn a_copy_to_pageable_memory_is_not_promised_to_block() {
        let found =
            on_streams("char c; cudaMemcpyAsync(&c, d, 1, cudaMemcpyDeviceToHost, a); n = «c»;")
                .check(&MISSING_HOST_SYNC);
        assert!(found[0].help.as_ref().unwrap().contains("does not promise"));
    }

    #[test]
    fn the_default_stream_does_not_wait_for_a_non_blocking_one() {
        let check = |body: &str| {
            cuda(&format!("__global__ void k(int *p) {{ *p += 1; }} void f(int *d, int *h, cudaStream_t given) {{
                cudaStream_t own, plain; cudaStreamCreate(&plain);
                cudaStreamCreateWithFlags(&own, cudaStreamNonBlocking); {body} }}"))
            .check(&QUEUE_RACE)
        };
        check("cudaMemsetAsync(d, 0, 4, given); «k<<<1, 1>>>(d)»;");
        check("k<<<1, 1, 0, own>>>(d); «cudaMemcpy»(h, d, 4, cudaMemcpyDeviceToHost);");
        check("k<<<1, 1, 0, plain>>>(d); cudaMemcpy(h, d, 4, cudaMemcpyDeviceToHost);");
        check("k<<<1, 1, 0, own>>>(d); cudaStreamSynchronize(own); k<<<1, 1>>>(d);");
    }

    #[test]
    fn opencl_maps_and_small_writes_are_in_flight_too() {
        let check = |body: &str| {
            opencl_host(&format!("void f(int n) {{ {body} }}"), "").check(&MISSING_HOST_SYNC)
        };
        check("«clEnqueueWriteBuffer»(q, m, CL_FALSE, 0, 4, &n, 0, 0, 0);");
        check("int *p = (int *)clEnqueueMapBuffer(q, m, CL_FALSE, 0, 0, 4, 0, 0, 0, 0); n = «*p»;");
        check("int *p = (int *)clEnqueueMapBuffer(q, m, CL_TRUE, 0, 0, 4, 0, 0, 0, 0); n = *p;");
    }

    #[test]
    fn streams_are_known_in_fields_and_in_arrays() {
        let check = |body: &str| {
            cuda(&format!("__global__ void k(int *p) {{ *p += 1; }} struct Pipe {{ cudaStream_t in, all[2];
                Pipe() {{ cudaStreamCreate(&in); for (int i = 0; i < 2; i++) cudaStreamCreate(&all[i]); }}
                void run(int *d, int *h, int n) {{ {body} }} }};"))
            .check(&QUEUE_RACE)
        };
        let after = |stream: &str, rest: &str| {
            check(&format!("cudaMemcpyAsync(d, h, n, cudaMemcpyHostToDevice, {stream}); {rest}"))
        };
        after("in", "«k<<<1, 1, 0, all[0]>>>(d)»;");
        after("all[0]", "«k<<<1, 1, 0, all[1]>>>(d)»;");
        after("all[1]", "k<<<1, 1, 0, all[1]>>>(d);");
        after("all[n]", "k<<<1, 1, 0, all[1]>>>(d);");
        after("in", "cudaStreamSynchronize(in); k<<<1, 1, 0, all[1]>>>(d);");
    }

    #[test]
    fn an_element_that_a_wrapper_returns_is_used_by_its_caller() {
        let program = |usage: &str| {
            crate::testing::cuda(&format!(
                "struct Mirror {{
                    float *host, *device;
                    void download(cudaStream_t s) {{ cudaMemcpyAsync(host, device, 64, cudaMemcpyDeviceToHost, s); }}
                    float &operator[](int at) {{ return host[at]; }}
                    const float &operator[](int at) const {{ return host[at]; }}
                }};
                float *run(Mirror &m, cudaStream_t s, float *out) {{ m.download(s); {usage} }}"
            ))
            .check(&MISSING_HOST_SYNC)
        };
        program("*out = «m[0]»; return out;");
        program("return &m[0];");
    }

    fn check_streams(body: &str, rule: &gpulint_base::RuleInfo) {
        crate::testing::cuda(&format!(
            "struct Row {{ float cells[64]; }}; __global__ void k(int *p) {{ p[threadIdx.x] += 1; }}
            void f(const Row *rows, Row *batch) {{
                int *d, *h; cudaMalloc(&d, 256); cudaMallocHost(&h, 256);
                cudaStream_t a, b; cudaStreamCreate(&a); cudaStreamCreate(&b);
                cudaEvent_t e; cudaEventCreate(&e); {body} }}"
        ))
        .check(rule);
    }

    const DOWNLOAD: &str = "cudaMemcpyAsync(h, d, 256, cudaMemcpyDeviceToHost, a);";

    #[test]
    fn a_loop_s_condition_is_read_after_its_body() {
        let check = |body: String| check_streams(&body, &MISSING_HOST_SYNC);
        check(format!("do {{ {DOWNLOAD} }} while («*h»);"));
        check(format!("while («*h») {{ {DOWNLOAD} }}"));
        check(format!("do {{ {DOWNLOAD} cudaStreamSynchronize(a); }} while (*h);"));
    }

    #[test]
    fn an_event_covers_only_the_work_before_it_in_its_stream() {
        let check = |before: &str, after: &str, read: &str| {
            let body =
                format!("{before} {DOWNLOAD} {after} cudaEventSynchronize(e); int x = {read};");
            check_streams(&body, &MISSING_HOST_SYNC)
        };
        check("", "cudaEventRecord(e, a);", "*h");
        check("", "cudaEventRecord(e);", "*h");
        check("cudaEventRecord(e, a);", "", "«*h»");
        check("", "cudaEventRecord(e, b);", "«*h»");
        check("cudaEventRecord(e, a);", "record_again(e);", "*h");
    }

    #[test]
    fn only_the_stream_that_waits_for_an_event_follows_it() {
        let check = |waiter: &str, launch: &str| {
            let body = format!(
                "cudaMemcpyAsync(d, h, 256, cudaMemcpyHostToDevice, a); cudaEventRecord(e, a);
                cudaStreamWaitEvent({waiter}, e, 0); {launch};"
            );
            check_streams(&body, &QUEUE_RACE)
        };
        check("b", "k<<<1, 64, 0, b>>>(d)");
        check("a", "«k<<<1, 64, 0, b>>>(d)»");
    }

    #[test]
    fn an_upload_s_destination_is_on_the_device() {
        check_streams(
            "for (int i = 0; i < 9; i++) { memcpy(«h», &rows[i], 256);
                cudaMemcpyAsync(batch + i, h, 256, cudaMemcpyHostToDevice, a); }",
            &MISSING_HOST_SYNC,
        );
    }

    #[test]
    fn a_reduction_and_a_list_of_events_may_be_objects() {
        let check = |body: &str, rule| {
            crate::testing::sycl(&format!(
                "void f() {{ sycl::queue q; float *p = sycl::malloc_shared<float>(1, q); {body} }}"
            ))
            .check(rule)
        };
        check(
            "auto sum = sycl::reduction(p, sycl::plus<>());
            q.parallel_for(sycl::range<1>(8), sum, [=](sycl::id<1>, auto &s) { s += 1; }); float x = «*p»;",
            &MISSING_HOST_SYNC,
        );
        for (events, submit) in [("idle, set", "submit"), ("idle, idle", "«submit»")] {
            let body = format!(
                "sycl::event idle = q.single_task([=] {{}}), set = q.single_task([=] {{ *p = 1; }});
                q.{submit}([&](sycl::handler &h) {{
                    h.depends_on(std::vector<sycl::event>{{{events}}}); h.single_task([=] {{ *p += 1; }}); }});"
            );
            check(&body, &QUEUE_RACE);
        }
    }

    #[test]
    fn each_object_of_a_class_has_its_own_stream() {
        let check = |awaited: &str, result: &str| {
            let snippet = crate::testing::cuda(&format!(
                "struct Stream {{ cudaStream_t s; Stream() {{ cudaStreamCreate(&s); }} ~Stream() {{ cudaStreamDestroy(s); }}
                    operator cudaStream_t() const {{ return s; }} void wait() {{ cudaStreamSynchronize(s); }} }};
                float get(float *d) {{ Stream a, b; float *h; cudaMallocHost(&h, 4);
                    cudaMemcpyAsync(h, d, 4, cudaMemcpyDeviceToHost, a); {awaited}.wait(); return {result}; }}"
            ));
            snippet.check(&MISSING_HOST_SYNC);
            snippet
        };
        check("b", "«*h»");
        check("a", "*h").check(&super::super::use_after_free::USE_AFTER_FREE);
    }
}
