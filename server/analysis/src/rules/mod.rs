//! The vendor-neutral rules: a folder for each family, and a file for each rule.

mod builds;
mod context;
#[cfg(test)]
mod devices;
mod host;
mod kernel;
mod language;
mod live;
mod names;
mod neighbours;
mod opencl;
mod portability;
mod spaces;
#[cfg(test)]
pub(crate) mod testing;

pub use context::Context;
pub use neighbours::{Neighbourhood, Neighbours};

use crate::Analysis;
use gpulint_base::{Finding, RuleInfo};

/// Some rules and the one pass over the model that serves them.
pub struct Check {
    pub rules: &'static [RuleInfo],
    pub run: fn(&Context, &mut Vec<Finding>),
}

fn checks() -> impl Iterator<Item = &'static Check> {
    [portability::CHECKS, language::CHECKS, kernel::CHECKS, host::CHECKS].into_iter().flatten()
}

pub fn all() -> impl Iterator<Item = &'static RuleInfo> {
    checks().flat_map(|check| check.rules)
}

/// Passes and instantiations may repeat a finding: the caller merges them.
pub fn check(analysis: &Analysis, neighbours: &dyn Neighbours) -> Vec<Finding> {
    let mut findings = Vec::new();
    for pass in &analysis.passes {
        let context = Context::new(&analysis.unit, pass).with_neighbours(neighbours);
        checks().for_each(|check| (check.run)(&context, &mut findings));
    }
    findings
}
