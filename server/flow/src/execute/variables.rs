//! Where each variable lives: in a slot that is followed, or in a region of memory.

use super::Executor;
use super::control::Variables;
use super::layout;
use super::memory::Place;
use super::tables::short_length;
use crate::symbols::{InputKind, Origin, Path, Root, Symbol};
use gpulint_model::{AddressSpace, Span, Specifiers, Storage, Type, VariableId};
use gpulint_symbolic::{Int, TermId};

/// The slots from here on are the heap's.
const HEAP: u32 = 1 << 30;

impl Executor<'_> {
    fn initial_heap(&self) -> &[TermId] {
        self.host.as_ref().map_or(&[], |host| &host.initial_heap)
    }

    /// The slots that exist both now and in another state.
    pub(super) fn slots_in(&self, others: &Variables) -> impl Iterator<Item = u32> + use<> {
        let own = &self.state.variables;
        let heap = own.heap.len().max(others.heap.len()) as u32;
        (0..own.stack.len().min(others.stack.len()) as u32).chain(HEAP..HEAP + heap)
    }

    /// A slot whose scope has ended holds nothing that can be read.
    pub(super) fn held(&self, variables: &Variables, slot: u32) -> TermId {
        let value = match slot.checked_sub(HEAP).map(|it| it as usize) {
            Some(cell) => variables.heap.get(cell).or(self.initial_heap().get(cell)),
            None => variables.stack.get(slot as usize),
        };
        value.copied().unwrap_or(gpulint_symbolic::FALSE)
    }

    pub(super) fn slot_value(&mut self, slot: u32) -> TermId {
        let value = self.held(&self.state.variables, slot);
        let is_gone = (self.state.variables.stack.len() as u32..HEAP).contains(&slot);
        if is_gone || self.as_symbol(value) == Some(&Symbol::Escaped) {
            self.unknown()
        } else {
            value
        }
    }

    pub(super) fn set_slot(&mut self, slot: u32, value: TermId) {
        if self.as_symbol(self.held(&self.state.variables, slot)) == Some(&Symbol::Escaped) {
            return;
        }
        let Variables { stack, heap } = &mut self.state.variables;
        let held = match (slot.checked_sub(HEAP), &self.host) {
            (Some(cell), Some(host)) => {
                heap.extend_from_slice(&host.initial_heap[heap.len()..]);
                heap.get_mut(cell as usize)
            }
            _ => stack.get_mut(slot as usize),
        };
        held.into_iter().for_each(|held| *held = value);
    }

    fn push_slot(&mut self, value: TermId, owner: Option<VariableId>) -> u32 {
        let slot = self.state.variables.stack.len();
        self.state.variables.stack.push(value);
        self.owners.resize(slot, None);
        self.owners.push(owner);
        slot as u32
    }

    pub(super) fn address_of_copy(&mut self, value: TermId) -> TermId {
        let slot = self.push_slot(value, None);
        self.symbol(Symbol::Slot(slot))
    }

    pub(super) fn bind(&mut self, variable: VariableId, value: TermId) {
        let slot = self.push_slot(value, Some(variable));
        self.slots.insert(variable, slot);
        self.note_holder(value, variable, self.model[variable].name_span);
    }

    /// Messages name a value by the first variable that held it.
    pub(super) fn note_holder(&mut self, value: TermId, variable: VariableId, span: Span) {
        self.trace.holders.entry(value).or_insert((variable, span));
        if !self.is_on_host() {
            return;
        }
        // A wide parameter is a library's habit, and says nothing of this caller's sizes.
        let holder = &self.model[variable];
        let is_parameter =
            holder.function.is_some_and(|it| self.model[it].parameters.contains(&variable));
        if !is_parameter {
            self.note_width(value, &holder.ty);
        }
        self.name_inputs(&holder.name);
    }

    pub(super) fn note_width(&mut self, value: TermId, holder: &Type) {
        if let Some(host) = &mut self.host
            && holder.as_int().is_some_and(|it| it.bits == 64)
        {
            host.widened.insert(value);
        }
    }

    /// A number that the user gives is called after the first place that holds it.
    pub(super) fn name_inputs(&mut self, name: &str) {
        for input in self.host.iter_mut().flat_map(|host| host.unnamed_inputs.drain(..)) {
            self.trace[input].name = name.into();
        }
    }

    /// Drops the variables that `work` declares.
    pub(super) fn scoped<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let count = self.state.variables.stack.len();
        let result = work(self);
        self.state.variables.stack.truncate(count);
        result
    }

    /// The same where the result may point at a temporary, whose slot the next variable would take.
    pub(super) fn scoped_with_result(&mut self, work: impl FnOnce(&mut Self) -> TermId) -> TermId {
        let dropped = self.state.variables.stack.len() as u32..HEAP;
        let (result, pointee) = self.scoped(|this| {
            let result = work(this);
            let dangles = matches!(this.as_symbol(this.outermost(result)), Some(Symbol::Slot(slot)) if dropped.contains(slot));
            let pointee = dangles.then(|| {
                let place = this.pointed_at(result);
                this.read(&place, &Type::Unknown)
            });
            (result, pointee)
        });
        pointee.map_or(result, |value| self.address_of_copy(value))
    }

    /// A pointer to the whole variable, for one to a part of it.
    pub(super) fn outermost(&self, mut pointer: TermId) -> TermId {
        while let Some(&Symbol::Member(whole, _)) = self.as_symbol(pointer) {
            pointer = whole;
        }
        pointer
    }

    /// The slot of what a host's pointer, handle or global stands for.
    pub(super) fn cell(&mut self, key: TermId, initial: impl FnOnce(&mut Self) -> TermId) -> u32 {
        if let Some(&cell) = self.host.as_ref().and_then(|host| host.cells.get(&key)) {
            return cell;
        }
        let value = initial(self);
        let Some(host) = &mut self.host else { return HEAP };
        let cell = HEAP + host.initial_heap.len() as u32;
        host.initial_heap.push(value);
        host.cells.insert(key, cell);
        cell
    }

    fn is_in_memory(&self, id: VariableId) -> bool {
        let variable = &self.model[id];
        variable.storage == Storage::Static
            || matches!(variable.ty, Type::Array(..))
                && !self.is_on_host()
                && short_length(variable).is_none()
            || matches!(variable.space, AddressSpace::Local | AddressSpace::Constant)
    }

    pub(super) fn slot_of(&self, id: VariableId) -> Option<u32> {
        let slot = *self.slots.get(&id)?;
        let is_live = (slot as usize) < self.state.variables.stack.len();
        (is_live && self.owners.get(slot as usize) == Some(&Some(id))).then_some(slot)
    }

    pub(super) fn declare(&mut self, id: VariableId) {
        let variable = &self.model[id];
        if !self.is_in_memory(id) {
            let value = match &variable.initializer {
                Some(initializer) => self.argument(initializer, &variable.ty),
                None => self.default_value(&variable.ty),
            };
            return self.bind(id, value);
        }
        if let (Storage::Automatic, Some(initializer)) = (variable.storage, &variable.initializer) {
            let value = self.value(initializer);
            if let Place::Memory(address) = self.variable_place(id)
                && let Some(region) = self.region_of(address)
            {
                self.trace[region].stored.push(value);
            }
        }
    }

    pub(super) fn variable_place(&mut self, id: VariableId) -> Place {
        match self.slot_of(id) {
            Some(slot) if matches!(self.model[id].ty, Type::Reference(_)) => {
                let address = self.slot_value(slot);
                self.pointed_at(address)
            }
            Some(slot) => Place::Slot(slot),
            None => {
                let known = self.outer_values.get(&id).copied();
                let value = known.unwrap_or_else(|| self.first_use(id));
                self.outer_values.insert(id, value);
                if self.is_in_memory(id) { self.pointed_at(value) } else { Place::Value(value) }
            }
        }
    }

    /// The address of a variable in memory, or the value of one that a lambda captures.
    fn first_use(&mut self, id: VariableId) -> TermId {
        let variable = &self.model[id];
        let (name, span) = (&variable.name, variable.name_span);
        if !self.is_in_memory(id) {
            if self.is_on_host()
                || self.frames.iter().any(|it| variable.function == Some(it.function))
            {
                return self.unknown();
            }
            let path = Some(Path::new(Root::Captured(id)));
            return self.outer_value(&variable.ty, name, span, path, Origin::Caller);
        }
        if self.is_on_host() {
            return self.host_global(id);
        }
        let space = match (variable.space, variable.storage) {
            (AddressSpace::Generic, Storage::Static) if variable.is_const => AddressSpace::Constant,
            (AddressSpace::Generic, Storage::Static) => AddressSpace::Global,
            (AddressSpace::Generic, _) => AddressSpace::Private,
            (space, _) => space,
        };
        // All of CUDA's `extern __shared__` arrays are one.
        if variable.specifiers.contains(Specifiers::SHARED | Specifiers::EXTERN) {
            let path = Some(Path::new(Root::DynamicLocal));
            return self
                .named(None, "", |this| this.new_region(name, span, space, &variable.ty, path));
        }
        let is_flat = matches!(&variable.ty, Type::Array(element, _) if self.model.size_of(element).is_some());
        let length = variable.unknown_length.as_deref().filter(|it| {
            is_flat
                && self.model.language == gpulint_base::Language::OpenCl
                && !self
                    .model
                    .any_part(it, |part| part.as_variable().is_some() || part.as_call().is_some())
        });
        let length = length.map(|it| self.value(it));
        let address = self.new_region(name, span, space, &variable.ty, None);
        if let Some(region) = self.trace.regions.last_mut() {
            region.length = length;
            region.constant = variable.specifiers.contains(Specifiers::CONSTANT).then_some(id);
            region.is_initialised = variable.initializer.is_some();
            region.starts_as_garbage |= space == AddressSpace::Private
                && !region.is_initialised
                && variable.ty.without_arrays().scalar().is_arithmetic();
        }
        self.region_of(address).into_iter().for_each(|region| self.note_table(region, variable));
        address
    }

    fn host_global(&mut self, id: VariableId) -> TermId {
        let (variable, key) = (&self.model[id], self.unknown());
        // Another function may have changed it before this one is called.
        let starts_program =
            self.frames.first().is_some_and(|it| self.model[it.function].qualified_name == "main");
        let is_untouched =
            starts_program && self.host.as_ref().is_some_and(|it| !it.has_skipped_code);
        let is_fixed = variable.is_const
            || !variable.is_modified && variable.specifiers.contains(Specifiers::STATIC);
        // An initialiser may name its own variable.
        self.outer_values.insert(id, key);
        let slot = self.cell(key, |this| match &variable.initializer {
            Some(value) if is_fixed || is_untouched => this.argument(value, &variable.ty),
            _ => this.stored_value(&variable.name, &variable.ty),
        });
        if let Some(host) = self.host.as_mut().filter(|_| !is_fixed) {
            host.globals.push(slot);
        }
        self.symbol(Symbol::Slot(slot))
    }

    /// What a member or a global holds that other code has set.
    pub(super) fn stored_value(&mut self, name: &str, ty: &Type) -> TermId {
        self.outer_value(ty, name, Span::default(), None, Origin::Stored)
    }

    /// A value that comes from outside the code being run.
    pub(super) fn outer_value(
        &mut self,
        ty: &Type,
        name: &str,
        span: Span,
        path: Option<Path>,
        origin: Origin,
    ) -> TermId {
        let ty = ty.without_reference();
        let is_view =
            ty.library_name() == Some("thrust::device_ptr") || super::operations::is_span(ty);
        let global = (is_view && !self.is_on_host()).then_some(AddressSpace::Global);
        let kind = match (ty, layout::space_behind(ty).or(global)) {
            (_, Some(space)) if !self.is_on_host() => {
                let element = layout::element_of(ty).cloned().unwrap_or_default();
                return self.new_region(
                    name,
                    span,
                    space,
                    &Type::Array(element.into(), None),
                    path,
                );
            }
            (_, Some(_)) => InputKind::Pointer,
            (Type::Bool, _) => InputKind::Flag,
            (Type::Float(_), _) => InputKind::Float,
            _ => InputKind::Int(layout::int_of(ty).unwrap_or(Int::WIDE)),
        };
        self.input(name, path, kind, origin)
    }
}
