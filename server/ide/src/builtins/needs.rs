//! What a built-in needs, and which of a unit's targets have it.
//!
//! The data lists needs with spaces between them, and alternatives with `|`: `CL2.0`, an extension
//! or a feature, `sm_70`, `before-sm_70`, `CUDA11.0`.

use gpulint_analysis::Analysis;
use gpulint_base::{ClVersion, Target, ToolkitVersion, Unit};

enum Need<'a> {
    OpenCl(ClVersion),
    Architecture(u32),
    ArchitectureBefore(u32),
    Toolkit(ToolkitVersion),
    Feature(&'a str),
}

impl<'a> Need<'a> {
    fn read(word: &'a str) -> Self {
        let number = |prefix| word.strip_prefix(prefix)?.parse().ok();
        (word.strip_prefix("CL").and_then(|it| it.parse().ok()).map(Self::OpenCl))
            .or(word.strip_prefix("CUDA").and_then(|it| it.parse().ok()).map(Self::Toolkit))
            .or(number("sm_").map(Self::Architecture))
            .or(number("before-sm_").map(Self::ArchitectureBefore))
            .unwrap_or(Self::Feature(word))
    }

    fn describe(&self) -> String {
        match self {
            Self::OpenCl(version) => format!("OpenCL C {version}"),
            Self::Architecture(number) => format!("sm_{number}"),
            Self::ArchitectureBefore(number) => format!("an architecture before sm_{number}"),
            Self::Toolkit(version) => format!("CUDA {version}"),
            Self::Feature(name) => format!("`{name}`"),
        }
    }

    /// `None` where it is not known.
    fn is_met(&self, unit: &Unit, target: Option<&Target>) -> Option<bool> {
        match *self {
            Self::Toolkit(version) => Some(unit.cuda_toolkit? >= version),
            Self::Architecture(number) => Some(architecture(target?)? >= number),
            Self::ArchitectureBefore(number) => Some(architecture(target?)? < number),
            Self::OpenCl(version) => {
                let newest = target.and_then(|it| it.opencl_versions.iter().max().copied());
                let default = target.and_then(Target::default_opencl_version);
                let chosen = unit.opencl_version.or(default.filter(|_| unit.builds_without_cl_std));
                Some(chosen.into_iter().chain(newest).min()? >= version)
            }
            Self::Feature(name) => Some(target?.features.as_ref()?.contains(name)),
        }
    }
}

fn architecture(target: &Target) -> Option<u32> {
    let name = target.architecture.as_deref().unwrap_or(&target.name);
    let number = name.strip_prefix("sm_").or(name.strip_prefix("compute_"))?;
    number.trim_end_matches(char::is_alphabetic).parse().ok()
}

/// The needs in words, and how the unit's targets stand where that is known.
pub fn describe(needs: &str, analysis: &Analysis) -> Option<String> {
    let needs: Vec<Vec<Need>> =
        needs.split_whitespace().map(|any| any.split('|').map(Need::read).collect()).collect();
    let either = |any: &Vec<Need>| any.iter().map(Need::describe).collect::<Vec<_>>().join(" or ");
    let list: Vec<_> = needs.iter().map(either).collect();
    (!list.is_empty()).then(|| format!("{}.{}", list.join(", and "), verdict(&needs, analysis)))
}

fn verdict(needs: &[Vec<Need>], analysis: &Analysis) -> String {
    let is = |met, need: &Need, target| need.is_met(&analysis.unit, target) == Some(met);
    let lacks = |target| needs.iter().any(|any| any.iter().all(|need| is(false, need, target)));
    let has = |target| needs.iter().all(|any| any.iter().any(|need| is(true, need, target)));
    if lacks(None) {
        return " **This file is built for an older version.**".into();
    }
    let mut targets: Vec<&Target> =
        analysis.passes.iter().flat_map(|pass| &pass.audience.targets).map(|it| &**it).collect();
    targets.sort_by_key(|target| (architecture(target), &target.name));
    targets.dedup_by_key(|target| &target.name);
    let (mut missing, mut present) = (Vec::new(), Vec::new());
    for target in targets {
        missing.extend(lacks(Some(target)).then_some(target.name.as_str()));
        present.extend(has(Some(target)).then_some(target.name.as_str()));
    }
    let sentence = |names: &[&str], start, end| match names {
        [] => String::new(),
        _ => format!(" {start} {}.{end}", names.join(", ")),
    };
    sentence(&missing, "**Not on", "**") + &sentence(&present, "Available on", "")
}
