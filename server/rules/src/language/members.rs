//! What a kernel's argument holds, through its fields, bases and captures.

use crate::thresholds::RECORD_NESTING;
use gpulint_library::ClassTraits;
use gpulint_model::{Capture, Function, Model, Span, Type};

pub struct Member {
    pub ty: Type,
    /// The innermost field or capture on the way to it. `None` for the whole object.
    pub declaration: Option<(String, Span)>,
}

/// The first part of an object, or the object itself, whose type passes the test.
pub fn find_member(model: &Model, ty: &Type, test: &impl Fn(&Type) -> bool) -> Option<Member> {
    search(model, ty, test, 0)
}

fn search(model: &Model, ty: &Type, test: &impl Fn(&Type) -> bool, depth: u32) -> Option<Member> {
    let ty = ty.without_arrays();
    if test(ty) {
        return Some(Member { ty: ty.clone(), declaration: None });
    }
    let inner = |ty: &Type| search(model, ty, test, depth + 1);
    let named = |ty: &Type, name: &str, span| {
        let member = inner(ty)?;
        Some(Member { declaration: member.declaration.or(Some((name.into(), span))), ..member })
    };
    match ty {
        _ if depth > RECORD_NESTING => None,
        Type::Record(record) => {
            let mut fields = model[*record].fields.iter();
            let own = fields.find_map(|field| named(&field.ty, &field.name, field.span));
            own.or_else(|| model[*record].bases.iter().find_map(inner))
        }
        Type::Closure(closure) => model[*closure].captures.iter().find_map(|capture| {
            named(&stored_type(model, capture)?, &model[capture.variable].name, capture.first_use)
        }),
        Type::Library(holder) if ty.is_class(ClassTraits::TUPLE) => {
            (0..holder.arguments.len()).find_map(|index| inner(holder.type_argument(index)?))
        }
        _ => None,
    }
}

/// What a lambda keeps for a capture. `None` for a constant, which it may not need to keep.
pub fn stored_type(model: &Model, capture: &Capture) -> Option<Type> {
    let variable = &model[capture.variable];
    let is_known = variable.initializer.as_ref().is_some_and(|it| model.is_constant(it));
    if !capture.is_explicit && variable.is_const && is_known && variable.ty.is_arithmetic() {
        return None;
    }
    let ty = variable.ty.without_reference().clone();
    Some(match (variable.name == "this", capture.is_by_reference) {
        (false, true) => Type::Reference(ty.into()),
        (true, false) => ty.pointee()?.clone(),
        _ => ty,
    })
}

/// A value that a SYCL kernel takes with it: a capture of its lambda, or a field of its functor.
pub struct Argument<'a> {
    pub name: &'a str,
    pub ty: Type,
    pub span: Span,
    pub capture: Option<&'a Capture>,
}

pub fn sycl_arguments<'a>(model: &'a Model, kernel: &Function) -> Vec<Argument<'a>> {
    if let Some(closure) = kernel.closure {
        let arguments = model[closure].captures.iter().filter_map(|capture| {
            let (name, ty) = (&model[capture.variable].name, stored_type(model, capture)?);
            Some(Argument { name, ty, span: capture.first_use, capture: Some(capture) })
        });
        return arguments.collect();
    }
    let fields = kernel.record.iter().flat_map(|&functor| &model[functor].fields);
    fields
        .map(|it| Argument { name: &it.name, ty: it.ty.clone(), span: it.span, capture: None })
        .collect()
}
