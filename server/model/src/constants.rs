//! The values of expressions, where they can be known without running the program.

use super::evaluator::{Evaluator, Value};
use super::thresholds::EVALUATION_DEPTH;
use super::{
    Call, Expr, ExprKind, Extent, FunctionId, Model, Specifiers, Storage, UnaryOp, VariableId,
};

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
        std::iter::successors(Some(expr), next)
            .take(EVALUATION_DEPTH as usize)
            .last()
            .unwrap_or(expr)
    }

    pub fn fixed_initializer(&self, id: VariableId) -> Option<&Expr> {
        let variable = &self[id];
        // Another file, or a function that was not read, may write a global.
        let is_fixed =
            variable.is_const || (variable.storage == Storage::Automatic && !variable.is_modified);
        variable.initializer.as_ref().filter(|_| is_fixed)
    }

    /// Whether the compiler knows the value, be it an integer or not.
    pub fn is_constant(&self, expr: &Expr) -> bool {
        let all = |parts: &[&Expr]| parts.iter().all(|part| self.is_constant(part));
        expr.constant.is_some()
            || match &expr.kind {
                ExprKind::Int | ExprKind::Float(_) | ExprKind::String(_) | ExprKind::SizeOf(_) => {
                    true
                }
                ExprKind::Library(_) => expr.ty.is_arithmetic(),
                ExprKind::Variable(id) => {
                    let variable = &self[*id];
                    variable.specifiers.contains(Specifiers::CONSTEXPR)
                        || variable.is_const && variable.function.is_none()
                }
                ExprKind::Unary(UnaryOp::Plus | UnaryOp::Negate, operand)
                | ExprKind::Cast { operand, .. }
                | ExprKind::Field(operand, _) => all(&[operand]),
                ExprKind::Binary(_, left, right) | ExprKind::Index(left, right) => {
                    all(&[right, left])
                }
                ExprKind::Conditional(condition, then, otherwise) => {
                    all(&[condition, then, otherwise])
                }
                ExprKind::Construct { arguments, .. } => {
                    arguments.iter().all(|it| self.is_constant(it))
                }
                ExprKind::Call(call) => self.is_folded(call),
                _ => false,
            }
    }

    pub(crate) fn is_folded(&self, call: &Call) -> bool {
        call.function().is_some_and(|id| self[id].specifiers.contains(Specifiers::CONSTEXPR))
            && call.object.iter().chain(&call.arguments).all(|it| self.is_constant(it))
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
