//! The values of a host function's expressions.

use super::runner::Runner;
use super::state::{State, Use};
use super::values::{Path, Queue, Value};
use gpulint_base::Language;
use gpulint_model::{
    BinaryOp, Expr, ExprKind, FunctionId, Specifiers, StmtKind, Storage, Type, UnaryOp,
    evaluate_binary,
};
use smol_str::{SmolStr, format_smolstr};

impl<'a> Runner<'a, '_> {
    /// The variable or the field that an expression names.
    pub fn path(&self, expr: &Expr) -> Option<Path> {
        let through = |path: Path| match self.state.values.get(&path) {
            Some(Value::AddressOf(target)) => Some(target.clone()),
            _ => None,
        };
        match &expr.kind {
            ExprKind::Variable(id) => {
                let path = (*id, SmolStr::default());
                if matches!(self.model[*id].ty, Type::Reference(_)) {
                    through(path.clone()).or(Some(path))
                } else {
                    Some(path)
                }
            }
            ExprKind::Field(object, name) => {
                let (variable, fields) = self.path(object)?;
                Some((variable, format_smolstr!("{fields}.{name}")))
            }
            ExprKind::Call(call) if call.arguments.is_empty() => self.singleton(call.function()?),
            ExprKind::Unary(UnaryOp::Deref, pointer) => {
                let pointer = self.path(pointer.without_casts())?;
                through(pointer.clone()).or_else(|| {
                    (self.model[pointer.0].name == "this" && pointer.1.is_empty())
                        .then_some(pointer)
                })
            }
            _ => None,
        }
    }

    /// The object of a function that is only `static T object; return object;`.
    fn singleton(&self, function: FunctionId) -> Option<Path> {
        let function = &self.model[function];
        let StmtKind::Block(stmts) = &function.body.as_ref()?.kind else { return None };
        let [declared, result] = &stmts[..] else { return None };
        let (StmtKind::Declare(_), StmtKind::Return(Some(result))) = (&declared.kind, &result.kind)
        else {
            return None;
        };
        let object =
            result.as_variable().filter(|&it| self.model[it].storage == Storage::Static)?;
        matches!(function.result, Type::Reference(_)).then(|| (object, SmolStr::default()))
    }

    pub fn value(&mut self, expr: &'a Expr) -> Value {
        self.used(expr, Use::Read)
    }

    pub fn used(&mut self, expr: &'a Expr, usage: Use) -> Value {
        self.steps_left = self.steps_left.saturating_sub(1);
        if let Some(constant) = expr.constant {
            return Value::Int(constant);
        }
        if let Some(path) = self.path(expr) {
            self.touch_variable(&path, usage, expr.span);
            if matches!(expr.ty, Type::Record(_)) {
                return self.copy_of(&path, &expr.ty);
            }
            return self
                .state
                .values
                .get(&path)
                .cloned()
                .or_else(|| self.global_array(expr))
                .or_else(|| self.invariant_value(expr))
                .or_else(|| self.opaque_memory(path, &expr.ty, expr.span))
                .unwrap_or_default();
        }
        match &expr.kind {
            ExprKind::Cast { operand, .. } => self.used(operand, usage).converted(&expr.ty),
            ExprKind::Unary(UnaryOp::Not, operand) => match self.value(operand) {
                Value::Int(value) => Value::Int((value == 0).into()),
                _ => Value::Unknown,
            },
            ExprKind::Index(..)
                if usage == Use::Read
                    && let Some(stream) = self.invariant_value(expr) =>
            {
                stream
            }
            ExprKind::Index(object, index) => {
                let pointer = self.value(object);
                self.check_counter(&pointer, index, &expr.ty);
                let index = self.value(index);
                self.element(
                    if index == Value::Int(0) { pointer } else { pointer.moved() },
                    expr,
                    usage,
                )
            }
            ExprKind::Unary(UnaryOp::Deref, pointer) => {
                let pointer = self.value(pointer);
                self.element(pointer, expr, usage)
            }
            ExprKind::Call(call) if call.function().is_some_and(|it| self.gives_element(it)) => {
                let pointer = self.operation(expr);
                self.element(pointer, expr, usage)
            }
            ExprKind::Field(object, _) => {
                let is_address = usage == Use::Address || matches!(expr.ty, Type::Array(..));
                let pointer = self.used(object, if is_address { Use::Address } else { usage });
                if is_address { pointer.moved() } else { Value::Unknown }
            }
            ExprKind::Unary(UnaryOp::AddressOf, operand) => match self.path(operand) {
                Some(path) => self.address_of(path),
                None => self.used(operand, Use::Address),
            },
            ExprKind::Unary(op @ (UnaryOp::PostIncrement | UnaryOp::PreIncrement), operand) => {
                self.increment(*op, operand)
            }
            ExprKind::Unary(UnaryOp::PostDecrement | UnaryOp::PreDecrement, operand) => {
                self.assign(operand, Value::Unknown)
            }
            ExprKind::Assign(op, target, source) => {
                // A member's initialiser has no value. An assignment would destroy its temporary.
                let member = self.path(target).filter(|_| expr.ty == Type::Void);
                if member.is_some_and(|it| self.construct_at(&it, source)) {
                    return Value::Unknown;
                }
                self.check_erased(source, &target.ty);
                let value = match (&source.kind, &target.ty) {
                    // A list in braces has the type that it is assigned to.
                    (
                        ExprKind::Construct { constructor: None, arguments },
                        &Type::Record(record),
                    ) if source.ty == Type::Unknown && self.is_listed(record, arguments) => {
                        self.listed_record(record, arguments)
                    }
                    _ => self.value(source),
                };
                let value =
                    if op.is_some() { self.used(target, Use::Address).moved() } else { value };
                self.assign(target, value)
            }
            ExprKind::Binary(op, left, right) => match (op, self.value(left), self.value(right)) {
                (BinaryOp::Comma, _, value) => value,
                (_, Value::Int(first), Value::Int(second)) => {
                    let result = evaluate_binary(*op, [(first, &left.ty), (second, &right.ty)]);
                    result.map(Value::Int).unwrap_or_default().converted(&expr.ty)
                }
                (BinaryOp::Add | BinaryOp::Sub, pointer, offset)
                    if offset.allocation().is_none() && expr.ty.as_int().is_none() =>
                {
                    pointer.moved()
                }
                (_, left, right) => {
                    if expr.ty != Type::Bool {
                        [left, right].iter().for_each(|it| self.may_write(it));
                    }
                    Value::Unknown
                }
            },
            ExprKind::Conditional(condition, then, otherwise) => {
                if let Some(holds) = self.decided(condition) {
                    return self.value(if holds { then } else { otherwise });
                }
                self.forget_conditional_commands();
                let before = self.state.clone();
                let first = self.value(then);
                let taken = std::mem::replace(&mut self.state, before);
                let second = self.value(otherwise);
                self.state.join(taken);
                if first == second {
                    return first;
                }
                [first, second].iter().for_each(|it| self.may_write(it));
                Value::Unknown
            }
            ExprKind::Statements(block) => {
                self.run(block);
                Value::Unknown
            }
            ExprKind::Function(id)
                if self.model[*id].specifiers.contains(Specifiers::DEVICE) && self.is_on_host() =>
            {
                Value::DeviceFunction
            }
            ExprKind::Lambda(closure) => {
                self.lend_captures(*closure);
                Value::Unknown
            }
            ExprKind::Throw(_) => {
                self.state = State::dead();
                Value::Unknown
            }
            _ => self.operation(expr),
        }
    }

    /// Whether a function returns a reference into memory, which its caller is the one to use.
    pub fn gives_element(&self, function: FunctionId) -> bool {
        let function = &self.model[function];
        let last = match function.body.as_ref().map(|it| &it.kind) {
            Some(StmtKind::Block(stmts)) if matches!(function.result, Type::Reference(_)) => {
                stmts.last()
            }
            _ => None,
        };
        matches!(
            last.map(|it| &it.kind),
            Some(StmtKind::Return(Some(Expr { kind: ExprKind::Index(..), .. })))
        )
    }

    /// Gives the pointer back where only an address is wanted.
    fn element(&mut self, pointer: Value, expr: &Expr, usage: Use) -> Value {
        if usage == Use::Address || matches!(expr.ty, Type::Array(..)) {
            return pointer;
        }
        self.touch(&pointer, usage, expr.span);
        // It may be bound to a reference.
        self.may_write(&pointer);
        Value::Unknown
    }

    fn increment(&mut self, op: UnaryOp, operand: &'a Expr) -> Value {
        let before = self.used(operand, Use::Address);
        let after = if let Value::Int(count) = before {
            Value::Int(count.saturating_add(1))
        } else {
            before.clone().moved()
        };
        let after = self.assign(operand, after);
        if op == UnaryOp::PostIncrement && self.path(operand).is_some() { before } else { after }
    }

    fn assign(&mut self, target: &'a Expr, value: Value) -> Value {
        match self.path(target) {
            // A container that is assigned keeps its own storage.
            Some(path) if target.ty.library_name().is_some_and(|it| it.starts_with("std::")) => {
                self.may_write(&value);
                self.forget(&path)
            }
            Some(path) => {
                self.touch_variable(&path, Use::Write, target.span);
                let is_shared = self.model[path.0].function.is_none() || !path.1.is_empty();
                if is_shared && !matches!(value, Value::KernelHandle(_)) {
                    self.put_away(&value);
                }
                let value = value.converted(&target.ty);
                self.set(path, value.clone());
                return value;
            }
            None => {
                self.used(target, Use::Write);
                if matches!(target.kind, ExprKind::Field(..)) {
                    self.forget_numbers_in_fields();
                }
                self.put_away(&value);
                self.may_write(&value);
                self.store(target, &value);
            }
        }
        Value::Unknown
    }

    /// In SYCL any function may be a kernel's, so only a destructor is sure to run on the host.
    fn invariant_value(&self, expr: &Expr) -> Option<Value> {
        let function = &self.model[self.frames.last()?.function];
        let is_host_only = function.on_device.is_none()
            && (self.model.language == Language::Cuda || function.is_destructor());
        let is_one_of_several =
            |it: Queue| self.stream_holders.get(&it.span).is_some_and(|it| it.len() > 1);
        let value = self.invariants.value_of(self.model, expr);
        value.filter(|it| is_host_only && !it.queue().is_some_and(is_one_of_several))
    }

    fn global_array(&mut self, expr: &Expr) -> Option<Value> {
        let id = expr.as_variable().filter(|&id| {
            self.model[id].function.is_none() && matches!(self.model[id].ty, Type::Array(..))
        })?;
        let on_device = Specifiers::DEVICE | Specifiers::CONSTANT | Specifiers::MANAGED;
        let value =
            self.new_object(id).filter(|_| !self.model[id].specifiers.intersects(on_device))?;
        self.state.values.insert((id, SmolStr::default()), value.clone());
        Some(value)
    }
}
