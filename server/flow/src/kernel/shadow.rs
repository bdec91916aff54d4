//! Watches one replay for threads that touch the same memory with no barrier in between.

use super::Trace;
use super::cells::{Cells, Touch};
use super::lanes::{Evaluator, Lanes, UNKNOWN};
use super::replay::Observer;
use super::tables::Sweep;
use super::terms::{Depends, Term, TermId};
use super::trace::{Access, AccessKind, EventId, EventKind, LoopId, RegionId, Sync};
use super::watched::{Watch, is_own_index};
use super::worlds::WARP;
use gpulint_model::{AddressSpace, Scope};
use rustc_hash::FxHashMap;
use std::cell::OnceCell;

/// Iterations of a loop that writes or has a barrier: enough for a tree over 1,024 threads.
const ITERATIONS: u32 = 34;
/// Iterations of a loop that only reads.
const READING_ITERATIONS: u32 = 4;
/// A record is followed for this many of its smallest parts.
const MAX_CELLS: u64 = 8;

/// Two accesses that nothing orders, the earlier first.
#[derive(Clone, Copy, Debug)]
pub struct Conflict {
    pub events: [EventId; 2],
    pub lanes: [usize; 2],
    /// From the region's start. `None` where data decides it.
    pub offset: Option<i64>,
    /// The loop whose earlier iteration holds the first access.
    pub across: Option<LoopId>,
    /// A barrier between them whose flags leave this memory out.
    pub weak_barrier: Option<EventId>,
    pub crosses_warps: bool,
}

/// Signs that a world does not suit the kernel, the gravest first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Misfit {
    pub leaves_bounds: bool,
    pub writes_overlap: bool,
    pub reads_unwritten: bool,
}

#[derive(Clone, Default)]
struct RegionState {
    watch: Watch,
    /// The size of the smallest access.
    cell_bytes: u64,
    /// Some writes were not seen.
    is_incomplete: bool,
    first_write_time: u32,
    cells: Cells,
}

#[derive(Default)]
struct Table {
    /// The last write that several threads shared out between them.
    filled_by: Touch,
    /// The last read and the last write at an index that data decides.
    scattered: [Touch; 2],
}

/// When each kind of ordering last happened.
#[derive(Clone, Copy, Default)]
struct Clock {
    barrier: u32,
    weak_barrier: (u32, u32),
}

pub struct Shadow<'a> {
    trace: &'a Trace,
    has_warps: bool,
    stops_out_of_bounds: bool,
    time: u32,
    /// For local memory, and for global memory.
    clocks: [Clock; 2],
    warp_sync_time: u32,
    /// The loops being run, with when each and its current iteration began.
    loops: Vec<(LoopId, u32, u32)>,
    regions: Vec<RegionState>,
    /// By the address at which each starts.
    tables: FxHashMap<i64, Table>,
    /// Whether each event may be for a single thread, where its condition is not known.
    may_be_alone: Vec<OnceCell<bool>>,
    pub conflicts: FxHashMap<[EventId; 2], Conflict>,
    pub misfit: Misfit,
    /// How often each event ran.
    pub runs: Vec<u32>,
}

impl<'a> Shadow<'a> {
    pub fn new(
        trace: &'a Trace,
        watched: &[Watch],
        has_warps: bool,
        stops_out_of_bounds: bool,
    ) -> Self {
        let state =
            |&watch: &Watch| RegionState { watch, cell_bytes: 16, ..RegionState::default() };
        let mut regions: Vec<_> = watched.iter().map(state).collect();
        for (_, access) in trace.accesses() {
            let bytes = &mut regions[access.region.0 as usize].cell_bytes;
            *bytes = (*bytes).min(1 << access.bytes.max(1).trailing_zeros());
        }
        Self {
            trace,
            has_warps,
            stops_out_of_bounds,
            time: 0,
            clocks: Default::default(),
            warp_sync_time: 0,
            loops: Vec::new(),
            regions,
            tables: FxHashMap::default(),
            may_be_alone: vec![OnceCell::new(); trace.events.len()],
            conflicts: FxHashMap::default(),
            misfit: Misfit::default(),
            runs: vec![0; trace.events.len()],
        }
    }

    /// Call once the replay has finished.
    pub fn find_unwritten_reads(&mut self) {
        let states = self.regions.iter().zip(&self.trace.regions);
        let complete = states
            .filter(|(state, region)| region.space == AddressSpace::Local && !state.is_incomplete);
        let mut cells = complete.flat_map(|(state, _)| state.cells.iter());
        self.misfit.reads_unwritten =
            cells.any(|cell| cell.write.time == 0 && cell.reads[0].is_sure);
    }

