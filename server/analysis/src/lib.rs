//! From a unit to a model for each of its builds.

mod analyzer;
pub mod passes;

pub use analyzer::{Analysis, Analyzer, KernelCount, Pass};
