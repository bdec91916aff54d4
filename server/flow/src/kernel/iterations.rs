//! How much of each loop a replay runs. A loop that counts is followed exactly from its first
//! iterations to its last, without those in between.

use super::Kernel;
use super::dependence::Depends;
use super::evaluator::Evaluator;
use crate::limits;
use crate::symbols::{Builtin, Symbol};
use crate::trace::{CarriedId, EventKind, LoopId};
use gpulint_symbolic::{Function, Int, Number, Op, Term, TermId, UNKNOWN, Values};

#[derive(Clone, Default)]
pub struct LoopPlan {
    /// Something that is watched depends on it.
    pub is_needed: bool,
    pub carried: Vec<CarriedId>,
    pub read_after: Vec<CarriedId>,
    pub most_iterations: i64,
    /// How many more of its last iterations are run, for code that only every few of them reach.
    extra_iterations: i64,
    /// Where the loop counts: all that can end it.
    bounds: Option<Vec<Bound>>,
    /// It has a barrier, so its threads have to stay in step.
    pub is_in_step: bool,
}

/// The loop goes on while `low + least <= high`, or while the two differ.
#[derive(Clone, Copy)]
struct Bound {
    low: TermId,
    high: TermId,
    least: i64,
    is_inequality: bool,
}

impl LoopPlan {
    /// By loop. `values` are evaluated in full, where `control` stops at the leaves that are given.
    pub fn for_terms(kernel: &Kernel, mut control: Vec<TermId>, values: Vec<TermId>) -> Vec<Self> {
        let trace = &kernel.trace;
        let mut plans = vec![Self::default(); trace.loops.len()];
        control.extend(trace.cone(values).into_iter().filter(|_| !plans.is_empty()));
        // Which threads enter a loop that is needed may depend on yet another.
        while !control.is_empty() && !plans.is_empty() {
            for id in kernel.dependence.cone(trace, std::mem::take(&mut control)) {
                let (of, variable, is_after) = match trace.terms.as_symbol(id) {
                    Some(&Symbol::Carried(variable)) => (trace[variable].of, Some(variable), false),
                    Some(&Symbol::AfterLoop(variable)) => {
                        (trace[variable].of, Some(variable), true)
                    }
                    Some(&Symbol::Iterating(of)) => (of, None, false),
                    _ => continue,
                };
                let plan = &mut plans[of.0 as usize];
                plan.carried.extend(variable.filter(|it| !plan.carried.contains(it)));
                plan.read_after
                    .extend(variable.filter(|it| is_after && !plan.read_after.contains(it)));
                if !std::mem::replace(&mut plan.is_needed, true) {
                    control.extend([trace.guard(trace[of].entry), trace[of].goes_on]);
                }
            }
        }
        for (id, plan) in (0..).map(LoopId).zip(&mut plans).filter(|(_, it)| it.is_needed) {
            let counts = plan.carried.iter().all(|&it| kernel.dependence.step(trace, it).is_some());
            let scales = plan.carried.iter().any(|&it| is_geometric(kernel, it));
            plan.most_iterations =
                if scales { limits::GEOMETRIC_ITERATIONS } else { limits::WHOLE_ITERATIONS + 1 };
            plan.extra_iterations = period(kernel, id) - 1;
            plan.most_iterations += plan.extra_iterations;
            plan.bounds = bounds(kernel, id).filter(|_| counts);
            plan.is_in_step = trace.events[trace[id].events.clone()]
                .iter()
                .any(|it| matches!(it.kind, EventKind::Sync(_)));
        }
        plans
    }

