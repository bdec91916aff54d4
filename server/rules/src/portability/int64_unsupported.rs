use super::scalars::LONG;
use crate::{Check, Context};
use gpulint_base::{Finding, Language, declare_rule};

declare_rule! {
    /// A kernel uses `long` or `ulong` on a target that has no 64-bit integers.
    ///
    /// They are optional in OpenCL's embedded profile. A desktop compiler accepts the program, and
    /// the build fails only on the board.
    ///
    /// ## Example
    ///
    /// ```opencl --target embedded-1.1
    /// kernel void gather(global const long *picks, global const float *in, global float *out) {
    ///     out[get_global_id(0)] = in[picks[get_global_id(0)]];
    /// }
    /// ```
    ///
    /// ## Remedy
    ///
    /// Use `int` or `uint`, in the host program too, or choose the type under
    /// `#if defined(cles_khr_int64) || !defined(__EMBEDDED_PROFILE__)`.
    ///
    /// ```opencl --target embedded-1.1
    /// kernel void gather(global const int *picks, global const float *in, global float *out) {
    ///     out[get_global_id(0)] = in[picks[get_global_id(0)]];
    /// }
    /// ```
    const RULE = ("int64-unsupported", "portability", Error) rejected by OwnCompiler;
}

pub const CHECK: Check = Check { rules: &[RULE], run };

fn run(context: &Context, findings: &mut Vec<Finding>) {
    if context.is(Language::OpenCl) {
        LONG.report(context, &RULE, findings);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::devices::device;
    use crate::testing::{Snippet, opencl};

    fn embedded(marked: &str) -> Snippet {
        opencl(marked).with_target(device("small", &[]))
    }

    #[test]
    fn every_spelling_counts_and_size_t_does_not() {
        let code = "kernel void k(global «ulong2» *p) { unsigned long x = (size_t)1; }";
        assert_eq!(
            embedded(code).fix(&RULE),
            "kernel void k(global uint2 *p) { unsigned int x = (size_t)1; }"
        );
        embedded("kernel void k(global int *p) { size_t i = get_global_id(0); p[i] = 0; }")
            .check(&RULE);
    }
}
