//! Finds the comments in a source or build file.

use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CommentStyle {
    /// `//` and `/* */`.
    C,
    /// `#`, as in Makefiles, CMake and TOML.
    Hash,
}

/// Each comment, with its markers. Text inside a string literal is not a comment.
pub fn comments(text: &str, style: CommentStyle) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    let mut at = 0;
    while let Some(offset) = text[at..].find(['/', '#', '"', '\'']) {
        let (before, rest) = text.split_at(at + offset);
        let comment = comment_length(rest, style);
        at = before.len() + comment.or_else(|| literal_length(before, rest)).unwrap_or(1);
        found.extend(comment.map(|_| before.len()..at));
    }
    found
}

fn comment_length(rest: &str, style: CommentStyle) -> Option<usize> {
    let line = || rest.find(['\r', '\n']).unwrap_or(rest.len());
    match (style, rest.as_bytes()) {
        (CommentStyle::Hash, [b'#', ..]) | (CommentStyle::C, [b'/', b'/', ..]) => Some(line()),
        (CommentStyle::C, [b'/', b'*', ..]) => {
            Some(rest[2..].find("*/").map_or(rest.len(), |end| end + 4))
        }
        _ => None,
    }
}

/// `None` for a quote that its line does not close, and for a digit separator.
fn literal_length(before: &str, rest: &str) -> Option<usize> {
    let quote = rest.bytes().next().filter(|byte| b"\"'".contains(byte))?;
    if quote == b'\'' && before.ends_with(|c: char| c.is_ascii_hexdigit()) {
        return None;
    }
    if quote == b'"' && before.ends_with('R') {
        let open = rest.bytes().take(18).position(|byte| byte == b'(')?;
        let close = format!("){}\"", &rest[1..open]);
        return rest.find(&close).map(|end| end + close.len());
    }
    let mut bytes = rest.bytes().enumerate().skip(1);
    while let Some((at, byte)) = bytes.next() {
        match byte {
            b'\\' => _ = bytes.next(),
            b'\n' => return None,
            _ if byte == quote => return Some(at + 1),
            _ => {}
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    fn texts(text: &str, style: CommentStyle) -> Vec<&str> {
        comments(text, style).into_iter().map(|range| &text[range]).collect()
    }

    #[test]
    fn literals_hold_no_comments() {
        let text =
            "f(\"// no\\\"\", '\"'); // one\r\nR\"x(\n/* no */ )\" )x\" 1'000 /* it's\ntwo */ /*";
        assert_eq!(texts(text, CommentStyle::C), ["// one", "/* it's\ntwo */", "/*"]);
        assert_eq!(texts("A = \"#no\" a//b # yes\n", CommentStyle::Hash), ["# yes"]);
    }
}
