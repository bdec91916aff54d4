//! Runs a host function's statements and expressions.

use super::HostFlow;
use super::ordering::{Command, Group};
use super::values::{Path, Value};
use crate::model::{BinaryOp, Expr, ExprKind, FunctionId, Model, Node, Specifiers, Stmt, StmtKind};
use crate::model::{Type, UnaryOp, VariableId};
use rustc_hash::FxHashMap;
use smol_str::{SmolStr, format_smolstr};

/// How many expressions are run before helpers are no longer entered.
const STEPS: u32 = 4_000;

#[derive(Clone, Default)]
pub struct State {
    pub values: FxHashMap<Path, Value>,
    /// The commands that may not have finished, by their number.
    pub pending: Vec<usize>,
    /// No path gets here.
    pub is_dead: bool,
}

impl State {
    /// Keeps what both agree on.
    pub fn join(&mut self, other: Self) {
        if self.is_dead {
            *self = other;
        } else if !other.is_dead {
            self.values.retain(|path, value| other.values.get(path) == Some(value));
            self.pending.retain(|command| other.pending.contains(command));
        }
    }

    fn dead() -> Self {
        Self { is_dead: true, ..Self::default() }
    }
}

pub struct Frame {
    pub function: FunctionId,
    pub returned: State,
    pub result: Option<Value>,
    /// What left the innermost loop or switch by a jump.
    jumped: State,
}

pub struct Runner<'a, 'flow> {
    pub model: &'a Model,
    pub flow: &'flow mut HostFlow<'a>,
    pub state: State,
    pub frames: Vec<Frame>,
    pub commands: Vec<Command>,
    /// The SYCL command group being filled.
    pub group: Option<Group>,
    pub steps_left: u32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Use {
    Read,
    Write,
    /// Only its address is taken.
    Address,
}

impl<'a, 'flow> Runner<'a, 'flow> {
    pub fn new(model: &'a Model, flow: &'flow mut HostFlow<'a>) -> Self {
        let (frames, commands) = (Vec::new(), Vec::new());
        Self {
            model,
            flow,
            state: State::default(),
            frames,
            commands,
            group: None,
            steps_left: STEPS,
        }
    }

    pub fn run_function(&mut self, function: FunctionId) -> Value {
        let Some(body) = &self.model[function].body else { return Value::Unknown };
        self.frames.push(Frame {
            function,
            returned: State::dead(),
            result: None,
            jumped: State::dead(),
        });
        self.run(body);
        let Some(frame) = self.frames.pop() else { return Value::Unknown };
        self.state.join(frame.returned);
        frame.result.unwrap_or_default()
    }

    fn run(&mut self, stmt: &'a Stmt) {
        match &stmt.kind {
            StmtKind::Label(_) | StmtKind::Damaged => self.forget_everything(),
            _ if self.state.is_dead => {}
            StmtKind::Block(stmts) => stmts.iter().for_each(|stmt| self.run(stmt)),
            StmtKind::Declare(variables) => {
                variables.iter().for_each(|&variable| self.declare(variable))
            }
            StmtKind::Expr(expr) => {
                self.value(expr);
            }
            StmtKind::If { condition, then, otherwise, .. } => {
                self.run_if(condition, then, otherwise.as_deref())
            }
            StmtKind::Loop(repeat)
                if !repeat.tests_first
                    && repeat.condition.as_ref().is_some_and(|it| it.constant == Some(0)) =>
            {
                self.catching_jumps(|this| this.run(&repeat.body));
            }
            StmtKind::Loop(repeat) => {
                repeat.init.iter().for_each(|init| self.run(init));
                self.run_loop(stmt, repeat.condition.as_ref(), &repeat.body);
            }
            StmtKind::RangeFor { range, body, .. } => {
                let container = self.value(range);
                self.touch(&container, Use::Read, range.span);
                self.run_loop(stmt, None, body);
            }
            StmtKind::Switch { value, cases } => {
                self.value(value);
                let before = self.state.clone();
                self.catching_jumps(|this| {
                    for case in cases {
                        this.state.join(before.clone());
                        case.body.iter().for_each(|stmt| this.run(stmt));
                    }
                });
                self.state.join(before);
            }
            StmtKind::Return(value) => {
                let value = value.as_ref().map(|value| self.value(value)).unwrap_or_default();
                let state = std::mem::replace(&mut self.state, State::dead());
                if let Some(frame) = self.frames.last_mut() {
                    frame.result = Some(if frame.result.as_ref().is_none_or(|it| *it == value) {
                        value
                    } else {
                        Value::Unknown
                    });
                    frame.returned.join(state);
                }
            }
            StmtKind::Break | StmtKind::Continue => {
                let state = std::mem::replace(&mut self.state, State::dead());
                self.frames
                    .last_mut()
                    .into_iter()
                    .for_each(|frame| frame.jumped.join(state.clone()));
            }
            StmtKind::Goto(_) => self.state = State::dead(),
            StmtKind::Try { body, .. } => self.run(body),
            StmtKind::Asm { .. } => {}
        }
    }

