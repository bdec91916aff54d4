//! A kernel and its launches, as reports and editors tell of them.

use crate::Location;
use serde::{Deserialize, Serialize};

/// A size is `None` where it is known only at run time.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Launch {
    /// Without its namespaces.
    pub kernel: String,
    pub template_arguments: Vec<String>,
    /// Of the kernel's name, or of the lambda that it is.
    pub kernel_location: Location,
    pub location: Location,
    /// In blocks for CUDA and HIP, and otherwise in work-items. Axis 0 varies fastest.
    pub grid: [Option<u64>; 3],
    pub block: [Option<u64>; 3],
    /// The shared or local memory that the launch adds to the kernel's own.
    pub dynamic_bytes: Option<u64>,
}

impl Launch {
    pub fn threads(&self) -> Option<u64> {
        self.block.iter().try_fold(1, |total: u64, axis| total.checked_mul((*axis)?))
    }
}

/// What a kernel's own text says of it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct KernelDefinition {
    /// With its namespaces.
    pub name: String,
    pub parameter_types: String,
    /// Of its name.
    pub location: Location,
    /// From `reqd_work_group_size`.
    pub required_threads: Option<u64>,
    /// From `__launch_bounds__` and its like.
    pub most_threads: Option<u64>,
}
