//! Runs a host function's statements.

use super::counts::counter_of;
use super::runner::{Frame, Runner};
use super::state::{State, Use};
use super::values::{Path, Value};
use gpulint_library::Host;
use gpulint_model::{Expr, ExprKind, FunctionId, Node, Stmt, StmtKind, Type, UnaryOp, VariableId};
use smol_str::SmolStr;

impl<'a> Runner<'a, '_> {
    pub fn run_function(&mut self, function: FunctionId) -> Value {
        let Some(body) = &self.model[function].body else { return Value::Unknown };
        self.frames.push(Frame {
            function,
            returned: State::dead(),
            result: None,
            jumped: State::dead(),
            doubtful_from: None,
            objects: Vec::new(),
        });
        self.run(body);
        let Some(frame) = self.frames.pop() else { return Value::Unknown };
        self.flow.faults.truncate(frame.doubtful_from.unwrap_or(usize::MAX));
        self.state.join(frame.returned);
        let result = frame.result.unwrap_or_default();
        // Nothing can depend on work that is left when the program ends.
        if self.model[function].name != "main" {
            self.end_variables(self.model[function].span, &result);
        }
        result
    }

    pub fn run(&mut self, stmt: &'a Stmt) {
        match &stmt.kind {
            StmtKind::Label(_) | StmtKind::Damaged => self.forget_everything(),
            _ if self.state.is_dead => {}
            StmtKind::Block(stmts) => {
                let outer = self.frames.last().map_or(0, |it| it.objects.len());
                stmts.iter().for_each(|stmt| self.run(stmt));
                self.destroy_objects(outer);
                self.frames.last_mut().into_iter().for_each(|it| it.objects.truncate(outer));
                self.destroy_buffers(stmt.span);
                if !self.is_function_body(stmt) {
                    self.end_variables(stmt.span, &Value::Unknown);
                }
            }
            StmtKind::Declare(variables) => {
                for &variable in variables {
                    self.declare(variable);
                    self.note_object(variable);
                }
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
                let outer = self.counters.len();
                self.counters.extend(counter_of(repeat));
                self.run_loop(stmt, repeat.condition.as_ref(), &repeat.body, repeat.tests_first);
                self.counters.truncate(outer);
            }
            StmtKind::RangeFor { range, body, .. } => {
                let container = self.value(range);
                self.touch(&container, Use::Read, range.span);
                self.run_loop(stmt, None, body, true);
            }
            StmtKind::Switch { value, cases } => self.run_switch(value, cases),
            StmtKind::Return(value) => {
                // An object that is returned takes what it owns along.
                let moved = value.as_ref().filter(|it| matches!(it.ty, Type::Record(_)));
                let moved = moved.and_then(|it| self.path(it));
                let is_address =
                    self.frames.last().is_some_and(|it| self.gives_element(it.function));
                let usage = if is_address { Use::Address } else { Use::Read };
                let value = value.as_ref().map(|value| self.used(value, usage)).unwrap_or_default();
                let is_own = |it: &&Path| {
                    it.1.is_empty()
                        && self.model[it.0].function == self.frames.last().map(|it| it.function)
                };
                let value = moved.as_ref().filter(is_own).map_or(value, |it| self.fields_at(it));
                moved.into_iter().for_each(|path| self.forget(&path));
                self.destroy_objects(0);
                // Where a function has two results, its caller gets neither.
                let earlier = self.frames.last().and_then(|it| it.result.clone());
                if let Some(earlier) = earlier.filter(|it| *it != value) {
                    [&earlier, &value].into_iter().for_each(|it| self.may_write(it));
                }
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

    fn is_function_body(&self, stmt: &Stmt) -> bool {
        let body = self.frames.last().and_then(|frame| self.model[frame.function].body.as_ref());
        body.is_some_and(|body| std::ptr::eq(body, stmt))
    }

    pub fn forget_everything(&mut self) {
        for value in std::mem::take(&mut self.state).values.into_values() {
            self.escape(&value);
        }
    }

    pub fn catching_jumps(&mut self, work: impl FnOnce(&mut Self)) {
        let swap = |this: &mut Self, state| {
            this.frames.last_mut().map(|frame| std::mem::replace(&mut frame.jumped, state))
        };
        let outer = swap(self, State::dead()).unwrap_or_else(State::dead);
        work(self);
        let jumped = swap(self, outer).unwrap_or_else(State::dead);
        self.state.join(jumped);
    }

    /// Runs the body once, knowing nothing of what the loop assigns.
    fn run_loop(
        &mut self,
        whole: &'a Stmt,
        condition: Option<&'a Expr>,
        body: &'a Stmt,
        tests_first: bool,
    ) {
        self.forget_assigned(whole);
        condition
            .into_iter()
            .filter(|_| tests_first)
            .for_each(|condition| drop(self.value(condition)));
        let before = self.state.clone();
        let first = self.commands.len();
        self.check_iterations(whole, |this| this.catching_jumps(|this| this.run(body)));
        condition.into_iter().filter(|_| !tests_first).for_each(|it| drop(self.value(it)));
        self.check_second_turn(first, |this| {
            this.forget_assigned(whole);
            condition.into_iter().for_each(|it| drop(this.value(it)));
            this.catching_jumps(|this| this.run(body));
        });
        if !tests_first && !self.state.is_dead {
            return;
        }
        // A loop is taken to run, so the work that it starts and the pointers that it stores stay.
        let (pending, stored_pointers) =
            (self.state.pending.clone(), self.state.stored_pointers.clone());
        self.state.join(before);
        (self.state.pending, self.state.stored_pointers) = (pending, stored_pointers);
    }

    fn forget_assigned(&mut self, whole: &'a Stmt) {
        if self.state.values.is_empty() {
            return;
        }
        let model = self.model;
        model.walk(Node::Stmt(whole), &mut |node| {
            if matches!(node, Node::Expr(it) if it.as_call().is_some_and(|it| it.builtin.is_none()))
            {
                self.forget_numbers_in_fields();
            }
            if matches!(node, Node::Expr(it) if it.as_call().is_some_and(|it| it.builtin.is_none() || it.host_effect() == Some(Host::SelectsDevice)))
            {
                self.state.device = None;
            }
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
        variable.initializer.iter().for_each(|it| self.check_erased(it, &variable.ty));
        let is_object = !matches!(variable.ty, Type::Reference(_));
        let object = (id, SmolStr::default());
        if variable
            .initializer
            .as_ref()
            .is_some_and(|it| is_object && self.construct_at(&object, it))
        {
            return;
        }
        let value = match (&variable.initializer, &variable.ty) {
            (Some(target), Type::Reference(_)) => {
                self.path(target).map(|path| self.address_of(path)).unwrap_or_else(|| {
                    self.state.stored_pointers.clear();
                    let value = self.used(target, Use::Address);
                    self.may_write(&value);
                    Value::Unknown
                })
            }
            (initializer, _) => {
                let value = initializer.as_ref().map(|initializer| self.value(initializer));
                self.new_object(id).or(value).unwrap_or_default()
            }
        };
        self.set(object, value.converted(&variable.ty));
    }
}
