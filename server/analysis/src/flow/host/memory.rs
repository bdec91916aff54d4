//! Where memory lives: allocating it, touching it and freeing it.

use super::Fault;
use super::calls::LibraryCall;
use super::runner::{Runner, Use};
use super::sizes::Size;
use super::values::{Allocation, Memory, Queue, Release, Value};
use crate::model::{Expr, Span, TemplateArgument, Type, VariableId};
use std::rc::Rc;

/// An allocator's memory, how that is freed, and where it takes its size.
fn allocator(name: &str) -> Option<(Memory, Release, Option<usize>)> {
    Some(match name {
        "malloc" | "std::malloc" => (Memory::Host, Release::Free, Some(0)),
        "calloc" | "std::calloc" | "aligned_alloc" | "std::aligned_alloc" => {
            (Memory::Host, Release::Free, None)
        }
        "cudaMalloc" | "cudaMallocAsync" => (Memory::Device, Release::CudaFree, Some(1)),
        "cudaMallocPitch" => (Memory::Device, Release::CudaFree, None),
        "cudaMallocManaged" => (Memory::Managed, Release::CudaFree, Some(1)),
        "cudaMallocHost" | "cudaHostAlloc" => (Memory::Pinned, Release::CudaFreeHost, Some(1)),
        "sycl::malloc_device" => (Memory::Device, Release::SyclFree, Some(0)),
        "sycl::malloc_shared" => (Memory::Managed, Release::SyclFree, Some(0)),
        "sycl::malloc_host" => (Memory::Pinned, Release::SyclFree, Some(0)),
        "sycl::aligned_alloc_device" => (Memory::Device, Release::SyclFree, Some(1)),
        "sycl::aligned_alloc_shared" => (Memory::Managed, Release::SyclFree, Some(1)),
        _ => return None,
    })
}

/// Which arguments of a standard function are memory that it writes, and that it reads.
fn host_accesses(name: &str) -> Option<(&'static [usize], &'static [usize])> {
    Some(match name.trim_start_matches("std::") {
        "memcpy" | "memmove" | "strcpy" | "strncpy" => (&[0], &[1]),
        "memset" | "fread" | "fill" | "fill_n" | "iota" | "sort" | "generate" | "qsort" => {
            (&[0], &[])
        }
        "memcmp" => (&[], &[0, 1]),
        "fwrite" | "accumulate" | "max_element" | "min_element" | "equal" => (&[], &[0]),
        "copy" | "copy_n" => (&[2], &[0]),
        _ => return None,
    })
}

