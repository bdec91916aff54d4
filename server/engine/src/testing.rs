//! Short ways to make findings in tests.

use gpulint_base::{Finding, Location, SourceFile};
use std::sync::Arc;

/// The first place where `needle` stands.
pub fn at(file: &Arc<SourceFile>, needle: &str) -> Location {
    let start = file.text().find(needle).unwrap();
    Location::new(file, start..start + needle.len())
}

/// An error from a core rule.
pub fn finding(rule: &str, location: Location, message: &str) -> Finding {
    Finding { rule: rule.into(), ..Finding::new(&crate::rules::INTERNAL_ERROR, location, message) }
}