    fn synchronise(&mut self, id: EventId, sync: &Sync) {
        if sync.scope == Scope::SubGroup && self.has_warps {
            self.warp_sync_time = self.time;
            return;
        }
        for (clock, fences) in self.clocks.iter_mut().zip([sync.fences_local, sync.fences_global]) {
            match fences || sync.scope == Scope::SubGroup {
                true => clock.barrier = self.time,
                false => clock.weak_barrier = (self.time, id.0),
            }
        }
    }

    fn order_everything(&mut self) {
        self.clocks.iter_mut().for_each(|clock| clock.barrier = self.time);
    }

    fn access(&mut self, id: EventId, access: &Access, active: &Lanes, values: &mut Evaluator) {
        let terms = &self.trace.terms;
        let addresses = values.value(access.address);
        let is_trusted = !terms.has(self.trace.guard(self.trace[id].condition), Depends::MYSTERY)
            && !terms.has(access.address, Depends::STORED);
        if addresses.any(|address| address == UNKNOWN) || !is_trusted {
            self.regions[access.region.0 as usize].is_incomplete |= access.kind.writes();
        }
        if !is_trusted {
            return;
        }
        let (mut sure_lanes, mut touch) = (0, Touch::default());
        for lane in (0..values.world.threads()).filter(|&lane| active.at(lane) != 0) {
            touch = Touch {
                time: self.time,
                event: id.0,
                lane: lane as u16,
                is_sure: active.at(lane) != UNKNOWN,
                is_apart: matches!(addresses, Lanes::Each(_)),
            };
            sure_lanes += usize::from(touch.is_sure);
            if addresses.at(lane) != UNKNOWN {
                values.work += 2 * self.touch_cells(access, addresses.at(lane), touch);
            }
        }
        let is_shared_out = sure_lanes > 1 && matches!(addresses, Lanes::Each(_));
        if let Some(sweep) = Sweep::of(self.trace, access, is_shared_out, values) {
            self.touch_table(access, Touch { is_sure: true, ..touch }, sweep);
        }
    }

    /// An index that data decides may be any, so it meets whatever spans the table.
    fn touch_table(&mut self, access: &Access, touch: Touch, sweep: Sweep) {
        let writes = access.kind.writes();
        let first_write_time = self.regions[access.region.0 as usize].first_write_time;
        let is_all_new = first_write_time > self.clocks[0].barrier;
        let table = self.tables.entry(sweep.start).or_default();
        let [scattered_read, scattered_write] = table.scattered;
        let earlier = match (sweep.is_scattered, writes) {
            (true, _) => [Some(table.filled_by).filter(|_| is_all_new || writes), None],
            (false, true) => [Some(scattered_write), Some(scattered_read)],
            (false, false) => [Some(scattered_write), None],
        };
        match sweep.is_scattered {
            true => table.scattered[usize::from(writes)] = touch,
            false if writes => table.filled_by = touch,
            false => {}
        }
        for earlier in earlier.into_iter().flatten() {
            if earlier.time > self.warp_sync_time {
                self.meet(Touch { lane: touch.lane ^ WARP as u16, ..earlier }, touch, access, None);
            }
        }
    }

    /// Gives the number of cells.
    fn touch_cells(&mut self, access: &Access, address: i64, touch: Touch) -> usize {
        let found = RegionId::split(address)
            .and_then(|(id, offset)| Some((self.trace.regions.get(id.0 as usize)?, id, offset)));
        let Some((region, id, offset)) =
            found.filter(|&(_, id, _)| self.regions[id.0 as usize].watch != Watch::No)
        else {
            return 1;
        };
        let is_outside =
            offset < 0 || region.bytes.is_some_and(|bytes| offset as u64 + access.bytes > bytes);
        if is_outside && region.space == AddressSpace::Local {
            self.misfit.leaves_bounds |= touch.is_sure;
            return 1;
        }
        let state = &mut self.regions[id.0 as usize];
        if access.kind.writes() && state.first_write_time == 0 {
            state.first_write_time = touch.time;
        }
        let (cell_bytes, count) =
            (state.cell_bytes, access.bytes >> state.cell_bytes.trailing_zeros());
        state.is_incomplete |= count > MAX_CELLS;
        let count = count.clamp(1, MAX_CELLS);
        for part in 0..count {
            let cell = self.regions[id.0 as usize]
                .cells
                .at(offset + (part * cell_bytes) as i64, cell_bytes);
            let before = *cell;
            if access.kind.writes() {
                // Every thread of an atomic step has to meet a plain write that came before it.
                let is_plain = |it: &Access| it.kind != AccessKind::Atomic;
                let keeps_earlier = !is_plain(access)
                    && before.write.time > self.clocks[0].barrier
                    && self.trace[EventId(before.write.event)].access().is_some_and(is_plain);
                cell.write = if keeps_earlier { before.write } else { touch };
            } else if cell.reads[0].lane == touch.lane {
                cell.reads[0] = touch;
            } else {
                cell.reads = [touch, cell.reads[0]];
            }
            self.meet(before.write, touch, access, Some(offset));
            if access.kind.writes() {
                before
                    .reads
                    .into_iter()
                    .for_each(|read| self.meet(read, touch, access, Some(offset)));
            }
        }
        count as usize
    }

