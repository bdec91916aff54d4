use super::scalars::HALF;
use crate::opencl::ExtensionPragma;
use crate::{Check, Context};
use gpulint_base::{ClVersion, Edit, Finding, Fix, Language, Safety, Severity, declare_rule};

declare_rule! {
    /// A pragma enables an OpenCL extension that a target lacks.
    ///
    /// Before OpenCL 1.2 this is an error, and compilers for embedded GPUs still reject it. Newer
    /// compilers only warn, so the build fails only with `-Werror`. For their targets the severity
    /// is `info`.
    ///
    /// A misspelt name is reported for any target, since the pragma then enables nothing.
    ///
    /// ## Example
    ///
    /// ```opencl --target vivante-gc2000
    /// #pragma OPENCL EXTENSION cl_khr_gl_sharing : enable
    ///
    /// kernel void clear(global int *values) {
    ///     values[get_global_id(0)] = 0;
    /// }
    /// ```
    ///
    /// ## Remedy
    ///
    /// Enable it only where its macro is defined, or drop the pragma if no kernel needs it.
    ///
    /// ```opencl --target vivante-gc2000
    /// #ifdef cl_khr_gl_sharing
    /// #pragma OPENCL EXTENSION cl_khr_gl_sharing : enable
    /// #endif
    ///
    /// kernel void clear(global int *values) {
    ///     values[get_global_id(0)] = 0;
    /// }
    /// ```
    const RULE = ("extension-pragma-unsupported", "portability", Warning);
}

pub const CHECK: Check = Check { rules: &[RULE], run };

fn run(context: &Context, findings: &mut Vec<Finding>) {
    let enabling = context.extension_pragmas().filter(|it| it.enables && it.extension != "all");
    for pragma in enabling.filter(|_| context.is(Language::OpenCl)) {
        if let Some(meant) = meant_extension(pragma.extension) {
            findings.push(misspelt(&pragma, meant));
            continue;
        }
        findings.extend(context.on_each_device(|target| {
            let target = target.filter(|target| target.lacks(pragma.extension))?;
            // The pragma is what lets such a device compute with `half`.
            (pragma.extension != HALF.extension || target.lacks(HALF.feature)).then_some(())?;
            let is_old = target.opencl_versions.iter().all(|&version| version < ClVersion::V1_2);
            let message = format!(
                "this enables `{}`, which is not supported on {{targets}}",
                pragma.extension
            );
            let finding = Finding::new(&RULE, pragma.pragma.location.clone(), message)
                .with_severity(if is_old { Severity::Warning } else { Severity::Info })
                .with_help(format!("put the pragma under `#ifdef {}`", pragma.extension));
            Some(finding.with_fix(guard(&pragma)))
        }));
    }
}

/// Khronos's extensions that a kernel enables. Its others are all more than two edits from these.
const EXTENSIONS: &str = "cl_khr_fp64 cl_khr_fp16 cl_khr_byte_addressable_store cl_khr_subgroups \
    cl_khr_global_int32_base_atomics cl_khr_global_int32_extended_atomics \
    cl_khr_local_int32_base_atomics cl_khr_local_int32_extended_atomics \
    cl_khr_int64_base_atomics cl_khr_int64_extended_atomics cl_khr_3d_image_writes \
    cl_khr_depth_images cl_khr_mipmap_image cl_khr_mipmap_image_writes";

fn meant_extension(name: &str) -> Option<&'static str> {
    let edits = |known: &str| strsim::damerau_levenshtein(name, known);
    let nearest = EXTENSIONS.split_whitespace().min_by_key(|it| edits(it))?;
    // A vendor's prefix may be as near, as `arm` is to `khr`.
    (name.starts_with("cl_khr") && (1..=2).contains(&edits(nearest))).then_some(nearest)
}

fn misspelt(ExtensionPragma { pragma, extension, .. }: &ExtensionPragma, meant: &str) -> Finding {
    let (location, title) = (pragma.location.clone(), format!("Change to `{meant}`"));
    let corrected = location.text().replace(extension, meant);
    let fix = location
        .text()
        .contains(extension)
        .then(|| Fix::new(title, Safety::Unsafe, location.clone(), &corrected));
    Finding::new(
        &RULE,
        location,
        format!("OpenCL has no extension `{extension}`, so this enables nothing"),
    )
    .with_help(format!("did you mean `{meant}`?"))
    .with_fix(fix)
}

fn guard(ExtensionPragma { pragma, extension, .. }: &ExtensionPragma) -> Option<Fix> {
    let location = &pragma.location;
    // A `_Pragma` may stand in the middle of a line.
    location.text().starts_with('#').then(|| Fix {
        title: format!("Put the pragma under `#ifdef {extension}`"),
        // A compiler may honour a pragma for which it defines no macro.
        safety: Safety::Unsafe,
        edits: vec![
            Edit::new(location.before(), &format!("#ifdef {extension}\n")),
            Edit::new(location.after(), "\n#endif"),
        ],
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::devices::device;
    use crate::testing::opencl;
    use gpulint_base::Target;

    const CODE: &str = "«#pragma OPENCL EXTENSION cl_khr_fp64 : enable»\nkernel void k() {}";

    #[test]
    fn only_an_old_target_gets_a_warning() {
        let old = Target { opencl_versions: vec![ClVersion::V1_1], ..device("old", &[]) };
        assert_eq!(opencl(CODE).with_target(old).check(&RULE)[0].severity, Severity::Warning);
        assert_eq!(
            opencl(CODE).with_target(device("new", &[])).check(&RULE)[0].severity,
            Severity::Info
        );
    }

    #[test]
    fn a_misspelt_name_is_corrected_with_no_target() {
        let enabling = |name: &str| format!("#pragma OPENCL EXTENSION {name} : enable");
        let misspelt = opencl(&format!("«{}»", enabling("cl_khr_int64_base_atomic")));
        assert_eq!(misspelt.fix(&RULE), enabling("cl_khr_int64_base_atomics"));
        for name in ["cl_khr_fp16", "cl_amd_fp64", "cl_khr_subgroup_ballot", "cl_khr_spir"] {
            opencl(&enabling(name)).check(&RULE);
        }
    }

    #[test]
    fn the_fix_guards_the_pragma() {
        assert_eq!(
            opencl(CODE).with_target(device("t", &[])).fix(&RULE),
            "#ifdef cl_khr_fp64\n#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n#endif\nkernel void k() {}"
        );
    }
}
