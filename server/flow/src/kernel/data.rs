//! The content that replays give to memory, so that tests of it go both ways.

use super::dependence::{Dependence, Depends};
use crate::symbols::Symbol;
use crate::trace::{RegionId, Trace};
use gpulint_symbolic::{Number, Term, TermId, float, from_float};
use rustc_hash::FxHashSet;

pub struct Data {
    pub ints: Vec<i64>,
    pub floats: Vec<i64>,
    /// The terms and the regions whose values select an element.
    indices: FxHashSet<TermId>,
    tables: FxHashSet<RegionId>,
}

impl Data {
    pub fn new(trace: &Trace, dependence: &Dependence) -> Self {
        let (mut ints, mut floats) =
            (vec![0, 1, 2, -1], [0.0, 1.0, -300.0, 1e5].map(from_float).to_vec());
        for (id, term) in trace.terms.iter() {
            if let Term::Binary(op, number, left, right) = *term
                && op.is_comparison()
                && dependence.has(id, Depends::THREAD_DATA)
                && let Some(bound) = trace
                    .terms
                    .as_constant(left)
                    .or(trace.terms.as_constant(right))
                    .filter(|&it| it != 0)
            {
                match number {
                    Number::Int(_) => ints.extend([-1, 0, 1].map(|it| bound.saturating_add(it))),
                    Number::Float => {
                        floats.extend([0.5, 1.0, 2.0].map(|it| from_float(it * float(bound))))
                    }
                }
            }
        }
        let addresses = trace
            .accesses()
            .map(|(_, it)| it.address)
            .filter(|&it| dependence.has(it, Depends::THREAD_DATA));
        let indices: FxHashSet<_> = dependence.cone(trace, addresses).into_iter().collect();
        let tables = indices.iter().filter_map(|&id| match trace.terms.as_symbol(id)? {
            Symbol::Load(load) => load.region,
            _ => None,
        });
        Self { ints, floats, tables: tables.collect(), indices }
    }

    pub fn is_index(&self, id: TermId) -> bool {
        self.indices.contains(&id)
    }

    pub fn holds_indices(&self, region: RegionId) -> bool {
        self.tables.contains(&region)
    }
}
