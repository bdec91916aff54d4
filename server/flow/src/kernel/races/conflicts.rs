//! Decides on two touches of one place that nothing is known to order.

use super::cells::{Cell, Touch};
use super::shadow::Shadow;
use super::updates::{is_binned, is_clamp};
use crate::kernel::Kernel;
use crate::kernel::dependence::Depends;
use crate::kernel::verdicts::{Conflict, Distance, Fault, FaultKind, Reason, Thread};
use crate::symbols::Symbol;
use crate::trace::{Access, AccessKind, EventId, RegionId, Trace};
use gpulint_model::AddressSpace;
use gpulint_symbolic::{Op, Term, TermId, UNKNOWN};

enum Ruling {
    /// Whichever threads run the two events.
    AlwaysHarmless,
    Harmless,
    Doubtful(EventId, Reason),
    Race,
}

/// Whether the region of an access is used only as an array of its type, as raw bytes are after a
/// cast to a template's parameter. Which elements meet then does not depend on their size.
fn has_one_element_type(trace: &Trace, like: &Access) -> bool {
    fn is_whole_elements(trace: &Trace, address: TermId, bytes: i64) -> bool {
        let is_multiple = |it| trace.terms.as_constant(it).is_some_and(|it| it % bytes == 0);
        match trace.terms[address] {
            Term::Symbol(Symbol::Base(_)) => true,
            Term::Binary(Op::Add | Op::Sub, _, left, right) => {
                [left, right].iter().all(|&it| is_whole_elements(trace, it, bytes))
            }
            Term::Binary(Op::Mul, _, _, size) => is_multiple(size),
            _ => is_multiple(address),
        }
    }
    trace.accesses().filter(|(_, it)| it.region == like.region).all(|(_, it)| {
        it.bytes == like.bytes
            && like.bytes > 1
            && is_whole_elements(trace, it.address, like.bytes as i64)
    })
}

/// Whether both name a field of a type that is not known, and not the same.
fn may_be_other_fields(trace: &Trace, accesses: [&Access; 2]) -> bool {
    let is_field = |it: &TermId| matches!(trace.terms.as_symbol(*it), Some(Symbol::FieldOffset(_)));
    let fields =
        |it: &Access| Vec::from_iter(trace.terms.cone([it.address]).into_iter().filter(is_field));
    let [first, second] = accesses.map(fields);
    !first.is_empty() && !second.is_empty() && first != second
}

/// Whether a number from memory masks or divides the thread's index, and so decides who meets.
fn is_folded_by_data(kernel: &Kernel, access: &Access) -> bool {
    let folds = |&id: &TermId| match kernel.trace.terms[id] {
        Term::Binary(Op::BitAnd | Op::Rem | Op::Div | Op::Shr, _, left, right) => {
            [[left, right], [right, left]].iter().any(|&[index, by]| {
                kernel.dependence.has(index, Depends::INDEX)
                    && kernel.dependence.has(by, Depends::DATA)
            })
        }
        _ => false,
    };
    kernel.dependence.has(access.address, Depends::DATA)
        && kernel.trace.cone([access.address]).iter().any(folds)
}

