//! Whether a SYCL program asks the device for something before it submits a kernel that needs it.

use crate::Context;
use crate::live::Body;
use crate::names::names;
use crate::thresholds::{BRANCHING_DEFINITIONS, DEFINITIONS};
use gpulint_base::Language;
use gpulint_model::{BinaryOp, Node, UnaryOp};
use gpulint_model::{Expr, ExprKind, FunctionId, Model, Span, Stmt, StmtKind, Type};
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
        let (model, code) = (context.model, context.live());
        let (with_feature, without_feature) = (Vec::new(), Vec::new());
        let mut guards = Self { context, with_feature, without_feature, is_in_doubt: false };
        if ![query, "double_fp_config"].iter().any(|name| context.source.text.contains(name)) {
            return guards;
        }
        let asks = |expr| holds_answer(model, expr, query, BRANCHING_DEFINITIONS);
        for body in code.all() {
            // Where an answer is only passed on, it is judged at each of its uses.
            let stored = body.locals().filter(|&id| model[id].ty.is_arithmetic());
            let stored = stored.filter_map(|id| model.fixed_initializer(id));
            let result = model.only_result(body.id).filter(|_| body.function.result == Type::Bool);
            let mut followed: Vec<_> = stored.chain(result).map(|it| it.span).collect();
            followed.extend(body.stmts.iter().filter_map(|stmt| guards.follow(body, stmt, query)));
            let is_followed = |expr: &Expr| followed.iter().any(|it| it.contains(expr.span));
            guards.is_in_doubt |= body.exprs.iter().any(|it| asks(it) && !is_followed(it));
        }
        let globals = model.variables.iter().filter(|it| it.function.is_none() && !it.is_const);
        let fields = model.records.iter().flat_map(|it| &it.fields).flat_map(|it| &it.initializer);
        let mut outside = globals.flat_map(|it| &it.initializer).chain(fields);
        guards.is_in_doubt |= outside.any(|it| model.any_part(it, asks));
        guards
    }

    /// Notes what an `if` guards. Gives its condition, where that has no other consequence.
    fn follow(&mut self, body: &Body, test: &Stmt, query: &str) -> Option<Span> {
        let StmtKind::If { condition, then, otherwise, .. } = &test.kind else { return None };
        let model = self.context.model;
        let [if_true, if_false] =
            [true, false].map(|it| implied(model, condition, it, query, DEFINITIONS));
        if_true.or(if_false)?;
        let rest = Span { start: test.span.end, end: body.function.span.end };
        for (branch, has, rest_has) in
            [(Some(&**then), if_true, if_false), (otherwise.as_deref(), if_false, if_true)]
        {
            let Some(branch) = branch else { continue };
            has.into_iter().for_each(|has| self.side(has).push((body.id, branch.span)));
            if let Some(has) = rest_has.filter(|_| model.leaves(branch)) {
                self.side(has).push((body.id, rest));
                // A function that refuses such a device may end the program for its callers.
                let is_refusal = has && !body.callees.iter().any(|it| rest.contains(it.1));
                let callers = self.callers(body.id).filter(|_| is_refusal);
                let after = |(id, call): (FunctionId, Span)| (id, Span { end: u32::MAX, ..call });
                let later: Vec<_> = callers.map(after).collect();
                self.with_feature.extend(later);
            }
        }
        let sets_a_flag = model.any_expr(Node::Stmt(test), |it| {
            matches!(it.kind, ExprKind::Assign(..)) && it.ty.is_arithmetic()
        });
        (!sets_a_flag).then_some(condition.span)
    }

    fn side(&mut self, has: bool) -> &mut Vec<(FunctionId, Span)> {
        if has { &mut self.with_feature } else { &mut self.without_feature }
    }

    /// A lambda may be run from wherever it is written.
    fn callers(&self, function: FunctionId) -> impl Iterator<Item = (FunctionId, Span)> {
        let model = self.context.model;
        let calls = self.context.live().all().flat_map(move |body| {
            let calls = body.callees.iter().filter(move |&&(callee, _)| callee == function);
            calls.map(|&(_, call)| (body.id, call))
        });
        let closure = model[function].closure.map(|closure| &model[closure]);
        let written = closure.and_then(|it| Some((it.parent?, it.span)));
        let mut calls = calls.peekable();
        written.filter(|_| calls.peek().is_none()).into_iter().chain(calls)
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

/// Whether the device has the feature, where that follows from the condition having this outcome.
fn implied(
    model: &Model,
    condition: &Expr,
    outcome: bool,
    query: &str,
    steps: u32,
) -> Option<bool> {
    let inner = |part, outcome| implied(model, part, outcome, query, steps.checked_sub(1)?);
    match &model.definition_of(condition).kind {
        ExprKind::Unary(UnaryOp::Not, operand) => inner(operand, !outcome),
        ExprKind::Binary(op @ (BinaryOp::And | BinaryOp::Or), left, right)
            if outcome == (*op == BinaryOp::And) =>
        {
            inner(left, outcome).or_else(|| inner(right, outcome))
        }
        ExprKind::Call(call) => match call.function() {
            Some(predicate) => inner(model.only_result(predicate)?, outcome),
            None => call.arguments.iter().any(|it| names(it, query)).then_some(outcome),
        },
        _ => None,
    }
}

/// Whether an expression names the query, or is a variable or a call that gives an answer to it.
fn holds_answer(model: &Model, expr: &Expr, query: &str, steps: u32) -> bool {
    let source = match &expr.kind {
        _ if names(expr, query) || query == "fp64" && names(expr, "double_fp_config") => {
            return true;
        }
        _ if steps == 0 => None,
        ExprKind::Variable(id) if model[*id].ty.is_arithmetic() => model.fixed_initializer(*id),
        ExprKind::Call(call) => call.function().and_then(|it| model.only_result(it)),
        _ => None,
    };
    source.is_some_and(|it| model.any_part(it, |part| holds_answer(model, part, query, steps - 1)))
}
