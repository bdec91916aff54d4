use crate::{Check, Context};
use gpulint_base::{Finding, Language, declare_rule};

declare_rule! {
    /// A CUDA launch has a grid or a block with a size of zero.
    ///
    /// It fails as an invalid configuration, and nothing runs. The usual causes are a division that
    /// rounds down, and a `dim3` with 0 for an axis that is not used.
    ///
    /// ## Example
    ///
    /// ```cuda
    /// __global__ void fill(int *values, int n) {
    ///     int i = blockIdx.x * blockDim.x + threadIdx.x;
    ///     if (i < n) values[i] = 1;
    /// }
    ///
    /// void run(int *values) {
    ///     fill<<<100 / 256, 256>>>(values, 100);
    /// }
    /// ```
    ///
    /// ## Remedy
    ///
    /// Round the number of blocks up, and give unused axes the size 1.
    ///
    /// ```cuda
    /// __global__ void fill(int *values, int n) {
    ///     int i = blockIdx.x * blockDim.x + threadIdx.x;
    ///     if (i < n) values[i] = 1;
    /// }
    ///
    /// void run(int *values) {
    ///     fill<<<(100 + 255) / 256, 256>>>(values, 100);
    /// }
    /// ```
    const RULE = ("empty-launch", "host", Error);
}

pub const CHECK: Check = Check { rules: &[RULE], run };

fn run(context: &Context, findings: &mut Vec<Finding>) {
    for launch in context.live().launches().filter(|_| context.is(Language::Cuda)) {
        for (name, size) in [("grid", launch.groups), ("block", launch.group_size)] {
            let Some(size) = size else { continue };
            let Some(axis) = size.axes.iter().position(|&axis| axis == Some(0)) else { continue };
            let message = format!(
                "this {name} has a size of zero along {}, so the launch fails",
                ["x", "y", "z"][axis]
            );
            let help = "round a division up, and give an unused axis the size 1";
            findings
                .push(context.finding_in(&RULE, launch.host, size.span, message).with_help(help));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::devices::cuda_program;

    #[test]
    fn a_zero_on_any_axis_counts_unless_the_launch_is_skipped() {
        let host = "int blocks = 100 / 256; k<<<«blocks», 256>>>(p); k<<<n, «dim3(8, 8, 0)»>>>(p);
            if (blocks > 0) k<<<blocks, 256>>>(p);
            int asked = 0; choose(&asked); k<<<asked, 1>>>(p);";
        cuda_program("", "", host).check(&RULE);
    }
}
