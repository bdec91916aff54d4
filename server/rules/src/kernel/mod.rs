//! Faults that the flow of a kernel's threads shows.

mod absentee;
mod access_patterns;
mod aliased_arrays;
mod async_copy;
mod barrier_divergence;
mod barrier_fix;
mod block_collectives;
mod doubts;
mod global_race;
mod grid_too_small;
mod group_sizes;
#[cfg(test)]
mod idioms;
mod incomplete_reduction;
mod index_overflow;
mod late_widening;
mod launch_limits;
pub mod launches;
mod linking;
mod misaligned;
mod missing_fence;
mod narrowed_offset;
mod out_of_bounds;
mod programs;
mod race;
mod report;
pub mod reuse;
mod scenarios;
mod shuffle_width;
mod traced;
mod transfers;
mod uninitialized;
mod update_race;

use super::{Check, Context, Neighbours, Outcome};
use gpulint_analysis::Analysis;
use gpulint_base::{Finding, Language, Location, RuleInfo};
use gpulint_flow::execute::Program;
use gpulint_flow::kernel::Memo;
use gpulint_flow::launch::Called;
use gpulint_model::FunctionId;
pub use group_sizes::drop_repeated_sizes;
use parking_lot::Mutex;
use report::Reporter;
use reuse::{Earlier, Launches, PassTraces, Reuse};
use rustc_hash::FxHashMap;
use std::cell::LazyCell;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};
pub use transfers::drop_repeated_transfers;

pub const TRACE_RULES: &[RuleInfo] = &[
    barrier_divergence::BARRIER_DIVERGENCE,
    barrier_divergence::WARP_SYNC_MASK,
    absentee::REDUCTION_AFTER_RETURN,
    incomplete_reduction::INCOMPLETE_REDUCTION,
    race::LOCAL_MEMORY_RACE,
    race::LOCKSTEP_RACE,
    global_race::GLOBAL_MEMORY_RACE,
    missing_fence::BARRIER_MISSING_FENCE,
    update_race::UPDATE_RACE,
    out_of_bounds::OUT_OF_BOUNDS,
    grid_too_small::GRID_TOO_SMALL,
    misaligned::MISALIGNED_ACCESS,
    uninitialized::UNINITIALIZED_LOCAL_MEMORY,
    index_overflow::INDEX_OVERFLOW,
    access_patterns::BANK_CONFLICT,
    access_patterns::UNCOALESCED_ACCESS,
    crate::host::transfer_size::TRANSFER_SIZE,
    crate::portability::GRID_SIZE_OVER_LIMIT,
    crate::portability::GROUP_SIZE_OVER_LIMIT,
    crate::portability::GROUP_SIZE_MISMATCH,
    crate::portability::ND_RANGE_NOT_DIVISIBLE,
];

pub const CHECKS: &[Check] = &[
    late_widening::CHECK,
    narrowed_offset::CHECK,
    shuffle_width::CHECK,
    aliased_arrays::CHECK,
    async_copy::CHECK,
];

/// The kernels of one pass, for threads to share.
pub struct Queue<'a> {
    analysis: &'a Analysis,
    pass: usize,
    earlier: Option<Earlier<'a>>,
    plan: OnceLock<Plan<'a>>,
    /// How many functions threads have taken.
    taken: AtomicUsize,
    outcomes: Mutex<FxHashMap<FunctionId, Outcome>>,
}

/// What the first thread to arrive works out for all.
struct Plan<'a> {
    program: Program<'a>,
    functions: Vec<FunctionId>,
    launches: Launches,
    reuse: Option<Reuse<'a>>,
}

impl<'a> Queue<'a> {
    pub fn new(analysis: &'a Analysis, pass: usize, earlier: Option<Earlier<'a>>) -> Self {
        let (plan, taken, outcomes) = Default::default();
        Self { analysis, pass, earlier, plan, taken, outcomes }
    }

    pub fn check(
        &self,
        neighbours: &dyn Neighbours,
        memo: &Memo,
        is_cancelled: &dyn Fn() -> bool,
        outcome: &mut Outcome,
    ) {
        let context = &Context::new(&self.analysis.unit, &self.analysis.passes[self.pass])
            .with_neighbours(neighbours);
        if !context.audience.is_device && !context.is(Language::OpenClHost) {
            return;
        }
        let Plan { program, functions, launches, reuse } =
            self.plan.get_or_init(|| self.plan(context, memo, outcome));
        let model = context.model;
        let includer = LazyCell::new(|| neighbours.includer());
        let of_hosts = LazyCell::new(|| {
            if context.is(Language::OpenCl) {
                launches::of_hosts(context, memo)
            } else {
                Vec::new()
            }
        });
        while !is_cancelled()
            && let Some(&id) = functions.get(self.taken.fetch_add(1, Ordering::Relaxed))
        {
            let own: Vec<_> = launches.get(&id).into_iter().flatten().collect();
            let reporter = LazyCell::new(|| Reporter::new(context, program, memo, id));
            let reused = reuse.as_ref().and_then(|it| it.outcome_of(id));
            let mut found = reused.unwrap_or_else(|| reporter.report(&own));
            // The sizes were guessed, and another file may know them.
            if own.is_empty() && model[id].is_kernel && found.has_faults() {
                let elsewhere = launches::named(&of_hosts, &model[id].name);
                if !elsewhere.is_empty() {
                    found = reporter.report(&elsewhere);
                } else if let Some(includer) = &*includer {
                    found = as_launched_by(includer, memo, &context.locate(model[id].name_span))
                        .unwrap_or(found);
                }
            } else if program.linked.is_empty() {
                self.outcomes.lock().insert(id, found.clone());
            }
            outcome.absorb(found);
        }
    }

