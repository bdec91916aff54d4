//! Finds the sub-group size that a kernel assumes without requiring it.

pub mod warps;

use gpulint_sdk::{Fact, find};

/// Smaller numbers are as likely to be the side of a tile.
const WARP_SIZES: [i64; 2] = [32, 64];

/// Calls that move a value between lanes, by a distance that is their last argument.
const SHUFFLES: [&str; 6] = [
    "*shuffle_down",
    "*shuffle_up",
    "*shuffle_xor",
    "sycl::shift_group_left",
    "sycl::shift_group_right",
    "sycl::permute_group_by_xor",
];

const WHOLE_SUB_GROUP: [&str; 4] = ["*reduce*", "*scan*", "*ballot*", "*::leader"];

pub struct Assumption {
    /// The expression that holds the number.
    pub fact: Fact,
    pub lanes: u32,
    /// The code treats `lanes` as a logical warp, so it also works in a wider sub-group.
    pub holds_when_wider: bool,
}

/// A kernel that takes whatever sub-group size it gets.
pub struct Kernel {
    pub fact: Fact,
    functions: Vec<u32>,
    /// Its work-items in one group, or the most that it allows, where that is known.
    pub group_size: Option<i64>,
}

pub fn kernels() -> Vec<Kernel> {
    let launches = find("launch", &[]);
    let kernel = |fact: Fact| {
        let attributes = fact.all("attribute");
        if attributes.iter().any(|it| it.name.contains("sub_group_size")) {
            return None;
        }
        let required = attributes.iter().find(|it| it.name == "reqd_work_group_size");
        let is_own = |launch: &&Fact| launch.get("declaration").is_some_and(|it| it.id == fact.id);
        let axes = required.map(|it| it.all("argument"));
        let axes = axes.or_else(|| Some(launches.iter().find(is_own)?.all("group-size")));
        let multiply = |total: i64, axis: &Fact| total.checked_mul(axis.value?);
        let group_size =
            axes.filter(|it| !it.is_empty()).and_then(|it| it.iter().try_fold(1, multiply));
        let bound = attributes.iter().find(|it| it.name == "launch_bounds");
        let group_size = group_size.or_else(|| bound?.value);
        let functions = fact.all("reaches").iter().map(|function| function.id).collect();
        Some(Kernel { fact, functions, group_size })
    };
    find("kernel", &[]).into_iter().filter_map(kernel).collect()
}

/// Facts with the function that each stands in, found once for all kernels.
pub struct Code(Vec<(u32, Fact)>);

impl Code {
    pub fn find(kind: &str, names: &[&str], keep: impl Fn(&Fact) -> bool) -> Self {
        let kept = find(kind, names).into_iter().filter(|fact| fact.is("live") && keep(fact));
        Self(kept.filter_map(|fact| Some((fact.get("function")?.id, fact))).collect())
    }

    /// Where the code asks for its lane, or for its sub-group's number or size.
    pub fn sub_group_geometry() -> Self {
        let mut code = Self::find("geometry", &["lane", "sub-group-*"], |_| true);
        code.0.extend(Self::find("call", &OPENCL_GEOMETRY.map(|(name, _)| name), |_| true).0);
        code
    }

    /// Code that asks for the size may well choose its path by it.
    pub fn has_size(&self, kernel: &Kernel) -> bool {
        self.of(kernel).any(|asked| geometry(asked) == "sub-group-size")
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn of<'a>(&'a self, kernel: &'a Kernel) -> impl Iterator<Item = &'a Fact> {
        self.0.iter().filter(|(function, _)| kernel.functions.contains(function)).map(|it| &it.1)
    }
}

/// Calls `visit` on the first assumption of each kernel that makes one.
pub fn each_assumption(mut visit: impl FnMut(&Kernel, &Assumption)) {
    let calls = Code::find("call", &WHOLE_SUB_GROUP, |it| it.is("sub-group") || is_leader(it));
    let shuffles = Code::find("call", &SHUFFLES, |_| true);
    if calls.is_empty() && shuffles.is_empty() {
        return;
    }
    let geometry = Code::sub_group_geometry();
    let operators =
        Code::find("operator", &["%", "&", "/", ">>", "*", "<<"], |it| lanes(it).is_some());
    for kernel in &kernels() {
        if geometry.has_size(kernel) {
            continue;
        }
        let splits: Vec<_> = operators.of(kernel).filter_map(split).collect();
        let knows_lanes = geometry.of(kernel).next().is_some() || calls.of(kernel).any(is_leader);
        let spans_all_lanes =
            calls.of(kernel).any(|it| !is_leader(it) && !it.name.contains("clustered"));
        let assumption = match ladder(shuffles.of(kernel)) {
            Some((fact, lanes)) => {
                let is_logical =
                    splits.iter().any(|it| it.lanes == lanes && it.role != Role::Stride);
                Some(Assumption { fact, lanes, holds_when_wider: is_logical || !knows_lanes })
            }
            None => splits.into_iter().find(|it| it.assumes(spans_all_lanes)).map(|it| {
                Assumption { fact: it.operator.clone(), lanes: it.lanes, holds_when_wider: false }
            }),
        };
        if let Some(assumption) = assumption {
            visit(kernel, &assumption);
        }
    }
}

fn is_leader(call: &Fact) -> bool {
    call.name == "sycl::sub_group::leader"
}

#[derive(PartialEq)]
enum Role {
    /// `id % 32`
    Lane,
    /// `id / 32`
    Warp,
    /// `sub_group_id * 32`
    Stride,
    /// `lane % 32`
    PartOfSubGroup,
}

/// Arithmetic that relates a work-item's number to a warp of a fixed size.
struct Split<'a> {
    operator: &'a Fact,
    lanes: u32,
    role: Role,
}

