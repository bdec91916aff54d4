//! The functions that have anything to do with a device. No fault starts in any other.

use super::invariants::Invariants;
use gpulint_library::{ClassTraits, Traits};
use gpulint_model::{Expr, ExprKind, Function, FunctionId, Model, Node, Specifiers};

/// The host functions that launch a kernel or use a runtime, themselves or through what they call.
/// With each, whether the unit calls it.
pub fn entry_points(
    model: &Model,
    invariants: &Invariants,
) -> impl Iterator<Item = (FunctionId, bool)> {
    let mut callers = vec![Vec::new(); model.functions.len()];
    let mut pending = Vec::new();
    for (id, function) in model.functions() {
        function.calls.iter().for_each(|(callee, _)| callers[callee.0 as usize].push(id));
        let is_sign = |expr| uses_a_runtime(expr) || invariants.value_of(model, expr).is_some();
        let body = function.body.as_ref().filter(|_| runs_on_host(function));
        let is_found = function.has_launches
            || function.has_lambdas
            || body.is_some_and(|body| model.any_expr(Node::Stmt(body), is_sign));
        pending.extend(is_found.then_some(id));
    }
    let is_called: Vec<_> = callers.iter().map(|it| !it.is_empty()).collect();
    let mut relevant = vec![false; model.functions.len()];
    while let Some(id) = pending.pop() {
        if !std::mem::replace(&mut relevant[id.0 as usize], true) {
            pending.append(&mut callers[id.0 as usize]);
        }
    }
    let functions = model.functions().filter(|(_, it)| runs_on_host(it) && it.closure.is_none());
    functions
        .map(|(id, _)| id)
        .filter(move |id| relevant[id.0 as usize])
        .map(move |id| (id, is_called[id.0 as usize]))
}

fn runs_on_host(function: &Function) -> bool {
    // What a compiler can run allocates nothing.
    (function.on_device.is_none() || function.specifiers.contains(Specifiers::HOST))
        && !function.specifiers.contains(Specifiers::CONSTEXPR)
}

fn uses_a_runtime(expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Call(call) => call.has(Traits::RUNTIME),
        ExprKind::Construct { .. } => expr.ty.is_class(ClassTraits::RUNTIME),
        _ => false,
    }
}
