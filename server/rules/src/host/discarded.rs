//! SYCL accessors that discard a buffer's data, which their kernel then adds to.

use super::unwritten::UNINITIALIZED_DEVICE_MEMORY;
use crate::{Check, Context};
use gpulint_base::{Finding, Language};
use gpulint_flow::dataflow::contents::{Contents, contents};
use gpulint_model::{Expr, ExprKind, TemplateArgument, Type, Variable};

pub const CHECK: Check = Check { rules: &[UNINITIALIZED_DEVICE_MEMORY], run };

fn run(context: &Context, findings: &mut Vec<Finding>) {
    let model = context.model;
    for kernel in context.live().kernels().filter(|_| context.is(Language::Sycl)) {
        for capture in kernel.function.closure.iter().flat_map(|&it| &model[it].captures) {
            let accessor = &model[capture.variable];
            let Some(option) = discarding_option(accessor) else { continue };
            let Contents::Updates(at) = contents(model, kernel.id, capture.variable) else {
                continue;
            };
            let message = format!(
                "the kernel accumulates into `{}`, whose earlier data `{option}` discards",
                accessor.name
            );
            let finding = context.finding_in(
                &UNINITIALIZED_DEVICE_MEMORY,
                kernel.id,
                accessor.name_span,
                message,
            );
            findings.push(
                finding
                    .with_related(context.locate(at), "its old content is used here")
                    .with_help(format!("use a plain `read_write` accessor, without `{option}`")),
            );
        }
    }
}

fn discarding_option(accessor: &Variable) -> Option<&str> {
    (accessor.ty.library_name() == Some("sycl::accessor")).then_some(())?;
    let (arguments, modes) = match &accessor.initializer.as_ref()?.kind {
        ExprKind::Construct { arguments, .. } => {
            (arguments, &accessor.ty.as_library()?.arguments[..])
        }
        ExprKind::Call(call) => (&call.arguments, &call.template_arguments[..]),
        _ => return None,
    };
    let tags = arguments.iter().filter_map(|it: &Expr| match &it.kind {
        ExprKind::Library(name) => Some(name.as_str()),
        _ => None,
    });
    let modes = modes.iter().filter_map(|it| match it {
        TemplateArgument::Type(mode @ Type::Library(_)) => mode.library_name(),
        _ => None,
    });
    let mut names = tags.chain(modes).map(gpulint_model::unqualified);
    names.find(|it| matches!(*it, "no_init" | "discard_write" | "discard_read_write"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(accessor: &str, body: &str) {
        crate::testing::sycl(&format!(
            "void f(sycl::queue q, sycl::buffer<float> b) {{ q.submit([&](sycl::handler &h) {{
                {accessor}; h.parallel_for(8, [=](sycl::id<1> i) {{ {body} }}); }}); }}"
        ))
        .check(&UNINITIALIZED_DEVICE_MEMORY);
    }

    #[test]
    fn a_sum_needs_the_buffer_s_data() {
        check("sycl::accessor «a»(b, h, sycl::read_write, sycl::no_init)", "a[i] += 1;");
        check("auto «a» = b.get_access<sycl::access::mode::discard_write>(h)", "a[i] += 1;");
        check("sycl::accessor a(b, h, sycl::read_write)", "a[i] += 1;");
    }

    #[test]
    fn a_kernel_may_set_the_data_first() {
        check("sycl::accessor a(b, h, sycl::no_init)", "a[i] = 0; a[i] += 1;");
    }
}
