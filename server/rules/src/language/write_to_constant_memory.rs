use crate::spaces::space_of;
use crate::{Check, Context};
use gpulint_base::{Finding, Language, RejectedBy, declare_rule};
use gpulint_model::{AddressSpace, Expr, ExprKind, UnaryOp};

declare_rule! {
    /// Device code writes to constant memory.
    ///
    /// `constant` and `__constant__` data can be changed only from the host.
    ///
    /// ## Example
    ///
    /// ```opencl
    /// kernel void clear(constant int *values) {
    ///     values[get_global_id(0)] = 0;
    /// }
    /// ```
    ///
    /// ## Remedy
    ///
    /// Keep what a kernel changes in global memory.
    ///
    /// ```opencl
    /// kernel void clear(global int *values) {
    ///     values[get_global_id(0)] = 0;
    /// }
    /// ```
    const RULE = ("write-to-constant-memory", "language", Error);
}

pub const CHECK: Check = Check { rules: &[RULE], run };

fn run(context: &Context, findings: &mut Vec<Finding>) {
    for body in context.live().on_device() {
        let mut targets = body.exprs.iter().filter_map(|expr| written(expr));
        let Some(target) =
            targets.find(|it| space_of(context.model, it) == Some(AddressSpace::Constant))
        else {
            continue;
        };
        let message = format!(
            "`{}` is in constant memory, which is read-only on the device",
            context.quote(target.span)
        );
        findings.push(
            context
                .finding_in(&RULE, body.id, target.span, message)
                .with_rejection(context.is(Language::OpenCl).then_some(RejectedBy::AnyCompiler))
                .with_help("keep it in global memory"),
        );
    }
}

fn written(expr: &Expr) -> Option<&Expr> {
    use UnaryOp::{PostDecrement, PostIncrement, PreDecrement, PreIncrement};
    match &expr.kind {
        ExprKind::Assign(_, target, _)
        | ExprKind::Unary(PreIncrement | PreDecrement | PostIncrement | PostDecrement, target) => {
            Some(target)
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::devices::cuda_program;
    use crate::testing::opencl;

    #[test]
    fn the_data_is_read_only_and_the_pointer_is_not() {
        opencl("kernel void k(constant int2 *p) { p++; p = p + 1; «(p + 1)->x»++; }").check(&RULE);
        let before = "__constant__ int table[2]; __constant__ int *buffer;";
        cuda_program(before, "buffer[0] = 1; «table[0]» += 1;", "").check(&RULE);
    }
}
