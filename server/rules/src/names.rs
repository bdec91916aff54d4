//! Where a program names something of a library's.

use gpulint_model::{Expr, ExprKind, TemplateArgument, unqualified};

/// Whether an expression names a library's constant, property or field, in any namespace.
pub fn names(expr: &Expr, query: &str) -> bool {
    let is_query = |name: &str| unqualified(name) == query;
    match &expr.kind {
        ExprKind::Library(name) => is_query(name),
        ExprKind::Field(_, name) => name == query,
        ExprKind::String(extension) => extension.strip_prefix("cl_khr_") == Some(query),
        ExprKind::Call(call) => call.template_arguments.iter().any(|argument| match argument {
            TemplateArgument::Type(ty) => ty.library_name().is_some_and(is_query),
            _ => false,
        }),
        _ => false,
    }
}
