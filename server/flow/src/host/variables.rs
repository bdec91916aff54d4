//! The memory that a variable is, or lacks.

use super::results::Fault;
use super::runner::Runner;
use super::sizes::Size;
use super::state::Use;
use super::values::{Allocation, Memory, Path, Queue, Value};
use gpulint_model::{ClosureId, Expr, Span, Storage, Type, VariableId};
use smol_str::SmolStr;
use std::rc::Rc;

impl<'a> Runner<'a, '_> {
    pub fn held_by(&self, variable: VariableId) -> &Value {
        self.state.values.get(&(variable, SmolStr::default())).unwrap_or(&Value::Unknown)
    }

    /// What a variable is by its type: storage, an empty pointer, or a queue that is built by default.
    pub fn new_object(&mut self, id: VariableId) -> Option<Value> {
        let variable = &self.model[id];
        let (source, size) = match (&variable.ty, variable.ty.as_library()) {
            (Type::Pointer(..), _) if variable.storage == Storage::Automatic => {
                let memory = Memory::Absent { is_null: variable.initializer.is_some() };
                let absent = || Value::start_of(Allocation::new(memory, "", variable.name_span));
                return variable.initializer.as_ref().is_none_or(Expr::is_null).then(absent);
            }
            (_, Some(class))
                if class.name == "std::vector"
                    && class.type_argument(0).and_then(Type::library_name)
                        == Some("sycl::event") =>
            {
                return variable.initializer.is_none().then(|| Value::Events(Vec::new()));
            }
            (Type::Array(..), _) => (
                "an array",
                self.model
                    .size_of(&variable.ty)
                    .and_then(|bytes| Size::constant(1).times_element(bytes)),
            ),
            (_, Some(class)) if class.name == "sycl::queue" && variable.initializer.is_none() => {
                return Some(Value::Queue(Queue::new(variable.name_span, Some(false))));
            }
            // A vector with an allocator of its own may live anywhere.
            (_, Some(class))
                if class.name == "thrust::host_vector" && class.arguments.len() == 1 =>
            {
                ("a `thrust::host_vector`", None)
            }
            (_, Some(class)) if class.name == "std::vector" && class.arguments.len() == 1 => {
                let element =
                    class.type_argument(0).and_then(|element| self.model.size_of(element));
                (
                    "a `std::vector`",
                    element.and_then(|bytes| Size::of_variable(id).times_element(bytes)),
                )
            }
            (_, Some(class)) if class.name == "std::array" => ("a `std::array`", None),
            _ => return None,
        };
        Some(self.storage_of(id, source, size))
    }

    fn storage_of(&self, id: VariableId, source: &str, size: Option<Size>) -> Value {
        let variable = &self.model[id];
        let owner = (variable.storage != Storage::Static).then_some(id);
        Value::start_of(Allocation {
            size,
            owner,
            ..Allocation::new(Memory::Host, source, variable.name_span)
        })
    }

    /// The address of a local variable as a pointer into its storage. Any other value stays as it is.
    pub fn as_memory(&mut self, value: &Value) -> Value {
        let Value::AddressOf(path @ (id, fields)) = value else { return value.clone() };
        let variable = &self.model[*id];
        let is_elsewhere = !fields.is_empty()
            || variable.storage == Storage::Static
            || matches!(variable.ty, Type::Reference(_) | Type::Unknown);
        let storage = match &variable.ty {
            Type::Array(..) if fields.is_empty() => return self.held_by(*id).clone(),
            _ if is_elsewhere => {
                Value::start_of(Allocation::new(Memory::Opaque, "", variable.name_span))
            }
            ty => {
                let size =
                    self.model.size_of(ty).and_then(|bytes| Size::constant(1).times_element(bytes));
                self.storage_of(*id, "a local variable", size)
            }
        };
        self.addressed.entry(path.clone()).or_insert(storage).clone()
    }

    pub fn touch_variable(&mut self, path: &Path, usage: Use, at: Span) {
        if !self.state.pending.is_empty()
            && let Some(storage) =
                self.addressed.get(path).or(self.addressed.get(&(path.0, SmolStr::default())))
        {
            self.touch(&storage.clone(), usage, at);
        }
    }

    /// Whoever has a pointer's address may give it memory, also in ways that are not followed.
    pub fn address_of(&mut self, path: Path) -> Value {
        let declared = self.model[path.0].name_span;
        if self.absent_at(&path).is_some_and(|it| it.span == declared) {
            self.state.values.remove(&path);
        }
        Value::AddressOf(path)
    }

    fn absent_at(&self, path: &Path) -> Option<&Rc<Allocation>> {
        self.state
            .values
            .get(path)?
            .allocation()
            .filter(|it| matches!(it.memory, Memory::Absent { .. }))
    }

    /// Code that is not followed may take these by reference, and give them memory.
    pub fn lend(&mut self, arguments: &[Expr]) {
        for argument in arguments {
            if let Some(path) = self.path(argument.without_casts()) {
                self.forget_absence(&path);
            }
        }
    }

    pub fn lend_captures(&mut self, closure: ClosureId) {
        for capture in self.model[closure].captures.iter().filter(|it| it.is_by_reference) {
            self.forget_absence(&(capture.variable, SmolStr::default()));
        }
    }

    fn forget_absence(&mut self, path: &Path) {
        if self.absent_at(path).is_some() {
            self.state.values.remove(path);
        }
    }

    /// Notes that a parameter gets memory, which the pointer that it was copied from does not.
    pub fn note_lost_memory(&mut self, path: &Path, value: &Value) {
        if let Some(new) = value.allocation().filter(|it| it.release.is_some())
            && self.model[path.0].storage == Storage::Parameter
            && let Some(absent) = self.absent_at(path)
        {
            self.lost.push((Rc::clone(absent), new.span));
        }
    }

    /// A null pointer may stand for an option that is not used, unless the use `is_sure`.
    pub fn check_allocated(&mut self, pointer: &Value, at: Span, is_sure: bool) {
        let (Some(Memory::Absent { is_null }), Some(absent)) =
            (pointer.memory(), pointer.allocation())
        else {
            return;
        };
        let lost = self.lost.iter().find(|(it, _)| pointer.is_into(it)).map(|&(_, span)| span);
        if is_sure || !is_null || lost.is_some() {
            self.flow.faults.push(Fault::Unallocated { at, declared: absent.span, lost });
        }
    }
}
