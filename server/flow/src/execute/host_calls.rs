//! What the host's libraries do to the values that reach a launch.

use super::operations::{self, Operation};
use super::records::Part;
use super::{Executor, geometry};
use crate::limits;
use crate::symbols::{InputKind, Origin, Symbol};
use crate::trace::InputId;
use gpulint_library::{Allocator, Host, Place, torch};
use gpulint_model::{Call, Expr, ExprKind, Intrinsic, LibraryType, Span, TemplateArgument, Type};
use gpulint_symbolic::{FALSE, Int, Op, TRUE, Term, TermId};

/// The fields under which a container's memory and its number of elements are kept.
const DATA: &str = "data()";
const SIZE: &str = "size()";
const RANGE: &str = "get_range()";
/// The fields of a `cudaExtent`.
pub const EXTENT: [&str; 3] = ["width", "height", "depth"];

impl<'a> Executor<'a> {
    pub(super) fn host_call(&mut self, call: &'a Call, expr: &'a Expr) -> TermId {
        let known = match (operations::operation(call), call.intrinsic) {
            (_, Some(Intrinsic::Submit(Some(kernel)))) => self.sycl_launch(kernel, call),
            _ if let Some(Host::Allocates(allocator)) = call.host_effect() => {
                self.allocation(allocator, call, expr.span)
            }
            _ if call.host_effect() == Some(Host::Launches) => self.runtime_launch(call, expr.span),
            (Some(Operation::AllocateVolume), _) => self.volume_allocation(call, expr.span),
            (Some(Operation::MakeExtent), _) => {
                let sizes =
                    Vec::from_iter(call.arguments.iter().map(|it| self.argument(it, &Type::SIZE)));
                Some(self.record(EXTENT.into_iter().zip(sizes)))
            }
            (Some(Operation::LaunchConfigured), _) => self.configured_launch(call, expr.span),
            _ if let Some(tensor) = self.tensor_call(call, expr) => Some(tensor),
            (Some(operation), _) => self.host_operation(operation, call),
            _ => self.opencl_call(call, expr).or_else(|| self.buffer_access(call)),
        };
        known.unwrap_or_else(|| self.other_host_call(call, expr))
    }

    /// Memory that no kernel can reach is not followed.
    fn allocation(&mut self, allocator: Allocator, call: &'a Call, span: Span) -> Option<TermId> {
        if call.short_name() == "cudaMallocPitch" {
            return self.pitched_allocation(call, span);
        }
        let size =
            call.arguments.get(allocator.size.filter(|_| allocator.place != Place::Host)?)?;
        let count = self.argument(size, &Type::SIZE);
        if allocator.is_indirect {
            let pointer = self.value(&call.arguments[0]);
            let (place, memory) = (self.pointed_at(pointer), self.allocate(count, span));
            self.write(&place, memory);
            return Some(FALSE);
        }
        let bytes = match call.template_arguments.first() {
            Some(TemplateArgument::Type(element)) => self.bytes_for(count, Some(element)),
            Some(_) => self.bytes_for(count, None),
            None => count,
        };
        Some(self.allocate(bytes, span))
    }

    fn pitched_allocation(&mut self, call: &'a Call, span: Span) -> Option<TermId> {
        let [pointer, pitch, width, height] = &call.arguments[..] else { return None };
        let [width, height] = [width, height].map(|it| self.argument(it, &Type::SIZE));
        let [memory, row] = self.allocate_rows(width, height, span);
        self.give_back(pointer, memory);
        self.give_back(pitch, row);
        Some(FALSE)
    }

    fn volume_allocation(&mut self, call: &'a Call, span: Span) -> Option<TermId> {
        let [pitched, extent] = &call.arguments[..] else { return None };
        let extent = self.value(extent);
        let [width, height, depth] =
            EXTENT.map(|it| self.field(extent, &Part::new(it, Type::SIZE)));
        let rows = self.product(&[height, depth]);
        let [memory, row] = self.allocate_rows(width, rows, span);
        let fields = [("ptr", memory), ("pitch", row), ("xsize", width), ("ysize", height)];
        let value = self.record(fields);
        self.give_back(pitched, value);
        Some(FALSE)
    }

    /// Gives the memory and its pitch.
    fn allocate_rows(&mut self, width: TermId, rows: TermId, span: Span) -> [TermId; 2] {
        let unit = self.constant(limits::PITCH_BYTES);
        let units = self.divided_up(width, unit);
        let pitch = self.product(&[units, unit]);
        let bytes = self.product(&[pitch, rows]);
        [self.allocate(bytes, span), pitch]
    }

    /// Writes through a call's output argument.
    pub(super) fn give_back(&mut self, output: &'a Expr, value: TermId) {
        let address = self.value(output);
        let place = self.pointed_at(address);
        self.write(&place, value);
    }

