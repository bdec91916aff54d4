//! Accesses that are sure to fall outside their array.

use super::Trace;
use super::lanes::{Evaluator, Lanes, UNKNOWN};
use super::ranges::Ranges;
use super::replay::{Observer, replay};
use super::terms::{Depends, Term};
use super::trace::{Cause, ConditionId, EventId, LoopId, Region, RegionId};
use super::worlds::{Setting, World};
use crate::model::AddressSpace;
use rustc_hash::{FxHashMap, FxHashSet};

const ITERATIONS: u32 = 1100;

#[derive(Clone)]
pub struct Overrun {
    pub event: EventId,
    pub region: RegionId,
    /// The size of the region, which a launch may have given.
    pub bytes: u64,
    /// The furthest that any thread goes, from the region's start.
    pub offset: i64,
    pub lane: usize,
    pub world: World,
}

pub fn find(trace: &Trace, setting: &Setting, has_dynamic_local: bool) -> Vec<Overrun> {
    let size_of = |region: &Region| {
        let is_dynamic =
            has_dynamic_local && region.space == AddressSpace::Local && region.lengths.is_empty();
        let given =
            region.parameter.and_then(|index| *setting.argument_bytes.get(index as usize)?);
        region
            .bytes
            .or(given)
            .or(setting.dynamic_local_bytes.filter(|&bytes| is_dynamic && bytes > 0))
    };
    let sizes: Vec<_> = trace.regions.iter().map(size_of).collect();
    let mut found: Option<FxHashMap<EventId, Overrun>> = None;
    // The smallest group is the likeliest to stay inside, and the cheapest to try.
    let mut worlds: Vec<_> = setting.worlds.iter().collect();
    worlds.sort_by_key(|world| world.threads());
    for world in worlds {
        let mut suspects = suspects(trace, &sizes, world);
        suspects.retain(|event| found.as_ref().is_none_or(|known| known.contains_key(event)));
        if suspects.is_empty() {
            return Vec::new();
        }
        let mut watcher =
            Watcher { trace, sizes: &sizes, suspects, overruns: FxHashMap::default() };
        for end in world.ends() {
            replay(trace, &end, &mut watcher);
        }
        let known = found.get_or_insert_with(|| watcher.overruns.clone());
        known.retain(|event, _| watcher.overruns.contains_key(event));
        if known.is_empty() {
            break;
        }
    }
    let mut overruns: Vec<_> = found.into_iter().flat_map(FxHashMap::into_values).collect();
    overruns.sort_by_key(|overrun| overrun.event);
    overruns
}

/// The accesses whose addresses can be worked out, and are not plainly inside.
fn suspects(trace: &Trace, sizes: &[Option<u64>], world: &World) -> FxHashSet<EventId> {
    let mut unknown = Depends::DATA | Depends::MYSTERY | Depends::SETTING;
    unknown.set(Depends::FREE, world.arguments.iter().all(Option::is_none));
    let mut ranges = Ranges::new(trace, world);
    let suspects = trace.accesses().filter(|(_, access)| {
        let Some(size) =
            sizes[access.region.0 as usize].filter(|_| !trace.terms.has(access.address, unknown))
        else {
            return false;
        };
        let start = i128::from(access.region.base());
        let end = start + i128::from(size) - i128::from(access.bytes);
        ranges.of(access.address).is_none_or(|(low, high)| low < start || high > end)
    });
    suspects.map(|(id, _)| id).collect()
}

struct Watcher<'a> {
    trace: &'a Trace,
    sizes: &'a [Option<u64>],
    suspects: FxHashSet<EventId>,
    overruns: FxHashMap<EventId, Overrun>,
}

/// The threads that are sure to get to an event in some group. A test of the thread's place in
/// the whole grid against an unknown size is passed by whole groups, so it holds nobody back.
pub fn sure_threads(
    trace: &Trace,
    condition: Option<ConditionId>,
    values: &mut Evaluator,
) -> Lanes {
    let mut sure = Lanes::Same(1);
    for condition in trace.conditions(condition) {
        let passes = values.value(condition.test.passes);
        let depends = trace.terms.depends(condition.test.passes);
        let is_grid_check = depends.contains(Depends::GROUP | Depends::INDEX)
            && !depends.intersects(Depends::DATA | Depends::MYSTERY | Depends::SETTING)
            && matches!(condition.test.cause, Cause::Branch | Cause::KernelReturn);
        // The smaller of an unknown size and a known one does hold threads back.
        let is_clamped = || {
            trace
                .terms
                .reachable_from([condition.test.passes])
                .into_iter()
                .any(|it| matches!(trace.terms[it], Term::Select(..)))
        };
        if !(is_grid_check && matches!(passes, Lanes::Same(UNKNOWN)) && !is_clamped()) {
            sure = sure.and(&passes);
        }
    }
    sure
}

impl Observer for Watcher<'_> {
    fn cares_for(&self, event: EventId) -> bool {
        self.suspects.contains(&event)
    }

    fn iterations(&self, _: &Trace, _: LoopId) -> u32 {
        ITERATIONS
    }

    fn event(&mut self, event: EventId, active: &Lanes, values: &mut Evaluator) {
        let Some(access) = self.trace[event].access() else { return };
        let addresses = values.value(access.address);
        let outside = |address: i64| {
            let (region, offset) = RegionId::split(address).filter(|_| address != UNKNOWN)?;
            let bytes = (*self.sizes.get(region.0 as usize)?)?;
            (offset < 0 || offset as u64 + access.bytes > bytes).then_some((region, bytes, offset))
        };
        if !addresses.any(|address| outside(address).is_some()) {
            return;
        }
        // A test against an unknown size is just what keeps a thread inside a buffer.
        let sure = match self.trace[access.region].space {
            AddressSpace::Global => active.clone(),
            _ => sure_threads(self.trace, self.trace[event].condition, values),
        };
        let lanes = (0..values.world.threads()).filter(|&lane| sure.at(lane) == 1);
        let overruns = lanes.filter_map(|lane| Some((lane, outside(addresses.at(lane))?)));
        if let Some((lane, (region, bytes, offset))) =
            overruns.max_by_key(|(_, (.., offset))| offset.unsigned_abs())
        {
            let world = values.world.clone();
            self.overruns.entry(event).or_insert(Overrun {
                event,
                region,
                bytes,
                offset,
                lane,
                world,
            });
        }
    }
}
