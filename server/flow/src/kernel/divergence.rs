//! Barriers and group operations that only some of the threads reach.
//!
//! The trace says which conditions depend on the thread. That is not yet a fault: `id < 256` holds
//! for a whole group of 256. So a condition is evaluated where it can be, and otherwise taken
//! apart until something is found that really differs between the threads.

use super::lanes::{Evaluator, Lanes, UNKNOWN};
use super::replay::{Observer, replay};
use super::terms::{Depends, Term, TermId, is_comparison};
use super::trace::{Cause, ConditionId, Event, EventId, EventKind, Exit, LoopId, Sync};
use super::worlds::{Guess, Setting, WARP, World};
use super::{Trace, races};
use gpulint_model::{BinaryOp, Scope};
use rustc_hash::{FxHashMap, FxHashSet};

const ITERATIONS: u32 = 130;
/// Where a sub-group's size is the device's choice, it is at least this.
const SMALLEST_SUB_GROUP: u32 = 8;
/// A branch is not blamed for splitting groups larger than this, unless the kernel needs them.
const USUAL_THREADS: usize = 256;

#[derive(Clone, Copy)]
pub enum Fault {
    /// Some threads fail this test while others pass it.
    Split(Exit),
    /// This lane of a warp makes the call, and the call's mask leaves it out.
    NotInMask(usize),
}

pub fn is_possible(trace: &Trace, ends_threads: bool) -> bool {
    trace.events.iter().any(|event| is_suspect(trace, event, ends_threads))
}

/// `ends_threads` says that a thread that returns from the kernel is no longer waited for.
pub fn find(trace: &Trace, setting: &Setting, ends_threads: bool) -> Vec<(EventId, Fault)> {
    let suspects: FxHashSet<_> = trace
        .events()
        .filter(|(_, it)| is_suspect(trace, it, ends_threads))
        .map(|(id, _)| id)
        .collect();

    let faults_in = |world: &World| {
        let mut faults = FxHashMap::default();
        for world in world.ends() {
            let sample_world = world.guessing(Guess::Ragged);
            let sample = Evaluator::new(trace, &sample_world);
            let mut watcher =
                Watcher { trace, setting, suspects: &suspects, ends_threads, sample, faults };
            if !replay(trace, &world, &mut watcher) {
                watcher.look_without_loops(&world);
            }
            faults = watcher.faults;
        }
        faults
    };
    // Finding the sizes that suit a kernel takes far longer than finding that none shows a fault.
    if setting.worlds.iter().all(|world| faults_in(world).is_empty()) {
        return Vec::new();
    }
    let worlds = races::suitable_worlds(trace, setting, ends_threads);
    let smallest = worlds.iter().map(World::threads).min().unwrap_or_default();
    let results: Vec<_> = worlds
        .iter()
        .filter(|it| it.threads() <= USUAL_THREADS.max(smallest))
        .map(faults_in)
        .collect();
    let mut faults: Vec<_> = suspects
        .iter()
        .filter_map(|id| {
            let fault = *results.iter().find_map(|faults| faults.get(id))?;
            let is_group_wide =
                matches!(trace[*id].kind, EventKind::Sync(Sync { scope: Scope::Group, .. }));
            // Nobody writes a branch that all threads pass, but a loop may rely on the group's size.
            let is_plain = is_group_wide
                && matches!(fault, Fault::Split(test) if test.cause != Cause::LoopCondition);
            (is_plain || results.iter().all(|faults| faults.contains_key(id)))
                .then_some((*id, fault))
        })
        .collect();
    faults.sort_by_key(|(id, _)| *id);
    faults
}

fn can_split(trace: &Trace, test: &Exit, ends_threads: bool) -> bool {
    trace.terms.has(test.passes, Depends::VARYING)
        && !(ends_threads && test.cause == Cause::KernelReturn)
}

