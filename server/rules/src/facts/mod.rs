//! The model and the build, as plugins see them. docs/plugins.md lists the kinds, relations and
//! tags. None of them may change its meaning: plugins that were built long ago rely on them.

mod build;
mod describe;
mod elsewhere;
mod index;
mod relate;
mod search;

pub use build::BuildFacts;

use crate::Context;
use elsewhere::Elsewhere;
use gpulint_analysis::{Analysis, Pass};
use gpulint_base::facts::{Fact, FactId, Facts, Names};
use gpulint_base::{Language, Location, Related, RuleInfo, Severity, Target};
use gpulint_model::{FunctionId, Model, Span, TemplateArgument, VariableId};
use gpulint_syntax::parse::{Capture, Dialect, Query};
use index::Index;
use rustc_hash::FxHashMap;
use smol_str::SmolStr;
use std::borrow::Cow;
use std::cell::OnceCell;
use std::sync::Arc;

/// Stands in while a finding is made only for its related places.
const NO_RULE: RuleInfo = RuleInfo {
    name: Cow::Borrowed(""),
    group: Cow::Borrowed(""),
    severity: Severity::Hint,
    rejected_by: None,
    documentation: Cow::Borrowed(""),
};

/// The facts of one pass. Making one costs nothing until a plugin asks.
pub struct CodeFacts<'a> {
    analysis: &'a Analysis,
    pass: &'a Pass,
    model: &'a Model,
    targets: &'a [Arc<Target>],

    elsewhere: OnceCell<Elsewhere<'a>>,
    index: OnceCell<Index<'a>>,
    builds: OnceCell<BuildFacts<'a>>,
    /// By [`FactId`].
    items: Vec<Item>,
    ids: FxHashMap<Item, FactId>,
}

/// What a fact stands for. Numbers count in the list of that name.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Item {
    Function(FunctionId),
    Variable(VariableId),
    /// An expression or an `asm` statement.
    Site(usize),
    TypeUse(usize),
    Launch(usize),
    Attribute(FunctionId, usize),
    Conditional(usize),
    Include(usize),
    Pragma(usize),
    /// A part of another fact, which shares its function and its tags.
    Part(FactId, Part),

    Capture(SmolStr, Span),
    File,
    /// A fact of the builds that the unit's targets came from.
    Build(FactId),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Part {
    /// A type, or another template argument.
    Type(TemplateArgument),
    Number(Option<i128>, Span),
    Name(Span),
}

impl<'a> CodeFacts<'a> {
    /// `named` are all of the unit's targets.
    pub fn new(analysis: &'a Analysis, pass: &'a Pass, named: &'a [Arc<Target>]) -> Self {
        // An OpenCL host program is one text for all of its devices.
        let is_for_all = analysis.unit.language == Language::OpenClHost;
        let targets = if is_for_all { named } else { &pass.audience.targets };
        let (elsewhere, index, builds, items, ids) = Default::default();
        Self { analysis, pass, model: &pass.model, targets, elsewhere, index, builds, items, ids }
    }

