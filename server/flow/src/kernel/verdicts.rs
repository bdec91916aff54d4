//! What the questions about a kernel end as. None of it holds a place in the text, so an edit
//! elsewhere leaves it valid.

use super::binding::Execution;
use crate::trace::{ConditionId, EventId, LoopId, RegionId};
use gpulint_symbolic::{Int, TermId, Variable};
use smallvec::SmallVec;

/// With no fault and no doubt, the verdict is that no fault was found.
#[derive(Default)]
pub struct Verdicts {
    pub faults: Vec<Shown>,
    /// Faults that need particular values, which no caller in sight passes.
    pub preconditions: Vec<Shown>,
    pub doubts: Vec<Doubt>,
    /// What is slow, and no fault.
    pub patterns: Vec<(EventId, super::Pattern)>,
    /// The operations that they took.
    pub work: usize,
}

/// A fault with the execution that shows it.
pub struct Shown {
    pub fault: Fault,
    pub execution: Execution,
    /// The unknowns that it rests on.
    pub variables: Vec<Variable>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Thread {
    pub group: [i64; 3],
    pub local: [i64; 3],
}

#[derive(Clone, Debug)]
pub struct Fault {
    pub event: EventId,
    pub kind: FaultKind,
    /// For a race, that of the earlier access first.
    pub threads: SmallVec<[Thread; 2]>,
}

#[derive(Clone, Copy, Debug)]
pub enum FaultKind {
    Race(Conflict),
    /// The offset is from the region's base.
    Overrun {
        region: RegionId,
        offset: i64,
    },
    PastRow {
        column: i64,
    },
    /// The first thread gets there, and the second fails a test. That is the condition's own, or
    /// one of the exits of the loop whose iteration the condition is.
    Divergence {
        condition: ConditionId,
        exit: Option<usize>,
    },
    /// The thread never advances what the loop around the barrier tests, and another does.
    Stall {
        condition: ConditionId,
        advancing: Thread,
    },
    /// A reduction takes a value from this thread, which has returned.
    Absentee {
        thread: Thread,
    },
    /// A tree reduction halves this odd stride.
    OddStride {
        region: RegionId,
        stride: i64,
    },
    /// The thread stores what it has of a sum that this shuffle gives to the first lane alone.
    PartialSum {
        shuffle: EventId,
    },
    /// The tested index grows by `step` with each group, and so is never `missed`.
    Misspaced {
        index: TermId,
        axis: usize,
        step: i64,
        missed: i64,
    },
    /// The call's mask leaves out a lane that makes it.
    NotInMask,
    Misaligned {
        offset: i64,
    },
    /// `value` is the result that was meant.
    Overflow {
        term: TermId,
        int: Int,
        value: i128,
    },
    /// The thread, which the grid is too small to have, would write at this offset.
    Uncovered {
        axis: usize,
        offset: i64,
        cause: Shortfall,
    },
    /// The thread is past the count that the grid was rounded up from.
    Overhang {
        axis: usize,
        count: i64,
    },
    /// The same where only the kernel's own test shows the count. The access stands outside that
    /// test, or the test lets the count itself pass.
    PastOwnTest {
        axis: usize,
        count: i64,
        test: ConditionId,
        is_inclusive: bool,
    },
    /// The same where each group stands for `tile` elements or rows, of `step` bytes each.
    PartialTile {
        axis: usize,
        count: i64,
        tile: i64,
        step: i64,
    },
    /// Local memory is used before it is written, or after writes that only some data leads to.
    Unwritten {
        skipped: Option<EventId>,
    },
    /// The same for one element, whose content a later event stores in a buffer.
    Garbage {
        offset: i64,
        stored: EventId,
    },
    /// A group announces by an atomic that its write is done, before others can see the write.
    EarlySignal {
        signal: EventId,
        read: EventId,
        lacks_fence: bool,
    },
}

/// Two accesses that nothing orders. The fault's event is the later one.
#[derive(Clone, Copy, Debug)]
pub struct Conflict {
    pub earlier: EventId,
    pub region: RegionId,
    pub offset: i64,
    /// The loop whose earlier iteration holds the first access.
    pub across: Option<LoopId>,
    /// A barrier between them whose flags leave this memory out.
    pub weak_barrier: Option<EventId>,
    pub distance: Distance,
}

/// Why a launch has too few threads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shortfall {
    ShortGrid,
    CappedGrid,
    CappedGroup,
}

/// How far apart two threads are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Distance {
    SameThread,
    SameWarp,
    SameGroup,
    OtherGroup,
}

/// Why a question was given up, and where. `None` is the kernel as a whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Doubt {
    pub event: Option<EventId>,
    pub reason: Reason,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    /// The event is an obstacle.
    Obstacle,
    IndexFromData,
    IndexNotFollowed,
    /// Whether threads get to the event rests on data, or on a value that is not followed.
    ConditionNotFollowed,
    MaskNotFollowed,
    /// Threads store to one place, and whether their values differ is not known.
    ValueNotFollowed,
    /// Threads may wait for each other through atomic or volatile accesses.
    Signalling,
    /// It goes wrong for the values tried, and the right ones are not in sight.
    HiddenValue,
    LongLoop,
    NotReached,
    TooLong,
    NoSuitableSize,
    /// No values were found with which the launch is reached and succeeds.
    NoLaunch,
}

impl Fault {
    /// The other access of a race.
    pub fn earlier(&self) -> Option<EventId> {
        if let FaultKind::Race(conflict) = self.kind { Some(conflict.earlier) } else { None }
    }

    pub fn events(&self) -> impl Iterator<Item = EventId> + use<> {
        self.earlier().into_iter().chain([self.event])
    }

    /// The same, or a race of the same later access, whose partner depends on the values.
    pub fn is_akin(&self, other: &Self) -> bool {
        self.is_same(other)
            || self.event == other.event && self.earlier().is_some() && other.earlier().is_some()
    }

    /// Whether the two are one fault in the code, seen in different executions.
    pub fn is_same(&self, other: &Self) -> bool {
        let is_same_pair = (self.earlier(), self.event) == (other.earlier(), other.event);
        is_same_pair && std::mem::discriminant(&self.kind) == std::mem::discriminant(&other.kind)
    }
}

impl Doubt {
    pub fn at(event: EventId, reason: Reason) -> Self {
        Self { event: Some(event), reason }
    }
}
