//! The bounds on the rules' searches, and on the length of what they print.

/// How many variables and helpers a value is followed through. Real code uses two or three, and
/// damaged code can define a variable by itself.
pub const DEFINITIONS: u32 = 8;
/// The same, for a search that goes into every part of each definition, and so branches.
pub const BRANCHING_DEFINITIONS: u32 = 4;
/// How deep the records in a record are searched. Damaged code can make one hold itself.
pub const RECORD_NESTING: u32 = 6;
/// The most of the user's text that a message quotes, so that it fits on a line.
pub const QUOTED_CHARACTERS: usize = 48;
/// The functions of a cycle that a message names, for the same reason.
pub const NAMED_FUNCTIONS: usize = 4;
/// About the expressions that real code has for each variable. Growing a list would copy it.
pub const SITES_PER_VARIABLE: usize = 16;
