//! Turns configuration and build files into units to check.
//!
//! Everything here is read, and nothing is run. What cannot be known from the files stays unknown.

pub mod config;
mod context;
mod paths;
mod project;
mod source;

pub use config::{Overrides, Settings, Standard};
pub use context::Provenance;
pub use paths::{is_build_file, is_candidate};
pub use project::{LinkedSources, ProgramSources, Project, Units};

use gpulint_base::RuleInfo;

/// The rules whose findings come from this crate.
pub const RULES: &[&RuleInfo] = &[&config::INVALID_CONFIGURATION];
