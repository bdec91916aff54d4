//! The events that reading, writing and giving away memory leave in the trace.

use super::Tracer;
use crate::kernel::terms::{Term, TermId, Terms};
use crate::kernel::trace::{Access, AccessKind, EventKind, RegionId};
use gpulint_model::{AddressSpace, BinaryOp, Expr, ExprKind, Span};

impl<'a> Tracer<'a> {
    pub(super) fn access(
        &mut self,
        kind: AccessKind,
        address: TermId,
        value: Option<TermId>,
        expr: &Expr,
    ) {
        let Some(region) = self.region_accessed(kind, address) else { return };
        // An object that is laid over plain bytes is most often given to what sets it up.
        self.trace.regions[region.0 as usize].starts_as_garbage &=
            expr.ty.scalar().is_arithmetic() || kind != AccessKind::Read;
        let bytes = self.bytes_of(&expr.ty);
        if !self.is_plainly_harmless(region, address, bytes) {
            let is_volatile = self.is_volatile(expr);
            let alignment = if bytes > self.trace[region].element_bytes {
                self.model.alignment_of(&expr.ty)
            } else {
                None
            };
            let column =
                self.last_column.filter(|(at, _)| *at == address).map(|(_, column)| column);
            self.emit(
                EventKind::Access(Access {
                    kind,
                    region,
                    address,
                    bytes,
                    value,
                    is_volatile,
                    alignment: alignment.unwrap_or(1),
                    column,
                }),
                expr.span,
            );
        }
    }

    /// `=`, `+=` and their kin on an `atomic_ref`, which is followed as the address that it holds.
    pub(super) fn atomic_operator(
        &mut self,
        reference: &'a Expr,
        stored: Option<TermId>,
    ) -> TermId {
        let address = self.value(reference);
        let ty = reference
            .ty
            .as_library()
            .and_then(|it| it.type_argument(0))
            .cloned()
            .unwrap_or_default();
        let element =
            Expr { kind: ExprKind::Unknown(Vec::new()), ty, span: reference.span, constant: None };
        self.access(AccessKind::Atomic, address, stored, &element);
        self.terms().fresh(Term::PerThread)
    }

    fn region_accessed(&mut self, kind: AccessKind, address: TermId) -> Option<RegionId> {
        let region = self.trace.terms.region(address);
        self.trace.has_stray_write |= kind.writes() && region.is_none();
        region
    }

    /// An access that a library or an instruction makes, with data that is not followed.
    pub(super) fn move_data(&mut self, kind: AccessKind, address: TermId, bytes: u64, span: Span) {
        let Some(region) = self.region_accessed(kind, address) else { return };
        if !self.is_plainly_harmless(region, address, bytes) {
            let value = Some(self.data());
            let access = Access {
                kind,
                region,
                address,
                bytes,
                value,
                is_volatile: false,
                alignment: 1,
                column: None,
            };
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
