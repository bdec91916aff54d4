//! Calls of the libraries' functions.

use super::Tracer;
use super::classes::{is_atomic_reference, is_known_not_to_synchronise};
use super::memory::Place;
use crate::kernel::terms::{Term, TermId, Terms, WIDE};
use crate::kernel::trace::{AccessKind, EventKind, Sync};
use gpulint_base::Language;
use gpulint_library::ClassTraits;
use gpulint_model::{AddressSpace, Axis, BinaryOp, Call, Callee, Expr, Geometry, Intrinsic};
use gpulint_model::{Quantity, Scope, Span, TemplateArgument, Type};
use std::sync::Arc;

fn vector_lanes(name: &str, prefix: &str) -> Option<u8> {
    name.strip_prefix(prefix)?.parse().ok()
}

impl<'a> Tracer<'a> {
    /// The argument of a SYCL kernel over a plain range.
    pub(super) fn item_value(&mut self, ty: &Type, span: Span) -> TermId {
        match ty.as_library().and_then(|item| item.value_argument(0)) {
            Some(1) => self
                .geometry(Geometry { quantity: Quantity::GlobalId, axis: Axis::Number(0) }, span),
            _ => self.terms().fresh(Term::PerThread),
        }
    }

    /// An `atomic_ref`, a `multi_ptr` or a collective of CUB is followed as the address that it holds.
    pub(super) fn library_object(&mut self, arguments: &'a [Expr], expr: &'a Expr) -> TermId {
        match (expr.ty.library_name().unwrap_or_default(), arguments) {
            (_, [target])
                if is_atomic_reference(&expr.ty) || expr.ty.is_class(ClassTraits::COLLECTIVE) =>
            {
                let place = self.place(target);
                self.address_of(place, target)
            }
            (class, [only]) if class.ends_with("_ptr") || class == "sycl::id" => self.value(only),
            ("dim3", [_, _, _]) => self.aggregate(&["x", "y", "z"], arguments),
            _ => self.unfollowed(arguments, expr.span),
        }
    }

    pub(super) fn library_call(&mut self, call: &'a Call, expr: &'a Expr) -> TermId {
        let object = match &call.callee {
            Callee::Indirect(callee) => Some(self.value(callee)),
            _ => call.object.as_ref().map(|object| self.receiver(object)),
        };
        let name = call.short_name();
        if let Some(result) = self.known_call(name, object, call, expr) {
            return result;
        }
        if let Some(storage) = object.filter(|_| {
            call.object.as_ref().is_some_and(|it| it.ty.is_class(ClassTraits::COLLECTIVE))
        }) {
            return self.block_collective(storage, call, expr);
        }
        let Some(intrinsic) =
            call.intrinsic.filter(|it| !matches!(it, Intrinsic::Inert | Intrinsic::Fence))
        else {
            return self.unknown_call(object, call, expr);
        };
        let values: Vec<_> = call.arguments.iter().map(|argument| self.value(argument)).collect();
        match intrinsic {
            Intrinsic::Barrier { scope, fences_local, fences_global } => {
                let sync =
                    Sync { fences_local, fences_global, ..Sync::barrier(scope.min(Scope::Group)) };
                self.emit(EventKind::Sync(sync), expr.span);
                self.terms().derived(Terms::FALSE, Terms::FALSE)
            }
            Intrinsic::Collective { scope, is_uniform } => {
                let has_mask = self.model.language == Language::Cuda && name.ends_with("_sync");
                let mask = values.first().copied().filter(|_| has_mask);
                let partner = values.get(2).copied().filter(|_| name == "__shfl_xor_sync");
                let sync = Sync { is_barrier: false, mask, partner, ..Sync::barrier(scope) };
                self.collective(sync, is_uniform, &values, expr)
            }
            Intrinsic::Atomic(_) => {
                if let Some(address) = object.or(values.first().copied()) {
                    let may_replace = ["xch", "Exch", "store", "init", "operator", "clear"]
                        .iter()
                        .any(|it| name.contains(it));
                    let value = may_replace.then(|| self.data());
                    self.access(AccessKind::Atomic, address, value, expr);
                }
                // Adding nothing is how older code loads.
                let adds_nothing = ["Add", "_add", "Or", "_or"].iter().any(|it| name.contains(it))
                    && values.last() == Some(&Terms::FALSE);
                if name.contains("load") || adds_nothing {
                    self.data()
                } else {
                    self.terms().fresh(Term::PerThread)
                }
            }
            Intrinsic::Pure => self.pure(name, &values, expr),
            Intrinsic::Exit => {
                self.state.is_dead = true;
                Terms::FALSE
            }
            Intrinsic::Submit(_) | Intrinsic::Inert | Intrinsic::Fence => self.mystery(),
        }
    }

