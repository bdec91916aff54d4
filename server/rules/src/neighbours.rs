//! What rules can learn of other files.

use gpulint_analysis::Analysis;
use gpulint_base::run_time::Duty;
use std::sync::Arc;

/// The analyses of some other files.
#[derive(Default)]
pub struct Neighbourhood {
    pub analyses: Vec<Arc<Analysis>>,
    /// There is no other file of this kind.
    pub is_complete: bool,
}

/// Asked only when a rule has a question, since answering means reading the files.
pub trait Neighbours {
    /// The OpenCL sources that the unit's host code builds its programs from.
    fn programs(&self) -> Neighbourhood {
        Neighbourhood::default()
    }

    /// The source that the compiler is given, where the unit's file is only ever included.
    fn includer(&self) -> Option<Analysis> {
        None
    }

    /// The host files that build their programs from the unit's OpenCL source.
    fn hosts(&self) -> Vec<Arc<Analysis>> {
        Vec::new()
    }

    /// The sources that may call the unit's functions, and whose text holds one of `names`.
    fn callers(&self, _names: &[&str]) -> Neighbourhood {
        Neighbourhood { analyses: Vec::new(), is_complete: true }
    }

    /// Whether Python is seen to reach a function of the unit with nothing on the way meeting a duty.
    fn calls_carelessly(&self, _function: &str, _duty: Duty) -> bool {
        false
    }

    /// The sources that are linked with the unit, and seem to define a function of this name.
    fn definers(&self, _name: &str) -> Vec<Arc<Analysis>> {
        Vec::new()
    }

    /// Those of the sources that are linked with the unit whose text holds one of `names`.
    fn linked(&self, _names: &[&str]) -> Neighbourhood {
        Neighbourhood::default()
    }
}

/// For a unit that stands alone.
impl Neighbours for () {}
