//! The values of expressions.

use super::memory::Place;
use super::{Tracer, classes};
use crate::kernel::terms::{Term, TermId, Terms, WIDE, is_comparison};
use crate::kernel::trace::AccessKind;
use gpulint_model::{
    Axis, BinaryOp, Expr, ExprKind, Geometry, IntType, Span, Stmt, StmtKind, Type, UnaryOp,
};

const MAX_ALIGNMENT: i64 = 1024;

/// A value with its type.
#[derive(Clone, Copy)]
struct Typed<'a>(TermId, &'a Type);

fn is_followed(ty: &Type) -> bool {
    !matches!(ty, Type::Float(_) | Type::Vector(..) | Type::Record(_))
}

/// The type in which C does an operation on two integers.
fn operation_type(op: BinaryOp, left: &Type, right: &Type) -> IntType {
    let promoted = |ty: &Type| match ty {
        Type::Int(int) if int.bits >= 32 => IntType::new(int.bits.min(64), int.is_signed),
        Type::Int(_) | Type::Bool => IntType::new(32, true),
        _ => WIDE,
    };
    match (op, promoted(left), promoted(right)) {
        (BinaryOp::Shl | BinaryOp::Shr, left, _) => left,
        (_, left, right) => std::cmp::max_by_key(left, right, |int| (int.bits, !int.is_signed)),
    }
}

impl<'a> Tracer<'a> {
    pub(super) fn value(&mut self, expr: &'a Expr) -> TermId {
        self.steps_left = self.steps_left.saturating_sub(1);
        if let Some(constant) = expr.constant {
            return self.terms().constant(constant as i64);
        }
        match &expr.kind {
            ExprKind::Int | ExprKind::SizeOf(_) => {
                self.setting(self.text.get(expr.span.range()).unwrap_or_default())
            }
            // A name in lower case is more likely a variable from text that was not read.
            ExprKind::Library(name) if expr.ty == Type::Unknown => {
                if name.contains(char::is_uppercase) || name.contains("::") {
                    self.setting(name)
                } else {
                    self.mystery()
                }
            }
            ExprKind::Float(_) | ExprKind::Library(_) => {
                self.named(None, self.text.get(expr.span.range()).unwrap_or_default(), |this| {
                    this.terms().derived(Terms::FALSE, Terms::FALSE)
                })
            }
            ExprKind::Null => Terms::FALSE,
            ExprKind::Geometry(geometry) => self.geometry(*geometry, expr.span),
            ExprKind::Variable(_)
            | ExprKind::Index(..)
            | ExprKind::Field(..)
            | ExprKind::Unary(UnaryOp::Deref, _) => {
                let place = self.place(expr);
                self.load(&place, expr)
            }
            ExprKind::Unary(op, operand) => self.unary(*op, operand, expr),
            ExprKind::Binary(op, left, right) => self.binary(*op, left, right, expr.span),
            ExprKind::Assign(None, target, source) => self.assign(target, source),
            ExprKind::Assign(Some(op), target, operand) => {
                let value = Typed(self.value(operand), &operand.ty);
                self.update(*op, target, value, expr.span)[1]
            }
            ExprKind::Conditional(condition, then, otherwise) => {
                let value = self.value(condition);
                self.branch(
                    value,
                    condition.span,
                    |this| this.value(then),
                    |this| this.value(otherwise),
                )
            }
            ExprKind::Call(call) => {
                let result = self.call(call, expr);
                match call.function().map(|function| &self.model[function].result) {
                    Some(Type::Reference(_)) => self.load(&self.pointed_at(result), expr),
                    _ => result,
                }
            }
            ExprKind::Cast { operand, .. } => {
                let value = self.value(operand);
                self.converted(value, &operand.ty, &expr.ty)
            }
            ExprKind::Construct { constructor, arguments } => {
                self.construct(*constructor, arguments, expr)
            }
            ExprKind::Statements(block) => self.statement_value(block),
            ExprKind::Launch { call, .. } => self.unfollowed(&call.arguments, expr.span),
            ExprKind::Unknown(parts) | ExprKind::New { arguments: parts, .. } => {
                self.unfollowed(parts, expr.span)
            }
            ExprKind::String(_)
            | ExprKind::Function(_)
            | ExprKind::Lambda(_)
            | ExprKind::Delete { .. }
            | ExprKind::Throw(_) => self.mystery(),
        }
    }

    /// Runs the parts of something that is not understood.
    pub(super) fn unfollowed(&mut self, parts: &'a [Expr], span: Span) -> TermId {
        for part in parts {
            let value = self.value(part);
            self.escape(value, span);
        }
        self.mystery()
    }

