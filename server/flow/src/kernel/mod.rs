//! The questions that are asked of a kernel.
//!
//! A [`Kernel`] is a trace with what each of its terms depends on. A [`Binding`] ties it to one
//! launch, or to none. The `search` chooses values for the binding's unknowns, and each question
//! has the `replay` run whole groups with them, so that every fault comes with a real execution.

mod absentee;
mod alignment;
mod binding;
mod bounds;
mod capped_group;
mod clamps;
mod coverage;
mod data;
mod dependence;
mod divergence;
mod evaluator;
mod footprint;
mod garbage;
mod halving;
mod handover;
mod hangs;
mod iterations;
mod memo;
mod overflow;
mod overhang;
mod partial_sums;
mod patterns;
mod probe;
mod races;
mod ranges;
mod replay;
mod rounding;
mod scatter;
mod search;
mod setup;
pub(crate) mod shapes;
mod single;
mod slots;
mod spacing;
mod stall;
mod stated;
#[cfg(test)]
mod tests;
mod untested;
mod unwritten;
mod variations;
mod verdicts;

pub use binding::{Binding, Execution};
pub use dependence::Depends;
pub use footprint::Datum;
pub use hangs::{Hang, HangCause};
pub use memo::{Key, Memo};
pub use patterns::Pattern;
pub use setup::{Memory, Setup, Symptom};
pub use slots::UnreservedSlot;
pub use verdicts::{
    Conflict, Distance, Doubt, Fault, FaultKind, Reason, Shortfall, Shown, Thread, Verdicts,
};

use crate::execute::Program;
use crate::limits;
use crate::symbols::{InputKind, Symbol};
use crate::trace::{AccessKind, Event, EventId, EventKind, RegionId, Trace};
use data::Data;
use dependence::Dependence;
use gpulint_model::{AddressSpace, FunctionId, Scope, Span};
use gpulint_symbolic::{FALSE, Op, Term, TermId};
use search::Subject;
use shapes::Declared;
use std::cell::OnceCell;
use std::sync::Arc;

pub struct Kernel {
    pub trace: Trace,
    pub dependence: Dependence,
    declared: Declared,
    data: Data,
    /// The first loop in which threads may wait for a signal from others.
    first_wait: Option<EventId>,
    /// A helper's arguments may differ between threads, so only what goes wrong anyway is asked.
    is_helper: bool,
    tested_for_null: Vec<RegionId>,
    shift_counts: Vec<TermId>,
    block_axes: OnceCell<Vec<usize>>,
    own_tests: OnceCell<Vec<untested::OwnTest>>,
    key: Arc<Key>,
    replays: races::Replays,
}

impl Kernel {
    /// `added_barrier` is a statement before which a fix would put one.
    pub fn new(program: &Program, function: FunctionId, added_barrier: Option<Span>) -> Self {
        let (trace, declared) =
            (program.trace(function, added_barrier), Declared::new(program.model, function));
        let (dependence, is_helper) = (Dependence::new(&trace), !program.model[function].is_kernel);
        let waits = |kind| matches!(kind, EventKind::Loop(id) if dependence.has(trace[id].goes_on, Depends::SIGNAL) && is_idle(&trace, id));
        let first_wait = trace.events().find(|(_, it)| waits(it.kind)).map(|(id, _)| id);
        let (data, key) =
            (Data::new(&trace, &dependence), Key::of((&trace, declared, is_helper)).into());
        Self {
            tested_for_null: tested_for_null(&trace),
            shift_counts: shift_counts(&trace, &dependence),
            block_axes: OnceCell::new(),
            own_tests: OnceCell::new(),
            trace,
            dependence,
            declared,
            data,
            first_wait,
            is_helper,
            key,
            replays: Default::default(),
        }
    }

    pub fn verdicts(&self, binding: &Binding, memo: &Memo) -> Arc<Verdicts> {
        memo.get_or((Arc::clone(&self.key), Key::of(binding)), || self.judge(binding))
    }

    fn judge(&self, binding: &Binding) -> Verdicts {
        let mut verdicts = Verdicts::default();
        let Some(subject) = &Subject::new(self, binding) else {
            verdicts.doubts.push(Doubt { event: None, reason: Reason::NoLaunch });
            verdicts.work = limits::QUESTION_WORK / 4;
            return verdicts;
        };
        subject.ask(&divergence::Divergence::new(subject), &mut verdicts);
        subject.ask(&stall::question(subject), &mut verdicts);
        if self.is_helper {
            self.judge_helper(subject, &mut verdicts);
            return verdicts;
        }
        subject.ask(&absentee::question(subject), &mut verdicts);
        subject.ask(&halving::question(subject), &mut verdicts);
        subject.ask(&partial_sums::question(subject), &mut verdicts);
        for space in [AddressSpace::Local, AddressSpace::Global] {
            subject.ask(&races::Races::new(subject, space), &mut verdicts);
        }
        subject.ask(&scatter::question(subject), &mut verdicts);
        subject.ask(&overflow::question(subject), &mut verdicts);
        subject.ask(&bounds::Bounds::new(subject), &mut verdicts);
        subject.ask(&alignment::question(subject), &mut verdicts);
        subject.ask(&unwritten::question(subject), &mut verdicts);
        subject.ask(&garbage::Garbage::new(subject), &mut verdicts);
        subject.ask(&handover::question(subject), &mut verdicts);
        subject.ask(&capped_group::question(subject), &mut verdicts);
        for axis in 0..3 {
            subject.ask(&spacing::question(subject, axis), &mut verdicts);
            subject.ask(&coverage::question(subject, axis), &mut verdicts);
            subject.ask(&overhang::question(subject, axis), &mut verdicts);
        }
        for test in self.own_tests.get_or_init(|| untested::own_tests(self)) {
            subject.ask(&untested::question(subject, test), &mut verdicts);
        }
        verdicts.patterns = patterns::find(subject);
        let obstacles =
            self.trace.events().filter(|(_, it)| matches!(it.kind, EventKind::Obstacle(_)));
        let obstacles: Vec<_> = obstacles.map(|(id, _)| Doubt::at(id, Reason::Obstacle)).collect();
        verdicts.doubts.retain(|it| it.reason != Reason::Obstacle);
        verdicts.doubts.splice(0..0, obstacles);
        verdicts.work = subject.chooser.work();
        verdicts
    }