    pub fn forget_everything(&mut self) {
        for value in std::mem::take(&mut self.state).values.into_values() {
            self.escape(&value);
        }
    }

    fn run_if(&mut self, condition: &'a Expr, then: &'a Stmt, otherwise: Option<&'a Stmt>) {
        self.value(condition);
        match self.model.value_of(condition) {
            Some(0) => return otherwise.into_iter().for_each(|stmt| self.run(stmt)),
            Some(_) => return self.run(then),
            None => {}
        }
        let before = self.state.clone();
        self.run(then);
        let mut taken = std::mem::replace(&mut self.state, before);
        otherwise.into_iter().for_each(|stmt| self.run(stmt));
        // `if (ok) kernel = clCreateKernel(...)`: where it was not made, it is not used either.
        if otherwise.is_none() && !taken.is_dead {
            for (path, value) in
                taken.values.iter().filter(|(_, it)| matches!(it, Value::KernelHandle(_)))
            {
                self.state.values.entry(path.clone()).or_insert_with(|| value.clone());
            }
        }
        std::mem::swap(&mut self.state, &mut taken);
        self.state.join(taken);
    }

    fn catching_jumps(&mut self, work: impl FnOnce(&mut Self)) {
        let swap = |this: &mut Self, state| {
            this.frames.last_mut().map(|frame| std::mem::replace(&mut frame.jumped, state))
        };
        let outer = swap(self, State::dead()).unwrap_or_else(State::dead);
        work(self);
        let jumped = swap(self, outer).unwrap_or_else(State::dead);
        self.state.join(jumped);
    }

    /// Runs the body once, knowing nothing of what the loop assigns.
    fn run_loop(&mut self, whole: &'a Stmt, condition: Option<&'a Expr>, body: &'a Stmt) {
        self.forget_assigned(whole);
        condition.into_iter().for_each(|condition| drop(self.value(condition)));
        let before = self.state.clone();
        self.catching_jumps(|this| this.run(body));
        // A loop that starts work is taken to run, so its work stays pending.
        let pending = (!self.state.is_dead).then(|| self.state.pending.clone());
        self.state.join(before);
        self.state.pending = pending.unwrap_or_default();
    }

    fn forget_assigned(&mut self, whole: &'a Stmt) {
        if self.state.values.is_empty() {
            return;
        }
        let model = self.model;
        model.walk(Node::Stmt(whole), &mut |node| {
            if let Node::Expr(Expr {
                kind: ExprKind::Assign(_, target, _) | ExprKind::Unary(_, target),
                ..
            }) = node
                && !matches!(
                    node,
                    Node::Expr(Expr {
                        kind: ExprKind::Unary(UnaryOp::Deref | UnaryOp::Not | UnaryOp::Negate, _),
                        ..
                    })
                )
                && let Some(path) = self.path(target)
            {
                self.forget(&path);
            }
            true
        });
    }

    fn declare(&mut self, id: VariableId) {
        let variable = &self.model[id];
        let value = match (&variable.initializer, &variable.ty) {
            (Some(target), Type::Reference(_)) => {
                self.path(target).map(Value::AddressOf).unwrap_or_else(|| {
                    self.value(target);
                    Value::Unknown
                })
            }
            (initializer, _) => {
                let value = initializer.as_ref().map(|initializer| self.value(initializer));
                self.new_object(id).or(value).unwrap_or_default()
            }
        };
        self.set((id, SmolStr::default()), value);
    }

