//! 32-bit arithmetic in an index that is sure to overflow, given a launch's numbers.

use super::Trace;
use super::bounds::sure_threads;
use super::lanes::{Evaluator, Lanes, UNKNOWN};
use super::replay::{Observer, replay};
use super::terms::{Depends, Term, TermId};
use super::trace::{EventId, LoopId};
use super::worlds::{Setting, World};
use gpulint_model::{AddressSpace, BinaryOp, IntType, fold_binary};
use rustc_hash::{FxHashMap, FxHashSet};

/// Two numbers below this do not overflow 32 bits when they are multiplied.
const LARGE: u64 = 1 << 15;

pub struct Overflow {
    pub event: EventId,
    pub term: TermId,
    pub int: IntType,
    /// The result that was meant.
    pub value: i128,
}

pub fn find(trace: &Trace, setting: &Setting) -> Vec<Overflow> {
    let Some(world) = setting.worlds.iter().min_by_key(|world| world.threads()) else {
        return Vec::new();
    };
    if !has_large_numbers(trace, world) {
        return Vec::new();
    }
    let mut watcher = Watcher { trace, overflows: FxHashMap::default() };
    for world in world.ends() {
        replay(trace, &world, &mut watcher);
    }
    let mut overflows: Vec<_> = watcher.overflows.into_values().collect();
    overflows.sort_by_key(|overflow| overflow.term);
    overflows
}

fn has_large_numbers(trace: &Trace, world: &World) -> bool {
    let threads = world
        .groups
        .iter()
        .zip(world.size)
        .filter_map(|(groups, size)| Some((*groups)?.saturating_mul(size.into())));
    let given: Vec<_> = threads.chain(world.arguments.iter().flatten().copied()).collect();
    let constants = trace
        .terms
        .iter()
        .filter_map(|term| if let Term::Const(value) = term { Some(*value) } else { None });
    let product = given
        .iter()
        .fold(1u64, |product, number| product.saturating_mul(number.unsigned_abs().max(1)));
    product >= LARGE
        || (!given.is_empty() && constants.map(i64::unsigned_abs).any(|number| number >= LARGE))
}

struct Watcher<'a> {
    trace: &'a Trace,
    overflows: FxHashMap<TermId, Overflow>,
}

impl Watcher<'_> {
    /// Looks at the sums and products that an address is made of, the innermost first. Under a
    /// mask or a remainder, wrapping may be what is meant.
    fn search(
        &mut self,
        id: TermId,
        event: EventId,
        sure: &Lanes,
        values: &mut Evaluator,
        seen: &mut FxHashSet<TermId>,
    ) -> bool {
        if !seen.insert(id) {
            return false;
        }
        let (op, int, left, right) = match self.trace.terms[id] {
            Term::Convert(_, operand) => return self.search(operand, event, sure, values, seen),
            Term::Carried(variable) => {
                return self.search(self.trace.terms[variable].initial, event, sure, values, seen);
            }
            Term::Binary(
                op @ (BinaryOp::Add | BinaryOp::Mul | BinaryOp::Shl),
                int,
                left,
                right,
            ) => (op, int, left, right),
            _ => return false,
        };
        if self.search(left, event, sure, values, seen)
            || self.search(right, event, sure, values, seen)
        {
            return true;
        }
        let (left, right) = (values.value(left), values.value(right));
        // An unsigned number with its top bit set is most likely a negative offset.
        let operand =
            |value: i64| (0..=i64::from(i32::MAX)).contains(&value).then_some(i128::from(value));
        let lanes =
            (0..values.world.threads()).filter(|&lane| sure.at(lane) == 1 && int.bits == 32);
        let largest = lanes
            .filter_map(|lane| fold_binary(op, operand(left.at(lane))?, operand(right.at(lane))?))
            .max();
        let Some(value) = largest.filter(|&value| value > int.max()) else { return false };
        self.overflows.entry(id).or_insert(Overflow { event, term: id, int, value });
        true
    }
}

impl Observer for Watcher<'_> {
    fn cares_for(&self, event: EventId) -> bool {
        self.trace[event].access().is_some_and(|access| {
            self.trace[access.region].space == AddressSpace::Global
                && !self.trace.terms.has(access.address, Depends::MYSTERY)
        })
    }

    fn iterations(&self, _: &Trace, _: LoopId) -> u32 {
        3
    }

    fn event(&mut self, id: EventId, _: &Lanes, values: &mut Evaluator) {
        let Some(access) = self.trace[id].access() else { return };
        let sure = sure_threads(self.trace, self.trace[id].condition, values);
        if sure.any(|it| it != 0 && it != UNKNOWN) {
            self.search(access.address, id, &sure, values, &mut FxHashSet::default());
        }
    }
}
