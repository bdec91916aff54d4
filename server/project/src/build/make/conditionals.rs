//! Conditionals, and the variables on the command line that would decide them otherwise.

use super::Make;
use super::syntax::Statement;
use crate::build::configurations::BuildOption;
use crate::build::shell;
use crate::traced::Traced;
use std::mem::replace;

/// Of the words in one condition, that are tried as names and as values.
const MOST_TRIED: usize = 8;

type Branch = (Option<Traced>, Vec<Statement>);

/// Whether the statements name more sources or objects, or a GPU compiler.
fn adds_sources(statements: &[Statement]) -> bool {
    let is_sign = |word: &str| {
        [".cu", ".o", ".cpp", "nvcc", "-fsycl"]
            .iter()
            .any(|end| word.trim_end_matches(')').ends_with(end))
    };
    statements.iter().any(|statement| match statement {
        Statement::Assign(assignment) => assignment.value.split_whitespace().any(is_sign),
        Statement::Rule { prerequisites: text, .. } | Statement::Recipe(text) => {
            text.split_whitespace().any(is_sign)
        }
        Statement::Conditional(branches) => branches.iter().any(|(_, body)| adds_sources(body)),
        _ => false,
    })
}

impl Make<'_, '_> {
    pub(super) fn run_conditional(&mut self, branches: &[Branch]) {
        let Some(((condition, body), rest)) = branches.split_first() else { return };
        if !self.reader.enter() {
            self.has_gap = true;
            return;
        }
        let holds = condition.as_ref().map_or(Some(true), |line| self.holds(line));
        let had_failed = replace(&mut self.has_failed, false);
        match holds {
            Some(true) => self.run(body),
            Some(false) => self.run_conditional(rest),
            None => self.either(|make| make.run(body), |make| make.run_conditional(rest)),
        }
        if let (Some(line), Some(holds)) = (condition, holds) {
            let skipped = if holds { rest } else { &branches[..1] };
            if self.has_failed || skipped.iter().any(|(_, body)| adds_sources(body)) {
                self.offer_option(line, !holds);
            }
        }
        self.has_failed |= had_failed;
        self.reader.leave();
    }

    /// Follows two ways that Make may go, and keeps what holds after those that do not fail.
    pub(super) fn either(&mut self, first: impl FnOnce(&mut Self), second: impl FnOnce(&mut Self)) {
        if !self.reader.spend(self.variables.len() * 16) {
            return;
        }
        let (before, was_in_doubt) = (self.variables.clone(), replace(&mut self.in_doubt, true));
        let had_failed = replace(&mut self.has_failed, false);
        first(self);
        let after_first = replace(&mut self.variables, before);
        let first_failed = replace(&mut self.has_failed, false);
        second(self);
        match (first_failed, self.has_failed) {
            (true, false) => {}
            (false, true) => self.variables = after_first,
            _ => self.variables = after_first.merged(&self.variables),
        }
        self.has_failed = had_failed || first_failed && self.has_failed;
        self.in_doubt = was_in_doubt;
    }

    fn holds(&mut self, line: &Traced) -> Option<bool> {
        let (keyword, rest) = line.split_at(line.find([' ', '\t', '('])?);
        let rest = line.part(rest.trim());
        let holds = if keyword.ends_with("def") {
            let name = self.expand(&rest);
            match self.lookup(name.decided()?) {
                Some(variable) => !variable.value.decided_or_word()?.is_empty(),
                None => (!self.has_gap).then_some(false)?,
            }
        } else {
            let sides = match rest.strip_prefix('(').and_then(|rest| rest.strip_suffix(')')) {
                Some(inside) => shell::arguments(&rest.part(inside), ["({", ")}"], 2),
                None => {
                    rest.split(['"', '\'']).skip(1).step_by(2).map(|side| rest.part(side)).collect()
                }
            };
            let [left, right] = &sides[..] else { return None };
            self.expand(left).trimmed().equals(&self.expand(right).trimmed())?
        };
        Some(holds != keyword.starts_with("ifn"))
    }

    /// Looks for one `NAME=VALUE` under which a condition comes out as `wanted`.
    fn offer_option(&mut self, line: &Traced, wanted: bool) {
        let words = line.items(&[' ', '\t', ',', '$', '(', ')', '{', '}', '"', '\'']);
        let is_name = |word: &&Traced| {
            words[0].ends_with("def")
                || ["()", "{}"]
                    .iter()
                    .any(|it| line.contains(&format!("${}{}{}", &it[..1], word.as_str(), &it[1..])))
        };
        let (names, literals): (Vec<_>, Vec<_>) =
            words[1..].iter().take(MOST_TRIED).partition(is_name);
        let had_failed = self.has_failed;
        // Make sets these itself, to say where and for what it runs.
        let is_settable = |name: &&Traced| !["OS", "MAKECMDGOALS"].contains(&name.as_str());
        let found = names.into_iter().filter(is_settable).find_map(|name| {
            let values =
                [Traced::unknown_word()].into_iter().chain(literals.iter().copied().cloned());
            let value = values.chain([Traced::default()]).find(|value| {
                self.with(vec![(name.to_string(), value.clone())], |make| make.holds(line))
                    == Some(wanted)
            })?;
            Some(BuildOption { name: name.to_string(), value })
        });
        self.further_options.extend(found);
        self.has_failed = had_failed;
    }
}
