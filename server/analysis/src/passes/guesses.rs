//! The conditions that a pass decided by taking a macro for undefined, and their other outcomes.

use super::assumption::{Assumption, defines_in, is_in_another_language, is_reserved};
use super::compiler_macros::is_set_by_a_flag;
use super::system_macros::is_system_header;
use gpulint_base::{KnownMacros, Location, Unit};
use gpulint_syntax::preprocess::{Conditional, Preprocessed, tokens};
use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;
use std::ops::Range;
use std::sync::Arc;

/// How far before a place the code that bears on it is looked for: about one function.
const LINES_BEFORE: u32 = 40;

/// Another way in which the build may decide a condition.
pub struct Alternative {
    pub assumption: Assumption,
    pub condition: Location,
    /// Something in the project points to it. Otherwise it only cannot be ruled out.
    pub is_suggested: bool,
}

/// The alternatives that may change the code at `places`, the likeliest first. `is_in_a_script`
/// says whether a build script that could not be followed has a macro's name.
pub fn alternatives(
    unit: &Unit,
    sources: &[&Preprocessed],
    places: &[&Location],
    is_in_a_script: &dyn Fn(&str) -> bool,
) -> Vec<Alternative> {
    let mut missing = sources.iter().flat_map(|source| source.missing_includes());
    let lacks_header = missing.any(|include| !is_system_header(&include.name));
    let is_open = lacks_header || unit.known_macros != KnownMacros::All;
    if !is_open && unit.possible_macros.is_empty() && unit.runtime_macros.is_empty() {
        return Vec::new();
    }
    let skipped = sources.iter().flat_map(|source| &source.skipped);
    let own_macros: FxHashSet<_> =
        skipped.flat_map(|group| defines_in(group.location.text())).map(|(name, _)| name).collect();
    let mut relevance = Relevance::new(sources, places);
    let mut seen = FxHashSet::default();
    let mut found: Vec<(bool, Alternative)> = Vec::new();
    let mut relevant_needs = Vec::new();
    for conditional in sources.iter().flat_map(|source| source.conditionals.iter().rev()) {
        let Some(chain) =
            seen.insert(&conditional.location).then(|| Chain::of(conditional)).flatten()
        else {
            continue;
        };
        // No build gets past an `#error`, so a condition that leads to one was guessed wrong.
        let mut refusals = sources.iter().flat_map(|source| &source.errors);
        let is_refuted = refusals.any(|it| chain.overlaps(&it.location));
        let is_relevant = relevance.admits(&chain, is_refuted);
        let is_free = |name: &str| !own_macros.contains(name) && !chain.gives_default(name);
        let is_named = |name: &&SmolStr| {
            let mut listed = unit.possible_macros.iter().chain(&unit.runtime_macros);
            listed.any(|listed| listed == *name)
                || unit.known_macros == KnownMacros::None
                    && !is_reserved(name)
                    && !own_macros.contains(name.as_str())
                    && is_in_a_script(name)
        };
        let may_be_given = |name: &&SmolStr| {
            is_open
                && is_relevant
                && (!is_reserved(name) || is_set_by_a_flag(name))
                && is_free(name)
        };
        let condition = &conditional.condition;
        let names = || condition.undefined().chain(condition.unknown());
        let needs = [(Arc::clone(condition), !conditional.is_taken)];
        let mut assumption = Assumption::default();
        let is_named = assumption.solve(&needs, names().filter(is_named));
        if (is_named || assumption.solve(&needs, names().filter(may_be_given)))
            && !found.iter().any(|(_, it)| it.assumption.meets(&needs))
        {
            let condition = conditional.location.clone();
            let is_suggested = is_named || lacks_header;
            let alternative = Alternative { assumption, condition, is_suggested };
            found.push((is_refuted, alternative));
        }
        relevant_needs.extend(is_relevant.then_some(needs));
    }
    // Of `A || B`, only one is tried for that condition, and the other may come from elsewhere.
    found.sort_by_cached_key(|(is_refuted, it)| {
        let is_relevant = relevant_needs.iter().any(|needs| it.assumption.meets(needs));
        (!is_refuted, !is_relevant, !it.is_suggested)
    });
    found.into_iter().map(|(_, alternative)| alternative).collect()
}

/// Whether a build could work with the macros that turned `base` into `source`.
pub fn is_viable(unit: &Unit, source: &Preprocessed, base: &Preprocessed) -> bool {
    let missing = |source: &Preprocessed| {
        let names = source.missing_includes().map(|it| &it.name);
        names.filter(|it| !is_system_header(it)).collect::<FxHashSet<_>>().len()
    };
    source.errors.len() <= base.errors.len()
        && missing(source) <= missing(base)
        && !is_in_another_language(unit, source, base)
        && !uses_lost_macro(source, base)
}

