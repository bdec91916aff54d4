//! A thread's place in the grid, and the types that hold a place or a size.

use super::Executor;
use super::expressions::Typed;
use super::records::{LANES, Part};
use crate::symbols::{Builtin, Symbol};
use crate::trace::EventKind;
use gpulint_model::{Axis, BinaryOp, Expr, Geometry, Quantity, Span, Type};
use gpulint_symbolic::{FALSE, Op, TRUE, TermId};

/// How many dimensions one of SYCL's ids, items or ranges has, where that is known.
pub fn dimensions(ty: &Type) -> Option<usize> {
    let class = ty
        .as_library()
        .filter(|it| matches!(&*it.name, "sycl::id" | "sycl::item" | "sycl::range"))?;
    let count = if class.arguments.is_empty() { 1 } else { class.value_argument(0)? };
    usize::try_from(count).ok().filter(|count| (1..=3).contains(count))
}

impl<'a> Executor<'a> {
    pub(super) fn geometry(&mut self, geometry: Geometry, span: Span) -> TermId {
        if self.is_on_host() {
            return self.unknown();
        }
        if !self.trace.asked.contains(&geometry) {
            self.trace.asked.push(geometry);
        }
        let value = match geometry.axis {
            Axis::Number(axis) => self.along(geometry.quantity, axis),
            Axis::Linear => self.flattened(geometry.quantity),
            // The whole of `threadIdx`, or of an id.
            Axis::Unknown => {
                let axes = [0, 1, 2].map(|axis| self.along(geometry.quantity, axis));
                self.record(LANES.into_iter().zip(axes))
            }
        };
        self.trace.indices.entry(value).or_insert(span);
        value
    }

    /// An index that decides nothing says nothing of the launches that the kernel is meant for.
    pub(super) fn drop_unused_indices(&mut self) {
        let trace = &self.trace;
        let roots = trace
            .events()
            .flat_map(|(id, it)| trace.control_of(id).chain(it.access().and_then(|it| it.value)));
        let cone = trace.cone(roots);
        let is_used = |it: &Geometry| {
            let index = match (it.quantity, it.axis) {
                (Quantity::LocalId, Axis::Number(axis)) => Symbol::Builtin(Builtin::Thread, axis),
                (Quantity::GroupId | Quantity::GlobalId, Axis::Number(axis)) => {
                    Symbol::Builtin(Builtin::Group, axis)
                }
                _ => return true,
            };
            trace.terms.find(index).is_some_and(|id| cone.binary_search(&id).is_ok())
        };
        // What is not followed may use any.
        if trace.events.iter().any(|it| matches!(it.kind, EventKind::Obstacle(_))) {
            return;
        }
        // A barrier needs the threads that it waits for, but no other groups.
        let has_barrier = trace.events.iter().any(|it| matches!(it.kind, EventKind::Sync(_)));
        let kept = |&asked: &Geometry| match asked.quantity {
            _ if is_used(&asked) => Some(asked),
            Quantity::GroupId => None,
            _ => has_barrier.then_some(Geometry { quantity: Quantity::LocalId, ..asked }),
        };
        self.trace.asked = trace.asked.iter().filter_map(kept).collect();
    }

    fn along(&mut self, quantity: Quantity, axis: u8) -> TermId {
        let mut builtin = |builtin| self.symbol(Symbol::Builtin(builtin, axis));
        match quantity {
            Quantity::LocalId => builtin(Builtin::Thread),
            Quantity::GroupId => builtin(Builtin::Group),
            Quantity::GroupSize => builtin(Builtin::GroupSize),
            Quantity::GroupCount => builtin(Builtin::GroupCount),
            Quantity::GlobalSize => builtin(Builtin::GlobalSize),
            Quantity::GlobalId => {
                let [group, size, thread] =
                    [Builtin::Group, Builtin::GroupSize, Builtin::Thread].map(builtin);
                let first = self.terms().wide(Op::Mul, group, size);
                self.terms().wide(Op::Add, first, thread)
            }
            Quantity::Lane | Quantity::SubGroupId | Quantity::SubGroupSize => {
                self.flattened(quantity)
            }
        }
    }

    fn flattened(&mut self, quantity: Quantity) -> TermId {
        let size = match quantity {
            Quantity::LocalId => Quantity::GroupSize,
            Quantity::GroupId => Quantity::GroupCount,
            Quantity::GlobalId => Quantity::GlobalSize,
            Quantity::SubGroupSize => {
                return self.symbol(Symbol::Builtin(Builtin::SubGroupSize, 0));
            }
            Quantity::Lane | Quantity::SubGroupId => {
                let [rank, width] =
                    [Quantity::LocalId, Quantity::SubGroupSize].map(|it| self.flattened(it));
                return self.terms().wide(
                    if quantity == Quantity::Lane { Op::Rem } else { Op::Div },
                    rank,
                    width,
                );
            }
            Quantity::GroupSize | Quantity::GroupCount | Quantity::GlobalSize => {
                let sizes = [0, 1, 2].map(|axis| self.along(quantity, axis));
                return self.product(&sizes);
            }
        };
        (0..3).rev().fold(FALSE, |outer, axis| {
            let [own, size] = [quantity, size].map(|it| self.along(it, axis));
            let first = self.terms().wide(Op::Mul, outer, size);
            self.terms().wide(Op::Add, first, own)
        })
    }

