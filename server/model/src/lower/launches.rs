//! Lists the launches, once every variable is known to be fixed or not.

use crate::assigned_extent;
use crate::thresholds::WRAPPER_CALLERS;
use crate::{
    Call, Expr, ExprKind, Extent, FunctionId, Intrinsic, Launch, Model, Span, StmtKind, Within,
};
use gpulint_library::Host;
use rustc_hash::FxHashMap;

pub fn collect(model: &mut Model) {
    let hosts = model.functions().filter(|(_, function)| function.has_launches);
    let mut launches: Vec<_> =
        hosts.flat_map(|(host, _)| launches_in(&model.within(None), host)).collect();
    launches.extend(sized_by_callers(model, &launches));
    model.launches = launches;
}

fn launches_in(values: &Within, host: FunctionId) -> Vec<Launch> {
    let mut launches = Vec::new();
    values.model.each_expr(host, |expr| match &expr.kind {
        ExprKind::Launch { call, configuration } => {
            launches.push(cuda_launch(values, call, configuration, Launch::blank(expr.span, host)))
        }
        ExprKind::Call(call) if let Some(Intrinsic::Submit(kernel)) = call.intrinsic => {
            launches.push(sycl_launch(
                values,
                call,
                Launch { kernel, ..Launch::blank(call.name_span, host) },
            ));
        }
        ExprKind::Call(call) if call.host_effect() == Some(Host::Launches) => {
            launches.extend(runtime_launch(values, call, Launch::blank(expr.span, host)))
        }
        _ => {}
    });
    launches
}

fn is_sized(launch: &Launch) -> bool {
    launch.group_size.is_none_or(|it| it.total().is_some())
}

/// The launches of wrappers once more, for each call whose constant arguments give the group's size.
fn sized_by_callers(model: &Model, launches: &[Launch]) -> Vec<Launch> {
    let mut open = FxHashMap::<FunctionId, (Vec<Span>, usize)>::default();
    for launch in launches.iter().filter(|it| !is_sized(it) && is_unconditional(model, it)) {
        open.entry(launch.host).or_default().0.push(launch.span);
    }
    let mut sized = Vec::new();
    for (caller, function) in model.functions() {
        if !function.calls.iter().any(|(callee, _)| open.contains_key(callee)) {
            continue;
        }
        model.each_expr(caller, |expr| {
            if let ExprKind::Call(call) = &expr.kind
                && let Some(host) = call.function().filter(|_| !call.is_uncertain)
                && let Some((spans, seen @ ..WRAPPER_CALLERS)) = open.get_mut(&host)
            {
                *seen += 1;
                let mut found = launches_in(&model.within(Some(call)), host);
                found.retain(|it| is_sized(it) && spans.contains(&it.span));
                sized.extend(
                    found.into_iter().map(|it| Launch { caller: Some((caller, expr.span)), ..it }),
                );
            }
        });
    }
    sized
}

/// A wrapper that tests anything first may keep the arguments that do not suit from its launch.
fn is_unconditional(model: &Model, launch: &Launch) -> bool {
    let mut tests_first = false;
    model.each_stmt(launch.host, |stmt| {
        let is_choice = matches!(stmt.kind, StmtKind::If { .. } | StmtKind::Switch { .. });
        tests_first |= is_choice && stmt.span.start < launch.span.start;
    });
    !tests_first
}

fn configured(values: &Within, sizes: [Option<&Expr>; 3], blank: Launch) -> Launch {
    let bytes =
        |size: &Expr| (values.value_of(size).and_then(|it| u64::try_from(it).ok()), size.span);
    let extent = |size| {
        assigned_extent(values.model, blank.host, size).unwrap_or_else(|| values.extent_of(size))
    };
    let [groups, group_size, dynamic] = sizes;
    Launch {
        groups: groups.map(extent),
        group_size: group_size.map(extent),
        dynamic_local_bytes: dynamic.map(bytes),
        ..blank
    }
}

fn cuda_launch(values: &Within, call: &Call, configuration: &[Expr], blank: Launch) -> Launch {
    let launch = configured(values, [0, 1, 2].map(|index| configuration.get(index)), blank);
    Launch { kernel: call.function().filter(|_| !call.is_uncertain), ..launch }
}

fn runtime_launch(values: &Within, call: &Call, blank: Launch) -> Option<Launch> {
    let model = values.model;
    let kernel = model.function_of(call.arguments.first()?).filter(|&it| model[it].is_kernel);
    let sizes = [1, 2, 4].map(|index| call.arguments.get(index));
    Some(Launch { kernel, ..configured(values, sizes, blank) })
}

fn sycl_launch(values: &Within, call: &Call, blank: Launch) -> Launch {
    let [.., _, _] = &call.arguments[..] else { return blank };
    let is_range = |it: &&Expr| it.ty.library_name().is_none_or(|name| name.ends_with("range"));
    let Some(range) = call.arguments.iter().take(2).find(is_range) else { return blank };
    if range.ty.library_name() != Some("sycl::nd_range") {
        return Launch { items: Some(values.extent_of(range)), ..blank };
    }
    let mut definition = values.model.definition_of(range);
    // A copy of another nd_range.
    if let ExprKind::Construct { arguments, .. } = &definition.kind
        && let [copied] = &arguments[..]
    {
        definition = values.model.definition_of(copied);
    }
    match &definition.kind {
        ExprKind::Construct { arguments, .. } if arguments.len() >= 2 => {
            let [items, group_size] = [0, 1].map(|index| Some(values.extent_of(&arguments[index])));
            Launch { items, group_size, ..blank }
        }
        _ => {
            let unknown = Some(Extent { axes: [None; 3], span: range.span });
            Launch { items: unknown, group_size: unknown, ..blank }
        }
    }
}
