//! Takes specifiers and attributes out of the text, and records where they stood.

use super::Repairer;
use crate::Span;
use crate::ast::Specifiers;
use crate::parse::lexer::TokenKind;
use crate::parse::words;

#[derive(Clone, Copy)]
pub(in crate::parse) struct Mark {
    pub kind: MarkKind,
    pub span: Span,
}

#[derive(Clone, Copy)]
pub(in crate::parse) enum MarkKind {
    Specifier(Specifiers),
    Typedef,
    Attribute {
        name: Span,
        arguments: Option<Span>,
    },
    /// A `*` in the type after `new`.
    Pointer,
}

impl Repairer<'_> {
    pub(super) fn mark(&mut self, kind: MarkKind, first: usize, last: usize) -> usize {
        self.output.marks.push(Mark { kind, span: self.tokens.span_of(first, last) });
        last + 1
    }

    pub(super) fn mark_word(&mut self, at: usize) -> Option<usize> {
        let tokens = self.tokens;
        let word = tokens.text(at);
        let has_arguments = tokens.text(at + 1) == "(";
        let last = if has_arguments { tokens.skip(at + 1) - 1 } else { at };
        let (specifiers, last) = match word {
            "typedef" => {
                let next = self.mark(MarkKind::Typedef, at, at);
                // Without the word, `double (*Load)();` would pass for a call.
                if self.is_cpp() && tokens.text(next + 1) == "(" {
                    self.insert("const", next);
                }
                return Some(next);
            }
            "__attribute__" | "__attribute" if has_arguments => {
                return Some(self.attribute_list(at, at + 2, last));
            }
            _ if has_arguments && words::is_attribute(word) => {
                self.attribute(at, tokens.span_of(at, last));
                return Some(last + 1);
            }
            "extern" if tokens.kind(at + 1) == Some(TokenKind::String) => {
                (Specifiers::EXTERN, at + 1)
            }
            "constexpr" if self.kept_text() == "if" => return None,
            "explicit" if self.is_cpp() => (Specifiers::empty(), last),
            "noexcept" | "throw" if self.follows_parameters(at) => (Specifiers::empty(), last),
            "override" if self.follows_parameters(at) => (Specifiers::VIRTUAL, at),
            "final" if self.follows_parameters(at) || self.ends_class_name(at) => {
                (Specifiers::FINAL, at)
            }
            // Compilers before OpenCL C 1.1 let programs use this as a name.
            "kernel" if !tokens.is_word(at + 1) => return None,
            _ => (words::specifier(word, tokens.dialect)?, at),
        };
        Some(self.mark(MarkKind::Specifier(specifiers), at, last))
    }

    fn follows_parameters(&self, at: usize) -> bool {
        let Some(kept) = self.kept.filter(|_| self.is_cpp()) else { return false };
        match (self.tokens.text(at), self.tokens.text(kept)) {
            ("noexcept", previous) => matches!(previous, ")" | "]" | "const" | "&" | "&&"),
            (_, previous) => {
                let is_const = previous == "const" && self.tokens.before(kept) == ")";
                !self.in_function() && self.brackets.is_empty() && (previous == ")" || is_const)
            }
        }
    }

    fn ends_class_name(&self, at: usize) -> bool {
        matches!(self.tokens.text(at + 1), ":" | "{")
            && self.kept.is_some_and(|kept| self.tokens.is_name(kept) || self.kept_text() == ">")
    }

    /// `[[a, b::c(d)]]`
    pub(super) fn standard_attributes(&mut self, at: usize) -> usize {
        self.attribute_list(at, at + 1, self.tokens.skip(at) - 1)
    }

    fn attribute_list(&mut self, first: usize, open: usize, last: usize) -> usize {
        let tokens = self.tokens;
        for at in tokens.children(open) {
            if tokens.is_word(at) && matches!(tokens.text(at + 1), "," | "(" | ")" | "]") {
                self.attribute(at, tokens.span_of(first, last));
            }
        }
        last + 1
    }

    pub(super) fn attribute(&mut self, name: usize, span: Span) {
        let tokens = self.tokens;
        let close = tokens.partner(name + 1).filter(|_| tokens.text(name + 1) == "(");
        let arguments = close.filter(|&close| close > name + 2);
        let arguments = arguments.map(|close| tokens.span_of(name + 2, close - 1));
        let kind = MarkKind::Attribute { name: tokens.list[name].span(), arguments };
        self.output.marks.push(Mark { kind, span });
    }
}
