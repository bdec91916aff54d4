//! The vocabulary that gpulint's crates share: sources, units, targets and findings.

mod build;
mod digest;
mod embedding;
pub mod facts;
pub mod file_table;
mod finding;
pub mod inputs;
mod language;
mod launch;
mod paths;
mod rule;
pub mod run_time;
mod source;
mod sources;
mod suggest;
mod target;
mod unit;
mod verdict;

pub use build::{Build, BuildArchitecture, BuildWord, CompileCommand};
pub use digest::Digest;
pub use embedding::{Embedding, EmbeddingBuilder, Quoting};
pub use finding::{Edit, Finding, Fix, Origin, Related, Safety, Severity};
pub use language::{ClVersion, Language, ToolkitVersion};
pub use launch::{KernelDefinition, Launch};
pub use paths::{TEMPLATE_SUFFIXES, normalize, relative_path};
pub use rule::{RejectedBy, RuleInfo};
pub use run_time::{Loader, RunTimeBuild};
pub use source::{Location, Position, SourceFile};
pub use sources::{MAX_FILE_BYTES, MemorySources, ReadError, Sources};
pub use suggest::nearest;
pub use target::{Target, feature, limit};
pub use unit::{Define, KnownMacros, Unit};
pub use verdict::{Precondition, Unchecked, UncheckedKernel, Witness, WitnessThread};
