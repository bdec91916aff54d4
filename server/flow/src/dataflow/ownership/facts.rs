//! Who holds what, at one point of a function.

use super::members::Member;
use super::{Acquisition, Loss, Tracker};
use crate::dataflow::influence::Influences;
use crate::dataflow::place::{Place, indices};
use crate::dataflow::thresholds::FACTS;
use gpulint_model::{Expr, Span, Storage, Type, VariableId};
use smallvec::SmallVec;
use std::rc::Rc;

/// The items that a value may be, or point into, by their numbers.
pub type Carried = SmallVec<[usize; 2]>;

#[derive(Clone)]
pub enum Item {
    Fresh(Acquisition),
    /// Whatever the caller passes in a parameter, or a lambda captures.
    Given,
    Member(Member),
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Default, PartialEq, Eq)]
    pub struct Fate: u8 {
        const RELEASED = 1;
        /// It was given, among other things, to code that is not followed.
        const LENT = 1 << 1;
        /// It was stored, or is all that such code was given.
        const KEPT = Self::LENT.bits() | 1 << 5;
        /// It went to the caller.
        const RETURNED = 1 << 2;
        /// What happened to it rests on a test that may be about it.
        const UNCLEAR = 1 << 3;
        /// More than one place releases it, so its function tidies up on its ways out.
        const RELEASED_AGAIN = 1 << 4;
    }
}

#[derive(Clone, Default)]
pub struct Facts {
    pub holders: Vec<(Place, usize)>,
    pub debts: Vec<Debt>,
    /// The variables on which the function has already left, and which have not changed since.
    pub checked: Vec<VariableId>,
}

/// A fresh item that has still to be released.
#[derive(Clone)]
pub struct Debt {
    pub item: usize,
    /// The variable that still says whether acquiring it failed.
    pub status: Option<VariableId>,
    /// What decided whether it was acquired, unless it always is.
    pub under: Option<Rc<Influences>>,
    /// The condition that its only release so far is under.
    pub skipped_by: Option<Span>,
    /// The condition of the `goto` that brought it here.
    pub jumped_by: Option<Span>,
    /// A test on the way here may mean that it was not acquired.
    pub is_doubted: bool,
}

impl Facts {
    pub fn debt(&self, item: usize) -> Option<&Debt> {
        self.debts.iter().find(|it| it.item == item)
    }
}

impl<'a> Tracker<'a, '_, '_> {
    pub(super) fn add_item(&mut self, item: Item) -> usize {
        self.items.push((item, Fate::empty()));
        self.items.len() - 1
    }

    pub(super) fn acquire(&mut self, acquired: Acquisition, is_sure: bool) -> Carried {
        if self.control.facts.as_ref().is_none_or(|it| it.holders.len() >= FACTS) {
            return Carried::new();
        }
        let item = self.add_item(Item::Fresh(acquired));
        let under = (!is_sure).then(|| Rc::new(Influences::EVERYTHING));
        let debt = Debt {
            item,
            status: None,
            under,
            skipped_by: None,
            jumped_by: None,
            is_doubted: false,
        };
        self.control.facts.iter_mut().for_each(|it| it.debts.push(debt.clone()));
        Carried::from_slice(&[item])
    }

    pub(super) fn settle(&mut self, items: &[usize], fate: Fate) {
        for &item in items {
            let own = &mut self.items[item].1;
            *own |= if (*own & fate).contains(Fate::RELEASED) {
                fate | Fate::RELEASED_AGAIN
            } else {
                fate - Fate::RELEASED_AGAIN
            };
        }
        let Some(facts) = self.control.facts.as_mut().filter(|_| !fate.is_empty()) else { return };
        for debt in facts.debts.extract_if(.., |it| items.contains(&it.item)) {
            if debt.is_doubted {
                self.items[debt.item].1 |= Fate::UNCLEAR;
            }
        }
    }

