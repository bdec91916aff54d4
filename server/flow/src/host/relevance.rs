//! The functions that have anything to do with a device. No fault starts in any other.

use super::standing::Standing;
use gpulint_model::{Callee, Expr, ExprKind, Model, Node};

/// By function: whether it, or anything that it calls, launches a kernel or uses a runtime.
pub fn reach_a_device(model: &Model, standing: &Standing) -> Vec<bool> {
    let mut callers = vec![Vec::new(); model.functions.len()];
    let mut pending = Vec::new();
    for (id, function) in model.functions() {
        function.calls.iter().for_each(|(callee, _)| callers[callee.0 as usize].push(id));
        let is_sign = |expr| uses_a_runtime(expr) || standing.value_of(model, expr).is_some();
        let body = function.body.as_ref().filter(|_| super::runs_on_host(function));
        let is_found = function.has_launches
            || function.has_lambdas
            || body.is_some_and(|body| model.any_expr(Node::Stmt(body), is_sign));
        pending.extend(is_found.then_some(id));
    }
    let mut relevant = vec![false; model.functions.len()];
    while let Some(id) = pending.pop() {
        if !std::mem::replace(&mut relevant[id.0 as usize], true) {
            pending.append(&mut callers[id.0 as usize]);
        }
    }
    relevant
}

fn uses_a_runtime(expr: &Expr) -> bool {
    let is_of_runtime =
        |name: &str| ["cu", "cl", "sycl::", "thrust::"].iter().any(|start| name.starts_with(start));
    match &expr.kind {
        ExprKind::Call(call) => match &call.callee {
            Callee::Library(name) => is_of_runtime(name),
            _ => call.library_method().is_some_and(|(class, _)| is_of_runtime(class)),
        },
        ExprKind::Construct { .. } => expr.ty.library_name().is_some_and(is_of_runtime),
        _ => false,
    }
}
