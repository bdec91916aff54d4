//! Calls of the libraries' functions.

use super::collectives::tile_size;
use super::control::Jump;
use super::expressions::Typed;
use super::lanes::lanes_of;
use super::memory::Place;
use super::operations::{self, Operation};
use super::{Executor, geometry, layout};
use crate::limits;
use crate::symbols::{Builtin, Path, Root, Symbol};
use crate::trace::{AccessKind, Cause, Event, EventKind, Obstacle};
use gpulint_base::Language;
use gpulint_library::Effect;
use gpulint_model::{
    AddressSpace, AtomicKind, Axis, BinaryOp, Call, Callee, Expr, ExprKind, Geometry,
};
use gpulint_model::{FunctionId, Intrinsic, Quantity, Span, TemplateArgument, Type};
use gpulint_symbolic::{FALSE, Function, Number, Op, TRUE, TermId};
use std::sync::Arc;

fn are_numbers(values: &[Expr]) -> bool {
    values.iter().all(|it| it.ty.is_arithmetic() || it.ty.library_name() == Some("dim3"))
}

impl<'a> Executor<'a> {
    /// An `atomic_ref`, a `multi_ptr` or a collective of CUB is followed as the address that it holds.
    pub(super) fn library_object(
        &mut self,
        arguments: &'a [Expr],
        ty: &Type,
        span: Span,
    ) -> TermId {
        let class = ty.library_name().unwrap_or_default();
        match arguments {
            [target]
                if operations::is_atomic_reference(ty) || operations::is_block_collective(ty) =>
            {
                let place = self.place(target);
                self.address_of(place)
            }
            [] if operations::is_block_collective(ty) && !self.is_on_host() => {
                self.new_region(class, span, AddressSpace::Local, ty, None)
            }
            [only] if operations::is_pointer_class(ty) || only.ty.library_name() == Some(class) => {
                self.value(only)
            }
            // The second is a deleter.
            [pointer, _] if operations::is_pointer_class(ty) && pointer.ty.pointee().is_some() => {
                self.value(pointer)
            }
            [only] if geometry::dimensions(ty).is_some() && !only.ty.is_arithmetic() => {
                self.value_as(only, ty)
            }
            [..] if arguments.len() <= 3
                && (matches!(class, "dim3" | "cl::NDRange")
                    || geometry::dimensions(ty).is_some()) =>
            {
                let axis = if class == "dim3" { &Type::UINT } else { &Type::SIZE };
                let mut axes: Vec<_> = arguments.iter().map(|it| self.argument(it, axis)).collect();
                if class.starts_with("sycl::") {
                    axes.reverse();
                }
                self.extent(&axes, ty)
            }
            [_, _, ..] if operations::is_tuple(ty) && are_numbers(arguments) => {
                self.tuple(arguments)
            }
            [_, ..]
                if operations::is_array_class(ty)
                    && arguments.len() <= limits::SHORT_ARRAY as usize
                    && are_numbers(arguments) =>
            {
                let list = Type::Array(
                    layout::element_of(ty).cloned().unwrap_or_default().into(),
                    Some(arguments.len() as u64),
                );
                self.construct(None, arguments, &list, span)
            }
            _ if self.is_on_host() => self.host_object(arguments, ty, span),
            [first, ..] if operations::is_span(ty) && first.ty.pointee().is_some() => {
                self.values(arguments)[0]
            }
            _ => {
                let values = self.give_arguments(arguments);
                self.computed(class, &values, ty)
            }
        }
    }

