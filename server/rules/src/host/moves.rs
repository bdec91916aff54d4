//! The move operations of a class whose destructor releases one of its fields.

use super::leak::RESOURCE_LEAK;
use super::shallow_copy::{Release, own_field, released_field};
use super::use_after_free::USE_AFTER_FREE;
use crate::{Check, Context};
use gpulint_base::Finding;
use gpulint_model::{Expr, ExprKind, FunctionId, Model, Type, VariableId};

pub const CHECK: Check = Check { rules: &[USE_AFTER_FREE, RESOURCE_LEAK], run };

fn run(context: &Context, findings: &mut Vec<Finding>) {
    let model = context.model;
    let functions = model
        .functions()
        .filter(|(_, it)| context.audience.is_host && it.on_device.is_none() && !it.is_damaged);
    findings.extend(functions.filter_map(|(id, function)| {
        let (record, &[source]) = (function.record?, &function.parameters[..]) else { return None };
        let is_own_class =
            matches!(&model[source].ty, Type::Reference(it) if **it == Type::Record(record));
        let is_constructor = function.name == model[record].name;
        (is_own_class && (is_constructor || function.name == "operator=")).then_some(())?;
        check(context, id, source, is_constructor, released_field(model, record)?)
    }));
}

fn check(
    context: &Context,
    function: FunctionId,
    source: VariableId,
    is_constructor: bool,
    (field, release): Release,
) -> Option<Finding> {
    let model = context.model;
    let is_sources = |it: &Expr| matches!(&it.kind, ExprKind::Field(object, name) if name == field && object.as_variable() == Some(source));
    let is_own = |it: &Expr| own_field(model, function, it) == Some(field);
    let (mut taken, mut own_uses, mut source_uses, mut is_helped) = (None, 0, 0, false);
    model.each_expr(function, |expr| {
        own_uses += usize::from(is_own(expr));
        source_uses += usize::from(is_sources(expr));
        is_helped |= may_hand_over(model, expr, [Some(source), model[function].this]);
        if let ExprKind::Assign(None, target, value) = &expr.kind
            && is_own(target)
            && model.any_part(value, is_sources)
        {
            taken = Some((target.span, is_sources(unwrapped(value))));
        }
    });
    let (at, is_plain_copy) = taken.filter(|_| !is_helped)?;
    let class = &model[model[function].record?].name;
    let finding = if is_plain_copy && source_uses == 1 && own_uses == 1 {
        let message = format!(
            "both objects now hold this `{field}`, and the destructor of each `{class}` releases it"
        );
        let help = format!("set the source's `{field}` to null, or give this object its own");
        context.finding(&USE_AFTER_FREE, at, message).with_help(help)
    } else if !is_constructor && own_uses == 1 {
        let message = format!("this assignment replaces `{field}` without releasing it");
        context
            .finding(&RESOURCE_LEAK, at, message)
            .with_help("release it first, or swap it with the source's")
    } else {
        return None;
    };
    Some(finding.with_related(context.locate(release), "the destructor releases it here"))
}

/// A member's initialiser wraps its value.
fn unwrapped(value: &Expr) -> &Expr {
    match &value.kind {
        ExprKind::Construct { arguments, .. } if arguments.len() == 1 => &arguments[0],
        _ => value,
    }
}

/// Whether other code gets one of the two objects, or runs unseen.
fn may_hand_over(model: &Model, expr: &Expr, objects: [Option<VariableId>; 2]) -> bool {
    let is_whole = |it: &Expr| {
        let it = it.addressed().unwrap_or(it);
        it.as_variable().or(it.dereferenced()).is_some_and(|it| objects.contains(&Some(it)))
    };
    match &expr.kind {
        ExprKind::Call(call) => {
            call.object.iter().chain(&call.arguments).any(is_whole)
                || call.function().is_some_and(|it| model[it].body.is_none())
        }
        ExprKind::Construct { arguments, .. } | ExprKind::Unknown(arguments) => {
            arguments.iter().any(is_whole)
        }
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{Snippet, cuda};

    fn class(members: &str) -> Snippet {
        cuda(&format!(
            "struct Array {{ float *p; Array(int n) {{ cudaMalloc(&p, n); }} ~Array() {{ cudaFree(p); }}
                void forget(); {members} }};
            void use() {{ Array a(4); }}"
        ))
    }

    #[test]
    fn a_move_takes_the_resource_away_from_its_source() {
        let check = |members: &str| class(members).check(&USE_AFTER_FREE);
        check("Array(Array &&o) : «p»(o.p) {}");
        check("Array(const Array &o) { «p» = o.p; }");
        check("Array(Array &&o) : p(o.p) { o.p = nullptr; }");
        check("Array(Array &&o) : p(std::exchange(o.p, nullptr)) {}");
        check("Array(Array &&o) : p(o.p) { o.forget(); }");
        check("Array(const Array &o) : p(o.p) { retain(p); }");
    }

    #[test]
    fn an_assignment_releases_what_it_replaces() {
        let check = |body: &str| {
            class(&format!("Array &operator=(Array &&o) {{ {body} return *this; }}"))
                .check(&RESOURCE_LEAK)
        };
        check("«p» = o.p; o.p = nullptr;");
        check("if (this != &o) «p» = std::exchange(o.p, nullptr);");
        check("cudaFree(p); p = o.p; o.p = nullptr;");
        check("forget(); p = o.p; o.p = nullptr;");
        check("std::swap(p, o.p);");
    }
}
