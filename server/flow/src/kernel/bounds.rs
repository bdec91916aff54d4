//! Accesses that are sure to fall outside their array.

use super::Trace;
use super::lanes::{Evaluator, Lanes, UNKNOWN};
use super::ranges::Ranges;
use super::terms::{Depends, Term};
use super::trace::{Access, Cause, ConditionId, EventId, Region, RegionId};
use super::witness::{Witness, in_every_world};
use super::worlds::{Setting, World};
use gpulint_model::{AddressSpace, Quantity};
use rustc_hash::FxHashSet;

/// More groups than any array in local memory has room for.
const MANY_GROUPS: i64 = 1 << 14;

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
        let is_dynamic = has_dynamic_local && region.is_unsized_local();
        let given =
            region.parameter.and_then(|index| *setting.argument_bytes.get(index as usize)?);
        region
            .bytes
            .or(region
                .allocated_bytes
                .filter(|_| setting.worlds.iter().all(|it| !it.groups.contains(&None))))
            .or(given)
            .or(setting.dynamic_local_bytes.filter(|&bytes| is_dynamic && bytes > 0))
    };
    let sizes: Vec<_> = trace.regions.iter().map(size_of).collect();
    let suspects = |world: &World| suspects(trace, &sizes, world);
    let test =
        |event, active: &Lanes, values: &mut Evaluator| furthest(&sizes, event, active, values);
    let mut found = in_every_world(trace, telling_worlds(trace, setting), suspects, test);
    let mixed = indexed_by_group_and_by_thread(trace, setting);
    if found.is_empty() && !mixed.is_empty() {
        let grown = |world: &World| World {
            groups: world.groups.map(|it| it.or(Some(MANY_GROUPS))),
            ..world.clone()
        };
        let worlds: Vec<_> = setting.worlds.iter().map(grown).collect();
        found = in_every_world(trace, &worlds, |world| &suspects(world) & &mixed, test);
    }
    let overrun = |Witness { event, world, fault: (lane, (region, bytes, offset)) }| Overrun {
        event,
        region,
        bytes,
        offset,
        lane,
        world,
    };
    found.into_iter().map(overrun).collect()
}

/// Where a kernel knows only its place in a given range, the size of its groups changes nothing, and
/// the largest that fits the range shows the most.
fn telling_worlds<'a>(trace: &Trace, setting: &'a Setting) -> &'a [World] {
    let is_of_group = |term: &Term| {
        !matches!(term.quantity(), None | Some(Quantity::GlobalId | Quantity::GlobalSize))
    };
    let reach = |world: &World| {
        Some((
            world
                .groups
                .iter()
                .try_fold(world.threads() as i64, |total, &count| total.checked_mul(count?))?,
            world.threads(),
        ))
    };
    match setting.worlds.iter().max_by_key(|world| reach(world)) {
        Some(world) if reach(world).is_some() && !trace.terms.iter().any(is_of_group) => {
            std::slice::from_ref(world)
        }
        _ => &setting.worlds,
    }
}

/// The accesses that index a group's own array by a place in the grid, where others use the place
/// in the group. With no launch in view, a condition may be what keeps the grid to one group.
fn indexed_by_group_and_by_thread(trace: &Trace, setting: &Setting) -> FxHashSet<EventId> {
    let has = |access: &Access, flag| trace.terms.has(access.address, flag);
    let varying = || {
        trace.accesses().filter(|(_, it)| {
            trace[it.region].space == AddressSpace::Local && has(it, Depends::INDEX)
        })
    };
    let by_group = varying().filter(|(event, access)| {
        has(access, Depends::GROUP)
            && (setting.launch_span.is_some() || trace[*event].condition.is_none())
    });
    let mut by_thread: Option<FxHashSet<RegionId>> = None;
    let regions =
        || varying().filter(|(_, it)| !has(it, Depends::GROUP)).map(|(_, it)| it.region).collect();
    by_group
        .filter(|(_, it)| by_thread.get_or_insert_with(regions).contains(&it.region))
        .map(|(event, _)| event)
        .collect()
}

/// Where a launch gives the group's size: a thread, and the column past its row's end that it names.
pub fn past_rows(trace: &Trace, setting: &Setting) -> Vec<Witness<(usize, i64)>> {
    let suspects = |world: &World| {
        let mut ranges = Ranges::new(trace, world);
        let suspects = trace.accesses().filter(|(_, access)| {
            access.column.is_some_and(|(column, length)| {
                setting.size_span.is_some()
                    && trace[access.region].space == AddressSpace::Local
                    && trace.terms.has(column, Depends::INDEX)
                    && !trace.terms.has(column, unknown_in(world))
                    && ranges.of(column).is_none_or(|(_, high)| high >= length.into())
            })
        });
        suspects.map(|(event, _)| event).collect()
    };
    let test = |event: EventId, _: &Lanes, values: &mut Evaluator| {
        let (column, length) = trace[event].access()?.column?;
        let (columns, sure) =
            (values.value(column), sure_threads(trace, trace[event].condition, values));
        let lanes = (0..values.world.threads()).filter(|&lane| sure.at(lane) == 1);
        lanes
            .map(|lane| (lane, columns.at(lane)))
            .filter(|&(_, it)| it >= length as i64)
            .max_by_key(|&(_, it)| it)
    };
    in_every_world(trace, &setting.worlds, suspects, test)
}

/// What a replay of this world cannot evaluate.
pub fn unknown_in(world: &World) -> Depends {
    let mut unknown = Depends::DATA | Depends::MYSTERY | Depends::SETTING;
    unknown.set(Depends::FREE, world.arguments.iter().all(Option::is_none));
    unknown
}

/// The accesses whose addresses can be worked out, and are not plainly inside.
fn suspects(trace: &Trace, sizes: &[Option<u64>], world: &World) -> FxHashSet<EventId> {
    let unknown = unknown_in(world);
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

/// The thread that goes furthest outside, with the region, its size and the offset.
fn furthest(
    sizes: &[Option<u64>],
    event: EventId,
    active: &Lanes,
    values: &mut Evaluator,
) -> Option<(usize, (RegionId, u64, i64))> {
    let trace = values.trace;
    let access = trace[event].access()?;
    let addresses = values.value(access.address);
    let outside = |address: i64| {
        let (region, offset) = RegionId::split(address).filter(|_| address != UNKNOWN)?;
        let bytes = (*sizes.get(region.0 as usize)?)?;
        (offset < 0 || offset as u64 + access.bytes > bytes).then_some((region, bytes, offset))
    };
    if !addresses.any(|address| outside(address).is_some()) {
        return None;
    }
    // A test against an unknown size is just what keeps a thread inside a buffer.
    let sure = match trace[access.region].space {
        AddressSpace::Global => active.clone(),
        _ => sure_threads(trace, trace[event].condition, values),
    };
    let lanes = (0..values.world.threads()).filter(|&lane| sure.at(lane) == 1);
    let overruns = lanes.filter_map(|lane| Some((lane, outside(addresses.at(lane))?)));
    overruns.max_by_key(|(_, (.., offset))| offset.unsigned_abs())
}
