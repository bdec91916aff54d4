//! What the form of an update says about threads that run it at once.

use crate::kernel::Kernel;
use crate::kernel::dependence::Depends;
use crate::symbols::Symbol;
use crate::trace::{Access, AccessKind, EventId};
use gpulint_symbolic::{Function, Number, Op, Term, TermId};

/// Whether it adds to the bin that a scaled real number falls in. Rounding is there to put
/// different numbers in one bin, so threads are bound to meet.
pub fn is_binned(kernel: &Kernel, event: EventId, update: &Access) -> bool {
    let (trace, dependence) = (&kernel.trace, &kernel.dependence);
    let is_real = |id: TermId| match trace.terms.as_symbol(id) {
        // A list or a count from memory may have sorted the numbers, and given each thread its own bins.
        Some(Symbol::Load(load)) if dependence.has(id, Depends::THREAD_DATA) => {
            load.number == Number::Float && dependence.is_initial(trace, load)
        }
        _ => true,
    };
    let is_scaled = |real: TermId| {
        trace.terms.cone([real]).into_iter().any(|id| {
            matches!(trace.terms[id], Term::Binary(Op::Mul | Op::Div, Number::Float, ..))
                && dependence.has(id, Depends::THREAD_DATA)
        })
    };
    let is_rounded = |id: TermId| matches!(trace.terms[id], Term::Unary(Function::ToInt, real) if is_scaled(real));
    update.kind == AccessKind::Update
        && !dependence.has(update.address, Depends::INDEX | Depends::UNKNOWN)
        && trace.terms.cone([update.address]).into_iter().any(is_rounded)
        && trace.cone([update.address, trace.guard_of(event)]).into_iter().all(is_real)
}

/// Whether a write only limits the value that `read` gave, by a bound that all threads share. A
/// thread then ends with the same value whether it reads before or after another's write.
pub fn is_clamp(kernel: &Kernel, read: &Access, (event, write): (EventId, &Access)) -> bool {
    let (trace, terms) = (&kernel.trace, &kernel.trace.terms);
    let (Some(old), Some(new)) = (read.value, write.value) else { return false };
    let compares = |test: TermId, bound: TermId| {
        let is_shared = !kernel.dependence.has(bound, Depends::VARYING | Depends::DATA)
            && kernel.dependence.changes_with(bound).is_none()
            && kernel
                .dependence
                .of(write.address)
                .contains(kernel.dependence.of(bound) & Depends::GROUP);
        is_shared
            && matches!(terms[terms.negated(test).unwrap_or(test)], Term::Binary(Op::Lt | Op::Le, _, left, right)
            if [left, right] == [old, bound] || [left, right] == [bound, old])
    };
    let is_limited = match terms[new] {
        Term::Select(test, then, otherwise) if [then, otherwise].contains(&old) => {
            compares(test, if then == old { otherwise } else { then })
        }
        _ => trace.tests(trace[event].condition).any(|it| compares(it.passes, new)),
    };
    read.kind == AccessKind::Read
        && write.kind == AccessKind::Write
        && read.address == write.address
        && is_limited
}
