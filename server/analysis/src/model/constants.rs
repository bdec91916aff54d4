//! The values of expressions, where they can be known without running the program.

use super::{BinaryOp, Call, Callee, Expr, ExprKind, Extent, Model, Storage, Type, UnaryOp};
use super::{FunctionId, Stmt, StmtKind, VariableId, unqualified};
use std::cell::Cell;

/// Bounds one question, since `constexpr` functions and chains of variables can branch and loop.
const STEPS: u32 = 2000;
const MAX_DEPTH: u32 = 100;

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
        Evaluator::new(self, true).value(expr, &[])
    }

    /// The value of an expression that the language itself treats as a constant.
    pub(crate) fn constant_of(&self, expr: &Expr) -> Option<i128> {
        Evaluator::new(self, false).value(expr, &[])
    }

    /// What a variable that never changes was initialised with, through any number of such
    /// variables. Any other expression is its own definition.
    pub fn definition_of<'a>(&'a self, expr: &'a Expr) -> &'a Expr {
        let next = |expr: &&'a Expr| self.fixed_initializer(expr.as_variable()?);
        std::iter::successors(Some(expr), next).take(MAX_DEPTH as usize).last().unwrap_or(expr)
    }

    fn fixed_initializer(&self, id: VariableId) -> Option<&Expr> {
        let variable = &self[id];
        // Another file, or a function that was not read, may write a global.
        let is_fixed =
            variable.is_const || (variable.storage == Storage::Automatic && !variable.is_modified);
        variable.initializer.as_ref().filter(|_| is_fixed)
    }

    /// The size that an integer, a `dim3` or a `sycl::range` gives.
    pub fn extent_of(&self, expr: &Expr) -> Extent {
        let axes = Evaluator::new(self, true).axes(expr, &[]);
        Extent { axes: axes.map(|axis| u64::try_from(axis?).ok()), span: expr.span }
    }
}

type Bindings<'a> = &'a [(VariableId, Option<i128>)];

struct Evaluator<'a> {
    model: &'a Model,
    /// Whether variables that are not `const` count, which is known only once all is lowered.
    follows_variables: bool,
    steps: Cell<u32>,
    depth: Cell<u32>,
}

impl<'a> Evaluator<'a> {
    fn new(model: &'a Model, follows_variables: bool) -> Self {
        Self { model, follows_variables, steps: Cell::new(0), depth: Cell::new(0) }
    }

    fn bounded<T>(&self, work: impl FnOnce() -> Option<T>) -> Option<T> {
        self.steps.set(self.steps.get() + 1);
        if self.steps.get() > STEPS || self.depth.get() > MAX_DEPTH {
            return None;
        }
        self.depth.set(self.depth.get() + 1);
        let result = work();
        self.depth.set(self.depth.get() - 1);
        result
    }

    fn value(&self, expr: &Expr, bindings: Bindings) -> Option<i128> {
        expr.constant
            .or_else(|| expr.ty.convert(self.bounded(|| self.unconverted(expr, bindings))?))
    }

