//! Memory, streams, events and OpenCL objects that are acquired and not released.
//!
//! A resource is followed while only local variables hold it. Once it is stored elsewhere, or
//! given to code that may keep it, it is someone else's to release.

mod calls;
mod expressions;
mod facts;
mod members;
mod once;
mod paths;
mod renewal;
mod summaries;

pub use members::{Releases, may_release_member};
pub use summaries::{Signature, Summary, summarise};

use super::influence::Sources;
use super::place::Place;
use super::walk::Control;
use facts::{Facts, Fate, Item};
use gpulint_library::{Ownership, Resource, ownership};
use gpulint_model::{Expr, ExprKind, Function, FunctionId, Model, Span, VariableId};
use summaries::{Gift, Summaries};

pub struct Leak {
    pub function: FunctionId,
    pub acquired: Acquisition,
    pub how: Loss,
}

#[derive(Clone, Copy)]
pub struct Acquisition {
    /// `None` for what a smart pointer owns.
    pub resource: Option<&'static Resource>,
    pub call: Span,
    /// The first variable or field that holds it.
    pub holder: Option<Span>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Loss {
    /// Nothing releases it on any path.
    Never,
    /// Each turn of a loop acquires it again.
    EachTurn,
    /// Its only holder is given another here.
    Overwritten(Span),
    /// Its only release is under this condition.
    Skipped(Span),
    /// The function reaches its end, here, and only its early returns release it.
    AtEnd(Span),
    /// The function returns here, before the code that releases it.
    Return(Span),
    /// A smart pointer gives it up here, to nobody.
    Disowned(Span),
    /// The function that releases its fellow members, here, leaves it out.
    Forgotten(Span),
    /// A later call of its function replaces it, as this code shows.
    Renewed(Span),
}

/// Finds the summary of a function that another file defines.
pub type Linker<'l> = &'l dyn Fn(&Signature) -> Option<Summary>;

pub fn leaks(
    model: &Model,
    text: &str,
    is_own: &dyn Fn(Span) -> bool,
    linker: Linker,
    elsewhere: Releases,
) -> Vec<Leak> {
    let mut summaries = Summaries::new(linker);
    for (id, _) in
        host_functions(model).filter(|(id, it)| is_own(it.span) || may_acquire(model, *id))
    {
        summaries.of(model, id);
    }
    if summaries.members.has_acquisitions() {
        host_functions(model).for_each(|(id, _)| _ = summaries.of(model, id));
    }
    let mut leaks = summaries.leaks;
    leaks.extend(summaries.members.forgotten(model, text, elsewhere));
    leaks.extend(summaries.members.renewed(model));
    // What is held until the program ends is no leak.
    let once = if leaks.is_empty() { Default::default() } else { once::run_once(model) };
    leaks.retain(|it| it.how == Loss::EachTurn || !once.contains(&it.function));
    leaks
}

fn host_functions(model: &Model) -> impl Iterator<Item = (FunctionId, &Function)> {
    model.functions().filter(|(_, it)| it.on_device.is_none() && it.body.is_some())
}

fn may_acquire(model: &Model, function: FunctionId) -> bool {
    let mut may = false;
    model.each_expr(function, |expr: &Expr| {
        if let ExprKind::Call(call) = &expr.kind {
            may |= matches!(call.library_name().and_then(ownership), Some(Ownership::Acquires(..)));
        }
    });
    may
}

/// One walk of a function.
struct Tracker<'a, 's, 'l> {
    model: &'a Model,
    function: FunctionId,
    control: Control<'a, Facts>,
    sources: Sources<'a>,
    summaries: &'s mut Summaries<'l>,
    /// All that the function has met, with what became of each on any path.
    items: Vec<(Item, Fate)>,
    /// The holders that a release names, and where.
    releases: Vec<(Place, Span)>,
    losses: Vec<(usize, Loss)>,
    /// The returns that follow a failed call of a runtime.
    failures: Vec<Span>,
    gifts: Vec<Gift>,
    /// For each call that may keep what it is given, those items.
    loans: Vec<Vec<usize>>,
    /// The items that are stored through a parameter, each with its position.
    outlets: Vec<(usize, usize)>,
    /// The variables whose elements hold items.
    arrays: Vec<VariableId>,
    /// The variables that a lambda may release at any time.
    lent: Vec<VariableId>,
    returns: bool,
    /// Some `return` gives what is neither new nor null.
    returns_other: bool,
}
