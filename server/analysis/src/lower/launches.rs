//! Lists the launches, once every variable is known to be fixed or not.

use super::allocated_bytes::allocated_bytes;
use super::assigned_extent::assigned_extent;
use crate::model::{Call, Expr, ExprKind, Extent, Intrinsic, Launch, Model};

pub fn collect(model: &mut Model) {
    let mut launches = Vec::new();
    for (host, _) in model.functions().filter(|(_, function)| function.has_launches) {
        model.each_expr(host, |expr| match &expr.kind {
            ExprKind::Launch { call, configuration } => {
                launches.push(cuda_launch(
                    model,
                    call,
                    configuration,
                    Launch::blank(expr.span, host),
                ));
            }
            ExprKind::Call(call) if let Some(Intrinsic::Submit(kernel)) = call.intrinsic => {
                launches.push(sycl_launch(
                    model,
                    call,
                    Launch { kernel, ..Launch::blank(call.name_span, host) },
                ));
            }
            ExprKind::Call(call) if is_launch_call(call) => {
                launches.extend(runtime_launch(model, call, Launch::blank(expr.span, host)));
            }
            _ => {}
        });
    }
    model.launches = launches;
}

pub fn is_launch_call(call: &Call) -> bool {
    matches!(call.library_name(), Some("cudaLaunchKernel" | "cudaLaunchCooperativeKernel"))
}

fn configured(model: &Model, sizes: [Option<&Expr>; 3], blank: Launch) -> Launch {
    let bytes =
        |size: &Expr| (model.value_of(size).and_then(|it| u64::try_from(it).ok()), size.span);
    let extent =
        |size| assigned_extent(model, blank.host, size).unwrap_or_else(|| model.extent_of(size));
    let [groups, group_size, dynamic] = sizes;
    Launch {
        groups: groups.map(extent),
        group_size: group_size.map(extent),
        dynamic_local_bytes: dynamic.map(bytes),
        ..blank
    }
}

fn cuda_launch(model: &Model, call: &Call, configuration: &[Expr], blank: Launch) -> Launch {
    let launch = configured(model, [0, 1, 2].map(|index| configuration.get(index)), blank);
    let is_fixed = [launch.groups, launch.group_size]
        .iter()
        .all(|it| it.is_some_and(|it| it.total().is_some()));
    let pointers = call.arguments.iter().filter(|_| is_fixed);
    Launch {
        kernel: call.function().filter(|_| !call.is_uncertain),
        arguments: call.arguments.iter().map(|argument| model.value_of(argument)).collect(),
        argument_bytes: pointers.map(|it| allocated_bytes(model, launch.host, it)).collect(),
        ..launch
    }
}

/// The kernel's arguments are behind an array of pointers, and are not followed.
fn runtime_launch(model: &Model, call: &Call, blank: Launch) -> Option<Launch> {
    let kernel = model.function_of(call.arguments.first()?).filter(|&it| model[it].is_kernel);
    let sizes = [1, 2, 4].map(|index| call.arguments.get(index));
    Some(Launch { kernel, ..configured(model, sizes, blank) })
}

fn sycl_launch(model: &Model, call: &Call, blank: Launch) -> Launch {
    let [.., _, _] = &call.arguments[..] else { return blank };
    let is_range = |it: &&Expr| it.ty.library_name().is_none_or(|name| name.ends_with("range"));
    let Some(range) = call.arguments.iter().take(2).find(is_range) else { return blank };
    if range.ty.library_name() != Some("sycl::nd_range") {
        return Launch { items: Some(model.extent_of(range)), ..blank };
    }
    let mut definition = model.definition_of(range);
    // A copy of another nd_range.
    if let ExprKind::Construct { arguments, .. } = &definition.kind
        && let [copied] = &arguments[..]
    {
        definition = model.definition_of(copied);
    }
    match &definition.kind {
        ExprKind::Construct { arguments, .. } if arguments.len() >= 2 => {
            let [items, group_size] = [0, 1].map(|index| Some(model.extent_of(&arguments[index])));
            Launch { items, group_size, ..blank }
        }
        _ => {
            let unknown = Some(Extent { axes: [None; 3], span: range.span });
            Launch { items: unknown, group_size: unknown, ..blank }
        }
    }
}
