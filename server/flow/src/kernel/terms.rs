//! Symbolic values. A pointer is a number too: each region of memory starts at its own base.

use super::trace::{LoopId, RegionId};
use gpulint_model::{BinaryOp, Geometry, IntType, Quantity, fold_binary};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::{SmallVec, smallvec};
use smol_str::SmolStr;
use std::ops::Index;

/// Stands for pointers, for conditions and for numbers of unknown type.
pub const WIDE: IntType = IntType::new(64, true);

/// Longer chains of operations are forgotten, so that readers of a term may recurse.
const MAX_HEIGHT: u16 = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct TermId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CarriedId(pub u32);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Term {
    Const(i64),
    Base(RegionId),
    Geometry(Geometry),
    /// The same for all threads, and known only at run time.
    Free {
        ordinal: u32,
        parameter: Option<u32>,
    },
    /// A template parameter or a macro whose value the unit does not show.
    Setting {
        ordinal: u32,
    },
    Binary(BinaryOp, IntType, TermId, TermId),
    Convert(IntType, TermId),
    Select(TermId, TermId, TermId),
    /// A variable at the top of a loop's iteration.
    Carried(CarriedId),
    /// The same variable once the loop has ended.
    AfterLoop(CarriedId),
    /// Whether the thread is still in the loop at the top of an iteration.
    Iterating(LoopId),
    /// Whether the thread returned from inside the loop.
    ReturnedIn(LoopId),
    Load {
        address: TermId,
        ordinal: u32,
        is_local: bool,
    },
    /// Computed from these, in a way that is not followed: floating point, a library's function.
    Derived {
        operands: [TermId; 2],
        serial: u32,
    },
    /// Data that is not followed and is not known to differ between threads.
    Data(u32),
    /// The result of a shuffle, a vote or a scan.
    Exchanged(u32),
    /// Differs between threads by its nature, as an atomic's result does.
    PerThread(u32),
    /// Could be anything, a thread's index included.
    Mystery(u32),
    /// The address of a private variable that the tracer follows.
    Slot(u32),
    /// A record or a vector with one field replaced.
    With {
        whole: TermId,
        field: SmolStr,
        value: TermId,
    },
}

bitflags::bitflags! {
    /// What a term depends on.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Depends: u16 {
        /// On the thread, in any way: it may differ within a group.
        const VARYING = 1;
        /// On the thread's index, other than through memory.
        const INDEX = 1 << 1;
        /// On which group this is.
        const GROUP = 1 << 2;
        const FREE = 1 << 3;
        const SETTING = 1 << 4;
        const DATA = 1 << 5;
        const MYSTERY = 1 << 6;
        /// On the size of a group or of the grid.
        const SHAPE = 1 << 7;
        /// On a value that the kernel itself left in local memory, for which no guess will do.
        const STORED = 1 << 8;
        /// On data that may differ between threads although it is not known to.
        const UNSURE = 1 << 9;
 /// On values from other threads, which is how threads come to agree.
 const EXCHANGED = 1 << 10;
    }
}

/// A variable that a loop changes.
#[derive(Clone, Debug, Hash)]
pub struct Carried {
    pub of: LoopId,
    pub initial: TermId,
    pub next: TermId,
    /// Its value when the loop's condition fails. `None` where a `break` can end the loop too.
    pub last: Option<TermId>,
}

#[derive(Clone, Debug)]
struct Entry {
    term: Term,
    depends: Depends,
    region: Option<RegionId>,
    changes_with: Option<LoopId>,
    height: u16,
}

#[derive(Debug)]
pub struct Terms {
    entries: Vec<Entry>,
    known: FxHashMap<Term, TermId>,
    pub carried: Vec<Carried>,
    /// For each loop, whether a thread goes on to another iteration, and whether it returns.
    pub loop_ends: Vec<[TermId; 2]>,
    serial: u32,
}

/// An operation as the hardware does it. `None` where it is undefined.
pub fn apply(op: BinaryOp, int: IntType, left: i64, right: i64) -> Option<i64> {
    let operand = |value: i64| int.wrap(value.into());
    let result = fold_binary(op, operand(left), operand(right))?;
    Some(int.wrap(result) as i64)
}

impl Term {
    pub fn quantity(&self) -> Option<Quantity> {
        if let Self::Geometry(geometry) = self { Some(geometry.quantity) } else { None }
    }
}

pub fn is_comparison(op: BinaryOp) -> bool {
    use BinaryOp::{Eq, Ge, Gt, Le, Lt, Ne};
    matches!(op, Eq | Ne | Lt | Le | Gt | Ge)
}

