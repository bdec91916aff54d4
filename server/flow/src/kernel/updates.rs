//! Plain updates by several threads on one address.

use super::Trace;
use super::lanes::{Evaluator, Lanes};
use super::replay::{Observer, replay};
use super::tables::indexed_by_data;
use super::terms::{Depends, Term, TermId};
use super::trace::{Access, AccessKind, Event, EventId, EventKind, Exit, LoopId};
use super::worlds::{Guess, Setting};
use gpulint_model::{AddressSpace, Axis, Quantity};
use rustc_hash::FxHashSet;

pub fn find(trace: &Trace, setting: &Setting) -> Vec<EventId> {
    // A kernel that never asks which thread it is may be meant for one.
    let has_threads = setting.size_span.is_some()
        || trace.origins.keys().any(|&it| trace.terms.has(it, Depends::INDEX));
    let has_rows = setting.worlds.first().is_some_and(|world| world.size[0] > 1);
    let mut suspects: Vec<_> = trace
        .events()
        .filter(|(_, it)| has_threads && is_suspect(trace, it, has_rows))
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

/// With no launch in view, a kernel that asks for its group may still be meant for one.
fn has_groups(trace: &Trace, setting: &Setting) -> bool {
    let uses = |quantity| trace.terms.iter().any(|term| term.quantity() == Some(quantity));
    match (setting.launch_span, setting.worlds.first()) {
        (Some(_), Some(world)) => world.groups != [Some(1); 3] && uses(Quantity::GroupId),
        _ => uses(Quantity::GroupId) && uses(Quantity::GroupCount),
    }
}

/// The store that clears a total in global memory, and the atomic operation by which every group
/// then adds to it. A volatile access between them may be a wait.
pub fn cleared_in_place(trace: &Trace, setting: &Setting) -> Option<[EventId; 2]> {
    let terms = &trace.terms;
    let is_total = |access: &Access| {
        trace[access.region].space == AddressSpace::Global
            && matches!(terms[access.address], Term::Base(_))
    };
    let is_mode = |test: &Exit| !terms.has(test.passes, Depends::INDEX | Depends::GROUP);
    let is_clearing = |event: EventId, access: &Access| {
        access.kind == AccessKind::Write
            && is_total(access)
            && !trace.tests(trace[event].condition).any(is_mode)
    };
    let (atomic, total) = trace
        .accesses()
        .find(|(_, it)| it.kind == AccessKind::Atomic)
        .filter(|(_, it)| is_total(it))?;
    let earlier = || trace.accesses().take_while(|(event, _)| *event < atomic);
    let (store, _) =
        earlier().find(|&(event, it)| it.address == total.address && is_clearing(event, it))?;
    let may_wait = |(event, access): (EventId, &Access)| event > store && access.is_volatile;
    let is_opaque =
        trace.events[..atomic.0 as usize].iter().any(|it| matches!(it.kind, EventKind::Opaque));
    (has_groups(trace, setting) && !is_opaque && !earlier().any(may_wait))
        .then_some([store, atomic])
}

/// Updates of one global address, which a thread of every group makes with no lock in sight.
pub fn across_groups(trace: &Trace, setting: &Setting) -> Vec<EventId> {
    let terms = &trace.terms;
    let may_lock = |event: &Event| {
        matches!(event.kind, EventKind::Opaque)
            || event.access().is_some_and(|it| {
                it.kind == AccessKind::Atomic
                    || it.is_volatile && trace[it.region].space == AddressSpace::Global
            })
    };
    if trace.events.iter().any(may_lock) || !has_groups(trace, setting) {
        return Vec::new();
    }
    let unknown = Depends::GROUP | Depends::MYSTERY | Depends::SETTING | Depends::DATA;
    let is_for_all_groups = |event: EventId| {
        trace.tests(trace[event].condition).all(|it| !terms.has(it.passes, unknown | Depends::FREE))
    };
    let updates = trace.accesses().filter(|(event, access)| {
        access.kind == AccessKind::Update
            && trace[access.region].space == AddressSpace::Global
            && !terms.has(access.address, unknown)
            && is_for_all_groups(*event)
    });
    updates.map(|(event, _)| event).collect()
}

/// Whether an address leaves out the axis along which neighbours add different values to it.
fn is_shared_by_a_row(trace: &Trace, event: &Event, access: &Access) -> bool {
    let terms = &trace.terms;
    let moves_along_row = |roots: &[TermId]| {
        terms.reachable_from(roots.iter().copied()).into_iter().any(|id| match terms[id] {
            Term::Geometry(it) => {
                !matches!(it.axis, Axis::Number(1 | 2)) && terms.has(id, Depends::VARYING)
            }
            _ => false,
        })
    };
    let is_plain = !terms.has(
        access.address,
        Depends::MYSTERY | Depends::SETTING | Depends::DATA | Depends::EXCHANGED,
    );
    is_plain
        && terms.has(access.address, Depends::INDEX)
        && !moves_along_row(&[access.address])
        && access.value.is_some_and(|value| moves_along_row(&[value]))
        && trace
            .tests(event.condition)
            .all(|test| !moves_along_row(&[test.passes]) || terms.has(test.passes, Depends::GROUP))
}

fn is_suspect(trace: &Trace, event: &Event, has_rows: bool) -> bool {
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
            is_one_address || is_histogram || has_rows && is_shared_by_a_row(trace, event, access)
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
