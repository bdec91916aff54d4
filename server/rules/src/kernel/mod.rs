//! Faults that the flow of a kernel's threads shows.

mod access_patterns;
mod aliased_arrays;
mod async_copy;
mod barrier_divergence;
mod global_race;
mod index_overflow;
mod late_widening;
mod misaligned;
mod missing_fence;
mod out_of_bounds;
mod race;
mod shuffle_width;
mod traced;
mod uninitialized;
mod update_race;

pub use out_of_bounds::OUT_OF_BOUNDS;

use super::{Check, Context, Outcome};
use gpulint_analysis::Analysis;
use gpulint_base::{Finding, Location, RuleInfo, Severity, Unchecked, UncheckedKernel};
use gpulint_flow::kernel::{Memo, Tracers, worlds};
use gpulint_model::{FunctionId, Launch};
use std::cell::LazyCell;
use std::sync::atomic::{AtomicUsize, Ordering};
use traced::Traced;

pub const TRACE_RULES: &[RuleInfo] = &[
    barrier_divergence::BARRIER_DIVERGENCE,
    barrier_divergence::WARP_SYNC_MASK,
    race::LOCAL_MEMORY_RACE,
    race::LOCKSTEP_RACE,
    global_race::GLOBAL_MEMORY_RACE,
    missing_fence::BARRIER_MISSING_FENCE,
    update_race::UPDATE_RACE,
    out_of_bounds::OUT_OF_BOUNDS,
    misaligned::MISALIGNED_ACCESS,
    uninitialized::UNINITIALIZED_LOCAL_MEMORY,
    index_overflow::INDEX_OVERFLOW,
    access_patterns::BANK_CONFLICT,
    access_patterns::UNCOALESCED_ACCESS,
];

pub const CHECKS: &[Check] =
    &[late_widening::CHECK, shuffle_width::CHECK, aliased_arrays::CHECK, async_copy::CHECK];

/// Traces each kernel once, for all the rules that read traces. `next` counts the functions that
/// threads have taken.
pub fn check_traces(context: &Context, memo: &Memo, next: &AtomicUsize, outcome: &mut Outcome) {
    let Outcome { findings, unchecked } = outcome;
    if !context.audience.is_device {
        return;
    }
    let tracers = Tracers::new(context.model, &context.source.text);
    let kernels = context.model.kernels().map(|(id, _)| id);
    let functions: Vec<_> = kernels.chain(tracers.uncalled_helpers()).collect();
    let includer = LazyCell::new(|| context.neighbours.includer());
    while let Some(&id) = functions.get(next.fetch_add(1, Ordering::Relaxed)) {
        let kernel = &context.model[id];
        if !kernel.is_kernel {
            check_helper(context, memo, &tracers, id, findings);
            continue;
        }
        if kernel.is_damaged {
            let location = context.locate(kernel.name_span);
            let name =
                UncheckedKernel { name: kernel.name.to_string(), location: location.clone() };
            let reason = "has code that could not be parsed".into();
            unchecked.push(Unchecked { location, kernel: Some(name), reason });
        }
        let mut found = check_kernel(context, memo, &tracers, id);
        // The sizes were guessed, and the file that includes this one may know them.
        if found.iter().any(is_fault)
            && context.model.launches_of(id).next().is_none()
            && let Some(includer) = &*includer
            && let Some(known) = as_launched_by(includer, memo, &context.locate(kernel.name_span))
        {
            found.retain(|it| !is_fault(it));
            found.extend(known.into_iter().filter(is_fault));
        }
        findings.append(&mut found);
    }
}

/// A helper's arguments may differ between threads, which can only add to what diverges.
fn check_helper<'a>(
    context: &Context<'a>,
    memo: &Memo,
    tracers: &Tracers<'a>,
    helper: FunctionId,
    findings: &mut Vec<Finding>,
) {
    let trace = tracers.trace(helper);
    for setting in worlds::settings(context.model, &trace) {
        barrier_divergence::check(
            &Traced { context, memo, trace: &trace, setting: &setting },
            findings,
        );
    }
}

/// Groups of one warp and larger ones meet the same race.
pub fn drop_lesser_races(findings: &mut Vec<Finding>) {
    let races = findings.iter().filter(|it| it.rule == race::LOCAL_MEMORY_RACE.name);
    let places: Vec<_> = races.map(|it| it.location.clone()).collect();
    findings.retain(|it| it.rule != race::LOCKSTEP_RACE.name || !places.contains(&it.location));
}

fn is_fault(finding: &Finding) -> bool {
    finding.severity >= Severity::Warning
}

fn check_kernel<'a>(
    context: &Context<'a>,
    memo: &Memo,
    tracers: &Tracers<'a>,
    kernel: FunctionId,
) -> Vec<Finding> {
    let (trace, mut findings) = (tracers.trace(kernel), Vec::new());
    for setting in worlds::settings(context.model, &trace) {
        let traced = Traced { context, memo, trace: &trace, setting: &setting };
        let checks = [
            barrier_divergence::check,
            race::check,
            update_race::check,
            out_of_bounds::check,
            misaligned::check,
            uninitialized::check,
            index_overflow::check,
            access_patterns::check,
        ];
        checks.iter().for_each(|check| check(&traced, &mut findings));
    }
    findings
}

/// The findings for the kernel of that name, unless no launch gives it a size.
fn as_launched_by(includer: &Analysis, memo: &Memo, name: &Location) -> Option<Vec<Finding>> {
    let pass = includer.passes.iter().find(|pass| pass.audience.is_device)?;
    let (context, model) = (Context::new(&includer.unit, pass), &pass.model);
    let is_sized = |launch: &Launch| launch.group_size.is_some_and(|it| it.total().is_some());
    let tracers = Tracers::new(model, &pass.source.text);
    let instances = model.kernels().filter(|&(id, kernel)| {
        context.locate(kernel.name_span) == *name && model.launches_of(id).any(is_sized)
    });
    let findings: Vec<_> =
        instances.map(|(id, _)| check_kernel(&context, memo, &tracers, id)).collect();
    (!findings.is_empty()).then(|| findings.concat())
}
