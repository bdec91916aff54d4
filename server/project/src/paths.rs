//! What a file's name says about it.

use crate::config;
use std::path::{Component, Path, PathBuf};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FileKind {
    OpenCl,
    Cuda,
    CudaHeader,
    C,
    Cpp,
    Header,
    Makefile,
    /// A part of a Makefile, which means something only where it is included.
    MakeFragment,
    CMakeLists,
    CMakeModule,
    CompileCommands,
    Config,
}

impl FileKind {
    pub fn of(path: &Path) -> Option<Self> {
        let name = path.file_name()?.to_str()?.to_ascii_lowercase();
        let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
        Some(match (name.as_str(), extension) {
            ("makefile" | "gnumakefile", _) => Self::Makefile,
            ("cmakelists.txt", _) => Self::CMakeLists,
            ("compile_commands.json", _) => Self::CompileCommands,
            (config::FILE_NAME, _) => Self::Config,
            (_, "cl" | "opencl" | "ocl" | "clh") => Self::OpenCl,
            (_, "cu") => Self::Cuda,
            (_, "cuh") => Self::CudaHeader,
            (_, "c") => Self::C,
            (_, "cpp" | "cc" | "cxx" | "c++" | "sycl") => Self::Cpp,
            (_, "h" | "hpp" | "hh" | "hxx" | "h++" | "inl" | "ipp" | "tpp") => Self::Header,
            (_, "mk" | "mak") => Self::MakeFragment,
            (_, "cmake") => Self::CMakeModule,
            _ => return None,
        })
    }

    pub fn is_build(self) -> bool {
        use FileKind::*;
        matches!(self, Makefile | MakeFragment | CMakeLists | CMakeModule | CompileCommands)
    }
}

/// Whether a file of this name may hold GPU code, or say how it is built or checked.
pub fn is_candidate(path: &Path) -> bool {
    FileKind::of(path).is_some()
}

/// Whether it is a Makefile, a CMake file or a compilation database.
pub fn is_build_file(path: &Path) -> bool {
    FileKind::of(path).is_some_and(FileKind::is_build)
}

/// `path` as seen from `folder`, without `.` and `..`. The disk is not asked.
pub(crate) fn resolve(folder: &Path, path: impl AsRef<Path>) -> PathBuf {
    let mut resolved = PathBuf::new();
    for component in folder.join(path).components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => drop(resolved.pop()),
            other => resolved.push(other),
        }
    }
    resolved
}

pub(crate) fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}