    fn host_operation(&mut self, operation: Operation, call: &'a Call) -> Option<TermId> {
        Some(match (operation, &call.arguments[..], &call.object) {
            (Operation::Parse { bits, is_signed }, [text, ..], _) => {
                let read = |this: &mut Self| {
                    let id = InputId(this.trace.inputs.len() as u32);
                    this.host.iter_mut().for_each(|host| host.unnamed_inputs.push(id));
                    this.input("", None, InputKind::Int(Int { bits, is_signed }), Origin::User)
                };
                // One word of the command line is one number, however often it is read.
                match &text.kind {
                    ExprKind::Index(words, index) if let Some(index) = index.constant => {
                        let words = self.value(words);
                        self.named(Some(words), &format!("{index} in {bits} bits"), read)
                    }
                    _ => read(self),
                }
            }
            (Operation::Size, [], Some(object)) if geometry::dimensions(&object.ty).is_some() => {
                let range = self.value(object);
                let axes = self.axes(range, &object.ty);
                self.product(&axes)
            }
            (Operation::Size, dimension, Some(object)) => {
                let name = match dimension {
                    [] if call.short_name() == "size" => SIZE.into(),
                    [] => format!("{}()", call.short_name()),
                    [dimension, ..] => format!("size({})", dimension.constant?),
                };
                let (container, first_new) = (self.value(object), self.trace.inputs.len());
                let size = self.field(
                    container,
                    &Part::new(name, Type::Int(gpulint_model::IntType::new(64, true))),
                );
                let new = self.trace.inputs[first_new..]
                    .iter_mut()
                    .filter(|_| operations::is_tensor(&object.ty));
                new.filter(|it| it.origin == Origin::Caller).for_each(|it| {
                    it.origin = match dimension.first().map(|it| it.constant) {
                        None => Origin::Elements,
                        Some(Some(0)) => Origin::Rows,
                        Some(_) => Origin::Tensor,
                    }
                });
                size
            }
            (Operation::Resize, [count, ..], Some(object))
                if object.ty.library_name().is_some_and(|it| it.ends_with("vector"))
                    && count.ty.as_int().is_some() =>
            {
                let (place, size) = (self.place(object), self.argument(count, &Type::SIZE));
                let resized = self.container(size, &object.ty, call.name_span);
                self.write(&place, resized);
                FALSE
            }
            (Operation::Data, [], Some(object)) if operations::is_pointer_class(&object.ty) => {
                self.value(object)
            }
            (Operation::Data, [], Some(object)) if operations::is_array_class(&object.ty) => {
                let array = Box::new(self.place(object));
                self.address_of(super::memory::Place::Field(array, Part::element(0, Type::Unknown)))
            }
            (Operation::Data, [], Some(object)) => {
                let container = self.value(object);
                self.field(container, &Part::new(DATA, Type::Void.pointer_to(Default::default())))
            }
            _ => return None,
        })
    }

    /// An accessor of a whole buffer is followed as the buffer's memory.
    fn buffer_access(&mut self, call: &'a Call) -> Option<TermId> {
        let buffer = call.object.as_ref().filter(|it| it.ty.library_name() == Some("sycl::buffer"));
        if let Some(buffer) = buffer.filter(|_| call.short_name() == "get_range") {
            let buffer = self.value(buffer);
            return self.set_field(buffer, RANGE);
        }
        (call.host_effect()? == Host::Accessor { is_for_host: false }).then_some(())?;
        self.accessor(call.object.as_ref()?, &call.arguments)
    }

    fn accessor(&mut self, buffer: &'a Expr, others: &[Expr]) -> Option<TermId> {
        let is_range = |it: &Expr| {
            it.ty.is_arithmetic()
                || geometry::dimensions(&it.ty).is_some()
                || matches!(it.kind, ExprKind::Construct { .. })
        };
        (buffer.ty.library_name() == Some("sycl::buffer") && !others.iter().any(is_range))
            .then_some(())?;
        let buffer = self.value(buffer);
        Some(self.field(buffer, &Part::new(DATA, Type::Void.pointer_to(Default::default()))))
    }

    pub(super) fn host_object(&mut self, arguments: &'a [Expr], ty: &Type, span: Span) -> TermId {
        self.known_host_object(arguments, ty, span).unwrap_or_else(|| {
            self.give_arguments(arguments.iter().filter(|it| it.ty.pointee().is_some()));
            self.unknown()
        })
    }

    fn known_host_object(
        &mut self,
        arguments: &'a [Expr],
        ty: &Type,
        span: Span,
    ) -> Option<TermId> {
        let class = ty.as_library()?;
        let is_count =
            |it: &&Expr| it.ty.as_int().is_some() || geometry::dimensions(&it.ty).is_some();
        let count = match (class.name.as_str(), arguments) {
            ("sycl::nd_range", [global, local]) => {
                let range = Type::Library(
                    LibraryType { name: "sycl::range".into(), arguments: class.arguments.clone() }
                        .into(),
                );
                let sizes = [global, local].map(|size| self.argument(size, &range));
                return Some(self.record(["global", "local"].into_iter().zip(sizes)));
            }
            (_, [count, _, ..]) if ty.is_local_accessor() => count,
            ("sycl::accessor", [buffer, others @ ..]) => return self.accessor(buffer, others),
            ("sycl::buffer", [container]) if container.ty.library_name() == Some("std::vector") => {
                let container = self.value(container);
                let count = self.field(container, &Part::new(SIZE, Type::SIZE));
                return Some(self.container(count, ty, span));
            }
            ("sycl::buffer", [data, count, ..]) if data.ty.pointee().is_some() => count,
            (
                "sycl::buffer" | "std::vector" | "thrust::device_vector" | "thrust::host_vector",
                [count, ..],
            ) => count,
            _ => return self.opencl_object(arguments, ty, span),
        };
        let count = Some(count).filter(is_count)?;
        let value = self.value(count);
        let axes = self.axes(value, &count.ty);
        let count = self.product(&axes);
        let container = self.container(count, ty, span);
        let memory = self.field(container, &Part::new(DATA, Type::Unknown));
        self.host.as_mut()?.ranges.insert(memory, (axes, span));
        Some(if ty.is_local_accessor() { memory } else { self.with(container, RANGE, value) })
    }

