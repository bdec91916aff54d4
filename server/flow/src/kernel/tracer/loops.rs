//! Loops, each run once for any of its iterations.

use super::Tracer;
use super::control::Jump;
use crate::kernel::terms::{Carried, CarriedId, Term, TermId, Terms};
use crate::kernel::trace::{Cause, EventKind, Exit, LoopId, TracedLoop};
use gpulint_model::{Expr, ExprKind, Node, Span, Stmt, UnaryOp, VariableId};

/// The parts of any kind of loop.
pub struct LoopParts<'a> {
    pub span: Span,
    pub condition: Option<&'a Expr>,
    pub step: Option<&'a Expr>,
    pub body: &'a Stmt,
    pub tests_first: bool,
    /// A range-based loop, which ends when its data does.
    pub has_hidden_condition: bool,
}

impl<'a> Tracer<'a> {
    /// `for (int step : {32, 16, 8})`, unrolled.
    pub(super) fn run_for_each(&mut self, variable: VariableId, items: &'a [Expr], body: &'a Stmt) {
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

    pub(super) fn run_loop(&mut self, parts: &LoopParts<'a>) {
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
