//! Light reading of source text, to place and weigh what a compiler says about it.

use gpulint_base::{Location, SourceFile};
use std::ops::Range;
use std::sync::Arc;

fn is_in_name(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// Whether a shell or an OpenCL runtime would take the text as one word, unchanged.
pub(crate) fn is_plain(text: &str) -> bool {
    text.chars().all(|c| c.is_ascii_alphanumeric() || "_-+./=".contains(c))
}

/// The name or number that starts at an offset, or else the one character there.
pub(crate) fn token_at(text: &str, offset: usize) -> Range<usize> {
    let start = text.floor_char_boundary(offset);
    let rest = &text[start..];
    match rest.find(|c| !is_in_name(c)).unwrap_or(rest.len()) {
        0 => start..text.ceil_char_boundary(start + 1),
        length => start..start + length,
    }
}

/// Where `word` stands and is not part of a longer name.
pub(crate) fn occurrences<'a>(text: &'a str, word: &'a str) -> impl Iterator<Item = usize> + 'a {
    let is_whole = move |&start: &usize| {
        let joins_left = word.starts_with(is_in_name) && text[..start].ends_with(is_in_name);
        let joins_right =
            word.ends_with(is_in_name) && text[start + word.len()..].starts_with(is_in_name);
        !(word.is_empty() || joins_left || joins_right)
    };
    text.match_indices(word).map(|(start, _)| start).filter(is_whole)
}

/// Each name outside comments and strings, with its offset.
pub(crate) fn names(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let pattern = regex!(r#"//[^\n]*|/\*(?s:.*?)\*/|"(?:[^"\\\n]|\\.)*"|[A-Za-z0-9_]+"#);
    let words = pattern.find_iter(text).map(|found| (found.start(), found.as_str()));
    words.filter(|(_, word)| word.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_'))
}

/// A preprocessor line's keyword, and what follows it.
pub(crate) fn directive(line: &str) -> Option<(&str, &str)> {
    let rest = line.trim_start().strip_prefix('#')?.trim_start();
    let (keyword, rest) = rest.split_at(rest.find(|c| !is_in_name(c)).unwrap_or(rest.len()));
    Some((keyword, rest.trim()))
}

/// Each header that a file includes or tests for, from its opening quote on, and its line.
pub(crate) fn includes(file: &Arc<SourceFile>) -> impl Iterator<Item = (&str, Location)> {
    let named = file.text().match_indices("include").filter_map(|(offset, _)| {
        let number = file.line_of(offset);
        let line = file.line_range(number);
        let (keyword, _) = directive(&file.text()[line.clone()])?;
        let (before, after) = (&file.text()[line.start..offset], &file.text()[offset..line.end]);
        let is_keyword = keyword.starts_with("include") && before.trim().ends_with('#');
        (is_keyword || before.ends_with("__has_")).then_some(())?;
        Some((after.trim_start_matches(is_in_name).trim_start_matches([' ', '\t', '(']), number))
    });
    named.map(|(name, number)| (name, Location::line(file, number)))
}

pub(crate) fn line_of(location: &Location) -> &str {
    location.file.line_text(location.file.line_of(location.range.start))
}

/// What stands before a place on its line, and all that follows it.
pub(crate) fn around(location: &Location) -> (&str, &str) {
    let (file, range) = (&location.file, &location.range);
    let line = file.line_range(file.line_of(range.start));
    (&file.text()[line.start..range.start], &file.text()[range.end..])
}

/// The names that a line tests, if it starts a conditional's group.
pub(crate) fn tested_names(line: &str) -> impl Iterator<Item = &str> {
    let test =
        directive(line).filter(|(word, _)| word.starts_with("if") || word.starts_with("elif"));
    let found = test.into_iter().flat_map(|(_, condition)| names(condition));
    found.map(|(_, name)| name).filter(|&name| name != "defined")
}

/// The names that the conditionals around a place test, the innermost first.
pub(crate) fn guards(location: &Location) -> Vec<&str> {
    let (file, line) = (&location.file, location.file.line_of(location.range.start));
    let (mut tested, mut depth) = (Vec::new(), 0);
    for text in (1..line).rev().map(|number| file.line_text(number)) {
        let Some((keyword, _)) = directive(text) else { continue };
        let opens = keyword.starts_with("if");
        if depth == 0 && (opens || keyword.starts_with("elif")) {
            tested.extend(tested_names(text));
        } else if keyword == "endif" {
            depth += 1;
        } else if opens {
            depth -= 1;
        }
    }
    tested
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn includes_are_found_however_they_are_spelt() {
        let text = "# include\t\"a.h\"\r\n#if __has_include(<b.h>)\n#include NAME\n// include me\n\
                    #define included 1\n#include<c/include/d.h>";
        let file = SourceFile::new("k.cl", text);
        let found: Vec<_> = includes(&file).map(|(name, _)| name).collect();
        assert_eq!(found, ["\"a.h\"", "<b.h>)", "NAME", "<c/include/d.h>"]);
    }

    #[test]
    fn guards_pass_over_closed_conditionals() {
        let text = "#ifdef A\n#if B\n#endif\n#if C == 1 // D\n#elif defined(E)\n#else\nhere\n";
        assert_eq!(guards(&Location::line(&SourceFile::new("k.cl", text), 7)), ["E", "C", "A"]);
    }

    #[test]
    fn an_occurrence_is_a_whole_name() {
        assert_eq!(occurrences("sum sum2 _sum (sum)", "sum").collect::<Vec<_>>(), [0, 15]);
    }
}
