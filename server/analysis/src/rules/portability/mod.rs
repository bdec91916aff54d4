//! What a target, or a version of the language, lacks.

use super::Check;

pub const CHECKS: &[Check] = &[];
