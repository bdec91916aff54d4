//! The libraries' operations that a group or a warp runs together.

use super::Tracer;
use crate::kernel::terms::{Term, TermId, Terms, WIDE};
use crate::kernel::trace::{AccessKind, EventKind, Sync};
use crate::kernel::worlds::WARP;
use gpulint_model::{Axis, BinaryOp, Call, Expr, Geometry};
use gpulint_model::{Quantity, Scope, Span};

impl<'a> Tracer<'a> {
    pub(super) fn collective(
        &mut self,
        sync: Sync,
        is_uniform: bool,
        values: &[TermId],
        expr: &Expr,
    ) -> TermId {
        values.iter().for_each(|&value| self.escape(value, expr.span));

        self.emit(EventKind::Sync(sync), expr.span);
        if is_uniform && sync.scope == Scope::Group {
            self.free(None)
        } else {
            self.terms().fresh(Term::Exchanged)
        }
    }

    /// Later warps write the storage before a barrier and the first reads it after, so it must not
    /// be used again until all have passed one more.
    pub(super) fn block_collective(
        &mut self,
        storage: TermId,
        call: &'a Call,
        expr: &'a Expr,
    ) -> TermId {
        self.give_arguments(call, expr.span);
        self.touch_as(WARP, AccessKind::Write, storage, expr.span);
        let sync = Sync { is_barrier: false, ..Sync::barrier(Scope::Group) };
        self.emit(EventKind::Sync(sync), expr.span);
        self.touch_as(0, AccessKind::Read, storage, expr.span);
        self.escape(storage, expr.span);
        self.terms().fresh(Term::Exchanged)
    }

    fn touch_as(&mut self, thread: u32, kind: AccessKind, address: TermId, span: Span) {
        let own = self.geometry(Geometry { quantity: Quantity::LocalId, axis: Axis::Linear }, span);
        let wanted = self.terms().constant(thread.into());
        let is_it = self.terms().binary(BinaryOp::Eq, WIDE, own, wanted);
        self.move_data_if(is_it, kind, address, 1, span);
    }

    /// A warp's load or store of a matrix, of which only a corner is followed: whatever its shape,
    /// it has eight rows of four elements.
    pub(super) fn matrix_operation(&mut self, name: &str, call: &'a Call, expr: &Expr) -> TermId {
        let values: Vec<_> = call.arguments.iter().map(|argument| self.value(argument)).collect();
        let sync = Sync::WARP_OPERATION;
        self.emit(EventKind::Sync(sync), expr.span);
        let (kind, index) =
            if name.starts_with("load") { (AccessKind::Read, 1) } else { (AccessKind::Write, 0) };
        if let (Some(pointer), Some(&stride)) = (call.arguments.get(index), values.get(2))
            && let Some(element) = pointer.ty.pointee().filter(|_| name != "mma_sync")
        {
            let lane =
                self.geometry(Geometry { quantity: Quantity::Lane, axis: Axis::Linear }, expr.span);
            let terms = &mut self.trace.terms;
            let four = terms.constant(4);
            let [row, column] =
                [BinaryOp::Div, BinaryOp::Rem].map(|op| terms.binary(op, WIDE, lane, four));
            let row_start = terms.binary(BinaryOp::Mul, WIDE, row, stride);
            let position = terms.binary(BinaryOp::Add, WIDE, row_start, column);
            let address = self.advanced(BinaryOp::Add, values[index], position, element);
            self.move_data(kind, address, self.bytes_of(element), pointer.span);
            if kind == AccessKind::Write {
                self.escape(values[index], expr.span);
            }
            self.emit(EventKind::Sync(sync), expr.span);
        }
        Terms::FALSE
    }
}
