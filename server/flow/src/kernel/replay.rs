//! Plays a trace's events in order for a whole group, iterating its loops.

use super::Trace;
use super::lanes::{Evaluator, Lanes, UNKNOWN};
use super::terms::{CarriedId, Depends, Term};
use super::trace::{EventId, EventKind, LoopId};
use super::worlds::World;
use std::ops::Range;

/// Operations on single lanes that one replay may do.
const WORK: usize = 600_000;
/// Iterations of a loop that only computes a value, such as a power of two.
const SILENT_ITERATIONS: u32 = 12;
/// Iterations of a loop that threads may or may not still be in.
const UNSURE_ITERATIONS: u32 = 2;

pub trait Observer {
    /// Loops without an event that matters are not iterated for their own sake.
    fn cares_for(&self, event: EventId) -> bool;

    /// How often a loop with events that matter is iterated, at the most.
    fn iterations(&self, trace: &Trace, of: LoopId) -> u32;

    /// `active` is 1, 0 or unknown for each thread, and not 0 for all.
    fn event(&mut self, id: EventId, active: &Lanes, values: &mut Evaluator);

    fn iteration_starts(&mut self, _of: LoopId, _is_first: bool) {}

    /// `is_cut` says that iterations were left out.
    fn loop_ends(&mut self, _trace: &Trace, _of: LoopId, _is_cut: bool) {}

    fn is_done(&self) -> bool {
        false
    }
}

/// Gives false where the replay was too long to finish.
pub fn replay(trace: &Trace, world: &World, observer: &mut impl Observer) -> bool {
    let mut cared_for = vec![0];
    for (event, _) in trace.events() {
        cared_for.push(cared_for[cared_for.len() - 1] + u32::from(observer.cares_for(event)));
    }
    let needs = needs_of_loops(trace, observer);
    let mut replay = Replay {
        trace,
        values: Evaluator::new(trace, world),
        observer,
        cared_for,
        needs: &needs,
        limit: WORK,
    };
    replay.run(0..trace.events.len());
    replay.values.work <= WORK
}

/// What the events that matter need from a loop.
#[derive(Clone, Default)]
struct Needs {
    carried: Vec<CarriedId>,
    is_iterated: bool,
}

fn needs_of_loops(trace: &Trace, observer: &impl Observer) -> Vec<Needs> {
    let mut needs = vec![Needs::default(); trace.loops.len()];
    let cared_for = trace.events().filter(|(id, _)| observer.cares_for(*id));
    let mut roots: Vec<_> = cared_for
        .flat_map(|(_, it)| {
            it.access().map(|access| access.address).into_iter().chain([trace.guard(it.condition)])
        })
        .collect();
    // Which threads enter a loop that is needed may depend on yet another.
    while !roots.is_empty() {
        let mut new_loops = Vec::new();
        for id in trace.terms.reachable_from(std::mem::take(&mut roots)) {
            let (of, variable) = match trace.terms[id] {
                Term::Carried(variable) | Term::AfterLoop(variable) => {
                    (trace.terms[variable].of, Some(variable))
                }
                Term::Iterating(of) | Term::ReturnedIn(of) => (of, None),
                _ => continue,
            };
            let needs = &mut needs[of.0 as usize];
            needs.carried.extend(variable.filter(|it| !needs.carried.contains(it)));
            new_loops.extend((!std::mem::replace(&mut needs.is_iterated, true)).then_some(of));
        }
        for of in new_loops {
            roots.push(trace.guard(trace[of].entry));
            roots.extend(trace.terms.loop_ends[of.0 as usize]);
        }
    }
    needs
}

struct Replay<'a, O> {
    trace: &'a Trace,
    values: Evaluator<'a>,
    observer: &'a mut O,
    /// How many of the events before each index matter.
    cared_for: Vec<u32>,
    needs: &'a [Needs],
    /// The work at which the loops being run are cut short.
    limit: usize,
}

