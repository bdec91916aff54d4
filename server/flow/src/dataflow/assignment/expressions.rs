//! How an indeterminate value spreads through an expression.

use super::Reader;
use super::facts::Unset;
use crate::dataflow::influence::steps;
use crate::dataflow::place::{Place, indices};
use crate::dataflow::walk::{Fork, Walk};
use gpulint_model::{AddressSpace, BinaryOp, Expr, ExprKind, Intrinsic, Storage, Type, UnaryOp};

impl<'a> Reader<'a, '_> {
    /// Runs an expression, and says whether its value is indeterminate.
    pub(super) fn value(&mut self, expr: &'a Expr) -> Option<Unset> {
        let value = if self.facts().next().is_some() { self.compute(expr) } else { None };
        if matches!(expr.kind, ExprKind::Throw(_))
            || expr.as_call().is_some_and(|it| it.intrinsic == Some(Intrinsic::Exit))
        {
            self.control.facts = None;
        }
        value
    }

    fn compute(&mut self, expr: &'a Expr) -> Option<Unset> {
        if let Some(place) = self.place(expr) {
            indices(expr).for_each(|index| self.test(index));
            return match expr.ty {
                Type::Array(..) => {
                    self.forget(place.variable);
                    None
                }
                Type::Record(_) | Type::Vector(..) => self
                    .spoilt_part(&place)
                    .or_else(|| self.read_whole(&place, &expr.ty, expr.span)),
                _ => self.read(&place, expr.span),
            };
        }
        match &expr.kind {
            ExprKind::Assign(op, target, source) => self.assign(*op, target, Some(source)),
            ExprKind::Unary(op, target) if steps(*op) => {
                self.assign(Some(BinaryOp::Add), target, None)
            }
            ExprKind::Unary(UnaryOp::Deref, pointer) => self.load([pointer]),
            ExprKind::Index(pointer, index) if matches!(pointer.ty, Type::Pointer(..)) => {
                self.load([pointer, index])
            }
            ExprKind::Index(object, index) => {
                self.expose(object);
                self.load([index])
            }
            ExprKind::Field(object, _) => self.value(object).and(None),
            ExprKind::Cast { operand, .. } if expr.ty != Type::Void => self.value(operand),
            ExprKind::Unary(op, operand) if *op != UnaryOp::AddressOf => self.value(operand),
            ExprKind::Binary(op @ (BinaryOp::And | BinaryOp::Or), condition, right) => {
                let mut value = None;
                self.fork(Fork { condition, stmt: None }, |this, holds| {
                    if holds == (*op == BinaryOp::And) {
                        value = this.value(right);
                    }
                });
                value
            }
            // `stream >> variable`
            ExprKind::Binary(BinaryOp::Shr, left, _) if !left.ty.scalar().is_arithmetic() => {
                self.expose(expr);
                None
            }
            ExprKind::Binary(op, left, right) => {
                let values = [self.value(left), self.value(right)];
                let is_zero = left.constant == Some(0) || right.constant == Some(0);
                combine(*op, values).filter(|_| *op != BinaryOp::Mul || !is_zero)
            }
            ExprKind::Conditional(condition, then, otherwise) => {
                let mut values = Vec::new();
                self.fork(Fork { condition, stmt: None }, |this, holds| {
                    values.push(this.value(if holds { then } else { otherwise }))
                });
                values.into_iter().reduce(Option::and).flatten()
            }
            ExprKind::Call(call) => self.call(call, false),
            ExprKind::Launch { call, configuration } => {
                configuration.iter().for_each(|it| self.hand_over(it));
                self.call(call, true)
            }
            ExprKind::Construct { constructor: None, arguments }
                if expr.ty.is_arithmetic() || expr.ty.library_name() == Some("dim3") =>
            {
                arguments.iter().fold(None, |value, it| self.value(it).or(value))
            }
            ExprKind::Lambda(closure) => {
                self.capture(*closure);
                None
            }
            ExprKind::Statements(block) => {
                self.run(block);
                None
            }
            _ => {
                self.expose(expr);
                None
            }
        }
    }

    fn load<const N: usize>(&mut self, address: [&'a Expr; N]) -> Option<Unset> {
        address.into_iter().for_each(|it| self.test(it));
        None
    }

    fn assign(
        &mut self,
        op: Option<BinaryOp>,
        target: &'a Expr,
        source: Option<&'a Expr>,
    ) -> Option<Unset> {
        if let Some(object) = source.filter(|it| self.is_converted(it, &target.ty)) {
            self.expose(object);
        }
        let mut value = source.and_then(|it| self.value(it));
        let is_private = |it: &Place| {
            let variable = &self.model[it.variable];
            variable.storage != Storage::Static && variable.space != AddressSpace::Local
        };
        let Some(place) = self.place(target).filter(is_private) else {
            match target.kind {
                ExprKind::Index(..) | ExprKind::Field(..) | ExprKind::Unary(..) => {
                    self.value(target);
                    self.consume(value);
                }
                ExprKind::Variable(_) if self.place(target).is_some() => self.consume(value),
                _ => self.expose(target),
            }
            return None;
        };
        indices(target).for_each(|index| self.test(index));
        let is_element = indices(target).next().is_some();
        let is_own = value.as_ref().is_some_and(|it| it.origin == place);
        if let Some(op) = op {
            value = combine(op, [self.read_whole(&place, &target.ty, target.span), value]);
            // What it held is still there, in doubt or not.
            if spreads(op) && value.is_none() && target.ty.is_arithmetic() {
                return None;
            }
        }
        let variable = &self.model[place.variable];
        let is_callers =
            self.pointer == Some(place.variable) || matches!(variable.ty, Type::Reference(_));
        if is_callers {
            self.consume(value.take());
        }
        // A swizzle names lanes in more than one way.
        match &target.kind {
            ExprKind::Field(vector, name)
                if matches!(vector.ty, Type::Vector(..))
                    && !matches!(&**name, "x" | "y" | "z" | "w") =>
            {
                self.forget(place.variable)
            }
            _ => self.keep(|other, _| !other.overlaps(&place)),
        }
        // Other elements of an array may have been set, unless this one was made from them.
        let is_kept = !is_element || is_own || value.as_ref().is_some_and(|it| it.origin == place);
        self.copy(place, &target.ty, value.clone().filter(|_| is_kept));
        value
    }

    pub(super) fn copy(&mut self, target: Place, ty: &Type, value: Option<Unset>) {
        if let Some(value) = value.filter(|_| !matches!(ty, Type::Record(_) | Type::Array(..))) {
            self.add(target, value);
        }
    }
}

/// A mask or a shift may drop the bits that were never set.
fn spreads(op: BinaryOp) -> bool {
    !matches!(op, BinaryOp::BitAnd | BinaryOp::Shl | BinaryOp::Shr)
}

fn combine(op: BinaryOp, [left, right]: [Option<Unset>; 2]) -> Option<Unset> {
    match op {
        BinaryOp::Comma => right,
        _ => left.or(right).filter(|_| spreads(op)),
    }
}
