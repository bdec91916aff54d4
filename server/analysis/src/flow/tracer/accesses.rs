//! The events that reading, writing and giving away memory leave in the trace.

use super::Tracer;
use crate::flow::terms::{Term, TermId, Terms};
use crate::flow::trace::{Access, AccessKind, EventKind, RegionId};
use crate::model::{AddressSpace, BinaryOp, Expr, ExprKind, Span};

impl<'a> Tracer<'a> {
    pub(super) fn access(
        &mut self,
        kind: AccessKind,
        address: TermId,
        value: Option<TermId>,
        expr: &Expr,
    ) {
        let Some(region) = self.trace.terms.region(address) else { return };
        let bytes = self.bytes_of(&expr.ty);
        if !self.is_plainly_harmless(region, address, bytes) {
            let is_volatile = self.is_volatile(expr);
            self.emit(
                EventKind::Access(Access { kind, region, address, bytes, value, is_volatile }),
                expr.span,
            );
        }
    }

    /// An access that a library or an instruction makes, with data that is not followed.
    pub(super) fn move_data(&mut self, kind: AccessKind, address: TermId, bytes: u64, span: Span) {
        let Some(region) = self.trace.terms.region(address) else { return };
        if !self.is_plainly_harmless(region, address, bytes) {
            let value = Some(self.data());
            let access = Access { kind, region, address, bytes, value, is_volatile: false };
            self.emit(EventKind::Access(access), span);
        }
    }

    pub(super) fn move_data_if(
        &mut self,
        condition: TermId,
        kind: AccessKind,
        address: TermId,
        bytes: u64,
        span: Span,
    ) {
        let run = |this: &mut Self| {
            this.move_data(kind, address, bytes, span);
            Terms::FALSE
        };
        self.branch(condition, span, run, |_| Terms::FALSE);
    }

    /// Memory that threads cannot race on matters only for its bounds.
    fn is_plainly_harmless(&self, region: RegionId, address: TermId, bytes: u64) -> bool {
        let terms = &self.trace.terms;
        let offset = match terms[address] {
            Term::Base(_) => Some(0),
            Term::Binary(BinaryOp::Add, _, base, offset)
                if matches!(terms[base], Term::Base(_)) =>
            {
                terms.as_constant(offset)
            }
            _ => None,
        };
        let region = &self.trace[region];
        let is_inside = |size: u64| {
            offset.and_then(|it| u64::try_from(it).ok()).is_some_and(|it| it + bytes <= size)
        };
        region.space == AddressSpace::Private && region.bytes.is_none_or(is_inside)
    }

    fn is_volatile(&self, expr: &Expr) -> bool {
        match &expr.kind {
            ExprKind::Variable(id) => self.model[*id].is_volatile,
            ExprKind::Index(inner, _) | ExprKind::Field(inner, _) | ExprKind::Unary(_, inner) => {
                self.is_volatile(inner)
            }
            _ => false,
        }
    }

    /// Gives a value to code that is not followed, which may write what it points at.
    pub(super) fn escape(&mut self, value: TermId, span: Span) {
        self.forget_slot(value);
        if let Some(region) =
            self.trace.terms.region(value).filter(|&it| self.trace[it].space == AddressSpace::Local)
        {
            self.emit(EventKind::Escape(region), span);
        }
    }
}
