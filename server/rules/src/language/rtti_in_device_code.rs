use super::sides::cpp_device_code;
use crate::{Check, Context};
use gpulint_base::{Finding, declare_rule};
use gpulint_model::{Expr, ExprKind};

declare_rule! {
    /// Device code uses `dynamic_cast` or `typeid`.
    ///
    /// Neither CUDA nor SYCL keeps run-time type information on the device.
    ///
    /// ## Example
    ///
    /// ```cuda
    /// struct Shape { __device__ virtual ~Shape() {} };
    /// struct Circle : Shape {};
    ///
    /// __global__ void classify(Shape **shapes, bool *is_round) {
    ///     is_round[threadIdx.x] = dynamic_cast<Circle *>(shapes[threadIdx.x]);
    /// }
    /// ```
    ///
    /// ## Remedy
    ///
    /// Keep the kind of an object in a field.
    ///
    /// ```cuda
    /// struct Shape { bool is_round; };
    ///
    /// __global__ void classify(Shape **shapes, bool *is_round) {
    ///     is_round[threadIdx.x] = shapes[threadIdx.x]->is_round;
    /// }
    /// ```
    const RULE = ("rtti-in-device-code", "language", Error) rejected by AnyCompiler;
}

pub const CHECK: Check = Check { rules: &[RULE], run };

fn run(context: &Context, findings: &mut Vec<Finding>) {
    for body in cpp_device_code(context) {
        for (span, name) in body.exprs.iter().filter_map(|expr| Some((expr.span, operator(expr)?)))
        {
            let message = format!(
                "`{name}` needs run-time type information (RTTI), which device code does not have"
            );
            findings.push(
                context
                    .finding_in(&RULE, body.id, span, message)
                    .with_help("keep the kind of the object in a field"),
            );
        }
    }
}

fn operator(expr: &Expr) -> Option<&'static str> {
    match &expr.kind {
        ExprKind::Cast { is_dynamic: true, .. } => Some("dynamic_cast"),
        // The parser reads it, with its operand, as one name.
        ExprKind::Library(name) if name.split(['(', ' ']).next() == Some("typeid") => {
            Some("typeid")
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::devices::sycl_task;

    #[test]
    fn both_operators_count() {
        let body =
            "A *a = nullptr; «dynamic_cast<B *>(a)»; «typeid(*a)».name(); static_cast<B *>(a);";
        sycl_task("struct A { virtual ~A(); }; struct B : A {};", body).check(&RULE);
    }
}