    fn setting(&mut self, name: &str) -> TermId {
        self.named(None, name, |this| {
            let ordinal = this.next_ordinal();
            this.terms().add(Term::Setting { ordinal })
        })
    }

    pub(super) fn geometry(&mut self, geometry: Geometry, span: Span) -> TermId {
        if geometry.axis == Axis::Unknown {
            return self.mystery();
        }
        let value = self.terms().add(Term::Geometry(geometry));
        self.trace.origins.entry(value).or_insert(span);
        value
    }

    fn statement_value(&mut self, block: &'a Stmt) -> TermId {
        let StmtKind::Block(stmts) = &block.kind else { return self.mystery() };
        match stmts.split_last() {
            Some((Stmt { kind: StmtKind::Expr(last), .. }, earlier)) => {
                earlier.iter().for_each(|stmt| self.run(stmt));
                self.value(last)
            }
            _ => {
                self.run(block);
                self.mystery()
            }
        }
    }

    pub(super) fn converted(&mut self, value: TermId, from: &Type, to: &Type) -> TermId {
        match (from, to) {
            (Type::Int(from), Type::Int(to))
                if to.min() <= from.min() && from.max() <= to.max() =>
            {
                value
            }
            (Type::Pointer(..) | Type::Array(..), Type::Int(_))
            | (Type::Bool, Type::Int(_) | Type::Bool) => value,
            // An address in local memory fits in 32 bits.
            (_, Type::Int(int)) if int.bits >= 32 && self.is_local_address(value) => value,
            (_, Type::Int(int)) => self.terms().convert(*int, value),
            (_, Type::Bool) => self.terms().truth(value),
            (Type::Int(_) | Type::Bool, Type::Float(_))
                if self.trace.terms.as_constant(value).is_none() =>
            {
                self.terms().derived(value, value)
            }
            _ => value,
        }
    }

    fn unary(&mut self, op: UnaryOp, operand: &'a Expr, whole: &'a Expr) -> TermId {
        let one = Typed(Terms::TRUE, &Type::INT);
        match op {
            UnaryOp::AddressOf => {
                let place = self.place(operand);
                self.address_of(place, operand)
            }
            UnaryOp::PreIncrement => self.update(BinaryOp::Add, operand, one, whole.span)[1],
            UnaryOp::PreDecrement => self.update(BinaryOp::Sub, operand, one, whole.span)[1],
            UnaryOp::PostIncrement => self.update(BinaryOp::Add, operand, one, whole.span)[0],
            UnaryOp::PostDecrement => self.update(BinaryOp::Sub, operand, one, whole.span)[0],
            UnaryOp::Plus | UnaryOp::Deref => self.value(operand),
            UnaryOp::Not => {
                let value = self.value(operand);
                self.terms().not(value)
            }
            UnaryOp::Negate | UnaryOp::BitNot => {
                let value = Typed(self.value(operand), &operand.ty);
                let from = self.terms().constant(if op == UnaryOp::Negate { 0 } else { -1 });
                self.arithmetic(BinaryOp::Sub, Typed(from, &Type::INT), value, whole.span)
            }
        }
    }

    fn binary(&mut self, op: BinaryOp, left: &'a Expr, right: &'a Expr, span: Span) -> TermId {
        let first = self.value(left);
        if let BinaryOp::And | BinaryOp::Or = op {
            let (first, mut second) = (self.terms().truth(first), Terms::FALSE);
            let runs = if op == BinaryOp::And { first } else { self.terms().not(first) };
            let run = |this: &mut Self| {
                second = this.value(right);
                Terms::FALSE
            };
            self.branch(runs, left.span, run, |_| Terms::FALSE);
            let second = self.terms().truth(second);
            return if op == BinaryOp::And {
                self.terms().and(first, second)
            } else {
                self.terms().or(first, second)
            };
        }
        let second = self.value(right);
        self.arithmetic(op, Typed(first, &left.ty), Typed(second, &right.ty), span)
    }

