//! Copies of an object whose destructor releases what both then hold.

use super::use_after_free::USE_AFTER_FREE;
use crate::{Check, Context};
use gpulint_base::Finding;
use gpulint_library::{Host, Ownership, ownership};
use gpulint_model::{Call, Expr, ExprKind, FunctionId, Model, RecordId, Span, Storage, Type};
use gpulint_model::{StmtKind, UnaryOp};
use rustc_hash::FxHashMap;

pub const CHECK: Check = Check { rules: &[USE_AFTER_FREE], run };

/// A field that a destructor always releases, and the call that does.
pub type Release<'a> = (&'a str, Span);

fn run(context: &Context, findings: &mut Vec<Finding>) {
    if !context.audience.is_host {
        return;
    }
    let (model, mut releases) = (context.model, FxHashMap::default());
    for body in context.live().all().filter(|it| it.function.on_device.is_none()) {
        let mut copied = Vec::new();
        body.exprs.iter().for_each(|expr| add_copies(model, expr, &mut copied));
        model.each_stmt(body.id, |stmt| {
            if let StmtKind::Declare(variables) = &stmt.kind {
                let variables = variables.iter().map(|&it| &model[it]);
                let sources =
                    variables.filter_map(|it| source_of(it.initializer.as_ref()?, &it.ty));
                copied.extend(sources);
            }
        });
        copied.retain(|it| !model[it.0].declares_copy && model[it.0].destructor.is_some());
        copied.sort_by_key(|it| it.1);
        copied.dedup_by_key(|it| it.0);
        for (record, span) in copied {
            let release = releases.entry(record).or_insert_with(|| released_field(model, record));
            let Some((field, call)) = *release else { continue };
            let class = &model[record].name;
            let message = format!(
                "this copies a `{class}`, and the destructor of each copy releases the same `{field}`"
            );
            let help = format!(
                "pass a reference or the raw pointer, and delete `{class}`'s copy constructor"
            );
            let finding = context.finding_in(&USE_AFTER_FREE, body.id, span, message);
            findings
                .push(finding.with_related(context.locate(call), "released here").with_help(help));
        }
    }
}

fn add_copies(model: &Model, expr: &Expr, copied: &mut Vec<(RecordId, Span)>) {
    let of_record = |it: &Expr| match it.ty {
        Type::Record(record) => Some((record, it.span)),
        _ => None,
    };
    match &expr.kind {
        // With no move constructor, a temporary is copied too.
        ExprKind::Call(call) if call.library_method() == Some(("std::vector", "push_back")) => {
            copied.extend(call.arguments.first().and_then(of_record))
        }
        // A member's initialiser has no value, and builds the member in place.
        ExprKind::Assign(None, target, source) if expr.ty == Type::Void => {
            copied.extend(source_of(source, &target.ty))
        }
        ExprKind::Assign(None, target, source) if target.ty == source.ty => {
            copied.extend(of_record(source))
        }
        ExprKind::Call(call) | ExprKind::Launch { call, .. } if !call.is_uncertain => {
            let parameters = call.function().into_iter().flat_map(|it| &model[it].parameters);
            let pairs = call.arguments.iter().zip(parameters);
            copied.extend(pairs.filter_map(|(it, &parameter)| source_of(it, &model[parameter].ty)));
        }
        _ => {}
    }
}

/// The existing object that initialises one of this type. A temporary is built in place.
fn source_of(value: &Expr, ty: &Type) -> Option<(RecordId, Span)> {
    let &Type::Record(record) = ty else { return None };
    match &value.kind {
        _ if value.ty != *ty => None,
        ExprKind::Construct { constructor: None, arguments } if arguments.len() == 1 => {
            source_of(&arguments[0], ty)
        }
        ExprKind::Variable(_)
        | ExprKind::Field(..)
        | ExprKind::Index(..)
        | ExprKind::Unary(UnaryOp::Deref, _) => Some((record, value.span)),
        _ => None,
    }
}

