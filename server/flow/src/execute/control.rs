//! The state of a thread's variables, and how it forks at a branch and joins again.

use super::Executor;
use crate::symbols::Symbol;
use crate::trace::{Cause, Condition, ConditionId, Test};
use gpulint_model::{FunctionId, Span};
use gpulint_symbolic::{FALSE, TRUE, TermId};
use smallvec::SmallVec;

/// The ways to leave early.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Jump {
    Return,
    Break,
    Continue,
    /// To the label at this offset in the text.
    Goto(u32),
    /// The host program ends or throws, and never comes back.
    Exit,
}

/// Whether a jump has been taken, and the last statement that takes it.
#[derive(Clone, Copy, PartialEq)]
pub struct Taken {
    pub jump: Jump,
    pub flag: TermId,
    pub span: Span,
}

pub type Jumps = SmallVec<[Taken; 2]>;

#[derive(Clone, Default)]
pub struct Variables {
    pub stack: Vec<TermId>,
    /// The host's globals, and what its pointers point at. Those past the end are as they began.
    pub heap: Vec<TermId>,
}

#[derive(Clone, Default)]
pub struct State {
    pub variables: Variables,
    pub jumps: Jumps,
    /// No thread gets here.
    pub is_dead: bool,
}

pub struct Frame {
    pub function: FunctionId,
    /// A thread that returns from it has nothing left to do.
    pub ends_kernel: bool,
    /// The threads that have jumped, waiting for where they land.
    pub parked: Vec<Parked>,
    /// How many of the labels ahead are its callers'.
    pub outer_labels: usize,
}

pub struct Parked {
    pub jump: Jump,
    pub condition: Option<ConditionId>,
    pub variables: Variables,
    pub result: TermId,
}

pub struct Label<'a> {
    pub name: &'a str,
    pub offset: u32,
}