/// Whether the unit's own text calls a macro that `base` has, and of which `source` has nothing.
fn uses_lost_macro(source: &Preprocessed, base: &Preprocessed) -> bool {
    let kept = source.predefined.iter().chain(&source.definitions);
    let kept: FxHashSet<_> = kept.map(|it| it.name.as_str()).collect();
    let calls = base.definitions.iter().filter(|it| it.parameters.is_some());
    let mut lost: FxHashSet<_> =
        calls.map(|it| it.name.as_str()).filter(|it| !kept.contains(it)).collect();
    // What `base` skipped may declare a function in the macro's place, or use it only there.
    for group in base.skipped.iter().filter(|_| !lost.is_empty()).collect::<Vec<_>>() {
        tokens(group.location.text()).for_each(|word| _ = lost.remove(&*word));
    }
    let mut own = source.main_spans().flat_map(|span| tokens(&source.text[span.range()]));
    !lost.is_empty() && own.any(|word| lost.contains(&*word))
}

/// From a condition to its `#endif`.
struct Chain<'a> {
    conditional: &'a Conditional,
    range: Range<usize>,
}

impl<'a> Chain<'a> {
    /// `None` for an include guard.
    fn of(conditional: &'a Conditional) -> Option<Self> {
        let Location { file, range } = &conditional.location;
        let rest = &file.text()[range.end..];
        let first_define = defines_in(&rest[..rest.floor_char_boundary(256)]).next();
        if first_define.is_some_and(|(name, body)| {
            conditional.macros == [name] && tokens(body).next().is_none()
        }) {
            return None;
        }
        let mut depth = 1;
        let inside = rest.split_inclusive('\n').take_while(|line| {
            let directive = line.trim_start().strip_prefix('#').unwrap_or_default().trim_start();
            depth +=
                i32::from(directive.starts_with("if")) - i32::from(directive.starts_with("endif"));
            depth > 0
        });
        let end = range.end + inside.map(str::len).sum::<usize>();
        Some(Self { conditional, range: range.start..end })
    }

    fn text(&self) -> &'a str {
        &self.conditional.location.file.text()[self.range.clone()]
    }

    fn overlaps(&self, place: &Location) -> bool {
        place.file == self.conditional.location.file
            && place.range.start < self.range.end
            && self.range.start < place.range.end
    }

    fn gives_default(&self, name: &str) -> bool {
        defines_in(self.text()).any(|(defined, _)| defined == name)
    }
}

/// The code around some places, and the names that it rests on.
struct Relevance<'a> {
    regions: Vec<Location>,
    names: FxHashSet<SmolStr>,
    bodies: FxHashMap<&'a str, &'a str>,
}

impl<'a> Relevance<'a> {
    fn new(sources: &[&'a Preprocessed], places: &[&Location]) -> Self {
        let region = |place: &&Location| {
            let (file, line) = (&place.file, place.file.line_of(place.range.start));
            let start = file.line_range(line.saturating_sub(LINES_BEFORE)).start;
            Location::new(file, start..file.line_range(line).end.max(place.range.end))
        };
        let definitions = sources.iter().flat_map(|source| &source.definitions);
        let bodies = definitions.map(|it| (it.name.as_str(), it.body())).collect();
        let mut relevance = Self { regions: Vec::new(), names: FxHashSet::default(), bodies };
        for region in places.iter().map(region) {
            relevance.add_names(region.text());
            relevance.regions.push(region);
        }
        relevance
    }

    fn add_names(&mut self, text: &str) {
        let mut texts = vec![text];
        while let Some(text) = texts.pop() {
            for word in
                tokens(text).filter(|it| it.starts_with(|c: char| c.is_alphabetic() || c == '_'))
            {
                if self.names.insert(SmolStr::new(&word)) {
                    texts.extend(self.bodies.get(&*word));
                }
            }
        }
    }

    /// Chains come last first, so that one which bears on a later one's condition counts too.
    fn admits(&mut self, chain: &Chain, is_refuted: bool) -> bool {
        let text = chain.text();
        let is_relevant = is_refuted
            || self.regions.iter().any(|it| chain.overlaps(it))
            || defines_in(text).any(|(name, _)| self.names.contains(name))
            || self.declares_a_name(text);
        if is_relevant {
            self.names.extend(chain.conditional.macros.iter().cloned());
            defines_in(text).for_each(|(_, body)| self.add_names(body));
        }
        is_relevant
    }

    /// A header of the project's may declare anything.
    fn declares_a_name(&self, text: &str) -> bool {
        let (mut depth, mut before) = (0, std::borrow::Cow::Borrowed(""));
        tokens(text).any(|token| {
            let ends_name = depth == 0 && matches!(&*token, "(" | "=" | ";" | "[" | "{");
            let is_declared = ends_name && before != "defined" && self.names.contains(&*before)
                || before == "include" && token.starts_with('"');
            depth +=
                i32::from(matches!(&*token, "(" | "{")) - i32::from(matches!(&*token, ")" | "}"));
            before = token;
            is_declared
        })
    }
}