    fn arithmetic(&mut self, op: BinaryOp, left: Typed, right: Typed, span: Span) -> TermId {
        match (op, left.1.pointee(), right.1.pointee()) {
            (BinaryOp::Comma, ..) => right.0,
            (BinaryOp::Add | BinaryOp::Sub, Some(element), None) => {
                self.advanced(op, left.0, right.0, element)
            }
            (BinaryOp::Add, None, Some(element)) => self.advanced(op, right.0, left.0, element),
            (BinaryOp::Sub, Some(element), Some(_)) => {
                let size = self.bytes_of(element).max(1) as i64;
                let (bytes, size) =
                    (self.terms().binary(op, WIDE, left.0, right.0), self.terms().constant(size));
                self.terms().binary(BinaryOp::Div, WIDE, bytes, size)
            }
            _ if !is_followed(left.1) || !is_followed(right.1) => {
                let value = self.terms().derived(left.0, right.0);
                // Equality stays visible, since it may single out one thread.
                if is_comparison(op) {
                    self.terms().binary(
                        if op == BinaryOp::Eq { op } else { BinaryOp::Ne },
                        WIDE,
                        value,
                        Terms::FALSE,
                    )
                } else {
                    value
                }
            }
            _ if !is_comparison(op) && self.trace.terms.region(left.0).is_some() => {
                self.address_arithmetic(op, left, right)
            }
            (BinaryOp::Add, ..) if self.trace.terms.region(right.0).is_some() => {
                self.address_arithmetic(op, right, left)
            }
            _ => {
                let value =
                    self.terms().binary(op, operation_type(op, left.1, right.1), left.0, right.0);
                if matches!(op, BinaryOp::Add | BinaryOp::Mul | BinaryOp::Shl) {
                    self.trace.origins.entry(value).or_insert(span);
                }
                value
            }
        }
    }

    /// An operation on an address that is held as a number, or as something unknown.
    fn address_arithmetic(&mut self, op: BinaryOp, address: Typed, other: Typed) -> TermId {
        let terms = &mut self.trace.terms;
        match (op, address.1.as_int().map(|_| terms.as_constant(other.0))) {
            (BinaryOp::Add | BinaryOp::Sub, Some(_))
            | (BinaryOp::Rem | BinaryOp::BitAnd, Some(Some(0..=MAX_ALIGNMENT))) => {
                terms.binary(op, WIDE, address.0, other.0)
            }
            // Rounded down to an alignment, it stays in its region.
            (BinaryOp::BitAnd, Some(Some(mask)))
                if (0..MAX_ALIGNMENT).contains(&i64::from(!(mask as i32))) =>
            {
                let low_bits = terms.constant((!(mask as i32)).into());
                let excess = terms.binary(op, WIDE, address.0, low_bits);
                terms.binary(BinaryOp::Sub, WIDE, address.0, excess)
            }
            _ => {
                let offset = terms.fresh(Term::Mystery);
                terms.binary(BinaryOp::Add, WIDE, address.0, offset)
            }
        }
    }

    fn assign(&mut self, target: &'a Expr, source: &'a Expr) -> TermId {
        if classes::is_atomic_reference(&target.ty) {
            let value = self.value(source);
            return self.atomic_operator(target, Some(value));
        }
        let (value, place) = match &source.kind {
            // `x = x + y` is `x += y`.
            ExprKind::Binary(op, left, right)
                if self.is_same_memory(target, left) && !is_comparison(*op) =>
            {
                let operand = Typed(self.value(right), &right.ty);
                return self.update(*op, target, operand, source.span)[1];
            }
            _ => (self.argument(source, &target.ty), self.place(target)),
        };
        self.store(&place, value, target);
        value
    }

    fn is_same_memory(&self, left: &Expr, right: &Expr) -> bool {
        let text = |expr: &Expr| self.text.get(expr.span.range());
        text(left).is_some_and(|text| !text.contains("++") && !text.contains("--"))
            && text(left) == text(right)
    }

    /// Gives the value before and after.
    fn update(
        &mut self,
        op: BinaryOp,
        target: &'a Expr,
        operand: Typed,
        span: Span,
    ) -> [TermId; 2] {
        if classes::is_atomic_reference(&target.ty) {
            return [self.atomic_operator(target, None); 2];
        }
        let place = self.place(target);
        let before = match place {
            Place::Memory(address) => self.content(address),
            _ => self.load(&place, target),
        };
        let result = match op {
            BinaryOp::And | BinaryOp::Or | BinaryOp::Comma => {
                self.terms().derived(before, operand.0)
            }
            _ => self.arithmetic(op, Typed(before, &target.ty), operand, span),
        };
        let after = match (&target.ty, operation_type(op, &target.ty, operand.1)) {
            (Type::Int(int), used) => self.converted(result, &Type::Int(used), &Type::Int(*int)),
            _ => result,
        };
        match place {
            Place::Memory(address) => {
                self.access(AccessKind::Update, address, Some(operand.0), target)
            }
            _ => self.store(&place, after, target),
        }
        [before, after]
    }
}
