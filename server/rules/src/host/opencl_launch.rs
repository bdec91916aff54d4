//! An OpenCL launch, against what its kernel in another file declares and does.

use super::kernel_arguments::KERNEL_ARGUMENT_MISMATCH;
use super::signatures::Signatures;
use crate::Context;
use crate::kernel::OUT_OF_BOUNDS;
use crate::portability::GROUP_SIZE_MISMATCH;
use gpulint_analysis::Pass;
use gpulint_base::Finding;
use gpulint_flow::host::{ArgumentSet, KernelHandle, Memory, Size};
use gpulint_flow::kernel::terms::Depends;
use gpulint_flow::kernel::trace::{Access, Cause, EventId, Exit};
use gpulint_flow::kernel::{Trace, Tracers, bounds, worlds};
use gpulint_model::{AddressSpace, Extent, FunctionId, Launch};

pub fn check(context: &Context, handle: &KernelHandle, signatures: &Signatures) -> Option<Finding> {
    handle.first_launch?;
    let (pass, kernel) = signatures.only_definition(handle.name)?;
    handle.group_size.and_then(|size| unequal(context, &size, pass, kernel)).or_else(|| {
        let trace = Tracers::new(&pass.model, &pass.source.text).trace(kernel);
        overrun(context, handle, pass, &trace)
            .or_else(|| write_to_read_only(context, handle, pass, &trace))
    })
}

/// What a parameter holds at the first launch.
fn argument<'a>(handle: &'a KernelHandle, index: usize) -> Option<&'a ArgumentSet> {
    handle.arguments[..handle.first_launch?.1].iter().rfind(|it| it.index == index as i128)
}

fn unequal(context: &Context, size: &Extent, pass: &Pass, kernel: FunctionId) -> Option<Finding> {
    let required = pass.model[kernel].attribute("reqd_work_group_size")?;
    let mut pairs = size.axes.iter().zip(&required.arguments).filter_map(|(a, b)| a.zip(*b));
    let (given, wanted) = pairs.find(|&(given, wanted)| i128::from(given) != wanted)?;
    let message = format!(
        "this work-group has a size of {given} where `reqd_work_group_size` requires {wanted}"
    );
    let finding = context.finding(&GROUP_SIZE_MISMATCH, size.span, message);
    let declared = pass.source.locate(required.span).in_host_file();
    Some(finding.with_related(declared, "declared here").with_help("take both from one constant"))
}

fn write_to_read_only(
    context: &Context,
    handle: &KernelHandle,
    pass: &Pass,
    trace: &Trace,
) -> Option<Finding> {
    // A flag may turn a write off for this launch.
    let is_mode = |test: &Exit| {
        test.cause == Cause::Branch && !trace.terms.has(test.passes, Depends::VARYING)
    };
    let is_sure_write = |(event, access): &(EventId, &Access)| {
        access.kind.writes() && !trace.tests(trace[*event].condition).any(is_mode)
    };
    let (event, region, buffer) =
        trace.accesses().filter(is_sure_write).find_map(|(event, access)| {
            let region = &trace[access.region];
            let buffer = argument(handle, region.parameter? as usize)?.buffer.as_ref()?;
            matches!(buffer.memory, Memory::Buffer { is_read_only: true, .. })
                .then_some((event, region, buffer))
        })?;
    let message = format!(
        "this buffer is `CL_MEM_READ_ONLY`, and `{}` writes it as `{}`",
        handle.name, region.name
    );
    let write = pass.source.locate(trace[event].span).in_host_file();
    let finding = context.finding(&KERNEL_ARGUMENT_MISMATCH, buffer.span, message);
    let help = "a device may drop the writes: use `CL_MEM_READ_WRITE`";
    Some(finding.with_related(write, "it is written here").with_help(help))
}

/// The first launch in numbers. The variables in its global size all get one value, and so do the
/// buffers and the arguments that are made of them alone.
fn example_launch(
    context: &Context,
    handle: &KernelHandle,
    pass: &Pass,
    kernel: FunctionId,
) -> Option<Launch> {
    const EXAMPLE: u64 = 256;
    let span = handle.first_launch?.0;
    let all = handle
        .items
        .as_ref()
        .and_then(|axes| axes.iter().cloned().try_fold(Size::constant(1), Size::times));
    let bytes = |set: &ArgumentSet| match &set.buffer {
        Some(buffer) => buffer
            .size
            .as_ref()?
            .expanded(context.model)
            .filter(|it| Some(&it.symbols) == all.as_ref().map(|all| &all.symbols))?
            .value_with(EXAMPLE),
        None => set.bytes.filter(|_| set.is_null == Some(true) && handle.group_size.is_some()),
    };
    let is_in_range = |symbol| all.as_ref().is_some_and(|all| all.symbols.contains(symbol));
    let is_example = all.as_ref().is_some_and(|all| !all.symbols.is_empty());
    let number = |index| {
        let number = argument(handle, index)?.number.as_ref()?;
        let suits =
            number.symbols.iter().all(is_in_range) && number.symbols.is_empty() != is_example;
        number.value_with(EXAMPLE).filter(|_| suits).map(i128::from)
    };
    let axes = |sizes: &Vec<Size>| {
        [0, 1, 2].map(|axis| sizes.get(axis).map_or(Some(1), |it| it.value_with(EXAMPLE)))
    };
    let indices = 0..pass.model[kernel].parameters.len();
    Some(Launch {
        group_size: handle.group_size,
        items: handle.items.as_ref().map(|sizes| Extent { axes: axes(sizes), span }),
        arguments: indices.clone().map(number).collect(),
        argument_bytes: indices.map(|index| bytes(argument(handle, index)?)).collect(),
        ..Launch::blank(span, kernel)
    })
}

