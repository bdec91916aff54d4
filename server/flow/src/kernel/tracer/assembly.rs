//! Inline assembly.

use super::Tracer;
use crate::kernel::ptx::{self, Effect, Transfer};
use crate::kernel::terms::{Term, TermId, Terms, WIDE};
use crate::kernel::trace::{EventKind, Sync};
use gpulint_model::{Axis, BinaryOp, Expr, Geometry, Quantity, Span};

impl<'a> Tracer<'a> {
    pub(super) fn run_asm(
        &mut self,
        text: &str,
        outputs: &'a [Expr],
        inputs: &'a [Expr],
        span: Span,
    ) {
        let values: Vec<_> = inputs.iter().map(|input| self.value(input)).collect();
        let mut is_followed = vec![false; inputs.len()];
        let mut address = None;
        for effect in ptx::effects(text) {
            match effect {
                Effect::Barrier(scope) => self.emit(EventKind::Sync(Sync::barrier(scope)), span),
                Effect::WarpOperation => self.emit(EventKind::Sync(Sync::WARP_OPERATION), span),
                Effect::Opaque => self.emit(EventKind::Opaque, span),
                Effect::Access(transfer) => {
                    let index = transfer.operand.checked_sub(outputs.len());
                    if let Some(index) = index.filter(|&index| index < inputs.len()) {
                        is_followed[index] = true;
                        self.transfer(transfer, values[index], inputs[index].span);
                    }
                }
                Effect::AddressCast if outputs.len() == 1 && inputs.len() == 1 => {
                    (address, is_followed[0]) = (Some(values[0]), true);
                }
                Effect::AddressCast => {}
            }
        }
        for (value, _) in values.into_iter().zip(is_followed).filter(|(_, is)| !is) {
            self.escape(value, span);
        }
        for output in outputs {
            let unknown = if text.contains("shfl.") { Term::Exchanged } else { Term::Mystery };
            let (place, value) =
                (self.place(output), address.unwrap_or_else(|| self.terms().fresh(unknown)));
            self.store(&place, value, output);
        }
    }

    fn transfer(&mut self, transfer: Transfer, base: TermId, span: Span) {
        let offset = self.terms().constant(transfer.offset);
        let address = self.terms().binary(BinaryOp::Add, WIDE, base, offset);
        let takes_part = transfer.lanes.map_or(Terms::TRUE, |count| {
            let lane =
                self.geometry(Geometry { quantity: Quantity::Lane, axis: Axis::Linear }, span);
            let count = self.terms().constant(count);
            self.terms().binary(BinaryOp::Lt, WIDE, lane, count)
        });
        self.move_data_if(takes_part, transfer.kind, address, transfer.bytes, span);
    }
}
