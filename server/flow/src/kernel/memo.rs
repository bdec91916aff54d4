//! Remembers verdicts, since an edit leaves most kernels as they were and the instances of a
//! template often trace alike.

use super::verdicts::Verdicts;
use crate::launch::LaunchContext;
use crate::limits;
use crate::scenario::Recorder;
use crate::trace::Trace;
use lru::LruCache;
use parking_lot::Mutex;
use rustc_hash::FxBuildHasher;
use std::hash::{Hash, Hasher};
use std::sync::{Arc, Weak};

/// All that a value would be hashed from, kept whole so that keys are compared and not their hashes.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Key(Vec<u8>);

impl Hasher for Key {
    fn write(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    fn write_isize(&mut self, discriminant: isize) {
        self.0.push(discriminant as u8);
    }

    fn finish(&self) -> u64 {
        self.0.len() as u64
    }
}

impl Key {
    pub fn of(value: impl Hash) -> Self {
        let mut key = Self::default();
        value.hash(&mut key);
        key
    }
}

type Keys = (Arc<Key>, Key);

type Cache = LruCache<Keys, Arc<Verdicts>, FxBuildHasher>;

type Launches = Arc<[LaunchContext]>;

pub struct Memo {
    /// With the bytes of its keys.
    verdicts: Mutex<(Cache, usize)>,
    /// The launches in each host file that is still in use.
    launches: Mutex<Vec<(Weak<dyn Send + Sync>, Launches)>>,
    /// Only where witnesses are wanted in full.
    pub recorder: Option<Recorder>,
}

impl Default for Memo {
    fn default() -> Self {
        Self {
            verdicts: Mutex::new((LruCache::unbounded_with_hasher(FxBuildHasher), 0)),
            launches: Mutex::default(),
            recorder: None,
        }
    }
}

impl Memo {
    pub fn launches_in(
        &self,
        host: &Arc<impl Send + Sync + 'static>,
        find: impl FnOnce() -> Launches,
    ) -> Launches {
        let host: Weak<dyn Send + Sync> = Arc::<_>::downgrade(host) as _;
        if let Some((_, known)) = self.launches.lock().iter().find(|it| it.0.ptr_eq(&host)) {
            return Arc::clone(known);
        }
        let (launches, mut all) = (find(), self.launches.lock());
        all.retain(|it| it.0.strong_count() > 0);
        all.push((host, Arc::clone(&launches)));
        launches
    }

    pub(super) fn get_or(&self, keys: Keys, judge: impl FnOnce() -> Verdicts) -> Arc<Verdicts> {
        if let Some(known) = self.verdicts.lock().0.get(&keys) {
            return Arc::clone(known);
        }
        let (verdicts, weight) = (Arc::new(judge()), |it: &Keys| it.0.0.len() + it.1.0.len());
        let (cache, bytes) = &mut *self.verdicts.lock();
        let added = weight(&keys);
        *bytes += if cache.put(keys, Arc::clone(&verdicts)).is_none() { added } else { 0 };
        while *bytes > limits::MEMO_BYTES
            && let Some((oldest, _)) = cache.pop_lru()
        {
            *bytes -= weight(&oldest);
        }
        verdicts
    }
}

/// All that a verdict rests on, which is everything but names and places in the text.
impl Hash for Trace {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (&self.terms, &self.carried, &self.asked, &self.shuffles).hash(state);
        [
            self.events.len(),
            self.regions.len(),
            self.inputs.len(),
            self.conditions.len(),
            self.loops.len(),
        ]
        .hash(state);
        self.events.iter().for_each(|it| (it.kind, it.condition).hash(state));
        for it in &self.regions {
            let is_dynamic =
                it.path.as_ref().map(|it| it.root == crate::symbols::Root::DynamicLocal);
            (it.space, it.bytes, it.element_bytes, &it.lengths, &it.stored, is_dynamic).hash(state);
            (it.starts_as_garbage, it.is_initialised, it.has_assumed_layout).hash(state);
            (&it.alternatives, it.length).hash(state);
        }
        self.inputs.iter().for_each(|it| (it.kind, it.origin).hash(state));
        self.conditions.iter().for_each(|it| (it.outer, it.test.passes, it.test.cause).hash(state));
        for it in &self.loops {
            (&it.events, it.entry, it.goes_on, it.tests_first, it.ended, it.exits.len())
                .hash(state);
            it.exits.iter().for_each(|exit| (exit.passes, exit.cause).hash(state));
        }
        self.obstacles.iter().for_each(|it| it.may_synchronise().hash(state));
    }
}
