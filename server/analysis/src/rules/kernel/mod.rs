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

use super::{Check, Context};
use crate::flow::{Tracers, worlds};
use gpulint_base::Finding;
use traced::Traced;

pub const CHECKS: &[Check] = &[
    Check {
        rules: &[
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
        ],
        run: check_traces,
    },
    late_widening::CHECK,
    shuffle_width::CHECK,
    aliased_arrays::CHECK,
    async_copy::CHECK,
];

/// Traces each kernel once, for all the rules that read traces.
fn check_traces(context: &Context, findings: &mut Vec<Finding>) {
    if !context.audience.is_device {
        return;
    }
    let tracers = Tracers::new(context.model, &context.source.text);
    // A helper's arguments may differ between threads, which can only add to what diverges.
    for helper in tracers.uncalled_helpers() {
        let trace = tracers.trace(helper);
        for setting in worlds::settings(context.model, &trace) {
            barrier_divergence::check(
                &Traced { context, trace: &trace, setting: &setting },
                findings,
            );
        }
    }
    for (kernel, _) in context.model.kernels() {
        let trace = tracers.trace(kernel);
        for setting in worlds::settings(context.model, &trace) {
            let traced = Traced { context, trace: &trace, setting: &setting };
            barrier_divergence::check(&traced, findings);
            race::check(&traced, findings);
            update_race::check(&traced, findings);
            out_of_bounds::check(&traced, findings);
            misaligned::check(&traced, findings);
            uninitialized::check(&traced, findings);
            index_overflow::check(&traced, findings);
            access_patterns::check(&traced, findings);
        }
    }
}
