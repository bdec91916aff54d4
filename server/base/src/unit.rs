//! One thing to check: a text, and everything that its compiler would be told.

use crate::{Build, ClVersion, CompileCommand, Language, RunTimeBuild, SourceFile, ToolkitVersion};
use serde::{Deserialize, Serialize};
use std::path::PathBuf;
use std::sync::Arc;

/// A `-D` option. The name may carry parameters: `MAX(a,b)`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Define {
    pub name: String,
    pub value: String,
}

impl Define {
    pub fn new(name: impl Into<String>, value: impl Into<String>) -> Self {
        Self { name: name.into(), value: value.into() }
    }

    /// Reads `NAME` or `NAME=VALUE`, as a compiler does.
    pub fn parse(option: &str) -> Self {
        let (name, value) = option.split_once('=').unwrap_or((option, "1"));
        Self::new(name, value)
    }
}

/// How many of the macros that a unit is built with are listed in it, as defined or as possible.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum KnownMacros {
    /// No command or build call was found for it.
    #[default]
    None,
    /// Its command has a part that cannot be read.
    Some,
    All,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Unit {
    #[serde(with = "crate::file_table")]
    pub file: Arc<SourceFile>,
    pub language: Language,
    /// It calls a runtime and has no device code, so no GPU compiler sees it.
    pub is_host_only: bool,
    pub defines: Vec<Define>,
    pub include_folders: Vec<PathBuf>,
    /// Those of them that nothing names, and that only hold a header which it includes.
    pub inferred_folders: Vec<PathBuf>,
    /// Read before the file: `-include`, and the fragments that a host program puts in front.
    #[serde(with = "crate::file_table::each")]
    pub preludes: Vec<Arc<SourceFile>>,
    /// Headers that the build writes, with the text that it would give them.
    #[serde(with = "crate::file_table::each")]
    pub generated_headers: Vec<Arc<SourceFile>>,
    /// Macros that are defined with a value that is not known, as one computed at run time.
    pub runtime_macros: Vec<String>,
    /// Macros that the build or the host program defines under a condition that cannot be decided.
    pub possible_macros: Vec<String>,
    pub known_macros: KnownMacros,
    /// `-cl-std`. `None` where it is not known; see `builds_without_cl_std`.
    pub opencl_version: Option<ClVersion>,
    /// All of the build's options were seen, and `-cl-std` is not among them.
    pub builds_without_cl_std: bool,
    /// The C++ standard, such as `c++17`.
    pub cpp_standard: Option<String>,
    pub cuda_toolkit: Option<ToolkitVersion>,
    /// Target names. With none, only what holds on every device is reported.
    pub targets: Vec<String>,
    /// The targets were read from build files, and not named by the user. One that no plugin or
    /// installed compiler knows is then no fault of the file's.
    pub targets_from_build: bool,
    /// The commands that compile it for some architecture.
    pub builds: Vec<Arc<Build>>,
    pub command: Option<Arc<CompileCommand>>,
    /// Set where a host program builds the source while it runs.
    pub run_time_build: Option<Arc<RunTimeBuild>>,
    /// Other compiler flags from the build, all from the allow-list.
    pub flags: Vec<String>,
    /// Whether device code is linked across files (`-rdc`). `None` where it is not known.
    pub relocatable_device_code: Option<bool>,
    /// The variant in `gpulint.toml` that this unit stands for.
    pub variant: Option<String>,
    /// Why a compiler's errors would mean nothing, as for a fragment of a larger program.
    pub not_compilable: Option<String>,
    /// It is a header, and its preludes are all that a file which includes it has read by then.
    pub follows_includer: bool,
}

impl Unit {
    pub fn new(file: Arc<SourceFile>, language: Language) -> Self {
        Self {
            file,
            language,
            is_host_only: language == Language::OpenClHost,
            defines: Vec::new(),
            include_folders: Vec::new(),
            inferred_folders: Vec::new(),
            preludes: Vec::new(),
            generated_headers: Vec::new(),
            runtime_macros: Vec::new(),
            possible_macros: Vec::new(),
            known_macros: KnownMacros::None,
            opencl_version: None,
            builds_without_cl_std: false,
            cpp_standard: None,
            cuda_toolkit: None,
            targets: Vec::new(),
            targets_from_build: false,
            builds: Vec::new(),
            command: None,
            run_time_build: None,
            flags: Vec::new(),
            relocatable_device_code: None,
            variant: None,
            not_compilable: None,
            follows_includer: false,
        }
    }
}
