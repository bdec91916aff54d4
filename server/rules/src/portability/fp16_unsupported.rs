use super::scalars::HALF;
use crate::{Check, Context};
use gpulint_base::{Finding, Language, declare_rule};
use gpulint_model::{Call, Type};

declare_rule! {
    /// Device code computes with `half` on a target that has no half precision.
    ///
    /// Every OpenCL device can load and store `half` through `vload_half` and `vstore_half`. A
    /// variable of the type, or a direct access to one, needs `cl_khr_fp16`, which some embedded
    /// GPUs lack. NVIDIA's OpenCL computes with `half` after that extension's pragma, but has none
    /// of its functions. A SYCL kernel that uses `sycl::half` needs `aspect::fp16`.
    ///
    /// ## Example
    ///
    /// ```opencl --target embedded-1.1
    /// kernel void widen(global const half *in, global float *out) {
    ///     size_t i = get_global_id(0);
    ///     out[i] = in[i];
    /// }
    /// ```
    ///
    /// ## Remedy
    ///
    /// Keep `half` for storage, and compute in `float`.
    ///
    /// ```opencl --target embedded-1.1
    /// kernel void widen(global const half *in, global float *out) {
    ///     size_t i = get_global_id(0);
    ///     out[i] = vload_half(i, in);
    /// }
    /// ```
    const RULE = ("fp16-unsupported", "portability", Error) rejected by OwnCompiler;
}

pub const CHECK: Check = Check { rules: &[RULE], run };

fn run(context: &Context, findings: &mut Vec<Finding>) {
    // CUDA's `__half` is a class, which every architecture can store and convert.
    if !context.is(Language::Cuda) {
        HALF.report(context, &RULE, findings);
    }
    if context.is(Language::OpenCl) && !context.may_have_unread_overloads() {
        report_functions(context, findings);
    }
}

/// On the targets that have the type and not the extension.
fn report_functions(context: &Context, findings: &mut Vec<Finding>) {
    let without_type = context.targets_lacking(HALF.feature);
    let mut targets = context.targets_lacking(HALF.extension);
    targets.retain(|target| !without_type.contains(target));
    for body in context.live().on_device().filter(|_| !targets.is_empty()) {
        for (expr, call) in body.calls() {
            let Some(name) = call.library_name().filter(|name| is_of_extension(name, call)) else {
                continue;
            };
            let message = format!("{{targets}} has no `{name}` for `half`");
            let finding = context.finding_in(&RULE, body.id, expr.span, message);
            let finding =
                finding.with_help("convert to `float` with a cast, and call that overload");
            findings.push(finding.with_targets(targets.iter().copied()));
        }
    }
}

/// Whether only an overload for `half` fits a call. Beside a `float`, a `half` is converted.
fn is_of_extension(name: &str, call: &Call) -> bool {
    let types = || call.arguments.iter().map(|argument| &argument.ty);
    let is_other_float = |ty: &Type| matches!(ty, Type::Unknown | Type::Float(_)) && !HALF.is(ty);
    let moves_vectors = ["vload", "vstore"]
        .iter()
        .any(|start| name.strip_prefix(start).is_some_and(|lanes| lanes.parse::<u8>().is_ok()));
    if moves_vectors {
        return types().any(|ty| ty.pointee().is_some_and(|it| HALF.is(it)));
    }
    let takes_any = name.starts_with("__") || matches!(name, "printf" | "vec_step");
    name.starts_with("convert_half")
        || name.starts_with("as_half")
        || !takes_any && types().any(|ty| HALF.is(ty)) && !types().any(is_other_float)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::devices::device;
    use crate::testing::{opencl, sycl};

    fn kernel(body: &str) {
        let code = format!("kernel void k(global half *h, global float *f) {{ {body} }}");
        opencl(&code).with_target(device("small", &[])).check(&RULE);
    }

    #[test]
    fn variables_and_direct_accesses_need_the_extension() {
        kernel("«half4» v = 0;");
        kernel("local «half» tile[4];");
        kernel("f[0] = «h[0]»;");
        kernel("«*h» = 1;");
    }

    #[test]
    fn storage_alone_does_not() {
        kernel("f[0] = vload_half(0, &h[1]); vstore_half(f[1], sizeof(half), (global half *)f);");
    }

    #[test]
    fn sycl_kernels_count_and_host_code_does_not() {
        let code = "void run(sycl::queue q, float *p) {
            sycl::half host = 1;
            q.single_task([=] { «sycl::half» h = p[0]; p[1] = h; });
        }";
        let fixed = sycl(code).with_target(device("small", &[])).fix(&RULE);
        assert!(fixed.contains("{ float h = p[0];"));
    }
}
