//! Compares an amount with a limit of the targets.

use crate::Context;
use gpulint_base::{Finding, Language, Target, limit};
use gpulint_model::{Extent, Function};

/// Of a block's threads, in CUDA and in HIP.
pub const MOST_THREADS: u64 = 1024;

/// What no CUDA device allows more of.
const CUDA_LIMITS: [(&str, u64); 9] = [
    (limit::GROUP_SIZE, MOST_THREADS),
    (limit::GROUP_SIZE_BY_AXIS[0], 1024),
    (limit::GROUP_SIZE_BY_AXIS[1], 1024),
    (limit::GROUP_SIZE_BY_AXIS[2], 64),
    (limit::GRID_SIZE_BY_AXIS[0], (1 << 31) - 1),
    (limit::GRID_SIZE_BY_AXIS[1], 65_535),
    (limit::GRID_SIZE_BY_AXIS[2], 65_535),
    (limit::CONSTANT_MEMORY_BYTES, 64 << 10),
    (limit::PARAMETER_BYTES, 32_764),
];

/// The same for HIP, whose runtime holds a grid to none of the limits that it reports.
const HIP_LIMITS: [(&str, u64); 4] = [
    (limit::GROUP_SIZE, MOST_THREADS),
    (limit::GROUP_SIZE_BY_AXIS[0], 1024),
    (limit::GROUP_SIZE_BY_AXIS[1], 1024),
    (limit::GROUP_SIZE_BY_AXIS[2], 1024),
];

fn language_limit(context: &Context, name: &str) -> Option<u64> {
    let limits: &[_] = match context.model.library {
        Language::Cuda => &CUDA_LIMITS,
        Language::Hip => &HIP_LIMITS,
        _ => &[],
    };
    limits.iter().find(|(known, _)| *known == name).map(|&(_, most)| most)
}

/// A finding for each limit that the amount is over. `report` gets the end of its message.
pub fn over_limit(
    context: &Context,
    name: &str,
    amount: u64,
    report: impl Fn(String) -> Finding,
) -> Vec<Finding> {
    over_limit_on(context, &context.devices().flatten().collect::<Vec<_>>(), name, amount, report)
}

pub fn over_limit_on(
    context: &Context,
    targets: &[&Target],
    name: &str,
    amount: u64,
    report: impl Fn(String) -> Finding,
) -> Vec<Finding> {
    if let Some(most) = language_limit(context, name).filter(|&most| amount > most) {
        return vec![report(format!(
            "over {}'s limit of {}",
            context.model.library,
            grouped(most)
        ))];
    }
    let findings = targets.iter().filter_map(|target| {
        let most = target.limit(name).filter(|&most| amount > most)?;
        let finding = report(format!("over the limit of {} on {{targets}}", grouped(most)));
        Some(finding.with_targets([target.name.as_str()]))
    });
    findings.collect()
}

/// 65,536
pub fn grouped(number: u64) -> String {
    match number {
        ..1000 => number.to_string(),
        _ => format!("{},{:03}", grouped(number / 1000), number % 1000),
    }
}

/// The product of the axes that are known.
pub fn least_total(extent: &Extent) -> u64 {
    extent.axes.iter().flatten().fold(1, |total, &axis| total.saturating_mul(axis))
}

/// How a message refers to an axis.
pub fn axis_name(context: &Context, axis: usize) -> &'static str {
    match context.model.language {
        Language::Sycl => ["the last dimension", "the last dimension but one", "dimension 0"][axis],
        _ => ["x", "y", "z"][axis],
    }
}

/// The size that an attribute such as `reqd_work_group_size` gives a kernel.
pub fn attribute_extent(language: Language, kernel: &Function, name: &str) -> Option<Extent> {
    let attribute = kernel.attribute(name)?;
    let mut sizes: Vec<_> =
        attribute.arguments.iter().map(|size| u64::try_from((*size)?).ok()).collect();
    // SYCL lists the fastest axis last.
    if language == Language::Sycl {
        sizes.reverse();
    }
    let axes = [0, 1, 2].map(|axis| sizes.get(axis).copied().unwrap_or(Some(1)));
    Some(Extent { axes, span: attribute.span })
}
