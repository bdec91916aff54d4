//! Local memory that is used before anything can have written it.

use super::evaluator::Evaluator;
use super::search::Subject;
use super::single::{EventTest, Single};
use super::verdicts::FaultKind;
use crate::symbols::Symbol;
use crate::trace::{EventId, EventKind, RegionId, Trace};
use gpulint_symbolic::Values;

pub struct Unwritten;

/// The suspects are the first use of each such region.
pub fn question<'a>(subject: &'a Subject<'a>) -> Single<'a, Unwritten> {
    let trace = &subject.kernel.trace;
    let (mut is_settled, mut suspects) = (vec![false; trace.regions.len()], Vec::new());
    for (id, access) in trace.accesses().filter(|(_, it)| trace[it.region].starts_as_garbage) {
        if !std::mem::replace(&mut is_settled[access.region.0 as usize], true)
            && !access.replaces()
            && !may_be_written(trace, access.region, id)
        {
            suspects.push(id);
        }
    }
    Single { subject, suspects, test: Unwritten }
}

/// Later events count within the outermost loop around the use, whose first iteration may skip it.
fn may_be_written(trace: &Trace, region: RegionId, usage: EventId) -> bool {
    let around = trace.loops.iter().filter(|it| it.events.contains(&usage.index()));
    let end = around.map(|it| it.events.end).max().unwrap_or(usage.index());
    let is_base = |id: &_| trace.terms.as_symbol(*id) == Some(&Symbol::Base(region));
    trace.events.iter().take(end).any(|event| match event.kind {
        EventKind::Obstacle(_) => true,
        // An address that chooses between regions is listed under the first.
        EventKind::Access(access) => {
            access.replaces() && trace.cone([access.address]).iter().any(is_base)
        }
        _ => false,
    })
}

impl EventTest for Unwritten {
    fn test(
        &self,
        _: EventId,
        active: &Values,
        values: &mut Evaluator,
    ) -> Option<(usize, FaultKind)> {
        values.lanes().find(|&lane| active.at(lane) == 1).map(|lane| (lane, FaultKind::Unwritten))
    }

    fn is_steered(&self) -> bool {
        true
    }
}
