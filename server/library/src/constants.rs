//! The libraries' constants and variables, and the names of OpenCL C's optional features.

use crate::Quantity;
use gpulint_base::Language;

pub const GENERIC_POINTERS: &str = "__opencl_c_generic_address_space";
pub const GLOBAL_VARIABLES: &str = "__opencl_c_program_scope_global_variables";
pub const DEVICE_ENQUEUE: &str = "__opencl_c_device_enqueue";
pub const PIPES: &str = "__opencl_c_pipes";
pub const IMAGES: &[&str] = &["__opencl_c_images"];
pub const IMAGE_3D_WRITES: &[&str] = &["cl_khr_3d_image_writes", "__opencl_c_3d_image_writes"];
pub const SUB_GROUPS: &[&str] = &["cl_khr_subgroups", "__opencl_c_subgroups", "cl_intel_subgroups"];

/// A device's property that is the same on every device that CUDA and HIP support.
pub fn fixed_field(class: &str, field: &str) -> Option<i64> {
    matches!((class, field), ("cudaDeviceProp" | "hipDeviceProp_t", "maxThreadsPerBlock"))
        .then_some(1024)
}

/// The constants, properties and fields through which a program asks a device for a limit.
pub mod queries {
    pub const GROUP_SIZE: &[&str] = &[
        "max_work_group_size",
        "work_group_size",
        "CL_DEVICE_MAX_WORK_GROUP_SIZE",
        "CL_DEVICE_MAX_WORK_ITEM_SIZES",
        "CL_KERNEL_WORK_GROUP_SIZE",
    ];
    pub const LOCAL_MEMORY: &[&str] = &[
        "local_mem_size",
        "sharedMemPerBlockOptin",
        "sharedMemPerMultiprocessor",
        "cudaDevAttrMaxSharedMemoryPerBlockOptin",
    ];
    pub const PEER_ACCESS: &[&str] = &["cudaDeviceEnablePeerAccess", "cudaMemPoolSetAccess"];
    pub const SUB_GROUP_SIZES: &[&str] = &["sub_group_sizes"];
    /// Whether kernels can reach any memory of the host.
    pub const SYSTEM_MEMORY: &[&str] = &[
        "pageableMemoryAccess",
        "pageableMemoryAccessUsesHostPageTables",
        "cudaDevAttrPageableMemoryAccess",
        "cudaDevAttrPageableMemoryAccessUsesHostPageTables",
        "usm_system_allocations",
    ];
}

/// The bits of OpenCL's `CLK_LOCAL_MEM_FENCE` and `CLK_GLOBAL_MEM_FENCE`.
pub const LOCAL_FENCE: i128 = 1;
pub const GLOBAL_FENCE: i128 = 2;

/// SYCL's `fence_space`, as those bits. icpx orders only the space that is named.
pub fn fenced_by(space: &str) -> Option<i128> {
    match space.rsplit_once("fence_space::")?.1 {
        "local_space" => Some(LOCAL_FENCE),
        "global_space" => Some(GLOBAL_FENCE),
        _ => None,
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Value {
    /// With the name of its type.
    Constant(&'static str, Option<i128>),
    Position(&'static str, Quantity),
    /// One of C++'s standard streams, which only the host has.
    Stream,
    /// What a SYCL queue may be built with, and whether that makes it run in order.
    QueueOption {
        is_in_order: bool,
    },
}

pub fn value(language: Language, name: &str) -> Option<Value> {
    use Value::{Constant, Position};
    Some(match (language.dialect(), name) {
        (Language::Cuda, "threadIdx") => Position("dim3", Quantity::LocalId),
        (Language::Cuda, "blockIdx") => Position("dim3", Quantity::GroupId),
        (Language::Cuda, "blockDim") => Position("dim3", Quantity::GroupSize),
        (Language::Cuda, "gridDim") => Position("dim3", Quantity::GroupCount),
        (Language::Cuda, "warpSize") => Position("int", Quantity::SubGroupSize),
        (_, "CLK_LOCAL_MEM_FENCE") => Constant("uint", Some(LOCAL_FENCE)),
        (_, "CLK_GLOBAL_MEM_FENCE") => Constant("uint", Some(GLOBAL_FENCE)),
        (_, "CLK_IMAGE_MEM_FENCE") => Constant("uint", Some(4)),
        (_, "true" | "CL_TRUE") => Constant("bool", Some(1)),
        (_, "false" | "CL_FALSE") => Constant("bool", Some(0)),
        (_, "FLT_MAX" | "FLT_MIN" | "FLT_EPSILON" | "MAXFLOAT" | "INFINITY" | "NAN") => {
            Constant("float", None)
        }
        (_, "DBL_MAX" | "DBL_MIN" | "DBL_EPSILON" | "HUGE_VAL") => Constant("double", None),
        (_, "std::cout" | "std::cerr" | "std::clog") => Value::Stream,
        (_, "sycl::property::queue::in_order") => Value::QueueOption { is_in_order: true },
        _ if is_unordered_queue_option(name) => Value::QueueOption { is_in_order: false },
        _ if is_math_constant(name) => Constant("double", None),
        _ if is_math_constant(name.strip_suffix("_F")?) => Constant("float", None),
        _ => return None,
    })
}

fn is_unordered_queue_option(name: &str) -> bool {
    name.strip_prefix("sycl::").is_some_and(|name| {
        name.trim_end_matches("_v").ends_with("_selector")
            || matches!(
                name,
                "device" | "context" | "async_handler" | "property::queue::enable_profiling"
            )
    })
}

fn is_math_constant(name: &str) -> bool {
    const NAMES: &str = "E LOG2E LOG10E LN2 LN10 PI PI_2 PI_4 1_PI 2_PI 2_SQRTPI SQRT2 SQRT1_2";
    name.strip_prefix("M_").is_some_and(|name| NAMES.split(' ').any(|known| known == name))
}
