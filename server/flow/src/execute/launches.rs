//! What a run of host code records: allocations, and launches with all that they give a kernel.

use super::host_calls::EXTENT;
use super::records::{LANES, Part};
use super::{Executor, geometry, layout};
use crate::limits;
use crate::symbols::{Origin, Path, Root, Symbol};
use crate::trace::{Cause, InputId, RegionId, SiteKind, Trace};
use gpulint_model::{Call, Callee, ClosureId, Expr, ExprKind, FunctionId, Span, Type, VariableId};
use gpulint_symbolic::{FALSE, TRUE, Term, TermId};
use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;

/// Each number and pointer that a kernel is given, under the path by which the kernel names it.
pub type Arguments = Vec<(Path, TermId)>;

pub struct HostRun {
    pub trace: Trace,
    pub launches: Vec<RecordedLaunch>,
    /// By region.
    pub allocations: Vec<Allocation>,
    /// The functions that were called and not entered.
    pub skipped: Vec<FunctionId>,
    /// The values that a variable of 64 bits has held.
    pub widened: FxHashSet<TermId>,
}

#[derive(Clone, Copy)]
pub struct Allocation {
    pub bytes: TermId,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Called {
    Kernel(FunctionId),
    /// An OpenCL kernel, or a function whose body is in another file.
    Named(SmolStr),
    /// A copy or a fill, whose arguments are where it starts and its bytes.
    Transfer,
}

impl Called {
    pub fn kernel(&self) -> Option<FunctionId> {
        if let Self::Kernel(kernel) = self { Some(*kernel) } else { None }
    }
}

/// A launch's sizes, the fastest axis first.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Shape {
    /// CUDA counts groups. OpenCL and SYCL count work-items.
    pub groups: Option<[TermId; 3]>,
    pub items: Option<[TermId; 3]>,
    /// `None` where the runtime chooses.
    pub group_size: Option<[TermId; 3]>,
}

pub struct RecordedLaunch {
    pub called: Called,
    pub span: Span,
    /// The function that it is written in, and the calls that lead there, the innermost first.
    pub host: FunctionId,
    pub callers: Vec<Span>,
    pub shape: Shape,
    /// Where the grid and the group's size are written.
    pub size_spans: [Span; 2],
    pub arguments: Arguments,
    pub condition: TermId,
    pub is_in_loop: bool,
}

/// The state that only a run of host code has.
#[derive(Default)]
pub struct Host<'a> {
    /// The functions of other files whose calls are recorded.
    watched: &'a [&'a str],
    /// What each cell of the heap holds until it is written, and each one's slot by its address.
    pub initial_heap: Vec<TermId>,
    pub cells: FxHashMap<TermId, u32>,
    /// The slots of the globals that other code may change.
    pub globals: Vec<u32>,
    pub has_skipped_code: bool,
    /// Those that no variable has held yet.
    pub unnamed_inputs: Vec<InputId>,
    /// Where each tensor is made.
    pub tensors: FxHashMap<TermId, Span>,
    /// The given tensors whose size the program tests against 32 bits.
    pub bounded_tensors: Vec<InputId>,
    /// By its memory, the range of each SYCL buffer and local accessor, and where that is made.
    pub ranges: FxHashMap<TermId, ([TermId; 3], Span)>,
    /// The `__constant__` variables that it has set.
    pub constants: Vec<VariableId>,
    pub macros: super::build_options::Macros,
    pub loop_depth: u32,
    pub is_in_last_iteration: bool,
    pub launches: Vec<RecordedLaunch>,
    pub skipped: Vec<FunctionId>,
    pub widened: FxHashSet<TermId>,
    allocations: Vec<Allocation>,
}

impl<'a> Host<'a> {
    pub fn new(watched: &'a [&'a str]) -> Self {
        Self { watched, ..Self::default() }
    }
}

