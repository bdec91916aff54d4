//! The tolerant preprocessor.

use crate::Span;
use gpulint_base::{Location, SourceFile};
use smol_str::SmolStr;
use std::sync::Arc;

/// A unit's text after preprocessing, and the way back to what the user wrote.
pub struct Preprocessed {
    /// Tokens only: no comments and no directives.
    pub text: String,
    /// Every `#pragma` and `_Pragma`, in order.
    pub pragmas: Vec<Pragma>,
    /// Every `#if`, `#ifdef`, `#ifndef` and `#elif` that was evaluated, in order.
    pub conditionals: Vec<Conditional>,
    /// Every `#include` that was reached, in order.
    pub includes: Vec<Include>,
}

pub struct Pragma {
    /// Where in `text` it stood.
    pub offset: u32,
    /// Its tokens after `pragma`, one space apart.
    pub text: String,
    pub location: Location,
}

pub struct Conditional {
    /// The output of the group that it governs; empty where that was skipped.
    pub span: Span,
    /// The condition as written.
    pub location: Location,
    /// The names that it tests, also through other macros.
    pub macros: Vec<SmolStr>,
    pub is_taken: bool,
}

pub struct Include {
    pub name: String,
    pub is_angled: bool,
    pub location: Location,
    /// `None` for a system header or a missing one.
    pub file: Option<Arc<SourceFile>>,
}

/// One macro that a token came through.
pub struct Expansion {
    pub name: SmolStr,
    /// The token in the macro's definition; `None` for `-D` and predefined macros.
    pub location: Option<Location>,
}

impl Preprocessed {
    /// The user's text for a span. What came from a macro's argument points at the argument, and
    /// what came from its body points at the whole outermost use.
    pub fn locate(&self, _span: Span) -> Location {
        unimplemented!()
    }

    /// Where the span's tokens are written side by side, in a file or in one macro's definition,
    /// so that a fix can edit them. `None` where they were pasted, pieced together or predefined.
    pub fn spelling(&self, _span: Span) -> Option<Location> {
        unimplemented!()
    }

    /// The macros whose bodies the span's first token came through, the outermost first.
    pub fn expansions(&self, _span: Span) -> Vec<Expansion> {
        unimplemented!()
    }

    /// Whether the text at an offset comes from the unit's own file, not a header or a prelude.
    pub fn is_in_main_file(&self, _offset: u32) -> bool {
        unimplemented!()
    }
}
