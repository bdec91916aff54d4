//! The commands that set variables. Each gives `None` for what it cannot follow.

use super::CMake;
use super::scope::FOR_PARENT;
use crate::build::reader::{path_of, spell};
use crate::paths::resolve;
use crate::traced::Traced;
use std::path::Path;

pub(super) fn list(items: &[Traced]) -> Traced {
    Traced::join(items.iter().cloned(), ";")
}

pub(super) fn position(arguments: &[Traced], keyword: &str) -> Option<usize> {
    arguments.iter().position(|argument| **argument == *keyword)
}

impl CMake<'_, '_> {
    pub(super) fn value_command(&mut self, command: &str, arguments: &[Traced]) -> Option<()> {
        let (first, rest) = arguments.split_first()?;
        let (name, value) = match (command, rest) {
            ("set", [_, ..]) => {
                let end = position(rest, "PARENT_SCOPE");
                let name =
                    end.map_or_else(|| first.to_string(), |_| format!("{FOR_PARENT}{}", &**first));
                self.variables.set(&name, list(&rest[..end.unwrap_or(rest.len())]));
                return Some(());
            }
            ("set" | "unset", _) => {
                self.variables.replace(first, None);
                return Some(());
            }
            ("cmake_parse_arguments", _) => return self.parse_arguments(arguments),
            ("list", [name, values @ ..]) => self.list_command(first, name, values)?,
            ("string", _) => self.string_command(first, rest)?,
            ("file", [name, patterns @ ..]) if first.starts_with("GLOB") => {
                (name, self.glob(patterns, **first == *"GLOB_RECURSE"))
            }
            ("aux_source_directory", [name]) => {
                let pattern = Traced::join([first.clone(), Traced::plain("*.c*")], "/");
                (name, list(&[self.value(name), self.glob(&[pattern], false)]))
            }
            ("get_filename_component", [path, part, ..]) => (first, self.path_part(path, part)?),
            ("separate_arguments", []) => (first, list(&self.value(first).words())),
            ("separate_arguments", [_, text]) => (first, list(&text.words())),
            _ => return None,
        };
        self.reader.spend(value.weight());
        self.variables.set(name, value);
        Some(())
    }

