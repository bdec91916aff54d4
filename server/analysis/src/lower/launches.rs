//! Lists the launches, once every variable is known to be fixed or not.

use super::assigned_extent::assigned_extent;
use crate::model::{Call, Expr, ExprKind, Extent, FunctionId, Intrinsic, Launch, Model, Span};

pub fn collect(model: &mut Model) {
    let mut launches = Vec::new();
    for (host, _) in model.functions().filter(|(_, function)| function.has_launches) {
        model.each_expr(host, |expr| match &expr.kind {
            ExprKind::Launch { call, configuration } => {
                launches.push(cuda_launch(model, call, configuration, blank(expr.span, host)));
            }
            ExprKind::Call(call) => {
                if let Some(Intrinsic::Submit(kernel)) = call.intrinsic {
                    launches.push(sycl_launch(
                        model,
                        call,
                        Launch { kernel, ..blank(call.name_span, host) },
                    ));
                }
            }
            _ => {}
        });
    }
    model.launches = launches;
}

fn blank(span: Span, host: FunctionId) -> Launch {
    Launch {
        span,
        host,
        kernel: None,
        groups: None,
        items: None,
        group_size: None,
        dynamic_local_bytes: None,
        arguments: Vec::new(),
    }
}

fn cuda_launch(model: &Model, call: &Call, configuration: &[Expr], blank: Launch) -> Launch {
    let bytes =
        |size: &Expr| (model.value_of(size).and_then(|it| u64::try_from(it).ok()), size.span);
    let extent =
        |size| assigned_extent(model, blank.host, size).unwrap_or_else(|| model.extent_of(size));
    Launch {
        kernel: call.function().filter(|_| !call.is_uncertain),
        groups: configuration.first().map(extent),
        group_size: configuration.get(1).map(extent),
        dynamic_local_bytes: configuration.get(2).map(bytes),
        arguments: call.arguments.iter().map(|argument| model.value_of(argument)).collect(),
        ..blank
    }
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
