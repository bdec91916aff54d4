//! Keeps manifests and compiled code in the user's cache folder.
//!
//! An entry starts with a hash of its name and its content. One that is damaged, or cannot be
//! read or written, only costs the time to make it again.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// Entries this old go when another is written: each build of a plugin leaves two behind.
const MAX_AGE: Duration = Duration::from_secs(30 * 24 * 60 * 60);

pub struct Entry {
    key: blake3::Hash,
}

impl Entry {
    /// `parts` are all that the content depends on.
    pub fn new(parts: &[&[u8]]) -> Self {
        let mut hasher = blake3::Hasher::new();
        for part in parts {
            hasher.update(&part.len().to_le_bytes()).update(part);
        }
        Self { key: hasher.finalize() }
    }

    pub fn read(&self) -> Option<Vec<u8>> {
        let mut bytes = std::fs::read(self.path_in(&folder()?)).ok()?;
        let (seal, content) = bytes.split_at_checked(blake3::OUT_LEN)?;
        (self.seal(content) == *seal).then(|| bytes.split_off(blake3::OUT_LEN))
    }

    pub fn write(&self, content: &[u8]) {
        if let Some(folder) = folder()
            && let Err(error) = self.write_in(&folder, content)
        {
            tracing::debug!("cannot write to {}: {error}", folder.display());
        }
    }

    fn write_in(&self, folder: &Path, content: &[u8]) -> std::io::Result<()> {
        std::fs::create_dir_all(folder)?;
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(self.seal(content).as_bytes())?;
        file.write_all(content)?;
        file.persist(self.path_in(folder))?;
        for entry in std::fs::read_dir(folder)? {
            let entry = entry?;
            if entry.metadata()?.modified()?.elapsed().is_ok_and(|age| age > MAX_AGE) {
                std::fs::remove_file(entry.path())?;
            }
        }
        Ok(())
    }

    fn path_in(&self, folder: &Path) -> PathBuf {
        folder.join(self.key.to_hex().as_str())
    }

    fn seal(&self, content: &[u8]) -> blake3::Hash {
        blake3::keyed_hash(self.key.as_bytes(), content)
    }
}

fn folder() -> Option<PathBuf> {
    Some(dirs::cache_dir()?.join("gpulint").join("plugins"))
}
