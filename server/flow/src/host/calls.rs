//! Calls: the project's helpers are entered, and the libraries' functions are looked up.

use super::objects::POINTEE;
use super::results::Fault;
use super::runner::Runner;
use super::state::{State, Use};
use super::thresholds::CALL_DEPTH;
use super::values::Value;
use gpulint_library::{Host, Release, Traits, Wait};
use gpulint_model::{
    Call, Callee, ClosureId, Expr, ExprKind, FunctionId, Intrinsic, Node, Specifiers, Storage,
    Type, UnaryOp,
};
use smol_str::SmolStr;
use std::rc::Rc;

/// A call of a library, with its arguments run.
pub struct LibraryCall<'a> {
    pub call: &'a Call,
    pub whole: &'a Expr,
    /// Qualified for a function, and bare for a method.
    pub name: &'a str,
    pub object: Value,
    pub values: Vec<Value>,
}

impl<'a> LibraryCall<'a> {
    pub fn value(&self, index: usize) -> &Value {
        self.values.get(index).unwrap_or(&Value::Unknown)
    }

    pub fn argument(&self, index: usize) -> Option<&'a Expr> {
        self.call.arguments.get(index)
    }

    pub fn effect(&self) -> Option<Host> {
        self.call.host_effect()
    }

    /// How many arguments come before those that OpenCL's C and C++ interfaces share.
    pub fn leading(&self) -> usize {
        self.call.object.is_none().into()
    }

    pub fn class(&self) -> Option<&'a str> {
        self.call.library_method().map(|(class, _)| class)
    }
}

/// Whether a call is given a status and otherwise only constants, as one that reports it is.
fn checks_status<'v>(arguments: &[Expr], values: impl IntoIterator<Item = &'v Value>) -> bool {
    let is_constant = |it: &Expr| {
        it.constant.is_some() || matches!(it.kind, ExprKind::String(_) | ExprKind::Library(_))
    };
    let mut others = arguments.iter().zip(values).filter(|(it, _)| !is_constant(it)).peekable();
    others.peek().is_some() && others.all(|(_, value)| matches!(value, Value::Status))
}

fn is_smart_pointer(ty: &Type) -> bool {
    matches!(ty.library_name(), Some("std::unique_ptr" | "std::shared_ptr"))
}

/// A smart pointer with no deleter of its own.
fn is_plain_owner(ty: &Type) -> bool {
    ty.as_library().is_some_and(|it| it.name == "std::unique_ptr" && it.arguments.len() == 1)
}

