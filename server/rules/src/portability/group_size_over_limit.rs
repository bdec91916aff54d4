use super::grid_and_block_swapped;
use super::limits::{attribute_extent, axis_name, grouped, least_total, over_limit};

use crate::{Check, Context};
use gpulint_base::{Finding, Language, declare_rule, limit};
use gpulint_model::{Extent, FunctionId};

declare_rule! {
    /// A block or a work-group has more threads than a target allows.
    ///
    /// The size comes from a launch or from `reqd_work_group_size`. No CUDA device has more than
    /// 1,024 threads a block, or 64 along z, and many other GPUs stop at 256 or 512. The launch
    /// fails, and a program that does not check for errors goes on with stale data.
    ///
    /// ## Example
    ///
    /// ```cuda
    /// __global__ void fill(int *values) {
    ///     values[blockIdx.x * blockDim.x + threadIdx.x] = 1;
    /// }
    ///
    /// void run(int *values) {
    ///     fill<<<1, 4096>>>(values);
    /// }
    /// ```
    ///
    /// ## Remedy
    ///
    /// Use more blocks, each with fewer threads.
    ///
    /// ```cuda
    /// __global__ void fill(int *values) {
    ///     values[blockIdx.x * blockDim.x + threadIdx.x] = 1;
    /// }
    ///
    /// void run(int *values) {
    ///     fill<<<16, 256>>>(values);
    /// }
    /// ```
    const RULE = ("group-size-over-limit", "portability", Error);
}

pub const CHECK: Check = Check { rules: &[RULE], run };

fn run(context: &Context, findings: &mut Vec<Finding>) {
    if context.is(Language::Sycl)
        && context.live().names_any(&["max_work_group_size", "work_group_size"])
    {
        return;
    }
    let required = |kernel: FunctionId| {
        attribute_extent(context, &context.model[kernel], "reqd_work_group_size")
    };
    for kernel in context.live().kernels() {
        findings
            .extend(required(kernel.id).into_iter().flat_map(|it| check(context, kernel.id, &it)));
    }
    for launch in context.live().launches() {
        if let Some(size) = &launch.group_size
            && launch.kernel.and_then(required).is_none()
            && !grid_and_block_swapped::is_swapped(context, launch)
        {
            let found = check(context, launch.host, size).into_iter();
            findings.extend(found.map(|it| context.with_caller(it, launch.caller)));
        }
    }
}

fn check(context: &Context, function: FunctionId, size: &Extent) -> Vec<Finding> {
    let (thread, group) = (context.terms().thread, context.terms().group);
    let report = |name, count, along: &str| {
        over_limit(context, name, count, |excess| {
            let message = format!("this {group} has {} {thread}s{along}, {excess}", grouped(count));
            let help = format!("use more {group}s, each with fewer {thread}s");
            context.finding_in(&RULE, function, size.span, message).with_help(help)
        })
    };
    let in_all = report(limit::GROUP_SIZE, least_total(size), "");
    if !in_all.is_empty() {
        return in_all;
    }
    let along = |axis: usize| {
        let direction = format!(" along {}", axis_name(context, axis));
        report(limit::GROUP_SIZE_BY_AXIS[axis], size.axes[axis].unwrap_or(1), &direction)
    };
    (0..3).flat_map(along).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::devices::{cuda_program, limited};
    use crate::testing::{cuda, opencl, sycl};

    #[test]
    fn the_limits_of_cuda_need_no_target() {
        let host = "dim3 block(64, 32); k<<<n, «block»>>>(p); k<<<1, «dim3(n, 1, 128)»>>>(p);
            k<<<1, 1024>>>(p); k<<<1, n>>>(p);";
        let findings = cuda_program("", "", host).check(&RULE);
        assert_eq!(findings[0].message, "this block has 2,048 threads, over CUDA's limit of 1,024");
    }

    #[test]
    fn a_size_may_be_filled_in_field_by_field() {
        let host = "dim3 b; b.x = 64; b.y = 64; int rows = n / b.y; k<<<rows, «b»>>>(p);
            b.y = 4; k<<<1, b>>>(p);
            b.y = 64; if (n) b.x = 1; k<<<1, b>>>(p);";
        cuda_program("", "", host).check(&RULE);
    }

    #[test]
    fn a_launch_that_a_constant_rules_out_is_clean() {
        let host = "const int all = 4096; if (all <= 1024) k<<<1, all>>>(p);
            if (all > 1024) return; k<<<1, all>>>(p);";
        cuda_program("", "", host).check(&RULE);
    }

    #[test]
    fn a_wrapper_gets_its_size_from_its_callers() {
        let check = |wrapper: &str, call: &str| {
            cuda(&format!(
                "__global__ void k() {{}} void start(int n) {{ {wrapper} }} void run() {{ {call} }}"
            ))
            .check(&RULE)
        };
        let findings = check("k<<<1, «2 * n»>>>();", "start(64); start(1024);");
        assert_eq!(findings[0].related.last().unwrap().location.text(), "start(1024)");
        check("if (n > 512) return; k<<<1, 2 * n>>>();", "start(1024);");
        check("n = min(n, 512); k<<<1, 2 * n>>>();", "start(1024);");
        check("k<<<1, 2 * n>>>();", "if (false) start(1024);");
    }

    #[test]
    fn attributes_and_nd_ranges_meet_the_target() {
        let target = || limited(&[(limit::GROUP_SIZE, 256)]);
        let code = "kernel «__attribute__((reqd_work_group_size(32, 16, 1)))» void k() {}";
        opencl(code).with_target(target()).check(&RULE);
        let code = "void run(sycl::queue q) {
            q.parallel_for(sycl::nd_range<2>({64, 64}, «{32, 32}»), [=](sycl::nd_item<2>) {});
        }";
        sycl(code).with_target(target()).check(&RULE);
    }
}