impl Terms {
    pub const FALSE: TermId = TermId(0);
    pub const TRUE: TermId = TermId(1);

    pub fn new() -> Self {
        const USUAL_TERMS: usize = 128;
        let (entries, carried, loop_ends) =
            (Vec::with_capacity(USUAL_TERMS), Vec::new(), Vec::new());
        let known = FxHashMap::with_capacity_and_hasher(USUAL_TERMS, Default::default());
        let mut terms = Self { entries, known, carried, loop_ends, serial: 0 };
        terms.constant(0);
        terms.constant(1);
        terms
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = &Term> {
        self.entries.iter().map(|entry| &entry.term)
    }

    fn entry(&self, id: TermId) -> &Entry {
        &self.entries[id.0 as usize]
    }

    /// Valid once [`Self::settle`] has run.
    pub fn depends(&self, id: TermId) -> Depends {
        self.entry(id).depends
    }

    pub fn has(&self, id: TermId, any_of: Depends) -> bool {
        self.depends(id).intersects(any_of)
    }

    /// The region that a pointer points into, or the first of several.
    pub fn region(&self, id: TermId) -> Option<RegionId> {
        self.entry(id).region
    }

    /// The last loop whose iterations change the term's value.
    pub fn changes_with(&self, id: TermId) -> Option<LoopId> {
        self.entry(id).changes_with
    }

    /// What a term takes the remainder or the low bits of.
    pub fn wrapped(&self, id: TermId) -> Option<TermId> {
        match self[id] {
            Term::Convert(_, inner) => self.wrapped(inner),
            Term::Binary(BinaryOp::Rem | BinaryOp::BitAnd, _, inner, modulus) => {
                self.as_constant(modulus).map(|_| inner)
            }
            _ => None,
        }
    }

    /// A constant that a term is always a multiple of.
    pub fn factor(&self, id: TermId) -> Option<i64> {
        match self[id] {
            Term::Convert(_, inner) => self.factor(inner),
            Term::Binary(BinaryOp::Mul, _, _, right) => self.as_constant(right),
            Term::Binary(BinaryOp::BitAnd, _, _, mask) => {
                self.as_constant(mask).map(|mask| mask & mask.wrapping_neg())
            }
            _ => None,
        }
    }

    pub fn as_constant(&self, id: TermId) -> Option<i64> {
        match self[id] {
            Term::Const(value) => Some(value),
            _ => None,
        }
    }

    /// Whether a term's form shows it to be a multiple of a power of two. A region's base counts as one.
    pub fn is_multiple(&self, id: TermId, of: u64) -> bool {
        let mut steps = 64;
        self.zero_bits(id, &mut steps) >= of.trailing_zeros()
    }

    fn zero_bits(&self, id: TermId, steps: &mut u32) -> u32 {
        let Some(left) = steps.checked_sub(1) else { return 0 };
        *steps = left;
        match self[id] {
            Term::Base(_) => u64::BITS,
            Term::Binary(BinaryOp::Add | BinaryOp::Sub, _, left, right) => {
                self.zero_bits(right, steps).min(self.zero_bits(left, steps))
            }
            Term::Binary(BinaryOp::Mul, _, left, right) => {
                self.zero_bits(right, steps) + self.zero_bits(left, steps)
            }
            _ => self.as_constant(id).map_or(0, i64::trailing_zeros),
        }
    }

    /// What a term is computed from, also around a loop.
    pub fn operands(&self, term: &Term) -> SmallVec<[TermId; 4]> {
        match *term {
            Term::Binary(_, _, left, right) | Term::Derived { operands: [left, right], .. } => {
                smallvec![left, right]
            }
            Term::Convert(_, operand) | Term::Load { address: operand, .. } => smallvec![operand],
            Term::Select(condition, then, otherwise) => smallvec![condition, then, otherwise],
            Term::Carried(id) => smallvec![self[id].initial, self[id].next],
            Term::AfterLoop(id) => {
                let Carried { of, initial, next, last } = self[id];
                smallvec![initial, next, last.unwrap_or(next), self.loop_ends[of.0 as usize][0]]
            }
            Term::Iterating(id) => smallvec![self.loop_ends[id.0 as usize][0]],
            Term::ReturnedIn(id) => smallvec![self.loop_ends[id.0 as usize][1]],
            _ => smallvec![],
        }
    }

    /// The terms themselves and all that they are computed from.
    pub fn reachable_from(&self, roots: impl IntoIterator<Item = TermId>) -> Vec<TermId> {
        let mut pending: Vec<_> = roots.into_iter().collect();
        let (mut is_seen, mut reached) = (vec![false; self.len()], Vec::new());
        while let Some(id) = pending.pop() {
            if !std::mem::replace(&mut is_seen[id.0 as usize], true) {
                reached.push(id);
                pending.extend(self.operands(&self[id]));
            }
        }
        reached
    }

    pub fn add(&mut self, term: Term) -> TermId {
        if let Some(&id) = self.known.get(&term) {
            return id;
        }
        let (region, changes_with, height) = self.attributes(&term);
        if height > MAX_HEIGHT {
            return self.fresh(Term::Data);
        }
        let id = TermId(self.entries.len() as u32);
        self.known.insert(term.clone(), id);
        self.entries.push(Entry { term, depends: Depends::empty(), region, changes_with, height });
        id
    }

    fn attributes(&self, term: &Term) -> (Option<RegionId>, Option<LoopId>, u16) {
        let region = match *term {
            Term::Base(region) => Some(region),
            Term::Binary(BinaryOp::Add, _, left, right) | Term::Select(_, left, right) => {
                self.region(left).or(self.region(right))
            }
            Term::Binary(BinaryOp::Sub, _, left, right) if self.region(right).is_none() => {
                self.region(left)
            }
            Term::Carried(id) | Term::AfterLoop(id) => self.region(self[id].initial),
            _ => None,
        };
        match *term {
            Term::Carried(id) | Term::AfterLoop(id) => (region, Some(self[id].of), 0),
            Term::Iterating(id) | Term::ReturnedIn(id) => (region, Some(id), 0),
            Term::With { whole, value, .. } => {
                (self.region(value).or(self.region(whole)), None, self.entry(whole).height + 1)
            }
            _ => {
                let operands = self.operands(term);
                let changes_with = operands.iter().filter_map(|&it| self.changes_with(it)).max();
                let height = operands.iter().map(|&it| self.entry(it).height + 1).max();
                (region, changes_with, height.unwrap_or(0))
            }
        }
    }

    /// A term that equals no other.
    pub fn fresh(&mut self, make: impl FnOnce(u32) -> Term) -> TermId {
        self.serial += 1;
        self.add(make(self.serial))
    }

    pub fn constant(&mut self, value: i64) -> TermId {
        self.add(Term::Const(value))
    }

    pub fn derived(&mut self, left: TermId, right: TermId) -> TermId {
        self.fresh(|serial| Term::Derived { operands: [left, right], serial })
    }

    pub fn binary(&mut self, op: BinaryOp, int: IntType, left: TermId, right: TermId) -> TermId {
        match (op, self.as_constant(left), self.as_constant(right)) {
            (_, Some(left), Some(right)) => match apply(op, int, left, right) {
                Some(value) => self.constant(value),
                None => self.fresh(Term::Mystery),
            },
            (BinaryOp::Add | BinaryOp::Sub, _, Some(0))
            | (BinaryOp::Mul | BinaryOp::Div, _, Some(1)) => left,
            (BinaryOp::Add, Some(0), _) | (BinaryOp::Mul, Some(1), _) => right,
            (BinaryOp::Mul | BinaryOp::BitAnd, Some(0), _)
            | (BinaryOp::Mul | BinaryOp::BitAnd, _, Some(0)) => Self::FALSE,
            _ => self.add(Term::Binary(op, int, left, right)),
        }
    }

    pub fn convert(&mut self, int: IntType, operand: TermId) -> TermId {
        match self.as_constant(operand) {
            Some(value) => self.constant(int.wrap(value.into()) as i64),
            None if int.bits >= 64 => operand,
            None => self.add(Term::Convert(int, operand)),
        }
    }

    /// 1 where the term is not zero, and otherwise 0.
    pub fn truth(&mut self, id: TermId) -> TermId {
        match self[id] {
            Term::Binary(op, ..)
                if is_comparison(op) || matches!(op, BinaryOp::And | BinaryOp::Or) =>
            {
                id
            }
            _ => self.binary(BinaryOp::Ne, WIDE, id, Self::FALSE),
        }
    }

    pub fn not(&mut self, id: TermId) -> TermId {
        self.binary(BinaryOp::Eq, WIDE, id, Self::FALSE)
    }

    /// Both are 0 or 1.
    pub fn and(&mut self, left: TermId, right: TermId) -> TermId {
        match (left, right) {
            (Self::FALSE, _) | (_, Self::FALSE) => Self::FALSE,
            (Self::TRUE, other) | (other, Self::TRUE) => other,
            _ => self.add(Term::Binary(BinaryOp::And, WIDE, left, right)),
        }
    }

    pub fn or(&mut self, left: TermId, right: TermId) -> TermId {
        match (left, right) {
            (Self::TRUE, _) | (_, Self::TRUE) => Self::TRUE,
            (Self::FALSE, other) | (other, Self::FALSE) => other,
            _ => self.add(Term::Binary(BinaryOp::Or, WIDE, left, right)),
        }
    }

    pub fn select(&mut self, condition: TermId, then: TermId, otherwise: TermId) -> TermId {
        match self.as_constant(condition) {
            _ if then == otherwise => then,
            Some(0) => otherwise,
            Some(_) => then,
            None if (then, otherwise) == (Self::TRUE, Self::FALSE) => condition,
            None => self.add(Term::Select(condition, then, otherwise)),
        }
    }

    /// Whether a condition that cannot be evaluated may hold for a single thread, as a lock does.
    pub fn may_pick_one_thread(&self, condition: TermId) -> bool {
        let (mut pending, mut seen) = (vec![condition], FxHashSet::default());
        while let Some(id) = pending.pop() {
            if !self.has(id, Depends::DATA | Depends::MYSTERY) || !seen.insert(id) {
                continue;
            }
            match self[id] {
                Term::Mystery(_) | Term::PerThread(_) => return true,
                Term::Binary(BinaryOp::Eq, _, left, right)
                    if self.as_constant(right).is_none()
                        || matches!(self[left], Term::Derived { .. }) =>
                {
                    return true;
                }
                Term::Load { .. } | Term::Derived { .. } => {}
                ref term => pending.extend(self.operands(term)),
            }
        }
        false
    }

    /// Works out what each term depends on. A loop feeds later terms back into earlier ones, so
    /// this repeats until nothing changes.
    pub fn settle(&mut self) {
        let is_in_loop = |entry: &Entry| entry.changes_with.is_some();
        let first_in_loop = self.entries.iter().position(is_in_loop).unwrap_or(self.entries.len());
        let (mut has_changed, mut first) = (true, 0);
        while std::mem::take(&mut has_changed) {
            for index in first..self.entries.len() {
                let depends = self.dependencies(&self.entries[index].term);
                let known = &mut self.entries[index].depends;
                has_changed |= !known.contains(depends);
                *known |= depends;
            }
            first = first_in_loop;
        }
    }

    fn dependencies(&self, term: &Term) -> Depends {
        let inherited: Depends =
            self.operands(term).into_iter().map(|it| self.depends(it)).collect();
        let thread = Depends::VARYING | Depends::INDEX;
        match term {
            Term::Geometry(Geometry { quantity, .. }) => match quantity {
                Quantity::LocalId | Quantity::Lane | Quantity::SubGroupId => thread,
                Quantity::GlobalId => thread | Depends::GROUP,
                Quantity::GroupId => Depends::GROUP,
                _ => Depends::SHAPE,
            },
            Term::Free { .. } => Depends::FREE,
            Term::Setting { .. } => Depends::SETTING,
            Term::Load { .. } if inherited.intersects(Depends::VARYING | Depends::UNSURE) => {
                Depends::DATA
                    | (inherited & (Depends::VARYING | Depends::MYSTERY | Depends::UNSURE))
            }
            Term::Load { is_local: true, .. } => {
                Depends::FREE | Depends::STORED | (inherited & Depends::MYSTERY)
            }
            Term::Load { .. } => Depends::FREE | (inherited & Depends::MYSTERY),
            // Whatever a floating-point number came from, it is no thread's index any more.
            Term::Derived { .. } if inherited.contains(Depends::MYSTERY) => {
                (inherited - Depends::MYSTERY) | Depends::DATA | Depends::UNSURE
            }
            Term::Derived { .. } => inherited | Depends::DATA,
            Term::Data(_) => Depends::DATA | Depends::UNSURE,
            Term::Exchanged(_) => Depends::DATA | Depends::UNSURE | Depends::EXCHANGED,
            Term::AfterLoop(id) if self[*id].last.is_none() => inherited | Depends::DATA,
            Term::PerThread(_) => Depends::VARYING | Depends::DATA,
            Term::Mystery(_) | Term::Slot(_) | Term::With { .. } => Depends::MYSTERY,
            _ => inherited,
        }
    }
}

impl Index<TermId> for Terms {
    type Output = Term;

    fn index(&self, id: TermId) -> &Term {
        &self.entry(id).term
    }
}

impl Index<CarriedId> for Terms {
    type Output = Carried;

    fn index(&self, id: CarriedId) -> &Carried {
        &self.carried[id.0 as usize]
    }
}
