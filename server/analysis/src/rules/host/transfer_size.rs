use super::with_allocation;
use crate::flow::host::{Allocation, SizeProblem};
use crate::model::Expr;
use crate::rules::Context;
use gpulint_base::{Finding, declare_rule};

declare_rule! {
    /// The size of a copy or an allocation does not fit its memory.
    ///
    /// `cudaMalloc`, `cudaMemcpy`, `queue::memcpy` and OpenCL's buffers count bytes. Given a number
    /// of elements, or the size of a pointer, they handle only the start of the data. SYCL's `copy`
    /// and `fill` count elements, and overrun when they are given bytes.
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
    /// }
    /// ```
    pub const TRANSFER_SIZE = ("transfer-size", "host", Warning);
}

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
        SizeProblem::SizeOfPointer => (
            "is the size of a pointer, and not of the memory that it points at",
            "give the number of elements times `sizeof` the element, in bytes",
        ),
        SizeProblem::LargerThanAllocation => (
            "runs past the end of the memory",
            "give the size that was allocated, and check whether this call counts bytes or elements",
        ),
    };
    let finding = context.finding(
        &TRANSFER_SIZE,
        size.span,
        format!("`{}` {text}", context.quote(size.span)),
    );
    with_allocation(context, finding, allocation).with_help(help)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::testing::{cuda, sycl};

    fn check(body: &str) {
        cuda(&format!("void run(float *h, int n) {{ float *d; {body} }}")).check(&TRANSFER_SIZE);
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
    fn every_dimension_of_a_new_array_counts() {
        let copy = "float (*a)[8] = new float[4][8]; cudaMemcpy(h, a,";
        check(&format!("{copy} 32 * sizeof(float), cudaMemcpyHostToDevice);"));
        check(&format!("{copy} «33 * sizeof(float)», cudaMemcpyHostToDevice);"));
    }
}
