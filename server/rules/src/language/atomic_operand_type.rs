use crate::names::matches_any;
use crate::{Check, Context};
use gpulint_base::{Finding, Fix, Language, Safety, declare_rule};
use gpulint_model::{Call, FloatType, Type};

declare_rule! {
    /// An atomic function is given a type that it does not exist for.
    ///
    /// OpenCL's `atomic_add` and its kin are for 32-bit integers. Given a `long`, clang only warns,
    /// and updates half of the value. Floating-point values can only be exchanged, and in CUDA also
    /// added.
    ///
    /// ## Example
    ///
    /// ```opencl
    /// kernel void total(global const ulong *sizes, global ulong *sum) {
    ///     atomic_add(sum, sizes[get_global_id(0)]);
    /// }
    /// ```
    ///
    /// ## Remedy
    ///
    /// For 64 bits, use `atom_add` and its kin. For floating point, loop on a compare-and-exchange
    /// of the value's bits.
    ///
    /// ```opencl
    /// #pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
    ///
    /// kernel void total(global const ulong *sizes, global ulong *sum) {
    ///     atom_add(sum, sizes[get_global_id(0)]);
    /// }
    /// ```
    const RULE = ("atomic-operand-type", "language", Error);
}

pub const CHECK: Check = Check { rules: &[RULE], run };

const LOOP_HELP: &str = "loop on a compare-and-exchange of the value's bits";

fn run(context: &Context, findings: &mut Vec<Finding>) {
    let check = match context.unit.language {
        Language::OpenCl if !context.is_fragment() => check_opencl,
        Language::Cuda if !context.may_have_unread_overloads() => check_cuda,
        _ => return,
    };
    for body in context.live().on_device() {
        for (name, call) in body.library_calls().filter(|(_, it)| it.is_atomic()) {
            let Some(ty) = call.arguments.first().and_then(|it| it.ty.pointee()) else { continue };
            findings
                .extend(check(context, name, call, ty).map(|it| context.with_origin(it, body.id)));
        }
    }
}

fn missing(context: &Context, name: &str, call: &Call, ty: &Type) -> Finding {
    let message = format!("there is no `{name}` for `{}`", context.model.type_name(ty));
    context.finding(&RULE, call.name_span, message).with_help(LOOP_HELP)
}

fn check_opencl(context: &Context, name: &str, call: &Call, ty: &Type) -> Option<Finding> {
    let (family, operation) = name.split_once('_')?;
    if !matches_any("add sub xchg inc dec cmpxchg min max and or xor", operation) {
        return None;
    }
    match ty {
        Type::Float(FloatType::Single) if operation == "xchg" => None,
        Type::Int(int) if int.bits == 64 && family == "atomic" && !int.is_pointer_sized => {
            let message = format!(
                "`{name}` is a 32-bit atomic, but `{}` has 64 bits",
                context.model.type_name(ty)
            );
            let wide = format!("atom_{operation}");
            let written = context.source.spelling(call.name_span);
            let fix =
                written.map(|it| Fix::new(format!("Use `{wide}`"), Safety::Unsafe, it, &wide));
            let help = format!("use `{wide}`, and enable the `cl_khr_int64` atomics");
            Some(context.finding(&RULE, call.name_span, message).with_help(help).with_fix(fix))
        }
        Type::Int(int) if int.bits >= 32 => None,
        Type::Int(_) | Type::Float(_) => Some(missing(context, name, call, ty)),
        _ => None,
    }
}

fn check_cuda(context: &Context, name: &str, call: &Call, ty: &Type) -> Option<Finding> {
    let operation = name.strip_prefix("atomic")?.split('_').next()?;
    let lacking = match ty {
        Type::Float(FloatType::Single) => "Sub Min Max And Or Xor Inc Dec CAS",
        Type::Float(FloatType::Double) => "Sub Min Max And Or Xor Inc Dec CAS Exch",
        Type::Int(int) if int.bits == 64 && int.is_signed => "Add Sub Inc Dec CAS Exch",
        Type::Int(int) if int.bits < 32 => "Add Sub Min Max And Or Xor Inc Dec Exch",
        _ => return None,
    };
    let finding = matches_any(lacking, operation).then(|| missing(context, name, call, ty))?;
    Some(match ty.as_int().is_some_and(|int| int.bits == 64) {
        true => finding.with_help("cast the pointer to `unsigned long long *`"),
        false => finding,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::devices::cuda_program;
    use crate::testing::opencl;

    #[test]
    fn opencl_has_them_for_32_bit_integers() {
        let code = "kernel void k(global ulong *l, global float *f) {
            «atomic_add»(l, 1); atom_add(l, 1); «atomic_max»(&f[1], 1.0f); atomic_xchg(f, 1.0f);
            atomic_cmpxchg((global int *)f, 0, 1); }";
        assert!(opencl(code).fix(&RULE).contains("atom_add(l, 1); atom_add"));
    }

    #[test]
    fn cuda_has_its_own_list_which_a_program_may_add_to() {
        let body = "float *f = 0; atomicAdd(f, 1.0f); «atomicMax»(f, 1.0f); «atomicAdd»((long long *)p, 1);";
        cuda_program("", body, "").check(&RULE);
        let body = "atomicMax((float *)p, 1.0f);";
        cuda_program("__device__ float atomicMax(float *, float);", body, "").check(&RULE);
        cuda_program("#include <ATen/cuda/Atomic.cuh>", body, "").check(&RULE);
    }
}
