use super::with_allocation;
use crate::Context;
use gpulint_base::{Finding, Location, Severity, declare_rule};
use gpulint_flow::dataflow::contents::Contents;
use gpulint_flow::host::Allocation;
use gpulint_model::Span;

declare_rule! {
    /// A kernel adds to or reads device memory that nothing has written since it was allocated.
    ///
    /// No allocator clears memory. It is often zero at the start of a process, so a sum or a
    /// histogram can be right in a first call and wrong in the next. A plain read is only a note,
    /// since the kernel may never use what it reads.
    ///
    /// ## Example
    ///
    /// ```cuda
    /// __global__ void add(const int *values, int *sum) { atomicAdd(sum, values[threadIdx.x]); }
    /// int *total(const int *values) {
    ///     int *sum;
    ///     cudaMalloc(&sum, sizeof(int));
    ///     add<<<1, 256>>>(values, sum);
    ///     return sum;
    /// }
    /// ```
    ///
    /// ## Remedy
    ///
    /// Clear it, or copy its data in, before the launch.
    ///
    /// ```cuda
    /// __global__ void add(const int *values, int *sum) { atomicAdd(sum, values[threadIdx.x]); }
    /// int *total(const int *values) {
    ///     int *sum;
    ///     cudaMalloc(&sum, sizeof(int));
    ///     cudaMemset(sum, 0, sizeof(int));
    ///     add<<<1, 256>>>(values, sum);
    ///     return sum;
    /// }
    /// ```
    pub const UNINITIALIZED_DEVICE_MEMORY = ("uninitialized-device-memory", "memory", Warning);
}

/// `locate` places a span of the kernel, which may be in another file.
pub fn finding(
    context: &Context,
    at: Span,
    usage: Contents,
    allocation: &Allocation,
    locate: impl Fn(Span) -> Location,
) -> Option<Finding> {
    let (verb, inside, help) = match usage {
        Contents::Updates(inside) => ("accumulates into", inside, "clear it before the launch"),
        Contents::Reads(inside) => {
            ("reads", inside, "fill it, or copy its data in, before the launch")
        }
        Contents::MaySet | Contents::Ignores => return None,
    };
    let message = format!(
        "the kernel {verb} `{}`, which is uninitialized: {} does not clear memory",
        context.quote(at),
        allocation.source
    );
    let severity = if let Contents::Reads(_) = usage { Severity::Info } else { Severity::Warning };
    let finding =
        context.finding(&UNINITIALIZED_DEVICE_MEMORY, at, message).with_severity(severity);
    let finding = finding.with_related(locate(inside), "its old content is used here");
    Some(with_allocation(context, finding, allocation).with_help(help))
}

#[cfg(test)]
mod tests {
    use super::UNINITIALIZED_DEVICE_MEMORY as RULE;
    use crate::testing::{cuda, opencl_host, sycl};

    fn check(kernel: &str, between: &str, given: &str) {
        cuda(&format!(
            "__global__ void k(int *p, int n) {{ int t = threadIdx.x; {kernel} }}
            __global__ void zero(int *p) {{ p[threadIdx.x] = 0; }}
            struct Box {{ int *p; }}; void reset(Box box) {{ cudaMemset(box.p, 0, 4); }}
            int *make() {{ int *p; cudaMalloc(&p, 128); return p; }}
            void f(int *h, int n) {{ int *p = make(); {between} k<<<1, 32>>>({given}, n); }}"
        ))
        .check(&RULE);
    }

    #[test]
    fn a_kernel_that_only_updates_or_reads_needs_a_value() {
        for kernel in [
            "atomicAdd(p + t % 4, 1);",
            "if (t < n) p[t] += 1;",
            "int *q = p + t; ++*q;",
            "p[t] = p[t] + 1;",
            "printf(\"%d\", p[t]);",
        ] {
            check(kernel, "", "«p»");
        }
        for kernel in
            ["p[t] = 0; p[t] += 1;", "if (n) printf(\"%d\", p[t]);", "helper(p);", "helper(p[t]);"]
        {
            check(kernel, "", "p");
        }
    }

    #[test]
    fn anything_that_may_write_it_first_counts() {
        let check = |between, given| check("atomicAdd(p, 1);", between, given);
        for between in [
            "cudaMemset(p, 0, 128);",
            "if (n) cudaMemcpy(p, h, 128, cudaMemcpyHostToDevice);",
            "for (int i = 0; i < n; i++) zero<<<1, 32>>>(p);",
            "prepare(p);",
            "std::function<void()> clear = [&] { cudaMemset(p, 0, 128); }; clear();",
            "cudaMemset(n ? p : h, 0, 128);",
            "int *q = h; if (n) q = p; cudaMemset(q, 0, 128);",
            "Box box; box.p = p; reset(box);",
            "auto clear = [=] { cudaMemset(p, 0, 128); }; run(clear);",
        ] {
            check(between, "p");
        }
        check("cudaMemset(h, 0, 128); log(n);", "«p»");
    }

    #[test]
    fn sycl_and_opencl_allocate_garbage_too() {
        let usm = |first: &str, name: &str| {
            sycl(&format!("void f(sycl::queue &q) {{ int *p = sycl::malloc_shared<int>(1, q); {first}
                q.parallel_for(8, [=](sycl::id<1>) {{ sycl::atomic_ref<int> sum({name}[0]); sum += 1; }}).wait(); }}"))
            .check(&RULE)
        };
        usm("", "«p»");
        usm("*p = 0;", "p");
        let buffer = |first: &str, given: &str| {
            opencl_host(
                &format!("void f(int *h) {{ cl_kernel k = clCreateKernel(program, \"k\", 0);
                    cl_mem m = clCreateBuffer(c, 0, 4, 0, 0); clSetKernelArg(k, 0, 8, &{given}); {first}
                    clEnqueueTask(q, k, 0, 0, 0); }}"),
                "__kernel void k(__global int *p) { atomic_inc(p); }",
            )
            .check(&RULE)
        };
        buffer("", "«m»");
        buffer("clEnqueueFillBuffer(q, m, h, 4, 0, 4, 0, 0, 0);", "m");
    }

    #[test]
    fn an_empty_tensor_is_not_cleared() {
        let check = |made: &str, given: &str| {
            cuda(&format!("template <class T> __global__ void k(T *sum) {{ atomicAdd(sum, 1); }}
                void f(at::Tensor x) {{ auto out = {made}; TORCH_CHECK(out.numel());
                    AT_DISPATCH_FLOATING_TYPES(x.scalar_type(), \"k\", [&] {{ k<<<1, 32>>>({given}); }}); }}"))
            .check(&RULE)
        };
        check("at::empty_like(x)", "«out.data_ptr<scalar_t>()»");
        check("at::zeros_like(x)", "out.data_ptr<scalar_t>()");
        check("at::empty_like(x); out.zero_()", "out.data_ptr<scalar_t>()");
        check("at::empty_like(x); out.view({-1}).fill_(0)", "out.data_ptr<scalar_t>()");
    }

    #[test]
    fn a_read_may_be_of_an_earlier_turn_or_no_read_at_all() {
        cuda(
            "__device__ int &at(int *p, int i) { return p[i]; }
            __global__ void set(int *p) { at(p, threadIdx.x) = 0; }
            __global__ void get(int *p, int turn) { if (threadIdx.x < turn) printf(\"%d\", *p); }
            void f(int *p) { cudaMalloc(&p, 128);
                for (int i = 0; i < 4; i++) { get<<<1, 32>>>(p, i); set<<<1, 32>>>(p); } }",
        )
        .check(&RULE);
    }
}
