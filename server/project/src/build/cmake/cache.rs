//! Cache entries, the policies that decide how they meet variables, and those that CMake makes itself.

use super::CMake;
use super::conditions::{combine, is_on, version};
use super::syntax::Call;
use super::values::{list, position};
use crate::traced::Traced;

pub(super) const ARCHITECTURES: &str = "CMAKE_CUDA_ARCHITECTURES";
const HIP_ARCHITECTURES: &str = "CMAKE_HIP_ARCHITECTURES";

/// A policy, and the version that brought it.
type Policy = (&'static str, &'static str);
const OPTION_KEEPS_VARIABLE: Policy = ("CMP0077", "3.13");
const ARCHITECTURES_HAVE_DEFAULT: Policy = ("CMP0104", "3.18");
const CACHE_KEEPS_VARIABLE: Policy = ("CMP0126", "3.21");

/// Each build type, with what of CMake's own flags for it bears on the code.
pub(super) const BUILD_TYPES: [(&str, &str); 4] = [
    ("DEBUG", ""),
    ("RELEASE", "-DNDEBUG"),
    ("RELWITHDEBINFO", "-DNDEBUG"),
    ("MINSIZEREL", "-DNDEBUG"),
];

/// A policy is scoped much as a variable is, so it is kept as one that no script can name.
fn policy_variable(policy: &str) -> String {
    format!("policy {policy}")
}

impl CMake<'_, '_> {
    pub(super) fn cache_command(&mut self, call: &Call, arguments: &[Traced]) -> Option<()> {
        let (first, rest) = arguments.split_first()?;
        match (call.name.as_str(), rest) {
            ("set", _) => {
                let end = position(rest, "CACHE")?;
                let is_forced = position(&rest[end..], "FORCE").is_some()
                    || position(&rest[end..], "INTERNAL") == Some(1);
                if !is_forced && **first == *ARCHITECTURES && self.has_default_architecture() {
                    self.ignored_architectures.push(call.location.clone());
                }
                if is_forced || self.cache.get(first).is_none() {
                    self.set_entry(first, list(&rest[..end]), CACHE_KEEPS_VARIABLE);
                }
            }
            ("unset", [scope]) if **scope == *"CACHE" => drop(self.cache.replace(first, None)),
            ("option", _) => self.option(first, rest.get(1)),
            ("cmake_dependent_option", [_, default, conditions, otherwise]) => {
                let holds = |condition: &Traced| {
                    let terms = condition.replaced("(", &Traced::plain(" ( "));
                    let terms = terms.replaced(")", &Traced::plain(" ) ")).words();
                    self.decide(&terms.into_iter().map(|it| (it, false)).collect::<Vec<_>>())
                };
                let conditions: Vec<_> = conditions.items(&[';']).iter().map(holds).collect();
                match combine(false, &conditions) {
                    Some(true) => self.option(first, Some(default)),
                    Some(false) => self.variables.set(first, otherwise.clone()),
                    None => self.variables.set(first, Traced::unknown()),
                }
            }
            ("cmake_minimum_required" | "cmake_policy", [range, ..]) if **first == *"VERSION" => {
                let newest = version(range.rsplit("...").next()?);
                for (policy, since) in
                    [OPTION_KEEPS_VARIABLE, ARCHITECTURES_HAVE_DEFAULT, CACHE_KEEPS_VARIABLE]
                {
                    let default = self.variables.get(&format!("CMAKE_POLICY_DEFAULT_{policy}"));
                    let value = match default {
                        _ if newest >= version(since) => Traced::plain("NEW"),
                        Some(default) => default.value.clone(),
                        None => Traced::plain("OLD"),
                    };
                    self.variables.set(&policy_variable(policy), value);
                }
            }
            ("cmake_policy", [policy, value]) if **first == *"SET" => {
                self.variables.set(&policy_variable(policy), value.clone());
            }
            ("enable_language", _) => self.enable_languages(call, arguments),
            _ => return None,
        }
        Some(())
    }

    fn is_new(&self, (policy, _): Policy) -> Option<bool> {
        let setting = self.variables.get(&policy_variable(policy));
        setting.map_or(Some(false), |it| it.value.decided().map(|value| value == "NEW"))
    }

    fn set_entry(&mut self, name: &str, value: Traced, keeps_variable: Policy) {
        self.cache.set(name, value);
        match self.is_new(keeps_variable) {
            Some(true) => {}
            None if self.variables.get(name).is_some() => {
                self.variables.set(name, Traced::unknown())
            }
            _ => drop(self.variables.replace(name, None)),
        }
    }

    fn option(&mut self, name: &str, default: Option<&Traced>) {
        let is_overridden =
            self.variables.get(name).is_some() && self.is_new(OPTION_KEEPS_VARIABLE) == Some(true);
        if !is_overridden && self.cache.get(name).is_none() {
            let value = match default.map_or(Some(""), Traced::decided) {
                Some(default) => Traced::plain(if is_on(default) { "ON" } else { "OFF" }),
                None => Traced::unknown(),
            };
            self.set_entry(name, value, OPTION_KEEPS_VARIABLE);
        }
    }

    /// Enabling a language makes its cache entries, so that a later default for one has no effect.
    pub(super) fn enable_languages(&mut self, call: &Call, words: &[Traced]) {
        let named = |language: &&str| position(words, language).is_some();
        let names_any = ["C", "CXX", "CUDA", "HIP", "NONE"].iter().any(named);
        let languages: Vec<_> = ["CXX", "CUDA", "HIP"]
            .into_iter()
            .filter(|it| named(it) || !names_any && *it == "CXX")
            .collect();
        for language in &languages {
            for (suffix, flags) in [("", "")].into_iter().chain(BUILD_TYPES) {
                let name = format!("CMAKE_{language}_FLAGS_{suffix}");
                let name = name.trim_end_matches('_');
                if self.cache.get(name).is_none() && !self.has_gap {
                    let initial = self.variables.get(&format!("{name}_INIT"));
                    let initial = initial.map(|it| it.value.clone()).unwrap_or_default();
                    let value = Traced::join([initial, Traced::plain(flags)], " ");
                    self.set_entry(name, value, CACHE_KEEPS_VARIABLE);
                }
            }
        }
        // The builder's own GPUs.
        if languages.contains(&"HIP") && self.value(HIP_ARCHITECTURES).decided() == Some("") {
            self.cache.set(HIP_ARCHITECTURES, Traced::unknown_word());
        }
        if languages.contains(&"CUDA") && self.value(ARCHITECTURES).decided() == Some("") {
            match self.is_new(ARCHITECTURES_HAVE_DEFAULT) {
                Some(false) => {}
                Some(true) => {
                    self.cache.set(ARCHITECTURES, Traced::unknown_word());
                    self.default_architecture = Some(call.location.clone());
                }
                None => self.cache.set(ARCHITECTURES, Traced::unknown()),
            }
        }
    }

    pub(super) fn has_default_architecture(&self) -> bool {
        self.default_architecture.is_some() && self.value(ARCHITECTURES).is_unknown_word()
    }
}
