//! A kernel's inputs and sizes as terms over one set of unknowns: a launch's, or its own.

use super::Kernel;
use super::dependence::Depends;
use super::probe::Probe;
use crate::launch::{LaunchContext, Reach, Role, Shape, Unknown, Unknowns};
use crate::limits;
use crate::symbols::{Builtin, InputKind, Origin, Path, Symbol};
use crate::trace::{EventKind, Region, RegionId, Trace};
use gpulint_model::AddressSpace;
use gpulint_symbolic::{FALSE, Formula, Int, Op, TRUE, Term, TermId, Values, Variable};
use rustc_hash::FxHashMap;

#[derive(Clone, Hash)]
pub struct Binding {
    pub unknowns: Unknowns,
    pub conditions: Vec<TermId>,
    /// How many of them, from the first, the host code tests.
    pub host_conditions: usize,
    pub grid: [TermId; 3],
    pub block: [TermId; 3],
    pub items: [TermId; 3],
    pub sub_group: TermId,
    /// By the trace's leaves, and by its regions.
    pub leaves: Vec<TermId>,
    pub pointers: Vec<TermId>,
    /// Each region for which the launch passes the same pointer as for an earlier one, with that one.
    pub aliases: Vec<(RegionId, RegionId)>,

    pub is_launched: bool,
    /// The range has no groups that the kernel can tell, and its last may be cut short.
    pub is_plain_range: bool,
    pub may_be_partial: bool,
}

/// One launch in numbers.
#[derive(Clone, Debug)]
pub struct Execution {
    pub assignment: Vec<i64>,
    pub grid: [i64; 3],
    pub block: [i64; 3],
    pub items: [i64; 3],
    pub sub_group: i64,
    pub leaves: Vec<i64>,
    /// By region.
    pub extents: Vec<Extent>,
    /// A group that gets to the code in question.
    pub focus: [i64; 3],
    /// Memory holds only the first few numbers, which pass most tests of a bound.
    pub has_small_data: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Extent {
    pub is_null: bool,
    /// The offsets from the region's base at which its memory starts and ends.
    pub bounds: Option<(i64, i64)>,
    pub allocation: Option<Variable>,
    /// The region whose addresses it has, where the launch gives one buffer for both.
    pub alias_of: Option<RegionId>,
}

const SIZE: InputKind = InputKind::Int(Int { bits: 32, is_signed: true });

impl Execution {
    /// The region that holds all these accesses, if one does. `unsized_bounds` stands for bounds
    /// that are not known.
    pub fn region_holding(
        &self,
        addresses: &Values,
        bytes: u64,
        unsized_bounds: (i64, i64),
    ) -> Option<RegionId> {
        let [Some((region, first)), Some((other, last))] = addresses.ends()?.map(RegionId::split)
        else {
            return None;
        };
        let (start, end) = self.extents.get(region.0 as usize)?.bounds.unwrap_or(unsized_bounds);
        (region == other && first >= start && last.saturating_add_unsigned(bytes) <= end)
            .then_some(region)
    }

    pub fn threads(&self) -> usize {
        self.block.iter().product::<i64>() as usize
    }

    pub fn group_count(&self) -> i64 {
        self.grid.iter().fold(1, |all, &it| all.saturating_mul(it))
    }

    pub fn last_group(&self) -> [i64; 3] {
        self.grid.map(|count| count - 1)
    }

