//! Work that has been started on a device, and what waits for it.

use super::results::{Fault, HostAccess};
use super::runner::Runner;
use super::state::{Command, Use};
use super::thresholds::PENDING_COMMANDS;
use super::values::Value;
use gpulint_model::Span;
use rustc_hash::FxHashSet;
use std::cell::LazyCell;
use std::rc::Rc;

impl<'a> Runner<'a, '_> {
    pub fn start(&mut self, command: Command) -> Value {
        let number = self.commands.len();
        if command.uses.iter().any(|(pointer, _)| pointer.allocation().is_some())
            || command.queue.is_some()
        {
            if self.state.pending.len() >= PENDING_COMMANDS {
                self.state.pending.remove(0);
            }
            self.state.pending.push(number);
        }
        self.commands.push(command);
        Value::Event(number)
    }

    pub fn pending_where(&self, test: impl Fn(&Command) -> bool) -> Vec<usize> {
        self.state.pending.iter().copied().filter(|&it| test(&self.commands[it])).collect()
    }

    /// Compares a new command with those that `counts` picks, and that it does not wait for.
    pub fn check_ordered(&mut self, command: &Command, counts: impl Fn(&Command) -> bool) {
        if command.queue.is_none() && !command.is_on_default {
            return;
        }
        let ordered = LazyCell::new(|| self.with_predecessors(command.after.clone()));
        let earlier =
            self.pending_where(|it| it.buffer.is_none() && !it.is_conditional && counts(it));
        let clash = earlier.iter().rev().find_map(|number| {
            let earlier = &self.commands[*number];
            let mut uses = command.uses.iter();
            let (pointer, _) =
                uses.find(|(pointer, usage)| earlier.clashes_with(pointer, *usage))?;
            (!command.after.contains(number) && !ordered.contains(number)).then_some(())?;
            let allocation = Rc::clone(pointer.allocation()?);
            Some(Fault::Unordered {
                at: command.span,
                earlier: earlier.span,
                queue: command.queue.or(earlier.queue)?.span,
                has_default: command.is_on_default || earlier.is_on_default,
                is_across: earlier.queue != command.queue,
                allocation,
            })
        });
        if let Some(clash) = clash {
            self.flow.faults.push(clash);
            // One missing dependency is one fault.
            self.state.pending.clear();
        }
    }

    /// As far back as the oldest that may not have finished.
    fn with_predecessors(&self, mut commands: Vec<usize>) -> FxHashSet<usize> {
        let oldest = self.state.pending.iter().copied().min().unwrap_or(usize::MAX);
        let mut found = FxHashSet::default();
        while let Some(command) = commands.pop() {
            if command >= oldest && found.insert(command) {
                commands.extend(&self.commands[command].after);
            }
        }
        found
    }

    pub fn wait(&mut self, awaited: &Value) {
        let finished = match awaited {
            Value::Event(command) => vec![*command],
            Value::Queue(queue) => {
                self.pending_where(|it| it.queue.is_none_or(|own| own == *queue))
            }
            _ => self.state.pending.clone(),
        };
        let finished = self.with_predecessors(finished);
        // No wait makes a buffer hand its data back.
        self.state
            .pending
            .retain(|&it| !finished.contains(&it) || self.commands[it].buffer.is_some());
    }

    /// A buffer waits for its commands when the block that declares it ends.
    pub fn destroy_buffers(&mut self, block: Span) {
        let ends = |command: usize| {
            self.commands[command].buffer.is_some_and(|it| block.contains(self.model[it].span))
        };
        self.state.pending.retain(|&command| !ends(command));
    }

    /// The arrays and containers that a block declares are gone at its end, but for its `result`.
    pub fn end_variables(&mut self, block: Span, result: &Value) {
        let commands = self.state.pending.iter().map(|&it| &self.commands[it]);
        let fault =
            commands.filter(|it| it.buffer.is_none() && !it.is_conditional).find_map(|command| {
                let mut used = command.uses.iter().filter_map(|(pointer, _)| pointer.allocation());
                let ended = used.find(|it| {
                    !result.is_into(it)
                        && it.owner.is_some_and(|owner| block.contains(self.model[owner].span))
                })?;
                Some(Fault::OutOfScope { at: command.span, allocation: Rc::clone(ended) })
            });
        if let Some(fault) = fault {
            self.flow.faults.push(fault);
            self.state.pending.clear();
        }
    }

    pub fn check_waited_for(&mut self, pointer: &Value, access: HostAccess, at: Span) {
        let Some(allocation) = pointer.allocation() else { return };
        // Which element the host touches is not followed, so the command has to have all of them.
        let whole = Value::Pointer { into: Rc::clone(allocation), is_start: true };
        let usage = if access == HostAccess::Read { Use::Read } else { Use::Write };
        let clashes = |&number: &usize| {
            let command = &self.commands[number];
            (!command.is_conditional || number >= self.first_in_branch)
                && (command.clashes_with(&whole, usage)
                    || access == HostAccess::Free && command.uses_any_of(allocation))
        };
        if let Some(index) = self.state.pending.iter().rposition(clashes) {
            let Command { span: pending, buffer, .. } = self.commands[self.state.pending[index]];
            self.flow.faults.push(Fault::NotWaitedFor {
                at,
                access,
                pending,
                is_buffer: buffer.is_some(),
                allocation: Rc::clone(allocation),
            });
            // One missing wait is one fault.
            self.state.pending.clear();
        }
    }
}