    fn container(&mut self, count: TermId, ty: &Type, span: Span) -> TermId {
        let bytes = self.element_bytes_for(count, ty);
        let memory = self.allocate(bytes, span);
        self.record([(SIZE, count), (DATA, memory)])
    }

    /// `stream >> variable`
    pub(super) fn read_from_stream(&mut self, stream: &'a Expr, target: &'a Expr) -> TermId {
        self.value(stream);
        let (place, value) = (self.place(target), self.unknown());
        self.write(&place, value);
        self.unknown()
    }

    fn other_host_call(&mut self, call: &'a Call, expr: &'a Expr) -> TermId {
        let is_known = call.intrinsic.is_some();
        let (mut values, mut outputs) = (Vec::new(), Vec::new());
        if let Some(object) = &call.object {
            let place = self.place(object);
            values.push(self.read(&place, &object.ty));
            let is_container = object.ty.library_name().is_some_and(|it| it.ends_with("vector"));
            if is_container
                && !matches!(call.short_name(), "begin" | "end" | "at" | "empty" | "front" | "back")
                || operations::is_tensor(&object.ty) && torch::reshapes(call.short_name())
            {
                let unknown = self.unknown();
                self.write(&place, unknown);
            }
        }
        for argument in &call.arguments {
            // The C libraries and the runtimes take numbers by value, and so does nearly all else.
            let is_by_value = is_known
                || argument.ty.is_arithmetic() && !self.may_be_output(argument)
                || operations::is_tensor(&argument.ty);
            let value =
                if is_by_value { self.value(argument) } else { self.give_arguments([argument])[0] };
            outputs.push(value);
            // It may take a pointer by reference, and allocate anew.
            if !is_known
                && call.object.is_none()
                && self.region_of(value).is_some()
                && let Some(slot) = argument.as_variable().and_then(|it| self.slot_of(it))
            {
                self.forget_slot(slot);
            }
            // A test or a remainder that is handed to unknown code is an assertion of some kind.
            if !is_known
                && (argument.ty == Type::Bool
                    || matches!(self.trace.terms[value], Term::Binary(Op::Rem, ..)))
            {
                self.hide([value]);
            }
            values.push(value);
            self.run_callback(argument);
        }
        self.record_transfer(call, &outputs);
        self.note_printed_options(call, &outputs);
        if !matches!(call.host_effect(), Some(Host::CopiesSymbol { symbol: 0, .. })) {
            outputs.into_iter().for_each(|it| self.forget_pointee(it));
        }
        if !is_known {
            self.may_refuse(values.iter().copied());
        }
        if operations::returns_status(call, &expr.ty) {
            return FALSE;
        }
        // A test of what `malloc` and its like give is no test of their arguments.
        values.retain(|_| call.may_change_arguments());
        let serial = self.next_serial();
        self.computed(serial, &values, &expr.ty)
    }

    /// Whether a variable has no value yet, so that a call that is given it is what sets it.
    fn may_be_output(&mut self, argument: &'a Expr) -> bool {
        let slot = argument.as_variable().and_then(|it| self.slot_of(it));
        slot.is_some_and(|slot| {
            let held = self.slot_value(slot);
            held == FALSE
                || held == TRUE
                || matches!(self.as_symbol(held), Some(Symbol::Unknown(_)))
        })
    }

    /// A library runs the lambda that it is given, as `submit` and a dispatch on types do.
    fn run_callback(&mut self, argument: &Expr) {
        let Type::Closure(closure) = argument.ty else { return };
        for &function in
            self.model[closure].functions.iter().filter(|&&it| !self.model[it].is_kernel)
        {
            self.scoped(|this| {
                let parameters = this.model[function].parameters.iter();
                let bindings = parameters.map(|&it| (Some(it), this.unknown())).collect();
                this.enter(function, bindings, argument.span);
            });
        }
    }

    /// Code that is not followed may have changed any global.
    pub(super) fn forget_globals(&mut self) {
        let Some(host) = &mut self.host else { return };
        host.has_skipped_code = true;
        for slot in host.globals.clone() {
            let value = self.input("", None, InputKind::Int(Int::WIDE), Origin::Stored);
            self.set_slot(slot, value);
        }
    }
}