    pub(super) fn product(&mut self, factors: &[TermId]) -> TermId {
        factors.iter().fold(TRUE, |product, &factor| self.terms().wide(Op::Mul, product, factor))
    }

    /// The argument of a SYCL kernel over a plain range.
    pub(super) fn item_value(&mut self, ty: &Type, is_item: bool, span: Span) -> Option<TermId> {
        if is_item && ty.as_int().is_some() {
            let id = self
                .geometry(Geometry { quantity: Quantity::GlobalId, axis: Axis::Number(0) }, span);
            return Some(self.converted(id, &Type::SIZE, ty));
        }
        let is_item = matches!(ty.library_name(), Some("sycl::id" | "sycl::item"));
        (is_item && !self.is_on_host()).then_some(())?;
        // Whatever its dimensions, it differs between threads as no argument does.
        let Some(count) = dimensions(ty) else { return Some(self.unknown()) };
        let ids = (0..count as u8)
            .map(|axis| Geometry { quantity: Quantity::GlobalId, axis: Axis::Number(axis) });
        let axes: Vec<_> = ids.map(|id| self.geometry(id, span)).collect();
        Some(self.extent(&axes, ty))
    }

    /// A `dim3`, a range or an id from its axes, the fastest first. One of SYCL's with one
    /// dimension converts to a number, and is kept as that.
    pub(super) fn extent(&mut self, axes: &[TermId], ty: &Type) -> TermId {
        if let (Some(1), &[only]) = (dimensions(ty), axes) {
            return only;
        }
        let padded = axes.iter().copied().chain([TRUE; 3]);
        self.record(LANES[..3].iter().copied().zip(padded))
    }

    pub(super) fn extent_from_number(&mut self, value: TermId, from: &Type, to: &Type) -> TermId {
        match to.library_name() {
            Some("dim3" | "cl::NDRange")
                if from.as_int().is_some() || self.as_symbol(value).is_none() =>
            {
                self.extent(&[value], to)
            }
            _ => value,
        }
    }

    /// The three axes of a number, a `dim3` or a range.
    pub(super) fn axes(&mut self, value: TermId, ty: &Type) -> [TermId; 3] {
        let is_record = matches!(self.as_symbol(value), Some(Symbol::With { .. }));
        let count = match dimensions(ty) {
            Some(1) => return [value, TRUE, TRUE],
            None if ty.as_library().is_none() && !is_record => {
                return [self.converted(value, ty, &Type::SIZE), TRUE, TRUE];
            }
            count => count.unwrap_or(3),
        };
        [0, 1, 2].map(|axis| match axis < count {
            true => self.field(value, &Part::new(LANES[axis], Type::UINT)),
            false => TRUE,
        })
    }

    /// `id[dimension]`, where SYCL's last dimension is the fastest.
    pub(super) fn range_coordinate(
        &mut self,
        object: &'a Expr,
        dimension: &Expr,
    ) -> Option<TermId> {
        let axis =
            dimensions(&object.ty)?.checked_sub(usize::try_from(dimension.constant?).ok()? + 1)?;
        // An assignment to one coordinate has to reach the variable.
        object.as_variable().is_none_or(|it| !self.model[it].is_modified).then_some(())?;
        let value = self.value(object);
        Some(self.axes(value, &object.ty)[axis])
    }

    /// An index as a number of elements. An id of several dimensions has no known row length.
    pub(super) fn linear_index(&mut self, value: TermId, ty: &Type, base: TermId) -> TermId {
        match dimensions(ty) {
            Some(2..) => {
                self.assume_layout(base);
                let axes = self.axes(value, ty);
                let count = dimensions(ty).unwrap_or(3);
                axes[..count].iter().rev().fold(FALSE, |outer, &own| {
                    let first =
                        self.terms().wide_by(Op::Mul, outer, super::layout::ASSUMED_LENGTH as i64);
                    self.terms().wide(Op::Add, first, own)
                })
            }
            _ => value,
        }
    }

    /// SYCL's operators work on ranges and ids axis by axis.
    pub(super) fn range_arithmetic(
        &mut self,
        op: BinaryOp,
        left: Typed,
        right: Typed,
    ) -> Option<TermId> {
        let (count, ty) = [left.1, right.1]
            .into_iter()
            .find_map(|ty| Some((dimensions(ty).filter(|&it| it > 1)?, ty)))?;
        if !matches!(
            op,
            BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul | BinaryOp::Div | BinaryOp::Rem
        ) {
            return Some(self.computed("ranges", &[left.0, right.0], &Type::Bool));
        }
        let [left, right] = [left, right].map(|Typed(value, ty)| match dimensions(ty) {
            Some(_) => self.axes(value, ty),
            None => [value; 3],
        });
        let typed = |value| Typed(value, &Type::SIZE);
        let each = (0..count)
            .map(|it| self.arithmetic(op, typed(left[it]), typed(right[it]), Span::default()));
        let axes: Vec<_> = each.collect();
        Some(self.extent(&axes, ty))
    }
}