impl Split<'_> {
    /// Whether it takes the place of the sub-group's own numbering.
    fn assumes(&self, spans_all_lanes: bool) -> bool {
        let users = users(self.operator);
        let has_operand =
            |user: &Fact, test: &dyn Fn(&Fact) -> bool| user.all("operand").iter().any(test);
        let is_end = |it: &Fact| it.value == Some(0) || it.value == Some(i64::from(self.lanes) - 1);
        match self.role {
            Role::Lane => {
                spans_all_lanes
                    && users.iter().any(|it| it.name == "==" && has_operand(it, &is_end))
            }
            Role::Warp => spans_all_lanes && users.iter().any(|it| it.name == "[]"),
            Role::Stride => users
                .iter()
                .any(|it| it.name == "+" && has_operand(it, &|it| geometry(it) == "lane")),
            Role::PartOfSubGroup => false,
        }
    }
}

fn lanes(operator: &Fact) -> Option<u32> {
    let number = operator.nth("operand", 1)?.value?;
    let lanes = match operator.name.as_str() {
        "&" => number.checked_add(1)?,
        ">>" | "<<" => 1 << number.clamp(0, 8),
        _ => number,
    };
    WARP_SIZES.contains(&lanes).then_some(lanes as u32)
}

fn split(operator: &Fact) -> Option<Split<'_>> {
    let role = match (geometry(&operator.get("operand")?).as_str(), operator.name.as_str()) {
        ("local-id" | "global-id", "%" | "&") => Role::Lane,
        ("local-id" | "global-id", "/" | ">>") => Role::Warp,
        ("sub-group-id", "*" | "<<") => Role::Stride,
        ("lane", "%" | "&" | "/" | ">>") => Role::PartOfSubGroup,
        _ => return None,
    };
    Some(Split { operator, lanes: lanes(operator)?, role })
}

/// OpenCL's sub-group functions belong to an extension, so they are calls.
const OPENCL_GEOMETRY: [(&str, &str); 4] = [
    ("get_sub_group_local_id", "lane"),
    ("get_sub_group_id", "sub-group-id"),
    ("get_sub_group_size", "sub-group-size"),
    ("get_max_sub_group_size", "sub-group-size"),
];

/// The quantity that an expression holds, such as `lane`, or nothing.
pub fn geometry(expression: &Fact) -> String {
    match expression.get("source") {
        Some(source) if source.kind == "geometry" => source.name,
        Some(source) => {
            let function = OPENCL_GEOMETRY.iter().find(|(name, _)| *name == source.name);
            function.map_or("", |(_, quantity)| quantity).into()
        }
        None => String::new(),
    }
}

/// The expressions that read a value, also through casts and through the variable that it starts.
pub fn users(expression: &Fact) -> Vec<Fact> {
    match expression.get("parent") {
        Some(parent) if parent.kind == "cast" => users(&parent),
        Some(parent) if parent.kind == "variable" => {
            parent.all("use").iter().filter_map(|used| used.get("parent")).collect()
        }
        parent => parent.into_iter().collect(),
    }
}

/// The number of lanes that a reduction or a scan by shuffles covers, and where that is written.
fn ladder<'a>(shuffles: impl Iterator<Item = &'a Fact>) -> Option<(Fact, u32)> {
    covered_by(&Vec::from_iter(shuffles.filter_map(|call| call.all("argument").pop())))
}

fn covered_by(distances: &[Fact]) -> Option<(Fact, u32)> {
    let is_step = |size: i64| distances.iter().any(|it| it.value == Some(size));
    let covered = |distance: &Fact| match distance.value {
        Some(size) => {
            (is_step(size / 2) && is_step(1)).then(|| (distance.clone(), size.saturating_mul(2)))
        }
        None => loop_bound(&distance.get("declaration")?),
    };
    let (fact, lanes) = distances.iter().filter_map(covered).max_by_key(|(_, lanes)| *lanes)?;
    WARP_SIZES.contains(&lanes).then_some((fact, lanes as u32))
}

/// For `d = 16; d > 0; d /= 2` and for `d = 1; d < 32; d *= 2` alike, 32.
fn loop_bound(variable: &Fact) -> Option<(Fact, i64)> {
    let start = variable.get("initializer")?;
    if start.value? > 1 {
        return start.value.map(|first| (start, first.saturating_mul(2)));
    }
    let test =
        variable.all("use").iter().filter_map(|it| it.get("parent")).find(|it| it.name == "<")?;
    let bound = test.nth("operand", 1)?;
    bound.value.map(|lanes| (bound, lanes))
}
