//! What each language forbids in device code.

use super::Check;

pub const CHECKS: &[Check] = &[];
