use super::members::find_member;
use crate::spaces::{is_understood, space_name};
use crate::{Check, Context};
use gpulint_base::{ClVersion, Finding, Fix, Language, Safety, declare_rule};
use gpulint_model::{AddressSpace, Specifiers, Type, Variable};

declare_rule! {
    /// An OpenCL kernel has a parameter of a type that the host cannot pass.
    ///
    /// The sizes of `bool`, `size_t`, `ptrdiff_t` and `intptr_t` differ between host and device, so
    /// they are forbidden, inside a struct too. A pointer must say `global`, `constant` or `local`.
    /// Before OpenCL C 2.0 it cannot point at pointers, and a struct cannot hold one.
    ///
    /// ## Example
    ///
    /// ```opencl
    /// kernel void decay(global float *charge, size_t cells) {
    ///     if (get_global_id(0) < cells) charge[get_global_id(0)] /= 2;
    /// }
    /// ```
    ///
    /// ## Remedy
    ///
    /// Use an integer of a fixed size, and give each pointer its address space.
    ///
    /// ```opencl
    /// kernel void decay(global float *charge, uint cells) {
    ///     if (get_global_id(0) < cells) charge[get_global_id(0)] /= 2;
    /// }
    /// ```
    const RULE = ("kernel-parameter-type", "language", Error) rejected by AnyCompiler;
}

pub const CHECK: Check = Check { rules: &[RULE], run };

fn run(context: &Context, findings: &mut Vec<Finding>) {
    for kernel in context.live().kernels().filter(|_| context.is(Language::OpenCl)) {
        for parameter in kernel.function.parameters.iter().map(|&id| &context.model[id]) {
            if !parameter.specifiers.contains(Specifiers::UNKNOWN_MACRO) {
                findings.extend(
                    forbidden_type(context, parameter).or_else(|| wrong_space(context, parameter)),
                );
                findings.extend(inner_pointer(context, parameter));
            }
        }
    }
}

fn forbidden_type(context: &Context, parameter: &Variable) -> Option<Finding> {
    let is_forbidden = |ty: &Type| {
        *ty == Type::Bool
            || ty.as_int().is_some_and(|int| int.is_pointer_sized)
            || ty.library_name() == Some("event_t")
    };
    let member = find_member(context.model, &parameter.ty, &is_forbidden)?;
    let verb = if member.declaration.is_some() { "holds" } else { "has the type" };
    let name = context.model.type_name(&member.ty);
    let message =
        format!("`{}` {verb} `{name}`, which a kernel's parameter cannot be", parameter.name);
    let finding = context.finding(&RULE, parameter.type_span, message);
    let finding = finding
        .with_help("use an integer of a fixed size, such as `uint`, in the host program too");
    Some(member.declaration.into_iter().fold(finding, |finding, (_, span)| {
        finding.with_related(context.locate(span), "declared here")
    }))
}

fn wrong_space(context: &Context, parameter: &Variable) -> Option<Finding> {
    let name = &parameter.name;
    match (&parameter.ty, parameter.space) {
        _ if !is_understood(parameter) => None,
        (Type::Pointer(_, AddressSpace::Generic | AddressSpace::Private), _) => {
            let message = format!(
                "`{name}` needs an address space: a kernel's pointers are `global`, `constant` or `local`"
            );
            let is_bare = matches!(parameter.ty, Type::Pointer(_, AddressSpace::Generic));
            let start = context
                .source
                .spelling(parameter.span)
                .filter(|it| is_bare && it.text().contains(['*', '[']));
            let fix = start
                .map(|it| Fix::new("Add `__global`", Safety::Unsafe, it.before(), "__global "));
            Some(
                context
                    .finding(&RULE, parameter.span, message)
                    .with_help("write `__global` for a buffer")
                    .with_fix(fix),
            )
        }
        (Type::Pointer(..), _) | (_, AddressSpace::Generic | AddressSpace::Private) => None,
        (_, space) => {
            let message = format!(
                "`{name}` is passed by value, so it cannot be in the `{}` address space",
                space_name(space)
            );
            Some(
                context
                    .finding(&RULE, parameter.span, message)
                    .with_help("make it a pointer, or drop the address space"),
            )
        }
    }
}

fn inner_pointer(context: &Context, parameter: &Variable) -> Vec<Finding> {
    let is_pointer = |ty: &Type| matches!(ty, Type::Pointer(..));
    let subject = match &parameter.ty {
        Type::Pointer(inner, _) if is_pointer(inner) => "a pointer to a pointer",
        ty @ Type::Record(_) if find_member(context.model, ty, &is_pointer).is_some() => {
            "a struct that holds a pointer"
        }
        _ => return Vec::new(),
    };
    let findings = context.on_each_device(|target| {
        let reason = context.obstacle(ClVersion::V2_0, None, target)?.reason;
        let finding = context.finding(
            &RULE,
            parameter.span,
            format!("{subject} as a kernel's parameter {reason}"),
        );
        Some(
            finding
                .with_help("pass each buffer as a parameter of its own, or pass offsets into one"),
        )
    });
    findings.collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::devices::built_as;
    use crate::testing::opencl;

    #[test]
    fn types_of_no_fixed_size_count_through_typedefs_and_structs() {
        opencl(
            "typedef size_t index_t; typedef struct { struct { bool on[2]; } inner; } options;
            kernel void k(«index_t» a, «options» b, global size_t *c, global options *d, ulong e) {}
            void helper(size_t a, bool b, float *c) {}",
        )
        .check(&RULE);
    }

    #[test]
    fn pointers_need_an_address_space_and_values_have_none() {
        let fixed =
            opencl("kernel void k(«const float *a», local int b[], constant int *c) {}").fix(&RULE);
        assert!(fixed.starts_with("kernel void k(__global const float *a,"));
        opencl("kernel void k(«global int n», read_only image2d_t i) {}").check(&RULE);
        opencl("typedef global float *buffer; kernel void k(buffer a, GLOBAL float *b) {}")
            .check(&RULE);
    }

    #[test]
    fn inner_pointers_need_2_0() {
        let code =
            "struct s { global int *p; }; kernel void k(«struct s a», «global int *global *b») {}";
        built_as(ClVersion::V1_2, code).check(&RULE);
        opencl(&code.replace(['«', '»'], "")).check(&RULE);
    }
}
