use super::containers::is_container;
use super::sides::{Side, cpp_device_code, declared_side, device_code, may_call_a_library};
use crate::live::Body;
use crate::{Check, Context};
use gpulint_base::{Finding, Fix, Language, Safety, Severity, declare_rule};
use gpulint_library::{Value, function, may_overload, value};
use gpulint_model::{Call, Callee, ExprKind, Function, FunctionId, Span, Specifiers};
use rustc_hash::FxHashSet;
use std::cell::LazyCell;

declare_rule! {
    /// Device code calls a function that exists only on the host.
    ///
    /// A CUDA function is host-only unless it is marked `__device__`. A SYCL kernel can call only
    /// functions that are defined in its own file or declared `SYCL_EXTERNAL`. C++ streams, files,
    /// the clock and most of the C library are not available to kernels in CUDA, SYCL or OpenCL.
    ///
    /// ## Example
    ///
    /// ```cuda
    /// float square(float x) { return x * x; }
    ///
    /// __global__ void apply(float *values) {
    ///     values[threadIdx.x] = square(values[threadIdx.x]);
    /// }
    /// ```
    ///
    /// ## Remedy
    ///
    /// Declare the function for the device too, or do that work on the host.
    ///
    /// ```cuda
    /// __host__ __device__ float square(float x) { return x * x; }
    ///
    /// __global__ void apply(float *values) {
    ///     values[threadIdx.x] = square(values[threadIdx.x]);
    /// }
    /// ```
    const RULE = ("host-call-in-device-code", "language", Error) rejected by AnyCompiler;
}

pub const CHECK: Check = Check { rules: &[RULE], run };

fn run(context: &Context, findings: &mut Vec<Finding>) {
    let emitted = LazyCell::new(|| emitted_functions(context));
    for body in cpp_device_code(context).chain(device_code(context, Language::OpenCl)) {
        let mut callees = body.callees.clone();
        for (_, call) in body.calls().filter(|(_, it)| may_call_a_library(context.model, it)) {
            callees.retain(|&(_, span)| span != call.name_span);
        }
        callees.sort_unstable();
        callees.dedup_by_key(|&mut (callee, _)| callee);
        let own = callees.into_iter().filter_map(|(callee, span)| match context.model.language {
            Language::Cuda => host_function(context, callee, span),
            Language::Sycl => undefined_function(context, callee, span),
            _ => None,
        });
        // nvcc only warns here, and builds a kernel that fails if the call is reached.
        let is_for_both =
            context.is(Language::Cuda) && declared_side(context.model, body.id) == Some(Side::Both);
        for finding in own.chain(library_uses(context, body)) {
            let builds = is_for_both || context.is(Language::Cuda) && !emitted.contains(&body.id);
            let severity = if builds { Severity::Warning } else { Severity::Error };
            findings.push(context.with_origin(finding, body.id).with_severity(severity));
        }
    }
}

/// nvcc lets any other function pass until something calls it.
fn emitted_functions(context: &Context) -> FxHashSet<FunctionId> {
    let is_external = |it: &Function| {
        !it.specifiers.intersects(Specifiers::STATIC | Specifiers::INLINE)
            && it.record.is_none()
            && !it.is_uninstantiated
    };
    let roots =
        context.live().on_device().filter(|it| it.function.is_kernel || is_external(it.function));
    context.live().reached_from(roots.map(|it| it.id)).map(|it| it.id).collect()
}

fn host_function(context: &Context, id: FunctionId, call: Span) -> Option<Finding> {
    let callee = &context.model[id];
    // CUDA's own overload of `max` or `sqrtf` comes before the project's.
    if declared_side(context.model, id) != Some(Side::Host)
        || callee.closure.is_some()
        || callee.record.is_none() && may_overload(context.model.library, &callee.name)
        || context.has_flag("default-device")
        || context.may_have_other_specifiers(callee)
    {
        return None;
    }
    let message = format!("`{}` is a host function, which device code cannot call", callee.name);
    let finding =
        context.finding(&RULE, call, message).with_help("declare it `__host__ __device__`");
    let is_plain = callee.template_arguments.is_empty()
        && callee.body.is_some()
        && !callee.specifiers.contains(Specifiers::HOST);
    let start = context
        .source
        .spelling(callee.span)
        .filter(|it| is_plain && !it.text().starts_with("template"));
    let fix = start.map(|it| {
        Fix::new(
            "Declare it `__host__ __device__`",
            Safety::Unsafe,
            it.before(),
            "__host__ __device__ ",
        )
    });
    Some(finding.with_related(context.locate(callee.name_span), "declared here").with_fix(fix))
}

