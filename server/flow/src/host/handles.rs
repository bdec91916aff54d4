//! The runtimes' objects: their release, and the device or the context that each belongs to.

use super::calls::LibraryCall;
use super::results::Fault;
use super::runner::Runner;
use super::values::{Allocation, Home, Memory, Value};
use gpulint_library::{Host, Ownership, Slot, Traits, ownership};
use gpulint_model::Span;

impl<'a> Runner<'a, '_> {
    /// What any call of a runtime needs of the objects that it is given.
    pub fn check_handles(&mut self, call: &LibraryCall<'a>) {
        if !call.call.has(Traits::RUNTIME) {
            return;
        }
        let mut home = call.object.home().or(self.group.as_ref().and_then(|it| it.home));
        for (argument, value) in call.call.arguments.iter().zip(&call.values) {
            if argument.ty.as_library().is_some() && !matches!(call.effect(), Some(Host::Frees(_)))
            {
                self.check_not_freed(value, argument.span);
            }
            if let Some(own @ Home::Context(_)) = value.home() {
                self.check_home(*home.get_or_insert(own), value, argument.span);
            }
        }
    }

    pub fn check_home(&mut self, user: Home, value: &Value, at: Span) {
        if let Some(owner) = value.home().filter(|it| it.excludes(user)) {
            let is_memory = value.memory() == Some(Memory::Device);
            self.flow.faults.push(Fault::Foreign { at, owner, user, is_memory });
        }
    }

    /// Where what a call makes belongs.
    pub fn home_for(&self, call: &LibraryCall<'a>) -> Option<Home> {
        let mut given = call.values.iter().filter_map(Value::home);
        given.find(|it| matches!(it, Home::Context(_))).or(self.state.device)
    }

    /// Makes and releases the objects that no other part knows.
    pub fn handle_call(&mut self, call: &LibraryCall<'a>) -> Option<Value> {
        if let Some(Host::SelectsDevice) = call.effect() {
            self.state.device = match call.value(0) {
                &Value::Int(number) => Some(Home::Device(number, call.whole.span)),
                _ => None,
            };
            return Some(Value::Unknown);
        }
        match ownership(call.name).filter(|_| call.call.object.is_none())? {
            Ownership::Acquires(_, slot @ (Slot::Result | Slot::Argument(0))) => {
                call.values
                    .iter()
                    .filter(|it| matches!(it, Value::AddressOf(_)))
                    .for_each(|it| self.escape(it));
                let span = call.whole.span;
                let is_context = call.effect() == Some(Host::CreatesContext);
                let home = if is_context { Some(Home::Context(span)) } else { self.home_for(call) };
                let handle = Allocation { home, ..Allocation::new(Memory::Handle, "", span) };
                match (slot, call.value(0)) {
                    (Slot::Result, _) => return Some(Value::start_of(handle)),
                    (_, Value::AddressOf(path)) => self.set(path.clone(), Value::start_of(handle)),
                    _ => {}
                }
            }
            Ownership::Releases(index) => {
                let handle = call.value(index);
                let is_known = matches!(handle, Value::Queue(_) | Value::KernelHandle(_))
                    || handle.memory() == Some(Memory::Handle);
                is_known.then_some(())?;
                let source = format!("`{}`", call.name);
                let freed =
                    Value::start_of(Allocation::new(Memory::Freed, source, call.call.name_span));
                let aliases = self.state.values.values_mut().filter(|it| *it == handle);
                aliases.for_each(|alias| *alias = freed.clone());
            }
            Ownership::Shares => {
                self.escape(call.value(0));
                self.state.discard(|_, value| value == call.value(0));
                return None;
            }
            _ => return None,
        }
        Some(Value::Unknown)
    }
}
