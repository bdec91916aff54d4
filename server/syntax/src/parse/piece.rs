//! Parses one piece of a declaration's text: a head, a member, a block or a statement.

use super::convert::Converter;
use super::lexer::Lexer;
use super::repair::{self, Guess};
use super::split::Extent;
use super::tokens::Tokens;
use super::{Dialect, grammar, words};
use crate::Span;
use crate::ast::Declaration;
use rustc_hash::FxHashSet;
use smol_str::SmolStr;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

/// One top-level declaration's text, which its lazy bodies share.
pub(super) struct Source {
    pub text: Arc<str>,
    pub dialect: Dialect,
    /// The names that make a cast when they stand alone in parentheses.
    pub casts: FxHashSet<SmolStr>,
    /// The declaration's own variables that a `<` follows.
    pub compared: FxHashSet<SmolStr>,
    /// Bodies are parsed at once, so that `too_deep` is known when the declaration is.
    pub is_eager: bool,
    pub too_deep: OnceLock<Span>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Place {
    File,
    Record,
    Function,
    /// An attribute's arguments.
    Arguments,
    /// A type alone.
    Parameter,
}

impl Place {
    /// The text around a piece that makes a whole file of it.
    pub fn frame(self) -> (&'static str, &'static str) {
        match self {
            Self::File => ("", ""),
            Self::Record => ("struct x { ", "};"),
            // Without the `;`, a block at the start would be taken for an initialiser.
            Self::Function => ("void x() { ; ", "}"),
            Self::Arguments => ("int x = { ", "};"),
            Self::Parameter => ("void x( ", ");"),
        }
    }
}

pub(super) struct Piece<'a> {
    pub source: &'a Arc<Source>,
    pub tokens: &'a Tokens<'a>,
    pub range: Range<usize>,
    pub place: Place,
    /// Inner blocks are left out, to be parsed alone.
    pub is_shallow: bool,
    pub depth: usize,
}

impl<'a> Piece<'a> {
    pub fn whole(source: &'a Arc<Source>, tokens: &'a Tokens, place: Place, depth: usize) -> Self {
        Self { source, tokens, range: 0..tokens.list.len(), place, is_shallow: false, depth }
    }

    /// Converts the piece under the first of the guesses that lets it parse with no error.
    pub fn parse<T>(
        &self,
        guesses: &[Guess],
        convert: impl FnOnce(&mut Converter, grammar::Node) -> T,
    ) -> Option<T> {
        let mut rejected = Vec::new();
        for &guess in guesses {
            let repaired = repair::repair(self, guess);
            if rejected.contains(&repaired.text) {
                continue;
            }
            if let Some(tree) = grammar::parse(&repaired, self.source.dialect) {
                let mut converter = Converter::new(self.source, repaired.marks, self.depth);
                return Some(convert(&mut converter, tree.inside(self.place)?));
            }
            rejected.push(repaired.text);
        }
        None
    }
}

pub(super) fn declarations(
    source: &Arc<Source>,
    extent: Extent,
    place: Place,
    depth: usize,
) -> Vec<Declaration> {
    let tokens = Tokens::new(&source.text, extent.span, extent.body, source.dialect);
    if is_class_instantiation(&tokens) {
        return Vec::from_iter(instantiated_class(source, &tokens, depth));
    }
    let piece = Piece::whole(source, &tokens, place, depth);
    let parse = || piece.parse(Guess::ALL, |converter, node| converter.declarations_in(node));
    let parsed = tokens.is_balanced.then(parse).flatten();
    parsed.unwrap_or_else(|| vec![damaged(&source.text, extent.span, source.dialect)])
}

fn is_class_instantiation(tokens: &Tokens) -> bool {
    let start = usize::from(tokens.text(0) == "extern");
    tokens.text(start) == "template" && words::is_record(tokens.text(start + 1), tokens.dialect)
}

/// An `extern` one is made elsewhere.
fn instantiated_class(source: &Arc<Source>, tokens: &Tokens, depth: usize) -> Option<Declaration> {
    let named = tokens.list.get(2..).filter(|_| tokens.text(0) == "template")?;
    let end = named.iter().rfind(|it| it.text != ";")?;
    let span = named.first()?.span().to(end.span());
    Some(Declaration::ClassInstantiation(Converter::new(source, Vec::new(), depth).type_at(span)))
}

pub(super) fn damaged(text: &str, span: Span, dialect: Dialect) -> Declaration {
    let holds_kernel = Lexer::new(text, span)
        .any(|token| words::is_kernel(token.text, dialect) || words::launches(token.text));
    Declaration::Damaged { span, holds_kernel }
}
