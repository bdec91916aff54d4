//! What the host knows at a launch, as terms over the program's unknowns.

mod assignments;
mod collect;
mod comparison;
mod excess;
mod narrowing;
mod remainder;
mod script;
mod sizes;
mod transfer;
mod unknowns;

pub use crate::execute::{Called, Shape};
pub use assignments::{Chooser, Family};
pub use collect::{calls_of, launches};
pub use comparison::Comparison;
pub use excess::{Excess, Limit};
pub use narrowing::Overflow;
pub use remainder::Remainder;
pub use unknowns::{HostUnknowns, Reach, Role, Unknown, Unknowns};

use crate::symbols::{Path, Root};
use gpulint_base::Location;
use gpulint_model::FunctionId;
use gpulint_symbolic::TermId;
use rustc_hash::FxHashMap;
use std::sync::Arc;

/// One way in which a launch is reached. It needs nothing of the model that it came from.
#[derive(Clone)]
pub struct LaunchContext {
    pub called: Called,
    pub location: Location,
    /// The calls that lead to it, the innermost first.
    pub callers: Vec<Location>,
    /// Of the grid and of the group's size.
    pub size_locations: [Location; 2],
    /// The function whose parameters are the unknowns that have a path.
    pub entry: FunctionId,
    /// It is in a loop, or a launch of another size gets the same memory, so it may be meant to
    /// do only a part of the work.
    pub may_be_partial: bool,
    pub(crate) unknowns: Arc<HostUnknowns>,
    pub(crate) shape: Shape,
    pub(crate) arguments: Vec<(Path, TermId)>,
    /// They all hold where the host gets here.
    pub(crate) conditions: Vec<TermId>,
    /// Operands first.
    narrow: Arc<[narrowing::Narrow]>,
}

impl Shape {
    pub(crate) fn map(self, mut change: impl FnMut(TermId) -> TermId) -> Self {
        let [groups, items, group_size] =
            [self.groups, self.items, self.group_size].map(|it| Some(it?.map(&mut change)));
        Self { groups, items, group_size }
    }

    pub(crate) fn terms(self) -> impl Iterator<Item = TermId> {
        [self.groups, self.items, self.group_size].into_iter().flatten().flatten()
    }
}

impl LaunchContext {
    /// Whether its sizes are computed from numbers that the entry's callers pass.
    pub fn takes_sizes_from_callers(&self) -> bool {
        let mut variables = self.unknowns.variables_of(self.shape.terms()).into_iter();
        variables.any(|it| self.unknowns[it].is_plain_parameter())
    }

    /// The same launch, of a kernel that another file defines. That file has its own `__constant__` variables.
    pub fn of_definition(&self, kernel: FunctionId) -> Self {
        let mut launch = Self { called: Called::Kernel(kernel), ..self.clone() };
        launch
            .arguments
            .retain(|(path, _)| !matches!(path.root, Root::Device(_) | Root::Captured(_)));
        launch
    }

    /// The same launch, where `call` in another file is what runs the entry.
    pub fn called_by(&self, call: &Self) -> Self {
        let (mut unknowns, mut copied) = (Unknowns::clone(&call.unknowns), FxHashMap::default());
        for (id, variable) in self.unknowns.symbols() {
            let path = self.unknowns[variable]
                .path
                .as_ref()
                .filter(|it| matches!(it.root, Root::Parameter(_)));
            copied
                .extend(call.arguments.iter().find(|it| Some(&it.0) == path).map(|it| (id, it.1)));
        }
        let mut import = |id| unknowns.import(&self.unknowns, id, &mut copied);
        let shape = self.shape.map(&mut import);
        let arguments =
            self.arguments.iter().map(|(path, id)| (path.clone(), import(*id))).collect();
        let conditions = self
            .conditions
            .iter()
            .map(|&id| import(id))
            .chain(call.conditions.iter().copied())
            .collect();
        let own =
            self.narrow.iter().map(|it| narrowing::Narrow { term: import(it.term), ..it.clone() });
        let narrow = call.narrow.iter().cloned().chain(own).collect();
        let callers =
            self.callers.iter().chain([&call.location]).chain(&call.callers).cloned().collect();
        let may_be_partial = self.may_be_partial || call.may_be_partial;
        Self {
            unknowns: Arc::new(unknowns.into()),
            shape,
            arguments,
            conditions,
            callers,
            may_be_partial,
            narrow,
            ..self.clone()
        }
    }
}
