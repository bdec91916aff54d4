//! OpenCL's host API: buffers, kernel objects with their arguments, and launches.

use super::launches::{Called, Shape};
use super::memory::Place;
use super::records::Part;
use super::{Executor, Program};
use crate::symbols::{Path, Root, Symbol};
use gpulint_library::{ClassTraits, Host};
use gpulint_model::{Call, Callee, Expr, ExprKind, RecordId, Span, Type, VariableId};
use gpulint_symbolic::{FALSE, Op, TRUE, TermId};
use rustc_hash::FxHashMap;
use smol_str::{SmolStr, format_smolstr};

/// What a call does towards an OpenCL launch.
pub fn step(call: &Call) -> Option<Host> {
    use Host::{CreatesBuffer, CreatesKernel, EnqueuesKernel, SetsArgument};
    call.host_effect()
        .filter(|it| matches!(it, CreatesBuffer | CreatesKernel | SetsArgument | EnqueuesKernel))
        .or(functor_of(call).map(|_| EnqueuesKernel))
}

/// The `cl::KernelFunctor` that is called.
fn functor_of(call: &Call) -> Option<&Expr> {
    match &call.callee {
        Callee::Indirect(callee) if callee.ty.is_class(ClassTraits::KERNEL_FUNCTOR) => Some(callee),
        _ => None,
    }
}

/// The field of a kernel object that holds its name. Each argument is under its path.
const NAME: &str = "name()";
/// The fields of a `cl::EnqueueArgs`.
const RANGES: [&str; 2] = ["global", "local"];

impl<'a> Executor<'a> {
    pub(super) fn opencl_call(&mut self, call: &'a Call, expr: &'a Expr) -> Option<TermId> {
        if let (Some(Host::LocalArgument), [bytes]) = (call.host_effect(), &call.arguments[..]) {
            return Some(self.opencl_buffer(bytes, bytes.span));
        }
        let result = match (step(call)?, &call.object, &call.arguments[..]) {
            (Host::CreatesBuffer, _, [_, _, bytes, _, status]) => {
                self.give_back(status, FALSE);
                self.opencl_buffer(bytes, expr.span)
            }
            (Host::CreatesKernel, _, [_, name, status]) => {
                self.give_back(status, FALSE);
                self.opencl_kernel(name)
            }
            (Host::SetsArgument, None, [kernel, index, bytes, pointer])
            | (Host::SetsArgument, Some(kernel), [index, bytes, pointer]) => {
                let ty = pointer.without_casts().ty.pointee().cloned().unwrap_or_default();
                let value = match self.value(pointer) {
                    FALSE => self.opencl_buffer(bytes, bytes.span),
                    address => {
                        let place = self.pointed_at(address);
                        self.read(&place, &ty)
                    }
                };
                let index = self.value(index);
                self.set_argument(kernel, index, value, &ty)
            }
            (Host::SetsArgument, Some(kernel), [index, given]) => {
                let (value, index) = (self.value(given), self.value(index));
                self.set_argument(kernel, index, value, &given.ty)
            }
            (Host::EnqueuesKernel, None, [_, kernel, count, offset, global, local, ..]) => {
                let count = self.value(count);
                let count =
                    self.trace.terms.as_constant(count).filter(|it| (1..=3).contains(it))?;
                let sizes = [global, local].map(|sizes| self.sizes_behind(sizes, count));
                offset.is_null().then_some(())?;
                self.enqueue(kernel, sizes, [global.span, local.span], call.name_span)?
            }
            (Host::EnqueuesKernel, Some(_), [kernel, offset, global, rest @ ..])
                if global.ty.pointee().is_none() && (offset.is_null() || is_null_range(offset)) =>
            {
                let given =
                    [Some(global), rest.first()].map(|it| it.filter(|it| !is_null_range(it)));
                let sizes = given.map(|size| {
                    size.map(|size| {
                        let value = self.value(size);
                        self.axes(value, &size.ty)
                    })
                });
                self.enqueue(
                    kernel,
                    sizes,
                    [global.span, given[1].unwrap_or(global).span],
                    call.name_span,
                )?
            }
            _ => return None,
        };
        Some(result)
    }

