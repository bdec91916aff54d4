//! Where memory lives: allocating it, touching it and freeing it.

use super::calls::LibraryCall;
use super::results::{Fault, HostAccess, Receiver};
use super::runner::Runner;
use super::sizes::Size;
use super::state::Use;
use super::thresholds::LARGEST_SCALAR;
use super::values::{Allocation, Home, Memory, Value};
use gpulint_library::{Allocator, Host, Release, Traits};
use gpulint_model::{Expr, ExprKind, Span, TemplateArgument, Type};
use std::rc::Rc;

impl<'a> Runner<'a, '_> {
    pub fn new_expression(&mut self, expr: &Expr, count: Option<&'a Expr>) -> Value {
        // A class may have an `operator new` of its own, most often for managed memory.
        let is_plain = |ty: &&Type| self.model.uses_default_allocator(ty);
        let Some(element) = expr.ty.pointee().filter(is_plain) else {
            return Value::Unknown;
        };
        let size = count.and_then(|count| {
            Size::of(self.model, count)?.times_element(self.model.size_of(element)?)
        });
        let release = Some(if count.is_some() { Release::DeleteArray } else { Release::Delete });
        Value::start_of(Allocation {
            release,
            size,
            ..Allocation::new(Memory::Host, "`new`", expr.span)
        })
    }

    pub fn memory_call(&mut self, call: &LibraryCall<'a>) -> Option<Value> {
        match call.effect()? {
            Host::Allocates(allocator) => return Some(self.allocate(call, allocator)),
            Host::Frees(release) => self.release(call.value(0), release, call.call.name_span),
            Host::Accesses { writes, reads } => {
                for (indices, usage) in [(writes, Use::Write), (reads, Use::Read)] {
                    for (&index, argument) in
                        indices.iter().filter_map(|index| Some((index, call.argument(*index)?)))
                    {
                        self.touch(call.value(index), usage, argument.span);
                        self.escape(call.value(index));
                    }
                }
                return (!call.call.has(Traits::RUNTIME)).then_some(Value::Unknown);
            }
            Host::Computes { is_blas } => {
                self.check_library_arguments(call, is_blas);
                return None;
            }
            Host::Copies => self.cuda_copy(call),
            Host::CopiesRows => self.pitched_copy(call),
            Host::CopiesSymbol { symbol, other } => self.symbol_copy(call, [symbol, other]),
            Host::Fills => self.cuda_fill(call),
            Host::Maps if call.value(0).memory() != Some(Memory::Host) => {}
            Host::Maps | Host::Retains => self.forget_allocation(call.value(0)),
            Host::Unwraps => return Some(self.raw_pointer(call)),
            Host::MakesOwner => return self.make_unique(call),
            Host::CreatesBuffer => return Some(self.create_buffer(call)),
            Host::TransfersBuffer { is_read } => self.opencl_copy(call, is_read),
            Host::TransfersRegion { is_read, host } => {
                self.opencl_transfer(call, is_read, host, false)
            }
            Host::MapsBuffer => return Some(self.map_buffer(call)),
            Host::UnmapsBuffer => self.unmap_buffer(call),
            Host::Data => return self.container(call).cloned(),
            Host::Element => self.touch(self.container(call)?, Use::Read, call.whole.span),
            _ => return None,
        }
        Some(Value::Unknown)
    }

    fn container<'c>(&self, call: &'c LibraryCall<'a>) -> Option<&'c Value> {
        // The address of an element says nothing of the memory that the element owns.
        call.call.object.as_ref().filter(|it| it.as_call().is_some() || self.path(it).is_some())?;
        call.object.allocation().and(Some(&call.object))
    }

    fn allocate(&mut self, call: &LibraryCall<'a>, allocator: Allocator) -> Value {
        let written = allocator.size.and_then(|index| call.argument(index));
        let mut size = written.and_then(|size| Size::of(self.model, size));
        if let (Release::SyclFree, Some(element)) =
            (allocator.release, call.call.template_arguments.first())
        {
            let bytes = if let TemplateArgument::Type(element) = element {
                self.model.size_of(element)
            } else {
                None
            };
            size = size.zip(bytes).and_then(|(count, bytes)| count.times_element(bytes));
        }
        let whole = Allocation::by(allocator, call.name, call.whole.span);
        let size_span = written.map_or(whole.span, |size| size.span);
        let is_bound = |it: &Home| matches!(it, Home::Context(_)) || whole.memory == Memory::Device;
        let home = self.home_for(call).filter(is_bound);
        let pointer = Value::start_of(Allocation { size, size_span, home, ..whole });
        self.note_unwritten(&pointer);
        if !allocator.is_indirect {
            return pointer;
        }
        match (call.value(0), call.argument(0)) {
            (Value::AddressOf(path), _) => self.set(path.clone(), pointer),
            (target, Some(argument)) => {
                self.check_allocated(target, argument.span, true);
                self.touch(target, Use::Write, argument.span);
                self.escape(target);
            }
            (_, None) => {}
        }
        Value::Unknown
    }

    /// A `device_vector` copies its elements for the host, and a raw pointer into it does not.
    fn raw_pointer(&self, call: &LibraryCall<'a>) -> Value {
        let is_on_device = |it: &Expr| {
            it.ty
                .as_library()
                .is_some_and(|it| it.name == "thrust::device_vector" && it.arguments.len() == 1)
        };
        match call.argument(0).is_some_and(|it| self.model.any_part(it, is_on_device)) {
            true => Value::start_of(Allocation::new(
                Memory::Device,
                "a `thrust::device_vector`",
                call.whole.span,
            ))
            .moved(),
            false => call.value(0).clone(),
        }
    }

    fn make_unique(&self, call: &LibraryCall<'a>) -> Option<Value> {
        call.whole
            .ty
            .as_library()?
            .type_argument(0)
            .filter(|it| it.innermost().is_arithmetic() && !self.model.replaces_allocator)?;
        Some(Value::start_of(Allocation::new(Memory::Host, "`std::make_unique`", call.whole.span)))
    }

    fn create_buffer(&mut self, call: &LibraryCall<'a>) -> Value {
        self.check_size(call, &[3], 2, 1);
        self.escape(call.value(4));
        let buffer = self.buffer(&call.call.arguments, "`clCreateBuffer`", call.whole.span);
        let (release, home) = (Some(Release::MemObject), self.home_for(call));
        let buffer =
            buffer.map_or(Value::Unknown, |it| Value::start_of(Allocation { release, home, ..it }));
        if call.argument(3).is_some_and(Expr::is_null) {
            self.note_unwritten(&buffer);
        }
        buffer
    }

    /// Both interfaces take a context, the flags and the size.
    pub fn buffer(&self, arguments: &[Expr], source: &str, span: Span) -> Option<Allocation> {
        let [_, flags, size, ..] = arguments else { return None };
        if size.ty.pointee().is_some() || flags.ty.pointee().is_some() || flags.as_call().is_some()
        {
            return None;
        }
        let is_flag =
            |it: &Expr| matches!(&it.kind, ExprKind::Library(name) if name == "CL_MEM_READ_ONLY");
        let is_choice = |it: &Expr| matches!(it.kind, ExprKind::Conditional(..));
        let real = match arguments.get(3).and_then(|it| it.without_casts().ty.pointee()) {
            Some(&Type::Float(real)) => Some(real),
            _ => None,
        };
        let is_read_only =
            self.model.any_part(flags, is_flag) && !self.model.any_part(flags, is_choice);
        let is_in_place = |it: &Expr| match &it.kind {
            ExprKind::Library(name) => name == "CL_MEM_USE_HOST_PTR",
            ExprKind::Variable(_) | ExprKind::Field(..) => it.ty.pointee().is_none(),
            _ => false,
        };
        let is_over_host = arguments.get(3).is_some_and(|it| !it.is_null())
            && self.model.any_part(flags, is_in_place);
        Some(Allocation {
            size: Size::of(self.model, size),
            size_span: size.span,
            ..Allocation::new(Memory::Buffer { is_read_only, is_over_host, real }, source, span)
        })
    }

    /// The program has changed who can reach this memory, or how long it lives.
    pub fn forget_allocation(&mut self, pointer: &Value) {
        if let Some(allocation) = pointer.allocation() {
            self.state.discard(|_, value| value.is_into(allocation));
            self.state.stored_pointers.clear();
        }
    }

    fn check_library_arguments(&mut self, call: &LibraryCall<'a>, is_blas: bool) {
        let is_large = |size: &Size| !size.symbols.is_empty() || size.factor > LARGEST_SCALAR;
        let arguments = call.call.arguments.iter().zip(&call.values);
        for (argument, value) in arguments {
            if value.whole().and_then(|it| it.size.as_ref()).is_some_and(is_large)
                && !(is_blas && self.is_scalar_of_blas(call, argument))
            {
                self.check_reachable(value, argument.span, Receiver::Library(call.name));
            }
        }
    }

    /// A vector or a matrix is followed by its stride, and a factor or a result is not.
    fn is_scalar_of_blas(&self, call: &LibraryCall<'a>, argument: &Expr) -> bool {
        let mut rest = call.call.arguments.iter().skip_while(|it| !std::ptr::eq(*it, argument));
        rest.nth(1).is_none_or(|next| next.ty.as_int().is_none())
    }

    /// The host reads or writes through a pointer.
    pub fn touch(&mut self, pointer: &Value, usage: Use, at: Span) {
        let Some(allocation) = pointer.allocation().filter(|_| usage != Use::Address) else {
            return;
        };
        if allocation.memory == Memory::Freed {
            self.check_not_freed(pointer, at);
        } else if allocation.memory == Memory::Device {
            self.flow
                .faults
                .push(Fault::DeviceMemoryOnHost { at, allocation: Rc::clone(allocation) });
        } else {
            self.check_waited_for(
                pointer,
                if usage == Use::Write { HostAccess::Write } else { HostAccess::Read },
                at,
            );
        }
    }

    pub fn release(&mut self, pointer: &Value, used: Release, at: Span) {
        let pointer = &if used.is_for_gpu() { self.as_memory(pointer) } else { pointer.clone() };
        let Some(allocation) = pointer.allocation() else { return };
        match allocation.memory {
            Memory::Freed => return self.check_not_freed(pointer, at),
            Memory::Absent { .. } => return,
            _ => {}
        }
        // What plain C++ frees wrongly is for other tools to say.
        let is_any = matches!(allocation.memory, Memory::Opaque | Memory::Handle);
        if allocation.release != Some(used)
            && !is_any
            && (used.is_for_gpu() || allocation.release.is_some_and(Release::is_for_gpu))
        {
            self.flow.faults.push(Fault::WrongRelease {
                at,
                used,
                allocation: Rc::clone(allocation),
            });
        } else if !matches!(used, Release::CudaFree | Release::CudaFreeHost | Release::MemObject) {
            self.check_waited_for(pointer, HostAccess::Free, at);
        }
        if used.is_for_gpu() && (is_any || allocation.release == Some(used)) {
            self.mark_freed(allocation, used.name(), at);
        }
    }

    /// Makes every pointer into the memory stale.
    pub fn mark_freed(&mut self, allocation: &Rc<Allocation>, by: &str, at: Span) {
        let freed = Value::start_of(Allocation::new(Memory::Freed, format!("`{by}`"), at));
        let aliases = self.state.values.values_mut().filter(|it| it.is_into(allocation));
        aliases.for_each(|alias| *alias = freed.clone());
    }

    pub fn check_not_freed(&mut self, pointer: &Value, at: Span) {
        if let Some(allocation) = pointer.allocation().filter(|it| it.memory == Memory::Freed) {
            self.flow.faults.push(Fault::UseAfterFree { at, allocation: Rc::clone(allocation) });
        }
    }
}
