//! Reads by a thread's place in the grid that come before the kernel's own test of that place.
//!
//! No launch in sight sizes the grid, but a kernel that tests `i < n` expects threads past `n`.

use super::Kernel;
use super::binding::Execution;
use super::dependence::Depends;
use super::evaluator::Evaluator;
use super::search::{Demands, Subject};
use super::single::{EventTest, Single};
use super::verdicts::{Fault, FaultKind};
use crate::trace::{AccessKind, Cause, ConditionId, EventId, RegionId};
use gpulint_model::AddressSpace;
use gpulint_symbolic::{Op, Term, TermId, UNKNOWN, Values};

/// `place < count`, under which the kernel touches a buffer.
#[derive(Clone, Copy)]
pub struct Bound {
    condition: ConditionId,
    place: TermId,
    count: TermId,
    axis: usize,
}

pub fn question<'a>(subject: &'a Subject<'a>) -> Option<Single<'a, Bound>> {
    let (kernel, binding) = (subject.kernel, subject.binding);
    let (trace, dependence) = (&kernel.trace, &kernel.dependence);
    let is_buffer = |region: RegionId| trace[region].space == AddressSpace::Global;
    let bounded = trace.accesses().filter(|it| is_buffer(it.1.region)).filter_map(|(id, _)| {
        let mut conditions = std::iter::successors(trace[id].condition, |&it| trace[it].outer);
        Some((id, conditions.find_map(|it| bound_of(kernel, it))?))
    });
    let (guarded, bound) = bounded.last()?;
    let of_count = binding.variables_behind(kernel, [bound.count]);
    let is_free = |it| subject.is_open(it) && !of_count.contains(&it);
    let is_open = binding.unknowns.as_variable(binding.grid[bound.axis]).is_some_and(is_free);
    // Threads past the count that store something have work to do, and buffers that hold it.
    let is_padded = trace.accesses().any(|(id, it)| {
        it.kind.writes()
            && is_buffer(it.region)
            && trace
                .tests(trace[id].condition)
                .any(|it| comparison(kernel, it.passes, false) == Some((bound.place, bound.count)))
    });
    (is_open && !of_count.is_empty() && !is_padded).then_some(())?;
    let suspects = trace.accesses().filter(|&(id, access)| {
        id < guarded
            && access.kind == AccessKind::Read
            && is_buffer(access.region)
            && trace[access.region].bytes.is_none()
            && binding.variables_of_extent(access.region).is_empty()
            && !dependence.has(trace.guard_of(id), Depends::VARYING | Depends::GROUP)
            && dependence.of(access.address) == dependence.of(bound.place)
    });
    Some(Single { subject, suspects: suspects.map(|it| it.0).collect(), test: bound })
}

fn bound_of(kernel: &Kernel, condition: ConditionId) -> Option<Bound> {
    let (test, dependence) = (kernel.trace[condition].test, &kernel.dependence);
    matches!(test.cause, Cause::Branch | Cause::KernelReturn).then_some(())?;
    let (place, count) = comparison(kernel, test.passes, true)?;
    let axis = (0..3).find(|&it| dependence.has(place, Depends::group(it)))?;
    Some(Bound { condition, place, count, axis })
}

/// The two sides of a `place < count` that a test implies.
fn comparison(kernel: &Kernel, test: TermId, holds: bool) -> Option<(TermId, TermId)> {
    let (terms, dependence) = (&kernel.trace.terms, &kernel.dependence);
    match (&terms[test], holds) {
        _ if let Some(inner) = terms.negated(test) => comparison(kernel, inner, !holds),
        (&Term::Binary(Op::Lt, _, place, count), true)
        | (&Term::Binary(Op::Le, _, count, place), false) => {
            let is_place =
                dependence.of(place) - Depends::GROUP == Depends::THREAD | Depends::INDEX;
            let is_count = !dependence.has(count, Depends::VARYING | Depends::GROUP)
                // A stencil stops short of the end.
                && !terms.cone([count]).iter().any(|&it| matches!(terms[it], Term::Binary(Op::Add | Op::Sub | Op::Div | Op::Shr, ..)));
            (is_place && is_count && dependence.changes_with(test).is_none())
                .then_some((place, count))
        }
        (&Term::Binary(Op::And, _, left, right), true)
        | (&Term::Binary(Op::Or, _, left, right), false) => {
            comparison(kernel, left, holds).or_else(|| comparison(kernel, right, holds))
        }
        _ => None,
    }
}

impl EventTest for Bound {
    fn test(
        &self,
        event: EventId,
        active: &Values,
        values: &mut Evaluator,
    ) -> Option<(usize, FaultKind)> {
        let access = values.kernel.trace[event].access()?;
        let (count, places) = (values.value(self.count).at(0), values.value(self.place));
        let lane = values.lanes().find(|&it| active.at(it) == 1 && places.at(it) == count)?;
        let addresses = values.value(access.address);
        let stride = addresses.at(lane).checked_sub(addresses.at(lane.checked_sub(1)?))?;
        let index = addresses.at(lane).checked_sub(access.region.base())?.checked_div(stride)?;
        let kind = FaultKind::Overhang { axis: self.axis, count, test: Some(self.condition) };
        (stride > 0 && index == count).then_some((lane, kind))
    }

    fn demands(&self, subject: &Subject, _: &Fault) -> Demands {
        Demands::Stated(subject.binding.variables_behind(subject.kernel, [self.count]))
    }

    /// The last of as many groups as the count needs, where that one is not full.
    fn groups(&self, subject: &Subject, execution: &mut Execution, _: &[EventId]) -> Vec<[i64; 3]> {
        let count = Evaluator::new(subject.kernel, execution, &[[0; 3]]).value(self.count).at(0);
        let (size, mut last) = (execution.block[self.axis], [0; 3]);
        if count == UNKNOWN || count <= 0 || count % size == 0 {
            return Vec::new();
        }
        last[self.axis] = count / size;
        execution.grid[self.axis] = last[self.axis] + 1;
        execution.items[self.axis] = execution.grid[self.axis] * size;
        vec![last]
    }
}
