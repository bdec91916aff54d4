//! What each function may do, through all that it calls, so that the tracer enters only the
//! helpers that matter.

use super::classes::is_known_not_to_synchronise;
use crate::kernel::ptx::{self, Effect};
use gpulint_model::{
    AddressSpace, Expr, ExprKind, FunctionId, Intrinsic, Model, Node, Stmt, StmtKind, Type,
};

const SHORT_HELPER_NODES: usize = 120;

#[derive(Clone, Copy, Default, PartialEq)]
struct Summary {
    /// It has a barrier or a group operation, or touches local memory.
    cooperates: bool,
    /// It has a barrier, or calls what is not known.
    may_synchronise: bool,
    /// The statements and expressions of its own body.
    nodes: usize,
}

pub struct Summaries(Vec<Summary>);

impl Summaries {
    pub fn new(model: &Model) -> Self {
        let mut summaries = vec![Summary::default(); model.functions.len()];
        let mut callers = vec![Vec::new(); model.functions.len()];
        let mut pending = Vec::new();
        for (id, function) in model.functions() {
            summaries[id.0 as usize] = own_summary(model, id);
            function
                .calls
                .iter()
                .for_each(|(callee, _)| callers[callee.0 as usize].push(id.0 as usize));
            pending.push(id.0 as usize);
        }
        while let Some(callee) = pending.pop() {
            for &caller in &callers[callee] {
                let (known, added) = (summaries[caller], summaries[callee]);
                summaries[caller] = Summary {
                    cooperates: known.cooperates || added.cooperates,
                    may_synchronise: known.may_synchronise || added.may_synchronise,
                    ..known
                };
                if summaries[caller] != known {
                    pending.push(caller);
                }
            }
        }
        Self(summaries)
    }

    pub fn cooperates(&self, function: FunctionId) -> bool {
        self.0[function.0 as usize].cooperates
    }

    /// A short helper is entered for its result alone: it may be computing an index.
    pub fn is_short(&self, function: FunctionId) -> bool {
        self.0[function.0 as usize].nodes <= SHORT_HELPER_NODES
    }

    pub fn may_synchronise(&self, function: FunctionId) -> bool {
        self.0[function.0 as usize].may_synchronise
    }
}

fn own_summary(model: &Model, function: FunctionId) -> Summary {
    let Some(body) = &model[function].body else {
        return Summary { may_synchronise: true, ..Summary::default() };
    };
    let mut summary = Summary::default();
    model.walk(Node::Stmt(body), &mut |node| {
        summary.nodes += 1;
        match node {
            Node::Stmt(Stmt { kind: StmtKind::Asm { text, .. }, .. }) => {
                for effect in ptx::effects(text) {
                    summary.cooperates |= matches!(effect, Effect::Barrier(_) | Effect::Access(_));
                    summary.may_synchronise |=
                        !matches!(effect, Effect::Access(_) | Effect::AddressCast);
                }
            }
            Node::Stmt(stmt) => summary.may_synchronise |= matches!(stmt.kind, StmtKind::Damaged),
            Node::Expr(Expr { kind: ExprKind::Call(call), .. }) => {
                let is_sync = matches!(
                    call.intrinsic,
                    Some(Intrinsic::Barrier { .. } | Intrinsic::Collective { .. })
                );
                let is_unknown =
                    matches!(call.intrinsic, None | Some(Intrinsic::Inert | Intrinsic::Fence))
                        && call.function().is_none()
                        && !is_known_not_to_synchronise(call);
                summary.cooperates |= is_sync;
                summary.may_synchronise |= is_sync || is_unknown;
            }
            Node::Expr(expr) => summary.cooperates |= is_local_memory(model, expr),
        }
        true
    });
    summary
}

fn is_local_memory(model: &Model, expr: &Expr) -> bool {
    matches!(expr.kind, ExprKind::Variable(id) if model[id].space == AddressSpace::Local)
        || matches!(expr.ty, Type::Pointer(_, AddressSpace::Local))
        || expr.ty.is_local_accessor()
}
