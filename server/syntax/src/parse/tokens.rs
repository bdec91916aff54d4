//! The tokens of one piece, with their brackets paired and the parts to be read apart left out.

use super::lexer::{Lexer, Token, TokenKind};
use super::{Dialect, words};
use crate::Span;

/// An initialiser this long is only scanned, if it names nothing.
const TABLE_BYTES: u32 = 512;
/// An initialiser this long is only scanned, whatever it holds.
const HUGE_TABLE_BYTES: u32 = 64 << 10;

pub(super) struct Tokens<'a> {
    pub list: Vec<Token<'a>>,
    pub span: Span,
    pub dialect: Dialect,
    /// Every `(`, `[` and `{` has its partner.
    pub is_balanced: bool,
    partners: Vec<Option<u32>>,
}

impl<'a> Tokens<'a> {
    /// The contents of tables, of records and of the body that starts at `body` are left out.
    pub fn new(text: &'a str, span: Span, body: Option<u32>, dialect: Dialect) -> Self {
        let mut lexer = Lexer::new(text, span);
        let mut list: Vec<Token> = Vec::with_capacity((span.range().len() / 3).min(1024));
        let mut record_head = None;
        while let Some(mut token) = lexer.next() {
            if Some(token.start) == body {
                token = Token { kind: TokenKind::Punctuator, text: "{", ..token };
                lexer.seek(span.end - 1);
            } else if token.text == "{" {
                let is_record = record_head.is_some_and(|at| is_record_head(&list[at + 1..]));
                let may_be_table = list.last().is_some_and(|last| matches!(last.text, "=" | "]"));
                if is_record || may_be_table {
                    let mut after = lexer.clone();
                    let is_closed = after.skip_braces();
                    let contents = Span { start: token.end(), end: after.offset() };
                    if is_closed && (is_record || is_table(text, contents)) {
                        lexer.seek(contents.end - 1);
                    }
                }
            }
            if matches!(token.text, "{" | ";") {
                record_head = None;
            } else if words::is_record(token.text, dialect)
                && list.last().is_none_or(|last| last.text != "enum")
            {
                record_head = Some(list.len());
            }
            list.push(token);
        }
        let partners = vec![None; list.len()];
        let mut tokens = Self { list, span, dialect, is_balanced: true, partners };
        tokens.pair();
        tokens
    }