impl Shadow<'_> {
    pub fn judge(
        &mut self,
        touches: [Touch; 2],
        distance: Distance,
        cell: &Cell,
        region: RegionId,
        offset: i64,
    ) {
        let event_of = |it: Touch| self.runs[it.time as usize].event;
        let events = [event_of(touches[0]), event_of(touches[1])];
        if self
            .settled
            .get(&events)
            .is_some_and(|&known| known >= distance.min(Distance::SameGroup))
        {
            return;
        }
        let [Some(first), Some(second)] = touches.map(|it| self.access_at(it.time)) else { return };
        let mut loops = self.loops.iter();
        let across = loops
            .find(|(_, start, iteration)| (*start..*iteration).contains(&touches[0].time))
            .map(|it| it.0);
        let ruling = match self.by_kinds([first, second], touches, distance, cell, across.is_some())
        {
            Ruling::Race if is_clamp(self.kernel, first, (events[1], second)) => {
                Ruling::AlwaysHarmless
            }
            Ruling::Race => self.by_certainty(events, [first, second], touches, distance),
            ruling => ruling,
        };
        match ruling {
            Ruling::Harmless => {}
            Ruling::AlwaysHarmless => drop(self.settled.insert(events, Distance::OtherGroup)),
            Ruling::Doubtful(event, reason) => self.doubt(event, reason),
            Ruling::Race => {
                let weak = self.clocks[self.place(touches[1].lane).0].weak_barrier;
                let weak_barrier = (distance < Distance::OtherGroup && touches[0].time < weak)
                    .then(|| self.runs[weak as usize].event);
                let threads = self.execution.threads();
                let thread = |it: Touch| Thread {
                    group: self.groups[it.lane as usize / threads],
                    local: self.execution.coordinates(it.lane as usize % threads),
                };
                let conflict =
                    Conflict { earlier: events[0], region, offset, across, weak_barrier, distance };
                let fault = Fault {
                    event: events[1],
                    kind: FaultKind::Race(conflict),
                    threads: touches.map(thread).into(),
                };
                self.settled.insert(events, distance);
                self.outcome.faults.retain(|it| !it.is_same(&fault));
                self.outcome.faults.push(fault);
            }
        }
    }

    fn by_kinds(
        &mut self,
        [first, second]: [&Access; 2],
        touches: [Touch; 2],
        distance: Distance,
        cell: &Cell,
        is_across: bool,
    ) -> Ruling {
        use AccessKind::{Atomic, Read, Write};
        let (dependence, is_global) = (&self.kernel.dependence, self.space == AddressSpace::Global);
        let is_own = |it: &Access| {
            it.kind != Atomic && it.kind.writes() && dependence.has(it.address, Depends::INDEX)
        };
        let is_from_data = |it: &Access| dependence.has(it.address, Depends::THREAD_DATA);
        let is_one_step =
            touches[0].time == touches[1].time || first.kind == Write && second.kind == Write;
        self.outcome.misfit.writes_overlap |= !is_global
            && is_own(first)
            && is_own(second)
            && is_one_step
            && !is_from_data(first)
            && !is_from_data(second);
        let sets_flag = |it: &Access| {
            it.kind == Write
                && !dependence.has(it.address, Depends::INDEX)
                && it.value.is_some_and(|it| self.kernel.trace.terms.as_constant(it).is_some())
        };
        match (first.kind, second.kind) {
            (Atomic, Atomic) => Ruling::AlwaysHarmless,
            // Lock-free code peeks at what it is about to update, and polls it in loops.
            (Read, Atomic) if is_global || first.address == second.address => {
                Ruling::AlwaysHarmless
            }
            (Atomic, Read) if is_global => Ruling::AlwaysHarmless,
            (Atomic, Read) | (Read, Atomic) if is_across => Ruling::Harmless,
            // Whether a thread sees a flag early or late is of no account.
            (Read, Write) if is_global && sets_flag(second) => Ruling::AlwaysHarmless,
            // Its own write is what a thread reads, or else the two writes race.
            (Write, Read)
                if cell.writes.iter().any(|&it| self.has_written(it, touches[1], distance)) =>
            {
                Ruling::Harmless
            }
            (Write, Write) => self.by_values([first, second], touches, distance),
            _ => Ruling::Race,
        }
    }

    /// Whether the reader took part in a write, at the same address.
    fn has_written(&self, write: Touch, read: Touch, distance: Distance) -> bool {
        let (run, lane) = (&self.runs[write.time as usize], read.lane as usize);
        let is_recent = distance == Distance::OtherGroup
            || write.time > self.clocks[self.place(read.lane).0].barrier;
        let is_plain = self.access_at(write.time).is_some_and(|it| it.kind == AccessKind::Write);
        is_recent
            && is_plain
            && run.active.at(lane) != 0
            && run.addresses.at(lane) == run.addresses.at(write.lane as usize)
    }

    /// Threads may well store the same value, as where halos overlap.
    fn by_values(
        &mut self,
        [first, second]: [&Access; 2],
        touches: [Touch; 2],
        distance: Distance,
    ) -> Ruling {
        let dependence = &self.kernel.dependence;
        let differs = if distance == Distance::OtherGroup {
            Depends::VARYING | Depends::GROUP
        } else {
            Depends::VARYING
        };
        let is_one_value = first.value == second.value
            && first.value.is_some_and(|it| {
                !dependence.has(it, differs)
                    && (touches[0].time == touches[1].time || dependence.changes_with(it).is_none())
            });
        let runs = touches.map(|it| &self.runs[it.time as usize]);
        let values = [0, 1]
            .map(|it| runs[it].stored.as_ref().map(|stored| stored.at(touches[it].lane as usize)));
        let events = runs.map(|it| it.event);
        // Values of different widths cannot be compared, but data is never bound to hold a constant.
        let kinds = [first, second].map(|it| {
            it.value.map(|it| {
                (
                    self.kernel.trace.terms.as_constant(it).is_some(),
                    dependence.has(it, Depends::DATA),
                )
            })
        });
        let is_data_over_constant =
            kinds.contains(&Some((true, false))) && kinds.contains(&Some((false, true)));
        match values {
            _ if is_one_value => Ruling::Harmless,
            [Some(left), Some(right)]
                if left == UNKNOWN
                    || right == UNKNOWN
                    || first.bytes != second.bytes && !is_data_over_constant =>
            {
                Ruling::Doubtful(events[1], Reason::ValueNotFollowed)
            }
            [Some(left), Some(right)] if left != right => Ruling::Race,
            [Some(_), Some(_)] => Ruling::Harmless,
            _ => {
                for event in events.into_iter().filter(|_| self.valued.is_empty()) {
                    if !self.outcome.overlapping.contains(&event) {
                        self.outcome.overlapping.push(event);
                    }
                }
                Ruling::Harmless
            }
        }
    }

    /// Whether only a thread's own data decides on a read, and none on the access that it meets.
    fn is_up_to_data(&self, read: Touch, other_guard: TermId) -> bool {
        self.runs[read.time as usize].if_data_allows.at(read.lane as usize) == 1
            && !self.kernel.dependence.has(other_guard, Depends::DATA)
    }

    /// A race needs both threads to get there for sure, whatever the program's data may mean.
    fn by_certainty(
        &self,
        events: [EventId; 2],
        accesses: [&Access; 2],
        touches: [Touch; 2],
        distance: Distance,
    ) -> Ruling {
        let (kernel, is_global) = (self.kernel, self.space == AddressSpace::Global);
        let (trace, dependence) = (&kernel.trace, &kernel.dependence);
        let guards = events.map(|it| trace.guard_of(it));
        let doubt = |reason| Ruling::Doubtful(events[1], reason);
        if let Some((_, cause)) = self.unsure_barrier.filter(|it| touches[0].time < it.0) {
            return Ruling::Doubtful(cause.event.unwrap_or(events[1]), cause.reason);
        }
        let is_atomic = accesses.iter().any(|it| it.kind == AccessKind::Atomic);
        let sets_flag = accesses.iter().all(|it| {
            it.kind == AccessKind::Write
                && !dependence.has(it.address, Depends::INDEX)
                && it.value.is_some_and(|it| trace.terms.as_constant(it).is_some())
        });
        let is_signalled = guards.iter().any(|&it| dependence.has(it, Depends::SIGNAL))
            && (is_global || guards.iter().any(|&it| dependence.has(it, Depends::THREAD_DATA)));
        if is_signalled
            || kernel.first_wait.is_some_and(|it| it <= events[0].max(events[1]))
            || is_global && !is_atomic && !sets_flag && accesses.iter().any(|it| it.is_volatile)
        {
            return doubt(Reason::Signalling);
        } else if !(0..2)
            .all(|it| touches[it].is_sure || self.is_up_to_data(touches[it], guards[1 - it]))
        {
            return doubt(Reason::ConditionNotFollowed);
        }
        let region = &trace[accesses[1].region];
        let may_be_misplaced = || {
            accesses.iter().any(|it| it.bytes != region.element_bytes)
                && !has_one_element_type(trace, accesses[1])
                && (is_global || region.bytes.is_none() && region.lengths.is_empty())
        };
        if region.has_assumed_layout && (may_be_other_fields(trace, accesses) || may_be_misplaced())
        {
            return doubt(Reason::IndexNotFollowed);
        }
        let data =
            if distance == Distance::OtherGroup { Depends::DATA } else { Depends::THREAD_DATA };
        let is_update = kernel.is_update(events[0], events[1]);
        let is_judged = match accesses.map(|it| dependence.has(it.address, data)) {
            [false, false] => {
                !(is_global && accesses.iter().any(|it| is_folded_by_data(kernel, it)))
            }
            _ if distance == Distance::OtherGroup => false,
            // Counting into a bin that the data picks is a histogram, whose bins are bound to be shared.
            [true, true] => {
                let counts = accesses[1].kind == AccessKind::Update
                    && accesses[1].value == Some(gpulint_symbolic::TRUE);
                events[0] == events[1] && (counts || is_binned(kernel, events[1], accesses[1]))
            }
            _ if is_global => false,
            // A table that was filled before the last barrier may be read where nobody writes now.
            is_from_data => {
                let is_new = self.regions[accesses[1].region.0 as usize].first_write_time
                    > self.clocks[0].barrier;
                is_new || accesses[usize::from(is_from_data[1])].kind.writes()
            }
        };
        if !is_judged {
            return Ruling::Doubtful(
                events[usize::from(dependence.has(accesses[1].address, data))],
                Reason::IndexFromData,
            );
        }
        // Data may keep the two apart, as a colouring or a unique key does.
        let on_data = guards.map(|it| dependence.has(it, data));
        let picks_one = || guards.iter().any(|&it| kernel.may_pick_one_thread(it));
        let is_exchange = !is_global && accesses[0].kind.writes() != accesses[1].kind.writes();
        match on_data {
            [true, true] if !(is_exchange || is_update) || picks_one() => {
                doubt(Reason::ConditionNotFollowed)
            }
            [true, false] | [false, true]
                if is_global && !is_update && !is_atomic && !sets_flag =>
            {
                doubt(Reason::ConditionNotFollowed)
            }
            _ => Ruling::Race,
        }
    }
}
