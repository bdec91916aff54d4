//! What callers ask for, and what they get back.

use gpulint_base::{Finding, Location, SourceFile, Sources, Target, Unit};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;
use std::sync::Arc;
use std::time::Duration;

/// How long one compile may take, unless the user says otherwise.
pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(120);
const DEFAULT_MEMORY_MIB: u64 = 8192;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Compiler {
    /// An installed OpenCL runtime.
    OpenCl,
    Ocloc,
    Clang,
    Nvrtc,
    Nvcc,
    /// Intel's `icpx`, or a `clang++` built with DPC++.
    Icpx,
    Acpp,
}

impl Compiler {
    pub const ALL: [Self; 7] =
        [Self::OpenCl, Self::Ocloc, Self::Clang, Self::Nvrtc, Self::Nvcc, Self::Icpx, Self::Acpp];

    pub fn name(self) -> &'static str {
        match self {
            Self::OpenCl => "opencl",
            Self::Ocloc => "ocloc",
            Self::Clang => "clang",
            Self::Nvrtc => "nvrtc",
            Self::Nvcc => "nvcc",
            Self::Icpx => "icpx",
            Self::Acpp => "acpp",
        }
    }
}

impl fmt::Display for Compiler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl FromStr for Compiler {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Self::ALL.into_iter().find(|compiler| compiler.name() == text).ok_or_else(|| {
            format!("`{text}` is not a compiler: use {}", Self::ALL.map(Self::name).join(", "))
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    Passed,
    Failed,
    Skipped,
    Crashed,
    TimedOut,
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Passed => "passed",
            Self::Failed => "failed",
            Self::Skipped => "skipped",
            Self::Crashed => "crashed",
            Self::TimedOut => "timed-out",
        })
    }
}

/// The user's own settings. None of them may come from a file in a checkout.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Options {
    /// How many compilers may run at once.
    pub jobs: usize,
    /// The most memory that one compiler and its helpers may hold.
    pub memory_limit_bytes: u64,
    /// Where results are kept between runs. With `None` they are not.
    pub cache_folder: Option<PathBuf>,
    /// The program (for NVRTC, the library) to use in place of a search.
    pub programs: BTreeMap<Compiler, PathBuf>,
    /// Which OpenCL device builds a file that names no target: part of its name or of its
    /// platform's, or `all`.
    pub opencl_device: Option<String>,
}

impl Default for Options {
    fn default() -> Self {
        let memory_mib =
            std::env::var("GPULINT_COMPILE_MEMORY_MIB").ok().and_then(|it| it.parse().ok());
        Self {
            jobs: std::thread::available_parallelism().map_or(1, usize::from),
            memory_limit_bytes: memory_mib.unwrap_or(DEFAULT_MEMORY_MIB).saturating_mul(1 << 20),
            cache_folder: dirs::cache_dir().map(|folder| folder.join("gpulint").join("compiles")),
            programs: BTreeMap::new(),
            opencl_device: None,
        }
    }
}

#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub unit: &'a Unit,
    /// With none, the unit is compiled for one ordinary device.
    pub targets: &'a [Arc<Target>],
    /// The project's headers that the preprocessor read.
    pub headers: &'a [Arc<SourceFile>],
    /// For headers that only a real compiler's macros switch on.
    pub sources: &'a dyn Sources,
    pub timeout: Duration,
}

/// One compiler's verdict on one unit for one target.
#[derive(Clone, Debug, PartialEq)]
pub struct Outcome {
    pub compiler: Compiler,
    /// `None` where no target was named.
    pub target: Option<String>,
    pub status: Status,
    /// Why there is no verdict: set unless the status is `Passed` or `Failed`.
    pub reason: Option<String>,
    pub findings: Vec<Finding>,
    pub resources: Vec<KernelResources>,
}

/// What a compiled kernel uses. What its compiler does not tell is `None`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct KernelResources {
    /// Demangled, without its parameters: `scale<float>`.
    pub kernel: String,
    pub location: Option<Location>,
    /// For each thread. On AMD these are the vector registers.
    pub registers: Option<u32>,
    pub spill_bytes: Option<u64>,
    /// Static shared or local memory for each block or work-group.
    pub local_memory_bytes: Option<u64>,
    /// Stack or scratch memory for each thread.
    pub private_memory_bytes: Option<u64>,
    /// The share of a compute unit's threads that can be resident, at the best group size.
    pub occupancy_percent: Option<u32>,
}
