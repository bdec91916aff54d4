//! What the code declares: functions, variables, records, closures and launches.

use super::{AddressSpace, ClosureId, Expr, FunctionId, RecordId, Span, Specifiers, Stmt};
use super::{TemplateArgument, Type, VariableId};
use gpulint_syntax::ast::Qualifiers;
use smol_str::SmolStr;

#[derive(Debug, Default)]
pub struct Function {
    /// Unqualified. A lambda or a functor that is a kernel has the name given at its launch, if any.
    pub name: SmolStr,
    /// With its namespaces and its class, and without template arguments.
    pub qualified_name: SmolStr,
    pub name_span: Span,
    pub span: Span,
    /// Those of the definition and of its declarations together.
    pub specifiers: Specifiers,
    pub attributes: Vec<Attribute>,
    pub is_kernel: bool,
    pub template_arguments: Vec<TemplateArgument>,
    /// The call, launch or explicit instantiation that made this instance of a template.
    pub instantiated_at: Option<Span>,
    /// A template that nothing instantiates, read with its parameters unknown.
    pub is_uninstantiated: bool,
    pub record: Option<RecordId>,
    pub closure: Option<ClosureId>,
    /// In a method, the pointer `this`.
    pub this: Option<VariableId>,
    pub parameters: Vec<VariableId>,
    pub is_variadic: bool,
    pub result: Type,
    /// `None` where the unit only declares it.
    pub body: Option<Stmt>,
    /// Part of the body did not parse.
    pub is_damaged: bool,
    /// The project's functions that it calls, each with the call. Launches are not calls.
    pub calls: Vec<(FunctionId, Span)>,
    pub has_lambdas: bool,
    pub has_launches: bool,
    /// The `if constexpr` statements and the choices by architecture that could not be decided. A
    /// compiler drops a branch of each, so what is inside them may never be built.
    pub undecided: Vec<Span>,
    /// The parts of its body that may not become instructions: see [`super::Model::reach`].
    pub doubtful: Vec<(Span, Reach)>,
    /// What it calls, and the lambdas that it holds but for kernels.
    pub edges: Vec<CallEdge>,
    /// Set where a device compiler builds it: everything in OpenCL C, `__device__` and
    /// `__global__` functions, `SYCL_EXTERNAL` ones, and whatever a kernel calls.
    pub on_device: Option<DeviceUse>,
}

/// Whether code becomes instructions. Conditions that are tested at run time do not count.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    /// A constant rules it out, or the compiler runs it itself.
    Never,
    /// That depends on a constant or an overload that is not known.
    Maybe,
    Surely,
}

#[derive(Clone, Copy, Debug)]
pub struct CallEdge {
    pub callee: FunctionId,
    pub span: Span,
    pub name_span: Span,
    pub reach: Reach,
}

#[derive(Clone, Copy, Debug)]
pub struct DeviceUse {
    /// A kernel that reaches the function, or is it.
    pub kernel: Option<FunctionId>,
    /// The last call on a shortest way there.
    pub caller: Option<(FunctionId, Span)>,
    /// No way there is sure, so a compiler may never build it.
    pub is_uncertain: bool,
}

#[derive(Clone, Debug)]
pub struct Attribute {
    /// Without scope or underscores: `reqd_work_group_size`, `launch_bounds`, `aligned`.
    pub name: SmolStr,
    pub arguments: Vec<Option<i128>>,
    pub span: Span,
}

impl Function {
    pub fn is_destructor(&self) -> bool {
        self.name.starts_with('~')
    }

    pub fn attribute(&self, name: &str) -> Option<&Attribute> {
        self.attributes.iter().find(|attribute| attribute.name == name)
    }
}

