//! Passes for kernels that only an option of the host program or the build switches on.

use gpulint_base::{Language, Unit};
use gpulint_syntax::preprocess::{
    Condition, Input, Number, Predefined, Preprocessed, Skipped, Term, token_ranges, tokens,
};
use rustc_hash::FxHashSet;
use smol_str::SmolStr;
use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::sync::Arc;

pub(super) const MAX_PASSES: usize = 6;
/// Of the groups that one pass tries to switch on.
const MAX_GOALS: usize = 256;
/// Of the combinations of values that are tried for one group.
const MAX_TRIALS: usize = 512;

/// What is supposed of the macros that the project leaves open.
type Options = BTreeMap<SmolStr, Setting>;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Setting {
    AsItIs,
    /// The condition asks for this very value.
    Exactly(i64),
    /// The condition would take other values too, so nothing else may rest on this one.
    Suchlike(i64),
}

impl Setting {
    fn value(self) -> Option<Number> {
        match self {
            Self::AsItIs => None,
            Self::Exactly(value) | Self::Suchlike(value) => Some(Number::signed(value)),
        }
    }
}

/// `real` holds the passes that some build is sure to see, a device's first.
pub(super) fn passes(unit: &Unit, input: &Input, real: &[&Preprocessed]) -> Vec<Preprocessed> {
    let mut tried = FxHashSet::default();
    let mut made: Vec<(Options, Preprocessed)> = Vec::new();
    let no_options = Options::new();
    while made.len() < MAX_PASSES && unit.language != Language::OpenClHost {
        let all: Vec<_> = real.iter().copied().chain(made.iter().map(|(_, it)| it)).collect();
        let next = std::iter::once((&no_options, real[0]))
            .chain(made.iter().map(|(options, source)| (options, source)))
            .find_map(|(options, base)| Planner::new(unit, base, &all).plan(options, &mut tried));
        let Some(options) = next else { break };
        // A limit that is passed under options which no build may ever give is no fault.
        let Ok(outcome) = input.preprocess(with_options(&real[0].predefined, &options)) else {
            break;
        };
        made.push((options, outcome.source));
    }
    let sources = made.into_iter().map(|(_, source)| source);
    sources.filter(|source| real.iter().all(|it| it.text != source.text)).collect()
}

fn with_options(predefined: &Predefined, options: &Options) -> Arc<Predefined> {
    let mut predefined = predefined.clone();
    for (name, setting) in options {
        match *setting {
            Setting::AsItIs => {}
            Setting::Exactly(value) => predefined.define(name, &value.to_string()),
            Setting::Suchlike(value) => predefined.define_unknown(name, value),
        }
    }
    Arc::new(predefined)
}

/// Looks for options that switch on kernels which `base` skipped and no pass has read.
struct Planner<'a> {
    unit: &'a Unit,
    base: &'a Preprocessed,
    /// For each pass so far, what it skipped in the unit's own file, in order.
    skipped: Vec<Vec<&'a Skipped>>,
    kernel_words: OnceCell<FxHashSet<&'a str>>,
    /// The macros that were undefined when tested: where one has a value later, it is a default.
    found_undefined: FxHashSet<&'a SmolStr>,
}

