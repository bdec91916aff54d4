//! Values that pass through local memory on their way to a store. Other replays invent what such a
//! load gives, so two threads can seem to store different values where they store the same.

use crate::kernel::Kernel;
use crate::kernel::binding::Execution;
use crate::kernel::dependence::Depends;
use crate::kernel::evaluator::{Content, Evaluator};
use crate::kernel::replay::{Coverage, Observer, Plan};
use crate::kernel::verdicts::{Distance, Fault, FaultKind};
use crate::limits;
use crate::trace::{Access, AccessKind, EventId, EventKind, LoopId};
use gpulint_model::AddressSpace;
use gpulint_symbolic::{UNKNOWN, Values};
use rustc_hash::FxHashMap;

/// Whether the two threads of a race of stores write one value, whatever the kernel's data is. What
/// that takes is added to `work`, and past the limit it is left open.
pub fn stores_may_agree(
    kernel: &Kernel,
    execution: &Execution,
    fault: &Fault,
    work: &mut usize,
) -> bool {
    let (trace, FaultKind::Race(conflict)) = (&kernel.trace, fault.kind) else { return false };
    let stored =
        |event: EventId| trace[event].access().filter(|it| it.kind == AccessKind::Write)?.value;
    let [Some(first), Some(second)] = [conflict.earlier, fault.event].map(stored) else {
        return false;
    };
    if ![first, second].iter().any(|&it| kernel.dependence.has(it, Depends::RELAYED)) {
        return false;
    } else if *work > limits::QUESTION_WORK {
        return true;
    }
    let is_watched = |id: EventId| match trace[id].kind {
        EventKind::Access(access) => {
            trace[access.region].space == AddressSpace::Local || fault.events().any(|it| it == id)
        }
        kind => matches!(kind, EventKind::Obstacle(_)),
    };
    let plan = Plan::new(
        kernel,
        is_watched,
        trace.events().filter(|it| is_watched(it.0)).filter_map(|it| stored(it.0)),
    );
    let mut agree = |content: Content| {
        let mut found = Vec::new();
        for (event, thread) in fault.events().zip(&fault.threads) {
            let mut values = Evaluator::new(kernel, execution, std::slice::from_ref(&thread.group));
            (values.content, values.relayed) = (content, Some(FxHashMap::default()));
            let Some(lane) = values.lanes().find(|&it| values.thread(it) == *thread) else {
                return false;
            };
            let address = conflict.region.base() + conflict.offset;
            let mut watcher = Watcher {
                kernel,
                event,
                lane,
                address,
                found: &mut found,
                memory: FxHashMap::default(),
                bytes: 0,
            };
            plan.replay(
                &mut values,
                &mut watcher,
                &mut vec![Coverage::default(); trace.events.len()],
            );
            *work += values.work;
        }
        found.len() >= 2 && found.iter().all(|&it| it != UNKNOWN && it == found[0])
    };
    // Groups often sum different data up to one result, as a maximum or a flag does.
    agree(Content::Unknown)
        || conflict.distance < Distance::OtherGroup
            && (0..limits::DATA_SAMPLES).all(|seed| agree(Content::Arbitrary(seed)))
}

struct Watcher<'a> {
    kernel: &'a Kernel,
    /// The store in question, and the values that it has written.
    event: EventId,
    lane: usize,
    address: i64,
    found: &'a mut Vec<i64>,
    /// The known content of local memory by its address, and the one size of all its values.
    memory: FxHashMap<i64, i64>,
    bytes: u64,
}

impl Watcher<'_> {
    fn write(&mut self, access: &Access, active: &Values, values: &mut Evaluator) {
        let value = access.value.filter(|_| access.kind == AccessKind::Write);
        let (addresses, stored) =
            (values.value(access.address), value.map_or(Values::UNKNOWN, |it| values.value(it)));
        let is_other_size = std::mem::replace(&mut self.bytes, access.bytes) != access.bytes;
        if is_other_size || access.bytes > limits::CELLS_PER_ACCESS {
            self.memory.clear();
        }
        for lane in values.lanes().filter(|&lane| active.at(lane) != 0) {
            if addresses.at(lane) == UNKNOWN {
                return self.memory.clear();
            }
            let value = if active.at(lane) == 1 { stored.at(lane) } else { UNKNOWN };
            self.memory.insert(addresses.at(lane), value);
        }
    }
}

impl Observer for Watcher<'_> {
    fn event(&mut self, event: EventId, active: &Values, values: &mut Evaluator) {
        let Some(access) = self.kernel.trace[event].access() else { return self.memory.clear() };
        let addresses = values.value(access.address);
        if event == self.event
            && active.at(self.lane) != 0
            && addresses.at(self.lane) == self.address
        {
            self.found.extend(access.value.map(|it| values.value(it).at(self.lane)));
        }
        match (access.kind, access.value) {
            _ if self.kernel.trace[access.region].space != AddressSpace::Local => {}
            (AccessKind::Read, Some(load)) => {
                let held = |address| {
                    *self
                        .memory
                        .get(&address)
                        .filter(|_| self.bytes == access.bytes)
                        .unwrap_or(&UNKNOWN)
                };
                values.set_load(load, addresses.map(held));
            }
            _ => self.write(access, active, values),
        }
    }

    fn iterations_skipped(&mut self, _: LoopId, _: bool) {
        self.memory.clear();
    }
}