    pub(super) fn library_call(&mut self, call: &'a Call, expr: &'a Expr) -> TermId {
        if let Some(result) =
            operations::operation(call).and_then(|it| self.operate(it, call, expr))
        {
            return result;
        }
        match call.intrinsic {
            Some(Intrinsic::Pure) => {
                let values = self.values(&call.arguments);
                self.computed(call.short_name(), &values, &expr.ty)
            }
            Some(Intrinsic::Exit) => {
                self.abort(expr.span);
                FALSE
            }
            _ if self.is_on_host() => self.host_call(call, expr),
            // The model leaves those as calls that a target may lack.
            _ if let Effect::Position { quantity, .. } = call.effect()
                && call.arguments.is_empty()
                && call.object.is_none() =>
            {
                self.geometry(Geometry { quantity, axis: Axis::Linear }, expr.span)
            }
            Some(Intrinsic::Barrier { .. } | Intrinsic::Collective { .. }) => {
                self.collective(call, expr)
            }
            _ if let (Effect::LocalMemory, [TemplateArgument::Type(ty)]) =
                (call.effect(), &call.template_arguments[..]) =>
            {
                let address = self.new_region(
                    call.short_name(),
                    call.name_span,
                    AddressSpace::Local,
                    ty,
                    None,
                );
                let is_cleared =
                    operations::operation(call) != Some(Operation::UnclearedLocalMemory);
                self.trace
                    .regions
                    .last_mut()
                    .into_iter()
                    .for_each(|it| it.starts_as_garbage &= !is_cleared);
                address
            }
            Some(Intrinsic::Atomic(kind)) => self.atomic(kind, call, expr),
            Some(Intrinsic::Fence) => {
                self.emit(EventKind::Fence, expr.span);
                FALSE
            }
            Some(_) => self.inert_call(call, expr),
            None => self.unknown_call(Some(call.short_name().into()), call, expr),
        }
    }

    /// A project's overload of an atomic function, of `min` or of `max` does the same for one more type.
    pub(super) fn overloaded_builtin(
        &mut self,
        overload: FunctionId,
        call: &'a Call,
        expr: &'a Expr,
    ) -> Option<TermId> {
        let name = Some(&self.model[overload].name).filter(|_| call.object.is_none())?;
        match gpulint_library::function(self.model.library, name)?.effect {
            Effect::Atomic(kind) if !self.is_on_host() => Some(self.atomic(kind, call, expr)),
            Effect::Computes(it @ (Operation::Min | Operation::Max))
                if call.arguments.iter().all(|it| it.ty.is_arithmetic()) =>
            {
                self.calculate(it, call, expr)
            }
            _ => None,
        }
    }

    pub(super) fn values(&mut self, arguments: &'a [Expr]) -> Vec<TermId> {
        arguments.iter().map(|argument| self.value(argument)).collect()
    }

    pub(super) fn abort(&mut self, span: Span) {
        if self.is_on_host() {
            return self.jump(Jump::Exit, FALSE, span);
        }
        self.emit(EventKind::Abort, span);
        self.state.is_dead = true;
    }

