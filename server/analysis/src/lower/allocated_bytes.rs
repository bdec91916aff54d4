//! The size of a buffer that a function allocates once and gives to a kernel.

use crate::model::{Expr, ExprKind, FunctionId, Model, Storage, Type, UnaryOp};

pub fn allocated_bytes(model: &Model, host: FunctionId, pointer: &Expr) -> Option<u64> {
    let id = pointer.as_variable().filter(|&id| {
        let variable = &model[id];
        variable.storage == Storage::Automatic && matches!(variable.ty, Type::Pointer(..))
    })?;
    let is_it = |expr: &Expr| expr.as_variable() == Some(id);
    let is_its_address = |expr: &Expr| matches!(&expr.without_casts().kind, ExprKind::Unary(UnaryOp::AddressOf, it) if is_it(it));
    // A lambda could assign it, and is not walked.
    let (mut size, mut changes) = (None, usize::from(model[host].has_lambdas));
    model.each_expr(host, |expr| match &expr.kind {
        ExprKind::Assign(_, target, _) => changes += usize::from(is_it(target)),
        ExprKind::Unary(op, operand) if !matches!(op, UnaryOp::Deref | UnaryOp::Not) => {
            changes += usize::from(is_it(operand));
        }
        ExprKind::Call(call) => match (call.library_name(), &call.arguments[..]) {
            (Some("cudaMalloc" | "cudaMallocManaged"), [at, bytes, ..]) if is_its_address(at) => {
                size = model.value_of(bytes);
            }
            // Only the runtime's functions are sure not to take it by reference.
            (name, given) if name.is_none_or(|it| !it.starts_with("cuda")) => {
                changes += given.iter().filter(|it| is_it(it)).count();
            }
            _ => {}
        },
        _ => {}
    });
    u64::try_from(size.filter(|_| changes == 1 && model[id].function == Some(host))?).ok()
}
