//! CUDA's streams.

use super::calls::LibraryCall;
use super::ordering::Command;
use super::runner::Runner;
use super::values::{Queue, Value};

/// CUDA's calls that return at once. Any other may wait for the device.
fn is_asynchronous(name: &str) -> bool {
    name.ends_with("Async")
        || name.contains("Error")
        || matches!(name, "cudaEventRecord" | "cudaEventCreate")
}

pub fn stream_of(value: &Value) -> Option<Queue> {
    if let Value::Queue(stream) = value { Some(*stream) } else { None }
}

impl<'a> Runner<'a, '_> {
    pub fn stream_call(&mut self, call: &LibraryCall<'a>) -> Option<Value> {
        match (call.name, call.value(0)) {
            (
                "cudaStreamCreate" | "cudaStreamCreateWithFlags" | "cudaStreamCreateWithPriority",
                Value::AddressOf(path),
            ) => {
                let stream = Queue { span: call.whole.span, is_in_order: Some(true) };
                self.set(path.clone(), Value::Queue(stream));
            }
            ("cudaStreamSynchronize", stream) => self.wait(stream),
            ("cudaEventRecord", _) => {}
            _ => return None,
        }
        Some(Value::Unknown)
    }

    pub fn wait_implicitly(&mut self, call: &LibraryCall<'a>) {
        if call.name.starts_with("cuda") && !is_asynchronous(call.name)
            || matches!(call.name, "clFinish" | "finish")
        {
            self.state.pending.clear();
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
