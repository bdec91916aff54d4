//! Work-groups that a runtime refuses, for sizes which only a launch context shows. The rules for
//! portability report, as errors, those whose constants stand at the launch.

use super::traced::{list_inputs, through_callers};
use crate::Context;
use crate::host::signatures::Signatures;
use crate::portability::{
    GROUP_SIZE_MISMATCH, ND_RANGE_NOT_DIVISIBLE, group_size_mismatch, grouped,
};
use gpulint_base::{Finding, Severity};
use gpulint_flow::launch::{Called, LaunchContext};
use gpulint_model::{FunctionId, Model};
use gpulint_syntax::preprocess::Preprocessed;
use std::cell::LazyCell;

pub fn check(context: &Context, launches: &[LaunchContext], findings: &mut Vec<Finding>) {
    let programs = LazyCell::new(|| Signatures::new(context.neighbours.programs()));
    let signatures = || &*programs;
    for launch in launches {
        let found = unequal(context, launch, signatures).or_else(|| partial(launch, signatures));
        findings
            .extend(found.map(|it| through_callers(it, launch).with_severity(Severity::Warning)));
    }
}

/// A warning adds nothing to an error about the same sizes.
pub fn drop_repeated_sizes(findings: &mut Vec<Finding>) {
    let is_of_sizes = |it: &Finding| {
        it.rule == ND_RANGE_NOT_DIVISIBLE.name || it.rule == GROUP_SIZE_MISMATCH.name
    };
    let errors = findings.iter().filter(|it| is_of_sizes(it) && it.severity == Severity::Error);
    let errors: Vec<_> = errors.map(|it| (it.location.file.clone(), it.message.clone())).collect();
    let repeats = |it: &Finding| {
        errors.iter().any(|(file, said)| *file == it.location.file && *said == it.message)
    };
    findings.retain(|it| it.severity == Severity::Error || !repeats(it));
}

fn unequal<'a>(
    context: &Context,
    launch: &LaunchContext,
    signatures: impl Fn() -> &'a Signatures,
) -> Option<Finding> {
    let size = launch.constant_group_size()?;
    let differs = |model: &Model, source: &Preprocessed, kernel: FunctionId| {
        let (message, declared) =
            group_size_mismatch::unequal(size, model.language, &model[kernel])?;
        Some((message, source.locate(declared).in_host_file()))
    };
    let (message, declared) = match &launch.called {
        Called::Kernel(kernel) => differs(context.model, context.source, *kernel)?,
        Called::Transfer => return None,
        Called::Named(name) => {
            let (pass, kernel) = signatures().only_definition(name)?;
            differs(&pass.model, &pass.source, kernel)?
        }
    };
    let finding = Finding::new(&GROUP_SIZE_MISMATCH, launch.size_locations[1].clone(), message);
    Some(group_size_mismatch::with_declaration(finding, declared))
}

fn partial<'a>(launch: &LaunchContext, signatures: impl Fn() -> &'a Signatures) -> Option<Finding> {
    let found = launch.remainder()?;
    if matches!(launch.called, Called::Named(_)) {
        signatures().needs_uniform_groups().then_some(())?;
    }
    let given = match found.inputs.is_empty() {
        true => String::new(),
        false => format!("with {}, ", list_inputs(&found.inputs)),
    };
    let message = format!(
        "{given}the global size {} is not a multiple of the work-group size {}",
        grouped(found.items),
        grouped(found.group_size)
    );
    let finding = Finding::new(&ND_RANGE_NOT_DIVISIBLE, launch.size_locations[0].clone(), message);
    Some(finding.with_help("round it up to whole work-groups, and test the index in the kernel"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{Snippet, opencl, sycl};
    use gpulint_base::{ClVersion, Language};

    fn check(function: &str, before: &str, range: &str) {
        sycl(&format!(
            "{function} {{ sycl::queue q; {before}
                q.parallel_for({range}, [=](sycl::nd_item<1> item) {{}}); }}"
        ))
        .check(&ND_RANGE_NOT_DIVISIBLE);
    }

    #[test]
    fn the_user_may_choose_any_size() {
        let check = |before: &str, range| {
            check(
                "int main(int, char **words)",
                &format!("int n = atoi(words[1]); {before}"),
                range,
            )
        };
        check("", "«sycl::nd_range<1>(n, 64)»");
        check("", "sycl::nd_range<1>((n + 63) / 64 * 64, 64)");
        check("", "sycl::nd_range<1>(n * 128, 64)");
        check("if (n % 64) return 1;", "sycl::nd_range<1>(n, 64)");
    }

    #[test]
    fn a_caller_may_pass_any_size_only_where_it_is_rounded_up() {
        let check = |range| check("void run(size_t n)", "", range);
        check("sycl::nd_range<1>(n, 64)");
        check("sycl::nd_range<1>(n / 4, 64)");
        check("«sycl::nd_range<1>((n + 255) / 256 * 4, 64)»");
    }

    #[test]
    fn a_size_in_floating_point_is_converted() {
        let range = "sycl::nd_range<1>(all, sycl::range<1>(192))";
        check("void run()", "int n = 1000; sycl::range<1> all(ceil(1.0 * n / 192) * 192);", range);
    }

    #[test]
    fn fixed_sizes_may_come_from_a_helper() {
        let plan = "struct Plan { size_t all = 1000, group = 64; }; void run()";
        check(plan, "Plan plan;", "«sycl::nd_range<1>(plan.all, plan.group)»");
        check(plan, "Plan plan; plan.group = 50;", "sycl::nd_range<1>(plan.all, plan.group)");
    }

    #[test]
    fn a_functor_s_group_is_held_to_the_required_size() {
        let check = |group: u32, ranges: &str| {
            let host = format!(
                "struct Plan {{ size_t group = {group}; }};
                void run(cl::Program p, cl::CommandQueue q) {{ Plan plan; cl::KernelFunctor<int> k(p, \"k\"); k({ranges}, 1); }}"
            );
            let program =
                opencl("kernel __attribute__((reqd_work_group_size(64, 1, 1))) void k(int n) {}");
            Snippet::new("/project/host.cpp", Language::OpenClHost, &host)
                .with_neighbour(&program)
                .check(&GROUP_SIZE_MISMATCH);
        };
        check(128, "«cl::EnqueueArgs(q, cl::NDRange(1024), cl::NDRange(plan.group))»");
        check(64, "cl::EnqueueArgs(q, cl::NDRange(1024), cl::NDRange(plan.group))");
    }

    #[test]
    fn opencl_has_partial_groups_from_version_2() {
        let check = |global: &str, version| {
            let host = format!(
                "int main(int, char **words) {{ cl_kernel k = clCreateKernel(p, \"k\", 0);
                size_t all = atoi(words[1]), group = 64;
                clEnqueueNDRangeKernel(q, k, 1, 0, {global}, &group, 0, 0, 0); }}"
            );
            let program =
                opencl("kernel void k() {}").with_unit(|unit| unit.opencl_version = Some(version));
            Snippet::new("/project/host.cpp", Language::OpenClHost, &host)
                .with_neighbour(&program)
                .check(&ND_RANGE_NOT_DIVISIBLE);
        };
        check("«&all»", ClVersion::V1_2);
        check("&all", ClVersion::V2_0);
    }
}
