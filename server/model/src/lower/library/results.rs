//! The types of the libraries' constants, and of what their functions return.

use super::types::{dimensions, named_type, scalar_or_vector, with_dimensions};
use crate::typing;
use crate::{AddressSpace, Axis, Call, Expr, ExprKind, Geometry, IntType, Span};
use crate::{Model, TemplateArgument, Type};
use gpulint_base::Language;
use gpulint_library::{self as library, Effect, Host, Returns, Scope, Submission, Value};
use smol_str::SmolStr;

/// A tile of more threads than this spans several warps, and is no sub-group.
const WARP: i128 = 32;

pub fn value(language: Language, name: SmolStr, span: Span) -> Expr {
    let named = |ty| named_type(language, ty, Vec::new());
    let (ty, constant) = match library::value(language, &name) {
        Some(Value::Position(ty, quantity)) => {
            let ty = named(ty);
            let axis = if ty.is_arithmetic() { Axis::Number(0) } else { Axis::Unknown };
            return Expr::new(ExprKind::Geometry(Geometry { quantity, axis }), ty, span);
        }
        Some(Value::Constant(ty, constant)) => (named(ty), constant),
        _ => (Type::Unknown, None),
    };
    Expr { constant, ..Expr::new(ExprKind::Library(name), ty, span) }
}

pub fn result_type(language: Language, call: &Call) -> Option<Type> {
    let argument = |index: usize| call.arguments.get(index).map(|argument| &argument.ty);
    let object = call.object.as_ref().map(|object| &object.ty);
    let written = match call.template_arguments.first() {
        Some(TemplateArgument::Type(ty)) => Some(ty.clone()),
        _ => None,
    };
    let common = || {
        let types = call.arguments.iter().map(|argument| argument.ty.clone());
        let join = |left, right| if left == right { left } else { typing::common(&left, &right) };
        written.clone().or(types.reduce(join))
    };
    let element = || object?.pointee().or(object?.as_library()?.type_argument(0));
    Some(match call.builtin?.returns {
        Returns::Unknown => return None,
        Returns::Named(name) => named_type(language, name, Vec::new()),
        Returns::Instance(class) => {
            let ty = Type::library(class, call.template_arguments.clone());
            let is_tile = ty.class().is_some_and(|it| it.scope == Some(Scope::SubGroup));
            let fits =
                matches!(call.template_arguments[..], [TemplateArgument::Value(..=WARP), ..]);
            (!is_tile || fits).then_some(ty)?
        }
        Returns::Like(class) => {
            Type::library(class, object?.as_library()?.arguments.iter().take(2).cloned().collect())
        }
        Returns::Range => with_dimensions("sycl::range", dimensions(object?.as_library()?)),
        Returns::Argument(index) => argument(index)?.clone(),
        Returns::Pointee(index) => argument(index)?.pointee()?.clone(),
        Returns::Common => common()?,
        // Whether `sqrt(2)` is a float or a double depends on the library.
        Returns::Real => common().filter(|it| matches!(it.scalar(), Type::Float(_)))?,
        Returns::Unsigned => Type::Int(IntType { is_signed: false, ..argument(0)?.as_int()? }),
        Returns::Spelled => scalar_or_vector(call.short_name().split('_').nth(1)?)?,
        Returns::Floats => {
            let lanes = call.short_name().trim_start_matches(|it: char| !it.is_ascii_digit());
            scalar_or_vector(&format!("float{lanes}"))?
        }
        Returns::Written => written?,
        Returns::Memory => written.unwrap_or(Type::Void).pointer_to(AddressSpace::Generic),
        Returns::Component => {
            let [TemplateArgument::Value(index)] = call.template_arguments[..] else { return None };
            let tuple = argument(0).filter(|it| !it.is_class(library::ClassTraits::ELEMENTS))?;
            tuple.as_library()?.type_argument(usize::try_from(index).ok()?)?.clone()
        }
        Returns::Element => element()?.clone(),
        Returns::ElementPointer => {
            let element = match element() {
                // As in `unique_ptr<float[]>`.
                Some(Type::Array(inner, None)) => Some(&**inner),
                other => other,
            };
            element.cloned().unwrap_or_default().pointer_to(AddressSpace::Generic)
        }
        Returns::Swizzle => typing::of_swizzle(object?, call.short_name()),
    })
}

/// What a library passes to a generic lambda.
pub fn callback_parameters(call: &Call) -> Vec<Type> {
    let is_group = call.host_effect() == Some(Host::SubmitsGroup);
    is_group.then(|| Type::library("sycl::handler", Vec::new())).into_iter().collect()
}

/// What SYCL passes to the kernel of a submission.
pub fn kernel_parameters(model: &Model, call: &Call) -> Vec<Type> {
    let [range, .., _] = &call.arguments[..] else { return Vec::new() };
    let count = range.ty.as_library().map_or(range.ty.is_arithmetic().then_some(1), dimensions);
    let item = match (call.effect(), range.ty.library_name()) {
        (Effect::Submit(Submission::Single), _) => return Vec::new(),
        (Effect::Submit(Submission::Hierarchical), _) => with_dimensions("sycl::group", count),
        (_, Some("sycl::nd_range")) => with_dimensions("sycl::nd_item", count),
        _ if count.is_some() => with_dimensions("sycl::item", count),
        _ => Type::Unknown,
    };
    let is_reduction = |it: &&Expr| {
        model
            .definition_of(it)
            .as_call()
            .is_some_and(|it| it.host_effect() == Some(Host::Reduction))
    };
    let reducers = call.arguments.iter().filter(is_reduction);
    std::iter::once(item)
        .chain(reducers.map(|_| Type::library("sycl::reducer", Vec::new())))
        .collect()
}
