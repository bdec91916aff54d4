//! Watches one replay, and keeps who touched each place since it was last ordered.

use super::cells::Cells;
use super::deferred::DeferredReads;
use super::updates::is_binned;
use crate::kernel::Kernel;
use crate::kernel::binding::Execution;
use crate::kernel::dependence::Depends;
use crate::kernel::evaluator::Evaluator;
use crate::kernel::replay::Observer;
use crate::kernel::search::Misfit;
use crate::kernel::verdicts::{Distance, Doubt, Fault, Reason};
use crate::trace::{Access, AccessKind, EventId, EventKind, LoopId, Sync};
use gpulint_model::{AddressSpace, Quantity, Scope};
use gpulint_symbolic::{Op, Term, TermId, UNKNOWN, Values};
use rustc_hash::FxHashMap;

#[derive(Default)]
pub struct Outcome {
    pub faults: Vec<Fault>,
    pub doubts: Vec<Doubt>,
    pub misfit: Misfit,
    /// Writes to one place, whose values this replay did not evaluate.
    pub overlapping: Vec<EventId>,
}

/// One run of an event.
pub struct Run {
    pub event: EventId,
    pub active: Values,
    pub addresses: Values,
    pub stored: Option<Values>,
    /// For a read of local memory: the lanes that make it once their own data lets them.
    pub if_data_allows: Values,
}

impl Run {
    fn new(event: EventId, active: Values) -> Self {
        Self {
            event,
            active,
            addresses: Values::UNKNOWN,
            stored: None,
            if_data_allows: Values::Same(0),
        }
    }
}

#[derive(Clone, Default)]
pub struct RegionState {
    /// The size of the smallest access.
    pub cell_bytes: u64,
    /// Some writes were not seen.
    pub is_incomplete: bool,
    pub first_write_time: u32,
    pub last_write_time: u32,
    pub cells: Cells,
    pub deferred: DeferredReads,
    /// By kind of access: the last one, and the last whose place is not known.
    last: [[u32; 4]; 2],
}

/// When each kind of ordering last happened in one group.
#[derive(Clone, Default)]
pub struct Clock {
    pub barrier: u32,
    /// The last barrier whose flags leave this memory out.
    pub weak_barrier: u32,
    pub warps: Vec<u32>,
}

pub struct Shadow<'a> {
    pub kernel: &'a Kernel,
    pub execution: &'a Execution,
    pub groups: &'a [[i64; 3]],
    pub space: AddressSpace,
    pub valued: &'a [EventId],
    stops_out_of_bounds: bool,
    /// For each lane, its group and its warp in that.
    pub places: Vec<(u16, u16)>,
    /// By time.
    pub runs: Vec<Run>,
    pub clocks: Vec<Clock>,
    pub grid_barrier: u32,
    /// The last code that may have made threads wait, and why that is not known.
    pub unsure_barrier: Option<(u32, Doubt)>,
    /// The loops being run, with when each and its current iteration began.
    pub loops: Vec<(LoopId, u32, u32)>,
    pub regions: Vec<RegionState>,
    /// How far apart the threads were that each pair of events has been settled for.
    pub settled: FxHashMap<[EventId; 2], Distance>,
    pub outcome: Outcome,
}

impl<'a> Shadow<'a> {
    pub fn new(
        values: &Evaluator<'a>,
        space: AddressSpace,
        valued: &'a [EventId],
        stops_out_of_bounds: bool,
    ) -> Self {
        let Evaluator { kernel, execution, groups, threads, .. } = *values;
        let mut regions = vec![
            RegionState { cell_bytes: 16, ..RegionState::default() };
            kernel.trace.regions.len()
        ];
        for (_, access) in kernel.trace.accesses() {
            for region in kernel.trace.regions_of(access) {
                let region = execution.extents[region.0 as usize].alias_of.unwrap_or(region);
                let bytes = &mut regions[region.0 as usize].cell_bytes;
                *bytes = (*bytes).min(1 << access.bytes.max(1).trailing_zeros());
            }
        }
        let width = execution.sub_group as usize;
        let clock = Clock { warps: vec![0; threads.div_ceil(width)], ..Clock::default() };
        let none = Run::new(EventId(0), Values::Same(0));
        Self {
            kernel,
            execution,
            groups,
            space,
            valued,
            stops_out_of_bounds,
            places: values
                .lanes()
                .map(|lane| ((lane / threads) as u16, (lane % threads / width) as u16))
                .collect(),
            runs: vec![none],
            clocks: vec![clock; groups.len()],
            grid_barrier: 0,
            unsure_barrier: None,
            loops: Vec::new(),
            regions,
            settled: FxHashMap::default(),
            outcome: Outcome::default(),
        }
    }