    /// `None` where the call is not the one that its name suggests. Nothing has been run then.
    fn operate(&mut self, operation: Operation, call: &'a Call, expr: &'a Expr) -> Option<TermId> {
        let (arguments, span) = (&call.arguments[..], expr.span);
        let linear = |quantity| Geometry { quantity, axis: Axis::Linear };
        Some(match (operation, arguments) {
            (Operation::MakeTuple, _) if are_numbers(arguments) => self.tuple(arguments),
            (Operation::Component, [tuple])
                if let [TemplateArgument::Value(index)] = call.template_arguments[..]
                    && operations::is_tuple(&tuple.ty)
                    && expr.ty.is_arithmetic() =>
            {
                let whole = self.value(tuple);
                self.component(whole, usize::try_from(index).ok()?, &expr.ty)
            }
            (Operation::NoOffset, [_]) => FALSE,
            (Operation::LaneId, []) if !self.is_on_host() => self.lane(span),
            (Operation::EnqueuedSize, [axis]) => {
                let axis = Axis::Number(u8::try_from(axis.constant?).ok().filter(|&it| it < 3)?);
                self.geometry(Geometry { quantity: Quantity::GroupSize, axis }, span)
            }
            (Operation::Select, [_, _, by])
                if are_numbers(arguments) && by.ty.as_int().is_some() =>
            {
                let [otherwise, then, by] = self.values(arguments)[..] else { return None };
                let holds = self.terms().truth(by);
                self.terms().select(holds, then, otherwise)
            }
            (Operation::Reinterpret, [value]) if value.ty.as_int().is_some() => {
                self.argument(value, &expr.ty)
            }
            (Operation::ConvertLanes, [value]) if lanes_of(&value.ty).is_some() => {
                self.argument(value, &expr.ty)
            }
            (Operation::Identity, [value, ..]) if expr.ty.is_arithmetic() => {
                self.argument(value, &expr.ty)
            }
            (Operation::Identity, [value, ..]) => self.value(value),
            (Operation::Swap, [left, right]) => {
                let [left, right] = [left, right].map(|side| (self.place(side), side));
                let [first, second] = [&left, &right].map(|(place, side)| self.load(place, side));
                self.store(&left.0, second, left.1);
                self.store(&right.0, first, right.1);
                FALSE
            }
            (Operation::Load, [pointer]) => {
                let address = self.value(pointer);
                let place = self.pointed_at(address);
                self.load(&place, expr)
            }
            (Operation::Store | Operation::Output | Operation::Copy | Operation::Fill, _) => {
                self.pointer_call(operation, arguments, span)?
            }
            (Operation::VectorLoad(lanes), [offset, pointer]) => {
                self.vector_access(None, [offset, pointer], lanes, span)
            }
            (Operation::VectorStore(lanes), [value, offset, pointer]) => {
                let value = Some(self.value(value));
                self.vector_access(value, [offset, pointer], lanes, span)
            }
            (Operation::LoadLanes | Operation::StoreLanes, [offset, pointer]) => {
                let vector = call.object.as_ref()?;
                let Type::Vector(_, lanes) = vector.ty else { return None };
                let place = self.place(vector);
                let stored =
                    (operation == Operation::StoreLanes).then(|| self.load(&place, vector));
                let loaded = self.vector_access(stored, [offset, pointer], lanes, span);
                if stored.is_none() {
                    self.store(&place, loaded, vector);
                }
                FALSE
            }
            (Operation::ActiveLanes, []) if !self.is_on_host() => self.vote(TRUE),
            (Operation::Setting, []) => self.shared_result(Number::WIDE),
            (Operation::MakeVector, _) if matches!(expr.ty, Type::Vector(..)) => {
                self.construct(None, arguments, &expr.ty, span)
            }

            (Operation::SubGroupCount, _) => {
                let [threads, width] = [Quantity::GroupSize, Quantity::SubGroupSize]
                    .map(|it| self.geometry(linear(it), span));
                self.divided_up(threads, width)
            }
            (Operation::IsLeader | Operation::RankInTile | Operation::RankOfTile, []) => {
                self.rank_in_group(operation, call, span)?
            }
            (Operation::Size | Operation::TileCount, []) if let Some(size) = tile_size(call) => {
                let size = self.constant(size);
                if operation == Operation::Size {
                    return Some(size);
                }
                let threads = self.geometry(linear(Quantity::GroupSize), span);
                self.divided_up(threads, size)
            }
            (Operation::Size, [dimension]) if !self.is_on_host() => {
                self.accessor_size(call.object.as_ref()?, dimension)?
            }
            (Operation::Data, []) if !self.is_on_host() => {
                let object = call.object.as_ref()?;
                let is_handle = layout::space_behind(&object.ty).is_some()
                    || operations::is_pointer_class(&object.ty);
                is_handle.then(|| self.value(object))?
            }
            (Operation::MatrixLoad | Operation::MatrixStore, [_, _, _, ..]) => {
                self.matrix_transfer(operation == Operation::MatrixLoad, call, span)
            }
            (Operation::Assert, [condition, ..]) => {
                let holds = self.value(condition);
                let fails = self.terms().not(holds);
                // An assertion that always fails marks code that is not meant to run.
                self.branch_if(fails, condition.span, |this| this.abort(span));
                FALSE
            }
            (Operation::Draw, [state, others @ ..]) if !self.is_on_host() => {
                self.values(others);
                self.draw(state, span)
            }
            (Operation::Seed, [others @ .., state]) if !self.is_on_host() => {
                self.values(others);
                self.seed(state, span)
            }
            (Operation::Inspect, _) => {
                self.values(arguments);
                FALSE
            }
            _ => return self.calculate(operation, call, expr),
        })
    }

    pub(super) fn divided_up(&mut self, count: TermId, by: TermId) -> TermId {
        let terms = self.terms();
        let sum = terms.wide(Op::Add, count, by);
        let padded = terms.wide(Op::Sub, sum, TRUE);
        terms.wide(Op::Div, padded, by)
    }

