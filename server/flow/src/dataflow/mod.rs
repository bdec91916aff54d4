//! Faults that need only one path through a function: a variable that is read and not set, and a
//! resource that is not released.
//!
//! Each function is walked once, and its callers use a summary of it. No condition is solved: a
//! path counts only while the tests on it have nothing to do with each other.

pub mod assignment;
pub mod contents;
mod influence;
pub mod ownership;
mod place;
mod thresholds;
mod walk;
