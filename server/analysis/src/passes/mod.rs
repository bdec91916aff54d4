//! The distinct ways in which a unit preprocesses.

mod assumption;
mod compiler_macros;
mod fallbacks;
mod findings;
mod gpu_option;
mod guesses;
mod hip;
mod speculation;
mod sycl_targets;
mod system_macros;
#[cfg(test)]
mod tests;

pub use assumption::Assumption;
pub use findings::{DEPENDS_ON_MACRO, INCLUDE_NOT_FOUND, RULES, headers, not_checked};
pub use guesses::{Alternative, alternatives, is_viable};

use compiler_macros::Build;
use dashmap::DashMap;
use gpulint_base::{Finding, Language, Sources, Target, Unit};
use gpulint_syntax::preprocess::{
    HeaderCache, Input, Outcome, OverLimit, Predefined, Preprocessed,
};
use std::sync::Arc;

const CUDA_WARP_SIZE: u32 = 32;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Side {
    /// With no target: a current, ordinary device.
    Device(Option<Arc<Target>>),
    Host,
}

impl Side {
    fn is_translated(&self, unit: &Unit) -> bool {
        matches!(self, Self::Device(Some(target)) if target.runs_translated(unit.language))
    }

    fn warp_size(&self, language: Language) -> Option<u32> {
        match self {
            _ if language.dialect() != Language::Cuda => None,
            Self::Device(Some(target)) if let [size] = target.sub_group_sizes[..] => Some(size),
            Self::Device(Some(target)) if target.runs_translated(language) => None,
            _ => (language == Language::Cuda).then_some(CUDA_WARP_SIZE),
        }
    }
}

/// Which builds see a text.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Audience {
    /// The named targets whose device code this is, or that an OpenCL host program runs on. Empty
    /// where the unit names none.
    pub targets: Vec<Arc<Target>>,
    /// All of the unit's targets, which its host code serves.
    pub all_targets: Vec<Arc<Target>>,
    /// A device compiler sees this text, so rules about device code apply.
    pub is_device: bool,
    /// The host compiler sees this text, so rules about host code apply.
    pub is_host: bool,
    /// It holds kernels that only the host program's options switch on. It has no targets.
    pub is_speculative: bool,
    /// The macros that a speculative pass was given.
    pub assumption: Assumption,
    /// It is CUDA as AMD's compiler sees it after hipify.
    pub is_translated: bool,
    /// In CUDA and HIP. Targets that differ in it share no pass.
    pub warp_size: Option<u32>,
}

impl Audience {
    /// The language that its compiler takes.
    pub fn language(&self, unit: &Unit) -> Language {
        if self.is_translated { Language::Hip } else { unit.language }
    }

    fn new(side: &Side, unit: &Unit) -> Self {
        let (is_translated, warp_size) = (side.is_translated(unit), side.warp_size(unit.language));
        Self { is_translated, warp_size, ..Self::default() }
    }

    /// Whether a text means the same to both.
    fn admits(&self, side: &Side, unit: &Unit) -> bool {
        self.is_translated == side.is_translated(unit)
            && (*side == Side::Host || self.warp_size == side.warp_size(unit.language))
    }

    fn add(&mut self, side: &Side) {
        match side {
            Side::Host => self.is_host = true,
            Side::Device(target) => {
                self.is_device = true;
                self.targets.extend(target.clone());
            }
        }
    }
}

/// Remembers the headers that it has read. Threads share one.
#[derive(Default)]
pub struct Preprocessor {
    headers: HeaderCache,
    compiler_macros: DashMap<Build, Arc<Predefined>>,
}