    fn initializer(&self, id: VariableId) -> Option<&'a Expr> {
        let counts = self.follows_variables || self.model[id].is_const;
        self.model.fixed_initializer(id).filter(|_| counts)
    }

    fn unconverted(&self, expr: &Expr, bindings: Bindings) -> Option<i128> {
        let value = |expr: &Expr| self.value(expr, bindings);
        match &expr.kind {
            ExprKind::Variable(id) => match bindings.iter().find(|(bound, _)| bound == id) {
                Some((_, value)) => *value,
                None => value(self.initializer(*id)?),
            },
            ExprKind::Unary(op, operand) => fold_unary(*op, value(operand)?),
            ExprKind::Binary(op, left, right) => match (op, value(left)?) {
                (BinaryOp::And, 0) => Some(0),
                (BinaryOp::Or, left) if left != 0 => Some(1),
                (_, left) => fold_binary(*op, left, value(right)?),
            },
            ExprKind::Conditional(condition, then, otherwise) => {
                value(if value(condition)? != 0 { then } else { otherwise })
            }
            ExprKind::Cast { operand, .. } => value(operand),
            ExprKind::Construct { constructor: None, arguments } if arguments.len() == 1 => {
                value(&arguments[0])
            }
            ExprKind::Field(object, name) if object.ty.library_name() == Some("dim3") => {
                self.axes(object, bindings)[["x", "y", "z"].iter().position(|axis| axis == name)?]
            }
            ExprKind::Call(call) => self.call(call, bindings),
            _ => None,
        }
    }

    fn call(&self, call: &Call, bindings: Bindings) -> Option<i128> {
        let argument = |index: usize| self.value(call.arguments.get(index)?, bindings);
        match &call.callee {
            Callee::Library(name) if call.arguments.len() == 2 => match unqualified(name) {
                "min" => Some(argument(0)?.min(argument(1)?)),
                "max" => Some(argument(0)?.max(argument(1)?)),
                _ => None,
            },
            Callee::Function(id) if !call.is_uncertain && !call.is_virtual => {
                let parameters = self.model[*id].parameters.iter().enumerate();
                let bound = parameters.map(|(index, &parameter)| {
                    let variable = &self.model[parameter];
                    let value = argument(index).filter(|_| !variable.is_modified);
                    (parameter, value.and_then(|value| variable.ty.convert(value)))
                });
                self.result_of(*id, &bound.collect::<Vec<_>>())
            }
            _ => None,
        }
    }

    fn result_of(&self, function: FunctionId, bindings: Bindings) -> Option<i128> {
        self.run(self.model[function].body.as_ref()?, bindings)?
    }

    /// The value that a statement returns, or `Some(None)` where it ends without returning.
    fn run(&self, stmt: &Stmt, bindings: Bindings) -> Option<Option<i128>> {
        let run_all = |stmts: &mut dyn Iterator<Item = &Stmt>| {
            let mut outcomes = stmts.map(|stmt| self.bounded(|| self.run(stmt, bindings)));
            outcomes.find(|outcome| *outcome != Some(None)).unwrap_or(Some(None))
        };
        match &stmt.kind {
            StmtKind::Return(Some(result)) => self.value(result, bindings).map(Some),
            StmtKind::Declare(_) => Some(None),
            StmtKind::Block(stmts) => run_all(&mut stmts.iter()),
            StmtKind::If { condition, then, otherwise, .. } => {
                match self.value(condition, bindings)? {
                    0 => run_all(&mut otherwise.as_deref().into_iter()),
                    _ => self.run(then, bindings),
                }
            }
            StmtKind::Switch { value, cases } => {
                let value = self.value(value, bindings)?;
                let mut labels = Vec::new();
                for case in cases {
                    labels.push(match &case.value {
                        Some(label) => Some(self.value(label, bindings)?),
                        None => None,
                    });
                }
                let position = |wanted| labels.iter().position(|label| *label == wanted);
                let first = position(Some(value)).or(position(None)).unwrap_or(cases.len());
                run_all(&mut cases[first..].iter().flat_map(|case| &case.body))
            }
            _ => None,
        }
    }

    fn axes(&self, expr: &Expr, bindings: Bindings) -> [Option<i128>; 3] {
        if expr.ty.is_arithmetic() {
            return [self.value(expr, bindings), Some(1), Some(1)];
        }
        let axes = self.bounded(|| match &expr.kind {
            ExprKind::Variable(id) => Some(self.axes(self.initializer(*id)?, bindings)),
            ExprKind::Cast { operand, .. } => Some(self.axes(operand, bindings)),
            ExprKind::Construct { constructor: None, arguments } => match arguments.as_slice() {
                [only] => Some(self.axes(only, bindings)),
                [_, _] | [_, _, _] => {
                    let mut sizes: Vec<_> =
                        arguments.iter().map(|size| self.value(size, bindings)).collect();
                    if self.model.language == gpulint_base::Language::Sycl
                        && expr.ty.library_name() != Some("dim3")
                    {
                        sizes.reverse();
                    }
                    Some([sizes[0], sizes[1], sizes.get(2).copied().unwrap_or(Some(1))])
                }
                _ => None,
            },
            ExprKind::Binary(op, left, right) if expr.ty.library_name() == Some("sycl::range") => {
                let is_range = |side: &Expr| side.ty.library_name() == Some("sycl::range");
                if *op != BinaryOp::Mul || !is_range(left) || !is_range(right) {
                    return None;
                }
                let (left, right) = (self.axes(left, bindings), self.axes(right, bindings));
                Some([0, 1, 2].map(|axis| left[axis]?.checked_mul(right[axis]?)))
            }
            _ => None,
        });
        axes.unwrap_or_default()
    }
}
