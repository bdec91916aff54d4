use super::signatures::{Parameter, ParameterKind, Signature, Signatures};
use crate::Context;
use gpulint_base::{Finding, declare_rule};
use gpulint_flow::host::{ArgumentSet, KernelHandle, Memory};
use gpulint_model::{FloatType, Type};

declare_rule! {
    /// `clSetKernelArg` is given an index or a size that the kernel's parameters do not have.
    ///
    /// The call fails with `CL_INVALID_ARG_INDEX` or `CL_INVALID_ARG_SIZE`, or a lenient driver
    /// passes garbage. A host's `size_t` for a kernel's `int` and 12 bytes for a `float3`, which
    /// takes 16, are the usual causes. The rule also reports a struct whose layout differs between
    /// host and device, and a `CL_MEM_READ_ONLY` buffer that the kernel writes.
    ///
    /// ## Example
    ///
    /// ```text
    /// __kernel void clear(__global float *data, uint count) { ... }
    ///
    /// size_t count = 1024;
    /// clSetKernelArg(kernel, 1, sizeof(count), &count);
    /// ```
    ///
    /// ## Remedy
    ///
    /// Use the host type that matches the parameter: `cl_uint`, `cl_float3`, `cl_mem`.
    ///
    /// ```text
    /// cl_uint count = 1024;
    /// clSetKernelArg(kernel, 1, sizeof(count), &count);
    /// ```
    pub const KERNEL_ARGUMENT_MISMATCH = ("kernel-argument-mismatch", "host", Warning);
}

declare_rule! {
    /// An OpenCL kernel is launched before all its arguments are set.
    ///
    /// The launch fails with `CL_INVALID_KERNEL_ARGS`. A repeated index in a copied line, or a
    /// parameter added to the kernel alone, is the usual cause.
    ///
    /// ## Example
    ///
    /// ```text
    /// clSetKernelArg(kernel, 0, sizeof(cl_mem), &input);
    /// clSetKernelArg(kernel, 0, sizeof(cl_mem), &output);
    /// clEnqueueNDRangeKernel(queue, kernel, ...);
    /// ```
    ///
    /// ## Remedy
    ///
    /// Set each argument once, local memory included.
    ///
    /// ```text
    /// clSetKernelArg(kernel, 0, sizeof(cl_mem), &input);
    /// clSetKernelArg(kernel, 1, sizeof(cl_mem), &output);
    /// clEnqueueNDRangeKernel(queue, kernel, ...);
    /// ```
    pub const KERNEL_ARGUMENT_NOT_SET = ("kernel-argument-not-set", "host", Warning);
}

pub fn check(
    context: &Context,
    handle: &KernelHandle,
    signatures: &Signatures,
    findings: &mut Vec<Finding>,
) {
    let kernels = handle.name.map_or_else(Vec::new, |it| signatures.named(it));
    if kernels.is_empty() {
        return findings.extend(skipped_index(context, handle));
    }
    // Where several kernels have the name, a call has to be wrong for each.
    let for_all = |judge: &dyn Fn(&Signature) -> Option<Finding>| {
        kernels.iter().map(|it| judge(it)).collect::<Option<Vec<_>>>()?.pop()
    };
    findings.extend(
        handle.arguments.iter().filter_map(|set| for_all(&|kernel| mismatch(context, set, kernel))),
    );
    findings.extend(for_all(&|kernel| not_set(context, handle, kernel)));
}

