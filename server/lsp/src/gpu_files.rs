//! Remembers which of the workspace's files hold GPU code.

use dashmap::DashMap;
use gpulint_base::SourceFile;
use gpulint_engine::Engine;
use std::path::PathBuf;
use std::sync::Arc;

/// A collision-resistant digest stands for each text, as the texts are too many to keep.
#[derive(Default)]
pub struct GpuFiles(DashMap<PathBuf, (blake3::Hash, bool)>);

impl GpuFiles {
    pub fn has_gpu_code(&self, engine: &Engine, file: &Arc<SourceFile>) -> bool {
        let digest = blake3::hash(file.text().as_bytes());
        let known = self.0.get(file.path()).filter(|known| known.0 == digest).map(|known| known.1);
        known.unwrap_or_else(|| {
            let has_units = !engine.project().units(file, engine.sources()).units.is_empty();
            self.0.insert(file.path().to_owned(), (digest, has_units));
            has_units
        })
    }
}
