use super::limits::{grouped, over_limit};
use crate::live::Body;
use crate::{Check, Context};
use gpulint_base::{Finding, Language, RejectedBy, declare_rule, limit};
use gpulint_model::{AddressSpace, Specifiers, Type, Variable};

declare_rule! {
    /// There is more constant data, or there are more constant arguments, than a target allows.
    ///
    /// The `__constant__` variables of a CUDA file share 64 KiB. An OpenCL device limits the
    /// constant data of a kernel, to as little as 1 KiB in the embedded profile, and the number of
    /// its `constant` pointers.
    ///
    /// ## Example
    ///
    /// ```cuda
    /// __constant__ float table[32768];
    ///
    /// __global__ void look_up(float *values) {
    ///     values[threadIdx.x] = table[threadIdx.x];
    /// }
    /// ```
    ///
    /// ## Remedy
    ///
    /// Keep large tables in global memory.
    ///
    /// ```cuda
    /// __device__ float table[32768];
    ///
    /// __global__ void look_up(float *values) {
    ///     values[threadIdx.x] = table[threadIdx.x];
    /// }
    /// ```
    const RULE = ("constant-memory-over-limit", "portability", Error);
}

pub const CHECK: Check = Check { rules: &[RULE], run };

fn run(context: &Context, findings: &mut Vec<Finding>) {
    if context.is(Language::Cuda) && context.audience.is_device {
        let defined = context.model.variables.iter().filter(|variable| {
            variable.space == AddressSpace::Constant
                && !variable.specifiers.contains(Specifiers::EXTERN)
        });
        findings.extend(check_data(context, "the file", defined.collect()));
    } else if context.is(Language::OpenCl) && !context.audience.targets.is_empty() {
        for kernel in context.live().kernels() {
            let used = context.live().variables_used(kernel.id, AddressSpace::Constant);
            findings.extend(check_data(context, &format!("`{}`", kernel.function.name), used));
            findings.extend(check_arguments(context, kernel));
        }
    }
}

fn check_data(context: &Context, owner: &str, variables: Vec<&Variable>) -> Vec<Finding> {
    let sized =
        variables.iter().filter_map(|it| Some((context.model.size_of(&it.ty)?, it.name_span)));
    let mut parts: Vec<_> = sized.collect();
    parts.sort_unstable();
    parts.dedup();
    let Some(&(_, largest)) = parts.last() else { return Vec::new() };
    let total = parts.iter().fold(0, |total: u64, &(bytes, _)| total.saturating_add(bytes));
    over_limit(context, limit::CONSTANT_MEMORY_BYTES, total, |excess| {
        let message =
            format!("{owner} needs {} bytes of constant memory, {excess}", grouped(total));
        context
            .finding(&RULE, largest, message)
            .with_rejection(context.is(Language::Cuda).then_some(RejectedBy::OwnCompiler))
            .with_help("keep the large tables in global memory")
    })
}

fn check_arguments(context: &Context, kernel: &Body) -> Vec<Finding> {
    let types = kernel.function.parameters.iter().map(|&id| &context.model[id].ty);
    let count = types.filter(|ty| matches!(ty, Type::Pointer(_, AddressSpace::Constant))).count();
    over_limit(context, limit::CONSTANT_ARGUMENTS, count as u64, |excess| {
        let message =
            format!("`{}` has {count} `constant` arguments, {excess}", kernel.function.name);
        let finding = context.finding(&RULE, kernel.function.name_span, message);
        finding.with_help("pass some of them as `global const`")
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::devices::limited;
    use crate::testing::{cuda, opencl};

    #[test]
    fn a_cuda_file_has_64_kib_on_any_target() {
        cuda("__constant__ float «a»[16384]; __constant__ int b;").check(&RULE);
        cuda("__constant__ float a[16384]; extern __constant__ int b;").check(&RULE);
    }

    #[test]
    fn an_opencl_kernel_has_the_limits_of_its_target() {
        let target = limited(&[(limit::CONSTANT_MEMORY_BYTES, 8), (limit::CONSTANT_ARGUMENTS, 1)]);
        let code = "constant int «used»[] = {1, 2, 3}, unused[9] = {0};
            kernel void a(global int *p, constant int *q) { *p = used[*q]; }
            kernel void «b»(constant int *p, constant int *q) {}";
        opencl(code).with_target(target).check(&RULE);
    }
}
