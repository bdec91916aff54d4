//! Sizes as products, so that `n * sizeof(float)` and `n` can be compared without knowing `n`.

use super::thresholds::SIZE_DEPTH;
use super::values::Path;
use gpulint_model::{BinaryOp, Expr, ExprKind, Model, VariableId};
use smol_str::{SmolStr, format_smolstr};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Size {
    pub factor: u64,
    /// The variables and fields that it is a product of, sorted. A container stands for its `size()`.
    pub symbols: Vec<Path>,
    /// It was worked out from a type's size, so its author was thinking in bytes.
    pub has_size_of: bool,
}

impl Size {
    pub fn constant(factor: u64) -> Self {
        Self { factor, symbols: Vec::new(), has_size_of: false }
    }

    pub fn of_variable(variable: VariableId) -> Self {
        Self { symbols: vec![(variable, SmolStr::default())], ..Self::constant(1) }
    }

    /// The bytes in this many elements.
    pub fn times_element(mut self, bytes: u64) -> Option<Self> {
        self.factor = self.factor.checked_mul(bytes)?;
        self.has_size_of = true;
        Some(self)
    }

    pub fn of(model: &Model, expr: &Expr) -> Option<Self> {
        Self::within(model, expr, SIZE_DEPTH)
    }

    fn within(model: &Model, expr: &Expr, depth: u32) -> Option<Self> {
        let (expr, depth) = (expr.without_casts(), depth.checked_sub(1)?);
        let defined = model.definition_of(expr).without_casts();
        let parts = match &defined.kind {
            ExprKind::SizeOf(_) => {
                Self::constant(1).times_element(u64::try_from(defined.constant?).ok()?)
            }
            ExprKind::Binary(BinaryOp::Mul, left, right) => Self::within(model, left, depth)
                .zip(Self::within(model, right, depth))
                .and_then(|(left, right)| left.times(right)),
            ExprKind::Call(call)
                if matches!(call.library_method(), Some(("std::vector", "size"))) =>
            {
                call.object.as_ref()?.as_variable().map(Self::of_variable)
            }
            _ => None,
        };
        let constant = || {
            let factor = u64::try_from(model.value_of(defined)?).ok()?;
            // Only a plain number is known not to be a size in bytes.
            Some(Self {
                has_size_of: !matches!(
                    defined.kind,
                    ExprKind::Int | ExprKind::Binary(BinaryOp::Shl, ..)
                ),
                ..Self::constant(factor)
            })
        };
        parts
            .or_else(constant)
            .or_else(|| defined.as_variable().or(expr.as_variable()).map(Self::of_variable))
            .or_else(|| Some(Self { symbols: vec![field_path(defined)?], ..Self::constant(1) }))
    }

    pub fn times(mut self, other: Self) -> Option<Self> {
        self.factor = self.factor.checked_mul(other.factor)?;
        self.symbols.extend(other.symbols);
        self.symbols.sort_unstable();
        self.has_size_of |= other.has_size_of;
        Some(self)
    }

    /// The whole number that `other` is multiplied by to give this.
    pub fn ratio_to(&self, other: &Self) -> Option<u64> {
        self.factor.checked_div(other.factor).filter(|&ratio| self.is_multiple(other, ratio))
    }

    /// Whether this is `other` multiplied by `ratio`.
    pub fn is_multiple(&self, other: &Self, ratio: u64) -> bool {
        self.symbols == other.symbols && other.factor.checked_mul(ratio) == Some(self.factor)
    }
}

fn field_path(expr: &Expr) -> Option<Path> {
    let ExprKind::Field(object, name) = &expr.kind else { return None };
    let whole = object.as_variable().or(object.dereferenced()).map(|it| (it, SmolStr::default()));
    let (variable, fields) = whole.or_else(|| field_path(object))?;
    Some((variable, format_smolstr!("{fields}.{name}")))
}

/// A variable that changes may be a size in bytes at first, and a count later.
pub fn is_ever_assigned(model: &Model, id: VariableId) -> bool {
    model[id].function.is_none() && !model[id].is_const || model.is_assigned(id)
}
