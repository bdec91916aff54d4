//! Source text from standard input.

use super::paths::absolute;
use anyhow::Context;
use gpulint_engine::{encoding, read_limited};
use std::path::{Path, PathBuf};

pub struct Piped {
    /// The file that it stands for, which need not exist.
    pub path: PathBuf,
    pub bytes: Vec<u8>,
    pub text: String,
}

impl Piped {
    pub fn read(name: Option<&Path>) -> anyhow::Result<Self> {
        let decoded = read_limited(std::io::stdin().lock())
            .and_then(|bytes| Ok((encoding::decode(&bytes)?, bytes)));
        let (text, bytes) = decoded.context("cannot read standard input")?;
        let path = absolute(name.unwrap_or_else(|| default_name(&text).as_ref()))?;
        Ok(Self { path, bytes, text })
    }
}

/// The name decides the language, unless `--language` does.
fn default_name(text: &str) -> &'static str {
    let mentions = |words: &[&str]| words.iter().any(|word| text.contains(word));
    if mentions(&["__global__", "__device__", "<<<", "<cuda"]) {
        "stdin.cu"
    } else if mentions(&["sycl::", "sycl.hpp", "#include <"]) {
        "stdin.cpp"
    } else {
        "stdin.cl"
    }
}