fn undefined_function(context: &Context, id: FunctionId, call: Span) -> Option<Finding> {
    let callee = &context.model[id];
    let is_excused = Specifiers::SYCL_EXTERNAL
        | Specifiers::UNKNOWN_MACRO
        | Specifiers::DEFAULTED
        | Specifiers::VIRTUAL
        | Specifiers::STATIC
        | Specifiers::INLINE;
    if callee.body.is_some()
        || callee.specifiers.intersects(is_excused)
        || !callee.template_arguments.is_empty()
        || callee.record.is_some_and(|class| !context.model[class].template_arguments.is_empty())
        || may_overload(Language::Sycl, &callee.name)
        || context.is_fragment()
    {
        return None;
    }
    let message = format!(
        "`{}` is not defined in this file, and is not declared `SYCL_EXTERNAL`",
        callee.name
    );
    let finding = context
        .finding(&RULE, call, message)
        .with_related(context.locate(callee.name_span), "declared here");
    Some(finding.with_help("define it in a header, or declare and define it `SYCL_EXTERNAL`"))
}

fn library_uses(context: &Context, body: &Body) -> Vec<Finding> {
    let used = body.exprs.iter().filter_map(|expr| match &expr.kind {
        ExprKind::Library(name) if value(context.unit.language, name) == Some(Value::Stream) => {
            Some((name.to_string(), expr.span))
        }
        ExprKind::Call(call) => match (&call.callee, &call.object) {
            (Callee::Library(name), _) if is_host_only(context, name, call) => {
                Some((name.to_string(), call.name_span))
            }
            (Callee::Method(_), Some(object))
                if context.is(Language::Cuda) && is_container(&object.ty) =>
            {
                Some((object.ty.library_name()?.into(), call.name_span))
            }
            _ => None,
        },
        ExprKind::Index(object, _) if context.is(Language::Cuda) && is_container(&object.ty) => {
            Some((object.ty.library_name()?.into(), expr.span))
        }
        _ => None,
    });
    let mut used: Vec<_> = used.collect();
    used.sort_unstable();
    used.dedup_by(|next, kept| next.0 == kept.0);
    let report = |(name, span): (String, Span)| {
        let is_built_in = |it: &&str| {
            function(Language::OpenCl, it).is_some_and(|it| !it.is_host_only(Language::OpenCl))
        };
        if let Some(generic) =
            name.strip_suffix('f').filter(|it| context.is(Language::OpenCl) && is_built_in(it))
        {
            let fix = Fix::new(
                format!("Change to `{generic}`"),
                Safety::Unsafe,
                context.locate(span),
                generic,
            );
            let finding = context.finding(&RULE, span, format!("OpenCL C has no `{name}`"));
            return finding
                .with_help(format!("use `{generic}`, which takes any floating-point type"))
                .with_fix(fix);
        }
        let message = format!("`{name}` exists only on the host, so device code cannot use it");
        context
            .finding(&RULE, span, message)
            .with_help("do this on the host, and pass the kernel plain data")
    };
    used.into_iter().map(report).collect()
}

