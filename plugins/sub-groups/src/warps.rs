//! The warp size that CUDA's and HIP's shuffles assume.
//!
//! Code that keeps to 32 throughout also works in a wave of 64, as two warps side by side. It
//! breaks where it mixes a number with `warpSize`, or names a lane by its number in the warp.

use crate::{Code, Kernel, covered_by, geometry, kernels, lanes, users};
use gpulint_sdk::Fact;

const SIZE: &str = "sub-group-size";

/// What a kernel and its callees do with warps.
pub struct Warps<'a> {
    kernel: &'a Kernel,
    shuffles: Vec<Shuffle<'a>>,
    /// Each `id % 32` or `id / 32`, with its number.
    fixed_splits: Vec<(&'a Fact, u32)>,
    /// The same by `warpSize`, and `__lane_id()`.
    own_splits: Vec<&'a Fact>,
}

struct Shuffle<'a> {
    call: &'a Fact,
    /// The distance, or for a broadcast the lane.
    operand: Fact,
    is_broadcast: bool,
    /// A width that is given, and is not `warpSize`.
    width: Option<Fact>,
}

/// Calls `visit` on each of [`fixed_kernels`], where there are shuffles.
pub fn each_kernel(mut visit: impl FnMut(&Warps)) {
    let shuffles = Code::find("call", &["__shfl*"], |_| true);
    if shuffles.is_empty() {
        return;
    }
    let splits = Code::find("operator", &["%", "&", "/", ">>"], |it| {
        it.get("operand").is_some_and(|id| is_thread_number(&id, 0))
    });
    let own_lanes = Code::find("geometry", &["lane"], |_| true);
    for kernel in fixed_kernels() {
        let kernel = &kernel;
        let by_size = splits.of(kernel).filter(|it| divides_by_size(it));
        visit(&Warps {
            kernel,
            shuffles: shuffles.of(kernel).filter_map(Shuffle::of).collect(),
            fixed_splits: splits.of(kernel).filter_map(|it| Some((it, lanes(it)?))).collect(),
            own_splits: by_size.chain(own_lanes.of(kernel)).collect(),
        });
    }
}

/// The kernels that run the same code on any wave: they do not test its size, and are not one of
/// a template's instances for each size, among which the host chooses.
pub fn fixed_kernels() -> Vec<Kernel> {
    let (mut all, tests) = (kernels(), tests_of_the_size());
    let sizes = |kernel: &Kernel| {
        let arguments = kernel.fact.all("template-argument").into_iter().enumerate();
        let sized = arguments.filter(|(_, it)| matches!(it.value, Some(32 | 64)));
        Vec::from_iter(sized.map(|(index, it)| (kernel.fact.name.clone(), index, it.value)))
    };
    let sizes = Vec::from_iter(all.iter().flat_map(sizes));
    let has_twin = |(name, index, size): &&(String, usize, Option<i64>)| {
        sizes.iter().any(|other| other.0 == *name && other.1 == *index && other.2 != *size)
    };
    let chosen = Vec::from_iter(sizes.iter().filter(has_twin).map(|it| &it.0));
    all.retain(|it| tests.of(it).next().is_none() && !chosen.contains(&&it.fact.name));
    all
}

/// Where code compares `warpSize` with a number.
fn tests_of_the_size() -> Code {
    Code::find("operator", &["==", "!=", "<", "<=", ">", ">="], |test| {
        let operands = test.all("operand");
        operands.iter().any(|it| geometry(it) == SIZE)
            && operands.iter().any(|it| it.value.is_some())
    })
}

/// Whether an expression counts all the lanes of a wave.
pub fn is_lane(expression: &Fact) -> bool {
    let is_by_size = |it: Fact| is_remainder(&it) && divides_by_size(&it);
    geometry(expression) == "lane" || expression.get("source").is_some_and(is_by_size)
}

impl<'a> Shuffle<'a> {
    fn of(call: &'a Fact) -> Option<Self> {
        let name = call.name.trim_end_matches("_sync");
        let mut arguments =
            call.all("argument").into_iter().skip(if name == call.name { 1 } else { 2 });
        let operand = arguments.next()?;
        let width = arguments.next().filter(|width| geometry(width) != SIZE);
        Some(Self { call, operand, is_broadcast: name == "__shfl", width })
    }

    /// A maximum comes out right although a value is taken twice, and a sum does not.
    fn is_summed(&self) -> bool {
        users(self.call).iter().any(|user| matches!(user.name.as_str(), "+" | "+="))
    }

