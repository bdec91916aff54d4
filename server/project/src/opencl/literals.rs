//! Takes the text out of string literals, keeping the place of each character.

use super::code::Code;
use crate::source::lexer::{Kind, Lexer};
use crate::traced::Traced;
use gpulint_base::{EmbeddingBuilder, Location, Quoting, SourceFile};
use std::ops::Range;
use std::sync::Arc;

/// Takes a stretch of a literal's value, and the bytes that spell it.
type Sink<'s> = dyn FnMut(&str, Range<usize>, &Quoting) + 's;

/// The code in a file that is wrapped whole in a literal, for a host program to `#include`. Any
/// other file is its own code.
pub(crate) fn unwrapped(file: &Arc<SourceFile>) -> Arc<SourceFile> {
    let mut tokens = Lexer::new(file.text());
    let may_be_wrapped = tokens.next().is_some_and(|first| match first.kind {
        Kind::Text | Kind::RawText => true,
        _ => first.kind == Kind::Word && tokens.next().is_some_and(|next| next.text == "("),
    });
    if !may_be_wrapped {
        return Arc::clone(file);
    }
    let code = Code::new(file);
    let literals = &code.literals;
    let is_glue = |index: usize| matches!(code.text(index), "," | ";" | "");
    match literals.first() == Some(&0)
        && literals.last().is_some_and(|&last| is_glue(code.literal_end(last)))
    {
        true => code.embed(literals),
        false => Arc::clone(file),
    }
}

impl Code<'_> {
    pub(super) fn is_literal(&self, index: usize) -> bool {
        self.tokens.get(index).is_some_and(|it| matches!(it.kind, Kind::Text | Kind::RawText))
            || self.stringifies(index)
    }

    pub(super) fn literal_end(&self, index: usize) -> usize {
        if self.is_word(index) { self.closer(index + 1) + 1 } else { index + 1 }
    }

    pub(super) fn find_literals(&self) -> impl Iterator<Item = usize> {
        let from = |start: usize| (start..self.tokens.len()).find(|&index| self.is_literal(index));
        std::iter::successors(from(0), move |&last| from(self.literal_end(last)))
    }

    pub(super) fn embed(&self, literals: &[usize]) -> Arc<SourceFile> {
        let mut code = EmbeddingBuilder::new(self.file);
        for &literal in literals {
            self.decode(literal, &mut |text, range, quoting| code.push(text, range, quoting));
        }
        code.finish()
    }

    pub(super) fn literal_value(&self, literal: usize) -> Traced {
        let mut value = Traced::default();
        self.decode(literal, &mut |text, range, _| {
            value.push(&Traced::at(text, Location::new(self.file, range)))
        });
        value
    }

    fn decode(&self, literal: usize, sink: &mut Sink) {
        let (token, text) = (self.tokens[literal], self.file.text());
        let opening = token.text.find('"').map_or(token.end(), |quote| token.start + quote + 1);
        match token.kind {
            Kind::RawText => {
                let delimiter = text[opening..token.end()].split('(').next().unwrap_or_default();
                let rest = &text[opening + delimiter.len() + 1..token.end()];
                let inside = rest.strip_suffix(&format!("){delimiter}\"")).unwrap_or(rest);
                let start = token.end() - rest.len();
                sink(
                    inside,
                    start..start + inside.len(),
                    &Quoting::Raw { delimiter: delimiter.to_owned() },
                );
            }
            Kind::Text => {
                let inside = &text[opening..token.end()];
                unescape(inside.strip_suffix('"').unwrap_or(inside), opening, sink);
            }
            _ => {
                let (open, close) =
                    (self.tokens[literal + 1], self.tokens[self.closer(literal + 1)]);
                stringify(text, open.end()..close.start.max(open.end()), sink);
            }
        }
    }
}

fn unescape(text: &str, start: usize, sink: &mut Sink) {
    let mut at = 0;
    while let Some(slash) = text[at..].find('\\').map(|found| at + found) {
        sink(&text[at..slash], start + at..start + slash, &Quoting::Escaped);
        let (value, length) = escape(&text[slash + 1..]);
        at = slash + 1 + length;
        sink(
            &value.map(String::from).unwrap_or_default(),
            start + slash..start + at,
            &Quoting::Escaped,
        );
    }
    sink(&text[at..], start + at..start + text.len(), &Quoting::Escaped);
}

/// The character that follows from a backslash, and how many bytes after it spell that.
fn escape(text: &str) -> (Option<char>, usize) {
    let number = |skipped: usize, most: usize, radix: u32| {
        let digits = text[skipped..].chars().take(most).take_while(|c| c.is_digit(radix)).count();
        let value = u32::from_str_radix(&text[skipped..skipped + digits], radix)
            .ok()
            .and_then(char::from_u32);
        (value.filter(|c| *c != '\0'), skipped + digits)
    };
    match text.chars().next() {
        None => (None, 0),
        Some('\n') => (None, 1),
        Some('\r') => (None, 1 + usize::from(text[1..].starts_with('\n'))),
        Some('n') => (Some('\n'), 1),
        Some('t') => (Some('\t'), 1),
        Some('r' | 'f' | 'v' | 'a' | 'b') => (Some(' '), 1),
        Some('x') => number(1, 2, 16),
        Some('u') => number(1, 4, 16),
        Some('0'..='7') => number(0, 3, 8),
        Some(other) => (Some(other), other.len_utf8()),
    }
}

/// The `#` operator makes one line of its argument, in which `\n` is the way to start another,
/// as for a directive. The author's lines are kept wherever they do no harm.
fn stringify(text: &str, range: Range<usize>, sink: &mut Sink) {
    let (mut at, mut in_directive) = (range.start, false);
    let mut tokens = Lexer::within(text, range.clone()).peekable();
    while let Some(token) = tokens.next() {
        let gap = &text[at..token.start];
        let blank = " ".repeat(gap.len());
        sink(
            if in_directive || gap.contains('\\') { &blank } else { gap },
            at..token.start,
            &Quoting::Stringified,
        );
        at = token.end();
        if token.text == "\\"
            && tokens.peek().is_some_and(|next| next.start == at && next.text.starts_with('n'))
        {
            at = tokens.next().map_or(at, |next| next.end());
            sink("\n", token.start..token.start + 2, &Quoting::Stringified);
            sink(&text[token.start + 2..at], token.start + 2..at, &Quoting::Stringified);
            in_directive = false;
        } else {
            in_directive |= token.text == "#";
            sink(token.text, token.start..at, &Quoting::Stringified);
        }
    }
    sink(" ", at..at, &Quoting::Stringified);
}
