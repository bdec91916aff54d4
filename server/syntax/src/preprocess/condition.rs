//! The arithmetic of `#if`.

use super::limits::MAX_ARGUMENT_NESTING;
use smol_str::SmolStr;
use std::cmp::Ordering;
use std::fmt;

/// A condition after expansion. Tests of names are still there, so it can be evaluated again.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Condition {
    pub terms: Vec<Term>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Term {
    Number(Number),
    /// An operator, a parenthesis, or something that has no place in a condition.
    Symbol(SmolStr),
    /// `defined NAME`.
    Defined {
        name: SmolStr,
        is_defined: bool,
    },
    /// A macro that is one number, or a name that is no macro and so has no value.
    Name {
        name: SmolStr,
        value: Option<Number>,
        is_unknown: bool,
    },
}

/// A 64-bit value, signed or not.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Number {
    pub value: i64,
    pub is_unsigned: bool,
}

impl Number {
    pub fn signed(value: i64) -> Self {
        Self { value, is_unsigned: false }
    }

    pub(super) fn truth(is_true: bool) -> Self {
        Self::signed(is_true.into())
    }

    pub(super) fn parse(literal: &str) -> Option<Self> {
        if !literal.starts_with(|first: char| first.is_ascii_digit()) {
            return None;
        }
        let literal = literal.replace('\'', "").to_ascii_lowercase();
        let digits = literal.trim_end_matches(['u', 'l', 'z']);
        let value = match digits.split_at_checked(2) {
            Some(("0x", rest)) => u64::from_str_radix(rest, 16),
            Some(("0b", rest)) => u64::from_str_radix(rest, 2),
            _ => u64::from_str_radix(digits, if digits.starts_with('0') { 8 } else { 10 }),
        };
        let value = value.ok()? as i64;
        Some(Self { value, is_unsigned: value < 0 || literal[digits.len()..].contains('u') })
    }

    pub(super) fn parse_character(literal: &str) -> Option<Self> {
        let (prefix, content) = literal.strip_suffix('\'')?.split_once('\'')?;
        let code = match content.strip_prefix('\\') {
            None => content.chars().fold(0, |code, next| code << 8 | u32::from(next)),
            Some(escape) => match escape.chars().next()? {
                'x' | 'u' | 'U' => u32::from_str_radix(&escape[1..], 16).ok()?,
                '0'..='7' => u32::from_str_radix(escape, 8).ok()?,
                other => "abtnvfr".find(other).map_or(other.into(), |at| at as u32 + 7),
            },
        };
        let is_plain_char = prefix.is_empty() && code < 256;
        Some(Self::signed(if is_plain_char { (code as i8).into() } else { code.into() }))
    }
}

impl fmt::Display for Term {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(Number { value, is_unsigned: true }) => write!(f, "{}u", *value as u64),
            Self::Number(Number { value, .. }) => write!(f, "{value}"),
            Self::Symbol(text) | Self::Name { name: text, .. } => f.write_str(text),
            Self::Defined { name, .. } => write!(f, "defined({name})"),
        }
    }
}

pub(super) enum Fault {
    Malformed,
    TooDeep,
}

/// Says what a name is to be taken for: `Some(None)` is undefined, and `None` is as it was.
pub type Supposition<'a> = &'a dyn Fn(&str) -> Option<Option<Number>>;

impl Condition {
    /// Whether it would hold if some names had other values. A malformed one never holds.
    pub fn holds_if(&self, supposed: Supposition) -> bool {
        self.evaluate(supposed).unwrap_or(false)
    }

    /// The names that it tests and that were not defined.
    pub fn undefined(&self) -> impl Iterator<Item = &SmolStr> {
        self.terms.iter().filter_map(|term| match term {
            Term::Defined { name, is_defined: false } | Term::Name { name, value: None, .. } => {
                Some(name)
            }
            _ => None,
        })
    }

    /// The macros whose values it needed and had to guess.
    pub fn unknown(&self) -> impl Iterator<Item = &SmolStr> {
        self.terms.iter().filter_map(|term| match term {
            Term::Name { name, is_unknown: true, .. } => Some(name),
            _ => None,
        })
    }

    pub(super) fn evaluate(&self, supposed: Supposition) -> Result<bool, Fault> {
        let mut evaluator = Evaluator { rest: &self.terms, supposed };
        let result = evaluator.expression(0, 0)?;
        if evaluator.rest.is_empty() { Ok(result.value != 0) } else { Err(Fault::Malformed) }
    }
}