    pub fn set(&mut self, path: Path, value: Value) {
        if matches!(self.model[path.0].ty.without_reference(), Type::Record(_) | Type::Unknown) {
            self.state.values.retain(|(variable, field), _| {
                *variable != path.0 || !field.starts_with(path.1.as_str())
            });
        }
        match value {
            Value::Unknown => self.state.values.remove(&path),
            known => self.state.values.insert(path, known),
        };
    }

    /// Gives a variable to code that may change it.
    pub fn forget(&mut self, path: &Path) {
        let held = self.state.values.get(path).cloned().unwrap_or_default();
        let is_object = matches!(self.model[path.0].ty, Type::Array(..) | Type::Library(_))
            && path.1.is_empty();
        if let Value::KernelHandle(_) = held {
            self.escape(&held);
        }
        if !is_object || !matches!(held, Value::Pointer { .. } | Value::Queue(_)) {
            self.set(path.clone(), Value::Unknown);
        }
    }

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
            ExprKind::Unary(UnaryOp::Deref, pointer) => {
                let pointer = self.path(pointer.without_casts())?;
                through(pointer.clone())
                    .or_else(|| (self.model[pointer.0].name == "this").then_some(pointer))
            }
            _ => None,
        }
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
            return self
                .state
                .values
                .get(&path)
                .cloned()
                .or_else(|| self.global_array(expr))
                .unwrap_or_default();
        }
        match &expr.kind {
            ExprKind::Cast { operand, .. } => self.used(operand, usage),
            ExprKind::Index(object, index) => {
                let (pointer, index) = (self.value(object), self.value(index));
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
            ExprKind::Field(object, _) => {
                let is_address = usage == Use::Address || matches!(expr.ty, Type::Array(..));
                let pointer = self.used(object, if is_address { Use::Address } else { usage });
                if is_address { pointer.moved() } else { Value::Unknown }
            }
            ExprKind::Unary(UnaryOp::AddressOf, operand) => match self.path(operand) {
                Some(path) => Value::AddressOf(path),
                None => self.used(operand, Use::Address),
            },
            ExprKind::Unary(op @ (UnaryOp::PostIncrement | UnaryOp::PreIncrement), operand) => {
                self.increment(*op, operand)
            }
            ExprKind::Unary(UnaryOp::PostDecrement | UnaryOp::PreDecrement, operand) => {
                self.assign(operand, Value::Unknown)
            }
            ExprKind::Assign(op, target, source) => {
                let value = self.value(source);
                let value =
                    if op.is_some() { self.used(target, Use::Address).moved() } else { value };
                self.assign(target, value)
            }
            ExprKind::Binary(op, left, right) => match (op, self.value(left), self.value(right)) {
                (BinaryOp::Comma, _, value) => value,
                (_, Value::Int(left), Value::Int(right)) => {
                    crate::model::fold_binary(*op, left, right).map(Value::Int).unwrap_or_default()
                }
                (BinaryOp::Add | BinaryOp::Sub, pointer, offset)
                    if offset.allocation().is_none() && expr.ty.as_int().is_none() =>
                {
                    pointer.moved()
                }
                _ => Value::Unknown,
            },
            ExprKind::Conditional(condition, then, otherwise) => {
                self.value(condition);
                let before = self.state.clone();
                let first = self.value(then);
                let taken = std::mem::replace(&mut self.state, before);
                let second = self.value(otherwise);
                self.state.join(taken);
                if first == second { first } else { Value::Unknown }
            }
            ExprKind::Statements(block) => {
                self.run(block);
                Value::Unknown
            }
            ExprKind::Throw(_) => {
                self.state = State::dead();
                Value::Unknown
            }
            _ => self.operation(expr),
        }
    }

    /// Gives the pointer back where only an address is wanted.
    fn element(&mut self, pointer: Value, expr: &Expr, usage: Use) -> Value {
        if usage == Use::Address || matches!(expr.ty, Type::Array(..)) {
            return pointer;
        }
        self.touch(&pointer, usage, expr.span);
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
            Some(_) if target.ty.library_name().is_some_and(|it| it.starts_with("std::")) => {}
            Some(path) => {
                // Code that is not followed may use a handle that is not a plain local.
                if self.model[path.0].function.is_none() || !path.1.is_empty() {
                    self.escape(&value);
                }
                self.set(path, value.clone());
                return value;
            }
            None => {
                self.used(target, Use::Write);
                self.escape(&value);
            }
        }
        Value::Unknown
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
