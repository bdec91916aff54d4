use crate::{Check, Context};
use gpulint_base::{Finding, Language, declare_rule};

declare_rule! {
    /// The program is built as a version of OpenCL C that a target does not compile.
    ///
    /// `clBuildProgram` fails on such a `-cl-std`, whatever the source holds. A device that has
    /// OpenCL 3.0 need not compile OpenCL C 2.0.
    ///
    /// ## Example
    ///
    /// ```opencl --target intel-hsw --std CL2.0
    /// kernel void clear(global int *values) {
    ///     values[get_global_id(0)] = 0;
    /// }
    /// ```
    ///
    /// ## Remedy
    ///
    /// Ask for the oldest version that the kernels need, or choose it from the device's
    /// `CL_DEVICE_OPENCL_C_VERSION`.
    ///
    /// ```opencl --target intel-hsw --std CL1.2
    /// kernel void clear(global int *values) {
    ///     values[get_global_id(0)] = 0;
    /// }
    /// ```
    const RULE = ("opencl-version-unsupported", "portability", Error) rejected by OwnCompiler;
}

pub const CHECK: Check = Check { rules: &[RULE], run };

fn run(context: &Context, findings: &mut Vec<Finding>) {
    let Some(version) = context.unit.opencl_version.filter(|_| context.is(Language::OpenCl)) else {
        return;
    };
    let Some(first) = context.model.kernels().map(|(_, kernel)| kernel.name_span).min() else {
        return;
    };
    findings.extend(context.on_each_device(|target| {
        let known = &target?.opencl_versions;
        let nearest = known.iter().filter(|&&other| other < version).max();
        let nearest = nearest.filter(|_| !known.contains(&version))?;
        let message = format!(
            "the program is built with `-cl-std={}`, which {{targets}} cannot compile",
            version.flag()
        );
        Some(
            context
                .finding(&RULE, first, message)
                .with_help(format!("build it as `{}`", nearest.flag())),
        )
    }));
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::devices::{built_as, device};
    use gpulint_base::{ClVersion, Target};

    #[test]
    fn it_is_reported_once_at_the_first_kernel() {
        let versions = vec![ClVersion::V1_2, ClVersion::V3_0];
        let target = || Target { opencl_versions: versions.clone(), ..device("t", &[]) };
        let code = "kernel void «a»() {} kernel void b() {}";
        built_as(ClVersion::V2_0, code).with_target(target()).check(&RULE);
        built_as(ClVersion::V3_0, "kernel void a() {}").with_target(target()).check(&RULE);
    }
}
