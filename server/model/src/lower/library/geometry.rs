//! Each language's way to ask where a thread is.

use super::types::{dimensions, named_type, with_dimensions};
use crate::{Axis, Call, Callee, Expr, ExprKind, Geometry, Model, Quantity, Span, Type};
use gpulint_library::{Effect, Needs, Returns, Scope};

fn expr(quantity: Quantity, axis: Axis, ty: Type, span: Span) -> Expr {
    Expr::new(ExprKind::Geometry(Geometry { quantity, axis }), ty, span)
}

fn numbered(axis: Option<i128>) -> Axis {
    match axis {
        Some(axis @ 0..=2) => Axis::Number(axis as u8),
        _ => Axis::Unknown,
    }
}

/// `threadIdx.x`, or `block.thread_index().x`.
pub fn cuda_coordinate(model: &Model, object: &Expr, field: &str) -> Option<Geometry> {
    let axis = Axis::Number(["x", "y", "z"].iter().position(|&axis| axis == field)? as u8);
    match model.definition_of(object).kind {
        ExprKind::Geometry(Geometry { quantity, axis: Axis::Unknown }) => {
            Some(Geometry { quantity, axis })
        }
        _ => None,
    }
}

/// A call that says where the thread is.
pub fn geometry(model: &Model, call: &Call, span: Span) -> Option<Expr> {
    let dimension = call.arguments.first().map(|it| it.constant);
    if matches!(&call.callee, Callee::Method(name) if name == "get") {
        return coordinate(model, call.object.as_ref()?, dimension?, span);
    }
    // One that a target may lack stays a call, for the rules to find.
    let builtin = call.builtin.filter(|it| it.needs == Needs::NOTHING)?;
    let Effect::Position { quantity, is_linear } = builtin.effect else { return None };
    let Some(object) = &call.object else {
        return Some(expr(quantity, numbered(dimension?), Type::SIZE, span));
    };
    let class = object.ty.as_library()?;
    let is_flat = object.ty.class().is_some_and(|it| it.scope == Some(Scope::SubGroup));
    let count = if is_flat { Some(1) } else { dimensions(class) };
    let axis = match dimension {
        Some(dimension) => {
            return Some(expr(quantity, reversed(count, dimension), Type::SIZE, span));
        }
        None if count == Some(1) => Axis::Number(0),
        None if is_linear => Axis::Linear,
        None => Axis::Unknown,
    };
    let ty = match builtin.returns {
        Returns::Named(name @ ("sycl::id" | "sycl::range")) => with_dimensions(name, count),
        Returns::Named(name) => named_type(model.language, name, Vec::new()),
        // `item.get_group()` is the group itself.
        _ => return None,
    };
    Some(expr(quantity, axis, ty, span))
}

/// SYCL's last dimension varies fastest.
fn reversed(count: Option<i128>, dimension: Option<i128>) -> Axis {
    numbered(count.zip(dimension).map(|(count, dimension)| count - 1 - dimension))
}

/// `id[dimension]`, where the id or the range is known to be one of the thread's own.
pub fn coordinate(
    model: &Model,
    object: &Expr,
    dimension: Option<i128>,
    span: Span,
) -> Option<Expr> {
    let class = object.ty.as_library()?;
    let quantity = match (class.name.as_str(), &model.definition_of(object).kind) {
        ("sycl::group", _) => Quantity::GroupId,
        ("sycl::item", _) => Quantity::GlobalId,
        ("sycl::id" | "sycl::range", ExprKind::Geometry(geometry)) => geometry.quantity,
        _ => return None,
    };
    Some(expr(quantity, reversed(dimensions(class), dimension), Type::SIZE, span))
}