    /// The object of a library's method, which may be what first gives it a value.
    fn receiver(&mut self, object: &'a Expr) -> TermId {
        let first_event = self.trace.events.len();
        let value = self.value(object);
        let last = self.trace.events[first_event..].last().filter(|it| it.span == object.span);
        if let Some(region) = last.and_then(|it| Some(it.access()?.region)) {
            self.trace.regions[region.0 as usize].starts_as_garbage = false;
        }
        value
    }

    fn known_call(
        &mut self,
        name: &str,
        object: Option<TermId>,
        call: &'a Call,
        expr: &'a Expr,
    ) -> Option<TermId> {
        let mut geometry = |quantity, axis| self.geometry(Geometry { quantity, axis }, expr.span);
        let first = Axis::Number(0);
        let is_on_memory = object.is_some()
            && call
                .object
                .as_ref()
                .is_some_and(|it| it.ty.pointee().is_some() || it.ty.as_library().is_some());
        Some(match (name, &call.arguments[..]) {
            ("get_sub_group_local_id", []) => geometry(Quantity::Lane, first),
            ("get_sub_group_id", []) => geometry(Quantity::SubGroupId, first),
            ("get_sub_group_size" | "get_max_sub_group_size", []) => {
                geometry(Quantity::SubGroupSize, first)
            }
            ("get_local_linear_id", []) if object.is_none() => {
                geometry(Quantity::LocalId, Axis::Linear)
            }
            ("get_global_linear_id", []) if object.is_none() => {
                geometry(Quantity::GlobalId, Axis::Linear)
            }
            ("get_num_sub_groups", []) => {
                let (threads, width) = (
                    geometry(Quantity::GroupSize, Axis::Linear),
                    geometry(Quantity::SubGroupSize, first),
                );
                self.terms().binary(BinaryOp::Div, WIDE, threads, width)
            }
            ("leader" | "thread_rank" | "meta_group_rank", []) => {
                return self.rank_in_group(name, call, expr);
            }
            (
                "get_pointer" | "get_multi_ptr" | "get" | "get_raw" | "get_decorated" | "data",
                [],
            ) if is_on_memory => object?,
            ("group_local_memory_for_overwrite" | "group_local_memory", _) => {
                let TemplateArgument::Type(ty) = call.template_arguments.first()? else {
                    return None;
                };
                let address =
                    self.new_region(&name.into(), call.name_span, AddressSpace::Local, ty);
                self.trace.regions.last_mut()?.starts_as_garbage &= name.ends_with("overwrite");
                address
            }
            (_, [offset, pointer]) if let Some(lanes) = vector_lanes(name, "vload") => {
                self.vector_access(AccessKind::Read, [offset, pointer], lanes, expr);
                self.data()
            }
            (_, [value, offset, pointer]) if let Some(lanes) = vector_lanes(name, "vstore") => {
                self.value(value);
                self.vector_access(AccessKind::Write, [offset, pointer], lanes, expr);
                Terms::FALSE
            }
            ("load_matrix_sync" | "store_matrix_sync" | "mma_sync", _) => {
                self.matrix_operation(name, call, expr)
            }
            ("swap", [left, right]) => {
                let [left, right] = [left, right].map(|side| (self.place(side), side));
                let [first, second] = [&left, &right].map(|(place, side)| self.load(place, side));
                self.store(&left.0, second, left.1);
                self.store(&right.0, first, right.1);
                Terms::FALSE
            }
            ("__cvta_generic_to_shared", [pointer]) => self.value(pointer),
            ("__ldg", [pointer]) => {
                let address = self.value(pointer);
                self.load(&Place::Memory(address), expr)
            }
            (_, [_, _, ..]) if name.starts_with("make_") && matches!(expr.ty, Type::Vector(..)) => {
                self.aggregate(&["x", "y", "z", "w"], &call.arguments)
            }
            _ => return None,
        })
    }