/// Whether all threads of a group that are still running get to a point together.
pub fn is_uniform(trace: &Trace, condition: Option<ConditionId>, ends_threads: bool) -> bool {
    trace.tests(condition).all(|test| {
        !can_split(trace, test, ends_threads) && !trace.terms.has(test.passes, Depends::MYSTERY)
    })
}

fn is_suspect(trace: &Trace, event: &Event, ends_threads: bool) -> bool {
    let EventKind::Sync(sync) = event.kind else { return false };
    let may_split = trace.tests(event.condition).any(|test| can_split(trace, test, ends_threads));
    match (sync.scope, ends_threads, sync.mask.and_then(|mask| trace.terms.as_constant(mask))) {
        (Scope::SubGroup, true, None) => false,
        (Scope::SubGroup, true, Some(mask)) => may_split || mask as u32 != u32::MAX,
        _ => may_split,
    }
}

struct Watcher<'a> {
    trace: &'a Trace,
    setting: &'a Setting,
    suspects: &'a FxHashSet<EventId>,
    ends_threads: bool,
    /// Values with everything unknown guessed, and every loop at its start.
    sample: Evaluator<'a>,
    faults: FxHashMap<EventId, Fault>,
}

/// The threads that have to agree: runs of `width` lanes, and of those the ones in `mask`.
#[derive(Clone, Copy)]
struct Party {
    threads: usize,
    width: usize,
    mask: u32,
}

impl Party {
    fn includes(self, lane: usize) -> bool {
        self.mask >> (lane % WARP as usize) & 1 == 1
    }

    /// Whether two threads that have to agree, and that are both `present`, have different values.
    fn disagrees(self, values: &Lanes, present: &Lanes) -> bool {
        (0..self.threads).step_by(self.width).any(|start| {
            let lanes = (start..self.threads.min(start + self.width))
                .filter(|&it| self.includes(it) && present.at(it) != 0);
            let mut known = lanes.map(|lane| values.at(lane)).filter(|&value| value != UNKNOWN);
            known.next().is_some_and(|first| known.any(|value| value != first))
        })
    }
}

