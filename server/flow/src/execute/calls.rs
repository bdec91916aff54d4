//! Calls of the project's own functions, and constructions.

use super::control::{Frame, Jump};
use super::lanes::lanes_of;
use super::records::{LANES, Part};
use super::{Executor, Linked};
use crate::limits;
use crate::symbols::Symbol;
use crate::trace::{Obstacle, SiteKind};
use gpulint_model::{
    Call, Callee, Expr, ExprKind, FunctionId, Span, Stmt, StmtKind, Type, VariableId,
};
use gpulint_symbolic::{FALSE, TermId};

type Bindings = Vec<(Option<VariableId>, TermId)>;

impl<'a> Executor<'a> {
    pub(super) fn run_body(&mut self, function: FunctionId, ends_kernel: bool) -> Option<TermId> {
        let body = self.model[function].body.as_ref()?;
        let outer_labels = self.labels.len();
        let (result, jumps) = self.afresh(|this| {
            this.frames.push(Frame { function, ends_kernel, parked: Vec::new(), outer_labels });
            this.run(body);
            let result = this.land(Jump::Return, 0);
            this.frames.pop();
            result
        });
        self.add_jumps(jumps.into_iter().filter(|it| it.jump == Jump::Exit));
        result
    }

    pub(super) fn returned_value(&mut self, value: &'a Expr) -> TermId {
        let result =
            self.frames.last().map_or(&Type::Unknown, |it| &self.model[it.function].result);
        let value = self.argument(value, result);
        self.note_width(value, result);
        value
    }

    /// Gives an address where the function returns a reference.
    pub(super) fn call(&mut self, call: &'a Call, expr: &'a Expr) -> TermId {
        let function = match &call.callee {
            Callee::Function(function) => *function,
            Callee::Indirect(_) if let Some(event) = self.functor_launch(call) => return event,
            Callee::Indirect(pointer) => match self.function_behind(pointer) {
                Some(function) => function,
                None => return self.unknown_call(None, call, expr),
            },
            Callee::Library(_) | Callee::Method(_) => return self.library_call(call, expr),
        };
        if (call.is_uncertain || self.model[function].body.is_none())
            && let Some(result) = self.overloaded_builtin(function, call, expr)
        {
            let gives_address = matches!(self.model[function].result, Type::Reference(_));
            return if gives_address { self.address_of_copy(result) } else { result };
        }
        self.scoped_with_result(|this| {
            let object = call.object.as_ref().filter(|_| this.model[function].this.is_some());
            let object = object.map(|object| {
                let place = this.place(object);
                this.address_of(place)
            });
            let bindings = this.bindings(function, object, &call.arguments);
            if call.is_uncertain && !this.is_twin_launcher(function, call) || call.is_virtual {
                // Its overloads are taken to be alike: given no memory, they only compute.
                let is_given_memory = bindings.iter().any(|it| this.region_of(it.1).is_some());
                let summary = this.program.summaries[function];
                let may_cooperate =
                    call.is_virtual || summary.cooperates || summary.has_effects && is_given_memory;
                let may_synchronise = summary.cooperates && summary.may_synchronise
                    || (call.is_virtual || summary.may_synchronise)
                        && !this.only_computes(&bindings, expr.span);
                let obstacle = Obstacle::Call { callee: None, may_synchronise };
                return this.skip(
                    function,
                    &bindings,
                    may_cooperate.then_some(obstacle),
                    expr.span,
                );
            }
            this.enter(function, bindings, expr.span)
        })
    }

    /// Whether the arguments fit a launching function exactly, so that only a constraint sets it
    /// apart from its rivals. Its own body is then a launch that the program has.
    fn is_twin_launcher(&self, id: FunctionId, call: &Call) -> bool {
        let mut pairs = self.model[id].parameters.iter().zip(&call.arguments);
        self.is_on_host()
            && self.program.summaries[id].launches
            && pairs.all(|(&parameter, argument)| {
                let ty = self.model[parameter].ty.without_reference();
                *ty == argument.ty || argument.ty == Type::Unknown && ty.as_library().is_some()
            })
    }

    pub(super) fn function_behind(&mut self, pointer: &'a Expr) -> Option<FunctionId> {
        let pointer = self.value(pointer);
        if let Some(Symbol::Function(function)) = self.as_symbol(pointer) {
            Some(*function)
        } else {
            None
        }
    }

