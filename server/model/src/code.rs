//! Statements and expressions. Control flow stays structured.

use super::{BinaryOp, ClosureId, FunctionId, Span, TemplateArgument, Type, UnaryOp};
use super::{VariableId, unqualified};
use gpulint_library::{AtomicKind, Builtin, Effect, Host, Quantity, Scope, Traits};
use smol_str::SmolStr;

#[derive(Debug)]
pub struct Stmt {
    pub kind: StmtKind,
    pub span: Span,
}

#[derive(Debug)]
pub enum StmtKind {
    Block(Vec<Stmt>),
    /// Runs the variables' initialisers.
    Declare(Vec<VariableId>),
    Expr(Expr),
    /// An `if constexpr` that could be decided is replaced by its branch.
    If {
        condition: Expr,
        then: Box<Stmt>,
        otherwise: Option<Box<Stmt>>,
        is_constexpr: bool,
    },
    Loop(Box<Loop>),
    RangeFor {
        variables: Vec<VariableId>,
        range: Expr,
        body: Box<Stmt>,
    },
    Switch {
        value: Expr,
        cases: Vec<Case>,
    },
    Return(Option<Expr>),
    Break,
    Continue,
    Goto(SmolStr),
    Label(SmolStr),
    Try {
        body: Box<Stmt>,
        handlers: Vec<Stmt>,
    },
    Asm {
        text: String,
        outputs: Vec<Expr>,
        inputs: Vec<Expr>,
    },
    /// Text that did not parse: it may do anything.
    Damaged,
}

#[derive(Debug)]
pub struct Loop {
    pub init: Option<Stmt>,
    pub condition: Option<Expr>,
    pub step: Option<Expr>,
    pub body: Stmt,
    /// False for `do ... while`.
    pub tests_first: bool,
}

#[derive(Debug)]
pub struct Case {
    /// `None` for `default`.
    pub value: Option<Expr>,
    pub body: Vec<Stmt>,
}

#[derive(Clone, Debug)]
pub struct Expr {
    pub kind: ExprKind,
    /// Never a reference.
    pub ty: Type,
    pub span: Span,
    /// Its value as a constant expression. [`super::Model::value_of`] knows more.
    pub constant: Option<i128>,
}

/// Implicit conversions leave no node.
#[derive(Clone, Debug)]
pub enum ExprKind {
    /// A literal, an enumerator or a template parameter: see `constant`, which may be unknown.
    Int,
    Float(f64),
    String(String),
    Null,
    Variable(VariableId),
    /// A function that is named and not called.
    Function(FunctionId),
    /// A name that the project does not declare, qualified: `cudaMemcpyHostToDevice`.
    Library(SmolStr),
    /// `threadIdx.x`, `get_local_id(0)` and `item.get_local_id(2)` alike.
    Geometry(Geometry),
    Unary(UnaryOp, Box<Expr>),
    Binary(BinaryOp, Box<Expr>, Box<Expr>),
    Assign(Option<BinaryOp>, Box<Expr>, Box<Expr>),
    Conditional(Box<Expr>, Box<Expr>, Box<Expr>),
    Call(Box<Call>),
    /// `kernel<<<configuration>>>(arguments)`
    Launch {
        call: Box<Call>,
        configuration: Vec<Expr>,
    },
    /// On pointers, arrays and library containers.
    Index(Box<Expr>, Box<Expr>),
    /// Also a vector's components. `p->x` is a `Field` of a `Deref`.
    Field(Box<Expr>, SmolStr),
    /// To `ty`.
    Cast {
        operand: Box<Expr>,
        is_dynamic: bool,
        is_volatile: bool,
    },
    /// Builds a `ty`, with the project's constructor where one runs.
    Construct {
        constructor: Option<FunctionId>,
        arguments: Vec<Expr>,
    },
    SizeOf(Type),
    Lambda(ClosureId),
    New {
        count: Option<Box<Expr>>,
        arguments: Vec<Expr>,
        is_placement: bool,
    },
    Delete {
        operand: Box<Expr>,
        is_array: bool,
    },
    Throw(Option<Box<Expr>>),
    /// GNU's `({ ... })`. Its value is that of the last statement.
    Statements(std::sync::Arc<Stmt>),
    Unknown(Vec<Expr>),
}

#[derive(Clone, Debug)]
pub struct Call {
    pub callee: Callee,
    pub name_span: Span,
    /// What a method or a closure is called on. `p->f()` has `*p` here.
    pub object: Option<Expr>,
    /// The project's functions get their default arguments here too.
    pub arguments: Vec<Expr>,
    /// As written on a library's function.
    pub template_arguments: Vec<TemplateArgument>,
    /// Its row in the library's table.
    pub builtin: Option<&'static Builtin>,
    /// `None` on a call that is not of a project's function: it may do anything, a barrier included.
    pub intrinsic: Option<Intrinsic>,
    /// It goes through a table of virtual methods, to `callee` or to an override.
    pub is_virtual: bool,
    /// Another overload may be the one that a compiler picks.
    pub is_uncertain: bool,
}

#[derive(Clone, Debug)]
pub enum Callee {
    Function(FunctionId),
    /// A free function that the project does not declare, qualified: `atomicAdd`, `std::memcpy`,
    /// `sycl::malloc_device`. Also one whose overloads in the project do not fit the arguments.
    Library(SmolStr),
    /// A method of a library's type or of an unknown one.
    Method(SmolStr),
    /// Through a pointer, or on something of unknown type.
    Indirect(Box<Expr>),
}

