//! Which conflicts between threads are the kernel's fault, and not that of a guess.

use super::lanes::Evaluator;
use super::replay::replay;
pub use super::shadow::Conflict;
use super::shadow::{Misfit, Shadow};
use super::terms::Depends;
use super::trace::{Access, EventId};
use super::watched::{self, Watch};
use super::worlds::{Guess, Setting, WARP, World};
use super::{Trace, steering};
use gpulint_model::Quantity;
use rustc_hash::FxHashMap;

/// Of the unseen accesses, this many are steered towards.
const MAX_GOALS: usize = 6;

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

impl Trial {
    fn is_suspect(&self) -> bool {
        !self.rank.0.leaves_bounds && !self.conflicts.is_empty()
    }
}

pub fn is_possible(trace: &Trace) -> bool {
    watched::regions(trace).into_iter().any(|watch| watch != Watch::No)
}

struct Trials<'a> {
    trace: &'a Trace,
    setting: &'a Setting,
    watched: Vec<Watch>,
    has_warps: bool,
}

impl<'a> Trials<'a> {
    fn new(trace: &'a Trace, setting: &'a Setting, has_warps: bool) -> Self {
        Self { trace, setting, watched: watched::regions(trace), has_warps }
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
        let is_flattened = world.size[1] == 1 && self.setting.worlds[0].size[1] > 1;
        let is_far_fetched = is_flattened
            || world.threads() <= WARP as usize
            || matches!(world.guess, Guess::Small | Guess::Steered);
        Trial {
            world,
            rank: (shadow.misfit, is_far_fetched),
            conflicts: shadow.conflicts,
            runs: shadow.runs,
        }
    }

    fn watched_accesses(&self) -> impl Iterator<Item = (EventId, &'a Access)> {
        self.trace
            .accesses()
            .filter(|(_, access)| self.watched[access.region.0 as usize] != Watch::No)
    }

    /// The accesses that no replay has run.
    fn unseen(&self, results: &[Trial]) -> Vec<EventId> {
        let is_unseen = |id: &EventId| results.iter().all(|it| it.runs[id.0 as usize] == 0);
        self.watched_accesses().map(|(id, _)| id).filter(is_unseen).collect()
    }

    /// The group's sizes, with inputs that lead to the first unseen access that can be reached.
    fn steered_worlds(&self, results: &[Trial]) -> Vec<World> {
        let Some(best) = results.iter().min_by_key(|trial| trial.rank) else { return Vec::new() };
        let (trace, start) = (self.trace, best.world.guessing(Guess::Steered));
        let layout: Vec<_> = self.watched_accesses().map(|(_, access)| access.address).collect();
        let mut goals = self.unseen(results);
        goals.retain(|&id| trace.terms.has(trace.guard(trace[id].condition), Depends::FREE));
        goals.dedup_by_key(|id| trace[*id].condition);
        let mut found: Option<World> = None;
        for goal in goals.into_iter().take(MAX_GOALS) {
            let from = found.as_ref().unwrap_or(&start);
            found = steering::towards(trace, from, goal, &layout).or(found);
        }
        let Some(found) = found else { return Vec::new() };
        let sized = |it: &World| World { size: it.size, groups: it.groups, ..found.clone() };
        self.setting.worlds.iter().map(sized).collect()
    }

    /// Replays as few of the worlds as it takes to clear the kernel or to find a suspect.
    fn search(&self, worlds: impl Iterator<Item = World>, results: &mut Vec<Trial>) {
        for world in worlds {
            if results.iter().any(Trial::is_suspect) {
                return;
            }
            // The first size that fits speaks for the others.
            let fits = |it: &Trial| it.world.guess == world.guess && !it.rank.0.leaves_bounds;
            if !results.iter().any(fits) && self.may_show_more(&world, results) {
                results.push(self.run(world));
            }
        }
    }

    /// Most kernels are right, and are done with after one replay in a world that suits them.
    fn may_show_more(&self, world: &World, results: &[Trial]) -> bool {
        if results.iter().all(|trial| trial.rank.0 != Misfit::default()) {
            return true;
        }
        let (unseen, mut values) = (self.unseen(results), Evaluator::new(self.trace, world));
        unseen.into_iter().any(|event| steering::may_reach(&mut values, event))
    }

    fn guesses(&self) -> &'static [Guess] {
        let terms = &self.trace.terms;
        let mut accesses = self.watched_accesses();
        let has_open_width = self.setting.worlds.iter().any(|world| world.sub_group.is_none())
            && terms
                .iter()
                .any(|term| matches!(term.quantity(), Some(Quantity::Lane | Quantity::SubGroupId)));
        let is_open = |term| has_open_width || terms.has(term, Depends::FREE | Depends::SETTING);
        match accesses.any(|(id, it)| {
            is_open(it.address) || is_open(self.trace.guard(self.trace[id].condition))
        }) {
            true => &[Guess::Large, Guess::Reversed, Guess::Width, Guess::Small],
            false => &[Guess::Large],
        }
    }

    fn worlds(&self) -> impl Iterator<Item = World> {
        self.guesses()
            .iter()
            .flat_map(|&guess| self.setting.worlds.iter().map(move |world| world.guessing(guess)))
    }
}

