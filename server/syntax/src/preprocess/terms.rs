//! From the tokens of an `#if` to the terms of its condition.

use super::condition::{Condition, Number, Term};
use super::lexer::Kind;
use super::limits::Limited;
use super::macros::Behaviour;
use super::predefined::{PROBES, probe_key};
use super::reader::Reader;
use super::table::Interest;
use super::token::Token;
use smol_str::SmolStr;

impl Reader<'_, '_> {
    pub fn read_condition(&mut self, line: &[Token]) -> Limited<Condition> {
        self.in_isolation(line, |reader| {
            let mut terms = Vec::new();
            while let Some(token) = reader.next_unexpanded()? {
                terms.extend(reader.term(token)?);
            }
            Ok(Condition { terms })
        })
    }

    /// `None` where the token was a macro, whose expansion comes next.
    fn term(&mut self, token: Token) -> Limited<Option<Term>> {
        self.spend_on_text(&[token])?;
        let text = self.text(&token);
        let number = match token.kind {
            Kind::Identifier => return self.identifier_term(token, SmolStr::new(text)),
            Kind::Number => Number::parse(text),
            Kind::Character => Number::parse_character(text),
            _ => None,
        };
        Ok(Some(number.map_or_else(|| Term::Symbol(text.into()), Term::Number)))
    }

    fn identifier_term(&mut self, token: Token, name: SmolStr) -> Limited<Option<Term>> {
        if name == "defined" {
            return self.defined_operator().map(Some);
        }
        if PROBES.contains(&name.as_str()) {
            return Ok(Some(Term::Number(Number::truth(self.probe(&name)?))));
        }
        let definition = self.run.table.read(&name, Interest::Term).cloned();
        let value = definition.as_ref().and_then(|it| it.plain_value());
        if let Some(definition) = &definition {
            if value.is_some() {
                self.writer.chunk.add_use(definition, &token, None);
            } else if self.expand(token)? {
                return Ok(None);
            }
        } else if let Some(term) = keyword_term(&name) {
            return Ok(Some(term));
        }
        // A call of a macro from a system header, such as a version test.
        if self.is_before_parenthesis() {
            self.parenthesised()?;
        }
        self.note_tested(&name);
        let is_unknown = definition
            .is_some_and(|it| matches!(it.behaviour, Behaviour::Keep { is_unknown: true, .. }));
        Ok(Some(Term::Name { name, value, is_unknown }))
    }

    fn defined_operator(&mut self) -> Limited<Term> {
        let operand = if self.is_before_parenthesis() {
            self.parenthesised()?.first().copied()
        } else {
            self.next_unexpanded()?
        };
        self.spend_on_text(operand.as_slice())?;
        Ok(self.defined_term(operand))
    }

    pub fn defined_term(&mut self, operand: Option<Token>) -> Term {
        let Some(operand) = operand.filter(|it| it.kind == Kind::Identifier) else {
            return Term::Symbol("defined".into());
        };
        let name = SmolStr::new(self.text(&operand));
        self.note_tested(&name);
        let is_defined = self.run.table.read(&name, Interest::Existence).is_some();
        Term::Defined { name, is_defined }
    }

    pub fn note_tested(&mut self, name: &SmolStr) {
        if let Some(tested) = &mut self.tested {
            tested.push(name.clone());
        }
    }

    /// The unexpanded tokens inside the parentheses that come next.
    fn parenthesised(&mut self) -> Limited<Vec<Token>> {
        let mut inside = Vec::new();
        let mut depth = 0;
        while let Some(token) = self.next_unexpanded()? {
            depth += i32::from(token.kind == Kind::Open) - i32::from(token.kind == Kind::Close);
            if depth <= 0 {
                break;
            }
            inside.push(token);
        }
        Ok(inside.into_iter().skip(1).collect())
    }

    fn probe(&mut self, probe: &str) -> Limited<bool> {
        let argument = self.parenthesised()?;
        self.spend_on_text(&argument)?;
        if !probe.starts_with("__has_include") {
            let argument = self.spell(&argument);
            return Ok(self.is_affirmed(probe, argument.trim_matches('_')));
        }
        let Some(request) = self.header_request(&argument, probe.ends_with("_next"))? else {
            return Ok(false);
        };
        let folder = request.name.split_inclusive('/').next().unwrap_or_default();
        Ok(self.run.find(&request).is_ok()
            || self.is_affirmed("__has_include", &request.name)
            || self.is_affirmed("__has_include", folder))
    }

    fn is_affirmed(&mut self, probe: &str, argument: &str) -> bool {
        self.run.table.read(&probe_key(probe, argument), Interest::Text).is_some()
    }
}

/// C++'s words for values and operators.
fn keyword_term(word: &str) -> Option<Term> {
    let symbol = match word {
        "true" | "false" => return Some(Term::Number(Number::truth(word == "true"))),
        "and" => "&&",
        "or" => "||",
        "not" => "!",
        "not_eq" => "!=",
        "bitand" => "&",
        "bitor" => "|",
        "xor" => "^",
        "compl" => "~",
        _ => return None,
    };
    Some(Term::Symbol(symbol.into()))
}
