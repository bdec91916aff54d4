//! The launches of a unit's kernels, for those who want their sizes and no verdict.

use crate::kernel::launches::{named, of_hosts, of_pass};
use crate::portability::{attribute_extent, dynamic_parts};
use crate::{Context, Memo, Neighbours};
use gpulint_analysis::Analysis;
use gpulint_base::{Language, Launch};
use gpulint_flow::launch::{Called, LaunchContext};
use gpulint_model::{AddressSpace, FunctionId, Type};

/// Those in the unit, in its script and in the OpenCL hosts that build it, each once.
pub fn launches(analysis: &Analysis, neighbours: &dyn Neighbours, memo: &Memo) -> Vec<Launch> {
    let mut all = Vec::new();
    let on_device = analysis.passes.iter().filter(|it| it.audience.is_device);
    for pass in on_device.filter(|it| !it.audience.is_speculative && !it.audience.is_translated) {
        let context = Context::new(&analysis.unit, pass).with_neighbours(neighbours);
        let own = of_pass(&context, &context.program());
        let hosts =
            if context.is(Language::OpenCl) { of_hosts(&context, memo) } else { Vec::new() };
        for (id, kernel) in pass.model.kernels() {
            let own = own.iter().filter(|it| it.called == Called::Kernel(id));
            for launch in own.chain(named(&hosts, &kernel.name)) {
                let launch = describe(&context, id, launch);
                all.extend((!all.contains(&launch)).then_some(launch));
            }
        }
    }
    all
}

fn describe(context: &Context, id: FunctionId, launch: &LaunchContext) -> Launch {
    let (model, kernel) = (context.model, &context.model[id]);
    let is_local = |index: usize| {
        let parameter = kernel.parameters.get(index);
        parameter.is_some_and(|&it| matches!(model[it].ty, Type::Pointer(_, AddressSpace::Local)))
    };
    let required =
        || Some(attribute_extent(context.model.language, kernel, "reqd_work_group_size")?.axes);
    let arguments = kernel.template_arguments.iter();
    Launch {
        kernel: kernel.name.to_string(),
        template_arguments: arguments.map(|it| model.template_argument_name(it)).collect(),
        kernel_location: context.locate(kernel.name_span).in_host_file(),
        location: launch.location.in_host_file(),
        grid: launch.constant_grid().unwrap_or_default(),
        block: required().or(launch.constant_group_size()).unwrap_or_default(),
        dynamic_bytes: match context.is(Language::Sycl) {
            true => accessor_bytes(context, id),
            false => launch.constant_local_bytes(is_local),
        },
    }
}

/// The size of a SYCL kernel's local accessors, if each one's is known.
fn accessor_bytes(context: &Context, kernel: FunctionId) -> Option<u64> {
    let (model, launch) = (context.model, context.live().launches_of(kernel).next()?);
    let captures = model[kernel].closure.iter().flat_map(|&it| &model[it].captures);
    let accessors = captures.filter(|it| model[it.variable].ty.is_local_accessor()).count();
    let parts = dynamic_parts(context, launch);
    (parts.len() >= accessors)
        .then(|| parts.iter().fold(0, |all: u64, it| all.saturating_add(it.0)))
}
