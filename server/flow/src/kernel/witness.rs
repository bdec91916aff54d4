//! Finds the events that go wrong by themselves, at every size that a group may have.

use super::Trace;
use super::lanes::{Evaluator, Lanes};
use super::replay::{Observer, replay};
use super::trace::{EventId, LoopId};
use super::worlds::World;
use rustc_hash::FxHashSet;
use std::collections::BTreeMap;

const ITERATIONS: u32 = 1100;

pub struct Witness<T> {
    pub event: EventId,
    /// The smallest in which it goes wrong.
    pub world: World,
    pub fault: T,
}

/// `test` is asked each time that one of a world's `suspects` runs, with the threads that may run it.
pub fn in_every_world<T>(
    trace: &Trace,
    worlds: &[World],
    suspects: impl Fn(&World) -> FxHashSet<EventId>,
    test: impl Fn(EventId, &Lanes, &mut Evaluator) -> Option<T>,
) -> Vec<Witness<T>> {
    let mut found: Option<BTreeMap<EventId, Witness<T>>> = None;
    // The smallest group is the likeliest to do no wrong, and the cheapest to try.
    let mut worlds: Vec<_> = worlds.iter().collect();
    worlds.sort_by_key(|world| world.threads());
    for world in worlds {
        let mut suspects = suspects(world);
        suspects.retain(|event| found.as_ref().is_none_or(|known| known.contains_key(event)));
        if suspects.is_empty() {
            return Vec::new();
        }
        let mut watcher = Watcher { suspects, test: &test, seen: BTreeMap::new() };
        for end in world.ends() {
            replay(trace, &end, &mut watcher);
        }
        match &mut found {
            Some(known) => known.retain(|event, _| watcher.seen.contains_key(event)),
            None => found = Some(watcher.seen),
        }
        if found.as_ref().is_some_and(BTreeMap::is_empty) {
            break;
        }
    }
    found.into_iter().flat_map(BTreeMap::into_values).collect()
}

struct Watcher<T, F> {
    suspects: FxHashSet<EventId>,
    test: F,
    seen: BTreeMap<EventId, Witness<T>>,
}

impl<T, F: Fn(EventId, &Lanes, &mut Evaluator) -> Option<T>> Observer for Watcher<T, F> {
    fn cares_for(&self, event: EventId) -> bool {
        self.suspects.contains(&event)
    }

    fn iterations(&self, _: &Trace, _: LoopId) -> u32 {
        ITERATIONS
    }

    fn event(&mut self, event: EventId, active: &Lanes, values: &mut Evaluator) {
        if !self.seen.contains_key(&event)
            && let Some(fault) = (self.test)(event, active, values)
        {
            self.seen.insert(event, Witness { event, world: values.world.clone(), fault });
        }
    }
}