    fn list_command<'t>(
        &self,
        verb: &str,
        name: &'t Traced,
        values: &'t [Traced],
    ) -> Option<(&'t Traced, Traced)> {
        let old = self.value(name);
        let items = || old.items(&[';']);
        let kept = |items: Vec<Traced>| list(&items).depending_on(&old.slice(0..0));
        Some(match (verb, values) {
            ("APPEND", _) => (name, list(&[old.clone(), list(values)])),
            ("PREPEND", _) => (name, list(&[list(values), old.clone()])),
            ("INSERT", [index, values @ ..]) => {
                let mut items = items();
                let index = index.parse().unwrap_or(0).min(items.len());
                items.insert(index, list(values));
                (name, kept(items))
            }
            ("REVERSE", []) => (name, kept(items().into_iter().rev().collect())),
            ("SORT", _) => {
                let mut items = items();
                items.sort_by(|a, b| a.cmp(b));
                (name, kept(items))
            }
            ("REMOVE_DUPLICATES", []) => {
                let (mut items, mut seen) = (items(), rustc_hash::FxHashSet::default());
                items.retain(|item| !item.is_certain() || seen.insert(item.to_string()));
                (name, kept(items))
            }
            ("REMOVE_ITEM", _) => {
                let is_kept = |item: &Traced| position(values, item).is_none();
                let rest = kept(items().into_iter().filter(is_kept).collect());
                (name, if values.iter().all(Traced::is_certain) { rest } else { rest.into_doubt() })
            }
            ("FILTER", _) => (name, old.clone().into_doubt()),
            ("JOIN", [glue, output]) => {
                (output, Traced::join(items(), glue).depending_on(&old.slice(0..0)))
            }
            ("LENGTH", [output]) => (
                output,
                old.decided()
                    .map_or_else(Traced::unknown, |_| Traced::plain(items().len().to_string())),
            ),
            ("GET", [index, output]) => {
                let item = || items().get(old.decided().and(index.parse::<usize>().ok())?).cloned();
                (output, item().unwrap_or_else(Traced::unknown))
            }
            ("FIND", [.., output]) => (output, Traced::unknown()),
            _ => return None,
        })
    }

    fn string_command<'t>(&self, verb: &str, rest: &'t [Traced]) -> Option<(&'t Traced, Traced)> {
        let joined = |parts: &[Traced]| Traced::join(parts.iter().cloned(), "");
        Some(match (verb, rest) {
            ("APPEND", [name, parts @ ..]) => (name, joined(&[self.value(name), joined(parts)])),
            ("PREPEND", [name, parts @ ..]) => (name, joined(&[joined(parts), self.value(name)])),
            ("CONCAT", [name, parts @ ..]) => (name, joined(parts)),
            ("JOIN", [glue, name, parts @ ..]) => (name, Traced::join(parts.iter().cloned(), glue)),
            ("TOLOWER", [text, name]) => (name, text.respelled(text.to_ascii_lowercase())),
            ("TOUPPER", [text, name]) => (name, text.respelled(text.to_ascii_uppercase())),
            ("STRIP", [text, name]) => (name, text.trimmed()),
            ("REPLACE", [from, to, name, parts @ ..]) => {
                (name, joined(parts).replaced(from.decided()?, to))
            }
            _ => return None,
        })
    }

    fn glob(&mut self, patterns: &[Traced], recursive: bool) -> Traced {
        const DEEPEST: usize = 6;
        if position(patterns, "RELATIVE").is_some() {
            return Traced::unknown();
        }
        let mut found = Traced::default();
        for pattern in
            patterns.iter().filter(|pattern| pattern.contains(['.', '*', crate::traced::UNKNOWN]))
        {
            if self.exists(pattern).is_none() {
                found.push_item(";", &Traced::unknown());
                continue;
            }
            let (folder, name) = pattern.split_at(pattern.rfind('/').map_or(0, |slash| slash + 1));
            for depth in 0..if recursive { DEEPEST } else { 1 } {
                let pattern = format!("{folder}{}{name}", "*/".repeat(depth));
                for path in self.reader.glob(&self.folder.path, &pattern) {
                    found.push_item(";", &spell(&resolve(&self.folder.path, path)));
                }
            }
        }
        found
    }

    fn path_part(&self, text: &Traced, part: &str) -> Option<Traced> {
        let path = Path::new(text.decided()?);
        Some(spell(&match part {
            "DIRECTORY" | "PATH" => path.parent()?.to_owned(),
            "NAME" => path.file_name()?.into(),
            "NAME_WE" => path.file_prefix()?.into(),
            "ABSOLUTE" | "REALPATH" => path_of(&self.folder.path, text)?,
            _ => return None,
        }))
    }

    fn parse_arguments(&mut self, arguments: &[Traced]) -> Option<()> {
        let (arguments, given) = match arguments {
            [mode, skipped, rest @ ..] if **mode == *"PARSE_ARGV" => (
                rest,
                self.value("ARGV").items(&[';']).into_iter().skip(skipped.parse().ok()?).collect(),
            ),
            _ => (arguments, arguments.get(4..)?.to_vec()),
        };
        let [prefix, switches, singles, lists, ..] = arguments else { return None };
        let variable = |keyword: &str| format!("{}_{keyword}", prefix.as_str());
        let has = |keywords: &Traced, word: &str| {
            keywords.split(';').any(|it| it == word && !it.is_empty())
        };
        let keywords = list(&[switches.clone(), singles.clone(), lists.clone()]);
        for keyword in keywords.split(';').chain(["UNPARSED_ARGUMENTS"]) {
            self.variables.replace(&variable(keyword), None);
        }
        let mut open = None;
        for argument in &given {
            if has(switches, argument) {
                self.variables.set(&variable(argument), Traced::plain("TRUE"));
                open = None;
            } else if has(&keywords, argument) {
                open = Some(argument.as_str());
            } else {
                let name = variable(open.unwrap_or("UNPARSED_ARGUMENTS"));
                let old = self.variables.get(&name).map(|it| it.value.clone()).unwrap_or_default();
                self.reader.spend(old.weight()).then_some(())?;
                self.variables.set(&name, list(&[old, argument.clone()]));
                open = open.filter(|keyword| has(lists, keyword));
            }
        }
        Some(())
    }
}
