//! Decides the condition of an `if`, where it can be decided.

use super::CMake;
use super::syntax::Call;
use crate::traced::Traced;
use regex::RegexBuilder;
use std::cmp::Ordering;

const LONGEST: usize = 256;

/// An argument, and whether it was quoted.
type Term = (Traced, bool);

/// Whether a value counts as true, where it is not a variable's name.
pub(super) fn is_true(value: &str) -> bool {
    let upper = value.to_ascii_uppercase();
    !["", "0", "OFF", "NO", "FALSE", "N", "IGNORE"].contains(&upper.as_str())
        && !upper.ends_with("NOTFOUND")
}

/// With `decisive` true this is `OR`, and otherwise `AND`.
pub(super) fn combine(decisive: bool, values: &[Option<bool>]) -> Option<bool> {
    match values.contains(&Some(decisive)) {
        true => Some(decisive),
        false => (!values.contains(&None)).then_some(!decisive),
    }
}

fn is_keyword((text, quoted): &Term, keyword: &str) -> bool {
    !quoted && **text == *keyword
}

/// Splits at a keyword outside parentheses.
fn split<'a>(terms: &'a [Term], keyword: &str) -> Vec<&'a [Term]> {
    let mut depth = 0;
    let parts = terms.split(|term| {
        depth += i32::from(is_keyword(term, "(")) - i32::from(is_keyword(term, ")"));
        depth == 0 && is_keyword(term, keyword)
    });
    parts.collect()
}

impl CMake<'_, '_> {
    pub(super) fn holds(&mut self, head: &Call) -> Option<bool> {
        let terms = self.arguments_and_quotes(head);
        (terms.len() <= LONGEST).then(|| self.decide(&terms))?
    }

    fn decide(&mut self, terms: &[Term]) -> Option<bool> {
        for (keyword, decisive) in [("OR", true), ("AND", false)] {
            let parts = split(terms, keyword);
            if parts.len() > 1 {
                let values: Vec<_> = parts.into_iter().map(|part| self.decide(part)).collect();
                return combine(decisive, &values);
            }
        }
        match terms {
            [] => Some(false),
            [first, rest @ ..] if is_keyword(first, "NOT") => self.decide(rest).map(|holds| !holds),
            [open, inside @ .., close] if is_keyword(open, "(") && is_keyword(close, ")") => {
                self.decide(inside)
            }
            [(text, quoted)] => {
                let text = text.decided()?;
                let is_constant = ["ON", "YES", "TRUE", "Y"].contains(&&*text.to_ascii_uppercase())
                    || text.parse::<f64>().is_ok();
                match is_constant || *quoted {
                    true => Some(is_constant && is_true(text)),
                    false => self.value(text).decided().map(is_true),
                }
            }
            [(test, _), (subject, _)] => self.test(test, subject),
            [left, (operator, _), right] => self.compare(left, operator, right),
            _ => None,
        }
    }

    fn test(&self, test: &str, subject: &Traced) -> Option<bool> {
        let name = subject.decided()?;
        match test {
            "DEFINED" if name.starts_with("ENV{") => None,
            "DEFINED" => {
                self.lookup(name).map_or(Some(false), |value| value.decided().map(|_| true))
            }
            "TARGET" => self.target_named(name).map(|_| true),
            "COMMAND" => self.functions.contains_key(&name.to_ascii_lowercase()).then_some(true),
            "POLICY" => Some(true),
            "EXISTS" | "IS_DIRECTORY" => self.reader.exists(&self.folder.path, subject),
            _ => None,
        }
    }

    /// A word that is not quoted stands for the variable of that name, if there is one.
    fn operand(&self, (text, quoted): &Term) -> Option<String> {
        let is_name = !quoted && text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_');
        let value = is_name.then(|| self.lookup(text)).flatten();
        text.decided()?;
        value.as_ref().unwrap_or(text).decided().map(str::to_owned)
    }

    fn compare(&mut self, left: &Term, operator: &str, right: &Term) -> Option<bool> {
        let left = self.operand(left)?;
        if operator == "IN_LIST" {
            return Some(self.value(&right.0).decided()?.split(';').any(|item| item == left));
        } else if operator == "MATCHES" {
            self.reader.spend(1 << 14).then_some(())?;
            let pattern = RegexBuilder::new(right.0.decided()?).size_limit(1 << 16).build().ok()?;
            return Some(pattern.is_match(&left));
        }
        let right = self.operand(right)?;
        let version = |text: &str| -> Vec<u64> {
            text.split('.').map(|part| part.parse().unwrap_or(0)).chain([0; 4]).take(4).collect()
        };
        let (order, relation) =
            match (operator.strip_prefix("STR"), operator.strip_prefix("VERSION_")) {
                (Some(relation), _) => (left.cmp(&right), relation),
                (_, Some(relation)) => (version(&left).cmp(&version(&right)), relation),
                _ => (left.parse::<i64>().ok()?.cmp(&right.parse().ok()?), operator),
            };
        let name = match order {
            Ordering::Less => "LESS",
            Ordering::Equal => "EQUAL",
            Ordering::Greater => "GREATER",
        };
        ["LESS", "EQUAL", "GREATER"]
            .iter()
            .any(|it| relation.starts_with(it))
            .then(|| relation.contains(name))
    }
}
