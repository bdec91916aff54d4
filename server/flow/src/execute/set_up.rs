//! The state of an object that no caller in sight has made: what its constructor or its one
//! set-up method leaves in the fields that nothing else changes.

use super::launches::HostRun;
use super::records::Part;
use super::{Executor, Program, Summaries};
use crate::symbols::{InputKind, Origin, Symbol};
use gpulint_library::Host;
use gpulint_model::{
    Call, Expr, ExprKind, Field, Function, FunctionId, Model, RecordId, Type, UnaryOp,
};
use gpulint_symbolic::TermId;
use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;

/// The functions that may change each field. One that only clears a pointer does not count.
pub struct Writers(FxHashMap<(RecordId, SmolStr), FxHashSet<FunctionId>>);

pub struct SetUp<'a> {
    method: FunctionId,
    /// The fields that keep what it leaves in them.
    kept: Vec<&'a Field>,
}

impl Writers {
    fn new(model: &Model) -> Self {
        let mut writers = FxHashMap::<_, FxHashSet<_>>::default();
        for (id, _) in model.functions().filter(|(_, it)| !it.is_destructor()) {
            for mut target in targets(model, id) {
                // A write to a part is one to the whole, but not one through a pointer.
                while let ExprKind::Field(whole, _) | ExprKind::Index(whole, _) = &target.kind
                    && !matches!(whole.ty, Type::Pointer(..))
                {
                    if let (ExprKind::Field(_, name), &Type::Record(of)) = (&target.kind, &whole.ty)
                    {
                        writers.entry((of, name.clone())).or_default().insert(id);
                    }
                    target = whole;
                }
            }
        }
        Self(writers)
    }

    fn of(&self, record: RecordId, field: &SmolStr) -> impl Iterator<Item = FunctionId> {
        self.0.get(&(record, field.clone())).into_iter().flatten().copied()
    }
}

/// What a function assigns, or gives to code that may.
fn targets(model: &Model, function: FunctionId) -> Vec<&Expr> {
    let (mut targets, mut only_read) = (Vec::new(), FxHashSet::default());
    model.each_expr(function, |expr| match &expr.kind {
        ExprKind::Assign(_, target, source) => {
            targets.extend((!source.is_null() || target.ty.is_arithmetic()).then_some(&**target))
        }
        ExprKind::Unary(UnaryOp::Deref | UnaryOp::Not | UnaryOp::Negate, _) => {}
        ExprKind::Unary(_, target) if !only_read.contains(&expr.span) => targets.push(target),
        ExprKind::Call(call) if call.host_effect() == Some(Host::SetsArgument) => {
            only_read.extend(call.arguments.iter().map(|it| it.without_casts().span))
        }
        ExprKind::Call(call) => targets.extend(lent(model, call)),
        _ => {}
    });
    targets
}

fn lent<'a>(model: &'a Model, call: &'a Call) -> impl Iterator<Item = &'a Expr> {
    let is_lent = move |index: usize| match call.function() {
        Some(callee) => model[callee]
            .parameters
            .get(index)
            .is_some_and(|&it| matches!(model[it].ty, Type::Reference(_)) && !model[it].is_const),
        None => call.may_change_arguments(),
    };
    let only_looks = match call.function() {
        Some(callee) => !may_act(model, callee),
        None => !call.object.as_ref().is_some_and(|it| may_resize(call, &it.ty)),
    };
    let arguments = call.arguments.iter().enumerate().filter(move |it| is_lent(it.0));
    arguments.map(|it| it.1).chain(call.object.as_ref().filter(|_| !only_looks))
}

/// Whether a method does more than return what it holds.
fn may_act(model: &Model, method: FunctionId) -> bool {
    let mut acts = model[method].body.is_none();
    model.each_expr(method, |it| {
        acts |= matches!(
            it.kind,
            ExprKind::Assign(..) | ExprKind::Call(_) | ExprKind::Unary(UnaryOp::AddressOf, _)
        )
    });
    acts
}

fn may_resize(call: &Call, object: &Type) -> bool {
    let is_container = object
        .library_name()
        .is_some_and(|it| it.starts_with("std::") || it.starts_with("thrust::"));
    is_container
        && !matches!(call.short_name(), "data" | "get" | "size" | "begin" | "end" | "empty")
}

