//! New device memory that a kernel uses before anything has written it.

use super::calls::LibraryCall;
use super::results::Fault;
use super::runner::Runner;
use super::values::{Memory, Path, Value};
use crate::dataflow::contents::{Contents, contents};
use gpulint_library::Host;
use gpulint_model::{Expr, FunctionId, Intrinsic, Span, Type, VariableId};
use std::rc::Rc;

impl<'a> Runner<'a, '_> {
    pub fn note_unwritten(&mut self, pointer: &Value) {
        let on_device = pointer.allocation().filter(|it| it.memory != Memory::Host);
        self.state.unwritten.extend(on_device.cloned());
    }

    pub fn is_unwritten(&self, pointer: &Value) -> bool {
        self.state.unwritten.iter().any(|it| pointer.is_into(it))
    }

    /// The memory may be written from here on, also where that is not seen.
    pub fn may_write(&mut self, value: &Value) {
        match value {
            Value::AddressOf(path) => self.may_write_fields(path),
            Value::Record(fields) => fields.iter().for_each(|it| self.may_write(&it.1)),
            _ => self.state.unwritten.retain(|it| !value.is_into(it)),
        }
    }

    pub fn may_write_fields(&mut self, (variable, fields): &Path) {
        let values = &self.state.values;
        self.state.unwritten.retain(|allocation| {
            !values.iter().any(|(path, value)| {
                path.0 == *variable && path.1.starts_with(&**fields) && value.is_into(allocation)
            })
        });
    }

    /// A lambda that is stored under another type may be run by any code that is not followed.
    pub fn check_erased(&mut self, value: &Expr, target: &Type) {
        if matches!(value.ty, Type::Closure(_)) && value.ty != *target {
            self.state.unwritten.clear();
        }
    }

    /// A library writes all that it is given, but for the source of a copy.
    pub fn lend_to_library(&mut self, call: &LibraryCall<'a>) {
        let source = match call.effect() {
            Some(Host::SetsArgument | Host::Unwraps | Host::SubmitsGroup | Host::Allocates(_)) => {
                return;
            }
            Some(Host::Copies) => Some(1),
            Some(Host::Transfers { source, .. }) => source,
            _ => None,
        };
        self.may_write(&call.object);
        for (index, value) in call.values.iter().enumerate() {
            if Some(index) != source || matches!(value, Value::AddressOf(_)) {
                self.may_write(value);
            }
        }
        let is_closure = |it: &Expr| matches!(it.ty, Type::Closure(_));
        if !matches!(call.call.intrinsic, Some(Intrinsic::Submit(Some(_))))
            && call.call.arguments.iter().any(is_closure)
        {
            self.state.unwritten.clear();
        }
    }

    /// A kernel is given these pointers, each under a variable's name.
    pub fn check_written(&mut self, kernel: FunctionId, given: &[(VariableId, Value, Span)]) {
        let unwritten = given.iter().filter(|it| self.is_unwritten(&it.1));
        let uses: Vec<_> = unwritten.map(|it| (it, contents(self.model, kernel, it.0))).collect();
        // One buffer may be given twice.
        for (given, _) in uses.iter().filter(|it| matches!(it.1, Contents::MaySet)) {
            self.may_write(&given.1);
        }
        // In a loop, a kernel may read only what later ones wrote in earlier turns.
        let is_in_loop = !self.counters.is_empty();
        for ((_, pointer, at), usage) in uses {
            if is_in_loop && matches!(usage, Contents::Reads(_)) {
                continue;
            }
            if let (Contents::Reads(_) | Contents::Updates(_), Some(allocation)) =
                (usage, pointer.allocation().filter(|_| self.is_unwritten(pointer)))
            {
                let allocation = Rc::clone(allocation);
                self.flow.faults.push(Fault::Unwritten { at: *at, usage, allocation });
                self.may_write(pointer);
            }
        }
    }
}
