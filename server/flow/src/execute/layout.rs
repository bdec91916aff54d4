//! Types as the executor needs them: as numbers, and as sizes where the model has none.

use gpulint_model::{AddressSpace, Model, Type};
use gpulint_symbolic::{Int, Number};

/// Stand in for a type's size and an array's length where they are unknown. Rows this long do
/// not overlap, which is all that matters.
const ASSUMED_ELEMENT_BYTES: u64 = 4;
pub const ASSUMED_LENGTH: u64 = 1 << 14;
/// Deeper than real records nest. Damaged code can make a record hold itself.
const MAX_NESTING: u32 = 6;

pub fn int_of(ty: &Type) -> Option<Int> {
    ty.as_int().map(|int| Int { bits: int.bits.min(64), is_signed: int.is_signed })
}

pub fn number_of(ty: &Type) -> Number {
    match ty.without_reference() {
        Type::Float(_) => Number::Float,
        Type::Bool => Number::Int(Int { bits: 1, is_signed: false }),
        ty => int_of(ty).map_or(Number::WIDE, Number::Int),
    }
}

pub fn element_of(ty: &Type) -> Option<&Type> {
    ty.pointee().or_else(|| ty.as_library()?.type_argument(0))
}

pub fn is_tensor_accessor(ty: &Type) -> bool {
    ty.library_name().is_some_and(gpulint_library::torch::is_accessor)
}

/// The memory that a pointer or an accessor leads to.
pub fn space_behind(ty: &Type) -> Option<AddressSpace> {
    match ty {
        Type::Pointer(_, AddressSpace::Generic) => Some(AddressSpace::Global),
        Type::Pointer(_, space) => Some(*space),
        ty if ty.is_local_accessor() => Some(AddressSpace::Local),
        ty if is_tensor_accessor(ty) => Some(AddressSpace::Global),
        ty => (ty.library_name() == Some("sycl::accessor")).then_some(AddressSpace::Global),
    }
}

pub fn bytes_of(model: &Model, ty: &Type) -> u64 {
    assumed_bytes(model, ty, 0)
}

fn assumed_bytes(model: &Model, ty: &Type, depth: u32) -> u64 {
    model.size_of(ty).unwrap_or_else(|| match ty {
        Type::Array(element, length) => {
            assumed_bytes(model, element, depth).saturating_mul(length.unwrap_or(ASSUMED_LENGTH))
        }
        Type::Record(id) if depth < MAX_NESTING => {
            let record = &model[*id];
            let parts = record.bases.iter().chain(record.fields.iter().map(|it| &it.ty));
            let sizes = parts.map(|part| assumed_bytes(model, part, depth + 1));
            sizes.fold(0, u64::saturating_add).max(ASSUMED_ELEMENT_BYTES)
        }
        Type::Void => 1,
        _ => ASSUMED_ELEMENT_BYTES,
    })
}

/// Where a field lies if the record's parts follow each other with no padding.
pub fn assumed_offset(model: &Model, ty: &Type, name: &str, depth: u32) -> Option<u64> {
    let Type::Record(id) = ty else { return None };
    let (record, mut offset) = (&model[*id], 0u64);
    for base in record.bases.iter().filter(|_| depth < MAX_NESTING) {
        if let Some(inside) = assumed_offset(model, base, name, depth + 1) {
            return offset.checked_add(inside);
        }
        offset = offset.checked_add(bytes_of(model, base))?;
    }
    let before = &record.fields[..record.fields.iter().position(|field| field.name == name)?];
    let mut sizes = before.iter().filter(|_| !record.is_union).map(|it| bytes_of(model, &it.ty));
    sizes.try_fold(offset, u64::checked_add)
}

/// The lengths of an array's dimensions, as far as they are known.
pub fn lengths(mut ty: &Type) -> Vec<u64> {
    let mut lengths = Vec::new();
    while let Type::Array(element, Some(length)) = ty {
        lengths.push(*length);
        ty = element;
    }
    lengths
}
