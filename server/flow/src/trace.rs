//! What a symbolic run leaves: a function reduced to what it does to memory and to other threads.

use crate::symbols::{Carried, Input, Path, Root, Symbol};
use gpulint_model::{AddressSpace, FunctionId, Geometry, Scope, Span, VariableId, identifiers};
use gpulint_symbolic::{Op, TRUE, Term, TermId, Terms};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};
use smol_str::SmolStr;
use std::ops::Range;

#[derive(Debug, Default)]
pub struct Trace {
    pub terms: Terms<Symbol>,
    /// In program order. A loop's body follows its `Loop` event.
    pub events: Vec<Event>,
    pub regions: Vec<Region>,
    pub inputs: Vec<Input>,
    pub loops: Vec<TracedLoop>,
    pub carried: Vec<Carried>,
    pub conditions: Vec<Condition>,
    pub sites: Vec<Site>,
    pub obstacles: Vec<Obstacle>,
    /// Where the unknown results of shuffles come from.
    pub shuffles: Vec<Shuffle>,
    /// What the kernel asks of its place in the grid.
    pub asked: Vec<Geometry>,
    /// Where each of those was asked for.
    pub indices: FxHashMap<TermId, Span>,
    /// Where a sum, a product or a conversion on the host was computed.
    pub origins: FxHashMap<TermId, Span>,
    /// The first variable that held a term, and where it got it.
    pub holders: FxHashMap<TermId, (VariableId, Span)>,
}

identifiers! { Trace:
    EventId => events: Event,
    RegionId => regions: Region,
    InputId => inputs: Input,
    LoopId => loops: TracedLoop,
    CarriedId => carried: Carried,
    ConditionId => conditions: Condition,
    SiteId => sites: Site,
    ObstacleId => obstacles: Obstacle,
}

/// An array, a variable in local memory, or what a pointer argument points at.
#[derive(Debug, Default)]
pub struct Region {
    pub name: SmolStr,
    pub span: Span,
    pub space: AddressSpace,
    /// Where the kernel declares its size.
    pub bytes: Option<u64>,
    /// Where it declares its length by macros that its host may define.
    pub length: Option<TermId>,
    pub element_bytes: u64,
    /// The lengths of its dimensions, the outermost first, where they are known.
    pub lengths: Vec<u64>,
    /// How a launch gives it.
    pub path: Option<Path>,
    /// It holds plain numbers in local memory or in a thread's own array, which nothing clears.
    pub starts_as_garbage: bool,
    /// The source gives its content, which is therefore not arbitrary.
    pub is_initialised: bool,
    /// The `__constant__` variable that it is.
    pub constant: Option<VariableId>,
    /// It is indexed as a type whose size is not known.
    pub has_assumed_layout: bool,
    /// It only gives bounds to a variable, and what is read from it is not known.
    pub is_overlay: bool,
    /// It is the overlay for this dimension of an accessor.
    pub dimension: Option<usize>,
    /// Every value that is written to it.
    pub stored: Vec<TermId>,
    /// The regions that a pointer may lead to in its place, as `b` in `flag ? a : b`.
    pub alternatives: Vec<RegionId>,
}

/// A pointer is a number: each region starts at a base of its own.
const BASE_BITS: u32 = 44;

impl RegionId {
    /// Far enough from its neighbours for any index, a negative one too.
    pub fn base(self) -> i64 {
        (i64::from(self.0) + 1) << BASE_BITS
    }

    /// The region that an address lies in or next to, and the offset from its base.
    pub fn split(address: i64) -> Option<(Self, i64)> {
        let nearest = address.checked_add(1 << (BASE_BITS - 1))? >> BASE_BITS;
        let region = Self(u32::try_from(nearest - 1).ok()?);
        Some((region, address - region.base()))
    }
}

#[derive(Debug)]
pub struct Event {
    pub kind: EventKind,
    pub span: Span,
    /// The innermost of the conditions under which it happens.
    pub condition: Option<ConditionId>,
    pub site: Option<SiteId>,
}

#[derive(Clone, Copy, Debug, Hash)]
pub enum EventKind {
    Access(Access),
    Sync(Sync),
    /// The thread's earlier writes become visible before its later ones.
    Fence,
    /// The launch fails, as on a failed `assert`.
    Abort,
    Obstacle(ObstacleId),
    Loop(LoopId),
}

