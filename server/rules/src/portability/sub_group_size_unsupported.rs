use crate::{Check, Context};
use gpulint_base::{Finding, declare_rule};

declare_rule! {
    /// A kernel requires a sub-group size that a target does not have.
    ///
    /// NVIDIA has 32 lanes, AMD 64 or 32, and Intel a choice that depends on the part. A SYCL
    /// kernel that requires another size throws when it is submitted. An OpenCL one does not build,
    /// or runs with a size that it was not written for.
    ///
    /// ## Example
    ///
    /// ```opencl --target intel-pvc
    /// __attribute__((intel_reqd_sub_group_size(8)))
    /// kernel void total(global int *values) {
    ///     values[get_global_id(0)] = sub_group_reduce_add(values[get_global_id(0)]);
    /// }
    /// ```
    ///
    /// ## Remedy
    ///
    /// Require a size that the target has, or write the kernel for any size.
    ///
    /// ```opencl --target intel-pvc
    /// __attribute__((intel_reqd_sub_group_size(16)))
    /// kernel void total(global int *values) {
    ///     values[get_global_id(0)] = sub_group_reduce_add(values[get_global_id(0)]);
    /// }
    /// ```
    const RULE = ("sub-group-size-unsupported", "portability", Error);
}

pub const CHECK: Check = Check { rules: &[RULE], run };

fn run(context: &Context, findings: &mut Vec<Finding>) {
    if context.audience.targets.is_empty()
        || context.has_flag("wavefrontsize64")
        || context.live().names_any(gpulint_library::queries::SUB_GROUP_SIZES)
    {
        return;
    }
    for body in context.live().kernels() {
        let mut attributes = body.function.attributes.iter();
        let Some(attribute) = attributes.find(|it| it.name.ends_with("reqd_sub_group_size")) else {
            continue;
        };
        let [Some(lanes)] = attribute.arguments[..] else { continue };
        findings.extend(context.on_each_device(|target| {
            let sizes = &target?.sub_group_sizes;
            if sizes.is_empty() || sizes.iter().any(|&size| i128::from(size) == lanes) {
                return None;
            }
            let sizes = sizes.iter().map(u32::to_string).collect::<Vec<_>>().join(" or ");
            let message = format!(
                "the kernel requires a sub-group size of {lanes}, but on {{targets}} it is {sizes}"
            );
            let help = format!(
                "require {sizes} there, or drop the attribute and ask the sub-group for its size"
            );
            Some(context.finding_in(&RULE, body.id, attribute.span, message).with_help(help))
        }));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::devices::device;
    use crate::testing::sycl;
    use gpulint_base::Target;

    fn check(before: &str, attribute: &str) {
        let code = format!(
            "template <int N> void run(sycl::queue q) {{ {before}
                q.parallel_for(sycl::nd_range<1>(64, 64), [=](sycl::nd_item<1>) {attribute} {{}});
            }}
            template void run<32>(sycl::queue);"
        );
        sycl(&code)
            .with_target(Target { sub_group_sizes: vec![64], ..device("t", &[]) })
            .check(&RULE);
    }

    #[test]
    fn the_size_must_be_one_of_the_targets() {
        check("", "«[[sycl::reqd_sub_group_size(N)]]»");
        check("", "[[intel::reqd_sub_group_size(2 * N)]]");
    }

    #[test]
    fn a_program_that_asks_the_device_is_trusted() {
        let query = "auto sizes = q.get_device().get_info<sycl::info::device::sub_group_sizes>();";
        check(query, "[[sycl::reqd_sub_group_size(N)]]");
    }
}
