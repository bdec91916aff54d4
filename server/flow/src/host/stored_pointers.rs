//! Pointers to host memory that are stored in other memory, and travel with it to a kernel.

use super::runner::Runner;
use super::state::StoredPointer;
use super::values::{Allocation, Memory, Value};
use gpulint_model::{Expr, ExprKind, UnaryOp};
use std::rc::Rc;

/// `p` and the field's name, for `p[i]`, `*p`, `p[i].field` and `p->field`.
pub fn element_or_field(expr: &Expr) -> Option<(&Expr, &str)> {
    let (element, field) = match &expr.kind {
        ExprKind::Field(element, name) => (&**element, name.as_str()),
        _ => (expr, ""),
    };
    match &element.kind {
        ExprKind::Index(pointer, _) | ExprKind::Unary(UnaryOp::Deref, pointer) => {
            Some((pointer, field))
        }
        _ => None,
    }
}

fn start_of(allocation: &Rc<Allocation>) -> Value {
    Value::Pointer { into: Rc::clone(allocation), is_start: true }
}

impl<'a> Runner<'a, '_> {
    /// An assignment to something that is no variable.
    pub fn store(&mut self, target: &Expr, value: &Value) {
        if target.ty.is_arithmetic() {
            return;
        }
        let place = element_or_field(target).and_then(|(pointer, field)| {
            Some((start_of(self.state.values.get(&self.path(pointer)?)?.allocation()?), field))
        });
        let Some((container, field)) = place else { return self.state.stored_pointers.clear() };
        self.state
            .stored_pointers
            .retain(|it| it.container != container || it.field != field && !field.is_empty());
        if value.memory() == Some(Memory::Host) {
            self.state.stored_pointers.push(StoredPointer {
                container,
                field: field.into(),
                pointer: value.clone(),
            });
        }
    }

    /// The host pointers in a record, or in the memory that `value` points into.
    pub fn stored_pointers_of(&self, value: &Value) -> Vec<StoredPointer> {
        let Value::AddressOf((variable, record)) = value else {
            let container = value.allocation().map(start_of).unwrap_or_default();
            return self
                .state
                .stored_pointers
                .iter()
                .filter(|it| it.container == container)
                .cloned()
                .collect();
        };
        let fields = self.state.values.iter().filter(|((owner, _), held)| {
            owner == variable && matches!(held.memory(), Some(Memory::Host | Memory::Freed))
        });
        let stored_pointers = fields.filter_map(|((_, path), pointer)| {
            let field = path.strip_prefix(record.as_str())?.strip_prefix('.')?.into();
            Some(StoredPointer { container: Value::Unknown, field, pointer: pointer.clone() })
        });
        stored_pointers.collect()
    }

    pub fn copy_stored_pointers(&mut self, source: &Value, destination: &Value) {
        let copied = self.stored_pointers_of(source);
        self.escape(destination);
        match destination.whole() {
            Some(_) => self.state.stored_pointers.extend(
                copied.into_iter().map(|it| StoredPointer { container: destination.clone(), ..it }),
            ),
            None if destination.allocation().is_none() => self.state.stored_pointers.clear(),
            None => {}
        }
    }

    pub fn forget_stored_pointers(&mut self, container: &Rc<Allocation>) {
        self.state.stored_pointers.retain(|it| !it.container.is_into(container));
    }
}
