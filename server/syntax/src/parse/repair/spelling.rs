//! Spells each word as the grammar knows it.

use super::{MarkKind, Repairer};
use crate::parse::words;

impl Repairer<'_> {
    pub(super) fn word(&mut self, at: usize) -> usize {
        let tokens = self.tokens;
        let (word, next) = (tokens.text(at), tokens.text(at + 1));
        if let Some(end) = self.is_cpp().then(|| self.cpp_word(at)).flatten() {
            return end;
        }
        if self.starts_doubtful_declaration(at) {
            self.insert("const", at);
        }
        // A complex number is one type, of which nothing is known.
        let is_real = |word| matches!(word, "float" | "double");
        let is_complex = |word| matches!(word, "_Complex" | "__complex__");
        if is_real(word) && is_complex(next) || is_complex(word) && is_real(next) {
            return self.write("x", at, at + 1);
        }
        let spelling = match word {
            "alignof" | "_Alignof" | "__alignof" | "__alignof__" if next == "(" => "sizeof",
            "typeof" | "__typeof" | "__typeof__" | "offsetof" | "__builtin_offsetof" | "va_arg"
            | "__builtin_va_arg" | "_Generic"
                if next == "(" =>
            {
                return self.opaque(at);
            }
            "static_assert" | "_Static_assert" if self.is_cpp() => "static_assert",
            "_Static_assert" if self.kept.is_none() && !self.in_function() => {
                self.insert("int", at);
                return self.opaque(at);
            }
            "__volatile" | "__volatile__" => "volatile",
            // The grammar has no qualifier after `&`.
            "restrict" | "__restrict" | "__restrict__"
                if self.kept_text() == "&" && tokens.is_name(at + 1) =>
            {
                return at + 1;
            }
            "__restrict" | "__restrict__" | "__const" | "__const__" => "const",
            // These are free names in C++, and before OpenCL C 2.0.
            "restrict" | "pipe" | "generic" if !self.qualifies(at) => "x",
            // The grammar has `int(x)` and not `unsigned(x)`.
            _ if words::is_size(word) && self.is_functional_cast(at) => "int",
            _ if !self.is_cpp() && self.starts_vector_literal(at) => "float4",
            _ if words::is_name(word, tokens.dialect) => "x",
            "kernel" => "x",
            _ => word,
        };
        self.write(spelling, at, at)
    }

    fn cpp_word(&mut self, at: usize) -> Option<usize> {
        let tokens = self.tokens;
        let next = tokens.text(at + 1);
        Some(match tokens.text(at) {
            "template" if matches!(self.kept_text(), "." | "->" | "::") => at + 1,
            "typename" if next == "::" || matches!(tokens.text(at + 2), "::" | "<") => at + 1,
            "typeof" | "__typeof" | "__typeof__" if next == "(" => self.write("decltype", at, at),
            "decltype"
                if tokens.text(tokens.skip(at + 1)) == "{"
                    && self.kept_text() != "->"
                    && self.in_function() =>
            {
                self.opaque(at)
            }
            "enum" if next == ":" => {
                self.write("enum", at, at);
                self.insert("x", at + 1);
                at + 1
            }
            "typeid" | "noexcept" if next == "(" => self.opaque(at),
            "sizeof" if next == "..." => {
                self.write("x", at, tokens.skip(at + 2).min(tokens.list.len()) - 1)
            }
            "typename" | "class" if matches!(self.kept_text(), "<" | ",") => {
                return self.default_type(at);
            }
            "operator" => self.operator_name(at),
            "new" => return self.new_pointer(at),
            _ => return None,
        })
    }

    /// One name in place of a word and its arguments, which may be types.
    fn opaque(&mut self, at: usize) -> usize {
        self.write("x", at, self.tokens.skip(at + 1) - 1)
    }

    fn qualifies(&self, at: usize) -> bool {
        self.tokens.is_word(at + 1) || self.kept_text() == "*" && self.tokens.text(at) == "restrict"
    }

    fn is_functional_cast(&self, at: usize) -> bool {
        self.is_cpp()
            && matches!(self.tokens.text(at + 1), "(" | "{")
            && self.tokens.text(at + 2) != "*"
            && !words::is_keyword_type(self.kept_text())
    }

    /// One name in place of `operator+`, `operator()` or `operator const T *`.
    fn operator_name(&mut self, at: usize) -> usize {
        let tokens = self.tokens;
        let mut last = at + 1;
        if matches!(tokens.text(last), "(" | "[") {
            last += 1;
        } else {
            let is_symbol = !tokens.is_word(last) && !tokens.is_word(last + 1);
            while !is_symbol && !matches!(tokens.text(last + 1), "(" | ";" | "") {
                last += 1;
            }
        }
        self.write("x", at, last.min(self.piece.range.end - 1))
    }

    /// The grammar has no `typename T = int *`, so one name stands for such a default.
    fn default_type(&mut self, at: usize) -> Option<usize> {
        let tokens = self.tokens;
        let equals = (at + 1..at + 3).find(|&it| tokens.text(it) == "=")?;
        let mut end = equals + 1;
        while !matches!(tokens.text(end), "," | ">" | ">>" | "") {
            end = tokens.partner(end).filter(|&close| close > end).unwrap_or(end) + 1;
        }
        if !matches!(tokens.before(end), "*" | "&") && tokens.text(equals + 1) != "const" {
            return None;
        }
        for head in at..=equals {
            self.write(if tokens.is_name(head) { "x" } else { tokens.text(head) }, head, head);
        }
        Some(self.write("x", equals + 1, end - 1))
    }

    /// The grammar has no `new T *[n]`.
    fn new_pointer(&mut self, at: usize) -> Option<usize> {
        let tokens = self.tokens;
        let mut star = tokens.skip_path(at + 1).map_or(at + 1, |(end, _)| end);
        while words::is_keyword_type(tokens.text(star)) || tokens.text(star) == "const" {
            star += 1;
        }
        if star == at + 1 || tokens.text(star) != "*" {
            return None;
        }
        self.write("new", at, at);
        let mut next = at + 1;
        while next < star {
            next = if tokens.text(next) == "const" { next + 1 } else { self.step(next) };
        }
        while tokens.text(next) == "*" {
            next = self.mark(MarkKind::Pointer, next, next);
        }
        Some(next)
    }
}
