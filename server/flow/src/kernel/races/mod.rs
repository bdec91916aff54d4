//! Accesses by different threads to one place, with nothing to order them.

mod cells;
mod conflicts;
mod deferred;
mod relay;
mod replays;
mod shadow;
mod touches;
mod updates;

pub use replays::Replays;

use super::Kernel;
use super::binding::Execution;
use super::dependence::Depends;
use super::evaluator::{Content, Evaluator};
use super::replay::{Coverage, Ending, Plan};
use super::search::{Demands, Misfit, Question, Subject, Trial, all_groups};
use super::verdicts::{Distance, Doubt, Fault, FaultKind, Reason};
use crate::launch::{Family, Role};
use crate::limits;
use crate::symbols::{Builtin, InputKind, Symbol};
use crate::trace::{AccessKind, Cause, EventId, EventKind, LoopId, TracedLoop};
use gpulint_model::AddressSpace;
use gpulint_symbolic::{Term, TermId, Variable};
use replays::Replayed;
use shadow::Shadow;

/// Local memory is replayed for one group at a time, and global memory for neighbours together.
pub struct Races<'a> {
    subject: &'a Subject<'a>,
    space: AddressSpace,
    suspects: Vec<EventId>,
    plan: Plan,
}

fn plan(kernel: &Kernel, suspects: &[EventId], valued: &[EventId]) -> Plan {
    let is_watched = |id: EventId| match kernel.trace[id].kind {
        EventKind::Access(_) => suspects.binary_search(&id).is_ok(),
        EventKind::Sync(_) | EventKind::Obstacle(_) => !suspects.is_empty(),
        _ => false,
    };
    Plan::new(kernel, is_watched, valued.iter().filter_map(|&it| kernel.trace[it].access()?.value))
}

impl<'a> Races<'a> {
    pub fn new(subject: &'a Subject<'a>, space: AddressSpace) -> Self {
        let trace = &subject.kernel.trace;
        let mut is_written = vec![false; trace.regions.len()];
        for (_, access) in trace.accesses() {
            for region in trace.regions_of(access).filter(|&it| trace[it].space == space) {
                is_written[region.0 as usize] |= match access.kind {
                    AccessKind::Atomic => space == AddressSpace::Local,
                    kind => kind.writes(),
                };
            }
        }
        for &(alias, first) in &subject.binding.aliases {
            is_written[first.0 as usize] |= is_written[alias.0 as usize];
        }
        for &(alias, first) in &subject.binding.aliases {
            is_written[alias.0 as usize] = is_written[first.0 as usize];
        }
        let accesses = trace
            .accesses()
            .filter(|(_, it)| trace.regions_of(it).any(|region| is_written[region.0 as usize]));
        let suspects: Vec<_> = accesses.map(|(id, _)| id).collect();
        Self { subject, space, plan: plan(subject.kernel, &suspects, &[]), suspects }
    }

    /// How well an execution suits the kernel's use of this memory.
    pub fn misfit(&self, execution: &Execution) -> Misfit {
        let mut trial = Trial::new(self.subject.kernel, execution.clone());
        self.watch(&mut trial, &self.plan, &[execution.focus], &[], 0);
        trial.misfit
    }

    /// An unknown constant starts as the width of a warp, at which code for several warps has nothing
    /// to do. Any one of them may be the group's size.
    fn with_constants_as_group_size(&self) -> Vec<Vec<i64>> {
        if self.space != AddressSpace::Local {
            return Vec::new();
        }
        let Subject { binding, chooser, starts, kernel, .. } = self.subject;
        let mut constants = self.subject.variables_of(self.suspects.iter().copied());
        constants.retain(|&it| {
            let unknown = &binding.unknowns[it];
            unknown.kind == InputKind::Constant && unknown.role == Role::Size
        });
        let first =
            (!constants.is_empty()).then(|| binding.execution(kernel, starts[0].clone())).flatten();
        let Some(size) = first.map(|it| Family::Exactly(it.threads() as i64)) else {
            return Vec::new();
        };
        let each = constants.iter().take(limits::GROUP_SIZE_CONSTANTS);
        each.filter_map(|&it| chooser.vary(&starts[0], size, &[it], |_| false)).collect()
    }

    fn barriers(&self) -> impl Iterator<Item = EventId> {
        let events = self.subject.kernel.trace.events();
        events.filter(|(_, it)| matches!(it.kind, EventKind::Sync(_))).map(|(id, _)| id)
    }