impl Watcher<'_> {
    /// For a kernel that is too long to replay: each loop stands at its start.
    fn look_without_loops(&mut self, world: &World) {
        let mut values = Evaluator::new(self.trace, world);
        for &id in self.suspects {
            let active = values.value(self.trace.guard(self.trace[id].condition));
            if active.any(|it| it != 0) {
                self.event(id, &active, &mut values);
            }
        }
    }

    /// Whether the threads that miss an event have nothing left to do, as after a `return`.
    fn do_the_others_end(&self, id: EventId) -> bool {
        let trace = self.trace;
        let later = &trace.events[id.0 as usize..];
        trace.conditions(trace[id].condition).filter(|it| can_split(trace, &it.test, true)).all(
            |branch| {
                let is_inside = |event: &Event| {
                    trace.conditions(event.condition).any(|it| std::ptr::eq(it, branch))
                };
                let is_repeated = trace
                    .conditions(branch.outer)
                    .any(|it| matches!(it.test.cause, Cause::Iteration(_)));
                branch.test.cause == Cause::Branch && !is_repeated && later.iter().all(is_inside)
            },
        )
    }

    fn party(&self, sync: &Sync, world: &World) -> Party {
        let (threads, width) =
            (world.threads(), world.sub_group.unwrap_or(SMALLEST_SUB_GROUP) as usize);
        let width = match sync.scope {
            Scope::Group | Scope::Grid => threads,
            // A kernel that is written for sub-groups has rows that are made of whole ones.
            Scope::SubGroup if self.setting.size_span.is_none() => {
                width.min(world.size.into_iter().find(|&it| it > 1).unwrap_or(1) as usize)
            }
            Scope::SubGroup => width,
        };
        let mask = sync.mask.and_then(|mask| self.trace.terms.as_constant(mask));
        Party { threads, width, mask: mask.map_or(u32::MAX, |mask| mask as u32) }
    }

    fn split(&mut self, id: EventId, party: Party, values: &mut Evaluator) -> Option<Exit> {
        let trace = self.trace;
        for condition in trace.conditions(trace[id].condition) {
            let mut present = values.value(trace.guard(condition.outer));
            let tests = match condition.test.cause {
                Cause::Iteration(of) => {
                    present = values.value(condition.guard);
                    // Its condition is met again further in, unless it is tested last.
                    &trace[of].exits[..]
                }
                _ => std::slice::from_ref(&condition.test),
            };
            for test in tests
                .iter()
                .filter(|test| can_split(trace, test, self.ends_threads))
                .collect::<Vec<_>>()
            {
                if self.splits(test.passes, party, &present, values, &mut FxHashSet::default()) {
                    return Some(*test);
                }
            }
        }
        None
    }

    /// Whether a condition is true for some threads and false for others.
    fn splits(
        &mut self,
        id: TermId,
        party: Party,
        present: &Lanes,
        values: &mut Evaluator,
        seen: &mut FxHashSet<TermId>,
    ) -> bool {
        let terms = &self.trace.terms;
        if !terms.has(id, Depends::VARYING) || !seen.insert(id) {
            return false;
        }
        let outcome = values.value(id);
        let is_decided =
            (0..party.threads).all(|lane| present.at(lane) == 0 || outcome.at(lane) != UNKNOWN);
        if is_decided {
            return party.disagrees(&outcome, present);
        }
        match terms[id] {
            _ if terms.has(id, Depends::EXCHANGED) => false,
            Term::Binary(BinaryOp::And | BinaryOp::Or, _, left, right) => [left, right]
                .into_iter()
                .any(|part| self.splits(part, party, present, values, seen)),
            Term::Binary(BinaryOp::Eq | BinaryOp::Ne, _, inner, zero)
                if terms.as_constant(zero) == Some(0) && is_condition(&terms[inner]) =>
            {
                self.splits(inner, party, present, values, seen)
            }
            Term::Select(..) | Term::ReturnedIn(_) => terms
                .operands(&terms[id])
                .into_iter()
                .any(|part| self.splits(part, party, present, values, seen)),
            // A setting is most likely the group's size, or a multiple of it.
            _ if terms.has(id, Depends::SETTING)
                && !terms.has(id, Depends::FREE | Depends::DATA) =>
            {
                false
            }
            _ if terms.has(id, Depends::MYSTERY) => false,
            // A host that computes the group's size has most likely made it fit this bound.
            _ if self.setting.is_sized_at_run_time()
                && terms.has(id, Depends::FREE)
                && !terms.has(id, Depends::GROUP | Depends::DATA) =>
            {
                false
            }
            Term::Binary(op, _, left, right)
                if self.is_bound_between_groups(op, [left, right], party) =>
            {
                false
            }
            // Every group has the same remainders, so one group shows the outcome.
            Term::Binary(_, _, left, right)
                if terms.wrapped(left).is_some()
                    && terms.as_constant(right).is_some()
                    && !terms.has(id, Depends::FREE | Depends::DATA) =>
            {
                self.differs(id, party, present, &mut FxHashSet::default())
            }
            ref term => terms
                .operands(term)
                .into_iter()
                .any(|part| self.differs(part, party, present, seen)),
        }
    }

    /// Whether a comparison's bound is always rounded to a whole number of groups.
    fn is_bound_between_groups(&mut self, op: BinaryOp, sides: [TermId; 2], party: Party) -> bool {
        let terms = &self.trace.terms;
        let [left, right] = sides.map(|side| match self.sample.value(side) {
            Lanes::Same(UNKNOWN) if !terms.has(side, Depends::VARYING) => {
                Lanes::Same(terms.factor(side).unwrap_or(UNKNOWN))
            }
            known => known,
        });
        let first_failing = match op {
            BinaryOp::Lt | BinaryOp::Ge => 0,
            BinaryOp::Le | BinaryOp::Gt => 1,
            _ => return false,
        };
        if left.any(|it| it == UNKNOWN) || right.any(|it| it == UNKNOWN) {
            return false;
        }
        let gaps = (0..party.width.min(party.threads))
            .map(|lane| i128::from(left.at(lane)) - i128::from(right.at(lane)) - first_failing);
        let (lowest, highest) =
            gaps.fold((i128::MAX, i128::MIN), |(low, high), gap| (low.min(gap), high.max(gap)));
        lowest % (highest - lowest + 1) == 0
    }

    /// Whether a number differs between threads, whatever the program's arguments are.
    fn differs(
        &mut self,
        id: TermId,
        party: Party,
        present: &Lanes,
        seen: &mut FxHashSet<TermId>,
    ) -> bool {
        let terms = &self.trace.terms;
        if !terms.has(id, Depends::VARYING) || !seen.insert(id) {
            return false;
        }
        // An unknown divisor of the thread's index is most likely the warp's size.
        if let Term::Binary(BinaryOp::Div | BinaryOp::Shr, _, _, divisor) = terms[id]
            && party.width < party.threads
            && terms.has(divisor, Depends::FREE | Depends::DATA | Depends::SETTING)
            && !terms.has(divisor, Depends::VARYING)
        {
            return false;
        }
        let sample = self.sample.value(id);
        let changes_later = terms.changes_with(id).is_some() && terms.has(id, Depends::DATA);
        if !sample.any(|value| value == UNKNOWN) && !changes_later {
            return party.disagrees(&sample, present);
        }
        let term = &terms[id];
        matches!(term, Term::PerThread(_))
            || terms.operands(term).into_iter().any(|part| self.differs(part, party, present, seen))
    }
}

