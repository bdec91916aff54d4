//! Intervals with congruences, which settle most questions without trying a value.

use crate::{Function, Int, Number, Op, Term, TermId, Terms, UNKNOWN};
use rustc_hash::FxHashMap;

/// The numbers from `low` to `high`, `step` apart. The step of a single number is 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    pub low: i128,
    pub high: i128,
    pub step: i128,
}

fn gcd(left: i128, right: i128) -> i128 {
    if right == 0 { left.abs() } else { gcd(right, left % right) }
}

impl Range {
    pub const ANY: Self = Self { low: i64::MIN as i128, high: i64::MAX as i128, step: 1 };

    pub fn exactly(value: i64) -> Self {
        if value == UNKNOWN { Self::ANY } else { Self::between(value.into(), value.into()) }
    }

    pub fn between(low: i128, high: i128) -> Self {
        Self::stepped(low, high, 1)
    }

    /// From `low` in steps, up to `high` at the most.
    pub fn stepped(low: i128, high: i128, step: i128) -> Self {
        match step > 0 && high - low >= step {
            true => Self { low, high: high - (high - low) % step, step },
            false => Self { low, high: low, step: 0 },
        }
    }

    /// The step of `start + k * increment`.
    pub fn step_of_sums(start: Self, increment: Self) -> i128 {
        gcd(start.step, gcd(increment.low, increment.step))
    }

    pub fn contains(self, value: i128) -> bool {
        (self.low..=self.high).contains(&value) && (value - self.low) % self.step.max(1) == 0
    }

    pub fn is_multiple_of(self, factor: i128) -> bool {
        self.low % factor == 0 && self.step % factor == 0
    }

    fn union(self, other: Self) -> Self {
        let step = gcd(gcd(self.step, other.step), self.low - other.low);
        Self::stepped(self.low.min(other.low), self.high.max(other.high), step)
    }

    /// Wrapping keeps the low bits, and so what a power of two leaves over.
    fn wrapped(self, int: Int) -> Self {
        let int = Int { is_signed: int.is_signed || int.bits == 64, ..int };
        if int.min() <= self.low && self.high <= int.max() {
            return self;
        }
        let step = gcd(self.step, 1 << int.bits);
        Self::stepped(int.min() + (self.low - int.min()).rem_euclid(step), int.max(), step)
    }

    /// The operation is monotonic in each operand, so its extremes are at the corners.
    fn of_corners(self, other: Self, step: i128, apply: impl Fn(i128, i128) -> i128) -> Self {
        let corners =
            [self.low, self.high].map(|it| [other.low, other.high].map(|by| apply(it, by)));
        let corners = corners.into_iter().flatten();
        Self::stepped(corners.clone().min().unwrap_or(0), corners.max().unwrap_or(0), step)
    }

    fn binary(self, op: Op, int: Int, other: Self) -> Self {
        let (left, right) = (self.wrapped(int), other.wrapped(int));
        // Such a number is held as a negative one, which orders and divides otherwise.
        let is_huge = !int.is_signed && left.low.min(right.low) < 0;
        let is_natural = left.low >= 0 && right.low >= 0;
        let verdict = |always: bool, never: bool| Self::between(always.into(), (!never).into());
        let are_apart = left.high < right.low || right.high < left.low;
        let are_equal = left.step == 0 && left == right;
        let exact = match op {
            Op::Add => left.of_corners(right, gcd(left.step, right.step), |a, b| a + b),
            Op::Sub => left.of_corners(right, gcd(left.step, right.step), |a, b| a - b),
            Op::Mul => {
                let mixed = gcd(left.step * right.low, right.step * left.low);
                let step = gcd(mixed, left.step.saturating_mul(right.step));
                left.of_corners(right, step, |a, b| a * b)
            }
            Op::Shl if right.step == 0 && (0..62).contains(&right.low) => {
                left.of_corners(right, left.step << right.low, |a, b| a << b)
            }
            Op::Div if right.low > 0 && !is_huge => left.of_corners(right, 1, |a, b| a / b),
            Op::Shr if is_natural && right.high < 64 => left.of_corners(right, 1, |a, b| a >> b),
            Op::Rem if is_natural && left.high < right.low => left,
            Op::Rem if is_natural && right.low > 0 => Self::between(0, right.high - 1),
            Op::BitAnd if right.low >= 0 => Self::between(0, right.high),
            Op::BitOr | Op::BitXor if is_natural => Self::between(
                0,
                (left.high.max(right.high) as u128 + 1).next_power_of_two() as i128 - 1,
            ),
            Op::Lt if !is_huge => verdict(left.high < right.low, left.low >= right.high),
            Op::Le if !is_huge => verdict(left.high <= right.low, left.low > right.high),
            Op::Eq => verdict(are_equal, are_apart),
            Op::Ne => verdict(are_apart, are_equal),
            Op::And | Op::Or => {
                let always = [left, right].map(|it| !it.contains(0));
                let never = [left, right].map(|it| it == Self::exactly(0));
                match op {
                    Op::And => verdict(always == [true; 2], never.contains(&true)),
                    _ => verdict(always.contains(&true), never == [true; 2]),
                }
            }
            Op::Lt | Op::Le => verdict(false, false),
            _ => Self::ANY,
        };
        exact.wrapped(int)
    }
}

/// The range of each term, given those of the symbols.
pub struct Ranges<'a, S> {
    terms: &'a Terms<S>,
    known: FxHashMap<TermId, Range>,
}

impl<'a, S> Ranges<'a, S> {
    pub fn new(terms: &'a Terms<S>) -> Self {
        Self { terms, known: FxHashMap::default() }
    }

    /// `of_symbol` may ask for further ranges. Where that leads back here, the range is any.
    pub fn of(&mut self, id: TermId, of_symbol: &impl Fn(&mut Self, TermId, &S) -> Range) -> Range {
        if let Some(&known) = self.known.get(&id) {
            return known;
        }
        self.known.insert(id, Range::ANY);
        let terms = self.terms;
        let mut of = |id: &TermId| self.of(*id, of_symbol);
        let range = match &terms[id] {
            Term::Const(value) => Range::exactly(*value),
            Term::Unary(Function::Wrap(int), operand) => of(operand).wrapped(*int),
            Term::Binary(op, Number::Int(int), left, right) => {
                of(left).binary(*op, *int, of(right))
            }
            Term::Binary(op, ..) if op.is_condition() => Range::between(0, 1),
            Term::Unary(..) | Term::Binary(..) => Range::ANY,
            Term::Select(condition, then, otherwise) => match of(condition) {
                holds if !holds.contains(0) => of(then),
                holds if holds.step == 0 => of(otherwise),
                _ => of(then).union(of(otherwise)),
            },
            Term::Symbol(symbol) => of_symbol(self, id, symbol),
        };
        self.known.insert(id, range);
        range
    }
}
