//! Remembers the verdicts on traces, since an edit leaves most kernels as they were and the
//! instances of a template often trace alike.

use super::Trace;
use super::divergence::{self, Fault};
use super::races::{self, Race};
use super::trace::EventId;
use super::worlds::Setting;
use rustc_hash::{FxHashMap, FxHasher};
use std::hash::{Hash, Hasher};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// Past this many verdicts of a kind, all are dropped.
const CAPACITY: usize = 16_384;

#[derive(Default)]
pub struct Memo {
    races: Verdicts<Arc<[Race]>>,
    /// Only that there is no fault is kept, since a fault holds places in the text.
    convergent: Verdicts<()>,
}

impl Memo {
    pub fn races(&self, trace: &Trace, setting: &Setting, has_warps: bool) -> Arc<[Race]> {
        if !races::is_possible(trace) {
            return Arc::default();
        }
        let key = key(trace, setting, has_warps);
        self.races.get(key).unwrap_or_else(|| {
            let races: Arc<[Race]> = races::find(trace, setting, has_warps).into();
            self.races.insert(key, Arc::clone(&races));
            races
        })
    }

    pub fn divergences(
        &self,
        trace: &Trace,
        setting: &Setting,
        ends_threads: bool,
    ) -> Vec<(EventId, Fault)> {
        if !divergence::is_possible(trace, ends_threads) {
            return Vec::new();
        }
        let key = key(trace, setting, ends_threads);
        if self.convergent.get(key).is_some() {
            return Vec::new();
        }
        let faults = divergence::find(trace, setting, ends_threads);
        if faults.is_empty() {
            self.convergent.insert(key, ());
        }
        faults
    }
}

#[derive(Default)]
struct Verdicts<T>(Mutex<FxHashMap<u64, T>>);

impl<T: Clone> Verdicts<T> {
    fn lock(&self) -> MutexGuard<'_, FxHashMap<u64, T>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn get(&self, key: u64) -> Option<T> {
        self.lock().get(&key).cloned()
    }

    fn insert(&self, key: u64, verdict: T) {
        let mut verdicts = self.lock();
        if verdicts.len() >= CAPACITY {
            verdicts.clear();
        }
        verdicts.insert(key, verdict);
    }
}

/// All that a verdict rests on, which is everything but places in the text.
fn key(trace: &Trace, setting: &Setting, is_cuda: bool) -> u64 {
    let hasher = &mut FxHasher::default();
    trace.terms.iter().for_each(|term| term.hash(hasher));
    (&trace.terms.carried, &trace.terms.loop_ends).hash(hasher);
    trace.events.iter().for_each(|event| (event.kind, event.condition).hash(hasher));
    trace
        .regions
        .iter()
        .for_each(|region| (region.space, region.bytes, region.has_assumed_stride).hash(hasher));
    for condition in &trace.conditions {
        (condition.outer, condition.test.passes, condition.test.cause).hash(hasher);
    }
    for traced in &trace.loops {
        (&traced.events, traced.entry, traced.fails).hash(hasher);
        traced.exits.iter().for_each(|exit| (exit.passes, exit.cause).hash(hasher));
    }
    (&setting.worlds, setting.size_span.is_some(), setting.launch_span.is_some()).hash(hasher);
    is_cuda.hash(hasher);
    hasher.finish()
}
