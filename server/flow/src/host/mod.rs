//! What host code does with memory, queues and kernel handles.
//!
//! Each function is run once from its top, with helpers entered. A value is kept only where every
//! path agrees on it, so each fault holds on all the paths that lead to it.

mod branches;
mod calls;
mod command_groups;
mod counts;
mod device_loops;
mod expressions;
mod handles;
mod invariants;
mod iterations;
mod kernel_handles;
mod launches;
mod memory;
mod objects;
mod ordering;
mod records;
mod relevance;
mod results;
mod runner;
mod sizes;
mod state;
mod statements;
mod stored_pointers;
mod streams;
mod tensors;
mod thresholds;
mod transfers;
mod unwritten;
mod values;
mod variables;

pub use device_loops::strays;
pub use gpulint_library::Release;
pub use results::*;
pub use values::{Allocation, Home, Memory};

use gpulint_model::{Model, Span};

pub fn follow<'a>(model: &'a Model, is_in_own_file: &dyn Fn(Span) -> bool) -> HostFlow<'a> {
    let invariants = invariants::Invariants::new(model, is_in_own_file);
    let (mut flow, mut kernel_uses) = Default::default();
    for (function, has_callers) in relevance::entry_points(model, &invariants) {
        let mut runner = runner::Runner::new(model, &invariants, &mut flow, &mut kernel_uses);
        runner.receive_parameters(function, has_callers);
        runner.run_function(function);
    }
    flow
}
