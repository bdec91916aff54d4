//! Runs code once, symbolically and with its helpers inlined.
//!
//! Control flow stays structured, and becomes the conditions that guard each event. A kernel's run
//! leaves its [`Trace`]. A host function's run leaves its launches: there, memory is followed as
//! variables are, and a loop is unrolled or forgotten.

mod accesses;
mod assembly;
mod build_options;
mod calls;
mod collectives;
mod control;
mod coordinates;
mod expressions;
mod geometry;
mod host_calls;
mod host_loops;
mod lanes;
mod last_iteration;
mod launches;
mod layout;
mod library;
mod linked;
mod loops;
mod memory;
mod opencl_host;
pub(crate) mod operations;
mod overlays;
mod pointer_calls;
mod ptx;
mod records;
mod set_up;
mod statements;
mod summaries;
mod tables;
mod tensors;
mod transfers;
mod variables;

pub use launches::{Allocation, Called, HostRun, RecordedLaunch, Shape};
pub use linked::Linked;
pub(crate) use records::LANES;
pub use summaries::Summaries;

use crate::limits;
use crate::symbols::{Input, InputKind, Origin, Path, Root, Symbol};
use crate::trace::{
    Column, ConditionId, Event, EventKind, InputId, LoopId, Obstacle, ObstacleId, RegionId, Site,
    SiteId, SiteKind, Trace,
};
use control::{Frame, Jumps, Label, State};
use gpulint_model::{FunctionId, Model, Span, Type, VariableId};
use gpulint_symbolic::{Number, TermId, Terms};
use rustc_hash::{FxBuildHasher, FxHashMap};
use smol_str::SmolStr;
use std::hash::BuildHasher;
use std::sync::OnceLock;

/// A model, with what every run of its functions needs.
pub struct Program<'a> {
    pub model: &'a Model,
    /// What the model's spans point into.
    text: &'a str,
    /// A header was not read, so an undeclared name may be a variable or stand for any code.
    has_unread_text: bool,
    pub summaries: Summaries,
    /// The device functions that other files define.
    pub linked: FxHashMap<FunctionId, Linked>,
    kernel_names: OnceLock<opencl_host::KernelNames>,
    writers: OnceLock<set_up::Writers>,
}

impl<'a> Program<'a> {
    pub fn new(model: &'a Model, text: &'a str, has_unread_text: bool) -> Self {
        Self {
            model,
            text,
            has_unread_text,
            summaries: Summaries::new(model),
            linked: FxHashMap::default(),
            kernel_names: OnceLock::new(),
            writers: OnceLock::new(),
        }
    }

    /// `added_barrier` is a statement before which a fix would put one.
    pub fn trace(&self, kernel: FunctionId, added_barrier: Option<Span>) -> Trace {
        let steps = match self.summaries[kernel].cooperates {
            true => limits::KERNEL_STEPS,
            false => limits::KERNEL_STEPS_WITHOUT_SHARING,
        };
        let mut executor = Executor { added_barrier, ..Executor::new(self, None, steps) };
        executor.run_root(kernel, Origin::Caller, None);
        executor.drop_unused_indices();
        executor.trace
    }

    /// `origin` is that of the function's parameters. Calls of the functions that `watched` names
    /// are recorded as launches are.
    pub fn run_host(&self, function: FunctionId, origin: Origin, watched: &[&str]) -> HostRun {
        let start = || Executor::new(self, Some(launches::Host::new(watched)), limits::HOST_STEPS);
        let after_set_up = self.set_up_for(function).and_then(|set_up| {
            let mut executor = start();
            let (object, inputs) = (executor.run_set_up(&set_up)?, executor.trace.inputs.len());
            executor.steps_left = limits::HOST_STEPS;
            executor.run_root(function, origin, Some(object));
            let run = executor.into_host_run();
            (!run.launches.is_empty() && run.has_only_sizes_before(inputs)).then_some(run)
        });
        after_set_up.unwrap_or_else(|| {
            let mut executor = start();
            executor.run_root(function, origin, None);
            executor.into_host_run()
        })
    }
}

struct Executor<'a> {
    program: &'a Program<'a>,
    model: &'a Model,
    /// Set where host code is run.
    host: Option<launches::Host<'a>>,
    trace: Trace,
    state: State,
    /// The functions being run, the outermost first.
    frames: Vec<Frame>,
    /// The labels ahead, in the blocks being run.
    labels: Vec<Label<'a>>,
    /// Where in the state each variable of those functions is, and whose each slot is now.
    slots: FxHashMap<VariableId, u32>,
    owners: Vec<Option<VariableId>>,
    /// Variables from outside: globals, and what a kernel captures.
    outer_values: FxHashMap<VariableId, TermId>,
    /// Constants and the fields of inputs, which must be the same term at each mention.
    named_values: FxHashMap<(Option<TermId>, SmolStr), TermId>,
    /// The region that each term points into, as far as they have been asked for.
    pointees: Vec<Option<RegionId>>,
    /// The last address that was made by a column, with that.
    last_column: Option<(TermId, Column)>,
    /// By expression, the address in an overlay of each element that is about to be accessed.
    elements: FxHashMap<Span, TermId>,
    /// The same along each dimension of an accessor.
    coordinates: FxHashMap<Span, Vec<TermId>>,
    /// The parameters that were last given a member array, with its address and its length.
    given_rows: FxHashMap<VariableId, Option<(TermId, u64)>>,
    /// The elements of the regions that are tables of constants.
    tables: FxHashMap<RegionId, Vec<TermId>>,
    /// For each result of a vote, the mask that it is.
    ballots: FxHashMap<TermId, TermId>,
    /// The innermost expression being run that is a statement of its own.
    discarded: Span,
    /// The branches and loops around the code being run.
    condition: Option<ConditionId>,
    /// The last answer of `current_condition`, after the condition and the jumps that it was for.
    cached_condition: Option<(Option<ConditionId>, Jumps, Option<ConditionId>)>,
    site: Option<SiteId>,
    /// The loops around the code being run, the outermost first.
    loops: Vec<LoopId>,
    added_barrier: Option<Span>,
    serial: u32,
    steps_left: u32,
}

