//! Statements, loops above all.

use super::Tracer;
use super::control::Jump;
use crate::flow::terms::{Carried, CarriedId, Term, TermId, Terms, WIDE};
use crate::flow::trace::{Cause, EventKind, Exit, LoopId, SiteKind, TracedLoop};
use crate::model::{
    BinaryOp, Case, Expr, ExprKind, Node, Span, Stmt, StmtKind, Type, UnaryOp, VariableId,
};

const MAX_UNROLLED: usize = 8;

/// The parts of any kind of loop.
struct LoopParts<'a> {
    span: Span,
    condition: Option<&'a Expr>,
    step: Option<&'a Expr>,
    body: &'a Stmt,
    tests_first: bool,
    /// A range-based loop, which ends when its data does.
    has_hidden_condition: bool,
}

impl<'a> Tracer<'a> {
    pub(super) fn run(&mut self, stmt: &'a Stmt) {
        if self.state.is_dead && !matches!(stmt.kind, StmtKind::Label(_)) {
            return;
        }
        match &stmt.kind {
            StmtKind::Block(stmts) => self.scoped(|this| this.run_all(stmts)),
            StmtKind::Declare(variables) => {
                variables.iter().for_each(|&variable| self.declare(variable))
            }
            StmtKind::Expr(expr) => {
                self.value(expr);
            }
            StmtKind::If { condition, then, otherwise, .. } => {
                let value = self.value(condition);
                let arm = |stmt: Option<&'a Stmt>| {
                    move |this: &mut Self| {
                        this.scoped(|this| stmt.into_iter().for_each(|stmt| this.run(stmt)));
                        Terms::FALSE
                    }
                };
                self.branch(value, condition.span, arm(Some(then)), arm(otherwise.as_deref()));
            }
            StmtKind::Loop(repeat) => self.scoped(|this| {
                repeat.init.iter().for_each(|init| this.run(init));
                let (condition, step) = (repeat.condition.as_ref(), repeat.step.as_ref());
                let (span, body, tests_first) = (stmt.span, &repeat.body, repeat.tests_first);
                this.run_loop(&LoopParts {
                    span,
                    condition,
                    step,
                    body,
                    tests_first,
                    has_hidden_condition: false,
                });
            }),
            StmtKind::RangeFor { variables, range, body }
                if let (&[variable], ExprKind::Construct { arguments, .. }) =
                    (&variables[..], &range.kind)
                    && range.ty == Type::Unknown
                    && arguments.len() <= MAX_UNROLLED =>
            {
                self.run_for_each(variable, arguments, body)
            }
            StmtKind::RangeFor { variables, range, body } => self.scoped(|this| {
                this.value(range);
                for &variable in variables {
                    let element = this.mystery();
                    this.bind(variable, element);
                }
                let span = stmt.span;
                this.run_loop(&LoopParts {
                    span,
                    condition: None,
                    step: None,
                    body,
                    tests_first: true,
                    has_hidden_condition: true,
                });
            }),
            StmtKind::Switch { value, cases } => self.scoped(|this| this.run_switch(value, cases)),
            StmtKind::Return(value) => {
                let result =
                    value.as_ref().map_or(Terms::FALSE, |value| self.returned_value(value));
                self.jump(Jump::Return, result, stmt.span);
            }
            StmtKind::Break => self.jump(Jump::Break, Terms::FALSE, stmt.span),
            StmtKind::Continue => self.jump(Jump::Continue, Terms::FALSE, stmt.span),
            StmtKind::Try { body, .. } => self.run(body),
            StmtKind::Asm { text, outputs, inputs } => {
                self.run_asm(text, outputs, inputs, stmt.span)
            }
            StmtKind::Goto(_) | StmtKind::Label(_) | StmtKind::Damaged => {
                self.lose_track(stmt.span)
            }
        }
    }

    fn run_all(&mut self, stmts: &'a [Stmt]) {
        for stmt in stmts {
            let kind =
                SiteKind::Statement { condition: self.current_condition(), within: self.within };
            self.at_site(stmt.span, kind, |this| this.run(stmt));
        }
    }

    /// Drops the variables that `work` declares.
    pub(super) fn scoped<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let count = self.state.values.len();
        let result = work(self);
        self.state.values.truncate(count);
        result
    }

    /// After a jump that is not followed, neither the variables nor who is here are known.
    fn lose_track(&mut self, span: Span) {
        self.state.is_dead = false;
        for slot in 0..self.state.values.len() {
            if self.trace.terms.region(self.state.values[slot]).is_none() {
                self.state.values[slot] = self.mystery();
            }
        }
        let anyone = self.mystery();
        self.state.has_left[Jump::Return as usize] = (self.terms().truth(anyone), span);
        self.emit(EventKind::Opaque, span);
    }

    fn run_switch(&mut self, selector: &'a Expr, cases: &'a [Case]) {
        let value = self.value(selector);
        let mut matches = Vec::new();
        for case in cases {
            let label = case.value.as_ref().map(|label| self.value(label));
            matches.push(label.map(|label| self.terms().binary(BinaryOp::Eq, WIDE, value, label)));
        }
        let matches_any =
            matches.iter().flatten().fold(Terms::FALSE, |any, &it| self.terms().or(any, it));
        let ((), jumps) = self.afresh(|this| {
            let (first, base, mut falls_through) =
                (this.parked_count(), this.condition, Terms::FALSE);
            for (case, matches) in cases.iter().zip(matches) {
                let matches = matches.unwrap_or_else(|| this.terms().not(matches_any));
                let enters = this.terms().or(falls_through, matches);
                falls_through = Terms::FALSE;
                let body = |this: &mut Self| {
                    this.scoped(|this| this.run_all(&case.body));
                    falls_through = if this.state.is_dead { Terms::FALSE } else { enters };
                    Terms::FALSE
                };
                this.branch(enters, selector.span, body, |_| Terms::FALSE);
            }
            this.land(Jump::Break, first, base);
        });
        for jump in [Jump::Return, Jump::Continue] {
            self.add_jumps(jump, jumps[jump as usize]);
        }
    }

    /// `for (int step : {32, 16, 8})`, unrolled.
    fn run_for_each(&mut self, variable: VariableId, items: &'a [Expr], body: &'a Stmt) {
        self.run_as_loop(|this| {
            for item in items {
                let (first, base) = (this.parked_count(), this.condition);
                this.scoped(|this| {
                    let value = this.argument(item, &this.model[variable].ty);
                    this.bind(variable, value);
                    this.run(body);
                });
                this.land(Jump::Continue, first, base);
            }
        });
    }

    /// Runs `work` once, as the place that a `break` or a `continue` leaves.
    fn run_as_loop(&mut self, work: impl FnOnce(&mut Self)) {
        let ((), jumps) = self.afresh(|this| {
            let (first, base) = (this.parked_count(), this.condition);
            work(this);
            this.land(Jump::Continue, first, base);
            this.land(Jump::Break, first, base);
        });
        self.add_jumps(Jump::Return, jumps[Jump::Return as usize]);
    }

    fn run_loop(&mut self, parts: &LoopParts<'a>) {
        // `do { ... } while (0)` only makes one statement of a macro.
        if !parts.tests_first && parts.condition.is_some_and(|it| it.constant == Some(0)) {
            return self.run_as_loop(|this| this.run(parts.body));
        }
        let mut changed = self.assigned_slots(parts);
        loop {
            let (state, events, parked) =
                (self.state.clone(), self.trace.events.len(), self.parked_count());
            let unexpected = self.run_iteration(parts, &changed);
            // A write through a reference shows only once the body has run: run it again.
            if unexpected.is_empty() || self.steps_left == 0 {
                return;
            }
            changed.extend(unexpected);
            self.state = state;
            self.trace.events.truncate(events);
            self.frames
                .iter_mut()
                .last()
                .into_iter()
                .for_each(|frame| frame.parked.truncate(parked));
        }
    }

    fn assigned_slots(&self, parts: &LoopParts<'a>) -> Vec<usize> {
        use UnaryOp::{PostDecrement, PostIncrement, PreDecrement, PreIncrement};
        let mut slots = Vec::new();
        let expressions = parts.condition.into_iter().chain(parts.step).map(Node::Expr);
        for node in expressions.chain([Node::Stmt(parts.body)]) {
            self.model.walk(node, &mut |node| {
                if let Node::Expr(Expr { kind, .. }) = node
                    && let ExprKind::Assign(_, target, _)
                    | ExprKind::Unary(
                        PreIncrement | PreDecrement | PostIncrement | PostDecrement,
                        target,
                    ) = kind
                {
                    let mut whole = &**target;
                    while let ExprKind::Field(object, _) = &whole.kind {
                        whole = object;
                    }
                    let is_outside =
                        |id: &VariableId| !parts.body.span.contains(self.model[*id].span);
                    slots.extend(
                        whole
                            .as_variable()
                            .filter(is_outside)
                            .and_then(|id| self.assignable_slot(id)),
                    );
                }
                true
            });
        }
        slots.sort_unstable();
        slots.dedup();
        slots
    }

    /// Runs the loop once, for any iteration. Gives the slots that it changed and that were not
    /// expected to change.
    fn run_iteration(&mut self, parts: &LoopParts<'a>, changed: &[usize]) -> Vec<usize> {
        let id = LoopId(self.trace.loops.len() as u32);
        self.emit(EventKind::Loop(id), parts.span);
        let (start, entry) = (self.trace.events.len(), self.current_condition());
        self.trace.loops.push(TracedLoop {
            events: start..start,
            entry,
            fails: Terms::FALSE,
            exits: Vec::new(),
        });
        self.terms().loop_ends.push([Terms::FALSE; 2]);
        let mut carried = Vec::new();
        for &slot in changed {
            let (initial, variable) =
                (self.state.values[slot], CarriedId(self.trace.terms.carried.len() as u32));
            self.terms().carried.push(Carried { of: id, initial, next: initial, last: None });
            self.state.values[slot] = self.terms().add(Term::Carried(variable));
            if let Some(&holder) = self.trace.holders.get(&initial) {
                self.trace.holders.insert(self.state.values[slot], holder);
            }
            carried.push((slot, variable));
        }
        let (at_top, first_parked) = (self.state.values.clone(), self.parked_count());
        let outer_loop = self.within.replace(id);
        let (at_test, jumps) = self.afresh(|this| this.run_loop_parts(parts, id));
        self.within = outer_loop;

        let breaks = self.unpark(Jump::Break, first_parked);
        let ends =
            || breaks.iter().map(|parked| &parked.values).chain([&self.state.values, &at_test]);
        let has_changed = |slot: &usize| {
            ends().any(|values| values.get(*slot).is_some_and(|it| *it != at_top[*slot]))
        };
        let unexpected: Vec<_> =
            (0..at_top.len()).filter(|slot| !changed.contains(slot) && has_changed(slot)).collect();
        for (slot, variable) in carried {
            let entry = &mut self.trace.terms.carried[variable.0 as usize];
            (entry.next, entry.last) =
                (self.state.values[slot], breaks.is_empty().then_some(at_test[slot]));
            self.state.values[slot] = self.terms().add(Term::AfterLoop(variable));
        }
        for &slot in &unexpected {
            self.state.values[slot] = self.mystery();
        }
        self.trace.loops[id.0 as usize].events.end = self.trace.events.len();
        self.state.is_dead = false;
        let (returns, span) = jumps[Jump::Return as usize];
        if returns != Terms::FALSE {
            let returned = self.terms().add(Term::ReturnedIn(id));
            self.add_jumps(Jump::Return, (returned, span));
        }
        unexpected
    }

    /// Gives the variables as they are just after the loop's condition.
    fn run_loop_parts(&mut self, parts: &LoopParts<'a>, id: LoopId) -> Vec<TermId> {
        let passes = self.terms().add(Term::Iterating(id));
        self.condition = self
            .nest(self.condition, Exit { passes, cause: Cause::Iteration(id), span: parts.span });
        let first_test = parts.tests_first.then(|| self.loop_test(parts));
        if let Some((test, _)) = first_test {
            self.condition = self.nest(self.condition, test);
        }
        let (first_parked, base) = (self.parked_count(), self.condition);
        self.scoped(|this| this.run(parts.body));
        self.land(Jump::Continue, first_parked, base);
        if let Some(step) = parts.step.filter(|_| !self.state.is_dead) {
            self.value(step);
        }
        let (test, at_test) = first_test.unwrap_or_else(|| self.loop_test(parts));

        let exits = vec![test, self.has_stayed(Jump::Break), self.has_stayed(Jump::Return)];
        let goes_on =
            exits.iter().fold(Terms::TRUE, |all, exit| self.terms().and(all, exit.passes));
        let reaches_body = if parts.tests_first { test.passes } else { Terms::TRUE };
        let has_returned = self.state.has_left[Jump::Return as usize].0;
        let returns = self.terms().and(reaches_body, has_returned);
        self.terms().loop_ends[id.0 as usize] = [goes_on, returns];
        let fails = self.terms().not(test.passes);
        let traced = &mut self.trace.loops[id.0 as usize];
        (traced.fails, traced.exits) = (fails, exits);
        at_test
    }

    fn loop_test(&mut self, parts: &LoopParts<'a>) -> (Exit, Vec<TermId>) {
        let value = match parts.condition {
            Some(condition) => self.value(condition),
            None if parts.has_hidden_condition => self.data(),
            None => Terms::TRUE,
        };
        let span = parts.condition.map_or(parts.span, |condition| condition.span);
        (
            Exit { passes: self.terms().truth(value), cause: Cause::LoopCondition, span },
            self.state.values.clone(),
        )
    }
}
