//! One run of a host function, and the values of its variables.

use super::invariants::Invariants;
use super::results::HostFlow;
use super::state::{Command, CommandGroup, State, Use};
use super::thresholds::{STEPS, TRACKED_VALUES};
use super::values::{Allocation, Memory, Path, Value};
use gpulint_library::ClassTraits;
use gpulint_model::{Expr, FunctionId, Model, Span, Type, VariableId};
use rustc_hash::FxHashMap;
use std::rc::Rc;

/// What each kernel does with each of its pointers, as far as that has been asked.
pub type KernelUses = FxHashMap<(FunctionId, VariableId), Option<Use>>;

pub struct Frame {
    pub function: FunctionId,
    pub returned: State,
    pub result: Option<Value>,
    /// What left the innermost loop or switch by a jump.
    pub jumped: State,
    /// How many faults were known when the function first chose a mode and returned in it.
    pub doubtful_from: Option<usize>,
    /// The live objects that have a destructor, each with that.
    pub objects: Vec<(VariableId, FunctionId)>,
}

pub struct Runner<'a, 'flow> {
    pub model: &'a Model,
    pub flow: &'flow mut HostFlow<'a>,
    pub invariants: &'flow Invariants,
    pub kernel_uses: &'flow mut KernelUses,
    pub state: State,
    pub frames: Vec<Frame>,
    pub commands: Vec<Command>,
    /// The SYCL command group being filled.
    pub group: Option<CommandGroup>,
    pub steps_left: u32,
    /// The storage of the variables whose addresses have been used as memory.
    pub addressed: FxHashMap<Path, Value>,
    /// Pointers with no memory, each with where a copy of it was given some.
    pub lost: Vec<(Rc<Allocation>, Span)>,
    /// What OpenCL has mapped of buffers that have memory of their own.
    pub mapped: Vec<Rc<Allocation>>,
    /// For each call that creates streams, where it has put them.
    pub stream_holders: FxHashMap<Span, Vec<Path>>,
    /// The string literals that have been passed to the project's functions.
    pub texts: Vec<&'a Expr>,
    /// The counters of the loops that are running, each with the bound that it stays under.
    pub counters: Vec<(VariableId, &'a Expr)>,
    /// A loop's body is being run for its second turn.
    pub is_repeating: bool,
    /// The number of the first command in the innermost branch that is running.
    pub first_in_branch: usize,
}

impl<'a, 'flow> Runner<'a, 'flow> {
    pub fn new(
        model: &'a Model,
        invariants: &'flow Invariants,
        flow: &'flow mut HostFlow<'a>,
        kernel_uses: &'flow mut KernelUses,
    ) -> Self {
        let (frames, commands) = (Vec::new(), Vec::new());
        Self {
            model,
            flow,
            invariants,
            kernel_uses,
            state: State::default(),
            frames,
            commands,
            group: None,
            steps_left: STEPS,
            addressed: FxHashMap::default(),
            lost: Vec::new(),
            texts: Vec::new(),
            stream_holders: FxHashMap::default(),
            mapped: Vec::new(),
            counters: Vec::new(),
            is_repeating: false,
            first_in_branch: 0,
        }
    }

    pub fn set(&mut self, path: Path, value: Value) {
        self.note_lost_memory(&path, &value);
        let ty = self.model[path.0].ty.without_reference();
        if matches!(ty.innermost(), Type::Record(_) | Type::Unknown) {
            self.state.discard(|(variable, field), _| {
                *variable == path.0
                    && field.strip_prefix(path.1.as_str()).is_some_and(|rest| {
                        path.1.is_empty() || rest.is_empty() || rest.starts_with('.')
                    })
            });
        }
        match value {
            Value::Unknown => self.state.values.remove(&path),
            Value::Record(fields) => {
                for (field, value) in fields.iter() {
                    self.set(
                        (path.0, smol_str::format_smolstr!("{}{field}", path.1)),
                        value.clone(),
                    );
                }
                None
            }
            known if self.state.values.len() < TRACKED_VALUES => {
                self.state.values.insert(path, known)
            }
            untracked => {
                self.escape(&untracked);
                self.state.values.remove(&path)
            }
        };
    }

    /// Code that is not followed may reach an object in other ways, and flip a flag in it.
    pub fn forget_numbers_in_fields(&mut self) {
        self.state
            .values
            .retain(|path, value| path.1.is_empty() || !matches!(value, Value::Int(_)));
    }

    /// Gives a variable to code that may change it.
    pub fn forget(&mut self, path: &Path) {
        let held = self.state.values.get(path).cloned().unwrap_or_default();
        self.may_write_fields(path);
        let is_object = matches!(self.model[path.0].ty, Type::Array(..) | Type::Library(_))
            && path.1.is_empty()
            && !matches!(
                held.memory(),
                Some(Memory::Buffer { .. } | Memory::Freed | Memory::Handle)
            )
            && !self.model[path.0].ty.is_class(ClassTraits::RAW_HANDLE | ClassTraits::POINTER);
        if let Value::KernelHandle(_) = held {
            self.escape(&held);
        }
        if !is_object || !matches!(held, Value::Pointer { .. } | Value::Queue(_)) {
            self.set(path.clone(), Value::Unknown);
        }
    }
}
