use super::limits::{grouped, over_limit};
use crate::{Check, Context};
use gpulint_base::{Finding, Language, RejectedBy, declare_rule, limit};
use gpulint_model::{Function, Type};

declare_rule! {
    /// A kernel's arguments take more bytes than a target allows.
    ///
    /// Arguments are passed in a small block of memory: 4 KiB on older NVIDIA GPUs, 2 KiB on
    /// Intel's, and as little as 256 bytes in OpenCL's embedded profile. What a SYCL kernel
    /// captures counts too.
    ///
    /// ## Example
    ///
    /// ```cuda
    /// struct Table { float values[16384]; };
    ///
    /// __global__ void look_up(Table table, float *out) {
    ///     out[threadIdx.x] = table.values[threadIdx.x];
    /// }
    /// ```
    ///
    /// ## Remedy
    ///
    /// Copy the large object to device memory, and pass a pointer.
    ///
    /// ```cuda
    /// struct Table { float values[16384]; };
    ///
    /// __global__ void look_up(const Table *table, float *out) {
    ///     out[threadIdx.x] = table->values[threadIdx.x];
    /// }
    /// ```
    const RULE = ("parameters-over-limit", "portability", Error);
}

pub const CHECK: Check = Check { rules: &[RULE], run };

fn run(context: &Context, findings: &mut Vec<Finding>) {
    for kernel in context.live().kernels() {
        let sizes = passed_types(context, kernel.function).into_iter().filter_map(|ty| match ty {
            // An OpenCL device may have 32-bit addresses.
            Type::Pointer(..) if context.is(Language::OpenCl) => Some(4),
            Type::Reference(_) if context.is(Language::Cuda) => Some(8),
            ty => context.model.size_of(&ty),
        });
        let total = sizes.fold(0, u64::saturating_add);
        findings.extend(over_limit(context, limit::PARAMETER_BYTES, total, |excess| {
            let name = context.model.function_name(kernel.id);
            let message =
                format!("the arguments of `{name}` take {} bytes, {excess}", grouped(total));
            let finding = context.finding_in(&RULE, kernel.id, kernel.function.name_span, message);
            finding
                .with_rejection(context.is(Language::Cuda).then_some(RejectedBy::OwnCompiler))
                .with_help("put the large ones in device memory, and pass pointers")
        }));
    }
}

fn passed_types(context: &Context, kernel: &Function) -> Vec<Type> {
    let model = context.model;
    match (kernel.closure, kernel.record) {
        (Some(closure), _) => {
            let captured = model[closure].captures.iter().filter(|it| !it.is_by_reference);
            captured.map(|capture| model[capture.variable].ty.clone()).collect()
        }
        (None, Some(functor)) if context.is(Language::Sycl) => {
            model[functor].fields.iter().map(|field| field.ty.clone()).collect()
        }
        _ => kernel.parameters.iter().map(|&id| model[id].ty.clone()).collect(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::devices::limited;
    use crate::testing::{cuda, sycl};

    #[test]
    fn objects_count_by_value_and_not_by_address() {
        cuda(
            "struct T { char a[40000]; };
            __global__ void «a»(T t) {}
            __global__ void b(T *t, T &u) {}",
        )
        .check(&RULE);
    }

    #[test]
    fn captures_count() {
        let code = "void run(sycl::queue q, int *p) {
            std::array<int, 600> table;
            q.single_task(«[=]» { *p = table[*p]; });
        }";
        sycl(code).with_target(limited(&[(limit::PARAMETER_BYTES, 2048)])).check(&RULE);
    }
}
