//! The limits that keep any input from taking more than seconds or exhausting memory.

use gpulint_base::Location;

pub const MAX_INCLUDE_DEPTH: usize = 200;
pub const MAX_INCLUDES: usize = 100_000;
/// Of brackets, and of macros inside macros.
pub const MAX_NESTING: usize = 1_000;
/// Of macros inside the arguments of macros, and of operators in one `#if`.
pub const MAX_ARGUMENT_NESTING: usize = 200;
/// The tokens that one use of a macro may produce, those that are expanded further included.
pub const MAX_EXPANSION_TOKENS: usize = 4_000_000;
/// The tokens that a unit may read and produce in all.
pub const MAX_UNIT_TOKENS: usize = 20_000_000;
pub const MAX_OUTPUT_BYTES: usize = 64 << 20;
/// The memory that a unit's passes may hold before another is made.
pub const MAX_PASSES_BYTES: usize = 512 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Limit {
    #[error("includes are nested more than {MAX_INCLUDE_DEPTH} deep")]
    IncludeDepth,
    #[error("more than {MAX_INCLUDES} includes are reached")]
    Includes,
    #[error("brackets are nested more than {MAX_NESTING} deep")]
    BracketNesting,
    #[error("macros are nested more than {MAX_NESTING} deep")]
    MacroNesting,
    #[error("macro arguments are nested more than {MAX_ARGUMENT_NESTING} deep")]
    ArgumentNesting,
    #[error("the condition is nested more than {MAX_ARGUMENT_NESTING} deep")]
    ConditionNesting,
    #[error("this macro expands to more than {MAX_EXPANSION_TOKENS} tokens")]
    ExpansionTokens,
    #[error("preprocessing takes more than {MAX_UNIT_TOKENS} tokens")]
    UnitTokens,
    #[error("the preprocessed text is larger than {} MiB", MAX_OUTPUT_BYTES >> 20)]
    OutputBytes,
    #[error("preprocessing for all of the targets takes more than {} MiB", MAX_PASSES_BYTES >> 20)]
    PassesBytes,
}

/// The only way in which preprocessing fails.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OverLimit {
    pub limit: Limit,
    pub location: Location,
}

pub(super) type Limited<T> = Result<T, Box<OverLimit>>;
