//! The built-in types, and the libraries' classes.

use crate::typing::of_element;
use crate::unqualified;
use crate::{
    AddressSpace, Expr, ExprKind, FloatType, IntType, LibraryType, TemplateArgument, Type,
};
use gpulint_base::Language;
use gpulint_library::{ClassTraits, class, torch, typedef};
use std::sync::Arc;

fn int(bits: u8, is_signed: bool) -> Type {
    Type::Int(IntType::new(bits, is_signed))
}

pub fn keyword_type(keyword: &str) -> Type {
    match keyword {
        "void" => Type::Void,
        "bool" => Type::Bool,
        "char" | "signed char" => int(8, true),
        "unsigned char" => int(8, false),
        "short" => int(16, true),
        "unsigned short" => int(16, false),
        "int" => Type::INT,
        "unsigned int" => Type::UINT,
        "long" | "long long" => int(64, true),
        "unsigned long" | "unsigned long long" => int(64, false),
        "float" => Type::FLOAT,
        "double" | "long double" => Type::DOUBLE,
        _ => Type::Unknown,
    }
}

fn scalar(name: &str) -> Option<Type> {
    Some(match name {
        "bool" => Type::Bool,
        "char" | "int8_t" => int(8, true),
        "uchar" | "uint8_t" => int(8, false),
        "short" | "int16_t" => int(16, true),
        "ushort" | "uint16_t" => int(16, false),
        "int" | "int32_t" => Type::INT,
        "uint" | "uint32_t" => Type::UINT,
        "long" | "longlong" | "int64_t" => int(64, true),
        "ulong" | "ulonglong" | "uint64_t" => int(64, false),
        "size_t" | "uintptr_t" => Type::SIZE,
        "ptrdiff_t" | "intptr_t" | "ssize_t" => {
            Type::Int(IntType { bits: 64, is_signed: true, is_pointer_sized: true })
        }
        "half" | "__half" | "_Float16" => Type::Float(FloatType::Half),
        "bfloat16" | "nv_bfloat16" | "__nv_bfloat16" => Type::Float(FloatType::BFloat),
        "float" => Type::FLOAT,
        "double" => Type::DOUBLE,
        _ => return None,
    })
}

/// `float`, `uint`, `float4`, `__half2`.
pub fn scalar_or_vector(name: &str) -> Option<Type> {
    scalar(name).or_else(|| {
        let lanes = [("16", 16), ("2", 2), ("3", 3), ("4", 4), ("8", 8)];
        lanes.into_iter().find_map(|(suffix, lanes)| {
            Some(Type::Vector(Arc::new(scalar(name.strip_suffix(suffix)?)?), lanes))
        })
    })
}

fn arithmetic(language: Language, name: &str) -> Option<Type> {
    let is_standard =
        !name.contains("::") || name.starts_with("std::") || name.starts_with("sycl::");
    match (language, unqualified(name)) {
        _ if !is_standard => None,
        (Language::OpenCl, name) => scalar_or_vector(name),
        // The host's `cl_half` holds a half's bits, and is no floating-point type.
        (_, "cl_half") => Some(int(16, false)),
        (_, "cl_bool") => Some(Type::UINT),
        (_, name) if let Some(meant) = typedef(name) => scalar_or_vector(meant),
        (_, name) => scalar_or_vector(name.strip_prefix("cl_").unwrap_or(name)),
    }
}

/// Whether `name(...)` builds a value and is no call.
pub fn is_type(language: Language, name: &str) -> bool {
    arithmetic(language, name).is_some() || class(name).is_some()
}

pub fn named_type(language: Language, name: &str, arguments: Vec<TemplateArgument>) -> Type {
    use TemplateArgument::{Type as Of, Value};
    if let Some(ty) = arithmetic(language, name) {
        return ty;
    }
    match (name, &arguments[..]) {
        ("sycl::vec", [Of(element), Value(lanes @ 1..=16)]) => {
            Type::Vector(Arc::new(element.clone()), *lanes as u8)
        }
        ("std::conditional_t", [Value(condition), then, otherwise]) => {
            match if *condition != 0 { then } else { otherwise } {
                Of(ty) => ty.clone(),
                _ => Type::Unknown,
            }
        }
        (
            "std::remove_cv_t" | "std::remove_const_t" | "std::decay_t" | "std::remove_reference_t",
            [Of(ty)],
        ) => ty.without_reference().clone(),
        _ if name.starts_with("std::") && (name.ends_with("_t") || name.ends_with("::type")) => {
            Type::Unknown
        }
        _ => Type::library(torch::reduced_float(name).unwrap_or(name), arguments),
    }
}

pub fn is_type_trait(name: &str) -> bool {
    name.starts_with("std::is_") && (name.ends_with("_v") || name.ends_with("::value"))
}