fn is_condition(term: &Term) -> bool {
    match *term {
        Term::Binary(op, ..) => is_comparison(op) || matches!(op, BinaryOp::And | BinaryOp::Or),
        Term::Select(..) | Term::ReturnedIn(_) => true,
        _ => false,
    }
}

impl Observer for Watcher<'_> {
    fn cares_for(&self, event: EventId) -> bool {
        self.suspects.contains(&event)
    }

    fn iterations(&self, _: &Trace, _: LoopId) -> u32 {
        ITERATIONS
    }

    fn event(&mut self, id: EventId, active: &Lanes, values: &mut Evaluator) {
        let EventKind::Sync(sync) = self.trace[id].kind else { return };
        if self.faults.contains_key(&id) {
            return;
        }
        let mut party = self.party(&sync, values.world);
        if let Some(Lanes::Same(bits @ 1..32)) = sync.partner.map(|it| values.value(it))
            && self.do_the_others_end(id)
        {
            party.width = (bits as usize + 1).next_power_of_two();
        }
        values.work += party.threads;
        let outsider =
            (0..party.threads).find(|&lane| active.at(lane) == 1 && !party.includes(lane));
        let fault = outsider
            .map(Fault::NotInMask)
            .or_else(|| self.split(id, party, values).map(Fault::Split));
        self.faults.extend(fault.map(|fault| (id, fault)));
    }

    fn is_done(&self) -> bool {
        self.faults.len() == self.suspects.len()
    }
}

/// The terms from a condition back to the thread's index, or to whatever else makes it differ.
pub fn chain(trace: &Trace, setting: &Setting, condition: TermId) -> Vec<TermId> {
    let Some(world) = setting.worlds.first().map(|world| world.guessing(Guess::Ragged)) else {
        return Vec::new();
    };
    let (terms, mut sample) = (&trace.terms, Evaluator::new(trace, &world));
    let mut chain = vec![condition];
    while let Some(next) = chain.last().and_then(|&last| {
        let operands = terms.operands(&terms[last]).into_iter();
        operands.filter(|it| terms.has(*it, Depends::VARYING) && !chain.contains(it)).min_by_key(
            |&it| {
                (
                    matches!(sample.value(it), Lanes::Same(known) if known != UNKNOWN),
                    !terms.has(it, Depends::INDEX),
                )
            },
        )
    }) {
        chain.push(next);
    }
    chain
}