impl<'a> Executor<'a> {
    pub(super) fn into_host_run(mut self) -> HostRun {
        let limited = self.tensors_with_limit();
        let Host { launches, allocations, skipped, widened, mut bounded_tensors, .. } =
            self.host.unwrap_or_default();
        bounded_tensors.extend(limited);
        for input in &mut self.trace.inputs {
            if matches!(input.origin, Origin::Rows | Origin::Tensor)
                && input.whole.is_some_and(|it| bounded_tensors.contains(&it))
            {
                input.origin = Origin::Caller;
            }
        }
        HostRun { trace: self.trace, launches, allocations, skipped, widened }
    }

    /// Gives the memory's address.
    pub(super) fn allocate(&mut self, bytes: TermId, span: Span) -> TermId {
        self.host.iter_mut().for_each(|host| host.allocations.push(Allocation { bytes, span }));
        self.trace.regions.push(Default::default());
        self.symbol(Symbol::Base(RegionId(self.trace.regions.len() as u32 - 1)))
    }

    pub(super) fn record_launch(
        &mut self,
        called: Called,
        span: Span,
        shape: Shape,
        size_spans: [Span; 2],
        arguments: Arguments,
    ) {
        let Some(host) = self.frames.last().map(|it| it.function).filter(|_| !self.state.is_dead)
        else {
            return;
        };
        let condition = self.current_condition();
        let sites =
            std::iter::successors(self.site, |&it| self.trace[it].outer).map(|it| &self.trace[it]);
        let is_named = |function: FunctionId| self.model[function].closure.is_none();
        let callers = sites
            .filter(|it| matches!(it.kind, SiteKind::Call(callee) if is_named(callee)))
            .map(|it| it.span)
            .collect();
        let condition = self.trace.guard(condition);
        if let Some(state) = &mut self.host {
            let is_in_loop = state.loop_depth > 0;
            state.launches.push(RecordedLaunch {
                called,
                span,
                host,
                callers,
                shape,
                size_spans,
                arguments,
                condition,
                is_in_loop,
            });
        }
    }

    pub(super) fn is_watching(&self) -> bool {
        self.host.as_ref().is_some_and(|host| !host.watched.is_empty())
    }

    /// A call of a function in another file, where that was asked for.
    pub(super) fn record_call(
        &mut self,
        id: FunctionId,
        bindings: &[(Option<VariableId>, TermId)],
        span: Span,
    ) {
        let function = &self.model[id];
        if self
            .host
            .as_ref()
            .is_none_or(|host| !host.watched.contains(&function.qualified_name.as_str()))
        {
            return;
        }
        let mut arguments = Vec::new();
        for (index, parameter) in (0..).zip(&function.parameters) {
            if let Some(&(_, value)) = bindings.iter().find(|it| it.0 == Some(*parameter)) {
                self.list_parts(
                    Path::new(Root::Parameter(index)),
                    value,
                    &self.model[*parameter].ty,
                    &mut arguments,
                );
            }
        }
        self.record_launch(
            Called::Named(function.qualified_name.clone()),
            span,
            Shape::default(),
            [span; 2],
            arguments,
        );
    }

