//! Accesses by a thread's place in the grid that the kernel's own test of that place fails to hold back.
//!
//! No launch in sight sizes the grid, but a kernel that tests `i < n` expects threads past `n`.

use super::Kernel;
use super::binding::Execution;
use super::dependence::Depends;
use super::evaluator::Evaluator;
use super::search::{Demands, Subject};
use super::single::{EventTest, Single};
use super::verdicts::{Fault, FaultKind};
use crate::trace::{Access, AccessKind, Cause, ConditionId, EventId};
use gpulint_model::AddressSpace;
use gpulint_symbolic::{Op, Term, TermId, UNKNOWN, Values};

/// `place < count`, under which the kernel touches a buffer.
#[derive(Clone, Copy, PartialEq)]
pub struct Bound {
    condition: ConditionId,
    compared: Comparison,
    axis: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Comparison {
    pub place: TermId,
    pub count: TermId,
    /// It is `place <= count`.
    pub is_inclusive: bool,
}

/// A bound, and the accesses that may run where the place is the count.
pub struct OwnTest {
    bound: Bound,
    suspects: Vec<EventId>,
}

/// The last test of the place along each axis.
pub fn own_tests(kernel: &Kernel) -> Vec<OwnTest> {
    let (trace, mut last) = (&kernel.trace, [None; 3]);
    for (id, _) in trace.accesses().filter(|it| is_buffer(kernel, it.1)) {
        let conditions: Vec<_> = conditions_of(kernel, id).collect();
        for bound in conditions.into_iter().rev().flat_map(|it| bounds_of(kernel, it)) {
            last[bound.axis] = Some(bound);
        }
    }
    let own_test = |bound: Bound| {
        let suspects = match bound.compared.is_inclusive {
            true => let_through(kernel, bound),
            false => left_out(kernel, bound),
        };
        (!suspects.is_empty()).then_some(OwnTest { bound, suspects })
    };
    last.into_iter().flatten().filter_map(own_test).collect()
}

pub fn question<'a>(subject: &'a Subject<'a>, test: &OwnTest) -> Single<'a, Bound> {
    let (kernel, binding, bound) = (subject.kernel, subject.binding, test.bound);
    let of_count = binding.variables_behind(kernel, [bound.compared.count]);
    let is_free = |it| subject.is_open(it) && !of_count.contains(&it);
    let is_open = binding.unknowns.as_variable(binding.grid[bound.axis]).is_some_and(is_free);
    let suspects = test.suspects.iter().copied().filter(|&id| {
        let is_unsized = |it: &Access| binding.variables_of_extent(it.region).is_empty();
        is_open && !of_count.is_empty() && kernel.trace[id].access().is_some_and(is_unsized)
    });
    Single { subject, suspects: suspects.collect(), test: bound }
}

fn is_buffer(kernel: &Kernel, access: &Access) -> bool {
    kernel.trace[access.region].space == AddressSpace::Global
}

/// The innermost first.
fn conditions_of(kernel: &Kernel, event: EventId) -> impl Iterator<Item = ConditionId> {
    std::iter::successors(kernel.trace[event].condition, |&it| kernel.trace[it].outer)
}

/// The reads by the place that stand outside its test. A plain store there may be filling padding.
fn left_out(kernel: &Kernel, bound: Bound) -> Vec<EventId> {
    let (trace, dependence) = (&kernel.trace, &kernel.dependence);
    // Threads past the count that store something have work to do, and buffers that hold it.
    let is_padded = trace.accesses().any(|(id, it)| {
        let tests = trace.tests(trace[id].condition);
        let mut failed = tests.flat_map(|it| comparisons(kernel, it.passes, false));
        it.kind.writes() && is_buffer(kernel, it) && failed.any(|it| it == bound.compared)
    });
    let holds_back = Depends::GROUP | Depends::UNKNOWN | Depends::THREAD_DATA;
    let suspects = trace.accesses().filter(|&(id, access)| {
        !is_padded
            && access.kind != AccessKind::Write
            && is_buffer(kernel, access)
            && trace[access.region].bytes.is_none()
            && !dependence.has(trace.guard_of(id), holds_back)
            && dependence.of(access.address) == dependence.of(bound.compared.place)
    });
    suspects.map(|it| it.0).collect()
}

/// The accesses by the place under a test that lets the count itself pass. That is right for a last
/// index, so the count has to be a length: a product of sizes, or the distance between two rows.
fn let_through(kernel: &Kernel, bound: Bound) -> Vec<EventId> {
    let (trace, dependence, terms) = (&kernel.trace, &kernel.dependence, &kernel.trace.terms);
    let count = terms.without_wraps(bound.compared.count);
    let factors = |id: TermId| match terms[id] {
        Term::Binary(Op::Mul, _, left, right) => {
            Some([left, right].map(|it| terms.without_wraps(it)))
        }
        _ => None,
    };
    let is_volume =
        factors(count).is_some_and(|it| it.iter().all(|&it| terms.as_constant(it).is_none()));
    let is_stride_in = |address| {
        let products =
            terms.cone([address]).into_iter().filter(|&it| dependence.has(it, Depends::GROUP));
        products.filter_map(factors).any(|it| it.contains(&count))
    };
    let suspects = trace.accesses().filter(|&(id, access)| {
        is_buffer(kernel, access)
            && trace[access.region].bytes.is_none()
            && conditions_of(kernel, id).any(|it| it == bound.condition)
            && !dependence.has(access.address, Depends::UNKNOWN | Depends::DATA)
            && dependence.of(access.address).contains(dependence.of(bound.compared.place))
            && (is_volume || is_stride_in(access.address))
    });
    suspects.map(|it| it.0).collect()
}

fn bounds_of(kernel: &Kernel, condition: ConditionId) -> impl Iterator<Item = Bound> {
    let test = kernel.trace[condition].test;
    let is_plain = matches!(test.cause, Cause::Branch | Cause::KernelReturn);
    let compared = if is_plain { comparisons(kernel, test.passes, true) } else { Vec::new() };
    compared.into_iter().filter_map(move |compared| {
        let axis = (0..3).find(|&it| kernel.dependence.has(compared.place, Depends::group(it)))?;
        Some(Bound { condition, compared, axis })
    })
}

/// The bounds on a place that a test implies, where it comes out as `holds` says.
pub fn comparisons(kernel: &Kernel, test: TermId, holds: bool) -> Vec<Comparison> {
    let (terms, dependence) = (&kernel.trace.terms, &kernel.dependence);
    match (&terms[test], holds) {
        _ if let Some(inner) = terms.negated(test) => comparisons(kernel, inner, !holds),
        (&Term::Binary(op @ (Op::Lt | Op::Le), _, place, count), true)
        | (&Term::Binary(op @ (Op::Lt | Op::Le), _, count, place), false) => {
            let is_place =
                dependence.of(place) - Depends::GROUP == Depends::THREAD | Depends::INDEX;
            let is_count = !dependence.has(count, Depends::VARYING | Depends::GROUP)
                // A stencil stops short of the end.
                && !terms.cone([count]).iter().any(|&it| matches!(terms[it], Term::Binary(Op::Add | Op::Sub | Op::Div | Op::Shr, ..)));
            let is_bound = is_place && is_count && dependence.changes_with(test).is_none();
            let is_inclusive = (op == Op::Le) == holds;
            Vec::from_iter(is_bound.then_some(Comparison { place, count, is_inclusive }))
        }
        (&Term::Binary(Op::And, _, left, right), true)
        | (&Term::Binary(Op::Or, _, left, right), false) => {
            [left, right].into_iter().flat_map(|it| comparisons(kernel, it, holds)).collect()
        }
        _ => Vec::new(),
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
        let Comparison { place, count, is_inclusive } = self.compared;
        let (count, places) = (values.value(count).at(0), values.value(place));
        let lane_at =
            |place| values.lanes().find(|&it| active.at(it) == 1 && places.at(it) == place);
        let (last, past) = (lane_at(count - 1)?, lane_at(count)?);
        let addresses = values.value(access.address);
        let stride = addresses.at(past).checked_sub(addresses.at(last))?;
        let index = addresses.at(past).checked_sub(access.region.base())?.checked_div(stride)?;
        let kind =
            FaultKind::PastOwnTest { axis: self.axis, count, test: self.condition, is_inclusive };
        (stride > 0 && index == count).then_some((past, kind))
    }

    fn demands(&self, subject: &Subject, _: &Fault) -> Demands {
        Demands::Stated(subject.binding.variables_behind(subject.kernel, [self.compared.count]))
    }

    /// The last of as many groups as the count needs, where that one is not full.
    fn groups(&self, subject: &Subject, execution: &mut Execution, _: &[EventId]) -> Vec<[i64; 3]> {
        let count =
            Evaluator::new(subject.kernel, execution, &[[0; 3]]).value(self.compared.count).at(0);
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