    fn sets_of_groups(&self, execution: &mut Execution) -> Vec<Vec<[i64; 3]>> {
        let is_launched = self.subject.binding.is_launched;
        if self.space == AddressSpace::Local {
            let groups = if is_launched {
                let events: Vec<_> = self.suspects.iter().copied().chain(self.barriers()).collect();
                self.subject.telling_groups(execution, &events)
            } else {
                vec![execution.focus]
            };
            let count =
                if execution.group_count() <= limits::GROUPS as i64 { limits::GROUPS } else { 2 };
            return groups.into_iter().take(count).map(|it| vec![it]).collect();
        } else if is_launched && execution.group_count() <= limits::GROUPS as i64 {
            return vec![all_groups(execution)];
        }
        let neighbour = |axis: usize| {
            let mut group = execution.focus;
            group[axis] += if group[axis] + 1 < execution.grid[axis] { 1 } else { -1 };
            (group[axis] >= 0).then_some(group)
        };
        vec![[execution.focus].into_iter().chain((0..3).filter_map(neighbour)).collect()]
    }

    /// Gives the writes whose values have to be compared.
    fn watch(
        &self,
        trial: &mut Trial,
        plan: &Plan,
        groups: &[[i64; 3]],
        valued: &[EventId],
        seed: u64,
    ) -> Vec<EventId> {
        let kernel = self.subject.kernel;
        let mut values = Evaluator::new(kernel, &trial.execution, groups);
        values.content = Content::Arbitrary(seed);
        let stops_out_of_bounds = self.subject.binding.has_open_block();
        let extents = trial.execution.extents.iter().zip(&kernel.trace.regions);
        let bounds = extents.filter(|(_, region)| region.space == self.space).map(|it| it.0.bounds);
        let setting = (
            self.space,
            &self.subject.binding.aliases,
            valued,
            stops_out_of_bounds,
            Vec::from_iter(bounds),
        );
        let replayed = kernel.replays.get_or(setting, &mut values, |values| {
            let mut shadow = Shadow::new(values, self.space, valued, stops_out_of_bounds);
            let mut coverage = vec![Coverage::default(); kernel.trace.events.len()];
            let ending = plan.replay(values, &mut shadow, &mut coverage);
            Replayed { outcome: shadow.finish(), ending, coverage, work: values.work }
        });
        let Replayed { outcome, ending, coverage, work } = &*replayed;
        trial.ending = trial.ending.max(*ending);
        // Also for one that was remembered, so that no verdict depends on what was.
        trial.work += work + kernel.trace.terms.count();
        for ((all, added), event) in
            trial.coverage.iter_mut().zip(coverage).zip(&kernel.trace.events)
        {
            all.add(*added, event.kind);
        }
        trial.misfit = trial.misfit.max(outcome.misfit);
        outcome.doubts.iter().for_each(|&it| trial.add_doubt(it));
        for fault in &outcome.faults {
            if !trial.faults.iter().any(|it| it.is_same(fault)) {
                trial.faults.push(fault.clone());
            }
        }
        outcome.overlapping.clone()
    }
}

fn conflict(fault: &Fault) -> Option<&super::verdicts::Conflict> {
    if let FaultKind::Race(conflict) = &fault.kind { Some(conflict) } else { None }
}

