use super::promotions::{narrowing_fix, promoting_calls, promoting_constants};
use super::scalars::DOUBLE;
use crate::live::Body;
use crate::{Check, Context};
use gpulint_base::{Finding, Language, declare_rule};
use gpulint_model::{Expr, ExprKind};

declare_rule! {
    /// Device code uses `double` on a target that has no double precision.
    ///
    /// Many integrated and embedded GPUs have none. An OpenCL program then fails to build. A SYCL
    /// program builds, and throws when the kernel is submitted. In SYCL one constant without its
    /// `f` is enough, since `x * 0.5` is computed in `double`, and so is a struct with such a field.
    ///
    /// ## Example
    ///
    /// ```opencl --target intel-tgllp
    /// typedef double real;
    ///
    /// kernel void halve(global real *values) {
    ///     values[get_global_id(0)] /= 2;
    /// }
    /// ```
    ///
    /// ## Remedy
    ///
    /// Use `float`, or choose the type by what the device has. In SYCL, give constants the `f`
    /// suffix, and submit a kernel that needs `double` only where `has(sycl::aspect::fp64)`.
    ///
    /// ```opencl --target intel-tgllp
    /// #ifdef cl_khr_fp64
    /// typedef double real;
    /// #else
    /// typedef float real;
    /// #endif
    ///
    /// kernel void halve(global real *values) {
    ///     values[get_global_id(0)] /= 2;
    /// }
    /// ```
    const RULE = ("fp64-unsupported", "portability", Error) rejected by OwnCompiler;
}

pub const CHECK: Check = Check { rules: &[RULE], run };

fn run(context: &Context, findings: &mut Vec<Finding>) {
    let targets = context.targets_lacking(DOUBLE.feature);
    if targets.is_empty() || context.is(Language::Cuda) {
        return;
    }
    DOUBLE.report(context, &RULE, findings);
    // An OpenCL compiler narrows the constants by itself.
    if context.is(Language::Sycl) {
        for body in DOUBLE.unguarded_code(context) {
            let calls = promoting_calls(body).map(|call| promoted_call(context, call));
            findings.extend(
                promoted_constants(context, body).into_iter().chain(calls).map(|it| {
                    context.with_origin(it, body.id).with_targets(targets.iter().copied())
                }),
            );
        }
    }
}

fn promoted_call(context: &Context, call: &Expr) -> Finding {
    let message = format!(
        "an integer argument makes `{}` compute in `double`, which {{targets}} cannot do",
        context.quote(call.span)
    );
    context.finding(&RULE, call.span, message).with_help("give every argument as a `float`")
}