/// Code that is not followed.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Obstacle {
    /// With no name, it is through a pointer or a table of methods, or to one of several overloads.
    Call {
        callee: Option<SmolStr>,
        may_synchronise: bool,
    },
    /// A recursive call, or one past the limits on the size of a trace.
    TooLarge {
        callee: SmolStr,
        is_recursive: bool,
        may_synchronise: bool,
    },
    /// A library's function is given local memory.
    LibraryAccess {
        callee: SmolStr,
        region: RegionId,
    },
    /// A name that stands alone as a statement, as a macro that was not read does.
    UnknownStatement(SmolStr),
    Damaged,
    Goto,
    Assembly {
        may_synchronise: bool,
    },
    /// A write through a pointer that may lead anywhere.
    StrayWrite,
}

#[derive(Clone, Copy, Debug, Hash)]
pub struct Access {
    pub kind: AccessKind,
    /// The first of those that the address may lie in.
    pub region: RegionId,
    pub address: TermId,
    pub bytes: u64,
    /// What is read or written. An atomic operation has one where it replaces the old value.
    pub value: Option<TermId>,
    /// What an atomic update combines with the old value.
    pub operand: Option<TermId>,
    pub is_volatile: bool,
    /// What its address has to be a multiple of.
    pub alignment: u64,
    pub column: Option<Column>,
}

/// The last index in `array[row][column]` or `record.member[column]`.
#[derive(Clone, Copy, Debug, Hash)]
pub struct Column {
    pub index: TermId,
    pub length: u64,
    /// Another member follows this one, so no allocation can have made it longer.
    pub is_enclosed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AccessKind {
    Read,
    Write,
    /// `+=` and its kin: a read and then a write. `value` is the other operand.
    Update,
    Atomic,
}

#[derive(Clone, Copy, Debug, Hash)]
pub struct Sync {
    pub scope: Scope,
    /// A barrier, and not only an operation that all must call.
    pub is_barrier: bool,
    pub fences_local: bool,
    pub fences_global: bool,
    /// The lanes that a CUDA warp operation names.
    pub mask: Option<TermId>,
    /// The bits in which a butterfly shuffle's two lanes differ.
    pub partner: Option<TermId>,
}

/// Each lane gets `value` from the lane `own op by` of its warp.
#[derive(Clone, Copy, Debug, Hash)]
pub struct Shuffle {
    pub event: EventId,
    pub result: TermId,
    pub value: TermId,
    pub op: Op,
    pub by: TermId,
}

#[derive(Debug)]
pub struct TracedLoop {
    /// The events of its condition, its body and its step.
    pub events: Range<usize>,
    /// The condition under which it is reached.
    pub entry: Option<ConditionId>,
    /// Whether a thread goes on to another iteration.
    pub goes_on: TermId,
    /// What can end it: its condition first, and then any jumps.
    pub exits: Vec<Test>,
    pub tests_first: bool,
    /// Whether a thread ended, by returning from the kernel inside it.
    pub ended: Option<CarriedId>,
}

/// One of the nested conditions that lead to an event.
#[derive(Debug)]
pub struct Condition {
    pub outer: Option<ConditionId>,
    pub test: Test,
    /// This condition and all the outer ones.
    pub guard: TermId,
}

/// What a thread has to pass to go on.
#[derive(Clone, Copy, Debug)]
pub struct Test {
    pub passes: TermId,
    pub cause: Cause,
    /// The condition, or the statement that leaves.
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cause {
    Branch,
    LoopCondition,
    /// The thread has not left this loop in an earlier iteration.
    Iteration(LoopId),
    Break,
    Continue,
    Goto,
    /// From the kernel, which ends the thread.
    KernelReturn,
    HelperReturn,
}

/// One of the nested statements and calls that an event stands in.
#[derive(Debug)]
pub struct Site {
    pub outer: Option<SiteId>,
    pub span: Span,
    pub function: FunctionId,
    pub kind: SiteKind,
}

#[derive(Clone, Copy, Debug)]
pub enum SiteKind {
    /// A statement of a block, before which another could be put.
    Statement {
        condition: Option<ConditionId>,
        within: Option<LoopId>,
    },
    Call(FunctionId),
}

impl Trace {
    /// The region and the offset of an address that is the same in every run.
    pub fn fixed_place(&self, address: TermId) -> Option<(RegionId, i64)> {
        let (mut base, mut offset) = (address, 0i64);
        while let Term::Binary(Op::Add, _, rest, step) = self.terms[base] {
            (base, offset) = (rest, offset.checked_add(self.terms.as_constant(step)?)?);
        }
        match self.terms.as_symbol(base)? {
            &Symbol::Base(region) => Some((region, offset)),
            _ => None,
        }
    }

    /// How a launch names what lies at an address in a `__constant__` variable.
    pub fn constant_path(&self, address: TermId) -> Option<Path> {
        let (region, offset) = self.fixed_place(address)?;
        Some(Path::new(Root::Device(self[region].constant?)).at_offset(offset))
    }

