use crate::{Check, Context};
use gpulint_base::{Finding, Language, declare_rule};
use gpulint_model::{BinaryOp, Expr, ExprKind, Type};

declare_rule! {
    /// OpenCL's vector literal is written in CUDA or SYCL.
    ///
    /// In C++, `(float4)(a, b, c, d)` casts a comma expression, whose value is `d`. CUDA refuses
    /// the cast. SYCL builds it, and fills every lane with `d`.
    ///
    /// ## Example
    ///
    /// ```cuda
    /// __global__ void fill(float4 *values) {
    ///     values[threadIdx.x] = (float4)(0.0f, 1.0f, 2.0f, 3.0f);
    /// }
    /// ```
    ///
    /// ## Remedy
    ///
    /// Call `make_float4` in CUDA, and the constructor in SYCL.
    ///
    /// ```cuda
    /// __global__ void fill(float4 *values) {
    ///     values[threadIdx.x] = make_float4(0.0f, 1.0f, 2.0f, 3.0f);
    /// }
    /// ```
    const RULE = ("vector-literal-in-cpp", "language", Error);
}

pub const CHECK: Check = Check { rules: &[RULE], run };

fn run(context: &Context, findings: &mut Vec<Finding>) {
    if !context.is(Language::Cuda) && !context.is(Language::Sycl) {
        return;
    }
    for expr in context.live().all().flat_map(|body| &body.exprs).filter(|it| is_literal(it)) {
        let name = context.model.type_name(&expr.ty);
        let message =
            format!("this casts a comma expression to `{name}`, which keeps only the last value");
        let maker = if context.is(Language::Cuda) { "make_" } else { "sycl::" };
        findings.push(
            context
                .finding(&RULE, expr.span, message)
                .with_help(format!("write `{maker}{name}(...)`")),
        );
    }
}

fn is_literal(expr: &Expr) -> bool {
    let ExprKind::Cast { operand, .. } = &expr.kind else { return false };
    matches!(expr.ty, Type::Vector(..))
        && matches!(operand.kind, ExprKind::Binary(BinaryOp::Comma, ..))
        && operand.ty.is_arithmetic()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::devices::{cuda_program, sycl_task};

    #[test]
    fn only_the_cast_is_reported() {
        cuda_program(
            "",
            "float2 a = «(float2)(1, 2)», b = {1, 2}, c = float2{1, 2}, d = make_float2(1, 2);",
            "",
        )
        .check(&RULE);
        sycl_task("", "auto a = «(sycl::int2)(1, 2)», b = sycl::int2(1, 2), c = (sycl::int2)(1);")
            .check(&RULE);
    }
}
