//! Launches whose block is not the size that the kernel's CUB collectives are built for.

use super::traced::through_callers;
use crate::Context;
use crate::portability::{GROUP_SIZE_MISMATCH, group_size_mismatch, grouped};
use gpulint_base::{Finding, Severity};
use gpulint_flow::launch::LaunchContext;
use gpulint_library::ClassTraits;
use gpulint_model::{Call, FunctionId, Reach, Span};
use rustc_hash::FxHashMap;

struct Collective<'a> {
    class: &'a str,
    /// `None` where it is not known, or the call says how many threads take part.
    threads: Option<u64>,
    span: Span,
}

pub fn check(context: &Context, launches: &[LaunchContext], findings: &mut Vec<Finding>) {
    let mut by_kernel = FxHashMap::default();
    for launch in launches {
        let Some(kernel) = launch.called.kernel() else { continue };
        let used = by_kernel.entry(kernel).or_insert_with(|| collectives(context, kernel));
        findings.extend(mismatch(context, launch, used));
    }
}

fn mismatch(context: &Context, launch: &LaunchContext, used: &[Collective]) -> Option<Finding> {
    let mut axes = launch.constant_group_size()?.into_iter();
    let given = axes.try_fold(1u64, |all, axis| all.checked_mul(axis?))?;
    // A kernel that has several sizes chooses among them as it runs.
    used.iter().all(|it| it.threads.is_some_and(|it| it != given)).then_some(())?;
    let Collective { class, threads, span } = used.first()?;
    let message = format!(
        "this block has {} threads, but the kernel's `{class}` is built for {}, so its result is undefined",
        grouped(given),
        grouped((*threads)?)
    );
    let finding = Finding::new(&GROUP_SIZE_MISMATCH, launch.size_locations[1].clone(), message);
    let finding = group_size_mismatch::with_declaration(finding, context.locate(*span));
    Some(through_callers(finding, launch).with_severity(Severity::Warning))
}

fn collectives<'a>(context: &Context<'a>, kernel: FunctionId) -> Vec<Collective<'a>> {
    let (model, mut found) = (context.model, Vec::new());
    for function in model.reached_from([kernel]) {
        model.each_expr(function, |expr| {
            let call = expr.as_call().filter(|_| model.reach(function, expr.span) != Reach::Never);
            found.extend(call.and_then(collective));
        });
    }
    found
}

fn collective(call: &Call) -> Option<Collective<'_>> {
    let object = call.object.as_ref().filter(|it| it.ty.is_class(ClassTraits::COLLECTIVE))?;
    let class = object.ty.as_library()?;
    let is_partial = class.name == "cub::BlockReduce"
        && matches!((call.short_name(), call.arguments.len()), ("Sum", 2) | ("Reduce", 3));
    // The sizes along y and z follow the options.
    let y = if class.name == "cub::BlockRadixSort" { 8 } else { 3 };
    let size = |index: usize| match index < class.arguments.len() {
        true => u64::try_from(class.value_argument(index)?).ok(),
        false => (index > 1).then_some(1),
    };
    let threads = [1, y, y + 1].into_iter().try_fold(1u64, |all, it| all.checked_mul(size(it)?));
    Some(Collective {
        class: &class.name,
        threads: threads.filter(|_| !is_partial),
        span: object.span,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(sizes: &str, call: &str, block: &str) {
        crate::testing::cuda(&format!(
            "template <int N> __device__ float total(float v) {{
                using Reduce = cub::BlockReduce<float, {sizes}>;
                __shared__ typename Reduce::TempStorage storage;
                return Reduce(storage).{call};
            }}
            __global__ void k(float *p) {{ p[threadIdx.x] = total<128>(p[threadIdx.x]); }}
            void run(float *p) {{ int half = 64; k<<<1, {block}>>>(p); }}"
        ))
        .check(&GROUP_SIZE_MISMATCH);
    }

    #[test]
    fn the_block_has_the_size_of_the_collective() {
        check("N", "Sum(v)", "128");
        check("N", "Sum(v)", "«256»");
        check("N", "Reduce(v, cub::Max())", "«half»");
    }

    #[test]
    fn all_three_dimensions_count() {
        check("32, cub::BLOCK_REDUCE_RAKING, 4", "Sum(v)", "dim3(32, 4)");
        check("32, cub::BLOCK_REDUCE_RAKING, 4", "Sum(v)", "«32»");
    }

    #[test]
    fn a_reduction_may_name_fewer_threads() {
        check("N", "Sum(v, blockDim.x)", "half");
    }
}