    /// The arithmetic functions, on scalars.
    fn calculate(&mut self, operation: Operation, call: &'a Call, expr: &Expr) -> Option<TermId> {
        use Operation as Do;
        let types = call.arguments.iter().map(|it| it.ty.clone());
        let is_scalar = |ty: &Type| ty.is_arithmetic() || *ty == Type::Unknown;
        let common = types.reduce(|left, right| gpulint_model::typing::common(&left, &right))?;
        let ty = match operation {
            _ if !call.arguments.iter().all(|it| is_scalar(&it.ty)) => return None,
            Do::Pow | Do::Floor | Do::Ceil | Do::Round | Do::RoundToEven | Do::Sqrt | Do::Log2 => {
                Type::DOUBLE
            }
            Do::Min | Do::Max | Do::Clamp | Do::Multiply if expr.ty.is_arithmetic() => {
                expr.ty.clone()
            }
            Do::Min | Do::Max | Do::Clamp | Do::Multiply | Do::Abs | Do::DivideUp => common,
            Do::PopCount | Do::LeadingZeros | Do::FirstSet | Do::ReverseBits
                if common.as_int().is_some() =>
            {
                common
            }
            _ => return None,
        };
        let values: Vec<_> = call.arguments.iter().map(|it| self.argument(it, &ty)).collect();
        let number = layout::number_of(&ty);
        let mut pick = |smaller: TermId, larger: TermId, then: TermId, otherwise: TermId| {
            let is_less = self.trace.terms.binary(Op::Lt, number, smaller, larger);
            self.trace.terms.select(is_less, then, otherwise)
        };
        let result = match (operation, &values[..], number) {
            (Do::Min, &[left, right], _) => pick(left, right, left, right),
            (Do::Max, &[left, right], _) => pick(left, right, right, left),
            (Do::Clamp, &[value, low, high], _) => {
                let raised = pick(value, low, low, value);
                pick(raised, high, raised, high)
            }
            (Do::Abs, &[value], _) => {
                let terms = self.terms();
                let (is_negative, negated) = (
                    terms.binary(Op::Lt, number, value, FALSE),
                    terms.binary(Op::Sub, number, FALSE, value),
                );
                terms.select(is_negative, negated, value)
            }
            (Do::Multiply, &[left, right, ref addend @ ..], _) => {
                let product =
                    self.arithmetic(BinaryOp::Mul, Typed(left, &ty), Typed(right, &ty), expr.span);
                addend
                    .iter()
                    .fold(product, |sum, &it| self.terms().binary(Op::Add, number, sum, it))
            }
            (Do::DivideUp, &[count, by], _) => self.divided_up(count, by),
            (Do::Pow, &[base, exponent], _) => self.terms().binary(Op::Pow, number, base, exponent),
            (Do::Floor, &[value], _) => self.terms().unary(Function::Floor, value),
            (Do::Ceil, &[value], _) => self.terms().unary(Function::Ceil, value),
            (Do::Round, &[value], _) => self.terms().unary(Function::Round, value),
            (Do::RoundToEven, &[value], _) => self.terms().unary(Function::RoundToEven, value),
            (Do::Sqrt, &[value], _) => self.terms().unary(Function::Sqrt, value),
            (Do::Log2, &[value], _) => self.terms().unary(Function::Log2, value),

            (Do::PopCount, &[value], Number::Int(int)) => {
                self.terms().unary(Function::PopCount(int), value)
            }
            (Do::LeadingZeros, &[value], Number::Int(int)) => {
                self.terms().unary(Function::LeadingZeros(int), value)
            }
            (Do::ReverseBits, &[value], Number::Int(int)) => {
                self.terms().unary(Function::ReverseBits(int), value)
            }
            (Do::FirstSet, &[value], Number::Int(int)) => {
                let terms = self.terms();
                let below = terms.wide(Op::Sub, value, TRUE);
                let (run, is_set) = (terms.wide(Op::BitXor, value, below), terms.truth(value));
                let count = terms.unary(Function::PopCount(int), run);
                terms.select(is_set, count, FALSE)
            }
            _ => self.unknown(),
        };
        // Where the result's type is unknown, it is held as an integer.
        let wanted = if expr.ty == Type::Unknown { &Type::SIZE } else { &expr.ty };
        let is_whole =
            matches!(operation, Do::Floor | Do::Ceil | Do::Round | Do::RoundToEven | Do::Pow);
        Some(
            match number == Number::Float
                && (expr.ty == Type::Unknown || expr.ty.as_int().is_some())
            {
                true if is_whole => self.converted(result, &ty, wanted),
                true => self.computed(call.short_name(), &values, &expr.ty),
                false => result,
            },
        )
    }

