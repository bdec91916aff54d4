//! What OpenCL C's built-in functions and types need: a version, a feature or an extension.
//!
//! The first row that matches counts.

use crate::names::matches_any;
use crate::opencl::GENERIC_POINTERS;
use crate::spaces::space_pointed_at;
use gpulint_base::ClVersion;
use gpulint_model::{AddressSpace, Call, Model};

/// The patterns, the version that brought them, and the macro that makes them optional in 3.0.
const VERSIONS: &[(&str, ClVersion, Option<&str>)] = &[
    (
        "atomic_add atomic_sub atomic_xchg atomic_inc atomic_dec atomic_cmpxchg atomic_min \
         atomic_max atomic_and atomic_or atomic_xor vload3 vstore3 shuffle shuffle2 minmag maxmag \
         get_global_offset async_work_group_strided_copy",
        ClVersion::V1_1,
        None,
    ),
    (
        "printf popcount image1d_t image1d_array_t image1d_buffer_t image2d_array_t",
        ClVersion::V1_2,
        None,
    ),
    (
        "work_group_all work_group_any work_group_broadcast work_group_reduce_* work_group_scan_*",
        ClVersion::V2_0,
        Some("__opencl_c_work_group_collective_functions"),
    ),
    ("to_global to_local to_private get_fence", ClVersion::V2_0, Some(GENERIC_POINTERS)),
    (
        "enqueue_kernel enqueue_marker get_default_queue ndrange_* queue_t clk_event_t",
        ClVersion::V2_0,
        Some("__opencl_c_device_enqueue"),
    ),
    (
        "read_pipe write_pipe reserve_read_pipe reserve_write_pipe get_pipe_*",
        ClVersion::V2_0,
        Some("__opencl_c_pipes"),
    ),
    (
        "work_group_barrier get_global_linear_id get_local_linear_id get_enqueued_local_size \
         atomic_init atomic_load* atomic_store* atomic_exchange* atomic_compare_exchange_* \
         atomic_fetch_* atomic_flag* atomic_work_item_fence atomic_int atomic_uint atomic_long \
         atomic_ulong atomic_float atomic_double",
        ClVersion::V2_0,
        None,
    ),
];

/// The patterns, and the extensions of which a device needs one.
const EXTENSIONS: &[(&str, &[&str])] = &[
    (
        "amd_bfe amd_bfm amd_max3 amd_min3 amd_median3 amd_msad amd_qsad amd_mqsad amd_sadw amd_sadd",
        &["cl_amd_media_ops2"],
    ),
    (
        "amd_pack amd_unpack* amd_bitalign amd_bytealign amd_lerp amd_sad amd_sad4 amd_sadhi",
        &["cl_amd_media_ops"],
    ),
    ("intel_sub_group_*", &["cl_intel_subgroups"]),
    ("arm_dot*", &["cl_arm_integer_dot_product_int8"]),
    ("arm_get_core_id", &["cl_arm_core_id"]),
    ("qcom_sub_group_shuffle*", &["cl_qcom_subgroup_shuffle"]),
    ("qcom_dot8* qcom_udot8*", &["cl_qcom_dot_product8"]),
    ("qcom_read_image* qcom_write_image*", &["cl_qcom_vector_image_ops"]),
    ("sub_group_shuffle_up sub_group_shuffle_down", &["cl_khr_subgroup_shuffle_relative"]),
    ("sub_group_shuffle sub_group_shuffle_xor", &["cl_khr_subgroup_shuffle"]),
    (
        "sub_group_ballot* sub_group_inverse_ballot sub_group_broadcast_first \
         sub_group_non_uniform_broadcast",
        &["cl_khr_subgroup_ballot"],
    ),
    (
        "sub_group_elect sub_group_non_uniform_all* sub_group_non_uniform_any",
        &["cl_khr_subgroup_non_uniform_vote"],
    ),
    ("sub_group_non_uniform_*", &["cl_khr_subgroup_non_uniform_arithmetic"]),
    ("sub_group_clustered_reduce_*", &["cl_khr_subgroup_clustered_reduce"]),
    (SUB_GROUP_FUNCTIONS, &["cl_khr_subgroups", "__opencl_c_subgroups", "cl_intel_subgroups"]),
    ("dot_4x8packed_* dot_acc_sat*", &["cl_khr_integer_dot_product"]),
    ("bitfield_insert bitfield_extract_* bit_reverse", &["cl_khr_extended_bit_ops"]),
];

pub const SUB_GROUP_FUNCTIONS: &str = "sub_group_all sub_group_any sub_group_barrier \
    sub_group_broadcast sub_group_reduce_* sub_group_scan_* get_sub_group_id get_sub_group_size \
    get_sub_group_local_id get_num_sub_groups get_max_sub_group_size";

pub const IMAGE_3D_WRITES: &[&str] = &["cl_khr_3d_image_writes", "__opencl_c_3d_image_writes"];

pub fn version_needed(name: &str) -> Option<(ClVersion, Option<&'static str>)> {
    let row = VERSIONS.iter().find(|(patterns, ..)| matches_any(patterns, name));
    row.map(|&(_, version, feature)| (version, feature))
}

/// The extensions of which a device needs one for the call. 64-bit atomics are not among them.
pub fn extensions_needed(model: &Model, call: &Call) -> Option<&'static [&'static str]> {
    let name = call.library_name()?;
    if writes_3d_image(call) {
        return Some(IMAGE_3D_WRITES);
    }
    if let Some(atomic) = Atomic::of(call).filter(|atomic| !atomic.is_wide) {
        return Some(match (space_pointed_at(model, &call.arguments[0])?, atomic.is_extended) {
            (AddressSpace::Local, false) => &["cl_khr_local_int32_base_atomics"],
            (AddressSpace::Local, true) => &["cl_khr_local_int32_extended_atomics"],
            (_, false) => &["cl_khr_global_int32_base_atomics"],
            (_, true) => &["cl_khr_global_int32_extended_atomics"],
        });
    }
    EXTENSIONS.iter().find(|(patterns, _)| matches_any(patterns, name)).map(|row| row.1)
}

pub fn writes_3d_image(call: &Call) -> bool {
    call.library_name().is_some_and(|name| name.starts_with("write_image"))
        && call.arguments.first().is_some_and(|it| it.ty.library_name() == Some("image3d_t"))
}

/// One of OpenCL 1's atomic functions, on an integer.
pub struct Atomic {
    is_extended: bool,
    is_wide: bool,
}

impl Atomic {
    pub fn of(call: &Call) -> Option<Self> {
        let (family, operation) = call.library_name()?.split_once('_')?;
        let is_extended = matches_any("min max and or xor", operation);
        let is_wide = call.arguments.first()?.ty.pointee()?.as_int()?.bits == 64;
        let exists = (family == "atom" || family == "atomic" && !is_wide)
            && (is_extended || matches_any("add sub xchg inc dec cmpxchg", operation));
        exists.then_some(Self { is_extended, is_wide })
    }

    pub fn wide_extension(&self) -> Option<&'static str> {
        self.is_wide.then_some(match self.is_extended {
            true => "cl_khr_int64_extended_atomics",
            false => "cl_khr_int64_base_atomics",
        })
    }
}
