//! The program's exit statuses, other than success.

/// There are errors or warnings.
pub const FINDINGS: u8 = 1;
/// gpulint could not do its job.
pub const FAILURE: u8 = 2;
