use crate::live::Body;
use crate::{Check, Context};
use gpulint_base::{ClVersion, Finding, Language, Target, declare_rule};
use gpulint_library::{Builtin, DEVICE_ENQUEUE, PIPES, SUB_GROUPS, Traits};
use gpulint_model::{ExprKind, Qualifiers, Span, Type};

declare_rule! {
    /// A kernel uses something from a newer OpenCL C than it is built as.
    ///
    /// With no `-cl-std` a driver compiles OpenCL C 1.2, even on a 3.0 device, and reports 2.0's
    /// built-ins as undeclared. Version 3.0 makes most of them optional again. Where neither the
    /// build options nor the target bound the version, this rule says nothing.
    ///
    /// ## Example
    ///
    /// ```opencl --std CL1.2
    /// kernel void peak(global const int *in, global int *out) {
    ///     out[get_group_id(0)] = work_group_reduce_max(in[get_global_id(0)]);
    /// }
    /// ```
    ///
    /// ## Remedy
    ///
    /// Pass `-cl-std` to `clBuildProgram`, or keep a fallback under a test of
    /// `__OPENCL_C_VERSION__`.
    ///
    /// ```opencl --std CL2.0
    /// kernel void peak(global const int *in, global int *out) {
    ///     out[get_group_id(0)] = work_group_reduce_max(in[get_global_id(0)]);
    /// }
    /// ```
    const RULE = ("opencl-version-too-low", "portability", Error) rejected by OwnCompiler;
}

pub const CHECK: Check = Check { rules: &[RULE], run };

struct Need {
    subject: String,
    span: Span,
    since: ClVersion,
    feature: Option<&'static str>,
}

fn run(context: &Context, findings: &mut Vec<Finding>) {
    if !context.is(Language::OpenCl) || context.is_fragment() {
        return;
    }
    for body in context.live().on_device() {
        findings.extend(context.on_each_device(|target| {
            context.newest_version(target)?;
            let mut unmet: Vec<_> = needs(context, body, target)
                .filter_map(|it| Some((context.obstacle(it.since, it.feature, target)?, it)))
                .collect();
            unmet.sort_by_key(|(_, need)| (std::cmp::Reverse(need.since), need.span));
            let mut unmet = unmet.into_iter();
            let (obstacle, need) = unmet.next()?;
            let message = format!("{} {}", need.subject, obstacle.reason);
            let finding = context.finding(&RULE, need.span, message).with_help(obstacle.remedy);
            let finding = finding.with_repeats(unmet.map(|(_, other)| context.locate(other.span)));
            Some(finding.with_fix(context.guard_fix(body.function, &obstacle.condition)))
        }));
    }
}

fn needs(context: &Context, body: &Body, target: Option<&Target>) -> impl Iterator<Item = Need> {
    let calls = body.library_calls().filter_map(move |(name, call)| {
        let (since, feature) = function_needs(context, call.builtin?, target)?;
        Some(Need { subject: format!("`{name}`"), span: call.name_span, since, feature })
    });
    let types = body.type_uses.iter().filter_map(|usage| {
        let (since, feature) = match &usage.ty {
            Type::Vector(_, 3) => (ClVersion::V1_1, None),
            ty => ty.class().and_then(|it| Some((it.needs.version?, it.needs.feature)))?,
        };
        let subject = format!("`{}`", context.model.type_name(&usage.ty));
        Some(Need { subject, span: usage.span, since, feature })
    });
    let of_2_0 = |subject: &str, span, feature| Need {
        subject: subject.into(),
        span,
        since: ClVersion::V2_0,
        feature: Some(feature),
    };
    let parameters = body.function.parameters.iter().filter_map(move |&id| {
        let parameter = &context.model[id];
        let has = |qualifier| parameter.qualifiers.contains(qualifier);
        if has(Qualifiers::READ_WRITE) {
            return Some(of_2_0("`read_write`", parameter.span, "__opencl_c_read_write_images"));
        }
        has(Qualifiers::PIPE).then(|| of_2_0("a pipe", parameter.span, PIPES))
    });
    let blocks = body.exprs.iter().filter(|expr| matches!(expr.kind, ExprKind::Lambda(_)));
    let blocks = blocks.map(move |it| of_2_0("a block", it.span, DEVICE_ENQUEUE));
    calls.chain(types).chain(parameters).chain(blocks)
}

fn function_needs(
    context: &Context,
    builtin: &Builtin,
    target: Option<&Target>,
) -> Option<(ClVersion, Option<&'static str>)> {
    if builtin.has(Traits::PRINTS)
        && context.extension_pragmas().any(|it| it.extension.ends_with("_printf"))
    {
        return None;
    }
    // Khronos's sub-groups came with 2.0. Intel's have the same names, in any version.
    let has_only_khronos_sub_groups =
        target.is_some_and(|it| it.lacks("cl_intel_subgroups") && !it.lacks("cl_khr_subgroups"));
    if has_only_khronos_sub_groups && builtin.needs.extensions == SUB_GROUPS {
        return Some((ClVersion::V2_0, None));
    }
    Some((builtin.needs.version?, builtin.needs.feature))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::devices::{built_as, device};
    use crate::testing::opencl;

    const REDUCE: &str = "kernel void k(global int *p) { *p = «work_group_reduce_add»(*p); }";

    fn clean() -> String {
        REDUCE.replace(['«', '»'], "")
    }

    #[test]
    fn the_flag_or_its_known_absence_decides() {
        built_as(ClVersion::V1_2, REDUCE).check(&RULE);
        built_as(ClVersion::V2_0, &clean()).check(&RULE);
        opencl(&clean()).check(&RULE);
        let unflagged = opencl(REDUCE).with_unit(|unit| unit.builds_without_cl_std = true);
        assert_eq!(
            unflagged.check(&RULE)[0].help.as_deref(),
            Some("build it with `-cl-std=CL2.0`")
        );
    }

    #[test]
    fn a_target_bounds_an_unknown_version() {
        let with = |versions: &[ClVersion]| Target {
            opencl_versions: versions.into(),
            ..device("t", &[])
        };
        opencl(REDUCE).with_target(with(&[ClVersion::V1_1])).check(&RULE);
        opencl(&clean())
            .with_target(device("t", &["__opencl_c_work_group_collective_functions"]))
            .check(&RULE);
        let findings = opencl(REDUCE).with_target(with(&[ClVersion::V3_0])).check(&RULE);
        assert!(findings[0].message.contains("__opencl_c_work_group_collective_functions"));
    }

    #[test]
    fn types_qualifiers_and_older_versions_count() {
        built_as(ClVersion::V1_2, "kernel void k(global «atomic_int» *p) {}").check(&RULE);
        built_as(ClVersion::V1_2, "kernel void k(«read_write image2d_t i») {}").check(&RULE);
        built_as(ClVersion::V1_1, "kernel void k() { «printf»(\"\"); }").check(&RULE);
        built_as(ClVersion::V1_0, "kernel void k() { «float3» v; }").check(&RULE);
    }

    #[test]
    fn a_function_of_the_program_is_no_built_in() {
        let own = format!("int work_group_reduce_add(int x) {{ return x; }}\n{}", clean());
        built_as(ClVersion::V1_2, &own).check(&RULE);
    }

    #[test]
    fn the_fix_guards_the_kernel() {
        let fixed = built_as(ClVersion::V1_2, REDUCE).fix(&RULE);
        assert_eq!(fixed, format!("#if __OPENCL_C_VERSION__ >= 200\n{}\n#endif\n", clean()));
    }
}
