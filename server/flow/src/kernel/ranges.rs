//! The ranges of a trace's terms, over every thread and every iteration.

use super::Kernel;
use super::binding::Execution;
use super::search::Subject;
use crate::limits;
use crate::symbols::{Builtin, Symbol};
use crate::trace::CarriedId;
use gpulint_symbolic::{Op, Range, Ranges, Term, TermId};

/// What is known of a launch's numbers.
struct Known<'a> {
    kernel: &'a Kernel,
    block: [Option<i64>; 3],
    grid: [Option<i64>; 3],
    sub_group: Option<i64>,
    leaves: Vec<Option<i64>>,
}

pub struct TermRanges<'a> {
    known: Known<'a>,
    ranges: Ranges<'a, Symbol>,
}

impl<'a> TermRanges<'a> {
    /// With only what the subject's launch fixes.
    pub fn for_any_launch(subject: &Subject<'a>) -> Self {
        let (binding, kernel) = (subject.binding, subject.kernel);
        let fixed = |id: TermId| binding.unknowns.terms.as_constant(id);
        let leaves = binding.leaves.iter().map(|&it| fixed(it)).collect();
        let known = Known {
            kernel,
            block: binding.block.map(fixed),
            grid: binding.grid.map(fixed),
            sub_group: fixed(binding.sub_group),
            leaves,
        };
        Self { known, ranges: Ranges::new(&kernel.trace.terms) }
    }

    pub fn in_execution(kernel: &'a Kernel, execution: &Execution) -> Self {
        let leaves = execution.leaves.iter().copied().map(Some).collect();
        let known = Known {
            kernel,
            block: execution.block.map(Some),
            grid: execution.grid.map(Some),
            sub_group: Some(execution.sub_group),
            leaves,
        };
        Self { known, ranges: Ranges::new(&kernel.trace.terms) }
    }

    /// A loop's counter is taken as it is inside the loop's body.
    pub fn of(&mut self, id: TermId) -> Range {
        self.known.of(&mut self.ranges, id)
    }
}

impl Known<'_> {
    fn of(&self, ranges: &mut Ranges<Symbol>, id: TermId) -> Range {
        ranges.of(id, &|ranges, id, symbol| self.of_symbol(ranges, id, symbol))
    }

    fn of_symbol(&self, ranges: &mut Ranges<Symbol>, id: TermId, symbol: &Symbol) -> Range {
        let size = |known: Option<i64>, most: i64| {
            known.map_or(Range::between(1, most.into()), Range::exactly)
        };
        let below = |range: Range| Range::between(0, range.high - 1);
        match *symbol {
            _ if let Some(value) =
                self.kernel.dependence.leaf_of(id).and_then(|it| self.leaves[it]) =>
            {
                Range::exactly(value)
            }
            Symbol::Base(region) => Range::exactly(region.base()),
            Symbol::Builtin(builtin, axis) => {
                let block = size(self.block[usize::from(axis)], limits::GROUP_THREADS);
                let grid = size(self.grid[usize::from(axis)], limits::GRID[0]);
                match builtin {
                    Builtin::Thread => below(block),
                    Builtin::Group => below(grid),
                    Builtin::GroupSize => block,
                    Builtin::GroupCount => grid,
                    Builtin::GlobalSize => Range::between(1, block.high * grid.high),
                    Builtin::SubGroupSize => size(self.sub_group, 2 * limits::WARP),
                }
            }
            Symbol::Load(crate::symbols::Load {
                number: gpulint_symbolic::Number::Int(int),
                ..
            }) if int.bits < 64 => Range::between(int.min(), int.max()),
            Symbol::Carried(counter) => self.of_counter(ranges, counter, id).unwrap_or(Range::ANY),
            _ => Range::ANY,
        }
    }

    /// `for (i = start; i < end; i += step)`, or the same downwards.
    fn of_counter(
        &self,
        ranges: &mut Ranges<Symbol>,
        counter: CarriedId,
        id: TermId,
    ) -> Option<Range> {
        let trace = &self.kernel.trace;
        let (op, step) = self.kernel.dependence.step(trace, counter)?;
        // A loop that tests last has run its body for a value that it has not tested.
        let test = trace[trace[counter].of]
            .exits
            .first()
            .filter(|_| trace[trace[counter].of].tests_first)?;
        let Term::Binary(comparison @ (Op::Lt | Op::Le), _, left, right) = trace.terms[test.passes]
        else {
            return None;
        };
        let (start, step) = (self.of(ranges, trace[counter].initial), self.of(ranges, step));
        let (slack, stride) = (i128::from(comparison == Op::Lt), Range::step_of_sums(start, step));
        match op {
            _ if step.low <= 0 => None,
            Op::Add if left == id => Some(Range::stepped(
                start.low,
                start.low.max(self.of(ranges, right).high - slack),
                stride,
            )),
            Op::Sub if right == id && slack == 1 => Some(Range::between(
                (self.of(ranges, left).low + slack).min(start.high),
                start.high,
            )),
            _ => None,
        }
    }
}
