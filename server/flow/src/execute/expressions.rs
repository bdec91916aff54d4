//! The values of expressions.

use super::control::Jump;
use super::memory::Place;
use super::{Executor, layout};
use crate::symbols::{InputKind, Origin, Path, Root, Symbol};
use crate::trace::{AccessKind, Obstacle};
use gpulint_model::{AddressSpace, BinaryOp, Expr, ExprKind, Span, Stmt, StmtKind, Type, UnaryOp};
use gpulint_symbolic::{FALSE, Function, Int, Number, Op, TRUE, TermId, from_float};

/// No code rounds an address to more.
const MAX_ALIGNMENT: i64 = 1024;

/// A value with its type.
#[derive(Clone, Copy)]
pub struct Typed<'a>(pub TermId, pub &'a Type);

/// The type in which C does an operation on two numbers.
fn operation_type(op: BinaryOp, left: &Type, right: &Type) -> Type {
    match op {
        BinaryOp::Shl | BinaryOp::Shr => gpulint_model::typing::promoted(left),
        _ => gpulint_model::typing::common(left, right),
    }
}

/// The operator, and whether its operands change places.
fn operator(op: BinaryOp) -> Option<(Op, bool)> {
    let op = match op {
        BinaryOp::Add => Op::Add,
        BinaryOp::Sub => Op::Sub,
        BinaryOp::Mul => Op::Mul,
        BinaryOp::Div => Op::Div,
        BinaryOp::Rem => Op::Rem,
        BinaryOp::Shl => Op::Shl,
        BinaryOp::Shr => Op::Shr,
        BinaryOp::BitAnd => Op::BitAnd,
        BinaryOp::BitOr => Op::BitOr,
        BinaryOp::BitXor => Op::BitXor,
        BinaryOp::And => Op::And,
        BinaryOp::Or => Op::Or,
        BinaryOp::Eq => Op::Eq,
        BinaryOp::Ne => Op::Ne,
        BinaryOp::Lt => Op::Lt,
        BinaryOp::Le => Op::Le,
        BinaryOp::Gt => return Some((Op::Lt, true)),
        BinaryOp::Ge => return Some((Op::Le, true)),
        BinaryOp::Comma => return None,
    };
    Some((op, false))
}

impl<'a> Executor<'a> {
    pub(super) fn value(&mut self, expr: &'a Expr) -> TermId {
        self.steps_left = self.steps_left.saturating_sub(1);
        if let Some(constant) = expr.constant {
            return self.constant(constant as i64);
        }
        match &expr.kind {
            ExprKind::Int | ExprKind::SizeOf(_) => {
                let text = self.program.text.get(expr.span.range()).unwrap_or_default();
                let kind =
                    if expr.ty == Type::Bool { InputKind::Flag } else { InputKind::Constant };
                self.named(None, text, |this| this.input(text, None, kind, Origin::Hidden))
            }
            ExprKind::Library(name) => self.undeclared(name, &expr.ty),
            ExprKind::Float(value) => self.constant(from_float(*value)),
            ExprKind::Null => FALSE,
            ExprKind::Geometry(geometry) => self.geometry(*geometry, expr.span),
            ExprKind::Field(object, name)
                if let Some(class) = object.ty.library_name()
                    && let Some(value) = gpulint_library::fixed_field(class, name) =>
            {
                self.constant(value)
            }
            ExprKind::Field(vector, letters)
                if let Some(value) = self.swizzle(vector, letters, &expr.ty) =>
            {
                value
            }
            ExprKind::Variable(_)
            | ExprKind::Index(..)
            | ExprKind::Field(..)
            | ExprKind::Unary(UnaryOp::Deref, _) => {
                let place = self.place(expr);
                let value = self.load(&place, expr);
                self.name_kernel_object(expr, value);
                value
            }
            ExprKind::Unary(op, operand) => self.unary(*op, operand, expr),
            ExprKind::Binary(..) if let Some(text) = self.joined_options(expr) => text,
            ExprKind::Binary(op, left, right) => self.binary(*op, left, right, expr.span),
            ExprKind::Assign(None, target, source) => self.assign(target, source),
            ExprKind::Assign(Some(op), target, operand) => {
                let value = Typed(self.value(operand), &operand.ty);
                self.update(*op, target, value, expr.span)[1]
            }
            ExprKind::Conditional(condition, then, otherwise) => {
                let value = self.value(condition);
                let arm = |arm: &'a Expr| move |this: &mut Self| this.argument(arm, &expr.ty);
                self.branch(value, condition.span, arm(then), arm(otherwise))
            }
            ExprKind::Call(call) if super::operations::indexed_matrix(call).is_some() => {
                let place = self.place(expr);
                self.load(&place, expr)
            }
            ExprKind::Call(call) => {
                let result = self.call(call, expr);
                match call.function().map(|function| &self.model[function].result) {
                    Some(Type::Reference(_)) => {
                        let place = self.pointed_at(result);
                        self.load(&place, expr)
                    }
                    _ => result,
                }
            }
            ExprKind::Cast { operand, .. } => {
                let value = self.value(operand);
                let converted = self.cast(value, &operand.ty, &expr.ty);
                self.note_narrowing(value, converted, expr.span);
                converted
            }
            ExprKind::Construct { constructor, arguments } => {
                self.construct(*constructor, arguments, &expr.ty, expr.span)
            }
            ExprKind::Statements(block) => self.statement_value(block),
            ExprKind::Launch { call, configuration } => {
                self.cuda_launch(call, configuration, expr.span)
            }
            ExprKind::Unknown(parts) | ExprKind::New { arguments: parts, .. } => {
                for part in parts {
                    let value = self.value(part);
                    self.give_away(value);
                }
                self.unknown()
            }
            ExprKind::Throw(_) => {
                self.jump(Jump::Exit, FALSE, expr.span);
                FALSE
            }
            ExprKind::String(text) if self.is_on_host() => self.symbol(Symbol::Text(text.into())),
            ExprKind::Function(function) => self.symbol(Symbol::Function(*function)),
            ExprKind::String(_) | ExprKind::Lambda(_) | ExprKind::Delete { .. } => self.unknown(),
        }
    }

