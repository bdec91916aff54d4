//! Finds the choices that a source leaves to its host, as of single or double precision.

use super::names::Names;
use crate::source::lexer::{Kind, Lexer};
use std::ops::Range;

/// The whole text is read again for each.
const MOST_CHOICES: usize = 8;

/// An `#if` with a branch for each of several macros, and no default.
struct Choice<'a> {
    macros: Vec<&'a str>,
    range: Range<usize>,
    /// Its `#else` is an `#error`.
    is_enforced: bool,
}

/// The macros of each choice without which the text does not build.
pub(super) fn required_choices(text: &str) -> impl Iterator<Item = Vec<&str>> {
    let is_required = |choice: &Choice| {
        let Range { start, end } = choice.range;
        let (inside, outside) = (Names::of(&text[start..end]), [&text[..start], &text[end..]]);
        choice.is_enforced
            || Names::of(&outside.concat()).needs().iter().any(|it| inside.provides(it))
    };
    choices(text).into_iter().take(MOST_CHOICES).filter(is_required).map(|choice| choice.macros)
}

fn choices(text: &str) -> Vec<Choice<'_>> {
    let (mut found, mut open) = (Vec::new(), Vec::<Option<Choice>>::new());
    let mut tokens = Lexer::new(text).peekable();
    while let Some(line) = tokens.find(|token| token.kind == Kind::Directive) {
        let words = Lexer::within(text, line.start + 1..line.end()).map(|token| token.text);
        let words: Vec<_> = words.filter(|it| !matches!(*it, "defined" | "(" | ")")).collect();
        match (&words[..], open.last_mut()) {
            (["if" | "ifdef", name], _) => {
                let range = line.start..line.end();
                open.push(Some(Choice { macros: vec![name], range, is_enforced: false }));
            }
            (["if" | "ifdef" | "ifndef", ..], _) => open.push(None),
            (["elif", name], Some(Some(choice))) => choice.macros.push(name),
            (["else"], Some(Some(choice)))
                if tokens.peek().is_some_and(|it| is_refusal(it.text)) =>
            {
                choice.is_enforced = true
            }
            (["elif" | "else", ..], Some(choice)) => *choice = None,
            (["endif"], _) => {
                let choice = open.pop().flatten().filter(|choice| choice.macros.len() > 1);
                found.extend(choice.map(|it| Choice { range: it.range.start..line.end(), ..it }));
            }
            _ => {}
        }
    }
    found
}

fn is_refusal(token: &str) -> bool {
    token.strip_prefix('#').is_some_and(|line| line.trim_start().starts_with("error"))
}
