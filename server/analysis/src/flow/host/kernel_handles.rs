//! OpenCL's kernel objects: what each is named, and which arguments it is given.

use super::calls::LibraryCall;
use super::runner::Runner;
use super::values::{Memory, Value};
use super::{ArgumentSet, KernelHandle};
use crate::model::{Expr, ExprKind, Extent, Type};

impl<'a> Runner<'a, '_> {
    pub fn create_kernel(&mut self, name: Option<&'a Expr>) -> Value {
        let Some(Expr { kind: ExprKind::String(name), span, .. }) =
            name.map(|it| self.model.definition_of(it).without_casts())
        else {
            return Value::Unknown;
        };
        let handle = KernelHandle {
            name,
            name_span: *span,
            arguments: Vec::new(),
            first_launch: None,
            ranges: Vec::new(),
            group_size: None,
            items: None,
            is_escaped: false,
        };
        self.flow.kernel_handles.push(handle);
        Value::KernelHandle(self.flow.kernel_handles.len() - 1)
    }

    pub fn kernel_handle_call(&mut self, call: &LibraryCall<'a>) -> Option<Value> {
        match call.name {
            "clCreateKernel" => {
                self.escape(call.value(2));
                return Some(self.create_kernel(call.argument(1)));
            }
            "clSetKernelArg" => self.set_argument(call, call.value(0), 1),
            "setArg" => self.set_argument(call, &call.object, 0),
            "clEnqueueNDRangeKernel" | "clEnqueueTask" => self.enqueue(call, call.value(1)),
            "enqueueNDRangeKernel" | "enqueueTask" => self.enqueue(call, call.value(0)),
            "clReleaseKernel"
            | "clGetKernelWorkGroupInfo"
            | "clGetKernelInfo"
            | "clFinish"
            | "clFlush" => {}
            _ => return None,
        }
        Some(Value::Unknown)
    }

    /// `first` is the position of the argument's index among the call's own.
    fn set_argument(&mut self, call: &LibraryCall<'a>, kernel: &Value, first: usize) {
        let &Value::KernelHandle(handle) = kernel else { return };
        let (&Value::Int(index), Some(written), Some(size)) =
            (call.value(first), call.argument(first), call.argument(first + 1))
        else {
            return self.escape(kernel);
        };
        let (bytes, is_null) = match call.argument(first + 2) {
            Some(pointer) => {
                let is_null = pointer.is_null();
                let is_address =
                    matches!(call.value(first + 2), Value::AddressOf(_) | Value::Pointer { .. });
                (self.size_in_bytes(size), (is_null || is_address).then_some(is_null))
            }
            // The C++ interface takes the size from the value's type.
            None if size.ty.scalar().is_arithmetic() => (self.model.size_of(&size.ty), Some(false)),
            None => (None, None),
        };
        let pointer =
            call.argument(first + 2).map(|it| it.without_casts().ty.clone()).unwrap_or_default();
        let value = match call.value(first + 2) {
            Value::AddressOf(path) => self.state.values.get(path).cloned().unwrap_or_default(),
            _ => Value::Unknown,
        };
        self.check_not_freed(&value, call.argument(first + 2).map_or(size.span, |it| it.span));
        let set = ArgumentSet {
            number: if let Value::Int(number) = value { Some(number) } else { None },
            buffer: value.whole().filter(|it| matches!(it.memory, Memory::Buffer { .. })).cloned(),
            index,
            index_span: written.span,
            bytes,
            size_span: size.span,
            is_null,
            pointer,
        };
        self.flow.kernel_handles[handle].arguments.push(set);
    }

    fn size_in_bytes(&self, size: &Expr) -> Option<u64> {
        match &self.model.definition_of(size).kind {
            ExprKind::SizeOf(Type::Library(handle)) if handle.name == "cl_mem" => Some(8),
            _ => u64::try_from(self.model.value_of(size)?).ok(),
        }
    }

    /// One of `clEnqueueNDRangeKernel`'s arrays of sizes.
    fn extent(&self, call: &LibraryCall<'a>, index: usize) -> Option<Extent> {
        let (&Value::Int(count @ 1..=3), argument) = (call.value(2), call.argument(index)?) else {
            return None;
        };
        let size = |axis: usize| {
            let value = match (call.value(index), &self.model.definition_of(argument).kind) {
                _ if axis >= count as usize => 1,
                (Value::AddressOf(path), _)
                    if let Some(Value::Int(value)) = self.state.values.get(path) =>
                {
                    *value
                }
                (_, ExprKind::Construct { arguments, .. }) => {
                    self.model.value_of(arguments.get(axis)?)?
                }
                _ => return None,
            };
            u64::try_from(value).ok()
        };
        Some(Extent { axes: [0, 1, 2].map(size), span: argument.span })
    }

    fn enqueue(&mut self, call: &LibraryCall<'a>, kernel: &Value) {
        if let &Value::KernelHandle(handle) = kernel {
            let [items, group] = [4, 5].map(|index| self.extent(call, index));
            let handle = &mut self.flow.kernel_handles[handle];
            if let Some((items, group)) = items.zip(group) {
                let sizes = |axis: usize| {
                    Some([(items.axes[axis]?, items.span), (group.axes[axis]?, group.span)])
                };
                handle.ranges.extend((0..3).filter_map(sizes));
            }
            if !handle.is_escaped && handle.first_launch.is_none() {
                handle.first_launch = Some((call.call.name_span, handle.arguments.len()));
                handle.group_size = group.filter(|group| group.total().is_some());
                let has_offset = call.argument(3).is_none_or(|it| !it.is_null());
                handle.items = items.filter(|items| items.total().is_some() && !has_offset);
            }
        }
    }
}
