//! Puts tokens into the output, and notes where each came from.

use super::Preprocessed;
use super::lexer::{Gap, Kind, is_word_byte};
use super::limits::{Limit, MAX_NESTING, MAX_OUTPUT_BYTES};
use super::source_map::{Chunk, Segment};
use super::token::Token;
use std::sync::Arc;

pub(super) struct Writer {
    pub chunk: Chunk,
    /// Where the chunk starts in the output.
    pub start: u32,
    previous_kind: Kind,
    open_brackets: usize,
}

impl Writer {
    pub fn new(chunk: Chunk, start: u32) -> Self {
        Self { chunk, start, previous_kind: Kind::Other, open_brackets: 0 }
    }

    /// `made` is the token's text, where that is written nowhere.
    pub fn write(
        &mut self,
        token: &Token,
        made: Option<&str>,
        out: &mut String,
    ) -> Result<(), Limit> {
        let source = self.chunk.source_of(token.origin).text();
        let text = match made {
            // A number here would change a declaration's text whenever a line is added above it.
            Some(_) if token.is_line_number => "__LINE__",
            Some(made) => made,
            None => &source[token.start as usize..token.end as usize],
        };
        let first = text.as_bytes()[0];
        let mut continues = false;
        if let Some(last) = self.chunk.segments.last() {
            let is_same_text = last.origin == token.origin && !last.is_made && made.is_none();
            let is_adjacent = is_same_text && last.written_end == token.start;
            let separator = match token.gap {
                Gap::Line => Some(b'\n'),
                Gap::None if is_adjacent || !self.would_glue(out, first) => None,
                _ => Some(b' '),
            };
            continues = match separator {
                None => is_adjacent,
                Some(separator) => {
                    out.push(separator.into());
                    is_same_text
                        && last.written_end + 1 == token.start
                        && source.as_bytes()[last.written_end as usize] == separator
                }
            };
        }
        let start = out.len() as u32 - self.start;
        out.push_str(text);
        let end = out.len() as u32 - self.start;
        match self.chunk.segments.last_mut() {
            Some(last) if continues => (last.end, last.written_end) = (end, token.end),
            _ => self.chunk.segments.push(Segment::new(token, start..end)),
        }
        self.previous_kind = token.kind;
        self.check_limits(first, out.len())
    }

    /// Whether the last token written and one that starts with `next` could be read as one.
    fn would_glue(&self, out: &str, next: u8) -> bool {
        let is_wordy = |byte| is_word_byte(byte) || matches!(byte, b'"' | b'\'');
        let is_operator = |byte| b"+-*/%<>=!&|^:.#".contains(&byte);
        let last = out.as_bytes()[out.len() - 1];
        is_wordy(last) && is_wordy(next)
            || is_operator(last) && is_operator(next)
            || last == b'.' && next.is_ascii_digit()
            || self.previous_kind == Kind::Number && matches!(next, b'.' | b'+' | b'-')
    }

    fn check_limits(&mut self, first: u8, output_bytes: usize) -> Result<(), Limit> {
        match first {
            b'(' | b'[' | b'{' => self.open_brackets += 1,
            b')' | b']' | b'}' => self.open_brackets = self.open_brackets.saturating_sub(1),
            _ => {}
        }
        if self.open_brackets > MAX_NESTING {
            Err(Limit::BracketNesting)
        } else if output_bytes > MAX_OUTPUT_BYTES {
            Err(Limit::OutputBytes)
        } else {
            Ok(())
        }
    }

    pub fn end_chunk(&mut self, output: &mut Preprocessed) {
        if !self.chunk.segments.is_empty() {
            output.text.push('\n');
        }
        if let Some(chunk) = self.chunk.take() {
            output.chunks.push((self.start, Arc::new(chunk)));
        }
    }
}
