//! Wide accesses through a cast pointer, at addresses that cannot all be aligned.

use super::Trace;
use super::bounds::{sure_threads, unknown_in};
use super::lanes::{Evaluator, Lanes, UNKNOWN};
use super::terms::Depends;
use super::trace::{EventId, RegionId};
use super::witness::{Witness, in_every_world};
use super::worlds::{Setting, World};

/// Gives a thread and its offset. A region's start may be aligned in any way, so two threads have to
/// disagree, but for CUDA's dynamic shared memory, whose start suits every type.
pub fn find(
    trace: &Trace,
    setting: &Setting,
    has_dynamic_local: bool,
) -> Vec<Witness<(usize, i64)>> {
    let is_aligned = |region: RegionId| has_dynamic_local && trace[region].is_unsized_local();
    let suspects = |world: &World| {
        let suspects = trace.accesses().filter(|(_, access)| {
            access.alignment > 1
                && !trace.terms.has(access.address, unknown_in(world))
                && (is_aligned(access.region) || trace.terms.has(access.address, Depends::INDEX))
                && !trace.terms.is_multiple(access.address, access.alignment)
        });
        suspects.map(|(event, _)| event).collect()
    };
    let test = |event: EventId, _: &Lanes, values: &mut Evaluator| {
        let access = trace[event].access()?;
        let (addresses, sure) =
            (values.value(access.address), sure_threads(trace, trace[event].condition, values));
        let lanes = (0..values.world.threads())
            .filter(|&lane| sure.at(lane) == 1 && addresses.at(lane) != UNKNOWN);
        let offsets = lanes.map(|lane| (lane, addresses.at(lane) - access.region.base()));
        let rest = |offset: i64| offset.rem_euclid(access.alignment as i64);
        let first = if is_aligned(access.region) { 0 } else { rest(offsets.clone().next()?.1) };
        offsets.clone().find(|&(_, offset)| rest(offset) != first)?;
        offsets.clone().find(|&(_, offset)| rest(offset) != 0)
    };
    // Every grid has a first group.
    let first_group =
        |world: &World| World { groups: world.groups.map(|it| it.or(Some(1))), ..world.clone() };
    let worlds: Vec<_> = setting.worlds.iter().map(first_group).collect();
    in_every_world(trace, &worlds, suspects, test)
}
