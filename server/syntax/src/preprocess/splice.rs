//! Cuts a header's part out of one output, and adds it to another.

use super::{Conditional, ErrorDirective, Pragma, Preprocessed};
use crate::Span;
use std::sync::Arc;

/// How long each part of an output was.
#[derive(Default)]
pub(super) struct Mark {
    text: usize,
    chunks: usize,
    pragmas: usize,
    conditionals: usize,
    includes: usize,
    definitions: usize,
    skipped: usize,
    errors: usize,
}

impl Preprocessed {
    pub(super) fn offset(&self) -> u32 {
        self.text.len() as u32
    }

    pub(super) fn mark(&self) -> Mark {
        Mark {
            text: self.text.len(),
            chunks: self.chunks.len(),
            pragmas: self.pragmas.len(),
            conditionals: self.conditionals.len(),
            includes: self.includes.len(),
            definitions: self.definitions.len(),
            skipped: self.skipped.len(),
            errors: self.errors.len(),
        }
    }

    pub(super) fn since(&self, mark: &Mark) -> Self {
        let mut part = Self::default();
        part.append_since(self, mark);
        part
    }

    pub(super) fn append(&mut self, part: &Self) {
        self.append_since(part, &Mark::default());
    }

    fn append_since(&mut self, other: &Self, from: &Mark) {
        let base = self.offset();
        let moved = |offset: u32| offset - from.text as u32 + base;
        let moved_span = |span: Span| Span { start: moved(span.start), end: moved(span.end) };
        self.text.push_str(&other.text[from.text..]);
        let chunks = other.chunks[from.chunks..].iter();
        self.chunks.extend(chunks.map(|(start, chunk)| (moved(*start), Arc::clone(chunk))));
        let pragmas = other.pragmas[from.pragmas..].iter();
        self.pragmas.extend(pragmas.map(|it| Pragma { offset: moved(it.offset), ..it.clone() }));
        self.conditionals.extend(other.conditionals[from.conditionals..].iter().map(|it| {
            let (span, otherwise) = (moved_span(it.span), moved_span(it.otherwise));
            Conditional { span, otherwise, ..it.clone() }
        }));
        let errors = other.errors[from.errors..].iter();
        self.errors
            .extend(errors.map(|it| ErrorDirective { offset: moved(it.offset), ..it.clone() }));
        self.includes.extend_from_slice(&other.includes[from.includes..]);
        self.definitions.extend_from_slice(&other.definitions[from.definitions..]);
        self.skipped.extend_from_slice(&other.skipped[from.skipped..]);
    }

    /// Roughly the memory that it keeps alive.
    pub(super) fn bytes(&self) -> usize {
        const BYTES_PER_RECORD: usize = 256;
        let records = self.pragmas.len()
            + self.conditionals.len()
            + self.includes.len()
            + self.definitions.len()
            + self.skipped.len()
            + self.errors.len();
        let chunks: usize = self.chunks.iter().map(|(_, chunk)| chunk.bytes()).sum();
        let bodies: usize = self.definitions.iter().map(|it| size_of_val(&*it.body)).sum();
        self.text.len() + chunks + bodies + records * BYTES_PER_RECORD
    }
}