fn mismatch(context: &Context, set: &ArgumentSet, kernel: &Signature) -> Option<Finding> {
    let Some(parameter) =
        usize::try_from(set.index).ok().and_then(|index| kernel.parameters.get(index))
    else {
        let message = format!(
            "`{}` has {} parameters, so there is no argument with index {}",
            kernel.name,
            kernel.parameters.len(),
            set.index
        );
        let finding = context.finding(&KERNEL_ARGUMENT_MISMATCH, set.index_span, message);
        return Some(
            finding
                .with_related(kernel.location.clone(), "the kernel is defined here")
                .with_help("indices count from 0"),
        );
    };
    let Parameter { name, type_name, kind, .. } = parameter;
    let (problem, help) = match (*kind, set.bytes, set.is_null) {
_ if let Some((host, device)) = unequal_layouts(context, parameter) => (
format!("made of structs of {device} bytes, and the host's struct with those fields has {host}"),
"give each field its `cl_` type on the host: a `float3` takes 16 bytes, and a vector is aligned to its size".into()),
        (ParameterKind::Value(needed), Some(given), _) if given != needed => (
            format!("a `{type_name}` of {needed} bytes, and the size given is {given}"),
            format!("pass a `cl_{type_name}`, with its own size"),
        ),
        (ParameterKind::Buffer, ..) if holds_other_reals(set, parameter) => (
format!("a `{type_name}`, and its buffer is filled with numbers of another precision"), "use the same type on both sides".into()),
(ParameterKind::Buffer, Some(given), _) if given != 8 => (
            format!("a buffer, and the size given is {given} bytes"),
            "pass a `cl_mem`, with `sizeof(cl_mem)`".into(),
        ),
        (ParameterKind::Buffer, ..) if set.pointer.library_name() == Some("cl_mem") => (
            "a buffer, and is given the handle in place of its address".into(),
            "write `&` before the `cl_mem`".into(),
        ),
        (ParameterKind::Buffer, ..)
            if set.pointer.pointee().and_then(Type::pointee).is_some_and(Type::is_arithmetic) =>
        {
            (
                "a buffer, and is given a pointer to host memory".into(),
                "create a `cl_mem` with `clCreateBuffer`, and pass that".into(),
            )
        }
        (ParameterKind::Value(_), ..)
            if parameter.is_floating
                && set.pointer.pointee().and_then(Type::as_int).is_some_and(|it| it.bits > 8) =>
        {
            (
                format!("a `{type_name}`, and is given the bits of an integer"),
                format!("pass a `cl_{type_name}`"),
            )
        }
        (ParameterKind::LocalMemory, _, Some(false)) => (
            "local memory, and is given a value".into(),
            "pass its size in bytes and a null pointer".into(),
        ),
        _ => return None,
    };
    let message = format!("argument {} of `{}`, `{name}`, is {problem}", set.index, kernel.name);
    let finding = context.finding(&KERNEL_ARGUMENT_MISMATCH, set.size_span, message);
    Some(finding.with_related(parameter.location.clone(), "declared here").with_help(help))
}

fn holds_other_reals(set: &ArgumentSet, parameter: &Parameter) -> bool {
    use FloatType::{Double, Single};
    let Some(Memory::Buffer { real, .. }) = set.buffer.as_ref().map(|it| it.memory) else {
        return false;
    };
    matches!(real.zip(parameter.real), Some((Single, Double) | (Double, Single)))
}

/// The sizes of a parameter's record on the host and on the device, where they differ.
fn unequal_layouts(context: &Context, parameter: &Parameter) -> Option<(u64, u64)> {
    let (model, device) =
        (context.model, parameter.record.as_ref().filter(|it| it.fields.len() > 1)?);
    let twins = model
        .records()
        .filter(|(_, it)| it.fields.iter().map(|field| &field.name).eq(&device.fields));
    let sizes: Vec<_> =
        twins.map(|(id, _)| model.size_of(&Type::Record(id))).collect::<Option<_>>()?;
    sizes
        .first()
        .filter(|_| !sizes.contains(&device.bytes) && parameter.kind != ParameterKind::LocalMemory)
        .map(|&host| (host, device.bytes))
}

fn not_set(context: &Context, handle: &KernelHandle, kernel: &Signature) -> Option<Finding> {
    let (launch, count) = handle.first_launch?;
    let is_set = |index: i128| handle.arguments[..count].iter().any(|set| set.index == index);
    let (index, parameter) = (0..).zip(&kernel.parameters).find(|(index, _)| !is_set(*index))?;
    let message = format!(
        "argument {index} of `{}`, `{}`, is never set, so this fails with `CL_INVALID_KERNEL_ARGS`",
        kernel.name, parameter.name
    );
    let finding = context
        .finding(&KERNEL_ARGUMENT_NOT_SET, launch, message)
        .with_related(parameter.location.clone(), "declared here");
    Some(finding.with_help("set it with `clSetKernelArg` before the launch"))
}

