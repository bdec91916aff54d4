//! CUDA's streams.

use super::calls::LibraryCall;
use super::runner::Runner;
use super::state::Command;
use super::values::{Queue, Value};
use gpulint_library::{Host, Wait};

impl<'a> Runner<'a, '_> {
    pub fn stream_call(&mut self, call: &LibraryCall<'a>) -> Option<Value> {
        match (call.effect()?, call.value(0)) {
            (Host::CreatesStream, Value::AddressOf(path)) => {
                let stream = Queue { span: call.whole.span, is_in_order: Some(true) };
                self.set(path.clone(), Value::Queue(stream));
            }
            (Host::Awaits, _) if call.call.object.is_some() => self.wait(&call.object),
            (Host::Awaits, stream) => self.wait(stream),
            (Host::RecordsEvent, _) => {}
            _ => return None,
        }
        Some(Value::Unknown)
    }

    pub fn wait_implicitly(&mut self, call: &LibraryCall<'a>) {
        match call.call.builtin.map_or(Wait::No, |it| it.waits) {
            Wait::No => {}
            // From here on they count as the default stream's, which all other work follows.
            Wait::Device => {
                self.state.pending.iter().for_each(|&it| self.commands[it].queue = None)
            }
            Wait::Host => self.state.pending.clear(),
        }
    }

    /// The default stream, and one that is not known, are taken to wait for all others.
    pub fn start_on_stream(&mut self, mut command: Command) {
        let (stream, is_whole) = (command.queue, command.is_whole_copy);
        command.after =
            self.pending_where(|it| stream.is_none() || it.queue.is_none() || it.queue == stream);
        // Two kernels may each keep to their own part of the memory.
        self.check_ordered(&command, |earlier| is_whole || earlier.is_whole_copy);
        self.start(command);
    }
}
