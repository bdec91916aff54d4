//! C's operators on integers.

use super::typing::{common, promoted};
use super::{BinaryOp, Type, UnaryOp};

/// The operation on unbounded integers. `None` where it is undefined.
pub fn fold_binary(op: BinaryOp, left: i128, right: i128) -> Option<i128> {
    let shift = || u32::try_from(right).ok().filter(|&by| by < 64);
    Some(match op {
        BinaryOp::Add => left.checked_add(right)?,
        BinaryOp::Sub => left.checked_sub(right)?,
        BinaryOp::Mul => left.checked_mul(right)?,
        BinaryOp::Div => left.checked_div(right)?,
        BinaryOp::Rem => left.checked_rem(right)?,
        BinaryOp::Shl => left.checked_mul(1 << shift()?)?,
        BinaryOp::Shr => left >> shift()?,
        BinaryOp::BitAnd => left & right,
        BinaryOp::BitOr => left | right,
        BinaryOp::BitXor => left ^ right,
        BinaryOp::And => (left != 0 && right != 0).into(),
        BinaryOp::Or => (left != 0 || right != 0).into(),
        BinaryOp::Eq => (left == right).into(),
        BinaryOp::Ne => (left != right).into(),
        BinaryOp::Lt => (left < right).into(),
        BinaryOp::Le => (left <= right).into(),
        BinaryOp::Gt => (left > right).into(),
        BinaryOp::Ge => (left >= right).into(),
        BinaryOp::Comma => right,
    })
}

pub fn fold_unary(op: UnaryOp, operand: i128) -> Option<i128> {
    match op {
        UnaryOp::Plus => Some(operand),
        UnaryOp::Negate => operand.checked_neg(),
        UnaryOp::Not => Some((operand == 0).into()),
        UnaryOp::BitNot => Some(!operand),
        _ => None,
    }
}

impl Type {
    /// An integer after conversion to this type. `None` where the type holds no integers.
    pub fn convert(&self, value: i128) -> Option<i128> {
        match self.without_reference() {
            Self::Bool => Some((value != 0).into()),
            Self::Int(int) => Some(int.wrap(value)),
            _ => None,
        }
    }
}

/// The operation on values of these types, after the usual arithmetic conversions. The result is
/// not yet wrapped to its own type.
pub fn evaluate_binary(op: BinaryOp, operands: [(i128, &Type); 2]) -> Option<i128> {
    let [(left, left_type), (right, _)] = operands;
    match op {
        BinaryOp::Shl | BinaryOp::Shr => {
            let is_defined = promoted(left_type).as_int().is_none_or(|it| right < it.bits.into());
            fold_binary(op, left, right).filter(|_| is_defined)
        }
        BinaryOp::And | BinaryOp::Or | BinaryOp::Comma => fold_binary(op, left, right),
        _ => {
            let [left, right] = balanced(operands);
            fold_binary(op, left, right)
        }
    }
}

/// Both values in their common type. Only a conversion to an unsigned one changes a value.
pub(crate) fn balanced(operands: [(i128, &Type); 2]) -> [i128; 2] {
    let unsigned = common(operands[0].1, operands[1].1).as_int().filter(|it| !it.is_signed);
    operands.map(|(value, _)| unsigned.map_or(value, |int| int.wrap(value)))
}
