use super::with_allocation;
use crate::flow::host::Allocation;
use crate::model::Span;
use crate::rules::Context;
use gpulint_base::{Finding, Language, declare_rule};

declare_rule! {
    /// The host reads, writes or frees memory that a kernel or a copy may still be using.
    ///
    /// Launches, SYCL's commands and `cudaMemcpyAsync` return before their work is done, also on an
    /// in-order queue. Until the host has waited, it sees old values, or pulls the memory away.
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
    ///     return *result;
    /// }
    /// ```
    pub const MISSING_HOST_SYNC = ("missing-host-sync", "synchronization", Warning);
}

declare_rule! {
    /// Two commands on an out-of-order SYCL queue use the same memory, and nothing orders them.
    ///
    /// A queue runs its commands in any order unless it is built with `in_order`. Buffers order
    /// the commands that use them; pointers do not.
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
    /// }
    /// ```
    pub const QUEUE_RACE = ("queue-race", "synchronization", Warning);
}

pub fn on_host(
    context: &Context,
    at: Span,
    verb: &str,
    pending: Span,
    is_buffer: bool,
    allocation: &Allocation,
) -> Finding {
    let message = format!(
        "the host {verb} this memory without waiting for the asynchronous work that uses it"
    );
    let help = match context.unit.language {
        _ if is_buffer => {
            "a buffer owns it until it is destroyed: end the buffer's scope first, or use a `sycl::host_accessor`"
        }
        Language::Cuda => "call `cudaDeviceSynchronize` or `cudaStreamSynchronize` first",
        Language::Sycl => "call `wait()` on the command's event or on the queue first",
        Language::OpenCl | Language::OpenClHost => {
            "make the read blocking, or call `clFinish` first"
        }
    };
    let finding = context
        .finding(&MISSING_HOST_SYNC, at, message)
        .with_related(context.locate(pending), "this may not have finished");
    with_allocation(context, finding, allocation).with_help(help)
}

pub fn on_queue(
    context: &Context,
    [at, earlier, queue]: [Span; 3],
    allocation: &Allocation,
) -> Finding {
    let message = "race on an out-of-order queue: this command does not wait for an earlier one that uses the same memory";
    let finding = context
        .finding(&QUEUE_RACE, at, message)
        .with_related(context.locate(earlier), "this may run later, or at the same time")
        .with_related(context.locate(queue), "this queue is not `in_order`");
    with_allocation(context, finding, allocation)
        .with_help("make it depend on the earlier command's event, or build the queue with `sycl::property::queue::in_order`")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::testing::{Snippet, cuda, opencl_host, sycl};

    fn host(queue: &str, body: &str) -> Snippet {
        let body = body.replace("FILL", "sycl::range<1>(4), [=](sycl::id<1> i) { p[i] = 1; }");
        sycl(&format!(
            "int f() {{ sycl::queue q{queue}; int h[4], *p = sycl::malloc_shared<int>(4, q); {body} }}"
        ))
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
        check("q.memcpy(p, h, 16); return h[0];");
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
}