    /// Whether its distance runs up to `warpSize`, or down from there.
    fn spans_the_wave(&self) -> bool {
        let Some(distance) = self.operand.get("declaration") else { return false };
        let mut tests = distance.all("use").into_iter().filter_map(|it| it.get("parent"));
        distance.get("initializer").is_some_and(|start| mentions_size(&start, 0))
            || tests.any(|test| test.name == "<" && mentions_size(&test, 0))
    }
}

impl Warps<'_> {
    /// Where the kernel takes a warp to have another size than `wave`, and that size.
    pub fn assumption(&self, wave: u32) -> Option<(Fact, u32)> {
        if self.kernel.group_size.is_some_and(|size| size <= 32) {
            return None;
        }
        self.in_ladder(wave).or_else(|| self.in_leader(wave)).or_else(|| self.in_broadcast(wave))
    }

    /// The shuffles by a distance that stay within no narrower width.
    fn steps(&self) -> impl Iterator<Item = &Shuffle<'_>> {
        let is_whole = |it: &Shuffle| it.width.as_ref().is_none_or(|width| width.value == Some(64));
        self.shuffles.iter().filter(move |it| !it.is_broadcast && is_whole(it))
    }

    fn splits_by(&self, lanes: u32) -> bool {
        self.fixed_splits.iter().any(|(_, own)| *own == lanes)
    }

    /// A reduction over a fixed number of lanes.
    fn in_ladder(&self, wave: u32) -> Option<(Fact, u32)> {
        let distances = Vec::from_iter(self.steps().map(|it| it.operand.clone()));
        let (place, lanes) = covered_by(&distances).filter(|(_, lanes)| *lanes != wave)?;
        let is_wrong = match lanes < wave {
            // A second, shorter ladder may add up the waves' results.
            true => {
                self.own_splits.iter().any(|split| picks_leader(split))
                    && !self.splits_by(lanes)
                    && !self.steps().any(Shuffle::spans_the_wave)
            }
            false => self.splits_by(lanes) || self.steps().any(Shuffle::is_summed),
        };
        is_wrong.then_some((place, lanes))
    }

    /// A reduction over the wave, whose result is taken once for each fixed number of threads.
    fn in_leader(&self, wave: u32) -> Option<(Fact, u32)> {
        let step = self.steps().find(|it| it.spans_the_wave())?;
        (self.own_splits.is_empty() && !self.splits_by(wave)).then_some(())?;
        let (place, lanes) = self.fixed_splits.iter().find(|(split, _)| picks_leader(split))?;
        (*lanes > wave || step.is_summed()).then(|| ((*place).clone(), *lanes))
    }

    /// A lane's number that is meant within a warp of a fixed size, and counts within the wave.
    fn in_broadcast(&self, wave: u32) -> Option<(Fact, u32)> {
        (self.own_splits.is_empty() && !self.splits_by(wave)).then_some(())?;
        let (_, lanes) = self.fixed_splits.iter().find(|(split, _)| is_remainder(split))?;
        let mut broadcasts =
            self.shuffles.iter().filter(|it| it.is_broadcast && it.width.is_none());
        let fixed =
            broadcasts.find(|it| it.operand.value.is_some_and(|lane| lane < (*lanes).into()))?;
        let is_wrong = *lanes < wave || fixed.operand.value >= Some(wave.into());
        is_wrong.then(|| (fixed.call.clone(), *lanes))
    }
}

fn is_remainder(split: &Fact) -> bool {
    matches!(split.name.as_str(), "%" | "&" | "lane")
}

fn picks_leader(split: &Fact) -> bool {
    let is_first = |user: &Fact| {
        user.name == "!"
            || user.name == "==" && user.all("operand").iter().any(|it| it.value == Some(0))
    };
    is_remainder(split) && users(split).iter().any(is_first)
}

const MAX_DEPTH: u8 = 3;

/// `threadIdx.x`, or a sum with it.
fn is_thread_number(expression: &Fact, depth: u8) -> bool {
    let Some(source) = expression.get("source").filter(|_| depth < MAX_DEPTH) else { return false };
    matches!(geometry(&source).as_str(), "local-id" | "global-id")
        || source.name == "+"
            && source.all("operand").iter().any(|it| is_thread_number(it, depth + 1))
}

fn divides_by_size(operator: &Fact) -> bool {
    operator.nth("operand", 1).is_some_and(|divisor| mentions_size(&divisor, 0))
}

fn mentions_size(expression: &Fact, depth: u8) -> bool {
    let Some(source) = expression.get("source").filter(|_| depth < MAX_DEPTH) else { return false };
    geometry(&source) == SIZE
        || source.kind == "operator"
            && source.all("operand").iter().any(|it| mentions_size(it, depth + 1))
}
