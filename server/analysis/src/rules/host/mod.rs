//! Faults between the host and the device.

use super::Check;

pub const CHECKS: &[Check] = &[];
