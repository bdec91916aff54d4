//! A kernel with one launch, and how findings speak of it.

use crate::Context;
use gpulint_base::{Finding, Language, RuleInfo, Severity, Witness, WitnessThread};
use gpulint_flow::execute::Program;
use gpulint_flow::kernel::{Binding, Conflict, Kernel, Memo, Shown, Thread};
use gpulint_flow::launch::{LaunchContext, Role};
use gpulint_flow::trace::{Access, AccessKind, EventId, RegionId, SiteKind, Trace};
use gpulint_model::FunctionId;
use gpulint_symbolic::Variable;
use std::collections::BTreeMap;

const DEGENERATE_SIZE: i64 = 2;

pub struct Traced<'a, 'pass> {
    pub context: &'a Context<'pass>,
    pub program: &'a Program<'pass>,
    pub memo: &'a Memo,
    pub function: FunctionId,
    pub kernel: &'a Kernel,
    pub trace: &'a Trace,
    pub launch: Option<&'a LaunchContext>,
    pub binding: &'a Binding,
}

pub fn verb(kind: AccessKind) -> &'static str {
    match kind {
        AccessKind::Read => "reads",
        AccessKind::Write => "writes",
        AccessKind::Update | AccessKind::Atomic => "updates",
    }
}

pub fn through_callers(finding: Finding, launch: &LaunchContext) -> Finding {
    launch
        .callers
        .iter()
        .fold(finding, |it, call| it.with_related(call.clone(), "through this call"))
}

/// `5`, or `(5, 1)`, with as many axes as the size has.
fn place(index: [i64; 3], size: [i64; 3]) -> String {
    match (index, size) {
        ([x, 0, 0], [_, 1, 1]) => x.to_string(),
        ([x, y, 0], [_, _, 1]) => format!("({x}, {y})"),
        ([x, y, z], _) => format!("({x}, {y}, {z})"),
    }
}

/// `256`, or `16 x 16`.
fn size(axes: [i64; 3]) -> String {
    let count = axes.iter().rposition(|&it| it != 1).unwrap_or(0) + 1;
    axes[..count].iter().map(i64::to_string).collect::<Vec<_>>().join(" x ")
}

/// `n = 257 and m = 3`
pub fn list_inputs(inputs: &BTreeMap<String, i64>) -> String {
    let each: Vec<_> = inputs.iter().map(|(name, value)| format!("{name} = {value}")).collect();
    match each.split_last() {
        Some((last, others @ [_, ..])) => format!("{} and {last}", others.join(", ")),
        _ => each.concat(),
    }
}

