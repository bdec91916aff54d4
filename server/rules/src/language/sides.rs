//! Which side a function is declared for.

use crate::Context;
use crate::live::Body;
use gpulint_base::Language;
use gpulint_model::{Call, FunctionId, Model, Specifiers, Type};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Host,
    Device,
    Both,
}

/// In CUDA. `None` where the compiler decides, or where a macro that is not defined may.
pub fn declared_side(model: &Model, id: FunctionId) -> Option<Side> {
    let function = &model[id];
    let has = |specifiers| function.specifiers.intersects(specifiers);
    match (has(Specifiers::DEVICE | Specifiers::KERNEL), has(Specifiers::HOST)) {
        _ if has(Specifiers::UNKNOWN_MACRO | Specifiers::DEFAULTED) => None,
        (true, true) => Some(Side::Both),
        // nvcc lets either side call these under `--expt-relaxed-constexpr`.
        _ if has(Specifiers::CONSTEXPR) => None,
        (true, false) => Some(Side::Device),
        (false, _) => match function.closure {
            Some(closure) => declared_side(model, model[closure].parent?),
            None => Some(Side::Host),
        },
    }
}

/// The C++ that is built for the device. A host function that CUDA code calls by mistake is not.
pub fn cpp_device_code<'c, 'a>(context: &'c Context<'a>) -> impl Iterator<Item = &'c Body<'a>> {
    context.live().on_device().filter(|body| match context.model.language {
        Language::Cuda => declared_side(context.model, body.id).is_some_and(|it| it != Side::Host),
        language => language == Language::Sycl,
    })
}

/// The device code of a unit in this language.
pub fn device_code<'c, 'a>(
    context: &'c Context<'a>,
    language: Language,
) -> impl Iterator<Item = &'c Body<'a>> {
    context.live().on_device().filter(move |_| context.is(language))
}

/// Whether an argument's own library or namespace may have a function of this name that fits better.
pub fn may_call_a_library(model: &Model, call: &Call) -> bool {
    let parameters = call.function().into_iter().flat_map(|id| &model[id].parameters);
    call.object.is_none()
        && parameters.zip(&call.arguments).any(|(&parameter, argument)| {
            let wanted = model[parameter].ty.without_reference();
            matches!(argument.ty, Type::Unknown | Type::Library(_) | Type::Record(_))
                && *wanted != argument.ty
                && !wanted.innermost().is_arithmetic()
        })
}
