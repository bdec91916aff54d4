//! Indices from data that are clamped to one past the last element, as in `min(bin, BINS)`.

use super::Kernel;
use super::binding::Execution;
use super::dependence::Depends;
use super::verdicts::FaultKind;
use crate::symbols::Symbol;
use crate::trace::{EventId, RegionId};
use gpulint_symbolic::{Function, Op, Term, TermId};
use rustc_hash::FxHashMap;

/// The clamp shows that data is expected to get that far.
pub fn overrun(kernel: &Kernel, execution: &Execution, event: EventId) -> Option<FaultKind> {
    let (trace, access) = (&kernel.trace, kernel.trace[event].access()?);
    // A test of the index may keep the clamped value out.
    let is_tested = kernel.dependence.has(trace.guard_of(event), Depends::THREAD_DATA);
    let address = at_clamp(kernel, execution, access.address, &mut FxHashMap::default());
    let address = address.filter(|_| !is_tested)?;
    let (region, offset) = RegionId::split(address)?;
    let (_, end) = execution.extents.get(region.0 as usize)?.bounds?;
    (offset == end).then_some(FaultKind::Overrun { region, offset })
}

/// The value of a term where its data is at the upper limit. Terms share operands, so each value is kept.
fn at_clamp(
    kernel: &Kernel,
    execution: &Execution,
    id: TermId,
    values: &mut FxHashMap<TermId, i64>,
) -> Option<i64> {
    if let Some(&value) = values.get(&id) {
        return Some(value);
    }
    let mut of = |id| at_clamp(kernel, execution, id, values);
    let is_data = |id| kernel.dependence.has(id, Depends::THREAD_DATA);
    let terms = &kernel.trace.terms;
    let value = match terms[id] {
        _ if let Some(leaf) = kernel.dependence.leaf_of(id) => Some(execution.leaves[leaf]),
        Term::Const(value) => Some(value),
        Term::Symbol(Symbol::Base(region)) => Some(region.base()),
        Term::Unary(Function::Wrap(_), operand) => of(operand),
        Term::Binary(op @ (Op::Add | Op::Sub | Op::Mul), number, left, right) => {
            Some(op.apply(number, of(left)?, of(right)?))
        }
        Term::Select(test, then, otherwise) if is_data(then) != is_data(otherwise) => {
            let Term::Binary(Op::Lt | Op::Le, _, less, more) = terms[test] else { return None };
            let is_least = (less, more) == (then, otherwise);
            (is_least || (more, less) == (then, otherwise)).then_some(())?;
            // A lower limit leaves the upper one to the data inside it.
            of(if is_data(then) == is_least { otherwise } else { then })
        }
        _ => None,
    }?;
    values.insert(id, value);
    Some(value)
}
