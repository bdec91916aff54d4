//! The typed form that all three languages lower to.
//!
//! Names are resolved, templates are instantiated and constants are folded. Whatever could not be
//! worked out is `Unknown` or `None`, and rules say nothing about it. Spans count from the start
//! of the preprocessed text.

mod arithmetic;
mod assigned_extent;
mod code;
mod constants;
mod entities;
mod evaluator;
mod identifiers;
mod layout;
pub mod lower;
mod naming;
mod reach;
mod thresholds;
mod types;
pub mod typing;
mod walk;

pub use arithmetic::{evaluate_binary, fold_binary, fold_unary};
pub use assigned_extent::assigned_extent;
pub use code::*;
pub use constants::Within;
pub use entities::*;
pub use gpulint_library::{AtomicKind, Quantity, Scope};
pub use gpulint_syntax::Span;
pub use gpulint_syntax::ast::{BinaryOp, Qualifiers, Specifiers, UnaryOp};
pub use naming::unqualified;
pub use types::*;
pub use walk::Node;

use gpulint_base::Language;
use rustc_hash::FxHashSet;
use smol_str::SmolStr;

#[derive(Debug)]
pub struct Model {
    /// A [`Language::dialect`], so never HIP.
    pub language: Language,
    /// The language whose built-ins it has. HIP's runtime stands here under CUDA's names.
    pub library: Language,
    /// The lanes of a warp, where the language or the target fixes them.
    pub warp_size: Option<u32>,
    /// The functions of the unit's own file, the kernels of its headers, and all that these use.
    /// A template stands here once for each instantiation.
    pub functions: Vec<Function>,
    pub variables: Vec<Variable>,
    pub records: Vec<Record>,
    pub closures: Vec<Closure>,
    pub launches: Vec<Launch>,
    /// Each place where lowered code names a type.
    pub type_uses: Vec<TypeUse>,
    /// The names of the class templates that the unit specialises, a library's among them.
    pub specialised: Vec<SmolStr>,
    /// Kernels that did not parse.
    pub damaged_kernels: Vec<Span>,
    /// The unit declares a global `operator new` or `operator delete`.
    pub replaces_allocator: bool,
    known_calls: evaluator::KnownCalls,
}

identifiers! { Model:
    FunctionId => functions: Function,
    VariableId => variables: Variable,
    RecordId => records: Record,
    ClosureId => closures: Closure,
}

impl Model {
    pub fn new(language: Language) -> Self {
        Self {
            language: language.dialect(),
            library: language,
            warp_size: None,
            functions: Vec::new(),
            variables: Vec::new(),
            records: Vec::new(),
            closures: Vec::new(),
            launches: Vec::new(),
            type_uses: Vec::new(),
            specialised: Vec::new(),
            damaged_kernels: Vec::new(),
            replaces_allocator: false,
            known_calls: evaluator::KnownCalls::default(),
        }
    }

    pub fn functions(&self) -> impl Iterator<Item = (FunctionId, &Function)> {
        (0..).map(FunctionId).zip(&self.functions)
    }

    pub fn variables(&self) -> impl Iterator<Item = (VariableId, &Variable)> {
        (0..).map(VariableId).zip(&self.variables)
    }

    pub fn records(&self) -> impl Iterator<Item = (RecordId, &Record)> {
        (0..).map(RecordId).zip(&self.records)
    }

    /// A record and the project's records that it derives from, the nearest first.
    pub fn lineage(&self, record: RecordId) -> Vec<RecordId> {
        let (mut all, mut next) = (vec![record], 0);
        while let Some(&id) = all.get(next) {
            for base in &self[id].bases {
                if let Type::Record(base) = *base
                    && !all.contains(&base)
                {
                    all.push(base);
                }
            }
            next += 1;
        }
        all
    }

    /// The kernels that have a body.
    pub fn kernels(&self) -> impl Iterator<Item = (FunctionId, &Function)> {
        self.functions().filter(|(_, function)| function.is_kernel && function.body.is_some())
    }

    /// The functions that a device compiler builds: see [`Function::on_device`].
    pub fn device_functions(&self) -> impl Iterator<Item = (FunctionId, &Function)> {
        self.functions().filter(|(_, function)| function.on_device.is_some())
    }

    /// The calls that lead from a kernel to a function, as (caller, call), the innermost first.
    pub fn calls_leading_to(&self, function: FunctionId) -> Vec<(FunctionId, Span)> {
        let caller_of = |function: FunctionId| self[function].on_device?.caller;
        std::iter::successors(caller_of(function), |&(caller, _)| caller_of(caller)).collect()
    }

    /// Without those that a constant rules out.
    pub fn launches_of(&self, kernel: FunctionId) -> impl Iterator<Item = &Launch> {
        let own = self.launches.iter().filter(move |launch| launch.kernel == Some(kernel));
        own.filter(|launch| self.reach_of_launch(launch) != Reach::Never)
    }

    /// The undeclared names that give an array its length.
    pub fn names_in_lengths(&self) -> FxHashSet<SmolStr> {
        let mut names = FxHashSet::default();
        for length in self.variables.iter().filter_map(|it| it.unknown_length.as_deref()) {
            self.walk(Node::Expr(length), &mut |node| {
                if let Node::Expr(Expr { kind: ExprKind::Library(name), .. }) = node {
                    names.insert(name.clone());
                }
                true
            });
        }
        names
    }

    /// Whether `new` and `delete` of this type surely use the C++ runtime's heap.
    pub fn uses_default_allocator(&self, ty: &Type) -> bool {
        !self.replaces_allocator
            && match ty.without_arrays() {
                Type::Record(record) => !self[*record].has_own_allocator,
                Type::Library(_) => ty.without_arrays().class().is_some(),
                ty => *ty != Type::Unknown,
            }
    }
}
