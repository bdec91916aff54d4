//! Splits a shell line into commands and words, keeping each word's place.

use crate::traced::Traced;

/// The simple commands of a line. What the shell itself would substitute is unknown.
pub(super) fn commands(line: &Traced) -> Vec<Vec<Traced>> {
    let mut splitter = Splitter { line, commands: vec![Vec::new()], word: None, literal_from: 0 };
    let bytes = line.as_bytes();
    let (mut at, mut quote) = (0, None);
    while at < bytes.len() {
        let next = bytes.get(at + 1).copied().unwrap_or(b' ');
        at = match (quote, bytes[at]) {
            (Some(open), byte) if byte == open => {
                quote = None;
                splitter.omit(at, at + 1)
            }
            (Some(b'\''), _) => at + 1,
            // Any other backslash is kept, as it separates a path on Windows.
            (_, b'\\') if b"\"'\\$` ();#".contains(&next) => splitter.omit(at, at + 1) + 1,
            (_, b'`') => splitter.substitute(at, line[at + 1..].find('`').map(|end| at + end + 2)),
            (_, b'$') => splitter.substitute(at, end_of_substitution(line, at)),
            (Some(_), _) => at + 1,
            (None, byte @ (b'"' | b'\'')) => {
                quote = Some(byte);
                splitter.omit(at, at + 1)
            }
            (None, b'#') if splitter.word.is_none() && splitter.literal_from == at => {
                splitter.literal_from = bytes.len();
                break;
            }
            (None, b';' | b'&' | b'|' | b'\n' | b'(' | b')' | b'>' | b'<') => {
                splitter.end_word(at);
                splitter.commands.push(Vec::new());
                at + 1
            }
            (None, byte) if byte.is_ascii_whitespace() => splitter.end_word(at),
            _ => at + 1,
        };
    }
    splitter.end_word(bytes.len());
    splitter.commands.retain(|words| !words.is_empty());
    splitter.commands
}

/// The words of a list of options.
pub(crate) fn words(line: &Traced) -> Vec<Traced> {
    commands(line).into_iter().flatten().collect()
}

fn end_of_substitution(line: &str, dollar: usize) -> Option<usize> {
    let rest = &line[dollar + 1..];
    let length = match rest.chars().next()? {
        '(' | '{' => closing_bracket(rest)? + 1,
        _ => rest.find(|c: char| !c.is_ascii_alphanumeric() && c != '_')?,
    };
    Some(dollar + 1 + length)
}

/// The offset of the bracket that closes the one that `text` starts with.
pub(super) fn closing_bracket(text: &str) -> Option<usize> {
    let open = *text.as_bytes().first()?;
    let close = match open {
        b'(' => b')',
        b'<' => b'>',
        _ => b'}',
    };
    let mut depth = 0;
    text.bytes().position(|byte| {
        depth += i32::from(byte == open) - i32::from(byte == close);
        depth == 0
    })
}

/// Splits at the commas that lie outside brackets, into `most` parts at the most.
pub(super) fn arguments(text: &Traced, brackets: [&str; 2], most: usize) -> Vec<Traced> {
    let (mut parts, mut start, mut depth) = (Vec::new(), 0, 0);
    for (at, c) in text.char_indices() {
        depth += i32::from(brackets[0].contains(c)) - i32::from(brackets[1].contains(c));
        if c == ',' && depth == 0 && parts.len() + 1 < most {
            parts.push(text.slice(start..at));
            start = at + 1;
        }
    }
    parts.push(text.slice(start..text.len()));
    parts
}

struct Splitter<'a> {
    line: &'a Traced,
    commands: Vec<Vec<Traced>>,
    word: Option<Traced>,
    /// The start of the characters that belong to the word and have not been copied yet.
    literal_from: usize,
}

impl Splitter<'_> {
    fn omit(&mut self, from: usize, to: usize) -> usize {
        let literal = self.line.slice(self.literal_from..from);
        self.word.get_or_insert_default().push(&literal);
        self.literal_from = to;
        to
    }

    fn substitute(&mut self, from: usize, to: Option<usize>) -> usize {
        let to = self.omit(from, to.unwrap_or(self.line.len()));
        self.word.get_or_insert_default().push(&Traced::unknown());
        to
    }

    fn end_word(&mut self, at: usize) -> usize {
        if self.literal_from < at {
            self.omit(at, at);
        }
        if let (Some(word), Some(command)) = (self.word.take(), self.commands.last_mut()) {
            command.push(word);
        }
        self.literal_from = at + 1;
        at + 1
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quotes_separators_and_substitutions() {
        let line = Traced::plain(r#"cd a && cc "-DA=\"x y\"" '$B' -I`pwd`/i $(c; d) C:\e # f"#);
        let found = commands(&line);
        let found: Vec<Vec<_>> =
            found.iter().map(|c| c.iter().map(Traced::as_str).collect()).collect();
        assert_eq!(found[0], ["cd", "a"]);
        assert_eq!(found[1], ["cc", "-DA=\"x y\"", "$B", "-I\u{1}/i", "\u{1}", r"C:\e"]);
        assert_eq!(found.len(), 2);
    }
}