    /// `functor(cl::EnqueueArgs(queue, global, local), arguments...)`
    pub(super) fn functor_launch(&mut self, call: &'a Call) -> Option<TermId> {
        let (kernel, (ranges, arguments)) = (functor_of(call)?, call.arguments.split_first()?);
        let given = self.value(ranges);
        let sizes = RANGES.map(|name| {
            let size = self.set_field(given, name)?;
            Some(self.axes(size, &Type::library("cl::NDRange", Vec::new())))
        });
        let wanted = &kernel.ty.as_library()?.arguments;
        for (index, argument) in arguments.iter().enumerate() {
            let ty = match wanted.get(index) {
                Some(gpulint_model::TemplateArgument::Type(ty)) if ty.is_arithmetic() => ty,
                _ => &argument.ty,
            };
            let (value, index) = (self.argument(argument, ty), self.constant(index as i64));
            self.set_argument(kernel, index, value, ty);
        }
        self.enqueue(kernel, sizes, [ranges.span; 2], call.name_span);
        Some(self.unknown())
    }

    pub(super) fn opencl_object(
        &mut self,
        arguments: &'a [Expr],
        ty: &Type,
        span: Span,
    ) -> Option<TermId> {
        match (ty.library_name()?, arguments) {
            ("cl::Buffer", [_, _, bytes, ..]) if bytes.ty.as_int().is_some() => {
                Some(self.opencl_buffer(bytes, span))
            }
            ("cl::Kernel", [_, name, ..]) => Some(self.opencl_kernel(name)),
            (_, [kernel]) if ty.is_class(ClassTraits::KERNEL_FUNCTOR) => Some(self.value(kernel)),
            (_, [_, name, ..]) if ty.is_class(ClassTraits::KERNEL_FUNCTOR) => {
                Some(self.opencl_kernel(name))
            }
            ("cl::EnqueueArgs", _) => {
                let is_range = |it: &&Expr| {
                    it.ty.library_name() == Some("cl::NDRange")
                        || it.ty.is_arithmetic()
                        || is_null_range(it)
                };
                let ranges: Vec<_> = arguments.iter().skip_while(|it| !is_range(it)).collect();
                let sizes = match &ranges[..] {
                    [offset, sizes @ ..] if sizes.len() == 2 => {
                        is_null_range(offset).then_some(sizes)?
                    }
                    sizes => sizes,
                };
                let range = Type::library("cl::NDRange", Vec::new());
                let sizes = sizes.iter().take_while(|it| !is_null_range(it));
                let sizes: Vec<_> = sizes.map(|it| self.argument(it, &range)).collect();
                Some(self.record(RANGES.into_iter().zip(sizes)))
            }
            _ => None,
        }
    }

    fn opencl_buffer(&mut self, bytes: &'a Expr, span: Span) -> TermId {
        let bytes = self.argument(bytes, &Type::SIZE);
        self.allocate(bytes, span)
    }

    fn opencl_kernel(&mut self, name: &'a Expr) -> TermId {
        let (name, handle) = (self.value(name), self.unknown());
        self.cell(handle, |this| this.record([(NAME, name)]));
        handle
    }

    fn kernel_object(&mut self, kernel: &'a Expr) -> Place {
        let handle = self.value(kernel);
        Place::Slot(self.cell(handle, Self::unknown))
    }

    fn set_argument(
        &mut self,
        kernel: &'a Expr,
        index: TermId,
        value: TermId,
        ty: &Type,
    ) -> TermId {
        let object = self.kernel_object(kernel);
        let held = self.read(&object, &Type::Unknown);
        let changed = match self.trace.terms.as_constant(index) {
            Some(index) => {
                let mut listed = Vec::new();
                self.list_parts(Path::new(Root::Parameter(0)), value, ty, &mut listed);
                let fields = listed
                    .into_iter()
                    .map(|(path, value)| (format_smolstr!("{index}{}", path.fields), value));
                fields.fold(held, |whole, (field, value)| self.with(whole, &field, value))
            }
            // It may replace any of them.
            None => {
                let name = self.field(held, &Part::new(NAME, Type::Unknown));
                self.record([(NAME, name)])
            }
        };
        self.write(&object, changed);
        FALSE
    }

