//! The distinct ways in which a unit preprocesses.

use gpulint_base::{Finding, Sources, Target, Unit};
use gpulint_syntax::preprocess::Preprocessed;
use std::sync::Arc;

/// Which builds see a text.
#[derive(Clone, Debug, Default)]
pub struct Audience {
    /// The named targets whose device code this is. Empty where the unit names none.
    pub targets: Vec<Arc<Target>>,
    /// A device compiler sees this text, so rules about device code apply.
    pub is_device: bool,
    /// The host compiler sees this text, so rules about host code apply.
    pub is_host: bool,
    /// It holds kernels that only the host program's options switch on. It has no targets.
    pub is_speculative: bool,
}

/// Remembers the headers that it has read. Threads share one.
#[derive(Default)]
pub struct Preprocessor {}

impl Preprocessor {
    /// Builds that preprocess alike share one text. The error says which limit was passed.
    pub fn passes(
        &self,
        _unit: &Unit,
        _targets: &[Arc<Target>],
        _sources: &dyn Sources,
    ) -> Result<Vec<(Audience, Preprocessed)>, Box<Finding>> {
        unimplemented!()
    }
}
