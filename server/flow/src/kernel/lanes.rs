//! The value of a term in each thread of a group.

use super::Trace;
use super::terms::{CarriedId, Depends, Term, TermId, Terms, is_comparison};
use super::worlds::{Guess, WARP, World};
use gpulint_model::{Axis, BinaryOp, Geometry, IntType, Quantity};
use std::rc::Rc;

/// A value that is not known. As a condition, it means "maybe".
pub const UNKNOWN: i64 = i64::MIN;

const LARGE: i64 = 4096;
const SMALL: i64 = 4;
const GUESSED_GROUPS: i64 = 4;

#[derive(Clone, Debug)]
pub enum Lanes {
    Same(i64),
    Each(Rc<[i64]>),
}

impl Lanes {
    pub fn at(&self, lane: usize) -> i64 {
        match self {
            Self::Same(value) => *value,
            Self::Each(values) => values[lane],
        }
    }

    pub fn any(&self, test: impl Fn(i64) -> bool) -> bool {
        match self {
            Self::Same(value) => test(*value),
            Self::Each(values) => values.iter().any(|&value| test(value)),
        }
    }

    fn of(values: Rc<[i64]>) -> Self {
        if values.iter().all(|&value| value == values[0]) {
            Self::Same(values[0])
        } else {
            Self::Each(values)
        }
    }

    fn zip(&self, other: &Self, combine: impl Fn(i64, i64) -> i64) -> Self {
        match (self, other) {
            (Self::Same(left), Self::Same(right)) => Self::Same(combine(*left, *right)),
            (Self::Same(left), Self::Each(right)) => {
                Self::of(right.iter().map(|&it| combine(*left, it)).collect())
            }
            (Self::Each(left), Self::Same(right)) => {
                Self::of(left.iter().map(|&it| combine(it, *right)).collect())
            }
            (Self::Each(left), Self::Each(right)) => {
                Self::of(left.iter().zip(&**right).map(|(&l, &r)| combine(l, r)).collect())
            }
        }
    }

    /// Both are conditions.
    pub fn and(&self, other: &Self) -> Self {
        match (self, other) {
            (Self::Same(0), _) | (_, Self::Same(0)) => return Self::Same(0),
            (Self::Same(1), only) | (only, Self::Same(1)) => return only.clone(),
            _ => {}
        }
        self.zip(other, |left, right| match (left, right) {
            (0, _) | (_, 0) => 0,
            (UNKNOWN, _) | (_, UNKNOWN) => UNKNOWN,
            _ => 1,
        })
    }

    pub fn or(&self, other: &Self) -> Self {
        self.zip(other, |left, right| match (left, right) {
            (0, 0) => 0,
            (UNKNOWN | 0, UNKNOWN | 0) => UNKNOWN,
            _ => 1,
        })
    }

    pub fn select(&self, then: &Self, otherwise: &Self) -> Self {
        match self {
            Self::Same(0) => otherwise.clone(),
            Self::Same(UNKNOWN) => {
                then.zip(otherwise, |left, right| if left == right { left } else { UNKNOWN })
            }
            Self::Same(_) => then.clone(),
            Self::Each(conditions) => {
                let pick = |(lane, &condition): (usize, &i64)| match (
                    condition,
                    then.at(lane),
                    otherwise.at(lane),
                ) {
                    (0, _, value) => value,
                    (UNKNOWN, left, right) if left != right => UNKNOWN,
                    (_, value, _) => value,
                };
                Self::of(conditions.iter().enumerate().map(pick).collect())
            }
        }
    }

    /// One loop for each operator, since this is where a replay spends its time.
    fn binary(&self, op: BinaryOp, int: IntType, other: &Self) -> Self {
        let wrap = wrapper(int);
        // Flipping the top bit orders 64-bit unsigned numbers as signed ones.
        let flip = if int.bits >= 64 && !int.is_signed { i64::MIN } else { 0 };
        let shift = |by: i64| u32::try_from(by).ok().filter(|&by| by < u32::from(int.bits));
        macro_rules! each {
            (|$left:ident, $right:ident| $result:expr) => {
                self.zip(other, |left, right| {
                    let ($left, $right) = (wrap(left), wrap(right));
                    if left == UNKNOWN || right == UNKNOWN { UNKNOWN } else { $result }
                })
            };
        }
        match op {
            BinaryOp::And => self.and(other),
            BinaryOp::Or => self.or(other),
            BinaryOp::Comma => other.clone(),
            BinaryOp::Add => each!(|l, r| wrap(l.wrapping_add(r))),
            BinaryOp::Sub => each!(|l, r| wrap(l.wrapping_sub(r))),
            BinaryOp::Mul => each!(|l, r| wrap(l.wrapping_mul(r))),
            BinaryOp::Div | BinaryOp::Rem if flip != 0 => each!(|l, r| {
                let result = if op == BinaryOp::Div {
                    (l as u64).checked_div(r as u64)
                } else {
                    (l as u64).checked_rem(r as u64)
                };
                result.map_or(UNKNOWN, |result| result as i64)
            }),
            BinaryOp::Div => each!(|l, r| l.checked_div(r).unwrap_or(UNKNOWN)),
            BinaryOp::Rem => each!(|l, r| l.checked_rem(r).unwrap_or(UNKNOWN)),
            BinaryOp::Shl => each!(|l, r| shift(r).map_or(UNKNOWN, |by| wrap(l << by))),
            BinaryOp::Shr => each!(|l, r| shift(r).map_or(UNKNOWN, |by| if flip == 0 {
                l >> by
            } else {
                (l as u64 >> by) as i64
            })),
            BinaryOp::BitAnd => each!(|l, r| l & r),
            BinaryOp::BitOr => each!(|l, r| l | r),
            BinaryOp::BitXor => each!(|l, r| l ^ r),
            BinaryOp::Eq => each!(|l, r| (l == r).into()),
            BinaryOp::Ne => each!(|l, r| (l != r).into()),
            BinaryOp::Lt => each!(|l, r| (l ^ flip < r ^ flip).into()),
            BinaryOp::Le => each!(|l, r| (l ^ flip <= r ^ flip).into()),
            BinaryOp::Gt => each!(|l, r| (l ^ flip > r ^ flip).into()),
            BinaryOp::Ge => each!(|l, r| (l ^ flip >= r ^ flip).into()),
        }
    }
}

