use super::scalars::HALF;
use crate::{Check, Context};
use gpulint_base::{Finding, Language, declare_rule};

declare_rule! {
    /// Device code computes with `half` on a target that has no half precision.
    ///
    /// Every OpenCL device can load and store `half` through `vload_half` and `vstore_half`. A
    /// variable of the type, or a direct access to one, needs `cl_khr_fp16`, which NVIDIA's OpenCL
    /// and some embedded GPUs lack. A SYCL kernel that uses `sycl::half` needs `aspect::fp16`.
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
    const RULE = ("fp16-unsupported", "portability", Error);
}

pub const CHECK: Check = Check { rules: &[RULE], run };

fn run(context: &Context, findings: &mut Vec<Finding>) {
    // CUDA's `__half` is a class, which every architecture can store and convert.
    if !context.is(Language::Cuda) {
        HALF.report(context, &RULE, findings);
    }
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