    pub fn finish(mut self) -> Outcome {
        let is_complete = |(state, region): &(&RegionState, &crate::trace::Region)| {
            // Elements of an unknown type may be set up by what is not followed.
            let is_seen = |&it: &TermId| !self.kernel.dependence.has(it, Depends::UNKNOWN);
            let starts_unset = region.starts_as_garbage
                || region.has_assumed_layout && region.stored.iter().all(is_seen);
            region.space == AddressSpace::Local && !state.is_incomplete && starts_unset
        };
        let mut regions = self.regions.iter().zip(&self.kernel.trace.regions).filter(is_complete);
        self.outcome.misfit.reads_unwritten = regions.any(|(state, _)| {
            state.cells.iter().any(|cell| cell.writes[0].time == 0 && cell.reads[0].is_sure)
                || self.has_deferred_unwritten_read(state)
        });
        self.outcome
    }

    pub fn now(&self) -> u32 {
        self.runs.len() as u32 - 1
    }

    pub fn place(&self, lane: u16) -> (usize, usize) {
        let (group, warp) = self.places[lane as usize];
        (group.into(), warp.into())
    }

    #[inline]
    pub fn distance(&self, left: u16, right: u16) -> Distance {
        match (self.place(left), self.place(right)) {
            _ if left == right => Distance::SameThread,
            (left, right) if left == right => Distance::SameWarp,
            (left, right) if left.0 == right.0 => Distance::SameGroup,
            _ => Distance::OtherGroup,
        }
    }

    pub fn doubt(&mut self, event: EventId, reason: Reason) {
        let doubt = Doubt::at(event, reason);
        if !self.outcome.doubts.contains(&doubt) {
            self.outcome.doubts.push(doubt);
        }
    }

    /// Accesses on either side of a barrier that may not be there give a doubt and never a fault.
    /// Once that doubt is noted, there is no need to compare any more of them.
    fn pass_doubted_barrier(&mut self) {
        if let Some((time, doubt)) = self.unsure_barrier
            && self.outcome.doubts.contains(&doubt)
        {
            self.clocks.iter_mut().for_each(|clock| clock.barrier = clock.barrier.max(time));
        }
    }

    fn synchronise(&mut self, id: EventId, sync: &Sync, active: &Values) {
        let now = self.now();
        if !active.any(|it| it == 1) {
            self.unsure_barrier = Some((now, Doubt::at(id, Reason::ConditionNotFollowed)));
            return;
        }
        // A kernel that never asks which sub-group it is in may have only one.
        let has_warps =
            self.kernel.declared.sub_group.is_some() || self.kernel.asks(Quantity::SubGroupId, 0);
        let fences =
            if self.space == AddressSpace::Local { sync.fences_local } else { sync.fences_global };
        let mut last = None;
        for (_, &(group, warp)) in
            self.places.iter().enumerate().filter(|(lane, _)| active.at(*lane) != 0)
        {
            let clock = &mut self.clocks[usize::from(group)];
            match sync.scope {
                _ if last.replace((group, warp)) == Some((group, warp)) => {}
                Scope::SubGroup if has_warps => clock.warps[usize::from(warp)] = now,
                Scope::Grid => self.grid_barrier = now,
                Scope::Group if !fences => clock.weak_barrier = now,
                _ => clock.barrier = now,
            }
        }
    }

    /// An index from data is judged only where it may be any in a table, whichever thread has it.
    fn is_judged(&self, event: EventId, access: &Access) -> bool {
        let (terms, dependence) = (&self.kernel.trace.terms, &self.kernel.dependence);
        let is_data = |id: TermId| !dependence.has(id, Depends::INDEX);
        let is_any = || {
            let Term::Binary(Op::Add, _, table, offset) = terms[access.address] else {
                return false;
            };
            let plain = |mut id: TermId| {
                while let Term::Unary(_, operand) = terms[id] {
                    id = operand;
                }
                id
            };
            let index = plain(if let Term::Binary(Op::Mul, _, index, _) = terms[offset] {
                index
            } else {
                offset
            });
            // Data picks the row of a table in which each thread has a column.
            let is_row = |id: TermId| {
                matches!(terms[plain(id)], Term::Binary(Op::Mul, _, row, length)
                    if dependence.has(row, Depends::THREAD_DATA) && terms.as_constant(length) >= Some(self.execution.threads() as i64))
            };
            let has_columns = matches!(terms[index], Term::Binary(Op::Add, _, left, right)
                if [[left, right], [right, left]].iter().any(|&[row, column]| is_row(row) && !dependence.has(column, Depends::DATA)));
            // A hash of data picks any element, whatever else is mixed into it.
            let is_masked = matches!(terms[index], Term::Binary(Op::BitAnd | Op::Rem, _, _, size) if terms.as_constant(size).is_some());
            !dependence.has(table, Depends::VARYING)
                && (is_data(index) || is_masked || has_columns && self.space == AddressSpace::Local)
        };
        let is_counting =
            access.kind == AccessKind::Update && access.value == Some(gpulint_symbolic::TRUE);
        !dependence.has(access.address, Depends::THREAD_DATA)
            || !dependence.has(access.address, Depends::SIGNAL)
                && (self.space == AddressSpace::Local
                    || is_counting
                    || is_binned(self.kernel, event, access))
                && is_any()
    }

