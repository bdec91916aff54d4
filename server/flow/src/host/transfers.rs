//! The directions and sizes of copies.

use super::calls::LibraryCall;
use super::results::{Fault, Receiver, SizeProblem};
use super::runner::Runner;
use super::sizes::Size;
use super::state::{Command, Use};
use super::thresholds::LARGEST_SCALAR;
use super::values::{Allocation, Memory, Value};
use gpulint_library::Wait;
use gpulint_model::{BinaryOp, Expr, ExprKind, Model, Specifiers, Storage, Type};
use std::rc::Rc;

impl<'a> Runner<'a, '_> {
    pub fn cuda_copy(&mut self, call: &LibraryCall<'a>) {
        for (index, argument) in call.call.arguments.iter().enumerate().take(2) {
            if self.is_address_of_symbol(argument) {
                self.flow
                    .faults
                    .push(Fault::CopyOfSymbol { at: argument.span, is_destination: index == 0 });
            }
        }
        if self.names_a_holder(call) {
            return self.escape(call.value(0));
        }
        self.check_direction(call, [0, 1], 3);
        self.check_size(call, &[0, 1], 2, 1);
        self.move_data(call, Some(1), 0);
        let is_named = |kind: &str| matches!(call.argument(3).map(|it| &it.kind), Some(ExprKind::Library(it)) if it == kind);
        let (is_download, is_upload) =
            (is_named("cudaMemcpyDeviceToHost"), is_named("cudaMemcpyHostToDevice"));
        let is_blocking = call.call.builtin.is_some_and(|it| it.waits == Wait::Host);
        let [destination, source] = [0, 1].map(|it| self.as_memory(call.value(it)));
        let is_lasting = |it: &Value, is_on_device: bool| match it.memory() {
            Some(Memory::Pinned | Memory::Device | Memory::Managed) => true,
            Some(Memory::Opaque) | None => is_on_device,
            _ => false,
        };
        let covers = |it: &Value| self.may_cover(it, call.argument(2));
        let mut uses = vec![(destination.clone(), Use::Write)];
        // A copy from pageable memory has read it when the call returns.
        if is_lasting(&source, is_download) {
            let is_whole = covers(&source) || source.memory() != Some(Memory::Pinned);
            uses.push((if is_whole { source } else { source.moved() }, Use::Read));
        }
        let command = Command {
            is_whole_copy: covers(&destination),
            ..Command::new(None, uses, call.call.name_span)
        };
        self.start_on_stream(call.values.get(4), command);
        // A copy to memory that may be pageable may wait for earlier work.
        if !is_blocking && !is_lasting(&destination, is_upload) {
            let own = self.commands.len() - 1;
            let is_on_host = is_download || destination.memory() == Some(Memory::Host);
            self.state.pending.retain(|&it| it == own && is_on_host);
        }
    }

    /// Whether a transfer of this size takes all of the pointer's memory.
    pub fn covers(&self, pointer: &Value, size: Option<&Expr>) -> bool {
        let held = pointer.whole().and_then(|it| it.size.as_ref());
        held.zip(size.and_then(|size| Size::of(self.model, size)))
            .is_some_and(|(held, size)| size.is_multiple(held, 1))
    }

    /// The same, where memory of unknown size is taken to be what a copy from its start covers.
    pub fn may_cover(&self, pointer: &Value, size: Option<&Expr>) -> bool {
        self.covers(pointer, size) || pointer.whole().is_some_and(|it| it.memory == Memory::Opaque)
    }

    /// What any copy or fill does with its pointers.
    pub fn move_data(&mut self, call: &LibraryCall<'a>, source: Option<usize>, destination: usize) {
        for index in source.into_iter().chain([destination]) {
            if let Some(argument) = call.argument(index) {
                self.check_not_freed(call.value(index), argument.span);
                self.check_allocated(call.value(index), argument.span, false);
            }
        }
        self.copy_stored_pointers(
            source.map_or(&Value::Unknown, |it| call.value(it)),
            call.value(destination),
        );
    }

    /// Finds `&pointer` or `&container` where the size shows that their data is meant.
    fn names_a_holder(&mut self, call: &LibraryCall<'a>) -> bool {
        let size = call.argument(2).and_then(|size| Size::of(self.model, size));
        let fault = call.call.arguments.iter().take(2).find_map(|argument| {
            let holder = argument.addressed()?;
            let is_container = holder.ty.library_name() == Some("std::vector");
            let held = self.state.values.get(&self.path(holder)?)?.whole()?.size.as_ref()?;
            let is_all = size.as_ref()?.is_multiple(held, 1)
                && (!held.symbols.is_empty() || held.factor > LARGEST_SCALAR);
            (is_container || is_all && matches!(holder.ty, Type::Pointer(..)))
                .then_some(Fault::AddressOfHolder { at: argument.span, is_container })
        });
        let is_found = fault.is_some();
        self.flow.faults.extend(fault);
        is_found
    }

    pub fn cuda_fill(&mut self, call: &LibraryCall<'a>) {
        self.check_size(call, &[0], 2, 1);
        if let (Some(allocation), Some(value), Some(size)) =
            (call.value(0).allocation(), call.argument(1), call.argument(2))
            && size.constant == Some(0)
            && value.constant.is_none_or(|it| it > u8::MAX.into())
            && self.model.any_part(self.model.definition_of(value), |it| {
                matches!(it.kind, ExprKind::SizeOf(_))
            })
        {
            let (problem, allocation) = (SizeProblem::SwappedWithValue, Rc::clone(allocation));
            self.flow.faults.push(Fault::Size { size, problem, allocation });
        }
        if let Some(argument) =
            call.argument(0).filter(|_| call.value(0).memory() != Some(Memory::Freed))
        {
            self.check_reachable(call.value(0), argument.span, Receiver::Library(call.name));
        }
        self.move_data(call, None, 0);
        let (target, at) = (call.value(0), call.call.name_span);
        let is_whole_copy = self.may_cover(target, call.argument(2));
        let command =
            Command { is_whole_copy, ..Command::new(None, vec![(target.clone(), Use::Write)], at) };
        self.start_on_stream(call.values.get(3), command);
        // Without a stream, it blocks the host where the memory is pinned or managed.
        if call.values.len() < 4 && target.memory() != Some(Memory::Device) {
            self.state.pending.clear();
        }
    }

    /// The width of a pitched copy counts bytes, as that of its allocation does.
    pub fn pitched_copy(&mut self, call: &LibraryCall<'a>) {
        self.check_direction(call, [0, 2], 6);
        self.move_data(call, Some(2), 0);
        let size_at = |index: usize| Size::of(self.model, call.argument(index)?);
        let fault = [0, 2].into_iter().find_map(|side| {
            let element = self.model.size_of(call.argument(side)?.without_casts().ty.pointee()?)?;
            let (pitch, width) = (size_at(side + 1)?, size_at(4)?);
            let is_count = element > 1
                && pitch.has_size_of
                && !width.has_size_of
                && !width.symbols.is_empty()
                && pitch.is_multiple(&width, element);
            let allocation =
                Rc::clone(call.value(side).allocation().or(call.value(2 - side).allocation())?);
            is_count.then_some(Fault::Size {
                size: call.argument(4)?,
                problem: SizeProblem::CountInCopy(element),
                allocation,
            })
        });
        self.flow.faults.extend(fault);
    }

    pub fn symbol_copy(&mut self, call: &LibraryCall<'a>, [symbol, other]: [usize; 2]) {
        self.check_size(call, &[other], 2, 1);
        if other == 0 {
            self.escape(call.value(other));
            self.state.pending.clear();
        }
        let fault = call.argument(symbol).zip(call.argument(2)).and_then(|(symbol, size)| {
            let variable = &self.model[symbol.as_variable().filter(|_| self.is_symbol(symbol))?];
            let is_larger = self.model.value_of(size)? > self.model.size_of(&variable.ty)?.into();
            let allocation = Rc::new(Allocation::new(Memory::Device, "", variable.name_span));
            is_larger.then_some(Fault::Size {
                size,
                problem: SizeProblem::LargerThanAllocation,
                allocation,
            })
        });
        self.flow.faults.extend(fault);
    }

    pub fn is_address_of_symbol(&self, argument: &Expr) -> bool {
        argument
            .addressed_or_array()
            .is_some_and(|named| self.is_on_host() && self.is_symbol(named))
    }

    /// A variable that lives on the device alone.
    fn is_symbol(&self, expr: &Expr) -> bool {
        let specifiers = expr.as_variable().map(|it| self.model[it].specifiers).unwrap_or_default();
        specifiers.intersects(Specifiers::DEVICE | Specifiers::CONSTANT)
            && !specifiers.contains(Specifiers::MANAGED)
    }

    pub fn opencl_copy(&mut self, call: &LibraryCall<'a>, is_read: bool) {
        let [buffer, size, host] = [0, 3, 4].map(|it| call.leading() + it);
        self.check_size(call, &[host, buffer], size, 1);
        if let Some(argument) = call.argument(buffer) {
            self.check_not_freed(call.value(buffer), argument.span);
        }
        let memory = self.as_memory(call.value(host));
        let is_whole = self.may_cover(&memory, call.argument(size));
        self.opencl_transfer(call, is_read, host, is_whole);
    }

    pub fn opencl_transfer(
        &mut self,
        call: &LibraryCall<'a>,
        is_read: bool,
        host: usize,
        is_whole: bool,
    ) {
        let memory = self.as_memory(call.value(host));
        let usage = match is_read {
            true => (memory, Use::Write),
            false => (if is_whole { memory } else { memory.moved() }, Use::Read),
        };
        self.enqueue_transfer(call, usage);
    }

    pub fn map_buffer(&mut self, call: &LibraryCall<'a>) -> Value {
        let mapped = Value::start_of(Allocation::new(Memory::Opaque, "", call.whole.span));
        if let Some(Memory::Buffer { is_over_host: false, .. }) =
            call.value(call.leading()).memory()
        {
            self.mapped.extend(mapped.allocation().cloned());
        }
        self.enqueue_transfer(call, (mapped.clone(), Use::Write));
        mapped
    }

    /// A buffer over the host's own memory gives a pointer that stays valid.
    pub fn unmap_buffer(&mut self, call: &LibraryCall<'a>) {
        let pointer = call.value(call.leading() + 1);
        let mapped = pointer.whole().filter(|it| self.mapped.iter().any(|own| Rc::ptr_eq(own, it)));
        if let Some(mapped) = mapped {
            self.mark_freed(mapped, call.name, call.call.name_span);
        }
        call.values.iter().for_each(|value| self.escape(value));
    }

    fn enqueue_transfer(&mut self, call: &LibraryCall<'a>, usage: (Value, Use)) {
        match call.value(call.leading() + 1) {
            Value::Int(0) => _ = self.start(Command::new(None, vec![usage], call.call.name_span)),
            _ => self.state.pending.clear(),
        }
        call.values.iter().for_each(|value| self.escape(value));
    }

    pub fn check_direction(
        &mut self,
        call: &LibraryCall<'a>,
        [destination, source]: [usize; 2],
        kind_index: usize,
    ) {
        const KINDS: [[&str; 2]; 2] = [
            ["cudaMemcpyHostToHost", "cudaMemcpyHostToDevice"],
            ["cudaMemcpyDeviceToHost", "cudaMemcpyDeviceToDevice"],
        ];
        let Some(kind @ Expr { kind: ExprKind::Library(name), .. }) = call.argument(kind_index)
        else {
            return;
        };
        let Some(claimed) = KINDS.as_flattened().iter().position(|known| known == name) else {
            return;
        };
        let sides = [source, destination].map(|index| self.as_memory(call.value(index)));
        let sides = sides.each_ref().map(|side| {
            side.allocation()
                .filter(|it| !matches!(it.memory, Memory::Absent { .. } | Memory::Opaque))
        });
        let on_device = sides
            .map(|side| side.map(|it| it.memory != Memory::Host && it.memory != Memory::Pinned));
        for (index, is_claimed_device) in
            [claimed / 2 == 1, claimed % 2 == 1].into_iter().enumerate().rev()
        {
            let contradicts = |it: &&Rc<Allocation>| {
                it.memory == if is_claimed_device { Memory::Host } else { Memory::Device }
            };
            if let Some(wrong) = sides[index].filter(contradicts) {
                let right_kind = on_device[0]
                    .zip(on_device[1])
                    .map(|(from, to)| KINDS[usize::from(from)][usize::from(to)]);
                return self.flow.faults.push(Fault::CopyDirection {
                    kind,
                    wrong: Rc::clone(wrong),
                    is_destination: index == 1,
                    right_kind,
                });
            }
        }
    }

    /// Compares the size of a transfer, which counts units of `unit` bytes, with its memory.
    pub fn check_size(
        &mut self,
        call: &LibraryCall<'a>,
        pointers: &[usize],
        size_index: usize,
        unit: u64,
    ) {
        let Some(written) = call.argument(size_index) else { return };
        let Some(mut size) = Size::of(self.model, written) else { return };
        if unit > 1 {
            let Some(bytes) = size.times_element(unit) else { return };
            size = bytes;
        }
        let memories: Vec<_> = pointers.iter().map(|&it| self.as_memory(call.value(it))).collect();
        let element_of = |&index: &usize| {
            self.model.size_of(call.argument(index)?.without_casts().ty.pointee()?)
        };
        let element = pointers.iter().find_map(element_of).unwrap_or(1);
        let problems = pointers.iter().zip(&memories).filter_map(|(&index, memory)| {
            let allocation = memory.whole()?;
            let problem = self.size_problem(
                written,
                &size,
                allocation,
                element_of(&index).unwrap_or(element),
                call.argument(index)?,
            )?;
            let is_alike =
                pointers.len() == 2 && pointers.iter().all(|it| element_of(it) == Some(element));
            (is_alike || !matches!(problem, SizeProblem::PartsInCopy { .. })).then_some(())?;
            Some(Fault::Size { size: written, problem, allocation: Rc::clone(allocation) })
        });
        let first =
            problems.into_iter().next().or_else(|| self.size_of_parameter(call, pointers, written));
        self.flow.faults.extend(first);
    }

    /// A parameter that is written as an array is a pointer, wherever its memory comes from.
    fn size_of_parameter(
        &self,
        call: &LibraryCall<'a>,
        pointers: &[usize],
        size: &'a Expr,
    ) -> Option<Fault<'a>> {
        let ExprKind::SizeOf(ty @ Type::Pointer(element, _)) = &self.model.definition_of(size).kind
        else {
            return None;
        };
        let mut given = pointers.iter().filter_map(|&it| call.argument(it)?.as_variable());
        let parameter = given
            .find(|&it| self.model[it].storage == Storage::Parameter && self.model[it].ty == *ty)?;
        let is_data = |&index: &usize| {
            call.argument(index)
                .and_then(|it| it.without_casts().ty.pointee())
                .is_some_and(Type::is_arithmetic)
        };
        let allocation =
            Rc::new(Allocation::new(Memory::Host, "", self.model[parameter].name_span));
        (pointers.iter().all(is_data) && self.model.size_of(element)? != 8).then_some(Fault::Size {
            size,
            problem: SizeProblem::SizeOfPointer,
            allocation,
        })
    }

    fn size_problem(
        &self,
        written: &Expr,
        size: &Size,
        allocation: &Allocation,
        element: u64,
        pointer: &Expr,
    ) -> Option<SizeProblem> {
        let held = allocation.size.as_ref()?;
        let is_of_pointer = match &written.without_casts().kind {
            ExprKind::SizeOf(ty @ Type::Pointer(..)) => *ty == pointer.without_casts().ty,
            _ => false,
        };
        // A few bytes may be meant as one element.
        let is_small = size.symbols.is_empty()
            && size.factor <= LARGEST_SCALAR
            && (size.factor < element || size.factor.is_multiple_of(element.max(1)));
        // A variable that changes may have been a count at first, and bytes later.
        let is_steady = size.symbols.iter().all(|path @ (id, fields)| {
            let variable = &self.model[*id];
            let is_fixed = !variable.is_modified
                || !variable.ty.is_arithmetic()
                || variable.function.is_none();
            is_fixed && fields.is_empty()
                || held.symbols.contains(path) && (held.has_size_of != size.has_size_of)
        });
        if is_of_pointer {
            (held != size
                && !matches!(pointer.without_casts().ty.pointee(), Some(Type::Pointer(..))))
            .then_some(SizeProblem::SizeOfPointer)
        } else if !is_steady || element <= 1 && !size.symbols.is_empty() {
            None
        } else if element > 1 && !size.has_size_of && !is_small && held.is_multiple(size, element) {
            Some(SizeProblem::CountInCopy(element))
        } else if element > 1 && !held.has_size_of && size.is_multiple(held, element) {
            Some(SizeProblem::CountInAllocation(element))
        } else if let Some(given) = measured_part(self.model, written)
            && let Some(ratio @ 2..=4) = held.ratio_to(size)
            && given * ratio == element
            && !is_small
        {
            Some(SizeProblem::PartsInCopy { given, needed: element })
        } else {
            (held.symbols == size.symbols && size.factor > held.factor)
                .then_some(SizeProblem::LargerThanAllocation)
        }
    }
}

/// The bytes of the real number whose `sizeof` is a factor of a size.
fn measured_part(model: &Model, size: &Expr) -> Option<u64> {
    let ExprKind::Binary(BinaryOp::Mul, left, right) = &model.definition_of(size).kind else {
        return None;
    };
    [left, right].into_iter().find_map(|it| match &it.kind {
        ExprKind::SizeOf(ty @ Type::Float(_)) => model.size_of(ty),
        _ => None,
    })
}
