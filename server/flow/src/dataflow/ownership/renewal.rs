//! Fields and globals that a function acquires anew on a later call, and does not release first.

use super::Acquisition;
use super::members::Member;
use crate::dataflow::place::{indices, root};
use gpulint_model::{BinaryOp, Expr, ExprKind, FunctionId, Model, Span, StmtKind, Storage};

/// A function that acquires a member.
pub struct Acquirer<'a> {
    pub model: &'a Model,
    pub function: FunctionId,
}

impl Acquirer<'_> {
    /// Whether the member is a single handle in an object that outlives the call, and nothing in the
    /// function looks at its old value.
    pub fn overwrites(&self, member: &Member, acquired: &Acquisition) -> bool {
        let (model, mut target, mut is_looked_at) = (self.model, None, false);
        model.each_expr(self.function, |expr| {
            if Member::of(model, expr).as_ref() == Some(member) {
                target = target.or((Some(expr.span) == acquired.holder).then_some(expr));
                is_looked_at |= acquired.holder.is_some_and(|it| expr.span.start < it.start);
            }
        });
        !is_looked_at && target.is_some_and(|it| self.lasts(it) && indices(it).next().is_none())
    }

    fn lasts(&self, place: &Expr) -> bool {
        let function = &self.model[self.function];
        root(place).is_some_and(|id| {
            function.this == Some(id)
                || self.model[id].storage == Storage::Static
                || function.parameters.contains(&id) && place.as_variable().is_none()
        })
    }

    /// Whether every branch around `inner` is also around `outer`.
    pub fn runs_with(&self, inner: Span, outer: Span) -> bool {
        let mut is_apart = false;
        self.model.each_stmt(self.function, |stmt| {
            let ways = match &stmt.kind {
                StmtKind::If { then, otherwise, .. } => {
                    [Some(then.span), otherwise.as_ref().map(|it| it.span)]
                }
                StmtKind::Switch { .. } => [Some(stmt.span), None],
                _ => return,
            };
            is_apart |= ways.iter().flatten().any(|it| it.contains(inner) && !it.contains(outer));
        });
        !is_apart
    }

    /// The test by which it grows a buffer: it compares a stored size, which the function then replaces.
    pub fn test_of_capacity(&self, acquisition: Span) -> Option<Span> {
        use BinaryOp::{Ge, Gt, Le, Lt, Ne};
        let (model, mut found) = (self.model, None);
        model.each_stmt(self.function, |stmt| {
            let StmtKind::If { condition, then, .. } = &stmt.kind else { return };
            let ExprKind::Binary(Lt | Le | Gt | Ge | Ne | BinaryOp::Eq, left, right) =
                &condition.kind
            else {
                return;
            };
            let returns = match &then.kind {
                StmtKind::Block(stmts) => stmts.last().map(|it| &it.kind),
                only => Some(only),
            };
            let decides = stmt.span.contains(acquisition)
                || stmt.span.end <= acquisition.start
                    && matches!(returns, Some(StmtKind::Return(_)));
            let sides: [[&Expr; 2]; 2] = [[left, right], [right, left]];
            let grows = |[stored, wanted]: &[&Expr; 2]| {
                wanted.constant.is_none()
                    && self.lasts(stored)
                    && self.replaces(stored, wanted, acquisition)
            };
            if decides && sides.iter().any(grows) {
                found = Some(condition.span);
            }
        });
        found
    }

    /// Whether it first tests a state that it sets itself, as one does that refuses a second call.
    pub fn tests_own_state(&self, acquisition: Span) -> bool {
        let (model, mut assigned, mut tests) = (self.model, Vec::new(), Vec::new());
        model.each_expr(self.function, |expr| {
            if let ExprKind::Assign(_, target, _) = &expr.kind
                && target.ty.is_arithmetic()
                && self.lasts(target)
            {
                assigned.push(target);
            }
        });
        model.each_stmt(self.function, |stmt| {
            if let StmtKind::If { condition, .. } = &stmt.kind
                && stmt.span.end <= acquisition.start
            {
                tests.push(condition);
            }
        });
        let is_assigned = |part: &Expr| assigned.iter().any(|it| it.is_written_like(part));
        tests.into_iter().any(|it| model.any_part(it, is_assigned))
    }

    fn replaces(&self, stored: &Expr, wanted: &Expr, acquisition: Span) -> bool {
        let (model, mut is_replaced) = (self.model, false);
        model.each_expr(self.function, |expr| {
            if let ExprKind::Assign(None, target, value) = &expr.kind {
                is_replaced |= target.is_written_like(stored)
                    && model.any_part(value, |it| it.is_written_like(wanted))
                    && self.runs_with(acquisition, expr.span);
            }
        });
        is_replaced
    }
}
