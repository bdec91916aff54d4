//! A kernel, reduced to what its threads do to memory and to each other.

use super::terms::{TermId, Terms};
use gpulint_model::identifiers;
use gpulint_model::{AddressSpace, FunctionId, Scope, Span, VariableId};
use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;
use std::ops::Range;

#[derive(Debug)]
pub struct Trace {
    pub kernel: FunctionId,
    pub terms: Terms,
    /// In program order. A loop's body follows its `Loop` event.
    pub events: Vec<Event>,
    pub regions: Vec<Region>,
    pub loops: Vec<TracedLoop>,
    pub conditions: Vec<Condition>,
    pub sites: Vec<Site>,
    /// It writes through a pointer that may lead anywhere.
    pub has_stray_write: bool,
    /// The tests that a thread has not returned from the kernel.
    pub stays: FxHashSet<TermId>,
    /// Where a thread's index was asked for, or a number computed.
    pub origins: FxHashMap<TermId, Span>,
    /// The first variable that held a term, and where it got it.
    pub holders: FxHashMap<TermId, (VariableId, Span)>,
}

identifiers! { Trace:
    EventId => events: Event,
    RegionId => regions: Region,
    LoopId => loops: TracedLoop,
    ConditionId => conditions: Condition,
    SiteId => sites: Site,
}

/// An array, a variable in local memory, or what a pointer argument points at.
#[derive(Debug)]
pub struct Region {
    pub name: SmolStr,
    pub span: Span,
    pub space: AddressSpace,
    pub bytes: Option<u64>,
    pub element_bytes: u64,
    /// The lengths of its dimensions, the outermost first, where they are known.
    pub lengths: Vec<u64>,
    /// The kernel's parameter that points at its start.
    pub parameter: Option<u32>,
    /// It holds plain numbers in local memory, which nothing clears.
    pub starts_as_garbage: bool,
    /// The size of the allocation that a SYCL kernel captures.
    pub allocated_bytes: Option<u64>,
    /// It is indexed as an array of a type whose size is not known.
    pub has_assumed_stride: bool,
}

impl Region {
    /// Local memory whose size the kernel does not declare.
    pub fn is_unsized_local(&self) -> bool {
        self.space == AddressSpace::Local && self.bytes.is_none() && self.lengths.is_empty()
    }
}

impl RegionId {
    const BASE_BITS: u32 = 44;

    /// Far enough from its neighbours for any index, a negative one too.
    pub fn base(self) -> i64 {
        (i64::from(self.0) + 1) << Self::BASE_BITS
    }

    /// The region that an address lies in or next to, and the offset from its base.
    pub fn split(address: i64) -> Option<(Self, i64)> {
        let nearest = address.checked_add(1 << (Self::BASE_BITS - 1))? >> Self::BASE_BITS;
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
    /// Code that is not understood. It may hold a barrier, and may write all of local memory.
    Opaque,
    /// A pointer is given to code that is not followed.
    Escape(RegionId),
    Loop(LoopId),
}

#[derive(Clone, Copy, Debug, Hash)]
pub struct Access {
    pub kind: AccessKind,
    pub region: RegionId,
    pub address: TermId,
    pub bytes: u64,
    /// What is written. An atomic operation has one where it may replace the old value.
    pub value: Option<TermId>,
    pub is_volatile: bool,
    /// What its address has to be a multiple of.
    pub alignment: u64,
    /// In `array[row][column]`, with a row that is no constant: the column, and the row's length.
    pub column: Option<(TermId, u64)>,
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

#[derive(Debug)]
pub struct TracedLoop {
    /// The events of its condition, its body and its step.
    pub events: Range<usize>,
    /// The condition under which it is reached.
    pub entry: Option<ConditionId>,
    /// Whether the condition ends it for a thread.
    pub fails: TermId,
    /// What can end it: its condition, a `break`, a `return`.
    pub exits: Vec<Exit>,
}

/// One of the nested conditions that lead to an event.
#[derive(Debug)]
pub struct Condition {
    pub outer: Option<ConditionId>,
    pub test: Exit,
    /// This condition and all the outer ones.
    pub guard: TermId,
}

/// A test that a thread has to pass to go on.
#[derive(Clone, Copy, Debug)]
pub struct Exit {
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
    pub fn events(&self) -> impl Iterator<Item = (EventId, &Event)> {
        (0..).map(EventId).zip(&self.events)
    }

    pub fn accesses(&self) -> impl Iterator<Item = (EventId, &Access)> {
        self.events().filter_map(|(id, event)| Some((id, event.access()?)))
    }

    pub fn guard(&self, condition: Option<ConditionId>) -> TermId {
        condition.map_or(Terms::TRUE, |condition| self[condition].guard)
    }

    /// The innermost first.
    pub fn conditions(&self, innermost: Option<ConditionId>) -> impl Iterator<Item = &Condition> {
        std::iter::successors(innermost.map(|it| &self[it]), |it| {
            it.outer.map(|outer| &self[outer])
        })
    }

    /// Every test on the way to a condition, with a loop's exits in place of its iteration.
    pub fn tests(&self, innermost: Option<ConditionId>) -> impl Iterator<Item = &Exit> {
        self.conditions(innermost).flat_map(|condition| match condition.test.cause {
            Cause::Iteration(id) => &self[id].exits[..],
            _ => std::slice::from_ref(&condition.test),
        })
    }

    /// The innermost first.
    pub fn sites(&self, event: EventId) -> impl Iterator<Item = SiteId> {
        std::iter::successors(self[event].site, |&site| self[site].outer)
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

impl Event {
    pub fn access(&self) -> Option<&Access> {
        match &self.kind {
            EventKind::Access(access) => Some(access),
            _ => None,
        }
    }
}

impl AccessKind {
    pub fn writes(self) -> bool {
        self != Self::Read
    }
}