impl Question for Races<'_> {
    fn suspects(&self) -> &[EventId] {
        &self.suspects
    }

    fn loops_to_repeat(&self) -> Vec<LoopId> {
        let loops = (0..).map(LoopId).zip(&self.subject.kernel.trace.loops);
        let exchanges = |(_, traced): &(LoopId, &TracedLoop)| {
            let is_inside = |it: EventId| traced.events.contains(&it.index());
            self.space == AddressSpace::Local
                && self.suspects.iter().copied().any(is_inside)
                && self.barriers().any(is_inside)
        };
        loops.filter(exchanges).map(|(id, _)| id).collect()
    }

    /// A flag may choose the memory as well as the code, and data may switch a barrier off.
    fn starts(&self) -> Vec<Vec<i64>> {
        let (subject, trace) = (self.subject, &self.subject.kernel.trace);
        let addresses = self.suspects.iter().filter_map(|&it| Some(trace[it].access()?.address));
        let mut flags = subject.binding.variables_behind(subject.kernel, addresses);
        flags.retain(|&it| subject.binding.unknowns[it].kind == InputKind::Flag);
        let tests = self
            .barriers()
            .filter_map(|it| Some(trace[trace[it].condition?].test))
            .filter(|it| it.cause == Cause::Branch);
        let loads = subject.kernel.dependence.cone(trace, tests.map(|it| it.passes)).into_iter();
        let loads = loads.filter(|&it| matches!(trace.terms.as_symbol(it), Some(Symbol::Load(load)) if subject.kernel.dependence.is_initial(trace, load)));
        flags.extend(subject.binding.variables_behind(subject.kernel, loads));
        (!flags.is_empty())
            .then(|| {
                subject.chooser.vary(&subject.starts[0], Family::Exactly(0), &flags, |_| false)
            })
            .flatten()
            .into_iter()
            .chain(self.with_constants_as_group_size())
            .collect()
    }

    fn examine(&self, mut execution: Execution) -> Trial {
        for &(alias, first) in &self.subject.binding.aliases {
            execution.extents[alias.0 as usize].alias_of = Some(first);
        }
        let (kernel, sets) = (self.subject.kernel, self.sets_of_groups(&mut execution));
        let mut trial = Trial::new(kernel, execution);
        for groups in &sets {
            // The groups after the first differ from it only at the edges.
            if trial.work > limits::WORK / 2 {
                trial.ending = trial.ending.max(Ending::Shortened);
                break;
            }
            let valued = self.watch(&mut trial, &self.plan, groups, &[], 0);
            let is_data = |&id: &EventId| {
                kernel.trace[id]
                    .access()
                    .and_then(|it| it.value)
                    .is_some_and(|it| kernel.dependence.has(it, Depends::DATA))
            };
            if !valued.is_empty() {
                let (plan, coverage) =
                    (plan(kernel, &self.suspects, &valued), trial.coverage.clone());
                // Two data can be equal by chance.
                for seed in 0..=u64::from(valued.iter().any(is_data)) {
                    self.watch(&mut trial, &plan, groups, &valued, seed);
                }
                trial.coverage = coverage;
            }
        }
        let agreeing = trial.faults.extract_if(.., |it| {
            relay::stores_may_agree(kernel, &trial.execution, it, &mut trial.work)
        });
        for fault in agreeing.collect::<Vec<_>>() {
            trial.add_doubt(Doubt::at(fault.event, Reason::ValueNotFollowed));
        }
        trial.faults.sort_by_key(|it| {
            (conflict(it).map(|it| it.distance == Distance::SameWarp), it.event, it.earlier())
        });
        trial
    }

    fn demands(&self, fault: &Fault) -> Demands {
        let (subject, trace) = (self.subject, &self.subject.kernel.trace);
        let accesses: Vec<_> = fault.events().filter_map(|it| trace[it].access()).collect();
        let mut variables = subject.variables_of(fault.events());
        let in_addresses =
            subject.binding.variables_behind(subject.kernel, accesses.iter().map(|it| it.address));
        // Where threads share out memory between them, only the right sizes keep them apart.
        let is_of_layout =
            self.space == AddressSpace::Global || accesses.iter().all(|it| it.kind.writes());
        let is_constant = |it: &_| subject.binding.unknowns[*it].kind == InputKind::Constant;
        // A setting in memory is varied as an argument is. What a function computes may be anything.
        let cone = subject.kernel.dependence.cone(trace, accesses.iter().map(|it| it.address));
        let loads = cone
            .into_iter()
            .filter(|&it| matches!(trace.terms.as_symbol(it), Some(Symbol::Load(_))));
        let loaded = subject.binding.variables_behind(subject.kernel, loads);
        let is_computed = |it: &_| {
            subject.is_hidden(*it)
                && !loaded.contains(it)
                && !is_constant(it)
                && subject.binding.unknowns[*it].name.is_empty()
        };
        if is_of_layout && variables.iter().any(|&it| subject.is_hidden(it))
            || in_addresses.iter().any(is_computed)
        {
            return Demands::Undecided(Reason::HiddenValue);
        }
        if self.space == AddressSpace::Global {
            variables.extend(subject.binding.variables_of_grid());
        }
        // An argument that takes the place of the group's index is there for launches of one group.
        let dependence = &subject.kernel.dependence;
        let replaces_group = |&id: &TermId| {
            matches!(trace.terms[id], Term::Select(by, then, otherwise)
                if dependence.of(by) == Depends::INPUT && dependence.has(then, Depends::GROUP) != dependence.has(otherwise, Depends::GROUP))
        };
        // So is code for the last group, which a second one reaches only in a grid that is too long.
        let is_of_tail = conflict(fault).is_some_and(|it| it.distance == Distance::OtherGroup)
            && fault.threads.iter().all(|it| it.group != [0; 3])
            && accesses.iter().all(|it| !dependence.has(it.address, Depends::GROUP));
        if !subject.binding.is_launched
            && (is_of_tail
                || trace.cone(accesses.iter().map(|it| it.address)).iter().any(replaces_group))
        {
            return Demands::Latent(variables);
        }
        // The data of a few threads may pick different elements by chance.
        let is_from_data =
            accesses.iter().any(|it| dependence.has(it.address, Depends::THREAD_DATA));
        Demands::Variations {
            variables,
            allows_multiples: true,
            allows_tiny_groups: self.space == AddressSpace::Global && !is_from_data,
        }
    }

    fn excuses(&self, rival: &Trial, witness: &Trial, fault: &Fault) -> bool {
        let (kernel, [own, theirs]) =
            (self.subject.kernel, [rival, witness].map(|it| &it.execution));
        let runs_enough = |event: EventId| {
            let [own, theirs] = [rival, witness].map(|it| it.coverage[event.index()]);
            own.runs > 0
                && own.threads
                    >= if fault.earlier() == Some(fault.event) { 1 } else { theirs.threads }
        };
        let repeats_enough = conflict(fault).and_then(|it| it.across).is_none_or(|id| {
            let needed = limits::FIRST_ITERATIONS as u32 + u32::from(own.block == theirs.block);
            let runs = |event: EventId| [rival, witness].map(|it| it.coverage[event.index()].runs);
            fault
                .events()
                .chain([kernel.trace[id].event()])
                .map(runs)
                .all(|[own, theirs]| own >= theirs.min(needed))
        });
        // A kernel that indexes local memory by row is meant for several rows, if it has room for them.
        let has_rows =
            conflict(fault).is_some_and(|it| !kernel.trace[it.region].lengths.contains(&1));
        let is_flattened = self.space == AddressSpace::Local
            && has_rows
            && !witness.misfit.writes_overlap
            && own.block[1] == 1
            && theirs.block[1] > 1
            && {
                let cone = kernel
                    .trace
                    .cone(fault.events().filter_map(|it| Some(kernel.trace[it].access()?.address)));
                cone.iter().any(|&it| {
                    kernel.trace.terms.as_symbol(it) == Some(&Symbol::Builtin(Builtin::Thread, 1))
                })
            };
        // One that stores by its place in the group, and knows its place in the grid, is meant for several groups.
        let stores_by_local_place = |it: EventId| {
            kernel.trace[it].access().is_some_and(|it| {
                it.kind == AccessKind::Write
                    && kernel.dependence.of(it.address) & (Depends::INDEX | Depends::GROUP)
                        == Depends::INDEX
            })
        };
        // So is one whose host works their number out.
        let binding = self.subject.binding;

        let expects_groups = if binding.is_launched {
            binding.counts_groups()
        } else {
            fault.events().all(stores_by_local_place)
        };
        let is_alone = expects_groups
            && own.group_count() == 1
            && conflict(fault).is_some_and(|it| it.distance == Distance::OtherGroup);
        // A constant that bounds a loop over other threads' elements is not meant to be 1 alone.
        let is_cut_short = |event: EventId| {
            let moves = kernel.trace[event]
                .access()
                .is_some_and(|it| kernel.dependence.changes_with(it.address).is_some());
            let [runs, needed] = [rival, witness].map(|it| it.coverage[event.index()].runs);
            let is_shrunk = |it: &Variable| {
                binding.unknowns[*it].kind == InputKind::Constant && own.assignment[it.index()] == 1
            };
            self.space == AddressSpace::Local
                && moves
                && runs < needed.min(2)
                && self.subject.variables_of([event]).iter().any(is_shrunk)
        };
        !is_flattened
            && !fault.events().any(is_cut_short)
            && !is_alone
            && repeats_enough
            && rival.misfit <= witness.misfit
            && fault.events().all(runs_enough)
    }
}
