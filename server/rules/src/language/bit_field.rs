use crate::{Check, Context};
use gpulint_base::{Finding, Language, declare_rule};

declare_rule! {
    /// An OpenCL struct has a bit-field.
    ///
    /// OpenCL C does not have them, since their layout could differ between host and device.
    ///
    /// ## Example
    ///
    /// ```opencl
    /// typedef struct { uint kind : 4; uint size : 28; } node;
    ///
    /// kernel void kinds(global const node *nodes, global uint *out) {
    ///     out[get_global_id(0)] = nodes[get_global_id(0)].kind;
    /// }
    /// ```
    ///
    /// ## Remedy
    ///
    /// Keep the bits in an integer, and use shifts and masks.
    ///
    /// ```opencl
    /// typedef struct { uint bits; } node;
    ///
    /// kernel void kinds(global const node *nodes, global uint *out) {
    ///     out[get_global_id(0)] = nodes[get_global_id(0)].bits & 0xf;
    /// }
    /// ```
    const RULE = ("bit-field-in-opencl", "language", Error) rejected by AnyCompiler;
}

pub const CHECK: Check = Check { rules: &[RULE], run };

fn run(context: &Context, findings: &mut Vec<Finding>) {
    if !context.is(Language::OpenCl)
        || context.extension_pragmas().any(|it| it.extension.ends_with("_bitfields"))
    {
        return;
    }
    for field in context
        .model
        .records
        .iter()
        .filter_map(|it| it.fields.iter().find(|field| field.is_bit_field))
    {
        let message = format!("`{}` is a bit-field, which OpenCL C does not have", field.name);
        findings.push(
            context
                .finding(&RULE, field.span, message)
                .with_help("use shifts and masks on an integer"),
        );
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{cuda, opencl};

    #[test]
    fn a_struct_is_reported_once_and_only_in_opencl() {
        opencl("struct s { int whole; int «a» : 1, b : 2; };").check(&RULE);
        cuda("struct s { int a : 1; };").check(&RULE);
    }
}
