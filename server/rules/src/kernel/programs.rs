//! Checks the OpenCL kernels that a host launches, with that host's sizes.

use super::report::Reporter;
use super::{doubts, launches};
use crate::{Context, Outcome};
use gpulint_base::Finding;
use gpulint_flow::kernel::Memo;
use gpulint_flow::launch::{Called, LaunchContext};
use std::cell::LazyCell;

pub fn check(host: &Context, memo: &Memo, launches: &[LaunchContext], outcome: &mut Outcome) {
    if !launches.iter().any(|it| matches!(it.called, Called::Named(_))) {
        return;
    }
    let programs = host.neighbours.programs().analyses;
    let passes =
        programs.iter().flat_map(|it| it.passes.first().map(|pass| Context::new(&it.unit, pass)));
    let contexts: Vec<_> = passes.collect();
    let count = |name: &str| {
        contexts.iter().flat_map(|it| it.model.kernels()).filter(|(_, it)| it.name == name).count()
    };
    for context in &contexts {
        let program = LazyCell::new(|| context.program());
        // A host that overrides a macro's default launches for its own value.
        let mut macros = context.source.expanded_macros().map(|it| &it.name);
        let overridden =
            macros.find(|used| context.unit.possible_macros.iter().any(|it| it == *used));
        for (id, kernel) in context.model.kernels() {
            let own = launches::named(launches, &kernel.name);
            if own.is_empty() || count(&kernel.name) != 1 {
                continue;
            }
            if let Some(name) = overridden {
                let reason = format!(
                    "was not checked with the sizes of this launch, since the host may give `{name}` another value"
                );
                outcome.unchecked.push(doubts::unchecked(
                    context,
                    id,
                    Some(own[0].location.clone()),
                    reason,
                ));
                continue;
            }
            let found = Reporter::new(context, &program, memo, id).report(&own);
            let faults = found.findings.into_iter().filter(|it| it.witness.is_some());
            outcome.findings.extend(faults.map(Finding::in_host_file));
            outcome.unchecked.extend(found.unchecked);
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::{Snippet, opencl};
    use gpulint_base::Language;

    #[test]
    fn a_launch_is_named_as_unchecked_where_the_host_may_override_a_macro() {
        let outcome = |possible_macros: &[&str]| {
            let host = "void run() { cl_kernel k = clCreateKernel(p, \"k\", 0); size_t all = 64, group = 64;
                clEnqueueNDRangeKernel(q, k, 1, 0, &all, &group, 0, 0, 0); }";
            let program = opencl("#ifndef TILE\n#define TILE 32\n#endif\nkernel void k() { local int s[TILE]; s[get_local_id(0)] = 0; }")
                .with_unit(|unit| unit.possible_macros = possible_macros.iter().map(|it| it.to_string()).collect());
            let host = Snippet::new("/project/host.cpp", Language::OpenClHost, host)
                .with_neighbour(&program);
            let outcome = crate::check(&host.analysis(), &host, &Default::default(), &|_| true);
            let overruns = outcome.findings.iter().filter(|it| it.rule == "out-of-bounds").count();
            (overruns, outcome.unchecked.iter().filter(|it| it.reason.contains("`TILE`")).count())
        };
        assert_eq!(outcome(&[]), (1, 0));
        assert_eq!(outcome(&["TILE"]), (0, 1));
    }
}