impl<'a> Traced<'a, '_> {
    pub fn is_cuda(&self) -> bool {
        self.context.is(Language::Cuda)
    }

    pub fn access(&self, event: EventId) -> Option<&'a Access> {
        self.trace[event].access()
    }

    /// A finding at an event, with the calls that lead there.
    pub fn finding(&self, rule: &RuleInfo, event: EventId, message: String) -> Finding {
        self.with_calls(self.context.finding(rule, self.trace[event].span, message), event)
    }

    pub fn with_calls(&self, mut finding: Finding, event: EventId) -> Finding {
        for site in self.trace.sites(event).map(|site| &self.trace[site]) {
            if let SiteKind::Call(callee) = site.kind {
                let message = format!("`{}` is called here", self.context.model[callee].name);
                finding = finding.with_related(self.context.locate(site.span), message);
            }
        }
        finding
    }

    /// The named numbers that a fault rests on.
    pub fn inputs(&self, shown: &Shown) -> BTreeMap<String, i64> {
        let unknowns = self.binding.unknowns.all().filter(|(variable, it)| {
            let is_needed = it.is_parsed() || shown.variables.contains(variable);
            is_needed && it.is_number() && it.role != Role::UnusedAxis && !it.name.is_empty()
        });
        unknowns
            .map(|(variable, it)| {
                (it.name.to_string(), shown.execution.assignment[variable.index()])
            })
            .collect()
    }

    /// Adds the execution that shows the fault, and the launch that makes it.
    pub fn with_witness(&self, mut finding: Finding, shown: &Shown) -> Finding {
        let (execution, terms, inputs) =
            (&shown.execution, self.context.terms(), self.inputs(shown));
        if let Some(launch) = self.launch {
            let given = if inputs.is_empty() {
                String::new()
            } else {
                format!("with {}, ", list_inputs(&inputs))
            };
            let shape = match (self.binding.is_plain_range, execution.group_count()) {
                (true, _) => format!("{} {}s", size(execution.items), terms.thread),
                (false, count) => {
                    let plural = if count == 1 { "" } else { "s" };
                    format!(
                        "{} {}{plural} of {} {}s",
                        size(execution.grid),
                        terms.group,
                        size(execution.block),
                        terms.thread
                    )
                }
            };
            finding = finding
                .with_related(launch.location.clone(), format!("{given}this launches {shape}"));
            finding = through_callers(finding, launch);
        }
        // Few programs mean to take data of one or two elements.
        let is_degenerate = |&it: &Variable| {
            let unknown = &self.binding.unknowns[it];
            unknown.is_parsed()
                && unknown.role == Role::Size
                && unknown.is_number()
                && execution.assignment[it.index()] <= DEGENERATE_SIZE
                && self.binding.is_used(self.kernel, execution, it)
        };
        if shown.variables.iter().any(is_degenerate) {
            finding.severity = finding.severity.min(Severity::Info);
        }
        let unsigned = |axes: [i64; 3]| axes.map(i64::unsigned_abs);
        let threads = shown
            .fault
            .threads
            .iter()
            .map(|it| WitnessThread { block: unsigned(it.group), thread: unsigned(it.local) });
        let (grid, block) = (unsigned(execution.grid), unsigned(execution.block));
        Finding {
            witness: Some(Witness { inputs, grid, block, threads: threads.collect() }.into()),
            ..finding
        }
    }

    pub fn quote(&self, event: EventId) -> String {
        self.context.quote(self.trace[event].span)
    }

    /// `thread 5`, or `work-item (5, 1) of work-group 2`.
    pub fn thread(&self, shown: &Shown, which: usize) -> String {
        self.name_of(shown, shown.fault.threads[which])
    }

    pub fn name_of(&self, shown: &Shown, Thread { group, local }: Thread) -> String {
        let (terms, execution) = (self.context.terms(), &shown.execution);

        if self.binding.is_plain_range {
            let global = [0, 1, 2].map(|axis| group[axis] * execution.block[axis] + local[axis]);
            return format!("{} {}", terms.thread, place(global, execution.items));
        }
        let thread = format!("{} {}", terms.thread, place(local, execution.block));
        match shown.fault.threads.iter().all(|it| it.group == [0; 3]) {
            true => thread,
            false => format!("{thread} of {} {}", terms.group, place(group, execution.grid)),
        }
    }

    pub fn different_values(&self, shown: &Shown, conflict: &Conflict) -> String {
        format!(
            "race on `{}`: {} and {} store different values to `{}`",
            self.trace[conflict.region].name,
            self.thread(shown, 0),
            self.thread(shown, 1),
            self.element(conflict.region, conflict.offset)
        )
    }

    /// `tile[3][7]`, for an offset in bytes.
    pub fn element(&self, region: RegionId, offset: i64) -> String {
        let region = &self.trace[region];
        if region.lengths.is_empty() && region.bytes.is_some() {
            return region.name.to_string();
        }
        let mut index = offset.div_euclid(region.element_bytes as i64);
        let mut subscripts = String::new();
        for &length in region.lengths.iter().skip(1).rev().filter(|&&length| length > 0) {
            subscripts = format!("[{}]{subscripts}", index.rem_euclid(length as i64));
            index = index.div_euclid(length as i64);
        }
        format!("{}[{index}]{subscripts}", region.name)
    }
}
