//! Runs the part of the language that a compiler would: integers, functions' addresses, and
//! records of them, through variables that never change and functions without loops.

use super::arithmetic::{balanced, evaluate_binary, fold_unary};
use super::typing::promoted;
use super::{BinaryOp, Call, Callee, Expr, ExprKind, Model, Type, UnaryOp};
use super::{FunctionId, Stmt, StmtKind, VariableId};
use crate::thresholds::{EVALUATION_DEPTH, EVALUATION_STEPS};
use dashmap::DashMap;
use gpulint_library::{Effect, Operation};
use rustc_hash::FxBuildHasher;
use smol_str::SmolStr;
use std::cell::Cell;
use std::sync::Arc;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Value {
    Int(i128),
    Function(FunctionId),
    /// The fields that are known.
    Record(Arc<[(SmolStr, Value)]>),
}

impl Value {
    pub fn as_int(&self) -> Option<i128> {
        match self {
            Self::Int(value) => Some(*value),
            _ => None,
        }
    }

    fn converted(self, ty: &Type) -> Option<Self> {
        match (&self, ty.without_reference()) {
            (Self::Int(value), _) => ty.convert(*value).map(Self::Int),
            (Self::Function(_), Type::Function | Type::Pointer(..)) => Some(self),
            (Self::Record(_), Type::Record(_)) => Some(self),
            _ => None,
        }
    }
}

type Bindings<'a> = &'a [(VariableId, Option<Value>)];

/// The results of calls so far. A table is asked once for each of its columns.
pub type KnownCalls = DashMap<(FunctionId, Vec<(VariableId, Option<Value>)>), Value, FxBuildHasher>;

pub struct Evaluator<'a> {
    model: &'a Model,
    /// Whether variables that are not `const` count, which is known only once all is lowered.
    follows_variables: bool,
    steps: Cell<u32>,
    depth: Cell<u32>,
}

impl<'a> Evaluator<'a> {
    pub fn new(model: &'a Model, follows_variables: bool) -> Self {
        Self { model, follows_variables, steps: Cell::new(0), depth: Cell::new(0) }
    }

    fn bounded<T>(&self, work: impl FnOnce() -> Option<T>) -> Option<T> {
        self.steps.set(self.steps.get() + 1);
        if self.steps.get() > EVALUATION_STEPS || self.depth.get() > EVALUATION_DEPTH {
            return None;
        }
        self.depth.set(self.depth.get() + 1);
        let result = work();
        self.depth.set(self.depth.get() - 1);
        result
    }

    pub fn int(&self, expr: &Expr, bindings: Bindings) -> Option<i128> {
        expr.constant.or_else(|| {
            expr.ty.convert(0)?;
            self.value(expr, bindings)?.as_int()
        })
    }

    pub fn value(&self, expr: &Expr, bindings: Bindings) -> Option<Value> {
        match expr.constant {
            Some(constant) => Some(Value::Int(constant)),
            None => self.bounded(|| self.unconverted(expr, bindings))?.converted(&expr.ty),
        }
    }

