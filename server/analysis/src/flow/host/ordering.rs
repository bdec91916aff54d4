//! Work that has been started on a device, and what waits for it.

use super::Fault;
use super::calls::LibraryCall;
use super::runner::{Runner, Use};
use super::values::{Queue, Value};
use crate::model::{Expr, ExprKind, FunctionId, Intrinsic, Span, Type, VariableId};
use smol_str::SmolStr;
use std::rc::Rc;

pub struct Command {
    queue: Option<Queue>,
    span: Span,
    uses: Vec<(Value, Use)>,
    /// The commands that it waits for.
    after: Vec<usize>,
    /// The SYCL buffer that holds its memory, until it is destroyed.
    buffer: Option<VariableId>,
}

/// A command being put together.
#[derive(Default)]
pub struct Group {
    uses: Vec<(Value, Use)>,
    after: Vec<usize>,
    /// It may wait for anything: an event that is not followed, or an accessor's buffer.
    has_unknown_order: bool,
    /// The buffers over host memory that it has accessors to write.
    buffers: Vec<(VariableId, Value)>,
}

/// CUDA's calls that return at once. Any other may wait for the device.
fn is_asynchronous(name: &str) -> bool {
    name.ends_with("Async")
        || name.contains("Error")
        || matches!(name, "cudaEventRecord" | "cudaEventCreate")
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
                .into_iter()
                .next()
                .filter(|it| {
                    it.whole().is_some()
                        && !arguments.iter().skip(1).any(|it| it.ty == arguments[0].ty)
                })
                .unwrap_or_default(),
            Some("sycl::accessor") if self.group.is_some() => {
                let is_written = arguments.iter().all(
                    |it| !matches!(&it.kind, ExprKind::Library(tag) if tag.ends_with("read_only")),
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
            match (name.or(defined.ty.library_name()).unwrap_or_default(), &defined.kind) {
                (name, _) if name.ends_with("in_order") => is_in_order = true,
                ("" | "sycl::property_list", ExprKind::Construct { arguments, .. }) => {
                    pending.extend(arguments)
                }
                (name, _) => {
                    let is_known =
                        ["selector", "selector_v", "::device", "::context", "enable_profiling"]
                            .iter()
                            .any(|it| name.ends_with(it));
                    is_understood &= is_known || matches!(defined.ty, Type::Closure(_));
                }
            }
        }
        (is_in_order || is_understood).then_some(is_in_order)
    }

    pub fn wait_implicitly(&mut self, call: &LibraryCall<'a>) {
        if call.name.starts_with("cuda") && !is_asynchronous(call.name) || call.name == "clFinish" {
            self.state.pending.clear();
        }
    }

    pub fn queue_call(&mut self, call: &LibraryCall<'a>) -> Option<Value> {
        if call.call.object.is_some() && call.name.starts_with("wait") {
            self.wait(&call.object);
            return Some(Value::Unknown);
        }
        match call.class()? {
            "sycl::handler" => self.add_to_group(call).then_some(Value::Unknown),
            "sycl::queue" if call.name.starts_with("get_") => Some(Value::Unknown),
            "sycl::queue" => {
                let outer = self.group.replace(Group::default());
                let is_command = match call.argument(0).map(|it| &it.ty) {
                    Some(&Type::Closure(closure)) if call.name == "submit" => {
                        self.run_closure(closure);
                        true
                    }
                    _ => self.add_to_group(call),
                };
                let group = std::mem::replace(&mut self.group, outer).filter(|_| is_command)?;
                let queue = if let Value::Queue(queue) = call.object { Some(queue) } else { None };
                Some(self.submit(group, queue, call.call.name_span))
            }
            _ => None,
        }
    }

    /// Gives false for a method that is not known.
    fn add_to_group(&mut self, call: &LibraryCall<'a>) -> bool {
        let element = || self.model.size_of(call.argument(0)?.ty.pointee()?);
        let (uses, fixed_arguments) = match (call.name, call.call.intrinsic) {
            (_, Some(Intrinsic::Submit(kernel))) => (
                kernel.and_then(|kernel| self.captured_uses(kernel)),
                usize::from(call.name != "single_task"),
            ),
            ("memcpy", _) => (Some(self.transfer(call, Some(1), 0, Some(1))), 3),
            ("memset", _) => (Some(self.transfer(call, None, 0, Some(1))), 3),
            ("copy", _) if call.values.len() >= 3 => {
                (Some(self.transfer(call, Some(0), 1, element())), 3)
            }
            ("fill", _) if call.values.len() >= 3 => {
                (Some(self.transfer(call, None, 0, element())), 3)
            }
            ("depends_on", _) => (Some(Vec::new()), 0),
            _ => {
                self.group.iter_mut().for_each(|group| group.has_unknown_order = true);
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
        group.uses.extend(uses.into_iter().flatten());
        group.after.extend(after.into_iter().flatten().flatten());
        true
    }

    fn events_in(&self, argument: &Expr, value: &Value) -> Option<Vec<usize>> {
        let number =
            |value: &Value| if let Value::Event(command) = value { Some(*command) } else { None };
        match &argument.kind {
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
        self.escape(call.value(destination));
        let read = source.map(|source| (call.value(source).clone(), Use::Read));
        read.into_iter().chain([(call.value(destination).clone(), Use::Write)]).collect()
    }

    /// The memory that a SYCL kernel uses. `None` where it has accessors, or is no lambda.
    fn captured_uses(&mut self, kernel: FunctionId) -> Option<Vec<(Value, Use)>> {
        let (model, mut uses, mut is_complete) = (self.model, Vec::new(), true);
        for capture in &model[model[kernel].closure?].captures {
            let variable = &model[capture.variable];
            is_complete &= variable.ty != Type::Unknown
                && variable.ty.library_name().is_none_or(|it| it != "sycl::accessor");
            let value = self
                .state
                .values
                .get(&(capture.variable, SmolStr::default()))
                .cloned()
                .unwrap_or_default();
            if let Some(usage) = self
                .kernel_use(kernel, capture.variable)
                .filter(|_| matches!(variable.ty, Type::Pointer(..)))
            {
                self.check_reachable(&value, capture.first_use, Some(capture.variable));
                uses.push((value, usage));
            }
        }
        is_complete.then_some(uses)
    }

    fn submit(&mut self, group: Group, queue: Option<Queue>, span: Span) -> Value {
        if group.has_unknown_order || !group.buffers.is_empty() {
            self.state.pending.clear();
            for (buffer, memory) in group.buffers {
                self.start_command(queue, vec![(memory, Use::Write)], span);
                self.commands
                    .last_mut()
                    .into_iter()
                    .for_each(|command| command.buffer = Some(buffer));
            }
            return Value::Unknown;
        }
        let mut after = group.after;
        let on_same_queue = |command: &&usize| self.commands[**command].queue == queue;
        match queue {
            Some(Queue { is_in_order: Some(false), span: queue_span }) => {
                let ordered = self.with_predecessors(after.clone());
                let unordered = self
                    .state
                    .pending
                    .iter()
                    .filter(on_same_queue)
                    .filter(|it| !ordered.contains(it) && self.commands[**it].buffer.is_none());
                let clash = unordered.rev().find_map(|&earlier| {
                    let earlier = &self.commands[earlier];
                    let (pointer, _) = group
                        .uses
                        .iter()
                        .find(|(pointer, usage)| earlier.clashes_with(pointer, *usage))?;
                    Some(Fault::Unordered {
                        at: span,
                        earlier: earlier.span,
                        queue: queue_span,
                        allocation: Rc::clone(pointer.allocation()?),
                    })
                });
                self.flow.faults.extend(clash);
            }
            Some(_) => after.extend(self.state.pending.iter().filter(on_same_queue)),
            None => after.extend(&self.state.pending),
        }
        let event = self.start_command(queue, group.uses, span);
        self.commands.last_mut().into_iter().for_each(|command| command.after.clone_from(&after));
        event
    }

    pub fn start_command(
        &mut self,
        queue: Option<Queue>,
        uses: Vec<(Value, Use)>,
        span: Span,
    ) -> Value {
        let number = self.commands.len();
        if uses.iter().any(|(pointer, _)| pointer.allocation().is_some()) || queue.is_some() {
            self.state.pending.push(number);
        }
        self.commands.push(Command { queue, span, uses, after: Vec::new(), buffer: None });
        Value::Event(number)
    }

    fn with_predecessors(&self, mut commands: Vec<usize>) -> Vec<usize> {
        let mut next = 0;
        while let Some(&command) = commands.get(next) {
            let new: Vec<_> = self.commands[command]
                .after
                .iter()
                .filter(|it| !commands.contains(it))
                .copied()
                .collect();
            commands.extend(new);
            next += 1;
        }
        commands
    }

    fn wait(&mut self, awaited: &Value) {
        let is_on = |queue: &Queue, command: usize| {
            self.commands[command].queue.is_none_or(|it| it == *queue)
        };
        let finished = match awaited {
            Value::Event(command) => vec![*command],
            Value::Queue(queue) => {
                self.state.pending.iter().copied().filter(|&it| is_on(queue, it)).collect()
            }
            _ => self.state.pending.clone(),
        };
        let finished = self.with_predecessors(finished);
        // No wait makes a buffer hand its data back.
        self.state
            .pending
            .retain(|&it| !finished.contains(&it) || self.commands[it].buffer.is_some());
    }

    /// A buffer waits for its commands when the block that declares it ends.
    pub fn destroy_buffers(&mut self, block: Span) {
        let ends = |command: usize| {
            self.commands[command].buffer.is_some_and(|it| block.contains(self.model[it].span))
        };
        self.state.pending.retain(|&command| !ends(command));
    }

    pub fn check_waited_for(&mut self, pointer: &Value, verb: &'static str, at: Span) {
        let Some(allocation) = pointer.allocation() else { return };
        // Which element the host touches is not followed, so the command has to have all of them.
        let whole = Value::Pointer { into: Rc::clone(allocation), is_start: true };
        let usage = if verb == "reads" { Use::Read } else { Use::Write };
        if let Some(index) =
            self.state.pending.iter().rposition(|&it| self.commands[it].clashes_with(&whole, usage))
        {
            let Command { span: pending, buffer, .. } = self.commands[self.state.pending[index]];
            self.flow.faults.push(Fault::NotWaitedFor {
                at,
                verb,
                pending,
                is_buffer: buffer.is_some(),
                allocation: Rc::clone(allocation),
            });
            // One missing wait is one fault.
            self.state.pending.clear();
        }
    }
}

impl Command {
    fn clashes_with(&self, pointer: &Value, usage: Use) -> bool {
        let clashes = |(used, own): &(Value, Use)| {
            used == pointer && (usage == Use::Write || *own == Use::Write)
        };
        pointer.whole().is_some() && self.uses.iter().any(clashes)
    }
}
