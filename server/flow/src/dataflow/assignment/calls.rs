//! What a function reads of an object that it is given, and what it leaves unset.

use super::Reader;
use super::facts::{Cause, Unset};
use crate::dataflow::place::{Place, indices, root};
use crate::dataflow::thresholds::SUMMARY_DEPTH;
use crate::dataflow::walk::Walk;
use crate::execute::operations::{Operation, operation};
use gpulint_library::{Returns, Traits};
use gpulint_model::{
    Call, ClosureId, Expr, ExprKind, FunctionId, Intrinsic, Span, Type, VariableId,
};
use rustc_hash::FxHashMap;
use smol_str::SmolStr;
use std::rc::Rc;

/// A function, its variable, and whether that is followed to what it points at.
type Input = (FunctionId, VariableId, bool);

#[derive(Default)]
struct Summary {
    /// The fields whose first value is loaded.
    loaded: Vec<SmolStr>,
    /// The first such load that matters.
    read: Option<Span>,
    /// The fields that no path sets.
    untouched: Vec<SmolStr>,
}

#[derive(Default)]
pub struct Summaries {
    /// A value has one origin, so whether a field matters is asked with that field alone unset.
    known: FxHashMap<(Input, Option<SmolStr>), Rc<Summary>>,
    depth: usize,
}

/// Whether a call's result is unset if any argument is. A third argument may select between two.
pub(super) fn combines_arguments(call: &Call) -> bool {
    call.intrinsic == Some(Intrinsic::Pure)
        && (call.arguments.len() <= 2 || operation(call) == Some(Operation::Multiply))
}

