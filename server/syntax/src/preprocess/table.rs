//! The macros in force, and a log of how they were read and written.
//!
//! The log is what lets a header's result be reused: it holds wherever the names that the header
//! read, before writing them itself, mean what they meant then.

use super::Predefined;
use super::macros::Macro;
use super::token::Name;
use rustc_hash::FxHashMap;
use std::sync::Arc;

/// How much of a macro a reader depends on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Interest {
    /// Whether it is defined.
    Existence,
    /// Its value, as a term of a condition that can be evaluated again.
    Term,
    /// Its definition, in any other way.
    Text,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Read {
    name: Name,
    interest: Interest,
    seen: u64,
}

/// Advances as each header is entered. Predefined macros are written at 0.
type Time = u32;

#[derive(Default)]
struct Slot {
    definition: Option<Arc<Macro>>,
    written: Time,
    /// When a read was last logged, for each interest.
    logged: [Time; 3],
}

pub(super) struct Table {
    slots: FxHashMap<Name, Slot>,
    /// Each with the time at which what it saw was written.
    reads: Vec<(Read, Time)>,
    writes: Vec<Name>,
    now: Time,
    /// When the innermost open file was entered.
    entered: Time,
}

/// Where the logs stood when a header was entered.
pub(super) struct Scope {
    reads: usize,
    writes: usize,
    outer_entered: Time,
}

/// What a header needed of the macros, and what it left behind.
pub(super) struct Effects {
    reads: Vec<Read>,
    writes: Vec<(Name, Option<Arc<Macro>>)>,
}

impl Effects {
    pub fn bytes(&self) -> usize {
        size_of_val(&*self.reads) + size_of_val(&*self.writes)
    }
}

fn seen(definition: Option<&Arc<Macro>>, interest: Interest) -> u64 {
    match (definition, interest) {
        (None, _) => 0,
        (Some(_), Interest::Existence) => 1,
        (Some(definition), _) => definition.fingerprint,
    }
}

impl Table {
    pub fn new(predefined: &Predefined) -> Self {
        let slot = |it| Slot { definition: Some(Arc::clone(it)), ..Slot::default() };
        let slots = predefined.macros.iter().map(|(&name, it)| (name, slot(it))).collect();
        Self { slots, reads: Vec::new(), writes: Vec::new(), now: 1, entered: 1 }
    }

    pub fn read(&mut self, name: Name, interest: Interest) -> Option<&Arc<Macro>> {
        let slot = self.slots.entry(name).or_default();
        if slot.logged[interest as usize] < self.entered {
            slot.logged[interest as usize] = self.now;
            // The unit's own file is never reused, so its reads need no list.
            if self.entered > 1 {
                let seen = seen(slot.definition.as_ref(), interest);
                self.reads.push((Read { name, interest, seen }, slot.written));
            }
        }
        slot.definition.as_ref()
    }

    pub fn write(&mut self, name: Name, definition: Option<Arc<Macro>>) {
        let slot = self.slots.entry(name).or_default();
        slot.definition = definition;
        slot.written = self.now;
        self.writes.push(name);
    }

    pub fn was_read(&self, name: Name, interest: Interest) -> bool {
        self.slots.get(&name).is_some_and(|slot| slot.logged[interest as usize] > 0)
    }

    pub fn was_written(&self, name: Name) -> bool {
        self.slots.get(&name).is_some_and(|slot| slot.written > 0)
    }

    pub fn enter(&mut self) -> Scope {
        self.now += 1;
        let outer_entered = std::mem::replace(&mut self.entered, self.now);
        Scope { reads: self.reads.len(), writes: self.writes.len(), outer_entered }
    }

    pub fn leave(&mut self, scope: Scope) -> Effects {
        let entered = std::mem::replace(&mut self.entered, scope.outer_entered);
        let from_outside = self.reads[scope.reads..].iter().filter(|(_, at)| *at < entered);
        let mut reads: Vec<_> = from_outside.map(|&(read, _)| read).collect();
        // Conditions come first, as they are the likeliest to tell that the result does not hold.
        reads.sort_unstable_by_key(|read| (read.interest, read.name));
        reads.dedup();
        let mut names = self.writes[scope.writes..].to_vec();
        names.sort_unstable();
        names.dedup();
        let writes = names.into_iter().map(|name| (name, self.definition(name).cloned()));
        Effects { reads, writes: writes.collect() }
    }

    fn definition(&self, name: Name) -> Option<&Arc<Macro>> {
        self.slots.get(&name)?.definition.as_ref()
    }

    pub fn satisfies(&self, effects: &Effects) -> bool {
        effects.reads.iter().all(|it| seen(self.definition(it.name), it.interest) == it.seen)
    }

    pub fn replay(&mut self, effects: &Effects) {
        self.slots.reserve(effects.reads.len().saturating_sub(self.slots.len()));
        for read in &effects.reads {
            self.read(read.name, read.interest);
        }
        for (name, definition) in &effects.writes {
            self.write(*name, definition.clone());
        }
    }
}
