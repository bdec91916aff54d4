//! The state of a thread's variables, and how it forks at a branch and joins again.

use super::Tracer;
use crate::kernel::terms::{TermId, Terms};
use crate::kernel::trace::{Cause, Condition, ConditionId, Exit};
use gpulint_model::{FunctionId, Span, VariableId};

/// The ways to leave early, as indices into [`State::has_left`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Jump {
    Return,
    Break,
    Continue,
}

#[derive(Clone)]
pub struct State {
    pub values: Vec<TermId>,
    /// Whether the thread has taken each [`Jump`], and the last statement that does.
    pub has_left: [(TermId, Span); 3],
    /// No thread gets here.
    pub is_dead: bool,
}

impl Default for State {
    fn default() -> Self {
        Self { values: Vec::new(), has_left: [(Terms::FALSE, Span::default()); 3], is_dead: false }
    }
}

pub struct Frame {
    pub function: FunctionId,
    /// A thread that returns from it has nothing left to do.
    pub ends_kernel: bool,
    /// The threads that have jumped, waiting for where they land.
    pub parked: Vec<Parked>,
}

pub struct Parked {
    pub jump: Jump,
    pub condition: Option<ConditionId>,
    pub values: Vec<TermId>,
    pub result: TermId,
}

impl Tracer<'_> {
    pub(super) fn push_slot(&mut self, value: TermId) -> u32 {
        self.state.values.push(value);
        self.state.values.len() as u32 - 1
    }

    pub(super) fn bind(&mut self, variable: VariableId, value: TermId) {
        let slot = self.push_slot(value);
        self.slots.insert(variable, slot);
        self.trace.holders.entry(value).or_insert((variable, self.model[variable].name_span));
    }

    pub(super) fn nest(&mut self, outer: Option<ConditionId>, test: Exit) -> Option<ConditionId> {
        if test.passes == Terms::TRUE {
            return outer;
        }
        if test.cause == Cause::KernelReturn {
            self.trace.stays.insert(test.passes);
        }
        let around = self.trace.guard(outer);
        let guard = self.terms().and(around, test.passes);
        self.trace.conditions.push(Condition { outer, test, guard });
        Some(ConditionId(self.trace.conditions.len() as u32 - 1))
    }

    /// The test that the thread has not taken a jump.
    pub(super) fn has_stayed(&mut self, jump: Jump) -> Exit {
        let (has_left, span) = self.state.has_left[jump as usize];
        let cause = match jump {
            Jump::Return if self.frames.last().is_none_or(|it| it.ends_kernel) => {
                Cause::KernelReturn
            }
            Jump::Return => Cause::HelperReturn,
            Jump::Break => Cause::Break,
            Jump::Continue => Cause::Continue,
        };
        Exit { passes: self.terms().not(has_left), cause, span }
    }

    /// The enclosing conditions, and that the thread has not jumped past this point.
    pub(super) fn current_condition(&mut self) -> Option<ConditionId> {
        let flags = self.state.has_left.map(|(has_left, _)| has_left);
        match self.cached_condition {
            _ if flags == [Terms::FALSE; 3] => return self.condition,
            Some((outer, known, condition)) if (outer, known) == (self.condition, flags) => {
                return condition;
            }
            _ => {}
        }
        let mut condition = self.condition;
        for jump in [Jump::Return, Jump::Break, Jump::Continue] {
            let test = self.has_stayed(jump);
            condition = self.nest(condition, test);
        }
        self.cached_condition = Some((self.condition, flags, condition));
        condition
    }

    /// Runs `work` for the threads that are here now, as if none had jumped yet. Gives back its
    /// result and the jumps taken inside, which are left to the caller.
    pub(super) fn afresh<T>(
        &mut self,
        work: impl FnOnce(&mut Self) -> T,
    ) -> (T, [(TermId, Span); 3]) {
        let (outer, here) = (self.condition, self.current_condition());
        let flags = std::mem::replace(&mut self.state.has_left, State::default().has_left);
        self.condition = here;
        let result = work(self);
        self.condition = outer;
        (result, std::mem::replace(&mut self.state.has_left, flags))
    }

    /// Adds jumps that were taken inside something that [`Self::afresh`] ran.
    pub(super) fn add_jumps(&mut self, jump: Jump, (has_left, span): (TermId, Span)) {
        if has_left != Terms::FALSE {
            let before = self.state.has_left[jump as usize].0;
            self.state.has_left[jump as usize] = (self.terms().or(before, has_left), span);
        }
    }

    /// Runs both ways of a branch and joins them.
    pub(super) fn branch(
        &mut self,
        condition: TermId,
        span: Span,
        then: impl FnOnce(&mut Self) -> TermId,
        otherwise: impl FnOnce(&mut Self) -> TermId,
    ) -> TermId {
        let condition = self.terms().truth(condition);
        match condition {
            Terms::TRUE => return then(self),
            Terms::FALSE => return otherwise(self),
            _ => {}
        }
        let (before, negated) = (self.state.clone(), self.terms().not(condition));
        let (first, first_jumps) = self.under(condition, span, then);
        let taken = std::mem::replace(&mut self.state, before);
        let (second, second_jumps) = self.under(negated, span, otherwise);
        for jump in [Jump::Return, Jump::Break, Jump::Continue] {
            let [(if_taken, first_span), (if_not, second_span)] =
                [first_jumps, second_jumps].map(|it| it[jump as usize]);
            let (if_taken, if_not) =
                (self.terms().and(condition, if_taken), self.terms().and(negated, if_not));
            let span = if if_taken == Terms::FALSE { second_span } else { first_span };
            let has_left = self.terms().or(if_taken, if_not);
            self.add_jumps(jump, (has_left, span));
        }
        self.join(condition, &taken.values, taken.is_dead);
        self.terms().select(condition, first, second)
    }

    fn under(
        &mut self,
        passes: TermId,
        span: Span,
        work: impl FnOnce(&mut Self) -> TermId,
    ) -> (TermId, [(TermId, Span); 3]) {
        self.afresh(|this| {
            this.condition = this.nest(this.condition, Exit { passes, cause: Cause::Branch, span });
            work(this)
        })
    }

    /// Where `condition` holds, the variables have the other values.
    fn join(&mut self, condition: TermId, others: &[TermId], are_others_dead: bool) {
        if are_others_dead {
            return;
        }
        let was_dead = std::mem::take(&mut self.state.is_dead);
        for (value, &other) in self.state.values.iter_mut().zip(others) {
            if *value != other {
                *value = if was_dead {
                    other
                } else {
                    self.trace.terms.select(condition, other, *value)
                };
            }
        }
    }

    pub(super) fn jump(&mut self, jump: Jump, result: TermId, span: Span) {
        let parked = Parked {
            jump,
            condition: self.current_condition(),
            values: self.state.values.clone(),
            result,
        };
        if let Some(frame) = self.frames.last_mut() {
            frame.parked.push(parked);
        }
        self.state.has_left[jump as usize] = (Terms::TRUE, span);
        self.state.is_dead = true;
    }

    pub(super) fn parked_count(&self) -> usize {
        self.frames.last().map_or(0, |frame| frame.parked.len())
    }

    /// Takes the threads that made a jump since `first` was counted.
    pub(super) fn unpark(&mut self, jump: Jump, first: usize) -> Vec<Parked> {
        let Some(frame) = self.frames.last_mut() else { return Vec::new() };
        frame.parked.extract_if(first.., |parked| parked.jump == jump).collect()
    }

    /// Joins the threads that jumped with those that got here in order, and gives the result
    /// that they bring. Conditions outside `base` hold for them all.
    pub(super) fn land(
        &mut self,
        jump: Jump,
        first: usize,
        base: Option<ConditionId>,
    ) -> Option<TermId> {
        let mut result = None;
        for parked in self.unpark(jump, first).into_iter().rev() {
            let (mut condition, mut link) = (Terms::TRUE, parked.condition);
            while let Some(id) = link.filter(|_| link != base) {
                let test = self.trace[id].test;
                // What a thread held when it left a loop is not kept.
                let passes =
                    if let Cause::Iteration(_) = test.cause { self.data() } else { test.passes };
                (condition, link) = (self.terms().and(passes, condition), self.trace[id].outer);
            }
            self.join(condition, &parked.values, false);
            result = Some(result.map_or(parked.result, |later| {
                self.terms().select(condition, parked.result, later)
            }));
        }
        self.state.has_left[jump as usize].0 = Terms::FALSE;
        result
    }
}