fn overrun(
    context: &Context,
    handle: &KernelHandle,
    pass: &Pass,
    trace: &Trace,
) -> Option<Finding> {
    let launch = example_launch(context, handle, pass, trace.kernel)?;
    let setting = worlds::settings_of(&pass.model, trace, &[&launch]).pop()?;
    // What is outside whatever the launch, the kernel's own file reports.
    let overrun = bounds::find(trace, &setting, false).into_iter().find(|overrun| {
        let (region, varies) =
            (&trace[overrun.region], |address| trace.terms.has(address, Depends::VARYING));
        (region.parameter.is_some()
            || region.space == AddressSpace::Local && handle.group_size.is_some())
            && trace[overrun.event].access().is_some_and(|access| varies(access.address))
    })?;
    let region = &trace[overrun.region];
    let items = match region.space {
        AddressSpace::Local => overrun.world.threads() as u64,
        _ => launch.items?.total()?,
    };
    let message = format!(
        "out of bounds: with {items} work-items, `{}` reaches element {} of `{}`, which has {}",
        handle.name,
        overrun.offset.div_euclid(region.element_bytes as i64),
        region.name,
        overrun.bytes / region.element_bytes
    );
    let (at, help) = match region.parameter.and_then(|index| argument(handle, index as usize)) {
        Some(ArgumentSet { buffer: Some(buffer), .. }) => (
            buffer.size_span,
            "this size counts bytes: make it larger, or test the index in the kernel",
        ),
        Some(set) => (set.size_span, "this size counts bytes, for the whole work-group"),
        None => (
            handle.group_size?.span,
            "take the array's length and the local size from one constant",
        ),
    };
    let access = pass.source.locate(trace[overrun.event].span).in_host_file();
    let finding = context.finding(&OUT_OF_BOUNDS, at, message);
    Some(finding.with_related(access, "it is accessed here").with_help(help))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{Snippet, opencl_host};

    fn launched(kernel: &str, setup: &str, local: &str) -> Snippet {
        let host = format!(
            "void run(cl_command_queue q, cl_program p) {{
                cl_kernel k = clCreateKernel(p, \"k\", 0); {setup}
                size_t all = 1024, small = 64, large = 256;
                clEnqueueNDRangeKernel(q, k, 1, 0, &all, {local}, 0, 0, 0);
            }}"
        );
        opencl_host(&host, kernel)
    }

    #[test]
    fn a_required_size_has_to_be_met() {
        let kernel = "__kernel __attribute__((reqd_work_group_size(64, 1, 1))) void k() {}";
        launched(kernel, "", "«&large»").check(&GROUP_SIZE_MISMATCH);
        launched(kernel, "", "&small").check(&GROUP_SIZE_MISMATCH);
    }

    fn with_buffer(flags: &str, size: &str) -> String {
        format!(
            "cl_mem m = clCreateBuffer(c, {flags}, {size}, 0, 0); int n = 1000;
            clSetKernelArg(k, 0, 8, &m); clSetKernelArg(k, 1, 4, &n);"
        )
    }

    #[test]
    fn a_buffer_has_to_hold_the_global_range() {
        let check = |guard: &str, size: &str| {
            let kernel = format!(
                "__kernel void k(__global int *p, int n) {{ int i = get_global_id(0); {guard} p[i] = 0; }}"
            );
            launched(&kernel, &with_buffer("0", size), "NULL").check(&OUT_OF_BOUNDS)
        };
        check("", "«4000»");
        check("", "4096");
        check("if (i < n)", "4000");
        check("if (i <= n)", "«4000»");
    }

    #[test]
    fn sizes_that_are_made_of_one_variable_are_compared() {
        let check = |element: &str, size: &str| {
            opencl_host(&format!("void f(cl::Program p, cl::Context c, cl::CommandQueue q, int n, int other) {{
                cl::Kernel k(p, \"k\"); cl::Buffer b(c, CL_MEM_READ_WRITE, {size}); k.setArg(0, b); k.setArg(1, n);
                q.enqueueNDRangeKernel(k, cl::NullRange, cl::NDRange(n));
            }}"), &format!("__kernel void k(__global {element} *p, int n) {{ int i = get_global_id(0); if (i < n) p[i] = 0; }}")).check(&OUT_OF_BOUNDS)
        };
        check("float", "«n»");
        check("float3", "«n * 3 * sizeof(float)»");
        check("float", "n * sizeof(float)");
        check("float", "other");
    }

    #[test]
    fn a_kernel_may_not_write_a_read_only_buffer() {
        let check = |body: &str, setup: &str| {
            launched(
                &format!("__kernel void k(__global int *p, int n) {{ {body} }}"),
                setup,
                "NULL",
            )
            .check(&KERNEL_ARGUMENT_MISMATCH)
        };
        let setup = with_buffer("CL_MEM_READ_ONLY", "4096");
        check("*p = 0;", &setup.replace("clCreate", "«clCreate").replace("0, 0);", "0, 0)»;"));
        check("n = *p;", &setup);
        check("if (n == 1) *p = 0;", &setup);
    }

    #[test]
    fn local_memory_has_to_hold_the_group() {
        let array = "__kernel void k() { __local float t[64]; t[get_local_id(0)] = 0; }";
        launched(array, "", "«&large»").check(&OUT_OF_BOUNDS);
        launched(array, "", "&small").check(&OUT_OF_BOUNDS);
        let given = "__kernel void k(__local float *t) { t[get_local_id(0)] = 0; }";
        launched(given, "clSetKernelArg(k, 0, «64», NULL);", "&small").check(&OUT_OF_BOUNDS);
        launched(given, "clSetKernelArg(k, 0, 256, NULL);", "&small").check(&OUT_OF_BOUNDS);
    }
}
