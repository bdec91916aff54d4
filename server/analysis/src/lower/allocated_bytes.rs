//! The size of a buffer that a function allocates once and gives to a kernel.

use crate::model::{
    Expr, ExprKind, FunctionId, Model, Storage, TemplateArgument, Type, UnaryOp, VariableId,
};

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

/// The size of what a pointer was initialised with by one of SYCL's typed allocators.
pub fn captured_bytes(model: &Model, id: VariableId) -> Option<u64> {
    let call = model[id].initializer.as_ref().filter(|it| it.ty == model[id].ty)?.as_call()?;
    let (
        "sycl::malloc_device" | "sycl::malloc_shared" | "sycl::malloc_host",
        [TemplateArgument::Type(element)],
    ) = (call.library_name()?, &call.template_arguments[..])
    else {
        return None;
    };
    let count = u64::try_from(model.value_of(call.arguments.first()?)?).ok()?;
    // SYCL's functions take their pointers by value, which `is_modified` does not know.
    let host = model[id].function?;
    let is_it = |expr: &Expr| expr.as_variable() == Some(id);
    let captures = model
        .closures
        .iter()
        .flat_map(|it| &it.functions)
        .filter(|&&it| model[host].span.contains(model[it].span));
    let mut may_change = false;
    for &function in captures.chain([&host]) {
        model.each_expr(function, |expr| {
            may_change |= match &expr.kind {
                ExprKind::Assign(_, target, _) => is_it(target),
                ExprKind::Unary(op, operand) => {
                    !matches!(op, UnaryOp::Deref | UnaryOp::Not) && is_it(operand)
                }
                ExprKind::Call(call) => {
                    let name =
                        call.library_name().or(call.library_method().map(|(class, _)| class));
                    name.is_none_or(|it| !it.starts_with("sycl::"))
                        && call.arguments.iter().any(is_it)
                }
                _ => false,
            }
        });
    }
    count.checked_mul(model.size_of(element)?).filter(|_| !may_change)
}
