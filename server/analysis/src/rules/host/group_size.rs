//! An OpenCL launch's local size, against what its kernel in another file declares and indexes.

use super::signatures::Signatures;
use crate::Pass;
use crate::flow::host::KernelHandle;
use crate::flow::terms::Depends;
use crate::flow::{Tracers, bounds, worlds};
use crate::model::{AddressSpace, Extent, FunctionId, Launch};
use crate::rules::Context;
use crate::rules::kernel::OUT_OF_BOUNDS;
use crate::rules::portability::GROUP_SIZE_MISMATCH;
use gpulint_base::Finding;

pub fn check(context: &Context, handle: &KernelHandle, signatures: &Signatures) -> Option<Finding> {
    let size = handle.group_size?;
    let (pass, kernel) = signatures.only_definition(handle.name)?;
    unequal(context, &size, pass, kernel).or_else(|| overrun(context, handle, size, pass, kernel))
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

fn overrun(
    context: &Context,
    handle: &KernelHandle,
    size: Extent,
    pass: &Pass,
    kernel: FunctionId,
) -> Option<Finding> {
    let (span, count) = handle.first_launch?;
    let set = |index: usize| handle.arguments[..count].iter().rfind(|it| it.index == index as i128);
    let local_bytes = |index| set(index).filter(|it| it.is_null == Some(true))?.bytes;
    let launch = Launch {
        group_size: Some(size),
        argument_bytes: (0..pass.model[kernel].parameters.len()).map(local_bytes).collect(),
        ..Launch::blank(span, kernel)
    };
    let trace = Tracers::new(&pass.model, &pass.source.text).trace(kernel);
    let setting = worlds::settings_of(&pass.model, &trace, &[&launch]).pop()?;
    let overrun = bounds::find(&trace, &setting, false).into_iter().find(|overrun| {
        let varies = |address| trace.terms.has(address, Depends::VARYING);
        trace[overrun.region].space == AddressSpace::Local
            && trace[overrun.event].access().is_some_and(|access| varies(access.address))
    })?;
    let region = &trace[overrun.region];
    let message = format!(
        "out of bounds: with {} work-items, `{}` reaches element {} of `{}`, which has {}",
        overrun.world.threads(),
        handle.name,
        overrun.offset.div_euclid(region.element_bytes as i64),
        region.name,
        overrun.bytes / region.element_bytes,
    );
    let (at, help) = match region.parameter.and_then(|index| set(index as usize)) {
        Some(set) => (set.size_span, "this size counts bytes, for the whole work-group"),
        None => (size.span, "take the array's length and the local size from one constant"),
    };
    let access = pass.source.locate(trace[overrun.event].span).in_host_file();
    let finding = context.finding(&OUT_OF_BOUNDS, at, message);
    Some(finding.with_related(access, "it is accessed here").with_help(help))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::testing::{Snippet, opencl_host};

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
