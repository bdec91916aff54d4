use super::sides::device_code;
use crate::{Check, Context};
use gpulint_base::{Finding, Language, declare_rule, feature};
use gpulint_model::{BinaryOp, Expr, ExprKind, Type};

declare_rule! {
    /// An OpenCL vector is combined with a scalar that would lose precision.
    ///
    /// A scalar is widened to a vector only if its type ranks no higher than the vector's elements.
    /// So `float4 * 0.5` does not build on a device that has `double`, and `int4 * 0.5f` builds on
    /// none.
    ///
    /// ## Example
    ///
    /// ```opencl
    /// kernel void halve(global float4 *values) {
    ///     values[get_global_id(0)] *= 0.5;
    /// }
    /// ```
    ///
    /// ## Remedy
    ///
    /// Give the scalar the type of the elements, or convert the vector.
    ///
    /// ```opencl
    /// kernel void halve(global float4 *values) {
    ///     values[get_global_id(0)] *= 0.5f;
    /// }
    /// ```
    const RULE = ("vector-operand-type", "language", Error) rejected by AnyCompiler;
}

pub const CHECK: Check = Check { rules: &[RULE], run };

fn run(context: &Context, findings: &mut Vec<Finding>) {
    let narrows_constants = context.has_flag("single-precision-constant");
    for body in device_code(context, Language::OpenCl) {
        for (vector, scalar) in body.exprs.iter().filter_map(|expr| mismatch(expr)) {
            let is_double = *vector.ty.scalar() == Type::FLOAT;
            findings.extend(context.on_each_device(|target| {
                if is_double
                    && (narrows_constants || target.is_some_and(|it| it.lacks(feature::FP64)))
                {
                    return None;
                }
                let name = |ty| context.model.type_name(ty);
                let message = format!(
                    "`{}` is a `{}`, which cannot be combined with a `{}`",
                    context.quote(scalar.span),
                    name(&scalar.ty),
                    name(&vector.ty)
                );
                let help =
                    format!("make it a `{}`, or convert the vector", name(vector.ty.scalar()));
                Some(context.finding(&RULE, scalar.span, message).with_help(help))
            }));
        }
    }
}

/// The vector and the scalar.
fn mismatch(expr: &Expr) -> Option<(&Expr, &Expr)> {
    let (ExprKind::Binary(op, left, right) | ExprKind::Assign(Some(op), left, right)) = &expr.kind
    else {
        return None;
    };
    let outranks = |&(vector, scalar): &(&Expr, &Expr)| match (&vector.ty, &scalar.ty) {
        (Type::Vector(element, _), Type::Float(_)) => {
            element.as_int().is_some() || **element == Type::FLOAT && scalar.ty == Type::DOUBLE
        }
        _ => false,
    };
    let pairs = [(&**left, &**right), (&**right, &**left)];
    pairs.into_iter().find(outranks).filter(|_| *op != BinaryOp::Comma)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::devices::device;
    use crate::testing::opencl;

    #[test]
    fn a_scalar_may_not_outrank_the_elements() {
        opencl("void f(float4 v, int2 n) { v = «0.5» * v + 1; n *= «2.0f»; v = v * 0.5f + v.x * 1.0f; v = 0.5; }")
            .check(&RULE);
    }

    #[test]
    fn a_literal_is_a_float_where_there_is_no_double() {
        opencl("void f(float4 v) { v *= 0.5; }").with_target(device("t", &[])).check(&RULE);
    }
}