fn wrapper(int: IntType) -> impl Fn(i64) -> i64 + Copy {
    let unused = 64 - u32::from(int.bits.min(64));
    move |value| match int.is_signed {
        true => value << unused >> unused,
        false => ((value as u64) << unused >> unused) as i64,
    }
}

/// Where one loop has got to.
#[derive(Clone)]
pub struct LoopState {
    pub iterating: Lanes,
    pub returned: Lanes,
    /// Changes whenever anything that the loop carries does.
    pub version: u32,
}

pub struct Evaluator<'a> {
    pub trace: &'a Trace,
    pub world: &'a World,
    known: Vec<Option<(u32, Lanes)>>,
    pub loops: Vec<LoopState>,
    /// Each carried variable now, and after its loop. Outside a replay, loops stand at their start.
    pub carried: Vec<Option<[Lanes; 2]>>,
    /// Operations on single lanes so far.
    pub work: usize,
}

impl<'a> Evaluator<'a> {
    pub fn new(trace: &'a Trace, world: &'a World) -> Self {
        let start = LoopState { iterating: Lanes::Same(1), returned: Lanes::Same(0), version: 0 };
        Self {
            trace,
            world,
            known: vec![None; trace.terms.len()],
            loops: vec![start; trace.loops.len()],
            carried: vec![None; trace.terms.carried.len()],
            work: 0,
        }
    }

    pub fn value(&mut self, id: TermId) -> Lanes {
        let version =
            self.trace.terms.changes_with(id).map_or(0, |of| self.loops[of.0 as usize].version);
        if let Some((known_version, lanes)) = &self.known[id.0 as usize]
            && *known_version == version
        {
            return lanes.clone();
        }
        let lanes = self.compute(id);
        self.work += if let Lanes::Each(values) = &lanes { values.len() } else { 8 };
        self.known[id.0 as usize] = Some((version, lanes.clone()));
        lanes
    }

    fn compute(&mut self, id: TermId) -> Lanes {
        let terms = &self.trace.terms;
        match terms[id] {
            // A group that leaves as a whole shows nothing, so it is taken to stay.
            _ if self.is_guessed_for_group(id) && self.trace.stays.contains(&id) => Lanes::Same(1),
            Term::Const(value) => Lanes::Same(value),
            Term::Base(region) => Lanes::Same(region.base()),
            Term::Geometry(geometry) => self.geometry(geometry),
            Term::Free { ordinal, parameter } => {
                let given =
                    parameter.and_then(|index| *self.world.arguments.get(index as usize)?);
                Lanes::Same(given.unwrap_or_else(|| self.guess(ordinal)))
            }
            // What is fixed at compile time is a tile's or a warp's size, and no length of data.
            Term::Setting { .. } if self.world.guess.is_large() => Lanes::Same(WARP.into()),
            Term::Setting { ordinal } => Lanes::Same(self.guess(ordinal)),
            Term::Binary(op, _, left, Terms::FALSE)
                if is_comparison(op) && self.is_open_question(left) =>
            {
                Lanes::Same((op != BinaryOp::Eq).into())
            }
            Term::Load { ordinal, .. } if !terms.has(id, Depends::DATA | Depends::MYSTERY) => {
                Lanes::Same(self.guess(ordinal))
            }
            Term::Binary(op, int, left, right) => match (op, self.value(left)) {
                (BinaryOp::And, Lanes::Same(0)) => Lanes::Same(0),
                (_, left) => match left.binary(op, int, &self.value(right)) {
                    // One guess divided by another is a count, of which there are most often several.
                    Lanes::Same(0..SMALL)
                        if op == BinaryOp::Div
                            && self.is_guessed(id)
                            && terms.has(right, Depends::FREE) =>
                    {
                        Lanes::Same(SMALL)
                    }
                    result => result,
                },
            },
            Term::Convert(int, operand) => {
                self.value(operand).binary(BinaryOp::BitOr, int, &Lanes::Same(0))
            }
            Term::Select(condition, then, otherwise) => {
                self.value(condition).select(&self.value(then), &self.value(otherwise))
            }
            Term::Carried(variable) => {
                self.carried(variable, 0).unwrap_or_else(|| self.value(terms[variable].initial))
            }
            Term::AfterLoop(variable) => self.carried(variable, 1).unwrap_or(Lanes::Same(UNKNOWN)),
            Term::Iterating(of) => self.loops[of.0 as usize].iterating.clone(),
            Term::ReturnedIn(of) => self.loops[of.0 as usize].returned.clone(),
            _ => Lanes::Same(UNKNOWN),
        }
    }