    /// How many iterations each lane can leave out after this one. It takes two calls to tell, and
    /// `margins` keeps what the first has seen.
    pub fn skip(
        &self,
        values: &mut Evaluator,
        going_on: &Values,
        margins: &mut Vec<Values>,
    ) -> Option<Values> {
        let bounds = self.bounds.as_ref()?;
        let mut margin =
            |it: &Bound| values.value(it.high).binary(Op::Sub, Number::WIDE, &values.value(it.low));
        let earlier = std::mem::replace(margins, bounds.iter().map(&mut margin).collect());
        let left = |(bound, (before, now)): (&Bound, (&Values, &Values))| {
            before.zip(now, |before, now| bound.iterations_left(before, now))
        };
        let left = bounds
            .iter()
            .zip(earlier.iter().zip(&*margins))
            .map(left)
            .reduce(|all, it| all.zip(&it, i64::min))?;
        let mut left = going_on.select(&left, &Values::Same(i64::MAX));
        let lanes = values.lanes().map(|lane| left.at(lane)).filter(|&it| it != i64::MAX);
        let (least, most) = (lanes.clone().min()?, lanes.max()?);
        if least == UNKNOWN || most + limits::FIRST_ITERATIONS <= limits::WHOLE_ITERATIONS {
            return None;
        } else if self.is_in_step {
            left = Values::Same(least);
        }
        let last = limits::LAST_ITERATIONS + self.extra_iterations;
        let skip = left.map(|it| if it == i64::MAX { 0 } else { (it - last).max(0) });
        skip.any(|it| it > 0).then_some(skip)
    }
}

impl Bound {
    /// Up to the one in which it fails, given its margin in the last two iterations.
    fn iterations_left(self, before: i64, now: i64) -> i64 {
        let (margin, shrinkage) = (i128::from(now), i128::from(before) - i128::from(now));
        let left = match shrinkage {
            _ if before == UNKNOWN || now == UNKNOWN => return UNKNOWN,
            0 => return i64::MAX,
            _ if self.is_inequality && margin % shrinkage == 0 && margin / shrinkage > 0 => {
                margin / shrinkage
            }
            _ if self.is_inequality || shrinkage < 0 => return i64::MAX,
            _ => (margin - i128::from(self.least)).div_euclid(shrinkage) + 1,
        };
        left.clamp(0, i32::MAX.into()) as i64
    }
}

/// Whether a loop ends whatever the data: it steps towards a bound by an amount that the launch
/// fixes, and its test cannot be stepped over.
pub fn counts_to_a_bound(kernel: &Kernel, id: LoopId) -> bool {
    let trace = &kernel.trace;
    let mut pending = vec![trace[id].goes_on];
    let is_positive = |step: TermId| {
        trace.terms.cone([step]).into_iter().all(|it| match &trace.terms[it] {
            Term::Const(value) => (1..1 << 30).contains(value),
            Term::Symbol(symbol) => matches!(
                symbol,
                Symbol::Builtin(Builtin::GroupSize | Builtin::GroupCount | Builtin::GlobalSize, _)
            ),
            Term::Binary(op, ..) => matches!(op, Op::Add | Op::Mul),
            term => matches!(term, Term::Unary(Function::Wrap(_), _)),
        })
    };
    let moves = |mut counter: TermId, towards: Op| {
        while let Term::Unary(Function::Wrap(Int { bits: 32.., .. }), inner) = trace.terms[counter]
        {
            counter = inner;
        }
        let Some(&Symbol::Carried(variable)) = trace.terms.as_symbol(counter) else { return false };
        let is_wide = !matches!(
            trace.terms[trace[variable].next],
            Term::Unary(Function::Wrap(Int { bits: ..32, .. }), _)
        );
        let step = kernel.dependence.step(trace, variable);
        trace[variable].of == id
            && is_wide
            && step.is_some_and(|(op, step)| op == towards && is_positive(step))
    };
    // Memory that the loop writes may hold the bound.
    let is_fixed = |bound: TermId| {
        kernel.dependence.changes_with(bound) < Some(id)
            && !kernel.dependence.has(bound, Depends::RELAYED | Depends::SIGNAL | Depends::UNKNOWN)
    };
    while let Some(test) = pending.pop() {
        match trace.terms[test] {
            Term::Binary(Op::And, _, left, right) => pending.extend([left, right]),
            Term::Binary(Op::Lt | Op::Le, Number::Int(int), low, high)
                if moves(low, Op::Add) && is_fixed(high)
                    || int.is_signed && moves(high, Op::Sub) && is_fixed(low) =>
            {
                return true;
            }
            _ => {}
        }
    }
    false
}

