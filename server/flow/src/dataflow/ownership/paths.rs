//! The paths on which a debt is never paid.

use super::facts::{Debt, Facts, Fate, Item};
use super::summaries::Gift;
use super::{Loss, Tracker};
use crate::dataflow::influence::Influences;
use crate::dataflow::place::Place;
use crate::dataflow::walk::{Control, Fork, Walk};
use gpulint_library::{Slot, Traits};
use gpulint_model::{
    BinaryOp, Expr, ExprKind, Model, Node, Reach, Span, Stmt, StmtKind, Type, VariableId,
};
use std::rc::Rc;

impl<'a> Walk<'a> for Tracker<'a, '_, '_> {
    type Facts = Facts;

    fn control(&mut self) -> &mut Control<'a, Facts> {
        &mut self.control
    }

    fn declare(&mut self, id: VariableId) {
        let variable = &self.model[id];
        let Some(value) = &variable.initializer else { return self.start_owning(id) };
        let first = self.items.len();
        let items = self.carried(value);
        self.note_status(id, first, &items);
        match self.can_hold(id) {
            true => self.hold(&Place::whole(id), &items, variable.name_span),
            false => self.settle(&items, Fate::KEPT),
        }
        self.start_owning(id);
    }

    fn evaluate(&mut self, expr: &'a Expr) {
        if !self.check_disowned(expr) {
            self.carried(expr);
        }
    }

    fn test(&mut self, condition: &'a Expr) {
        self.carried(condition);
    }

    fn expose(&mut self, expr: &'a Expr) {
        let items = self.carried(expr);
        self.settle(&items, Fate::KEPT);
    }

    fn leave(&mut self, result: Option<&'a Expr>, at: Span) {
        if let Some(result) = result {
            let items = self.carried(result);
            let is_fresh = |it: &usize| self.acquisition(*it).is_some();
            match items.iter().all(is_fresh) && !items.is_empty() && !self.is_aggregate(&result.ty)
            {
                true => items.iter().for_each(|&it| self.give(it, Slot::Result)),
                false => {
                    self.returns_other |= !result.is_null();
                    // A method that returns a member leaves its object the owner.
                    let (members, others): (Vec<_>, Vec<_>) =
                        items.iter().partition(|&&it| matches!(self.items[it].0, Item::Member(_)));
                    self.settle(&members, Fate::LENT);
                    self.settle(&others, Fate::KEPT);
                }
            }
        }
        let Some(facts) = self.control.facts.clone() else { return };
        self.returns = true;
        let guard = self.control.guards.last().filter(|_| !facts.debts.is_empty());
        self.failures.extend(guard.filter(|it| self.sources.of(it).has_runtime()).map(|_| at));
        for debt in &facts.debts {
            let outlet = self.outlets.iter().find(|it| it.0 == debt.item).map(|it| it.1);
            match outlet {
                Some(index) => self.give(debt.item, Slot::Argument(index)),
                None => self.lose(debt, at),
            }
        }
    }

    fn end_scope(&mut self, block: Span) {
        let model = self.model;
        let Some(facts) = &mut self.control.facts else { return };
        let is_inside = |place: &Place| block.contains(model[place.variable].span);
        let ended: Vec<_> = facts.holders.extract_if(.., |it| is_inside(&it.0)).collect();
        let is_lost = |it: &mut Debt| {
            ended.iter().any(|(_, item)| *item == it.item)
                && facts.holders.iter().all(|(_, item)| *item != it.item)
        };
        for debt in facts.debts.extract_if(.., is_lost).collect::<Vec<_>>() {
            match debt.skipped_by {
                Some(test) if !debt.is_doubted => {
                    self.losses.push((debt.item, Loss::Skipped(test)))
                }
                _ if self.control.loops.is_empty() => self.losses.push((debt.item, Loss::Never)),
                _ if self.items[debt.item].1.is_empty() => {
                    self.losses.push((debt.item, Loss::EachTurn))
                }
                _ => {}
            }
        }
    }

    fn doubt(&mut self, condition: &'a Expr, is_loop: bool) {
        let Some(facts) = self.control.facts.as_mut().filter(|it| !it.debts.is_empty()) else {
            return;
        };
        let (named, tested) = (tested_variables(self.model, condition), self.sources.of(condition));
        let may_be_constant = !is_loop && self.model.reach_where(condition, true) != Reach::Surely;
        let is_settled = tested_status(condition).is_some_and(|it| facts.checked.contains(&it));
        for debt in &mut facts.debts {
            let Item::Fresh(acquired) = &self.items[debt.item].0 else { continue };
            let mut holders = facts.holders.iter().filter(|it| it.1 == debt.item);
            debt.is_doubted |= may_be_constant
                || is_settled
                || tested.has_last_error()
                || condition.span.contains(acquired.call)
                || debt.status.is_some_and(|it| tested.has(it))
                || holders.any(|it| named.contains(&it.0.variable))
                || debt.under.as_ref().is_some_and(|it| it.meets(&tested));
        }
    }

    fn merge(&mut self, fork: Fork<'a>, before: Facts, ways: [Option<Facts>; 2]) {
        let has_both = ways.iter().all(Option::is_some);
        let mut ways = ways.into_iter().flatten();
        let Some(left) = ways.next() else { return };
        let right = ways.next().unwrap_or_default();
        let mut debts = Vec::new();
        let only_right = right.debts.iter().filter(|it| left.debt(it.item).is_none());
        for debt in left.debts.iter().chain(only_right) {
            let (earlier, mut debt) = (before.debt(debt.item), debt.clone());
            match (earlier, left.debt(debt.item).and(right.debt(debt.item))) {
                _ if !has_both => {}
                (_, Some(other)) => debt.skipped_by = debt.skipped_by.or(other.skipped_by),
                (None, None) => {
                    let mut under = self.sources.of(fork.condition);
                    debt.under.iter().for_each(|it| under.add(it));
                    debt.under = Some(Rc::new(under));
                }
                // A second release under another condition may cover the rest.
                (Some(_), None) if debt.under.is_none() && debt.skipped_by.is_none() => {
                    debt.skipped_by = Some(fork.condition.span)
                }
                (Some(_), None) => {
                    self.items[debt.item].1 |= Fate::UNCLEAR;
                    continue;
                }
            }
            debt.is_doubted = earlier.map_or(debt.is_doubted, |it| it.is_doubted);
            debts.push(debt);
        }
        let mut checked = left.checked.clone();
        match has_both {
            true => checked.retain(|it| right.checked.contains(it)),
            false => checked
                .extend(tested_status(fork.condition).filter(|it| !left.checked.contains(it))),
        }
        self.control.facts = Some(Facts { holders: all_holders(left, right), debts, checked });
    }

    /// As with a return, a jump after a failed call of the runtime is let pass.
    fn jump(&mut self) {
        let guard = self.control.guards.last().filter(|it| !self.sources.of(it).has_runtime());
        let test = guard.map(|it| it.span);
        for debt in self.debts().filter(|it| !it.is_doubted && it.under.is_none()) {
            debt.jumped_by = test;
        }
    }

    fn join(&self, left: Facts, right: Facts) -> Facts {
        let only_right = right.debts.iter().filter(|it| left.debt(it.item).is_none());
        let debts = left.debts.iter().chain(only_right).filter_map(|debt| {
            match left.debt(debt.item).and(right.debt(debt.item)) {
                Some(other) => Some(Debt {
                    is_doubted: debt.is_doubted && other.is_doubted,
                    jumped_by: None,
                    ..debt.clone()
                }),
                None if debt.jumped_by.is_some() && self.items[debt.item].1 == Fate::RELEASED => {
                    Some(Debt { skipped_by: debt.jumped_by, jumped_by: None, ..debt.clone() })
                }
                None => self.items[debt.item]
                    .1
                    .is_empty()
                    .then(|| Debt { under: Some(Rc::new(Influences::EVERYTHING)), ..debt.clone() }),
            }
        });
        let debts = debts.collect();
        Facts { holders: all_holders(left, right), debts, checked: Vec::new() }
    }

    fn end_loop(&mut self, whole: &'a Stmt, before: &Facts, broken: Option<&Facts>) {
        let Some(facts) = self.control.facts.as_mut().filter(|it| !it.debts.is_empty()) else {
            return;
        };
        let condition =
            if let StmtKind::Loop(it) = &whole.kind { it.condition.as_ref() } else { None };
        let tested = condition.map(|it| self.sources.of(it)).unwrap_or_default();
        for debt in &mut facts.debts {
            if let Some(earlier) = before.debt(debt.item) {
                debt.is_doubted = earlier.is_doubted;
                continue;
            }
            let mut holders = facts.holders.iter().filter(|it| it.1 == debt.item).map(|it| &it.0);
            // The next turn may release it first, or put its own in another element.
            let survives = |place: &Place| {
                self.releases.iter().any(|it| whole.span.contains(it.1) && it.0.overlaps(place))
                    || self.arrays.contains(&place.variable)
            };
            // A loop that tries until it succeeds leaves with it.
            let is_retry = broken.is_some_and(|it| it.debt(debt.item).is_some())
                || tested.has_last_error()
                || debt.status.is_some_and(|it| tested.has(it))
                || holders.clone().any(|it| tested.has(it.variable));
            if debt.under.is_none()
                && !debt.is_doubted
                && !is_retry
                && self.items[debt.item].1.is_empty()
                && !holders.any(survives)
            {
                self.losses.push((debt.item, Loss::EachTurn));
            }
            debt.under = Some(Rc::new(Influences::EVERYTHING));
        }
    }
}