impl Preprocessor {
    /// Builds that preprocess alike share one text. The first is a device's, if the language has
    /// device code, and speculative ones come last. The unit gains the macros that its build must
    /// have. The error says which limit was passed.
    pub fn passes(
        &self,
        unit: &mut Unit,
        targets: &[Arc<Target>],
        sources: &dyn Sources,
    ) -> Result<Vec<(Audience, Preprocessed)>, Box<Finding>> {
        let given = unit.clone();
        let input = Input::new(&given, sources, &self.headers);
        let real_passes = |unit: &Unit| {
            (self.real_passes(unit, targets, &input))
                .map_err(|over| Box::new(findings::over_limit(unit, &over)))
        };
        let mut passes = real_passes(unit)?;
        let way_out = fallbacks::way_out(unit, &input, &passes[0].1);
        if let Some(assumption) = way_out.or_else(|| hip::option(unit, &input, &passes[0].1)) {
            *unit = assumption.with_exact_values().applied_to(unit);
            passes = real_passes(unit)?;
        }
        let host = passes.iter().find(|(audience, _)| audience.is_host);
        if let Some(assumption) = host.and_then(|it| gpu_option::find(unit, &input, &it.1)) {
            *unit = assumption.with_exact_values().applied_to(unit);
            passes = real_passes(unit)?;
        }
        let warp_size = passes[0].0.warp_size;
        let own = passes.iter().filter(|(audience, _)| !audience.is_translated);
        let real: Vec<_> = own.map(|(_, source)| source).collect();
        for (assumption, source) in speculation::passes(unit, &input, &real) {
            let audience = Audience {
                is_device: true,
                is_speculative: true,
                assumption,
                warp_size,
                ..Audience::default()
            };
            passes.push((audience, source));
        }
        passes.iter_mut().for_each(|(audience, _)| audience.all_targets = targets.to_vec());
        Ok(passes)
    }

    fn real_passes(
        &self,
        unit: &Unit,
        targets: &[Arc<Target>],
        input: &Input,
    ) -> Result<Vec<(Audience, Preprocessed)>, Box<OverLimit>> {
        let options = option_macros(unit);
        let mut passes: Vec<(Audience, Outcome)> = Vec::new();
        for side in sides(unit, targets) {
            let mut predefined =
                Predefined::clone(&self.macros_of(Build::new(unit, targets, side.clone())));
            sycl_targets::add(unit, targets, &side, &mut predefined);
            predefined.extend(&options);
            if side.is_translated(unit) {
                predefined = hip::translated(input, predefined)?;
            }
            let is_open = |it: &(Audience, Outcome)| it.0.admits(&side, unit) && may_share(&it.1);
            let index =
                match passes.iter().position(|it| is_open(it) && it.1.holds_for(&predefined)) {
                    Some(index) => index,
                    None => {
                        let outcome = input.preprocess(Arc::new(predefined))?;
                        let same =
                            passes.iter().position(|it| is_open(it) && are_alike(&it.1, &outcome));
                        same.unwrap_or_else(|| {
                            passes.push((Audience::new(&side, unit), outcome));
                            passes.len() - 1
                        })
                    }
                };
            passes[index].0.add(&side);
        }
        if unit.language == Language::OpenClHost {
            let able = targets.iter().filter(|target| target.runs(unit.language));
            passes[0].0.targets.extend(able.cloned());
        }
        Ok(passes.into_iter().map(|(audience, outcome)| (audience, outcome.source)).collect())
    }

    fn macros_of(&self, build: Build) -> Arc<Predefined> {
        let entry = self.compiler_macros.entry(build.clone());
        Arc::clone(&entry.or_insert_with(|| Arc::new(build.macros())))
    }
}

fn sides(unit: &Unit, targets: &[Arc<Target>]) -> Vec<Side> {
    let language = unit.language;
    if unit.is_host_only {
        return vec![Side::Host];
    }
    let able = targets.iter().filter(|target| target.runs(language));
    let mut sides: Vec<_> = able.map(|target| Side::Device(Some(Arc::clone(target)))).collect();
    if sides.is_empty() {
        sides.push(Side::Device(None));
    }
    sides.extend((language != Language::OpenCl).then_some(Side::Host));
    let translated = targets.iter().filter(|target| target.runs_translated(language));
    sides.extend(translated.map(|target| Side::Device(Some(Arc::clone(target)))));
    sides
}

fn option_macros(unit: &Unit) -> Predefined {
    let mut macros = Predefined::default();
    compiler_macros::add_for_flags(unit, &mut macros);
    unit.runtime_macros.iter().for_each(|name| macros.define_unknown(name, 1));
    unit.defines.iter().for_each(|define| macros.define(&define.name, &define.value));
    macros
}

/// oneAPI's `if_architecture_is` gives one text another meaning on each target.
fn may_share(outcome: &Outcome) -> bool {
    !outcome.source.text.contains("if_architecture_is")
}

/// Whether every rule would find the same in both.
fn are_alike(a: &Outcome, b: &Outcome) -> bool {
    let (a, b) = (&a.source, &b.source);
    let same_skipped =
        || a.skipped.iter().map(|it| &it.location).eq(b.skipped.iter().map(|it| &it.location));
    a.text == b.text && a.pragmas == b.pragmas && a.errors == b.errors && same_skipped()
}
