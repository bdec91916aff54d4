//! Faults between the host and the device.

mod command_group;
mod copy_direction;
mod discarded;
mod element_size;
mod grid_sync;
mod host_accessor;
pub mod ignored_stream;
mod kernel_arguments;
mod kernel_name;
mod leak;
mod mismatched_free;
mod missing_sync;
mod moves;
mod opencl_launch;
mod pointer_side;
mod runtime_arguments;
mod shallow_copy;
pub mod signatures;
pub(crate) mod transfer_size;
mod unallocated;
mod unchecked;
mod unlinked_function;
mod unwritten;
mod use_after_free;
mod wrong_device;

use super::portability::{self, not_divisible, opencl_group_over_limit};
use super::{Check, Context};
use gpulint_base::{Finding, Language};
use gpulint_flow::host::{self, Allocation, Fault, Memory};
use signatures::Signatures;

pub use kernel_name::UNKNOWN_KERNEL_NAME;

pub const CHECKS: &[Check] = &[
    Check {
        rules: &[
            pointer_side::HOST_POINTER_IN_KERNEL,
            pointer_side::DEVICE_POINTER_ON_HOST,
            copy_direction::COPY_DIRECTION,
            transfer_size::TRANSFER_SIZE,
            mismatched_free::MISMATCHED_FREE,
            use_after_free::USE_AFTER_FREE,
            unallocated::UNALLOCATED_POINTER,
            unwritten::UNINITIALIZED_DEVICE_MEMORY,
            missing_sync::MISSING_HOST_SYNC,
            missing_sync::QUEUE_RACE,
            kernel_name::UNKNOWN_KERNEL_NAME,
            kernel_arguments::KERNEL_ARGUMENT_MISMATCH,
            kernel_arguments::KERNEL_ARGUMENT_NOT_SET,
            wrong_device::WRONG_DEVICE,
            portability::GROUP_SIZE_MISMATCH,
            portability::GROUP_SIZE_OVER_LIMIT,
            portability::ND_RANGE_NOT_DIVISIBLE,
        ],
        run: check_host_flow,
    },
    unlinked_function::CHECK,
    leak::CHECK,
    wrong_device::CHECK,
    unchecked::CHECK,
    runtime_arguments::CHECK,
    command_group::CHECK,
    host_accessor::CHECK,
    grid_sync::CHECK,
    ignored_stream::CHECK,
    element_size::CHECK,
    shallow_copy::CHECK,
    moves::CHECK,
    discarded::CHECK,
];

/// Follows the host code once, for all the rules that read what it does.
fn check_host_flow(context: &Context, findings: &mut Vec<Finding>) {
    if !context.audience.is_host || context.is(Language::OpenCl) {
        return;
    }
    let flow = host::follow(context.model, &|span| context.source.is_in_main_file(span.start));
    findings.extend(flow.faults.iter().filter_map(|fault| finding(context, fault)));
    if !flow.kernel_handles.is_empty() || !flow.group_sizes.is_empty() {
        let signatures = Signatures::new(context.neighbours.programs());
        for (size, kernel) in &flow.group_sizes {
            findings.extend(opencl_group_over_limit(
                context,
                size,
                &signatures.targets_of(context, *kernel),
            ));
        }
        for handle in &flow.kernel_handles {
            findings.extend(kernel_name::check(context, handle, &signatures));
            kernel_arguments::check(context, handle, &signatures, findings);
            findings.extend(opencl_launch::unwritten_arguments(context, handle, &signatures));
            findings.extend(opencl_launch::check(context, handle, &signatures));
            if signatures.needs_uniform_groups() {
                findings.extend(
                    handle
                        .ranges
                        .iter()
                        .filter_map(|&[items, size]| not_divisible(context, items, size)),
                );
            }
        }
    }
}

fn finding(context: &Context, fault: &Fault) -> Option<Finding> {
    Some(match fault {
        Fault::HostMemoryInKernel { at, allocation, receiver } => {
            pointer_side::in_kernel(context, *at, allocation, *receiver)?
        }
        Fault::FunctionInKernel { at } => pointer_side::function_in_kernel(context, *at),
        Fault::Unallocated { at, declared, lost } => {
            unallocated::finding(context, *at, *declared, *lost)
        }
        Fault::AddressOfHolder { at, is_container } => {
            transfer_size::of_holder(context, *at, *is_container)
        }
        Fault::OutOfScope { at, allocation } => {
            missing_sync::out_of_scope(context, *at, allocation)
        }
        Fault::Unwritten { at, usage, allocation } => {
            unwritten::finding(context, *at, *usage, allocation, |it| context.locate(it))?
        }
        Fault::Foreign { at, owner, user, is_memory } => {
            wrong_device::finding(context, *at, [*owner, *user], *is_memory)?
        }
        Fault::SymbolInKernel { at } => pointer_side::symbol_in_kernel(context, *at),
        Fault::DeviceMemoryOnHost { .. } if offloads_loops(context) => return None,
        Fault::DeviceMemoryOnHost { at, allocation } => {
            pointer_side::on_host(context, *at, allocation)
        }
        Fault::CopyDirection { kind, wrong, is_destination, right_kind } => {
            copy_direction::finding(context, kind, wrong, *is_destination, *right_kind)
        }
        Fault::Size { size, problem, allocation } => {
            transfer_size::finding(context, size, *problem, allocation)
        }
        Fault::WrongRelease { at, used, allocation } => {
            mismatched_free::finding(context, *at, *used, allocation)
        }
        // A macro that checks a call may repeat it on the way to `exit`.
        Fault::UseAfterFree { at, allocation }
            if *at != allocation.span && context.locate(*at) == context.locate(allocation.span) =>
        {
            return None;
        }
        Fault::UseAfterFree { at, allocation } => use_after_free::finding(context, *at, allocation),
        Fault::CopyOfSymbol { at, is_destination } => {
            copy_direction::of_symbol(context, *at, *is_destination)
        }
        Fault::NotWaitedFor { at, access, pending, is_buffer, allocation } => {
            missing_sync::on_host(context, *at, *access, *pending, *is_buffer, allocation)
        }
        Fault::TimedEarly { at, recorded } => missing_sync::timed_early(context, *at, *recorded),
        Fault::Unordered { at, earlier, queue, is_across, has_default, allocation } => {
            missing_sync::on_queue(
                context,
                [*at, *earlier, *queue],
                *is_across,
                *has_default,
                allocation,
            )
        }
    })
}

/// Under OpenACC and OpenMP, what reads as host code may run on the device.
fn offloads_loops(context: &Context) -> bool {
    let mut pragmas = context.source.pragmas.iter();
    pragmas.any(|it| it.text.starts_with("acc ") || it.text.starts_with("omp target"))
}

fn with_allocation(context: &Context, finding: Finding, allocation: &Allocation) -> Finding {
    match allocation.memory {
        Memory::Opaque => finding,
        _ => finding.with_related(context.locate(allocation.span), "the memory comes from here"),
    }
}
