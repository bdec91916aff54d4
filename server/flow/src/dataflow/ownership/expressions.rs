//! Where an expression takes the resources that it names.

use super::facts::{Carried, Fate, Item};
use super::members::{Member, holds_handles};
use super::{Acquisition, Tracker};
use crate::dataflow::place::{Place, indices, root};
use crate::dataflow::walk::{Fork, Walk};
use gpulint_library::{ClassTraits, Host, OBJECT_ON_HEAP};
use gpulint_model::{BinaryOp, Call, Expr, ExprKind, Storage, Type, UnaryOp, VariableId};

impl<'a> Tracker<'a, '_, '_> {
    pub(super) fn carried(&mut self, expr: &'a Expr) -> Carried {
        if expr.constant.is_some() {
            return Carried::new();
        }
        match &expr.kind {
            ExprKind::Variable(_)
            | ExprKind::Field(..)
            | ExprKind::Index(..)
            | ExprKind::Unary(UnaryOp::Deref, _) => {
                let items = self.reached(expr);
                // An address may be kept in an integer, and no handle in a number that is loaded.
                let is_data = expr.ty.scalar().is_arithmetic() && expr.as_variable().is_none();
                if is_data { Carried::new() } else { items }
            }
            ExprKind::Unary(UnaryOp::AddressOf, operand) => {
                let facts = self.control.facts.iter_mut();
                facts.for_each(|it| it.checked.retain(|&it| operand.as_variable() != Some(it)));
                self.reached(operand)
            }
            ExprKind::Unary(UnaryOp::Not, operand) => self.none_of([&**operand]),
            ExprKind::Unary(_, operand) | ExprKind::Cast { operand, .. } => self.carried(operand),
            ExprKind::Binary(op @ (BinaryOp::And | BinaryOp::Or), condition, right) => {
                self.fork(Fork { condition, stmt: None }, |this, holds| {
                    if holds == (*op == BinaryOp::And) {
                        this.test(right);
                    }
                });
                Carried::new()
            }
            ExprKind::Binary(_, left, right) if expr.ty == Type::Bool => {
                self.none_of([&**left, right])
            }
            ExprKind::Binary(_, left, right) => self.all_of([&**left, right]),
            ExprKind::Conditional(condition, then, otherwise) => {
                let mut items = Carried::new();
                self.fork(Fork { condition, stmt: None }, |this, holds| {
                    items.extend(this.carried(if holds { then } else { otherwise }))
                });
                items
            }
            ExprKind::Assign(op, target, source) => {
                let first = self.items.len();
                let mut items = self.carried(source);
                target.as_variable().into_iter().for_each(|it| self.note_status(it, first, &items));
                items.extend(op.map(|_| self.carried(target)).unwrap_or_default());
                self.store(target, &items);
                items
            }
            ExprKind::Call(call) => self.call(call, expr),
            ExprKind::Launch { call, configuration } => {
                self.none_of(configuration);
                self.launch(call);
                Carried::new()
            }
            ExprKind::Lambda(closure) => {
                self.capture(*closure);
                Carried::new()
            }
            ExprKind::Construct { constructor: Some(constructor), arguments } => {
                self.construct(*constructor, arguments)
            }
            // A list, or a conversion. A library's class may take over what it is given.
            ExprKind::Construct { arguments, .. } if expr.ty.as_library().is_none() => {
                self.all_of(arguments)
            }
            ExprKind::Construct { arguments, .. } | ExprKind::Unknown(arguments) => {
                arguments.iter().for_each(|it| self.expose(it));
                Carried::new()
            }
            ExprKind::New { arguments, is_placement, count } => {
                arguments.iter().for_each(|it| self.expose(it));
                // The model does not say where it places its object.
                if *is_placement {
                    self.settle(&Vec::from_iter(0..self.items.len()), Fate::KEPT);
                }
                let class = expr.ty.pointee().and_then(Type::library_name);
                let is_object = class.is_some_and(|it| it.starts_with("cl::"));
                let acquired =
                    Acquisition { resource: Some(OBJECT_ON_HEAP), call: expr.span, holder: None };
                match is_object && !is_placement && count.is_none() {
                    true => self.acquire(acquired, true),
                    false => Carried::new(),
                }
            }
            ExprKind::Delete { operand, .. } => {
                self.summaries.members.releasers.insert(self.function);
                if !self.is_table(operand) && !self.is_member_table(operand) {
                    self.release(operand);
                }
                Carried::new()
            }
            ExprKind::Statements(block) => {
                let first = self.items.len();
                self.run(block);
                // Its value is not followed.
                self.settle(&Vec::from_iter(first..self.items.len()), Fate::KEPT);
                Carried::new()
            }
            ExprKind::Throw(_) => {
                self.control.facts = None;
                Carried::new()
            }
            _ => Carried::new(),
        }
    }

    pub(super) fn all_of(&mut self, exprs: impl IntoIterator<Item = &'a Expr>) -> Carried {
        exprs.into_iter().flat_map(|it| self.carried(it)).collect()
    }

    fn none_of(&mut self, exprs: impl IntoIterator<Item = &'a Expr>) -> Carried {
        self.all_of(exprs);
        Carried::new()
    }

