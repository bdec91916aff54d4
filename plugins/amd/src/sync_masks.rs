use crate::report_on;
use gpulint_sdk::{BuildTarget, declare_rule, find};

declare_rule! {
    /// A warp function is given a mask of 32 bits, which HIP refuses.
    ///
    /// HIP's `_sync` functions assert that the mask's type has 64 bits, also on a GPU whose waves
    /// have 32 lanes. hipify does not widen it.
    ///
    /// ## Example
    ///
    /// ```cuda --target gfx90a
    /// __global__ void rotate(int *data) {
    ///     data[threadIdx.x] = __shfl_down_sync(0xffffffffu, data[threadIdx.x], 1);
    /// }
    /// ```
    ///
    /// ## Remedy
    ///
    /// Give the mask a bit for each lane, in a type of 64 bits.
    ///
    /// ```cuda --target gfx90a
    /// #ifdef __HIPCC__
    /// #define ALL_LANES (~0ull)
    /// #else
    /// #define ALL_LANES (~0u)
    /// #endif
    /// __global__ void rotate(int *data) {
    ///     data[threadIdx.x] = __shfl_down_sync(ALL_LANES, data[threadIdx.x], 1);
    /// }
    /// ```
    pub const RULE = ("sync-mask-not-64-bits", "portability", Error) rejected by OwnCompiler;
}

const CALLS: [&str; 9] = [
    "__shfl_sync",
    "__shfl_up_sync",
    "__shfl_down_sync",
    "__shfl_xor_sync",
    "__ballot_sync",
    "__any_sync",
    "__all_sync",
    "__match_any_sync",
    "__match_all_sync",
];

pub fn check(targets: &[BuildTarget]) {
    for call in find("call", &CALLS).iter().filter(|call| call.is("live")) {
        if call.get("argument").is_some_and(|mask| crate::lane_masks::is_32_bits(&mask)) {
            let message = format!(
                "`{}` needs a mask of 64 bits in HIP, so it does not build for {{targets}}",
                call.name
            );
            let help = "use an `unsigned long long` with a bit for each lane, such as `~0ull`";
            report_on(targets, RULE.finding(call, message).help(help));
        }
    }
}
