//! The calls whose values can be worked out, beyond what their rows say of their effects.

use crate::index::Index;
use std::sync::LazyLock;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    Min,
    Max,
    Clamp,
    Abs,
    /// With an addend where there is a third argument.
    Multiply,
    Pow,
    Floor,
    Ceil,
    Round,
    RoundToEven,
    Sqrt,
    Log2,
    PopCount,
    LeadingZeros,
    /// The position of the lowest bit that is set, from 1.
    FirstSet,
    ReverseBits,
    DivideUp,
    /// `(otherwise, then, condition)`
    Select,
    /// It gives the bits of its argument as its result's type.
    Reinterpret,
    ConvertLanes,
    MakeTuple,
    /// It gives the part of a tuple that its template's argument numbers.
    Component,
    /// The offset of a range, which the places that are followed leave out too.
    NoOffset,
    EnqueuedSize,
    LaneId,
    /// It gives its first argument back, converted to its result's type.
    Identity,
    Swap,
    /// It gives a container as many elements as its first argument says.
    Resize,
    /// It reads through its pointer.
    Load,
    /// `(pointer, value)`
    Store,
    /// It writes one value through each of its pointers.
    Output,
    /// `(to, from, bytes)`
    Copy,
    /// `(to, byte, bytes)`
    Fill,
    /// With the number of lanes.
    VectorLoad(u8),
    VectorStore(u8),
    /// The same as a method of the vector.
    LoadLanes,
    StoreLanes,
    /// It gives a value that the host has set for the whole launch.
    Setting,
    MakeVector,
    SubGroupCount,
    /// Whether the thread is the first of the group that is its object.
    IsLeader,
    /// A thread's rank in the tile that is its object, and that tile's rank in the group.
    RankInTile,
    RankOfTile,
    /// How many tiles like its object the group has.
    TileCount,
    /// It gives the memory that its object holds.
    Data,
    /// It gives the number of elements in its object, or along one of its dimensions.
    Size,
    /// It allocates local memory, and does not clear it.
    UnclearedLocalMemory,
    MatrixLoad,
    MatrixStore,
    /// `(mask, predicate)`: it gives the mask of the lanes for which that holds.
    Ballot,
    ActiveLanes,
    /// `(.., value, lane)`: every lane gets that lane's value.
    Broadcast,
    /// `(mask, value, bits)`: lanes that differ in those bits swap their values.
    Butterfly,
    /// `(mask, value, distance)`: each lane gets the value of a higher lane, or of a lower.
    ShuffleDown,
    ShuffleUp,
    /// It draws a random number, and so updates the state that it is given.
    Draw,
    /// It sets the state of a generator, which is its last argument.
    Seed,
    /// Its first argument holds, or the program ends.
    Assert,
    /// It changes nothing that it is given.
    Inspect,
    /// `(configuration, kernel, arguments...)`
    LaunchConfigured,
    /// `(width in bytes, height, depth)`
    MakeExtent,
    /// `(pitched pointer, extent)`
    AllocateVolume,
    /// It reads an integer from text.
    Parse {
        bits: u8,
        is_signed: bool,
    },
}

use Operation::*;