    /// `None` for a null pointer.
    fn sizes_behind(&mut self, pointer: &'a Expr, count: i64) -> Option<[TermId; 3]> {
        let first = Some(self.value(pointer)).filter(|&it| it != FALSE)?;
        Some([0, 1, 2].map(|axis| {
            if axis >= count {
                return TRUE;
            }
            let axis = self.constant(axis);
            let address = self.advanced(Op::Add, first, axis, &Type::SIZE);
            let place = self.pointed_at(address);
            self.read(&place, &Type::SIZE)
        }))
    }

    /// Only for a launch with no offset, which would move every index.
    fn enqueue(
        &mut self,
        kernel: &'a Expr,
        [items, group_size]: [Option<[TermId; 3]>; 2],
        size_spans: [Span; 2],
        span: Span,
    ) -> Option<TermId> {
        let object = self.kernel_object(kernel);
        let held = self.read(&object, &Type::Unknown);
        let name = self.field(held, &Part::new(NAME, Type::Unknown));
        let Symbol::Text(name) = self.as_symbol(name)?.clone() else { return None };
        let (mut fields, cone) = (
            Vec::new(),
            self.trace.terms.cone_through([held], |it| match it {
                Symbol::With { whole, .. } => [*whole].into_iter().collect(),
                _ => Default::default(),
            }),
        );
        for id in cone {
            if let Some(Symbol::With { field, .. }) = self.as_symbol(id)
                && !fields.contains(field)
            {
                fields.push(field.clone());
            }
        }
        let arguments = fields.into_iter().filter_map(|field| {
            let (index, rest) = field.split_at(field.find('.').unwrap_or(field.len()));
            let path = Path { root: Root::Parameter(index.parse().ok()?), fields: rest.into() };
            Some((path, self.field(held, &Part::new(field, Type::Unknown))))
        });
        let mut arguments = arguments.collect();
        self.list_macros(&mut arguments);
        self.record_launch(
            Called::Named(name),
            span,
            Shape { groups: None, items: Some(items?), group_size },
            size_spans,
            arguments,
        );
        Some(FALSE)
    }

    /// A global or a member may have been given its kernel object in any function. Its name is
    /// known where it is only ever created with one.
    pub(super) fn name_kernel_object(&mut self, holder: &Expr, handle: TermId) {
        if !self.is_on_host()
            || !matches!(holder.ty.library_name(), Some("cl_kernel" | "cl::Kernel"))
        {
            return;
        }
        let names = self.program.kernel_names.get_or_init(|| kernel_names(self.program));
        if let Some(name) = Holder::of(holder).and_then(|it| names.get(&it)?.clone()) {
            let name = self.symbol(Symbol::Text(name));
            self.cell(handle, |this| this.record([(NAME, name)]));
        }
    }
}

/// Where a kernel object is kept.
#[derive(PartialEq, Eq, Hash)]
pub enum Holder {
    Variable(VariableId),
    Field(RecordId, SmolStr),
}

/// `None` for a holder that is given several.
pub type KernelNames = FxHashMap<Holder, Option<SmolStr>>;

impl Holder {
    fn of(expr: &Expr) -> Option<Self> {
        match &expr.kind {
            ExprKind::Variable(id) => Some(Self::Variable(*id)),
            ExprKind::Field(object, name) if let Type::Record(id) = object.ty => {
                Some(Self::Field(id, name.clone()))
            }
            _ => None,
        }
    }
}

fn kernel_names(program: &Program) -> KernelNames {
    let mut names = KernelNames::default();
    for (id, _) in program.model.functions().filter(|(id, _)| program.summaries[*id].reaches_device)
    {
        program.model.each_expr(id, |expr| {
            let ExprKind::Assign(None, target, value) = &expr.kind else { return };
            let Some(holder) = Holder::of(target).filter(|_| !value.is_null()) else { return };
            let arguments = match &value.without_casts().kind {
                ExprKind::Call(call) if step(call) == Some(Host::CreatesKernel) => {
                    &call.arguments[..]
                }
                ExprKind::Construct { arguments, .. } => arguments,
                _ => &[],
            };
            let name = arguments.get(1).and_then(|name| match &name.kind {
                ExprKind::String(name) => Some(SmolStr::from(name.as_str())),
                _ => None,
            });
            let known = names.entry(holder).or_insert_with(|| name.clone());
            known.take_if(|it| Some(&*it) != name.as_ref());
        });
    }
    names
}

fn is_null_range(size: &Expr) -> bool {
    matches!(&size.kind, ExprKind::Library(name) if name == "cl::NullRange")
}