impl<O: Observer> Replay<'_, O> {
    fn matters(&self, events: &Range<usize>) -> bool {
        self.cared_for[events.end] > self.cared_for[events.start]
    }

    fn run(&mut self, events: Range<usize>) {
        let mut index = events.start;
        while index < events.end && self.values.work <= WORK && !self.observer.is_done() {
            let event = &self.trace.events[index];
            let guard = self.trace.guard(event.condition);
            if let EventKind::Loop(id) = event.kind {
                if self.needs[id.0 as usize].is_iterated || self.matters(&self.trace[id].events) {
                    let entering = self.values.value(guard);
                    self.run_loop(id, entering);
                }
                index = self.trace[id].events.end;
                continue;
            }
            if self.matters(&(index..index + 1)) {
                let active = self.values.value(guard);
                if active.any(|it| it != 0) {
                    self.observer.event(EventId(index as u32), &active, &mut self.values);
                }
            }
            index += 1;
        }
    }

    fn run_loop(&mut self, id: LoopId, entering: Lanes) {
        let (trace, index) = (self.trace, id.0 as usize);
        let [goes_on, returns] = trace.terms.loop_ends[index];
        let allowed = match self.matters(&trace[id].events) {
            true => self.observer.iterations(trace, id),

            false => SILENT_ITERATIONS,
        };
        for &variable in &self.needs[index].carried {
            let initial = self.values.value(trace.terms[variable].initial);
            self.values.carried[variable.0 as usize] = Some([initial.clone(), initial]);
        }
        // One loop may use half of what is left, so that the code after it is reached.
        let (outer_limit, work) = (self.limit, self.values.work);
        self.limit = work + outer_limit.saturating_sub(work) / 2;
        let (mut iterating, mut returned, mut count) = (entering, Lanes::Same(0), 0);
        while iterating.any(|it| it != 0) && count < allowed && !self.observer.is_done() {
            let is_unsure = !iterating.any(|it| it == 1) || self.is_guessed_long(id, count);
            if count >= UNSURE_ITERATIONS && (is_unsure || self.values.work > self.limit) {
                break;
            }
            self.set_state(id, &iterating, &returned);
            self.observer.iteration_starts(id, count == 0);
            self.run(trace[id].events.clone());
            returned = returned.or(&iterating.and(&self.values.value(returns)));
            let going_on = iterating.and(&self.values.value(goes_on));
            self.carry(id, &iterating);
            (iterating, count) = (going_on, count + 1);
        }
        self.limit = outer_limit;
        let is_cut = iterating.any(|it| it != 0);
        if is_cut {
            self.forget(id, &iterating, &mut returned);
        }
        self.set_state(id, &iterating, &returned);
        self.observer.loop_ends(trace, id, is_cut);
    }

    /// A loop over a guessed size shows nothing new after a few iterations.
    fn is_guessed_long(&self, id: LoopId, count: u32) -> bool {
        let goes_on = self.trace.terms.loop_ends[id.0 as usize][0];
        let is_guessed = self.trace.terms.has(goes_on, Depends::FREE | Depends::SETTING);
        count > UNSURE_ITERATIONS && is_guessed && self.values.world.guess.is_large()
    }

    fn set_state(&mut self, id: LoopId, iterating: &Lanes, returned: &Lanes) {
        let state = &mut self.values.loops[id.0 as usize];
        (state.iterating, state.returned) = (iterating.clone(), returned.clone());
        state.version += 1;
        self.values.work += 8;
    }

    /// Moves the loop's variables on, and keeps their last values for the threads that leave.
    fn carry(&mut self, id: LoopId, iterating: &Lanes) {
        let (trace, variables) = (self.trace, &self.needs[id.0 as usize].carried);
        let leaving = iterating.and(&self.values.value(trace[id].fails));
        let mut updates = Vec::with_capacity(variables.len());
        for &variable in variables {
            let carried = &trace.terms[variable];
            let after = match (carried.last, &self.values.carried[variable.0 as usize].clone()) {
                (Some(last), Some([_, after])) => leaving.select(&self.values.value(last), after),
                _ => Lanes::Same(UNKNOWN),
            };
            updates.push([self.values.value(carried.next), after]);
        }
        for (variable, update) in variables.iter().zip(updates) {
            self.values.carried[variable.0 as usize] = Some(update);
        }
    }

    /// What the threads that are still iterating would have done is not known.
    fn forget(&mut self, id: LoopId, iterating: &Lanes, returned: &mut Lanes) {
        let unknown = Lanes::Same(UNKNOWN);
        for variable in &self.needs[id.0 as usize].carried {
            if let Some([_, after]) = &mut self.values.carried[variable.0 as usize] {
                *after = iterating.select(&unknown, after);
            }
        }
        if self.trace.terms.as_constant(self.trace.terms.loop_ends[id.0 as usize][1]) != Some(0) {
            *returned = iterating.select(&unknown, returned);
        }
    }
}