pub fn type_trait(name: &str, arguments: &[TemplateArgument]) -> Option<bool> {
    // A library's name may be an alias of anything.
    let known = |index: usize| match arguments.get(index)? {
        TemplateArgument::Type(ty)
            if !matches!(ty.innermost(), Type::Library(_) | Type::Unknown) =>
        {
            Some(ty)
        }
        _ => None,
    };
    match name.strip_suffix("_v").or(name.strip_suffix("::value"))? {
        "std::is_same" => Some(known(0)? == known(1)?),
        "std::is_integral" => Some(matches!(known(0)?, Type::Int(_) | Type::Bool)),
        "std::is_floating_point" => {
            Some(matches!(known(0)?, Type::Float(FloatType::Single | FloatType::Double)))
        }
        _ => None,
    }
}

/// How many dimensions an id, a range, an item or an accessor has.
pub fn dimensions(library: &LibraryType) -> Option<i128> {
    let has_element = class(&library.name).is_some_and(|it| it.has(ClassTraits::SHAPED));
    match library.arguments.len() {
        1 if has_element => Some(1),
        _ => library.value_argument(has_element.into()),
    }
}

pub fn with_dimensions(name: &str, dimensions: Option<i128>) -> Type {
    Type::library(name, vec![dimensions.map_or(TemplateArgument::Unknown, TemplateArgument::Value)])
}

/// Deduces a class's template arguments from its constructor's, and gives `{...}` its type.
pub fn constructed_type(ty: Type, arguments: &mut [Expr]) -> Type {
    let Some(library) = ty.as_library().filter(|library| library.arguments.is_empty()) else {
        return ty;
    };
    let first = arguments.first();
    let of_first = first.and_then(|first| first.ty.as_library());
    match library.name.as_str() {
        "sycl::range" | "sycl::id" if of_first.is_none() => {
            with_dimensions(&library.name, Some(arguments.len() as i128))
        }
        "sycl::range" | "sycl::id" | "sycl::nd_range" => {
            let listed = first.and_then(|first| match &first.kind {
                ExprKind::Construct { arguments, .. } => Some(arguments.len() as i128),
                _ => first.ty.is_arithmetic().then_some(1),
            });
            with_dimensions(&library.name, of_first.map_or(listed, dimensions))
        }
        "sycl::buffer"
            if let Some(data) = first.filter(|it| it.ty.library_name() != Some("sycl::buffer")) =>
        {
            let range = arguments.get(1).and_then(|range| range.ty.as_library());
            let count = range.filter(|it| it.name == "sycl::range").map_or(Some(1), dimensions);
            let count = count.map_or(TemplateArgument::Unknown, TemplateArgument::Value);
            Type::library(&library.name, vec![TemplateArgument::Type(of_element(&data.ty)), count])
        }
        "sycl::accessor" | "sycl::host_accessor" => {
            let of_buffer =
                of_first.map(|buffer| buffer.arguments.iter().take(2).cloned().collect());
            Type::library(&library.name, of_buffer.unwrap_or_default())
        }
        _ => ty,
    }
}

/// A field of one of CUDA's plain structures.
pub fn field_type(class: &str, field: &str) -> Type {
    match (class, field) {
        ("dim3", _) => Type::UINT,
        ("cudaLaunchConfig_t", "gridDim" | "blockDim") => Type::library("dim3", Vec::new()),
        ("cudaLaunchConfig_t", "dynamicSmemBytes") => Type::SIZE,
        ("cudaPitchedPtr", "ptr") => Type::Void.pointer_to(AddressSpace::Generic),
        ("cudaPitchedPtr" | "cudaExtent" | "cudaPos", _) => Type::SIZE,
        _ => Type::Unknown,
    }
}

/// Gives the `{row, column}` that indexes an accessor its type.
pub fn type_index(object: &Type, index: &mut Expr) {
    if let (ExprKind::Construct { arguments, .. }, Type::Unknown) = (&index.kind, &index.ty)
        && object.is_class(ClassTraits::SHAPED)
    {
        index.ty = with_dimensions("sycl::id", Some(arguments.len() as i128));
    }
}

pub fn indexed_type(object: &Type, index: &Type) -> Type {
    let element = of_element(object);
    match (object, object.as_library()) {
        (Type::Vector(element, _), _) => (**element).clone(),
        (_, Some(library))
            if matches!(library.name.as_str(), "sycl::id" | "sycl::range" | "sycl::item") =>
        {
            Type::SIZE
        }
        (_, Some(library))
            if object.is_class(ClassTraits::SHAPED) && index.as_library().is_none() =>
        {
            // A number takes one dimension off; an id takes them all.
            match dimensions(library) {
                Some(1) => element,
                Some(2) => Type::Array(Arc::new(element), None),
                Some(3) => Type::Array(Arc::new(Type::Array(Arc::new(element), None)), None),
                Some(rank @ 4..) => Type::library(
                    &library.name,
                    vec![TemplateArgument::Type(element), TemplateArgument::Value(rank - 1)],
                ),
                _ => Type::Unknown,
            }
        }
        _ => element,
    }
}
