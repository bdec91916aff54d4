//! A generated kernel with its launch. Every value is an `int`.

use std::ops::RangeInclusive;

#[derive(Clone, Copy, PartialEq)]
pub enum Language {
    Cuda,
    OpenCl,
}

pub struct Kernel {
    pub name: String,
    pub language: Language,
    pub block: [i32; 2],
    /// Without one, `reqd_work_group_size` gives the block, and there is no global memory.
    pub host: Option<Host>,
    pub variables: Vec<String>,
    pub arrays: Vec<Array>,
    pub helpers: Vec<Helper>,
    pub body: Vec<Statement>,
}

pub struct Host {
    /// The values of [`INPUT`] that the program accepts from its command line.
    pub input: Option<RangeInclusive<i32>>,
    /// The program also refuses an input that is not a multiple of this.
    pub multiple: i32,
    /// The values of [`GROUPS`], [`COUNT`] and [`SHIFT`], in that order.
    pub definitions: Vec<(Variable, Expression)>,
    pub grid: [Expression; 2],
}

impl Kernel {
    /// Each input that reaches the launch. A program that reads none has one, which it ignores.
    pub fn inputs(&self) -> Vec<i32> {
        match &self.host {
            Some(Host { input: Some(range), multiple, .. }) => {
                range.clone().filter(|input| input % multiple == 0).collect()
            }
            _ => vec![0],
        }
    }

    pub fn reads_input(&self) -> bool {
        self.host.as_ref().is_some_and(|host| host.input.is_some())
    }

    /// Such a call is only ever a statement of the kernel's own body.
    pub fn calls_undeclared(&self) -> bool {
        self.body
            .iter()
            .any(|it| matches!(it, Statement::Accumulate(_, Expression::Undeclared(..))))
    }

    pub fn arrays_in(&self, space: Space) -> impl Iterator<Item = (ArrayId, &Array)> {
        self.arrays.iter().enumerate().filter(move |(_, array)| array.space == space)
    }
}

/// An index into [`Kernel::variables`].
pub type Variable = usize;
pub type ArrayId = usize;

/// The names of the first variables, which every kernel has.
pub const VARIABLES: [&str; 4] = ["n", "groups", "count", "shift"];
pub const INPUT: Variable = 0;
pub const GROUPS: Variable = 1;
/// This and the next are the kernel's scalar arguments.
pub const COUNT: Variable = 2;
pub const SHIFT: Variable = 3;

/// The buffer that kernels only read. No other memory decides an index or a condition, so the
/// order of the threads does not change which accesses are made.
pub const DATA: &str = "in";

pub struct Array {
    pub name: String,
    pub space: Space,
    pub layout: Layout,
    /// A constant, or for a buffer an expression of the host's variables.
    pub length: Expression,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Space {
    Private,
    Shared,
    Global,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Layout {
    /// `a[i]`
    Plain,
    /// `tile.a[i]`
    Member,
    /// `records[i].a`
    Field,
}

pub struct Helper {
    pub name: String,
    /// The array that its first parameter points to.
    pub array: Option<ArrayId>,
    pub parameters: Vec<Variable>,
    pub body: Vec<Statement>,
    pub result: Option<Expression>,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Fence {
    pub local: bool,
    pub global: bool,
}

pub enum Statement {
    Let(Variable, Expression),
    Accumulate(Variable, Expression),
    Store(ArrayId, Expression, Expression),
    /// `a[i] += v`
    Update(ArrayId, Expression, Expression),
    AtomicAdd(ArrayId, Expression, Expression),
    Barrier(Fence),
    If(Expression, Vec<Statement>, Vec<Statement>),
    For(Loop, Vec<Statement>),
    Break,
    Continue,
    Return,
    /// A `goto` that jumps over the statements when the condition holds.
    Skip(Expression, Vec<Statement>),
    /// Declares `result`, where the helper has one.
    Call {
        helper: usize,
        arguments: Vec<Expression>,
        result: Option<Variable>,
    },
}

pub struct Loop {
    pub counter: Variable,
    pub start: Expression,
    pub condition: Expression,
    pub step: (Operator, Expression),
}

#[derive(Clone)]
pub enum Expression {
    Constant(i32),
    Variable(Variable),
    /// Unsigned in both languages, so it is used only where nothing can be negative.
    Builtin(Builtin, usize),
    Binary(Operator, Box<Expression>, Box<Expression>),
    Load(ArrayId, Box<Expression>),
    /// A call to a function that is declared nowhere.
    Undeclared(&'static str, Box<Expression>),
}

#[derive(Clone, Copy)]
pub enum Builtin {
    Thread,
    Group,
    GlobalThread,
    BlockSize,
    GridSize,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    Xor,
    Mask,
    ShiftRight,
    Min,
    Max,
    Less,
    AtMost,
    Greater,
    AtLeast,
    Equal,
    Unequal,
    And,
    Or,
}

impl Expression {
    pub fn with(self, operator: Operator, right: impl Into<Self>) -> Self {
        Self::Binary(operator, Box::new(self), Box::new(right.into()))
    }

    pub fn load(array: ArrayId, index: impl Into<Self>) -> Self {
        Self::Load(array, Box::new(index.into()))
    }
}

impl From<i32> for Expression {
    fn from(value: i32) -> Self {
        Self::Constant(value)
    }
}

macro_rules! operators {
    ($($name:ident $method:ident $operator:ident),*) => {$(
        impl<Right: Into<Expression>> std::ops::$name<Right> for Expression {
            type Output = Self;

            fn $method(self, right: Right) -> Self {
                self.with(Operator::$operator, right)
            }
        }
    )*};
}

operators!(
    Add add Add, Sub sub Subtract, Mul mul Multiply, Div div Divide, Rem rem Remainder,
    BitXor bitxor Xor, BitAnd bitand Mask, Shr shr ShiftRight
);
