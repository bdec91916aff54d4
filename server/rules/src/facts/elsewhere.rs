//! What the unit's other passes make of the same code.

use gpulint_analysis::{Analysis, Pass};
use gpulint_base::Location;
use gpulint_model::{Function, Launch};
use rustc_hash::{FxHashMap, FxHashSet};

pub struct Elsewhere<'a> {
    /// Qualified names. A macro may make a function `__device__` in a device's pass alone.
    on_device: FxHashSet<&'a str>,
    /// `None` where the host compiler sees this very pass.
    host: Option<HostView<'a>>,
    own: &'a Pass,
}

struct HostView<'a> {
    pass: &'a Pass,
    functions: FxHashSet<&'a str>,
    /// The group size of each launch that is written at a place.
    launches: FxHashMap<Location, Vec<Option<u64>>>,
}

impl<'a> Elsewhere<'a> {
    pub fn new(analysis: &'a Analysis, own: &'a Pass) -> Self {
        let functions = analysis.passes.iter().flat_map(|pass| pass.model.device_functions());
        let host = analysis.passes.iter().find(|it| it.audience.is_host && !own.audience.is_host);
        Self {
            on_device: functions.map(|(_, it)| it.qualified_name.as_str()).collect(),
            host: host.map(HostView::of),
            own,
        }
    }

    pub fn is_ever_on_device(&self, function: &Function) -> bool {
        self.on_device.contains(function.qualified_name.as_str())
    }

    pub fn is_hidden_from_host(&self, function: &Function) -> bool {
        let Some(host) = &self.host else { return false };
        // The host's pass does not follow device code, so a helper may be there and not be named.
        let is_helper = !function.is_kernel && function.on_device.is_some();
        let place = self.own.source.locate(function.name_span);
        !host.functions.contains(function.name.as_str()) && (!is_helper || host.skips(&place))
    }

    /// The group sizes that the host compiler has for the launch at a place. They are empty where
    /// it sees none there.
    pub fn sizes_on_host(&self, place: &Location) -> Option<&[Option<u64>]> {
        Some(self.host.as_ref()?.launches.get(place).map_or(&[], Vec::as_slice))
    }
}

impl<'a> HostView<'a> {
    fn of(pass: &'a Pass) -> Self {
        let mut launches = FxHashMap::<_, Vec<_>>::default();
        for launch in &pass.model.launches {
            launches.entry(pass.source.locate(launch.span)).or_default().push(group_size(launch));
        }
        Self {
            functions: pass.model.functions.iter().map(|it| it.name.as_str()).collect(),
            launches,
            pass,
        }
    }

    /// Whether the host compiler's conditions leave a place out, or the header that it is in.
    fn skips(&self, place: &Location) -> bool {
        let source = &self.pass.source;
        let holds =
            |group: &Location| group.file == place.file && group.range.contains(&place.range.start);
        source.skipped.iter().any(|it| holds(&it.location))
            || source.output_offset_near(&place.file, 0).is_none()
    }
}

pub fn group_size(launch: &Launch) -> Option<u64> {
    launch.group_size?.total()
}
