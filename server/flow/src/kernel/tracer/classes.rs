//! What the tracer knows of the libraries' types and names.

use gpulint_model::{Call, Callee, Expr, ExprKind, Model, Type, Variable, unqualified};
use std::sync::Arc;

pub fn is_item(ty: &Type) -> bool {
    matches!(ty.library_name(), Some("sycl::id" | "sycl::item"))
}

pub fn is_scalar_accessor(ty: &Type) -> bool {
    ty.as_library()
        .is_some_and(|it| it.name.ends_with("accessor") && it.value_argument(1) == Some(0))
}

pub fn element_of(ty: &Type) -> Option<&Type> {
    ty.pointee().or_else(|| ty.as_library()?.type_argument(0))
}

/// The array that a local accessor stands for. Only one dimension's length is ever known: rows
/// are given a length of their own wherever they are indexed.
pub fn local_array(model: &Model, accessor: &Variable) -> Option<Type> {
    let class = accessor.ty.as_library().filter(|_| accessor.ty.is_local_accessor())?;
    let length = match accessor.initializer.as_ref().map(|it| &it.kind) {
        Some(ExprKind::Construct { arguments, .. })
            if arguments.len() >= 2 && class.value_argument(1).unwrap_or(1) == 1 =>
        {
            model.extent_of(&arguments[0]).total()
        }
        _ => None,
    };
    Some(Type::Array(Arc::new(class.type_argument(0).cloned().unwrap_or_default()), length))
}

/// Whether two names may select the same part of a vector, as `xy` and `s0` do with `x`.
pub fn may_overlap(left: &str, right: &str) -> bool {
    let is_lane = |name: &str| matches!(name, "x" | "y" | "z" | "w");
    let is_swizzle = |name: &str| {
        matches!(name, "lo" | "hi" | "even" | "odd")
            || name.strip_prefix('s').is_some_and(|lanes| {
                !lanes.is_empty() && lanes.bytes().all(|it| it.is_ascii_hexdigit())
            })
            || name.len() <= 4 && name.bytes().all(|it| b"xyzw".contains(&it))
    };
    is_swizzle(left) && is_swizzle(right) && !(is_lane(left) && is_lane(right))
}

fn is_standard(name: &str) -> bool {
    ["sycl::", "std::", "cooperative_groups::"].iter().any(|known| name.starts_with(known))
}

/// Whether a library's function, which is no intrinsic, can be taken to hold no barrier. One from
/// a header that was not read is judged by its name, and by whether it is given a group.
pub fn is_known_not_to_synchronise(call: &Call) -> bool {
    const COOPERATIVE_WORDS: [&str; 14] = [
        "sync",
        "barrier",
        "wait",
        "arrive",
        "block",
        "group",
        "warp",
        "reduce",
        "scan",
        "sum",
        "sort",
        "shared",
        "local",
        "work_item",
    ];
    let (name, is_given_something) = match &call.callee {
        Callee::Library(name) => (name, !call.arguments.is_empty() || is_standard(name)),
        Callee::Method(name) => (name, true),
        Callee::Function(_) | Callee::Indirect(_) => return false,
    };
    let last = unqualified(name);
    let is_query = [
        "get_",
        "this_",
        "__threadfence",
        "__activemask",
        "clock",
        "tiled_partition",
        "meta_group",
    ]
    .iter()
    .any(|it| last.starts_with(it));
    let class = call.object.as_ref().and_then(|object| object.ty.library_name());
    let is_foreign_object = class.is_some_and(|it| !is_standard(it));
    let is_group = |argument: &Expr| {
        argument
            .ty
            .library_name()
            .is_some_and(|it| ["group", "item", "block"].iter().any(|word| it.contains(word)))
    };
    let name = name.strip_prefix("cooperative_groups::").unwrap_or(name).to_lowercase();
    is_query
        || is_given_something
            && !is_foreign_object
            && !call.arguments.iter().any(is_group)
            && !COOPERATIVE_WORDS.iter().any(|word| name.contains(word))
}

pub fn is_atomic_reference(ty: &Type) -> bool {
    ty.library_name().is_some_and(|it| it.ends_with("atomic_ref"))
}
