use super::limits::{axis_name, grouped, over_limit};
use crate::{Check, Context};
use gpulint_base::{Finding, declare_rule, limit};
use gpulint_model::{Extent, Launch};

declare_rule! {
    /// A launch has more blocks or work-groups along one axis than a target allows.
    ///
    /// A CUDA grid may have two billion blocks along x, but only 65,535 along y and z. On the same
    /// GPUs this holds for all but the last dimension of a SYCL `nd_range`.
    ///
    /// ## Example
    ///
    /// ```cuda
    /// __global__ void fill(int *values) {
    ///     values[blockIdx.x + blockIdx.y] = 1;
    /// }
    ///
    /// void run(int *values) {
    ///     fill<<<dim3(1, 100000), 1>>>(values);
    /// }
    /// ```
    ///
    /// ## Remedy
    ///
    /// Put the long dimension along x, or let each block loop over several rows.
    ///
    /// ```cuda
    /// __global__ void fill(int *values) {
    ///     values[blockIdx.x + blockIdx.y] = 1;
    /// }
    ///
    /// void run(int *values) {
    ///     fill<<<dim3(100000, 1), 1>>>(values);
    /// }
    /// ```
    pub const RULE = ("grid-size-over-limit", "portability", Error);
}

pub const CHECK: Check = Check { rules: &[RULE], run };

fn run(context: &Context, findings: &mut Vec<Finding>) {
    for launch in context.live().launches() {
        let Some(grid) = grid_of(launch) else { continue };
        for (axis, count) in grid.axes.into_iter().enumerate() {
            let count = count.unwrap_or(1);
            findings.extend(over_limit(context, limit::GRID_SIZE_BY_AXIS[axis], count, |excess| {
                let (group, along) = (context.terms().group, axis_name(context, axis));
                let message =
                    format!("this launch has {} {group}s along {along}, {excess}", grouped(count));
                let help = format!("spread the {group}s over other axes, or give each more work");
                context.finding_in(&RULE, launch.host, grid.span, message).with_help(help)
            }));
        }
    }
}

fn grid_of(launch: &Launch) -> Option<Extent> {
    launch.groups.or_else(|| {
        let (items, size) = (launch.items?, launch.group_size?);
        let axes = [0, 1, 2].map(|axis| items.axes[axis]?.checked_div(size.axes[axis]?));
        Some(Extent { axes, ..items })
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::devices::{cuda_program, limited};
    use crate::testing::sycl;

    #[test]
    fn each_axis_has_its_own_limit() {
        let host =
            "k<<<1 << 20, 1>>>(p); k<<<«dim3(n, 65536)», 1>>>(p); k<<<dim3(1, 1, 65535), 1>>>(p);";
        cuda_program("", "", host).check(&RULE);
    }

    #[test]
    fn the_last_dimension_of_sycl_is_x() {
        let code = "void run(sycl::queue q) {
            q.parallel_for(sycl::nd_range<2>({2, 400}, {2, 2}), [=](sycl::nd_item<2>) {});
            q.parallel_for(sycl::nd_range<2>(«{400, 2}», {2, 2}), [=](sycl::nd_item<2>) {});
        }";
        sycl(code).with_target(limited(&[(limit::GRID_SIZE_BY_AXIS[1], 100)])).check(&RULE);
    }
}
