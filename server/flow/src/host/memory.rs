//! Where memory lives: allocating it, touching it and freeing it.

use super::calls::LibraryCall;
use super::runner::{Runner, Use};
use super::sizes::Size;
use super::values::{Allocation, Memory, Release, Value};
use super::{Fault, Receiver};
use gpulint_model::{Expr, ExprKind, Span, TemplateArgument, Type};
use std::rc::Rc;

/// An allocator's memory, how that is freed, and where it takes its size.
pub fn allocator(name: &str) -> Option<(Memory, Release, Option<usize>)> {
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
        // With no policy as their first argument, they take a raw pointer for the host's.
        "thrust::sort"
        | "thrust::stable_sort"
        | "thrust::sort_by_key"
        | "thrust::fill"
        | "thrust::sequence" => (&[0], &[]),
        "thrust::reduce"
        | "thrust::min_element"
        | "thrust::max_element"
        | "thrust::count"
        | "thrust::inclusive_scan"
        | "thrust::exclusive_scan"
        | "thrust::transform" => (&[], &[0]),
        _ => return None,
    })
}

/// The libraries' functions whose vectors and matrices have to be on the device. `rotm` and the
/// batched ones also take arrays on the host.
fn computes_on_device(name: &str) -> bool {
    let blas =
        name.strip_prefix("cublas").and_then(|it| it.strip_prefix(['S', 'D', 'C', 'Z', 'H']));
    let is_computation = |it: &str| {
        ["gem", "axpy", "dot", "nrm2", "scal", "asum", "trs", "sy", "ger", "copy"]
            .iter()
            .any(|start| it.starts_with(start))
            && !it.contains("Batched")
    };
    blas.is_some_and(is_computation) || name.starts_with("cufftExec")
}

/// Their factors and results may be on the host, and are no larger than this.
const LARGEST_SCALAR: u64 = 16;

