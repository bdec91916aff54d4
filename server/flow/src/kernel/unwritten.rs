//! Local memory that is read before anything can have written it.

use super::Trace;
use super::terms::Term;
use super::trace::{AccessKind, EventId, EventKind, RegionId};

/// The first use of each such region.
pub fn find(trace: &Trace) -> Vec<EventId> {
    if trace.has_stray_write {
        return Vec::new();
    }
    let mut is_settled = vec![false; trace.regions.len()];
    let mut found = Vec::new();
    for (id, event) in trace.events() {
        match event.kind {
            EventKind::Opaque => break,
            EventKind::Access(access)
                if trace[access.region].starts_as_garbage
                    && !is_settled[access.region.0 as usize] =>
            {
                is_settled[access.region.0 as usize] = true;
                if !replaces(event.kind) && !may_be_written(trace, access.region, id) {
                    found.push(id);
                }
            }
            _ => {}
        }
    }
    found
}

fn replaces(kind: EventKind) -> bool {
    let EventKind::Access(access) = kind else { return false };
    access.kind == AccessKind::Write || access.kind == AccessKind::Atomic && access.value.is_some()
}

/// Later events count within the outermost loop around the use, whose first iteration may skip it.
fn may_be_written(trace: &Trace, region: RegionId, usage: EventId) -> bool {
    let around = trace.loops.iter().filter(|it| it.events.contains(&(usage.0 as usize)));
    let end = around.map(|it| it.events.end).max().unwrap_or(usage.0 as usize);
    let base = |id: &_| trace.terms[*id] == Term::Base(region);
    trace.events().any(|(id, event)| match event.kind {
        EventKind::Escape(escaped) => escaped == region,
        _ if id.0 as usize >= end => false,
        EventKind::Opaque => true,
        // An address that chooses between regions is listed under the first.
        EventKind::Access(access) => {
            replaces(event.kind) && trace.terms.reachable_from([access.address]).iter().any(base)
        }
        _ => false,
    })
}