impl<'a> Executor<'a> {
    fn new(program: &'a Program<'a>, host: Option<launches::Host<'a>>, steps_left: u32) -> Self {
        Self {
            program,
            model: program.model,
            host,
            trace: Trace::default(),
            state: State::default(),
            frames: Vec::new(),
            labels: Vec::new(),
            slots: FxHashMap::default(),
            owners: Vec::new(),
            outer_values: FxHashMap::default(),
            named_values: FxHashMap::default(),
            pointees: Vec::new(),
            last_column: None,
            elements: FxHashMap::default(),
            coordinates: FxHashMap::default(),
            given_rows: FxHashMap::default(),
            tables: FxHashMap::default(),
            ballots: FxHashMap::default(),
            discarded: Span::default(),
            condition: None,
            cached_condition: None,
            site: None,
            loops: Vec::new(),
            added_barrier: None,
            serial: 0,
            steps_left,
        }
    }

    fn is_on_host(&self) -> bool {
        self.host.is_some()
    }

    /// A method runs on `object`, or on one of which nothing is known. Gives its `this`.
    fn run_root(
        &mut self,
        root: FunctionId,
        origin: Origin,
        object: Option<TermId>,
    ) -> Option<TermId> {
        let function = &self.model[root];
        // The language gives `main` its meaning.
        let origin = if function.qualified_name == "main" { Origin::User } else { origin };
        for (index, &parameter) in (0..).zip(&function.parameters) {
            let variable = &self.model[parameter];
            let (ty, span) = (variable.ty.without_reference(), variable.name_span);
            let path = Some(Path::new(Root::Parameter(index)));
            // SYCL converts a one-dimensional item to the number that a lambda or a functor takes.
            let is_item = index == 0
                && function.is_kernel
                && (function.closure.is_some() || function.this.is_some());
            let mut value = (self.item_value(ty, is_item, span))
                .unwrap_or_else(|| self.outer_value(ty, &variable.name, span, path, origin));
            if matches!(variable.ty, Type::Reference(_)) {
                value = self.address_of_copy(value);
            }
            self.bind(parameter, value);
        }
        let this = function.this.map(|this| {
            let path = Some(Path::new(Root::This));
            let origin = if self.is_on_host() { Origin::Stored } else { origin };
            let object = object.unwrap_or_else(|| {
                self.outer_value(&Type::Unknown, "", function.name_span, path, origin)
            });
            let address = self.address_of_copy(object);
            self.bind(this, address);
            address
        });
        self.run_body(root, function.is_kernel);
        this
    }

    fn terms(&mut self) -> &mut Terms<Symbol> {
        &mut self.trace.terms
    }

    fn symbol(&mut self, symbol: Symbol) -> TermId {
        self.trace.terms.symbol(symbol)
    }

    fn as_symbol(&self, id: TermId) -> Option<&Symbol> {
        self.trace.terms.as_symbol(id)
    }

    fn constant(&mut self, value: i64) -> TermId {
        self.trace.terms.constant(value)
    }

    fn next_serial(&mut self) -> u32 {
        self.serial += 1;
        self.serial
    }

    fn unknown(&mut self) -> TermId {
        let serial = self.next_serial();
        self.symbol(Symbol::Unknown(serial))
    }

    fn input(&mut self, name: &str, path: Option<Path>, kind: InputKind, origin: Origin) -> TermId {
        self.trace.inputs.push(Input { name: name.into(), path, kind, origin, whole: None });
        self.symbol(Symbol::Input(InputId(self.trace.inputs.len() as u32 - 1)))
    }

    /// The result of a function that is known only by its name.
    fn computed(&mut self, name: impl std::hash::Hash, operands: &[TermId], ty: &Type) -> TermId {
        let (tag, number) = (FxBuildHasher.hash_one(name), layout::number_of(ty));
        let mut parts = operands.iter().copied();
        let mut result = parts.next().unwrap_or(gpulint_symbolic::FALSE);
        for operand in parts.chain((operands.len() < 2).then_some(gpulint_symbolic::FALSE)) {
            result = self.symbol(Symbol::Computed { operands: [result, operand], tag, number });
        }
        result
    }

    /// A value that all threads of a group share, and that equals no other.
    fn shared_result(&mut self, number: Number) -> TermId {
        let (tag, operands) = (self.next_serial().into(), [gpulint_symbolic::FALSE; 2]);
        self.symbol(Symbol::Computed { operands, tag, number })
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
        if !self.state.is_dead && !self.is_on_host() {
            let condition = self.current_condition();
            self.trace.events.push(Event { kind, span, condition, site: self.site });
        }
    }

    fn give_up(&mut self, obstacle: Obstacle, span: Span) {
        self.trace.obstacles.push(obstacle);
        self.emit(EventKind::Obstacle(ObstacleId(self.trace.obstacles.len() as u32 - 1)), span);
    }

    /// Runs `work` inside a statement or a call.
    fn at_site<T>(&mut self, span: Span, kind: SiteKind, work: impl FnOnce(&mut Self) -> T) -> T {
        let (outer, id) = (self.site, SiteId(self.trace.sites.len() as u32));
        let Some(function) = self.frames.last().map(|frame| frame.function) else {
            return work(self);
        };
        self.trace.sites.push(Site { outer, span, function, kind });
        self.site = Some(id);
        let result = work(self);
        self.site = outer;
        result
    }
}
