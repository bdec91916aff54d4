//! The macros in force, and a log of how they were read and written.
//!
//! The log is what lets a header's result be reused: it holds wherever the names that the header
//! read, before writing them itself, mean what they meant then.

use super::Predefined;
use super::macros::Macro;
use rustc_hash::FxHashMap;
use smol_str::SmolStr;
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

/// A name, and what it meant when it was read.
struct Read {
    name: SmolStr,
    interest: Interest,
    seen: Option<Arc<Macro>>,
}

/// An entry of the log, with the time at which what it saw was written.
struct LoggedRead {
    slot: usize,
    interest: Interest,
    seen: Option<Arc<Macro>>,
    written: Time,
}

/// Advances as each header is entered. Predefined macros are written at 0.
type Time = u32;

#[derive(Default)]
struct Slot {
    name: SmolStr,
    definition: Option<Arc<Macro>>,
    written: Time,
    /// When a read was last logged, for each interest.
    logged: [Time; 3],
}

pub(super) struct Table {
    slots: Vec<Slot>,
    by_name: FxHashMap<SmolStr, usize>,
    reads: Vec<LoggedRead>,
    writes: Vec<usize>,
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
    writes: Vec<(SmolStr, Option<Arc<Macro>>)>,
}

impl Effects {
    pub fn bytes(&self) -> usize {
        size_of_val(&*self.reads) + size_of_val(&*self.writes)
    }
}

impl Table {
    pub fn new(predefined: &Predefined) -> Self {
        let (slots, by_name, reads, writes) = Default::default();
        let mut table = Self { slots, by_name, reads, writes, now: 1, entered: 1 };
        for (name, definition) in &predefined.macros {
            let slot = table.slot_for(name);
            table.slots[slot].definition = Some(Arc::clone(definition));
        }
        table
    }

    fn slot_for(&mut self, name: &str) -> usize {
        self.by_name.get(name).copied().unwrap_or_else(|| {
            let name = SmolStr::new(name);
            self.by_name.insert(name.clone(), self.slots.len());
            self.slots.push(Slot { name, ..Slot::default() });
            self.slots.len() - 1
        })
    }

    fn slot(&self, name: &str) -> Option<&Slot> {
        self.by_name.get(name).map(|&slot| &self.slots[slot])
    }

    pub fn read(&mut self, name: &str, interest: Interest) -> Option<&Arc<Macro>> {
        let index = self.slot_for(name);
        let slot = &mut self.slots[index];
        if slot.logged[interest as usize] < self.entered {
            slot.logged[interest as usize] = self.now;
            // The unit's own file is never reused, so its reads need no list.
            if self.entered > 1 {
                let (seen, written) = (slot.definition.clone(), slot.written);
                self.reads.push(LoggedRead { slot: index, interest, seen, written });
            }
        }
        slot.definition.as_ref()
    }

    pub fn write(&mut self, name: &str, definition: Option<Arc<Macro>>) {
        let slot = self.slot_for(name);
        self.slots[slot].definition = definition;
        self.slots[slot].written = self.now;
        self.writes.push(slot);
    }

    pub fn was_read(&self, name: &str, interest: Interest) -> bool {
        self.slot(name).is_some_and(|slot| slot.logged[interest as usize] > 0)
    }

    pub fn was_written(&self, name: &str) -> bool {
        self.slot(name).is_some_and(|slot| slot.written > 0)
    }

    pub fn enter(&mut self) -> Scope {
        self.now += 1;
        let outer_entered = std::mem::replace(&mut self.entered, self.now);
        Scope { reads: self.reads.len(), writes: self.writes.len(), outer_entered }
    }

    pub fn leave(&mut self, scope: Scope) -> Effects {
        let entered = std::mem::replace(&mut self.entered, scope.outer_entered);
        let from_outside = self.reads[scope.reads..].iter().filter(|it| it.written < entered);
        let mut reads: Vec<_> = from_outside.collect();
        // Conditions come first, as they are the likeliest to tell that the result does not hold.
        reads.sort_unstable_by_key(|read| (read.interest, read.slot));
        reads.dedup_by_key(|read| (read.interest, read.slot));
        let reads = reads.into_iter().map(|read| Read {
            name: self.slots[read.slot].name.clone(),
            interest: read.interest,
            seen: read.seen.clone(),
        });
        let mut written = self.writes[scope.writes..].to_vec();
        written.sort_unstable();
        written.dedup();
        let written = written.into_iter().map(|slot| &self.slots[slot]);
        let writes = written.map(|slot| (slot.name.clone(), slot.definition.clone()));
        Effects { reads: reads.collect(), writes: writes.collect() }
    }

    pub fn satisfies(&self, effects: &Effects) -> bool {
        effects.reads.iter().all(|read| {
            let now = self.slot(&read.name).and_then(|slot| slot.definition.as_ref());
            match read.interest {
                Interest::Existence => now.is_some() == read.seen.is_some(),
                Interest::Term | Interest::Text => now == read.seen.as_ref(),
            }
        })
    }

    pub fn replay(&mut self, effects: &Effects) {
        self.by_name.reserve(effects.reads.len().saturating_sub(self.by_name.len()));
        for read in &effects.reads {
            self.read(&read.name, read.interest);
        }
        for (name, definition) in &effects.writes {
            self.write(name, definition.clone());
        }
    }
}
