//! Plain updates by several threads on one address.

use super::Trace;
use super::lanes::{Evaluator, Lanes};
use super::replay::{Observer, replay};
use super::tables::indexed_by_data;
use super::terms::{Depends, Term};
use super::trace::{Access, AccessKind, Event, EventId, LoopId};
use super::worlds::{Guess, Setting};
use crate::model::AddressSpace;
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
            let mut watcher = Watcher {
                suspects: &suspects,
                crowded: FxHashSet::default(),
                alone: FxHashSet::default(),
            };
            replay(trace, &world.guessing(guess), &mut watcher);
            let Watcher { crowded, alone, .. } = watcher;
            let is_blamed = |id: &EventId| match guess {
                Guess::Large => crowded.contains(id),
                _ => crowded.contains(id) || !alone.contains(id),
            };
            suspects.retain(is_blamed);
        }
    }
    suspects
}

fn is_suspect(trace: &Trace, event: &Event) -> bool {
    let Some(access) = event.access() else { return false };
    let terms = &trace.terms;
    let is_one_address = !terms.has(
        access.address,
        Depends::VARYING | Depends::MYSTERY | Depends::SETTING | Depends::DATA,
    );
    // Counting into a bin that the data picks is a histogram, whose bins are bound to be shared.
    let is_histogram = indexed_by_data(trace, access.address)
        .is_some_and(|table| matches!(terms[table], Term::Base(_)))
        && terms.has(access.address, Depends::VARYING)
        && access.value.and_then(|it| terms.as_constant(it)) == Some(1);
    let is_update = match (access.kind, trace[access.region].space) {
        (AccessKind::Update, AddressSpace::Local | AddressSpace::Global) => {
            is_one_address || is_histogram
        }
        // In local memory this is an ordinary race.
        (AccessKind::Write, AddressSpace::Global) => {
            is_one_address && rests_on_old_value(trace, event, access)
        }
        _ => false,
    };
    is_update
        && trace.tests(event.condition).all(|test| {
            !terms.has(test.passes, Depends::SETTING | Depends::MYSTERY | Depends::UNSURE)
                && !terms.may_pick_one_thread(test.passes)
        })
}

/// Whether each thread stores a value of its own, going by what it read from the same address.
fn rests_on_old_value(trace: &Trace, event: &Event, write: &Access) -> bool {
    let terms = &trace.terms;
    let Some(value) = write.value.filter(|&it| terms.has(it, Depends::VARYING)) else {
        return false;
    };
    let (mut pending, mut seen) = (vec![value, trace.guard(event.condition)], FxHashSet::default());
    while let Some(id) = pending.pop() {
        match terms[id] {
            Term::Load { address, .. } if address == write.address => return true,
            // An old value that only serves as an index is not being updated.
            Term::Load { .. } => {}
            ref term => {
                pending.extend(terms.operands(term).into_iter().filter(|&it| seen.insert(it)))
            }
        }
    }
    false
}

struct Watcher<'a> {
    suspects: &'a [EventId],
    crowded: FxHashSet<EventId>,
    alone: FxHashSet<EventId>,
}

impl Observer for Watcher<'_> {
    fn cares_for(&self, event: EventId) -> bool {
        self.suspects.contains(&event)
    }

    fn iterations(&self, _: &Trace, _: LoopId) -> u32 {
        2
    }

    fn event(&mut self, id: EventId, active: &Lanes, values: &mut Evaluator) {
        let threads = (0..values.world.threads()).filter(|&lane| active.at(lane) != 0).count();
        if threads > 1 { &mut self.crowded } else { &mut self.alone }.insert(id);
    }
}