impl<'a> Planner<'a> {
    fn new(unit: &'a Unit, base: &'a Preprocessed, all: &[&'a Preprocessed]) -> Self {
        let skipped = all.iter().map(|source| own_skipped(unit, source).collect()).collect();
        let found_undefined =
            base.conditionals.iter().flat_map(|it| it.condition.undefined()).collect();
        Self { unit, base, skipped, kernel_words: OnceCell::new(), found_undefined }
    }

    /// The names in a group's conditions that are undefined, unknown or only given a default.
    fn open_names<'g>(&self, group: &'g Skipped) -> impl Iterator<Item = &'g SmolStr> {
        let terms = group.needs.iter().flat_map(|(condition, _)| &condition.terms);
        terms.filter_map(|term| match term {
            Term::Defined { name, is_defined } => (!is_defined).then_some(name),
            Term::Name { name, value, is_unknown } => {
                let is_open = value.is_none() || *is_unknown || self.found_undefined.contains(name);
                is_open.then_some(name)
            }
            Term::Number(_) | Term::Symbol(_) => None,
        })
    }

    /// Adds to the options that gave `base`, for as many groups as one pass can serve.
    fn plan(&self, given: &Options, tried: &mut FxHashSet<(usize, usize)>) -> Option<Options> {
        let mut options = given.clone();
        let goals = own_skipped(self.unit, self.base)
            .filter(|group| self.open_names(group).any(|name| self.may_be_an_option(name)))
            .filter(|group| self.holds_unread_kernel(group));
        let mut is_new = false;
        for group in goals.take(MAX_GOALS) {
            let key = (group.location.range.start, group.needs.len());
            if !tried.contains(&key) && self.switch_on(group, &mut options) {
                is_new |= tried.insert(key);
            }
        }
        is_new.then_some(options)
    }

    /// A name that the project defines elsewhere is reached through the group that defines it.
    fn switch_on(&self, group: &Skipped, options: &mut Options) -> bool {
        self.solve(group, options)
            || self
                .open_names(group)
                .filter_map(|name| self.group_defining(name))
                .any(|defining| !meets_needs(defining, options) && self.solve(defining, options))
    }

    /// Tries values for the names that are still open, and keeps the first that meet the needs.
    fn solve(&self, group: &Skipped, options: &mut Options) -> bool {
        let mut open: Vec<(&SmolStr, Vec<Setting>)> = Vec::new();
        for name in self.open_names(group) {
            if !options.contains_key(name)
                && open.iter().all(|(seen, _)| *seen != name)
                && self.may_be_an_option(name)
                && self.group_defining(name).is_none()
            {
                open.push((name, self.settings_to_try(name, group)));
            }
        }
        let combinations = open.iter().fold(1_usize, |count, it| count.saturating_mul(it.1.len()));
        for trial in 0..combinations.min(MAX_TRIALS) {
            let mut rest = trial;
            for (name, settings) in &open {
                options.insert((*name).clone(), settings[rest % settings.len()]);
                rest /= settings.len();
            }
            if meets_needs(group, options) {
                return true;
            }
        }
        options.retain(|name, _| open.iter().all(|(tried, _)| *tried != name));
        false
    }

    fn settings_to_try(&self, name: &str, group: &Skipped) -> Vec<Setting> {
        let mut settings = vec![Setting::AsItIs];
        for (condition, wanted) in group.needs.iter().filter(|(it, _)| reads_value(it, name)) {
            let is_equality = *wanted && condition.terms.contains(&Term::Symbol("==".into()));
            for value in numbers(condition) {
                settings.extend(is_equality.then_some(Setting::Exactly(value)));
                settings.extend([value, value.wrapping_add(1)].map(Setting::Suchlike));
            }
        }
        settings.push(Setting::Suchlike(1));
        if group.needs.iter().any(|(condition, _)| reads_value(condition, name)) {
            settings.push(Setting::Suchlike(0));
        }
        settings
    }

    /// Names that a compiler or a platform would define are not options, and nor are those that
    /// select another language, which the unit's rules do not fit.
    fn may_be_an_option(&self, name: &str) -> bool {
        const COMPILERS_PREFIXES: [&str; 10] = [
            "__",
            "cl_",
            "cles_",
            "_WIN",
            "WIN32",
            "WIN64",
            "_MSC_",
            "_NVHPC",
            "_CRAY",
            "SYCL_EXT_",
        ];
        let other_languages: &[&str] = match self.unit.language {
            Language::Cuda => &["HIP", "ROCM", "MUSA", "METAL", "OPENCL", "SYCL"],
            Language::OpenCl => &["HIP", "METAL", "CUDA"],
            Language::Sycl | Language::OpenClHost => &[],
        };
        !COMPILERS_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
            && !name.split('_').any(|word| other_languages.contains(&word))
    }

    fn group_defining(&self, name: &str) -> Option<&'a Skipped> {
        self.base.skipped.iter().find(|group| {
            let text = group.location.text();
            let is_default = || self.open_names(group).any(|tested| tested == name);
            text.match_indices(name).any(|(at, _)| {
                text[..at].trim_end().ends_with("define")
                    && tokens(&text[at..]).next().is_some_and(|word| word == name)
            }) && !is_default()
        })
    }

    fn holds_unread_kernel(&self, group: &Skipped) -> bool {
        let words = self.kernel_words.get_or_init(|| kernel_words(self.unit.language, self.base));
        let text = group.location.text();
        token_ranges(text).filter(|range| words.contains(&text[range.clone()])).any(|range| {
            let offset = group.location.range.start + range.start;
            self.skipped.iter().all(|groups| {
                let next = groups.partition_point(|it| it.location.range.end <= offset);
                groups.get(next).is_some_and(|it| it.location.range.start <= offset)
            })
        })
    }
}

fn own_skipped<'a>(unit: &Unit, source: &'a Preprocessed) -> impl Iterator<Item = &'a Skipped> {
    source.skipped.iter().filter(|group| group.location.file == unit.file)
}

fn meets_needs(group: &Skipped, options: &Options) -> bool {
    let supposed = |name: &str| options.get(name)?.value().map(Some);
    group.needs.iter().all(|(condition, wanted)| condition.holds_if(&supposed) == *wanted)
}

fn reads_value(condition: &Condition, wanted: &str) -> bool {
    condition.terms.iter().any(|term| matches!(term, Term::Name { name, .. } if name == wanted))
}

fn numbers(condition: &Condition) -> impl Iterator<Item = i64> {
    condition.terms.iter().filter_map(|term| match term {
        Term::Number(number) | Term::Name { value: Some(number), .. } => Some(number.value),
        _ => None,
    })
}

/// The words that show a kernel: the language's own, and the macros that expand to one.
fn kernel_words(language: Language, source: &Preprocessed) -> FxHashSet<&str> {
    let keywords: &[&str] = match language {
        Language::OpenCl => &["__kernel", "kernel"],
        Language::Cuda => &["__global__"],
        Language::Sycl => &["parallel_for", "parallel_for_work_group", "single_task"],
        Language::OpenClHost => &[],
    };
    let mut words: FxHashSet<_> = keywords.iter().copied().collect();
    for definition in source.predefined.iter().chain(&source.definitions) {
        if tokens(definition.body()).any(|word| words.contains(&*word)) {
            words.insert(&definition.name);
        }
    }
    // A program with no kernel in sight may get its word for one from a header.
    let mut own = source.main_spans().flat_map(|span| tokens(&source.text[span.range()]));
    if language == Language::OpenCl && !own.any(|word| keywords.contains(&&*word)) {
        words.insert("include");
    }
    words
}