    #[inline]
    fn meet(&mut self, earlier: Touch, later: Touch, access: &Access, offset: Option<i64>) {
        if earlier.lane != later.lane && earlier.time > self.clock_of(access).barrier {
            self.judge(earlier, later, access, offset);
        }
    }

    fn clock_of(&self, access: &Access) -> Clock {
        self.clocks[usize::from(self.trace[access.region].space != AddressSpace::Local)]
    }

    /// Two threads have touched one place with no barrier in between.
    fn judge(&mut self, earlier: Touch, later: Touch, access: &Access, offset: Option<i64>) {
        let is_global = self.trace[access.region].space != AddressSpace::Local;
        let clock = self.clock_of(access);
        let crosses_warps = u32::from(earlier.lane) / WARP != u32::from(later.lane) / WARP;
        let events = [EventId(earlier.event), EventId(later.event)];
        let Some(first) = self.trace[events[0]].access() else { return };
        let may_be_alone = |event: EventId| {
            let guard = self.trace.guard(self.trace[event].condition);
            *self.may_be_alone[event.0 as usize]
                .get_or_init(|| self.trace.terms.may_pick_one_thread(guard))
        };
        let is_exchange = first.kind.writes() != access.kind.writes();
        let is_known =
            self.conflicts.get(&events).is_some_and(|known| known.crosses_warps || !crosses_warps);
        if is_known && is_exchange
            || !(earlier.is_sure
                || later.is_sure
                || is_exchange && !events.into_iter().any(may_be_alone))
        {
            return;
        }
        let weak_barrier =
            (earlier.time < clock.weak_barrier.0).then_some(EventId(clock.weak_barrier.1));
        let is_ordered = match weak_barrier {
            // It still makes all threads wait, so only what must become visible is at risk.
            Some(_) => !first.kind.writes() || access.kind == AccessKind::Write,
            None if is_global && !self.is_global_exchange([(first, earlier), (access, later)]) => {
                true
            }
            None => !crosses_warps && earlier.time < self.warp_sync_time,
        };
        if is_ordered || self.is_harmless(first, access, earlier.time == later.time) {
            return;
        }
        let mut loops = self.loops.iter();
        let across = loops
            .find(|(_, start, iteration)| (*start..*iteration).contains(&earlier.time))
            .map(|it| it.0);
        // Polling a counter in a loop is how lock-free code waits.
        if across.is_some() && first.kind == AccessKind::Atomic && access.kind == AccessKind::Read {
            return;
        }
        let lanes = [earlier.lane.into(), later.lane.into()];
        let conflict = Conflict { events, lanes, offset, across, weak_barrier, crosses_warps };
        let known = self.conflicts.entry(events).or_insert(conflict);
        if crosses_warps && !known.crosses_warps {
            *known = conflict;
        }
    }

    /// On global memory only a sure read and a sure write, each at the thread's own index, count.
    fn is_global_exchange(&self, pair: [(&Access, Touch); 2]) -> bool {
        let is_judged = |(access, touch): &(&Access, Touch)| {
            touch.is_sure && touch.is_apart && is_own_index(&self.trace.terms, access)
        };
        let [(first, _), (second, _)] = pair;
        self.regions[first.region.0 as usize].watch == Watch::Exchanges
            && first.kind.writes() != second.kind.writes()
            && pair.iter().all(is_judged)
    }

