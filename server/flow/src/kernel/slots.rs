//! A list's slot that is chosen by a plain read of its counter, which the thread steps atomically
//! in a separate operation. The atomic operation itself says that other threads step it too.

use super::Kernel;
use super::dependence::Depends;
use crate::trace::{Access, AccessKind, EventId, EventKind};
use gpulint_symbolic::{FALSE, Op, Term};

/// Of the events on either side of the step. An append is a few statements long.
const NEARBY: usize = 16;

pub struct UnreservedSlot {
    pub read: EventId,
    pub step: EventId,
    pub store: EventId,
}

impl Kernel {
    pub fn unreserved_slots(&self) -> Vec<UnreservedSlot> {
        let steps = self.trace.accesses().filter(|&(id, it)| self.is_shared_step(id, it));
        steps.filter_map(|(id, it)| self.slot_beside(id, it)).collect()
    }

    fn is_shared_step(&self, event: EventId, step: &Access) -> bool {
        let (trace, dependence) = (&self.trace, &self.dependence);
        let is_step = |it: &Access| {
            it.operand.is_some_and(|by| by != FALSE && trace.terms.as_constant(by).is_some())
        };
        // A counter at the thread's own index is shared only if it is also stepped at another.
        let is_shared = || {
            !dependence.has(step.address, Depends::INDEX)
                || trace.accesses().any(|(_, it)| {
                    is_step(it) && it.region == step.region && it.address != step.address
                })
        };
        // An election or a lock may let one thread through at a time.
        let may_take_turns = || {
            let guard = trace.guard_of(event);
            dependence.has(guard, Depends::SIGNAL | Depends::UNKNOWN)
                || dependence.cone(trace, [guard]).into_iter().any(|it| {
                    matches!(trace.terms[it], Term::Binary(Op::Eq, ..))
                        && dependence.has(it, Depends::INDEX)
                        && !dependence.has(it, Depends::THREAD_DATA)
                })
        };
        is_step(step) && is_shared() && !may_take_turns()
    }

    /// Looks among the accesses that run together with the step, with nothing that may order them.
    fn slot_beside(&self, step: EventId, counter: &Access) -> Option<UnreservedSlot> {
        let trace = &self.trace;
        let is_together = |id: &EventId| {
            trace[*id].condition == trace[step].condition
                && matches!(trace[*id].kind, EventKind::Access(_))
        };
        let before = (0..step.0).rev().map(EventId).take(NEARBY).take_while(is_together);
        let after = (step.0..trace.events.len() as u32).map(EventId).take(NEARBY);
        let near: Vec<_> = before.chain(after.take_while(is_together)).collect();
        let of_kind = |kind: AccessKind| {
            near.iter()
                .filter_map(move |&id| Some((id, trace[id].access().filter(|it| it.kind == kind)?)))
        };
        let mut reads = of_kind(AccessKind::Read).filter(|it| it.1.address == counter.address);
        reads.find_map(|(read, loaded)| {
            let count = loaded.value?;
            let (store, _) = of_kind(AccessKind::Write).find(|(_, it)| {
                trace.cone([it.address]).contains(&count)
                    && it.value.is_some_and(|it| self.dependence.has(it, Depends::THREAD))
            })?;
            Some(UnreservedSlot { read, step, store })
        })
    }
}
