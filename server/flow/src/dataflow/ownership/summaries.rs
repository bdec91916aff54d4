//! What a function does with its caller's resources, and which it hands to its caller.

use super::facts::{Fate, Item};
use super::members::Members;
use super::{Leak, Linker, Loss, Tracker};
use crate::dataflow::influence::Sources;
use crate::dataflow::place::Place;
use crate::dataflow::thresholds::SUMMARY_DEPTH;
use crate::dataflow::walk::{Control, Walk};
use gpulint_library::{Resource, Slot};
use gpulint_model::{FunctionId, Model, VariableId};
use rustc_hash::FxHashMap;
use smol_str::SmolStr;
use std::rc::Rc;

#[derive(Clone, Default)]
pub struct Summary {
    pub(super) parameters: Vec<Fate>,
    pub(super) captures: Vec<Fate>,
    pub(super) object: Fate,
    pub(super) gifts: Vec<Gift>,
    pub(super) never_returns: bool,
}

#[derive(Clone, Copy)]
pub struct Gift {
    pub item: usize,
    pub resource: &'static Resource,
    pub slot: Slot,
    /// Each call that succeeds makes a new one.
    pub is_sure: bool,
}

/// What tells a function apart across files.
pub struct Signature {
    pub name: SmolStr,
    qualified_name: SmolStr,
    parameters: usize,
}

/// The summary of the one function in a model that has this signature and a body.
pub fn summarise(model: &Model, signature: &Signature) -> Option<Summary> {
    let mut defined = model.functions().filter(|(_, it)| {
        it.body.is_some()
            && it.qualified_name == signature.qualified_name
            && it.parameters.len() == signature.parameters
    });
    let (Some((id, _)), None) = (defined.next(), defined.next()) else { return None };
    Summaries::new(&|_| None).of(model, id).as_deref().cloned()
}

pub struct Summaries<'l> {
    /// `None` where a function may do anything, as one does that is met again inside itself.
    known: FxHashMap<FunctionId, Option<Rc<Summary>>>,
    depth: usize,
    linker: Linker<'l>,
    pub members: Members,
    pub leaks: Vec<Leak>,
}

impl<'l> Summaries<'l> {
    pub fn new(linker: Linker<'l>) -> Self {
        let (known, depth, members, leaks) = Default::default();
        Self { known, depth, linker, members, leaks }
    }

    pub fn linked(&mut self, model: &Model, id: FunctionId) -> Option<Rc<Summary>> {
        let function = &model[id];
        let signature = || Signature {
            name: function.name.clone(),
            qualified_name: function.qualified_name.clone(),
            parameters: function.parameters.len(),
        };
        self.known.entry(id).or_insert_with(|| (self.linker)(&signature()).map(Rc::new)).clone()
    }

    pub fn of(&mut self, model: &Model, id: FunctionId) -> Option<Rc<Summary>> {
        let body = model[id].body.as_ref()?;
        if let Some(known) = self.known.get(&id) {
            return known.clone();
        }
        if self.depth >= SUMMARY_DEPTH {
            return None;
        }
        self.known.insert(id, None);
        self.depth += 1;
        let mut tracker = Tracker::new(model, id, self);
        let inputs = tracker.take_inputs();
        tracker.run_body(body);
        let summary = tracker.finish(inputs).map(Rc::new);
        self.depth -= 1;
        self.known.insert(id, summary.clone());
        summary
    }
}

impl<'a, 's, 'l> Tracker<'a, 's, 'l> {
    fn new(model: &'a Model, function: FunctionId, summaries: &'s mut Summaries<'l>) -> Self {
        let (control, sources) = (Control::new(model), Sources::new(model, function));
        let (items, releases, losses, gifts, outlets, arrays, lent) = Default::default();
        Self {
            model,
            function,
            control,
            sources,
            summaries,
            items,
            releases,
            losses,
            gifts,
            outlets,
            arrays,
            lent,
            failures: Vec::new(),
            loans: Vec::new(),
            returns: false,
            returns_other: false,
        }
    }

