//! The least and the greatest value that a term can take, which settles most questions about
//! bounds without a replay.

use super::Trace;
use super::terms::{CarriedId, Term, TermId};
use super::worlds::World;
use gpulint_model::{Axis, BinaryOp, Geometry, IntType, Quantity, fold_binary};
use rustc_hash::FxHashMap;

/// Both ends belong to it.
pub type Range = (i128, i128);

pub struct Ranges<'a> {
    trace: &'a Trace,
    world: &'a World,
    known: FxHashMap<TermId, Option<Range>>,
}

impl<'a> Ranges<'a> {
    pub fn new(trace: &'a Trace, world: &'a World) -> Self {
        Self { trace, world, known: FxHashMap::default() }
    }

    /// A loop's counter is taken as it is inside the loop's body.
    pub fn of(&mut self, id: TermId) -> Option<Range> {
        if let Some(known) = self.known.get(&id) {
            return *known;
        }
        self.known.insert(id, None);
        let range = self.compute(id);
        self.known.insert(id, range);
        range
    }

    fn compute(&mut self, id: TermId) -> Option<Range> {
        let exactly = |value: i64| Some((value.into(), value.into()));
        match self.trace.terms[id] {
            Term::Const(value) => exactly(value),
            Term::Base(region) => exactly(region.base()),
            Term::Geometry(Geometry { quantity, axis: Axis::Number(axis) }) => {
                let size = self.world.size[usize::from(axis)];
                match quantity {
                    Quantity::LocalId => Some((0, i128::from(size) - 1)),
                    Quantity::GroupSize => exactly(size.into()),
                    _ => None,
                }
            }
            Term::Convert(int, operand) => self.of(operand).filter(|&range| fits(range, int)),
            Term::Select(_, then, otherwise) => {
                let (then, otherwise) = (self.of(then)?, self.of(otherwise)?);
                Some((then.0.min(otherwise.0), then.1.max(otherwise.1)))
            }
            Term::Binary(op, int, left, right) => {
                self.binary(op, left, right).filter(|&range| fits(range, int))
            }
            Term::Carried(counter) => self.counter(counter, id),
            _ => None,
        }
    }

    fn binary(&mut self, op: BinaryOp, left: TermId, right: TermId) -> Option<Range> {
        let (left, right) = (self.of(left), self.of(right)?);
        match op {
            BinaryOp::BitAnd if right.0 >= 0 => Some((0, right.1)),
            BinaryOp::Rem if right.0 > 0 && left?.0 >= 0 => Some((0, left?.1.min(right.1 - 1))),
            BinaryOp::Div if right.0 <= 0 => None,
            // Each of these is monotonic in either operand, so its extremes are at the corners.
            BinaryOp::Add
            | BinaryOp::Sub
            | BinaryOp::Mul
            | BinaryOp::Div
            | BinaryOp::Shl
            | BinaryOp::Shr => {
                let corner = |left, right| fold_binary(op, left, right);
                let (low, high) = left?;
                let corners = [
                    corner(low, right.0)?,
                    corner(low, right.1)?,
                    corner(high, right.0)?,
                    corner(high, right.1)?,
                ];
                Some((*corners.iter().min()?, *corners.iter().max()?))
            }
            _ => None,
        }
    }

    /// `for (i = start; i < end; i += step)`
    fn counter(&mut self, counter: CarriedId, id: TermId) -> Option<Range> {
        let (terms, carried) = (&self.trace.terms, &self.trace.terms[counter]);
        let Term::Binary(BinaryOp::Add, _, stepped, step) = terms[carried.next] else {
            return None;
        };
        let Term::Binary(BinaryOp::Lt, _, tested, end) =
            terms[self.trace[carried.of].exits.first()?.passes]
        else {
            return None;
        };
        let (start, step, end) = (self.of(carried.initial)?, self.of(step)?, self.of(end)?);
        if stepped != id || tested != id || step.0 <= 0 {
            return None;
        }
        let is_regular = start.0 == start.1 && step.0 == step.1;
        let shortfall = if is_regular { (end.1 - 1 - start.0).rem_euclid(step.0) } else { 0 };
        Some((start.0, start.0.max(end.1 - 1 - shortfall)))
    }
}

fn fits((low, high): Range, int: IntType) -> bool {
    int.min() <= low && high <= int.max()
}
