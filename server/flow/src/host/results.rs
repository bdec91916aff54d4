//! What following the host finds.

use super::values::{Allocation, Home};
use crate::dataflow::contents::Contents;
use gpulint_library::Release;
use gpulint_model::{Expr, Extent, Span, Type};
use std::rc::Rc;

#[derive(Default)]
pub struct HostFlow<'a> {
    pub faults: Vec<Fault<'a>>,
    pub kernel_handles: Vec<KernelHandle<'a>>,
    /// The local size of each OpenCL launch that gives one, with its kernel's name if that is known.
    pub group_sizes: Vec<(Extent, Option<&'a str>)>,
}

pub enum Fault<'a> {
    /// A kernel is given, or captures, memory that only the host can reach.
    HostMemoryInKernel {
        at: Span,
        allocation: Rc<Allocation>,
        receiver: Receiver<'a>,
    },
    /// A launch passes the address that a `__device__` function has on the host.
    FunctionInKernel {
        at: Span,
    },
    /// `lost` is where memory was given to a copy of the pointer.
    Unallocated {
        at: Span,
        declared: Span,
        lost: Option<Span>,
    },
    /// A copy is given the address of a pointer or a container, for that of its data.
    AddressOfHolder {
        at: Span,
        is_container: bool,
    },
    /// A launch passes the address that a `__device__` or `__constant__` variable has on the host.
    SymbolInKernel {
        at: Span,
    },
    DeviceMemoryOnHost {
        at: Span,
        allocation: Rc<Allocation>,
    },
    /// `wrong` is the side that the copy's kind contradicts.
    CopyDirection {
        kind: &'a Expr,
        wrong: Rc<Allocation>,
        is_destination: bool,
        right_kind: Option<&'static str>,
    },
    Size {
        size: &'a Expr,
        problem: SizeProblem,
        allocation: Rc<Allocation>,
    },
    WrongRelease {
        at: Span,
        used: Release,
        allocation: Rc<Allocation>,
    },
    /// `allocation` is the release.
    UseAfterFree {
        at: Span,
        allocation: Rc<Allocation>,
    },
    /// A plain copy names a `__device__` or `__constant__` variable.
    CopyOfSymbol {
        at: Span,
        is_destination: bool,
    },
    /// The host touches memory that work started at `pending` may still be using.
    NotWaitedFor {
        at: Span,
        access: HostAccess,
        pending: Span,
        is_buffer: bool,
        allocation: Rc<Allocation>,
    },
    /// The time up to an event is asked for, and nothing has waited for that event.
    TimedEarly {
        at: Span,
        recorded: Span,
    },
    /// A kernel counts on the content of new memory.
    Unwritten {
        at: Span,
        usage: Contents,
        allocation: Rc<Allocation>,
    },
    /// What belongs to one device or context is used by another.
    Foreign {
        at: Span,
        owner: Home,
        user: Home,
        is_memory: bool,
    },
    /// A variable's scope ends while the command at `at` may still be using it.
    OutOfScope {
        at: Span,
        allocation: Rc<Allocation>,
    },
    /// Two commands, on an out-of-order queue or on two queues or streams, use the same memory, and nothing orders them.
    Unordered {
        at: Span,
        earlier: Span,
        queue: Span,
        is_across: bool,
        /// One of the two is on CUDA's default stream.
        has_default: bool,
        allocation: Rc<Allocation>,
    },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum HostAccess {
    Read,
    Write,
    Free,
}

/// What needs device memory, and how it comes by the pointer.
#[derive(Clone, Copy)]
pub enum Receiver<'a> {
    Parameter,
    Capture,
    /// The pointer is stored in the memory that a kernel is given.
    Held,
    Library(&'a str),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SizeProblem {
    /// A copy counts elements of this size.
    CountInCopy(u64),
    /// The allocation counted elements of this size, which the copy shows.
    CountInAllocation(u64),
    /// The allocation has too few bytes for each element, which a bound on their index shows.
    SmallElements {
        given: u64,
        needed: u64,
    },
    SizeOfPointer,
    /// A copy measures each element by one of its parts, as a `float2` by a `float`.
    PartsInCopy {
        given: u64,
        needed: u64,
    },
    /// A fill is given 0 as its size, and a size as its value.
    SwappedWithValue,
    LargerThanAllocation,
}

/// What the host does with one OpenCL kernel object.
#[derive(Default)]
pub struct KernelHandle<'a> {
    /// `None` where the host computes it.
    pub name: Option<&'a str>,
    pub name_span: Span,
    pub arguments: Vec<ArgumentSet>,
    /// The first launch, if every argument that was set before it is in `arguments`.
    pub first_launch: Option<(Span, usize)>,
    /// The global and the local size of each launch, on each axis where both are known.
    pub ranges: Vec<[(u64, Span); 2]>,
    /// The local size of the first launch.
    pub group_size: Option<Extent>,
    /// The arguments whose buffers nothing has written by the first launch, by position in `arguments`.
    pub unwritten: Vec<usize>,
    pub(super) is_escaped: bool,
}

pub struct ArgumentSet {
    pub index: i128,
    pub index_span: Span,
    pub bytes: Option<u64>,
    pub size_span: Span,
    pub value_span: Span,
    /// The value's pointer is null, as for local memory.
    pub is_null: Option<bool>,
    /// The type of the pointer to the value.
    pub pointer: Type,
    /// The value, where it is a buffer that was seen to be created.
    pub buffer: Option<Rc<Allocation>>,
}