impl Call {
    pub fn function(&self) -> Option<FunctionId> {
        match self.callee {
            Callee::Function(function) => Some(function),
            _ => None,
        }
    }

    pub fn effect(&self) -> Effect {
        self.builtin.map_or(Effect::Unknown, |builtin| builtin.effect)
    }

    pub fn host_effect(&self) -> Option<Host> {
        if let Effect::Host(effect) = self.effect() { Some(effect) } else { None }
    }

    pub fn has(&self, any_of: Traits) -> bool {
        self.builtin.is_some_and(|builtin| builtin.has(any_of))
    }

    /// Unless it is known to be a library's that takes them by value.
    pub fn may_change_arguments(&self) -> bool {
        self.builtin.is_none_or(|builtin| builtin.has(Traits::BY_REFERENCE))
    }

    pub fn is_atomic(&self) -> bool {
        matches!(self.intrinsic, Some(Intrinsic::Atomic(_)))
    }

    pub fn library_name(&self) -> Option<&str> {
        match &self.callee {
            Callee::Library(name) => Some(name),
            _ => None,
        }
    }

    /// Of a library's function or method, without its namespaces. Empty for any other callee.
    pub fn short_name(&self) -> &str {
        match &self.callee {
            Callee::Library(name) | Callee::Method(name) => unqualified(name),
            _ => "",
        }
    }

    /// The library's type and the method: `("sycl::queue", "memcpy")`.
    pub fn library_method(&self) -> Option<(&str, &str)> {
        match &self.callee {
            Callee::Method(name) => Some((self.object.as_ref()?.ty.library_name()?, name)),
            _ => None,
        }
    }
}

/// What a library's function means, in any of the languages.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Intrinsic {
    /// Every thread of the scope waits here. A fence is false only where the flags are known to
    /// leave that memory out.
    Barrier { scope: Scope, fences_local: bool, fences_global: bool },
    /// Every thread of the scope has to call it: reductions, scans, shuffles, votes, group copies.
    /// `is_uniform` is set where they all get the same result.
    Collective { scope: Scope, is_uniform: bool },
    /// An indivisible access through the first argument, or on the object.
    Atomic(AtomicKind),
    /// It orders the thread's own accesses, and makes no thread wait.
    Fence,
    /// It makes no thread wait for another, but may read or write through its pointer or
    /// reference arguments, or on its object.
    Inert,
    /// Its result depends on its arguments alone, and it touches no memory.
    Pure,
    /// It never returns.
    Exit,
    /// It starts the SYCL kernel, where that is known.
    Submit(Option<FunctionId>),
}

/// Where a thread is, or how many there are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Geometry {
    pub quantity: Quantity,
    pub axis: Axis,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Axis {
    /// 0 varies fastest: CUDA's x, OpenCL's 0 and SYCL's last dimension.
    Number(u8),
    /// All axes, flattened.
    Linear,
    Unknown,
}

impl Expr {
    /// The expression under any casts.
    pub fn without_casts(&self) -> &Self {
        match &self.kind {
            ExprKind::Cast { operand, .. } => operand.without_casts(),
            _ => self,
        }
    }

    pub fn is_null(&self) -> bool {
        let plain = self.without_casts();
        matches!(plain.kind, ExprKind::Null) || plain.constant == Some(0)
    }

    pub fn as_variable(&self) -> Option<VariableId> {
        match self.without_casts().kind {
            ExprKind::Variable(variable) => Some(variable),
            _ => None,
        }
    }

    /// The `x` of `&x`, under any casts.
    pub fn addressed(&self) -> Option<&Self> {
        match &self.without_casts().kind {
            ExprKind::Unary(UnaryOp::AddressOf, operand) => Some(operand),
            _ => None,
        }
    }

    /// The `x` of `&x`, or an array, which stands for its own address.
    pub fn addressed_or_array(&self) -> Option<&Self> {
        self.addressed().or(matches!(self.without_casts().ty, Type::Array(..)).then_some(self))
    }

    /// The variable `p` of `*p`.
    pub fn dereferenced(&self) -> Option<VariableId> {
        match &self.kind {
            ExprKind::Unary(UnaryOp::Deref, pointer) => pointer.as_variable(),
            _ => None,
        }
    }

    /// The variable that an assignment has on its left.
    pub fn assigned(&self) -> Option<VariableId> {
        match &self.kind {
            ExprKind::Assign(_, target, _) => target.as_variable(),
            _ => None,
        }
    }

    pub fn as_call(&self) -> Option<&Call> {
        match &self.without_casts().kind {
            ExprKind::Call(call) => Some(call),
            _ => None,
        }
    }

    /// Whether the two are made of the same variables and operators.
    pub fn is_written_like(&self, other: &Self) -> bool {
        match (&self.kind, &other.kind) {
            (ExprKind::Variable(left), ExprKind::Variable(right)) => left == right,
            (ExprKind::Geometry(left), ExprKind::Geometry(right)) => left == right,
            (ExprKind::Index(a, b), ExprKind::Index(c, d)) => {
                a.is_written_like(c) && b.is_written_like(d)
            }
            (ExprKind::Binary(x, a, b), ExprKind::Binary(y, c, d)) => {
                x == y && a.is_written_like(c) && b.is_written_like(d)
            }
            (ExprKind::Unary(x, a), ExprKind::Unary(y, b)) => x == y && a.is_written_like(b),
            (ExprKind::Field(a, x), ExprKind::Field(b, y)) => x == y && a.is_written_like(b),
            _ => self.constant.is_some() && self.constant == other.constant,
        }
    }
}
