//! Plain `+=` by several threads on one address.

use super::Trace;
use super::lanes::{Evaluator, Lanes};
use super::replay::{Observer, replay};
use super::shadow::is_chosen_by_data;
use super::terms::{Depends, Term, TermId};
use super::trace::{AccessKind, Event, EventId, LoopId};
use super::worlds::{Guess, Setting};
use crate::model::{AddressSpace, BinaryOp};
use rustc_hash::FxHashSet;

pub fn find(trace: &Trace, setting: &Setting) -> Vec<EventId> {
    // A kernel that never asks which thread it is may be meant for one.
    let has_threads = setting.size_span.is_some()
        || trace.origins.keys().any(|&it| trace.terms.has(it, Depends::INDEX));
    let mut suspects: Vec<_> = trace
        .events()
        .filter(|(_, it)| has_threads && is_suspect(trace, it))
        .map(|(id, _)| id)
        .collect();
    for guess in [Guess::Large, Guess::Width] {
        if let Some(world) = setting.worlds.first().filter(|_| !suspects.is_empty()) {
            let mut watcher =
                Watcher { trace, crowded: FxHashSet::default(), alone: FxHashSet::default() };
            replay(trace, &world.guessing(guess), &mut watcher);
            let is_blamed = |id: &EventId| match guess {
                Guess::Large => watcher.crowded.contains(id),
                _ => watcher.crowded.contains(id) || !watcher.alone.contains(id),
            };
            suspects.retain(is_blamed);
        }
    }
    suspects
}

fn is_suspect(trace: &Trace, event: &Event) -> bool {
    let Some(access) = event.access().filter(|access| access.kind == AccessKind::Update) else {
        return false;
    };
    let terms = &trace.terms;
    let is_one_address = !terms.has(
        access.address,
        Depends::VARYING | Depends::MYSTERY | Depends::SETTING | Depends::DATA,
    );
    // Counting into a bin that the data picks is a histogram, whose bins are bound to be shared.
    let is_histogram = is_chosen_by_data(trace, access.address)
        && terms.has(access.address, Depends::VARYING)
        && access.value.and_then(|it| terms.as_constant(it)) == Some(1);
    matches!(trace[access.region].space, AddressSpace::Local | AddressSpace::Global)
        && (is_one_address || is_histogram)
        && trace
            .tests(event.condition)
            .all(|test| !may_pick_one_thread(trace, test.passes, &mut FxHashSet::default()))
}

/// Whether a condition that cannot be evaluated may hold for a single thread, as a lock does.
fn may_pick_one_thread(trace: &Trace, id: TermId, seen: &mut FxHashSet<TermId>) -> bool {
    let terms = &trace.terms;
    if !terms.has(id, Depends::DATA | Depends::MYSTERY | Depends::SETTING) || !seen.insert(id) {
        return false;
    }
    match terms[id] {
        Term::Mystery(_) | Term::PerThread(_) | Term::Setting { .. } | Term::Data(_)
            if terms.has(id, Depends::MYSTERY | Depends::VARYING | Depends::SETTING) =>
        {
            true
        }
        Term::Binary(BinaryOp::Eq, _, left, right)
            if terms.as_constant(right).is_none()
                || matches!(terms[left], Term::Derived { .. }) =>
        {
            true
        }
        Term::Load { .. } => terms.has(id, Depends::MYSTERY),
        ref term => terms
            .operands(term)
            .into_iter()
            .any(|operand| may_pick_one_thread(trace, operand, seen)),
    }
}

struct Watcher<'a> {
    trace: &'a Trace,
    crowded: FxHashSet<EventId>,
    alone: FxHashSet<EventId>,
}

impl Observer for Watcher<'_> {
    fn cares_for(&self, event: &Event) -> bool {
        is_suspect(self.trace, event)
    }

    fn iterations(&self, _: &Trace, _: LoopId) -> u32 {
        2
    }

    fn event(&mut self, id: EventId, active: &Lanes, values: &mut Evaluator) {
        let threads = (0..values.world.threads()).filter(|&lane| active.at(lane) != 0).count();
        if threads > 1 { &mut self.crowded } else { &mut self.alone }.insert(id);
    }
}
