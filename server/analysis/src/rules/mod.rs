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
use std::sync::atomic::AtomicUsize;

/// Some rules and the one pass over the model that serves them.
pub struct Check {
    pub rules: &'static [RuleInfo],
    pub run: fn(&Context, &mut Vec<Finding>),
}

fn checks() -> impl Iterator<Item = &'static Check> {
    [portability::CHECKS, language::CHECKS, kernel::CHECKS, host::CHECKS].into_iter().flatten()
}

pub fn all() -> impl Iterator<Item = &'static RuleInfo> {
    checks().flat_map(|check| check.rules).chain(kernel::TRACE_RULES)
}

/// Passes and instantiations may repeat a finding: the caller merges them.
pub fn check(analysis: &Analysis, neighbours: &dyn Neighbours) -> Vec<Finding> {
    join([Work::new(analysis).check(neighbours)])
}

/// The rules' work on one analysis, for threads to share.
pub struct Work<'a> {
    analysis: &'a Analysis,
    /// For each pass, the first kernel that no thread has taken.
    next_kernels: Vec<AtomicUsize>,
}

impl<'a> Work<'a> {
    pub fn new(analysis: &'a Analysis) -> Self {
        Self {
            analysis,
            next_kernels: analysis.passes.iter().map(|_| AtomicUsize::new(0)).collect(),
        }
    }

    /// The rules that need no trace, and then the kernels that are left. One thread calls it.
    pub fn check(&self, neighbours: &dyn Neighbours) -> Vec<Finding> {
        let mut findings = Vec::new();
        for pass in &self.analysis.passes {
            let context = Context::new(&self.analysis.unit, pass).with_neighbours(neighbours);
            checks().for_each(|check| (check.run)(&context, &mut findings));
        }
        findings.extend(self.check_kernels(neighbours));
        findings
    }

    /// Traces the kernels that no other thread has taken.
    pub fn check_kernels(&self, neighbours: &dyn Neighbours) -> Vec<Finding> {
        let mut findings = Vec::new();
        for (pass, next) in self.analysis.passes.iter().zip(&self.next_kernels) {
            let context = Context::new(&self.analysis.unit, pass).with_neighbours(neighbours);
            kernel::check_traces(&context, next, &mut findings);
        }
        findings
    }
}

/// Puts together what each thread found of a [`Work`].
pub fn join(parts: impl IntoIterator<Item = Vec<Finding>>) -> Vec<Finding> {
    let mut findings = parts.into_iter().flatten().collect();
    kernel::drop_lesser_races(&mut findings);
    findings
}