#[derive(Debug, Default)]
pub struct Variable {
    pub name: SmolStr,
    pub name_span: Span,
    pub span: Span,
    pub ty: Type,
    pub type_span: Span,
    pub specifiers: Specifiers,
    /// Those of the variable itself, and not of what it points at.
    pub qualifiers: Qualifiers,
    /// Where the variable itself lives.
    pub space: AddressSpace,
    pub storage: Storage,
    /// The function that declares it.
    pub function: Option<FunctionId>,
    /// Already converted to `Construct` where it is a list.
    pub initializer: Option<Expr>,
    /// An array's written length, where that is not a known constant.
    pub unknown_length: Option<Box<Expr>>,
    /// It is `const` or `constexpr` itself, or an array of or a reference to such things.
    pub is_const: bool,
    /// It is a pointer to `const`.
    pub points_at_const: bool,
    /// It, or what it points at, is `volatile`.
    pub is_volatile: bool,
    /// It may change after its initialiser: assigned, its address taken, or bound to a reference.
    pub is_modified: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Storage {
    #[default]
    Automatic,
    Parameter,
    /// At namespace scope, a static member, or `static` in a function.
    Static,
}

#[derive(Debug, Default)]
pub struct Record {
    pub name: SmolStr,
    pub span: Span,
    pub template_arguments: Vec<TemplateArgument>,
    pub is_union: bool,
    pub is_final: bool,
    pub bases: Vec<Type>,
    /// Its own, without those of its bases.
    pub fields: Vec<Field>,
    pub has_virtual_methods: bool,
    /// It has a destructor or a copy constructor of its own.
    pub has_custom_copy: bool,
    /// It defines or deletes a way to copy or to move itself.
    pub declares_copy: bool,
    /// It is packed, aligned, damaged or has bit-fields, so its size is not worked out.
    pub has_special_layout: bool,
    /// The members that did not parse.
    pub damaged: Vec<Span>,
    pub has_constructor: bool,
    /// Its own, once a function on the host declares such an object.
    pub destructor: Option<FunctionId>,
    /// It has an `operator new` or an `operator delete`, or may inherit one.
    pub has_own_allocator: bool,
}

impl Record {
    /// Whether a list in braces gives its fields in order.
    pub fn is_aggregate(&self) -> bool {
        !self.has_constructor && !self.is_union && !self.has_special_layout && self.bases.is_empty()
    }
}

#[derive(Debug)]
pub struct Field {
    pub name: SmolStr,
    pub span: Span,
    pub ty: Type,
    pub is_bit_field: bool,
    pub is_volatile: bool,
    pub initializer: Option<Expr>,
}

/// A lambda. Its body names the variables that it captures directly.
#[derive(Debug, Default)]
pub struct Closure {
    pub span: Span,
    /// The function that it is written in.
    pub parent: Option<FunctionId>,
    pub is_mutable: bool,
    /// What the body uses from outside, `this` among it.
    pub captures: Vec<Capture>,
    /// Its body, once for each instantiation.
    pub functions: Vec<FunctionId>,
}

#[derive(Clone, Copy, Debug)]
pub struct Capture {
    pub variable: VariableId,
    /// For `this`: the pointer was captured, and not `*this`.
    pub is_by_reference: bool,
    /// The lambda's brackets name it.
    pub is_explicit: bool,
    pub first_use: Span,
}

/// A `<<<...>>>`, a `cudaLaunchKernel`, or a SYCL `parallel_for` or `single_task`.
#[derive(Debug)]
pub struct Launch {
    pub span: Span,
    pub host: FunctionId,
    /// The call of `host` whose arguments give the sizes, and the function that it stands in.
    pub caller: Option<(FunctionId, Span)>,
    pub kernel: Option<FunctionId>,
    /// CUDA's grid, in blocks.
    pub groups: Option<Extent>,
    /// SYCL's global range, in work-items.
    pub items: Option<Extent>,
    /// CUDA's block or SYCL's local range.
    pub group_size: Option<Extent>,
    /// CUDA's third launch parameter, where it is written.
    pub dynamic_local_bytes: Option<(Option<u64>, Span)>,
}

impl Launch {
    pub fn blank(span: Span, host: FunctionId) -> Self {
        let (caller, kernel, groups, items, group_size, dynamic_local_bytes) = Default::default();
        Self { span, host, caller, kernel, groups, items, group_size, dynamic_local_bytes }
    }
}

/// A size in three dimensions. Axis 0 varies fastest, so it is SYCL's last dimension.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Extent {
    /// 1 on an axis that is not used.
    pub axes: [Option<u64>; 3],
    pub span: Span,
}

impl Extent {
    pub fn total(&self) -> Option<u64> {
        self.axes.iter().try_fold(1u64, |total, axis| Some(total.saturating_mul((*axis)?)))
    }
}
