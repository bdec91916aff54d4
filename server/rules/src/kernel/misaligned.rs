use super::traced::Traced;
use gpulint_base::{Finding, declare_rule};
use gpulint_flow::kernel::Shown;

declare_rule! {
    /// A pointer is cast to a wider type, and used at an address that the type does not allow.
    ///
    /// A `float4` must be aligned to 16 bytes, and a `double` to 8. NVIDIA's GPUs stop the kernel
    /// with "misaligned address". Others may round the address down, and use the wrong data.
    ///
    /// ## Example
    ///
    /// ```cuda
    /// __global__ void pairs(const float *values, float2 *out) {
    ///     out[threadIdx.x] = *(const float2 *)(values + threadIdx.x);
    /// }
    /// ```
    ///
    /// ## Remedy
    ///
    /// Keep the offset a multiple of the vector's size, or read the elements one by one. OpenCL's
    /// `vloadN` needs only the alignment of one element.
    ///
    /// ```cuda
    /// __global__ void pairs(const float *values, float2 *out) {
    ///     out[threadIdx.x] = make_float2(values[threadIdx.x], values[threadIdx.x + 1]);
    /// }
    /// ```
    pub const MISALIGNED_ACCESS = ("misaligned-access", "memory", Warning);
}

pub fn finding(traced: &Traced, shown: &Shown, offset: i64) -> Option<Finding> {
    let access = traced.access(shown.fault.event)?;
    let message = format!(
        "misaligned: this needs a multiple of {} bytes, and {} is {offset} bytes into `{}`",
        access.alignment,
        traced.thread(shown, 0),
        traced.trace[access.region].name
    );
    let help = "keep the offset a multiple of the type's size, or access the elements one by one";
    Some(traced.finding(&MISALIGNED_ACCESS, shown.fault.event, message).with_help(help))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{cuda, opencl};

    fn check(body: &str) {
        cuda(&format!(
            "__global__ void k(float *p, float4 v, int n) {{ int t = threadIdx.x; {body} }}"
        ))
        .check(&MISALIGNED_ACCESS);
    }

    #[test]
    fn threads_have_to_step_by_whole_vectors() {
        check("«*(float4 *)(p + 3 * t)» = v;");
        check("__shared__ float s[64][33]; v = «*(float4 *)&s[t][0]»;");
        check("*(float4 *)(p + 4 * t + 1) = v;");
        check("if (t % 4 == 0) *(float4 *)(p + t) = v;");
        check("if (t % n == 0) *(float4 *)(p + t) = v;");
        check("*(float3 *)(p + t) = make_float3(0, 0, 0);");
        opencl("__kernel void k(__global float *p) { int t = get_global_id(0); «*(__global float3 *)(p + 3 * t)» = vload3(t, p); }").check(&MISALIGNED_ACCESS);
    }

    #[test]
    fn each_block_s_row_has_to_start_at_a_whole_vector() {
        let check = |access: &str, stride: &str| {
            cuda(&format!(
                "__global__ void k(float *p, float4 v, int n) {{ float4 *row = (float4 *)(p + blockIdx.x * n); {access} = v; }}
                void run(float *p, float4 v, int n) {{ k<<<8, 64>>>(p, v, {stride}); }}"
            ))
            .check(&MISALIGNED_ACCESS)
        };
        check("«row[threadIdx.x]»", "1022");
        check("row[threadIdx.x]", "1024");
        check("row[threadIdx.x]", "n");
    }

    #[test]
    fn dynamic_shared_memory_starts_aligned() {
        check("extern __shared__ char s[]; «((double *)(s + 4))[t]» = 0;");
        check("extern __shared__ char s[]; ((double *)(s + 8))[t] = 0;");
    }
}
