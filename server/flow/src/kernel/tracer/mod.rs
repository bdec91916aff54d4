//! Runs a kernel once, symbolically, and records its [`Trace`].

mod accesses;
mod assembly;
mod calls;
mod classes;
mod collectives;
mod control;
mod expressions;
mod library;
mod loops;
mod memory;
mod statements;
mod summaries;

use super::terms::{Term, TermId, Terms};
use super::trace::{
    ConditionId, Event, EventKind, LoopId, RegionId, Site, SiteId, SiteKind, Trace,
};
use control::{Frame, State};
use gpulint_model::{AddressSpace, FunctionId, Model, Span, Type, VariableId};
use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;
use summaries::Summaries;

/// How many expressions are run before helpers are no longer entered.
const STEPS: u32 = 40_000;
/// The same for a kernel that has no barrier and no local memory, where less is to be found.
const STEPS_WITHOUT_SHARING: u32 = 2_000;

/// Traces the kernels of one model.
pub struct Tracers<'a> {
    model: &'a Model,
    text: &'a str,
    summaries: Summaries,
}

impl<'a> Tracers<'a> {
    /// `text` is what the model's spans point into.
    pub fn new(model: &'a Model, text: &'a str) -> Self {
        Self { model, text, summaries: Summaries::new(model) }
    }

    /// The functions with barriers or local memory that nothing in the unit calls, as in a header.
    pub fn uncalled_helpers(&self) -> impl Iterator<Item = FunctionId> {
        let called: FxHashSet<_> = self
            .model
            .functions
            .iter()
            .flat_map(|it| &it.calls)
            .map(|(callee, _)| *callee)
            .collect();
        let helpers =
            self.model.functions().filter(|(_, it)| !it.is_kernel && it.closure.is_none());
        helpers
            .map(|(id, _)| id)
            .filter(move |id| self.summaries.cooperates(*id) && !called.contains(id))
    }

    pub fn trace(&self, kernel: FunctionId) -> Trace {
        let trace = Trace {
            kernel,
            terms: Terms::new(),
            events: Vec::new(),
            regions: Vec::new(),
            loops: Vec::new(),
            conditions: Vec::new(),
            sites: Vec::new(),
            stays: FxHashSet::default(),
            has_stray_write: false,
            origins: FxHashMap::default(),
            holders: FxHashMap::default(),
        };
        let mut tracer = Tracer {
            model: self.model,
            text: self.text,
            summaries: &self.summaries,
            trace,
            state: State::default(),
            frames: Vec::new(),
            slots: FxHashMap::default(),
            outer_values: FxHashMap::default(),
            named_values: FxHashMap::default(),
            dynamic_local: None,
            last_column: None,
            condition: None,
            cached_condition: None,
            site: None,
            within: None,
            ordinals: 0,
            steps_left: if self.summaries.cooperates(kernel) {
                STEPS
            } else {
                STEPS_WITHOUT_SHARING
            },
        };
        tracer.run_kernel(kernel);
        tracer.trace.terms.settle();
        tracer.trace
    }
}

struct Tracer<'a> {
    model: &'a Model,
    text: &'a str,
    summaries: &'a Summaries,
    trace: Trace,
    state: State,
    /// The functions being run, the kernel first.
    frames: Vec<Frame>,
    /// Where in the state each variable of those functions is. Recursion is never entered.
    slots: FxHashMap<VariableId, u32>,
    /// Variables from outside the kernel: globals, and what a SYCL kernel captures.
    outer_values: FxHashMap<VariableId, TermId>,
    /// Settings and fields of arguments, which must be the same term at each mention.
    named_values: FxHashMap<(Option<TermId>, SmolStr), TermId>,
    /// All of CUDA's `extern __shared__` arrays are one.
    dynamic_local: Option<RegionId>,
    /// The last address that was made by a column, with that and the length of its row.
    last_column: Option<(TermId, (TermId, u64))>,
    /// The branches and loops around the code being run.
    condition: Option<ConditionId>,
    cached_condition: Option<(Option<ConditionId>, [TermId; 3], Option<ConditionId>)>,
    site: Option<SiteId>,
    within: Option<LoopId>,
    ordinals: u32,
    steps_left: u32,
}

