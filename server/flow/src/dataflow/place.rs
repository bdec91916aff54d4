//! A variable, or a field of one. An array stands for all its elements.

use gpulint_model::{Expr, ExprKind, Type, UnaryOp, VariableId};
use smol_str::{SmolStr, format_smolstr};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    pub variable: VariableId,
    /// `.a.b`, or empty.
    pub fields: SmolStr,
}

impl Place {
    pub fn whole(variable: VariableId) -> Self {
        Self { variable, fields: SmolStr::default() }
    }

    /// `is_followed` picks the pointers that stand for what they point at.
    pub fn of(expr: &Expr, is_followed: &impl Fn(VariableId) -> bool) -> Option<Self> {
        match &expr.kind {
            ExprKind::Variable(id) => (!is_followed(*id)).then(|| Self::whole(*id)),
            ExprKind::Field(object, name) => Some(Self::of(object, is_followed)?.field(name)),
            ExprKind::Index(pointer, _) | ExprKind::Unary(UnaryOp::Deref, pointer) => {
                match pointer.as_variable().filter(|&it| is_followed(it)) {
                    Some(id) => Some(Self::whole(id)),
                    None if matches!(pointer.ty, Type::Array(..)) => Self::of(pointer, is_followed),
                    None => None,
                }
            }
            _ => None,
        }
    }

    pub fn field(&self, name: &str) -> Self {
        self.extended(&format_smolstr!(".{name}"))
    }

    pub fn extended(&self, fields: &str) -> Self {
        Self { variable: self.variable, fields: format_smolstr!("{}{fields}", self.fields) }
    }

    /// The fields that lead from this place to `part`, where that is this place or lies in it.
    pub fn way_to<'p>(&self, part: &'p Self) -> Option<&'p str> {
        let rest = part.fields.strip_prefix(self.fields.as_str())?;
        (self.variable == part.variable && (rest.is_empty() || rest.starts_with('.')))
            .then_some(rest)
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        self.way_to(other).or(other.way_to(self)).is_some()
    }
}

/// The indices on the way to a place.
pub fn indices(mut expr: &Expr) -> impl Iterator<Item = &Expr> {
    std::iter::from_fn(move || {
        loop {
            match &expr.kind {
                ExprKind::Index(inner, index) => {
                    expr = inner;
                    return Some(&**index);
                }
                ExprKind::Field(inner, _) | ExprKind::Unary(UnaryOp::Deref, inner) => expr = inner,
                _ => return None,
            }
        }
    })
}

/// The variable that an expression is a part of, or is reached through.
pub fn root(expr: &Expr) -> Option<VariableId> {
    match &expr.kind {
        ExprKind::Variable(id) => Some(*id),
        ExprKind::Field(inner, _)
        | ExprKind::Index(inner, _)
        | ExprKind::Cast { operand: inner, .. }
        | ExprKind::Unary(UnaryOp::Deref | UnaryOp::AddressOf, inner) => root(inner),
        _ => None,
    }
}
