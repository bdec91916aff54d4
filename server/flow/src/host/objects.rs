//! What a function is given and cannot see into, and the objects that it destroys.

use super::runner::Runner;
use super::thresholds::TRACKED_VALUES;
use super::values::{Allocation, Memory, Path, Queue, Value};
use gpulint_library::ClassTraits;
use gpulint_model::{Capture, FunctionId, Span, Storage, Type, VariableId};
use smol_str::SmolStr;

/// The field that stands for what a parameter points at.
pub const POINTEE: &str = "*";

impl Runner<'_, '_> {
    /// Gives values to the parameters of the function that a run starts in.
    pub fn receive_parameters(&mut self, function: FunctionId, has_callers: bool) {
        for &id in &self.model[function].parameters {
            let parameter = &self.model[id];
            let value = match &parameter.ty {
                Type::Pointer(target, _) if matches!(**target, Type::Record(_)) => {
                    Value::AddressOf((id, POINTEE.into()))
                }
                // A caller in sight says what kind of stream it is.
                ty if ty.is_class(ClassTraits::STREAM) && !has_callers => Value::Queue(Queue {
                    is_non_blocking: true,
                    ..Queue::new(parameter.name_span, Some(true))
                }),
                _ => continue,
            };
            self.set((id, SmolStr::default()), value);
        }
    }

    /// Memory of which nothing is known is still the same memory at its next use.
    pub fn opaque_memory(&mut self, path: Path, ty: &Type, at: Span) -> Option<Value> {
        let is_memory = matches!(ty, Type::Pointer(..) | Type::Array(..))
            || ty.library_name() == Some("std::vector");
        let is_pointer_to_number = ty.pointee().is_none_or(|it| !matches!(it, Type::Record(_)));
        if !is_memory || !is_pointer_to_number || 2 * self.state.values.len() >= TRACKED_VALUES {
            return None;
        }
        let memory = Value::start_of(Allocation::new(Memory::Opaque, "", at));
        self.state.values.insert(path, memory.clone());
        Some(memory)
    }

    pub fn captured(&mut self, capture: &Capture) -> Value {
        let (path, ty) = ((capture.variable, SmolStr::default()), &self.model[capture.variable].ty);
        let known = self.state.values.get(&path).cloned();
        known.or_else(|| self.opaque_memory(path, ty, capture.first_use)).unwrap_or_default()
    }

    pub fn note_object(&mut self, id: VariableId) {
        let variable = &self.model[id];
        if let (&Type::Record(record), Some(frame)) = (&variable.ty, self.frames.last_mut())
            && variable.storage == Storage::Automatic
        {
            frame.objects.extend(self.model[record].destructor.map(|it| (id, it)));
        }
    }

    /// Runs the destructors of the function's objects, but for the `outer` that were declared first.
    pub fn destroy_objects(&mut self, outer: usize) {
        let objects = self.frames.last().and_then(|it| it.objects.get(outer..)).unwrap_or_default();
        for (object, destructor) in Vec::from_iter(objects.iter().rev().copied()) {
            if !self.state.is_dead {
                let this = Value::AddressOf((object, SmolStr::default()));
                self.enter(destructor, Some(this), &[], true);
            }
        }
    }
}
