//! The types of the libraries' constants, and of what their functions return.

use super::geometry::cuda_variable;
use super::intrinsics::{GENERIC_MATH, GLOBAL_FENCE, LOCAL_FENCE};
use super::types::{
    dimensions, element_type, pointer_to_element, scalar_or_vector, with_dimensions,
};
use super::unqualified;
use crate::lower::typing;
use crate::{AddressSpace, Axis, Call, Callee, Expr, ExprKind, Geometry, Intrinsic, Quantity};
use crate::{IntType, Span, TemplateArgument, Type};
use gpulint_base::Language;
use smol_str::SmolStr;

fn class(name: &str) -> Type {
    Type::library(name, Vec::new())
}

pub fn value(language: Language, name: SmolStr, span: Span) -> Expr {
    let geometry =
        |quantity, axis, ty| Expr::new(ExprKind::Geometry(Geometry { quantity, axis }), ty, span);
    let (ty, constant) = match (language, name.as_str()) {
        (Language::Cuda, "warpSize") => {
            return geometry(Quantity::SubGroupSize, Axis::Number(0), Type::INT);
        }
        (Language::Cuda, name) if let Some(quantity) = cuda_variable(name) => {
            return geometry(quantity, Axis::Unknown, class("dim3"));
        }
        (_, "CLK_LOCAL_MEM_FENCE") => (Type::UINT, Some(LOCAL_FENCE)),
        (_, "CLK_GLOBAL_MEM_FENCE") => (Type::UINT, Some(GLOBAL_FENCE)),
        (_, "CLK_IMAGE_MEM_FENCE") => (Type::UINT, Some(4)),
        (_, "true" | "CL_TRUE") => (Type::Bool, Some(1)),
        (_, "false" | "CL_FALSE") => (Type::Bool, Some(0)),
        (_, "FLT_MAX" | "FLT_MIN" | "FLT_EPSILON" | "MAXFLOAT" | "INFINITY" | "NAN") => {
            (Type::FLOAT, None)
        }
        (_, "DBL_MAX" | "DBL_MIN" | "DBL_EPSILON" | "HUGE_VAL") => (Type::DOUBLE, None),
        (_, name) if is_math_constant(name) => (Type::DOUBLE, None),
        (_, name) if name.strip_suffix("_F").is_some_and(is_math_constant) => (Type::FLOAT, None),
        _ => (Type::Unknown, None),
    };
    Expr { constant, ..Expr::new(ExprKind::Library(name), ty, span) }
}

fn is_math_constant(name: &str) -> bool {
    let names = [
        "E", "LOG2E", "LOG10E", "LN2", "LN10", "PI", "PI_2", "PI_4", "1_PI", "2_PI", "2_SQRTPI",
        "SQRT2", "SQRT1_2",
    ];
    name.strip_prefix("M_").is_some_and(|name| names.contains(&name))
}

pub fn result_type(language: Language, call: &Call) -> Type {
    let ty = match &call.callee {
        Callee::Library(name) => of_function(language, name, call),
        Callee::Method(method) => of_method(method, call),
        Callee::Function(_) | Callee::Indirect(_) => None,
    };
    ty.unwrap_or_default()
}

fn written_type(call: &Call) -> Option<Type> {
    match call.template_arguments.first()? {
        TemplateArgument::Type(ty) => Some(ty.clone()),
        _ => None,
    }
}

fn of_function(language: Language, name: &str, call: &Call) -> Option<Type> {
    let argument = |index: usize| call.arguments.get(index).map(|argument| argument.ty.clone());
    let written_dimensions = match call.template_arguments.first() {
        Some(TemplateArgument::Value(count)) => Some(*count),
        _ => None,
    };
    Some(match unqualified(name) {
        _ if call.intrinsic == Some(Intrinsic::Atomic) => argument(0)?.pointee()?.clone(),
        "malloc" | "calloc" | "realloc" | "aligned_alloc" | "malloc_device" | "malloc_host"
        | "malloc_shared" => {
            written_type(call).unwrap_or(Type::Void).pointer_to(AddressSpace::Generic)
        }
        "move" | "forward" | "__builtin_expect" if call.arguments.len() <= 2 => argument(0)?,
        "bit_cast" => written_type(call)?,
        "make_unique" => Type::library("std::unique_ptr", call.template_arguments.clone()),
        "raw_pointer_cast" => argument(0)?,
        "__ldg" => argument(0)?.pointee()?.clone(),
        "__mul24" | "__popc" | "__clz" | "__ffs" => Type::INT,
        "__umul24" | "__ballot_sync" | "__activemask" => Type::UINT,
        "get_sub_group_id"
        | "get_sub_group_local_id"
        | "get_sub_group_size"
        | "get_num_sub_groups" => Type::UINT,
        "get_local_linear_id" | "get_global_linear_id" | "get_enqueued_local_size" | "strlen" => {
            Type::SIZE
        }
        "this_thread_block" => class("cooperative_groups::thread_block"),
        "this_grid" => class("cooperative_groups::grid_group"),
        "this_cluster" => class("cooperative_groups::cluster_group"),
        "coalesced_threads" => class("cooperative_groups::coalesced_group"),
        "tiled_partition" if written_dimensions.is_some_and(|threads| threads <= 32) => {
            Type::library("cooperative_groups::thread_block_tile", call.template_arguments.clone())
        }
        "get_nd_item" | "this_nd_item" => with_dimensions("sycl::nd_item", written_dimensions),
        "get_work_group" | "this_group" => with_dimensions("sycl::group", written_dimensions),
        "get_sub_group" | "this_sub_group" => class("sycl::sub_group"),
        name if name.starts_with("__shfl") => argument(name.ends_with("_sync").into())?,
        name if name.ends_with("_over_group")
            || name.contains("_group_") && language == Language::Sycl =>
        {
            argument(1)?
        }
        name if name.starts_with("work_group_") || name.starts_with("sub_group_reduce") => {
            argument(0)?
        }
        "abs" | "abs_diff" if language == Language::OpenCl => {
            Type::Int(IntType { is_signed: false, ..argument(0)?.as_int()? })
        }
        name => return of_arithmetic(name, call),
    })
}

