//! `if` and `switch`: which ways are taken, and what is blamed on a way that may not be.

use super::runner::Runner;
use super::state::State;
use super::values::{Memory, Value};
use gpulint_model::{BinaryOp, Case, Expr, ExprKind, Node, Reach, Stmt, Storage, Type, VariableId};

impl<'a> Runner<'a, '_> {
    pub fn run_if(&mut self, condition: &'a Expr, then: &'a Stmt, otherwise: Option<&'a Stmt>) {
        match self.decided(condition) {
            Some(false) => return otherwise.into_iter().for_each(|stmt| self.run(stmt)),
            Some(true) => return self.run(then),
            None => {}
        }
        let (before, faults) = (self.state.clone(), self.flow.faults.len());
        let first = self.commands.len();
        let outer = std::mem::replace(&mut self.first_in_branch, first);
        self.run(then);
        let mut taken = std::mem::replace(&mut self.state, before);
        otherwise.into_iter().for_each(|stmt| self.run(stmt));
        self.first_in_branch = outer;
        let started = self.started_in_branches([&taken, &self.state], first);
        // What is under a condition may be for the first turn alone.
        if self.is_repeating {
            self.flow.faults.truncate(faults);
        }
        if self.tests_a_mode(condition) {
            self.doubt_since(faults, taken.is_dead || self.state.is_dead);
        }
        // `if (ok) kernel = clCreateKernel(...)`: where it was not made, it is not used either.
        if otherwise.is_none() && !taken.is_dead {
            for (path, value) in
                taken.values.iter().filter(|(_, it)| matches!(it, Value::KernelHandle(_)))
            {
                self.state.values.entry(path.clone()).or_insert_with(|| value.clone());
            }
        }
        // The way out may be the very case in which an earlier branch was taken.
        if taken.is_dead || self.state.is_dead {
            for state in [&mut taken, &mut self.state] {
                state.pending.retain(|&it| it >= first || !self.commands[it].is_conditional);
            }
        }
        std::mem::swap(&mut self.state, &mut taken);
        self.state.join(taken);
        started.iter().for_each(|&it| self.commands[it].is_conditional = true);
        self.state.pending.extend(started);
    }

    /// What comes next has a condition of its own, which may rule out the branch that started them.
    pub fn forget_conditional_commands(&mut self) {
        self.state.pending.retain(|&it| !self.commands[it].is_conditional);
    }

    /// The commands that one of two ways leaves in flight, where both go on.
    fn started_in_branches(&self, ways: [&State; 2], first: usize) -> Vec<usize> {
        let goes_on = ways.iter().all(|it| !it.is_dead);
        let pending = ways.into_iter().flat_map(|it| &it.pending).copied();
        pending.filter(|&it| goes_on && it >= first && self.commands[it].buffer.is_none()).collect()
    }

    pub fn run_switch(&mut self, selector: &'a Expr, cases: &'a [Case]) {
        let chosen = self.value(selector);
        let is_chosen = |case: &Case| {
            case.value
                .as_ref()
                .and_then(|it| it.constant)
                .is_some_and(|it| chosen == Value::Int(it))
        };
        let is_steady = selector.as_variable().is_none_or(|it| !self.model[it].is_modified);
        if let Some(first) = cases.iter().position(is_chosen).filter(|_| is_steady) {
            let stmts = cases[first..].iter().flat_map(|case| &case.body);
            return self.catching_jumps(|this| stmts.for_each(|stmt| this.run(stmt)));
        }
        self.forget_conditional_commands();
        let (before, faults) = (self.state.clone(), self.flow.faults.len());
        self.catching_jumps(|this| {
            for case in cases {
                this.state.join(before.clone());
                case.body.iter().for_each(|stmt| this.run(stmt));
            }
        });
        self.state.join(before);
        if self.is_callers_choice(selector) {
            self.doubt_since(faults, false);
        }
    }

    /// Runs a condition, and says whether it holds where constants, constant arguments or the
    /// fields of a known object settle it.
    pub fn decided(&mut self, condition: &'a Expr) -> Option<bool> {
        if let Some(holds) = self.tested_for_null(condition) {
            return Some(holds);
        }
        let (model, mut may_change) = (self.model, false);
        model.walk(Node::Expr(condition), &mut |node| {
            let Node::Expr(part) = node else { return false };
            may_change |= match part.kind {
                ExprKind::Variable(id) => {
                    model[id].is_modified || model[id].storage == Storage::Static
                }
                _ => matches!(part.kind, ExprKind::Call(_)),
            };
            !matches!(part.kind, ExprKind::Field(..))
        });
        match self.value(condition) {
            Value::Int(value) if !may_change => Some(value != 0),
            _ => [true, false]
                .into_iter()
                .find(|it| model.reach_where(condition, !it) == Reach::Never),
        }
    }

    /// Allocations are taken to succeed, and freeing memory leaves its pointer as it is.
    fn tested_for_null(&self, condition: &Expr) -> Option<bool> {
        match &condition.kind {
            ExprKind::Binary(BinaryOp::Ne, pointer, null) if null.is_null() => {
                self.tested_for_null(pointer)
            }
            _ => {
                let memory = self.state.values.get(&self.path(condition)?)?.whole()?.memory;
                let is_allocated = matches!(
                    memory,
                    Memory::Device
                        | Memory::Pinned
                        | Memory::Managed
                        | Memory::Buffer { .. }
                        | Memory::Freed
                );
                is_allocated.then_some(true)
            }
        }
    }

    /// A flag or a test for equality, as opposed to a bound on a size.
    fn tests_a_mode(&self, condition: &Expr) -> bool {
        self.model.any_part(condition, |part| match &part.kind {
            ExprKind::Variable(_) | ExprKind::Field(..) => {
                part.ty == Type::Bool && self.is_callers_choice(part)
            }
            ExprKind::Binary(BinaryOp::Eq | BinaryOp::Ne, left, _) => self.is_callers_choice(left),
            _ => false,
        })
    }

    /// An argument, or a field of an object that the caller passes.
    fn is_callers_choice(&self, expr: &Expr) -> bool {
        let is_argument = |id: VariableId| self.model[id].storage == Storage::Parameter;
        let mut whole = expr;
        while let ExprKind::Field(object, _) = &whole.kind {
            whole = object;
        }
        self.frames.len() > 1
            && expr.ty.pointee().is_none()
            && whole.as_variable().or(whole.dereferenced()).is_some_and(is_argument)
    }

    /// A caller picks the mode that suits its pointers, so a helper's other modes are no fault of
    /// its. The helper's own faults are found when it is run by itself.
    fn doubt_since(&mut self, faults: usize, lasts_to_the_end: bool) {
        self.flow.faults.truncate(faults);
        if let Some(frame) = self.frames.last_mut().filter(|_| lasts_to_the_end) {
            frame.doubtful_from.get_or_insert(faults);
        }
    }
}
