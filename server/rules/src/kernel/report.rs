//! Turns the verdicts on one kernel into findings, preconditions and reasons for giving up.

use super::traced::{Traced, list_inputs};
use super::{
    absentee, access_patterns, barrier_divergence, doubts, global_race, grid_too_small,
    incomplete_reduction, index_overflow,
};
use super::{misaligned, out_of_bounds, race, scenarios, uninitialized, update_race};
use crate::{Context, Outcome};
use gpulint_base::{Finding, Precondition, Unchecked};
use gpulint_flow::execute::Program;
use gpulint_flow::kernel::{
    Binding, Fault, FaultKind, Kernel, Key, Memo, Reason, Shown, UnreservedSlot, Verdicts,
};
use gpulint_flow::launch::{LaunchContext, Reach};
use gpulint_flow::limits;
use gpulint_flow::trace::EventKind;
use gpulint_model::FunctionId;
use rustc_hash::FxHashSet;
use std::sync::Arc;

/// Past this many reasons for one kernel, more say nothing new.
const MAX_REASONS: usize = 3;

pub struct Reporter<'a, 'pass> {
    context: &'a Context<'pass>,
    program: &'a Program<'pass>,
    memo: &'a Memo,
    function: FunctionId,
    kernel: Kernel,
    slots: Vec<UnreservedSlot>,
}

impl<'a, 'pass> Reporter<'a, 'pass> {
    pub fn new(
        context: &'a Context<'pass>,
        program: &'a Program<'pass>,
        memo: &'a Memo,
        function: FunctionId,
    ) -> Self {
        let kernel = Kernel::new(program, function, None);
        Self { context, program, memo, function, slots: kernel.unreserved_slots(), kernel }
    }

    /// With no launch that can succeed, the kernel is judged by itself.
    pub fn report(&self, launches: &[&LaunchContext]) -> Outcome {
        let (mut outcome, mut seen, mut work) = (Outcome::default(), FxHashSet::default(), 0);
        let (mut undecided, mut is_run) = (Vec::new(), false);
        for &launch in launches {
            let mut binding = Binding::new(&self.kernel, Some(launch), Reach::Near);
            if binding.is_impossible() || seen.contains(&Key::of(&binding)) {
                continue;
            } else if seen.len() == limits::LAUNCHES || work > limits::KERNEL_WORK {
                let reason =
                    "is launched in too many ways, and the later ones were not checked".into();
                let at = Some(launch.location.clone());
                outcome
                    .unchecked
                    .insert(0, doubts::unchecked(self.context, self.function, at, reason));
                break;
            }
            // A witness has to meet every condition of the host.
            if !self.kernel.verdicts(&binding, self.memo).faults.is_empty() {
                binding = Binding::new(&self.kernel, Some(launch), Reach::Whole);
            }
            if seen.insert(Key::of(&binding)) {
                let verdicts = self.report_one(Some(launch), &binding, &mut outcome);
                work += verdicts.work;
                is_run |= verdicts.doubts.iter().all(|it| it.reason != Reason::NoLaunch);
                let hidden = verdicts.doubts.iter().filter(|it| it.reason == Reason::HiddenValue);
                undecided.extend(hidden.filter_map(|it| it.event));
            }
        }
        if seen.is_empty() {
            self.report_one(None, &Binding::new(&self.kernel, None, Reach::Whole), &mut outcome);
        } else if !is_run {
            // The launch may tie the arguments to its sizes, which decides all but races.
            self.report_for_any_launch(|it| it.earlier().is_some(), &mut outcome);
        } else if !undecided.is_empty() && !outcome.has_faults() {
            self.report_for_any_launch(|it| undecided.contains(&it.event), &mut outcome);
        }
        let mut reasons = FxHashSet::default();
        outcome.unchecked.retain(|it| {
            self.context.model[self.function].is_kernel && reasons.insert(it.reason.clone())
        });
        outcome.unchecked.truncate(MAX_REASONS);
        outcome
    }

    /// What the launches leave open, and goes wrong with every usual launch, is a fault.
    fn report_for_any_launch(&self, is_open: impl Fn(&Fault) -> bool, outcome: &mut Outcome) {
        let binding = Binding::new(&self.kernel, None, Reach::Whole);
        let (traced, verdicts) =
            (self.traced(None, &binding), self.kernel.verdicts(&binding, self.memo));
        let faults = verdicts.faults.iter().filter(|it| is_open(&it.fault));
        report_faults(&traced, &verdicts, faults, outcome);
    }

