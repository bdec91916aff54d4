//! Where values live: variables that are followed, and regions of memory that are not.

use super::{Tracer, classes};
use crate::kernel::terms::{Term, TermId, WIDE};
use crate::kernel::trace::{AccessKind, Region, RegionId};
use gpulint_model::{AddressSpace, BinaryOp, Expr, ExprKind, Span, Specifiers, Storage, Type};
use gpulint_model::{UnaryOp, VariableId};
use smol_str::SmolStr;

/// Stand in for a type's size and an array's length where they are unknown. Rows this long do
/// not overlap, which is all that matters.
const ASSUMED_ELEMENT_BYTES: u64 = 4;
const ASSUMED_LENGTH: u64 = 1 << 14;

/// What an expression that can be assigned to stands for.
#[derive(Clone)]
pub enum Place {
    Slot(u32),
    Field(Box<Place>, SmolStr),
    Memory(TermId),
    /// A value that has no place that is followed.
    Value(TermId),
}

fn lengths(ty: &Type) -> Vec<u64> {
    let arrays = std::iter::successors(Some(ty), |ty| {
        ty.pointee().filter(|_| matches!(ty, Type::Array(..)))
    });
    arrays.map_while(|ty| if let Type::Array(_, length) = ty { *length } else { None }).collect()
}

impl<'a> Tracer<'a> {
    pub(super) fn bytes_of(&self, ty: &Type) -> u64 {
        self.model.size_of(ty).unwrap_or_else(|| match ty {
            Type::Array(element, length) => {
                self.bytes_of(element).saturating_mul(length.unwrap_or(ASSUMED_LENGTH))
            }
            Type::Void => 1,
            _ => ASSUMED_ELEMENT_BYTES,
        })
    }

    /// Gives the region's address.
    pub(super) fn new_region(
        &mut self,
        name: &SmolStr,
        span: Span,
        space: AddressSpace,
        ty: &Type,
    ) -> TermId {
        let mut element = ty;
        while let Type::Array(inner, _) = element {
            element = inner;
        }
        let (bytes, element_bytes) = (self.model.size_of(ty), self.bytes_of(element).max(1));
        let id = RegionId(self.trace.regions.len() as u32);
        self.trace.regions.push(Region {
            name: name.clone(),
            span,
            space,
            bytes,
            element_bytes,
            lengths: lengths(ty),
            parameter: None,
            starts_as_garbage: space == AddressSpace::Local && element.scalar().is_arithmetic(),
            allocated_bytes: None,
            has_assumed_stride: false,
        });
        self.terms().add(Term::Base(id))
    }

    /// Whether the variable is a region of memory, whose slot holds its address.
    fn is_in_memory(&self, id: VariableId) -> bool {
        let variable = &self.model[id];
        variable.storage == Storage::Static
            || matches!(variable.ty, Type::Array(..))
            || matches!(variable.space, AddressSpace::Local | AddressSpace::Constant)
    }

    pub(super) fn assignable_slot(&self, id: VariableId) -> Option<usize> {
        let slot = *self.slots.get(&id).filter(|_| !self.is_in_memory(id))? as usize;
        let slot = match (&self.model[id].ty, &self.trace.terms[*self.state.values.get(slot)?]) {
            (Type::Reference(_), Term::Slot(target)) => *target as usize,
            (Type::Reference(_), _) => return None,
            _ => slot,
        };
        (slot < self.state.values.len()).then_some(slot)
    }

    pub(super) fn declare(&mut self, id: VariableId) {
        let variable = &self.model[id];
        if self.is_in_memory(id) {
            if let (Storage::Automatic, Some(initializer)) =
                (variable.storage, &variable.initializer)
            {
                self.value(initializer);
            }
            return;
        }
        let value = match &variable.initializer {
            Some(initializer) => self.argument(initializer, &variable.ty),
            // A constructor that is not followed may fill it.
            None if matches!(variable.ty, Type::Record(_) | Type::Library(_) | Type::Unknown) => {
                self.mystery()
            }
            None => self.data(),
        };
        self.bind(id, value);
    }

    /// The value that a variable or a parameter of type `ty` starts with.
    pub(super) fn argument(&mut self, expr: &'a Expr, ty: &Type) -> TermId {
        if let Type::Reference(target) = ty {
            // An accessor with no dimensions converts to a reference to its one element.
            if classes::is_scalar_accessor(&expr.ty) && target.as_library().is_none() {
                return self.value(expr);
            }
            let place = self.place(expr.without_casts());
            return self.address_of(place, expr);
        }
        let value = self.value(expr);
        self.converted(value, &expr.ty, ty)
    }

