//! The concrete circumstances in which a trace is replayed.
//!
//! A launch or a required size in the unit says how large a group is. Without one, a kernel is
//! tried at the usual sizes, and blamed only for what goes wrong at all of those that suit it.

use super::Trace;
use super::terms::Term;
use gpulint_base::Language;
use gpulint_model::{
    AddressSpace, Axis, Extent, FunctionId, Geometry, Launch, Model, Quantity, Span,
};

/// No device runs larger groups.
const MAX_THREADS: u64 = 1024;
/// Of a kernel's launches, those with this many different shapes and arguments are tried.
const MAX_LAUNCHES: usize = 4;
pub const WARP: u32 = 32;

/// What stands for the values that only the running program knows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Guess {
    /// Nothing: they stay unknown, and so does what depends on them.
    None,
    /// Large and all different, as sizes and offsets are.
    Large,
    /// As `Large`, in the opposite order, for the code that `Large` does not get into.
    Reversed,
    /// Large and odd, as the length of arbitrary data is.
    Ragged,
    /// All equal to the group's width, as a tile's size is.
    Width,
    /// Small, as a radius is.
    Small,
    /// As `Large`, but for the values in [`World::steered`].
    Steered,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct World {
    pub size: [u32; 3],
    pub groups: [Option<i64>; 3],
    /// Replays the grid's last group, and not its first.
    pub is_last_group: bool,
    pub sub_group: Option<u32>,
    pub arguments: Vec<Option<i64>>,
    pub guess: Guess,
    /// Unknown values, by their ordinals, that were chosen to reach some code.
    pub steered: Vec<(u32, i64)>,
}

/// One way in which a kernel is run: a launch, or whatever a host program may choose.
pub struct Setting {
    /// One for each size that the group may have, the likeliest first.
    pub worlds: Vec<World>,
    /// Where the unit gives the group's size, if it does.
    pub size_span: Option<Span>,
    pub launch_span: Option<Span>,
    pub caller: Option<(FunctionId, Span)>,
    pub dynamic_local_bytes: Option<u64>,
    pub argument_bytes: Vec<Option<u64>>,
}

impl Guess {
    pub fn is_large(self) -> bool {
        matches!(self, Self::Large | Self::Reversed | Self::Steered)
    }
}

impl Setting {
    /// Whether the unit launches the kernel, with a size of group that it computes.
    pub fn is_sized_at_run_time(&self) -> bool {
        self.launch_span.is_some() && self.size_span.is_none()
    }
}

impl World {
    pub fn threads(&self) -> usize {
        self.size.iter().product::<u32>() as usize
    }

    pub fn guessing(&self, guess: Guess) -> Self {
        Self { guess, ..self.clone() }
    }

    pub fn steered_value(&self, ordinal: u32) -> Option<i64> {
        self.steered.iter().find(|(it, _)| *it == ordinal).map(|&(_, value)| value)
    }

    /// This world in the grid's first group and, where the grid is known, in its last.
    pub fn ends(&self) -> impl Iterator<Item = Self> {
        let has_last = self.groups.iter().flatten().any(|&count| count > 1);
        std::iter::once(self.clone())
            .chain(has_last.then(|| Self { is_last_group: true, ..self.clone() }))
    }

    pub fn coordinates(&self, lane: usize) -> [u32; 3] {
        let ([width, height, _], lane) = (self.size, lane as u32);
        [lane % width, lane / width % height, lane / (width * height)]
    }
}

pub fn settings(model: &Model, trace: &Trace) -> Vec<Setting> {
    settings_of(model, trace, &model.launches_of(trace.kernel).collect::<Vec<_>>())
}

pub fn settings_of(model: &Model, trace: &Trace, launches: &[&Launch]) -> Vec<Setting> {
    let kernel = &model[trace.kernel];
    let first_value =
        |name: &str| u32::try_from(kernel.attribute(name)?.arguments.first().copied()??).ok();
    let sub_group = match model.language {
        Language::Cuda => Some(WARP),
        _ => first_value("reqd_sub_group_size")
            .or(first_value("intel_reqd_sub_group_size"))
            .filter(|&size| size > 0),
    };
    let blank = World {
        size: [1; 3],
        groups: [None; 3],
        is_last_group: false,
        sub_group,
        arguments: Vec::new(),
        guess: Guess::None,
        steered: Vec::new(),
    };
    let limit = first_value("launch_bounds").map_or(MAX_THREADS, u64::from);
    let required = required_size(model, trace);
    let mut settings: Vec<Setting> = Vec::new();
    for launch in launches.iter().copied().map(Some).chain(launches.is_empty().then_some(None)) {
        let extent = required.or(launch.and_then(|launch| launch.group_size));
        let axes = extent.map_or([None; 3], |extent| extent.axes);
        let worlds = sizes(trace, axes, limit).into_iter().map(|size| {
            // A sub-group that is not full has a size of its own.
            let is_whole = |width: &u32| {
                model.language == Language::Cuda || size.iter().product::<u32>() >= *width
            };
            launched(launch, World { size, sub_group: sub_group.filter(is_whole), ..blank.clone() })
        });
        let setting = Setting {
            worlds: worlds.collect(),
            size_span: extent.filter(|extent| extent.total().is_some()).map(|extent| extent.span),
            launch_span: launch.map(|launch| launch.span),
            caller: launch.and_then(|launch| launch.caller),
            dynamic_local_bytes: launch.and_then(|launch| launch.dynamic_local_bytes?.0),
            argument_bytes: launch.map(|launch| launch.argument_bytes.clone()).unwrap_or_default(),
        };
        if !setting.worlds.is_empty()
            && settings.len() < MAX_LAUNCHES
            && settings.iter().all(|it| it.worlds != setting.worlds)
        {
            settings.push(setting);
        }
    }
    settings
}