    fn plan(&self, context: &Context, memo: &Memo, outcome: &mut Outcome) -> Plan<'a> {
        let own = Context::new(&self.analysis.unit, &self.analysis.passes[self.pass]);
        let mut program = own.program();
        program.linked = linking::definitions(context);
        let all = launches::of_pass(context, &program);
        launch_limits::check(context, &all, &mut outcome.findings);
        group_sizes::check(context, &all, &mut outcome.findings);
        block_collectives::check(context, &all, &mut outcome.findings);
        outcome.findings.extend(all.iter().filter_map(transfers::check));
        programs::check(context, memo, &all, outcome);
        let mut launches = Launches::default();
        // The other files judge the sizes of their own launches.
        let elsewhere = launches::of_declarers(context, &all, memo);
        for launch in all.into_iter().chain(elsewhere) {
            if let Some(kernel) = launch.called.kernel() {
                launches.entry(kernel).or_default().push(launch);
            }
        }
        let functions = context.model.kernels().map(|(id, _)| id).chain(uncalled_helpers(&program));
        let functions = functions.filter(|_| context.audience.is_device).collect();
        let earlier = self.earlier.filter(|_| program.linked.is_empty());
        let reuse = earlier.and_then(|it| Reuse::new(it, self.analysis, self.pass, &launches));
        Plan { program, functions, launches, reuse }
    }

    pub fn into_traces(self) -> PassTraces {
        let launches = self.plan.into_inner().map(|plan| plan.launches).unwrap_or_default();
        PassTraces { launches, outcomes: self.outcomes.into_inner() }
    }
}

/// The functions with barriers or local memory that nothing in the unit calls, as in a header.
fn uncalled_helpers<'a>(program: &'a Program) -> impl Iterator<Item = FunctionId> + 'a {
    let helpers = program
        .model
        .functions()
        .filter(|(_, it)| !it.is_kernel && it.closure.is_none() && it.on_device.is_some());
    helpers
        .map(|(id, _)| id)
        .filter(|&id| program.summaries[id].cooperates && program.summaries.callers(id).is_empty())
}

/// What the includer's launches show of the kernel of that name, unless it has none.
fn as_launched_by(includer: &Analysis, memo: &Memo, name: &Location) -> Option<Outcome> {
    let pass = includer.passes.iter().find(|pass| pass.audience.is_device)?;
    let context = Context::new(&includer.unit, pass);
    let (program, mut outcome) = (context.program(), None);
    let launches = launches::of_pass(&context, &program);
    for (id, _) in
        pass.model.kernels().filter(|(_, kernel)| context.locate(kernel.name_span) == *name)
    {
        let own: Vec<_> = launches.iter().filter(|it| it.called == Called::Kernel(id)).collect();
        if !own.is_empty() {
            outcome
                .get_or_insert_with(Outcome::default)
                .absorb(Reporter::new(&context, &program, memo, id).report(&own));
        }
    }
    outcome
}

/// Groups of one warp and larger ones meet the same race.
pub fn drop_lesser_races(findings: &mut Vec<Finding>) {
    let races = findings.iter().filter(|it| it.rule == race::LOCAL_MEMORY_RACE.name);
    let places: Vec<_> = races.map(|it| it.location.clone()).collect();
    findings.retain(|it| it.rule != race::LOCKSTEP_RACE.name || !places.contains(&it.location));
}

/// Instances, launches and passes show one fault with different witnesses. One stands for all, and
/// which must not depend on the thread that got to it first.
pub fn keep_first_witnesses(findings: &mut Vec<Finding>) {
    findings.sort_by_cached_key(|it| {
        it.witness.as_ref().map(|witness| {
            let way: Vec<_> = it.related.iter().map(|it| it.location.range.start).collect();
            (it.location.range.start, witness.grid, witness.block, it.message.clone(), way)
        })
    });
    let line_of = |it: &Finding| Location::line(&it.location.file, it.location.start().line);
    let mut seen = rustc_hash::FxHashSet::default();
    findings.retain(|it| {
        it.witness.is_none() || seen.insert((it.rule.clone(), line_of(it), it.severity))
    });
}

#[cfg(test)]
mod tests {
    use super::*;
    use gpulint_base::{SourceFile, Witness};

    #[test]
    fn of_equal_witnesses_the_one_that_is_reached_first_in_the_text_stands() {
        let file = SourceFile::new(std::path::Path::new("/k.cu"), "helper\nfirst\nsecond\n");
        let called_from = |line| {
            let (inputs, threads) = Default::default();
            let witness = Some(Witness { inputs, grid: [1; 3], block: [1; 3], threads }.into());
            let race = Finding::new(&race::LOCAL_MEMORY_RACE, Location::line(&file, 1), "race");
            Finding { witness, ..race.with_related(Location::line(&file, line), "called here") }
        };
        for lines in [[2, 3], [3, 2]] {
            let mut findings = lines.map(called_from).to_vec();
            keep_first_witnesses(&mut findings);
            assert_eq!(findings, [called_from(2)]);
        }
    }
}
