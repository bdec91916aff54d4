//! The distinct ways in which a unit preprocesses.

mod compiler_macros;
mod findings;
mod speculation;
mod system_macros;
#[cfg(test)]
mod tests;

pub use findings::{INCLUDE_NOT_FOUND, RULES, headers, not_checked};

use compiler_macros::{Build, Side};
use gpulint_base::{Finding, Language, Sources, Target, Unit};
use gpulint_syntax::preprocess::{
    HeaderCache, Input, Outcome, OverLimit, Predefined, Preprocessed,
};
use rustc_hash::FxHashMap;
use std::sync::{Arc, Mutex, PoisonError};

/// Which builds see a text.
#[derive(Clone, Debug, Default)]
pub struct Audience {
    /// The named targets whose device code this is. Empty where the unit names none.
    pub targets: Vec<Arc<Target>>,
    /// A device compiler sees this text, so rules about device code apply.
    pub is_device: bool,
    /// The host compiler sees this text, so rules about host code apply.
    pub is_host: bool,
    /// It holds kernels that only the host program's options switch on. It has no targets.
    pub is_speculative: bool,
}

impl Audience {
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
    compiler_macros: Mutex<FxHashMap<Build, Arc<Predefined>>>,
}

impl Preprocessor {
    /// Builds that preprocess alike share one text. The first is a device's, if the language has
    /// device code, and speculative ones come last. The error says which limit was passed.
    pub fn passes(
        &self,
        unit: &Unit,
        targets: &[Arc<Target>],
        sources: &dyn Sources,
    ) -> Result<Vec<(Audience, Preprocessed)>, Box<Finding>> {
        let input = Input::new(unit, sources, &self.headers);
        let mut passes = (self.real_passes(unit, targets, &input))
            .map_err(|over| Box::new(findings::over_limit(unit, &over)))?;
        let real: Vec<_> = passes.iter().map(|(_, source)| source).collect();
        let speculative = speculation::passes(unit, &input, &real);
        let audience = Audience { is_device: true, is_speculative: true, ..Audience::default() };
        passes.extend(speculative.into_iter().map(|source| (audience.clone(), source)));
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
        for side in sides(unit.language, targets) {
            let mut predefined =
                Predefined::clone(&self.macros_of(Build::new(unit, targets, side.clone())));
            predefined.extend(&options);
            let index = match passes.iter().position(|(_, it)| it.holds_for(&predefined)) {
                Some(index) => index,
                None => {
                    let outcome = input.preprocess(Arc::new(predefined))?;
                    let same = passes.iter().position(|(_, it)| are_alike(it, &outcome));
                    same.unwrap_or_else(|| {
                        passes.push((Audience::default(), outcome));
                        passes.len() - 1
                    })
                }
            };
            passes[index].0.add(&side);
        }
        Ok(passes.into_iter().map(|(audience, outcome)| (audience, outcome.source)).collect())
    }

    fn macros_of(&self, build: Build) -> Arc<Predefined> {
        let mut known = self.compiler_macros.lock().unwrap_or_else(PoisonError::into_inner);
        Arc::clone(known.entry(build).or_insert_with_key(|build| Arc::new(build.macros())))
    }
}

fn sides(language: Language, targets: &[Arc<Target>]) -> Vec<Side> {
    if language == Language::OpenClHost {
        return vec![Side::Host];
    }
    let able = targets.iter().filter(|target| target.runs(language));
    let mut sides: Vec<_> = able.map(|target| Side::Device(Some(Arc::clone(target)))).collect();
    if sides.is_empty() {
        sides.push(Side::Device(None));
    }
    sides.extend((language != Language::OpenCl).then_some(Side::Host));
    sides
}

fn option_macros(unit: &Unit) -> Predefined {
    let mut macros = Predefined::default();
    compiler_macros::add_for_flags(&unit.flags, &mut macros);
    if unit.language == Language::Cuda && unit.relocatable_device_code == Some(true) {
        macros.define("__CUDACC_RDC__", "1");
    }
    unit.runtime_macros.iter().for_each(|name| macros.define_unknown(name, 1));
    unit.defines.iter().for_each(|define| macros.define(&define.name, &define.value));
    macros
}

/// Whether every rule would find the same in both.
fn are_alike(a: &Outcome, b: &Outcome) -> bool {
    let (a, b) = (&a.source, &b.source);
    let same_skipped =
        || a.skipped.iter().map(|it| &it.location).eq(b.skipped.iter().map(|it| &it.location));
    a.text == b.text && a.pragmas == b.pragmas && a.errors == b.errors && same_skipped()
}