    /// Empty outside the list, so that callers can look around freely.
    pub fn text(&self, index: usize) -> &'a str {
        self.list.get(index).map_or("", |token| token.text)
    }

    pub fn before(&self, index: usize) -> &'a str {
        self.text(index.wrapping_sub(1))
    }

    pub fn kind(&self, index: usize) -> Option<TokenKind> {
        self.list.get(index).map(|token| token.kind)
    }

    pub fn is_word(&self, index: usize) -> bool {
        self.kind(index) == Some(TokenKind::Word)
    }

    pub fn is_name(&self, index: usize) -> bool {
        self.is_word(index) && words::is_name(self.text(index), self.dialect)
    }

    /// The other bracket of a pair. A `<` has one if it could open template arguments.
    pub fn partner(&self, index: usize) -> Option<usize> {
        self.partners.get(index).copied().flatten().map(|partner| partner as usize)
    }

    /// The index after a token, or after the group that it opens.
    pub fn skip(&self, index: usize) -> usize {
        let opens = matches!(self.text(index), "(" | "[" | "{");
        self.partner(index).filter(|_| opens).unwrap_or(index) + 1
    }

    /// The tokens between a pair of brackets, less the insides of inner groups.
    pub fn children(&self, open: usize) -> impl Iterator<Item = usize> {
        let close = self.partner(open).unwrap_or(open);
        std::iter::successors(Some(open + 1), |&at| Some(self.skip(at)))
            .take_while(move |&at| at < close)
    }

    /// Whether a `{` opens the block of a statement, or of a macro that stands for one.
    pub fn opens_block(&self, at: usize) -> bool {
        let head = self.before_attributes(at);
        match self.before(head) {
            "else" | "do" | "try" | ":" => true,
            ")" => self.partner(head - 1).is_some_and(|open| {
                matches!(
                    self.before(open),
                    "if" | "for" | "while" | "switch" | "catch" | "constexpr"
                ) || self.is_name(open.wrapping_sub(1))
                    && matches!(self.before(open - 1), "" | ";" | "{" | "}")
            }),
            _ => false,
        }
    }

    pub fn opens_lambda_body(&self, at: usize) -> bool {
        let head = self.before_attributes(at);
        let open = self.partner(head.wrapping_sub(1));
        match self.before(head) {
            ")" => open.is_some_and(|open| matches!(self.before(open), "]" | "__device__")),
            "]" => open.is_some_and(|open| matches!(self.before(open), "(" | "," | "=")),
            word => word == "mutable",
        }
    }

    /// The start of the `[[...]]` that ends just before a token, or else that token.
    fn before_attributes(&self, at: usize) -> usize {
        let open = self.partner(at.wrapping_sub(1));
        open.filter(|&open| (self.text(open), self.text(open + 1)) == ("[", "[")).unwrap_or(at)
    }

    /// From the start of one token to the end of another.
    pub fn span_of(&self, first: usize, last: usize) -> Span {
        Span { start: self.list[first].start, end: self.list[last].end() }
    }

    /// The index after `a::b<c>::d`, and that of its last name.
    pub fn skip_path(&self, start: usize) -> Option<(usize, usize)> {
        let mut name = start + usize::from(self.text(start) == "::");
        while self.is_name(name) {
            let arguments_end = self.partner(name + 1).filter(|_| self.text(name + 1) == "<");
            let end = arguments_end.unwrap_or(name) + 1;
            if self.text(end) != "::" {
                return Some((end, name));
            }
            name = end + 1 + usize::from(self.text(end + 1) == "template");
        }
        None
    }

    fn pair(&mut self) {
        let mut open: Vec<usize> = Vec::new();
        for index in 0..self.list.len() {
            match self.text(index) {
                "(" | "[" | "{" => open.push(index),
                "<" if self.may_open_arguments(index) => open.push(index),
                ">" => self.close_angles(&mut open, index, 1),
                ">>" => self.close_angles(&mut open, index, 2),
                ")" => self.close(&mut open, index, "("),
                "]" => self.close(&mut open, index, "["),
                "}" => self.close(&mut open, index, "{"),
                ";" => self.end_statement(&mut open),
                _ => {}
            }
        }
        self.is_balanced &= open.iter().all(|&index| self.text(index) == "<");
    }

    fn may_open_arguments(&self, index: usize) -> bool {
        self.dialect == Dialect::Cpp
            && self.is_word(index.wrapping_sub(1))
            && self.before(index) != "operator"
    }

    fn close_angles(&mut self, open: &mut Vec<usize>, index: usize, count: usize) {
        let Some(outer) = open.len().checked_sub(count) else { return };
        if open[outer..].iter().all(|&at| self.text(at) == "<") {
            open.drain(outer..).rev().for_each(|at| self.link(at, index));
        }
    }

    /// A stray `)` or `]` never reaches past a `{`, so that blocks pair up in a damaged body.
    fn close(&mut self, open: &mut Vec<usize>, index: usize, opener: &str) {
        while let Some(&at) = open.last().filter(|&&at| opener == "{" || self.text(at) != "{") {
            open.pop();
            if self.text(at) == opener {
                return self.link(at, index);
            }
            self.is_balanced &= self.text(at) == "<";
        }
        self.is_balanced = false;
    }

    fn end_statement(&mut self, open: &mut Vec<usize>) {
        while let Some(&at) = open.last() {
            let is_header = matches!(self.before(at), "for" | "if" | "switch" | "constexpr");
            if self.text(at) == "{" || is_header {
                break;
            }
            self.is_balanced &= self.text(at) == "<";
            open.pop();
        }
    }

    fn link(&mut self, open: usize, close: usize) {
        self.partners[open] = Some(close as u32);
        self.partners[close] = Some(open as u32);
    }
}

/// Whether the tokens between `struct` and a `{` are only attributes, a name and base classes.
fn is_record_head(head: &[Token]) -> bool {
    let (mut brackets, mut angles, mut names) = (0_usize, 0_usize, 0);
    let mut previous = "";
    for token in head {
        let takes_arguments = words::is_attribute(previous)
            || head.get(1).is_some_and(|second| head[0].is_word() && token.start == second.start);
        match token.text {
            "(" if brackets + angles == 0 && !takes_arguments => return false,
            "(" | "[" => brackets += 1,
            ")" | "]" if brackets > 0 => brackets -= 1,
            _ if brackets > 0 => {}
            "<" => angles += 1,
            ">" | ">>" if angles >= token.text.len() => angles -= token.text.len(),
            ">" | ">>" | ")" | "]" => return false,
            _ if angles > 0 => {}
            ":" => break,
            "::" | "final" => {}
            word if words::is_attribute(word) || previous == "::" => {}
            word if token.is_word() => names += usize::from(!words::looks_like_macro(word)),
            _ => return false,
        }
        previous = token.text;
    }
    names <= 1
}

fn is_table(text: &str, contents: Span) -> bool {
    let bytes = contents.end - contents.start;
    let is_plain = |token: Token| {
        !matches!(token.text, ";" | "=") && (bytes >= HUGE_TABLE_BYTES || !token.is_word())
    };
    bytes >= TABLE_BYTES && Lexer::new(text, contents).all(is_plain)
}
