//! Runs a build script's grammar, within a fixed amount of work.

use std::cell::Cell;
use std::ops::ControlFlow;
use tree_sitter::{Language, ParseOptions, ParseState, Parser, Tree};

const CHUNK_BYTES: usize = 64;
/// How often the text may be read over. Real scripts take less than five times.
const MOST_READINGS: usize = 100;
const LEAST_STEPS: usize = 1000;

/// `None` where it takes too long: CMake's grammar reads a run of blanks once for each blank
/// in it. A step is a chunk of text, or the parser's work between two reports of progress.
pub(super) fn parse(language: &Language, text: &[u8]) -> Option<Tree> {
    let steps_left = Cell::new(LEAST_STEPS + MOST_READINGS * text.len() / CHUNK_BYTES);
    let step = || steps_left.replace(steps_left.get().saturating_sub(1)) > 0;
    let mut read = |offset: usize, _| {
        let rest = text.get(offset..).filter(|_| step()).unwrap_or_default();
        &rest[..rest.len().min(CHUNK_BYTES)]
    };
    let mut progress =
        |_: &ParseState| if step() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) };
    let mut parser = Parser::new();
    parser.set_language(language).ok()?;
    let options = ParseOptions::new().progress_callback(&mut progress);
    parser.parse_with_options(&mut read, None, Some(options)).filter(|_| step())
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_parse_that_reads_the_text_over_and_over_is_given_up() {
        let parse = |text: &str| super::parse(&tree_sitter_cmake::LANGUAGE.into(), text.as_bytes());
        let with_gap = |width| parse(&format!("set(A\n{}B)", " ".repeat(width)));
        assert!(with_gap(200).is_some() && with_gap(20_000).is_none());
    }
}
