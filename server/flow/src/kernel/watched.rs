//! The memory that a kernel's threads can race on.

use super::Trace;
use super::terms::{Depends, Term, TermId, Terms};
use super::trace::{Access, AccessKind, EventKind};
use gpulint_model::{AddressSpace, BinaryOp};

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Watch {
    #[default]
    No,
    /// Local memory that is written.
    Everything,
    /// Global memory that is handed over across a barrier that does not fence it.
    Fences,
    /// Global memory that threads write at one index of theirs and read at another.
    Exchanges,
}

/// By region.
pub fn regions(trace: &Trace) -> Vec<Watch> {
    let is_weak = |kind| matches!(kind, EventKind::Sync(sync) if !sync.fences_global);
    let first_weak = trace.events.iter().position(|event| is_weak(event.kind));
    let last_weak = trace.events.iter().rposition(|event| is_weak(event.kind));
    let mut uses = vec![Uses::default(); trace.regions.len()];
    for (id, access) in trace.accesses() {
        let (uses, index) = (&mut uses[access.region.0 as usize], id.0 as usize);
        let writes = access.kind.writes();
        uses.is_written |= writes;
        uses.is_written_before_barrier |= writes && last_weak.is_some_and(|it| index < it);
        uses.is_read_after_barrier |= !writes && first_weak.is_some_and(|it| index > it);
        if is_own_index(&trace.terms, access) {
            let place = thread_part(&trace.terms, access.address);
            uses.has_several_places |= *uses.first_place.get_or_insert(place) != place;
            uses.has_own[usize::from(writes)] = true;
            let region = &trace[access.region];
            uses.has_doubtful_layout |=
                region.has_assumed_stride && access.bytes != region.element_bytes;
        }
    }
    let watch = |(space, uses): (AddressSpace, Uses)| match space {
        AddressSpace::Local if uses.is_written => Watch::Everything,
        AddressSpace::Global
            if !uses.has_doubtful_layout
                && uses.has_several_places
                && uses.has_own == [true; 2] =>
        {
            Watch::Exchanges
        }
        AddressSpace::Global if uses.is_written_before_barrier && uses.is_read_after_barrier => {
            Watch::Fences
        }
        _ => Watch::No,
    };
    trace.regions.iter().map(|region| region.space).zip(uses).map(watch).collect()
}

#[derive(Clone, Copy, Default)]
struct Uses {
    is_written: bool,
    is_written_before_barrier: bool,
    is_read_after_barrier: bool,
    /// Whether it is read, and whether it is written, at an index of the thread's own.
    has_own: [bool; 2],
    first_place: Option<TermId>,
    has_several_places: bool,
    /// It is seen as two types, of which one has a size that is only assumed.
    has_doubtful_layout: bool,
}

/// A plain access whose address follows from the thread's index, with no data in it.
pub fn is_own_index(terms: &Terms, access: &Access) -> bool {
    access.kind != AccessKind::Atomic
        && !access.is_volatile
        && terms.has(access.address, Depends::INDEX)
        && !terms.has(access.address, Depends::DATA | Depends::MYSTERY | Depends::SETTING)
}

/// An address without the offsets that all threads add, as for the fields of one record.
fn thread_part(terms: &Terms, address: TermId) -> TermId {
    match terms[address] {
        Term::Binary(BinaryOp::Add, _, rest, offset) if !terms.has(offset, Depends::VARYING) => {
            thread_part(terms, rest)
        }
        _ => address,
    }
}
