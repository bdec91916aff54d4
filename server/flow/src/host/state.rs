//! What is known at one point of a host function.

use super::values::{Allocation, Home, Path, Queue, Value};
use gpulint_model::{FunctionId, Span, VariableId};
use rustc_hash::FxHashMap;
use smol_str::SmolStr;
use std::rc::Rc;

#[derive(Clone, Default)]
pub struct State {
    pub values: FxHashMap<Path, Value>,
    /// The commands that may not have finished, by their number.
    pub pending: Vec<usize>,
    pub stored_pointers: Vec<StoredPointer>,
    /// Device memory that nothing can have written.
    pub unwritten: Vec<Rc<Allocation>>,
    /// CUDA's events, each with the command that was last recorded in it.
    pub recorded: Vec<(Value, usize)>,
    /// CUDA's current device.
    pub device: Option<Home>,
    /// No path gets here.
    pub is_dead: bool,
}

impl State {
    /// Keeps what both agree on.
    pub fn join(&mut self, mut other: Self) {
        if self.is_dead {
            *self = other;
        } else if !other.is_dead {
            if !self.unwritten.is_empty() {
                other.discard(|path, value| self.values.get(path) != Some(value));
            }
            self.discard(|path, value| other.values.get(path) != Some(value));
            self.unwritten.retain(|own| other.unwritten.iter().any(|it| Rc::ptr_eq(own, it)));
            self.device = self.device.filter(|_| self.device == other.device);
            self.pending.retain(|command| other.pending.contains(command));
            self.recorded.retain(|it| other.recorded.contains(it));
            self.stored_pointers.retain(|stored| other.stored_pointers.contains(stored));
        }
    }

    /// Forgets values that the program still has. It may write through them unseen.
    pub fn discard(&mut self, mut test: impl FnMut(&Path, &Value) -> bool) {
        for (_, value) in self.values.extract_if(|path, value| test(path, value)) {
            self.unwritten.retain(|it| !value.is_into(it));
        }
    }

    pub fn dead() -> Self {
        Self { is_dead: true, ..Self::default() }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Use {
    Read,
    Write,
    /// Only its address is taken.
    Address,
}

/// A pointer to host memory that other memory holds.
#[derive(Clone, PartialEq)]
pub struct StoredPointer {
    /// The start of the memory that holds the pointer.
    pub container: Value,
    /// Empty where the elements themselves are pointers.
    pub field: SmolStr,
    pub pointer: Value,
}

pub struct Command {
    pub queue: Option<Queue>,
    /// It has no queue because it is on CUDA's default stream.
    pub is_on_default: bool,
    pub span: Span,
    pub uses: Vec<(Value, Use)>,
    /// The commands that it waits for.
    pub after: Vec<usize>,
    /// The SYCL buffer that holds its memory, until it is destroyed.
    pub buffer: Option<VariableId>,
    pub kernel: Option<FunctionId>,
    /// It copies all of the memory that it uses.
    pub is_whole_copy: bool,
    /// It was started in a branch that has ended, so another condition may rule it out.
    pub is_conditional: bool,
}

impl Command {
    pub fn new(queue: Option<Queue>, uses: Vec<(Value, Use)>, span: Span) -> Self {
        Self {
            queue,
            is_on_default: false,
            span,
            uses,
            after: Vec::new(),
            buffer: None,
            kernel: None,
            is_whole_copy: false,
            is_conditional: false,
        }
    }

    pub fn uses_any_of(&self, allocation: &Rc<Allocation>) -> bool {
        self.uses.iter().any(|(pointer, _)| pointer.is_into(allocation))
    }

    pub fn clashes_with(&self, pointer: &Value, usage: Use) -> bool {
        let clashes = |(used, own): &(Value, Use)| {
            used == pointer && (usage == Use::Write || *own == Use::Write)
        };
        pointer.whole().is_some() && self.uses.iter().any(clashes)
    }
}

/// A command being put together.
#[derive(Default)]
pub struct CommandGroup {
    pub uses: Vec<(Value, Use)>,
    pub after: Vec<usize>,
    /// It may wait for anything: it depends on an event that is not followed.
    pub has_unknown_order: bool,
    /// It may have an accessor, whose buffer then waits for it.
    pub has_accessors: bool,
    pub home: Option<Home>,
    /// The buffers over host memory that it has accessors to write.
    pub buffers: Vec<(VariableId, Value)>,
    pub kernel: Option<FunctionId>,
    pub is_whole_copy: bool,
}
