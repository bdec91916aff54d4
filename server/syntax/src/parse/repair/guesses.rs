//! Repairs that could misread sound code, and so are tried only on a piece that did not parse.

use super::{MarkKind, Repairer};
use crate::ast::Specifiers;
use crate::parse::piece::Place;
use crate::parse::words;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::parse) enum Guess {
    None,
    /// Stray words in a declaration are macros from a header that was not read.
    Macros,
    /// The file is C, where `new` and `class` are names.
    PlainC,
    /// A call is a macro that takes a type, as `__builtin_astype(x, unsigned)` does.
    TypeArguments,
}

impl Guess {
    pub const ALL: &[Self] = &[Self::None, Self::Macros, Self::PlainC, Self::TypeArguments];
}

impl Repairer<'_> {
    pub(super) fn apply_guess(&mut self, at: usize) -> Option<usize> {
        if let Some(next) = self.macro_statement(at) {
            return Some(next);
        }
        match self.guess {
            _ if self.precedes_record_name(at) => self.drop_macro(at),
            // `API auto f()` would parse too, with the macro lost.
            _ if self.is_cpp() && self.tokens.text(at + 1) == "auto" => self.drop_macro(at),
            Guess::None => None,
            Guess::Macros => self.macro_head(at).or_else(|| self.drop_macro(at)),
            Guess::PlainC => self.is_c_name(at).then(|| self.write("x", at, at)),
            Guess::TypeArguments => self.type_argument(at),
        }
    }

    /// `struct API Name { }` would parse, as a variable.
    fn precedes_record_name(&self, at: usize) -> bool {
        words::is_record(self.kept_text(), self.tokens.dialect)
            && self.tokens.is_name(at + 1)
            && self.tokens.text(at + 1) != "final"
            && self.tokens.text(at + 2) == "{"
    }

    /// A macro with a block after it defines a function, as `TEST_CASE("sums") { }` does.
    fn macro_head(&mut self, at: usize) -> Option<usize> {
        let tokens = self.tokens;
        let is_head = self.piece.place == Place::File
            && self.kept.is_none()
            && words::looks_like_macro(tokens.text(at))
            && tokens.text(at + 1) == "(";
        let close = tokens.partner(at + 1).filter(|&it| is_head && tokens.text(it + 1) == "{")?;
        self.insert("void", at);
        self.write("x", at, at);
        self.write("(", at + 1, close - 1);
        Some(self.write(")", close, close))
    }

    /// `SECTION("sums") { }` may run its block. Only host code is read so: in a kernel, such a macro
    /// is mostly a loop that declares the thread's index.
    fn macro_statement(&mut self, at: usize) -> Option<usize> {
        let tokens = self.tokens;
        let is_head = self.piece.place == Place::Function
            && self.kept.is_none()
            && tokens.is_name(at)
            && tokens.text(at + 1) == "(";
        let close = tokens.partner(at + 1).filter(|&it| is_head && tokens.text(it + 1) == "{")?;
        let mut block = close + 1..tokens.skip(close + 1);
        let has_chevrons = |it| (tokens.text(it), tokens.text(it + 1)) == ("<<", "<");
        block.find(|&it| words::launches(tokens.text(it)) || has_chevrons(it))?;
        self.insert("if", at);
        self.insert("(", at);
        self.write("x", at, at);
        Some(self.write(")", close, close))
    }

    fn drop_macro(&mut self, at: usize) -> Option<usize> {
        let tokens = self.tokens;
        let next = if tokens.text(at + 1) == "(" { tokens.skip(at + 1) } else { at + 1 };
        if !tokens.is_name(at) || !self.is_stray(at, next) {
            return None;
        }
        self.attribute(at, tokens.span_of(at, next - 1));
        Some(self.mark(MarkKind::Specifier(Specifiers::UNKNOWN_MACRO), at, next - 1))
    }

    fn is_stray(&self, at: usize, next: usize) -> bool {
        let tokens = self.tokens;
        let (kept, following) = (self.kept_text(), tokens.text(next));
        let has_arguments = next > at + 1;
        let has_type = words::is_keyword_type(kept)
            || matches!(kept, "*" | "&")
            || kept == "const" && self.kept.is_some_and(|kept| tokens.before(kept) == "*")
            || kept == ">" && !self.follows_template_head()
            || self.kept.is_some_and(|kept| tokens.is_name(kept));
        if has_arguments && (self.in_function() || has_type && !tokens.is_word(next)) {
            return false;
        }
        let mut start = next;
        while is_modifier(tokens.text(start), self) {
            start += 1;
        }
        let starts_type = words::is_keyword_type(tokens.text(start))
            || matches!(tokens.text(start), "struct" | "union" | "enum" | "class" | "template")
            || matches!(tokens.text(start), "typename" | "typedef" | "auto" | "using");
        let has_declarator = tokens.skip_path(start).is_some_and(|(end, _)| {
            tokens.is_word(end)
                || tokens.text(end) == "("
                    && tokens.is_word(tokens.skip(end))
                    && !has_type
                    && words::looks_like_macro(tokens.text(start))
                || matches!(tokens.text(end), "*" | "&" | "&&")
        });
        if !words::looks_like_macro(tokens.text(at)) {
            // In `Type MACRO name`, the second word is the stray one.
            let is_first_of_three = has_declarator
                && !self.in_function()
                && (start > next
                    || tokens.skip_path(start).is_some_and(|it| it.0 > start + 1)
                    || !words::looks_like_macro(tokens.text(start)));
            return (starts_type || is_first_of_three) && !has_type;
        }
        let is_calling_convention =
            kept == "(" && following == "*" && tokens.is_name(next + 1) && !self.in_function();
        let follows_declarator = matches!(following, ";" | "{" | "," | ")" | "=")
            && !self.in_function()
            && (matches!(kept, ")" | "]") || tokens.before(at.wrapping_sub(1)) == ")");
        starts_type
            || has_declarator
            || (has_type || words::is_record(kept, tokens.dialect)) && tokens.is_word(start)
            || is_calling_convention
            || follows_declarator
            || matches!(following, "for" | "while" | "~" | "operator")
            || kept == "]" && following == "("
    }

    fn follows_template_head(&self) -> bool {
        let open = self.kept.and_then(|close| self.tokens.partner(close));
        open.is_some_and(|open| self.tokens.before(open) == "template")
    }

    fn is_c_name(&self, at: usize) -> bool {
        let tokens = self.tokens;
        let ends_operand = !tokens.is_word(at + 1) && !matches!(tokens.text(at + 1), "{" | "::");
        self.is_cpp() && words::is_free_in_c(tokens.text(at)) && ends_operand
    }

    fn type_argument(&mut self, at: usize) -> Option<usize> {
        let tokens = self.tokens;
        let open = *self.brackets.last()?;
        let is_argument = tokens.is_name(open.wrapping_sub(1))
            && matches!(self.kept_text(), "(" | ",")
            && self.in_function();
        let end = (at..tokens.partner(open)?)
            .find(|&end| !tokens.is_word(end) && tokens.text(end) != "*");
        let end = end.or(tokens.partner(open))?;
        let is_type = !tokens.is_name(at) || tokens.before(end) == "*";
        (is_argument && is_type && matches!(tokens.text(end), "," | ")"))
            .then(|| self.write("0", at, end - 1))
    }
}

fn is_modifier(word: &str, repairer: &Repairer) -> bool {
    let dialect = repairer.tokens.dialect;
    words::specifier(word, dialect).is_some() || words::qualifier(word, dialect).is_some()
}
