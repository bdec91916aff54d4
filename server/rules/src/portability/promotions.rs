//! Arithmetic that is done in `double` only because of how its constants are written.

use crate::Context;
use crate::live::Body;
use gpulint_base::{Edit, Fix, Language, Safety};
use gpulint_library::Operands;
use gpulint_model::{BinaryOp, Expr, ExprKind, FloatType, Model, Span, StmtKind, Type, UnaryOp};
use rustc_hash::FxHashSet;

/// The literals and named constants of type `double` that make a function compute in it, in the
/// computations that `counts` accepts.
pub fn promoting_constants<'a>(
    model: &'a Model,
    body: &Body<'a>,
    counts: impl Fn(&'a Expr) -> bool,
) -> Vec<&'a Expr> {
    let mut constants = Vec::new();
    let mut seen = FxHashSet::default();
    for &expr in &body.exprs {
        if computes_in_double(expr) && !seen.contains(&expr.span) && !model.is_constant(expr) {
            let mut leaves = Vec::new();
            collect_leaves(expr, &mut leaves, &mut seen);
            if leaves.iter().all(|leaf| model.is_constant(leaf)) && counts(expr) {
                constants.extend(leaves);
            }
        }
    }
    constants.sort_by_key(|constant| constant.span);
    constants
}

/// The calls such as `std::pow(x, 2)`, whose integer argument makes them compute in `double`.
pub fn promoting_calls<'a>(body: &Body<'a>) -> impl Iterator<Item = &'a Expr> {
    body.calls().filter_map(|(expr, call)| {
        call.library_name()?.strip_prefix("std::")?;
        let is_integer = |argument: &Expr| argument.ty.as_int().is_some();
        let promotes = call.arguments.iter().any(is_integer)
            && call.arguments.iter().all(|it| is_integer(it) || it.ty == Type::FLOAT);
        (promotes && call.builtin?.operands == Operands::Reals).then_some(expr)
    })
}

/// The operands that are converted to a common type.
fn operands(expr: &Expr) -> impl Iterator<Item = &Expr> {
    let (pair, list): (_, &[Expr]) = match &expr.kind {
        ExprKind::Binary(BinaryOp::And | BinaryOp::Or | BinaryOp::Comma, ..) => ([None, None], &[]),
        ExprKind::Binary(_, left, right)
        | ExprKind::Assign(Some(_), left, right)
        | ExprKind::Conditional(_, left, right) => ([Some(&**left), Some(right)], &[]),
        ExprKind::Unary(UnaryOp::Plus | UnaryOp::Negate, operand) => ([Some(operand), None], &[]),
        ExprKind::Call(call) if call.library_name().is_some() && expr.ty == Type::DOUBLE => {
            ([None, None], &call.arguments)
        }
        _ => ([None, None], &[]),
    };
    pair.into_iter().flatten().chain(list)
}

/// A vector or a class takes the constant as its own element type, and an unknown type may too.
fn computes_in_double(expr: &Expr) -> bool {
    operands(expr).any(|it| matches!(it.ty, Type::Float(FloatType::Double)))
        && operands(expr)
            .all(|it| it.ty.is_arithmetic() || it.ty.library_name() == Some("sycl::id"))
}

/// Where the type `double` enters a computation. The steps on the way are added to `seen`.
fn collect_leaves<'a>(expr: &'a Expr, leaves: &mut Vec<&'a Expr>, seen: &mut FxHashSet<Span>) {
    seen.insert(expr.span);
    for operand in operands(expr).filter(|it| it.ty == Type::DOUBLE) {
        match computes_in_double(operand) {
            true => collect_leaves(operand, leaves, seen),
            false => leaves.push(operand),
        }
    }
}

/// The operation that a constant is used in, where doing it in `float` gives the same bits: the
/// constant is exactly a `float`, so is the other operand, and the result is a comparison's or is
/// rounded to `float` at once. A `double` has bits enough for that second rounding to be harmless.
pub fn exact_operation(model: &Model, body: &Body, constant: &Expr) -> Option<BinaryOp> {
    use BinaryOp::{Add, Div, Eq, Ge, Gt, Le, Lt, Mul, Ne, Sub};
    let ExprKind::Float(value) = constant.kind else { return None };
    let is_it = |operand: &Expr| match &operand.kind {
        ExprKind::Unary(UnaryOp::Negate, inner) => std::ptr::eq(&**inner, constant),
        _ => std::ptr::eq(operand, constant),
    };
    let pairs = |left: &Expr, right: &Expr| is_it(right) && left.ty == Type::FLOAT;
    let exact = body.exprs.iter().filter(|_| f64::from(value as f32) == value);
    exact.copied().find_map(|expr| match &expr.kind {
        ExprKind::Assign(Some(op @ (Add | Sub | Mul | Div)), target, source) => {
            pairs(target, source).then_some(*op)
        }
        ExprKind::Binary(op, left, right) if pairs(left, right) || pairs(right, left) => match op {
            Eq | Ne | Lt | Le | Gt | Ge => Some(*op),
            Add | Sub | Mul | Div => is_rounded_to_float(model, body, expr).then_some(*op),
            _ => None,
        },
        _ => None,
    })
}

fn is_rounded_to_float(model: &Model, body: &Body, result: &Expr) -> bool {
    let assigned = body.exprs.iter().filter_map(|expr| match &expr.kind {
        ExprKind::Assign(None, _, value) | ExprKind::Cast { operand: value, .. } => {
            Some((&expr.ty, &**value))
        }
        _ => None,
    });
    let declared =
        body.locals().filter_map(|id| Some((&model[id].ty, model[id].initializer.as_ref()?)));
    let returned = body.stmts.iter().filter_map(|stmt| match &stmt.kind {
        StmtKind::Return(Some(value)) => Some((&body.function.result, value)),
        _ => None,
    });
    let mut conversions = assigned.chain(declared).chain(returned);
    conversions.any(|(ty, value)| *ty == Type::FLOAT && std::ptr::eq(value, result))
}

pub fn narrowing_fix(context: &Context, body: &Body, constants: &[&Expr]) -> Option<Fix> {
    let mut edits = Vec::new();
    // Other instances of a template, and other users of a macro, may want the precision.
    let mut is_shared = context.instantiation_of(body.id).is_some();
    for constant in constants {
        let location = context.source.spelling(constant.span)?;
        let written = location.text();
        is_shared |= location != context.locate(constant.span);
        let text = match constant.kind {
            ExprKind::Float(value) if value != 0.0 && !(value as f32).is_normal() => return None,
            ExprKind::Float(_) => format!("{}f", written.trim_end_matches(['l', 'L'])),
            _ if context.is(Language::OpenCl) => format!("(float){written}"),
            _ => format!("static_cast<float>({written})"),
        };
        let edit = Edit::new(location.clone(), &text);
        if !edits.contains(&edit) {
            edits.push(edit);
        }
    }
    let title = match constants.iter().all(|it| matches!(it.kind, ExprKind::Float(_))) {
        true => "Add the `f` suffix",
        false => "Convert the constants to `float`",
    };
    // A device may divide floats less exactly than doubles.
    let keeps_result =
        |it: &&Expr| exact_operation(context.model, body, it).is_some_and(|op| op != BinaryOp::Div);
    let is_safe = !is_shared && constants.iter().all(keeps_result);
    let safety = if is_safe { Safety::Safe } else { Safety::Unsafe };
    Some(Fix { title: title.into(), safety, edits })
}
