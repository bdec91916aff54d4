//! The values of expressions, where they can be known without running the program.

use super::evaluator::{Evaluator, MAX_DEPTH, Value};
use super::{BinaryOp, Call, Expr, Extent, FunctionId, Model, Storage, Type, UnaryOp, VariableId};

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

impl Model {
    /// An integer's value, also through variables that never change and simple functions.
    pub fn value_of(&self, expr: &Expr) -> Option<i128> {
        Evaluator::new(self, true).int(expr, &[])
    }

    /// The value of an expression that the language itself treats as a constant.
    pub(crate) fn constant_of(&self, expr: &Expr) -> Option<i128> {
        Evaluator::new(self, false).int(expr, &[])
    }

    /// The function that a constant pointer points at.
    pub(crate) fn function_of(&self, expr: &Expr) -> Option<FunctionId> {
        match Evaluator::new(self, false).value(expr, &[])? {
            Value::Function(function) => Some(function),
            _ => None,
        }
    }

    /// What a variable that never changes was initialised with, through any number of such
    /// variables. Any other expression is its own definition.
    pub fn definition_of<'a>(&'a self, expr: &'a Expr) -> &'a Expr {
        let next = |expr: &&'a Expr| self.fixed_initializer(expr.as_variable()?);
        std::iter::successors(Some(expr), next).take(MAX_DEPTH as usize).last().unwrap_or(expr)
    }

    pub(super) fn fixed_initializer(&self, id: VariableId) -> Option<&Expr> {
        let variable = &self[id];
        // Another file, or a function that was not read, may write a global.
        let is_fixed =
            variable.is_const || (variable.storage == Storage::Automatic && !variable.is_modified);
        variable.initializer.as_ref().filter(|_| is_fixed)
    }

    /// The size that an integer, a `dim3` or a `sycl::range` gives.
    pub fn extent_of(&self, expr: &Expr) -> Extent {
        self.within(None).extent_of(expr)
    }

    /// The values inside a function when it is given a call's arguments, or with none known.
    pub fn within(&self, call: Option<&Call>) -> Within<'_> {
        let bound = |call: &Call| {
            Some(Evaluator::new(self, true).parameters(call.function()?, &call.arguments, &[]))
        };
        Within { model: self, bindings: call.and_then(bound).unwrap_or_default() }
    }
}

pub struct Within<'a> {
    pub model: &'a Model,
    bindings: Vec<(VariableId, Option<Value>)>,
}

impl Within<'_> {
    pub fn value_of(&self, expr: &Expr) -> Option<i128> {
        Evaluator::new(self.model, true).int(expr, &self.bindings)
    }

    pub fn extent_of(&self, expr: &Expr) -> Extent {
        let axes = Evaluator::new(self.model, true).axes(expr, &self.bindings);
        Extent { axes: axes.map(|axis| u64::try_from(axis?).ok()), span: expr.span }
    }
}
