//! Bounds on an index, which show that an allocation has too few bytes for each element.

use super::results::{Fault, SizeProblem};
use super::runner::Runner;
use super::sizes::{Size, is_ever_assigned};
use super::values::{Memory, Value};
use gpulint_model::{BinaryOp, Call, Expr, ExprKind, FunctionId, Loop, Type, UnaryOp, VariableId};
use std::rc::Rc;

/// The counter and the bound of `for (...; i < bound; i++)`.
pub fn counter_of(repeat: &Loop) -> Option<(VariableId, &Expr)> {
    let (
        ExprKind::Binary(BinaryOp::Lt, counter, bound),
        ExprKind::Unary(UnaryOp::PostIncrement | UnaryOp::PreIncrement, stepped),
    ) = (&repeat.condition.as_ref()?.kind, &repeat.step.as_ref()?.kind)
    else {
        return None;
    };
    Some((counter.as_variable().filter(|&it| stepped.as_variable() == Some(it))?, bound))
}

impl<'a> Runner<'a, '_> {
    /// The host indexes memory, perhaps with a loop's counter.
    pub fn check_counter(&mut self, pointer: &Value, index: &Expr, element: &Type) {
        if let Some(&(_, bound)) =
            self.counters.iter().find(|(it, _)| index.as_variable() == Some(*it))
        {
            self.check_count(pointer, bound, element);
        }
    }

    /// A SYCL kernel over a plain range, which indexes pointers with its own id.
    pub fn check_range(&mut self, kernel: FunctionId, call: &'a Call) {
        let model = self.model;
        let (Some(mut count), &[id]) = (call.arguments.first(), &model[kernel].parameters[..])
        else {
            return;
        };
        if !self.bounds_of(kernel, id).is_empty() {
            return;
        }
        if let ExprKind::Construct { arguments, .. } = &model.definition_of(count).kind
            && let [only] = &arguments[..]
        {
            count = only;
        }
        model.each_expr(kernel, |expr| {
            if let ExprKind::Index(pointer, index) = &expr.kind
                && let Some(pointer) =
                    pointer.as_variable().filter(|_| index.as_variable() == Some(id))
            {
                self.check_count(&self.held_by(pointer).clone(), count, &expr.ty);
            }
        });
    }

    /// What a function compares a variable with.
    fn bounds_of(&self, function: FunctionId, variable: VariableId) -> Vec<&'a Expr> {
        let mut bounds = Vec::new();
        self.model.each_expr(function, |expr| {
            if let ExprKind::Binary(BinaryOp::Lt | BinaryOp::Ge, left, bound) = &expr.kind
                && left.as_variable() == Some(variable)
            {
                bounds.push(&**bound);
            }
        });
        bounds
    }

    /// A CUDA kernel that keeps the index of a pointer under another of its parameters.
    pub fn check_kernel_bound(
        &mut self,
        kernel: FunctionId,
        call: &'a Call,
        (parameter, pointer): (VariableId, &Value),
    ) {
        let model = self.model;
        if pointer.whole().is_none_or(|it| it.size.is_none()) || model[parameter].is_modified {
            return;
        }
        model.each_expr(kernel, |expr| {
            if let ExprKind::Index(indexed, index) = &expr.kind
                && let Some(index) = index
                    .as_variable()
                    .filter(|_| matches!(indexed.kind, ExprKind::Variable(it) if it == parameter))
                && let [bound] = self.bounds_of(kernel, index)[..]
                && let Some(bound) = bound.as_variable().filter(|&it| !model[it].is_modified)
                && let Some(position) = model[kernel].parameters.iter().position(|&it| it == bound)
                && let Some(count) = call.arguments.get(position)
            {
                self.check_count(pointer, count, &expr.ty);
            }
        });
    }

    fn check_count(&mut self, pointer: &Value, count: &'a Expr, element: &Type) {
        let Some(allocation) = pointer.whole().filter(|it| it.memory != Memory::Host) else {
            return;
        };
        let (Some(held), Some(counted)) = (&allocation.size, Size::of(self.model, count)) else {
            return;
        };
        let needed = self.model.size_of(element).unwrap_or(0);
        // With numbers alone, a bound may be no more than the largest that the memory has to allow.
        let given = held.ratio_to(&counted).filter(|&it| {
            it < needed && (it == 1 && !held.has_size_of || !held.symbols.is_empty())
        });
        if let Some(given) = given.filter(|_| {
            !held
                .symbols
                .iter()
                .any(|(id, fields)| !fields.is_empty() || is_ever_assigned(self.model, *id))
        }) {
            let (problem, allocation) =
                (SizeProblem::SmallElements { given, needed }, Rc::clone(allocation));
            self.flow.faults.push(Fault::Size { size: count, problem, allocation });
        }
    }
}
