//! A CMake file with each word and each gap cut down to one character.
//!
//! The grammar makes a token of every character, so this is what its time depends on.

use std::ops::Range;
use tree_sitter::Node;

/// The words that the grammar tells from others, in any case.
const KEYWORDS: [&str; 16] = [
    "if",
    "elseif",
    "else",
    "endif",
    "foreach",
    "endforeach",
    "while",
    "endwhile",
    "function",
    "endfunction",
    "macro",
    "endmacro",
    "block",
    "endblock",
    "env",
    "cache",
];

pub(super) struct Condensed {
    pub text: Vec<u8>,
    /// For each byte and for the end, its offset in the file.
    offsets: Vec<usize>,
}

impl Condensed {
    pub fn of(file: &str) -> Self {
        let (mut text, mut offsets, mut at) = (Vec::new(), Vec::new(), 0);
        while at < file.len() {
            let (kept, length) = next_piece(&file.as_bytes()[at..]);
            text.extend_from_slice(kept);
            offsets.extend(at..at + kept.len());
            at += length;
        }
        offsets.push(at);
        Self { text, offsets }
    }

    pub fn range_in_file(&self, node: Node) -> Range<usize> {
        self.offsets[node.start_byte()]..self.offsets[node.end_byte()]
    }
}

/// What stands for the start of the text, and for how many bytes of it.
fn next_piece(rest: &[u8]) -> (&[u8], usize) {
    let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"_-+./".contains(byte);
    let run = |belongs: fn(&u8) -> bool| &rest[..rest.iter().take_while(|it| belongs(it)).count()];
    let whole = |length: usize| (&rest[..length], length);
    match rest {
        [b'\\', _, ..] => whole(2),
        [b' ' | b'\t', ..] => (b" ", run(|byte| b" \t".contains(byte)).len()),
        [b'\n', ..] => (b"\n", run(u8::is_ascii_whitespace).len()),
        [first, ..] if is_plain(first) => {
            let word = run(is_plain);
            let is_keyword = KEYWORDS.iter().any(|it| word.eq_ignore_ascii_case(it.as_bytes()));
            if is_keyword { whole(word.len()) } else { (&word[..1], word.len()) }
        }
        _ => whole(1),
    }
}

#[cfg(test)]
mod tests {
    use super::Condensed;

    #[test]
    fn only_what_the_grammar_tells_apart_is_kept() {
        let file = "If(a.b)  # two words\r\n\n  set(NAME \"$ENV{HOME}\\name\"\\  [=[é]=])\nendif()";
        let expected = "If(a) # t w\r\ns(N \"$ENV{H}\\na\"\\  [=[é]=])\nendif()";
        assert_eq!(String::from_utf8(Condensed::of(file).text).unwrap(), expected);
    }
}