    /// A local variable, or what a parameter points at: the caller may own what is left there.
    pub(super) fn place(&self, expr: &Expr) -> Option<Place> {
        let expr = expr.without_casts();
        let place = Place::of(expr, &|_| false).or_else(|| {
            let is_through = |it: VariableId| self.parameter_index(it).is_some();
            Place::of(expr, &is_through).filter(|it| it.fields.is_empty())
        })?;
        let variable = &self.model[place.variable];
        (variable.storage != Storage::Static && variable.function == Some(self.function))
            .then_some(place)
    }

    pub(super) fn parameter_index(&self, variable: VariableId) -> Option<usize> {
        self.model[self.function].parameters.iter().position(|&it| it == variable)
    }

    /// Whether the caller sees what is stored in a place.
    pub(super) fn is_callers(&self, target: &Expr) -> bool {
        let target = target.without_casts();
        Place::of(target, &|_| false)
            .is_none_or(|it| matches!(self.model[it.variable].ty, Type::Reference(_)))
    }

    pub(super) fn held_by(&self, place: &Place) -> Carried {
        let holders = self.control.facts.iter().flat_map(|it| &it.holders);
        holders.filter(|it| it.0.overlaps(place)).map(|it| it.1).collect()
    }

    pub(super) fn hold(&mut self, place: &Place, items: &[usize], written: Span) {
        for &item in items {
            if let Item::Fresh(acquired) = &mut self.items[item].0 {
                acquired.holder.get_or_insert(written);
            }
            if let Some(facts) = &mut self.control.facts
                && !facts.holders.iter().any(|it| it.1 == item && it.0 == *place)
            {
                facts.holders.push((place.clone(), item));
            }
        }
    }

    /// Empties a place that is about to be assigned. An array keeps its other elements.
    pub(super) fn vacate(&mut self, place: &Place, target: &Expr, incoming: &[usize]) {
        let Some(facts) = &mut self.control.facts else { return };
        if indices(target.without_casts()).next().is_some() {
            return;
        }
        let lost = facts.holders.extract_if(.., |it| {
            place.way_to(&it.0).is_some() && !matches!(self.items[it.1].0, Item::Given)
        });
        for (_, item) in lost.collect::<Vec<_>>() {
            let Some(facts) = &self.control.facts else { return };
            let is_last = !incoming.contains(&item) && facts.holders.iter().all(|it| it.1 != item);
            if let Some(debt) = facts.debt(item).filter(|_| is_last) {
                let is_sure = !debt.is_doubted && debt.under.is_none() && debt.skipped_by.is_none();
                self.losses.extend(is_sure.then_some((item, Loss::Overwritten(target.span))));
                self.items[item].1 |= if is_sure { Fate::empty() } else { Fate::UNCLEAR };
                self.drop_debt(item);
            }
        }
    }

    /// Exchanges what two local variables hold. Says whether the arguments are such.
    pub(super) fn swap(&mut self, arguments: &[Expr]) -> bool {
        let local = |it: &Expr| {
            it.as_variable()
                .filter(|&id| self.can_hold(id) && self.place(it).is_some() && !self.is_callers(it))
        };
        let [left, right] = arguments else { return false };
        let Some((left, right)) = local(left).zip(local(right)) else { return false };
        for (place, _) in self.control.facts.iter_mut().flat_map(|it| &mut it.holders) {
            if place.variable == left {
                place.variable = right;
            } else if place.variable == right {
                place.variable = left;
            }
        }
        true
    }

    pub(super) fn drop_debt(&mut self, item: usize) {
        self.control.facts.iter_mut().for_each(|it| it.debts.retain(|it| it.item != item));
    }

    pub(super) fn debts(&mut self) -> impl Iterator<Item = &mut Debt> {
        self.control.facts.iter_mut().flat_map(|it| &mut it.debts)
    }

    pub(super) fn acquisition(&self, item: usize) -> Option<Acquisition> {
        if let Item::Fresh(acquired) = self.items[item].0 { Some(acquired) } else { None }
    }
}