    /// As [`Self::value`], but a list in braces builds the wanted type.
    pub(super) fn value_as(&mut self, expr: &'a Expr, ty: &Type) -> TermId {
        match &expr.kind {
            ExprKind::Construct { constructor: None, arguments } if expr.ty == Type::Unknown => {
                self.construct(None, arguments, ty, expr.span)
            }
            _ => self.value(expr),
        }
    }

    /// A name that the unit does not declare: a library's constant, or a macro of the build.
    fn undeclared(&mut self, name: &'a smol_str::SmolStr, ty: &Type) -> TermId {
        if super::operations::is_success(name) {
            return FALSE;
        }
        let is_constant = self.is_on_host()
            || !self.program.has_unread_text
            || *ty != Type::Unknown
            || name.contains("::")
            || self.program.summaries.is_used_as_constant(name);
        if !is_constant {
            return self.unknown();
        }
        let kind =
            if matches!(ty, Type::Float(_)) { InputKind::Float } else { InputKind::Constant };
        let path = Some(Path::new(Root::Constant(name.clone())));
        self.named(None, name, |this| this.input(name, path, kind, Origin::Hidden))
    }

    fn statement_value(&mut self, block: &'a Stmt) -> TermId {
        match &block.kind {
            StmtKind::Block(stmts)
                if let Some((Stmt { kind: StmtKind::Expr(last), .. }, earlier)) =
                    stmts.split_last() =>
            {
                earlier.iter().for_each(|stmt| self.run(stmt));
                self.value(last)
            }
            _ => {
                self.run(block);
                self.unknown()
            }
        }
    }

    fn cast(&mut self, value: TermId, from: &Type, to: &Type) -> TermId {
        // A variable that is then written as another type would be misread.
        let is_reinterpreted = from
            .pointee()
            .zip(to.pointee())
            .is_some_and(|(from, to)| !self.is_same_object(from, to));
        if is_reinterpreted && !self.is_on_host() {
            self.let_escape(value);
            // A size that is a guess holds only for the region's own elements.
            if let Some(region) =
                self.region_of(value).filter(|&it| self.trace[it].has_assumed_layout)
            {
                self.trace[region].bytes = None;
            }
        }
        self.converted(value, from, to)
    }

    /// An object has the same fields when it is seen as its base class.
    fn is_same_object(&self, one: &Type, other: &Type) -> bool {
        match (one, other) {
            (&Type::Record(one), &Type::Record(other)) => {
                self.model.lineage(one).contains(&other) || self.model.lineage(other).contains(&one)
            }
            _ => one == other,
        }
    }