fn required_size(model: &Model, trace: &Trace) -> Option<Extent> {
    let attribute = model[trace.kernel].attribute("reqd_work_group_size")?;
    let mut sizes: Vec<_> =
        attribute.arguments.iter().map(|size| u64::try_from((*size)?).ok()).collect();
    if model.language == Language::Sycl {
        sizes.reverse();
    }
    Some(Extent {
        axes: [0, 1, 2].map(|axis| sizes.get(axis).copied().unwrap_or(Some(1))),
        span: attribute.span,
    })
}

fn launched(launch: Option<&Launch>, world: World) -> World {
    let Some(launch) = launch else { return world };
    // No group is larger than the whole range.
    let items = |axis: usize| {
        u32::try_from(launch.items?.axes[axis]?)
            .ok()
            .filter(|&it| it > 0 && launch.group_size.is_none())
    };
    let size = [0, 1, 2].map(|axis| world.size[axis].min(items(axis).unwrap_or(u32::MAX)));
    let world = World { size, ..world };
    let groups = [0, 1, 2].map(|axis| {
        // Whole groups only: a plain range has no work-items past its end.
        let from_items = || Some((launch.items?.axes[axis]? / u64::from(world.size[axis])).max(1));
        i64::try_from(launch.groups.and_then(|grid| grid.axes[axis]).or_else(from_items)?)
            .ok()
            .filter(|&count| count > 0)
    });
    let arguments = launch.arguments.iter().map(|value| i64::try_from((*value)?).ok()).collect();
    World { groups, arguments, ..world }
}

/// The axes along which the kernel tells a group's threads apart. Along the others a group can
/// have only one thread, or several would do the same work.
fn used_axes(trace: &Trace) -> Vec<usize> {
    let index = |quantity, axis: usize| {
        Term::Geometry(Geometry { quantity, axis: Axis::Number(axis as u8) })
    };
    let local_accesses =
        trace.accesses().filter(|(_, it)| trace[it.region].space == AddressSpace::Local);
    let in_addresses = trace.terms.reachable_from(local_accesses.map(|(_, access)| access.address));
    let indexes_local_memory = |axis: usize| {
        in_addresses.iter().any(|&id| trace.terms[id] == index(Quantity::GlobalId, axis))
    };
    let uses = |axis| trace.terms.iter().any(|term| *term == index(Quantity::LocalId, axis));
    let has_lanes = trace.terms.iter().any(|term| *term == index(Quantity::Lane, 0));
    let local: Vec<_> = (0..3)
        .filter(|&axis| uses(axis) || indexes_local_memory(axis) || axis == 0 && has_lanes)
        .collect();
    if local.is_empty() { vec![0] } else { local }
}

/// The sizes to try, given the axes that are known.
fn sizes(trace: &Trace, known: [Option<u64>; 3], limit: u64) -> Vec<[u32; 3]> {
    let axes = used_axes(trace);
    let is_flat = axes.len() == 1;
    let arrays = trace.regions.iter().filter(|region| region.space == AddressSpace::Local);
    let shapes = arrays.filter_map(|region| match (&region.lengths[..], is_flat) {
        ([.., rows, columns], false) => Some([*columns, *rows]),
        ([.., columns], true) if *columns >= 8 => Some([*columns, 1]),
        _ => None,
    });
    let usual: &[[u64; 2]] = match is_flat {
        false => &[
            [16, 16],
            [32, 8],
            [32, 4],
            [64, 4],
            [8, 8],
            [32, 32],
            [32, 2],
            [16, 4],
            [4, 4],
            [64, 1],
        ],
        true => &[[256, 1], [128, 1], [64, 1], [512, 1], [1024, 1], [32, 1], [16, 1], [8, 1]],
    };
    // A launch bound is most often the very size, with a warp in each row.
    let row = if is_flat { limit } else { limit.min(WARP.into()) };
    let bounded = (1..MAX_THREADS).contains(&limit).then(|| [row, limit / row]);
    let mut sizes = Vec::new();
    let flat = bounded.into_iter().chain(usual.iter().copied()).chain(shapes.take(2));
    let deep = [[8, 8, 4], [4, 8, 8]].into_iter().filter(|_| axes.len() == 3);
    for shape in flat.map(|[width, height]| [width, height, 2]).chain(deep) {
        let mut guessed = [1; 3];
        axes.iter().zip(shape).for_each(|(&axis, length)| guessed[axis] = length);
        let size = [0, 1, 2].map(|axis| known[axis].unwrap_or(guessed[axis]).min(MAX_THREADS + 1));
        let is_possible = (1..=limit.min(MAX_THREADS)).contains(&size.iter().product());
        if is_possible && !sizes.contains(&size.map(|it| it as u32)) {
            sizes.push(size.map(|it| it as u32));
        }
    }
    sizes
}
