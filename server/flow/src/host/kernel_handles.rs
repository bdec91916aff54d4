//! OpenCL's kernel objects: what each is named, and which arguments it is given.

use super::calls::LibraryCall;
use super::results::{ArgumentSet, KernelHandle};
use super::runner::Runner;
use super::values::{Allocation, Memory, Value};
use gpulint_library::Host;
use gpulint_model::{
    AddressSpace, Expr, ExprKind, Extent, Span, Type, VariableId, assigned_extent,
};
use std::rc::Rc;

impl<'a> Runner<'a, '_> {
    pub fn create_kernel(&mut self, name: Option<&'a Expr>) -> Value {
        let Some(name) = name.map(|it| self.text_behind(it)) else { return Value::Unknown };
        self.flow.kernel_handles.push(KernelHandle {
            name: if let ExprKind::String(text) = &name.kind { Some(text) } else { None },
            name_span: name.span,
            ..KernelHandle::default()
        });
        Value::KernelHandle(self.flow.kernel_handles.len() - 1)
    }

    /// The literal that a name is, or that a caller has passed for it. Otherwise its definition.
    fn text_behind(&self, name: &'a Expr) -> &'a Expr {
        let name = self.model.definition_of(name).without_casts();
        let string =
            name.as_call().filter(|it| it.library_method() == Some(("std::string", "c_str")));
        let holder = string.and_then(|it| it.object.as_ref()).unwrap_or(name);
        match holder.as_variable().map(|it| self.held_by(it)) {
            Some(&Value::Text(number)) => self.texts[number],
            _ => name,
        }
    }

    /// What a parameter that never changes holds, where it is given a literal.
    pub fn text_for(&mut self, parameter: Option<VariableId>, argument: &'a Expr) -> Option<Value> {
        let parameter = &self.model[parameter?];
        let is_fixed = parameter.is_const || parameter.points_at_const && !parameter.is_modified;
        let text = Some(self.text_behind(argument))
            .filter(|it| is_fixed && matches!(it.kind, ExprKind::String(_)))?;
        self.texts.push(text);
        Some(Value::Text(self.texts.len() - 1))
    }

    /// A functor's template arguments are the types of all the kernel's arguments.
    pub fn create_functor(&mut self, functor: &Expr, arguments: &'a [Expr]) -> Value {
        let (Value::KernelHandle(handle), Some(class)) =
            (self.create_kernel(arguments.get(1)), functor.ty.as_library())
        else {
            return Value::Unknown;
        };
        let types = (0..class.arguments.len())
            .map(|index| class.type_argument(index).unwrap_or(&Type::Unknown));
        let sets: Vec<_> = (0..)
            .zip(types)
            .map(|(index, ty)| self.typed_argument(index, ty, [functor.span; 2]))
            .collect();
        let handle = &mut self.flow.kernel_handles[handle];
        handle.first_launch = Some((functor.span, sets.len()))
            .filter(|_| sets.iter().all(|it| it.bytes.or(it.is_null.map(u64::from)).is_some()));
        handle.arguments = sets;
        Value::Unknown
    }

    /// The C++ interface takes the size from the value's type.
    fn typed_argument(
        &self,
        index: i128,
        ty: &Type,
        [index_span, size_span]: [Span; 2],
    ) -> ArgumentSet {
        let (bytes, is_null) = match ty.library_name() {
            Some("cl::Buffer") => (Some(8), Some(false)),
            Some("cl::LocalSpaceArg") => (None, Some(true)),
            _ if ty.scalar().is_arithmetic() => (self.model.size_of(ty), Some(false)),
            _ => (None, None),
        };
        let pointer = if bytes.is_some() {
            ty.clone().pointer_to(AddressSpace::Generic)
        } else {
            Type::Unknown
        };
        ArgumentSet {
            index,
            index_span,
            bytes,
            size_span,
            value_span: size_span,
            is_null,
            pointer,
            buffer: None,
        }
    }

    pub fn kernel_handle_call(&mut self, call: &LibraryCall<'a>) -> Option<Value> {
        let leading = call.leading();
        match call.effect()? {
            Host::CreatesKernel => {
                self.escape(call.value(2));
                return Some(self.create_kernel(call.argument(1)));
            }
            Host::SetsArgument if leading == 0 => self.set_argument(call, &call.object, 0),
            Host::SetsArgument => self.set_argument(call, call.value(0), 1),
            // The C interface has the number of dimensions too.
            Host::EnqueuesKernel => self.enqueue(call, call.value(leading), 1 + 2 * leading),
            // An answer may be stored through any address that it is given.
            Host::Inspects => {
                let addresses = call.values.iter().filter(|it| matches!(it, Value::AddressOf(_)));
                addresses.for_each(|address| self.escape(address));
                return self.handle_call(call).or(Some(Value::Unknown));
            }
            _ => return None,
        }
        Some(Value::Unknown)
    }

    /// `first` is the position of the argument's index among the call's own.
    fn set_argument(&mut self, call: &LibraryCall<'a>, kernel: &Value, first: usize) {
        let handle = if let &Value::KernelHandle(handle) = kernel { Some(handle) } else { None };
        if handle.is_none_or(|it| self.flow.kernel_handles[it].is_escaped)
            || !matches!(call.value(first), Value::Int(_))
        {
            call.values.iter().for_each(|it| self.may_write(it));
        }
        let Some(handle) = handle else { return self.expose_kernel_handles() };
        let (&Value::Int(index), Some(written), Some(size)) =
            (call.value(first), call.argument(first), call.argument(first + 1))
        else {
            return self.escape(kernel);
        };
        let mut set = self.typed_argument(index, &size.ty, [written.span, size.span]);
        let mut value = call.value(first + 1).clone();
        if let Some(pointer) = call.argument(first + 2) {
            let is_address =
                matches!(call.value(first + 2), Value::AddressOf(_) | Value::Pointer { .. });
            set.bytes = self.size_in_bytes(size);
            set.is_null = (pointer.is_null() || is_address).then_some(pointer.is_null());
            set.value_span = pointer.addressed().unwrap_or(pointer).span;
            set.pointer = pointer.without_casts().ty.clone();
            value = match call.value(first + 2) {
                Value::AddressOf(path) => self.state.values.get(path).cloned().unwrap_or_default(),
                _ => Value::Unknown,
            };
            self.check_not_freed(&value, pointer.span);
        } else if let Some((Host::LocalArgument, [bytes])) =
            size.as_call().and_then(|it| Some((it.host_effect()?, &it.arguments[..])))
        {
            (set.bytes, set.is_null) = (self.size_in_bytes(bytes), Some(true));
        }
        set.buffer = value.whole().filter(|it| matches!(it.memory, Memory::Buffer { .. })).cloned();
        self.flow.kernel_handles[handle].arguments.push(set);
    }

    /// Code that is not followed may use a handle that is not in a plain local.
    pub fn expose_kernel_handles(&mut self) {
        let shared = self.state.values.iter().filter(|((variable, fields), value)| {
            matches!(value, Value::KernelHandle(_))
                && (self.model[*variable].function.is_none() || !fields.is_empty())
        });
        for handle in Vec::from_iter(shared.map(|it| it.1.clone())) {
            self.escape(&handle);
        }
    }

    fn number(&self, expr: &Expr) -> Option<u64> {
        match self.path(expr).and_then(|path| self.state.values.get(&path)) {
            Some(&Value::Int(value)) => u64::try_from(value).ok(),
            _ => u64::try_from(self.model.value_of(expr)?).ok(),
        }
    }

    fn size_in_bytes(&self, size: &Expr) -> Option<u64> {
        match &self.model.definition_of(size).kind {
            ExprKind::SizeOf(Type::Library(handle)) if handle.name == "cl_mem" => Some(8),
            _ => u64::try_from(self.model.value_of(size)?).ok(),
        }
    }

    /// A launch's global or local sizes: an array or an address in C, and a `cl::NDRange` in C++.
    fn sizes(&self, call: &LibraryCall<'a>, index: usize) -> Option<Vec<Option<u64>>> {
        let argument = call.argument(index)?;
        let count = match call.value(2) {
            _ if call.call.object.is_some() => None,
            &Value::Int(count @ 1..=3) => Some(count as usize),
            _ => return None,
        };
        let sizes = match (value_behind(argument), &self.model.definition_of(argument).kind) {
            (Some(only), _) => std::slice::from_ref(only),
            (None, ExprKind::Construct { arguments, .. }) => arguments,
            _ => return None,
        };
        let sizes =
            sizes.get(..count.unwrap_or(sizes.len())).filter(|it| (1..=3).contains(&it.len()))?;
        Some(
            sizes
                .iter()
                .map(|size| self.number(size).filter(|_| size.ty.is_arithmetic()))
                .collect(),
        )
    }

    /// An array of sizes whose elements are assigned one by one.
    fn assigned_size(&self, call: &LibraryCall<'a>, index: usize) -> Option<Extent> {
        let &Value::Int(count @ 1..=3) = call.value(2) else { return None };
        let mut size =
            assigned_extent(self.model, self.frames.last()?.function, call.argument(index)?)?;
        size.axes[count as usize..].fill(Some(1));
        Some(size)
    }

    /// Those that are the last to be set at their index, and whose buffer no other has.
    fn unwritten_arguments(&self, handle: usize) -> Vec<usize> {
        let all = &self.flow.kernel_handles[handle].arguments;
        let is_unwritten = |&(position, set): &(usize, &ArgumentSet)| {
            let is_it =
                |it: &&Rc<Allocation>| set.buffer.as_ref().is_some_and(|own| Rc::ptr_eq(own, it));
            self.state.unwritten.iter().any(|it| is_it(&it))
                && all[position + 1..].iter().all(|it| it.index != set.index)
                && all.iter().flat_map(|it| &it.buffer).filter(is_it).count() == 1
        };
        all.iter().enumerate().filter(is_unwritten).map(|it| it.0).collect()
    }

    pub fn may_run(&mut self, handle: usize) {
        for buffer in self.flow.kernel_handles[handle].arguments.iter().flat_map(|it| &it.buffer) {
            self.state.unwritten.retain(|it| !Rc::ptr_eq(it, buffer));
        }
    }

    /// `offset` is where the global offset stands, which the two sizes follow.
    fn enqueue(&mut self, call: &LibraryCall<'a>, kernel: &Value, offset: usize) {
        let [items, group] = [offset + 1, offset + 2].map(|index| {
            let sizes = self.sizes(call, index)?;
            let axes = [0, 1, 2].map(|axis| sizes.get(axis).copied().unwrap_or(Some(1)));
            Some(Extent { axes, span: call.argument(index)?.span })
        });
        let handle = if let &Value::KernelHandle(handle) = kernel { Some(handle) } else { None };
        let size = group.or_else(|| self.assigned_size(call, offset + 2));
        let name = handle.and_then(|handle| self.flow.kernel_handles[handle].name);
        self.flow.group_sizes.extend(size.map(|size| (size, name)));
        let Some(handle) = handle else { return self.state.unwritten.clear() };
        let unwritten = self.unwritten_arguments(handle);
        self.may_run(handle);
        let handle = &mut self.flow.kernel_handles[handle];
        if let (Some(items), Some(group)) = (items, group) {
            let sizes = |axis: usize| {
                Some([(items.axes[axis]?, items.span), (group.axes[axis]?, group.span)])
            };
            handle.ranges.extend((0..3).filter_map(sizes));
        }
        if !handle.is_escaped && handle.first_launch.is_none() {
            handle.unwritten = unwritten;
            handle.first_launch = Some((call.call.name_span, handle.arguments.len()));
            handle.group_size = group.filter(|it| it.total().is_some());
        }
    }
}

fn value_behind(pointer: &Expr) -> Option<&Expr> {
    pointer.addressed().filter(|it| it.ty.pointee().is_none())
}
