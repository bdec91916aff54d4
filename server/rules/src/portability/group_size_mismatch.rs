use super::limits::{attribute_extent, grouped, least_total};
use crate::{Check, Context};
use gpulint_base::{Finding, Language, Location, declare_rule};
use gpulint_model::{Extent, Function, FunctionId, Span};

declare_rule! {
    /// A block or a work-group does not have the size that its kernel declares.
    ///
    /// `__launch_bounds__` and `max_work_group_size` promise the compiler a largest size, and
    /// `reqd_work_group_size` an exact one. A launch that breaks the promise fails.
    ///
    /// CUB's `BlockReduce`, `BlockScan` and `BlockRadixSort` take the block's size as a template
    /// argument. A launch with another size runs and gives wrong results, and is a warning.
    ///
    /// ## Example
    ///
    /// ```cuda
    /// __global__ void __launch_bounds__(256) fill(int *values) {
    ///     values[blockIdx.x * blockDim.x + threadIdx.x] = 1;
    /// }
    ///
    /// void run(int *values) {
    ///     fill<<<8, 512>>>(values);
    /// }
    /// ```
    ///
    /// ## Remedy
    ///
    /// Take both sizes from one constant.
    ///
    /// ```cuda
    /// __global__ void __launch_bounds__(256) fill(int *values) {
    ///     values[blockIdx.x * blockDim.x + threadIdx.x] = 1;
    /// }
    ///
    /// void run(int *values) {
    ///     fill<<<16, 256>>>(values);
    /// }
    /// ```
    pub const RULE = ("group-size-mismatch", "host", Error);
}

pub const CHECK: Check = Check { rules: &[RULE], run };

fn run(context: &Context, findings: &mut Vec<Finding>) {
    // The host compiler's view of an attribute does not count.
    if !context.audience.is_device {
        return;
    }
    for kernel in context.live().kernels() {
        let required =
            attribute_extent(context.model.language, kernel.function, "reqd_work_group_size");
        findings
            .extend(required.and_then(|it| over_bound(context, kernel.id, kernel.function, &it)));
    }
    for launch in context.live().launches() {
        if let (Some(kernel), Some(size)) = (launch.kernel, &launch.group_size) {
            let kernel = &context.model[kernel];
            let unequal = || {
                Some(report(
                    context,
                    launch.host,
                    size,
                    unequal(size.axes, context.model.language, kernel)?,
                ))
            };
            findings.extend(over_bound(context, launch.host, kernel, size).or_else(unequal));
        }
    }
}

pub fn bound_of(context: &Context, kernel: &Function) -> Option<(u64, Span)> {
    if let Some(bounds) = kernel.attribute("launch_bounds") {
        return Some((u64::try_from((*bounds.arguments.first()?)?).ok()?, bounds.span));
    }
    let mut names = ["max_work_group_size", "max_linear_work_group_size"].into_iter();
    let largest = names.find_map(|name| attribute_extent(context.model.language, kernel, name))?;
    Some((largest.total()?, largest.span))
}

fn over_bound(
    context: &Context,
    owner: FunctionId,
    kernel: &Function,
    size: &Extent,
) -> Option<Finding> {
    let (most, span) =
        bound_of(context, kernel).filter(|&(most, _)| most > 0 && least_total(size) > most)?;
    let (thread, group) = (context.terms().thread, context.terms().group);
    let message = format!(
        "this {group} has {} {thread}s, but `{}` declares at most {} with `{}`",
        grouped(least_total(size)),
        kernel.name,
        grouped(most),
        context.quote(span)
    );
    Some(report(context, owner, size, (message, span)))
}

/// What to say of a size that is not the one that its kernel requires, and where it requires it.
pub fn unequal(
    size: [Option<u64>; 3],
    language: Language,
    kernel: &Function,
) -> Option<(String, Span)> {
    let required = attribute_extent(language, kernel, "reqd_work_group_size")?;
    let mut pairs =
        size.into_iter().zip(required.axes).filter_map(|(given, wanted)| given.zip(wanted));
    let (given, wanted) = pairs.find(|(given, wanted)| given != wanted)?;
    let message = format!(
        "this work-group has a size of {given} where `reqd_work_group_size` requires {wanted}"
    );
    Some((message, required.span))
}

pub fn with_declaration(finding: Finding, declared: Location) -> Finding {
    finding.with_related(declared, "declared here").with_help("take both sizes from one constant")
}

fn report(
    context: &Context,
    owner: FunctionId,
    size: &Extent,
    (message, declared): (String, Span),
) -> Finding {
    with_declaration(context.finding_in(&RULE, owner, size.span, message), context.locate(declared))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{cuda, sycl};

    #[test]
    fn a_launch_stays_within_the_bounds_of_its_instance() {
        cuda("template <int N> __global__ void __launch_bounds__(N, 2) k() {}
            void run(int n) { k<256><<<1, «dim3(32, 16)»>>>(); k<512><<<1, 512>>>(); k<64><<<1, n>>>(); }")
        .check(&RULE);
    }

    #[test]
    fn a_required_size_is_exact_on_each_axis() {
        sycl(
            "void run(sycl::queue q) {
            auto k = [=](sycl::nd_item<2>) [[sycl::reqd_work_group_size(4, 16)]] {};
            q.parallel_for(sycl::nd_range<2>({64, 64}, {4, 16}), k);
            q.parallel_for(sycl::nd_range<2>({64, 64}, «{16, 4}»), k);
        }",
        )
        .check(&RULE);
    }
}