    /// The items of the parameters, of the captures, and of `this`.
    fn take_inputs(&mut self) -> [Vec<Option<usize>>; 3] {
        let (model, function) = (self.model, &self.model[self.function]);
        let captures = function.closure.iter().flat_map(|&it| &model[it].captures);
        let inputs: [Vec<VariableId>; 3] = [
            function.parameters.clone(),
            captures.map(|it| it.variable).collect(),
            function.this.into_iter().collect(),
        ];
        let mut take = |id: VariableId| {
            let is_small = model[id].ty.as_int().is_some_and(|it| it.bits < 64);
            let item = (!is_small).then(|| self.add_item(Item::Given))?;
            self.hold(&Place::whole(id), &[item], model[id].name_span);
            Some(item)
        };
        inputs.map(|variables| variables.into_iter().map(&mut take).collect())
    }

    fn finish(mut self, inputs: [Vec<Option<usize>>; 3]) -> Option<Summary> {
        let is_followed = !self.control.gave_up && !self.model[self.function].is_damaged;
        self.summaries.members.unfollowed.extend((!is_followed).then_some(self.function));
        for (item, fate) in &self.items {
            if let Item::Member(member) = item {
                self.summaries.members.settle(member, self.function, *fate);
            }
        }
        is_followed.then_some(())?;
        self.report_losses();
        let fate_of = |item: &Option<usize>| item.map(|it| self.items[it].1).unwrap_or_default();
        let [parameters, captures, object] =
            inputs.map(|items| items.iter().map(fate_of).collect::<Vec<_>>());
        let mut gifts = self.gifts;
        // What the function also keeps, or sometimes replaces, may not be the caller's.
        gifts.retain(|it| !self.items[it.item].1.intersects(Fate::KEPT));
        gifts.retain(|it| it.slot != Slot::Result || !self.returns_other);
        let mut slots = Vec::new();
        gifts.retain(|it| {
            let is_first = !slots.contains(&it.slot);
            slots.push(it.slot);
            is_first
        });
        let object = object.first().copied().unwrap_or_default();
        Some(Summary { parameters, captures, object, gifts, never_returns: !self.returns })
    }

    /// A call whose caller releases another of its arguments of the same kind takes over none.
    fn is_only_borrowed(&self, item: usize) -> bool {
        let kind = |it: usize| self.acquisition(it).map(|it| it.resource);
        let is_released =
            |&it: &usize| self.items[it].1.contains(Fate::RELEASED) && kind(it) == kind(item);
        let mut loans = self.loans.iter().filter(|it| it.contains(&item)).peekable();
        self.items[item].1 == Fate::LENT
            && self.outlets.iter().all(|it| it.0 != item)
            && loans.peek().is_some()
            && loans.all(|it| it.iter().any(is_released))
    }

    /// Only now is it known what the other paths do with each item.
    fn report_losses(&mut self) {
        let mut reported = Vec::new();
        let borrowed = (0..self.items.len()).filter(|&it| self.is_only_borrowed(it));
        for acquired in borrowed.filter_map(|it| self.acquisition(it)).collect::<Vec<_>>() {
            self.summaries.leaks.push(Leak { function: self.function, acquired, how: Loss::Never });
        }
        // The loss that says the most comes first.
        self.losses
            .sort_by_key(|it| matches!(it.1, Loss::Never | Loss::AtEnd(_) | Loss::Return(_)));
        for &(item, loss) in &self.losses {
            let (fate, Some(acquired)) = (self.items[item].1, self.acquisition(item)) else {
                continue;
            };
            let how = match loss {
                _ if fate.contains(Fate::UNCLEAR) => None,
                Loss::Never | Loss::AtEnd(_) | Loss::Return(_) if fate.is_empty() => {
                    Some(Loss::Never)
                }
                Loss::Never => None,
                // Most programs end once their runtime has failed.
                Loss::Return(at) if self.failures.contains(&at) => {
                    fate.contains(Fate::RELEASED_AGAIN).then_some(loss)
                }
                Loss::Return(_) => Some(loss),
                _ => Some(loss).filter(|_| !fate.intersects(Fate::KEPT | Fate::RETURNED)),
            };
            if let Some(how) =
                how.filter(|it| matches!(it, Loss::Disowned(_)) || !reported.contains(&item))
            {
                reported.push(item);
                self.summaries.leaks.push(Leak { function: self.function, acquired, how });
            }
        }
    }
}
