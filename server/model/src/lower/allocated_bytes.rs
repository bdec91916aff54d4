//! The size of memory that a function allocates once and gives to a kernel.

use crate::{
    Expr, ExprKind, FunctionId, Model, Storage, TemplateArgument, Type, UnaryOp, VariableId,
};
use gpulint_library::{Allocator, Host};

pub fn allocated_bytes(model: &Model, host: FunctionId, pointer: &Expr) -> Option<u64> {
    let id = pointer.as_variable().filter(|&id| {
        let variable = &model[id];
        variable.storage == Storage::Automatic && matches!(variable.ty, Type::Pointer(..))
    })?;
    let is_it = |expr: &Expr| expr.as_variable() == Some(id);
    let is_its_address = |expr: &Expr| expr.addressed().is_some_and(is_it);
    // A lambda could assign it, and is not walked.
    let (mut size, mut changes) = (None, usize::from(model[host].has_lambdas));
    model.each_expr(host, |expr| match &expr.kind {
        ExprKind::Assign(_, target, _) => changes += usize::from(is_it(target)),
        ExprKind::Unary(op, operand) if !matches!(op, UnaryOp::Deref | UnaryOp::Not) => {
            changes += usize::from(is_it(operand));
        }
        ExprKind::Call(call) => match (call.host_effect(), &call.arguments[..]) {
            (Some(Host::Allocates(Allocator { size: Some(1), .. })), [at, bytes, ..])
                if is_its_address(at) =>
            {
                size = model.value_of(bytes);
            }
            (_, given) if call.may_change_arguments() => {
                changes += given.iter().filter(|it| is_it(it)).count();
            }
            _ => {}
        },
        _ => {}
    });
    u64::try_from(size.filter(|_| changes == 1 && model[id].function == Some(host))?).ok()
}

/// The size of the memory that a SYCL kernel reaches through a captured pointer or accessor.
pub fn captured_bytes(model: &Model, id: VariableId) -> Option<u64> {
    match model[id].ty {
        Type::Pointer(..) => pointer_bytes(model, id),
        _ => accessor_bytes(model, id),
    }
}

/// An accessor of a whole buffer with one dimension, built in the function that declares the buffer.
fn accessor_bytes(model: &Model, id: VariableId) -> Option<u64> {
    let (buffer, others) = match &model[id].initializer.as_ref()?.kind {
        ExprKind::Construct { arguments, .. } => arguments.split_first()?,
        ExprKind::Call(call) => (call.object.as_ref()?, &call.arguments[..]),
        _ => return None,
    };
    let is_range = |it: &Expr| {
        it.ty.is_arithmetic()
            || matches!(it.kind, ExprKind::Construct { .. })
            || it.ty.library_name() == Some("sycl::range")
    };
    let buffer = buffer
        .as_variable()
        .filter(|&it| model[it].storage == Storage::Automatic && !others.iter().any(is_range))?;
    let class = model[buffer]
        .ty
        .as_library()
        .filter(|it| it.name == "sycl::buffer" && it.value_argument(1).is_none_or(|it| it == 1))?;
    let ExprKind::Construct { arguments, .. } = &model[buffer].initializer.as_ref()?.kind else {
        return None;
    };
    let range = arguments
        .last()
        .filter(|it| arguments.len() <= 2 && is_range(it) && !model.is_assigned(buffer))?;
    model.extent_of(range).total()?.checked_mul(model.size_of(class.type_argument(0)?)?)
}

/// A pointer that one of SYCL's typed allocators initialises.
fn pointer_bytes(model: &Model, id: VariableId) -> Option<u64> {
    let call = model[id].initializer.as_ref().filter(|it| it.ty == model[id].ty)?.as_call()?;
    let (Host::Allocates(Allocator { size: Some(count), .. }), [TemplateArgument::Type(element)]) =
        (call.host_effect()?, &call.template_arguments[..])
    else {
        return None;
    };
    let count = u64::try_from(model.value_of(call.arguments.get(count)?)?).ok()?;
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
                    call.may_change_arguments() && call.arguments.iter().any(is_it)
                }
                _ => false,
            }
        });
    }
    count.checked_mul(model.size_of(element)?).filter(|_| !may_change)
}
