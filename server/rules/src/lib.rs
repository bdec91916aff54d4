//! The vendor-neutral rules: a folder for each family, and a file for each rule.

mod builds;
mod context;
#[cfg(test)]
mod devices;
pub mod facts;
mod hip;
mod host;
mod kernel;
mod language;
mod launch_sizes;
mod live;
#[cfg(test)]
mod lowering_tests;
mod names;
mod neighbours;
mod opencl;
mod portability;
mod run_time;
mod spaces;
#[cfg(test)]
pub(crate) mod testing;
mod thresholds;
mod torch;

pub use context::Context;
pub use gpulint_flow::kernel::Memo;
pub use gpulint_flow::scenario::{Recorder, Scenario};
pub use kernel::reuse::{Earlier, Traces};
pub use launch_sizes::{definitions, launches};
pub use neighbours::{Neighbourhood, Neighbours};

use gpulint_analysis::Analysis;
use gpulint_base::{Finding, Language, Precondition, RuleInfo, Unchecked};
use rustc_hash::FxHashSet;

/// Some rules and the one pass over the model that serves them.
pub struct Check {
    /// All that it may report. Another check may report some of them too.
    pub rules: &'static [RuleInfo],
    pub run: fn(&Context, &mut Vec<Finding>),
}

fn checks() -> impl Iterator<Item = &'static Check> {
    [
        portability::CHECKS,
        language::CHECKS,
        kernel::CHECKS,
        host::CHECKS,
        run_time::CHECKS,
        torch::CHECKS,
    ]
    .into_iter()
    .flatten()
}

pub fn all() -> impl Iterator<Item = &'static RuleInfo> {
    let mut seen = FxHashSet::default();
    let rules = checks().flat_map(|check| check.rules).chain(kernel::TRACE_RULES);
    rules.filter(move |rule| seen.insert(&rule.name))
}

/// Whether kernels' threads are followed, for the sake of a rule that is wanted.
pub fn traces_kernels(is_wanted: IsWanted) -> bool {
    any_wanted(kernel::TRACE_RULES, is_wanted)
}

fn any_wanted(rules: &[RuleInfo], is_wanted: IsWanted) -> bool {
    rules.iter().any(|rule| is_wanted(&rule.name))
}

/// A rule that its check does not list would be lost when it alone is selected.
fn debug_assert_listed(findings: &[Finding], rules: &[RuleInfo]) {
    for Finding { rule, .. } in findings {
        debug_assert!(rules.iter().any(|it| it.name == *rule), "`{rule}` is not listed");
    }
}

/// Passes and instantiations may repeat a finding: the caller merges them.
#[derive(Clone, Default)]
pub struct Outcome {
    pub findings: Vec<Finding>,
    /// Why kernels were not fully checked. A kernel that is not named here was.
    pub unchecked: Vec<Unchecked>,
    pub preconditions: Vec<Precondition>,
}

impl Outcome {
    fn absorb(&mut self, other: Self) {
        self.findings.extend(other.findings);
        self.unchecked.extend(other.unchecked);
        self.preconditions.extend(other.preconditions);
    }

    fn has_faults(&self) -> bool {
        self.findings.iter().any(|it| it.witness.is_some())
    }
}

/// Whether anything is made of a rule's findings. An analysis with no such rule is not run.
pub type IsWanted<'a> = &'a (dyn Fn(&str) -> bool + Sync);

pub fn check(
    analysis: &Analysis,
    neighbours: &dyn Neighbours,
    memo: &Memo,
    is_wanted: IsWanted,
) -> Outcome {
    Work::new(analysis, memo, is_wanted, None).check(neighbours)
}

/// The rules' work on one analysis, for threads to share.
pub struct Work<'a> {
    analysis: &'a Analysis,
    memo: &'a Memo,
    is_cancelled: &'a (dyn Fn() -> bool + Sync),
    checks: Vec<&'static Check>,
    /// By pass. Empty where no kernel is to be traced.
    kernels: Vec<kernel::Queue<'a>>,
}

