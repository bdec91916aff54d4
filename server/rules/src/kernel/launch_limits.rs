//! Launches that fail for sizes which only a launch context shows: computed from an input, or
//! given by a caller. The rules for portability report those whose constants stand at the launch.

use super::traced::{list_inputs, through_callers};
use crate::Context;
use crate::portability::{GRID_SIZE_OVER_LIMIT, GROUP_SIZE_OVER_LIMIT, grouped, is_swapped};
use gpulint_base::{Finding, Language, Severity, Witness};
use gpulint_flow::launch::{LaunchContext, Limit};
use gpulint_flow::limits::{GRID, GROUP_THREADS};

pub fn check(context: &Context, launches: &[LaunchContext], findings: &mut Vec<Finding>) {
    let limits =
        [Limit::GroupSize(GROUP_THREADS), Limit::Groups(1, GRID[1]), Limit::Groups(2, GRID[2])];
    let mut reported = Vec::new();
    // HIP's runtime holds a grid to no such limits.
    let limits = if context.is(Language::Hip) { &limits[..1] } else { &limits[..] };
    for launch in launches.iter().filter(|_| context.is(Language::Cuda)) {
        let excess = limits.iter().find_map(|&limit| Some((limit, launch.excess(limit)?)));
        let Some((limit, excess)) =
            excess.filter(|(limit, _)| !is_reported(context, launch, *limit))
        else {
            continue;
        };
        let (rule, location, what, most, help) = match limit {
            Limit::GroupSize(most) => (
                &GROUP_SIZE_OVER_LIMIT,
                &launch.size_locations[1],
                "threads a block".into(),
                most,
                "keep the block's size fixed and use more blocks; the grid comes first in a launch",
            ),
            Limit::Groups(axis, most) => {
                let what = format!("blocks along {}", ["x", "y", "z"][axis]);
                (
                    &GRID_SIZE_OVER_LIMIT,
                    &launch.size_locations[0],
                    what,
                    most,
                    "put the long dimension along x, or let each block loop over several rows",
                )
            }
        };
        // One size often serves a row of launches.
        let cause = (launch.entry, location.text(), excess.inputs.clone());
        if reported.contains(&cause) {
            continue;
        }
        reported.push(cause);
        let given = if excess.inputs.is_empty() {
            String::new()
        } else {
            format!("with {}, ", list_inputs(&excess.inputs))
        };
        let message = format!(
            "{given}this launch has {} {what}, over {}'s limit of {}",
            grouped(excess.amount),
            context.model.library,
            grouped(most as u64)
        );
        let severity = if excess.is_certain { rule.severity } else { Severity::Warning };
        let finding =
            Finding::new(rule, location.clone(), message).with_severity(severity).with_help(help);
        let finding = through_callers(finding, launch);
        let witness = Witness {
            inputs: excess.inputs,
            grid: excess.grid,
            block: excess.block,
            threads: Vec::new(),
        };
        findings.push(Finding { witness: Some(witness.into()), ..finding });
    }
}

fn is_reported(context: &Context, launch: &LaunchContext, limit: Limit) -> bool {
    let mut written =
        context.model.launches.iter().filter(|it| context.locate(it.span) == launch.location);
    written.any(|it| match limit {
        Limit::GroupSize(most) => {
            is_swapped(context, it)
                || it
                    .group_size
                    .is_some_and(|it| it.axes.iter().flatten().product::<u64>() > most as u64)
        }
        Limit::Groups(axis, most) => it.groups.and_then(|it| it.axes[axis]) > Some(most as u64),
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::cuda;

    fn program(host: &str) -> crate::testing::Snippet {
        cuda(&format!("__global__ void k(float *p) {{}}
            int main(int, char **words) {{ int rows = atoi(words[1]); float *p; cudaMalloc(&p, rows * sizeof(float)); {host} }}"))
    }

    #[test]
    fn a_size_that_nothing_bounds_does_not_fit_the_slow_axes() {
        program("k<<<«dim3(1, rows)», 64>>>(p);").check(&GRID_SIZE_OVER_LIMIT);
        program("k<<<dim3(rows, 1), 64>>>(p);").check(&GRID_SIZE_OVER_LIMIT);
        program("k<<<dim3(1, min(rows, 65535)), 64>>>(p);").check(&GRID_SIZE_OVER_LIMIT);
        program("if (rows > 60000) return 1; k<<<dim3(1, rows), 64>>>(p);")
            .check(&GRID_SIZE_OVER_LIMIT);
    }

    #[test]
    fn a_block_that_grows_with_the_data_passes_the_limit() {
        program("k<<<1, «rows»>>>(p);").check(&GROUP_SIZE_OVER_LIMIT);
        program("int threads = 32; while (threads < rows && threads < 1024) threads *= 2; k<<<1, threads>>>(p);").check(&GROUP_SIZE_OVER_LIMIT);
        program("k<<<1, atoi(words[2])>>>(p);").check(&GROUP_SIZE_OVER_LIMIT);
    }

    #[test]
    fn a_quotient_passes_the_limit_within_a_stated_range() {
        let check = |most: u32, block: &str| {
            cuda(&format!(
                "__global__ void k(int *p) {{}} void go(unsigned a, unsigned b, int *p) {{ k<<<a, {block}>>>(p); }}
                void run(unsigned n) {{ if (n > {most}) throw 1; int *p; cudaMalloc(&p, n * sizeof(int)); go(128, (n + 127) / 128, p); }}"
            ))
            .check(&GROUP_SIZE_OVER_LIMIT)
        };
        check(131_073, "«b»");
        check(131_072, "b");
    }

    #[test]
    fn only_a_test_of_the_size_itself_may_keep_it_within_the_limit() {
        let check = |test: &str, block: &str| {
            cuda(&format!(
                "__global__ void k(float *p) {{}} extern int most;
                void run(at::Tensor x) {{ {test}; int width = x.size(1); k<<<1, {block}>>>(x.data_ptr<float>()); }}"
            ))
            .check(&GROUP_SIZE_OVER_LIMIT)
        };
        check("TORCH_CHECK(x.is_cuda() && x.size(1) <= 8192)", "«width»");
        check("TORCH_CHECK(x.is_cuda() && x.size(1) <= 1024)", "width");
        check("TORCH_CHECK(x.size(1) <= most)", "width");
        check("TORCH_CHECK(is_supported(x.size(1)))", "width");
    }

    #[test]
    fn a_product_of_leading_dimensions_counts_rows() {
        let program = |first: u32, grid: &str| {
            cuda(&format!(
                "__global__ void k() {{}}
                void run(at::Tensor x) {{ int rows = 1; for (int i = {first}; i < x.dim() - 1; ++i) rows *= x.size(i); k<<<{grid}, 32>>>(); }}"
            ))
            .check(&GRID_SIZE_OVER_LIMIT)
        };
        program(0, "«dim3(1, rows)»");
        program(0, "dim3(rows, 1)");
        program(1, "dim3(1, rows)");
    }
}
