//! What a search of a script's text can tell, for the many files that need no more.

use gpulint_base::Language;
use memchr::memmem;
use std::fmt;
use std::path::Path;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScriptLanguage {
    Python,
    Rust,
}

impl ScriptLanguage {
    pub fn of(path: &Path) -> Option<Self> {
        match path.extension()?.to_str()? {
            "py" => Some(Self::Python),
            "rs" => Some(Self::Rust),
            _ => None,
        }
    }
}

impl fmt::Display for ScriptLanguage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}

/// A quick test that most scripts fail, and none that holds, builds or names GPU code.
pub fn may_use_gpu(text: &str) -> bool {
    // A helper in another module may do the building.
    ["import cupy", "import pycuda"].iter().any(|sign| text.contains(sign))
        || may_hold_gpu_code(text)
}

pub(crate) fn may_hold_gpu_code(text: &str) -> bool {
    const SIGNS: &str = "__global__ __kernel RawKernel RawModule compile_with_cache SourceModule \
        pyopencl nvrtc cuda.core cpp_extension opencl3 ocl:: nvcc .cuda(true)";
    let has = |sign: &str| memmem::find(text.as_bytes(), sign.as_bytes()).is_some();
    SIGNS.split(' ').any(has) || has("kernel void") || gpu_files(text).next().is_some()
}

/// The names of the files whose text a script may give to a compiler: the sources in its strings,
/// with `*` for a name that is computed, and the modules that it imports.
pub fn named_sources(text: &str, language: ScriptLanguage) -> Vec<String> {
    if !may_use_gpu(text) {
        return Vec::new();
    }
    let imports = text.lines().map(str::trim_start).filter(|line| {
        language == ScriptLanguage::Python
            && ["from ", "import "].iter().any(|it| line.starts_with(it))
    });
    let words = imports.flat_map(|line| line.split(|c: char| !is_in_name(c)));
    let modules = words.filter(|word| !["", "from", "import", "as"].contains(word));
    gpu_files(text).chain(modules.map(|name| format!("{name}.py"))).collect()
}

fn gpu_files(text: &str) -> impl Iterator<Item = String> {
    memmem::find_iter(text.as_bytes(), ".c").filter_map(|dot| {
        let ends_string = |it: &&str| {
            text[dot..].strip_prefix(*it).is_some_and(|rest| rest.starts_with(['"', '\'']))
        };
        let extension = [".cu", ".cuh", ".cl"].into_iter().find(ends_string)?;
        let before = text[..dot].trim_end_matches(|c| is_in_name(c) || "-.".contains(c));
        let is_whole = before.len() < dot && before.ends_with(['"', '\'', '/', '\\']);
        Some(format!("{}{extension}", if is_whole { &text[before.len()..dot] } else { "*" }))
    })
}

pub(crate) fn is_in_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

/// The language of the kernels that a text defines, if it has any.
pub(crate) fn kernel_language(text: &str) -> Option<Language> {
    let is_head = |word: &str, language| {
        let mut places = text.match_indices(word).map(|(at, _)| text.split_at(at));
        let is_head = places.any(|(before, rest)| {
            let after = rest[word.len()..].trim_start();
            let head = after.split(['{', ';']).next().unwrap_or(after);
            let starts = ["void", "__", "static", "inline"].iter().any(|it| after.starts_with(it));
            !before.ends_with(is_in_name)
                && (starts && head.contains("void") || before.trim_end().ends_with("void"))
                && head.contains('(')
        });
        is_head.then_some(language)
    };
    is_head("__global__", Language::Cuda)
        .or_else(|| is_head("__kernel", Language::OpenCl))
        .or_else(|| is_head("kernel", Language::OpenCl).filter(|_| !text.contains("[[")))
}