    fn initializer(&self, id: VariableId) -> Option<&'a Expr> {
        let counts = self.follows_variables || self.model[id].is_const;
        self.model.fixed_initializer(id).filter(|_| counts)
    }

    fn unconverted(&self, expr: &Expr, bindings: Bindings) -> Option<Value> {
        let value = |expr: &Expr| self.value(expr, bindings);
        let int = |expr: &Expr| self.int(expr, bindings);
        let bound = |id: VariableId| bindings.iter().find(|(bound, _)| *bound == id);
        match &expr.kind {
            ExprKind::Variable(id) => match bound(*id) {
                Some((_, value)) => value.clone(),
                None => value(self.initializer(*id)?),
            },
            ExprKind::Function(id) => Some(Value::Function(*id)),
            // `this` is bound to the object itself.
            ExprKind::Unary(UnaryOp::Deref, this) => bound(this.as_variable()?)?.1.clone(),
            ExprKind::Unary(UnaryOp::AddressOf, function) if function.ty == Type::Function => {
                value(function)
            }
            ExprKind::Unary(op, operand) => fold_unary(*op, int(operand)?).map(Value::Int),
            ExprKind::Binary(op, left, right) => Some(Value::Int(match (op, int(left)?) {
                (BinaryOp::And, 0) => 0,
                (BinaryOp::Or, left) if left != 0 => 1,
                (_, first) => evaluate_binary(*op, [(first, &left.ty), (int(right)?, &right.ty)])?,
            })),
            ExprKind::Conditional(condition, then, otherwise) => {
                value(if int(condition)? != 0 { then } else { otherwise })
            }
            ExprKind::Cast { operand, .. } => value(operand),
            ExprKind::Construct { constructor: Some(constructor), arguments } => {
                self.constructed(*constructor, &self.parameters(*constructor, arguments, bindings))
            }
            ExprKind::Construct { arguments, .. } => self.aggregate(&expr.ty, arguments, bindings),
            ExprKind::Field(object, name) if object.ty.library_name() == Some("dim3") => {
                let axis = ["x", "y", "z"].iter().position(|axis| axis == name)?;
                self.axes(object, bindings)[axis].map(Value::Int)
            }
            ExprKind::Field(object, name) => match value(object)? {
                Value::Record(fields) => Some(fields.iter().find(|it| it.0 == *name)?.1.clone()),
                _ => None,
            },
            ExprKind::Call(call) => self.call(call, bindings),
            _ => None,
        }
    }

    fn aggregate(&self, ty: &Type, arguments: &[Expr], bindings: Bindings) -> Option<Value> {
        match (ty, arguments) {
            (Type::Record(record), _) if !matches!(arguments, [copied] if copied.ty == *ty) => {
                let record = &self.model[*record];
                // A shorter list may name its fields, and then skips some.
                let is_plain = record.is_aggregate() && record.fields.len() == arguments.len();
                let fields = record.fields.iter().zip(arguments).filter_map(|(field, argument)| {
                    Some((
                        field.name.clone(),
                        self.value(argument, bindings)?.converted(&field.ty)?,
                    ))
                });
                is_plain.then(|| Value::Record(fields.collect()))
            }
            (_, [only]) => self.value(only, bindings),
            _ => None,
        }
    }

    /// What a constructor builds that does nothing but set each field once.
    fn constructed(&self, constructor: FunctionId, bindings: Bindings) -> Option<Value> {
        let function = &self.model[constructor];
        let mut pending = vec![function.body.as_ref()?];
        let mut fields: Vec<(SmolStr, Option<Value>)> = Vec::new();
        while let Some(stmt) = pending.pop() {
            match &stmt.kind {
                StmtKind::Block(stmts) => pending.extend(stmts),
                StmtKind::Expr(Expr { kind: ExprKind::Assign(None, target, source), .. })
                    if let ExprKind::Field(object, name) = &target.kind
                        && let ExprKind::Unary(UnaryOp::Deref, this) = &object.kind
                        && this.as_variable() == function.this
                        && fields.iter().all(|(known, _)| known != name) =>
                {
                    let value = self.value(source, bindings);
                    fields.push((name.clone(), value.and_then(|it| it.converted(&target.ty))));
                }
                _ => return None,
            }
        }
        let known = fields.into_iter().filter_map(|(name, value)| Some((name, value?)));
        Some(Value::Record(known.collect()))
    }

    pub fn parameters(
        &self,
        function: FunctionId,
        arguments: &[Expr],
        bindings: Bindings,
    ) -> Vec<(VariableId, Option<Value>)> {
        let parameters = self.model[function].parameters.iter().enumerate();
        let bound = parameters.map(|(index, &parameter)| {
            let variable = &self.model[parameter];
            let argument = arguments.get(index).filter(|_| !variable.is_modified);
            (parameter, argument.and_then(|it| self.value(it, bindings)?.converted(&variable.ty)))
        });
        bound.collect()
    }

    fn call(&self, call: &Call, bindings: Bindings) -> Option<Value> {
        match &call.callee {
            Callee::Library(_) if let [left, right] = &call.arguments[..] => {
                let operand = |it| self.int(it, bindings);
                let both =
                    || Some(balanced([(operand(left)?, &left.ty), (operand(right)?, &right.ty)]));
                Some(Value::Int(match call.effect() {
                    Effect::Computes(Operation::Identity) => operand(left)?,
                    Effect::Computes(Operation::Min) => both()?.into_iter().min()?,
                    Effect::Computes(Operation::Max) => both()?.into_iter().max()?,
                    _ => return None,
                }))
            }
            Callee::Function(id) if !call.is_uncertain && !call.is_virtual => {
                let mut bound = self.parameters(*id, &call.arguments, bindings);
                if let (Some(this), Some(object)) = (self.model[*id].this, &call.object) {
                    bound.push((this, self.value(object, bindings)));
                }
                self.result_of((*id, bound))
            }
            _ => None,
        }
    }

    fn result_of(&self, call: (FunctionId, Vec<(VariableId, Option<Value>)>)) -> Option<Value> {
        if let Some(known) = self.model.known_calls.get(&call) {
            return Some(known.value().clone());
        }
        let result = self.run(self.model[call.0].body.as_ref()?, &call.1)??;
        self.model.known_calls.insert(call, result.clone());
        Some(result)
    }

    /// The value that a statement returns, or `Some(None)` where it ends without returning.
    fn run(&self, stmt: &Stmt, bindings: Bindings) -> Option<Option<Value>> {
        let run_all = |stmts: &mut dyn Iterator<Item = &Stmt>| {
            let mut outcomes = stmts.map(|stmt| self.bounded(|| self.run(stmt, bindings)));
            outcomes.find(|outcome| *outcome != Some(None)).unwrap_or(Some(None))
        };
        match &stmt.kind {
            StmtKind::Return(Some(result)) => self.value(result, bindings).map(Some),
            StmtKind::Declare(_) => Some(None),
            StmtKind::Block(stmts) => run_all(&mut stmts.iter()),
            StmtKind::If { condition, then, otherwise, .. } => {
                match self.int(condition, bindings)? {
                    0 => run_all(&mut otherwise.as_deref().into_iter()),
                    _ => self.run(then, bindings),
                }
            }
            StmtKind::Switch { value: selector, cases } => {
                let value = self.int(selector, bindings)?;
                let mut labels = Vec::new();
                for case in cases {
                    labels.push(match &case.value {
                        Some(label) => {
                            Some(promoted(&selector.ty).convert(self.int(label, bindings)?)?)
                        }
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

    pub fn axes(&self, expr: &Expr, bindings: Bindings) -> [Option<i128>; 3] {
        if expr.ty.is_arithmetic() {
            return [self.int(expr, bindings), Some(1), Some(1)];
        }
        let axes = self.bounded(|| match &expr.kind {
            ExprKind::Variable(id) => Some(self.axes(self.initializer(*id)?, bindings)),
            ExprKind::Cast { operand, .. } => Some(self.axes(operand, bindings)),
            ExprKind::Construct { constructor: None, arguments } => match arguments.as_slice() {
                [only] => Some(self.axes(only, bindings)),
                [_, _] | [_, _, _] => {
                    let mut sizes: Vec<_> =
                        arguments.iter().map(|size| self.int(size, bindings)).collect();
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