struct Evaluator<'a> {
    rest: &'a [Term],
    supposed: Supposition<'a>,
}

impl Evaluator<'_> {
    fn expression(&mut self, weakest: u8, depth: usize) -> Result<Number, Fault> {
        let mut left = self.operand(depth)?;
        while let [Term::Symbol(operator), rest @ ..] = self.rest
            && let Some(strength) = binding_strength(operator).filter(|&it| it >= weakest)
        {
            self.rest = rest;
            left = if operator == "?" {
                let then = self.expression(0, depth + 1)?;
                self.expect(":")?;
                let otherwise = self.expression(strength, depth + 1)?;
                let value = if left.value != 0 { then.value } else { otherwise.value };
                Number { value, is_unsigned: then.is_unsigned || otherwise.is_unsigned }
            } else {
                binary(operator, left, self.expression(strength + 1, depth)?)
            };
        }
        Ok(left)
    }

    fn operand(&mut self, depth: usize) -> Result<Number, Fault> {
        if depth > MAX_ARGUMENT_NESTING {
            return Err(Fault::TooDeep);
        }
        Ok(match self.rest.split_off_first().ok_or(Fault::Malformed)? {
            Term::Number(number) => *number,
            Term::Defined { name, is_defined } => {
                Number::truth((self.supposed)(name).map_or(*is_defined, |it| it.is_some()))
            }
            Term::Name { name, value, .. } => {
                (self.supposed)(name).unwrap_or(*value).unwrap_or_default()
            }
            Term::Symbol(symbol) if symbol == "(" => {
                let inner = self.expression(0, depth + 1)?;
                self.expect(")")?;
                inner
            }
            Term::Symbol(symbol) => {
                let operand = self.operand(depth + 1)?;
                match symbol.as_str() {
                    "+" => operand,
                    "-" => Number { value: operand.value.wrapping_neg(), ..operand },
                    "~" => Number { value: !operand.value, ..operand },
                    "!" => Number::truth(operand.value == 0),
                    _ => return Err(Fault::Malformed),
                }
            }
        })
    }

    fn expect(&mut self, symbol: &str) -> Result<(), Fault> {
        match self.rest.split_off_first() {
            Some(Term::Symbol(found)) if found == symbol => Ok(()),
            _ => Err(Fault::Malformed),
        }
    }
}

fn binding_strength(operator: &str) -> Option<u8> {
    Some(match operator {
        "," => 0,
        "?" => 1,
        "||" => 2,
        "&&" => 3,
        "|" => 4,
        "^" => 5,
        "&" => 6,
        "==" | "!=" => 7,
        "<" | ">" | "<=" | ">=" => 8,
        "<<" | ">>" => 9,
        "+" | "-" => 10,
        "*" | "/" | "%" => 11,
        _ => return None,
    })
}

/// Division by zero gives zero: in working code it stands only where its value is not used.
fn binary(operator: &str, left: Number, right: Number) -> Number {
    let is_unsigned = left.is_unsigned || right.is_unsigned;
    let widen = |it: i64, unsigned| if unsigned { i128::from(it as u64) } else { i128::from(it) };
    let (a, b) = (widen(left.value, is_unsigned), widen(right.value, is_unsigned));
    let number = |value: i128| Number { value: value as i64, is_unsigned };
    let compare = |test: fn(Ordering) -> bool| Number::truth(test(a.cmp(&b)));
    let shift = (right.value as u64).min(64);
    match operator {
        "||" => Number::truth(a != 0 || b != 0),
        "&&" => Number::truth(a != 0 && b != 0),
        "|" => number(a | b),
        "^" => number(a ^ b),
        "&" => number(a & b),
        "==" => compare(Ordering::is_eq),
        "!=" => compare(Ordering::is_ne),
        "<" => compare(Ordering::is_lt),
        ">" => compare(Ordering::is_gt),
        "<=" => compare(Ordering::is_le),
        ">=" => compare(Ordering::is_ge),
        "<<" => Number { value: (a << shift) as i64, ..left },
        ">>" => Number { value: (widen(left.value, left.is_unsigned) >> shift) as i64, ..left },
        "+" => number(a + b),
        "-" => number(a - b),
        "*" => number(a.wrapping_mul(b)),
        "/" => number(a.checked_div(b).unwrap_or(0)),
        "%" => number(a.checked_rem(b).unwrap_or(0)),
        _ => right,
    }
}
