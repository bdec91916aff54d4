//! Globals and members that only ever hold one kind of GPU memory, so that any function knows it.

use super::values::{Allocation, Value};
use gpulint_library::Host;
use gpulint_model::{
    Expr, ExprKind, FunctionId, Model, RecordId, Span, Specifiers, Storage, Type, UnaryOp,
    VariableId,
};
use rustc_hash::FxHashMap;
use smol_str::SmolStr;

#[derive(Clone, PartialEq, Eq, Hash)]
enum Lvalue {
    Global(VariableId),
    Member(RecordId, SmolStr),
}

/// `None` for one that may hold anything.
#[derive(Default)]
pub struct Invariants(FxHashMap<Lvalue, Option<Value>>);

fn lvalue(model: &Model, expr: &Expr) -> Option<Lvalue> {
    let expr = expr.without_casts();
    match (&expr.kind, &expr.ty) {
        (&ExprKind::Variable(id), Type::Pointer(..)) if model[id].storage == Storage::Static => {
            Some(Lvalue::Global(id))
        }
        (ExprKind::Field(object, name), Type::Pointer(..))
            if let Type::Record(record) = object.ty =>
        {
            Some(Lvalue::Member(record, name.clone()))
        }
        _ => None,
    }
}

/// A member of the object whose method names it.
fn is_own(model: &Model, expr: &Expr) -> bool {
    match &expr.without_casts().kind {
        ExprKind::Field(object, _) => {
            object.dereferenced().is_some_and(|it| model[it].name == "this")
        }
        _ => true,
    }
}

impl Invariants {
    /// Only for the unit's own file is all the code that may assign one in the model.
    pub fn new(model: &Model, is_in_own_file: &dyn Fn(Span) -> bool) -> Self {
        let mut invariants = Self::default();
        if model.functions.iter().any(|it| it.is_damaged) {
            return invariants;
        }
        let has_global = model.variables.iter().any(|it| {
            it.storage == Storage::Static
                && matches!(it.ty, Type::Pointer(..))
                && is_in_own_file(it.span)
        });
        if has_global || model.records.iter().any(|it| is_in_own_file(it.span)) {
            model.functions().for_each(|(id, _)| invariants.read(model, id));
        }
        let is_closed = |lvalue: &Lvalue| match *lvalue {
            Lvalue::Global(id) => {
                is_in_own_file(model[id].span)
                    && !model[id].specifiers.contains(Specifiers::EXTERN)
                    && model[id].initializer.as_ref().is_none_or(Expr::is_null)
            }
            Lvalue::Member(record, _) => is_in_own_file(model[record].span),
        };
        invariants.0.retain(|lvalue, value| value.is_some() && is_closed(lvalue));
        invariants
    }

    fn read(&mut self, model: &Model, function: FunctionId) {
        let mut allocated: Option<*const Expr> = None;
        model.each_expr(function, |expr| match &expr.kind {
            ExprKind::Call(call) => match (call.host_effect(), call.arguments.first()) {
                (Some(Host::Allocates(allocator)), Some(address))
                    if allocator.is_indirect
                        && let Some(target) = address.addressed() =>
                {
                    allocated = Some(address.without_casts());
                    self.note(model, target, Some(expr));
                }
                _ if !call.may_change_arguments() => {}
                _ => call.arguments.iter().for_each(|it| self.note(model, it, None)),
            },
            ExprKind::Assign(_, target, source) if !source.is_null() => {
                self.note(model, target, Some(source.without_casts()))
            }
            ExprKind::Unary(UnaryOp::AddressOf, target) if allocated != Some(expr) => {
                self.note(model, target, None)
            }
            ExprKind::Construct { arguments, .. } | ExprKind::Unknown(arguments) => {
                arguments.iter().for_each(|it| self.note(model, it, None))
            }
            _ => {}
        });
    }

    /// `source` is what the target is given, where that is known.
    fn note(&mut self, model: &Model, target: &Expr, source: Option<&Expr>) {
        let Some(lvalue) = lvalue(model, target) else { return };
        let value = source.filter(|_| is_own(model, target)).and_then(|source| {
            let call = source.as_call()?;
            let Host::Allocates(allocator) = call.host_effect()? else { return None };
            let allocation = Allocation::by(allocator, call.library_name()?, source.span);
            allocator.release.is_for_gpu().then(|| Value::start_of(allocation).moved())
        });
        let known = self.0.entry(lvalue).or_insert(value.clone());
        if known.as_ref().map(Value::memory) != value.as_ref().map(Value::memory) {
            *known = None;
        }
    }

    pub fn value_of(&self, model: &Model, expr: &Expr) -> Option<Value> {
        if self.0.is_empty() || !is_own(model, expr) {
            return None;
        }
        self.0.get(&lvalue(model, expr)?)?.clone()
    }
}
