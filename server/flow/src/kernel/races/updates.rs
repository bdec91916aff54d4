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

/// Whether a write only limits the value that `read` gave, by a bound that all threads share, and
/// that value has no other use. A thread then does the same whenever another's write comes.
pub fn is_clamp(kernel: &Kernel, read: &Access, (event, write): (EventId, &Access)) -> bool {
    let (trace, terms, dependence) = (&kernel.trace, &kernel.trace.terms, &kernel.dependence);
    let is_pair = read.kind == AccessKind::Read
        && write.kind == AccessKind::Write
        && read.address == write.address;
    let Some((old, new)) = read.value.zip(write.value).filter(|_| is_pair) else { return false };
    let bound = match terms[new] {
        Term::Select(_, bound, other) | Term::Select(_, other, bound) if other == old => bound,
        _ => new,
    };
    let are_both = |pair: [TermId; 2]| pair == [old, bound] || pair == [bound, old];
    let is_test = |id: TermId| matches!(terms[terms.negated(id).unwrap_or(id)], Term::Binary(Op::Lt | Op::Le, _, left, right) if are_both([left, right]));
    let is_limited = |id: TermId| matches!(terms[id], Term::Select(test, then, otherwise) if is_test(test) && are_both([then, otherwise]));
    let is_tested = |id: EventId| trace.tests(trace[id].condition).any(|it| is_test(it.passes));
    let uses_old = |term: &Term<Symbol>| match term {
        Term::Symbol(symbol) => trace.behind(symbol).contains(&old),
        term => term.operands().contains(&old),
    };
    !dependence.has(bound, Depends::VARYING | Depends::DATA)
        && dependence.changes_with(bound).is_none()
        && dependence.of(write.address).contains(dependence.of(bound) & Depends::GROUP)
        && (is_limited(new) || is_tested(event))
        && terms.iter().all(|(id, term)| !uses_old(term) || is_test(id) || is_limited(id))
        && trace.events().all(|(id, it)| {
            id == event
                || !is_tested(id)
                    && it.access().is_none_or(|it| !it.kind.writes() || it.value != Some(old))
        })
}
