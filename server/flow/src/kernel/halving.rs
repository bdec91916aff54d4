//! Tree reductions whose stride is halved while it is odd, so that one partial result is left out.

use super::Kernel;
use super::dependence::Depends;
use super::evaluator::Evaluator;
use super::search::{Demands, Subject};
use super::single::{EventTest, Single};
use super::verdicts::{Fault, FaultKind};
use crate::symbols::Symbol;
use crate::trace::{AccessKind, CarriedId, EventId, RegionId, Trace};
use gpulint_model::AddressSpace;
use gpulint_symbolic::{Op, Term, TermId, UNKNOWN, Values};

/// For each suspect, which reads the element one stride away: that stride.
pub struct Halving(Vec<(EventId, TermId)>);

pub fn question<'a>(subject: &'a Subject<'a>) -> Single<'a, Halving> {
    let trace = &subject.kernel.trace;
    let strides = trace.terms.iter().filter_map(|(id, term)| match *term {
        Term::Symbol(Symbol::Carried(variable)) if is_halved(trace, id, variable) => {
            Some((far_read(subject.kernel, id, variable)?, id))
        }
        _ => None,
    });
    let strides: Vec<_> = strides.collect();
    Single { subject, suspects: strides.iter().map(|it| it.0).collect(), test: Halving(strides) }
}

fn is_halved(trace: &Trace, stride: TermId, variable: CarriedId) -> bool {
    let terms = &trace.terms;
    let Term::Binary(op, _, halved, by) = terms[terms.without_wraps(trace[variable].next)] else {
        return false;
    };
    terms.without_wraps(halved) == stride
        && matches!((op, terms.as_constant(by)), (Op::Div, Some(2)) | (Op::Shr, Some(1)))
}

/// The loop has to do no more with the array than fold `[i + stride]` into `[i]` for `i < stride`,
/// and only one element may be read afterwards. Anything else may pick up the odd one.
fn far_read(kernel: &Kernel, stride: TermId, variable: CarriedId) -> Option<EventId> {
    let (trace, dependence) = (&kernel.trace, &kernel.dependence);
    let events = &trace[trace[variable].of].events;
    let has_stride = |term| trace.terms.cone([term]).contains(&stride);
    let is_bound = |id: TermId| {
        let is_stride = |it| trace.terms.without_wraps(it) == stride;
        let (inner, op) = trace.terms.negated(id).map_or((id, Op::Lt), |it| (it, Op::Le));
        matches!(trace.terms[inner], Term::Binary(own, _, left, right) if own == op
            && is_stride(if op == Op::Lt { right } else { left })
            && dependence.has(inner, Depends::INDEX))
    };
    let inside = || trace.accesses().filter(|it| events.contains(&it.0.index()));
    let (event, far) = inside().find(|&(id, it)| {
        it.kind == AccessKind::Read
            && trace[it.region].space == AddressSpace::Local
            && has_stride(it.address)
            && trace.tests(trace[id].condition).any(|it| is_bound(it.passes))
    })?;
    let is_beside = |&(_, it): &(EventId, &crate::trace::Access)| it.region == far.region;
    let near = inside().filter(is_beside).find(|it| it.1.kind.writes())?.1.address;
    let is_plain = !has_stride(near)
        && !dependence.has(far.address, Depends::DATA | Depends::UNKNOWN)
        && inside().filter(is_beside).all(|it| [near, far.address].contains(&it.1.address));
    // A later round may fill the array anew.
    let later = trace.accesses().filter(|it| it.0.index() >= events.end).filter(is_beside);
    let mut results = later.take_while(|it| !it.1.kind.writes()).map(|it| it.1.address);
    let result = results.next()?;
    let is_single = dependence.changes_with(result) <= dependence.changes_with(near);
    (is_plain && is_single && results.all(|it| it == result)).then_some(event)
}

impl EventTest for Halving {
    /// The last thread's result lies past twice the next stride.
    fn test(
        &self,
        event: EventId,
        active: &Values,
        values: &mut Evaluator,
    ) -> Option<(usize, FaultKind)> {
        let trace = &values.kernel.trace;
        let stride = self.0.iter().find(|it| it.0 == event)?.1;
        let lane = values.lanes().rfind(|&lane| active.at(lane) == 1)?;
        let stride = values.value(stride).at(lane);
        let takers = values.lanes().filter(|&lane| active.at(lane) == 1).count() as i64;
        (stride != UNKNOWN && stride > 1 && stride % 2 == 1 && takers % stride == 0)
            .then_some(())?;
        let (region, _) = RegionId::split(values.value(trace[event].access()?.address).at(lane))?;
        Some((lane, FaultKind::OddStride { region, stride }))
    }

    /// A size that the user gives for the block is a setting, which they know how to choose.
    fn demands(&self, subject: &Subject, fault: &Fault) -> Demands {
        let mut variables = subject.variables_of([fault.event]);
        let of_block = subject.binding.unknowns.variables_of(subject.binding.block);
        let is_setting = subject.binding.block.iter().any(|&it| {
            subject.binding.unknowns.as_variable(it).is_some_and(|it| subject.chooser.is_users(it))
        });
        variables.extend(of_block);
        match is_setting {
            true => Demands::Latent(variables),
            false => {
                Demands::Variations { variables, allows_multiples: true, allows_tiny_groups: false }
            }
        }
    }
}
