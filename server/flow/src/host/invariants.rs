//! Globals and members that only ever hold one kind of GPU memory, or one stream, so that any
//! function knows it.

use super::streams::new_stream;
use super::values::{Allocation, Queue, Value};
use gpulint_library::{ClassTraits, Host};
use gpulint_model::{
    Expr, ExprKind, FunctionId, Model, RecordId, Span, Specifiers, Storage, Type, UnaryOp,
    VariableId,
};
use rustc_hash::FxHashMap;
use smol_str::SmolStr;

#[derive(Clone, PartialEq, Eq, Hash)]
enum Lvalue {
    /// Also a local array of streams.
    Global(VariableId),
    Member(RecordId, SmolStr),
}

/// `None` for one that may hold anything.
#[derive(Default)]
pub struct Invariants(FxHashMap<Lvalue, Option<Value>>);

fn lvalue(model: &Model, expr: &Expr) -> Option<Lvalue> {
    let expr = expr.without_casts();
    let is_stream = expr.ty.is_class(ClassTraits::STREAM);
    match (&expr.kind, &expr.ty) {
        (ExprKind::Index(all, _), _) if is_stream && let Some(id) = all.as_variable() => {
            Some(Lvalue::Global(id))
        }
        (ExprKind::Index(all, _), _) if is_stream => member(all),
        (&ExprKind::Variable(id), _) if is_stream && model[id].storage == Storage::Static => {
            Some(Lvalue::Global(id))
        }
        (&ExprKind::Variable(id), Type::Pointer(..)) if model[id].storage == Storage::Static => {
            Some(Lvalue::Global(id))
        }
        (_, ty) if is_stream || matches!(ty, Type::Pointer(..)) => member(expr),
        _ => None,
    }
}

fn member(expr: &Expr) -> Option<Lvalue> {
    match &expr.kind {
        ExprKind::Field(object, name) if let Type::Record(record) = object.ty => {
            Some(Lvalue::Member(record, name.clone()))
        }
        _ => None,
    }
}

/// A member of the object whose method names it.
fn is_own(model: &Model, expr: &Expr) -> bool {
    match &expr.without_casts().kind {
        ExprKind::Index(all, _) => is_own(model, all),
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
        let has_streams =
            model.variables.iter().any(|it| it.ty.innermost().is_class(ClassTraits::STREAM));
        if has_global || has_streams || model.records.iter().any(|it| is_in_own_file(it.span)) {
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
        invariants.0.retain(|lvalue, value| {
            value.as_ref().is_some_and(|it| it.queue().is_some() || is_closed(lvalue))
        });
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
                (Some(Host::CreatesStream), Some(address))
                    if let Some(target) = address.addressed() =>
                {
                    allocated = Some(address.without_casts());
                    self.note_stream(model, target, new_stream(model, call, expr.span));
                }
                _ if !call.may_change_arguments() => {}
                // A stream is passed by value.
                _ => call
                    .arguments
                    .iter()
                    .filter(|it| it.ty.pointee().is_some())
                    .for_each(|it| self.note(model, it, None)),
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

    fn note_stream(&mut self, model: &Model, target: &Expr, stream: Queue) {
        let Some(lvalue) = lvalue(model, target) else { return };
        let known = self.0.entry(lvalue).or_insert(Some(Value::Queue(stream)));
        let is_alike = |it: Queue| it.is_non_blocking == stream.is_non_blocking;
        if !is_own(model, target) || !known.as_ref().and_then(Value::queue).is_some_and(is_alike) {
            *known = None;
        }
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
        if value.is_none() || known.as_ref().map(Value::memory) != value.as_ref().map(Value::memory)
        {
            *known = None;
        }
    }

    pub fn value_of(&self, model: &Model, expr: &Expr) -> Option<Value> {
        if self.0.is_empty() || !is_own(model, expr) {
            return None;
        }
        match (self.0.get(&lvalue(model, expr)?)?.clone()?, &expr.without_casts().kind) {
            (Value::Queue(first), ExprKind::Index(_, index)) => {
                Some(Value::Queue(Queue { element: model.value_of(index)?, ..first }))
            }
            (value, _) => Some(value),
        }
    }
}
