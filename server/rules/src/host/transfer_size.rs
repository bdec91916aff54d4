use super::with_allocation;
use crate::Context;
use gpulint_base::{Finding, declare_rule};
use gpulint_flow::host::{Allocation, SizeProblem};
use gpulint_model::{Expr, Span};

declare_rule! {
    /// The size of a copy or an allocation does not fit its memory.
    ///
    /// `cudaMalloc`, `cudaMemcpy`, `queue::memcpy` and OpenCL's buffers count bytes. Given a number
    /// of elements, or `sizeof` a pointer or a smaller type, they handle only the start of the data.
    /// SYCL's `copy` and `fill` count elements, and overrun when they are given bytes.
    ///
    /// ## Example
    ///
    /// ```cuda
    /// void upload(const float *values, int count) {
    ///     float *data;
    ///     cudaMalloc(&data, count * sizeof(float));
    ///     cudaMemcpy(data, values, count, cudaMemcpyHostToDevice);
    /// }
    /// ```
    ///
    /// ## Remedy
    ///
    /// Multiply the count by the size of an element.
    ///
    /// ```cuda
    /// void upload(const float *values, int count) {
    ///     float *data;
    ///     cudaMalloc(&data, count * sizeof(float));
    ///     cudaMemcpy(data, values, count * sizeof(float), cudaMemcpyHostToDevice);
    ///     cudaFree(data);
    /// }
    /// ```
    pub const TRANSFER_SIZE = ("transfer-size", "host", Warning);
}

/// What is said of a size that is larger than its memory, and the help.
pub const PAST_THE_END: (&str, &str) = (
    "runs past the end of the memory",
    "give the size that was allocated, and check whether this call counts bytes or elements",
);

pub fn finding(
    context: &Context,
    size: &Expr,
    problem: SizeProblem,
    allocation: &Allocation,
) -> Finding {
    let counts = |span, element: u64| {
        let message = format!(
            "`{}` counts elements of {element} bytes, and a size in bytes is needed here",
            context.quote(span)
        );
        context
            .finding(&TRANSFER_SIZE, span, message)
            .with_help("multiply it by `sizeof` the element")
    };
    let (text, help) = match problem {
        SizeProblem::CountInCopy(element) => {
            return with_allocation(context, counts(size.span, element), allocation);
        }
        SizeProblem::CountInAllocation(element) => {
            return counts(allocation.size_span, element)
                .with_related(context.locate(size.span), "this many bytes are copied");
        }
        SizeProblem::SmallElements { given, needed } => {
            let message = format!(
                "this allocates {given} bytes for each element, but an element takes {needed}"
            );
            let finding = match given {
                1 => counts(allocation.size_span, needed),
                _ => context
                    .finding(&TRANSFER_SIZE, allocation.size_span, message)
                    .with_help("use `sizeof` the element's own type"),
            };
            return finding.with_related(context.locate(size.span), "this many elements are used");
        }
        SizeProblem::PartsInCopy { given, needed } => {
            let message = format!(
                "this copies {given} bytes for each element, but an element takes {needed}"
            );
            let finding = context.finding(&TRANSFER_SIZE, size.span, message);
            return with_allocation(context, finding, allocation)
                .with_help("use `sizeof` the element's own type");
        }
        SizeProblem::SizeOfPointer => (
            "is the size of a pointer, and not of the memory that it points at",
            "give the number of elements times `sizeof` the element, in bytes",
        ),
        SizeProblem::SwappedWithValue => {
            ("is given as the size, so nothing is set", "give the value first, and then the size")
        }
        SizeProblem::LargerThanAllocation => PAST_THE_END,
    };
    let finding = context.finding(
        &TRANSFER_SIZE,
        size.span,
        format!("`{}` {text}", context.quote(size.span)),
    );
    with_allocation(context, finding, allocation).with_help(help)
}