    pub fn coordinates(&self, thread: usize) -> [i64; 3] {
        let ([width, height, _], thread) = (self.block, thread as i64);
        [thread % width, thread / width % height, thread / (width * height)]
    }
}

fn aliases(trace: &Trace, launch: &LaunchContext) -> Vec<(RegionId, RegionId)> {
    let given = |(id, region): (RegionId, &Region)| {
        let (_, pointer) =
            launch.arguments.iter().find(|it| Some(&it.0) == region.path.as_ref())?;
        (region.space == AddressSpace::Global
            && !region.has_assumed_layout
            && launch.unknowns.terms.as_constant(*pointer).is_none())
        .then_some((id, *pointer))
    };
    let buffers: Vec<_> = (0..).map(RegionId).zip(&trace.regions).filter_map(given).collect();
    let first = |pointer| buffers.iter().find(|it| it.1 == pointer).map(|it| it.0);
    buffers
        .iter()
        .filter_map(|&(id, pointer)| Some((id, first(pointer).filter(|&it| it != id)?)))
        .collect()
}

/// A term of the kernel's over the launch's unknowns, if the launch gives every macro in it.
fn with_macros(
    trace: &Trace,
    id: TermId,
    unknowns: &mut Unknowns,
    given: &mut impl FnMut(&mut Unknowns, &Option<Path>) -> Option<TermId>,
) -> Option<TermId> {
    let mut copied = FxHashMap::default();
    for part in trace.terms.cone([id]) {
        match trace.terms.as_symbol(part) {
            Some(&Symbol::Input(input)) => {
                _ = copied.insert(part, given(unknowns, &trace[input].path)?)
            }
            Some(_) => return None,
            None => {}
        }
    }
    Some(unknowns.terms.import(&trace.terms, id, &mut copied, &mut |_, _, _, _| FALSE))
}

impl Binding {
    pub fn new(kernel: &Kernel, launch: Option<&LaunchContext>, reach: Reach) -> Self {
        let (trace, mut unknowns, mut copied) =
            (&kernel.trace, Unknowns::default(), FxHashMap::default());
        let mut given = |unknowns: &mut Unknowns, path: &Option<Path>| {
            let (launch, path) = launch.zip(path.as_ref())?;
            Some(unknowns.import(
                &launch.unknowns,
                launch.arguments.iter().find(|it| it.0 == *path)?.1,
                &mut copied,
            ))
        };
        let mut leaves = Vec::new();
        for leaf in &kernel.dependence.leaves {
            let input = match trace.terms.as_symbol(leaf.term) {
                Some(Symbol::Input(id)) => Some(&trace[*id]),
                _ => None,
            };
            let origin =
                if launch.is_some() && input.is_some() { Origin::Hidden } else { leaf.origin };
            let own = || {
                Unknown::new(input.map(|it| it.name.clone()).unwrap_or_default(), leaf.kind, origin)
            };
            let path = match trace.terms.as_symbol(leaf.term) {
                Some(Symbol::Load(load)) => trace.constant_path(load.address),
                _ => input.and_then(|it| it.path.clone()),
            };
            leaves.push(given(&mut unknowns, &path).unwrap_or_else(|| unknowns.add(own())));
        }
        let mut pointers = Vec::new();
        for (id, region) in (0..).map(RegionId).zip(&trace.regions) {
            let may_be_null = (region.path.is_some() || region.bytes.is_none())
                && kernel.tested_for_null.contains(&id);
            let own = |unknowns: &mut Unknowns| match may_be_null {
                true => unknowns.add(Unknown::new("", InputKind::Flag, Origin::Caller)),
                false => TRUE,
            };
            if let Some((launch, length)) = launch.zip(region.length)
                && let Some(count) = with_macros(trace, length, &mut unknowns, &mut given)
            {
                let bytes = unknowns.terms.wide_by(Op::Mul, count, region.element_bytes as i64);
                let allocation = Some((bytes, launch.location.clone()));
                pointers.push(unknowns.add(Unknown {
                    allocation,
                    ..Unknown::new("", InputKind::Pointer, Origin::Hidden)
                }));
                continue;
            }
            // Of a pointer from elsewhere, only whether it is null can matter.
            let is_allocated = launch.is_some_and(|launch| {
                let value = launch.arguments.iter().find(|it| Some(&it.0) == region.path.as_ref());
                launch
                    .unknowns
                    .variables_of(value.map(|it| it.1))
                    .iter()
                    .any(|&it| launch.unknowns[it].allocation.is_some())
            });
            let pointer =
                (is_allocated || may_be_null).then(|| given(&mut unknowns, &region.path)).flatten();
            pointers.push(pointer.unwrap_or_else(|| own(&mut unknowns)));
        }
        let shape = launch.map(|launch| {
            launch.shape.map(|id| unknowns.import(&launch.unknowns, id, &mut copied))
        });
        let conditions = launch
            .map(|it| unknowns.import_conditions(&it.unknowns, &it.conditions, reach, &mut copied));
        let mut conditions = conditions.unwrap_or_default();
        conditions.retain(|&it| it != TRUE);
        unknowns.free_validated(|_| true);
        let host_conditions = conditions.len();
        conditions.extend(unknowns.well_formed());
        let asks_width = trace.terms.iter().any(|(_, it)| *it == Term::Symbol(Symbol::Builtin(Builtin::SubGroupSize, 0)))
            || trace.events.iter().any(|it| matches!(it.kind, EventKind::Sync(sync) if sync.scope == gpulint_model::Scope::SubGroup));
        let sub_group = match kernel.declared.sub_group {
            None if asks_width => unknowns
                .add(Unknown { role: Role::SubGroup, ..Unknown::new("", SIZE, Origin::Hidden) }),
            width => unknowns.terms.constant(width.unwrap_or(limits::WARP)),
        };
        let (is_launched, may_be_partial) =
            (launch.is_some(), launch.is_some_and(|it| it.may_be_partial));
        let (grid, block, items) = ([TRUE; 3], [TRUE; 3], [TRUE; 3]);
        let mut binding = Self {
            unknowns,
            conditions,
            host_conditions,
            grid,
            block,
            items,
            sub_group,
            leaves,
            pointers,
            aliases: launch.map(|it| aliases(trace, it)).unwrap_or_default(),
            is_launched,
            is_plain_range: false,
            may_be_partial,
        };
        binding.bind_shape(kernel, shape.unwrap_or_default());
        binding.assign_roles(kernel);
        binding.assume_assertions(kernel);
        binding.keep_shifts_small(kernel);
        binding
    }

