//! Reads variables, and expands the references to them in arguments.

use super::CMake;
use super::syntax::{Argument, Call, Quotes};
use crate::build::shell::closing_bracket;
use crate::build::variables::Variables;
use crate::traced::Traced;

/// Marks a variable that is set in the enclosing scope when this one ends.
pub(super) const FOR_PARENT: char = '^';

impl CMake<'_, '_> {
    /// `None` for a variable that is not set. One that CMake or a package may set is unknown.
    pub(super) fn lookup(&self, name: &str) -> Option<Traced> {
        if let Some(variable) = self.variables.get(name).or_else(|| self.cache.get(name)) {
            return Some(variable.value.clone());
        }
        let platform = |holds: bool| holds.then(|| Traced::plain("1"));
        match name {
            "WIN32" | "MSVC" => platform(cfg!(windows)),
            "UNIX" => platform(cfg!(unix)),
            "LINUX" => platform(cfg!(target_os = "linux")),
            "APPLE" => platform(cfg!(target_os = "macos")),
            "CMAKE_SYSTEM_NAME" if cfg!(target_os = "linux") => Some(Traced::plain("Linux")),
            "CMAKE_MODULE_PATH"
            | "CMAKE_CUDA_SEPARABLE_COMPILATION"
            | "CMAKE_INCLUDE_CURRENT_DIR" => None,
            _ if name.ends_with("_FLAGS")
                || name.ends_with("_ARCHITECTURES")
                || name.ends_with("_STANDARD") =>
            {
                self.has_gap.then(Traced::unknown)
            }
            _ => (self.has_gap || self.is_set_elsewhere(name)).then(Traced::unknown),
        }
    }

    fn is_set_elsewhere(&self, name: &str) -> bool {
        let lower = name.to_ascii_lowercase();
        name.starts_with("CMAKE_")
            || name.starts_with("PROJECT_")
            || ["_FOUND", "_BINARY_DIR", "_SOURCE_DIR"].iter().any(|suffix| name.ends_with(suffix))
            || name.contains("_VERSION")
            || self.packages.iter().any(|prefix| lower.starts_with(prefix))
    }

    pub(super) fn value(&self, name: &str) -> Traced {
        self.lookup(name).unwrap_or_default()
    }

    /// The arguments as a command gets them, each with whether it was quoted.
    pub(super) fn arguments_and_quotes(&mut self, call: &Call) -> Vec<(Traced, bool)> {
        let mut expanded = Vec::new();
        for Argument { text, quotes } in &call.arguments {
            let value = if *quotes == Quotes::Brackets { text.clone() } else { self.expand(text) };
            // An empty value that might not have been empty is kept, for its doubt.
            if *quotes != Quotes::None || value.is_empty() && (value.undecided || value.open_ended)
            {
                expanded.push((value, *quotes != Quotes::None));
            } else {
                expanded.extend(value.items(&[';']).into_iter().map(|item| (item, false)));
            }
        }
        expanded
    }

    pub(super) fn arguments(&mut self, call: &Call) -> Vec<Traced> {
        self.arguments_and_quotes(call).into_iter().map(|(value, _)| value).collect()
    }

    fn expand(&mut self, text: &Traced) -> Traced {
        if !self.reader.enter() {
            return Traced::unknown();
        }
        let (mut result, mut copied, mut at) = (Traced::default(), 0, 0);
        while let Some(found) = text[at..].find(['$', '\\']) {
            at += found;
            let Some((value, length)) = self.substitution(&text.slice(at..text.len())) else {
                at += 1;
                continue;
            };
            result.push(&text.slice(copied..at));
            result.push(&value);
            at += length;
            copied = at;
            if !self.reader.spend(value.weight() + text.weight()) {
                break;
            }
        }
        result.push(&text.slice(copied..text.len()));
        self.reader.leave();
        result
    }

    /// The value and the length of the escape or the reference that `text` starts with.
    fn substitution(&mut self, text: &Traced) -> Option<(Traced, usize)> {
        if let Some(escaped) = text.strip_prefix('\\') {
            let next = escaped.chars().next()?;
            let value = match next {
                'n' => Traced::plain("\n"),
                't' | 'r' | '\n' | '\r' => Traced::plain(" "),
                _ => text.slice(1..1 + next.len_utf8()),
            };
            return Some((value, 1 + next.len_utf8()));
        }
        let opening = ["${", "$ENV{", "$CACHE{"].into_iter().find(|it| text.starts_with(it))?;
        let end = opening.len() - 1 + closing_bracket(&text[opening.len() - 1..])?;
        let name = self.expand(&text.slice(opening.len()..end));
        let value = match opening {
            _ if name.has_unknown() => Traced::unknown(),
            "$ENV{" => Traced::unknown(),
            "$CACHE{" => self.cache.get(&name).map_or_else(Traced::unknown, |it| it.value.clone()),
            _ => self.value(&name).depending_on(&name),
        };
        Some((value, end + 1))
    }

    /// Runs `body` with its own copy of the variables, as a function or a folder has.
    pub(super) fn in_scope(&mut self, body: impl FnOnce(&mut Self)) {
        if !self.reader.spend(self.variables.len() * 16) {
            return;
        }
        let mut inner = Variables::default();
        for (name, variable) in
            self.variables.iter().filter(|(name, _)| !name.starts_with(FOR_PARENT))
        {
            inner.replace(name, Some(variable.clone()));
        }
        let outer = std::mem::replace(&mut self.variables, inner);
        body(self);
        let inner = std::mem::replace(&mut self.variables, outer);
        for (name, variable) in inner.iter() {
            if let Some(name) = name.strip_prefix(FOR_PARENT) {
                self.variables.replace(name, Some(variable.clone()));
            }
        }
    }
}
