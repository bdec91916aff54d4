//! Decides the condition of an `if`, where it can be decided.

use super::CMake;
use super::syntax::Call;
use crate::build::reader::path_of;
use crate::traced::Traced;
use regex::RegexBuilder;
use std::cmp::Ordering;

const LONGEST: usize = 256;

/// An argument, and whether it was quoted.
pub(super) type Term = (Traced, bool);

/// Whether a value counts as true, where it is not a variable's name.
pub(super) fn is_true(value: &str) -> bool {
    let upper = value.to_ascii_uppercase();
    !["", "0", "OFF", "NO", "FALSE", "N", "IGNORE"].contains(&upper.as_str())
        && !upper.ends_with("NOTFOUND")
}

/// Whether it is one of the words for true.
pub(super) fn is_on(value: &str) -> bool {
    ["1", "ON", "YES", "TRUE", "Y"].iter().any(|word| value.eq_ignore_ascii_case(word))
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

/// The operands between `AND` and `OR` outside parentheses, and whether each of those is `OR`.
fn operands(terms: &[Term]) -> (Vec<&[Term]>, Vec<bool>) {
    let (mut depth, mut operators) = (0, Vec::new());
    let parts = terms.split(|term| {
        depth += i32::from(is_keyword(term, "(")) - i32::from(is_keyword(term, ")"));
        let is_operator = depth == 0 && (is_keyword(term, "OR") || is_keyword(term, "AND"));
        operators.extend(is_operator.then(|| is_keyword(term, "OR")));
        is_operator
    });
    (parts.collect(), operators)
}

/// CMake gives `AND` no precedence over `OR`. It joins the operands in pairs, round after round.
fn reduce(mut values: Vec<Option<bool>>, mut operators: Vec<bool>) -> Option<bool> {
    while values.len() > 1 {
        let pairs = values.chunks(2).enumerate();
        let joined = pairs.map(|(at, pair)| combine(operators.get(2 * at) == Some(&true), pair));
        values = joined.collect();
        operators = operators.into_iter().skip(1).step_by(2).collect();
    }
    values[0]
}

pub(super) fn version(text: &str) -> Vec<u64> {
    text.split('.').map(|part| part.parse().unwrap_or(0)).chain([0; 4]).take(4).collect()
}

impl CMake<'_, '_> {
    pub(super) fn holds(&mut self, head: &Call) -> Option<bool> {
        let terms = self.arguments_and_quotes(head);
        self.decide(&terms)
    }

    pub(super) fn decide(&mut self, terms: &[Term]) -> Option<bool> {
        (terms.len() <= LONGEST).then_some(())?;
        let (parts, operators) = operands(terms);
        if parts.len() > 1 {
            return reduce(parts.into_iter().map(|part| self.decide(part)).collect(), operators);
        }
        match terms {
            [] => Some(false),
            [first, rest @ ..] if is_keyword(first, "NOT") => self.decide(rest).map(|holds| !holds),
            [open, inside @ .., close] if is_keyword(open, "(") && is_keyword(close, ")") => {
                self.decide(inside)
            }
            [(text, _)] if text.is_unknown_word() => Some(true),
            [(text, quoted)] => {
                let text = text.decided()?;
                let is_constant = is_on(text) || text.parse::<f64>().is_ok();
                match is_constant || *quoted {
                    true => Some(is_constant && is_true(text)),
                    false => self.value(text).decided_or_word().map(is_true),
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
                let entry = name.strip_prefix("CACHE{").and_then(|it| it.strip_suffix('}'));
                let value = match entry {
                    Some(entry) => Some(self.cache.get(entry)?.value.clone()),
                    None => self.lookup(name),
                };
                value.map_or(Some(false), |value| value.decided_or_word().map(|_| true))
            }
            "TARGET" => self.target_named(name).map(|_| true),
            "COMMAND" => self.functions.contains_key(&name.to_ascii_lowercase()).then_some(true),
            "POLICY" => Some(true),
            "EXISTS" | "IS_DIRECTORY" => self.exists(subject),
            _ => None,
        }
    }

    /// What lies among the build's output is not known.
    pub(super) fn exists(&self, path: &Traced) -> Option<bool> {
        let is_output = path_of(&self.folder.path, path)?.starts_with(&self.binary_root);
        (!is_output).then(|| self.reader.exists(&self.folder.path, path))?
    }

    /// A word that is not quoted stands for the variable of that name, if there is one.
    fn operand(&self, (text, quoted): &Term) -> Option<Traced> {
        let is_name = !quoted && text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_');
        let value = is_name.then(|| self.lookup(text)).flatten();
        text.decided_or_word()?;
        Some(value.unwrap_or_else(|| text.clone()))
    }

    fn compare(&mut self, left: &Term, operator: &str, right: &Term) -> Option<bool> {
        let left = self.operand(left)?;
        if operator == "STREQUAL" {
            return left.equals(&self.operand(right)?);
        }
        let left = left.decided()?;
        if operator == "IN_LIST" {
            return Some(self.value(&right.0).decided()?.split(';').any(|item| item == left));
        } else if operator == "MATCHES" {
            self.reader.spend(1 << 14).then_some(())?;
            let pattern = RegexBuilder::new(right.0.decided()?).size_limit(1 << 16).build().ok()?;
            return Some(pattern.is_match(left));
        }
        let right = self.operand(right)?;
        let right = right.decided()?;
        let (order, relation) =
            match (operator.strip_prefix("STR"), operator.strip_prefix("VERSION_")) {
                (Some(relation), _) => (left.cmp(right), relation),
                (_, Some(relation)) => (version(left).cmp(&version(right)), relation),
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