    fn elsewhere(&self) -> &Elsewhere<'a> {
        self.elsewhere.get_or_init(|| Elsewhere::new(self.analysis, self.pass))
    }

    fn builds(&self) -> &BuildFacts<'a> {
        self.builds
            .get_or_init(|| BuildFacts::of_all(self.analysis.unit.builds.iter().map(|it| &**it)))
    }

    fn index(&self) -> &Index<'a> {
        self.index.get_or_init(|| Index::new(self.model))
    }

    fn item(&self, id: FactId) -> Option<&Item> {
        self.items.get(id as usize)
    }

    fn facts(&mut self, items: Vec<Item>) -> Vec<Fact> {
        let fact = |item: Item| {
            let fact = self.describe(&item);
            let id = *self.ids.entry(item).or_insert_with_key(|item| {
                self.items.push(item.clone());
                (self.items.len() - 1) as FactId
            });
            Fact { id, ..fact }
        };
        items.into_iter().map(fact).collect()
    }

    /// The text that an item covers. For a directive, that is the text that it governs.
    fn span(&self, item: &Item) -> Span {
        let source = &self.pass.source;
        match *item {
            Item::Function(id) => self.model[id].name_span,
            Item::Variable(id) => self.model[id].name_span,
            Item::Site(site) => self.index().sites[site].span(),
            Item::TypeUse(at) => self.model.type_uses[at].span,
            Item::Launch(at) => self.model.launches[at].span,
            Item::Attribute(function, at) => self.model[function].attributes[at].span,
            Item::Conditional(at) => source.conditionals[at].span,
            Item::Include(_) | Item::File | Item::Build(_) => Span::default(),
            Item::Pragma(at) => Span::default().shifted(source.pragmas[at].offset),
            Item::Part(_, Part::Number(_, span) | Part::Name(span)) | Item::Capture(_, span) => {
                span
            }
            Item::Part(whole, Part::Type(_)) => self.span(&self.items[whole as usize]),
        }
    }

    /// The place of what is not part of the preprocessed text.
    fn outside(&self, item: &Item) -> Option<Location> {
        let source = &self.pass.source;
        match *item {
            Item::Conditional(at) => Some(source.conditionals[at].location.clone()),
            Item::Include(at) => Some(source.includes[at].location.clone()),
            Item::Pragma(at) => Some(source.pragmas[at].location.clone()),
            Item::File => Some(Location::line(&self.analysis.unit.file, 1)),
            Item::Build(id) => self.builds().locate(id),
            _ => None,
        }
    }

    /// The function that an item is written in, or is.
    fn function_of(&self, item: &Item) -> Option<FunctionId> {
        match *item {
            Item::Function(id) | Item::Attribute(id, _) => Some(id),
            Item::Variable(id) => self.model[id].function,
            Item::Site(site) => self.index().sites[site].function,
            Item::TypeUse(at) => self.model.type_uses[at].function,
            Item::Launch(at) => Some(self.model.launches[at].host),
            Item::Part(whole, _) => self.function_of(&self.items[whole as usize]),
            Item::Include(_) | Item::File | Item::Build(_) => None,
            Item::Conditional(_) | Item::Pragma(_) | Item::Capture(..) => {
                self.function_around(self.span(item))
            }
        }
    }

    fn function_around(&self, inner: Span) -> Option<FunctionId> {
        let bodies =
            self.model.functions().filter_map(|(id, it)| Some((id, it.body.as_ref()?.span)));
        bodies
            .filter(|(_, body)| body.start < inner.start && inner.end < body.end)
            .min_by_key(|(_, body)| body.end - body.start)
            .map(|(id, _)| id)
    }
}

impl Facts for CodeFacts<'_> {
    fn language(&self) -> &'static str {
        self.model.library.key()
    }

    fn targets(&self) -> &[Arc<Target>] {
        self.targets
    }

    fn setting(&self, name: &str) -> Option<String> {
        let unit = &self.analysis.unit;
        match name {
            "cuda-toolkit" => unit.cuda_toolkit.map(|version| version.to_string()),
            "std" => unit.opencl_version.map(|version| version.flag()),
            "targets-from-build" => Some(unit.targets_from_build.to_string()),
            "translated" => Some(self.pass.audience.is_translated.to_string()),
            "targets" => Some(unit.targets.join(" ")),
            _ => {
                let name = name.strip_prefix("define:")?;
                Some(unit.defines.iter().find(|it| it.name == name)?.value.clone())
            }
        }
    }

    fn find(&mut self, kind: &str, names: &Names) -> Vec<Fact> {
        self.facts(self.search(kind, names))
    }

    fn related(&mut self, id: FactId, relation: &str) -> Vec<Fact> {
        self.facts(self.relate(id, relation).unwrap_or_default())
    }

    fn query(&mut self, source: &str) -> Result<Vec<Vec<Fact>>, String> {
        let is_opencl = self.model.language == Language::OpenCl;
        let query = Query::new(source, if is_opencl { Dialect::OpenCl } else { Dialect::Cpp });
        let query = query.map_err(|error| format!("its query is wrong: {error}"))?;
        let preprocessed = &self.pass.source;
        let matches =
            query.matches(&preprocessed.text, |span| preprocessed.is_in_main_file(span.start));
        let item = |capture: Capture| Item::Capture(capture.name, capture.span);
        Ok(matches.into_iter().map(|it| self.facts(it.into_iter().map(item).collect())).collect())
    }

    fn locate(&self, id: FactId) -> Option<Location> {
        let item = self.item(id)?;
        self.outside(item).or_else(|| Some(self.pass.source.locate(self.span(item))))
    }

    fn spelling(&self, id: FactId) -> Option<Location> {
        match self.item(id)? {
            Item::Build(id) => self.builds().spelling(*id),
            item => self.outside(item).or_else(|| self.pass.source.spelling(self.span(item))),
        }
    }

    fn origin(&self, id: FactId) -> Vec<Related> {
        let Some(item) = self.item(id).filter(|item| self.outside(item).is_none()) else {
            return Vec::new();
        };
        // The core's own wording, so that a plugin's finding reads like any other.
        let context = Context::new(&self.analysis.unit, self.pass);
        let finding = context.finding(&NO_RULE, self.span(item), "");
        match self.function_of(item) {
            Some(function) => context.with_origin(finding, function).related,
            None => finding.related,
        }
    }
}