/// `.name` is a method of any class, also of one that is not known.
#[rustfmt::skip]
static ROWS: &[(Operation, &str)] = &[
    (Min, "{,std::,sycl::}fmin{,f} thrust::min"),
    (Max, "{,std::,sycl::}fmax{,f} thrust::max"),
    (Clamp, "{,std::,sycl::}clamp"),
    (Abs, "{,std::,sycl::}{abs,fabs,fabsf,labs,llabs}"),
    (Multiply, "{,sycl::}{mul24,mad24,mad} __{,u}mul24 {,std::,sycl::}fma{,f} __fma{,f}_r{n,z,u,d}"),
    (Pow, "{,std::,sycl::}pow{,f}"),
    (Floor, "{,std::,sycl::}floor{,f} __{float,double}2int_rd"),
    (RoundToEven, "{,std::,sycl::}rint{,f} {,std::}{lrint,llrint,nearbyint}{,f} __{float,double}2int_rn"),
    (Round, "{,std::,sycl::}round{,f} {,std::}{l,ll}round{,f}"),
    (Sqrt, "{,std::,sycl::}sqrt{,f}"),
    (Log2, "{,std::,sycl::}log2{,f}"),
    (PopCount, "{,std::,sycl::}popcount __popc{,ll}"),
    (LeadingZeros, "{,sycl::}clz __clz{,ll} __builtin_clz"),
    (FirstSet, "__ffs{,ll}"),
    (ReverseBits, "__brev{,ll}"),
    (Select, "{,sycl::}select"),
    (Reinterpret, "as_{,u}{int,long}"),
    (ConvertLanes, "convert_{,u}{int,long}{2,3,4}"),
    (MakeTuple, "{std,cuda::std,thrust}::make_{pair,tuple}"),
    (Component, "{std,cuda::std,thrust}::get"),
    (NoOffset, "get_global_offset"),
    (EnqueuedSize, "get_enqueued_local_size"),
    (LaneId, "cub::LaneId"),
    (DivideUp, "{cuda,at,cutlass,cute,raft}::ceil_div raft::ceildiv cub::DivideAndRoundUp
        at::cuda::ATenCeilDiv THCCeilDiv"),
    (Identity, "std::{move,forward} thrust::raw_pointer_cast __cvta_generic_to_shared
        convert_{,u}{char,short,int,long}{,_rtz} convert_float __float2{,u}int_rz
        __builtin_assume_aligned sycl::address_space_cast"),
    (Swap, "{,std::}swap"),
    (Load, "__ld{g,ca,cg,cs,lu,cv} cub::ThreadLoad __builtin_nontemporal_load"),
    (Store, "__st{wb,cg,cs,wt} cub::ThreadStore"),
    (Output, "{,std::,sycl::}{frexp,modf,remquo,sincos}{,f} {,sycl::}{fract,lgamma_r}
        sincospi{,f} __sincosf"),
    (Copy, "{,std::,__builtin_}memcpy __pipeline_memcpy_async"),
    (Fill, "{,std::,__builtin_}memset"),
    (VectorLoad(1), "vload_half"),
    (VectorLoad(2), "vload{,_half,a_half}2"),
    (VectorLoad(3), "vload{,_half}3"),
    (VectorLoad(4), "vload{,_half,a_half}4"),
    (VectorLoad(8), "vload{,_half,a_half}8"),
    (VectorLoad(16), "vload{,_half,a_half}16"),
    (VectorStore(1), "vstore_half{,_rte,_rtz,_rtp,_rtn}"),
    (VectorStore(2), "vstore2 vstore{,a}_half2{,_rte,_rtz,_rtp,_rtn}"),
    (VectorStore(3), "vstore3 vstore_half3{,_rte,_rtz,_rtp,_rtn}"),
    (VectorStore(4), "vstore4 vstore{,a}_half4{,_rte,_rtz,_rtp,_rtn}"),
    (VectorStore(8), "vstore8 vstore{,a}_half8{,_rte,_rtz,_rtp,_rtn}"),
    (VectorStore(16), "vstore16 vstore{,a}_half16{,_rte,_rtz,_rtp,_rtn}"),
    (MakeVector, "make_{,u}{char,short,int,long,longlong}{2,3,4} make_{float,double}{2,3,4}"),
    (SubGroupCount, "get_num_sub_groups"),
    (IsLeader, ".leader"),
    (RankInTile, ".thread_rank"),
    (RankOfTile, ".meta_group_rank"),
    (TileCount, ".meta_group_size"),
    (Data, ".{get_pointer,get_multi_ptr,get,get_raw,get_decorated,data,begin}"),
    (Resize, ".{resize,assign}"),
    (Size, ".{size,numel,num_threads}"),
    (UnclearedLocalMemory, "sycl::ext::oneapi::group_local_memory_for_overwrite"),
    (MatrixLoad, "nvcuda::wmma::load_matrix_sync"),
    (MatrixStore, "nvcuda::wmma::store_matrix_sync"),
    (Broadcast, "__shfl_sync sub_group_broadcast"),
    (Ballot, "__ballot_sync"),
    (ActiveLanes, "__activemask"),
    (Butterfly, "__shfl_xor_sync"),
    (ShuffleDown, "__shfl_down_sync"),
    (ShuffleUp, "__shfl_up_sync"),
    (Draw, "curand{,4,_poisson} curand_{uniform,normal,log_normal}{,2,4}{,_double}"),
    (LaunchConfigured, "cudaLaunchKernelEx"),
    (MakeExtent, "make_cudaExtent"),
    (AllocateVolume, "cudaMalloc3D"),
    (Seed, "curand_init"),
    (Assert, "assert __builtin_assume TORCH_{CHECK,INTERNAL_ASSERT} AT_{ASSERT,ASSERTM,CHECK}"),
    (Inspect, "{,std::}{printf,fprintf,puts,free} cudaFree prefetch __builtin_prefetch
        __is{Global,Shared,Constant,Local} sycl::ext::oneapi::experimental::printf"),
    (Parse { bits: 32, is_signed: true }, "{,std::}atoi std::stoi"),
    (Parse { bits: 64, is_signed: true }, "{,std::}{atol,atoll,strtol,strtoll} std::sto{l,ll}"),
    (Parse { bits: 64, is_signed: false }, "{,std::}strto{ul,ull} std::sto{ul,ull}"),
];

/// By a function's qualified name, or by a method's with a dot before it.
pub fn operation(name: &str) -> Option<Operation> {
    static INDEX: LazyLock<Index<(Operation, &str)>> =
        LazyLock::new(|| Index::new(ROWS.iter(), |row| row.1));
    INDEX.exact(name).map(|row| row.0)
}
