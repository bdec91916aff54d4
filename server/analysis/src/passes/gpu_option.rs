//! Finds the option, such as `USE_CUDA`, without which a file makes no use of a GPU.
//!
//! Builds often leave it off by default, and the file's only code to check is then left out.

use super::assumption::Assumption;
use super::guesses::is_viable;
use gpulint_base::{Language, Unit};
use gpulint_library::Traits;
use gpulint_syntax::preprocess::{Input, Preprocessed, tokens};

const MAX_TRIALS: usize = 4;
/// In a file that a GPU compiler builds, a smaller part is more often a test or a debugging aid.
const SMALLEST_SHARE: usize = 4;

/// `base` is the host's pass.
pub(super) fn find(unit: &Unit, input: &Input, base: &Preprocessed) -> Option<Assumption> {
    let own = || base.skipped.iter().filter(|it| it.location.file == unit.file);
    let mut options: Vec<_> = own()
        .filter_map(|group| Some((Assumption::opening(group)?, group)))
        .filter(|(_, group)| uses_runtime(unit.language, group.location.text()))
        .map(|it| it.0)
        .collect();
    options.dedup();
    let is_used = |source: &Preprocessed| {
        source.main_spans().any(|it| uses_runtime(unit.language, &source.text[it.range()]))
    };
    if options.is_empty() || is_used(base) {
        return None;
    }
    let is_compiled = !unit.is_host_only && unit.language != Language::OpenClHost;
    options.into_iter().take(MAX_TRIALS).find(|option| {
        let opened = own().filter(|it| option.meets(&it.needs));
        let bytes: usize = opened.map(|it| it.location.range.len()).sum();
        (!is_compiled || bytes * SMALLEST_SHARE >= unit.file.text().len())
            && (input.preprocess(option.added_to(&base.predefined)))
                .is_ok_and(|it| is_used(&it.source) && is_viable(unit, &it.source, base))
    })
}

fn uses_runtime(language: Language, text: &str) -> bool {
    text.contains("<<<")
        || tokens(text).any(|word| {
            gpulint_library::is_submission(&word) && language == Language::Sycl
                || gpulint_library::function(language, &word)
                    .is_some_and(|it| it.has(Traits::RUNTIME))
        })
}
