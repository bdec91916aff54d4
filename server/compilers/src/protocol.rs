//! What gpulint and a worker say to each other: one line of JSON each way.

use crate::log::Usage;
use gpulint_base::{ClVersion, ToolkitVersion};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::PathBuf;

/// The hidden subcommand of this executable that must call [`crate::worker_main`].
pub const WORKER_SUBCOMMAND: &str = "worker";

/// Starts a reply's line. Drivers print to the same stream.
pub(crate) const REPLY_MARK: &str = "\u{1e}gpulint ";

/// A worker loads one of these, and never another.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Library {
    OpenCl,
    CudaDriver,
    Nvrtc(PathBuf),
}

/// Each reply is a `Result` whose error says why the library could not be used.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Call {
    /// Replies with `Result<Vec<Device>, NoDevice>`.
    OpenClDevices,
    /// Replies with [`CudaDriver`].
    CudaDriver,
    /// Replies with [`CudaRelease`].
    NvrtcRelease { library: PathBuf },
    /// Replies with [`Built`].
    OpenClBuild { device: usize, input: Input },
    /// Replies with [`Built`].
    NvrtcBuild { library: PathBuf, input: Input },
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Input {
    /// The paths in `source` and `arguments` are relative to it.
    pub folder: PathBuf,
    pub source: String,
    pub arguments: Vec<String>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Built {
    pub passed: bool,
    pub log: String,
    pub kernels: Vec<Usage>,
}

/// Why there is no OpenCL device.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum NoDevice {
    NoLoader,
    NoPlatform,
    EmptyPlatforms,
    /// A driver crashes or hangs, as described.
    Broken(String),
}

impl fmt::Display for NoDevice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::NoLoader => "no OpenCL loader is installed",
            Self::NoPlatform => "the OpenCL loader finds no platform",
            Self::EmptyPlatforms => "no OpenCL platform has a device",
            Self::Broken(how) => how,
        })
    }
}

/// An installed device, as its driver describes it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Device {
    /// Its place in its driver's list.
    pub index: usize,
    pub name: String,
    pub platform: String,
    pub driver_version: String,
    /// As `Target::vendor`.
    pub vendor: String,
    pub is_gpu: bool,
    /// As `Target::architecture`.
    pub architecture: Option<String>,
    pub opencl_versions: Vec<ClVersion>,
    pub features: BTreeSet<String>,
    pub limits: BTreeMap<String, u64>,
    pub sub_group_sizes: Vec<u32>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct CudaDriver {
    /// The newest toolkit that it supports in full.
    pub version: ToolkitVersion,
    pub devices: Vec<Device>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct CudaRelease {
    pub version: Option<ToolkitVersion>,
    /// Compute capabilities: 80 is sm_80. Empty where they are unknown.
    pub architectures: Vec<u32>,
}