fn promoted_constants(context: &Context, body: &Body) -> Option<Finding> {
    let constants = promoting_constants(context.model, body, |_| true);
    let (first, others) = constants.split_first()?;
    let message = format!(
        "`{}` is a `double`, so this computes in double precision, which {{targets}} cannot do",
        context.quote(first.span)
    );
    let help = match first.kind {
        ExprKind::Float(_) => "add the `f` suffix",
        _ => "convert the constant to `float`",
    };
    let mut finding = context.finding(&RULE, first.span, message).with_help(help);
    for other in others {
        finding = finding.with_related(context.locate(other.span), "this is a `double` too");
    }
    let finding = finding.with_repeats(others.iter().map(|other| context.locate(other.span)));
    Some(finding.with_fix(narrowing_fix(context, body, &constants)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::devices::device;
    use crate::testing::{Snippet, opencl, sycl};
    use gpulint_base::{Define, Safety};

    fn without_fp64(snippet: Snippet) -> Snippet {
        snippet.with_target(device("small", &[]))
    }

    fn kernel(before: &str, body: &str) -> Snippet {
        without_fp64(sycl(&format!(
            "{before}\nvoid run(sycl::queue q, float *p, double *d) {{
                q.single_task([=] {{ {body} }});
            }}"
        )))
    }

    #[test]
    fn a_typedef_is_reported_once_in_a_function_with_its_definition() {
        let code = "#include \"real.h\"
            kernel void k(global float *p) { «accum_t» a = p[0]; accum_t b = a; p[0] = b; }";
        let snippet = without_fp64(opencl(code)).with_header("real.h", "typedef double accum_t;");
        let [finding] = &snippet.check(&RULE)[..] else { panic!() };
        assert_eq!(finding.message, "`accum_t` is `double`, which {targets} cannot compute with");
        assert_eq!(finding.related[0].location.text(), "double");
        assert_eq!(finding.targets, ["small"]);
    }

    #[test]
    fn macros_options_fields_and_conversions_count() {
        without_fp64(opencl("kernel void k(global «REAL» *p) {}"))
            .with_unit(|unit| unit.defines.push(Define::parse("REAL=double")))
            .check(&RULE);
        without_fp64(opencl("struct s { «double2» d; }; kernel void k(global struct s *p) {}"))
            .check(&RULE);
        without_fp64(opencl("kernel void k(global int *p) { *p = «convert_double(*p)»; }"))
            .check(&RULE);
    }

    #[test]
    fn guards_literals_and_capable_targets_are_clean_in_opencl() {
        let code = "#ifdef cl_khr_fp64\ntypedef double real;\n#else\ntypedef float real;\n#endif
            kernel void k(global real *p) { p[0] *= 0.5 * M_PI; }";
        without_fp64(opencl(code)).check(&RULE);
        let plain = "kernel void k(global double *p) {}";
        opencl(plain).check(&RULE);
        opencl(plain).with_target(device("big", &["fp64", "cl_khr_fp64"])).check(&RULE);
    }

    #[test]
    fn the_fix_changes_every_use_or_the_definition() {
        let direct = "kernel void k(global «double» *p) { double4 v = (double4)(*p); }";
        assert_eq!(
            without_fp64(opencl(direct)).fix(&RULE),
            "kernel void k(global float *p) { float4 v = (float4)(*p); }"
        );
        let aliased = "typedef double real; kernel void k(global «real» *p) {}";
        assert!(without_fp64(opencl(aliased)).fix(&RULE).starts_with("typedef float real;"));
    }

    #[test]
    fn constants_count_where_they_promote() {
        kernel("", "p[0] *= «0.5»;").check(&RULE);
        kernel("", "sycl::id<1> i; p[0] = i * «0.5»;").check(&RULE);
        kernel("", "if (p[0] > -«0.5») p[0] = 1;").check(&RULE);
        kernel("", "p[0] = p[1] > 0 ? «1.0» : 0.0;").check(&RULE);
        kernel("", "p[0] = sycl::sqrt(«2.0»);").check(&RULE);
        kernel("", "p[0] = «std::pow(p[1], 2)»;").check(&RULE);
        kernel("constexpr double G = 9.8;", "p[0] *= «G»;").check(&RULE);
    }

    #[test]
    fn constants_that_the_compiler_narrows_are_clean() {
        let body = "float x = 0.5; p[0] = 1.0 / 3.0; p[1] = G; p[2] *= float(2 * M_PI);
            sycl::float4 v(1.0); v = v * 0.5; p[3] = d != nullptr; p[4] = scale(0.5);
            if (sizeof(float) == 8) p[0] *= 0.5;";
        kernel("constexpr double G = 9.8; float scale(float x) { return x; }", body).check(&RULE);
    }

    #[test]
    fn the_suffix_goes_on_every_constant_of_a_helper() {
        let helper = "float f(float x) { return «2.» * M_PI * x + 1e-3; }
            double host(double x) { return x * 0.5; }";
        let snippet = kernel(helper, "p[0] = f(p[1]);");
        assert!(snippet.fix(&RULE).contains("2.f * static_cast<float>(M_PI) * x + 1e-3f;"));
        assert!(kernel("", "p[0] += «1e-300»;").check(&RULE)[0].fixes.is_empty());
    }

    #[test]
    fn values_fields_and_instances_count_in_sycl() {
        kernel("", "p[0] = «d[0]» * 2.0;").check(&RULE);
        kernel("", "«double» sum = 0; p[0] = sum * 2.0;").check(&RULE);
        kernel("struct P { float a; double b; };", "P s; «s».a = 1;").check(&RULE);
        kernel("", "«std::complex<double>» c(p[0], p[1]);").check(&RULE);
        let twice = "template <class T> «T» twice(T x) { return x + x; }";
        let findings = kernel(twice, "p[0] = «twice<double>(p[0])» + twice(p[1]);").check(&RULE);
        assert!(findings.iter().any(|finding| finding.message.starts_with("`T` is `double`")));
    }

    #[test]
    fn a_deduced_buffer_has_the_type_of_its_data() {
        let code = "void run(sycl::handler &h, std::vector<float> &data) {
            sycl::buffer buffer(data);
            sycl::accessor values(buffer, h);
            h.single_task([=] { values[0] *= «0.1»; });
        }";
        without_fp64(sycl(code)).check(&RULE);
    }

    #[test]
    fn a_kernel_that_is_submitted_only_with_the_aspect_is_clean() {
        let program = |main: &str| {
            without_fp64(sycl(&format!(
                "template <class T> void fill(sycl::queue q, T *p) {{
                    q.submit([&](sycl::handler &h) {{ h.single_task([=] {{ *p += 1; }}); }});
                }}
                void run(sycl::queue q, float *f, double *d) {{ {main} }}"
            )))
            .check(&RULE)
        };
        program("if (q.get_device().has(sycl::aspect::fp64)) fill(q, d); else fill(q, f);");
        program("bool ok = q.get_device().has(sycl::aspect::fp64); if (!ok) return; fill(q, d);");
        program("sycl::queue own(sycl::aspect_selector(sycl::aspect::fp64)); fill(own, d);");
        program("if (!q.get_device().has(sycl::aspect::fp64)) q.single_task([=] { *f *= «.5»; });");
        let stored = "bool ok = q.get_device().has(sycl::aspect::fp64); if (!ok) puts(\"slow\");";
        for usage in
            ["if (ok && d) fill(q, d);", "ok ? fill(q, d) : fill(q, f);", "choose(ok); fill(q, d);"]
        {
            program(&format!("{stored} {usage}"));
        }
        program(&format!("{stored} if (ok || f) q.single_task([=] {{ *f *= «.5»; }});"));
        program(&format!("{stored} q.single_task([=] {{ *f *= «.5»; }});"));
        program(
            "int mode = 1; if (!q.get_device().has(sycl::aspect::fp64)) mode = 0; if (mode) fill(q, d);",
        );
        program(
            "struct S { bool ok = sycl::device().has(sycl::aspect::fp64); } s; if (s.ok) fill(q, d);",
        );
    }

    #[test]
    fn the_fix_is_safe_only_where_the_result_keeps_its_bits() {
        let safety = |body| kernel("", body).check(&RULE)[0].fixes[0].safety;
        for body in ["p[0] = p[1] * «0.5»;", "p[0] += «2.0»;", "if (p[0] > -«1.5») p[1] = 0;"]
        {
            assert_eq!(safety(body), Safety::Safe, "{body}");
        }
        let changed = [
            "p[0] = (p[1] + «1e8») - 1e8;",
            "int count = p[1]; p[0] = count * «1.0»;",
            "p[0] = p[1] * «0.1»;",
            "p[0] += p[1] * «0.5»;",
            "int whole = p[1] + «0.5»;",
        ];
        changed.into_iter().for_each(|body| assert_eq!(safety(body), Safety::Unsafe, "{body}"));
    }

    #[test]
    fn a_choice_by_architecture_is_made_for_each_target() {
        let target = |name: &str| {
            let define = gpulint_base::Define {
                name: format!("__SYCL_TARGET_INTEL_GPU_{name}__"),
                value: "1".into(),
            };
            let macros = vec![(Language::Sycl, define)];
            gpulint_base::Target { macros, ..device(name, &[]) }
        };
        let targets = |choice: &str| {
            let code = format!(
                "namespace x = sycl::ext::oneapi::experimental;
                 void run(sycl::queue q, float *p) {{ q.single_task([=] {{ {choice}; }}); }}"
            );
            let findings =
                sycl(&code).with_target(target("TGLLP")).with_target(target("DG1")).check(&RULE);
            findings.into_iter().flat_map(|it| it.targets).collect::<Vec<_>>()
        };
        let wide = "([&] { *p *= «0.1»; })";
        let first = "x::if_architecture_is<x::architecture::intel_gpu_tgl>";
        assert_eq!(targets(&format!("{first}{wide}")), ["TGLLP"]);
        assert_eq!(targets(&format!("{first}([&] {{}}).otherwise{wide}")), ["DG1"]);
        targets("x::if_architecture_is<x::architecture::intel_gpu_pvc>([&] { *p *= 0.1; })");
        targets("x::if_architecture_is_ge<x::architecture::intel_gpu_pvc>([&] { *p *= 0.1; })");
    }
}