impl<'a> Work<'a> {
    pub fn new(
        analysis: &'a Analysis,
        memo: &'a Memo,
        is_wanted: IsWanted,
        earlier: Option<Earlier<'a>>,
    ) -> Self {
        let traced = 0..if traces_kernels(is_wanted) { analysis.passes.len() } else { 0 };
        Self {
            analysis,
            memo,
            is_cancelled: &|| false,
            checks: checks().filter(|check| any_wanted(check.rules, is_wanted)).collect(),
            kernels: traced.map(|pass| kernel::Queue::new(analysis, pass, earlier)).collect(),
        }
    }

    /// Once that says so, the work ends early and its outcome means nothing.
    pub fn until(self, is_cancelled: &'a (dyn Fn() -> bool + Sync)) -> Self {
        Self { is_cancelled, ..self }
    }

    /// All of it, on this thread.
    pub fn check(&self, neighbours: &dyn Neighbours) -> Outcome {
        join([self.check_without_traces(neighbours), self.check_kernels(neighbours)])
    }

    /// One thread calls it.
    pub fn check_without_traces(&self, neighbours: &dyn Neighbours) -> Outcome {
        let mut findings = Vec::new();
        for pass in &self.analysis.passes {
            let context = Context::new(&self.analysis.unit, pass).with_neighbours(neighbours);
            let first = findings.len();
            for check in self.checks.iter().take_while(|_| !(self.is_cancelled)()) {
                let before = findings.len();
                (check.run)(&context, &mut findings);
                debug_assert_listed(&findings[before..], check.rules);
            }
            finish(&context, &mut findings[first..], pass.audience.is_translated);
        }
        Outcome { findings, ..Outcome::default() }
    }

    /// Traces the kernels that no other thread has taken.
    pub fn check_kernels(&self, neighbours: &dyn Neighbours) -> Outcome {
        let mut outcome = Outcome::default();
        for (pass, queue) in self.analysis.passes.iter().zip(&self.kernels) {
            let context = Context::new(&self.analysis.unit, pass).with_neighbours(neighbours);
            let first = outcome.findings.len();
            queue.check(neighbours, self.memo, self.is_cancelled, &mut outcome);
            debug_assert_listed(&outcome.findings[first..], kernel::TRACE_RULES);
            let is_partial = pass.audience.is_translated || self.has_several_warp_sizes();
            finish(&context, &mut outcome.findings[first..], is_partial);
        }
        outcome
    }

    /// For the check after the next edit.
    pub fn into_traces(self) -> Traces {
        Traces(self.kernels.into_iter().map(kernel::Queue::into_traces).collect())
    }

    fn has_several_warp_sizes(&self) -> bool {
        let own = self.analysis.passes.iter().filter(|it| !it.audience.is_translated);
        let mut sizes = own.filter_map(|it| it.audience.warp_size);
        sizes.next().is_some_and(|first| sizes.any(|size| size != first))
    }
}

/// `is_partial` says that the findings may not hold on the targets of other passes.
fn finish(context: &Context, findings: &mut [Finding], is_partial: bool) {
    if is_partial {
        hip::name_targets(context, findings);
    }
    if context.unit.language == Language::Hip {
        findings.iter_mut().for_each(hip::respell);
    }
}

/// Puts together what each thread found of a [`Work`].
pub fn join(parts: impl IntoIterator<Item = Outcome>) -> Outcome {
    let mut whole = Outcome::default();
    parts.into_iter().for_each(|part| whole.absorb(part));
    hip::drop_inherited(&mut whole.findings);
    kernel::keep_first_witnesses(&mut whole.findings);
    kernel::drop_lesser_races(&mut whole.findings);
    kernel::drop_repeated_sizes(&mut whole.findings);
    kernel::drop_repeated_transfers(&mut whole.findings);
    whole
}