    fn traced<'t>(
        &'t self,
        launch: Option<&'t LaunchContext>,
        binding: &'t Binding,
    ) -> Traced<'t, 'pass> {
        let Self { context, program, memo, function, ref kernel, .. } = *self;
        Traced { context, program, memo, function, kernel, trace: &kernel.trace, launch, binding }
    }

    fn report_one(
        &self,
        launch: Option<&LaunchContext>,
        binding: &Binding,
        outcome: &mut Outcome,
    ) -> Arc<Verdicts> {
        let Self { context, memo, function, ref kernel, .. } = *self;
        let traced = &self.traced(launch, binding);
        let verdicts = kernel.verdicts(binding, memo);
        outcome.unchecked.extend(verdicts.doubts.iter().map(|&it| doubts::of_doubt(traced, it)));
        report_faults(traced, &verdicts, &verdicts.faults, outcome);
        scenarios::record_launch(traced, &verdicts);
        for (shown, finding) in findings(traced, &verdicts.preconditions, false, &mut Vec::new()) {
            let inputs = list_inputs(&traced.inputs(shown));
            let given = match inputs.is_empty() {
                true => format!(
                    "{} {}s a {}",
                    shown.execution.threads(),
                    context.terms().thread,
                    context.terms().group
                ),
                false => inputs,
            };
            let (kernel, message) = (
                context.locate(context.model[function].name_span),
                format!("with {given}, {}", finding.message),
            );
            outcome.preconditions.push(Precondition {
                kernel,
                location: finding.location,
                message,
            });
        }
        outcome.findings.extend(launch.and_then(|it| index_overflow::on_host(traced, it)));
        access_patterns::check(traced, &verdicts.patterns, &mut outcome.findings);
        if !binding.is_one_thread() {
            outcome
                .findings
                .extend(self.slots.iter().map(|it| update_race::unreserved_slot(traced, it)));
        }
        verdicts
    }
}

fn report_faults<'s>(
    traced: &Traced,
    verdicts: &Verdicts,
    faults: impl IntoIterator<Item = &'s Shown>,
    outcome: &mut Outcome,
) {
    for (shown, finding) in findings(traced, faults, true, &mut outcome.unchecked) {
        let finding = traced.with_witness(finding, shown);
        scenarios::record_fault(traced, verdicts, shown, &finding);
        outcome.findings.push(finding);
    }
}

/// One finding for each cause.
fn findings<'s>(
    traced: &Traced,
    faults: impl IntoIterator<Item = &'s Shown>,
    offers_fixes: bool,
    unchecked: &mut Vec<Unchecked>,
) -> Vec<(&'s Shown, Finding)> {
    let mut found: Vec<(&Shown, Finding)> = Vec::new();
    for shown in faults {
        if found.iter().any(|(known, _)| has_same_cause(traced, known, shown)) {
            continue;
        }
        let finding = match shown.fault.kind {
            FaultKind::Race(conflict) => match race::optional_barrier(traced, shown) {
                Some(reason) => {
                    unchecked.push(reason);
                    None
                }
                None => race::finding(traced, shown, &conflict, offers_fixes),
            },
            FaultKind::Overrun { region, offset } => {
                out_of_bounds::overrun(traced, shown, region, offset)
            }
            FaultKind::PastRow { column } => out_of_bounds::past_row(traced, shown, column),
            FaultKind::Divergence { condition, exit } => {
                barrier_divergence::split(traced, shown, traced.trace.test_of(condition, exit))
            }
            FaultKind::Stall { condition, advancing } => Some(barrier_divergence::stall(
                traced,
                shown,
                traced.trace.test_of(condition, Some(0)),
                advancing,
            )),
            FaultKind::Absentee { thread } => Some(absentee::finding(traced, shown, thread)),
            FaultKind::OddStride { region, stride } => {
                Some(incomplete_reduction::odd_stride(traced, shown, region, stride))
            }
            FaultKind::PartialSum { shuffle } => {
                Some(incomplete_reduction::partial_sum(traced, shown, shuffle))
            }
            FaultKind::Misspaced { index, axis, step, missed } => {
                Some(grid_too_small::misspaced(traced, shown, index, axis, [step, missed]))
            }
            FaultKind::NotInMask => Some(barrier_divergence::not_in_mask(traced, shown)),
            FaultKind::Misaligned { offset } => misaligned::finding(traced, shown, offset),
            FaultKind::Overflow { term, int, value } => {
                Some(index_overflow::finding(traced, shown, term, int, value))
            }
            FaultKind::Uncovered { axis, offset, cause } => {
                grid_too_small::finding(traced, shown, axis, offset, cause)
            }
            FaultKind::PastOwnTest { count, test, is_inclusive, .. } => {
                out_of_bounds::past_own_test(traced, shown, count, test, is_inclusive)
            }
            FaultKind::Overhang { axis, count } => {
                out_of_bounds::overhang(traced, shown, axis, count)
            }
            FaultKind::PartialTile { count, tile, .. } => {
                out_of_bounds::partial_tile(traced, shown, count, tile)
            }
            FaultKind::Unwritten { skipped } => uninitialized::finding(traced, shown, skipped),
            FaultKind::Garbage { offset, stored } => {
                uninitialized::in_part(traced, shown, offset, stored)
            }
            FaultKind::EarlySignal { signal, read, lacks_fence } => {
                Some(global_race::early_signal(traced, shown, [signal, read], lacks_fence))
            }
        };
        found.extend(finding.map(|finding| (shown, finding)));
    }
    found
}