pub fn of_holder(context: &Context, at: Span, is_container: bool) -> Finding {
    let (holder, help) = match is_container {
        true => ("container", "pass its `data()`"),
        false => ("pointer", "remove the `&`"),
    };
    let message = format!(
        "`{}` is the address of the {holder} itself, and the copy runs past its end",
        context.quote(at)
    );
    context.finding(&TRANSFER_SIZE, at, message).with_help(help)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{cuda, opencl_host, sycl};

    fn check(body: &str) {
        cuda(&format!("void run(float *h, int n) {{ float *d; {body} }}")).check(&TRANSFER_SIZE);
    }

    #[test]
    fn a_vector_is_not_copied_by_the_size_of_its_part() {
        let check = |source: &str, size: &str| {
            check(&format!(
                "float2 *v, *w = get(); cudaMalloc(&v, n * sizeof(float2)); cudaMemcpy(v, {source}, {size}, cudaMemcpyDefault);"
            ))
        };
        check("w", "«n * sizeof(float)»");
        check("w", "2 * n * sizeof(float)");
        check("h", "n * sizeof(float)");
    }

    #[test]
    fn a_fill_s_value_comes_before_its_size() {
        for arguments in ["n * sizeof(int), «0»", "0, n * sizeof(int)"] {
            crate::testing::cuda(&format!("void f(int n) {{ int *p; cudaMalloc(&p, n * sizeof(int)); cudaMemset(p, {arguments}); }}"))
                .check(&TRANSFER_SIZE);
        }
    }

    #[test]
    fn a_count_is_told_from_bytes_by_the_other_call() {
        check("cudaMalloc(&d, sizeof(float) * n); cudaMemset(d, 0, «n»);");
        check("cudaMalloc(&d, «n»); cudaMemcpy(d, h, n * sizeof(float), cudaMemcpyHostToDevice);");
        check(
            "std::vector<float> v(n); cudaMemcpy(h, v.data(), «v.size()», cudaMemcpyHostToDevice);",
        );
        check(
            "cudaMalloc(&d, n * sizeof(float)); cudaMemcpy(d, h, «sizeof(d)», cudaMemcpyHostToDevice);",
        );
        sycl("void f(sycl::queue &q, float *h, int n) { auto d = sycl::malloc_device<float>(n, q); q.memcpy(d, h, «n»); q.copy(h, d, «n * sizeof(float)»); }")
            .check(&TRANSFER_SIZE);
    }

    #[test]
    fn sizes_that_agree_or_take_a_part_are_clean() {
        check("cudaMalloc(&d, n); cudaMemcpy(d, h, n, cudaMemcpyHostToDevice);");
        check(
            "size_t bytes = n * sizeof(float); cudaMalloc(&d, 4 * bytes); cudaMemcpy(d, h, bytes, cudaMemcpyHostToDevice);",
        );
        check("cudaMalloc(&d, 4 * sizeof(float)); cudaMemcpy(h, d, 4, cudaMemcpyDeviceToHost);");
    }

    #[test]
    fn a_bound_on_the_index_shows_a_count() {
        check("cudaMallocManaged(&d, «n»); for (int i = 0; i < n; i++) d[i] = 0;");
        check("cudaMallocManaged(&d, n); for (int i = 0; i < n / 4; i++) d[i] = 0;");
        check("cudaMallocManaged(&d, n); n /= 4; for (int i = 0; i < n; i++) d[i] = 0;");
        let launched = |size: &str| {
            cuda(&format!("__global__ void k(float *p, int count) {{ int i = threadIdx.x; if (i < count) p[i] = 0; }}
            void run(int n) {{ float *d; cudaMalloc(&d, {size}); k<<<1, 64>>>(d, n); }}")).check(&TRANSFER_SIZE)
        };
        launched("«n»");
        launched("«n * sizeof(short)»");
        launched("n * 4");
        sycl("void f(sycl::queue &q, int n) {
            auto *bytes = (float *)sycl::malloc_shared(«n», q), *typed = sycl::malloc_shared<float>(n, q);
            q.parallel_for(sycl::range<1>(n), [=](sycl::id<1> i) { bytes[i] = typed[i]; });
        }").check(&TRANSFER_SIZE);
    }

    #[test]
    fn a_variable_holds_no_more_than_its_own_bytes() {
        let down = |to: &str, size: &str| {
            check(&format!(
                "cudaMalloc(&d, n * sizeof(float)); float one; std::vector<float> v(n); cudaMemcpy({to}, {size}, cudaMemcpyDeviceToHost);"
            ))
        };
        down("&one, d", "«sizeof(double)»");
        down("&one, d", "sizeof(float)");
        down("h, «&d»", "n * sizeof(float)");
        down("«&v», d", "v.size() * sizeof(float)");
        check(
            "float **all; cudaMalloc(&all, 8); cudaMemcpy(&h, all, sizeof(h), cudaMemcpyDeviceToHost);",
        );
        cuda("__constant__ float taps[4]; void f(float *h) { cudaMemcpyToSymbol(taps, h, «20»); cudaMemcpyToSymbol(taps, h, 16); }").check(&TRANSFER_SIZE);
    }

    #[test]
    fn an_array_parameter_has_the_size_of_a_pointer() {
        let check = |size: &str| {
            cuda(&format!("void f(float h[], float *d) {{ cudaMemcpy(d, h, {size}, cudaMemcpyHostToDevice); }}")).check(&TRANSFER_SIZE)
        };
        check("«sizeof(h)»");
        check("sizeof(*h)");
    }

    #[test]
    fn the_cpp_interface_counts_bytes_too() {
        let check = |size: &str| {
            opencl_host(&format!("void f(cl::Context c, cl::CommandQueue q, float *h, int n) {{
            cl::Buffer b(c, CL_MEM_READ_WRITE, n * sizeof(float)); q.enqueueReadBuffer(b, CL_TRUE, 0, {size}, h); }}"), "").check(&TRANSFER_SIZE)
        };
        check("«n»");
        check("n * sizeof(float)");
    }

    #[test]
    fn a_pitched_copy_has_its_width_in_bytes() {
        let copy = |width: &str| {
            check(&format!(
                "size_t pitch; cudaMallocPitch(&d, &pitch, n * sizeof(float), 8);
            cudaMemcpy2D(d, pitch, h, n * sizeof(float), {width}, 8, cudaMemcpyHostToDevice);"
            ))
        };
        copy("«n»");
        copy("n * sizeof(float)");
    }

    #[test]
    fn every_dimension_of_a_new_array_counts() {
        let copy = "float (*a)[8] = new float[4][8]; cudaMemcpy(h, a,";
        check(&format!("{copy} 32 * sizeof(float), cudaMemcpyHostToDevice);"));
        check(&format!("{copy} «33 * sizeof(float)», cudaMemcpyHostToDevice);"));
    }

    #[test]
    fn a_count_may_be_a_field() {
        let check = |size: &str| {
            crate::testing::cuda(&format!(
                "struct Plan {{ int bins; }}; void f(const Plan *plan) {{
                    int *p; cudaMalloc(&p, plan->bins * sizeof(int)); cudaMemset(p, 0, {size}); }}"
            ))
            .check(&TRANSFER_SIZE)
        };
        check("«plan->bins»");
        check("plan->bins * sizeof(int)");
    }

    #[test]
    fn a_few_bytes_that_split_an_element_are_a_count() {
        let check = |count: u32, size: &str| {
            crate::testing::cuda(&format!(
                "void f() {{ float *p; cudaMalloc(&p, {count} * sizeof(float)); cudaMemset(p, 0, {size}); }}"
            ))
            .check(&TRANSFER_SIZE)
        };
        check(6, "«6»");
        check(4, "4");
    }
}