    fn bind_shape(&mut self, kernel: &Kernel, shape: Shape) {
        let used = kernel.block_axes();
        let is_fixed = kernel.declared.group_size.is_some()
            || shape.group_size.is_some_and(|it| {
                it.iter().all(|&it| self.unknowns.terms.as_constant(it).is_some())
            });
        let most_threads = if is_fixed && !kernel.declared.is_cuda {
            limits::CPU_GROUP_THREADS
        } else {
            limits::GROUP_THREADS
        };
        self.is_plain_range =
            shape.items.is_some() && shape.group_size.is_none() && !kernel.tells_groups_apart();
        for axis in 0..3 {
            let (terms, items) = (&mut self.unknowns.terms, shape.items.map(|it| it[axis]));
            let required =
                kernel.declared.group_size.and_then(|it| it[axis]).map(|it| terms.constant(it));
            self.block[axis] = match (shape.group_size.map(|it| it[axis]).or(required), items) {
                (Some(size), _) => size,
                (None, Some(items)) if self.is_plain_range => {
                    let is_flat = shape.items.is_some_and(|it| it[1..] == [TRUE; 2]);
                    let most = terms.constant(if is_flat { 2 * limits::WARP } else { 4 });
                    let is_small = terms.wide(Op::Lt, items, most);
                    terms.select(is_small, items, most)
                }
                (None, _) if used.contains(&axis) && items != Some(TRUE) => {
                    self.unknowns.add(Unknown::new("", SIZE, Origin::Hidden))
                }
                (None, _) => TRUE,
            };
            let (block, terms) = (self.block[axis], &mut self.unknowns.terms);
            self.conditions
                .extend(required.filter(|&it| it != block).map(|it| terms.wide(Op::Eq, block, it)));
            self.grid[axis] = match (shape.groups, items) {
                (Some(groups), _) => groups[axis],
                (None, Some(items)) => {
                    let rest = terms.wide(Op::Rem, items, block);
                    let [whole, has_rest] = [terms.wide(Op::Div, items, block), terms.truth(rest)];
                    self.conditions.extend((!self.is_plain_range).then(|| terms.not(has_rest)));
                    terms.wide(Op::Add, whole, has_rest)
                }
                (None, None) if kernel.least_groups(axis).is_some() => {
                    self.unknowns.add(Unknown::new("", SIZE, Origin::Hidden))
                }
                (None, None) => TRUE,
            };
            let (grid, terms) = (self.grid[axis], &mut self.unknowns.terms);
            self.items[axis] = items.unwrap_or_else(|| terms.wide(Op::Mul, grid, block));
            let most_groups = limits::GRID[if shape.groups.is_some() { axis } else { 0 }];
            for (size, most) in [(block, most_threads), (grid, most_groups)] {
                self.conditions
                    .extend([terms.wide(Op::Le, TRUE, size), terms.wide_by(Op::Le, size, most)]);
            }
        }
        let terms = &mut self.unknowns.terms;
        let threads = self.block.iter().fold(TRUE, |all, &it| terms.wide(Op::Mul, all, it));
        let most = kernel.declared.most_threads.filter(|_| terms.as_constant(threads).is_none());
        self.conditions.push(terms.wide_by(
            Op::Le,
            threads,
            most.unwrap_or(most_threads).min(most_threads),
        ));
        self.conditions.retain(|&it| it != TRUE);
    }

