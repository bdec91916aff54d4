//! SYCL's queues, and the commands that are put together for them.

use super::calls::LibraryCall;
use super::results::Receiver;
use super::runner::Runner;
use super::state::{Command, CommandGroup, Use};
use super::values::{Allocation, Home, Memory, Queue, Value};
use gpulint_library::{self as library, ClassTraits, Effect, Host, Submission};
use gpulint_model::{
    Expr, ExprKind, FunctionId, Intrinsic, Model, Span, Storage, TemplateArgument, Type, VariableId,
};
use smol_str::{SmolStr, format_smolstr};

/// `sycl::reduction(pointer, ...)`, whose value is that of the pointer.
fn is_reduction(model: &Model, expr: &Expr) -> bool {
    model.definition_of(expr).as_call().is_some_and(|call| {
        call.host_effect() == Some(Host::Reduction)
            && call.arguments.first().is_some_and(|it| it.ty.pointee().is_some())
    })
}

fn listed_events(values: &[Value]) -> Option<Vec<usize>> {
    values.iter().map(Value::event).collect::<Option<Vec<_>>>().filter(|it| !it.is_empty())
}

impl<'a> Runner<'a, '_> {
    pub fn construct(
        &mut self,
        expr: &'a Expr,
        arguments: &'a [Expr],
        values: Vec<Value>,
    ) -> Value {
        values.iter().for_each(|it| self.may_write(it));
        if arguments.iter().any(|it| matches!(it.ty, Type::Closure(_))) {
            self.state.unwritten.clear();
        }
        match expr.ty.library_name() {
            Some("sycl::queue") => {
                let home = values.first().and_then(Value::home);
                Value::Queue(Queue { home, ..Queue::new(expr.span, self.is_in_order(arguments)) })
            }
            // One that is made from a native handle may be the same as another.
            Some("sycl::context")
                if arguments.iter().all(|it| it.ty.library_name() == Some("sycl::device")) =>
            {
                let home = Some(Home::Context(expr.span));
                Value::start_of(Allocation {
                    home,
                    ..Allocation::new(Memory::Handle, "", expr.span)
                })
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
                self.group.iter_mut().for_each(|group| group.has_accessors = true);
                let is_written = arguments.iter().all(
                    |it| !matches!(&it.kind, ExprKind::Library(tag) if tag == "sycl::read_only"),
                );
                let is_deduced = expr.ty.as_library().is_some_and(|it| it.arguments.len() <= 2);
                let buffer = arguments.first().and_then(|it| self.buffer_variable(it));
                if let (Some(buffer), Some(memory), Some(group)) =
                    (buffer, values.first(), &mut self.group)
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
            Some("std::vector") if let Some(events) = listed_events(&values) => {
                Value::Events(events)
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
                // A handler of asynchronous errors.
                (_, ExprKind::Function(_)) => {}
                _ => is_understood &= matches!(defined.ty, Type::Closure(_)),
            }
        }
        (is_in_order || is_understood).then_some(is_in_order)
    }

    pub fn queue_call(&mut self, call: &LibraryCall<'a>) -> Option<Value> {
        if is_reduction(self.model, call.whole) {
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
                let group = CommandGroup { home: call.object.home(), ..CommandGroup::default() };
                let outer = self.group.replace(group);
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

    /// The variable whose end destroys a buffer. A parameter that is a copy ends before its original.
    fn buffer_variable(&self, buffer: &Expr) -> Option<VariableId> {
        buffer.as_variable()?;
        let (variable, _) = self.path(buffer)?;
        Some(variable).filter(|&it| self.model[it].storage != Storage::Parameter)
    }

    /// The older way to an accessor, whose mode is a template argument.
    fn request_access(&mut self, call: &LibraryCall<'a>) -> Option<Value> {
        self.group.as_mut()?.has_accessors = true;
        let buffer = self.buffer_variable(call.call.object.as_ref()?)?;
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
                    let mut uses =
                        self.functor_uses(kernel, call).or_else(|| self.captured_uses(kernel))?;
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
            (Some(Host::RunsOnHost), _) => (call.argument(0).and_then(|it| self.task_uses(it)), 1),
            (Some(Host::DependsOn), _) => (Some(Vec::new()), 0),
            _ => {
                self.group.iter_mut().for_each(|group| group.has_accessors = true);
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
        if uses.is_none() {
            self.state.unwritten.clear();
        }
        let Some(group) = &mut self.group else { return false };
        group.has_accessors |= uses.is_none();
        group.has_unknown_order |= after.is_none();
        if let Some(Intrinsic::Submit(kernel)) = call.call.intrinsic {
            group.kernel = kernel;
        }
        group.uses.extend(uses.into_iter().flatten());
        group.after.extend(after.into_iter().flatten().flatten());
        true
    }

    /// The memory that a functor holds pointers to. `None` where it may hold an accessor.
    fn functor_uses(
        &mut self,
        kernel: FunctionId,
        call: &LibraryCall<'a>,
    ) -> Option<Vec<(Value, Use)>> {
        let (model, functor) = (self.model, call.call.arguments.last()?);
        let Type::Record(record) = functor.ty else { return None };
        let this = model[kernel].this;
        let is_own = |it: &Expr| this.is_some() && it.dereferenced() == this;
        let held: Vec<_> = match (self.path(functor), &functor.kind) {
            (Some(path), _) => {
                self.check_fields(path.clone(), kernel, is_own, functor.span);
                let fields = model[record].fields.iter();
                fields.map(|it| Some((path.0, format_smolstr!("{}.{}", path.1, it.name)))).collect()
            }
            (None, ExprKind::Construct { arguments, .. }) => {
                arguments.iter().map(|it| self.path(it)).collect()
            }
            _ => Vec::new(),
        };
        let is_plain = |ty: &Type| {
            ty.scalar().is_arithmetic() || ty.pointee().is_some() || ty.is_local_accessor()
        };
        model[record].fields.iter().all(|it| is_plain(&it.ty)).then_some(())?;
        let held = held.into_iter().flatten().filter_map(|it| self.state.values.get(&it));
        // Which of them it writes is not followed, and all have to outlive it.
        Some(held.map(|it| (it.clone().moved(), Use::Read)).collect())
    }

    /// The memory that a task on the host uses: what its pointers reach, and what it refers to.
    fn task_uses(&mut self, task: &Expr) -> Option<Vec<(Value, Use)>> {
        let (model, mut uses) = (self.model, Vec::new());
        let Type::Closure(closure) = task.ty else { return None };
        let body = *model[closure].functions.first()?;
        for capture in &model[closure].captures {
            let (id, ty) = (capture.variable, &model[capture.variable].ty);
            let held = self.captured(capture);
            let held = self.as_memory(&held);
            if ty.pointee().is_some() && model[body].this != Some(id) {
                uses.extend(self.kernel_use(body, id).map(|usage| (held, usage)));
            } else if capture.is_by_reference
                && (ty.is_arithmetic() || ty.is_class(ClassTraits::CONTAINER))
            {
                let storage = self.as_memory(&Value::AddressOf((id, SmolStr::default())));
                uses.push((storage.moved(), Use::Read));
            }
        }
        Some(uses)
    }

    /// The memory that a kernel's reductions write.
    fn reduced(&mut self, call: &LibraryCall<'a>) -> Vec<(Value, Use)> {
        let (model, mut uses) = (self.model, Vec::new());
        for (argument, value) in
            call.call.arguments.iter().zip(&call.values).filter(|(it, _)| is_reduction(model, it))
        {
            self.check_reachable(value, argument.span, Receiver::Capture);
            uses.push((value.clone(), Use::Write));
        }
        uses
    }

    fn events_in(&self, argument: &Expr, value: &Value) -> Option<Vec<usize>> {
        match &argument.kind {
            _ if is_reduction(self.model, argument) => Some(Vec::new()),
            _ if let Value::Events(events) = value => Some(events.clone()),
            ExprKind::Construct { arguments, .. } if value.event().is_none() => arguments
                .iter()
                .map(|event| self.state.values.get(&self.path(event)?)?.event())
                .collect(),
            _ => Some(vec![value.event()?]),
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
        let (mut given, home) = (Vec::new(), self.group.as_ref().and_then(|it| it.home));
        for capture in &model[model[kernel].closure?].captures {
            let variable = &model[capture.variable];
            is_complete &= variable.ty != Type::Unknown
                && variable.ty.library_name().is_none_or(|it| it != "sycl::accessor");
            let value = self.captured(capture);
            match value.allocation() {
                Some(_) => given.push((capture.variable, value.clone(), capture.first_use)),
                None => {
                    self.may_write(&value);
                    self.may_write_fields(&(capture.variable, SmolStr::default()));
                }
            }
            home.into_iter().for_each(|it| self.check_home(it, &value, capture.first_use));
            if matches!(variable.ty, Type::Closure(_)) {
                self.state.unwritten.clear();
            }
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
        self.check_written(kernel, &given);
        is_complete.then_some(uses)
    }

    fn submit(&mut self, group: CommandGroup, queue: Option<Queue>, span: Span) -> Value {
        if group.has_accessors {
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
        if group.has_unknown_order {
            command.after.clone_from(&self.state.pending);
            command.kernel = None;
        } else if queue.is_none_or(|it| it.is_in_order != Some(false)) {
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