    pub(super) fn construct(
        &mut self,
        constructor: Option<FunctionId>,
        arguments: &'a [Expr],
        ty: &Type,
        span: Span,
    ) -> TermId {
        if let Some(constructor) = constructor {
            return self.scoped(|this| {
                let blank = match *ty {
                    Type::Record(id) => this.with_defaults(id),
                    _ => this.unknown(),
                };
                let object = this.address_of_copy(blank);
                let bindings = this.bindings(constructor, Some(object), arguments);
                this.enter(constructor, bindings, span);
                let place = this.pointed_at(object);
                this.read(&place, ty)
            });
        }
        let model = self.model;
        let parts: Vec<Part> = match (ty, arguments) {
            (_, [only]) if only.ty == *ty && *ty != Type::Unknown => return self.value(only),
            (_, [only]) if ty.is_arithmetic() || matches!(ty, Type::Pointer(..)) => {
                return self.argument(only, ty);
            }
            (_, []) if ty.is_arithmetic() || matches!(ty, Type::Pointer(..)) => return FALSE,
            // OpenCL's host vectors are unions around an array, and so take two pairs of braces.
            (
                Type::Vector(..),
                [
                    Expr {
                        kind: ExprKind::Construct { constructor: None, arguments },
                        ty: Type::Unknown,
                        ..
                    },
                ],
            ) => {
                return self.construct(None, arguments, ty, span);
            }
            (Type::Library(_), _) => return self.library_object(arguments, ty, span),
            (Type::Record(_), []) => return self.default_value(ty),
            // A shorter list may name its fields, and then skips some.
            (Type::Record(id), _)
                if model[*id].is_aggregate() && model[*id].fields.len() == arguments.len() =>
            {
                model[*id]
                    .fields
                    .iter()
                    .map(|it| Part::new(it.name.clone(), it.ty.clone()))
                    .collect()
            }
            (Type::Vector(element, lanes), _)
                if usize::from(*lanes) == arguments.len() && *lanes <= 4 =>
            {
                LANES.iter().map(|&lane| Part::new(lane, (**element).clone())).collect()
            }
            (Type::Vector(..), [only]) if only.ty.as_int().is_some() && lanes_of(ty).is_some() => {
                return self.argument(only, ty);
            }
            (Type::Array(element, length), _)
                if self.is_on_host() && arguments.len() <= limits::FOLLOWED_ELEMENTS
                    || length.is_some_and(|it| it <= limits::SHORT_ARRAY)
                        && (element.pointee().is_some() || element.as_int().is_some()) =>
            {
                (0..arguments.len())
                    .map(|it| Part::element(it as i64, (**element).clone()))
                    .collect()
            }
            _ => {
                let values: Vec<_> = arguments
                    .iter()
                    .take(limits::FOLLOWED_ELEMENTS)
                    .map(|it| self.value(it))
                    .collect();
                values.iter().for_each(|&value| self.let_escape(value));
                // Two objects that the host builds alike each get memory of their own.
                let tag = if self.is_on_host() {
                    self.next_serial() as usize
                } else {
                    span.range().len()
                };
                return self.computed(tag, &values, &Type::Unknown);
            }
        };
        let values: Vec<_> =
            parts.iter().zip(arguments).map(|(part, it)| self.argument(it, &part.ty)).collect();
        self.record(parts.iter().map(|part| part.name.as_str()).zip(values))
    }

    fn bindings(
        &mut self,
        id: FunctionId,
        object: Option<TermId>,
        arguments: &'a [Expr],
    ) -> Bindings {
        let function = &self.model[id];
        let mut bindings: Bindings = object.map(|it| (function.this, it)).into_iter().collect();
        for (index, argument) in arguments.iter().enumerate() {
            let is_packed = function.is_variadic && index + 1 >= function.parameters.len();
            let parameter = function.parameters.get(index).copied().filter(|_| !is_packed);
            let ty = parameter.map_or(&argument.ty, |parameter| &self.model[parameter].ty);
            let value = self.argument(argument, ty);
            // A row is often passed as the start of several, and a member is not.
            let is_member = !matches!(argument.kind, ExprKind::Index(..))
                && ty.pointee() == argument.ty.pointee();
            let row = self
                .row_length(argument, value)
                .filter(|_| is_member)
                .map(|length| (value, length));
            self.given_rows.extend(parameter.map(|it| (it, row)));
            bindings.push((parameter, value));
        }
        bindings
    }

