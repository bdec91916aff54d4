//! What callers ask for, and what they get back.

use crate::Occupancy;
use gpulint_base::{
    Finding, KernelDefinition, Launch, Location, SourceFile, Sources, Target, Unit,
};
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
    /// It builds with a flag, a macro or a header that the user's own build may lack.
    PassedWithGuesses,
    Failed,
    Skipped,
    Crashed,
    TimedOut,
}

impl Status {
    pub fn builds(self) -> bool {
        matches!(self, Self::Passed | Self::PassedWithGuesses)
    }

    /// Whether a compiler judged the code, for or against.
    pub fn is_verdict(self) -> bool {
        self.builds() || self == Self::Failed
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Passed => "passed",
            Self::PassedWithGuesses => "passed-with-guesses",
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
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        Self {
            jobs: cores.min(jobs_within_address_space()),
            memory_limit_bytes: memory_mib.unwrap_or(DEFAULT_MEMORY_MIB).saturating_mul(1 << 20),
            cache_folder: gpulint_cache::folder("compiles"),
            programs: BTreeMap::new(),
            opencl_device: None,
        }
    }
}

/// Clusters limit the address space, and have more cores than there is then room for threads.
#[cfg(unix)]
fn jobs_within_address_space() -> usize {
    use nix::sys::resource::{Resource, getrlimit};
    /// A thread's stack, its allocators' reserves and a plugin's memory, with room to work.
    const BYTES_PER_JOB: u64 = 768 << 20;
    getrlimit(Resource::RLIMIT_AS)
        .map_or(usize::MAX, |(soft, _)| (soft / BYTES_PER_JOB).max(1) as usize)
}

#[cfg(not(unix))]
fn jobs_within_address_space() -> usize {
    usize::MAX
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
    pub outline: &'a Outline,
    pub timeout: Duration,
}

/// What the static analysis saw in a unit.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Outline {
    /// It has code that only the host's pass of a compiler checks.
    pub has_host_code: bool,
    /// The groups that false conditions leave out, where the unit's own file has no other code.
    pub disabled_code: Vec<Location>,
    pub definitions: Vec<KernelDefinition>,
    pub launches: Vec<Launch>,
    pub fixed_launches: Vec<FixedLaunch>,
    /// The SYCL kernels whose resources are wanted, by name and place. They take a second compile.
    pub measured_kernels: Vec<(String, Location)>,
}

/// A CUDA launch whose block has a known size, whatever the kernel's registers allow.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FixedLaunch {
    /// Without its namespaces.
    pub kernel: String,
    pub template_arguments: Vec<String>,
    pub threads: u64,
    /// Of the block's size.
    pub location: Location,
}

/// One compiler's verdict on one unit for one target.
#[derive(Clone, Debug, PartialEq)]
pub struct Outcome {
    pub compiler: Compiler,
    /// `None` where no target was named.
    pub target: Option<String>,
    pub status: Status,
    /// What was guessed, or why there is no verdict. Set unless the status is `Passed` or `Failed`.
    pub reason: Option<String>,
    pub findings: Vec<Finding>,
    pub resources: Vec<KernelResources>,
    /// The target's own compiler ran, of the release that the project names, with its back end.
    pub is_own_compiler: bool,
    /// A header of the project that the compiler asked for and was not given.
    pub(crate) unstaged_header: Option<Arc<SourceFile>>,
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
    pub occupancy: Option<Occupancy>,
}
