//! The directions and sizes of copies.

use super::calls::LibraryCall;
use super::runner::{Runner, Use};
use super::sizes::Size;
use super::values::{Allocation, Memory, Value};
use super::{Fault, SizeProblem};
use crate::model::{Expr, ExprKind, Specifiers, Type, UnaryOp};
use std::rc::Rc;

/// A copy of this many bytes or fewer may well mean one element, or a few.
const SMALL_COPY: u64 = 16;

impl<'a> Runner<'a, '_> {
    pub fn cuda_copy(&mut self, call: &LibraryCall<'a>) {
        for (index, argument) in call.call.arguments.iter().enumerate().take(2) {
            self.check_not_freed(call.value(index), argument.span);
            if self.is_address_of_symbol(argument) {
                self.flow
                    .faults
                    .push(Fault::CopyOfSymbol { at: argument.span, is_destination: index == 0 });
            }
        }
        self.check_direction(call, [0, 1], 3);
        self.check_size(call, &[0, 1], 2, 1);
        self.escape(call.value(0));
        // A copy to pageable memory has ended when the call returns.
        match call.value(0).allocation().map(|it| it.memory) {
            Some(Memory::Pinned) if call.name.ends_with("Async") => {
                self.start_command(
                    None,
                    vec![(call.value(0).clone(), Use::Write)],
                    call.call.name_span,
                );
            }
            Some(Memory::Device) => {}
            _ => self.state.pending.clear(),
        }
    }

    fn is_address_of_symbol(&self, argument: &Expr) -> bool {
        let named = match &argument.without_casts().kind {
            ExprKind::Unary(UnaryOp::AddressOf, operand) => operand,
            _ if matches!(argument.without_casts().ty, Type::Array(..)) => argument,
            _ => return false,
        };
        let specifiers =
            named.as_variable().map(|it| self.model[it].specifiers).unwrap_or_default();
        let is_on_host =
            self.frames.last().is_some_and(|it| self.model[it.function].on_device.is_none());
        is_on_host
            && specifiers.intersects(Specifiers::DEVICE | Specifiers::CONSTANT)
            && !specifiers.contains(Specifiers::MANAGED)
    }

    pub fn opencl_copy(&mut self, call: &LibraryCall<'a>) {
        self.check_size(call, &[5, 1], 4, 1);
        match (call.name, call.value(2)) {
            ("clEnqueueReadBuffer", Value::Int(0)) => {
                self.start_command(
                    None,
                    vec![(call.value(5).clone(), Use::Write)],
                    call.call.name_span,
                );
            }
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
        let sides = [source, destination].map(|index| call.value(index).allocation());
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
        let element_of = |&index: &usize| {
            self.model.size_of(call.argument(index)?.without_casts().ty.pointee()?)
        };
        let element = pointers.iter().find_map(element_of).unwrap_or(1);
        let problems = pointers.iter().filter_map(|&index| {
            let allocation = call.value(index).whole()?;
            let problem = self.size_problem(
                written,
                &size,
                allocation,
                element_of(&index).unwrap_or(element),
                call.argument(index)?,
            )?;
            Some(Fault::Size { size: written, problem, allocation: Rc::clone(allocation) })
        });
        let first = problems.into_iter().next();
        self.flow.faults.extend(first);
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
        let is_of_pointer = matches!(&written.without_casts().kind, ExprKind::SizeOf(ty @ Type::Pointer(..)) if *ty == pointer.without_casts().ty);
        let is_small = size.symbols.is_empty() && size.factor <= SMALL_COPY;
        // A variable that changes may have been a count at first, and bytes later.
        let is_steady = size.symbols.iter().all(|&it| {
            !self.model[it].is_modified
                || !self.model[it].ty.is_arithmetic()
                || self.model[it].function.is_none()
                || held.symbols.contains(&it) && (held.has_size_of != size.has_size_of)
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
        } else {
            (held.symbols == size.symbols && size.factor > held.factor)
                .then_some(SizeProblem::LargerThanAllocation)
        }
    }
}