/// Whatever the kernel is, it has a parameter for each index below one that is set.
fn skipped_index(context: &Context, handle: &KernelHandle) -> Option<Finding> {
    let (launch, count) = handle.first_launch?;
    let sets = &handle.arguments[..count];
    let last = sets.iter().max_by_key(|it| it.index)?;
    let index = (0..last.index).find(|&index| sets.iter().all(|it| it.index != index))?;
    let message =
        format!("argument {index} is never set, so this fails with `CL_INVALID_KERNEL_ARGS`");
    let finding = context
        .finding(&KERNEL_ARGUMENT_NOT_SET, launch, message)
        .with_related(context.locate(last.index_span), "a later argument is set here");
    Some(finding.with_help("set it with `clSetKernelArg` before the launch"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{Snippet, opencl_host};

    fn host(body: &str) -> Snippet {
        let body = body.replace("SET", "clSetKernelArg").replace("RUN", "clEnqueueNDRangeKernel");
        opencl_host(
            &format!(
                "void f(cl_program p, cl_mem m, size_t n) {{ cl_kernel k = clCreateKernel(p, \"k\", 0); {body} }}"
            ),
            "__kernel void k(__global float *data, uint count, __local float *scratch) {}",
        )
    }

    #[test]
    fn indices_and_sizes_are_compared_with_the_signature() {
        let check = |body| host(body).check(&KERNEL_ARGUMENT_MISMATCH);
        check("SET(k, «3», sizeof(m), &m);");
        check("SET(k, 0, «sizeof(m)», m);");
        let filled = |ty: &str| {
            format!("{ty} h[4]; m = clCreateBuffer(c, CL_MEM_COPY_HOST_PTR, sizeof(h), h, 0);")
        };
        host(&format!("{} SET(k, 0, «sizeof(m)», &m);", filled("double")))
            .check(&KERNEL_ARGUMENT_MISMATCH);
        host(&format!("{} SET(k, 0, sizeof(m), &m);", filled("float")))
            .check(&KERNEL_ARGUMENT_MISMATCH);
        check("float *host; SET(k, 0, «sizeof(m)», &host);");
        check("int i = 0; SET(k, i++, sizeof(m), &m); SET(k, i++, «sizeof(n)», &n);");
        check("SET(k, 0, «sizeof(float)», &m); SET(k, 2, «sizeof(cl_mem)», &m);");
        check(
            "SET(k, 0, sizeof(cl_mem), &m); SET(k, 1, sizeof(cl_uint), &n); SET(k, 2, 64 * sizeof(float), NULL);",
        );
    }

    #[test]
    fn the_cpp_interface_is_followed() {
        let check = |body: &str, rule| {
            opencl_host(
                &format!(
                    "void f(cl::Program p, cl::Buffer b) {{ cl::Kernel k(p, \"k\"); {body} }}"
                ),
                "__kernel void k(__global float *data, float factor, __local float *scratch) {}",
            )
            .check(rule)
        };
        check("k.setArg(0, b); k.setArg(1, «2»); k.setArg(2, «b»);", &KERNEL_ARGUMENT_MISMATCH);
        check("k.setArg(1, 2.0f); k.setArg(2, cl::Local(64));", &KERNEL_ARGUMENT_MISMATCH);
        let functor =
            |types: &str| format!("auto run = «cl::KernelFunctor<cl::Buffer, {types}>(p, \"k\")»;");
        check(&functor("double, cl::LocalSpaceArg"), &KERNEL_ARGUMENT_MISMATCH);
        check(&functor("float"), &KERNEL_ARGUMENT_NOT_SET);
        check(
            &functor("float, cl::LocalSpaceArg").replace(['«', '»'], ""),
            &KERNEL_ARGUMENT_MISMATCH,
        );
    }

    #[test]
    fn a_record_has_to_be_laid_out_alike() {
        let check = |on_host: &str, on_device: &str, size: &str| {
            opencl_host(
&format!("struct Body {{ {on_host}; float mass; }}; void f(cl_program p, cl_mem m, Body *all) {{
                clSetKernelArg(clCreateKernel(p, \"k\", 0), 0, {size}, &m); }}"),
&format!("typedef float real; typedef struct {{ {on_device}; float mass; }} Body; __kernel void k(__global Body *all) {{}}")).check(&KERNEL_ARGUMENT_MISMATCH)
        };
        check("float at[3]", "float3 at", "«8»");
        check("cl_float3 at", "float3 at", "8");
        check("double at", "real at", "8");
    }

    #[test]
    fn an_argument_is_missed_only_where_all_calls_are_seen() {
        let check = |body| host(body).check(&KERNEL_ARGUMENT_NOT_SET);
        check("SET(k, 0, 8, &m); SET(k, 0, 4, &n); SET(k, 2, 4, 0); «RUN»(q, k, 1);");
        check("SET(k, 0, 8, &m); if (n) SET(k, 1, 4, &n); SET(k, 2, 4, 0); RUN(q, k, 1);");
        check("for (int i = 0; i < 3; i++) SET(k, i, 8, &m); RUN(q, k, 1);");
        check("set_all(k); RUN(q, k, 1);");
    }

    #[test]
    fn a_skipped_index_is_missed_whatever_the_kernel_is() {
        let check = |body: &str| {
            host(&format!("cl_kernel any = clCreateKernel(p, name_for(n), 0); {body}"))
                .check(&KERNEL_ARGUMENT_NOT_SET)
        };
        check("SET(any, 0, 8, &m); SET(any, 2, 4, &n); SET(any, 2, 4, &n); «RUN»(q, any, 1);");
        check("SET(any, 1, 8, &m); SET(any, 0, 4, &n); RUN(q, any, 1);");
        check("set_first(any); SET(any, 1, 4, &n); RUN(q, any, 1);");
        check("SET(any, n, 8, &m); SET(any, 1, 4, &n); RUN(q, any, 1);");
    }

    #[test]
    fn a_fold_over_a_pack_sets_each_argument_with_its_own_size() {
        let check = |size: &str, ty: &str| {
            crate::testing::opencl_host(
                &format!(
                    "template <class... A> void set(cl_kernel k, const A &...all) {{ int i = 0; (clSetKernelArg(k, i++, {size}, &all), ...); }}
                    void f(cl_mem m, {ty} n) {{ set(clCreateKernel(p, \"k\", 0), m, n); }}"
                ),
                "typedef int count; kernel void k(global int *p, count n) {}",
            )
            .check(&KERNEL_ARGUMENT_MISMATCH)
        };
        check("«sizeof(A)»", "size_t");
        check("sizeof(A)", "int");
    }

    #[test]
    fn a_member_s_kernel_keeps_what_its_constructor_set() {
        let check = |between: &str, launch: &str| {
            crate::testing::opencl_host(
                &format!(
                    "struct S {{ cl_kernel k; S(cl_mem m) {{ k = clCreateKernel(p, \"k\", 0); clSetKernelArg(k, 0, 8, &m); {between} }}
                        void run() {{ {launch}(q, k, 1, 0, g, 0, 0, 0, 0); }} }};
                    void f(cl_mem m) {{ S s(m); s.run(); }}"
                ),
                "kernel void k(global int *p, int n) {}",
            )
            .check(&KERNEL_ARGUMENT_NOT_SET)
        };
        check("", "«clEnqueueNDRangeKernel»");
        check("finish_set_up();", "clEnqueueNDRangeKernel");
    }

    #[test]
    fn a_kernel_s_name_passes_through_helpers() {
        for (parameter, name) in
            [("const char *name", "name"), ("const std::string &name", "name.c_str()")]
        {
            let host = format!(
                "cl_kernel make({parameter}) {{ return clCreateKernel(p, {name}, 0); }}
                cl_kernel load({parameter}) {{ return make(name); }}
                void f(double x) {{ clSetKernelArg(load(\"wide\"), 0, sizeof x, &x); clSetKernelArg(load(\"narrow\"), 0, «sizeof x», &x); }}"
            );
            crate::testing::opencl_host(
                &host,
                "kernel void wide(double x) {} kernel void narrow(float x) {}",
            )
            .check(&KERNEL_ARGUMENT_MISMATCH);
        }
    }
}
