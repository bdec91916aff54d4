//! SYCL's queues, and the commands that are put together for them.

use super::calls::LibraryCall;
use super::results::Receiver;
use super::runner::Runner;
use super::state::{Command, CommandGroup, Use};
use super::values::{Queue, Value};
use gpulint_library::{self as library, ClassTraits, Effect, Host, Submission};
use gpulint_model::{Expr, ExprKind, FunctionId, Intrinsic, Span, TemplateArgument, Type};
use smol_str::SmolStr;

/// `sycl::reduction(pointer, ...)`, whose value is that of the pointer.
fn is_reduction(expr: &Expr) -> bool {
    expr.as_call().is_some_and(|call| {
        call.host_effect() == Some(Host::Reduction)
            && call.arguments.first().is_some_and(|it| it.ty.pointee().is_some())
    })
}

impl<'a> Runner<'a, '_> {
    pub fn construct(
        &mut self,
        expr: &'a Expr,
        arguments: &'a [Expr],
        values: Vec<Value>,
    ) -> Value {
        match expr.ty.library_name() {
            Some("sycl::queue") => {
                Value::Queue(Queue { span: expr.span, is_in_order: self.is_in_order(arguments) })
            }
            Some("sycl::buffer") => values
                .first()
                .map(|it| self.as_memory(it))
                .filter(|it| {
                    it.whole().is_some()
                        && !arguments.iter().skip(1).any(|it| it.ty == arguments[0].ty)
                })
                .unwrap_or_default(),
            Some("sycl::accessor") if self.group.is_some() => {
                let is_written = arguments.iter().all(
                    |it| !matches!(&it.kind, ExprKind::Library(tag) if tag == "sycl::read_only"),
                );
                let is_deduced = expr.ty.as_library().is_some_and(|it| it.arguments.len() <= 2);
                if let (Some(buffer), Some(memory), Some(group)) =
                    (arguments.first().and_then(Expr::as_variable), values.first(), &mut self.group)
                {
                    group
                        .buffers
                        .extend((is_written && is_deduced).then(|| (buffer, memory.clone())));
                }
                Value::Unknown
            }
            Some("sycl::host_accessor") => {
                self.state.pending.clear();
                Value::Unknown
            }
            Some("cl::Kernel") => self.create_kernel(arguments.get(1)),
            _ if expr.ty.is_class(ClassTraits::KERNEL_FUNCTOR) => {
                self.create_functor(expr, arguments)
            }
            Some("cl::Buffer") => self
                .buffer(arguments, "`cl::Buffer`", expr.span)
                .map(Value::start_of)
                .unwrap_or_default(),
            // A list of events stays readable where it is given to a command.
            None if expr.ty == Type::Unknown
                && values.iter().all(|it| matches!(it, Value::Event(_))) =>
            {
                Value::Unknown
            }
            _ => {
                values.iter().for_each(|value| self.escape(value));
                Value::Unknown
            }
        }
    }

    /// Known only where every argument is seen to be a selector, a device or a property.
    fn is_in_order(&self, arguments: &'a [Expr]) -> Option<bool> {
        let (mut is_in_order, mut is_understood) = (false, true);
        let mut pending: Vec<_> = arguments.iter().collect();
        while let Some(argument) = pending.pop() {
            let defined = self.model.definition_of(argument);
            let name = match &defined.kind {
                ExprKind::Library(name) => Some(name.as_str()),
                ExprKind::Call(call) => call.library_name(),
                _ => None,
            };
            let name = name.or(defined.ty.library_name()).unwrap_or_default();
            match (library::value(self.model.language, name), &defined.kind) {
                (Some(library::Value::QueueOption { is_in_order: it }), _) => is_in_order |= it,
                (_, ExprKind::Construct { arguments, .. })
                    if matches!(name, "" | "sycl::property_list") =>
                {
                    pending.extend(arguments)
                }
                _ => is_understood &= matches!(defined.ty, Type::Closure(_)),
            }
        }
        (is_in_order || is_understood).then_some(is_in_order)
    }

    pub fn queue_call(&mut self, call: &LibraryCall<'a>) -> Option<Value> {
        if is_reduction(call.whole) {
            return Some(call.value(0).clone());
        }
        match (call.class()?, call.effect()) {
            (_, Some(Host::Accessor { is_for_host: false })) => {
                self.request_access(call).or_else(|| {
                    // Outside a command group it is the host's, and waits for the buffer.
                    self.state.pending.clear();
                    None
                })
            }
            (_, Some(Host::Appends)) => self.append_event(call),
            (_, Some(Host::Inspects)) => None,
            ("sycl::handler", _) => self.add_to_group(call).then_some(Value::Unknown),
            ("sycl::queue", effect) => {
                let outer = self.group.replace(CommandGroup::default());
                let is_command = match call.argument(0).map(|it| &it.ty) {
                    Some(&Type::Closure(closure)) if effect == Some(Host::SubmitsGroup) => {
                        self.run_closure(closure);
                        true
                    }
                    _ => self.add_to_group(call),
                };
                let group = std::mem::replace(&mut self.group, outer).filter(|_| is_command)?;
                let queue = call.object.queue();
                Some(self.submit(group, queue, call.call.name_span))
            }
            _ => None,
        }
    }

    /// The older way to an accessor, whose mode is a template argument.
    fn request_access(&mut self, call: &LibraryCall<'a>) -> Option<Value> {
        let buffer = call.call.object.as_ref()?.as_variable()?;
        let is_written = match call.call.template_arguments.first() {
            Some(TemplateArgument::Type(mode)) => mode.library_name()?.ends_with("write"),
            Some(_) => false,
            None => call.values.len() == 1,
        };
        self.group.as_mut()?.buffers.extend(is_written.then(|| (buffer, call.object.clone())));
        Some(Value::Unknown)
    }

    fn append_event(&mut self, call: &LibraryCall<'a>) -> Option<Value> {
        let Value::Events(earlier) = &call.object else { return None };
        let path = self.path(call.call.object.as_ref()?)?;
        let events = match call.value(0) {
            Value::Event(last) => Value::Events([&earlier[..], &[*last]].concat()),
            _ => Value::Unknown,
        };
        self.set(path, events);
        Some(Value::Unknown)
    }

    /// Gives false for a method that is not known.
    fn add_to_group(&mut self, call: &LibraryCall<'a>) -> bool {
        let element = || self.model.size_of(call.argument(0)?.ty.pointee()?);
        let (uses, fixed_arguments) = match (call.effect(), call.call.intrinsic) {
            (_, Some(Intrinsic::Submit(kernel))) => (
                kernel.and_then(|kernel| {
                    self.check_range(kernel, call.call);
                    self.check_functor(kernel, call);
                    let mut uses = self.captured_uses(kernel)?;
                    uses.extend(self.reduced(call));
                    Some(uses)
                }),
                usize::from(call.call.effect() != Effect::Submit(Submission::Single)),
            ),
            (Some(Host::Transfers { source, destination, counts_bytes }), _)
                if call.values.len() >= 3 =>
            {
                let unit = if counts_bytes { Some(1) } else { element() };
                (Some(self.transfer(call, source, destination, unit)), 3)
            }
            (Some(Host::DependsOn), _) => (Some(Vec::new()), 0),
            _ => {
                self.group.iter_mut().for_each(|group| group.has_unknown_order = true);
                self.state.pending.clear();
                return false;
            }
        };
        let is_kernel = matches!(call.call.intrinsic, Some(Intrinsic::Submit(_)));
        let others = call
            .call
            .arguments
            .get(fixed_arguments..call.values.len().saturating_sub(is_kernel.into()));
        let after: Option<Vec<_>> = others
            .unwrap_or_default()
            .iter()
            .zip(&call.values[fixed_arguments.min(call.values.len())..])
            .map(|(argument, value)| self.events_in(argument, value))
            .collect();
        let Some(group) = &mut self.group else { return false };
        group.has_unknown_order |= uses.is_none() || after.is_none();
        if let Some(Intrinsic::Submit(kernel)) = call.call.intrinsic {
            group.kernel = kernel;
        }
        group.uses.extend(uses.into_iter().flatten());
        group.after.extend(after.into_iter().flatten().flatten());
        true
    }

    fn check_functor(&mut self, kernel: FunctionId, call: &LibraryCall<'a>) {
        let this = self.model[kernel].this;
        let is_own = |it: &Expr| this.is_some() && it.dereferenced() == this;
        if let Some(functor) =
            call.call.arguments.last().filter(|it| matches!(it.ty, Type::Record(_)))
            && let Some(path) = self.path(functor)
        {
            self.check_fields(path, kernel, is_own, functor.span);
        }
    }

    /// The memory that a kernel's reductions write.
    fn reduced(&mut self, call: &LibraryCall<'a>) -> Vec<(Value, Use)> {
        let mut uses = Vec::new();
        for (argument, value) in
            call.call.arguments.iter().zip(&call.values).filter(|(it, _)| is_reduction(it))
        {
            self.check_reachable(value, argument.span, Receiver::Capture);
            uses.push((value.clone(), Use::Write));
        }
        uses
    }

    fn events_in(&self, argument: &Expr, value: &Value) -> Option<Vec<usize>> {
        let number =
            |value: &Value| if let Value::Event(command) = value { Some(*command) } else { None };
        match &argument.kind {
            _ if is_reduction(argument) => Some(Vec::new()),
            _ if let Value::Events(events) = value => Some(events.clone()),
            ExprKind::Construct { arguments, .. } if number(value).is_none() => arguments
                .iter()
                .map(|event| number(self.state.values.get(&self.path(event)?)?))
                .collect(),
            _ => Some(vec![number(value)?]),
        }
    }

    fn transfer(
        &mut self,
        call: &LibraryCall<'a>,
        source: Option<usize>,
        destination: usize,
        unit: Option<u64>,
    ) -> Vec<(Value, Use)> {
        if let Some(unit) = unit {
            self.check_size(call, &[destination, source.unwrap_or(destination)], 2, unit);
        }
        self.move_data(call, source, destination);
        let is_whole = unit == Some(1) && self.covers(call.value(destination), call.argument(2));
        self.group.iter_mut().for_each(|group| group.is_whole_copy = is_whole);
        let read = source.map(|source| (self.as_memory(call.value(source)), Use::Read));
        read.into_iter().chain([(self.as_memory(call.value(destination)), Use::Write)]).collect()
    }

    /// The memory that a SYCL kernel uses. `None` where it has accessors, or is no lambda.
    pub fn captured_uses(&mut self, kernel: FunctionId) -> Option<Vec<(Value, Use)>> {
        let (model, mut uses, mut is_complete) = (self.model, Vec::new(), true);
        for capture in &model[model[kernel].closure?].captures {
            let variable = &model[capture.variable];
            is_complete &= variable.ty != Type::Unknown
                && variable.ty.library_name().is_none_or(|it| it != "sycl::accessor");
            let value = self.held_by(capture.variable).clone();
            if matches!(variable.ty, Type::Record(_)) {
                let is_record = |it: &Expr| it.as_variable() == Some(capture.variable);
                self.check_fields(
                    (capture.variable, SmolStr::default()),
                    kernel,
                    is_record,
                    capture.first_use,
                );
            }
            if let Some(usage) = self
                .kernel_use(kernel, capture.variable)
                .filter(|_| matches!(variable.ty, Type::Pointer(..)))
            {
                self.check_pointer(
                    &value,
                    (kernel, capture.variable),
                    capture.first_use,
                    Receiver::Capture,
                );
                uses.push((value, usage));
            }
        }
        is_complete.then_some(uses)
    }

    fn submit(&mut self, group: CommandGroup, queue: Option<Queue>, span: Span) -> Value {
        if group.has_unknown_order || !group.buffers.is_empty() {
            self.state.pending.clear();
            for (buffer, memory) in group.buffers {
                self.start(Command {
                    buffer: Some(buffer),
                    ..Command::new(queue, vec![(memory, Use::Write)], span)
                });
            }
            return Value::Unknown;
        }
        let mut command = Command {
            after: group.after,
            kernel: group.kernel,
            is_whole_copy: group.is_whole_copy,
            ..Command::new(queue, group.uses, span)
        };
        if queue.is_none_or(|it| it.is_in_order != Some(false)) {
            command.after.extend(self.pending_where(|it| queue.is_none() || it.queue == queue));
        }
        // Kernels on two queues may each keep to their own part of the memory.
        self.check_ordered(&command, |earlier| {
            earlier.queue == queue
                || earlier.queue.is_some() && (earlier.is_whole_copy || command.is_whole_copy)
        });
        self.start(command)
    }
}
