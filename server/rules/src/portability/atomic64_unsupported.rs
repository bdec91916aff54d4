use super::builtins::Atomic;
use super::queries::code_run_without;
use crate::{Check, Context};
use gpulint_base::{Finding, Language, declare_rule, feature};
use gpulint_library::ClassTraits;
use gpulint_model::{Expr, Model};

declare_rule! {
    /// A kernel does a 64-bit atomic operation on a target that has none.
    ///
    /// An OpenCL program needs `cl_khr_int64_base_atomics` to build. A SYCL kernel with an
    /// `atomic_ref` to a 64-bit type needs `aspect::atomic64`, and throws when it is submitted
    /// without.
    ///
    /// ## Example
    ///
    /// ```opencl --target intel-hsw
    /// #pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
    ///
    /// kernel void count(global ulong *total) {
    ///     atom_inc(total);
    /// }
    /// ```
    ///
    /// ## Remedy
    ///
    /// Count in 32 bits, or keep one sum for each work-group and add them up afterwards.
    ///
    /// ```opencl --target intel-hsw
    /// kernel void count(global uint *total) {
    ///     atomic_inc(total);
    /// }
    /// ```
    const RULE = ("atomic64-unsupported", "portability", Error) rejected by OwnCompiler;
}

pub const CHECK: Check = Check { rules: &[RULE], run };

fn run(context: &Context, findings: &mut Vec<Finding>) {
    let targets = context.targets_lacking(feature::ATOMIC64);
    if targets.is_empty() || context.is(Language::Cuda) {
        return;
    }
    for body in code_run_without(context, feature::ATOMIC64) {
        let mut wide = body.exprs.iter().filter(|expr| is_wide(context.model, expr));
        let Some(expr) = wide.next() else { continue };
        let message = "this is a 64-bit atomic operation, which {targets} cannot do";
        let finding = context.finding_in(&RULE, body.id, expr.span, message);
        let finding = finding.with_repeats(wide.map(|other| context.locate(other.span)));
        let finding = match expr.as_call().and_then(|call| Atomic::of(call)?.wide_extension()) {
            Some(extension) => finding
                .with_help(format!("use 32 bits, or put it under `#ifdef {extension}`"))
                .with_fix(context.guard_fix(body.function, &format!("defined({extension})"))),
            None => finding.with_help("use 32 bits, or choose another kernel for this device"),
        };
        findings.push(finding.with_targets(targets.iter().copied()));
    }
}

fn is_wide(model: &Model, expr: &Expr) -> bool {
    if let Some(reference) =
        expr.ty.as_library().filter(|_| expr.ty.is_class(ClassTraits::ATOMIC_REFERENCE))
    {
        return reference.type_argument(0).and_then(|ty| model.size_of(ty)) == Some(8);
    }
    let Some(call) = expr.as_call().filter(|it| it.is_atomic()) else {
        return false;
    };
    let object = call.arguments.first().and_then(|it| it.ty.pointee());
    object.is_some_and(|it| it.is_class(ClassTraits::WIDE_ATOMIC))
        || Atomic::of(call).is_some_and(|atomic| atomic.wide_extension().is_some())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::devices::{device, sycl_task};
    use crate::testing::opencl;

    #[test]
    fn the_width_of_the_operand_decides() {
        let code = "kernel void k(global long *p, global int *q) { atom_inc(q); «atom_inc(p)»; }";
        opencl(code).with_target(device("t", &[])).fix(&RULE);
        let alias =
            "template <class T> using ref = sycl::atomic_ref<T, sycl::memory_order::relaxed,
            sycl::memory_scope::device>;";
        let body = "ref<int>(*p).fetch_add(1); ref<long> sum«(*(long *)p)»; sum.fetch_add(1);";
        sycl_task(alias, body).with_target(device("t", &[])).check(&RULE);
        sycl_task(alias, "«ref<long>(*(long *)p) += 1»;")
            .with_target(device("t", &[]))
            .check(&RULE);
    }
}
