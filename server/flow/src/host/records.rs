//! Records as values: building them, copying them and taking their fields.

use super::runner::Runner;
use super::values::{Path, Value};
use gpulint_model::{Expr, ExprKind, RecordId, Type};
use smol_str::{SmolStr, format_smolstr};

impl<'a> Runner<'a, '_> {
    /// Runs a constructor on the object at a path. Says whether `value` is such a call.
    pub fn construct_at(&mut self, object: &Path, value: &'a Expr) -> bool {
        let ExprKind::Construct { constructor: Some(constructor), arguments } = &value.kind else {
            return false;
        };
        // In `x = T(x.a)` the arguments still need the old fields.
        let is_read = |it: &Expr| {
            self.path(it).is_some_and(|it| it.0 == object.0 && it.1.starts_with(&*object.1))
        };
        if arguments.iter().any(|it| self.model.any_part(it, is_read)) {
            return false;
        }
        self.set(object.clone(), Value::Unknown);
        self.enter(*constructor, Some(Value::AddressOf(object.clone())), arguments, true);
        true
    }

    /// Whether a list gives each of a record's fields in order.
    pub fn is_listed(&self, record: RecordId, arguments: &[Expr]) -> bool {
        let record = &self.model[record];
        record.is_aggregate()
            && record.fields.len() == arguments.len()
            && arguments.iter().zip(&record.fields).all(|(given, field)| {
                given.ty.pointee().is_some() && field.ty.pointee().is_some()
                    || given.ty.is_arithmetic() && field.ty.is_arithmetic()
            })
    }

    pub fn listed_record(&mut self, record: RecordId, arguments: &'a [Expr]) -> Value {
        let mut fields = Vec::new();
        for (field, argument) in self.model[record].fields.iter().zip(arguments) {
            let value = self.value(argument);
            self.put_away(&value);
            if value.allocation().is_some() {
                fields.push((format_smolstr!(".{}", field.name), value));
            }
        }
        Value::record(fields)
    }

    /// The memory that the record at a path points at.
    pub fn fields_at(&self, (variable, prefix): &Path) -> Value {
        let own = self.state.values.iter().filter(|it| it.0.0 == *variable);
        let fields =
            own.filter(|it| it.1.allocation().is_some()).filter_map(|((_, path), value)| {
                let rest = path.strip_prefix(prefix.as_str()).filter(|it| it.starts_with('.'))?;
                Some((SmolStr::new(rest), value.clone()))
            });
        Value::record(fields.collect())
    }

    /// The same for a copy, unless the class copies in a way of its own.
    pub fn copy_of(&mut self, path: &Path, ty: &Type) -> Value {
        // Who writes through the copy is not followed.
        self.may_write_fields(path);
        match *ty {
            Type::Record(record) if self.is_plain(record) => self.fields_at(path),
            _ => Value::Unknown,
        }
    }

    fn is_plain(&self, id: RecordId) -> bool {
        let record = &self.model[id];
        // Damaged code can make a record hold itself, but not an earlier one hold a later.
        let is_plain = |ty: &Type| match *ty {
            Type::Record(inner) => {
                self.model[inner].span.start < record.span.start && self.is_plain(inner)
            }
            _ => true,
        };
        !record.has_custom_copy
            && !record.declares_copy
            && !record.is_union
            && record.fields.iter().map(|it| &it.ty).chain(&record.bases).all(is_plain)
    }
}