    fn access(&mut self, id: EventId, access: &Access, values: &mut Evaluator) {
        let addresses =
            if self.is_judged(id, access) { values.value(access.address) } else { Values::UNKNOWN };
        let stored = access.value.filter(|_| self.valued.contains(&id)).map(|it| values.value(it));
        let (time, dependence) = (self.now(), &self.kernel.dependence);
        let active = self.runs[time as usize].active.clone();
        let is_open_read = access.kind == AccessKind::Read
            && self.space == AddressSpace::Local
            && active.any(|it| it == UNKNOWN);
        let if_data_allows =
            if is_open_read { values.apart_from_data(id) } else { Values::Same(0) };
        self.runs[time as usize] = Run {
            event: id,
            active: active.clone(),
            addresses: addresses.clone(),
            stored,
            if_data_allows,
        };
        let lanes = values.lanes().filter(|&lane| active.at(lane) != 0);
        let is_from_data = dependence.has(access.address, Depends::THREAD_DATA);
        let is_wild = is_from_data
            || addresses.ends().is_none() && lanes.clone().any(|it| addresses.at(it) == UNKNOWN);
        self.meet_wild(access, is_wild, lanes.clone().nth(1).is_some());
        values.work += 3 * self.defer(access).unwrap_or_else(|| self.touch_all(access, time));
    }

    /// An access whose place is not known may meet any other since the last barrier.
    fn meet_wild(&mut self, access: &Access, is_wild: bool, is_crowded: bool) {
        use AccessKind::{Atomic, Read, Update, Write};
        let (now, is_local) = (self.now(), self.space == AddressSpace::Local);
        let ordered_until =
            if self.groups.len() > 1 { self.grid_barrier } else { self.clocks[0].barrier };
        let state = &mut self.regions[access.region.0 as usize];
        state.is_incomplete |= is_wild && access.kind.writes();
        let may_race = |other: &AccessKind| match (access.kind, *other) {
            (Read, Read) | (Atomic, Atomic) => false,
            (Read, Atomic) | (Atomic, Read) => is_local,
            _ => true,
        };
        let earlier = [Read, Write, Update, Atomic].into_iter().filter(may_race);
        let earlier = earlier
            .map(|kind| state.last[usize::from(!is_wild)][kind as usize])
            .max()
            .filter(|&it| it > ordered_until);
        state.last[..=usize::from(is_wild)]
            .iter_mut()
            .for_each(|last| last[access.kind as usize] = now);
        let culprit = match is_wild {
            true => (earlier.is_some() || is_crowded && matches!(access.kind, Write | Update))
                .then_some(now),
            false => earlier,
        };
        if let Some(event) = culprit.map(|time| self.runs[time as usize].event) {
            self.doubt(event, self.kernel.why_unplaced(event));
        }
    }

    pub fn access_at(&self, time: u32) -> Option<&'a Access> {
        self.kernel.trace[self.runs[time as usize].event].access()
    }
}

impl Observer for Shadow<'_> {
    fn event(&mut self, event: EventId, active: &Values, values: &mut Evaluator) {
        let trace = &self.kernel.trace;
        self.pass_doubted_barrier();
        self.runs.push(Run::new(event, active.clone()));
        match &trace[event].kind {
            EventKind::Access(access) => self.access(event, access, values),
            EventKind::Sync(sync) => self.synchronise(event, sync, active),
            EventKind::Obstacle(obstacle) => {
                self.regions.iter_mut().for_each(|region| region.is_incomplete = true);
                if trace[*obstacle].may_synchronise() {
                    self.unsure_barrier = Some((self.now(), Doubt::at(event, Reason::Obstacle)));
                }
            }
            _ => {}
        }
    }

    fn iteration_starts(&mut self, of: LoopId, is_first: bool) {
        let next = self.now() + 1;
        match self.loops.last_mut() {
            Some((_, _, iteration)) if !is_first => *iteration = next,
            _ => self.loops.push((of, next, next)),
        }
    }

    fn iterations_skipped(&mut self, of: LoopId, _is_cut: bool) {
        let (trace, now) = (&self.kernel.trace, self.now());
        for event in &trace.events[trace[of].events.clone()] {
            match event.kind {
                EventKind::Access(access) => {
                    let moves = self.kernel.dependence.changes_with(access.address) >= Some(of);
                    self.regions[access.region.0 as usize].is_incomplete |=
                        access.kind.writes() && moves;
                }
                // The iterations that are left out have their barriers too.
                EventKind::Sync(Sync { scope: Scope::Grid, .. }) => self.grid_barrier = now,
                EventKind::Sync(sync) => {
                    self.clocks.iter_mut().for_each(|clock| match sync.scope {
                        Scope::SubGroup if self.kernel.declared.sub_group.is_some() => {
                            clock.warps.fill(now)
                        }
                        _ => clock.barrier = now,
                    })
                }
                _ => {}
            }
        }
    }

    fn loop_ends(&mut self, of: LoopId) {
        self.loops.pop_if(|(running, ..)| *running == of);
    }

    fn is_done(&self) -> bool {
        self.stops_out_of_bounds && self.outcome.misfit.leaves_bounds
    }
}
