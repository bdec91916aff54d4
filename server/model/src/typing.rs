//! The types that operators give.

use crate::{AddressSpace, BinaryOp, IntType, Type, UnaryOp};
use gpulint_library::ClassTraits;

/// What a value of the type becomes when it is copied.
pub fn decayed(ty: &Type) -> Type {
    match ty.without_reference() {
        Type::Array(element, _) => Type::Pointer(element.clone(), AddressSpace::Generic),
        other => other.clone(),
    }
}

pub fn promoted(ty: &Type) -> Type {
    match ty {
        Type::Bool => Type::INT,
        Type::Int(int) if int.bits < 32 => Type::INT,
        other => other.clone(),
    }
}

/// The usual arithmetic conversions.
pub fn common(left: &Type, right: &Type) -> Type {
    match (promoted(left), promoted(right)) {
        (Type::Int(left), Type::Int(right)) => {
            let rank = |int: IntType| (int.bits, !int.is_signed, !int.is_pointer_sized);
            Type::Int(if rank(left) >= rank(right) { left } else { right })
        }
        (Type::Float(left), Type::Float(right)) => Type::Float(left.max(right)),
        (float @ Type::Float(_), Type::Int(_)) | (Type::Int(_), float @ Type::Float(_)) => float,
        (vector @ Type::Vector(..), _) | (_, vector @ Type::Vector(..)) => vector,
        // An id or a range of one dimension converts to a number, and operators keep its type.
        (Type::Library(library), Type::Int(_)) | (Type::Int(_), Type::Library(library))
            if matches!(library.name.as_str(), "sycl::id" | "sycl::range") =>
        {
            Type::Library(library)
        }
        (left, right) if left == right => left,
        _ => Type::Unknown,
    }
}

pub fn of_unary(op: UnaryOp, operand: &Type) -> Type {
    match op {
        UnaryOp::Plus | UnaryOp::Negate | UnaryOp::BitNot => promoted(operand),
        UnaryOp::Not if matches!(operand, Type::Vector(..)) => Type::Unknown,
        UnaryOp::Not => Type::Bool,
        UnaryOp::Deref => held_by(operand, ClassTraits::POINTER),
        UnaryOp::AddressOf => operand.clone().pointer_to(AddressSpace::Generic),
        _ => operand.clone(),
    }
}

/// What an array, a pointer or a container holds.
pub fn of_element(ty: &Type) -> Type {
    held_by(ty, ClassTraits::ELEMENTS)
}

fn held_by(ty: &Type, class: ClassTraits) -> Type {
    let of_class = || ty.as_library().filter(|_| ty.is_class(class))?.type_argument(0);
    ty.pointee().or_else(of_class).cloned().unwrap_or_default()
}

pub fn of_binary(op: BinaryOp, left: &Type, right: &Type) -> Type {
    use BinaryOp::{Add, And, Comma, Eq, Ge, Gt, Le, Lt, Ne, Or, Shl, Shr, Sub};
    let has_vector = matches!(left, Type::Vector(..)) || matches!(right, Type::Vector(..));
    match (op, left.pointee().is_some(), right.pointee().is_some()) {
        (Comma, ..) => right.clone(),
        (And | Or | Eq | Ne | Lt | Le | Gt | Ge, ..) if has_vector => Type::Unknown,
        (And | Or | Eq | Ne | Lt | Le | Gt | Ge, ..) => Type::Bool,
        (Shl | Shr, ..) => promoted(left),
        (Sub, true, true) => {
            Type::Int(IntType { bits: 64, is_signed: true, is_pointer_sized: true })
        }
        (Add | Sub, true, false) => decayed(left),
        (Add, false, true) => decayed(right),
        _ => common(left, right),
    }
}

pub fn of_conditional(then: &Type, otherwise: &Type) -> Type {
    match (then.pointee(), otherwise.pointee()) {
        _ if then == otherwise => then.clone(),
        (Some(Type::Void), Some(_)) | (None, Some(_)) => decayed(otherwise),
        (Some(_), _) => decayed(then),
        (None, None) => common(then, otherwise),
    }
}

/// The type of a vector's components: `.x`, `.xyz`, `.s01`, `.lo`.
pub fn of_swizzle(vector: &Type, name: &str) -> Type {
    let Type::Vector(element, lanes) = vector else { return Type::Unknown };
    let count = match name {
        "lo" | "hi" | "even" | "odd" => usize::from(lanes.next_power_of_two() / 2),
        _ if name.bytes().all(|letter| b"xyzwrgba".contains(&letter)) => name.len(),
        _ if name.starts_with(['s', 'S']) => name.len() - 1,
        _ => 0,
    };
    match count {
        1 => (**element).clone(),
        2..=16 => Type::Vector(element.clone(), count as u8),
        _ => Type::Unknown,
    }
}
