//! Which conflicts between threads are the kernel's fault, and not that of a guess.

use super::Trace;
use super::replay::replay;
pub use super::shadow::Conflict;
use super::shadow::{Misfit, Shadow};
use super::trace::{AccessKind, EventId, EventKind};
use super::worlds::{Guess, Setting, WARP, World};
use crate::flow::terms::Depends;
use crate::model::AddressSpace;
use rustc_hash::FxHashMap;

pub struct Race {
    pub conflict: Conflict,
    /// Where it was seen.
    pub world: World,
}

/// One replay.
struct Trial {
    world: World,
    /// The lower, the better the world suits the kernel.
    rank: (Misfit, bool),
    conflicts: FxHashMap<[EventId; 2], Conflict>,
    runs: Vec<u32>,
}

/// The regions that threads can race on: local memory that is written, and global memory that is
/// handed over across a barrier that does not fence it.
fn watched_regions(trace: &Trace) -> Vec<bool> {
    let weak_barriers = trace
        .events()
        .filter(|(_, it)| matches!(it.kind, EventKind::Sync(sync) if !sync.fences_global));
    let (first_weak, last_weak) =
        weak_barriers.fold((None, None), |(first, _), (id, _)| (first.or(Some(id)), Some(id)));
    let mut uses = vec![[false; 2]; trace.regions.len()];
    for (id, access) in trace.accesses() {
        let [is_written, is_read] = &mut uses[access.region.0 as usize];
        let is_local = trace[access.region].space == AddressSpace::Local;
        *is_written |=
            access.kind.writes() && (is_local || last_weak.is_some_and(|barrier| id < barrier));
        *is_read |= is_local
            || access.kind == AccessKind::Read && first_weak.is_some_and(|barrier| id > barrier);
    }
    let is_shared = |space| matches!(space, AddressSpace::Local | AddressSpace::Global);
    trace
        .regions
        .iter()
        .zip(uses)
        .map(|(region, uses)| is_shared(region.space) && uses == [true; 2])
        .collect()
}

struct Trials<'a> {
    trace: &'a Trace,
    setting: &'a Setting,
    watched: Vec<bool>,
    has_warps: bool,
}

impl<'a> Trials<'a> {
    fn new(trace: &'a Trace, setting: &'a Setting, has_warps: bool) -> Self {
        Self { trace, setting, watched: watched_regions(trace), has_warps }
    }

    fn run(&self, world: World) -> Trial {
        let mut shadow = Shadow::new(
            self.trace,
            &self.watched,
            self.has_warps,
            self.setting.size_span.is_none(),
        );
        if replay(self.trace, &world, &mut shadow) {
            shadow.find_unwritten_reads();
        }
        // One warp hides most missing barriers, so it counts only where nothing larger suits.
        let is_far_fetched = world.threads() <= WARP as usize || world.guess == Guess::Small;
        Trial {
            world,
            rank: (shadow.misfit, is_far_fetched),
            conflicts: shadow.conflicts,
            runs: shadow.runs,
        }
    }

    fn guesses(&self) -> &'static [Guess] {
        let terms = &self.trace.terms;
        let mut accesses =
            self.trace.accesses().filter(|(_, access)| self.watched[access.region.0 as usize]);
        let is_open = |term| terms.has(term, Depends::FREE | Depends::SETTING);
        match accesses.any(|(id, it)| {
            is_open(it.address) || is_open(self.trace.guard(self.trace[id].condition))
        }) {
            true => &[Guess::Large, Guess::Width, Guess::Small],
            false => &[Guess::Large],
        }
    }

    fn worlds(&self) -> impl Iterator<Item = World> {
        self.guesses()
            .iter()
            .flat_map(|&guess| self.setting.worlds.iter().map(move |world| world.guessing(guess)))
    }
}

fn keep_best(trials: &mut Vec<Trial>) {
    let best = trials.iter().map(|trial| trial.rank).min();
    trials.retain(|trial| Some(trial.rank) == best);
}

/// The sizes of group that suit the kernel's use of local memory best.
pub fn suitable_worlds(trace: &Trace, setting: &Setting, has_warps: bool) -> Vec<World> {
    let trials = Trials::new(trace, setting, has_warps);
    if setting.worlds.len() == 1 {
        return setting.worlds.clone();
    }
    let mut results: Vec<_> = trials.worlds().map(|world| trials.run(world)).collect();
    keep_best(&mut results);
    let suits = |world: &&World| results.iter().any(|trial| trial.world.size == world.size);
    setting.worlds.iter().filter(suits).cloned().collect()
}

/// `has_warps` says that a sub-group is known to be 32 neighbouring threads.
pub fn find(trace: &Trace, setting: &Setting, has_warps: bool) -> Vec<Race> {
    let trials = Trials::new(trace, setting, has_warps);
    if !trials.watched.contains(&true) {
        return Vec::new();
    }
    let mut results: Vec<Trial> = Vec::new();
    for world in trials.worlds() {
        let trial = trials.run(world);
        let is_first_to_fit =
            !trial.rank.0.leaves_bounds && results.iter().all(|it| it.rank.0.leaves_bounds);
        // Most kernels are right, and are done with after one replay.
        if is_first_to_fit && trial.conflicts.is_empty() {
            return Vec::new();
        }
        results.push(trial);
    }
    keep_best(&mut results);
    if results.iter().any(|trial| trial.rank.0.leaves_bounds) && setting.size_span.is_none() {
        return Vec::new();
    }
    let mut races: Vec<Race> = Vec::new();
    for witness in &results {
        for (events, conflict) in &witness.conflicts {
            if results.iter().any(|other| clears(other, witness, conflict)) {
                continue;
            }
            let race = Race { conflict: *conflict, world: witness.world.clone() };
            match races.iter_mut().find(|known| known.conflict.events == *events) {
                Some(known) if conflict.crosses_warps && !known.conflict.crosses_warps => {
                    *known = race
                }
                Some(_) => {}
                None => races.push(race),
            }
        }
    }
    races.sort_by_key(|race| (race.conflict.events[1], race.conflict.events[0]));
    races
}

/// Whether a trial ran both accesses, as often as it takes, without the conflict.
fn clears(trial: &Trial, witness: &Trial, conflict: &Conflict) -> bool {
    let ran_enough = |event: &EventId| {
        let needed = if conflict.across.is_some() { witness.runs[event.0 as usize] } else { 1 };
        let is_same_size = trial.world.size == witness.world.size;
        trial.runs[event.0 as usize] >= needed.min(if is_same_size { u32::MAX } else { 2 })
    };
    let is_comparable = trial.world.guess == witness.world.guess
        || conflict.across.is_none()
        || trial.world.size == witness.world.size;
    is_comparable
        && !trial.conflicts.contains_key(&conflict.events)
        && conflict.events.iter().all(ran_enough)
}