    /// OpenCL's `vloadN` and `vstoreN`.
    fn vector_access(
        &mut self,
        kind: AccessKind,
        [offset, pointer]: [&'a Expr; 2],
        lanes: u8,
        call: &Expr,
    ) {
        let (count, base) = (self.value(offset), self.value(pointer));
        let ty = Type::Array(
            Arc::new(pointer.ty.pointee().cloned().unwrap_or_default()),
            Some(lanes.into()),
        );
        let address = self.advanced(BinaryOp::Add, base, count, &ty);
        self.move_data(kind, address, self.bytes_of(&ty), call.span);
    }

    fn rank_in_group(&mut self, method: &str, call: &Call, expr: &Expr) -> Option<TermId> {
        let class = call.object.as_ref()?.ty.as_library()?;
        let (op, quantity, operand) = match (class.name.as_str(), method) {
            ("sycl::group", "leader") => (BinaryOp::Eq, Quantity::LocalId, 0),
            ("sycl::sub_group", "leader") => (BinaryOp::Eq, Quantity::Lane, 0),
            ("cooperative_groups::thread_block_tile", "thread_rank") => {
                (BinaryOp::Rem, Quantity::LocalId, class.value_argument(0)?)
            }
            ("cooperative_groups::thread_block_tile", "meta_group_rank") => {
                (BinaryOp::Div, Quantity::LocalId, class.value_argument(0)?)
            }
            _ => return None,
        };
        let rank = self.geometry(Geometry { quantity, axis: Axis::Linear }, expr.span);
        let operand = self.terms().constant(operand as i64);
        Some(self.terms().binary(op, WIDE, rank, operand))
    }

    fn pure(&mut self, name: &str, values: &[TermId], expr: &Expr) -> TermId {
        let is_followed = !matches!(expr.ty, Type::Float(_) | Type::Vector(..));
        let int = expr.ty.as_int().unwrap_or(WIDE);
        let terms = self.terms();
        let pick = |terms: &mut Terms, op, left, right| {
            let is_left = terms.binary(op, int, left, right);
            terms.select(is_left, left, right)
        };
        match (name, values) {
            ("min", &[left, right]) if is_followed => pick(terms, BinaryOp::Lt, left, right),
            ("max", &[left, right]) if is_followed => pick(terms, BinaryOp::Gt, left, right),
            ("clamp", &[value, low, high]) if is_followed => {
                let raised = pick(terms, BinaryOp::Gt, value, low);
                pick(terms, BinaryOp::Lt, raised, high)
            }
            ("mul24" | "__mul24" | "__umul24", &[left, right]) if is_followed => {
                terms.binary(BinaryOp::Mul, int, left, right)
            }
            ("mad24", &[left, right, addend]) if is_followed => {
                let product = terms.binary(BinaryOp::Mul, int, left, right);
                terms.binary(BinaryOp::Add, int, product, addend)
            }
            ("__builtin_expect", &[value, _]) => value,
            _ => values.iter().fold(Terms::FALSE, |so_far, &value| terms.derived(so_far, value)),
        }
    }

    /// Runs the arguments of a function that may change them. Gives whether one is local memory.
    pub(super) fn give_arguments(&mut self, call: &'a Call, span: Span) -> bool {
        let may_take_references = self.model.language != Language::OpenCl;
        let mut is_given_local_memory = false;
        for argument in &call.arguments {
            let place = self.place(argument);
            let value = self.load(&place, argument);
            is_given_local_memory |= self.leads_to_local_memory(value);
            self.escape(value, span);
            let is_modified =
                argument.as_variable().is_some_and(|variable| self.model[variable].is_modified);
            if may_take_references
                && is_modified
                && matches!(place, Place::Slot(_))
                && argument.ty.pointee().is_none()
            {
                let unknown = self.mystery();
                self.store(&place, unknown, argument);
            }
        }
        is_given_local_memory
    }

    fn unknown_call(&mut self, object: Option<TermId>, call: &'a Call, expr: &'a Expr) -> TermId {
        let is_harmless = is_known_not_to_synchronise(call);
        let is_given_local_memory = self.give_arguments(call, expr.span);
        object.into_iter().for_each(|object| self.escape(object, expr.span));
        // The vector loads only move data.
        let moves_data = call
            .library_name()
            .is_some_and(|it| it.starts_with("vload") || it.starts_with("vstore"));
        if !moves_data && (!is_harmless || is_given_local_memory) {
            self.emit(EventKind::Opaque, expr.span);
        }
        let reads_data = call.library_name().is_some_and(|name| {
            ["vload", "read_image", "tex"].iter().any(|it| name.starts_with(it))
        });
        if reads_data { self.data() } else { self.mystery() }
    }
}
