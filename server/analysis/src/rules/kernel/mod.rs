//! Faults that the flow of a kernel's threads shows.

use super::Check;

pub const CHECKS: &[Check] = &[];