fn of_arithmetic(name: &str, call: &Call) -> Option<Type> {
    if let Some(converted) =
        ["convert_", "as_", "make_"].iter().find_map(|prefix| name.strip_prefix(prefix))
    {
        return scalar_or_vector(converted.split('_').next()?);
    }
    if name.starts_with("vload_half") || name.starts_with("vloada_half") {
        return scalar_or_vector(&format!("float{}", name.rsplit("half").next()?));
    }
    let generic = name.trim_start_matches("native_").trim_start_matches("half_");
    if GENERIC_MATH.contains(generic) {
        let types = call.arguments.iter().map(|argument| argument.ty.clone());
        let join = |left, right| if left == right { left } else { typing::common(&left, &right) };
        let common = written_type(call).or(types.reduce(join))?;
        // Whether `sqrt(2)` is a float or a double depends on the library.
        let takes_integers =
            matches!(name, "min" | "max" | "clamp" | "abs" | "mul24" | "mad24" | "rotate");
        return (takes_integers || matches!(common.scalar(), Type::Float(_))).then_some(common);
    }
    GENERIC_MATH.contains(name.trim_start_matches('_').strip_suffix('f')?).then_some(Type::FLOAT)
}

fn of_method(method: &str, call: &Call) -> Option<Type> {
    let object = &call.object.as_ref()?.ty;
    if let Type::Vector(element, lanes) = object {
        return Some(typing::of_swizzle(element, *lanes, method));
    }
    let library = object.as_library()?;
    Some(match (library.name.as_str(), method) {
        ("sycl::nd_item", "get_group") => with_dimensions("sycl::group", dimensions(library)),
        ("sycl::nd_item", "get_sub_group") => class("sycl::sub_group"),
        ("sycl::queue", "get_device") => class("sycl::device"),
        ("sycl::queue", "get_context") => class("sycl::context"),
        (
            "sycl::queue",
            "submit" | "parallel_for" | "single_task" | "memcpy" | "copy" | "memset" | "fill"
            | "prefetch",
        ) => class("sycl::event"),
        ("sycl::buffer", "get_access") => {
            Type::library("sycl::accessor", library.arguments.iter().take(2).cloned().collect())
        }
        (_, "size" | "length") => Type::SIZE,
        (_, "data" | "get_pointer" | "get_multi_ptr") => pointer_to_element(object),
        (name, "get") if name.ends_with("_ptr") => match library.type_argument(0)? {
            Type::Array(element, _) => (**element).clone().pointer_to(AddressSpace::Generic),
            single => single.clone().pointer_to(AddressSpace::Generic),
        },
        (_, "at" | "front" | "back") => element_type(object),
        (name, _) if name.ends_with("atomic_ref") => library.type_argument(0)?.clone(),
        _ => return None,
    })
}

/// What a library passes to a generic lambda.
pub fn callback_parameters(call: &Call) -> Vec<Type> {
    match &call.callee {
        Callee::Method(method) if method == "submit" => vec![class("sycl::handler")],
        _ => Vec::new(),
    }
}

/// What SYCL passes to the kernel of a submission.
pub fn kernel_parameters(call: &Call) -> Vec<Type> {
    let [range, .., _] = &call.arguments[..] else { return Vec::new() };
    let count = range.ty.as_library().map_or(range.ty.is_arithmetic().then_some(1), dimensions);
    let item = match (&call.callee, range.ty.library_name()) {
        (Callee::Method(method), _) if method == "single_task" => return Vec::new(),
        (Callee::Method(method), _) if method == "parallel_for_work_group" => {
            with_dimensions("sycl::group", count)
        }
        (_, Some("sycl::nd_range")) => with_dimensions("sycl::nd_item", count),
        _ if count.is_some() => with_dimensions("sycl::item", count),
        _ => Type::Unknown,
    };
    vec![item]
}