pub fn released_field(model: &Model, id: RecordId) -> Option<Release<'_>> {
    let record = &model[id];
    let (destructor, _) = model
        .functions()
        .find(|(_, it)| it.is_destructor() && it.record == Some(id) && it.body.is_some())?;
    record.damaged.is_empty().then_some(())?;
    let mut methods = model.reached_from([destructor]);
    methods.retain(|&it| model[it].record == Some(id));
    let (mut released, mut tests) = (Vec::new(), Vec::new());
    for &method in &methods {
        model.each_expr(method, |expr| match &expr.kind {
            ExprKind::Call(call) => released.extend(release_by(model, method, call)),
            ExprKind::Conditional(test, ..) => tests.push((method, &**test)),
            _ => {}
        });
        model.each_stmt(method, |stmt| match &stmt.kind {
            StmtKind::If { condition, .. } | StmtKind::Switch { value: condition, .. } => {
                tests.push((method, condition))
            }
            _ => {}
        });
    }
    // Any other state that it tests may be a count of references, or a flag for the owner.
    let is_other_state = |method, part: &Expr| match &part.kind {
        ExprKind::Field(..) => {
            own_field(model, method, part).is_none_or(|name| released.iter().all(|it| it.0 != name))
        }
        &ExprKind::Variable(it) => model[it].storage == Storage::Static,
        ExprKind::Call(call) => call.function().is_some(),
        _ => false,
    };
    let is_guarded = |&(method, test): &(_, &Expr)| {
        model.any_part(test, |it| is_other_state(method, model.definition_of(it)))
    };
    released.first().copied().filter(|_| !tests.iter().any(is_guarded))
}

fn release_by<'a>(model: &Model, method: FunctionId, call: &'a Call) -> Option<Release<'a>> {
    let index = match (call.host_effect(), ownership(call.library_name()?)) {
        (Some(Host::Frees(release)), _) if release.is_for_gpu() => 0,
        (None, Some(Ownership::Releases(index))) => index,
        _ => return None,
    };
    Some((own_field(model, method, call.arguments.get(index)?.without_casts())?, call.name_span))
}

pub fn own_field<'a>(model: &Model, method: FunctionId, expr: &'a Expr) -> Option<&'a str> {
    let ExprKind::Field(object, name) = &expr.kind else { return None };
    (object.dereferenced()? == model[method].this?).then_some(name)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(members: &str, body: &str) {
        crate::testing::cuda(&format!(
            "struct Field {{ float *d; bool owns; Field(int n) {{ cudaMalloc(&d, n); }} {members} }};
            __global__ void k(Field f) {{}}
            void by_value(Field f); void by_reference(const Field &f);
            void run() {{ Field a(4); {body} }}"
        ))
        .check(&USE_AFTER_FREE);
    }

    const FREES: &str = "~Field() { if (d) cudaFree(d); }";

    #[test]
    fn each_way_to_copy_an_owner_is_reported() {
        for body in [
            "by_value(«a»);",
            "k<<<1, 1>>>(«a»);",
            "Field b = «a»;",
            "a = «Field(8)»;",
            "std::vector<Field> all; all.push_back(«Field(8)»);",
        ] {
            check(FREES, body);
        }
        check("void clear() { cudaFree(d); d = 0; } ~Field() { clear(); }", "by_value(«a»);");
    }

    #[test]
    fn a_reference_or_a_temporary_is_no_copy() {
        check(FREES, "by_reference(a); Field &b = a; by_value(Field(8)); Field c = Field(8);");
    }

    #[test]
    fn a_member_is_built_in_place() {
        crate::testing::cuda(
            "struct Field { float *d; Field(int n) { cudaMalloc(&d, n); } ~Field() { cudaFree(d); } };
            struct Maker { Field f; Maker() : f(8) {} };
            struct Copier { Field f; Copier(Field &other) : f(«other») {} };
            void run() { Field a(4); Maker m; Copier c(a); }",
        )
        .check(&USE_AFTER_FREE);
    }

    #[test]
    fn a_class_may_know_which_copy_owns_the_memory() {
        check("~Field() { if (owns) cudaFree(d); }", "by_value(a);");
        check("~Field() { if (!owns) return; cudaFree(d); }", "by_value(a);");
        check(&format!("Field(const Field &); {FREES}"), "by_value(a);");
        check("~Field() {}", "by_value(a);");
    }
}
