//! Calls of the project's own functions, which are entered where they matter.

use super::Tracer;
use super::control::{Frame, Jump};
use crate::kernel::terms::{Term, TermId};
use crate::kernel::trace::{EventKind, SiteKind};
use gpulint_model::{AddressSpace, Call, Expr, FunctionId, Span, Stmt, StmtKind, Type, VariableId};

const MAX_CALL_DEPTH: usize = 24;

impl<'a> Tracer<'a> {
    pub(super) fn run_body(&mut self, function: FunctionId, ends_kernel: bool) -> Option<TermId> {
        let body = self.model[function].body.as_ref()?;
        let (result, _) = self.afresh(|this| {
            let base = this.condition;
            this.frames.push(Frame { function, ends_kernel, parked: Vec::new() });
            this.run(body);
            let result = this.land(Jump::Return, 0, base);
            this.frames.pop();
            result
        });
        result
    }

    pub(super) fn returned_value(&mut self, value: &'a Expr) -> TermId {
        let function = self.frames.last().map_or(self.trace.kernel, |frame| frame.function);
        self.argument(value, &self.model[function].result)
    }

    /// Gives an address where the function returns a reference.
    pub(super) fn call(&mut self, call: &'a Call, expr: &'a Expr) -> TermId {
        let Some(function) = call.function() else { return self.library_call(call, expr) };
        self.scoped(|this| {
            let object = call.object.as_ref().filter(|_| this.model[function].this.is_some()).map(
                |object| {
                    let place = this.place(object);
                    this.address_of(place, object)
                },
            );
            let is_sure = !call.is_uncertain && !call.is_virtual;
            this.enter(function, object, &call.arguments, is_sure, expr.span)
        })
    }

    pub(super) fn construct(
        &mut self,
        constructor: Option<FunctionId>,
        arguments: &'a [Expr],
        expr: &'a Expr,
    ) -> TermId {
        if let Some(constructor) = constructor {
            return self.scoped(|this| {
                let blank = this.mystery();
                let slot = this.push_slot(blank);
                let object = this.terms().add(Term::Slot(slot));
                this.enter(constructor, Some(object), arguments, true, expr.span);
                this.state.values[slot as usize]
            });
        }
        let model = self.model;
        let fields: Vec<&str> = match (&expr.ty, arguments) {
            (ty, [only])
                if ty.is_arithmetic() || only.ty == *ty || matches!(ty, Type::Pointer(..)) =>
            {
                return self.argument(only, ty);
            }
            (ty, _) if ty.is_arithmetic() => return self.terms().constant(0),
            (Type::Library(_), _) => return self.library_object(arguments, expr),
            (Type::Record(record), _) if model[*record].bases.is_empty() => {
                model[*record].fields.iter().map(|field| field.name.as_str()).collect()
            }
            (Type::Vector(_, lanes), _) if usize::from(*lanes) == arguments.len() => {
                vec!["x", "y", "z", "w"]
            }
            _ => Vec::new(),
        };
        self.aggregate(&fields, arguments)
    }

    pub(super) fn aggregate(&mut self, fields: &[&str], arguments: &'a [Expr]) -> TermId {
        let mut whole = self.data();
        for (index, argument) in arguments.iter().enumerate() {
            let value = self.value(argument);
            if let Some(&field) = fields.get(index) {
                whole = self.terms().add(Term::With { whole, field: field.into(), value });
            }
        }
        whole
    }

    fn enter(
        &mut self,
        id: FunctionId,
        object: Option<TermId>,
        arguments: &'a [Expr],
        is_sure: bool,
        span: Span,
    ) -> TermId {
        let function = &self.model[id];
        let mut bindings: Vec<(Option<VariableId>, TermId)> =
            object.map(|it| (function.this, it)).into_iter().collect();
        for (index, argument) in arguments.iter().enumerate() {
            let is_packed = function.is_variadic && index + 1 >= function.parameters.len();
            let parameter = function.parameters.get(index).copied().filter(|_| !is_packed);
            let ty = parameter.map_or(&Type::Unknown, |parameter| &self.model[parameter].ty);
            bindings.push((parameter, self.argument(argument, ty)));
        }
        let gets_local_memory =
            bindings.iter().any(|&(_, value)| self.leads_to_local_memory(value));
        let matters = gets_local_memory
            || self.summaries.cooperates(id)
            || function.closure.is_some()
            || self.summaries.is_short(id);
        let can_enter = is_sure
            && function.body.is_some()
            && self.steps_left > 0
            && self.frames.len() < MAX_CALL_DEPTH
            && self.frames.iter().all(|frame| frame.function != id);
        if !matters || !can_enter {
            return self.skip(id, &bindings, span);
        }
        for (parameter, value) in bindings {
            parameter.into_iter().for_each(|parameter| self.bind(parameter, value));
        }
        let caller = self.frames.last().filter(|it| it.ends_kernel);
        let body = caller.and_then(|it| self.model[it.function].body.as_ref());
        let ends_kernel = body.is_some_and(|body| ends_with(body, span));
        let result = self.at_site(span, SiteKind::Call(id), |this| this.run_body(id, ends_kernel));
        for parameter in function.parameters.iter().chain(&function.this) {
            self.slots.remove(parameter);
        }
        result.unwrap_or_else(|| self.mystery())
    }

    pub(super) fn leads_to_local_memory(&self, value: TermId) -> bool {
        let terms = &self.trace.terms;
        let value = match terms[value] {
            Term::Slot(slot) => self.state.values.get(slot as usize).copied().unwrap_or(value),
            _ => value,
        };
        self.is_local_address(value)
    }

    pub(super) fn is_local_address(&self, value: TermId) -> bool {
        let region = self.trace.terms.region(value);
        region.is_some_and(|region| self.trace[region].space == AddressSpace::Local)
    }

    /// Stands in for a call that is not entered.
    fn skip(
        &mut self,
        id: FunctionId,
        bindings: &[(Option<VariableId>, TermId)],
        span: Span,
    ) -> TermId {
        let function = &self.model[id];
        for &(parameter, value) in bindings {
            if !parameter.is_some_and(|it| {
                self.model[it].is_const && matches!(self.model[it].ty, Type::Reference(_))
            }) {
                self.escape(value, span);
            }
        }
        if self.summaries.may_synchronise(id) {
            self.emit(EventKind::Opaque, span);
        }
        if function.result.as_int().is_some()
            || function.result.pointee().is_some()
            || function.result == Type::Bool
        {
            return self.mystery();
        }
        self.data()
    }
}

/// Whether nothing in a statement runs after the call.
fn ends_with(stmt: &Stmt, call: Span) -> bool {
    match &stmt.kind {
        StmtKind::Block(stmts) => stmts.last().is_some_and(|last| ends_with(last, call)),
        StmtKind::If { then, otherwise, .. } => {
            ends_with(then, call) || otherwise.as_ref().is_some_and(|it| ends_with(it, call))
        }
        StmtKind::Expr(expr) | StmtKind::Return(Some(expr)) => expr.span == call,
        _ => false,
    }
}
