//! The values of literals, and tables of them.

use super::expressions::{damaged, unknown};
use crate::Span;
use crate::ast::{Expr, ExprKind};
use crate::parse::lexer::{Lexer, Token, TokenKind};
use std::iter::Peekable;
use std::str::Chars;

pub(super) fn word(text: &str) -> Option<ExprKind> {
    match text {
        "true" => Some(ExprKind::Bool(true)),
        "false" => Some(ExprKind::Bool(false)),
        "nullptr" | "NULL" | "__null" => Some(ExprKind::Null),
        _ => None,
    }
}

/// The repair also writes a number in place of what it hides.
pub(super) fn number_or_char(text: &str) -> ExprKind {
    if text.starts_with(|c: char| c.is_ascii_digit() || c == '.') {
        return ExprKind::Number(text.into());
    }
    match text.strip_suffix('\'').and_then(|text| text.split_once('\'')) {
        Some((_, inside)) => ExprKind::Char(
            unescape(inside).fold(0, |value, c| value << 8 | i64::from(u32::from(c))),
        ),
        None => ExprKind::Unknown(Vec::new()),
    }
}

/// Joins adjacent strings. Of the macros between them, only `PRIu64` and its kin have a known use.
pub(super) fn string(text: &str) -> String {
    let mut joined = String::new();
    for token in Lexer::new(text, Span::new(0, text.len())) {
        let quoted = token.text.split_once('"');
        match quoted.map(|(prefix, rest)| (prefix, rest.strip_suffix('"').unwrap_or(rest))) {
            Some((prefix, inside)) if prefix.ends_with('R') => {
                let opened = inside.split_once('(').map_or("", |(_, rest)| rest);
                joined.push_str(opened.rsplit_once(')').map_or(opened, |(raw, _)| raw));
            }
            Some((_, inside)) => joined.extend(unescape(inside)),
            None => joined.push_str(&format_macro(token.text).unwrap_or_default()),
        }
    }
    joined
}

fn format_macro(name: &str) -> Option<String> {
    let (conversion, width) = name.strip_prefix("PRI")?.split_at_checked(1)?;
    let is_wide = matches!(width, "64" | "MAX" | "PTR");
    Some(format!("{}{conversion}", if is_wide { "ll" } else { "" }))
}

fn unescape(text: &str) -> impl Iterator<Item = char> {
    let mut chars = text.chars().peekable();
    std::iter::from_fn(move || match chars.next()? {
        '\\' if chars.peek()?.is_digit(8) => Some(code(&mut chars, 8, 3)),
        '\\' => Some(match chars.next()? {
            'n' => '\n',
            't' => '\t',
            'r' => '\r',
            'a' => '\x07',
            'b' => '\x08',
            'f' => '\x0c',
            'v' => '\x0b',
            'u' => code(&mut chars, 16, 4),
            'x' | 'U' => code(&mut chars, 16, 8),
            other => other,
        }),
        other => Some(other),
    })
}

fn code(chars: &mut Peekable<Chars>, radix: u32, most_digits: usize) -> char {
    let digits = std::iter::from_fn(|| chars.next_if(|c| c.is_digit(radix))?.to_digit(radix));
    let value = digits.take(most_digits).fold(0, |value, digit| value * radix + digit);
    char::from_u32(value).unwrap_or(char::REPLACEMENT_CHARACTER)
}

/// The elements of a long initialiser, unparsed: any but a number or a list is `Unknown`.
pub(super) fn table(text: &str, contents: Span, levels: usize) -> Vec<Expr> {
    elements(&mut Lexer::new(text, contents), levels)
}

fn elements(lexer: &mut Lexer, levels: usize) -> Vec<Expr> {
    let mut list = Vec::new();
    let mut element: Option<Expr> = None;
    let mut brackets = 0_usize;
    while let Some(token) = lexer.next() {
        match token.text {
            "}" => break,
            "," if brackets == 0 => {
                list.extend(element.take());
                continue;
            }
            "(" | "[" => brackets += 1,
            ")" | "]" => brackets = brackets.saturating_sub(1),
            _ => {}
        }
        let part = element_part(token, lexer, levels);
        element = Some(match element {
            Some(start) => unknown(start.span.to(part.span)),
            None => part,
        });
    }
    list.extend(element);
    list.shrink_to_fit();
    list
}

fn element_part(token: Token, lexer: &mut Lexer, levels: usize) -> Expr {
    let kind = match token.text {
        "{" if levels == 0 => {
            lexer.skip_braces();
            return damaged(token.span());
        }
        "{" => ExprKind::List(elements(lexer, levels - 1)),
        number if token.kind == TokenKind::Number => ExprKind::Number(number.into()),
        _ => ExprKind::Unknown(Vec::new()),
    };
    Expr { kind, span: Span { start: token.start, end: lexer.offset() } }
}