    fn assign_roles(&mut self, kernel: &Kernel) {
        let (used, unknowns) = (kernel.block_axes(), &mut self.unknowns);
        let is_buffer =
            |(_, region): &(&TermId, &crate::trace::Region)| region.space != AddressSpace::Local;
        let buffers = unknowns.variables_of(
            self.pointers.iter().zip(&kernel.trace.regions).filter(is_buffer).map(|it| *it.0),
        );
        let in_extents = unknowns.variables_of(
            buffers.iter().filter_map(|&it| Some(unknowns[it].allocation.as_ref()?.0)),
        );
        for axis in 0..3 {
            for variable in unknowns
                .variables_of([self.block[axis]])
                .into_iter()
                .filter(|_| !self.is_plain_range)
            {
                let is_whole_size = unknowns.as_variable(self.block[axis]) == Some(variable);
                let unknown = &mut unknowns[variable];
                if unknown.role == Role::Size
                    && unknown.is_number()
                    && (is_whole_size || !in_extents.contains(&variable))
                {
                    unknown.role = if is_whole_size
                        && !used.contains(&axis)
                        && unknown.origin > Origin::User
                    {
                        Role::UnusedAxis
                    } else {
                        Role::Block(axis as u8)
                    };
                }
            }
            for (size, is_grid) in [(self.grid[axis], true), (self.items[axis], false)] {
                let Some(variable) =
                    unknowns.as_variable(size).filter(|&it| unknowns[it].origin > Origin::User)
                else {
                    continue;
                };
                let is_read =
                    unknowns.variables_of(self.leaves.iter().copied()).contains(&variable)
                        || in_extents.contains(&variable);
                unknowns[variable].role = match (unknowns[variable].role, kernel.least_groups(axis))
                {
                    (Role::Size, None) if !is_read && (is_grid || !used.contains(&axis)) => {
                        Role::UnusedAxis
                    }
                    (Role::Size, Some(least)) if !is_read && is_grid => Role::Grid(least),
                    (role, _) => role,
                };
            }
        }
        // A host that rounds a size up to get its grid expects any size, wherever it keeps it.
        let cone = unknowns.terms.cone(self.grid.into_iter().filter(|_| self.is_launched));
        let has_remainder = |count: TermId| {
            cone.iter().any(
                |&it| matches!(unknowns.terms[it], Term::Binary(Op::Rem, _, of, _) if of == count),
            )
        };
        let dividend = |id: &TermId| match unknowns.terms[*id] {
            Term::Binary(Op::Div | Op::Shr, _, dividend, _)
                if !self.items.contains(&dividend)
                    && (unknowns.as_variable(dividend).is_none() || has_remainder(dividend)) =>
            {
                Some(dividend)
            }
            _ => None,
        };
        for variable in unknowns.variables_of(cone.iter().filter_map(dividend)) {
            if unknowns[variable].origin == Origin::Stored {
                unknowns[variable].origin = Origin::Caller;
            }
        }
    }

    /// What a kernel asserts of its arguments and sizes holds in every run that matters.
    fn assume_assertions(&mut self, kernel: &Kernel) {
        let (trace, dependence) = (&kernel.trace, &kernel.dependence);
        let guards = trace
            .events()
            .filter(|(_, it)| matches!(it.kind, EventKind::Abort))
            .map(|(id, _)| trace.guard_of(id));
        let is_of_launch = |&guard: &TermId| {
            !dependence.has(guard, Depends::VARYING | Depends::GROUP)
                && dependence.changes_with(guard).is_none()
        };
        for guard in guards.filter(is_of_launch).collect::<Vec<_>>() {
            let fails = Probe::project_into(self, kernel, guard);
            self.conditions.push(self.unknowns.terms.not(fails));
        }
    }

    /// An argument that the kernel shifts by counts bits. As large as a length, it gives no result.
    fn keep_shifts_small(&mut self, kernel: &Kernel) {
        let counts = self.variables_behind(kernel, kernel.shift_counts.iter().copied());
        if counts.is_empty() {
            return;
        }
        let of_host =
            self.conditions[..self.host_conditions].iter().chain(&self.items).chain(&self.block);
        let of_host = self.unknowns.variables_of(of_host.copied());
        for variable in counts.into_iter().filter(|it| !of_host.contains(it)) {
            let unknown = &self.unknowns[variable];
            if unknown.origin >= Origin::Caller && matches!(unknown.kind, InputKind::Int(_)) {
                let count = self.unknowns.terms.symbol(variable);
                self.conditions.push(self.unknowns.terms.wide_by(
                    Op::Le,
                    count,
                    limits::SHIFT_BITS,
                ));
            }
        }
    }