    /// Lists each number and pointer in a value under the path by which a kernel names it.
    pub(super) fn list_parts(
        &mut self,
        path: Path,
        value: TermId,
        ty: &Type,
        listed: &mut Arguments,
    ) {
        let model = self.model;
        let parts: Vec<Part> = match ty {
            _ if listed.len() >= limits::LAUNCH_VALUES
                || path.fields.len() > limits::PATH_BYTES =>
            {
                return;
            }
            Type::Reference(target) => {
                let place = self.pointed_at(value);
                let value = self.read(&place, target);
                return self.list_parts(path, value, target, listed);
            }
            Type::Closure(closure) => return self.list_captures(*closure, listed),
            Type::Record(id) => {
                let is_other = |base: &&Type| *base != ty;
                model[*id]
                    .bases
                    .iter()
                    .filter(is_other)
                    .for_each(|base| self.list_parts(path.clone(), value, base, listed));
                model[*id]
                    .fields
                    .iter()
                    .map(|it| Part::new(it.name.clone(), it.ty.clone()))
                    .collect()
            }
            Type::Vector(element, lanes) => LANES
                .iter()
                .take((*lanes).into())
                .map(|&it| Part::new(it, (**element).clone()))
                .collect(),
            Type::Array(element, Some(length)) if *length as usize <= limits::FOLLOWED_ELEMENTS => {
                (0..*length as i64).map(|it| Part::element(it, (**element).clone())).collect()
            }
            _ if ty.library_name() == Some("dim3") || geometry::dimensions(ty) > Some(1) => {
                LANES[..3].iter().map(|&it| Part::new(it, Type::UINT)).collect()
            }
            _ if ty.library_name() == Some("cudaExtent") => {
                EXTENT.map(|it| Part::new(it, Type::SIZE)).into()
            }
            _ if ty.library_name() == Some("cudaPitchedPtr") => {
                let sizes = ["pitch", "xsize", "ysize"].map(|it| Part::new(it, Type::SIZE));
                let memory = Part::new("ptr", Type::Void.pointer_to(Default::default()));
                sizes.into_iter().chain([memory]).collect()
            }
            _ if layout::is_tensor_accessor(ty) => {
                return self.list_accessor(path, value, ty, listed);
            }
            _ => {
                self.list_range(&path, value, ty, listed);
                return listed.push((path, value));
            }
        };
        for part in parts {
            let value = self.field(value, &part);
            self.list_parts(path.field(&part.name), value, &part.ty, listed);
        }
    }

    fn list_captures(&mut self, closure: ClosureId, listed: &mut Arguments) {
        for capture in &self.model[closure].captures {
            let (ty, place) = (
                self.model[capture.variable].ty.without_reference(),
                self.variable_place(capture.variable),
            );
            let value = self.read(&place, ty);
            self.list_parts(Path::new(Root::Captured(capture.variable)), value, ty, listed);
        }
    }

    fn axes_of(&mut self, size: &'a Expr) -> [TermId; 3] {
        let value = match &size.kind {
            // `<<<{x, y}, ...>>>`
            ExprKind::Construct { arguments, .. } if size.ty == Type::Unknown => {
                self.library_object(arguments, &Type::library("dim3", Vec::new()), size.span)
            }
            _ => self.value(size),
        };
        self.axes(value, &size.ty)
    }

