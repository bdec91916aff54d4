//! What an expression may stand for.

use super::Id;
use crate::Text;
use crate::libraries::Builder;
use crate::syntax::Function;
use gpulint_base::Location;
use gpulint_base::run_time::{Amount, Scalar};
use smol_str::SmolStr;
use std::rc::Rc;

#[derive(Clone, PartialEq)]
pub enum Value {
    /// Of any type. Should it be an integer, it is this one.
    Open(Amount),
    /// A name from outside the project, with its packages: `cupy.RawKernel`.
    Library(SmolStr),
    None,
    Bool(bool),
    /// A comparison of integers that are not known.
    Test(Amount),
    Int(Amount),
    Float(Float),
    Text(Rc<Text>),
    Path(Rc<Text>),
    /// An open file, by its path.
    File(Rc<Text>),
    /// With the package that fills it in.
    Template(SmolStr, Rc<Text>),
    /// Also a tuple or a set.
    List(Id),
    /// What a list holds, or a dictionary's key and value.
    Items(Rc<Items>),
    Dict(Id),
    /// A module or an instance.
    Object(Id),
    Class(Id),
    Function(Closure),
    Scalar(Scalar, Option<Amount>),
    Array(Rc<Array>),
    LocalMemory(Amount, Location),
    /// By its place among the programs.
    Program(usize),
    Kernel(Rc<Kernel>),
    /// It collects what its methods are given in a list.
    Builder(Builder, Id),
}

#[derive(Clone, Default, PartialEq)]
pub struct Float {
    pub value: Option<f64>,
    /// The quotient that it is, which `ceil` and `int` make an integer of again.
    pub ratio: Option<[Amount; 2]>,
    /// It is the language's own, and neither an array nor a library's number.
    pub is_builtin: bool,
}

#[derive(Clone, Default, PartialEq)]
pub struct Items {
    pub items: Vec<Item>,
    /// Where items may have been added that are not listed.
    pub unknown: Option<Location>,
}

#[derive(Clone, PartialEq)]
pub struct Item {
    pub value: Value,
    pub at: Location,
    pub is_certain: bool,
}

#[derive(Clone)]
pub struct Closure {
    pub function: Rc<Function>,
    pub scope: Id,
    pub this: Option<Rc<Value>>,
}

#[derive(Clone, PartialEq)]
pub struct Array {
    pub element: Option<Scalar>,
    pub shape: Value,
    /// Of its elements, or of its bytes where it is a plain buffer.
    pub count: Amount,
    pub is_buffer: bool,
    pub is_on_device: bool,
    pub at: Location,
}

#[derive(Clone, PartialEq)]
pub struct Kernel {
    pub program: usize,
    pub name: String,
    /// It holds what `set_args` gave it.
    pub state: Id,
}

impl PartialEq for Closure {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.function, &other.function) && self.scope == other.scope
    }
}

impl Item {
    pub fn new(value: Value, at: &Location) -> Self {
        Self { value, at: at.clone(), is_certain: true }
    }
}

impl Items {
    pub fn of(values: impl IntoIterator<Item = Value>, at: &Location) -> Self {
        Self { items: values.into_iter().map(|it| Item::new(it, at)).collect(), unknown: None }
    }

    /// The items, where they are all known to be there.
    pub fn exact(&self) -> Option<&[Item]> {
        (self.unknown.is_none() && self.items.iter().all(|it| it.is_certain)).then_some(&self.items)
    }

    pub fn extend(&mut self, other: &Self) {
        self.items.extend_from_slice(&other.items);
        self.unknown = self.unknown.take().or(other.unknown.clone());
    }
}

impl From<Text> for Value {
    fn from(text: Text) -> Self {
        Self::Text(Rc::new(text))
    }
}

impl Value {
    pub fn int(value: i64) -> Self {
        Self::Int(Amount::Constant(value))
    }

    /// `None` where it cannot be decided.
    pub fn truth(&self) -> Option<bool> {
        match self {
            Self::None => Some(false),
            Self::Bool(truth) => Some(*truth),
            Self::Int(amount) => Some(amount.constant()? != 0),
            Self::Text(text) => text
                .contains(|c| c != crate::HOLE)
                .then_some(true)
                .or(text.is_empty().then_some(false)),
            Self::Path(_) | Self::Function(_) | Self::Program(_) | Self::Kernel(_) => Some(true),
            _ => None,
        }
    }

    pub fn is_unknown(&self) -> bool {
        matches!(self, Self::Open(_) | Self::Library(_))
    }

    /// A string or a path.
    pub fn as_text(&self) -> Option<&Text> {
        if let Self::Text(text) | Self::Path(text) = self { Some(text) } else { None }
    }

    pub fn as_str(&self) -> Option<&str> {
        self.as_text()?.known()
    }

    pub fn as_constant(&self) -> Option<i64> {
        if let Self::Int(amount) = self { amount.constant() } else { None }
    }
}