    pub(super) fn address_of(&mut self, place: Place, expr: &'a Expr) -> TermId {
        let slot = match place {
            Place::Memory(address) => return address,
            Place::Slot(slot) => slot,
            Place::Value(value) => self.push_slot(value),
            // A write through the address would be lost, so the field is given up here.
            Place::Field(..) => {
                let (value, unknown) = (self.load(&place, expr), self.mystery());
                if self.trace.terms.region(value).is_none() {
                    self.store(&place, unknown, expr);
                }
                self.push_slot(value)
            }
        };
        self.terms().add(Term::Slot(slot))
    }

    pub(super) fn pointed_at(&self, pointer: TermId) -> Place {
        match self.trace.terms[pointer] {
            Term::Slot(slot) => Place::Slot(slot),
            _ => Place::Memory(pointer),
        }
    }

    pub(super) fn place(&mut self, expr: &'a Expr) -> Place {
        match &expr.kind {
            _ if expr.constant.is_some() => Place::Value(self.value(expr)),
            ExprKind::Variable(id) => self.variable_place(*id),
            ExprKind::Unary(UnaryOp::Deref, pointer) => {
                let pointer = self.value(pointer);
                self.pointed_at(pointer)
            }
            ExprKind::Index(object, index) => self.element_place(object, index, expr),
            ExprKind::Field(object, name) => match self.place(object) {
                Place::Memory(whole) => {
                    let offset = match self.model.offset_of(&object.ty, name) {
                        Some(offset) => self.terms().constant(offset as i64),
                        None => self.mystery(),
                    };
                    Place::Memory(self.terms().binary(BinaryOp::Add, WIDE, whole, offset))
                }
                whole => Place::Field(Box::new(whole), name.clone()),
            },
            // Only a cast to a reference keeps a record or a vector where it is.
            ExprKind::Cast { operand, .. } if matches!(expr.ty, Type::Record(_)) => {
                self.place(operand)
            }
            ExprKind::Call(call)
                if call
                    .function()
                    .is_some_and(|it| matches!(self.model[it].result, Type::Reference(_))) =>
            {
                let address = self.call(call, expr);
                self.pointed_at(address)
            }
            _ => Place::Value(self.value(expr)),
        }
    }

    fn element_place(&mut self, object: &'a Expr, index: &'a Expr, whole: &Expr) -> Place {
        let (base, position) = (self.value(object), self.value(index));
        if matches!(self.trace.terms[base], Term::Slot(_))
            && self.trace.terms.as_constant(position) == Some(0)
        {
            return self.pointed_at(base);
        }
        if object.ty.pointee().is_none() && self.trace.terms.region(base).is_none() {
            let is_coordinate =
                classes::is_item(&object.ty) || matches!(object.ty, Type::Vector(..));
            return Place::Value(if is_coordinate {
                self.terms().derived(base, position)
            } else {
                self.mystery()
            });
        }
        self.forget_slot(base);
        let address = self.advanced(BinaryOp::Add, base, position, &whole.ty);
        if let (ExprKind::Index(_, row), &Type::Array(_, Some(length))) = (&object.kind, &object.ty)
            && row.constant.is_none()
        {
            self.last_column = Some((address, (position, length)));
        }
        Place::Memory(address)
    }

    /// A pointer, moved by a number of elements.
    pub(super) fn advanced(
        &mut self,
        op: BinaryOp,
        pointer: TermId,
        count: TermId,
        element: &Type,
    ) -> TermId {
        let known = self.model.size_of(element);
        if known.is_none()
            && let Some(region) = self.trace.terms.region(pointer)
        {
            self.trace.regions[region.0 as usize].has_assumed_stride = true;
        }
        let size = known.unwrap_or_else(|| self.bytes_of(element)) as i64;
        let size = self.terms().constant(size);
        let offset = self.terms().binary(BinaryOp::Mul, WIDE, count, size);
        self.terms().binary(op, WIDE, pointer, offset)
    }

    fn variable_place(&mut self, id: VariableId) -> Place {
        let slot =
            self.slots.get(&id).copied().filter(|&slot| (slot as usize) < self.state.values.len());
        match slot {
            Some(slot) if matches!(self.model[id].ty, Type::Reference(_)) => {
                self.pointed_at(self.state.values[slot as usize])
            }
            Some(slot) => Place::Slot(slot),
            None => {
                let value =
                    self.outer_values.get(&id).copied().unwrap_or_else(|| self.first_use(id));
                self.outer_values.insert(id, value);
                if self.is_in_memory(id) { Place::Memory(value) } else { Place::Value(value) }
            }
        }
    }

