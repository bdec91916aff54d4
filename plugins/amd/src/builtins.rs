use crate::targets;
use gpulint_sdk::{BuildTarget, declare_rule, find};

declare_rule! {
    /// An AMD built-in needs instructions that the target does not have.
    ///
    /// CDNA has the MFMA matrix instructions and RDNA 3 has WMMA. A build for any other processor
    /// stops at the call.
    ///
    /// ## Example
    ///
    /// ```opencl --target gfx1100
    /// kernel void step(global float4 *c, float a, float b) {
    ///     size_t i = get_global_id(0);
    ///     c[i] = __builtin_amdgcn_mfma_f32_16x16x4f32(a, b, c[i], 0, 0, 0);
    /// }
    /// ```
    ///
    /// ## Remedy
    ///
    /// Choose the code by the processor's macro.
    ///
    /// ```opencl --target gfx1100
    /// kernel void step(global float4 *c, float a, float b) {
    ///     size_t i = get_global_id(0);
    /// #ifdef __gfx90a__
    ///     c[i] = __builtin_amdgcn_mfma_f32_16x16x4f32(a, b, c[i], 0, 0, 0);
    /// #else
    ///     c[i] += a * b;
    /// #endif
    /// }
    /// ```
    pub const RULE = ("amd-builtin-unsupported", "portability", Error) rejected by OwnCompiler;
}

/// The start of a built-in's name, what has it, and whether a processor's number is among that.
type Requirement = (&'static str, &'static str, fn(u32) -> bool);

/// Source: the features that clang 19 asks of each built-in.
const REQUIREMENTS: [Requirement; 7] = [
    ("mfma_", "CDNA", |it| matches!(it, 0x908 | 0x90a | 0x940..0x1000)),
    ("smfmac_", "CDNA 3 or newer", |it| matches!(it, 0x940..0x1000)),
    ("wmma_", "RDNA 3 or newer", |it| it >= 0x1100),
    ("swmmac_", "RDNA 4 or newer", |it| it >= 0x1200),
    ("permlanex16", "RDNA", |it| it >= 0x1000),
    ("permlane64", "RDNA 3 or newer", |it| it >= 0x1100),
    ("ballot_w32", "waves of 32 lanes", |it| it >= 0x1000),
];

pub fn check(targets: &[BuildTarget]) {
    for call in find("call", &["__builtin_amdgcn_*"]).iter().filter(|call| call.is("live")) {
        let name = call.name.trim_start_matches("__builtin_amdgcn_");
        let Some((_, needs, has)) = REQUIREMENTS.iter().find(|it| name.starts_with(it.0)) else {
            continue;
        };
        for target in targets.iter().filter(|target| !target.sub_group_sizes.is_empty()) {
            if target.architecture.as_deref().and_then(targets::number).is_some_and(|it| !has(it)) {
                RULE.finding(
                    call,
                    format!("`{}` needs {needs}, so it does not build for {{targets}}", call.name),
                )
                .help("choose the code by the processor's macro, such as `__gfx90a__`")
                .target(&target.name)
                .report();
            }
        }
    }
}
