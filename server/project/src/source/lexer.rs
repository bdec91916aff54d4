//! Splits C-family text into tokens. It accepts anything, and drops comments.

use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Word,
    Number,
    /// A string literal, with its prefix and quotes.
    Text,
    RawText,
    Character,
    /// One character of punctuation.
    Mark,
    /// A preprocessor line with its continuations, from the `#` on.
    Directive,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub start: usize,
}

impl Token<'_> {
    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }
}

pub(crate) struct Lexer<'a> {
    text: &'a str,
    at: usize,
    line_is_blank: bool,
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, at: 0, line_is_blank: true }
    }

    /// The tokens of a part of a line, where a `#` starts no directive.
    pub fn within(text: &'a str, range: Range<usize>) -> Self {
        Self { text: &text[..range.end], at: range.start, line_is_blank: false }
    }

    fn byte(&self, ahead: usize) -> u8 {
        self.text.as_bytes().get(self.at + ahead).copied().unwrap_or(0)
    }

    fn skip_past(&mut self, needle: &str) {
        let rest = &self.text.as_bytes()[self.at..];
        let found = memchr::memmem::find(rest, needle.as_bytes());
        self.at += found.map_or(rest.len(), |at| at + needle.len());
    }

    fn skip_splice(&mut self) -> bool {
        let length = match (self.byte(0), self.byte(1), self.byte(2)) {
            (b'\\', b'\r', b'\n') => 3,
            (b'\\', b'\n', _) => 2,
            _ => 0,
        };
        self.at += length;
        length > 0
    }

    fn skip_comment(&mut self) -> bool {
        match (self.byte(0), self.byte(1)) {
            (b'/', b'/') => {
                let rest = &self.text.as_bytes()[self.at..];
                self.at += memchr::memchr(b'\n', rest).unwrap_or(rest.len());
            }
            (b'/', b'*') => {
                self.at += 2;
                self.skip_past("*/");
            }
            _ => return false,
        }
        true
    }

    fn at_line_end(&self) -> bool {
        self.at >= self.text.len() || self.byte(0) == b'\n'
    }

    fn skip_quoted(&mut self) {
        let quote = self.byte(0);
        self.at += 1;
        while !self.at_line_end() {
            if !self.skip_splice() {
                let byte = self.byte(0);
                self.at = (self.at + 1 + usize::from(byte == b'\\')).min(self.text.len());
                if byte == quote {
                    return;
                }
            }
        }
    }

    fn skip_directive(&mut self) {
        while !self.at_line_end() {
            if self.byte(0) == b'"' {
                self.skip_quoted();
            } else if !self.skip_splice() && !self.skip_comment() {
                self.at += 1;
            }
        }
    }

    /// A word, or the literal that the word is a prefix of.
    fn word(&mut self) -> Kind {
        let start = self.at;
        while is_word_byte(self.byte(0)) {
            self.at += 1;
        }
        if self.byte(0) != b'"' {
            return Kind::Word;
        }
        let rest = &self.text.as_bytes()[self.at + 1..];
        let delimiter = rest.iter().take(17).position(|&byte| byte == b'(');
        match (&self.text[start..self.at], delimiter) {
            ("R" | "u8R", Some(length)) => {
                let closing = format!("){}\"", &self.text[self.at + 1..][..length]);
                self.at += length + 2;
                self.skip_past(&closing);
                Kind::RawText
            }
            ("u8", _) => {
                self.skip_quoted();
                Kind::Text
            }
            _ => Kind::Word,
        }
    }

    fn token(&mut self) -> Kind {
        match self.byte(0) {
            b'#' if self.line_is_blank => {
                self.skip_directive();
                Kind::Directive
            }
            quote @ (b'"' | b'\'') => {
                self.skip_quoted();
                if quote == b'"' { Kind::Text } else { Kind::Character }
            }
            b'0'..=b'9' => {
                while is_word_byte(self.byte(0)) || matches!(self.byte(0), b'.' | b'\'') {
                    self.at += 1;
                }
                Kind::Number
            }
            byte if is_word_byte(byte) => self.word(),
            _ => {
                self.at += 1;
                Kind::Mark
            }
        }
    }
}

impl<'a> Iterator for Lexer<'a> {
    type Item = Token<'a>;

    fn next(&mut self) -> Option<Token<'a>> {
        while self.at < self.text.len() {
            let byte = self.byte(0);
            if byte.is_ascii_whitespace() {
                self.line_is_blank |= byte == b'\n';
                self.at += 1;
            } else if !self.skip_comment() && !self.skip_splice() {
                let start = self.at;
                let kind = self.token();
                self.line_is_blank = false;
                return Some(Token { kind, text: &self.text[start..self.at], start });
            }
        }
        None
    }
}

pub(crate) fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'$' || byte >= 0x80
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn literals_and_directives_hide_what_they_hold() {
        let text = "a /* b */ \"c\\\"//\" R\"x(d)\")x\" '\"' // e\n  #define F \\\r\n g\n1'0 # h";
        let tokens: Vec<_> = Lexer::new(text).map(|token| token.text).collect();
        let directive = "#define F \\\r\n g";
        assert_eq!(
            tokens,
            ["a", "\"c\\\"//\"", "R\"x(d)\")x\"", "'\"'", directive, "1'0", "#", "h"]
        );
    }
}
