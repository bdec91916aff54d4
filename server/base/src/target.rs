//! A GPU, or a class of them, as a plugin or an installed driver describes it.

use crate::{ClVersion, Define, Language};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

/// The features that core rules ask about. OpenCL's extensions and `__opencl_c_*` features are
/// listed beside them, under their own names.
pub mod feature {
    pub const FP64: &str = "fp64";
    pub const FP16: &str = "fp16";
    pub const INT64: &str = "int64";
    pub const ATOMIC64: &str = "atomic64";
    /// In HIP, the host and kernels may reach each other's memory.
    pub const UNIFIED_MEMORY: &str = "unified-memory";
    pub const IMAGES: &str = "__opencl_c_images";
}

/// The limits that core rules ask about.
pub mod limit {
    /// Shared or local memory for one block or work-group, at the most.
    pub const LOCAL_MEMORY_BYTES: &str = "local-memory-bytes";
    pub const CONSTANT_MEMORY_BYTES: &str = "constant-memory-bytes";
    pub const CONSTANT_ARGUMENTS: &str = "constant-arguments";
    /// As `CUDART_VERSION` counts: 12080 is 12.8.
    pub const FIRST_CUDA_TOOLKIT: &str = "first-cuda-toolkit";
    pub const PARAMETER_BYTES: &str = "parameter-bytes";
    /// Threads in one block or work-group.
    pub const GROUP_SIZE: &str = "group-size";
    pub const GROUP_SIZE_BY_AXIS: [&str; 3] = ["group-size-x", "group-size-y", "group-size-z"];
    pub const GRID_SIZE_BY_AXIS: [&str; 3] = ["grid-size-x", "grid-size-y", "grid-size-z"];
    pub const REGISTERS_PER_GROUP: &str = "registers-per-group";
    // For occupancy. A unit is a multiprocessor or a compute unit.
    pub const THREADS_PER_UNIT: &str = "threads-per-unit";
    pub const GROUPS_PER_UNIT: &str = "groups-per-unit";
    pub const REGISTERS_PER_UNIT: &str = "registers-per-unit";
    pub const LOCAL_MEMORY_BYTES_PER_UNIT: &str = "local-memory-bytes-per-unit";
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Target {
    pub name: String,
    /// `nvidia`, `amd`, `intel` and so on, in lower case.
    pub vendor: String,
    pub description: String,
    /// What the vendor's offline compiler calls it: `sm_80`, `gfx803`, `tgllp`.
    pub architecture: Option<String>,
    /// The languages that can be built for it.
    pub languages: Vec<Language>,
    /// The OpenCL C versions that it compiles.
    pub opencl_versions: Vec<ClVersion>,
    /// `None` where they are unknown, as on a part newer than the tables.
    pub features: Option<BTreeSet<String>>,
    /// A limit that is absent is unknown.
    pub limits: BTreeMap<String, u64>,
    /// Empty where they are unknown.
    pub sub_group_sizes: Vec<u32>,
    /// What its compiler predefines in device code, beyond one macro for each OpenCL feature.
    pub macros: Vec<(Language, Define)>,
}

impl Target {
    /// Whether the feature is known to be missing.
    pub fn lacks(&self, feature: &str) -> bool {
        self.features.as_ref().is_some_and(|features| !features.contains(feature))
    }

    pub fn limit(&self, name: &str) -> Option<u64> {
        self.limits.get(name).copied()
    }

    pub fn runs(&self, language: Language) -> bool {
        let device_language = match language {
            Language::OpenClHost => Language::OpenCl,
            other => other,
        };
        self.languages.contains(&device_language)
    }

    /// Whether it runs code in this language once hipify has translated it.
    pub fn runs_translated(&self, language: Language) -> bool {
        language == Language::Cuda && !self.runs(language) && self.runs(Language::Hip)
    }

    /// Whether code in this language is checked for it.
    pub fn applies_to(&self, language: Language) -> bool {
        self.runs(language) || self.runs_translated(language)
    }

    /// The version that its compiler uses with no `-cl-std`: the highest 1.x.
    pub fn default_opencl_version(&self) -> Option<ClVersion> {
        self.opencl_versions.iter().copied().filter(|&version| version < ClVersion::V2_0).max()
    }
}
