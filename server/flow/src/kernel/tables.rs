//! Accesses that stand for a whole table in local memory: those at an index that data decides,
//! and those that the threads share out between them.

use super::Trace;
use super::lanes::{Evaluator, UNKNOWN};
use super::terms::{Depends, Term, TermId, Terms};
use super::trace::Access;
use gpulint_model::{AddressSpace, BinaryOp};

#[derive(Clone, Copy)]
pub struct Sweep {
    /// The table's address.
    pub start: i64,
    /// Data decides the index.
    pub is_scattered: bool,
}

impl Sweep {
    /// An array is one table. Memory of unknown size is often carved into several, so an access
    /// there counts only for the table that starts where it does.
    pub fn of(
        trace: &Trace,
        access: &Access,
        is_shared_out: bool,
        values: &mut Evaluator,
    ) -> Option<Self> {
        let region = &trace[access.region];
        if region.space != AddressSpace::Local {
            return None;
        }
        let table = indexed_by_data(trace, access.address);
        let start = match (table, region.bytes) {
            (Some(table), Some(_)) if !matches!(trace.terms[table], Term::Base(_)) => return None,
            (None, _) if !is_shared_out => return None,
            (_, Some(_)) => access.region.base(),
            (_, None) => values.value(table.unwrap_or(access.address)).at(0),
        };
        (start != UNKNOWN).then_some(Self { start, is_scattered: table.is_some() })
    }
}

/// The pointer to which an address adds an index that comes from data alone.
pub fn indexed_by_data(trace: &Trace, address: TermId) -> Option<TermId> {
    let terms = &trace.terms;
    let Term::Binary(BinaryOp::Add, _, table, offset) = terms[address] else { return None };
    let index = match terms[offset] {
        Term::Binary(BinaryOp::Mul, _, index, _) => index,
        _ => offset,
    };
    let is_shared = terms.region(table).is_some() && !terms.has(table, Depends::VARYING);
    (is_shared && is_data(terms, index)).then_some(table)
}

/// A sum with a part that is no data selects a part of the table.
fn is_data(terms: &Terms, index: TermId) -> bool {
    let is_pure =
        |id| terms.has(id, Depends::DATA) && !terms.has(id, Depends::INDEX | Depends::MYSTERY);
    match terms[index] {
        Term::Binary(BinaryOp::Add | BinaryOp::Sub, _, left, right) => {
            is_pure(left) && is_pure(right)
        }
        // A hash of data picks any element, whatever else is mixed into it.
        Term::Binary(BinaryOp::BitAnd | BinaryOp::Rem, _, mixed, size)
            if terms.as_constant(size).is_some() =>
        {
            terms.has(mixed, Depends::DATA) && !terms.has(mixed, Depends::MYSTERY | Depends::UNSURE)
                || is_pure(index)
        }
        _ => is_pure(index),
    }
}