    /// The address of a variable in memory, or the value of one that a SYCL kernel captures.
    fn first_use(&mut self, id: VariableId) -> TermId {
        let variable = &self.model[id];
        let (name, span) = (&variable.name, variable.name_span);
        if !self.is_in_memory(id) {
            return self.captured_value(id);
        }
        let is_dynamic = variable.specifiers.contains(Specifiers::SHARED | Specifiers::EXTERN);
        if let Some(region) = self.dynamic_local.filter(|_| is_dynamic) {
            return self.terms().add(Term::Base(region));
        }
        let space = match (variable.space, variable.storage) {
            (AddressSpace::Generic, Storage::Static) if variable.is_const => AddressSpace::Constant,
            (AddressSpace::Generic, Storage::Static) => AddressSpace::Global,
            (AddressSpace::Generic, _) => AddressSpace::Private,
            (space, _) => space,
        };
        let address = self.new_region(name, span, space, &variable.ty);
        if is_dynamic {
            self.dynamic_local = self.trace.terms.region(address);
        }
        address
    }

    fn captured_value(&mut self, id: VariableId) -> TermId {
        let variable = &self.model[id];
        let (name, span) = (&variable.name, variable.name_span);
        if self.frames.iter().any(|frame| variable.function == Some(frame.function)) {
            return self.mystery();
        }
        if let Some(array) = classes::local_array(self.model, variable) {
            return self.new_region(name, span, AddressSpace::Local, &array);
        }
        let fixed = variable
            .initializer
            .as_ref()
            .filter(|_| !variable.is_modified && variable.ty.is_arithmetic());
        match fixed.and_then(|initializer| variable.ty.convert(self.model.value_of(initializer)?)) {
            Some(value) => self.terms().constant(value as i64),
            None => {
                let value = self.outer_value(&variable.ty, name, span, None);
                if let Some(region) = self.trace.terms.region(value) {
                    self.trace.regions[region.0 as usize].allocated_bytes =
                        gpulint_model::lower::captured_bytes(self.model, id);
                }
                value
            }
        }
    }

    pub(super) fn load(&mut self, place: &Place, expr: &'a Expr) -> TermId {
        match place {
            Place::Value(value) => *value,
            Place::Slot(slot) => {
                self.state.values.get(*slot as usize).copied().unwrap_or_else(|| self.mystery())
            }
            Place::Field(whole, name) => {
                let whole = self.load(whole, expr);
                self.field(whole, name, expr)
            }
            Place::Memory(address) if matches!(expr.ty, Type::Array(..)) => *address,
            Place::Memory(address) => {
                self.access(AccessKind::Read, *address, None, expr);
                self.content(*address)
            }
        }
    }

    /// What memory holds at an address.
    pub(super) fn content(&mut self, address: TermId) -> TermId {
        let space = self.trace.terms.region(address).map(|region| self.trace[region].space);
        if space == Some(AddressSpace::Private) {
            return self.data();
        }
        let (ordinal, is_local) = (self.next_ordinal(), space == Some(AddressSpace::Local));
        self.terms().add(Term::Load { address, ordinal, is_local })
    }

    fn field(&mut self, whole: TermId, name: &SmolStr, expr: &'a Expr) -> TermId {
        match self.trace.terms[whole].clone() {
            Term::With { field, value, .. } if field == *name => value,
            Term::With { whole, field, .. } if !classes::may_overlap(&field, name) => {
                self.field(whole, name, expr)
            }
            Term::Select(condition, then, otherwise) => self.named(Some(whole), name, |this| {
                let (then, otherwise) =
                    (this.field(then, name, expr), this.field(otherwise, name, expr));
                this.terms().select(condition, then, otherwise)
            }),
            Term::Free { .. } => self
                .named(Some(whole), name, |this| this.outer_value(&expr.ty, name, expr.span, None)),
            Term::Load { address, .. } => {
                self.named(Some(whole), name, |this| this.content(address))
            }
            Term::Data(_) | Term::Derived { .. } => self.data(),
            _ => self.mystery(),
        }
    }

    pub(super) fn store(&mut self, place: &Place, value: TermId, target: &'a Expr) {
        match place {
            Place::Slot(slot) => {
                if let Some(held) = self.state.values.get_mut(*slot as usize) {
                    *held = value;
                }
                if let Some(variable) = target.as_variable() {
                    self.trace.holders.entry(value).or_insert((variable, target.span));
                }
            }
            Place::Field(object, name) => {
                let whole = self.load(object, target);
                let whole = self.terms().add(Term::With { whole, field: name.clone(), value });
                self.store(object, whole, target);
            }
            Place::Memory(address) => self.access(AccessKind::Write, *address, Some(value), target),
            Place::Value(_) => {}
        }
    }

    pub(super) fn forget_slot(&mut self, pointer: TermId) {
        if let Term::Slot(slot) = self.trace.terms[pointer]
            && (slot as usize) < self.state.values.len()
        {
            self.state.values[slot as usize] = self.data();
        }
    }
}
