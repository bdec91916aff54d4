//! Partial results that each group leaves for the last one to finish. A group counts itself with an
//! atomic, which has to come after a fence and after all of its threads have written.

use super::Kernel;
use super::dependence::Depends;
use super::evaluator::Evaluator;
use super::search::Subject;
use super::single::{EventTest, Single};
use super::verdicts::FaultKind;
use crate::symbols::{Builtin, Symbol};
use crate::trace::{AccessKind, EventId, EventKind};
use gpulint_model::{AddressSpace, Scope};
use gpulint_symbolic::{Term, TermId, Values};

pub struct Handover;

/// The atomic that announces a write, and the read by which another group then takes it over.
fn handover(kernel: &Kernel, write: EventId) -> Option<[EventId; 2]> {
    let (trace, dependence) = (&kernel.trace, &kernel.dependence);
    let written = trace[write].access().filter(|it| {
        it.kind == AccessKind::Write
            && trace[it.region].space == AddressSpace::Global
            && dependence.has(it.address, Depends::GROUP)
    })?;
    let later = || trace.accesses().filter(|it| it.0 > write);
    let (signal, _) = later().find(|(_, it)| {
        it.kind == AccessKind::Atomic && trace[it.region].space == AddressSpace::Global
    })?;
    let (read, _) = later().find(|&(id, it)| {
        id > signal
            && it.kind == AccessKind::Read
            && it.region == written.region
            && it.address != written.address
            && dependence.has(trace.guard_of(id), Depends::SIGNAL)
    })?;
    let is_followed = trace.events[write.index()..signal.index()]
        .iter()
        .all(|it| !matches!(it.kind, EventKind::Obstacle(_)));
    (is_followed && !dependence.has(trace.guard_of(write), Depends::SIGNAL))
        .then_some([signal, read])
}

/// Whether what an atomic gives is compared with the number of groups.
fn counts_groups(kernel: &Kernel) -> bool {
    let (terms, dependence) = (&kernel.trace.terms, &kernel.dependence);
    let is_count = |id: TermId| {
        terms
            .cone([id])
            .iter()
            .any(|&it| matches!(terms.as_symbol(it), Some(Symbol::Builtin(Builtin::GroupCount, _))))
    };
    terms.iter().any(|(_, term)| match *term {
        Term::Binary(op, _, left, right) if op.is_comparison() => {
            [[left, right], [right, left]].iter().any(|&[ticket, count]| {
                dependence.has(ticket, Depends::SIGNAL)
                    && !dependence.has(count, Depends::DATA)
                    && is_count(count)
            })
        }
        _ => false,
    })
}

pub fn question<'a>(subject: &'a Subject<'a>) -> Single<'a, Handover> {
    let kernel = subject.kernel;
    let counts_groups = counts_groups(kernel);
    let writes = kernel
        .trace
        .accesses()
        .map(|(id, _)| id)
        .filter(|&id| counts_groups && handover(kernel, id).is_some());
    Single { subject, suspects: writes.collect(), test: Handover }
}

impl EventTest for Handover {
    fn test(
        &self,
        write: EventId,
        active: &Values,
        values: &mut Evaluator,
    ) -> Option<(usize, FaultKind)> {
        let (kernel, trace) = (values.kernel, &values.kernel.trace);
        let [signal, read] =
            handover(kernel, write).filter(|_| values.execution.group_count() > 1)?;
        let between = || trace.events[write.index()..signal.index()].iter().map(|it| it.kind);
        // OpenCL 1 has no fence between groups but that of a barrier.
        let lacks_fence = !between().any(|kind| match kind {
            EventKind::Sync(sync) => {
                sync.scope == Scope::Grid || sync.fences_global && !kernel.declared.is_cuda
            }
            kind => matches!(kind, EventKind::Fence),
        });
        let lacks_barrier = !between()
            .any(|kind| matches!(kind, EventKind::Sync(sync) if sync.scope != Scope::SubGroup));
        let orders_warp = between().any(|kind| matches!(kind, EventKind::Sync(_)));
        let signalling = values.value(trace.guard_of(signal));
        let signaller = values.lanes().find(|&lane| signalling.at(lane) == 1)?;
        let is_alone = values.lanes().filter(|&lane| signalling.at(lane) != 0).count() == 1;
        let team = if orders_warp { values.execution.sub_group as usize } else { 1 };
        let is_behind = |lane: usize| lacks_barrier && is_alone && lane / team != signaller / team;
        let lane = values
            .lanes()
            .find(|&lane| active.at(lane) == 1 && (lacks_fence || is_behind(lane)))?;
        Some((lane, FaultKind::EarlySignal { signal, read, lacks_fence }))
    }
}