impl<'a> Runner<'a, '_> {
    /// Anything that is not a name or an operator.
    pub fn operation(&mut self, expr: &'a Expr) -> Value {
        match &expr.kind {
            ExprKind::Call(call) => match call.function() {
                Some(function) => self.call_function(function, call),
                None => self.call_library(call, expr),
            },
            ExprKind::Launch { call, configuration } => {
                let stream = self.values_of(configuration).into_iter().nth(3);
                let values = self.values_of_launch(call);
                if let Some((stream, written)) = stream.as_ref().zip(configuration.get(3)) {
                    self.check_not_freed(stream, written.span);
                    self.state
                        .device
                        .into_iter()
                        .for_each(|it| self.check_home(it, stream, written.span));
                }
                self.launch(call, &values, stream.as_ref(), expr.span);
                Value::Unknown
            }
            ExprKind::Construct { constructor: None, arguments }
                if let Type::Record(record) = expr.ty
                    && self.is_listed(record, arguments) =>
            {
                self.listed_record(record, arguments)
            }
            ExprKind::Construct { constructor, arguments } => {
                let values = self.values_of(arguments);
                match (constructor, &values[..]) {
                    (None, [copied])
                        if expr.ty == arguments[0].ty
                            || expr.ty.pointee().is_some()
                            || is_plain_owner(&expr.ty) =>
                    {
                        self.check_owner(expr, copied);
                        copied.clone()
                    }
                    // A deleter of its own changes nothing about the memory while the owner lives.
                    (None, [owned @ Value::Pointer { .. }, ..])
                        if is_smart_pointer(&expr.ty) && arguments[0].ty.pointee().is_some() =>
                    {
                        owned.clone()
                    }
                    _ => {
                        self.lend(arguments);
                        self.construct(expr, arguments, values)
                    }
                }
            }
            ExprKind::New { count, arguments, is_placement } => {
                self.values_of(arguments).iter().for_each(|value| self.escape(value));
                self.lend(arguments);
                if *is_placement {
                    self.state.unwritten.clear();
                    Value::Unknown
                } else {
                    self.new_expression(expr, count.as_deref())
                }
            }
            ExprKind::Delete { operand, is_array } => {
                let pointer = self.value(operand);
                if matches!(operand.ty.pointee(), Some(Type::Record(_))) {
                    self.unknown_effects();
                }
                if !operand.ty.pointee().is_some_and(|it| self.model.uses_default_allocator(it)) {
                    self.forget_allocation(&pointer);
                    return Value::Unknown;
                }
                self.release(
                    &pointer,
                    if *is_array { Release::DeleteArray } else { Release::Delete },
                    expr.span,
                );
                Value::Unknown
            }
            ExprKind::Unary(_, operand) => {
                let value = self.value(operand);
                self.may_write(&value);
                Value::Unknown
            }
            ExprKind::Unknown(parts) => {
                self.lend(parts);
                self.values_of(parts).iter().for_each(|value| self.escape(value));
                Value::Unknown
            }
            _ => Value::Unknown,
        }
    }

    fn check_owner(&mut self, owner: &Expr, pointer: &Value) {
        let owned = owner.ty.as_library().and_then(|it| it.type_argument(0));
        let deletes = is_plain_owner(&owner.ty)
            && owned.is_some_and(|it| self.model.uses_default_allocator(it));
        if let Some(allocation) =
            pointer.whole().filter(|it| deletes && it.release.is_some_and(Release::is_for_gpu))
        {
            let (at, allocation) = (owner.span, Rc::clone(allocation));
            self.flow.faults.push(Fault::WrongRelease { at, used: Release::Delete, allocation });
        }
    }

    fn values_of(&mut self, exprs: &'a [Expr]) -> Vec<Value> {
        exprs.iter().map(|expr| self.value(expr)).collect()
    }

    fn call_function(&mut self, id: FunctionId, call: &'a Call) -> Value {
        let object = call.object.as_ref().map(|object| {
            self.path(object)
                .map(Value::AddressOf)
                .unwrap_or_else(|| self.used(object, Use::Address))
        });
        object.iter().filter(|it| it.allocation().is_some()).for_each(|it| self.escape(it));
        self.enter(id, object, &call.arguments, !call.is_uncertain && !call.is_virtual)
    }

    pub fn enter(
        &mut self,
        id: FunctionId,
        object: Option<Value>,
        arguments: &'a [Expr],
        is_sure: bool,
    ) -> Value {
        let function = &self.model[id];
        let mut bindings: Vec<_> =
            object.map(|object| (function.this, object)).into_iter().collect();
        for (index, argument) in arguments.iter().enumerate() {
            let parameter =
                function.parameters.get(index).copied().filter(|_| !function.is_variadic);
            let is_reference =
                parameter.is_some_and(|it| matches!(self.model[it].ty, Type::Reference(_)));
            let path = self.path(argument).filter(|_| is_reference);
            if is_reference && path.is_none() || matches!(argument.ty, Type::Closure(_)) {
                self.state.unwritten.clear();
            }
            if is_reference && path.is_none() {
                self.state.stored_pointers.clear();
            }
            let text = self.text_for(parameter, argument);
            let value = text.or_else(|| path.map(|path| self.address_of(path)));
            bindings.push((parameter, value.unwrap_or_else(|| self.value(argument))));
        }
        let can_enter = function.body.is_some()
            && is_sure
            && !function.is_variadic
            && self.steps_left > 0
            && self.frames.len() < CALL_DEPTH
            && self.frames.iter().all(|frame| frame.function != id);
        let is_plain = |value: &Value| {
            matches!(value, Value::Unknown | Value::Int(_) | Value::Status | Value::Text(_))
        };
        let only_sets_globals = function.result == Type::Void
            && function.parameters.iter().all(|&it| self.model[it].ty.is_arithmetic());
        let matters = !bindings.iter().all(|(_, value)| is_plain(value))
            || !self.state.pending.is_empty()
            || function.closure.is_some()
            || only_sets_globals
            || matches!(function.result, Type::Pointer(..) | Type::Library(_))
            || matches!(function.result, Type::Record(it) if self.model[it].fields.iter().any(|it| it.ty.pointee().is_some()));
        // What a compiler can run waits for nothing, and long tables are written that way.
        let is_plain_or_address = |value: &Value| {
            is_plain(value)
                || matches!(value, Value::AddressOf(_)) && function.result.pointee().is_none()
        };
        if function.specifiers.contains(Specifiers::CONSTEXPR)
            && bindings.iter().all(|(_, it)| is_plain_or_address(it))
        {
            bindings.iter().for_each(|(_, value)| self.escape(value));
            return Value::Unknown;
        }
        if !can_enter || !matters {
            bindings.iter().for_each(|(_, value)| self.escape(value));
            let is_check = function.body.is_none()
                && checks_status(arguments, bindings.iter().map(|it| &it.1));
            if !is_check && (!is_sure || !self.only_reports(id)) {
                self.unknown_effects();
            }
            return Value::Unknown;
        }
        for (parameter, value) in bindings {
            parameter.into_iter().for_each(|parameter| {
                self.set(
                    (parameter, SmolStr::default()),
                    value.clone().converted(&self.model[parameter].ty),
                )
            });
        }
        self.run_function(id)
    }

    /// As a helper that checks a status does: it assigns nothing, and calls nothing that could.
    fn only_reports(&self, id: FunctionId) -> bool {
        let acts = |expr: &Expr| match &expr.kind {
            ExprKind::Call(call) => {
                call.may_change_arguments()
                    || call.host_effect().is_some()
                    || call.builtin.is_some_and(|it| it.waits != Wait::No)
            }
            ExprKind::Assign(..) | ExprKind::Construct { .. } | ExprKind::Launch { .. } => true,
            ExprKind::Unary(op, _) => *op != UnaryOp::Not,
            _ => false,
        };
        let function = &self.model[id];
        let is_quiet = |body| !self.model.any_expr(Node::Stmt(body), acts);
        !function.is_damaged && function.body.as_ref().is_some_and(is_quiet)
    }

    /// Runs a lambda that a library calls at once.
    pub fn run_closure(&mut self, closure: ClosureId) {
        if let Some(&function) = self.model[closure].functions.first()
            && self.frames.iter().all(|frame| frame.function != function)
        {
            self.run_function(function);
        }
    }

    /// Code that is not followed may wait for anything, and may assign any global.
    pub fn unknown_effects(&mut self) {
        let model = self.model;
        self.state.pending.clear();
        self.state.recorded.clear();
        self.state.stored_pointers.clear();
        self.forget_numbers_in_fields();
        self.expose_kernel_handles();
        // `this` itself cannot change, but it may be an object that others know.
        self.state.discard(|(variable, fields), _| {
            let variable = &model[*variable];
            let is_shared =
                variable.name == "this" && !fields.is_empty() || fields.starts_with(POINTEE);
            (variable.storage == Storage::Static || is_shared)
                && !matches!(variable.ty, Type::Array(..))
        });
        self.state.device = None;
    }

    /// Stores a value where it is not followed. That waits for nothing.
    pub fn put_away(&mut self, value: &Value) {
        match value {
            Value::Queue(_) | Value::Event(_) | Value::Events(_) => {}
            Value::Pointer { into, .. } => self.forget_stored_pointers(into),
            _ => self.escape(value),
        }
    }

    pub fn escape(&mut self, value: &Value) {
        self.may_write(value);
        match value {
            Value::AddressOf(path) => self.forget(path),
            Value::KernelHandle(handle) => {
                self.flow.kernel_handles[*handle].is_escaped = true;
                self.may_run(*handle);
            }
            Value::Queue(_) | Value::Event(_) | Value::Events(_) => self.state.pending.clear(),
            Value::Pointer { into, .. } => self.forget_stored_pointers(into),
            Value::Record(fields) => fields.iter().for_each(|it| self.escape(&it.1)),
            Value::Unknown
            | Value::Int(_)
            | Value::Status
            | Value::Text(_)
            | Value::DeviceFunction => {}
        }
    }

    fn call_library(&mut self, call: &'a Call, whole: &'a Expr) -> Value {
        let name = match &call.callee {
            Callee::Library(name) | Callee::Method(name) => name.as_str(),
            Callee::Function(_) | Callee::Indirect(_) => "",
        };
        let object =
            call.object.as_ref().map(|object| self.used(object, Use::Address)).unwrap_or_default();
        let call =
            LibraryCall { call, whole, name, object, values: self.values_of(&call.arguments) };
        if call.call.intrinsic == Some(Intrinsic::Exit) {
            self.state = State::dead();
            return Value::Unknown;
        }
        if let Some(value) = self.tensor_call(&call) {
            return value;
        }
        self.check_handles(&call);
        self.lend_to_library(&call);
        let known = self
            .stream_call(&call)
            .or_else(|| self.queue_call(&call))
            .or_else(|| self.memory_call(&call))
            .or_else(|| self.kernel_handle_call(&call))
            .or_else(|| self.handle_call(&call));
        self.wait_implicitly(&call);
        let result = known.unwrap_or_else(|| {
            self.other_call(&call);
            Value::Unknown
        });
        let is_status = call.call.has(Traits::FALLIBLE) && matches!(result, Value::Unknown);
        if is_status { Value::Status } else { result }
    }

    fn other_call(&mut self, call: &LibraryCall<'a>) {
        // `reset` and its like give it other memory.
        let owner = call.call.object.as_ref().filter(|it| is_smart_pointer(&it.ty));
        if let Some(path) = owner.and_then(|it| self.path(it)) {
            self.set(path, Value::Unknown);
        }
        self.lend(&call.call.arguments);
        for (argument, value) in call.call.arguments.iter().zip(&call.values) {
            match call.call.intrinsic {
                Some(_) => self.put_away(value),
                None => self.escape(value),
            }
            if let Some(path) = self.path(argument).filter(|_| call.call.may_change_arguments()) {
                // A container that is moved hands its elements on.
                if let Some(owned) =
                    value.allocation().filter(|_| argument.ty.as_library().is_some())
                {
                    self.state.pending.retain(|&it| !self.commands[it].uses_any_of(owned));
                }
                self.forget(&path);
            }
        }
        let is_unknown = call.call.intrinsic.is_none()
            && !(call.call.object.is_none() && checks_status(&call.call.arguments, &call.values));
        if is_unknown {
            self.escape(&call.object);
            self.unknown_effects();
        } else if call.call.has(Traits::RUNTIME) {
            self.put_away(&call.object);
        }
    }
}
