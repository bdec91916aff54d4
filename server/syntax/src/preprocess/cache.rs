//! What is remembered of headers from one unit, or one edit, to the next.

use super::Preprocessed;
use super::lexer::Lexed;
use super::search::{Answer, Request};
use super::table::Effects;
use gpulint_base::SourceFile;
use rustc_hash::FxHashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

const MAX_BYTES: usize = 192 << 20;
const MAX_RESULTS_PER_HEADER: usize = 24;

/// All that came of reading a header once, the headers that it includes among it.
pub(super) struct HeaderResult {
    pub folder: Option<usize>,
    pub effects: Effects,
    pub searches: Vec<(Request, Answer)>,
    pub output: Preprocessed,
    pub work: usize,
}

impl HeaderResult {
    fn bytes(&self) -> usize {
        self.effects.bytes() + size_of_val(&*self.searches) + self.output.bytes()
    }
}

/// One version of a header.
pub(super) struct Header {
    file: Arc<SourceFile>,
    lexed: OnceLock<Lexed>,
}

impl Header {
    pub fn lexed(&self) -> &Lexed {
        self.lexed.get_or_init(|| Lexed::new(self.file.text()))
    }
}

struct Entry {
    header: Arc<Header>,
    /// The newest first, each with its size.
    results: Vec<(Arc<HeaderResult>, usize)>,
    last_used: u64,
}

impl Entry {
    fn bytes(&self) -> usize {
        /// The text, and its tokens at their usual density.
        const BYTES_PER_SOURCE_BYTE: usize = 5;
        let results: usize = self.results.iter().map(|(_, bytes)| bytes).sum();
        self.header.file.text().len() * BYTES_PER_SOURCE_BYTE + results
    }
}

/// Holds the latest version of each header, up to a bound on memory. Threads share one.
#[derive(Default)]
pub struct HeaderCache {
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    entries: FxHashMap<PathBuf, Entry>,
    bytes: usize,
    clock: u64,
}

impl HeaderCache {
    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn get(&self, file: &Arc<SourceFile>) -> (Arc<Header>, Vec<Arc<HeaderResult>>) {
        let state = &mut *self.lock();
        state.clock += 1;
        if let Some(entry) = state.entries.get_mut(file.path())
            && entry.header.file == *file
        {
            entry.last_used = state.clock;
            let results = entry.results.iter().map(|(result, _)| Arc::clone(result));
            return (Arc::clone(&entry.header), results.collect());
        }
        let header = Arc::new(Header { file: Arc::clone(file), lexed: OnceLock::new() });
        let entry =
            Entry { header: Arc::clone(&header), results: Vec::new(), last_used: state.clock };
        state.bytes += entry.bytes();
        let replaced = state.entries.insert(file.path().to_owned(), entry);
        state.bytes -= replaced.map_or(0, |entry| entry.bytes());
        state.trim();
        (header, Vec::new())
    }

    pub(super) fn add(&self, file: &Arc<SourceFile>, result: HeaderResult) {
        let bytes = result.bytes();
        let state = &mut *self.lock();
        if let Some(entry) = state.entries.get_mut(file.path())
            && entry.header.file == *file
        {
            state.bytes -= entry.bytes();
            entry.results.insert(0, (Arc::new(result), bytes));
            entry.results.truncate(MAX_RESULTS_PER_HEADER);
            state.bytes += entry.bytes();
            state.trim();
        }
    }
}

impl State {
    /// Past the bound, drops the headers that were used longest ago.
    fn trim(&mut self) {
        if self.bytes <= MAX_BYTES {
            return;
        }
        let mut by_age: Vec<_> = self.entries.drain().collect();
        by_age.sort_unstable_by_key(|(_, entry)| std::cmp::Reverse(entry.last_used));
        while self.bytes > MAX_BYTES / 4 * 3
            && let Some((_, oldest)) = by_age.pop()
        {
            self.bytes -= oldest.bytes();
        }
        self.entries.extend(by_age);
    }
}
