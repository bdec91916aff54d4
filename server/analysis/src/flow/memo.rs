//! Remembers the verdicts on traces, since an edit leaves most kernels as they were and the
//! instances of a template often trace alike.

use super::Trace;
use super::races::{self, Race};
use super::worlds::Setting;
use rustc_hash::FxHashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Arc, Mutex, PoisonError};

/// Past this many verdicts, all are dropped.
const CAPACITY: usize = 4096;

#[derive(Default)]
pub struct Memo(Mutex<FxHashMap<u64, Arc<[Race]>>>);

impl Memo {
    pub fn races(&self, trace: &Trace, setting: &Setting, has_warps: bool) -> Arc<[Race]> {
        if !races::is_possible(trace) {
            return Arc::default();
        }
        let mut hasher = DefaultHasher::new();
        hash_without_spans(trace, &mut hasher);
        (&setting.worlds, setting.size_span.is_some(), has_warps).hash(&mut hasher);
        let key = hasher.finish();
        let verdicts = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = verdicts().get(&key) {
            return Arc::clone(known);
        }
        let races: Arc<[Race]> = races::find(trace, setting, has_warps).into();
        let mut verdicts = verdicts();
        if verdicts.len() >= CAPACITY {
            verdicts.clear();
        }
        verdicts.insert(key, Arc::clone(&races));
        races
    }
}

fn hash_without_spans(trace: &Trace, hasher: &mut impl Hasher) {
    trace.terms.iter().for_each(|term| term.hash(hasher));
    (&trace.terms.carried, &trace.terms.loop_ends).hash(hasher);
    trace.events.iter().for_each(|event| (event.kind, trace.guard(event.condition)).hash(hasher));
    trace.regions.iter().for_each(|region| (region.space, region.bytes).hash(hasher));
    trace.loops.iter().for_each(|traced| (&traced.events, traced.fails).hash(hasher));
}