    pub(super) fn enter(&mut self, id: FunctionId, bindings: Bindings, span: Span) -> TermId {
        let (function, summary) = (&self.model[id], self.program.summaries[id]);
        if function.body.is_none() {
            self.record_call(id, &bindings, span);
            if function.attribute("noreturn").is_some() {
                self.abort(span);
                return FALSE;
            } else if function.result == Type::Void {
                self.may_refuse(bindings.iter().map(|it| it.1));
            }
            let may_synchronise = match self.program.linked.get(&id).filter(|_| !self.is_on_host())
            {
                Some(Linked::Formula { terms, parameters, result }) => {
                    return self
                        .apply((terms, parameters, *result), bindings.iter().map(|it| it.1));
                }
                Some(Linked::Pure) => return self.skip(id, &bindings, None, span),
                Some(&Linked::Opaque { may_synchronise }) => may_synchronise,
                None => function.result == Type::Void || !self.only_computes(&bindings, span),
            };
            return self.skip(
                id,
                &bindings,
                Some(Obstacle::Call { callee: Some(function.name.clone()), may_synchronise }),
                span,
            );
        }
        let is_short = summary.nodes <= limits::SHORT_HELPER_NODES;
        let matters = is_short
            || function.closure.is_some()
            || match self.is_on_host() {
                true => {
                    summary.reaches_device
                        || summary.may_exit
                        || self.is_watching()
                        || function.result.is_arithmetic()
                }
                false => summary.has_effects,
            };
        if !matters {
            return self.skip(id, &bindings, None, span);
        }
        let is_recursive = self.frames.iter().any(|it| it.function == id);
        if is_recursive || self.steps_left == 0 || self.frames.len() >= limits::CALL_DEPTH {
            let obstacle = Obstacle::TooLarge {
                callee: function.name.clone(),
                is_recursive,
                may_synchronise: summary.may_synchronise,
            };
            return self.skip(id, &bindings, summary.has_effects.then_some(obstacle), span);
        }
        for (parameter, value) in bindings {
            parameter.into_iter().for_each(|parameter| self.bind(parameter, value));
        }
        let caller = self.frames.last().filter(|it| it.ends_kernel);
        let body = caller.and_then(|it| self.model[it.function].body.as_ref());
        let ends_kernel = body.is_some_and(|body| ends_with(body, span));
        let result = self.at_site(span, SiteKind::Call(id), |this| this.run_body(id, ends_kernel));
        result.unwrap_or_else(|| self.unknown())
    }

    fn only_computes(&mut self, bindings: &Bindings, call: Span) -> bool {
        self.is_asked_for_value(call)
            && bindings.iter().all(|it| self.local_region_of(it.1).is_none())
    }

    /// Stands in for a call that is not entered. With no obstacle, it only computes its result.
    fn skip(
        &mut self,
        id: FunctionId,
        bindings: &Bindings,
        obstacle: Option<Obstacle>,
        span: Span,
    ) -> TermId {
        let mut operands = Vec::new();
        for &(parameter, value) in bindings {
            let parameter = parameter.map(|it| &self.model[it]);
            let is_reference = parameter.is_some_and(|it| matches!(it.ty, Type::Reference(_)));
            let place = self.pointed_at(value);
            let is_followed =
                matches!(self.as_symbol(value), Some(Symbol::Slot(_) | Symbol::Member(..)));
            operands.push(if is_followed { self.read(&place, &Type::Unknown) } else { value });
            if !(is_reference && parameter.is_some_and(|it| it.is_const)) {
                self.give_away(value);
            }
        }
        let result = &self.model[id].result;
        if self.is_on_host() {
            self.host.iter_mut().for_each(|host| host.skipped.push(id));
            self.forget_globals();
            let may_test = self.program.summaries[id].may_exit;
            self.hide(operands.iter().copied().filter(|_| may_test));
            let serial = self.next_serial();
            return self.computed(serial, &operands, result);
        }
        match obstacle {
            Some(obstacle) => self.give_up(obstacle, span),
            None if result.pointee().is_none() => {
                return self.computed(&self.model[id].name, &operands, result);
            }
            None => {}
        }
        self.unknown()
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
