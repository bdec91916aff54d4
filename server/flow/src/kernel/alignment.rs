//! Wide accesses through a cast pointer, at addresses that cannot all be aligned.

use super::binding::Execution;
use super::dependence::Depends;
use super::evaluator::Evaluator;
use super::ranges::TermRanges;
use super::search::{Demands, Subject};
use super::single::{EventTest, Single};
use super::verdicts::{Fault, FaultKind};
use crate::symbols::Root;
use crate::trace::{EventId, Region};
use gpulint_symbolic::{UNKNOWN, Values};

pub struct Alignment;

pub fn question<'a>(subject: &'a Subject<'a>) -> Single<'a, Alignment> {
    let (kernel, mut ranges) = (subject.kernel, TermRanges::for_any_launch(subject));
    let suspects = kernel.trace.accesses().filter(|(_, access)| {
        access.alignment > 1
            && !kernel.dependence.has(access.address, Depends::DATA | Depends::UNKNOWN)
            && (starts_aligned(&kernel.trace[access.region])
                || kernel.dependence.has(access.address, Depends::INDEX | Depends::GROUP))
            && !ranges.of(access.address).is_multiple_of(access.alignment.into())
    });
    Single { subject, suspects: suspects.map(|(id, _)| id).collect(), test: Alignment }
}

/// CUDA's dynamic shared memory suits every type. Any other region may start anywhere.
fn starts_aligned(region: &Region) -> bool {
    region.path.as_ref().is_some_and(|it| it.root == Root::DynamicLocal)
}

impl EventTest for Alignment {
    /// Unless the region's start is known, two threads have to disagree.
    fn test(
        &self,
        event: EventId,
        active: &Values,
        values: &mut Evaluator,
    ) -> Option<(usize, FaultKind)> {
        let (kernel, execution, trace) = (values.kernel, values.execution, &values.kernel.trace);
        let access = trace[event].access().filter(|it| !trace[it.region].has_assumed_layout)?;
        let addresses = values.value(access.address);
        let lanes =
            values.lanes().filter(|&lane| active.at(lane) == 1 && addresses.at(lane) != UNKNOWN);
        let mut offsets =
            lanes.map(|lane| (lane, addresses.at(lane).wrapping_sub(access.region.base())));
        let rest = |offset: i64| offset.rem_euclid(access.alignment as i64);
        let in_first_group = || {
            let mut first = Evaluator::new(kernel, execution, &[[0; 3]]);
            let is_steady = kernel.dependence.changes_with(access.address).is_none();
            let address = first.value(access.address).at(0);
            (is_steady && first.value(trace.guard_of(event)).at(0) == 1 && address != UNKNOWN)
                .then(|| address.wrapping_sub(access.region.base()))
        };
        let first = match starts_aligned(&trace[access.region]) {
            true => 0,
            false => rest(in_first_group().or_else(|| Some(offsets.clone().next()?.1))?),
        };
        offsets.clone().find(|&(_, offset)| rest(offset) != first)?;
        offsets
            .find(|&(_, offset)| rest(offset) != 0)
            .map(|(lane, offset)| (lane, FaultKind::Misaligned { offset }))
    }

    /// Rows may start at other offsets than the first does.
    fn groups(&self, _: &Subject, execution: &mut Execution, _: &[EventId]) -> Vec<[i64; 3]> {
        let next = (0..3).filter(|&axis| execution.grid[axis] > 1);
        let next = next.map(|axis| [0, 1, 2].map(|it| i64::from(it == axis)));
        std::iter::once(execution.focus).chain(next).collect()
    }

    fn demands(&self, subject: &Subject, fault: &Fault) -> Demands {
        let variables = subject.variables_of([fault.event]);
        match variables.iter().any(|&it| subject.is_hidden(it)) {
            true => Demands::Latent(variables),
            false => {
                Demands::Variations { variables, allows_multiples: true, allows_tiny_groups: false }
            }
        }
    }
}
