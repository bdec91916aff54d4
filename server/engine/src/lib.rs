//! Checks files: the one engine behind the command line and the language server.
//!
//! [`Engine::check`] gives a file's static findings, and [`Engine::compile`] adds the compilers'.
//! Each leaves a [`Record`], and [`Engine::conclude`] makes one report of any number of them.

mod baseline;
mod catalogue;
mod check;
mod comments;
mod compile;
mod conclude;
pub mod encoding;
mod engine;
mod files;
mod fixes;
mod merge;
mod names;
mod other_files;
mod panics;
pub mod rules;
mod selection;
mod sieve;
mod suppression;
#[cfg(test)]
mod testing;

pub use baseline::{Baseline, code_hash};
pub use catalogue::{Catalogue, Rule};
pub use check::Checked;
pub use compile::Compiled;
pub use conclude::{Conclusion, Record};
pub use engine::{BaselineChoice, Engine, Options};
pub use files::{read_bytes, read_limited};
pub use fixes::{FixPlan, best_fix, plan_fixes};
pub use gpulint_compilers::CancelToken;
pub use gpulint_project::{Overrides, Settings};

/// The stack that a thread needs to call the engine on the most deeply nested code it accepts.
pub const STACK_BYTES: usize = 64 << 20;