    pub(super) fn converted(&mut self, value: TermId, from: &Type, to: &Type) -> TermId {
        if let Some(vector) = self.split_into_lanes(Typed(value, from), to) {
            return vector;
        }
        match (from, to, layout::int_of(to)) {
            (Type::Int(from), Type::Int(to), _)
                if to.min() <= from.min() && from.max() <= to.max() =>
            {
                value
            }
            (Type::Pointer(..) | Type::Array(..) | Type::Bool, _, Some(_)) => value,
            (Type::Float(_), _, Some(int)) => {
                let whole = self.terms().unary(Function::ToInt, value);
                self.terms().unary(Function::Wrap(int), whole)
            }
            // An address in local memory fits in 32 bits.
            (.., Some(int)) if int.bits >= 32 && self.local_region_of(value).is_some() => value,
            (.., Some(int)) => self.terms().unary(Function::Wrap(int), value),
            (_, Type::Bool, _) => self.terms().truth(value),
            (Type::Int(_) | Type::Bool, Type::Float(_), _) => {
                self.terms().unary(Function::ToFloat, value)
            }
            // A value of unknown type is held as an integer.
            (Type::Unknown | Type::Library(_), Type::Float(_), _) => {
                self.terms().unary(Function::ToFloat, value)
            }
            (Type::Float(_), Type::Unknown | Type::Library(_), _) => {
                self.computed("converted", &[value], to)
            }
            (Type::Int(_) | Type::Unknown, Type::Library(_), _) => {
                self.extent_from_number(value, from, to)
            }
            _ => value,
        }
    }

    fn unary(&mut self, op: UnaryOp, operand: &'a Expr, whole: &'a Expr) -> TermId {
        let one = Typed(TRUE, &Type::INT);
        match op {
            UnaryOp::AddressOf if operand.ty == Type::Function => self.value(operand),
            UnaryOp::AddressOf => {
                let place = self.place(operand);
                self.address_of(place)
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
                let from = self.constant(if op == UnaryOp::Negate { 0 } else { -1 });
                self.arithmetic(BinaryOp::Sub, Typed(from, &Type::INT), value, whole.span)
            }
        }
    }

    fn binary(&mut self, op: BinaryOp, left: &'a Expr, right: &'a Expr, span: Span) -> TermId {
        if op == BinaryOp::Shr
            && self.is_on_host()
            && left.ty.as_int().is_none()
            && right.as_variable().is_some()
        {
            return self.read_from_stream(left, right);
        }
        let first = self.value(left);
        if let BinaryOp::And | BinaryOp::Or = op {
            let (first, mut second) = (self.terms().truth(first), FALSE);
            let runs = if op == BinaryOp::And { first } else { self.terms().not(first) };
            self.branch_if(runs, left.span, |this| second = this.value(right));
            return self.terms().wide(
                if op == BinaryOp::And { Op::And } else { Op::Or },
                first,
                second,
            );
        }
        let second = self.value(right);
        self.arithmetic(op, Typed(first, &left.ty), Typed(second, &right.ty), span)
    }

    pub(super) fn arithmetic(
        &mut self,
        written: BinaryOp,
        left: Typed,
        right: Typed,
        span: Span,
    ) -> TermId {
        let Some((op, is_swapped)) = operator(written) else { return right.0 };
        if let Some(range) = self.range_arithmetic(written, left, right) {
            return range;
        } else if let Some(vector) = self.lane_arithmetic(written, left, right) {
            return vector;
        }
        let is_compound = |ty: &Type| matches!(ty, Type::Vector(..) | Type::Record(_));
        match (op, left.1.pointee(), right.1.pointee()) {
            (Op::Add | Op::Sub, Some(element), None) => self.advanced(op, left.0, right.0, element),
            (Op::Add, None, Some(element)) => self.advanced(op, right.0, left.0, element),
            (Op::Sub, Some(element), Some(_)) => {
                let bytes = self.terms().wide(op, left.0, right.0);
                let size = layout::bytes_of(self.model, element).max(1);
                self.terms().wide_by(Op::Div, bytes, size as i64)
            }
            _ if is_compound(left.1) || is_compound(right.1) => {
                self.computed((op, is_swapped), &[left.0, right.0], &Type::Unknown)
            }
            _ if !op.is_comparison() && self.region_of(left.0).is_some() => {
                self.address_arithmetic(op, left, right.0)
            }
            (Op::Add, ..) if self.region_of(right.0).is_some() => {
                self.address_arithmetic(op, right, left.0)
            }
            _ => {
                let is_float =
                    matches!(left.1, Type::Float(_)) || matches!(right.1, Type::Float(_));
                let mut operands = [left, right].map(|Typed(value, ty)| match is_float {
                    true => self.converted(value, ty, &Type::DOUBLE),
                    false => value,
                });
                if is_swapped {
                    operands.reverse();
                }
                let number = match layout::int_of(&operation_type(written, left.1, right.1)) {
                    _ if is_float => Number::Float,
                    int => Number::Int(int.unwrap_or(Int::WIDE)),
                };
                let value = self.terms().binary(op, number, operands[0], operands[1]);
                if matches!(op, Op::Add | Op::Mul | Op::Shl) {
                    self.trace.origins.entry(value).or_insert(span);
                }
                value
            }
        }
    }

