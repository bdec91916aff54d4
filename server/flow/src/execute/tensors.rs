//! PyTorch's tensors on the host: their sizes, and the memory behind them.

use super::operations::{self, Operation};
use super::records::Part;
use super::{Executor, layout};
use crate::symbols::{Origin, Path, Symbol};
use crate::trace::InputId;
use gpulint_library::torch::TensorOperation;
use gpulint_model::{Call, Expr, ExprKind, IntType, TemplateArgument, Type};
use gpulint_symbolic::{FALSE, Op, TRUE, Term, TermId};
use smol_str::format_smolstr;

/// The fields that `numel()` reads, and that tells a tensor from another of the same shape.
const COUNT: &str = "numel()";
const IDENTITY: &str = "tensor()";
const RANK: &str = "dim()";
const MEMORY: &str = "data()";
/// It marks a tensor's value as the list of its sizes.
const SIZES: &str = "sizes()";
/// More dimensions than real tensors have.
const MOST_DIMENSIONS: usize = 8;

const SIZE: Type = Type::Int(IntType::new(64, true));

impl<'a> Executor<'a> {
    pub(super) fn tensor_call(&mut self, call: &'a Call, expr: &'a Expr) -> Option<TermId> {
        let first = call.object.as_ref().or(call.arguments.first())?;
        let shaped = match call.tensor_operation()? {
            TensorOperation::Pointer => return self.tensor_memory(first, expr),
            TensorOperation::Shape => {
                let tensor = self.value(first);
                return Some(self.with(tensor, SIZES, TRUE));
            }
            TensorOperation::FitsInt => return self.fits_int(first),
            TensorOperation::Query if matches!(call.short_name(), "dim" | "ndimension") => {
                return Some(self.rank(first));
            }
            TensorOperation::Query if call.short_name() == "numel" && call.object.is_some() => {
                let tensor = self.value(first);
                return self.set_field(tensor, COUNT).or_else(|| self.count_by_rank(tensor));
            }
            TensorOperation::Accessor => return Some(self.tensor_accessor(call, first, expr)),
            TensorOperation::Contiguous | TensorOperation::CreatesLike { .. } => self.value(first),
            TensorOperation::Creates { .. } => self.shaped(call.arguments.first()?)?,
            _ => return None,
        };
        let identity = self.unknown();
        if call.tensor_operation() != Some(TensorOperation::Contiguous) {
            self.host.as_mut()?.tensors.insert(identity, expr.span);
        }
        Some(self.with(shaped, IDENTITY, identity))
    }

    /// Only one dimension gives an extent: the rows of more are given an assumed length.
    fn tensor_accessor(&mut self, call: &'a Call, object: &'a Expr, expr: &'a Expr) -> TermId {
        let tensor = self.value(object);
        let (rank, element) = match &call.template_arguments[..] {
            [TemplateArgument::Type(element), TemplateArgument::Value(rank), ..] => {
                (*rank, Some(element))
            }
            _ => (0, None),
        };
        let sizes: Vec<_> = (0..rank.min(MOST_DIMENSIONS as i128))
            .map(|it| (format_smolstr!("size({it})"), self.dimension(tensor, it)))
            .collect();
        let made_at = self
            .set_field(tensor, IDENTITY)
            .and_then(|it| self.host.as_ref()?.tensors.get(&it).copied());
        let memory = match (&sizes[..], made_at) {
            ([(_, count)], Some(span)) => {
                let bytes = self.bytes_for(*count, element);
                self.allocate(bytes, span)
            }
            _ => self.computed(MEMORY, &[tensor], &expr.ty),
        };
        self.record(
            sizes.iter().map(|(name, size)| (name.as_str(), *size)).chain([(MEMORY, memory)]),
        )
    }

    /// It is free where the tensor comes from a caller that is out of sight.
    fn dimension(&mut self, tensor: TermId, index: i128) -> TermId {
        let first_new = self.trace.inputs.len();
        let size = self.field(tensor, &Part::new(format_smolstr!("size({index})"), SIZE));
        let new =
            self.trace.inputs[first_new..].iter_mut().filter(|it| it.origin == Origin::Caller);
        new.for_each(|it| it.origin = if index == 0 { Origin::Rows } else { Origin::Tensor });
        size
    }

    /// `sizes[index]`, where `list` is what `tensor.sizes()` gave.
    pub(super) fn listed_dimension(&mut self, list: TermId, index: &Expr) -> Option<TermId> {
        let tensor = self.tensor_of_sizes(list)?;
        Some(self.dimension(tensor, index.constant?))
    }

    fn tensor_of_sizes(&self, list: TermId) -> Option<TermId> {
        match self.as_symbol(list)? {
            Symbol::With { whole, field, .. } if field == SIZES => Some(*whole),
            _ => None,
        }
    }

