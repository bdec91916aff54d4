//! The way in: a unit, preprocessed once for each set of predefined macros.

use super::condition::Number;
use super::lexer::Lexed;
use super::limits::{Limit, MAX_PASSES_BYTES};
use super::reader::Reader;
use super::run::Run;
use super::search::{Found, Search};
use super::table::{Interest, Table};
use super::{HeaderCache, OverLimit, Predefined, Preprocessed};
use gpulint_base::{Location, Sources, Unit};
use rustc_hash::FxHashMap;
use std::cell::Cell;
use std::sync::Arc;

/// A unit's file, preludes and include folders. Its macros come with each run.
pub struct Input<'u> {
    unit: &'u Unit,
    cache: &'u HeaderCache,
    search: Search<'u>,
    lexed: Lexed,
    /// The size of all outputs so far.
    bytes: Cell<usize>,
}

/// A preprocessed text, and which macros it depends on.
pub struct Outcome {
    pub source: Preprocessed,
    table: Table,
}

impl<'u> Input<'u> {
    pub fn new(unit: &'u Unit, sources: &'u dyn Sources, cache: &'u HeaderCache) -> Self {
        let search = Search::new(unit, sources);
        Self { unit, cache, search, lexed: Lexed::new(unit.file.text()), bytes: Cell::new(0) }
    }

    pub fn preprocess(&self, predefined: Arc<Predefined>) -> Result<Outcome, Box<OverLimit>> {
        if self.bytes.get() > MAX_PASSES_BYTES {
            let location = Location::line(&self.unit.file, 1);
            return Err(Box::new(OverLimit { limit: Limit::PassesBytes, location }));
        }
        let mut run = Run::new(self.cache, &self.search, &predefined);
        let given = |file| Found { file: Arc::clone(file), folder: None };
        for prelude in &self.unit.preludes {
            run.include(&given(prelude))?;
        }
        Reader::read(&mut run, &given(&self.unit.file), &self.lexed)?;
        self.bytes.update(|bytes| bytes + run.output.bytes());
        let main = Some(Arc::clone(&self.unit.file));
        Ok(Outcome { source: Preprocessed { predefined, main, ..run.output }, table: run.table })
    }
}

impl Outcome {
    /// Whether `other` is sure to give the same text, judged without preprocessing again.
    pub fn holds_for(&self, other: &Predefined) -> bool {
        let own = &self.source.predefined;
        let mut changed = FxHashMap::default();
        for name in own.macros.keys().chain(other.macros.keys()) {
            if own.get(name) == other.get(name) {
                continue;
            }
            let was_read = |interest| self.table.was_read(name, interest);
            if was_read(Interest::Text) {
                return false;
            }
            if was_read(Interest::Term) || was_read(Interest::Existence) {
                let value = other.macros.get(name).map(|it| it.plain_value());
                let needs_expansion = value == Some(None) && was_read(Interest::Term);
                if needs_expansion || self.table.was_written(name) {
                    return false;
                }
                changed.insert(name.as_str(), value.map(Option::<Number>::unwrap_or_default));
            }
        }
        let supposed = |name: &str| changed.get(name).copied();
        changed.is_empty()
            || (self.source.conditionals.iter())
                .all(|it| it.condition.holds_if(&supposed) == it.is_taken)
    }
}