    fn carried(&self, variable: CarriedId, which: usize) -> Option<Lanes> {
        Some(self.carried[variable.0 as usize].as_ref()?[which].clone())
    }

    fn is_guessed_for_group(&self, id: TermId) -> bool {
        let depends = self.trace.terms.depends(id);
        self.world.guess != Guess::None
            && depends.contains(Depends::FREE)
            && !depends.intersects(Depends::VARYING | Depends::UNSURE | Depends::MYSTERY)
    }

    fn is_guessed(&self, id: TermId) -> bool {
        self.world.guess != Guess::None
            && !self
                .trace
                .terms
                .has(id, Depends::VARYING | Depends::GROUP | Depends::UNSURE | Depends::MYSTERY)
    }

    /// A comparison of floating-point numbers on which all threads agree may be answered either way.
    fn is_open_question(&self, compared: TermId) -> bool {
        matches!(self.trace.terms[compared], Term::Derived { .. }) && self.is_guessed(compared)
    }

    fn guess(&self, ordinal: u32) -> i64 {
        match self.world.guess {
            Guess::None => UNKNOWN,
            Guess::Steered if let Some(value) = self.world.steered_value(ordinal) => value,
            Guess::Large | Guess::Steered => LARGE + LARGE / 4 * i64::from(ordinal),
            Guess::Reversed => LARGE + 4 * LARGE / (i64::from(ordinal) + 1) / 64 * 64,
            Guess::Ragged => LARGE + 3 + (LARGE / 4 + 6) * i64::from(ordinal),
            Guess::Width => {
                self.world.size.into_iter().find(|&length| length > 1).unwrap_or(1).into()
            }
            Guess::Small => SMALL,
        }
    }

    fn sub_group_size(&self) -> u32 {
        self.world.sub_group.unwrap_or(if self.world.guess == Guess::Width {
            2 * WARP
        } else {
            WARP
        })
    }

    fn geometry(&self, Geometry { quantity, axis }: Geometry) -> Lanes {
        let world = self.world;
        let is_guessing = world.guess != Guess::None;
        let axes = match axis {
            Axis::Number(axis) => usize::from(axis)..usize::from(axis) + 1,
            Axis::Linear | Axis::Unknown => 0..3,
        };
        let count = |axis: usize| world.groups[axis].or(is_guessing.then_some(GUESSED_GROUPS));
        let groups = axes.clone().try_fold(1i64, |product, axis| product.checked_mul(count(axis)?));
        let size: i64 = axes.clone().map(|axis| i64::from(world.size[axis])).product();
        let group = match groups {
            Some(groups) if world.is_last_group => Some(groups - 1),
            Some(_) => Some(0),
            None => None,
        };
        let width =
            (is_guessing || world.sub_group.is_some()).then_some(i64::from(self.sub_group_size()));
        let local = |lane: usize| {
            if axes.len() == 1 { world.coordinates(lane)[axes.start].into() } else { lane as i64 }
        };
        let each = |value: &dyn Fn(usize) -> Option<i64>| {
            Lanes::of((0..world.threads()).map(|lane| value(lane).unwrap_or(UNKNOWN)).collect())
        };
        let same = |value: Option<i64>| Lanes::Same(value.unwrap_or(UNKNOWN));
        match quantity {
            Quantity::LocalId => each(&|lane| Some(local(lane))),
            Quantity::GlobalId => each(&|lane| group?.checked_mul(size)?.checked_add(local(lane))),
            Quantity::Lane => each(&|lane| Some(lane as i64 % width?)),
            Quantity::SubGroupId => each(&|lane| Some(lane as i64 / width?)),
            Quantity::GroupId => same(group),
            Quantity::GroupSize => Lanes::Same(size),
            Quantity::GroupCount => same(groups),
            Quantity::GlobalSize => same(groups.and_then(|groups| groups.checked_mul(size))),
            Quantity::SubGroupSize => same(width),
        }
    }
}
