use super::*;
use gpulint_base::{Language, MemorySources, Unit};

pub(super) struct Project {
    pub sources: MemorySources,
    pub unit: Unit,
    pub predefined: Predefined,
}

impl Project {
    pub fn new(main: &str, headers: &[(&str, &str)]) -> Self {
        let mut sources = MemorySources::default();
        for (path, text) in headers {
            sources.add(*path, *text);
        }
        let unit = Unit::new(sources.add("/p/main.cu", main), Language::Cuda);
        Self { sources, unit, predefined: Predefined::standard() }
    }

    pub fn run(&self, cache: &HeaderCache) -> Result<Outcome, Box<OverLimit>> {
        Input::new(&self.unit, &self.sources, cache).preprocess(Arc::new(self.predefined.clone()))
    }

    pub fn fresh(&self) -> Preprocessed {
        self.run(&HeaderCache::default()).unwrap().source
    }
}

pub(super) fn preprocess(text: &str) -> Preprocessed {
    Project::new(text, &[]).fresh()
}

#[track_caller]
pub(super) fn assert_tokens(source: &Preprocessed, expected: &str) {
    let words = |text| tokens(text).collect::<Vec<_>>().join(" ");
    assert_eq!(words(&source.text), words(expected));
}

mod conditions;
mod expansion;
mod includes;
mod limits;
mod places;
mod properties;