    fn is_harmless(&mut self, first: &Access, second: &Access, is_one_statement: bool) -> bool {
        use AccessKind::{Atomic, Read, Update, Write};
        let terms = &self.trace.terms;
        let varies = |term: TermId| terms.has(term, Depends::VARYING);
        let is_same_for_all =
            |access: &Access| access.kind == Write && access.value.is_some_and(|it| !varies(it));
        let is_copy = |access: &Access| {
            access.value.is_some_and(|it| !matches!(terms[it], Term::Const(_) | Term::Binary(..)))
        };
        if first.kind != Atomic
            && second.kind != Atomic
            && first.kind.writes()
            && second.kind.writes()
        {
            self.misfit.writes_overlap |= varies(first.address)
                && varies(second.address)
                && (is_one_statement || first.kind == Write && second.kind == Write);
        }
        match (first.kind, second.kind) {
            // A plain read next to an atomic is how lock-free code peeks.
            (Atomic, Atomic) | (Read, Atomic) => true,
            // The rule about updates reports these.
            (Update, Update) if !varies(second.address) => true,
            // Threads may well store the same value, as where halos overlap.
            (Write, Write) if is_one_statement => {
                varies(second.address)
                    || !second.value.is_some_and(|it| {
                        varies(it) && !terms.has(it, Depends::MYSTERY | Depends::EXCHANGED)
                    })
            }
            (Write, Write) => first.value == second.value || (is_copy(first) && is_copy(second)),
            // Every thread that reads it has stored the same itself.
            (Write, Read) => {
                is_same_for_all(first) && !varies(first.address) && self.is_stored_by_all(first)
            }
            _ => false,
        }
    }

    fn is_stored_by_all(&self, write: &Access) -> bool {
        let mut events = self.trace.events.iter();
        let event = events.find(|event| event.access().is_some_and(|it| std::ptr::eq(it, write)));
        event.is_some_and(|event| {
            !self.trace.terms.has(self.trace.guard(event.condition), Depends::VARYING)
        })
    }
}

impl Observer for Shadow<'_> {
    fn cares_for(&self, event: EventId) -> bool {
        match &self.trace[event].kind {
            EventKind::Access(access) => self.regions[access.region.0 as usize].watch != Watch::No,
            EventKind::Loop(_) => false,
            EventKind::Sync(_) | EventKind::Opaque | EventKind::Escape(_) => true,
        }
    }

    fn iterations(&self, trace: &Trace, of: LoopId) -> u32 {
        let events = trace[of].events.clone().map(|index| EventId(index as u32));
        let mut events = events.filter(|&event| self.cares_for(event)).map(|event| &trace[event]);
        let only_reads =
            events.all(|event| event.access().is_some_and(|access| !access.kind.writes()));
        if only_reads { READING_ITERATIONS } else { ITERATIONS }
    }

    fn event(&mut self, id: EventId, active: &Lanes, values: &mut Evaluator) {
        self.time += 1;
        self.runs[id.0 as usize] += 1;
        match &self.trace[id].kind {
            EventKind::Access(access) => self.access(id, access, active, values),
            EventKind::Sync(sync) => self.synchronise(id, sync),
            EventKind::Escape(region) => self.regions[region.0 as usize].is_incomplete = true,
            EventKind::Opaque => {
                self.order_everything();
                self.regions.iter_mut().for_each(|region| region.is_incomplete = true);
            }
            EventKind::Loop(_) => {}
        }
    }

    fn iteration_starts(&mut self, of: LoopId, is_first: bool) {
        self.time += 1;
        match self.loops.last_mut() {
            Some((_, _, iteration)) if !is_first => *iteration = self.time,
            _ => self.loops.push((of, self.time, self.time)),
        }
    }

    fn loop_ends(&mut self, trace: &Trace, of: LoopId, is_cut: bool) {
        self.loops.pop_if(|(running, ..)| *running == of);
        for event in trace.events[trace[of].events.clone()].iter().filter(|_| is_cut) {
            match event.kind {
                EventKind::Access(access) => {
                    let moves = trace.terms.changes_with(access.address) >= Some(of);
                    self.regions[access.region.0 as usize].is_incomplete |=
                        access.kind.writes() && moves;
                }
                EventKind::Sync(Sync { scope: Scope::SubGroup, .. }) if self.has_warps => {
                    self.warp_sync_time = self.time + 1
                }
                // What the real last iteration leaves unordered is not known.
                EventKind::Sync(_) | EventKind::Opaque => self.order_everything(),
                EventKind::Escape(_) | EventKind::Loop(_) => {}
            }
        }
    }

    fn is_done(&self) -> bool {
        self.stops_out_of_bounds && self.misfit.leaves_bounds
    }
}
