use super::sides::device_code;
use crate::{Check, Context};
use gpulint_base::{Finding, Language, declare_rule};
use gpulint_library::Traits;
use gpulint_model::Function;

declare_rule! {
    /// An OpenCL or SYCL kernel calls a function with a variable number of arguments.
    ///
    /// OpenCL C allows only its own `printf`. SYCL does not allow even that.
    ///
    /// ## Example
    ///
    /// ```sycl
    /// #include <sycl/sycl.hpp>
    ///
    /// void run(sycl::queue queue, int *out) {
    ///     queue.single_task([=] { printf("%d\n", *out); }).wait();
    /// }
    /// ```
    ///
    /// ## Remedy
    ///
    /// Print with a `sycl::stream`, or with oneAPI's own `printf`. Otherwise use overloads or a
    /// template.
    ///
    /// ```sycl
    /// #include <sycl/sycl.hpp>
    ///
    /// void run(sycl::queue queue, int *out) {
    ///     queue.single_task([=] { sycl::ext::oneapi::experimental::printf("%d\n", *out); }).wait();
    /// }
    /// ```
    const RULE = ("variadic-call-in-kernel", "language", Error) rejected by AnyCompiler;
}

pub const CHECK: Check = Check { rules: &[RULE], run };

fn run(context: &Context, findings: &mut Vec<Finding>) {
    for body in device_code(context, Language::Sycl).chain(device_code(context, Language::OpenCl)) {
        let variadic = body.calls().find_map(|(_, call)| {
            let name =
                match call.function().filter(|_| !call.is_uncertain).map(|id| &context.model[id]) {
                    Some(own) => Some(own.name.as_str())
                        .filter(|&name| has_ellipsis(context, own) && name != "printf")?,
                    None => {
                        let name = call.library_name().filter(|_| context.is(Language::Sycl))?;
                        Some(name.trim_start_matches("std::"))
                            .filter(|_| call.has(Traits::PRINTS))?
                    }
                };
            Some((name, call))
        });
        findings.extend(variadic.map(|(name, call)| {
            let message = format!(
                "`{name}` is variadic, and {} does not allow a kernel to call it",
                context.unit.language
            );
            let help = match call.has(Traits::PRINTS) {
                true => "print with a `sycl::stream`, or `sycl::ext::oneapi::experimental::printf`",
                false => "give it a fixed list of parameters",
            };
            context.finding_in(&RULE, body.id, call.name_span, message).with_help(help)
        }));
    }
}

/// In a template or a lambda the dots are most likely a parameter pack.
fn has_ellipsis(context: &Context, function: &Function) -> bool {
    function.is_variadic
        && function.closure.is_none()
        && function.template_arguments.is_empty()
        && function.record.is_none_or(|class| context.model[class].template_arguments.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::devices::sycl_task;
    use crate::testing::opencl;

    #[test]
    fn sycl_has_no_printf_and_opencl_has() {
        sycl_task("", "«std::printf»(\"\");").check(&RULE);
        sycl_task("using sycl::ext::oneapi::experimental::printf;", "printf(\"\");").check(&RULE);
        opencl("void say(int n, ...) {} kernel void k() { printf(\"\"); «say»(1, 2); }")
            .check(&RULE);
    }

    #[test]
    fn a_parameter_pack_is_not_variadic() {
        sycl_task("template <class... T> void f(T... all) {}", "f(1, 2);").check(&RULE);
    }

    #[test]
    fn an_object_may_be_built_from_a_pack() {
        sycl_task("", "Distribution draw(parameters...); *p = draw(1);").check(&RULE);
    }
}
