//! Whether a SYCL program asks the device for something before it submits a kernel that needs it.

use crate::Context;
use crate::live::{Body, leaves};
use crate::names::names;
use gpulint_base::Language;
use gpulint_model::UnaryOp;
use gpulint_model::{Expr, ExprKind, FunctionId, Model, Span, Stmt, StmtKind};
use rustc_hash::FxHashSet;

/// The device code that may run on a device that answers no to the query, such as `fp64`.
pub fn code_run_without<'c, 'a>(context: &'c Context<'a>, query: &str) -> Vec<&'c Body<'a>> {
    let code = context.live();
    if !context.is(Language::Sycl) {
        return code.on_device().collect();
    }
    let guards = Guards::new(context, query);
    let is_run = |kernel: &FunctionId| {
        code.launches_of(*kernel).any(|launch| guards.let_through(launch.host, launch.span))
    };
    code.reached_from(code.kernels().map(|body| body.id).filter(is_run)).collect()
}

struct Guards<'c, 'a> {
    context: &'c Context<'a>,
    /// Code that runs only where the device has the feature, with its function.
    with_feature: Vec<(FunctionId, Span)>,
    without_feature: Vec<(FunctionId, Span)>,
    /// The program also asks in a way that was not followed, as when it selects a device.
    is_in_doubt: bool,
}

impl<'c, 'a> Guards<'c, 'a> {
    fn new(context: &'c Context<'a>, query: &str) -> Self {
        let (with_feature, without_feature) = (Vec::new(), Vec::new());
        let mut guards = Self { context, with_feature, without_feature, is_in_doubt: false };
        let mut followed = FxHashSet::default();
        for body in context.live().all() {
            for stmt in &body.stmts {
                if let StmtKind::If { condition, .. } = &stmt.kind
                    && let Some((question, has)) = test_of(context.model, condition, query, 0)
                {
                    guards.add(body, stmt, has);
                    followed.insert(question);
                }
            }
        }
        let is_old_spelling = |expr| query == "fp64" && names(expr, "double_fp_config");
        let mut exprs = context.live().all().flat_map(|body| &body.exprs);
        guards.is_in_doubt =
            exprs.any(|it| names(it, query) && !followed.contains(&it.span) || is_old_spelling(it));
        guards
    }

    /// `has` says whether the condition is true where the device has the feature.
    fn add(&mut self, body: &Body, test: &Stmt, has: bool) {
        let StmtKind::If { then, otherwise, .. } = &test.kind else { return };
        let rest = Span { start: test.span.end, end: body.function.span.end };
        for (branch, has) in [(Some(&**then), has), (otherwise.as_deref(), !has)] {
            let Some(branch) = branch else { continue };
            self.side(has).push((body.id, branch.span));
            if leaves(self.context.model, branch) {
                self.side(!has).push((body.id, rest));
                // A function that refuses such a device may end the program for its callers.
                let is_refusal = !has && !body.callees.iter().any(|it| rest.contains(it.1));
                let callers = self.callers(body.id).filter(|_| is_refusal);
                let after = |(id, call): (FunctionId, Span)| (id, Span { end: u32::MAX, ..call });
                let later: Vec<_> = callers.map(after).collect();
                self.with_feature.extend(later);
            }
        }
    }

    fn side(&mut self, has: bool) -> &mut Vec<(FunctionId, Span)> {
        if has { &mut self.with_feature } else { &mut self.without_feature }
    }

    fn callers(&self, function: FunctionId) -> impl Iterator<Item = (FunctionId, Span)> {
        self.context.live().all().flat_map(move |body| {
            let calls = body.callees.iter().filter(move |&&(callee, _)| callee == function);
            calls.map(|&(_, call)| (body.id, call))
        })
    }

    /// Whether a device without the feature gets to this place.
    fn let_through(&self, function: FunctionId, span: Span) -> bool {
        if self.with_feature.is_empty() && self.without_feature.is_empty() {
            return !self.is_in_doubt;
        }
        let mut seen = FxHashSet::default();
        let mut places = vec![(function, span)];
        while let Some((function, span)) = places.pop() {
            let is_in = |side: &[(FunctionId, Span)]| {
                side.iter().any(|&(owner, region)| owner == function && region.contains(span))
            };
            if is_in(&self.with_feature) {
                continue;
            }
            let is_entry = self.callers(function).next().is_none();
            if is_in(&self.without_feature) || is_entry && !self.is_in_doubt {
                return true;
            }
            places.extend(self.callers(function).filter(|&call| seen.insert(call)));
        }
        false
    }
}

/// Where a condition asks the query, and its value on a device that has the feature.
fn test_of(model: &Model, condition: &Expr, query: &str, depth: u32) -> Option<(Span, bool)> {
    const MAX_DEPTH: u32 = 8;
    let inner = |part| test_of(model, part, query, depth + 1);
    match &model.definition_of(condition).kind {
        _ if depth > MAX_DEPTH => None,
        ExprKind::Unary(UnaryOp::Not, operand) => inner(operand).map(|(at, has)| (at, !has)),
        ExprKind::Call(call) => match call.function() {
            Some(predicate) => inner(model.only_result(predicate)?),
            None => call.arguments.iter().find(|it| names(it, query)).map(|it| (it.span, true)),
        },
        _ => None,
    }
}