/// The sizes of group that suit the kernel's use of local memory best.
pub fn suitable_worlds(trace: &Trace, setting: &Setting, has_warps: bool) -> Vec<World> {
    let trials = Trials::new(trace, setting, has_warps);
    if setting.worlds.len() == 1 {
        return setting.worlds.clone();
    }
    let mut results: Vec<_> = trials.worlds().map(|world| trials.run(world)).collect();
    let best = results.iter().map(|trial| trial.rank).min();
    results.retain(|trial| Some(trial.rank) == best);
    let suits = |world: &&World| results.iter().any(|trial| trial.world.size == world.size);
    setting.worlds.iter().filter(suits).cloned().collect()
}

/// `has_warps` says that a sub-group is known to be 32 neighbouring threads.
pub fn find(trace: &Trace, setting: &Setting, has_warps: bool) -> Vec<Race> {
    let trials = Trials::new(trace, setting, has_warps);

    let mut results: Vec<Trial> = Vec::new();
    trials.search(trials.worlds(), &mut results);
    let is_clear = !results.iter().any(Trial::is_suspect);
    let steered = if is_clear { trials.steered_worlds(&results) } else { Vec::new() };
    trials.search(steered.iter().cloned(), &mut results);
    if results.iter().all(|trial| trial.conflicts.is_empty()) {
        return Vec::new();
    }
    let is_untried = |world: &World| results.iter().all(|trial| trial.world != *world);
    let untried: Vec<_> = trials.worlds().chain(steered).filter(is_untried).collect();
    results.extend(untried.into_iter().map(|world| trials.run(world)));
    let mut races: Vec<Race> = Vec::new();
    // A stride that is guessed too small makes the threads' rows overlap.
    let is_cramped = |trial: &Trial| {
        trial.world.guess == Guess::Small
            && trial.rank.0.writes_overlap
            && results
                .iter()
                .any(|it| it.world.size == trial.world.size && it.rank.0 == Misfit::default())
    };
    let is_witness = |trial: &&Trial| {
        (!trial.rank.0.leaves_bounds || setting.size_span.is_some()) && !is_cramped(trial)
    };
    for witness in results.iter().filter(is_witness) {
        for (events, conflict) in &witness.conflicts {
            let mut rivals = results.iter().filter(|other| has_tried(other, witness, conflict));
            let is_ring = is_in_a_ring(trace, conflict);
            // `threadIdx.x == 0` picks one thread where a group is flat.
            let is_self_inflicted = events[0] == events[1] && conflict.across.is_none();
            let suits = |it: &Trial| {
                let is_as_likely = is_ring && it.world.size == witness.world.size
                    || is_self_inflicted
                        && it.world.size[1] == 1
                        && it.world.threads() > WARP as usize
                        && it.world.guess == witness.world.guess;
                it.rank <= witness.rank || is_as_likely && it.rank.0 <= witness.rank.0
            };
            if rivals.any(|it| suits(it) && !it.conflicts.contains_key(events)) {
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
    races.sort_by_key(|race| {
        (!race.conflict.crosses_warps, race.conflict.events[1], race.conflict.events[0])
    });
    races
}

/// Whether an index wraps around after an unknown offset, where a large guess is no likelier than
/// a small one.
fn is_in_a_ring(trace: &Trace, conflict: &Conflict) -> bool {
    let addresses = conflict.events.iter().filter_map(|&it| Some(trace[it].access()?.address));
    let mut parts = trace.terms.reachable_from(addresses).into_iter();
    parts.any(|it| trace.terms.wrapped(it).is_some_and(|it| trace.terms.has(it, Depends::FREE)))
}

/// Whether a trial ran both accesses of a conflict, as often as it takes to meet it.
fn has_tried(trial: &Trial, witness: &Trial, conflict: &Conflict) -> bool {
    let is_same_size = trial.world.size == witness.world.size;
    let is_same_guess = trial.world.guess == witness.world.guess;
    conflict.events.iter().all(|event| {
        let [runs, witness_runs] = [trial, witness].map(|it| it.runs[event.0 as usize]);
        match conflict.across {
            None => runs > 0,
            Some(_) if is_same_size => runs >= witness_runs,
            Some(_) => is_same_guess && runs >= witness_runs.min(2),
        }
    })
}