    /// The input that a tensor, or the one that it is shaped like, comes from.
    fn given_tensor(&self, tensor: TermId) -> Option<InputId> {
        match self.as_symbol(self.layers(tensor).last()?)? {
            &Symbol::Input(id) if self.trace[id].origin == Origin::Caller => Some(id),
            _ => None,
        }
    }

    /// What a loop's `count *= tensor.size(i)` multiplies by in all, where `factor` has that form.
    pub(super) fn product_of_dimensions(&mut self, factor: &'a Expr, name: &str) -> Option<TermId> {
        let (tensor, index) = match &factor.without_casts().kind {
            ExprKind::Index(list, index) => {
                let list = self.value(list);
                (self.tensor_of_sizes(list)?, &**index)
            }
            ExprKind::Call(call) if operations::operation(call) == Some(Operation::Size) => (
                self.value(call.object.as_ref().filter(|it| operations::is_tensor(&it.ty))?),
                call.arguments.first()?,
            ),
            _ => return None,
        };
        let whole = self.given_tensor(tensor).filter(|_| index.constant.is_none());
        whole?;
        // Its number of elements is then no longer free.
        self.dimension(tensor, 0);
        let origin = if self.value(index) == FALSE { Origin::Rows } else { Origin::Tensor };
        let product = self.outer_value(&SIZE, name, factor.span, None, origin);
        self.trace.inputs.last_mut()?.whole = whole;
        Some(product)
    }

    /// The count is bounded exactly. The dimensions are tied to it in a way that is not followed.
    fn fits_int(&mut self, object: &'a Expr) -> Option<TermId> {
        let tensor = self.value(object);
        let given = self.given_tensor(tensor)?;
        self.host.as_mut()?.bounded_tensors.push(given);
        let first_new = self.trace.inputs.len();
        let count = self.field(tensor, &Part::new(COUNT, SIZE));
        self.trace.inputs[first_new..].iter_mut().for_each(|it| it.origin = Origin::Elements);
        Some(self.terms().wide_by(Op::Le, count, i32::MAX.into()))
    }

    /// The given tensors whose count is compared with a limit, which then holds for each dimension too.
    pub(super) fn tensors_with_limit(&self) -> Vec<InputId> {
        let terms = &self.trace.terms;
        let counted =
            |count: TermId, limit: TermId| match *terms.as_symbol(terms.without_wraps(count))? {
                Symbol::Input(id) if self.trace[id].origin == Origin::Elements => self.trace[id]
                    .whole
                    .filter(|_| terms.as_constant(limit).is_some_and(|it| it > 1)),
                _ => None,
            };
        let limited = terms.iter().filter_map(|(_, term)| match *term {
            Term::Binary(Op::Lt | Op::Le, _, left, right) => {
                counted(left, right).or(counted(right, left))
            }
            _ => None,
        });
        limited.collect()
    }

    /// `accessor[position]` in a kernel, where three dimensions or more are left. Their true
    /// lengths do not fit an address, so each step is a distance that no nearby indices add up to.
    pub(super) fn accessor_slice(
        &mut self,
        memory: TermId,
        position: TermId,
        rank: i128,
    ) -> TermId {
        const GOLDEN: u64 = 0x9e37_79b9_7f4a_7c15;
        let step = (GOLDEN.wrapping_pow(rank as u32) >> 26) as i64 & !15;
        self.assume_layout(memory);
        let distance = self.terms().wide_by(Op::Mul, position, step);
        let offset = self.terms().wide_by(Op::Rem, distance, crate::limits::ACCESSOR_SPAN);
        self.terms().wide(Op::Add, memory, offset)
    }

    /// A kernel knows an accessor as its memory, with the sizes as fields beside that.
    pub(super) fn list_accessor(
        &mut self,
        path: Path,
        accessor: TermId,
        ty: &Type,
        listed: &mut Vec<(Path, TermId)>,
    ) {
        let rank = ty.as_library().and_then(|it| it.value_argument(1)).unwrap_or(0);
        for name in (0..rank.min(MOST_DIMENSIONS as i128)).map(|it| format_smolstr!("size({it})")) {
            listed.extend(self.set_field(accessor, &name).map(|size| (path.field(&name), size)));
        }
        listed.extend(self.set_field(accessor, MEMORY).map(|memory| (path, memory)));
    }

    /// `accessor.size(dimension)` in a kernel.
    pub(super) fn accessor_size(&mut self, object: &'a Expr, dimension: &Expr) -> Option<TermId> {
        let name = format_smolstr!(
            "size({})",
            dimension.constant.filter(|_| layout::is_tensor_accessor(&object.ty))?
        );
        let memory = self.value(object);
        let region = self.region_of(memory)?;
        Some(self.named(Some(memory), &name, |this| {
            let region = &this.trace[region];
            let (shown, path) =
                (format!("{}.{name}", region.name), region.path.as_ref().map(|it| it.field(&name)));
            this.outer_value(&SIZE, &shown, object.span, path, Origin::Caller)
        }))
    }

