//! The address space that OpenCL C's types give an object or a pointer.

use gpulint_model::{AddressSpace, BinaryOp, Expr, ExprKind, Model, Specifiers, Storage, Type};
use gpulint_model::{UnaryOp, Variable};

/// `Generic` is a pointer declared with no address space. `None` where it is not known.
pub fn space_pointed_at(model: &Model, pointer: &Expr) -> Option<AddressSpace> {
    match (&pointer.kind, &pointer.ty) {
        (ExprKind::String(_), _) => Some(AddressSpace::Constant),
        (ExprKind::Unary(UnaryOp::AddressOf, object), _) => space_of(model, object),
        (_, Type::Array(..)) => space_of(model, pointer),
        (ExprKind::Binary(BinaryOp::Add | BinaryOp::Sub, left, right), Type::Pointer(..)) => {
            space_pointed_at(model, if left.ty.pointee().is_some() { left } else { right })
        }
        (ExprKind::Variable(id), Type::Pointer(_, space)) => {
            is_understood(&model[*id]).then_some(*space)
        }
        (_, Type::Pointer(_, space)) => Some(*space).filter(|it| *it != AddressSpace::Generic),
        _ => None,
    }
}

/// Where the object that an expression names lives.
pub fn space_of(model: &Model, object: &Expr) -> Option<AddressSpace> {
    match &object.kind {
        ExprKind::Variable(id) if is_understood(&model[*id]) => {
            match (model[*id].space, model[*id].storage) {
                (AddressSpace::Generic, Storage::Static) => None,
                (AddressSpace::Generic, _) => Some(AddressSpace::Private),
                (space, _) => Some(space),
            }
        }
        ExprKind::Index(vector, _) if matches!(vector.ty, Type::Vector(..)) => {
            space_of(model, vector)
        }
        ExprKind::Index(pointer, _) | ExprKind::Unary(UnaryOp::Deref, pointer) => {
            space_pointed_at(model, pointer)
        }
        ExprKind::Field(whole, _) => space_of(model, whole),
        _ => None,
    }
}

/// A macro that was not defined may stand for an address space, and so may a type's name.
pub fn is_understood(variable: &Variable) -> bool {
    !variable.specifiers.contains(Specifiers::UNKNOWN_MACRO)
        && !matches!(variable.ty.innermost(), Type::Unknown | Type::Library(_))
}

pub fn space_name(space: AddressSpace) -> &'static str {
    match space {
        AddressSpace::Generic | AddressSpace::Private => "private",
        AddressSpace::Global => "global",
        AddressSpace::Local => "local",
        AddressSpace::Constant => "constant",
    }
}
