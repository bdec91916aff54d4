//! The library calls whose values the executor computes.

use gpulint_model::{Call, Quantity, Type, unqualified};
use gpulint_symbolic::Function;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Operation {
    Min,
    Max,
    Clamp,
    Abs,
    /// With an addend where there is a third argument.
    Multiply,
    Pow,
    OnFloat(Function),
    PopCount,
    LeadingZeros,
    DivideUp,
    /// It gives its first argument, converted to its result's type.
    Convert,
    Swap,
    /// It reads through its pointer.
    Load,
    VectorLoad(u8),
    VectorStore(u8),
    MakeVector,
    Place(Quantity),
    SubGroupCount,
    /// A thread's rank in the group that is its object.
    Rank,
    /// It gives the memory that its object holds.
    Data,
    /// It gives the number of elements in its object.
    Size,
    LocalMemory {
        is_cleared: bool,
    },
    MatrixLoad,
    MatrixStore,
    /// Its first argument holds, or the program ends.
    Assert,
    /// It does nothing that matters, whatever it is given.
    Print,
    /// It reads a number from text.
    Parse,
    /// It stores the address of new memory through its first argument.
    AllocateInto,
    /// It returns new memory, of as many elements as its first argument says.
    Allocate,
    LaunchKernel,
}

pub fn operation(call: &Call) -> Option<Operation> {
    use Operation as Op;
    let (name, count) = (call.short_name(), call.arguments.len());
    let lanes = |prefix: &str| name.strip_prefix(prefix)?.parse().ok();
    if call.object.is_some() {
        return Some(match (name, count) {
            ("leader" | "thread_rank" | "meta_group_rank", 0) => Op::Rank,
            ("get_pointer" | "get_multi_ptr" | "get" | "get_raw" | "get_decorated" | "data", 0) => {
                Op::Data
            }
            ("size" | "numel", 0 | 1) => Op::Size,
            _ => return None,
        });
    }
    Some(match (name, count) {
        ("min" | "umin" | "fmin" | "fminf" | "llmin" | "ullmin", 2) => Op::Min,
        ("max" | "umax" | "fmax" | "fmaxf" | "llmax" | "ullmax", 2) => Op::Max,
        ("clamp", 3) => Op::Clamp,
        ("abs" | "fabs" | "fabsf" | "labs" | "llabs", 1) => Op::Abs,
        ("mul24" | "__mul24" | "__umul24", 2) | ("mad24" | "mad" | "fma" | "fmaf", 3) => {
            Op::Multiply
        }
        ("pow" | "powf", 2) => Op::Pow,
        ("floor" | "floorf", 1) => Op::OnFloat(Function::Floor),
        ("ceil" | "ceilf", 1) => Op::OnFloat(Function::Ceil),
        ("round" | "roundf", 1) => Op::OnFloat(Function::Round),
        ("sqrt" | "sqrtf", 1) => Op::OnFloat(Function::Sqrt),
        ("log2" | "log2f", 1) => Op::OnFloat(Function::Log2),
        ("popcount" | "__popc" | "__popcll", 1) => Op::PopCount,
        ("clz" | "__clz" | "__clzll" | "__builtin_clz", 1) => Op::LeadingZeros,
        ("ceil_div" | "ATenCeilDiv" | "THCCeilDiv", 2)
            if call.library_name().is_some_and(|it| it != "ceil_div") =>
        {
            Op::DivideUp
        }
        ("__builtin_expect", 2)
        | ("move" | "forward" | "raw_pointer_cast" | "__cvta_generic_to_shared", 1)
        | (
            "convert_int" | "convert_uint" | "convert_long" | "convert_ulong" | "convert_float",
            1,
        ) => Op::Convert,
        ("swap", 2) => Op::Swap,
        ("__ldg", 1) => Op::Load,
        (_, 2) if let Some(lanes) = lanes("vload") => Op::VectorLoad(lanes),
        (_, 3) if let Some(lanes) = lanes("vstore") => Op::VectorStore(lanes),
        (_, 2..=4) if name.starts_with("make_") && call.intrinsic.is_some() => Op::MakeVector,
        ("get_sub_group_local_id", 0) => Op::Place(Quantity::Lane),
        ("get_sub_group_id", 0) => Op::Place(Quantity::SubGroupId),
        ("get_sub_group_size" | "get_max_sub_group_size", 0) => Op::Place(Quantity::SubGroupSize),
        ("get_local_linear_id", 0) => Op::Place(Quantity::LocalId),
        ("get_global_linear_id", 0) => Op::Place(Quantity::GlobalId),
        ("get_num_sub_groups", 0) => Op::SubGroupCount,
        ("group_local_memory", _) => Op::LocalMemory { is_cleared: true },
        ("group_local_memory_for_overwrite", _) => Op::LocalMemory { is_cleared: false },
        ("load_matrix_sync", 3..) => Op::MatrixLoad,
        ("store_matrix_sync", 3..) => Op::MatrixStore,
        (
            "assert"
            | "__builtin_assume"
            | "TORCH_CHECK"
            | "TORCH_INTERNAL_ASSERT"
            | "AT_ASSERTM"
            | "AT_ASSERT"
            | "AT_CHECK",
            1..,
        ) => Op::Assert,
        ("printf" | "fprintf" | "puts" | "free" | "cudaFree" | "prefetch", _) => Op::Print,
        (
            "atoi" | "atol" | "atoll" | "stoi" | "stol" | "stoll" | "stoul" | "stoull" | "strtol"
            | "strtoul" | "strtoll" | "strtoull",
            1..,
        ) => Op::Parse,
        (
            "cudaMalloc" | "cudaMallocManaged" | "cudaMallocAsync" | "cudaMallocHost"
            | "cudaHostAlloc",
            2..,
        ) => Op::AllocateInto,
        ("malloc_device" | "malloc_shared" | "malloc_host", 2..) => Op::Allocate,
        ("cudaLaunchKernel" | "cudaLaunchCooperativeKernel", 4..) => Op::LaunchKernel,
        _ => return None,
    })
}

/// What `atoi` and its kin return.
pub fn parsed_type(call: &Call) -> Type {
    let name = call.short_name();
    match name.ends_with('i') {
        true => Type::INT,
        false => Type::Int(gpulint_model::IntType::new(64, !name.contains('u'))),
    }
}

/// Whether a function returns a status. The runs that matter are those in which each succeeds.
pub fn returns_status(call: &Call) -> bool {
    let is_api = |name: &str| {
        let is_of = |api: &&str| {
            name.strip_prefix(*api).is_some_and(|it| it.starts_with(char::is_uppercase))
        };
        ["cuda", "cl"].iter().any(is_of)
            && !name.starts_with("clCreate")
            && !name.contains("ErrorString")
    };
    call.intrinsic.is_some() && call.library_name().is_some_and(is_api)
}

pub fn is_success(name: &str) -> bool {
    matches!(name, "cudaSuccess" | "CL_SUCCESS" | "NULL")
}

pub fn is_atomic_reference(ty: &Type) -> bool {
    ty.library_name().is_some_and(|it| unqualified(it) == "atomic_ref")
}

pub fn is_tensor(ty: &Type) -> bool {
    matches!(ty.library_name(), Some("at::Tensor" | "torch::Tensor"))
}

/// CUB's classes whose methods have barriers, and exchange values through the storage that they
/// are built on.
pub fn is_block_collective(ty: &Type) -> bool {
    matches!(ty.library_name(), Some("cub::BlockReduce" | "cub::BlockScan" | "cub::BlockRadixSort"))
}
