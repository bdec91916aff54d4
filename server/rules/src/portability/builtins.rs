//! The extensions that a call of OpenCL C needs, where that depends on its arguments.

use crate::spaces::space_pointed_at;
use gpulint_library::{IMAGE_3D_WRITES, Operands, Scalars, Traits};
use gpulint_model::{AddressSpace, Call, Model};

/// The extensions of which a device needs one for the call. 64-bit atomics are not among them.
pub fn extensions_needed(model: &Model, call: &Call) -> Option<&'static [&'static str]> {
    if writes_3d_image(call) {
        return Some(IMAGE_3D_WRITES);
    }
    if let Some(atomic) = Atomic::of(call).filter(|atomic| !atomic.is_wide) {
        return Some(match (space_pointed_at(model, &call.arguments[0])?, atomic.is_extended) {
            (AddressSpace::Local, false) => &["cl_khr_local_int32_base_atomics"],
            (AddressSpace::Local, true) => &["cl_khr_local_int32_extended_atomics"],
            (_, false) => &["cl_khr_global_int32_base_atomics"],
            (_, true) => &["cl_khr_global_int32_extended_atomics"],
        });
    }
    Some(call.builtin?.needs.extensions).filter(|it| !it.is_empty())
}

pub fn writes_3d_image(call: &Call) -> bool {
    call.has(Traits::WRITES_IMAGE)
        && call.arguments.first().is_some_and(|it| it.ty.library_name() == Some("image3d_t"))
}

/// One of OpenCL 1's atomic functions, on an integer.
pub struct Atomic {
    is_extended: bool,
    is_wide: bool,
}

impl Atomic {
    pub fn of(call: &Call) -> Option<Self> {
        let Operands::Except(lacking) = call.builtin?.operands else { return None };
        let is_wide = call.arguments.first()?.ty.pointee()?.as_int()?.bits == 64;
        let exists = call.has(Traits::BASE_ATOMIC | Traits::EXTENDED_ATOMIC)
            && !(is_wide && lacking.contains(Scalars::LONG));
        exists.then_some(Self { is_extended: call.has(Traits::EXTENDED_ATOMIC), is_wide })
    }

    pub fn wide_extension(&self) -> Option<&'static str> {
        self.is_wide.then_some(match self.is_extended {
            true => "cl_khr_int64_extended_atomics",
            false => "cl_khr_int64_base_atomics",
        })
    }
}
