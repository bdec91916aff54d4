//! What a target, or a version of the language, lacks, and the sizes that a launch may have.

mod accidental_double;
mod atomic64_unsupported;
mod builtins;
mod constant_memory_over_limit;
mod dynamic_shared_memory_unsized;
mod empty_launch;
mod extension_pragma_missing;
mod extension_pragma_unsupported;
mod extension_unsupported;
mod foreign_builtin;
mod fp16_unsupported;
mod fp64_pragma_missing;
mod fp64_unsupported;
mod grid_and_block_swapped;
mod grid_size_over_limit;
pub mod group_size_mismatch;
mod group_size_over_limit;
mod int64_unsupported;
mod limits;
mod local_memory_over_limit;
mod nd_range_not_divisible;
mod opencl_version_too_low;
mod opencl_version_unsupported;
mod parameters_over_limit;
mod promotions;
mod queries;
mod scalars;
mod sub_group_size_unsupported;

pub use grid_and_block_swapped::is_swapped;
pub use grid_size_over_limit::RULE as GRID_SIZE_OVER_LIMIT;
pub use group_size_mismatch::RULE as GROUP_SIZE_MISMATCH;
pub use group_size_over_limit::RULE as GROUP_SIZE_OVER_LIMIT;
pub use group_size_over_limit::opencl_group_over_limit;
pub use limits::attribute_extent;
pub use limits::grouped;
pub use local_memory_over_limit::dynamic_parts;
pub use nd_range_not_divisible::RULE as ND_RANGE_NOT_DIVISIBLE;
pub use nd_range_not_divisible::not_divisible;

use super::Check;

pub const CHECKS: &[Check] = &[
    accidental_double::CHECK,
    atomic64_unsupported::CHECK,
    constant_memory_over_limit::CHECK,
    dynamic_shared_memory_unsized::CHECK,
    empty_launch::CHECK,
    extension_pragma_missing::CHECK,
    extension_pragma_unsupported::CHECK,
    extension_unsupported::CHECK,
    foreign_builtin::CHECK,
    fp16_unsupported::CHECK,
    fp64_pragma_missing::CHECK,
    fp64_unsupported::CHECK,
    grid_and_block_swapped::CHECK,
    grid_size_over_limit::CHECK,
    group_size_mismatch::CHECK,
    group_size_over_limit::CHECK,
    int64_unsupported::CHECK,
    local_memory_over_limit::CHECK,
    nd_range_not_divisible::CHECK,
    opencl_version_too_low::CHECK,
    opencl_version_unsupported::CHECK,
    parameters_over_limit::CHECK,
    sub_group_size_unsupported::CHECK,
];