    /// No launch can meet the conditions.
    pub fn is_impossible(&self) -> bool {
        self.conditions.contains(&FALSE)
    }

    /// `None` where a size has no value, as the host divides by zero for it.
    pub fn execution(&self, kernel: &Kernel, assignment: Vec<i64>) -> Option<Execution> {
        let sizes = self.unknowns.variables.iter().filter_map(|it| Some(it.allocation.as_ref()?.0));
        let shape = [self.grid, self.block, self.items].into_iter().flatten();
        let roots = shape
            .chain([self.sub_group])
            .chain(self.leaves.iter().chain(&self.pointers).copied())
            .chain(sizes);
        let mut formula = Formula::new(&self.unknowns.terms, roots);
        let values = formula.evaluate(&assignment);
        let of = |id: TermId| values[id.index()];
        let extent = |(&pointer, region): (&TermId, &crate::trace::Region)| {
            let allocated = RegionId::split(of(pointer)).and_then(|(id, offset)| {
                let bytes = self.unknowns.variables.get(id.0 as usize)?.allocation.as_ref()?.0;
                Some((Variable(id.0), (-offset, of(bytes).checked_sub(offset)?)))
                    .filter(|_| !region.has_assumed_layout)
            });
            let declared = region.bytes.and_then(|bytes| Some((0, i64::try_from(bytes).ok()?)));
            Extent {
                is_null: of(pointer) == 0,
                bounds: declared.or(allocated.map(|it| it.1)),
                allocation: allocated.map(|it| it.0),
                alias_of: None,
            }
        };
        self.grid.iter().chain(&self.block).all(|&it| of(it) >= 1).then(|| Execution {
            grid: self.grid.map(of),
            block: self.block.map(of),
            items: self.items.map(of),
            sub_group: of(self.sub_group),
            leaves: self.leaves.iter().map(|&it| of(it)).collect(),
            extents: self.pointers.iter().zip(&kernel.trace.regions).map(extent).collect(),
            focus: [0; 3],
            has_small_data: false,
            assignment,
        })
    }

    /// False for an input in whose place the host takes a default.
    pub fn is_used(&self, kernel: &Kernel, execution: &Execution, variable: Variable) -> bool {
        let mut assignment = execution.assignment.clone();
        assignment[variable.index()] += limits::SHORT_RANGE;
        self.execution(kernel, assignment).is_none_or(|it| {
            (it.items, &it.leaves, &it.extents)
                != (execution.items, &execution.leaves, &execution.extents)
        })
    }

    /// The unknowns that terms of the trace rest on, through its leaves alone.
    pub fn variables_behind(
        &self,
        kernel: &Kernel,
        roots: impl IntoIterator<Item = TermId>,
    ) -> Vec<Variable> {
        let cone = kernel.dependence.cone(&kernel.trace, roots);
        self.unknowns.variables_of(
            cone.into_iter().filter_map(|id| Some(self.leaves[kernel.dependence.leaf_of(id)?])),
        )
    }

    /// Those that give a region's place and size.
    pub fn variables_of_extent(&self, region: RegionId) -> Vec<Variable> {
        let pointer = self.pointers[region.0 as usize];
        let sizes = self
            .unknowns
            .variables_of([pointer])
            .into_iter()
            .filter_map(|it| Some(self.unknowns[it].allocation.as_ref()?.0));
        self.unknowns.variables_of(sizes.chain([pointer]))
    }

    pub fn variables_of_grid(&self) -> Vec<Variable> {
        self.unknowns.variables_of(self.grid)
    }

    pub fn is_one_thread(&self) -> bool {
        self.items.iter().all(|&it| self.unknowns.terms.as_constant(it) == Some(1))
    }

    /// Whether the host works the number of groups out, and so expects several.
    pub fn counts_groups(&self) -> bool {
        let is_computed = |&it: &TermId| {
            self.unknowns.as_variable(it).is_none() && self.unknowns.terms.as_constant(it).is_none()
        };
        self.is_launched && self.grid.iter().any(is_computed)
    }

    /// Whether the launch leaves the group's size to values that no witness may choose.
    pub fn has_open_block(&self) -> bool {
        let mut variables = self.unknowns.variables_of(self.block).into_iter();
        !self.is_plain_range && variables.any(|it| self.unknowns[it].origin > Origin::User)
    }
}
