//! Finds the macro that takes a CUDA unit out of its project's fallback for the CPU.
//!
//! Such a fallback defines `__global__` away, or the project's own macro for it. No build with a
//! CUDA compiler goes that way, so it shows that a macro of the build's was not seen.

use super::assumption::{Assumption, defines_in};
use super::guesses::{alternatives, is_viable};
use gpulint_base::{Language, Location, Unit};
use gpulint_syntax::preprocess::{Input, Preprocessed};

const KEYWORD: &str = "__global__";
const MAX_TRIALS: usize = 8;

/// `base` is a device's pass.
pub(super) fn way_out(unit: &Unit, input: &Input, base: &Preprocessed) -> Option<Assumption> {
    let found = (unit.language.dialect() == Language::Cuda && !unit.is_host_only)
        .then(|| fallbacks(base))
        .filter(|it| !it.is_empty())?;
    let places: Vec<_> = found.iter().collect();
    let tried = alternatives(unit, &[base], &places, &|_| false).into_iter().take(MAX_TRIALS);
    tried.map(|alternative| alternative.assumption).find(|assumption| {
        input.preprocess(assumption.added_to(&base.predefined)).is_ok_and(|outcome| {
            is_viable(unit, &outcome.source, base) && fallbacks(&outcome.source).len() < found.len()
        })
    })
}

fn fallbacks(source: &Preprocessed) -> Vec<Location> {
    let skipped = source.skipped.iter().map(|group| group.location.text());
    let markers = skipped.filter(|text| text.contains(KEYWORD)).flat_map(defines_in);
    let markers: Vec<_> =
        markers.filter(|(_, body)| body.contains(KEYWORD)).map(|it| it.0).collect();
    let fallbacks = source.definitions.iter().filter(|it| {
        (it.name == KEYWORD || markers.contains(&&*it.name)) && !it.body().contains("global")
    });
    fallbacks.filter_map(|definition| definition.location()).collect()
}
