//! From a message's path, line and column to the user's own token.

use crate::log::{self, Column, Message, Place};
use crate::program::Program;
use crate::text;
use gpulint_base::{Location, SourceFile};

/// Where a message belongs: at its own place, at its first note in the user's files, or at the
/// function or the PTX instruction that it names.
pub(super) fn of(program: &Program, message: &Message) -> Option<Location> {
    let mut notes = message.notes.iter();
    own(program, message).or_else(|| notes.find_map(|note| own(program, note))).or_else(|| {
        message.place.is_none().then_some(())?;
        match message.symbol() {
            Some(symbol) => function(program, symbol),
            None if message.text.to_lowercase().contains("instruction") => {
                program.uses(message.quoted()?).next()
            }
            None => None,
        }
    })
}

pub(super) fn own(program: &Program, message: &Message) -> Option<Location> {
    let Place { path, line, column } = message.place.as_ref()?;
    let file = program.file_at(path)?;
    let number = (*line).clamp(1, last_line_of_code(file));
    let (range, code) = (file.line_range(number), file.line_text(number));
    let find = |word: &str, earlier: usize| {
        let start = text::occurrences(code, word).take(earlier + 1).last()?;
        Some(start..start + word.len())
    };
    let token = match column {
        _ if number != *line => None,
        // A missing `;` is reported just past the line's end.
        Column::Byte(byte @ 1..) => {
            Some(text::token_at(code, (*byte).min(code.len()).saturating_sub(1)))
        }
        Column::Token { text, earlier } => find(text, *earlier),
        Column::Byte(0) | Column::Unknown => None,
    };
    Some(match token.or_else(|| find(message.quoted()?, 0)) {
        Some(token) => Location::new(file, range.start + token.start..range.start + token.end),
        None => Location::line(file, number),
    })
}

/// Where an error at the end of a file belongs.
pub(super) fn last_line_of_code(file: &SourceFile) -> u32 {
    file.line_of(file.text().trim_end().len())
}

/// Where a function that a back end names is declared: as a kernel if it is one.
pub(super) fn function(program: &Program, symbol: &str) -> Option<Location> {
    let qualified = log::function_name(symbol);
    let name = qualified.split('<').next()?.rsplit("::").next()?;
    let mut first = None;
    for found in program.uses(name) {
        let (before, after) = text::around(&found);
        if !after.trim_start().starts_with('(') || before.contains("//") {
            continue;
        }
        let earlier = &found.file.text()[..found.range.start];
        let specifiers = earlier.rsplit([';', '{', '}']).next().unwrap_or_default();
        let keywords = ["__global__", "__kernel", "kernel"];
        if keywords.iter().any(|word| text::occurrences(specifiers, word).next().is_some()) {
            return Some(found);
        }
        first.get_or_insert(found);
    }
    first
}