/// A handle that is only given to a runtime's call is used, and not tested.
fn tested_variables(model: &Model, condition: &Expr) -> Vec<VariableId> {
    let mut variables = Vec::new();
    model.walk(Node::Expr(condition), &mut |node| {
        let Node::Expr(expr) = node else { return true };
        variables.extend(expr.as_variable());
        !expr.as_call().is_some_and(|it| it.has(Traits::RUNTIME))
    });
    variables
}

/// The variable of a test for success.
fn tested_status(condition: &Expr) -> Option<VariableId> {
    match &condition.kind {
        ExprKind::Binary(BinaryOp::Eq | BinaryOp::Ne, status, success)
            if success.is_null() || matches!(success.kind, ExprKind::Library(_)) =>
        {
            status.as_variable()
        }
        _ => None,
    }
}

fn all_holders(left: Facts, mut right: Facts) -> Vec<(Place, usize)> {
    right.holders.retain(|it| !left.holders.contains(it));
    [left.holders, right.holders].concat()
}

impl Tracker<'_, '_, '_> {
    fn give(&mut self, item: usize, slot: Slot) {
        let debt = self.control.facts.as_ref().and_then(|it| it.debt(item));
        let is_parameter =
            |it: &Expr| it.as_variable().is_some_and(|it| self.parameter_index(it).is_some());
        let call = self.acquisition(item).map(|it| it.call).unwrap_or_default();
        // An earlier return may be for a caller that needs none, or has one already.
        let asks_caller = |guard: &&Expr| {
            guard.span.end <= call.start && self.model.any_part(guard, is_parameter)
        };
        let is_sure = debt.is_some_and(|it| it.under.is_none())
            && !self.control.guards.iter().any(asks_caller);
        if let Some(resource) = self.acquisition(item).and_then(|it| it.resource) {
            self.gifts.push(Gift { item, resource, slot, is_sure });
        }
        self.settle(&[item], Fate::RETURNED);
    }

    /// The function returns with a debt.
    fn lose(&mut self, debt: &Debt, at: Span) {
        let body = self.model[self.function].body.as_ref();
        let is_end = body.is_none_or(|body| match &body.kind {
            StmtKind::Block(stmts) if stmts.last().is_some_and(|it| it.span == at) => true,
            _ => at.end + 1 >= body.span.end,
        });
        let loss = match debt.skipped_by {
            _ if debt.is_doubted => Loss::Never,
            Some(test) => Loss::Skipped(test),
            None if is_end => Loss::AtEnd(at),
            None => Loss::Return(at),
        };
        self.losses.push((debt.item, loss));
    }

    pub(super) fn is_aggregate(&self, ty: &Type) -> bool {
        matches!(ty.without_arrays(), Type::Record(_))
    }
}