    /// OpenCL's `vloadN`, or `vstoreN` where there is a value.
    fn vector_access(
        &mut self,
        stored: Option<TermId>,
        [offset, pointer]: [&'a Expr; 2],
        lanes: u8,
        span: Span,
    ) -> TermId {
        let (count, base) = (self.value(offset), self.value(pointer));
        let ty = Type::Array(
            Arc::new(layout::element_of(&pointer.ty).cloned().unwrap_or_default()),
            Some(lanes.into()),
        );
        let address = self.advanced(Op::Add, base, count, &ty);
        let kind = if stored.is_some() { AccessKind::Write } else { AccessKind::Read };
        self.move_data(kind, address, layout::bytes_of(self.model, &ty), stored, span);
        self.content(address, &Type::Unknown, false)
    }

    fn atomic(&mut self, kind: AtomicKind, call: &'a Call, expr: &'a Expr) -> TermId {
        let mut operands = call.object.iter().chain(&call.arguments);
        let Some(target) = operands.next() else { return self.unknown() };
        let address = match target.ty.pointee().is_some()
            || operations::is_atomic_reference(&target.ty)
            || call.object.is_none()
        {
            true => self.value(target),
            false => {
                let place = self.place(target);
                self.address_of(place)
            }
        };
        let values: Vec<_> = operands.map(|it| self.value(it)).collect();
        values.iter().for_each(|&value| self.forget_pointee(value));
        let ty = layout::element_of(&target.ty).cloned().unwrap_or_default();
        let element = Expr { kind: ExprKind::Null, ty, span: expr.span, constant: None };
        let replacement = values
            .first()
            .copied()
            .filter(|_| matches!(kind, AtomicKind::Store | AtomicKind::Exchange));
        // Adding nothing is how older code loads.
        let is_load = kind == AtomicKind::Load || kind == AtomicKind::Update && values == [FALSE];
        let result = if is_load { self.content(address, &element.ty, true) } else { self.ticket() };
        // The atomics of C11 and C++ can order other accesses too. The older ones cannot.
        if call.object.is_some() || call.short_name().starts_with("atomic_fetch") {
            self.emit(EventKind::Fence, expr.span);
        }
        let first_new = self.trace.events.len();
        self.access(AccessKind::Atomic, address, replacement, &element);
        if let Some(Event { kind: EventKind::Access(access), .. }) =
            self.trace.events.get_mut(first_new)
        {
            access.operand = values.first().copied().filter(|_| kind == AtomicKind::Update);
        }
        self.forget_pointee(address);
        result
    }

    /// `=`, `+=` and their kin on an `atomic_ref`.
    pub(super) fn atomic_operator(
        &mut self,
        reference: &'a Expr,
        stored: Option<TermId>,
    ) -> TermId {
        let address = self.value(reference);
        let ty = layout::element_of(&reference.ty).cloned().unwrap_or_default();
        let element = Expr { kind: ExprKind::Null, ty, span: reference.span, constant: None };
        self.emit(EventKind::Fence, reference.span);
        self.access(AccessKind::Atomic, address, stored, &element);
        self.ticket()
    }

    /// Runs the arguments of a function that may change them, and gives their values.
    pub(super) fn give_arguments(
        &mut self,
        arguments: impl IntoIterator<Item = &'a Expr>,
    ) -> Vec<TermId> {
        let mut values = Vec::new();
        for argument in arguments {
            let place = self.place(argument);
            let value = self.load(&place, argument);
            self.give_away(value);
            values.push(value);
            let mut whole = argument;
            while let ExprKind::Field(object, _) | ExprKind::Index(object, _) = &whole.kind {
                whole = object;
            }
            let may_change = whole.as_variable().is_some_and(|it| self.model[it].is_modified);
            let is_handle = argument.ty.pointee().is_some() || self.region_of(value).is_some();
            if may_change
                && !is_handle
                && self.model.language != Language::OpenCl
                && !matches!(place, Place::Memory(_))
            {
                let unknown = self.unknown();
                self.write(&place, unknown);
            }
        }
        values
    }

    /// A function that makes no thread wait.
    fn inert_call(&mut self, call: &'a Call, expr: &'a Expr) -> TermId {
        let first_event = self.trace.events.len();
        let object = self.give_arguments(&call.object);
        // A method may be what first gives its object a value.
        if let Some(region) =
            self.trace.events[first_event..].last().and_then(|it| Some(it.access()?.region))
        {
            self.trace[region].starts_as_garbage = false;
        }
        let takes_references = call.arguments.iter().any(|it| {
            it.as_variable().is_some_and(|it| self.model[it].is_modified) && !it.ty.is_arithmetic()
        });
        let mut values = if takes_references {
            self.give_arguments(&call.arguments)
        } else {
            self.values(&call.arguments)
        };
        self.lend(&values, call, expr.span);
        // An image or a texture is data. What takes only numbers may be a clock or a vote of lanes.
        values.extend(object);
        let is_place = |id: &TermId| matches!(self.as_symbol(*id), Some(Symbol::Slot(_)));
        let takes_handle = call.arguments.iter().any(|it| !it.ty.is_arithmetic());
        match !takes_handle || values.iter().any(is_place) || call.object.is_some() {
            true => self.unknown(),
            false => {
                let address = self.computed(call.short_name(), &values, &Type::SIZE);
                self.content(address, &expr.ty, false)
            }
        }
    }

    /// Whether a function that is called for its result, and given no local memory, has no barrier.
    /// In OpenCL C only a kernel can declare local memory. Elsewhere every thread would have to call it.
    pub(super) fn is_asked_for_value(&self, call: Span) -> bool {
        let trace = &self.trace;
        let is_called_by_some = || {
            let branches =
                trace.conditions(self.condition).filter(|it| it.test.cause == Cause::Branch);
            let cone = trace.terms.cone(branches.map(|it| it.test.passes));
            cone.iter()
                .any(|&it| matches!(self.as_symbol(it), Some(Symbol::Builtin(Builtin::Thread, _))))
        };
        call != self.discarded && (self.model.language == Language::OpenCl || is_called_by_some())
    }

    pub(super) fn unknown_call(
        &mut self,
        callee: Option<smol_str::SmolStr>,
        call: &'a Call,
        expr: &'a Expr,
    ) -> TermId {
        if self.is_on_host() {
            return self.host_call(call, expr);
        }
        let is_asked = self.is_asked_for_value(expr.span);
        let is_copied = |it: &&Expr| it.ty.is_arithmetic() && !call.may_change_arguments();
        let (copied, given): (Vec<_>, Vec<_>) =
            call.object.iter().chain(&call.arguments).partition(is_copied);
        for argument in copied {
            self.value(argument);
        }
        let first = self.trace.events.len();
        let values = self.give_arguments(given.iter().copied());
        // An element that is passed by reference may be there to be written.
        let is_by_reference =
            self.model.language != Language::OpenCl && call.may_change_arguments();
        for event in self.trace.events[first..].iter().filter(|_| is_by_reference) {
            if let Some(access) =
                event.access().filter(|_| given.iter().any(|it| it.span == event.span))
            {
                self.trace.regions[access.region.0 as usize].starts_as_garbage = false;
            }
        }
        // An object that the host hands to every thread is a view or an operator. It has no
        // local memory, and a barrier with none orders nothing that its caller could rely on.
        let object = match &call.callee {
            Callee::Indirect(object) => Some(&**object),
            _ => call.object.as_ref(),
        };
        let is_named = |it: &&Expr| matches!(it.kind, ExprKind::Variable(_) | ExprKind::Field(..));
        let is_hosts = object.filter(is_named).is_some_and(|object| {
            let place = self.place(object);
            let value = self.read(&place, &object.ty);
            // A parameter of a SYCL kernel is the thread's item, whatever its type is taken for.
            let is_item = self.model.language == Language::Sycl && matches!(self.as_symbol(value), Some(&Symbol::Input(id)) if matches!(self.trace[id].path, Some(Path { root: Root::Parameter(_), .. })));
            !is_item && object.ty.class().is_none_or(|it| it.scope.is_none()) && matches!(self.as_symbol(value), Some(Symbol::Input(_)))
        });
        let takes_group =
            call.arguments.iter().any(|it| it.ty.class().is_some_and(|it| it.scope.is_some()));
        let may_synchronise = !is_hosts && !is_asked
            || takes_group
            || values.iter().any(|&it| self.local_region_of(it).is_some());
        self.give_up(Obstacle::Call { callee, may_synchronise }, expr.span);
        self.unknown()
    }
}
