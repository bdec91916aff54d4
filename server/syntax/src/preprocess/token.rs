//! A token on its way through macro expansion.

use super::lexer::{Gap, Kind, Lexeme};

/// Which use of a macro a token's text comes from: an index, from 1, into its chunk's uses.
pub(super) type Origin = u32;

/// The origin of a token that is written in the file being read.
pub(super) const IN_FILE: Origin = 0;

#[derive(Clone, Copy, Debug)]
pub(super) struct Token {
    /// Where it is written: in the file being read, or in the definition that `origin` names.
    pub start: u32,
    pub end: u32,
    pub origin: Origin,
    /// Where its text differs from what is written there: an index into the reader's made texts.
    pub made: Option<std::num::NonZeroU32>,
    pub kind: Kind,
    pub gap: Gap,
    /// It named a macro during that macro's own expansion, and so is never expanded.
    pub is_painted: bool,
    /// It is the value of `__LINE__`.
    pub is_line_number: bool,
}

impl Token {
    pub fn new(lexeme: Lexeme) -> Self {
        Self {
            start: lexeme.start,
            end: lexeme.end,
            origin: IN_FILE,
            made: None,
            kind: lexeme.kind,
            gap: lexeme.gap,
            is_painted: false,
            is_line_number: false,
        }
    }
}
