//! Arrays that hold something for each device, and loops that launch with them on one device.

use super::counts::counter_of;
use gpulint_library::{Host, Place};
use gpulint_model::{Call, Expr, ExprKind, Model, Node, Span, Stmt, StmtKind, Type, VariableId};
use smol_str::SmolStr;

pub struct Stray {
    pub at: Span,
    pub made: Span,
    /// Or else a stream.
    pub is_memory: bool,
}

/// The `a` and the fields of `a[i].b` or `a.b[i]`.
type Element = (VariableId, Vec<SmolStr>);

pub fn strays(model: &Model) -> Vec<Stray> {
    let mut loops = Vec::new();
    for (id, _) in model.functions().filter(|(_, it)| it.on_device.is_none()) {
        // The loops around a loop may select the device for it.
        let mut outermost: Option<&Stmt> = None;
        model.each_stmt(id, |stmt| {
            if let StmtKind::Loop(repeat) = &stmt.kind {
                let outer = *outermost
                    .insert(outermost.filter(|it| it.span.contains(stmt.span)).unwrap_or(stmt));
                loops.extend(counter_of(repeat).map(|it| (stmt, outer, it.0)));
            }
        });
    }
    let made: Vec<_> =
        loops.iter().flat_map(|&(stmt, _, counter)| made_in(model, stmt, counter)).collect();
    let mut strays = Vec::new();
    for &(stmt, outer, counter) in loops.iter().filter(|_| !made.is_empty()) {
        let stray = |given: &Expr| {
            let element = element(model, given, counter)?;
            let &(_, made, is_memory) = made.iter().find(|it| it.0 == element)?;
            Some(Stray { at: given.span, made, is_memory })
        };
        if !model.any_expr(Node::Stmt(outer), |it| may_select(model, it)) {
            model.any_expr(Node::Stmt(stmt), |expr| {
                let ExprKind::Launch { call, configuration } = &expr.kind else { return false };
                let found = configuration.iter().chain(&call.arguments).find_map(stray);
                found.map(|it| strays.push(it)).is_some()
            });
        }
    }
    strays
}

/// What a loop makes after it has selected the device of its turn.
fn made_in(model: &Model, whole: &Stmt, counter: VariableId) -> Vec<(Element, Span, bool)> {
    let (mut is_selected, mut made) = (false, Vec::new());
    let names_counter = |it: &Expr| model.any_part(it, |it| it.as_variable() == Some(counter));
    model.any_expr(Node::Stmt(whole), |expr| {
        let ExprKind::Call(call) = &expr.kind else { return false };
        let is_memory = match call.host_effect() {
            Some(Host::Allocates(allocator)) if allocator.place == Place::Device => true,
            Some(Host::CreatesStream) => false,
            _ if selects(model, call) => {
                is_selected = call.arguments.iter().any(names_counter);
                return false;
            }
            _ => return false,
        };
        let target = call.arguments.first().and_then(Expr::addressed).filter(|_| is_selected);
        let element = target.and_then(|it| element(model, it, counter));
        made.extend(element.map(|it| (it, expr.span, is_memory)));
        false
    });
    made
}

fn selects(model: &Model, call: &Call) -> bool {
    let is_selection = |call: &Call| call.host_effect() == Some(Host::SelectsDevice);
    let body = call.function().and_then(|it| model[it].body.as_ref());
    let has_selection =
        |body| model.any_expr(Node::Stmt(body), |it| it.as_call().is_some_and(is_selection));
    is_selection(call) || body.is_some_and(has_selection)
}

/// Code that is not followed may, if it is given a number.
fn may_select(model: &Model, expr: &Expr) -> bool {
    let is_number =
        |it: &Expr| it.as_call().is_none() && it.constant.is_none() && it.ty.pointee().is_none();
    match &expr.kind {
        ExprKind::Call(call) if call.builtin.is_some() => selects(model, call),
        ExprKind::Call(call) => {
            call.object.is_some() || selects(model, call) || call.arguments.iter().any(is_number)
        }
        ExprKind::Construct { .. } => {
            matches!(expr.ty, Type::Record(_)) || expr.ty.class().is_none()
        }
        _ => false,
    }
}

fn element(model: &Model, mut expr: &Expr, counter: VariableId) -> Option<Element> {
    let (mut fields, mut is_indexed) = (Vec::new(), false);
    loop {
        expr = match &expr.without_casts().kind {
            ExprKind::Index(array, index) if index.as_variable() == Some(counter) => {
                is_indexed = true;
                array
            }
            // All methods' `this` are one.
            ExprKind::Field(object, name)
                if object.dereferenced().is_some_and(|it| {
                    model[it].function.is_some_and(|f| model[f].this == Some(it))
                }) =>
            {
                fields.push(name.clone());
                let mut methods = model
                    .functions
                    .iter()
                    .filter(|it| it.record.map(Type::Record).as_ref() == Some(&object.ty));
                return is_indexed.then_some((methods.find_map(|it| it.this)?, fields));
            }
            ExprKind::Field(object, name) => {
                fields.push(name.clone());
                object
            }
            ExprKind::Variable(id) => return is_indexed.then_some((*id, fields)),
            _ => return None,
        };
    }
}
