//! Sums by downward shuffles that lanes other than the first go on to store.
//!
//! A lane whose source is past the warp's end gets its own value back, so only the first lane
//! ends up with the sum.

use super::Kernel;
use super::absentee::is_summed;
use super::dependence::Depends;
use super::evaluator::Evaluator;
use super::search::Subject;
use super::single::{EventTest, Single};
use super::verdicts::FaultKind;
use crate::symbols::Symbol;
use crate::trace::{Access, EventId, Shuffle};
use gpulint_model::AddressSpace;
use gpulint_symbolic::{Op, Term, TermId, Values};
use rustc_hash::FxHashSet;

/// For each suspect, the last shuffle of the sum that it stores.
pub struct PartialSums(Vec<(EventId, EventId)>);

pub fn question<'a>(subject: &'a Subject<'a>) -> Single<'a, PartialSums> {
    let (kernel, trace) = (subject.kernel, &subject.kernel.trace);
    let steps = trace.shuffles.iter().filter(|it| is_step(kernel, it));
    let steps: Vec<_> = steps.take_while(|_| kernel.declared.is_cuda).collect();
    let stores = trace.accesses().take_while(|_| !steps.is_empty()).filter_map(|(id, access)| {
        (access.kind.writes() && trace[access.region].space == AddressSpace::Global)
            .then_some(())?;
        let parts = parts_of(kernel, access);
        Some((id, steps.iter().rfind(|it| parts.contains(&it.result))?.event))
    });
    let stores: Vec<_> = stores.collect();
    Single { subject, suspects: stores.iter().map(|it| it.0).collect(), test: PartialSums(stores) }
}

/// One of several additions. A single one may be a stencil's, which mends its last lane itself.
fn is_step(kernel: &Kernel, shuffle: &Shuffle) -> bool {
    let trace = &kernel.trace;
    let follows = |earlier: &Shuffle| {
        earlier.op == Op::Add && trace.terms[shuffle.value].operands().contains(&earlier.result)
    };
    let is_repeated = kernel.dependence.changes_with(shuffle.by).is_some()
        && matches!(trace.terms.as_symbol(shuffle.value), Some(Symbol::Carried(_)));
    shuffle.op == Op::Add
        && (is_repeated || trace.shuffles.iter().any(follows))
        && is_summed(trace, shuffle)
}

/// What every lane's stored value is computed from. A choice by the lane may leave the sum out.
fn parts_of(kernel: &Kernel, store: &Access) -> FxHashSet<TermId> {
    let (trace, mut parts) = (&kernel.trace, FxHashSet::default());
    let mut pending = Vec::from_iter(store.value.into_iter().chain(store.operand));
    while let Some(id) = pending.pop() {
        match &trace.terms[id] {
            _ if !parts.insert(id) => {}
            Term::Symbol(Symbol::Broadcast { .. } | Symbol::Load(_)) => {}
            Term::Select(by, ..) if kernel.dependence.has(*by, Depends::VARYING) => {}
            Term::Symbol(symbol) => pending.extend(trace.behind(symbol)),
            term => pending.extend(term.operands()),
        }
    }
    parts
}

impl EventTest for PartialSums {
    /// However wide the sum is, the warp's last lane is not the first of its part.
    fn test(
        &self,
        event: EventId,
        active: &Values,
        values: &mut Evaluator,
    ) -> Option<(usize, FaultKind)> {
        let (shuffle, width) =
            (self.0.iter().find(|it| it.0 == event)?.1, values.execution.sub_group as usize);
        let lane = values.lanes().find(|&lane| {
            lane % width == width - 1 && active.at(lane) == 1 && active.at(lane - 1) == 1
        })?;
        Some((lane, FaultKind::PartialSum { shuffle }))
    }
}
