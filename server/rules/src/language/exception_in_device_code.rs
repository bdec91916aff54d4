use super::sides::cpp_device_code;
use crate::{Check, Context};
use gpulint_base::{Finding, declare_rule};
use gpulint_model::{ExprKind, Span, StmtKind};

declare_rule! {
    /// Device code throws or catches an exception.
    ///
    /// Neither CUDA nor SYCL has exceptions on the device, in a kernel or in anything that it
    /// calls.
    ///
    /// ## Example
    ///
    /// ```sycl
    /// #include <sycl/sycl.hpp>
    ///
    /// void run(sycl::queue queue, int *out) {
    ///     queue.single_task([=] { if (*out < 0) throw 1; }).wait();
    /// }
    /// ```
    ///
    /// ## Remedy
    ///
    /// Store a flag that the host reads afterwards, or use `assert`.
    ///
    /// ```sycl
    /// #include <sycl/sycl.hpp>
    ///
    /// void run(sycl::queue queue, int *out, bool *failed) {
    ///     queue.single_task([=] { *failed = *out < 0; }).wait();
    /// }
    /// ```
    const RULE = ("exception-in-device-code", "language", Error) rejected by AnyCompiler;
}

pub const CHECK: Check = Check { rules: &[RULE], run };

fn run(context: &Context, findings: &mut Vec<Finding>) {
    for body in cpp_device_code(context) {
        let throws = body.exprs.iter().filter(|it| matches!(it.kind, ExprKind::Throw(_)));
        let tries = body.stmts.iter().filter(|it| matches!(it.kind, StmtKind::Try { .. }));
        let keywords =
            tries.map(|stmt| Span { end: stmt.span.start + "try".len() as u32, ..stmt.span });
        findings.extend(throws.map(|expr| expr.span).chain(keywords).min().map(|span| {
            let message = "device code cannot throw or catch exceptions";
            context
                .finding_in(&RULE, body.id, span, message)
                .with_help("store a flag for the host to read, or use `assert`")
        }));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::devices::{cuda_program, sycl_task};

    #[test]
    fn helpers_count_and_host_code_does_not() {
        sycl_task(
            "void f() { «throw 1;» } void host() { throw 1; }",
            "«try» { f(); } catch (...) {}",
        )
        .check(&RULE);
        cuda_program("", "«throw 1;»", "throw 1;").check(&RULE);
    }

    #[test]
    fn a_branch_that_may_be_discarded_is_clean() {
        sycl_task("template <class T> void f(T) { if constexpr (unknown<T>) throw 1; }", "f(p);")
            .check(&RULE);
    }
}
