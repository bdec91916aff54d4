//! Reductions that need a thread which has already returned.
//!
//! CUDA lets a barrier or a shuffle go on without such a thread, but what it would have given is
//! then undefined.

use super::Kernel;
use super::binding::Execution;
use super::dependence::Depends;
use super::evaluator::Evaluator;
use super::search::{Demands, Subject};
use super::single::{EventTest, Single};
use super::verdicts::{Fault, FaultKind};
use crate::symbols::Symbol;
use crate::trace::{Cause, EventId, EventKind, Shuffle, Trace};
use gpulint_model::Scope;
use gpulint_symbolic::{Op, Term, TermId, Values};

pub struct Absentee;

pub fn question<'a>(subject: &'a Subject<'a>) -> Single<'a, Absentee> {
    let (kernel, trace) = (subject.kernel, &subject.kernel.trace);
    let suspects = trace.events().filter(|&(id, event)| {
        let EventKind::Sync(sync) = event.kind else { return false };
        kernel.declared.is_cuda
            && !sync.is_barrier
            && follows_return(kernel, id)
            && (sync.scope == Scope::Group
                || shuffle_at(trace, id).is_some_and(|it| is_summed(trace, it)))
    });
    Single { subject, suspects: suspects.map(|(id, _)| id).collect(), test: Absentee }
}

/// Whether threads miss an event only by returning, and their index decides on that.
fn follows_return(kernel: &Kernel, event: EventId) -> bool {
    let (trace, dependence) = (&kernel.trace, &kernel.dependence);
    let guard = trace.guard_of(event);
    kernel.is_uniform(trace[event].condition)
        && !dependence.has(guard, Depends::THREAD_DATA | Depends::UNKNOWN)
        && trace
            .tests(trace[event].condition)
            .any(|it| it.cause == Cause::KernelReturn && dependence.has(it.passes, Depends::INDEX))
}

fn shuffle_at(trace: &Trace, event: EventId) -> Option<&Shuffle> {
    trace.shuffles.iter().rfind(|it| it.event == event)
}

/// Whether each lane adds what it gets to its own value, with no test of where that came from.
pub fn is_summed(trace: &Trace, shuffle: &Shuffle) -> bool {
    let are_both =
        |pair: [TermId; 2]| pair.contains(&shuffle.value) && pair.contains(&shuffle.result);
    let sum = trace.terms.iter().find(|(_, term)| match **term {
        Term::Binary(Op::Add, _, left, right) => are_both([left, right]),
        Term::Symbol(Symbol::Computed { operands, .. }) => are_both(operands),
        _ => false,
    });
    sum.is_some_and(|(sum, _)| {
        !trace.terms.iter().any(|(_, it)| matches!(*it, Term::Select(_, then, otherwise) if [then, otherwise] == [sum, shuffle.value] || [then, otherwise] == [shuffle.value, sum]))
    })
}

impl EventTest for Absentee {
    fn test(
        &self,
        event: EventId,
        active: &Values,
        values: &mut Evaluator,
    ) -> Option<(usize, FaultKind)> {
        let (kernel, width) = (values.kernel, values.execution.sub_group);
        let mut present = values.lanes().filter(|&lane| active.at(lane) == 1);
        let (lane, absent) = match shuffle_at(&kernel.trace, event) {
            None => (present.next()?, values.lanes().find(|&lane| active.at(lane) == 0)?),
            // Only the first lane of a warp need end up with the result.
            Some(shuffle) => {
                let by = values.value(shuffle.by);
                present.filter(|&lane| lane as i64 % width == 0).find_map(|lane| {
                    let distance = Some(by.at(lane))
                        .filter(|it| (1..width).contains(it) && shuffle.op != Op::Sub)?;
                    let source = lane + distance as usize;
                    (source < values.threads && active.at(source) == 0).then_some((lane, source))
                })?
            }
        };
        Some((lane, FaultKind::Absentee { thread: values.thread(absent) }))
    }

    /// A kernel that compares the thread's index with a size expects any size.
    fn demands(&self, subject: &Subject, fault: &Fault) -> Demands {
        let variables = subject.variables_of([fault.event]);
        Demands::Variations { variables, allows_multiples: false, allows_tiny_groups: false }
    }

    fn groups(
        &self,
        subject: &Subject,
        execution: &mut Execution,
        suspects: &[EventId],
    ) -> Vec<[i64; 3]> {
        subject.telling_groups(execution, suspects)
    }
}