    /// What an lvalue holds, or lies in.
    fn reached(&mut self, expr: &'a Expr) -> Carried {
        let mut items = match (self.place(expr), &expr.kind) {
            (Some(place), _) => {
                indices(expr).for_each(|it| self.test(it));
                self.held_by(&place)
            }
            (None, ExprKind::Variable(id)) => self.held_by(&Place::whole(*id)),
            (None, ExprKind::Index(inner, index)) => {
                self.test(index);
                self.reached(inner)
            }
            (None, ExprKind::Field(inner, _) | ExprKind::Unary(UnaryOp::Deref, inner)) => {
                self.reached(inner)
            }
            _ => return self.carried(expr),
        };
        if let Some(member) = Member::of(self.model, expr) {
            items.push(self.add_item(Item::Member(member)));
        }
        items
    }

    pub(super) fn store(&mut self, target: &'a Expr, items: &[usize]) {
        if let ExprKind::Index(table, _) = &target.without_casts().kind
            && let Some(id) = table.as_variable().filter(|_| self.is_table(table))
        {
            self.arrays.push(id);
            return self.hold(&Place::whole(id), items, target.span);
        }
        if let Some(description) = root(target).filter(|&it| self.is_description(it)) {
            return self.hold(&Place::whole(description), items, target.span);
        }
        let is_in_library_type = match &target.kind {
            ExprKind::Field(object, _) => !matches!(object.ty, Type::Record(_)),
            _ => false,
        };
        if let Some(member) = Member::of(self.model, target.without_casts()) {
            for acquired in items.iter().filter_map(|&it| self.acquisition(it)).collect::<Vec<_>>()
            {
                let acquired = Acquisition { holder: Some(target.span), ..acquired };
                self.summaries.members.acquire(member.clone(), self.function, acquired);
            }
        }
        let place =
            self.place(target).filter(|it| self.can_hold(it.variable) && !is_in_library_type);
        let is_fresh = items.iter().all(|&it| self.acquisition(it).is_some());
        let outlet = place.as_ref().filter(|it| it.fields.is_empty() && is_fresh);
        let outlet = outlet.and_then(|it| self.parameter_index(it.variable));
        match place {
            Some(place) if !self.is_callers(target) => {
                if indices(target.without_casts()).next().is_some() {
                    self.arrays.push(place.variable);
                }
                self.vacate(&place, target, items);
                self.hold(&place, items, target.span);
            }
            Some(place)
                if let Some(index) = outlet.filter(|_| indices(target).next().is_none()) =>
            {
                self.hold(&place, items, target.span);
                self.outlets.extend(items.iter().map(|&it| (it, index)));
            }
            _ => self.settle(items, Fate::KEPT),
        }
    }

    /// A local array of handles on the heap. Freeing it releases none of them.
    pub(super) fn is_table(&self, expr: &Expr) -> bool {
        let Some(variable) = expr.as_variable().map(|it| &self.model[it]) else { return false };
        let is_new = |it: &Expr| {
            matches!(it.kind, ExprKind::New { count: Some(_), .. })
                || matches!(it.as_call().and_then(Call::host_effect), Some(Host::Allocates(it)) if !it.release.is_for_gpu())
        };
        variable.storage == Storage::Automatic
            && variable.function == Some(self.function)
            && holds_handles(&variable.ty)
            && match &variable.ty {
                Type::Library(class) => class.name == "std::vector",
                _ => variable.initializer.as_ref().is_some_and(is_new),
            }
    }

    /// The same in a field or a global.
    pub(super) fn is_member_table(&self, expr: &Expr) -> bool {
        let table = expr.without_casts();
        holds_handles(&table.ty) && Member::of(self.model, table).is_some()
    }

    fn is_description(&self, id: VariableId) -> bool {
        self.model[id].storage == Storage::Automatic
            && self.model[id].ty.is_class(ClassTraits::DESCRIPTION)
    }

    /// An object that can release what it holds by itself is not followed.
    pub(super) fn can_hold(&self, id: VariableId) -> bool {
        let variable = &self.model[id];
        let is_alias =
            matches!(variable.ty, Type::Reference(_)) && variable.storage == Storage::Automatic;
        variable.storage != Storage::Static
            && !is_alias
            && !self.lent.contains(&id)
            && match variable.ty.without_reference().without_arrays() {
                Type::Record(record) => {
                    !self.model[*record].has_custom_copy && self.model[*record].bases.is_empty()
                }
                Type::Library(class) => class.arguments.is_empty() && !class.name.contains("::"),
                _ => true,
            }
    }

    /// A variable is assigned. It is the status of what its value acquired without being it.
    pub(super) fn note_status(&mut self, variable: VariableId, first: usize, value: &[usize]) {
        self.control.facts.iter_mut().for_each(|it| it.checked.retain(|it| *it != variable));
        for debt in self.debts() {
            if debt.item >= first && !value.contains(&debt.item) {
                debt.status = Some(variable);
            } else if debt.item < first && debt.status == Some(variable) {
                debt.status = None;
            }
        }
    }

    pub(super) fn release(&mut self, handle: &'a Expr) {
        let items = self.carried(handle);
        self.summaries.members.releasers.insert(self.function);
        self.releases.extend(self.place(handle).map(|it| (it, handle.span)));
        self.settle(&items, Fate::RELEASED);
    }
}