fn has_same_cause(traced: &Traced, known: &Shown, new: &Shown) -> bool {
    use FaultKind as Kind;
    let region = |it: &Shown| traced.access(it.fault.event).map(|it| it.region);
    match (known.fault.kind, new.fault.kind) {
        (Kind::Race(_), Kind::Race(_)) => race::has_same_cause(traced, &known.fault, &new.fault),
        // One condition is one fault, however many barriers stand under it.
        (
            Kind::Divergence { condition, exit },
            Kind::Divergence { condition: other, exit: other_exit },
        ) => {
            // So is one macro or helper with a fixed mask, under however many conditions.
            let call =
                |it: &Shown| traced.context.source.spelling(traced.trace[it.fault.event].span);
            let is_masked = matches!(traced.trace[new.fault.event].kind, EventKind::Sync(sync) if sync.mask.is_some());
            let function =
                |it: &Shown| traced.trace[it.fault.event].site.map(|it| traced.trace[it].function);
            traced.trace.test_of(condition, exit).span
                == traced.trace.test_of(other, other_exit).span
                || is_masked && function(known) == function(new) && call(known) == call(new)
        }
        (
            Kind::Divergence { condition, .. } | Kind::Stall { condition, .. },
            Kind::Stall { condition: other, .. },
        ) => condition == other,
        (Kind::Overflow { term, .. }, Kind::Overflow { term: other, .. }) => term == other,
        (Kind::Overflow { .. }, Kind::Overrun { .. }) => {
            known.execution.assignment == new.execution.assignment
        }
        (
            Kind::Overrun { .. } | Kind::PastRow { .. },
            Kind::Overrun { .. } | Kind::PastRow { .. },
        ) => {
            // One missing test lets a thread run past every buffer that it indexes.
            let is_buffer =
                |it: &Shown| region(it).is_some_and(|it| traced.trace[it].bytes.is_none());
            region(known) == region(new)
                || is_buffer(known) && is_buffer(new) && known.fault.threads == new.fault.threads
        }
        (Kind::Unwritten { .. } | Kind::Garbage { .. }, Kind::Garbage { .. }) => {
            region(known) == region(new)
        }
        // So is a ladder of shuffles with shrinking masks, and a grid that is too small.
        (Kind::NotInMask, Kind::NotInMask)
        | (Kind::Absentee { .. }, Kind::Absentee { .. })
        | (Kind::OddStride { .. }, Kind::OddStride { .. })
        | (Kind::PartialSum { .. }, Kind::PartialSum { .. })
        | (
            Kind::Uncovered { .. } | Kind::Misspaced { .. },
            Kind::Uncovered { .. } | Kind::Misspaced { .. },
        )
        | (Kind::Overhang { .. } | Kind::Overrun { .. }, Kind::Overhang { .. })
        | (Kind::PastOwnTest { .. } | Kind::Overrun { .. }, Kind::PastOwnTest { .. })
        | (Kind::PartialTile { .. } | Kind::Overrun { .. }, Kind::PartialTile { .. })
        | (Kind::EarlySignal { .. }, Kind::EarlySignal { .. }) => true,
        _ => false,
    }
}
