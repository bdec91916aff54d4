//! What a call does.

use crate::Operation;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// The name is known and its effects are not: it may hold a barrier.
    Unknown,
    /// Its result depends on its arguments alone, and it touches no memory.
    Pure,
    /// Pure, and the result can be worked out.
    Computes(Operation),
    /// It makes no thread wait for another. It may use what its arguments or its object refer to.
    Inert,
    /// It says where the thread is, on an axis or on all of them flattened.
    Position {
        quantity: Quantity,
        is_linear: bool,
    },
    Exit,
    Fence,
    Atomic(AtomicKind),
    /// Without a scope, it is that of the object or else of the first argument.
    Barrier(Option<Scope>, Fences),
    Collective {
        scope: Option<Scope>,
        is_uniform: bool,
    },
    /// It allocates the group's local memory for its template argument.
    LocalMemory,
    /// The compiler keeps the call of its argument only for some architectures.
    Chooses(Choice),
    /// It starts a SYCL kernel.
    Submit(Submission),
    /// It is inert, and matters to what the host does with memory and queues.
    Host(Host),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Quantity {
    LocalId,
    GlobalId,
    GroupId,
    GroupSize,
    GroupCount,
    GlobalSize,
    /// The thread's place in its sub-group.
    Lane,
    SubGroupId,
    SubGroupSize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Scope {
    /// A warp, a wave or a tile.
    SubGroup,
    /// A block or a work-group.
    Group,
    /// A grid or a cluster.
    Grid,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AtomicKind {
    Load,
    Store,
    /// Also a compare-and-swap.
    Exchange,
    /// It combines its operand with the old value.
    Update,
}

/// The memory that a barrier orders.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fences {
    All,
    /// What its first argument names, if it has one: see [`crate::fenced_by`].
    Argument,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Submission {
    Single,
    Range,
    /// The kernel runs once for each work-group.
    Hierarchical,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Choice {
    /// Those that its template arguments name.
    Listed,
    /// Those before, after or between them.
    Ordered,
    /// Those that no earlier call in the chain chose.
    Rest,
}

/// What a call waits for, of the work that was started before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wait {
    No,
    /// It may make later work on the device wait. The host goes on.
    Device,
    /// It may return only once that work has ended, or tell that it has.
    Host,
}

/// Numbers are the positions of arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Host {
    Allocates(Allocator),
    Frees(Release),
    /// The host itself reads and writes this memory.
    Accesses {
        writes: &'static [usize],
        reads: &'static [usize],
    },
    /// Its arrays have to be on the device. In BLAS, each is followed by its stride.
    Computes {
        is_blas: bool,
    },
    /// `(destination, source, bytes, kind[, stream])`
    Copies,
    /// `(destination, pitch, source, pitch, width, height, kind)`
    CopiesRows,
    CopiesSymbol {
        symbol: usize,
        other: usize,
    },
    /// It takes a device's variable as its second argument.
    FindsSymbol,
    /// `(destination, byte, bytes)`
    Fills,
    /// It lets a device reach the host memory that it is given.
    Maps,
    /// It lengthens the life of the memory that it is given.
    Retains,
    /// It gives the raw pointer in its argument.
    Unwraps,
    /// It gives a structure that holds the pointer in its argument.
    Wraps,
    /// It gives an owner of new memory on the heap.
    MakesOwner,
    /// It gives the address of its object's elements.
    Data,
    /// It gives one of its object's elements.
    Element,
    /// A smart pointer gives up what it owns.
    Disowns,
    Appends,
    Swaps,
    SelectsDevice,
    CreatesContext,
    CreatesStream,
    RecordsEvent,
    /// The host waits for the work that an event was recorded after.
    AwaitsEvent,
    /// `(&milliseconds, start, end)`: it fails unless both have finished.
    TimesEvents,
    /// `(stream, event)`: that stream's later work does.
    FollowsEvent,
    /// It starts to capture a graph, or launches one: commands then run where they are not written.
    Replays,
    /// It waits for its object, or else for its first argument.
    Awaits,
    /// `(kernel, grid, block, arguments, bytes, stream)`
    Launches,
    /// It gives the error of an earlier launch.
    LastError,
    CreatesBuffer,
    /// Between an OpenCL buffer and the host. The buffer is the first argument after the queue.
    TransfersBuffer {
        is_read: bool,
    },
    /// The same for a rectangle or an image, with the argument that has the host's memory.
    TransfersRegion {
        is_read: bool,
        host: usize,
    },
    /// It gives a pointer to an OpenCL buffer's content, and may not wait for that.
    MapsBuffer,
    /// It takes that pointer back.
    UnmapsBuffer,
    CreatesKernel,
    SetsArgument,
    /// It stands for local memory as a kernel's argument.
    LocalArgument,
    EnqueuesKernel,
    /// It neither keeps nor changes what it is given.
    Inspects,
    /// It runs a SYCL command group.
    SubmitsGroup,
    /// A SYCL copy or fill, whose count is its third argument.
    Transfers {
        source: Option<usize>,
        destination: usize,
        counts_bytes: bool,
    },
    /// A SYCL command that runs its lambda on the host.
    RunsOnHost,
    DependsOn,
    Reduction,
    /// It gives an accessor of its SYCL buffer.
    Accessor {
        is_for_host: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Allocator {
    pub place: Place,
    pub release: Release,
    /// The argument that has the size, where one alone does.
    pub size: Option<usize>,
    /// It stores the pointer through its first argument, and does not return it.
    pub is_indirect: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Host,
    Pinned,
    Managed,
    Device,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Release {
    Free,
    Delete,
    DeleteArray,
    CudaFree,
    CudaFreeHost,
    SyclFree,
    MemObject,
}

impl Release {
    pub fn name(self) -> &'static str {
        match self {
            Self::Free => "free",
            Self::Delete => "delete",
            Self::DeleteArray => "delete[]",
            Self::CudaFree => "cudaFree",
            Self::CudaFreeHost => "cudaFreeHost",
            Self::SyclFree => "sycl::free",
            Self::MemObject => "clReleaseMemObject",
        }
    }

    pub fn is_for_gpu(self) -> bool {
        !matches!(self, Self::Free | Self::Delete | Self::DeleteArray)
    }
}
