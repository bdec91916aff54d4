//! Works out which functions a device compiler builds, and how a kernel reaches each.

use crate::{CallEdge, DeviceUse, Function, FunctionId, Model, Reach, Specifiers};
use gpulint_base::Language;
use std::collections::VecDeque;

pub fn mark(model: &mut Model) {
    let ids = || (0..model.functions.len() as u32).map(FunctionId);
    let kernels: Vec<_> = ids().filter(|&id| model[id].is_kernel).collect();
    let declared: Vec<_> =
        ids().filter(|&id| is_declared_for_device(model.language, &model[id])).collect();
    let mut doubtful = Vec::new();
    for &kernel in &kernels {
        spread(
            model,
            kernel,
            DeviceUse { kernel: Some(kernel), caller: None, is_uncertain: false },
            &mut doubtful,
        );
    }
    // What is certain is marked first, so that no doubtful way there hides it.
    while let Some((function, usage)) = doubtful.pop() {
        spread(model, function, usage, &mut doubtful);
    }
    for function in declared {
        // Unless a kernel calls it, a compiler may build a template or an inline function for
        // the host alone.
        let is_uncertain = model[function].specifiers.contains(Specifiers::HOST);
        doubtful.push((function, DeviceUse { kernel: None, caller: None, is_uncertain }));
        while let Some((function, usage)) = doubtful.pop() {
            spread(model, function, usage, &mut doubtful);
        }
    }
}

fn is_declared_for_device(language: Language, function: &Function) -> bool {
    match language {
        Language::OpenCl => true,
        Language::Cuda | Language::Hip => function.specifiers.contains(Specifiers::DEVICE),
        Language::Sycl => function.specifiers.contains(Specifiers::SYCL_EXTERNAL),
        Language::OpenClHost => false,
    }
}

/// Marks all that `start` surely calls, and leaves what it may call in `doubtful`.
fn spread(
    model: &mut Model,
    start: FunctionId,
    usage: DeviceUse,
    doubtful: &mut Vec<(FunctionId, DeviceUse)>,
) {
    let mut queue = VecDeque::from([(start, usage)]);
    while let Some((function, usage)) = queue.pop_front() {
        let is_own_kernel = usage.kernel == Some(function) && usage.caller.is_none();
        if model[function].on_device.is_some() || (model[function].is_kernel && !is_own_kernel) {
            continue;
        }
        model[function].on_device = Some(usage);
        for &CallEdge { callee, span, reach, .. } in &model[function].edges {
            let is_doubtful = reach != Reach::Surely;
            let is_uncertain = usage.is_uncertain || is_doubtful;
            let next = (
                callee,
                DeviceUse { kernel: usage.kernel, caller: Some((function, span)), is_uncertain },
            );
            if is_doubtful { doubtful.push(next) } else { queue.push_back(next) }
        }
    }
}
