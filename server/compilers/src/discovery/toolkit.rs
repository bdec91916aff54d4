//! One installed CUDA toolkit: nvcc, NVRTC or both.

use crate::places::{matching, program_in};
use crate::protocol::{Call, CudaRelease, Library};
use crate::runner::Runner;
use gpulint_base::ToolkitVersion;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

const NVRTC_PATTERNS: [&str; 5] = [
    "lib64/libnvrtc.so.[0-9]*",
    "lib/libnvrtc.so.[0-9]*",
    "lib/*-linux-gnu/libnvrtc.so.[0-9]*",
    "bin/nvrtc64_*_0.dll",
    "bin/x*64/nvrtc64_*_0.dll",
];

const INCLUDE_PATTERNS: [&str; 4] =
    ["include", "targets/*/include", "../cuda_runtime/include", "../cuda_cccl/include"];

#[derive(Debug)]
pub(crate) struct Toolkit {
    pub root: PathBuf,
    pub nvcc: Option<PathBuf>,
    pub nvrtc: Option<PathBuf>,
    release: OnceLock<CudaRelease>,
}

impl Toolkit {
    pub fn new(root: PathBuf, nvcc: Option<PathBuf>, nvrtc: Option<PathBuf>) -> Option<Self> {
        let release = OnceLock::new();
        (nvcc.is_some() || nvrtc.is_some()).then_some(Self { root, nvcc, nvrtc, release })
    }

    pub fn at(root: PathBuf) -> Option<Self> {
        let nvcc = program_in(&root.join("bin"), "nvcc");
        let nvrtc = NVRTC_PATTERNS.iter().find_map(|pattern| matching(&root, pattern).pop());
        Self::new(root, nvcc, nvrtc)
    }

    /// The toolkit's own headers, which NVRTC does not look for.
    pub fn include_folders(&self) -> Vec<PathBuf> {
        let folders = INCLUDE_PATTERNS.iter().flat_map(|pattern| matching(&self.root, pattern));
        let holds_cuda = |folder: &PathBuf| {
            ["cuda_fp16.h", "cuda/std"].iter().any(|it| folder.join(it).exists())
        };
        folders.flat_map(|folder| [folder.join("cccl"), folder]).filter(holds_cuda).collect()
    }

    pub fn release(&self, runner: &Runner) -> &CudaRelease {
        self.release.get_or_init(|| match (&self.nvcc, &self.nvrtc) {
            (Some(nvcc), _) => ask_nvcc(nvcc, runner),
            (None, Some(library)) => {
                let call = Call::NvrtcRelease { library: library.clone() };
                runner.ask(&Library::Nvrtc(library.clone()), &call).unwrap_or_default()
            }
            (None, None) => CudaRelease::default(),
        })
    }

    /// `CUDA 12.9`, for messages.
    pub fn title(&self, runner: &Runner) -> String {
        match self.release(runner).version {
            Some(version) => format!("CUDA {version}"),
            None => format!("the CUDA toolkit in {}", self.root.display()),
        }
    }

    /// Whether it builds for `sm_90a`, `compute_75` and the like. It may where its list is unknown.
    pub fn builds(&self, architecture: &str, runner: &Runner) -> bool {
        let known = &self.release(runner).architectures;
        known.is_empty() || capability(architecture).is_some_and(|number| known.contains(&number))
    }
}

/// The 90 of `sm_90a`.
pub(crate) fn capability(architecture: &str) -> Option<u32> {
    architecture.split_once('_')?.1.trim_end_matches(char::is_alphabetic).parse().ok()
}

fn ask_nvcc(nvcc: &Path, runner: &Runner) -> CudaRelease {
    let version = |banner: String| -> Option<ToolkitVersion> {
        banner.split_once("release ")?.1.split(',').next()?.parse().ok()
    };
    let listed = runner.probe(nvcc, &["--list-gpu-code"]).unwrap_or_default();
    CudaRelease {
        version: runner.probe(nvcc, &["--version"]).and_then(version),
        architectures: listed.split_whitespace().filter_map(capability).collect(),
    }
}
