//! Arithmetic that is done in `double` only because of how its constants are written.

use crate::Context;
use crate::live::{Body, is_constant};
use gpulint_base::{Edit, Fix, Language, Safety};
use gpulint_model::{BinaryOp, Expr, ExprKind, FloatType, Model, Span, Type, UnaryOp};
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
        if computes_in_double(expr) && !seen.contains(&expr.span) && !is_constant(model, expr) {
            let mut leaves = Vec::new();
            collect_leaves(expr, &mut leaves, &mut seen);
            if leaves.iter().all(|leaf| is_constant(model, leaf)) && counts(expr) {
                constants.extend(leaves);
            }
        }
    }
    constants.sort_by_key(|constant| constant.span);
    constants
}

/// The calls such as `std::pow(x, 2)`, whose integer argument makes them compute in `double`.
pub fn promoting_calls<'a>(body: &Body<'a>) -> impl Iterator<Item = &'a Expr> {
    const REAL_FUNCTIONS: [&str; 16] = [
        "pow", "sqrt", "cbrt", "exp", "exp2", "log", "log2", "log10", "sin", "cos", "tan", "atan2",
        "fmod", "fmax", "fmin", "hypot",
    ];
    body.calls().filter_map(|(expr, call)| {
        let name = call.library_name()?.strip_prefix("std::")?;
        let is_integer = |argument: &Expr| argument.ty.as_int().is_some();
        let promotes = call.arguments.iter().any(is_integer)
            && call.arguments.iter().all(|it| is_integer(it) || it.ty == Type::FLOAT);
        (promotes && REAL_FUNCTIONS.contains(&name)).then_some(expr)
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
    let safety = if is_shared { Safety::Unsafe } else { Safety::Safe };
    Some(Fix { title: title.into(), safety, edits })
}