impl<'a> Reader<'a, '_> {
    pub(super) fn call(&mut self, call: &'a Call, is_launch: bool) -> Option<Unset> {
        let model = self.model;
        let is_followed =
            |&it: &FunctionId| !call.is_uncertain && !call.is_virtual && model[it].body.is_some();
        if let Some(function) = call.function().filter(is_followed) {
            let parameters = model[function].parameters.iter().map(|&it| Some(it));
            for (argument, parameter) in
                call.arguments.iter().zip(parameters.chain(std::iter::repeat(None)))
            {
                self.pass(argument, function, parameter);
            }
            if let Some(object) = &call.object {
                match self.place(object).filter(|_| indices(object).next().is_none()) {
                    Some(place) => self.lend(&place, function, model[function].this, object.span),
                    None => self.expose(object),
                }
            }
            return None;
        }
        if let Some(Intrinsic::Submit(Some(kernel))) = call.intrinsic
            && let Some(functor) = call.arguments.last()
            && let Some(place) = self.place(functor)
        {
            self.lend(&place, kernel, model[kernel].this, functor.span);
        }
        call.object.iter().for_each(|it| self.expose(it));
        let mut result = None;
        let shuffled = call.builtin.filter(|_| call.has(Traits::SHUFFLE)).map(|it| it.returns);
        for (index, argument) in call.arguments.iter().enumerate() {
            match call.intrinsic {
                // Only the lanes that others read from need a value.
                _ if matches!(shuffled, Some(Returns::Argument(it)) if it == index) => {
                    _ = self.value(argument)
                }
                _ if matches!(argument.ty, Type::Closure(_)) => _ = self.value(argument),
                _ if is_launch || call.may_change_arguments() => self.expose(argument),
                _ if call.has(Traits::RUNTIME) => self.hand_over(argument),
                Some(Intrinsic::Atomic(_) | Intrinsic::Inert) => self.test(argument),
                _ => result = self.value(argument).or(result),
            }
        }
        result.filter(|_| combines_arguments(call))
    }

    /// Whether a function only uses and updates the number or the array that it is lent. One that may
    /// also set it can fill a table over several calls.
    pub(super) fn only_updates(&mut self, call: &Call, index: usize) -> bool {
        let model = self.model;
        let function = call.function().filter(|_| !call.is_uncertain && !call.is_virtual);
        let input = function.and_then(|function| {
            let parameter = *model[function].parameters.get(index)?;
            let (target, is_pointer) = match &model[parameter].ty {
                Type::Reference(target) => (target, false),
                Type::Pointer(target, _) => (target, true),
                _ => return None,
            };
            target.without_arrays().is_arithmetic().then_some((function, parameter, is_pointer))
        });
        let may_set = |(function, parameter, _): Input| {
            let is_it = |it: &Expr| root(it) == Some(parameter);
            let is_address = |it: &Expr| is_it(it) && it.ty.pointee().is_some();
            let mut sets = false;
            model.each_expr(function, |expr| {
                sets |= match &expr.kind {
                    ExprKind::Assign(None, target, _) => is_it(target),
                    ExprKind::Call(call) if call.may_change_arguments() => {
                        call.arguments.iter().any(is_it)
                    }
                    ExprKind::Call(call) => call.arguments.iter().any(is_address),
                    _ => false,
                }
            });
            sets
        };
        input.is_some_and(|it| !may_set(it) && self.summary(it, None).read.is_some())
    }

    /// A value that a runtime is given.
    pub(super) fn hand_over(&mut self, argument: &'a Expr) {
        if let Some(value) = self.value(argument) {
            self.report(value, None);
        }
    }

    /// Whether an object becomes another type by code of its own, which may make a view of it.
    pub(super) fn is_converted(&self, object: &Expr, wanted: &Type) -> bool {
        let wanted = wanted.without_reference();
        object.ty != *wanted
            && matches!(object.ty, Type::Record(id) if !self.model[id].bases.contains(wanted))
    }

    fn pass(&mut self, argument: &'a Expr, function: FunctionId, parameter: Option<VariableId>) {
        let Some(id) = parameter.filter(|&it| !self.is_converted(argument, &self.model[it].ty))
        else {
            return self.expose(argument);
        };
        let pointed = match argument.addressed() {
            Some(target) => self.place(target).filter(|_| indices(target).next().is_none()),
            None if matches!(argument.ty, Type::Array(..)) => self.place(argument),
            None => self.pointer.filter(|&it| argument.as_variable() == Some(it)).map(Place::whole),
        };
        match (&self.model[id].ty, pointed, self.place(argument)) {
            // The address of a field may stand for the fields that follow it.
            (Type::Pointer(target, _), Some(place), _)
                if argument.without_casts().ty.pointee() == Some(target)
                    && (place.fields.is_empty() || matches!(**target, Type::Record(_))) =>
            {
                self.apply(&place, (function, id, true), true, argument.span)
            }
            (Type::Reference(_), _, Some(place)) if indices(argument).next().is_none() => {
                self.apply(&place, (function, id, false), true, argument.span)
            }
            (Type::Reference(_), ..) => self.expose(argument),
            (Type::Record(_) | Type::Vector(..), None, Some(place)) => {
                self.apply(&place, (function, id, false), false, argument.span)
            }
            _ => {
                if let Some(value) = self.value(argument)
                    && let Some(inside) = self.summary((function, id, false), None).read
                {
                    self.report(value, Some(inside));
                }
            }
        }
    }

    /// Gives an object to a method as its `this`.
    pub(super) fn lend(
        &mut self,
        object: &Place,
        method: FunctionId,
        this: Option<VariableId>,
        at: Span,
    ) {
        match this {
            Some(this) => self.apply(object, (method, this, true), true, at),
            None => self.forget(object.variable),
        }
    }

    pub(super) fn capture(&mut self, closure: ClosureId) {
        let closure = &self.model[closure];
        for capture in &closure.captures {
            let (variable, at) = (capture.variable, capture.first_use);
            if capture.is_by_reference || self.pointer == Some(variable) {
                self.forget(variable);
            } else if let Some(&body) = closure.functions.first() {
                self.apply(&Place::whole(variable), (body, variable, false), false, at);
            }
        }
    }

    fn apply(&mut self, object: &Place, input: Input, is_shared: bool, at: Span) {
        if !self.facts().any(|it| object.overlaps(&it.0)) {
            return;
        }
        let summary = self.summary(input, None);
        for fields in &summary.loaded {
            let place = object.extended(fields);
            if self.facts().any(|it| it.0 == place)
                && let Some(inside) = self.summary(input, Some(fields.clone())).read
                && let Some(value) = self.read(&place, at)
            {
                self.report(value, Some(inside));
            }
        }
        if is_shared {
            let is_untouched = |fields: &str| summary.untouched.iter().any(|it| it == fields);
            self.keep(|place, _| {
                !object.overlaps(place) || object.way_to(place).is_some_and(is_untouched)
            });
        }
    }

    fn summary(&mut self, input: Input, only: Option<SmolStr>) -> Rc<Summary> {
        let key = (input, only.clone());
        if let Some(known) = self.summaries.known.get(&key) {
            return Rc::clone(known);
        }
        if self.summaries.depth >= SUMMARY_DEPTH {
            return Rc::default();
        }
        let (model, (function, variable, is_pointer)) = (self.model, input);
        // What a function that calls itself meets.
        self.summaries.known.insert(key.clone(), Rc::default());
        self.summaries.depth += 1;
        let mut reader = Reader::new(model, function, self.summaries);
        reader.pointer = is_pointer.then_some(variable);
        let ty = model[variable].ty.without_reference();
        let ty = ty.pointee().filter(|_| is_pointer).unwrap_or(ty);
        reader.seed(Place::whole(variable), ty, &Cause::Given, 0);
        reader.keep(|place, _| only.as_ref().is_none_or(|it| place.fields == *it));
        reader.run_function();
        let read = reader.reads.into_iter().find(|it| it.variable == variable);
        let untouched = reader.returned.into_iter().flatten().map(|it| it.0);
        let summary = Rc::new(Summary {
            loaded: reader.loaded,
            read: read.map(|it| it.inside.unwrap_or(it.at)),
            untouched: untouched.filter(|it| it.variable == variable).map(|it| it.fields).collect(),
        });
        self.summaries.depth -= 1;
        self.summaries.known.insert(key, Rc::clone(&summary));
        summary
    }
}
