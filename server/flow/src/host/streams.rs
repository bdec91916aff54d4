//! CUDA's streams.

use super::calls::LibraryCall;
use super::results::Fault;
use super::runner::Runner;
use super::state::Command;
use super::values::{Memory, Path, Queue, Value};
use gpulint_library::{Host, Wait};
use gpulint_model::{Call, ExprKind, Model, Span};

pub fn new_stream(model: &Model, creation: &Call, span: Span) -> Queue {
    let flags = creation.arguments.get(1).map(|it| &model.definition_of(it).kind);
    let is_non_blocking =
        matches!(flags, Some(ExprKind::Library(it)) if it == "cudaStreamNonBlocking");
    Queue { is_non_blocking, ..Queue::new(span, Some(true)) }
}

impl<'a> Runner<'a, '_> {
    pub fn stream_call(&mut self, call: &LibraryCall<'a>) -> Option<Value> {
        match (call.effect()?, call.value(0)) {
            (Host::CreatesStream, Value::AddressOf(path)) => {
                let known = call
                    .argument(0)
                    .and_then(|it| self.invariants.value_of(self.model, it.addressed()?)?.queue());
                let stream =
                    known.unwrap_or_else(|| new_stream(self.model, call.call, call.whole.span));
                let stream =
                    Queue { home: self.state.device, copy: self.copy_for(stream, path), ..stream };
                self.set(path.clone(), Value::Queue(stream));
            }
            (Host::Awaits, _) if call.call.object.is_some() => self.wait(&call.object),
            (Host::Awaits, stream) => self.wait(stream),
            (Host::RecordsEvent, event) => self.record(event, call),
            (Host::AwaitsEvent, event) => {
                let awaited = self.recorded_in(event).map(Value::Event);
                self.wait(&awaited.unwrap_or_default());
            }
            (Host::TimesEvents, _) => {
                self.check_finished(call.value(2), call.call.name_span);
                return None;
            }
            (Host::FollowsEvent, stream) => {
                let recorded = self.recorded_in(call.value(1));
                let after = recorded.map_or_else(|| self.state.pending.clone(), |it| vec![it]);
                match stream.queue() {
                    Some(_) => self.mark(Some(stream), after, call.call.name_span),
                    None => self.order_all(),
                }
            }
            // A graph allocates its memory at the same addresses each time.
            (Host::Replays, _) => {
                self.state.unwritten.clear();
                self.state.discard(|_, value| value.memory() == Some(Memory::Freed));
            }
            _ => return None,
        }
        Some(Value::Unknown)
    }

    /// Each object that runs one creation gets a stream of its own.
    fn copy_for(&mut self, stream: Queue, holder: &Path) -> usize {
        let holders = self.stream_holders.entry(stream.span).or_default();
        holders.iter().position(|it| it == holder).unwrap_or_else(|| {
            holders.push(holder.clone());
            holders.len() - 1
        })
    }

    /// Puts a command that does nothing in a stream.
    fn mark(&mut self, stream: Option<&Value>, after: Vec<usize>, span: Span) {
        self.start_on_stream(stream, Command { after, ..Command::new(None, Vec::new(), span) });
    }

    fn record(&mut self, event: &Value, call: &LibraryCall<'a>) {
        // One that is not known may be any of the others.
        let is_known = event.memory() == Some(Memory::Handle);
        self.state.recorded.retain(|it| is_known && it.0 != *event);
        if is_known {
            self.state.recorded.push((event.clone(), self.commands.len()));
            // A caller's stream may be a blocking one, which the default stream waits for.
            let stream = call.values.get(1).filter(|it| it.queue().is_some());
            let after = if stream.is_none() { self.state.pending.clone() } else { Vec::new() };
            self.mark(call.values.get(1), after, call.call.name_span);
        }
    }

    /// The event has not finished while work that it was recorded after may be running.
    fn check_finished(&mut self, event: &Value, at: Span) {
        let Some(record) = self.recorded_in(event).map(|it| &self.commands[it]) else { return };
        let running = self.pending_where(|it| {
            !it.is_conditional && !it.uses.is_empty() && (it.is_on_default || it.queue.is_some())
        });
        if record.after.iter().any(|it| running.contains(it)) {
            self.flow.faults.push(Fault::TimedEarly { at, recorded: record.span });
        }
    }

    fn recorded_in(&self, event: &Value) -> Option<usize> {
        self.state.recorded.iter().find(|it| it.0 == *event).map(|it| it.1)
    }

    /// From here on the pending commands' stream counts as unknown, and all other work follows them.
    fn order_all(&mut self) {
        for &command in &self.state.pending {
            (self.commands[command].queue, self.commands[command].is_on_default) = (None, false);
        }
    }

    pub fn wait_implicitly(&mut self, call: &LibraryCall<'a>) {
        if matches!(call.effect(), Some(Host::AwaitsEvent | Host::FollowsEvent)) {
            return;
        }
        match call.call.builtin.map_or(Wait::No, |it| it.waits) {
            Wait::No => {}
            Wait::Device => self.order_all(),
            Wait::Host => self.state.pending.clear(),
        }
    }

    /// `stream` is `None` where it is left out. One that is not known is taken to wait for all others.
    pub fn start_on_stream(&mut self, stream: Option<&Value>, mut command: Command) {
        command.queue = stream.and_then(Value::queue);
        command.is_on_default = stream.is_none_or(|it| *it == Value::Int(0));
        let passes = |one: &Command, other: &Command| {
            one.is_on_default && other.queue.is_some_and(|it| it.is_non_blocking)
        };
        let is_apart = |it: &Command| passes(it, &command) || passes(&command, it);
        let after = self.pending_where(|it| {
            !is_apart(it)
                && (command.queue.is_none() || it.queue.is_none() || it.queue == command.queue)
        });
        let apart = self.pending_where(is_apart);
        command.after.extend(after);
        // Two kernels on streams of their own may each keep to their own part of the memory.
        let is_suspect = |earlier: &Command| {
            command.is_whole_copy
                || earlier.is_whole_copy
                || !apart.is_empty() && (command.is_on_default || earlier.is_on_default)
        };
        self.check_ordered(&command, is_suspect);
        self.start(command);
    }
}
