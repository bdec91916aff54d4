//! What a target, or a version of the language, lacks.

mod fp16_unsupported;
mod fp64_pragma_missing;
mod fp64_unsupported;
mod int64_unsupported;
mod promotions;
mod queries;
mod scalars;

use super::Check;

pub const CHECKS: &[Check] = &[
    fp64_pragma_missing::CHECK,
    fp64_unsupported::CHECK,
    fp16_unsupported::CHECK,
    int64_unsupported::CHECK,
];
