use super::grid_and_block_swapped;
use super::limits::{attribute_extent, axis_name, grouped, least_total, over_limit_on};
use crate::{Check, Context};
use gpulint_base::{Finding, Language, Target, declare_rule, limit};
use gpulint_library::queries;
use gpulint_model::{Extent, FunctionId};

declare_rule! {
    /// A block or a work-group has more threads than a target allows.
    ///
    /// The size comes from a launch, `clEnqueueNDRangeKernel` or `reqd_work_group_size`. No CUDA
    /// device has more than 1,024 threads a block, or 64 along z, and many other GPUs stop at 256
    /// or 512. The launch fails, and a program that does not check for errors goes on with stale
    /// data.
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
    pub const RULE = ("group-size-over-limit", "portability", Error);
}

pub const CHECK: Check = Check { rules: &[RULE], run };

fn run(context: &Context, findings: &mut Vec<Finding>) {
    if context.is(Language::Sycl) && context.live().names_any(queries::GROUP_SIZE) {
        return;
    }
    let targets: Vec<_> = context.devices().flatten().collect();
    let check = |function, size: &Extent| {
        check(context, size, &targets).into_iter().map(move |it| context.with_origin(it, function))
    };
    let required = |kernel: FunctionId| {
        attribute_extent(context.model.language, &context.model[kernel], "reqd_work_group_size")
    };
    for kernel in context.live().kernels() {
        findings.extend(required(kernel.id).into_iter().flat_map(|it| check(kernel.id, &it)));
    }
    for launch in context.live().launches() {
        if let Some(size) = &launch.group_size
            && launch.kernel.and_then(required).is_none()
            && !grid_and_block_swapped::is_swapped(context, launch)
        {
            let found = check(launch.host, size);
            findings.extend(found.map(|it| context.with_caller(it, launch.caller)));
        }
    }
}

/// A program that asks its device for the limit may keep this launch for those that allow it.
pub fn opencl_group_over_limit(
    context: &Context,
    size: &Extent,
    targets: &[&Target],
) -> Vec<Finding> {
    let found = check(context, size, targets);
    if found.is_empty() || context.live().names_any(queries::GROUP_SIZE) {
        Vec::new()
    } else {
        found
    }
}

fn check(context: &Context, size: &Extent, targets: &[&Target]) -> Vec<Finding> {
    let (thread, group) = (context.terms().thread, context.terms().group);
    let report = |name, count, along: &str| {
        over_limit_on(context, targets, name, count, |excess| {
            let message = format!("this {group} has {} {thread}s{along}, {excess}", grouped(count));
            let help = format!("use more {group}s, each with fewer {thread}s");
            context.finding(&RULE, size.span, message).with_help(help)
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
    use crate::testing::{Snippet, cuda, opencl, sycl};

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

    #[test]
    fn the_local_size_of_an_opencl_launch_meets_the_targets() {
        let target = || limited(&[(limit::GROUP_SIZE, 256)]);
        let check = |before: &str, count: u32, local: &str| {
            let code = format!(
                "void run(cl_command_queue q, cl_kernel k, size_t *all) {{ {before}
                    clEnqueueNDRangeKernel(q, k, {count}, 0, all, {local}, 0, 0, 0); }}"
            );
            let host = Snippet::new("/project/host.cpp", Language::OpenClHost, &code);
            host.with_target(target()).check(&RULE)
        };
        assert_eq!(check("size_t size = 512;", 1, "«&size»")[0].targets, ["small"]);
        check("size_t size[] = {32, 16};", 2, "«size»");
        check("size_t size[2]; size[0] = 32; size[1] = 16;", 2, "«size»");
        check("size_t size[] = {32, 16};", 1, "size");
        check(
            "size_t size = 512; clGetDeviceInfo(0, CL_DEVICE_MAX_WORK_GROUP_SIZE, 8, &size, 0);",
            1,
            "&size",
        );
    }

    #[test]
    fn no_spelling_of_a_false_condition_leaves_a_launch() {
        let dead = ["if (n > 0 && false)", "while (0)", "if (-1 < 1u)", "if (UNSEEN)"];
        for condition in dead {
            cuda_program("", "", &format!("{condition} k<<<1, 4096>>>(p);")).check(&RULE);
        }
        cuda_program("", "", "if (false) [&] { k<<<1, 4096>>>(p); }();").check(&RULE);
        cuda_program("", "", "switch (2) { case 1: break; default: k<<<1, «4096»>>>(p); }")
            .check(&RULE);
        cuda_program("", "", "if (UNSEEN) n++; if (n || false) k<<<1, «4096»>>>(p);").check(&RULE);
    }
}
