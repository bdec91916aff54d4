use super::traced::Traced;
use gpulint_base::{Finding, declare_rule};
use gpulint_flow::kernel::Shown;
use gpulint_flow::trace::{EventId, RegionId};

declare_rule! {
    /// A reduction's result leaves some of its values out.
    ///
    /// A tree reduction that halves its stride needs a power of two to start from. When a stride
    /// such as 3 is halved to 1, the partial result at index 2 is never added.
    ///
    /// A sum by `__shfl_down_sync` is complete only in the warp's first lane. The other lanes hold
    /// parts of it, so they must neither store it nor compute their results from it.
    ///
    /// ## Example
    ///
    /// ```cuda
    /// __global__ void sum(const float *in, float *out) {
    ///     __shared__ float part[256];
    ///     int t = threadIdx.x;
    ///     part[t] = in[t];
    ///     __syncthreads();
    ///     for (int stride = blockDim.x / 2; stride > 0; stride /= 2) {
    ///         if (t < stride) part[t] += part[t + stride];
    ///         __syncthreads();
    ///     }
    ///     if (t == 0) *out = part[0];
    /// }
    /// void run(const float *in, float *out) { sum<<<1, 192>>>(in, out); }
    /// ```
    ///
    /// ## Remedy
    ///
    /// Start from a power of two, and test that the other element exists.
    ///
    /// ```cuda
    /// __global__ void sum(const float *in, float *out) {
    ///     __shared__ float part[256];
    ///     int t = threadIdx.x;
    ///     part[t] = in[t];
    ///     __syncthreads();
    ///     for (int stride = 128; stride > 0; stride /= 2) {
    ///         if (t < stride && t + stride < blockDim.x) part[t] += part[t + stride];
    ///         __syncthreads();
    ///     }
    ///     if (t == 0) *out = part[0];
    /// }
    /// void run(const float *in, float *out) { sum<<<1, 192>>>(in, out); }
    /// ```
    pub const INCOMPLETE_REDUCTION = ("incomplete-reduction", "synchronization", Warning);
}

pub fn odd_stride(traced: &Traced, shown: &Shown, region: RegionId, stride: i64) -> Finding {
    let message = format!(
        "this reduction over `{}` drops a partial result: its stride goes from {stride} to {}, which leaves out the one at index {}",
        traced.trace[region].name,
        stride / 2,
        stride - 1
    );
    traced.finding(&INCOMPLETE_REDUCTION, shown.fault.event, message).with_help(
        "start from a stride that is a power of two, and test that the other element exists",
    )
}

pub fn partial_sum(traced: &Traced, shown: &Shown, shuffle: EventId) -> Finding {
    let message = format!(
        "only the first lane of a warp has the whole sum, and {} uses its partial sum here",
        traced.name_of(shown, shown.fault.threads[0])
    );
    traced
        .finding(&INCOMPLETE_REDUCTION, shown.fault.event, message)
        .with_related(
            traced.context.locate(traced.trace[shuffle].span),
            "this moves values only towards the first lane",
        )
        .with_help(
            "let only the first lane use it, or sum with `__shfl_xor_sync`, which gives it to all",
        )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::cuda;

    fn check_tree(stride: &str, step: &str, after: &str, block: &str) {
        cuda(&format!(
            "__global__ void k(const float *p, float *o) {{ __shared__ float s[1024]; int t = threadIdx.x;
                s[t] = p[t]; __syncthreads();
                for (int d = {stride}; d > 0; d >>= 1) {{ {step} __syncthreads(); }}
                if (t == 0) {{ {after} *o = s[0]; }} }}
            void run(float *p, float *o, int n) {{ k<<<1, {block}>>>(p, o); }}"
        ))
        .check(&INCOMPLETE_REDUCTION);
    }

    #[test]
    fn a_halved_stride_has_to_be_a_power_of_two() {
        let (half, sum) = ("blockDim.x / 2", "if (t < d) s[t] += s[t + d];");
        check_tree(half, "if (t < d) s[t] += «s[t + d]»;", "", "192");
        check_tree("50", "if (t < d) s[t] = fmaxf(s[t], «s[t + d]»);", "", "100");
        check_tree(half, sum, "", "256");
        check_tree(half, sum, "", "n");
        check_tree("128", "if (t < d && t + d < blockDim.x) s[t] += s[t + d];", "", "192");
    }

    #[test]
    fn the_odd_result_may_be_picked_up_elsewhere() {
        let (half, sum) = ("blockDim.x / 2", "if (t < d) s[t] += s[t + d];");
        check_tree(half, sum, "o[1] = s[2];", "192");
        let mended =
            format!("{sum} __syncthreads(); if (t == 0 && d > 1 && (d & 1)) s[0] += s[d - 1];");
        check_tree(half, &mended, "", "192");
    }

    #[test]
    fn only_the_first_lane_has_the_sum_of_downward_shuffles() {
        let check = |shuffle: &str, usage: &str| {
            cuda(&format!(
                "__global__ void k(float *p, float *o) {{ int t = threadIdx.x; float own = p[t], v = own;
                    for (int d = 16; d; d /= 2) v += {shuffle}(~0u, v, d); {usage} }}"
            ))
            .check(&INCOMPLETE_REDUCTION)
        };
        check("__shfl_down_sync", "«p[t]» = own / v;");
        check("__shfl_down_sync", "«atomicAdd(o, v)»;");
        check("__shfl_xor_sync", "p[t] = own / v;");
        check("__shfl_down_sync", "p[t] = own / __shfl_sync(~0u, v, 0);");
        check("__shfl_down_sync", "if (t % 32 == 0) atomicAdd(o, v);");
        check("__shfl_down_sync", "atomicAdd(o, t % 32 ? 0.0f : v);");
        check(
            "__shfl_down_sync",
            "__shared__ float s[1024]; s[t] = v; __syncthreads(); p[t] = s[0];",
        );
    }
}
