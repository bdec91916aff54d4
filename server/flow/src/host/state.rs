//! What is known at one point of a host function.

use super::values::{Path, Queue, Value};
use gpulint_model::{FunctionId, Span, VariableId};
use rustc_hash::FxHashMap;
use smol_str::SmolStr;

#[derive(Clone, Default)]
pub struct State {
    pub values: FxHashMap<Path, Value>,
    /// The commands that may not have finished, by their number.
    pub pending: Vec<usize>,
    pub stored_pointers: Vec<StoredPointer>,
    /// No path gets here.
    pub is_dead: bool,
}

impl State {
    /// Keeps what both agree on.
    pub fn join(&mut self, other: Self) {
        if self.is_dead {
            *self = other;
        } else if !other.is_dead {
            self.values.retain(|path, value| other.values.get(path) == Some(value));
            self.pending.retain(|command| other.pending.contains(command));
            self.stored_pointers.retain(|stored| other.stored_pointers.contains(stored));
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
    pub span: Span,
    pub uses: Vec<(Value, Use)>,
    /// The commands that it waits for.
    pub after: Vec<usize>,
    /// The SYCL buffer that holds its memory, until it is destroyed.
    pub buffer: Option<VariableId>,
    pub kernel: Option<FunctionId>,
    /// It copies all of the memory that it uses.
    pub is_whole_copy: bool,
}

impl Command {
    pub fn new(queue: Option<Queue>, uses: Vec<(Value, Use)>, span: Span) -> Self {
        Self {
            queue,
            span,
            uses,
            after: Vec::new(),
            buffer: None,
            kernel: None,
            is_whole_copy: false,
        }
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
    /// It may wait for anything: an event that is not followed, or an accessor's buffer.
    pub has_unknown_order: bool,
    /// The buffers over host memory that it has accessors to write.
    pub buffers: Vec<(VariableId, Value)>,
    pub kernel: Option<FunctionId>,
    pub is_whole_copy: bool,
}
