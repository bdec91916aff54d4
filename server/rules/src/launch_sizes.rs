//! A unit's kernels and their launches, for those who want their sizes and no verdict.

use crate::kernel::launches::{named, of_declarers, of_hosts, of_pass};
use crate::portability::{attribute_extent, dynamic_parts, group_size_mismatch};
use crate::{Context, Memo, Neighbours};
use gpulint_analysis::Analysis;
use gpulint_base::{KernelDefinition, Language, Launch};
use gpulint_flow::launch::{Called, LaunchContext};
use gpulint_model::{AddressSpace, Function, FunctionId, Type};

/// Those in the unit, in its script, in the OpenCL hosts that build it, in the files that declare its
/// kernels and, for a header, in the file that includes it. Each comes once.
pub fn launches(analysis: &Analysis, neighbours: &dyn Neighbours, memo: &Memo) -> Vec<Launch> {
    let mut all = of_unit(analysis, neighbours, memo);
    if let Some(includer) = neighbours.includer() {
        let is_new =
            |it: &Launch| it.kernel_location.file == analysis.unit.file && !all.contains(it);
        let included: Vec<_> = of_unit(&includer, &(), memo).into_iter().filter(is_new).collect();
        all.extend(included);
    }
    all
}

fn of_unit(analysis: &Analysis, neighbours: &dyn Neighbours, memo: &Memo) -> Vec<Launch> {
    let mut all = Vec::new();
    for context in device_contexts(analysis) {
        let context = context.with_neighbours(neighbours);
        let mut own = of_pass(&context, &context.program());
        own.extend(of_declarers(&context, &own, memo));
        let hosts =
            if context.is(Language::OpenCl) { of_hosts(&context, memo) } else { Vec::new() };
        for (id, kernel) in context.model.kernels() {
            let own = own.iter().filter(|it| it.called == Called::Kernel(id));
            for launch in own.chain(named(&hosts, &kernel.name)) {
                let launch = describe(&context, id, launch);
                all.extend((!all.contains(&launch)).then_some(launch));
            }
        }
    }
    all
}

fn device_contexts(analysis: &Analysis) -> impl Iterator<Item = Context<'_>> {
    let on_device = analysis.passes.iter().filter(|it| it.audience.is_device);
    let real = on_device.filter(|it| !it.audience.is_speculative && !it.audience.is_translated);
    real.map(|pass| Context::new(&analysis.unit, pass))
}

/// Each kernel's definition, once for each pass and each instance.
pub fn definitions(analysis: &Analysis) -> Vec<KernelDefinition> {
    let of = |context: &Context, kernel: &Function| KernelDefinition {
        name: kernel.qualified_name.to_string(),
        parameter_types: context.model.parameter_types(kernel),
        location: context.locate(kernel.name_span).in_host_file(),
        required_threads: attribute_extent(context.model.language, kernel, "reqd_work_group_size")
            .and_then(|it| it.total()),
        most_threads: group_size_mismatch::bound_of(context, kernel)
            .map(|it| it.0)
            .filter(|&it| it > 0),
    };
    let all = device_contexts(analysis)
        .flat_map(|context| context.model.kernels().map(move |(_, it)| of(&context, it)));
    all.collect()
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