impl Tracer<'_> {
    fn run_kernel(&mut self, kernel: FunctionId) {
        let model = self.model;
        for (index, &parameter) in (0..).zip(&model[kernel].parameters) {
            let variable = &model[parameter];
            let value = match &variable.ty {
                Type::Reference(ty) if classes::is_item(ty) => {
                    let item = self.item_value(ty, variable.name_span);
                    self.address_of_copy(item)
                }
                ty if classes::is_item(ty) => self.item_value(ty, variable.name_span),
                ty => self.outer_value(ty, &variable.name, variable.name_span, Some(index)),
            };
            self.bind(parameter, value);
        }
        if let Some(this) = model[kernel].this {
            let functor = self.free(None);
            let address = self.address_of_copy(functor);
            self.bind(this, address);
        }
        self.run_body(kernel, model[kernel].is_kernel);
    }

    fn address_of_copy(&mut self, value: TermId) -> TermId {
        let slot = self.push_slot(value);
        self.terms().add(Term::Slot(slot))
    }

    /// A value that the host chose.
    fn outer_value(
        &mut self,
        ty: &Type,
        name: &SmolStr,
        span: Span,
        parameter: Option<u32>,
    ) -> TermId {
        let space = match ty.without_reference() {
            Type::Pointer(_, AddressSpace::Generic) | Type::Array(..) => AddressSpace::Global,
            Type::Pointer(_, space) => *space,
            ty if ty.is_local_accessor() => AddressSpace::Local,
            ty if ty.library_name() == Some("sycl::accessor") => AddressSpace::Global,
            _ => return self.free(parameter),
        };
        let element = classes::element_of(ty).cloned().unwrap_or_default();
        let address = self.new_region(name, span, space, &Type::Array(element.into(), None));
        self.trace.regions.last_mut().into_iter().for_each(|region| region.parameter = parameter);
        address
    }

    fn terms(&mut self) -> &mut Terms {
        &mut self.trace.terms
    }

    fn next_ordinal(&mut self) -> u32 {
        self.ordinals += 1;
        self.ordinals - 1
    }

    fn free(&mut self, parameter: Option<u32>) -> TermId {
        let ordinal = self.next_ordinal();
        self.terms().add(Term::Free { ordinal, parameter })
    }

    fn mystery(&mut self) -> TermId {
        self.terms().fresh(Term::Mystery)
    }

    fn data(&mut self) -> TermId {
        self.terms().fresh(Term::Data)
    }

    fn named(
        &mut self,
        owner: Option<TermId>,
        name: &str,
        make: impl FnOnce(&mut Self) -> TermId,
    ) -> TermId {
        let key = (owner, SmolStr::from(name));
        if let Some(&known) = self.named_values.get(&key) {
            return known;
        }
        let value = make(self);
        self.named_values.insert(key, value);
        value
    }

    fn emit(&mut self, kind: EventKind, span: Span) {
        if !self.state.is_dead {
            let condition = self.current_condition();
            self.trace.events.push(Event { kind, span, condition, site: self.site });
        }
    }

    /// Runs `work` inside a statement or a call.
    fn at_site<T>(&mut self, span: Span, kind: SiteKind, work: impl FnOnce(&mut Self) -> T) -> T {
        let (outer, id) = (self.site, SiteId(self.trace.sites.len() as u32));
        let function = self.frames.last().map_or(self.trace.kernel, |frame| frame.function);
        self.trace.sites.push(Site { outer, span, function, kind });
        self.site = Some(id);
        let result = work(self);
        self.site = outer;
        result
    }
}
