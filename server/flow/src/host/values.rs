//! What is known of a host variable.

use super::sizes::Size;
use gpulint_library::{Allocator, Place, Release};
use gpulint_model::{FloatType, Span, Type, VariableId};
use smol_str::SmolStr;
use std::rc::Rc;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Memory {
    /// The heap, the stack or a container.
    Host,
    /// On the host, and mapped for devices.
    Pinned,
    /// Moved to whichever side touches it.
    Managed,
    Device,
    /// A caller or a field supplies it, and its kind is not known.
    Opaque,
    /// Any other object of a runtime.
    Handle,
    /// Given back to its allocator, at the allocation's `span`.
    Freed,
    /// An OpenCL buffer, which is a handle and no pointer.
    Buffer {
        is_read_only: bool,
        /// It may use the host's memory in place.
        is_over_host: bool,
        /// The kind of number that it was filled with.
        real: Option<FloatType>,
    },
    /// None yet: the pointer is declared at the allocation's `span`, as null or with no value.
    Absent {
        is_null: bool,
    },
}

#[derive(Debug)]
pub struct Allocation {
    pub memory: Memory,
    /// As a message says it: "`cudaMalloc`", "a `std::vector`".
    pub source: String,
    pub span: Span,
    /// `None` for what frees itself.
    pub release: Option<Release>,
    pub size: Option<Size>,
    pub size_span: Span,
    /// The local variable whose scope ends its life.
    pub owner: Option<VariableId>,
    pub home: Option<Home>,
}

/// What an object belongs to, with where that is selected or made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Home {
    Device(i128, Span),
    Context(Span),
}

impl Home {
    pub fn span(self) -> Span {
        let (Self::Device(_, span) | Self::Context(span)) = self;
        span
    }

    pub fn excludes(self, other: Self) -> bool {
        match (self, other) {
            (Self::Device(left, _), Self::Device(right, _)) => left != right,
            (Self::Context(left), Self::Context(right)) => left != right,
            _ => false,
        }
    }
}

impl Allocation {
    /// Memory of unknown size that nothing has to free.
    pub fn new(memory: Memory, source: impl Into<String>, span: Span) -> Self {
        Self {
            memory,
            source: source.into(),
            span,
            release: None,
            size: None,
            size_span: span,
            owner: None,
            home: None,
        }
    }

    pub fn by(allocator: Allocator, name: &str, span: Span) -> Self {
        let memory = match allocator.place {
            Place::Host => Memory::Host,
            Place::Pinned => Memory::Pinned,
            Place::Managed => Memory::Managed,
            Place::Device => Memory::Device,
        };
        Self { release: Some(allocator.release), ..Self::new(memory, format!("`{name}`"), span) }
    }
}

/// A variable, or a field of one.
pub type Path = (VariableId, SmolStr);

#[derive(Clone, Debug, Default)]
pub enum Value {
    #[default]
    Unknown,
    Int(i128),
    /// What a runtime's call returns to say whether it failed.
    Status,
    /// `is_start` is false once the pointer has been moved.
    Pointer {
        into: Rc<Allocation>,
        is_start: bool,
    },
    AddressOf(Path),
    Queue(Queue),
    /// The command with this number has to finish for the event to.
    Event(usize),
    /// The address that a `__device__` function has on the host.
    DeviceFunction,
    /// A container of events.
    Events(Vec<usize>),
    KernelHandle(usize),
    /// The string literal with this number.
    Text(usize),
    /// A copy of a record: the pointers in it, each under the way to its field, as `.a.b`.
    Record(Rc<[(SmolStr, Value)]>),
}

/// A SYCL queue or a CUDA stream.
#[derive(Clone, Copy, Debug)]
pub struct Queue {
    pub span: Span,
    /// `None` where its properties are not known.
    pub is_in_order: Option<bool>,
    /// CUDA's default stream does not wait for it, nor it for that.
    pub is_non_blocking: bool,
    /// Which one, where `span` makes an array of streams.
    pub element: i128,
    /// Which one, where `span` is in a constructor or a helper that has made several.
    pub copy: usize,
    pub home: Option<Home>,
}

impl PartialEq for Queue {
    fn eq(&self, other: &Self) -> bool {
        (self.span, self.element, self.copy) == (other.span, other.element, other.copy)
    }
}

impl Queue {
    pub fn new(span: Span, is_in_order: Option<bool>) -> Self {
        Self { span, is_in_order, is_non_blocking: false, element: 0, copy: 0, home: None }
    }
}

impl Value {
    pub fn start_of(allocation: Allocation) -> Self {
        Self::Pointer { into: Rc::new(allocation), is_start: true }
    }

    pub fn record(mut fields: Vec<(SmolStr, Self)>) -> Self {
        fields.sort_by(|left, right| left.0.cmp(&right.0));
        if fields.is_empty() { Self::Unknown } else { Self::Record(fields.into()) }
    }

    pub fn allocation(&self) -> Option<&Rc<Allocation>> {
        match self {
            Self::Pointer { into, .. } => Some(into),
            _ => None,
        }
    }

    /// The allocation, where the pointer is to its start.
    pub fn whole(&self) -> Option<&Rc<Allocation>> {
        self.allocation().filter(|_| matches!(self, Self::Pointer { is_start: true, .. }))
    }

    pub fn memory(&self) -> Option<Memory> {
        self.allocation().map(|it| it.memory)
    }

    pub fn queue(&self) -> Option<Queue> {
        if let Self::Queue(queue) = self { Some(*queue) } else { None }
    }

    pub fn event(&self) -> Option<usize> {
        if let Self::Event(command) = self { Some(*command) } else { None }
    }

    pub fn home(&self) -> Option<Home> {
        self.queue().map_or_else(|| self.allocation()?.home, |it| it.home)
    }

    pub fn is_into(&self, allocation: &Rc<Allocation>) -> bool {
        self.allocation().is_some_and(|it| Rc::ptr_eq(it, allocation))
    }

    /// A number after conversion to the type, which may be an enum that is not declared.
    pub fn converted(self, ty: &Type) -> Self {
        match self {
            Self::Int(_) if matches!(ty, Type::Float(_)) => Self::Unknown,
            Self::Int(value) => Self::Int(ty.convert(value).unwrap_or(value)),
            other => other,
        }
    }

    pub fn moved(self) -> Self {
        match self {
            Self::Pointer { into, .. } => Self::Pointer { into, is_start: false },
            _ => Self::Unknown,
        }
    }
}

impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Int(left), Self::Int(right)) => left == right,
            (
                Self::Pointer { into, is_start },
                Self::Pointer { into: other, is_start: is_other_start },
            ) => Rc::ptr_eq(into, other) && is_start == is_other_start,
            (Self::AddressOf(left), Self::AddressOf(right)) => left == right,
            (Self::Queue(left), Self::Queue(right)) => left == right,
            (Self::DeviceFunction, Self::DeviceFunction) | (Self::Status, Self::Status) => true,
            (Self::Events(left), Self::Events(right)) => left == right,
            (Self::Record(left), Self::Record(right)) => left == right,
            (Self::Event(left), Self::Event(right))
            | (Self::Text(left), Self::Text(right))
            | (Self::KernelHandle(left), Self::KernelHandle(right)) => left == right,
            _ => false,
        }
    }
}
