//! Private variables and their fields that are read before they are set.
//!
//! As in MemorySanitizer, an indeterminate value may be copied and computed with. It is a fault
//! once it is stored, returned, tested or used as an address.

mod calls;
mod expressions;
mod facts;
mod paths;

use super::influence::Sources;
use super::place::Place;
use super::walk::{Control, Walk};
use calls::Summaries;
use facts::Facts;
use gpulint_model::{Expr, FunctionId, Model, Span, StmtKind, VariableId};
use smol_str::SmolStr;

pub struct UnsetRead {
    pub function: FunctionId,
    pub variable: VariableId,
    /// `.a.b`, or empty.
    pub fields: SmolStr,
    pub at: Span,
    /// Where a function or a kernel that is given the variable reads it.
    pub inside: Option<Span>,
    /// The condition that the only assignment is under, where there is one.
    pub skipped_by: Option<Span>,
}

/// In host code, only what goes to a kernel or to a runtime counts.
pub fn unset_reads(model: &Model, functions: impl Iterator<Item = FunctionId>) -> Vec<UnsetRead> {
    let (mut reads, mut summaries) = (Vec::new(), Summaries::default());
    for function in functions.filter(|&it| may_leave_unset(model, it)) {
        let mut reader = Reader::new(model, function, &mut summaries);
        reader.run_function();
        reads.append(&mut reader.reads);
    }
    reads
}

fn may_leave_unset(model: &Model, function: FunctionId) -> bool {
    let mut may = false;
    model.each_stmt(function, |stmt| {
        if let StmtKind::Declare(variables) = &stmt.kind {
            may = may || variables.iter().any(|&it| facts::may_start_unset(&model[it]));
        }
    });
    may
}

struct Reader<'a, 's> {
    model: &'a Model,
    function: FunctionId,
    control: Control<'a, Facts>,
    sources: Sources<'a>,
    summaries: &'s mut Summaries,
    /// In a summary, the pointer parameter whose target is followed.
    pointer: Option<VariableId>,
    /// In a summary, the fields whose first value is loaded.
    loaded: Vec<SmolStr>,
    returned: Option<Facts>,
    reads: Vec<UnsetRead>,
}

impl<'a, 's> Reader<'a, 's> {
    fn new(model: &'a Model, function: FunctionId, summaries: &'s mut Summaries) -> Self {
        let (control, sources) = (Control::new(model), Sources::new(model, function));
        let (pointer, loaded, returned, reads) = Default::default();
        Self { model, function, control, sources, summaries, pointer, loaded, returned, reads }
    }

    fn run_function(&mut self) {
        let function = &self.model[self.function];
        function.body.iter().filter(|_| !function.is_damaged).for_each(|it| self.run_body(it));
        if self.control.gave_up {
            (self.returned, self.reads) = Default::default();
        }
    }

    fn place(&self, expr: &Expr) -> Option<Place> {
        Place::of(expr, &|it| self.pointer == Some(it))
    }

    fn is_on_device(&self) -> bool {
        self.model[self.function].on_device.is_some()
    }
}
