//! What is learned from the branches that CMake does not take.

use super::CMake;
use super::cache::ARCHITECTURES;
use super::syntax::{Body, Call, Statement};
use crate::build::configurations::BuildOption;
use crate::build::reader::path_of;
use crate::source::lexer::is_word_byte;
use crate::traced::Traced;

/// Of the names, and of the values, that are tried for one condition.
const MOST_TRIED: usize = 8;

/// Every command in some blocks, however deep.
fn calls_in<'a>(parts: &'a [(Call, Body)], calls: &mut Vec<&'a Call>) {
    for statement in parts.iter().flat_map(|(_, body)| body.iter()) {
        match statement {
            Statement::Call(call) => calls.push(call),
            Statement::Block(parts) => calls_in(parts, calls),
            Statement::Unreadable => {}
        }
    }
}

fn assigned_variable(call: &Call) -> Option<&Traced> {
    let index = match call.name.as_str() {
        "set" | "unset" => 0,
        "list" | "string" => 1,
        _ => return None,
    };
    call.arguments.get(index).map(|argument| &argument.text)
}

impl CMake<'_, '_> {
    /// `head` came out as `holds`, so that the `skipped` parts of its `if` are not run.
    pub(super) fn note_skipped(&mut self, head: &Call, holds: bool, skipped: &[(Call, Body)]) {
        let mut calls = Vec::new();
        calls_in(skipped, &mut calls);
        if !self.reader.spend(calls.len() * 64) {
            return;
        }
        let asks_for_default = head.arguments.iter().any(|it| it.text.contains(ARCHITECTURES))
            && self.has_default_architecture();
        for call in &calls {
            let Some(name) = assigned_variable(call) else { continue };
            if asks_for_default && !holds && **name == *ARCHITECTURES {
                self.ignored_architectures.push(call.location.clone());
            }
            self.skipped_variables.push(name.to_string());
        }
        if calls.iter().any(|call| self.adds_wanted_sources(call)) {
            self.offer_option(head, !holds);
        }
    }

    fn adds_wanted_sources(&mut self, call: &Call) -> bool {
        if call.name == "add_subdirectory" {
            let folder = self.arguments(call).first().and_then(|it| path_of(&self.folder.path, it));
            return folder.is_some() && folder.as_ref() == self.route.last();
        }
        let is_for_gpu = |text: &str| text.ends_with(".cu") || text.contains("-fsycl");
        self.folder.path == self.goal
            && (["add_executable", "add_library"].iter().any(|it| call.name.ends_with(it))
                || call.name == "target_sources"
                || call.arguments.iter().any(|argument| is_for_gpu(&argument.text)))
    }

    /// Looks for one `-D` option under which a condition comes out as `wanted`.
    pub(super) fn offer_option(&mut self, head: &Call, wanted: bool) {
        let terms = self.arguments(head);
        let written = head.arguments.iter().map(|argument| &argument.text);
        let words = written.chain(&terms).flat_map(|it| it.split(['$', '{', '}']));
        let is_settable = |name: &&str| {
            name.starts_with(|c: char| c.is_ascii_alphabetic())
                && name.bytes().all(is_word_byte)
                && !["NOT", "AND", "OR", "DEFINED", "STREQUAL", "MATCHES"].contains(name)
                && self.variables.get(name).is_none()
        };
        let names: Vec<_> = words.filter(is_settable).take(MOST_TRIED).collect();
        for name in names {
            let is_switch =
                self.cache.get(name).is_some_and(|it| ["ON", "OFF"].contains(&&*it.value));
            let on = if is_switch { Traced::plain("ON") } else { Traced::unknown_word() };
            let literals = terms.iter().filter(|it| it.is_certain() && !it.is_empty()).rev();
            let values = [on, Traced::plain("OFF")].into_iter();
            let old = self.cache.get(name).cloned();
            let found = values.chain(literals.take(MOST_TRIED).cloned()).find(|value| {
                self.cache.set(name, value.clone());
                self.holds(head) == Some(wanted)
            });
            self.cache.replace(name, old);
            if let Some(value) = found {
                return self.further_options.push(BuildOption { name: name.to_owned(), value });
            }
        }
    }

    /// Whatever adds a folder that the options in force leave out may also take the other branches.
    pub(super) fn doubt_skipped_variables(&mut self) {
        for name in std::mem::take(&mut self.skipped_variables) {
            let value = self.value(&name);
            self.reader.spend(value.weight());
            self.variables.set(&name, value.into_doubt());
        }
    }
}
