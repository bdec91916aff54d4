//! The functions that run at most once in the life of a program.

use gpulint_model::{ExprKind, FunctionId, Model, StmtKind};
use rustc_hash::{FxHashMap, FxHashSet};

/// `main`, and each function whose only call is in one of these and in no loop.
pub fn run_once(model: &Model) -> FxHashSet<FunctionId> {
    let main = model.functions().filter(|(_, it)| it.qualified_name == "main");
    let mut pending: Vec<_> = main.map(|it| it.0).collect();
    let mut uses = FxHashMap::<FunctionId, usize>::default();
    for (id, function) in model.functions().filter(|_| !pending.is_empty()) {
        function.calls.iter().for_each(|it| *uses.entry(it.0).or_default() += 1);
        model.each_expr(id, |expr| {
            if let ExprKind::Function(named) = expr.kind {
                *uses.entry(named).or_default() += 2;
            }
        });
    }
    let mut once = FxHashSet::default();
    while let Some(id) = pending.pop() {
        let mut loops = Vec::new();
        model.each_stmt(id, |stmt| match &stmt.kind {
            StmtKind::Loop(it) if it.condition.as_ref().is_some_and(|it| it.is_null()) => {}
            StmtKind::Loop(_) | StmtKind::RangeFor { .. } => loops.push(stmt.span),
            _ => {}
        });
        once.insert(id);
        let single = model[id].calls.iter().filter(|(callee, at)| {
            uses.get(callee) == Some(&1)
                && !once.contains(callee)
                && !loops.iter().any(|it| it.contains(*at))
        });
        pending.extend(single.map(|it| it.0));
    }
    once
}
