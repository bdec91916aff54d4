//! A size that is filled in piece by piece: `dim3 block; block.x = 32;`, or `local[0] = 32;`.

use crate::{BinaryOp, Expr, ExprKind, Extent, FunctionId, Model, Node, Stmt, StmtKind};
use crate::{Type, VariableId};
use gpulint_library::Host;

/// Only assignments in the variable's own block count. Any other change leaves the size unknown.
pub fn assigned_extent(model: &Model, host: FunctionId, size: &Expr) -> Option<Extent> {
    let id = size.as_variable().filter(|&id| model[id].is_modified)?;
    let mut axes = match (&model[id].ty, &model[id].initializer) {
        (Type::Array(_, Some(..=3)), _) => [None; 3],
        (ty, _) if ty.library_name() != Some("dim3") => return None,
        (_, initializer) => {
            initializer.as_ref().map_or([Some(1); 3], |it| model.extent_of(it).axes)
        }
    };
    for stmt in after_declaration(model, host, id)? {
        match assignment(stmt, id) {
            _ if stmt.span.start > size.span.start => break,
            Some((axis, value)) if !may_change(model, Node::Expr(value), id) => {
                axes[axis] = model.value_of(value).and_then(|it| u64::try_from(it).ok());
            }
            _ if may_change(model, Node::Stmt(stmt), id) => return None,
            _ => {}
        }
    }
    Some(Extent { axes, span: size.span })
}

fn after_declaration(model: &Model, host: FunctionId, id: VariableId) -> Option<&[Stmt]> {
    let declares = |stmt: &Stmt| matches!(&stmt.kind, StmtKind::Declare(all) if all.contains(&id));
    let mut rest = None;
    model.each_stmt(host, |stmt| {
        if let StmtKind::Block(stmts) = &stmt.kind
            && let Some(index) = stmts.iter().position(declares)
        {
            rest = Some(&stmts[index + 1..]);
        }
    });
    rest
}

fn assignment(stmt: &Stmt, id: VariableId) -> Option<(usize, &Expr)> {
    let StmtKind::Expr(Expr { kind: ExprKind::Assign(None, target, value), .. }) = &stmt.kind
    else {
        return None;
    };
    let (object, axis) = match &target.kind {
        ExprKind::Field(object, name) => {
            (object, ["x", "y", "z"].iter().position(|it| it == name)?)
        }
        ExprKind::Index(object, index) if let Some(axis @ 0..3) = index.constant => {
            (object, axis as usize)
        }
        _ => return None,
    };
    (object.as_variable() == Some(id)).then_some((axis, value))
}

/// Whether the variable is named anywhere but in a launch or in arithmetic, or a lambda might.
fn may_change<'a>(model: &'a Model, node: Node<'a>, id: VariableId) -> bool {
    let mut is_named = false;
    model.walk(node, &mut |node| {
        let Node::Expr(expr) = node else { return true };
        match &expr.kind {
            ExprKind::Launch { .. } => return false,
            ExprKind::Call(call) if call.host_effect() == Some(Host::EnqueuesKernel) => {
                return false;
            }
            ExprKind::Binary(op, ..) if !matches!(op, BinaryOp::Shr | BinaryOp::Comma) => {
                return model.any_part(expr, |it| {
                    matches!(
                        it.kind,
                        ExprKind::Assign(..) | ExprKind::Unary(..) | ExprKind::Call(_)
                    )
                });
            }
            ExprKind::Lambda(closure) => {
                is_named |= model[*closure].captures.iter().any(|it| it.variable == id);
            }
            _ => is_named |= expr.as_variable() == Some(id),
        }
        true
    });
    is_named
}