impl<'a> Runner<'a, '_> {
    pub fn new_expression(&mut self, expr: &Expr, count: Option<&'a Expr>) -> Value {
        // A class may have an `operator new` of its own, most often for managed memory.
        let is_plain = |ty: &&Type| match ty.without_arrays().scalar() {
            Type::Record(id) => {
                self.model[*id].bases.is_empty() && !self.model[*id].has_own_allocator
            }
            ty => ty.is_arithmetic() || matches!(ty, Type::Pointer(..)),
        };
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
        if call.class() == Some("cl::CommandQueue")
            && matches!(call.name, "enqueueReadBuffer" | "enqueueWriteBuffer")
        {
            self.opencl_copy(call, 0);
            return Some(Value::Unknown);
        }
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
            return (!call.name.starts_with("thrust::")).then_some(Value::Unknown);
        }
        match call.name {
            "free" | "std::free" => self.release(call.value(0), Release::Free, call.call.name_span),
            "cudaFree" => self.release(call.value(0), Release::CudaFree, call.call.name_span),
            "cudaFreeHost" => {
                self.release(call.value(0), Release::CudaFreeHost, call.call.name_span)
            }
            "sycl::free" => self.release(call.value(0), Release::SyclFree, call.call.name_span),
            "cudaMemcpy" | "cudaMemcpyAsync" => self.cuda_copy(call),
            "cudaMemcpy2D" | "cudaMemcpy2DAsync" => self.pitched_copy(call),
            "cudaMemset" | "cudaMemsetAsync" => self.cuda_fill(call),
            "cudaMemcpyToSymbol" | "cudaMemcpyToSymbolAsync" => self.symbol_copy(call, [0, 1]),
            "cudaMemcpyFromSymbol" | "cudaMemcpyFromSymbolAsync" => self.symbol_copy(call, [1, 0]),
            "clReleaseMemObject" => {
                self.release(call.value(0), Release::MemObject, call.call.name_span)
            }
            "cudaHostRegister" | "cudaMemPrefetchAsync" | "cudaMemAdvise"
                if call.value(0).memory() == Some(Memory::Host) =>
            {
                self.forget_allocation(call.value(0))
            }
            "cudaMemPrefetchAsync" | "cudaMemAdvise" => {}
            "clRetainMemObject" => self.forget_allocation(call.value(0)),
            "thrust::raw_pointer_cast" => return Some(self.raw_pointer(call)),
            "std::make_unique" => return self.make_unique(call),
            "clCreateBuffer" => return Some(self.create_buffer(call)),
            "clEnqueueReadBuffer" | "clEnqueueWriteBuffer" => self.opencl_copy(call, 1),
            _ => return None,
        }
        Some(Value::Unknown)
    }

    fn container_call(&mut self, call: &LibraryCall<'a>) -> Option<Value> {
        // The address of an element says nothing of the memory that the element owns.
        call.call.object.as_ref().filter(|it| it.as_call().is_some() || self.path(it).is_some())?;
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
            release: Some(release),
            size,
            size_span,
            ..Allocation::new(memory, source, span)
        });
        if !call.name.starts_with("cuda") {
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
        call.whole.ty.as_library()?.type_argument(0).filter(|it| it.innermost().is_arithmetic())?;
        Some(Value::start_of(Allocation::new(Memory::Host, "`std::make_unique`", call.whole.span)))
    }

    fn create_buffer(&mut self, call: &LibraryCall<'a>) -> Value {
        self.check_size(call, &[3], 2, 1);
        self.escape(call.value(4));
        let buffer = self.buffer(&call.call.arguments, "`clCreateBuffer`", call.whole.span);
        buffer.map_or(Value::Unknown, |it| {
            Value::start_of(Allocation { release: Some(Release::MemObject), ..it })
        })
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
        Some(Allocation {
            size: Size::of(self.model, size),
            size_span: size.span,
            ..Allocation::new(Memory::Buffer { is_read_only, real }, source, span)
        })
    }

    /// The program has changed who can reach this memory, or how long it lives.
    fn forget_allocation(&mut self, pointer: &Value) {
        if let Some(allocation) = pointer.allocation() {
            self.state.values.retain(|_, value| !value.is_into(allocation));
            self.state.holdings.clear();
        }
    }

    pub fn check_library_arguments(&mut self, call: &LibraryCall<'a>) {
        let is_large = |size: &Size| !size.symbols.is_empty() || size.factor > LARGEST_SCALAR;
        let arguments = call.call.arguments.iter().zip(&call.values);
        for (argument, value) in arguments.filter(|_| computes_on_device(call.name)) {
            if value.whole().and_then(|it| it.size.as_ref()).is_some_and(is_large)
                && !self.is_scalar_of_blas(call, argument)
            {
                self.check_reachable(value, argument.span, Receiver::Library(call.name));
            }
        }
    }

    /// A vector or a matrix is followed by its stride, and a factor or a result is not.
    fn is_scalar_of_blas(&self, call: &LibraryCall<'a>, argument: &Expr) -> bool {
        let mut rest = call.call.arguments.iter().skip_while(|it| !std::ptr::eq(*it, argument));
        call.name.starts_with("cublas") && rest.nth(1).is_none_or(|next| next.ty.as_int().is_none())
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
        let pointer = &if used.is_for_gpu() { self.as_memory(pointer) } else { pointer.clone() };
        let Some(allocation) = pointer.allocation() else { return };
        match allocation.memory {
            Memory::Freed => return self.check_not_freed(pointer, at),
            Memory::Absent { .. } => return,
            _ => {}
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
        } else if !matches!(used, Release::CudaFree | Release::CudaFreeHost | Release::MemObject) {
            self.check_waited_for(pointer, "frees", at);
        }
        if used.is_for_gpu() && allocation.release == Some(used) {
            let source = format!("`{}`", used.name());
            let freed = Value::start_of(Allocation::new(Memory::Freed, source, at));
            let aliases = self.state.values.values_mut().filter(|it| it.is_into(allocation));
            aliases.for_each(|alias| *alias = freed.clone());
        }
    }

    pub fn check_not_freed(&mut self, pointer: &Value, at: Span) {
        if let Some(allocation) = pointer.allocation().filter(|it| it.memory == Memory::Freed) {
            self.flow.faults.push(Fault::UseAfterFree { at, allocation: Rc::clone(allocation) });
        }
    }
}
