//! Values for a kernel's unknown inputs that lead into code which no guess reaches.
//!
//! A loop from one argument to another runs only if the first is the smaller. The values are
//! searched for, and no condition is forced, so what runs in the end is a path that can be taken.

use super::Trace;
use super::lanes::Evaluator;
use super::terms::{Term, TermId};
use super::trace::EventId;
use super::worlds::World;

/// A size without end, a divisor that leaves all as it is, and the start of a range.
const VALUES: [i64; 3] = [1 << 20, 1, 0];
const MAX_TRIES: u32 = 64;

/// Whether some thread may get to an event, with every loop at its start.
pub fn may_reach(values: &mut Evaluator, event: EventId) -> bool {
    let trace = values.trace;
    values.value(trace.guard(trace[event].condition)).any(|it| it != 0)
}

/// Changes a world so that it gets to `goal`. Inputs that `layout` reads are left as they are:
/// they say where the parts of local memory lie, and small values would make those overlap.
pub fn towards(trace: &Trace, world: &World, goal: EventId, layout: &[TermId]) -> Option<World> {
    let fixed = inputs(trace, layout.iter().copied());
    let mut search = Search { trace, goal, fixed, tries_left: MAX_TRIES };
    search.past(world, obstacle(trace, world, goal)?)
}

struct Search<'a> {
    trace: &'a Trace,
    goal: EventId,
    fixed: Vec<u32>,
    tries_left: u32,
}

impl Search<'_> {
    /// Changes one input so that a test is passed, and goes on to the next test that fails.
    fn past(&mut self, world: &World, (left, test): (usize, TermId)) -> Option<World> {
        let mut open = inputs(self.trace, [test]);
        open.retain(|it| !self.fixed.contains(it) && world.steered_value(*it).is_none());
        let mut changes = VALUES.iter().flat_map(|&value| open.iter().map(move |&it| (it, value)));
        changes.find_map(|change| {
            self.tries_left = self.tries_left.checked_sub(1)?;
            let mut changed = world.clone();
            changed.steered.push(change);
            match obstacle(self.trace, &changed, self.goal) {
                None => Some(changed),
                Some(next) if next.0 < left => self.past(&changed, next),
                Some(_) => None,
            }
        })
    }
}

/// The first test on the way that no thread passes, and how many tests come after it.
fn obstacle(trace: &Trace, world: &World, goal: EventId) -> Option<(usize, TermId)> {
    let mut values = Evaluator::new(trace, world);
    let conditions = trace.conditions(trace[goal].condition).enumerate();
    let closed = conditions.take_while(|(_, it)| !values.value(it.guard).any(|it| it != 0));
    closed.last().map(|(left, condition)| (left, condition.test.passes))
}

/// The ordinals of the unknown values that terms are computed from.
fn inputs(trace: &Trace, terms: impl IntoIterator<Item = TermId>) -> Vec<u32> {
    let ordinal = |id| match trace.terms[id] {
        Term::Free { ordinal, .. } | Term::Load { ordinal, is_local: false, .. } => Some(ordinal),
        _ => None,
    };
    trace.terms.reachable_from(terms).into_iter().filter_map(ordinal).collect()
}
