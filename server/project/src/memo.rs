//! A cache whose values are each worked out once, however many threads ask.

use dashmap::DashMap;
use rustc_hash::FxBuildHasher;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

pub(crate) struct Memo<V>(DashMap<PathBuf, Arc<OnceLock<V>>, FxBuildHasher>);

impl<V> Default for Memo<V> {
    fn default() -> Self {
        Self(DashMap::default())
    }
}

impl<V: Clone> Memo<V> {
    /// `make` runs with no lock held, so it may ask for other paths.
    pub fn get(&self, path: &Path, make: impl FnOnce() -> V) -> V {
        self.peek(path).unwrap_or_else(|| {
            let slot = Arc::clone(&self.0.entry(path.to_owned()).or_default());
            slot.get_or_init(make).clone()
        })
    }

    /// As `get`, but a value that `is_current` rejects is made again.
    pub fn get_current(
        &self,
        path: &Path,
        is_current: impl FnOnce(&V) -> bool,
        make: impl FnOnce() -> V,
    ) -> V {
        self.peek(path).filter(is_current).unwrap_or_else(|| {
            let value = make();
            self.0.insert(path.to_owned(), Arc::new(OnceLock::from(value.clone())));
            value
        })
    }

    pub fn peek(&self, path: &Path) -> Option<V> {
        self.0.get(path)?.get().cloned()
    }

    pub fn remove(&self, path: &Path) {
        self.0.remove(path);
    }

    /// Returns whether any was dropped. A value still being made may be stale, and goes too.
    pub fn drop_if(&self, is_stale: impl Fn(&V) -> bool) -> bool {
        let mut dropped = false;
        self.0.retain(|_, slot| {
            let keep = slot.get().is_some_and(|value| !is_stale(value));
            dropped |= !keep;
            keep
        });
        dropped
    }

    pub fn clear(&self) {
        self.0.clear();
    }
}