fn is_host_only(context: &Context, name: &str, call: &Call) -> bool {
    // A part of the program that was not read may define the name for the device.
    call.builtin.is_some_and(|it| it.is_host_only(context.unit.language))
        && (name.contains("::") || !context.is_fragment())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::devices::{cuda_program, sycl_task};
    use crate::testing::opencl;

    #[test]
    fn c_s_float_functions_have_opencl_s_name_as_their_fix() {
        let kernel = |call: &str| format!("kernel void k(global float *p) {{ *p = {call}(*p); }}");
        assert_eq!(crate::testing::opencl(&kernel("«sqrtf»")).fix(&RULE), kernel("sqrt"));
    }

    #[test]
    fn a_cuda_function_needs_its_specifier() {
        let fixed =
            cuda_program("static int f() { return 4; }", "*p = «f»() + f();", "f();").fix(&RULE);
        assert!(fixed.starts_with("__host__ __device__ static int f()"));
        cuda_program("struct S { S() {} int get() { return 1; } };", "*p = «S()».«get»();", "")
            .check(&RULE);
    }

    #[test]
    fn a_constrained_template_may_leave_the_call_to_another() {
        let overloads = |condition: &str| {
            format!(
                "struct V {{ __device__ V(float) {{}} template <class C{condition}> V(const C &) {{}} }};"
            )
        };
        let constrained = overloads(", class = std::enable_if_t<C().size() == 2>");
        cuda_program(&constrained, "V v(1);", "").check(&RULE);
        cuda_program(&overloads(""), "«V(1)»;", "").check(&RULE);
    }

    #[test]
    fn a_value_of_unknown_type_may_be_copied() {
        let before = "struct Host {}; struct Plain { Plain(const Host &); int n; };
                      __device__ lib::optional<Plain> given();";
        cuda_program(before, "Plain copy{*given()}; *p = copy.n;", "").check(&RULE);
    }

    #[test]
    fn an_inline_function_builds_until_it_is_called() {
        for (specifier, body, severity) in [
            ("inline", "", Severity::Warning),
            ("inline", "*p = f();", Severity::Error),
            ("", "", Severity::Error),
        ] {
            let before =
                format!("int host(); __device__ {specifier} int f() {{ return «host»(); }}");
            assert_eq!(cuda_program(&before, body, "").check(&RULE)[0].severity, severity);
        }
    }

    #[test]
    fn a_constructor_may_name_its_class_s_arguments_or_not_parse() {
        let check = |constructor: &str, body: &str| {
            let before = format!(
                "struct Rows {{ int *p; }};
                template <class T> struct Row {{ T *p; Row(T *p, int n) {{}} __device__ explicit {constructor} {{}} }};"
            );
            cuda_program(&before, body, "").check(&RULE);
        };
        check("Row<T>(const Rows &rows, int i)", "Row<int>(Rows{p}, 1); «Row<int>(p, 1)»;");
        check("Row(const Rows &rows, int else i)", "Row<int>(Rows{p}, 1);");
    }

    #[test]
    fn what_either_side_may_call_is_clean() {
        let before = "constexpr int c(int x) { return x; }
            template <class T> T max(T a, T b) { return a; }
            int host() { return 1; }
            __host__ __device__ int unused() { return host(); }
            __host__ __device__ int both() {
            #ifdef __CUDA_ARCH__
                return 0;
            #else
                return rand();
            #endif
            }
            __device__ int declared(); int declared() { return 1; }";
        let body =
            "auto own = [] { return 1; }; *p = c(*p) + max(1, 2) + both() + own() + declared();";
        cuda_program(before, body, "").check(&RULE);
    }

    #[test]
    fn a_specialisation_is_built_for_the_side_of_its_template() {
        crate::testing::cuda(
            "template <int M> struct L { template <class T> __device__ static void load(T *p); };
            template <> template <> void L<1>::load(int *p) { *p = 0; }
            template <class T> __device__ T f(T); template <> int f<int>(int x) { return x; }
            template <class T> T g(T); template <> int g<int>(int x) { return x; }
            __global__ void k(int *p) { L<1>::load(p); *p = f(1) + «g»(1); }",
        )
        .check(&RULE);
    }

    #[test]
    fn the_libraries_are_missing_in_every_language() {
        cuda_program(
            "",
            "«std::cout» << «rand»(); printf(\"\"); malloc(1);",
            "std::cout << rand();",
        )
        .check(&RULE);
        sycl_task("", "«std::sort»(p, p + 2); «exit»(1);").check(&RULE);
        opencl("kernel void k() { «malloc»(4); }").check(&RULE);
    }

    #[test]
    fn sycl_needs_a_definition_or_sycl_external() {
        let before = "int a(int); SYCL_EXTERNAL int b(int); int c(int); int c(int x) { return x; }";
        sycl_task(before, "*p = «a»(1) + b(1) + c(1);").check(&RULE);
    }

    #[test]
    fn a_specifier_is_not_lost_after_a_default_argument_or_before_auto() {
        let before = "template <int N = size<int>> __device__ int a() { return N; }
            SOME_SIDE auto b() { return 1; }";
        cuda_program(before, "*p = a() + b();", "").check(&RULE);
    }

    #[test]
    fn a_fallback_for_the_cpu_does_not_erase_the_specifier() {
        let before =
            "#ifndef USE_CUDA\n#define __device__\n#endif\n__device__ int f() { return 1; }\n";
        cuda_program(before, "*p = f();", "").check(&RULE);
    }
}