    pub fn events(&self) -> impl Iterator<Item = (EventId, &Event)> {
        (0..).map(EventId).zip(&self.events)
    }

    pub fn accesses(&self) -> impl Iterator<Item = (EventId, &Access)> {
        self.events().filter_map(|(id, event)| Some((id, event.access()?)))
    }

    /// All that an access may lie in.
    pub fn regions_of(&self, access: &Access) -> impl Iterator<Item = RegionId> {
        std::iter::once(access.region).chain(self[access.region].alternatives.iter().copied())
    }

    pub fn guard(&self, condition: Option<ConditionId>) -> TermId {
        condition.map_or(TRUE, |condition| self[condition].guard)
    }

    pub fn guard_of(&self, event: EventId) -> TermId {
        self.guard(self[event].condition)
    }

    /// The innermost first.
    pub fn conditions(&self, innermost: Option<ConditionId>) -> impl Iterator<Item = &Condition> {
        std::iter::successors(innermost.map(|it| &self[it]), |it| {
            it.outer.map(|outer| &self[outer])
        })
    }

    /// Every test on the way to a condition, with a loop's exits in place of its iteration.
    pub fn tests(&self, innermost: Option<ConditionId>) -> impl Iterator<Item = &Test> {
        self.conditions(innermost).flat_map(|condition| match condition.test.cause {
            Cause::Iteration(id) => &self[id].exits[..],
            _ => std::slice::from_ref(&condition.test),
        })
    }

    /// The innermost first.
    pub fn sites(&self, event: EventId) -> impl Iterator<Item = SiteId> {
        std::iter::successors(self[event].site, |&site| self[site].outer)
    }

    /// What a symbol's value is computed from, also around a loop.
    pub fn behind(&self, symbol: &Symbol) -> SmallVec<[TermId; 4]> {
        match *symbol {
            Symbol::Load(load) => smallvec![load.address],
            Symbol::Computed { operands, .. } => SmallVec::from_slice(&operands),
            Symbol::Broadcast { value, lane } => smallvec![value, lane],
            Symbol::Ballot(votes) => smallvec![votes],
            Symbol::With { whole, value, .. } => smallvec![whole, value],
            Symbol::Carried(id) => smallvec![self[id].initial, self[id].next],
            Symbol::AfterLoop(id) => {
                let Carried { of, initial, next, last } = self[id];
                smallvec![initial, next, last, self[of].goes_on]
            }
            Symbol::Iterating(id) => smallvec![self[id].goes_on],
            _ => smallvec![],
        }
    }

    /// The terms themselves and all that they are computed from.
    pub fn cone(&self, roots: impl IntoIterator<Item = TermId>) -> Vec<TermId> {
        self.terms.cone_through(roots, |symbol| self.behind(symbol))
    }

    /// What decides whether an event happens, and where.
    pub fn control_of(&self, event: EventId) -> impl Iterator<Item = TermId> + use<> {
        let own = match self[event].kind {
            EventKind::Access(access) => [Some(access.address), access.column.map(|it| it.index)],
            EventKind::Sync(sync) => [sync.mask, sync.partner],
            _ => [None; 2],
        };
        own.into_iter().flatten().chain([self.guard_of(event)])
    }
}

impl TracedLoop {
    /// The event that starts it.
    pub fn event(&self) -> EventId {
        EventId(self.events.start.saturating_sub(1) as u32)
    }
}

impl Obstacle {
    /// Whether it may hold a barrier, or make threads wait for each other in another way.
    pub fn may_synchronise(&self) -> bool {
        match self {
            Self::Call { may_synchronise, .. }
            | Self::TooLarge { may_synchronise, .. }
            | Self::Assembly { may_synchronise } => *may_synchronise,
            Self::StrayWrite => false,
            _ => true,
        }
    }
}

impl Sync {
    /// A matrix operation or a shuffle, with no mask to check.
    pub const WARP_OPERATION: Self = Self { is_barrier: false, ..Self::barrier(Scope::SubGroup) };

    pub const fn barrier(scope: Scope) -> Self {
        Self {
            scope,
            is_barrier: true,
            fences_local: true,
            fences_global: true,
            mask: None,
            partner: None,
        }
    }
}

impl EventId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl Event {
    pub fn access(&self) -> Option<&Access> {
        match &self.kind {
            EventKind::Access(access) => Some(access),
            _ => None,
        }
    }
}

impl Access {
    /// Whether it sets the content, whatever that was.
    pub fn replaces(&self) -> bool {
        self.kind == AccessKind::Write || self.kind == AccessKind::Atomic && self.value.is_some()
    }
}

impl AccessKind {
    pub fn writes(self) -> bool {
        self != Self::Read
    }
}