    /// An operation on an address that is held as a number, or as something unknown.
    fn address_arithmetic(&mut self, op: Op, address: Typed, other: TermId) -> TermId {
        let terms = &mut self.trace.terms;
        match (op, address.1.as_int().map(|_| terms.as_constant(other))) {
            (Op::Add | Op::Sub, Some(_))
            | (Op::Rem | Op::BitAnd, Some(Some(0..=MAX_ALIGNMENT))) => {
                terms.wide(op, address.0, other)
            }
            // Rounded down to an alignment, it stays in its region.
            (Op::BitAnd, Some(Some(mask)))
                if (0..MAX_ALIGNMENT).contains(&i64::from(!(mask as i32))) =>
            {
                let excess = terms.wide_by(op, address.0, (!(mask as i32)).into());
                terms.wide(Op::Sub, address.0, excess)
            }
            _ => {
                let offset = self.unknown();
                self.terms().wide(Op::Add, address.0, offset)
            }
        }
    }

    fn assign(&mut self, target: &'a Expr, source: &'a Expr) -> TermId {
        if super::operations::is_atomic_reference(&target.ty) {
            let value = self.value(source);
            return self.atomic_operator(target, Some(value));
        }
        if let Some(tie) = target.as_call().filter(|it| it.short_name() == "tie") {
            let whole = self.value(source);
            for (index, part) in tie.arguments.iter().enumerate() {
                let (place, value) = (self.place(part), self.component(whole, index, &part.ty));
                self.store(&place, value, part);
            }
            return whole;
        }
        let (value, place) = (self.argument(source, &target.ty), self.assigned_place(target));
        self.store(&place, value, target);
        value
    }

    /// A write that cannot be placed may have changed anything that its target names.
    fn assigned_place(&mut self, target: &'a Expr) -> Place {
        let place = self.place(target);
        if matches!(place, Place::Value(_))
            && target.as_variable().is_none_or(|it| self.slot_of(it).is_some())
        {
            self.forget_named(gpulint_model::Node::Expr(target));
            self.give_up(Obstacle::StrayWrite, target.span);
        }
        place
    }

    /// Gives the value before and after.
    fn update(
        &mut self,
        op: BinaryOp,
        target: &'a Expr,
        operand: Typed,
        span: Span,
    ) -> [TermId; 2] {
        if super::operations::is_atomic_reference(&target.ty) {
            return [self.atomic_operator(target, None); 2];
        }
        let place = self.assigned_place(target);
        let before = self.read(&place, &target.ty);
        let result = self.arithmetic(op, Typed(before, &target.ty), operand, span);
        let after = match target.ty.is_arithmetic() {
            true => self.converted(result, &operation_type(op, &target.ty, operand.1), &target.ty),
            false => result,
        };
        match place {
            // Setting the same bits twice is as harmless as storing the same value.
            Place::Memory(address)
                if matches!(op, BinaryOp::BitOr | BinaryOp::BitAnd)
                    && self.trace.terms.as_constant(operand.0).is_some() =>
            {
                self.access(AccessKind::Write, address, Some(operand.0), target)
            }
            // A counter whose type is a template's own parameter may be an atomic one.
            Place::Memory(address)
                if target.ty == Type::Unknown
                    && operand.1.as_int().is_some()
                    && self.trace.terms.as_constant(operand.0).is_none()
                    && self
                        .region_of(address)
                        .is_some_and(|it| self.trace[it].space == AddressSpace::Global) =>
            {
                self.access(AccessKind::Atomic, address, None, target);
                self.give_up(Obstacle::Call { callee: None, may_synchronise: false }, span)
            }
            Place::Memory(address) => {
                self.access(AccessKind::Update, address, Some(operand.0), target)
            }
            _ => self.store(&place, after, target),
        }
        [before, after]
    }
}