impl Executor<'_> {
    pub(super) fn nest(&mut self, outer: Option<ConditionId>, test: Test) -> Option<ConditionId> {
        if test.passes == TRUE {
            return outer;
        }
        let around = self.trace.guard(outer);
        let guard = self.terms().and(around, test.passes);
        self.trace.conditions.push(Condition { outer, test, guard });
        Some(ConditionId(self.trace.conditions.len() as u32 - 1))
    }

    /// The test that the thread has not taken a jump.
    pub(super) fn has_stayed(&mut self, Taken { jump, flag, span }: Taken) -> Test {
        let cause = match jump {
            Jump::Return if self.frames.last().is_none_or(|it| it.ends_kernel) => {
                Cause::KernelReturn
            }
            Jump::Return | Jump::Exit => Cause::HelperReturn,
            Jump::Break => Cause::Break,
            Jump::Continue => Cause::Continue,
            Jump::Goto(_) => Cause::Goto,
        };
        Test { passes: self.terms().not(flag), cause, span }
    }

    /// The enclosing conditions, and that the thread has not jumped past this point.
    pub(super) fn current_condition(&mut self) -> Option<ConditionId> {
        match &self.cached_condition {
            _ if self.state.jumps.is_empty() => return self.condition,
            Some((outer, jumps, known))
                if (*outer, jumps) == (self.condition, &self.state.jumps) =>
            {
                return *known;
            }
            _ => {}
        }
        let (mut condition, jumps) = (self.condition, self.state.jumps.clone());
        for &taken in &jumps {
            let test = self.has_stayed(taken);
            condition = self.nest(condition, test);
        }
        self.cached_condition = Some((self.condition, jumps, condition));
        condition
    }

    /// Runs `work` for the threads that are here now, as if none had jumped yet. Gives back its
    /// result and the jumps taken inside, which are left to the caller.
    pub(super) fn afresh<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> (T, Jumps) {
        let (outer, here) = (self.condition, self.current_condition());
        let jumps = std::mem::take(&mut self.state.jumps);
        self.condition = here;
        let result = work(self);
        self.condition = outer;
        (result, std::mem::replace(&mut self.state.jumps, jumps))
    }

    /// Adds jumps that were taken inside something that [`Self::afresh`] ran.
    pub(super) fn add_jumps(&mut self, jumps: impl IntoIterator<Item = Taken>) {
        let earlier = self.state.jumps.clone();
        for Taken { jump, mut flag, span } in jumps {
            // A thread that had left by another way did not take this one.
            for other in earlier.iter().filter(|it| it.jump != jump) {
                let stayed = self.terms().not(other.flag);
                flag = self.terms().and(stayed, flag);
            }
            match self.state.jumps.iter_mut().find(|it| it.jump == jump) {
                _ if flag == FALSE => {}
                Some(known) => {
                    (known.flag, known.span) = (self.trace.terms.or(known.flag, flag), span)
                }
                None => self.state.jumps.push(Taken { jump, flag, span }),
            }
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
            TRUE => return then(self),
            FALSE => return otherwise(self),
            _ => {}
        }
        let (before, negated) = (self.state.clone(), self.terms().not(condition));
        let (first, first_jumps) = self.under(condition, span, then);
        let taken = std::mem::replace(&mut self.state, before);
        let (second, second_jumps) = self.under(negated, span, otherwise);
        self.add_jumps(first_jumps.into_iter().chain(second_jumps));
        if taken.is_dead {
            return second;
        }
        let first_alone = self.state.is_dead.then_some(first);
        self.join(condition, &taken.variables);
        first_alone.unwrap_or_else(|| self.choose(condition, first, second))
    }

    pub(super) fn branch_if(
        &mut self,
        condition: TermId,
        span: Span,
        work: impl FnOnce(&mut Self),
    ) {
        let then = |this: &mut Self| {
            work(this);
            FALSE
        };
        self.branch(condition, span, then, |_| FALSE);
    }

    fn under(
        &mut self,
        passes: TermId,
        span: Span,
        work: impl FnOnce(&mut Self) -> TermId,
    ) -> (TermId, Jumps) {
        let (result, mut jumps) = self.afresh(|this| {
            this.condition = this.nest(this.condition, Test { passes, cause: Cause::Branch, span });
            work(this)
        });
        jumps.iter_mut().for_each(|it| it.flag = self.trace.terms.and(passes, it.flag));
        (result, jumps)
    }

    /// One of two values. A write through a choice of variables is not followed, so both escape.
    pub(super) fn choose(&mut self, condition: TermId, then: TermId, otherwise: TermId) -> TermId {
        if then == otherwise {
            return then;
        }
        for value in [then, otherwise] {
            if self.as_symbol(value) == Some(&Symbol::Escaped) {
                return value;
            }
            self.let_escape(value);
        }
        self.terms().select(condition, then, otherwise)
    }

    /// Where `condition` holds, the variables have the other values.
    fn join(&mut self, condition: TermId, others: &Variables) {
        let was_dead = std::mem::take(&mut self.state.is_dead);
        for slot in self.slots_in(others) {
            let (own, other) = (self.held(&self.state.variables, slot), self.held(others, slot));
            if own != other {
                let value = if was_dead { other } else { self.choose(condition, other, own) };
                self.set_slot(slot, value);
            }
        }
    }

    pub(super) fn jump(&mut self, jump: Jump, result: TermId, span: Span) {
        if jump != Jump::Exit {
            let condition = self.current_condition();
            self.park(Parked { jump, condition, variables: self.state.variables.clone(), result });
        }
        self.add_jumps([Taken { jump, flag: TRUE, span }]);
        self.state.is_dead = true;
    }

    pub(super) fn park(&mut self, parked: Parked) {
        if let Some(frame) = self.frames.last_mut() {
            frame.parked.push(parked);
        }
    }

    pub(super) fn parked_count(&self) -> usize {
        self.frames.last().map_or(0, |frame| frame.parked.len())
    }

    /// Takes the threads that made such a jump since `first` was counted.
    pub(super) fn unpark(&mut self, first: usize, is_wanted: impl Fn(Jump) -> bool) -> Vec<Parked> {
        let Some(frame) = self.frames.last_mut() else { return Vec::new() };
        let first = first.min(frame.parked.len());
        frame.parked.extract_if(first.., |parked| is_wanted(parked.jump)).collect()
    }

    /// The tests from `base` on to a condition, as one.
    pub(super) fn since(
        &mut self,
        base: Option<ConditionId>,
        inner: Option<ConditionId>,
    ) -> TermId {
        let (mut all, mut link) = (TRUE, inner);
        while let Some(id) = link.filter(|_| link != base) {
            let Condition { outer, test, .. } = self.trace[id];
            (all, link) = (self.terms().and(test.passes, all), outer);
        }
        all
    }

    /// Joins the threads that jumped with those that got here in order, and gives the result
    /// that they bring. Conditions outside the present ones hold for them all.
    pub(super) fn land(&mut self, jump: Jump, first: usize) -> Option<TermId> {
        let mut result = None;
        for parked in self.unpark(first, |it| it == jump).into_iter().rev() {
            let condition = self.since(self.condition, parked.condition);
            self.join(condition, &parked.variables);
            result =
                Some(result.map_or(parked.result, |it| self.choose(condition, parked.result, it)));
        }
        self.state.jumps.retain(|it| it.jump != jump);
        result
    }

    /// Runs `work` as the place that the given jump leaves.
    pub(super) fn landing(&mut self, jump: Jump, work: impl FnOnce(&mut Self)) -> Option<TermId> {
        let (result, jumps) = self.afresh(|this| {
            let first = this.parked_count();
            work(this);
            this.land(jump, first)
        });
        self.add_jumps(jumps);
        result
    }
}
