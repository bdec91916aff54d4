//! A host program's own macros: those that make a string of their arguments, and the others.

use crate::source::lexer::{Kind, Token};
use rustc_hash::FxHashMap;
use std::ops::Range;

const DEEPEST: usize = 4;
const MOST_PARTS: usize = 64;

pub(crate) struct Definition<'a> {
    pub name: Token<'a>,
    /// The names between its parentheses, with `__VA_ARGS__` for `...`.
    parameters: Option<Vec<&'a str>>,
    is_variadic: bool,
    /// The bytes of its name and parameters.
    pub head: Range<usize>,
    pub body: Vec<Token<'a>>,
    /// Its innermost branch of an `#if`.
    pub branch: usize,
}

pub(crate) type Definitions<'a> = FxHashMap<&'a str, Vec<Definition<'a>>>;

impl<'a> Definition<'a> {
    pub fn new(name: Token<'a>, rest: &[Token<'a>], branch: usize) -> Self {
        let has_list =
            rest.first().is_some_and(|open| open.text == "(" && open.start == name.end());
        let close = rest.iter().position(|token| token.text == ")").filter(|_| has_list);
        let parameter = |tokens: &[Token<'a>]| {
            tokens.first().filter(|it| it.kind == Kind::Word).map_or("__VA_ARGS__", |it| it.text)
        };
        Self {
            name,
            parameters: close
                .map(|close| rest[1..close].split(|it| it.text == ",").map(parameter).collect()),
            is_variadic: close.is_some_and(|close| rest[close - 1].text == "."),
            head: name.start..close.map_or(name.end(), |close| rest[close].end()),
            body: rest[close.map_or(0, |close| close + 1)..].to_vec(),
            branch,
        }
    }

    pub fn has_parameters(&self) -> bool {
        self.parameters.is_some()
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Part<'a> {
    Literal(Token<'a>),
    /// The arguments from `first` on, up to the last if `is_rest`.
    Argument {
        first: usize,
        is_rest: bool,
    },
}

/// A macro whose whole value is a string that holds its arguments.
pub(crate) struct Stringifier<'a> {
    pub parts: Vec<Part<'a>>,
    /// It passes its arguments on to another macro, so the host's macros in them are expanded.
    pub expands: bool,
}

impl<'a> Stringifier<'a> {
    /// One that a header defines.
    pub fn unseen() -> Self {
        Self { parts: vec![Part::Argument { first: 0, is_rest: true }], expands: true }
    }

    pub fn named(name: &str, all: &Definitions<'a>) -> Option<Self> {
        let found = Self::at_depth(name, all, 0)?;
        found.parts.iter().any(|part| matches!(part, Part::Argument { .. })).then_some(found)
    }

    fn at_depth(name: &str, all: &Definitions<'a>, depth: usize) -> Option<Self> {
        let definitions = all.get(name).filter(|_| depth < DEEPEST)?;
        definitions.iter().take(DEEPEST).find_map(|definition| Self::of(definition, all, depth))
    }

    fn of(definition: &Definition<'a>, all: &Definitions<'a>, depth: usize) -> Option<Self> {
        let parameters = definition.parameters.as_ref()?;
        let argument = |name: &Token| {
            let first = parameters.iter().position(|parameter| *parameter == name.text)?;
            let is_last = first + 1 == parameters.len();
            // MSVC lets the only parameter take commas, which programs rely on.
            Some(Part::Argument {
                first,
                is_rest: is_last && (definition.is_variadic || first == 0),
            })
        };
        let mut found = Self { parts: Vec::new(), expands: false };
        let mut rest = &definition.body[..];
        while found.parts.len() < MOST_PARTS {
            rest = match rest {
                [] => return Some(found),
                [literal, rest @ ..] if matches!(literal.kind, Kind::Text | Kind::RawText) => {
                    found.parts.push(Part::Literal(*literal));
                    rest
                }
                [mark, rest @ ..] if matches!(mark.text, "(" | ")" | ";") => rest,
                [hash, name, rest @ ..] if hash.text == "#" => {
                    found.parts.push(argument(name)?);
                    rest
                }
                [inner, open, rest @ ..] if open.text == "(" => {
                    let (passed, rest) = rest.split_at(rest.iter().position(|it| it.text == ")")?);
                    for part in Self::at_depth(inner.text, all, depth + 1)?.parts {
                        found.parts.push(match part {
                            Part::Argument { first, .. } => argument(passed.get(2 * first)?)?,
                            literal => literal,
                        });
                    }
                    found.expands = true;
                    rest
                }
                _ => return None,
            };
        }
        None
    }
}
