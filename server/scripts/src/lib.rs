//! What Python and Rust files build and launch, worked out without running them.
//!
//! Each language has a small front end in `syntax`, which lowers it to one tree. `interpret` walks
//! that tree with values that may be unknown, and `libraries` says what the calls in it do. A
//! string remembers where each of its parts is written, so `assemble` can turn it into a source.

mod assemble;
mod interpret;
mod libraries;
mod signs;
mod syntax;
#[cfg(test)]
mod tests;
mod text;

pub use signs::{ScriptLanguage, may_use_gpu, named_sources};
pub use text::{HOLE, Text};

use gpulint_base::{Language, Location, RunTimeBuild, SourceFile, Unchecked};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// What a script may look at.
pub trait Files {
    fn read(&mut self, path: &Path) -> Option<Arc<SourceFile>>;
    /// The paths that match an absolute pattern, in which `**` stands for any folders.
    fn glob(&mut self, pattern: &str) -> Vec<PathBuf>;
}

#[derive(Default)]
pub struct Script {
    pub programs: Vec<Program>,
    pub extensions: Vec<Extension>,
    /// What it builds that could not be rebuilt.
    pub unchecked: Vec<Unchecked>,
}

/// A source that is built while the script runs.
pub struct Program {
    pub language: Language,
    /// It may lie in another file than the script.
    pub code: Arc<SourceFile>,
    /// The text that other files put in front of it.
    pub preludes: Vec<Arc<SourceFile>>,
    pub options: Options,
    /// Set where PyTorch builds it.
    pub torch: Option<TorchBuild>,
    /// The macros that stand for the values which are filled in at run time.
    pub holes: Vec<(String, Location)>,
    /// Why the compiler gets more text than this.
    pub unseen_text: Option<String>,
    /// `None` for a string of kernels that could not be followed to a compiler.
    pub build: Option<RunTimeBuild>,
}

/// Files that are compiled with nvcc: a PyTorch extension, or a library of a Rust crate's.
pub struct Extension {
    pub location: Location,
    /// What relative paths start from.
    pub folder: PathBuf,
    pub sources: Options,
    pub options: Options,
    /// Set where PyTorch builds it.
    pub torch: Option<TorchBuild>,
}

#[derive(Clone, PartialEq)]
pub struct TorchBuild {
    pub name: Option<String>,
    /// `TORCH_CUDA_ARCH_LIST`, where the script sets it.
    pub architectures: Option<Text>,
    /// The same for `PYTORCH_ROCM_ARCH`.
    pub amd_architectures: Option<Text>,
    /// `load` and `load_inline` add the architectures even where an option names one.
    pub is_just_in_time: bool,
}

/// The words of a command line.
#[derive(Clone, Default, PartialEq)]
pub struct Options {
    pub words: Vec<Word>,
    /// The first expression that may hold words which are not listed.
    pub unknown: Option<Location>,
}

#[derive(Clone, PartialEq)]
pub struct Word {
    pub text: Text,
    /// Otherwise it is there under some conditions only.
    pub is_certain: bool,
}

/// Reads a Python or Rust file. Any other has nothing.
pub fn read(file: &Arc<SourceFile>, files: &mut dyn Files) -> Script {
    let Some(language) = ScriptLanguage::of(file.path()).filter(|_| may_use_gpu(file.text()))
    else {
        return Script::default();
    };
    match syntax::parse(file, language) {
        Ok(module) => assemble::script(interpret::run(&module, language, files), &module),
        Err(_) if !signs::may_hold_gpu_code(file.text()) => Script::default(),
        Err(location) => {
            let reason = format!("does not parse as {language}, so its GPU code was not read");
            let unchecked = vec![Unchecked { location, kernel: None, reason }];
            Script { unchecked, ..Script::default() }
        }
    }
}
