//! Each language's way to ask where a thread is.

use super::types::{dimensions, with_dimensions};
use crate::{Axis, Call, Callee, Expr, ExprKind, Geometry, Model, Quantity, Span, Type};
use gpulint_base::Language;

fn expr(quantity: Quantity, axis: Axis, ty: Type, span: Span) -> Expr {
    Expr::new(ExprKind::Geometry(Geometry { quantity, axis }), ty, span)
}

fn numbered(axis: Option<i128>) -> Axis {
    match axis {
        Some(axis @ 0..=2) => Axis::Number(axis as u8),
        _ => Axis::Unknown,
    }
}

/// `threadIdx` and its kin, as a whole.
pub fn cuda_variable(name: &str) -> Option<Quantity> {
    match name {
        "threadIdx" => Some(Quantity::LocalId),
        "blockIdx" => Some(Quantity::GroupId),
        "blockDim" => Some(Quantity::GroupSize),
        "gridDim" => Some(Quantity::GroupCount),
        _ => None,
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

/// Those of OpenCL C 1.0. The later ones stay calls, since a target may lack them.
pub fn opencl_geometry(language: Language, call: &Call, span: Span) -> Option<Expr> {
    let name = call.library_name().filter(|_| language == Language::OpenCl)?;
    let quantity = match name.strip_prefix("get_")? {
        "local_id" => Quantity::LocalId,
        "global_id" => Quantity::GlobalId,
        "group_id" => Quantity::GroupId,
        "local_size" => Quantity::GroupSize,
        "num_groups" => Quantity::GroupCount,
        "global_size" => Quantity::GlobalSize,
        _ => return None,
    };
    Some(expr(quantity, numbered(call.arguments.first()?.constant), Type::SIZE, span))
}

/// A method of SYCL's items and groups, or of CUDA's cooperative groups.
pub fn geometry(model: &Model, call: &Call, span: Span) -> Option<Expr> {
    let (Callee::Method(method), Some(object)) = (&call.callee, &call.object) else { return None };
    if method == "get" {
        return coordinate(model, object, call.arguments.first()?.constant, span);
    }
    let class = object.ty.as_library()?;
    if let Some(class) = class.name.strip_prefix("cooperative_groups::") {
        return cooperative_geometry(class, method, span);
    }
    let is_linear = method.contains("_linear");
    let quantity =
        sycl_quantity(class.name.strip_prefix("sycl::")?, &method.replace("_linear", ""))?;
    let count = if class.name.ends_with("sub_group") { Some(1) } else { dimensions(class) };
    let (axis, ty) = match call.arguments.first() {
        Some(dimension) => (reversed(count, dimension.constant), Type::SIZE),
        None if is_linear => {
            (if count == Some(1) { Axis::Number(0) } else { Axis::Linear }, Type::SIZE)
        }
        // This one is the group itself.
        None if method == "get_group" => return None,
        None => {
            let class = if method.ends_with("range") { "sycl::range" } else { "sycl::id" };
            (
                if count == Some(1) { Axis::Number(0) } else { Axis::Unknown },
                with_dimensions(class, count),
            )
        }
    };
    Some(expr(quantity, axis, ty, span))
}

fn sycl_quantity(class: &str, method: &str) -> Option<Quantity> {
    Some(match (class, method) {
        ("nd_item" | "group" | "h_item", "get_local_id") => Quantity::LocalId,
        ("nd_item" | "h_item", "get_global_id") | ("item", "get_id") => Quantity::GlobalId,
        ("nd_item", "get_group" | "get_group_id") | ("group", "get_group_id" | "get_id") => {
            Quantity::GroupId
        }
        ("nd_item" | "group", "get_local_range") => Quantity::GroupSize,
        ("nd_item" | "group", "get_group_range") => Quantity::GroupCount,
        ("nd_item", "get_global_range") | ("item", "get_range") => Quantity::GlobalSize,
        ("sub_group", "get_local_id") => Quantity::Lane,
        ("sub_group", "get_group_id") => Quantity::SubGroupId,
        ("sub_group", "get_local_range" | "get_max_local_range") => Quantity::SubGroupSize,
        _ => return None,
    })
}

fn cooperative_geometry(class: &str, method: &str, span: Span) -> Option<Expr> {
    let whole =
        |quantity| Some(expr(quantity, Axis::Unknown, Type::library("dim3", Vec::new()), span));
    let quantity = match (class, method) {
        ("thread_block", "thread_index") => return whole(Quantity::LocalId),
        ("thread_block", "group_index") => return whole(Quantity::GroupId),
        ("thread_block", "group_dim" | "dim_threads") => return whole(Quantity::GroupSize),
        ("thread_block", "thread_rank") => Quantity::LocalId,
        ("thread_block", "size" | "num_threads") => Quantity::GroupSize,
        ("grid_group", "thread_rank") => Quantity::GlobalId,
        ("grid_group", "size" | "num_threads") => Quantity::GlobalSize,
        _ => return None,
    };
    Some(expr(quantity, Axis::Linear, Type::UINT, span))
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