    /// A helper with a barrier is run by the whole group, so a race that no argument decides is its own.
    fn judge_helper(&self, subject: &Subject, verdicts: &mut Verdicts) {
        let is_barrier =
            |it: &Event| matches!(it.kind, EventKind::Sync(sync) if sync.scope == Scope::Group);
        if self.trace.events.iter().any(is_barrier) {
            subject.ask(&races::Races::new(subject, AddressSpace::Local), verdicts);
        }
        let is_own = |fault: &Fault| {
            let mut variables = subject.variables_of(fault.events()).into_iter();
            let mut accesses = fault.events().filter_map(|it| self.trace[it].access());
            variables.all(|it| subject.binding.unknowns[it].kind == InputKind::Constant)
                && accesses.any(|it| self.dependence.has(it.address, Depends::INDEX))
        };
        verdicts.faults.retain(|it| it.fault.earlier().is_none() || is_own(&it.fault));
        verdicts.preconditions.retain(|it| it.fault.earlier().is_none());
    }

    fn why_unplaced(&self, event: EventId) -> Reason {
        let is_data = self.trace[event]
            .access()
            .is_some_and(|it| self.dependence.has(it.address, Depends::THREAD_DATA));
        if is_data { Reason::IndexFromData } else { Reason::IndexNotFollowed }
    }

    /// Whether two accesses are the steps of one update: a place is written by its old value.
    pub fn is_update(&self, earlier: EventId, later: EventId) -> bool {
        let trace = &self.trace;
        let rests_on_old_value = |event: EventId| {
            trace[event].access().is_some_and(|write| {
                let is_old = |id: &TermId| matches!(trace.terms.as_symbol(*id), Some(Symbol::Load(it)) if it.address == write.address);
                // An old value that only serves as an index is not being updated.
                let behind = |it: &Symbol| if matches!(it, Symbol::Load(_)) { Default::default() } else { trace.behind(it) };
                let roots = write.value.into_iter().chain([trace.guard_of(event)]);
                write.kind == AccessKind::Update || write.kind == AccessKind::Write && trace.terms.cone_through(roots, behind).iter().any(is_old)
            })
        };
        let [first, second] = [earlier, later].map(|it| {
            trace[it].access().filter(|it| it.kind != AccessKind::Atomic).map(|it| it.address)
        });
        first.is_some()
            && first == second
            && (rests_on_old_value(later) || rests_on_old_value(earlier) && earlier == later)
    }

    /// Whether both threads update. A thread may only read what another updates or resets.
    pub fn loses_update(&self, earlier: EventId, later: EventId) -> bool {
        let is_by_index = |it| self.dependence.has(self.trace.guard_of(it), Depends::INDEX);
        let needs_no_read = self.trace[later].access().is_some_and(|it| {
            it.kind == AccessKind::Update
                || it.value.is_some_and(|it| self.trace.terms.as_constant(it).is_some())
        });
        let only_reads = self.trace[earlier].access().is_some_and(|it| it.kind == AccessKind::Read)
            && (needs_no_read || is_by_index(later) && !is_by_index(earlier));
        self.is_update(earlier, later) && !only_reads
    }

    /// Whether a condition on data may hold for a single thread, as a match with a unique key does.
    fn may_pick_one_thread(&self, condition: TermId) -> bool {
        let terms = &self.trace.terms;
        terms.cone([condition]).into_iter().any(|id| match terms[id] {
            Term::Binary(Op::Eq | Op::Ne, _, left, right)
                if self.dependence.has(id, Depends::THREAD_DATA) =>
            {
                [left, right].iter().all(|&it| terms.as_constant(it).is_none())
            }
            _ => false,
        })
    }
}

fn tested_for_null(trace: &Trace) -> Vec<RegionId> {
    let tested = |(_, term): (_, &Term<Symbol>)| match *term {
        Term::Binary(Op::Eq | Op::Ne, _, FALSE, it)
        | Term::Binary(Op::Eq | Op::Ne, _, it, FALSE)
            if let Some(&Symbol::Base(region)) = trace.terms.as_symbol(it) =>
        {
            Some(region)
        }
        _ => None,
    };
    trace.terms.iter().filter_map(tested).collect()
}

/// Whether a loop writes nothing but by atomics, as one does that waits for a lock or a flag.
fn is_idle(trace: &Trace, id: crate::trace::LoopId) -> bool {
    let mut accesses = trace.events[trace[id].events.clone()].iter().filter_map(|it| it.access());
    accesses.all(|it| matches!(it.kind, AccessKind::Read | AccessKind::Atomic))
}

/// What the kernel shifts by, where its inputs alone decide that.
fn shift_counts(trace: &Trace, dependence: &Dependence) -> Vec<TermId> {
    let counts = trace.terms.iter().filter_map(|(_, term)| match *term {
        Term::Binary(Op::Shl | Op::Shr, _, _, count) => Some(count),
        _ => None,
    });
    counts.filter(|&it| dependence.of(it) == Depends::INPUT).collect()
}
