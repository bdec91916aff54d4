//! Function bodies: parsed on demand, and statement by statement. So an error costs one
//! statement, and tree-sitter seldom runs, as most have the [shape](super::shapes) of another.

use super::convert::{self, Step};
use super::piece::{Piece, Place, Source};
use super::repair::Guess;
use super::tokens::Tokens;
use crate::Span;
use crate::ast::{Stmt, StmtKind};
use std::fmt;
use std::sync::{Arc, OnceLock};

/// A function's body, parsed when it is first asked for: most of a header's are never needed.
#[derive(Clone)]
pub struct Body {
    pub span: Span,
    source: Arc<Source>,
    depth: usize,
    statement: Arc<OnceLock<Stmt>>,
}

impl Body {
    pub(super) fn lazy(source: &Arc<Source>, span: Span, depth: usize) -> Self {
        let body = Self { span, source: source.clone(), depth, statement: Arc::default() };
        if source.is_eager {
            body.statement();
        }
        body
    }

    pub(super) fn parsed(source: &Arc<Source>, statement: Stmt) -> Self {
        let span = statement.span;
        Self { span, source: source.clone(), depth: 0, statement: Arc::new(statement.into()) }
    }

    /// A `Block`.
    pub fn statement(&self) -> &Stmt {
        self.statement.get_or_init(|| {
            let inside = inside_braces(&self.source, self.span);
            convert::block(statements(&self.source, inside, self.depth), self.span)
        })
    }

    /// The preprocessed text, braces included.
    pub fn text(&self) -> &str {
        &self.source.text[self.span.range()]
    }
}

impl fmt::Debug for Body {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.statement().fmt(f)
    }
}

fn inside_braces(source: &Source, span: Span) -> Span {
    // A `try` may stand in place of the braces.
    let is_braced = source.text[span.range()].starts_with('{');
    if is_braced { Span { start: span.start + 1, end: span.end - 1 } } else { span }
}

/// Parses each statement alone, and each block inside it likewise.
pub(super) fn statements(source: &Arc<Source>, span: Span, depth: usize) -> Vec<Step> {
    let tokens = Tokens::new(&source.text, span, None, source.dialect);
    let whole = Piece::whole(source, &tokens, Place::Function, depth);
    let mut steps = Vec::new();
    let mut start = 0;
    while start < tokens.list.len() {
        let end = statement_end(&tokens, start);
        let piece = Piece { range: start..end, is_shallow: true, ..whole };
        steps.extend(piece.parse(Guess::ALL, |it, node| it.steps_in(node)).unwrap_or_else(|| {
            let span = tokens.span_of(start, end - 1);
            vec![Step::Statement(Stmt { kind: StmtKind::Damaged, span })]
        }));
        start = end;
    }
    steps
}

/// A `case` label counts as a statement, so that damage after it leaves the `switch` its shape.
fn statement_end(tokens: &Tokens, start: usize) -> usize {
    let is_label = matches!(tokens.text(start), "case" | "default");
    let mut open_loops = 0_usize;
    let mut at = start;
    while at < tokens.list.len() {
        let text = tokens.text(at);
        let end = tokens.skip(at);
        if at > start && follows_unfinished_statement(tokens, at) {
            return at;
        }
        open_loops += usize::from(text == "do");
        if text == ";" || text == "{" && (at == start || tokens.opens_block(at)) {
            match tokens.text(end) {
                "else" | "catch" => {}
                "while" if open_loops > 0 => open_loops -= 1,
                _ => return end,
            }
        } else if text == ":" && is_label {
            return end;
        }
        at = end;
    }
    tokens.list.len()
}

fn follows_unfinished_statement(tokens: &Tokens, at: usize) -> bool {
    matches!(tokens.text(at), "if" | "for" | "switch" | "return")
        && !matches!(tokens.before(at), ")" | "]" | ":" | "else" | "do")
        && !super::words::looks_like_macro(tokens.before(at))
}
