//! The directions and sizes of copies.

use super::calls::LibraryCall;
use super::runner::{Runner, Use};
use super::sizes::Size;
use super::values::{Allocation, Memory};
use super::{Fault, SizeProblem};
use crate::model::{Expr, ExprKind, Type};
use std::rc::Rc;

/// A copy of this many bytes or fewer may well mean one element, or a few.
const SMALL_COPY: u64 = 16;

impl<'a> Runner<'a, '_> {
    pub fn cuda_copy(&mut self, call: &LibraryCall<'a>) {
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
