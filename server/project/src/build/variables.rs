//! A build script's variables, and what is left of them after a condition that cannot be decided.

use crate::traced::Traced;
use rustc_hash::{FxHashMap, FxHashSet};
use std::rc::Rc;

#[derive(Clone, Default)]
pub(super) struct Variables(FxHashMap<Rc<str>, Rc<Variable>>);

#[derive(Default)]
pub(super) struct Variable {
    pub value: Traced,
    /// Make expands it at each use.
    pub deferred: bool,
}

const SEPARATORS: [char; 4] = [' ', '\t', '\n', ';'];

impl Variables {
    pub fn get(&self, name: &str) -> Option<&Rc<Variable>> {
        self.0.get(name)
    }

    pub fn set(&mut self, name: &str, value: Traced) {
        self.replace(name, Some(Rc::new(Variable { value, deferred: false })));
    }

    pub fn replace(&mut self, name: &str, variable: Option<Rc<Variable>>) -> Option<Rc<Variable>> {
        match variable {
            Some(variable) => self.0.insert(name.into(), variable),
            None => self.0.remove(name),
        }
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &Rc<Variable>)> {
        self.0.iter().map(|(name, variable)| (&**name, variable))
    }

    /// What holds whichever of two outcomes is the real one.
    pub fn merged(mut self, other: &Self) -> Self {
        for name in other.0.keys() {
            if !self.0.contains_key(name) {
                self.0.insert(Rc::clone(name), Rc::default());
            }
        }
        let unset = Rc::default();
        for (name, variable) in &mut self.0 {
            let alternative = other.0.get(name).unwrap_or(&unset);
            if !Rc::ptr_eq(variable, alternative) {
                *variable = Rc::new(either(variable, alternative));
            }
        }
        self
    }
}

/// The fuller of two values, with the words that the other lacks in doubt.
fn either(first: &Variable, second: &Variable) -> Variable {
    let fullness = |variable: &Variable| variable.value.len();
    let (kept, other) =
        if fullness(first) >= fullness(second) { (first, second) } else { (second, first) };
    let other_words = other.value.items(&SEPARATORS);
    let certain = other_words.iter().filter(|word| !word.is_doubtful());
    let shared: FxHashSet<&str> = certain.map(Traced::as_str).collect();
    let mut value = other.value.slice(0..0);
    for word in kept.value.split_inclusive(SEPARATORS) {
        let part = kept.value.part(word);
        let bare = word.trim_end_matches(SEPARATORS);
        value.push(&if bare.is_empty() || shared.contains(bare) {
            part
        } else {
            part.into_doubt()
        });
    }
    let kept_words: FxHashSet<_> = kept.value.split(SEPARATORS).collect();
    value.open_ended |= other_words.iter().any(|word| !kept_words.contains(word.as_str()));
    value.undecided |= value.is_empty() || *value != *other.value;
    Variable { value, deferred: kept.deferred }
}
