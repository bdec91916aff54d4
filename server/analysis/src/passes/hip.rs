//! The macros with which a project that serves both CUDA and HIP is built as HIP.

use super::assumption::Assumption;
use gpulint_base::{KnownMacros, Language, Unit};
use gpulint_syntax::preprocess::{Input, OverLimit, Predefined, Preprocessed};
use std::sync::Arc;

const MAX_TRIALS: usize = 8;

/// What a HIP unit's build must define, where that was not seen. `base` is a device's pass.
pub(super) fn option(unit: &Unit, input: &Input, base: &Preprocessed) -> Option<Assumption> {
    let is_open = unit.known_macros != KnownMacros::All || !unit.possible_macros.is_empty();
    (unit.language == Language::Hip && is_open).then(|| way_to_runtime(input, base))?
}

/// The macros for a CUDA unit on an AMD GPU, from those of HIP's compiler.
pub(super) fn translated(input: &Input, mut hip: Predefined) -> Result<Predefined, Box<OverLimit>> {
    // PyTorch defines it when it translates an extension.
    hip.define("USE_ROCM", "1");
    let base = input.preprocess(Arc::new(hip.clone()))?.source;
    if let Some(option) = way_to_runtime(input, &base) {
        return Ok(Predefined::clone(&option.with_exact_values().added_to(&base.predefined)));
    }
    let mut tested = base.conditionals.iter().flat_map(|it| &it.macros);
    if !includes_runtime(&base) && !tested.any(|name| name.starts_with("__HIP")) {
        // The project has no port of its own, and hipify turns this into `__HIPCC__`.
        hip.define("__CUDACC__", "1");
    }
    Ok(hip)
}

fn includes_runtime(source: &Preprocessed) -> bool {
    source.includes.iter().any(|include| include.name.starts_with("hip/"))
}

/// The option that makes the unit include HIP's headers, where it does not do so without one.
fn way_to_runtime(input: &Input, base: &Preprocessed) -> Option<Assumption> {
    (!includes_runtime(base)).then_some(())?;
    let mut groups = Vec::from_iter(&base.skipped);
    groups.retain(|group| group.location.text().contains("include"));
    groups.sort_by_key(|group| !group.location.text().contains("hip"));
    let options = groups.into_iter().filter_map(Assumption::opening);
    options.take(MAX_TRIALS).find(|option| {
        let outcome = input.preprocess(option.added_to(&base.predefined));
        outcome.is_ok_and(|it| includes_runtime(&it.source))
    })
}
