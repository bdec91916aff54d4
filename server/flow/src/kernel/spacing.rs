//! An index whose step from one group to the next is not the size that the grid was counted in.

use super::Kernel;
use super::binding::Execution;
use super::dependence::Depends;
use super::evaluator::Evaluator;
use super::search::{Demands, Subject, Trial};
use super::single::{EventTest, Single};
use super::untested::comparisons;
use super::verdicts::{Fault, FaultKind};
use crate::trace::{Access, EventId};
use gpulint_model::AddressSpace;
use gpulint_symbolic::{TermId, UNKNOWN, Values};

/// With fewer, a grid that is counted in another unit may be the same.
const FEWEST_GROUPS: i64 = 3;

pub struct Spacing {
    axis: usize,
}

pub fn question<'a>(subject: &'a Subject<'a>, axis: usize) -> Single<'a, Spacing> {
    let (kernel, binding) = (subject.kernel, subject.binding);
    let is_judged = binding.is_launched
        && !binding.may_be_partial
        && !binding.is_plain_range
        && !binding.has_open_block()
        && binding.grid[axis] != gpulint_symbolic::TRUE
        && kernel.trace.obstacles.is_empty();
    let suspects = kernel.trace.accesses().take_while(|_| is_judged).filter(|&(id, access)| {
        access.kind.writes()
            && kernel.trace[access.region].space == AddressSpace::Global
            && bound_of(kernel, id, access, axis).is_some()
            && is_only_store(kernel, access)
    });
    Single { subject, suspects: suspects.map(|(id, _)| id).collect(), test: Spacing { axis } }
}

/// A second store, or a loop, may fill what this one leaves out.
fn is_only_store(kernel: &Kernel, store: &Access) -> bool {
    let mut stores =
        kernel.trace.accesses().filter(|(_, it)| it.kind.writes() && it.region == store.region);
    kernel.dependence.changes_with(store.address).is_none()
        && stores.all(|it| it.1.address == store.address)
}

/// The two sides of the test `index < count` on the way to a store at that index.
fn bound_of(kernel: &Kernel, event: EventId, store: &Access, axis: usize) -> Option<[TermId; 2]> {
    let (terms, dependence) = (&kernel.trace.terms, &kernel.dependence);
    let open = Depends::DATA | Depends::UNKNOWN;
    (dependence.has(store.address, Depends::group(axis)) && !dependence.has(store.address, open))
        .then_some(())?;
    let tests = kernel.trace.conditions(kernel.trace[event].condition);
    let bound = tests.flat_map(|it| comparisons(kernel, it.test.passes, true)).find(|it| {
        dependence.of(it.place) & Depends::GROUP == Depends::group(axis)
            && !it.is_inclusive
            && !dependence.has(it.count, open)
            && terms.cone([store.address]).contains(&terms.without_wraps(it.place))
    })?;
    Some([bound.place, bound.count])
}

impl EventTest for Spacing {
    fn test(
        &self,
        event: EventId,
        active: &Values,
        values: &mut Evaluator,
    ) -> Option<(usize, FaultKind)> {
        let (kernel, execution, axis) = (values.kernel, values.execution, self.axis);
        let [index, count] = bound_of(kernel, event, kernel.trace[event].access()?, axis)?;
        let (count, size, groups) =
            (values.value(count).at(0), execution.block[axis], execution.grid[axis]);
        let is_counted_in_blocks = count != UNKNOWN
            && groups >= FEWEST_GROUPS
            && ((groups - 1).checked_mul(size)?..=groups.checked_mul(size)?).contains(&count);
        is_counted_in_blocks.then_some(())?;
        // The first index of a group, and how many follow it without a gap.
        let run_in = |group: i64| {
            let groups = [[0, 1, 2].map(|it| if it == axis { group } else { 0 })];
            let indices = Evaluator::new(kernel, execution, &groups).value(index);
            let mut all = Vec::from_iter(values.lanes().map(|lane| indices.at(lane)));
            all.sort_unstable();
            all.dedup();
            let is_run = !all.contains(&UNKNOWN) && all.windows(2).all(|it| it[0] + 1 == it[1]);
            is_run.then(|| (all[0], all.len() as i64))
        };
        let [(first, length), (second, _), (last, _)] =
            [run_in(0)?, run_in(1)?, run_in(groups - 1)?];
        let step = second - first;
        let is_even = first == 0 && step > 0 && step.checked_mul(groups - 1) == Some(last);
        (is_even && (step != size || length < size)).then_some(())?;
        let missed = if length < step { length } else { last + length };
        let lane = values.lanes().find(|&lane| active.at(lane) == 1)?;
        (missed < count).then_some((lane, FaultKind::Misspaced { index, axis, step, missed }))
    }

    fn demands(&self, subject: &Subject, fault: &Fault) -> Demands {
        let mut variables = subject.variables_of([fault.event]);
        variables.extend(subject.binding.variables_of_grid());
        Demands::Variations { variables, allows_multiples: true, allows_tiny_groups: false }
    }

    fn excuses(&self, rival: &Trial, witness: &Trial, fault: &Fault) -> bool {
        rival.execution.grid[self.axis] >= FEWEST_GROUPS && rival.covers(witness, fault)
    }

    fn groups(&self, _: &Subject, _: &mut Execution, _: &[EventId]) -> Vec<[i64; 3]> {
        vec![[0; 3]]
    }
}
