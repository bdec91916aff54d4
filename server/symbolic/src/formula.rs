//! Terms that are evaluated again and again, for assignments that differ in a variable or two.

use crate::Op;
use crate::values::choose;
use crate::{Term, TermId, Terms, UNKNOWN, first_change};

/// An assignment is a list of values, by variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Variable(pub u32);

impl Variable {
    pub fn index(self) -> usize {
        self.0 as usize
    }

    /// Variables share bits, which only makes a term be computed once too often.
    fn bit(self) -> u64 {
        1 << (self.0 % u64::BITS)
    }
}

pub struct Formula<'a> {
    terms: &'a Terms<Variable>,
    /// Operands first, each with the bits of the variables that it rests on.
    steps: Vec<(u64, TermId, Term<Variable>)>,
    variables: Vec<(Variable, TermId)>,
    /// By term.
    pub(crate) values: Vec<i64>,
    is_fresh: bool,
    /// Terms looked at so far.
    pub(crate) work: usize,
}

impl<'a> Formula<'a> {
    pub fn new(terms: &'a Terms<Variable>, roots: impl IntoIterator<Item = TermId>) -> Self {
        let cone = terms.cone(roots);
        let count = cone.last().map_or(0, |last| last.index() + 1);
        let (mut bits, mut variables) = (vec![0; count], Vec::new());
        for &id in &cone {
            bits[id.index()] = match terms.as_symbol(id) {
                Some(&variable) => {
                    variables.push((variable, id));
                    variable.bit()
                }
                None => terms[id].operands().iter().fold(0, |all, it| all | bits[it.index()]),
            };
        }
        let steps = cone.iter().map(|&id| (bits[id.index()], id, terms[id].clone())).collect();
        Self {
            terms,
            steps,
            variables,
            values: vec![UNKNOWN; count],
            is_fresh: true,
            work: cone.len(),
        }
    }

    pub fn variables(&self) -> impl Iterator<Item = Variable> {
        self.variables.iter().map(|it| it.0)
    }

    pub(crate) fn parts(&self) -> impl Iterator<Item = &Term<Variable>> {
        self.steps.iter().map(|it| &it.2)
    }

    /// Gives the values of the roots and of their parts, by term.
    pub fn evaluate(&mut self, assignment: &[i64]) -> &[i64] {
        let values = &mut self.values;
        let moved =
            self.variables.iter().filter(|(it, id)| values[id.index()] != assignment[it.index()]);
        let (moved, is_fresh) =
            (moved.fold(0, |all, it| all | it.0.bit()), std::mem::take(&mut self.is_fresh));
        for (_, id, term) in self.steps.iter().filter(|it| is_fresh || it.0 & moved != 0) {
            let of = |id: TermId| values[id.index()];
            values[id.index()] = match *term {
                Term::Const(value) => value,
                Term::Symbol(variable) => assignment[variable.index()],
                Term::Unary(function, operand) => function.apply(of(operand)),
                Term::Binary(op, number, left, right) => op.apply(number, of(left), of(right)),
                Term::Select(test, then, otherwise) => choose(of(test), of(then), of(otherwise)),
            };
        }
        self.work += self.steps.len();
        values
    }

    /// The nearest value on the way to `end` at which the two sides of a comparison change their
    /// order, if only `variable` moves.
    pub fn crossing(
        &mut self,
        comparison: TermId,
        assignment: &[i64],
        variable: Variable,
        end: i64,
    ) -> Option<i64> {
        let (number, left, right) = match self.terms[comparison] {
            Term::Binary(op, number, left, right) if op.is_comparison() => (number, left, right),
            _ => return None,
        };
        let mut moved = assignment.to_vec();
        first_change(assignment[variable.index()], end, |value| {
            moved[variable.index()] = value;
            let values = self.evaluate(&moved);
            [Op::Lt, Op::Le].map(|op| op.apply(number, values[left.index()], values[right.index()]))
        })
    }
}