fn is_constructor(model: &Model, function: &Function) -> bool {
    function.record.is_some_and(|it| model[it].name == function.name)
}

impl<'a> Program<'a> {
    /// `None` where a class has no single way to get its memory, or `root` is a part of that.
    pub(super) fn set_up_for(&self, root: FunctionId) -> Option<SetUp<'a>> {
        let model = self.model;
        let record = model[root].record.filter(|_| model[root].this.is_some())?;
        (!is_constructor(model, &model[root]) && !model[root].is_destructor()).then_some(())?;
        let writers = self.writers.get_or_init(|| Writers::new(model));
        let holders =
            model[record].fields.iter().filter(|it| !it.ty.without_arrays().is_arithmetic());
        let is_allocator = |&it: &FunctionId| {
            model[it].record == Some(record)
                && (self.summaries[it].reaches_device || is_constructor(model, &model[it]))
        };
        let allocators = holders.flat_map(|it| writers.of(record, &it.name)).filter(is_allocator);
        let (constructors, methods): (FxHashSet<_>, FxHashSet<_>) = allocators
            .map(|it| outermost(model, &self.summaries, it))
            .partition(|&it| is_constructor(model, &model[it]));
        let candidates = if methods.is_empty() { constructors } else { methods };
        let method = *candidates.iter().next().filter(|_| candidates.len() == 1)?;
        let run = model.reached_from([method]);
        (!run.contains(&root)).then_some(())?;
        let is_kept = |field: &&Field| {
            writers
                .of(record, &field.name)
                .all(|it| run.contains(&it) || is_constructor(model, &model[it]))
        };
        let kept: Vec<_> = model[record].fields.iter().filter(is_kept).collect();
        // A helper that allocates for the constructor may be there to allocate again.
        let is_shared = |&it: &FunctionId| {
            it != method
                && is_allocator(&it)
                && self.summaries.callers(it).iter().any(|it| !run.contains(it))
        };
        let mut of_kept = kept.iter().flat_map(|it| writers.of(record, &it.name));
        (!of_kept.any(|it| is_shared(&it))).then_some(SetUp { method, kept })
    }
}

/// The method that the class's users call, of which this one is a step.
fn outermost(model: &Model, summaries: &Summaries, mut method: FunctionId) -> FunctionId {
    for _ in 0..crate::limits::CALL_DEPTH {
        match summaries.callers(method) {
            [first, rest @ ..]
                if rest.iter().all(|it| it == first)
                    && model[*first].record == model[method].record =>
            {
                method = *first
            }
            _ => break,
        }
    }
    method
}

impl Executor<'_> {
    /// Gives the object that the set-up leaves. Its own launches are recorded when it is run alone.
    pub(super) fn run_set_up(&mut self, SetUp { method, kept }: &SetUp) -> Option<TermId> {
        let this = self.run_root(*method, Origin::Caller, None);
        let place = self.pointed_at(this?);
        let before = self.read(&place, &Type::Unknown);
        let mut object = self.stored_value("", &Type::Unknown);
        for field in kept {
            let value = self.field(before, &Part::new(field.name.clone(), field.ty.clone()));
            object = self.with(object, &field.name, value);
        }
        self.forget_globals();
        self.host.iter_mut().for_each(|host| (host.launches, host.skipped) = Default::default());
        Some(object)
    }
}

impl HostRun {
    /// Whether no size in its launches is newer than this many inputs. Only the callers know how
    /// a size that comes later stays within the memory.
    pub(super) fn has_only_sizes_before(&self, inputs: usize) -> bool {
        let given = self
            .launches
            .iter()
            .flat_map(|it| it.shape.terms().chain(it.arguments.iter().map(|it| it.1)));
        self.trace.terms.cone(given).into_iter().all(|id| match self.trace.terms.as_symbol(id) {
            Some(&Symbol::Input(input)) => {
                (input.0 as usize) < inputs || !matches!(self.trace[input].kind, InputKind::Int(_))
            }
            _ => true,
        })
    }
}