/// The longest `n` of the tests such as `i % n == 0` on a loop's own counter.
fn period(kernel: &Kernel, of: LoopId) -> i64 {
    let (trace, terms) = (&kernel.trace, &kernel.trace.terms);
    let is_counter = |id: TermId| matches!(terms.as_symbol(id), Some(&Symbol::Carried(it)) if trace[it].of == of && terms.as_constant(trace[it].initial).is_some());
    let modulus = |id: TermId| match terms[id] {
        Term::Binary(Op::Rem, _, counter, by) if is_counter(counter) => terms.as_constant(by),
        Term::Binary(Op::BitAnd, _, counter, mask) if is_counter(counter) => {
            terms.as_constant(mask)?.checked_add(1)
        }
        _ => None,
    };
    let events = trace.events[trace[of].events.clone()].iter();
    let mut tests = Vec::from_iter(events.filter_map(|it| Some(trace[it.condition?].test.passes)));
    tests.dedup();
    let compared = tests.into_iter().filter_map(|it| match terms[it] {
        Term::Binary(Op::Eq, _, left, right) => modulus(left).or(modulus(right)),
        _ => None,
    });
    compared.filter(|it| (1..=limits::LONGEST_PERIOD).contains(it)).max().unwrap_or(1)
}

fn is_geometric(kernel: &Kernel, variable: CarriedId) -> bool {
    let terms = &kernel.trace.terms;
    terms.cone([kernel.trace[variable].next]).into_iter().any(|id| {
        matches!(terms[id], Term::Binary(Op::Mul | Op::Div | Op::Shl | Op::Shr, Number::Int(_), _, by) if terms.as_constant(by).is_some())
            && terms.cone([id]).iter().any(|&it| terms.as_symbol(it) == Some(&Symbol::Carried(variable)))
    })
}

fn bounds(kernel: &Kernel, id: LoopId) -> Option<Vec<Bound>> {
    let terms = &kernel.trace.terms;
    let (mut pending, mut bounds) = (vec![(kernel.trace[id].goes_on, true)], Vec::new());
    while let Some((test, holds)) = pending.pop() {
        let mut add = |low, high, least, is_inequality| {
            bounds.push(Bound { low, high, least, is_inequality });
            (is_linear(kernel, id, low, 0) && is_linear(kernel, id, high, 0)).then_some(())
        };
        match (&terms[test], holds) {
            _ if kernel.dependence.changes_with(test) < Some(id) => {}
            _ if let Some(inner) = terms.negated(test) => pending.push((inner, !holds)),
            (&Term::Binary(Op::And, _, left, right), true)
            | (&Term::Binary(Op::Or, _, left, right), false) => {
                pending.extend([(left, holds), (right, holds)]);
            }
            (&Term::Binary(op @ (Op::Lt | Op::Le), Number::Int(_), left, right), true) => {
                add(left, right, (op == Op::Lt).into(), false)?
            }
            (&Term::Binary(op @ (Op::Lt | Op::Le), Number::Int(_), left, right), false) => {
                add(right, left, (op == Op::Le).into(), false)?
            }
            (&Term::Binary(Op::Ne, Number::Int(_), left, right), true)
            | (&Term::Binary(Op::Eq, Number::Int(_), left, right), false) => {
                add(left, right, 1, true)?
            }
            _ => return None,
        }
    }
    Some(bounds)
}

/// Whether a term changes by the same amount in each iteration.
fn is_linear(kernel: &Kernel, of: LoopId, id: TermId, depth: u32) -> bool {
    const MAX_DEPTH: u32 = 10;
    let is_fixed = |id| kernel.dependence.changes_with(id) < Some(of);
    let is_linear = |id| depth < MAX_DEPTH && is_linear(kernel, of, id, depth + 1);
    match kernel.trace.terms[id] {
        _ if is_fixed(id) => true,
        Term::Symbol(Symbol::Carried(variable)) => kernel.trace[variable].of == of,
        Term::Unary(Function::Wrap(int), operand) => int.bits >= 32 && is_linear(operand),
        Term::Binary(Op::Add | Op::Sub, Number::Int(_), left, right) => {
            is_linear(left) && is_linear(right)
        }
        Term::Binary(Op::Mul, Number::Int(_), left, right) => {
            is_fixed(left) && is_linear(right) || is_fixed(right) && is_linear(left)
        }
        Term::Binary(Op::Shl, _, left, right) => is_linear(left) && is_fixed(right),
        _ => false,
    }
}
