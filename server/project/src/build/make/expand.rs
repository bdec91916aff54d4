//! Expands references to variables, and the functions that choose what to expand.

use super::{Make, functions};
use crate::build::reader::{path_of, spell};
use crate::build::shell::{arguments, closing_bracket};
use crate::build::variables::Variable;
use crate::traced::Traced;
use std::rc::Rc;

impl Make<'_, '_> {
    pub(super) fn expand(&mut self, text: &Traced) -> Traced {
        if !self.reader.spend(text.weight()) || !self.reader.enter() {
            return Traced::unknown();
        }
        let (mut result, mut at) = (Traced::default(), 0);
        while let Some(dollar) = text[at..].find('$').map(|found| at + found) {
            result.push(&text.slice(at..dollar));
            let rest = &text[dollar + 1..];
            let (inside, length) = match rest.chars().next() {
                Some('(' | '{') => {
                    closing_bracket(rest).map_or((rest, rest.len()), |end| (&rest[1..end], end + 1))
                }
                Some(name) => (&rest[..name.len_utf8()], name.len_utf8()),
                None => (rest, 0),
            };
            at = dollar + 1 + length;
            let value =
                if inside == "$" { text.part(inside) } else { self.reference(&text.part(inside)) };
            result.push(&value.depending_on(&text.slice(dollar..at)));
        }
        result.push(&text.slice(at..text.len()));
        self.reader.leave();
        if self.reader.spend(result.weight()) { result } else { Traced::unknown() }
    }

    fn reference(&mut self, inside: &Traced) -> Traced {
        if let Some((name, rest)) = inside.split_once([' ', '\t'])
            && name.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'-')
        {
            return self.call(name, &inside.part(rest.trim_start()));
        }
        let name = self.expand(inside);
        if name.has_unknown() {
            return Traced::unknown();
        }
        let substitution =
            name.split_once(':').and_then(|(name, rest)| Some((name, rest.split_once('=')?)));
        let Some((variable, (from, to))) = substitution else {
            return self.value(&name).depending_on(&name);
        };
        let stem = if from.contains('%') { "" } else { "%" };
        let to = Traced::join([Traced::plain(stem), name.part(to)], "");
        functions::substitute(&format!("{stem}{from}"), &to, &self.value(variable))
    }

    pub(super) fn value(&mut self, name: &str) -> Traced {
        if let Some(automatic) =
            name.strip_suffix(['D', 'F']).filter(|it| ["@", "<", "^", "*"].contains(it))
        {
            let function = if name.ends_with('D') { "dir" } else { "notdir" };
            return functions::apply(function, &[self.value(automatic)]).unwrap_or_default();
        }
        match self.lookup(name) {
            Some(variable) if variable.deferred && variable.value.contains('$') => {
                // A variable that refers to itself is an error in Make, and unknown here.
                let unknown = Variable { value: Traced::unknown(), deferred: false };
                let own = self.variables.replace(name, Some(Rc::new(unknown)));
                let value = self.expand(&variable.value);
                self.variables.replace(name, own);
                value
            }
            Some(variable) if self.reader.spend(variable.value.weight()) => variable.value.clone(),
            None if !self.has_gap => Traced::unset(),
            _ => Traced::unknown(),
        }
    }

    /// Runs `body` with some variables set.
    pub(super) fn with<T>(
        &mut self,
        values: Vec<(String, Traced)>,
        body: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let mut outer = Vec::new();
        for (name, value) in values {
            outer.push((
                self.variables.replace(&name, Some(Rc::new(Variable { value, deferred: false }))),
                name,
            ));
        }
        let result = body(self);
        for (variable, name) in outer.into_iter().rev() {
            self.variables.replace(&name, variable);
        }
        result
    }

    fn call(&mut self, name: &str, rest: &Traced) -> Traced {
        let raw = arguments(rest, ["({", ")}"], functions::argument_count(name));
        match (name, &raw[..]) {
            ("if", [condition, branches @ ..]) => self.choose(condition, branches),
            ("foreach", [variable, list, body]) => {
                let list = self.expand(list);
                let items =
                    list.words().into_iter().map(|item| self.iterate(variable.trim(), item, body));
                Traced::join(items.collect::<Vec<_>>(), " ").depending_on(&list.slice(0..0))
            }
            ("eval", _) => {
                let text = self.expand(rest);
                self.evaluate(&text);
                Traced::default()
            }
            ("info" | "warning" | "error", _) => {
                self.has_failed |= name == "error";
                Traced::default()
            }
            _ => {
                let values: Vec<_> = raw.iter().map(|argument| self.expand(argument)).collect();
                self.call_with_values(name, values)
            }
        }
    }

    fn iterate(&mut self, variable: &str, item: Traced, body: &Traced) -> Traced {
        let mut result = Traced::default();
        let mut run = |make: &mut Self| {
            result = make.with(vec![(variable.to_owned(), item.clone())], |make| make.expand(body));
        };
        if item.is_certain() {
            run(self);
            return result;
        }
        self.either(run, |_| {});
        result.into_doubt()
    }

    fn choose(&mut self, condition: &Traced, branches: &[Traced]) -> Traced {
        let branch = |index: usize| branches.get(index).cloned().unwrap_or_default();
        if let Some(value) = self.expand(condition).decided_or_word() {
            return self.expand(&branch(usize::from(value.trim().is_empty())));
        }
        let mut first = Traced::default();
        self.either(|make| first = make.expand(&branch(0)), |make| drop(make.expand(&branch(1))));
        first.into_doubt()
    }

    fn call_with_values(&mut self, name: &str, values: Vec<Traced>) -> Traced {
        let first = values[0].trimmed();
        let origin = |make: &Self| match make.variables.get(&first) {
            Some(_) if make.options.iter().any(|option| option.name == *first) => "command line",
            Some(_) => "file",
            None if ["CC", "CXX", "AR"].contains(&first.as_str()) => "default",
            None => "undefined",
        };
        match name {
            "call" => {
                let numbered =
                    values.into_iter().enumerate().map(|(at, value)| (at.to_string(), value));
                self.with(numbered.collect(), |make| make.value(&first))
            }
            "value" => self.lookup(&first).map(|it| it.value.clone()).unwrap_or_default(),
            "origin" if !self.has_gap => Traced::plain(origin(self)),
            "shell" => functions::shell(self.folder, &first),
            "wildcard" => Traced::join(
                first.words().iter().map(|it| self.wildcard(it)).collect::<Vec<_>>(),
                " ",
            ),
            "abspath" | "realpath" => {
                let absolute = |word: Traced| {
                    path_of(self.folder, &word)
                        .map_or(Traced::unknown(), |path| spell(&path).depending_on(&word))
                };
                Traced::join(first.words().into_iter().map(absolute), " ")
            }
            _ => {
                // The work of some grows with the product of their arguments.
                let work =
                    values.iter().map(|value| value.len() / 8 + 1).fold(1, usize::saturating_mul);
                self.reader
                    .spend(work)
                    .then(|| functions::apply(name, &values))
                    .flatten()
                    .unwrap_or_else(Traced::unknown)
            }
        }
    }

    fn wildcard(&mut self, pattern: &Traced) -> Traced {
        if self.reader.exists(self.folder, pattern).is_none() {
            return Traced::unknown();
        }
        let found = self.reader.glob(self.folder, pattern);
        pattern.respelled(found.join(" "))
    }
}