    /// A value with the sizes in `{rows, columns}` or `other.sizes()`.
    fn shaped(&mut self, shape: &'a Expr) -> Option<TermId> {
        let sizes = match &shape.kind {
            ExprKind::Construct { arguments, .. } if shape.ty == Type::Unknown => &arguments[..],
            ExprKind::Call(call) if call.tensor_operation() == Some(TensorOperation::Shape) => {
                return Some(self.value(call.object.as_ref()?));
            }
            _ => std::slice::from_ref(shape),
        };
        sizes.iter().all(|it| it.ty.as_int().is_some()).then_some(())?;
        let sizes: Vec<_> = sizes.iter().map(|it| self.argument(it, &SIZE)).collect();
        // Such a tensor is made for some call to resize, which an `out` argument allows.
        let count = Some(self.product(&sizes)).filter(|&it| it != FALSE)?;
        let names: Vec<_> = (0..sizes.len()).map(|it| format_smolstr!("size({it})")).collect();
        Some(self.record(names.iter().map(|it| it.as_str()).zip(sizes).chain([(COUNT, count)])))
    }

    /// `data_ptr<T>()` throws unless the elements are `T`, so their number gives the extent.
    fn tensor_memory(&mut self, object: &'a Expr, expr: &'a Expr) -> Option<TermId> {
        let element = expr.ty.pointee().filter(|it| self.model.size_of(it).is_some())?;
        let tensor = self.value(object);
        let identity = self.set_field(tensor, IDENTITY);
        let count = self.set_field(tensor, COUNT).or_else(|| self.count_alone(tensor));
        let count = count.or_else(|| self.count_by_rank(tensor))?;
        let span = identity
            .and_then(|it| self.host.as_ref()?.tensors.get(&it).copied())
            .unwrap_or(expr.span);
        let name = format_smolstr!("data_ptr<{}>", self.model.type_name(element));
        Some(self.named(Some(identity.unwrap_or(tensor)), &name, |this| {
            let bytes = this.bytes_for(count, Some(element));
            this.allocate(bytes, span)
        }))
    }

    /// The value and those that it was made from by setting a field.
    fn layers(&self, value: TermId) -> impl Iterator<Item = TermId> {
        std::iter::successors(Some(value), |&it| match self.as_symbol(it)? {
            Symbol::With { whole, .. } => Some(*whole),
            _ => None,
        })
    }

    pub(super) fn set_field(&mut self, value: TermId, name: &str) -> Option<TermId> {
        let is_set =
            |it| matches!(self.as_symbol(it), Some(Symbol::With { field, .. }) if field == name);
        let is_set = self.layers(value).any(is_set);
        is_set.then(|| self.field(value, &Part::new(name, SIZE)))
    }

    /// `tensor.dim()`
    pub(super) fn rank(&mut self, object: &'a Expr) -> TermId {
        let tensor = self.value(object);
        self.field(tensor, &Part::new(RANK, SIZE))
    }

    /// Of a tensor from elsewhere whose number of dimensions is asserted, and whose sizes have been
    /// read under no other name.
    pub(super) fn count_by_rank(&mut self, tensor: TermId) -> Option<TermId> {
        let given = self.layers(tensor).last();
        let read = |name: &str| self.named_values.get(&(given, name.into())).copied();
        let mut from_end = (1..=MOST_DIMENSIONS).map(|it| format!("size(-{it})"));
        let rank = read(RANK)
            .filter(|_| read(COUNT).is_none() && from_end.all(|it| read(&it).is_none()))?;
        let condition = self.current_condition();
        let known = self.trace.guard(condition);
        let asserted = self.trace.terms.conjuncts(known).into_iter().find_map(|id| {
            let terms = &self.trace.terms;
            match terms[id] {
                Term::Binary(Op::Eq, _, left, right) if left == rank => terms.as_constant(right),
                Term::Binary(Op::Eq, _, left, right) if right == rank => terms.as_constant(left),
                _ => None,
            }
        });
        let rank = asserted.filter(|it| (1..=MOST_DIMENSIONS as i64).contains(it))?;
        let sizes: Vec<_> = (0..rank).map(|it| self.dimension(tensor, it.into())).collect();
        Some(self.product(&sizes))
    }

    /// Of a tensor from elsewhere, whose dimensions would be tied to it in a way that is not known.
    fn count_alone(&self, tensor: TermId) -> Option<TermId> {
        let given = self.layers(tensor).last();
        let read = |name: &str| self.named_values.get(&(given, name.into())).copied();
        let dimensions = -(MOST_DIMENSIONS as i64)..MOST_DIMENSIONS as i64;
        let is_measured = dimensions.into_iter().any(|it| read(&format!("size({it})")).is_some());
        read(COUNT).filter(|_| !is_measured)
    }
}
