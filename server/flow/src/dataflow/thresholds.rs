//! The bounds that keep a walk linear in its function's length.

/// Each branch copies the facts, so only this many are followed at once.
pub const FACTS: usize = 128;
/// A condition that depends on more names than this is taken to depend on all.
pub const INFLUENCES: usize = 96;
/// How many summaries are being made at once, each for a call in the last.
pub const SUMMARY_DEPTH: usize = 6;
/// How deep the records in a record are followed. Damaged code can make one hold itself.
pub const RECORD_NESTING: u32 = 3;