impl<'a> Runner<'a, '_> {
    /// The storage of an array or a container, or a queue that is built by default.
    pub fn new_object(&mut self, id: VariableId) -> Option<Value> {
        let variable = &self.model[id];
        let (source, size) = match (&variable.ty, variable.ty.as_library()) {
            (Type::Array(..), _) => (
                "an array",
                self.model
                    .size_of(&variable.ty)
                    .and_then(|bytes| Size::constant(1).times_element(bytes)),
            ),
            (_, Some(class)) if class.name == "sycl::queue" && variable.initializer.is_none() => {
                return Some(Value::Queue(Queue {
                    span: variable.name_span,
                    is_in_order: Some(false),
                }));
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
        Some(Value::start_of(Allocation {
            size,
            ..Allocation::on_host(source, variable.name_span)
        }))
    }

    pub fn new_expression(&mut self, expr: &Expr, count: Option<&'a Expr>) -> Value {
        // A class may have an `operator new` of its own, most often for managed memory.
        let Some(element) =
            expr.ty.pointee().filter(|it| it.without_arrays().scalar().is_arithmetic())
        else {
            return Value::Unknown;
        };
        let size = count.and_then(|count| {
            Size::of(self.model, count)?.times_element(self.model.size_of(element)?)
        });
        let release = Some(if count.is_some() { Release::DeleteArray } else { Release::Delete });
        Value::start_of(Allocation { release, size, ..Allocation::on_host("`new`", expr.span) })
    }

    pub fn memory_call(&mut self, call: &LibraryCall<'a>) -> Option<Value> {
        if call.call.object.is_some() {
            return self.container_call(call);
        }
        if let Some(allocator) = allocator(call.name) {
            return Some(self.allocate(call, allocator));
        }
        if let Some((written, read)) = host_accesses(call.name) {
            for (indices, usage) in [(written, Use::Write), (read, Use::Read)] {
                for (&index, argument) in
                    indices.iter().filter_map(|index| Some((index, call.argument(*index)?)))
                {
                    self.touch(call.value(index), usage, argument.span);
                    self.escape(call.value(index));
                }
            }
            return Some(Value::Unknown);
        }
        match call.name {
            "free" | "std::free" => self.release(call.value(0), Release::Free, call.call.name_span),
            "cudaFree" => self.release(call.value(0), Release::CudaFree, call.call.name_span),
            "cudaFreeHost" => {
                self.release(call.value(0), Release::CudaFreeHost, call.call.name_span)
            }
            "sycl::free" => self.release(call.value(0), Release::SyclFree, call.call.name_span),
            "cudaMemcpy" | "cudaMemcpyAsync" => self.cuda_copy(call),
            "cudaMemcpy2D" | "cudaMemcpy2DAsync" => self.check_direction(call, [0, 2], 6),
            "cudaMemset" | "cudaMemsetAsync" => self.check_size(call, &[0], 2, 1),
            "cudaMemcpyToSymbol" | "cudaMemcpyToSymbolAsync" => self.check_size(call, &[1], 2, 1),
            "cudaHostRegister" | "cudaMemPrefetchAsync" | "cudaMemAdvise" => {
                self.forget_allocation(call.value(0))
            }
            "thrust::raw_pointer_cast" => return Some(call.value(0).clone()),
            "std::make_unique" => return self.make_unique(call),
            "clCreateBuffer" => return Some(self.create_buffer(call)),
            "clEnqueueReadBuffer" | "clEnqueueWriteBuffer" => self.opencl_copy(call),
            _ => return None,
        }
        Some(Value::Unknown)
    }

    fn container_call(&mut self, call: &LibraryCall<'a>) -> Option<Value> {
        call.object.allocation().filter(|_| {
            call.class()
                .is_some_and(|class| class.starts_with("std::") || class == "thrust::host_vector")
        })?;
        match call.name {
            "data" | "get" | "begin" | "cbegin" => return Some(call.object.clone()),
            "at" | "front" | "back" => self.touch(&call.object, Use::Read, call.whole.span),
            _ => call.values.iter().for_each(|value| self.escape(value)),
        }
        Some(Value::Unknown)
    }

    fn allocate(
        &mut self,
        call: &LibraryCall<'a>,
        (memory, release, size_index): (Memory, Release, Option<usize>),
    ) -> Value {
        let written = size_index.and_then(|index| call.argument(index));
        let mut size = written.and_then(|size| Size::of(self.model, size));
        if let (Release::SyclFree, Some(element)) = (release, call.call.template_arguments.first())
        {
            let bytes = if let TemplateArgument::Type(element) = element {
                self.model.size_of(element)
            } else {
                None
            };
            size = size.zip(bytes).and_then(|(count, bytes)| count.times_element(bytes));
        }
        let (source, span) = (format!("`{}`", call.name), call.whole.span);
        let size_span = written.map_or(span, |size| size.span);
        let pointer = Value::start_of(Allocation {
            memory,
            source,
            span,
            release: Some(release),
            size,
            size_span,
        });
        if !call.name.starts_with("cuda") {
            return pointer;
        }
        match (call.value(0), call.argument(0)) {
            (Value::AddressOf(path), _) => self.set(path.clone(), pointer),
            (target, Some(argument)) => self.touch(target, Use::Write, argument.span),
            (_, None) => {}
        }
        Value::Unknown
    }

    fn make_unique(&self, call: &LibraryCall<'a>) -> Option<Value> {
        call.whole.ty.as_library()?.type_argument(0).filter(|it| it.innermost().is_arithmetic())?;
        Some(Value::start_of(Allocation::on_host("`std::make_unique`", call.whole.span)))
    }

    fn create_buffer(&mut self, call: &LibraryCall<'a>) -> Value {
        self.check_size(call, &[3], 2, 1);
        self.escape(call.value(4));
        let Some(size) = call.argument(2) else { return Value::Unknown };
        Value::start_of(Allocation {
            memory: Memory::Buffer,
            source: "`clCreateBuffer`".into(),
            span: call.whole.span,
            release: None,
            size: Size::of(self.model, size),
            size_span: size.span,
        })
    }

    /// The program has arranged for devices to reach this memory.
    fn forget_allocation(&mut self, pointer: &Value) {
        if let Some(allocation) = pointer.allocation().filter(|it| it.memory == Memory::Host) {
            self.state
                .values
                .retain(|_, value| value.allocation().is_none_or(|it| !Rc::ptr_eq(it, allocation)));
        }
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
                if usage == Use::Write { "writes" } else { "reads" },
                at,
            );
        }
    }

    pub fn release(&mut self, pointer: &Value, used: Release, at: Span) {
        let Some(allocation) = pointer.allocation() else { return };
        if allocation.memory == Memory::Freed {
            return self.check_not_freed(pointer, at);
        }
        // What plain C++ frees wrongly is for other tools to say.
        if allocation.release != Some(used)
            && (used.is_for_gpu() || allocation.release.is_some_and(Release::is_for_gpu))
        {
            self.flow.faults.push(Fault::WrongRelease {
                at,
                used,
                allocation: Rc::clone(allocation),
            });
        } else if !matches!(used, Release::CudaFree | Release::CudaFreeHost) {
            self.check_waited_for(pointer, "frees", at);
        }
        if used.is_for_gpu() && allocation.release == Some(used) {
            let source = format!("`{}`", used.name());
            let freed = Value::start_of(Allocation {
                memory: Memory::Freed,
                source,
                span: at,
                release: None,
                size: None,
                size_span: at,
            });
            let aliases = self
                .state
                .values
                .values_mut()
                .filter(|it| it.allocation().is_some_and(|it| Rc::ptr_eq(it, allocation)));
            aliases.for_each(|alias| *alias = freed.clone());
        }
    }

    pub fn check_not_freed(&mut self, pointer: &Value, at: Span) {
        if let Some(allocation) = pointer.allocation().filter(|it| it.memory == Memory::Freed) {
            self.flow.faults.push(Fault::UseAfterFree { at, allocation: Rc::clone(allocation) });
        }
    }
}
