use super::builtins::{Atomic, writes_3d_image};
use super::scalars::HALF;
use crate::{Check, Context};
use gpulint_base::{ClVersion, Finding, Language, Severity, declare_rule};
use gpulint_library::IMAGE_3D_WRITES;
use gpulint_model::Span;

declare_rule! {
    /// A kernel uses an OpenCL extension that no pragma enables.
    ///
    /// Extensions start out disabled. Intel's compiler lets `half` pass without `cl_khr_fp16`, and
    /// AMD's refuses it. Recent compilers no longer ask for the pragmas of 64-bit atomics and of
    /// writes to 3D images, so those are warnings only where the program is built as OpenCL C 1.
    ///
    /// ## Example
    ///
    /// ```opencl
    /// kernel void halve(global half *values) {
    ///     values[get_global_id(0)] /= 2;
    /// }
    /// ```
    ///
    /// ## Remedy
    ///
    /// Enable the extension before its first use.
    ///
    /// ```opencl
    /// #pragma OPENCL EXTENSION cl_khr_fp16 : enable
    ///
    /// kernel void halve(global half *values) {
    ///     values[get_global_id(0)] /= 2;
    /// }
    /// ```
    const RULE = ("extension-pragma-missing", "portability", Warning);
}

pub const CHECK: Check = Check { rules: &[RULE], run };

fn run(context: &Context, findings: &mut Vec<Finding>) {
    if !context.is(Language::OpenCl) || context.is_fragment() {
        return;
    }
    let mut uses = uses(context);
    uses.retain(|&(extension, span, _)| {
        context.extension_state(extension, span.start) != Some(true)
    });
    uses.sort_unstable();
    uses.dedup_by_key(|&mut (extension, ..)| extension);
    for (extension, span, name) in uses {
        // With no target, a pragma under the extension's own macro may have been passed over.
        if context.audience.targets.is_empty() && context.skipped_a_test_of(extension) {
            continue;
        }
        findings.extend(context.on_each_device(|target| {
            if target.is_some_and(|target| target.lacks(extension)) {
                return None;
            }
            let is_required =
                extension == HALF.extension || context.is_built_below(ClVersion::V2_0, target);
            let severity = if is_required { Severity::Warning } else { Severity::Info };
            let message = format!("`{name}` is used without the pragma that enables `{extension}`");
            let finding = context.finding(&RULE, span, message).with_severity(severity);
            Some(context.with_pragma_fix(finding, extension, span.start, false))
        }));
    }
}

/// Each as the extension, the place, and the name that needs it.
fn uses<'a>(context: &Context<'a>) -> Vec<(&'static str, Span, &'a str)> {
    let code: Vec<_> = context.live().on_device().collect();
    let halves = HALF.uses(context, &code);
    let calls = code.iter().flat_map(|body| body.library_calls()).filter_map(|(name, call)| {
        let of_atomic = || Atomic::of(call)?.wide_extension();
        let extension = writes_3d_image(call).then_some(IMAGE_3D_WRITES[0]).or_else(of_atomic)?;
        Some((extension, call.name_span, name))
    });
    halves.iter().map(|usage| (HALF.extension, usage.span(), HALF.name)).chain(calls).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::devices::{built_as, device};
    use crate::testing::opencl;

    #[test]
    fn half_needs_its_pragma_unless_it_is_only_stored() {
        let fixed = opencl("kernel void k(global half *p) { «half» h = 1; *p = h; }").fix(&RULE);
        assert!(fixed.starts_with("#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n"));
        opencl("kernel void k(global half *p) { vstore_half(1.0f, 0, p); }").check(&RULE);
    }

    #[test]
    fn a_guarded_pragma_counts_and_none_helps_a_target_without_the_extension() {
        let kernel = "kernel void k() { half h; }";
        let pragma = "#ifdef cl_khr_fp16\n#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n#endif";
        opencl(&format!("{pragma}\n{kernel}")).check(&RULE);
        opencl(kernel).with_target(device("t", &[])).check(&RULE);
    }

    #[test]
    fn wide_atomics_are_a_warning_under_opencl_1() {
        let code =
            "kernel void k(global long *p, global int *q) { atom_inc(q); «atom_max»(p, 1); }";
        let findings = built_as(ClVersion::V1_2, code).check(&RULE);
        assert!(findings[0].message.contains("cl_khr_int64_extended_atomics"));
        assert_eq!(findings[0].severity, Severity::Warning);
        assert_eq!(opencl(code).check(&RULE)[0].severity, Severity::Info);
    }
}
