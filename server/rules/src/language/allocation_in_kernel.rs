use super::containers::is_container;
use super::sides::cpp_device_code;
use crate::{Check, Context};
use gpulint_base::{Finding, Language, RejectedBy, declare_rule};
use gpulint_library::Traits;
use gpulint_model::{Expr, ExprKind, Model, Type};

declare_rule! {
    /// A SYCL kernel allocates or frees memory.
    ///
    /// There is no heap on the device, so `new`, `malloc` and containers such as `std::vector` do
    /// not build or do not link. Placement `new` is allowed. CUDA has a heap, but its kernels
    /// cannot make the standard containers either.
    ///
    /// ## Example
    ///
    /// ```sycl
    /// #include <sycl/sycl.hpp>
    ///
    /// void run(sycl::queue queue, int *out) {
    ///     queue.single_task([=] { int *scratch = new int[8]; *out = scratch[0]; }).wait();
    /// }
    /// ```
    ///
    /// ## Remedy
    ///
    /// Use an array of a fixed size, or allocate on the host and pass a pointer.
    ///
    /// ```sycl
    /// #include <sycl/sycl.hpp>
    ///
    /// void run(sycl::queue queue, int *out) {
    ///     queue.single_task([=] { int scratch[8] = {}; *out = scratch[0]; }).wait();
    /// }
    /// ```
    const RULE = ("allocation-in-kernel", "language", Error);
}

pub const CHECK: Check = Check { rules: &[RULE], run };

fn run(context: &Context, findings: &mut Vec<Finding>) {
    for body in cpp_device_code(context) {
        let direct = body.exprs.iter().filter(|_| context.is(Language::Sycl));
        let direct = direct.filter_map(|expr| Some((expr.span, allocator(context.model, expr)?)));
        let containers = body.locals().map(|id| &context.model[id]).filter_map(|variable| {
            let is_own = is_container(&variable.ty) && !matches!(variable.ty, Type::Reference(_));
            Some((variable.type_span, variable.ty.library_name().filter(|_| is_own)?))
        });
        findings.extend(direct.chain(containers).min().map(|(span, name)| {
            let message = format!(
                "`{name}` allocates or frees memory on the heap, which this kernel cannot do"
            );
            let help = "use an array of a fixed size, or allocate on the host and pass a pointer";
            // icpx leaves all but `new` to the linker.
            let is_rejected = name == "new" || context.is(Language::Cuda);
            let finding = context.finding_in(&RULE, body.id, span, message).with_help(help);
            finding.with_rejection(is_rejected.then_some(RejectedBy::AnyCompiler))
        }));
    }
}

fn allocator<'a>(model: &Model, expr: &'a Expr) -> Option<&'a str> {
    let is_on_heap =
        |pointer: &Expr| pointer.ty.pointee().is_some_and(|it| model.uses_default_allocator(it));
    match &expr.kind {
        ExprKind::New { is_placement: false, .. } => is_on_heap(expr).then_some("new"),
        ExprKind::Delete { operand, .. } => is_on_heap(operand).then_some("delete"),
        ExprKind::Call(call) => call.library_name().filter(|_| call.has(Traits::HEAP)),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::devices::{cuda_program, sycl_task};

    #[test]
    fn every_way_to_the_heap_counts_once_in_a_function() {
        sycl_task("", "int *a = «new int[2]»; delete[] a;").check(&RULE);
        sycl_task("", "void *a = «malloc(4)»;").check(&RULE);
        sycl_task("", "«std::vector<int>» v(2);").check(&RULE);
        sycl_task("", "new (p) int(1);").check(&RULE);
    }

    #[test]
    fn cuda_has_a_heap_but_no_containers() {
        cuda_program("", "delete new int; «std::string» s;", "").check(&RULE);
    }

    #[test]
    fn a_class_may_bring_its_own_allocator() {
        let pooled = "struct Pooled { static void *operator new(size_t) { return nullptr; }
            static void operator delete(void *) {} }; struct Node : Pooled {}; struct Plain {};";
        sycl_task(pooled, "delete new Pooled; delete new Node;").check(&RULE);
        sycl_task(pooled, "Plain *a = «new Plain»;").check(&RULE);
        sycl_task("void *operator new(size_t) { return nullptr; }", "new int;").check(&RULE);
    }
}