    /// Runs the grid, the block and the dynamic shared memory, and lists the last.
    fn configure(
        &mut self,
        sizes: [Option<&'a Expr>; 3],
        span: Span,
    ) -> Option<(Shape, [Span; 2], Arguments)> {
        let [grid, block] = [sizes[0]?, sizes[1]?];
        let shape = Shape {
            groups: Some(self.axes_of(grid)),
            items: None,
            group_size: Some(self.axes_of(block)),
        };
        let bytes = sizes[2].map_or(FALSE, |bytes| self.argument(bytes, &Type::SIZE));
        let listed = self.dynamic_memory(bytes, sizes[2].map_or(span, |it| it.span));
        Some((shape, [grid.span, block.span], listed))
    }

    fn dynamic_memory(&mut self, bytes: TermId, span: Span) -> Arguments {
        let memory = self.allocate(bytes, span);
        // Another rule reports a launch that gives none at all.
        Vec::from_iter((bytes != FALSE).then(|| (Path::new(Root::DynamicLocal), memory)))
    }

    pub(super) fn cuda_launch(
        &mut self,
        call: &'a Call,
        configuration: &'a [Expr],
        span: Span,
    ) -> TermId {
        match &call.callee {
            Callee::Indirect(pointer) => {
                let pointer = self.value(pointer);
                self.launch_through(pointer, call, configuration, span)
            }
            _ if call.is_uncertain => {
                self.launch_each(self.overloads_meant(call), call, configuration, span)
            }
            _ => self.launch_each(Vec::from_iter(call.function()), call, configuration, span),
        }
    }

    /// A pointer that a condition chose launches each of its kernels under that condition.
    fn launch_through(
        &mut self,
        pointer: TermId,
        call: &'a Call,
        configuration: &'a [Expr],
        span: Span,
    ) -> TermId {
        match self.trace.terms[pointer] {
            Term::Select(condition, then, otherwise) if self.steps_left > 0 => {
                let arm =
                    |it| move |this: &mut Self| this.launch_through(it, call, configuration, span);
                self.branch(condition, span, arm(then), arm(otherwise))
            }
            Term::Symbol(Symbol::Function(kernel)) => {
                self.launch_each(vec![kernel], call, configuration, span)
            }
            _ => self.launch_each(Vec::new(), call, configuration, span),
        }
    }

    fn launch_each(
        &mut self,
        kernels: Vec<FunctionId>,
        call: &'a Call,
        configuration: &'a [Expr],
        span: Span,
    ) -> TermId {
        if kernels.is_empty() || !self.is_on_host() {
            self.values(&call.arguments);
            return FALSE;
        }
        let sizes = [0, 1, 2].map(|index| configuration.get(index));
        for kernel in kernels {
            let Some((shape, size_spans, mut listed)) = self.configure(sizes, span) else { break };
            self.list_arguments(kernel, &call.arguments, &mut listed);
            // Memory that an unknown type sized cannot be measured in an overload's elements.
            if call.is_uncertain {
                listed.retain(|&(_, value)| self.region_of(value).is_none());
            }
            self.record_launch(Called::Kernel(kernel), span, shape, size_spans, listed);
        }
        FALSE
    }

    /// Where unknown types leave the choice open, the launch is that of each overload with no other.
    fn overloads_meant(&self, call: &Call) -> Vec<FunctionId> {
        let model = self.model;
        let Some(chosen) = call.function().map(|it| &model[it]) else { return Vec::new() };
        let meant = model.functions().filter(|&(id, it)| {
            it.is_kernel
                && it.name == chosen.name
                && it.template_arguments.is_empty()
                && it.parameters.len() == call.arguments.len()
                && model.launches.iter().all(|launch| launch.kernel != Some(id))
        });
        meant.map(|(id, _)| id).collect()
    }

    fn list_arguments(
        &mut self,
        kernel: FunctionId,
        arguments: &'a [Expr],
        listed: &mut Arguments,
    ) {
        let function = &self.model[kernel];
        let count = function.parameters.len()
            - usize::from(function.is_variadic && !function.parameters.is_empty());
        self.scoped(|this| {
            for ((index, argument), &parameter) in
                (0..).zip(arguments).zip(&function.parameters[..count])
            {
                let ty = &this.model[parameter].ty;
                let value = this.argument(argument, ty);
                this.list_parts(Path::new(Root::Parameter(index)), value, ty, listed);
            }
        });
        self.list_constants(listed);
    }

    /// `cudaLaunchKernelEx`, whose sizes are the fields of a structure.
    pub(super) fn configured_launch(&mut self, call: &'a Call, span: Span) -> Option<TermId> {
        let [configuration, kernel, arguments @ ..] = &call.arguments[..] else { return None };
        let kernel = self.function_behind(kernel).filter(|&it| self.model[it].is_kernel)?;
        let pointer = self.value(configuration);
        let place = self.pointed_at(pointer);
        let (whole, dim3) = (self.read(&place, &Type::Unknown), Type::library("dim3", Vec::new()));
        let [groups, group_size] = ["gridDim", "blockDim"].map(|name| {
            let size = self.field(whole, &Part::new(name, dim3.clone()));
            Some(self.axes(size, &dim3))
        });
        let bytes = self.field(whole, &Part::new("dynamicSmemBytes", Type::SIZE));
        let mut listed = self.dynamic_memory(bytes, configuration.span);
        self.list_arguments(kernel, arguments, &mut listed);
        let shape = Shape { groups, items: None, group_size };
        self.record_launch(Called::Kernel(kernel), span, shape, [configuration.span; 2], listed);
        Some(FALSE)
    }

    /// `cudaLaunchKernel`, whose arguments are behind an array of pointers.
    pub(super) fn runtime_launch(&mut self, call: &'a Call, span: Span) -> Option<TermId> {
        let kernel =
            self.function_behind(call.arguments.first()?).filter(|&it| self.model[it].is_kernel)?;
        let (shape, size_spans, mut listed) =
            self.configure([1, 2, 4].map(|index| call.arguments.get(index)), span)?;
        let first = self.value(call.arguments.get(3)?);
        for (index, &parameter) in (0..).zip(&self.model[kernel].parameters) {
            let position = self.constant(index.into());
            let entry = self.advanced(gpulint_symbolic::Op::Add, first, position, &Type::SIZE);
            let place = self.pointed_at(entry);
            let pointer = self.read(&place, &Type::SIZE);
            let ty = Type::Reference(self.model[parameter].ty.clone().into());
            self.list_parts(Path::new(Root::Parameter(index)), pointer, &ty, &mut listed);
        }
        self.record_launch(Called::Kernel(kernel), span, shape, size_spans, listed);
        Some(FALSE)
    }

    /// `parallel_for` or `single_task`.
    pub(super) fn sycl_launch(&mut self, kernel: FunctionId, call: &'a Call) -> Option<TermId> {
        let (body, others) = call.arguments.split_last()?;
        let is_range = |it: &&Expr| it.ty.library_name().is_none_or(|name| name.ends_with("range"));
        let (mut shape, mut size_spans) =
            (Shape { items: Some([TRUE; 3]), ..Shape::default() }, [call.name_span; 2]);
        if call.short_name() == "parallel_for_work_group" {
            return None;
        } else if call.short_name() != "single_task" {
            let range = others.iter().take(2).find(is_range)?;
            // An offset moves every index, which a launch's shape cannot say.
            others.iter().all(|it| it.ty.library_name() != Some("sycl::id")).then_some(())?;
            let (value, class) = (self.value(range), range.ty.as_library());
            let part = Type::Library(
                gpulint_model::LibraryType {
                    name: "sycl::range".into(),
                    arguments: class.map(|it| it.arguments.clone()).unwrap_or_default(),
                }
                .into(),
            );
            size_spans = [range.span; 2];
            if range.ty.library_name() == Some("sycl::nd_range") {
                [shape.items, shape.group_size] = ["global", "local"].map(|name| {
                    let size = self.field(value, &Part::new(name, part.clone()));
                    Some(self.axes(size, &part))
                });
            } else if range.ty == Type::Unknown {
                return None;
            } else {
                shape.items = Some(self.axes(value, &range.ty));
            }
        }
        let (value, mut listed) = (self.value(body), Vec::new());
        self.list_parts(Path::new(Root::This), value, &body.ty, &mut listed);
        self.record_launch(Called::Kernel(kernel), call.name_span, shape, size_spans, listed);
        Some(self.unknown())
    }

    pub(super) fn note_narrowing(&mut self, value: TermId, converted: TermId, span: Span) {
        if self.is_on_host() && converted != value {
            self.trace.origins.entry(converted).or_insert(span);
        }
    }

    /// Code that is not followed may have tested these values, so no witness may choose them.
    pub(super) fn hide(&mut self, values: impl IntoIterator<Item = TermId>) {
        for id in self.trace.terms.cone(values) {
            if let Some(&Symbol::Input(input)) = self.as_symbol(id) {
                self.trace[input].origin = Origin::Hidden;
            }
        }
    }

    /// Unknown code that is given a message may end the program, and so refuse what led here.
    pub(super) fn may_refuse(&mut self, arguments: impl IntoIterator<Item = TermId>) {
        let has_message =
            arguments.into_iter().any(|it| matches!(self.as_symbol(it), Some(Symbol::Text(_))));
        let test = self
            .condition
            .map(|it| self.trace[it].test)
            .filter(|it| has_message && it.cause == Cause::Branch);
        self.hide(test.map(|it| it.passes));
    }

    /// The size of a number of elements, as a term.
    pub(super) fn bytes_for(&mut self, count: TermId, element: Option<&Type>) -> TermId {
        let size = match element.and_then(|it| self.model.size_of(it)) {
            Some(size) => self.constant(size as i64),
            None => self.unknown(),
        };
        self.product(&[count, size])
    }

    pub(super) fn element_bytes_for(&mut self, count: TermId, container: &Type) -> TermId {
        self.bytes_for(count, layout::element_of(container))
    }
}
