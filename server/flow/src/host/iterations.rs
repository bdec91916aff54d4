//! Kernels in a loop that race with their own next iteration.

use super::results::Fault;
use super::runner::Runner;
use super::state::{Command, Use};
use gpulint_library::Host;
use gpulint_model::{Node, Stmt, VariableId};
use std::rc::Rc;

impl<'a> Runner<'a, '_> {
    /// Runs a loop's body, and finds a kernel in it that races with its own next iteration.
    pub fn check_iterations(&mut self, whole: &Stmt, run_body: impl FnOnce(&mut Self)) {
        // Any wait, wherever it stands in the body, ends this command.
        let sentinel = self.commands.len();
        self.commands.push(Command::new(None, Vec::new(), whole.span));
        self.state.pending.push(sentinel);
        run_body(self);
        let Some(index) = self.state.pending.iter().position(|&it| it == sentinel) else { return };
        self.state.pending.remove(index);
        let mut started = self
            .state
            .pending
            .iter()
            .filter(|&&it| it > sentinel && !self.commands[it].is_conditional);
        let race = started.find_map(|&it| self.race_with_itself(&self.commands[it], whole));
        self.flow.faults.extend(race);
    }

    /// Runs a loop's body once more, where the host may touch what the first turn left in flight.
    pub fn check_second_turn(&mut self, first: usize, run_body: impl FnOnce(&mut Self)) {
        let is_left = |&it: &usize| {
            it >= first && !self.commands[it].uses.is_empty() && !self.commands[it].is_conditional
        };
        if self.is_repeating || self.steps_left == 0 || !self.state.pending.iter().any(is_left) {
            return;
        }
        let (state, known) = (self.state.clone(), self.flow.faults.len());
        let returned = self.frames.last().map(|it| (it.returned.clone(), it.result.clone()));
        self.is_repeating = true;
        self.forget_conditional_commands();
        run_body(self);
        self.is_repeating = false;
        let found = self.flow.faults.split_off(known.min(self.flow.faults.len()));
        self.flow
            .faults
            .extend(found.into_iter().filter(|it| matches!(it, Fault::NotWaitedFor { .. })));
        self.state = state;
        if let Some((frame, returned)) = self.frames.last_mut().zip(returned) {
            (frame.returned, frame.result) = returned;
        }
    }

    /// A kernel that is given anything of its iteration may keep to its own part of the memory.
    fn race_with_itself(&self, command: &Command, repeat: &Stmt) -> Option<Fault<'a>> {
        let (model, kernel) = (self.model, command.kernel?);
        let queue = command
            .queue
            .filter(|it| it.is_in_order == Some(false) && !repeat.span.contains(it.span))?;
        let captures = &model[model[kernel].closure?].captures;
        let captured = |id: VariableId| captures.iter().any(|it| it.variable == id);
        let swapped = self.swapped_in(repeat).filter(|pair| pair.iter().all(|&it| captured(it)));
        let is_steady = |id: VariableId| {
            !repeat.span.contains(model[id].span)
                && (!model[id].is_modified
                    || self.held_by(id).whole().is_some()
                    || swapped.is_some_and(|it| it.contains(&id)))
        };
        let depends_on_itself = swapped.is_some()
            || captures.iter().any(|it| {
                self.updates_in_place(kernel, it.variable)
                    && self.held_by(it.variable).whole().is_some()
            });
        if !depends_on_itself
            || !repeat.span.contains(model[kernel].span)
            || !captures.iter().all(|it| is_steady(it.variable))
        {
            return None;
        }
        let mut written = command.uses.iter().filter(|(_, usage)| *usage == Use::Write);
        let allocation = Rc::clone(written.find_map(|(pointer, _)| pointer.whole())?);
        Some(Fault::Unordered {
            at: command.span,
            earlier: command.span,
            queue: queue.span,
            is_across: false,
            has_default: false,
            allocation,
        })
    }

    /// The two variables that a loop exchanges, so that one iteration's output is the next one's input.
    fn swapped_in(&self, repeat: &Stmt) -> Option<[VariableId; 2]> {
        let mut swapped = None;
        self.model.walk(Node::Stmt(repeat), &mut |node| {
            if let Node::Expr(expr) = node
                && let Some(call) = expr.as_call()
                && let (Some(Host::Swaps), [left, right]) =
                    (call.host_effect(), &call.arguments[..])
                && left.ty.pointee().is_some()
            {
                swapped = left.as_variable().zip(right.as_variable()).map(Into::into);
            }
            swapped.is_none()
        });
        swapped
    }
}
