//! Which pairs of accesses to one element are races.

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Read,
    Write,
    Atomic,
}

#[derive(Clone, Copy)]
pub struct Access {
    pub instruction: usize,
    pub kind: Kind,
    pub group: usize,
    pub thread: usize,
    /// How many barriers the group has passed.
    pub phase: u32,
    /// How many of those order this memory.
    pub epoch: u32,
    /// What a write stores.
    pub value: i32,
    /// For a read, the epoch and the value of the thread's own last store to the element.
    pub own_store: Option<(u32, i32)>,
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Certainty {
    /// Unordered, and no fault: a thread reads what it and the other both stored.
    Harmless,
    /// The languages or gpulint's assumptions leave it open, so it may be reported or not.
    Arguable,
    Certain,
}

pub struct Race {
    pub instructions: [usize; 2],
    /// Whether a barrier lies between the two, with flags that leave their memory out.
    pub lacks_fence: bool,
    pub certainty: Certainty,
}

/// Adds the races among one element's accesses, which are in the order in which they ran.
/// `is_last` says whether the access's thread returned without reaching another barrier.
pub fn find(accesses: &[Access], is_last: impl Fn(&Access) -> bool, races: &mut Vec<Race>) {
    let mut compare = |first: &Access, second: &Access| {
        let Some(certainty) = certainty(first, second, &is_last) else { return };
        let instructions = [first.instruction, second.instruction];
        let lacks_fence = lacks_fence(first, second);
        match races
            .iter_mut()
            .find(|it| it.instructions == instructions && it.lacks_fence == lacks_fence)
        {
            Some(known) if known.certainty < certainty => known.certainty = certainty,
            Some(_) => {}
            None => races.push(Race { instructions, lacks_fence, certainty }),
        }
    };
    for (at, write) in accesses.iter().enumerate().filter(|(_, it)| it.kind == Kind::Write) {
        accesses[..at].iter().filter(|it| it.kind != Kind::Write).for_each(|it| compare(it, write));
        accesses[at + 1..].iter().for_each(|later| compare(write, later));
    }
}

fn lacks_fence(first: &Access, second: &Access) -> bool {
    first.group == second.group && first.epoch == second.epoch && first.phase != second.phase
}

/// One of the two is a plain write.
fn certainty(
    first: &Access,
    second: &Access,
    is_last: impl Fn(&Access) -> bool,
) -> Option<Certainty> {
    let is_one_group = first.group == second.group;
    if is_one_group && first.thread == second.thread {
        return None;
    }
    let (write, other) = if first.kind == Kind::Write { (first, second) } else { (second, first) };
    let is_same_store = other.kind == Kind::Write && other.value == write.value;
    if is_one_group && first.epoch != second.epoch {
        // CUDA does not say that a barrier orders what a thread that has returned did.
        return (is_last(first) && !is_same_store).then_some(Certainty::Arguable);
    }
    let echo = other.own_store.filter(|(_, value)| *value == write.value);
    match echo {
        _ if lacks_fence(first, second) && (is_same_store || echo.is_some()) => {
            Some(Certainty::Arguable)
        }
        _ if is_same_store => None,
        Some((epoch, _)) if epoch == other.epoch => Some(Certainty::Harmless),
        Some(_) => Some(Certainty::Arguable),
        None => Some(Certainty::Certain),
    }
}
