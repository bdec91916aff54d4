//! The facts of one compiler command or CMake target.

use gpulint_base::facts::{Fact, FactId, Facts, Names};
use gpulint_base::{Build, BuildWord, Location, Related, Target, ToolkitVersion};
use std::sync::Arc;

pub struct BuildFacts {
    toolkit: Option<ToolkitVersion>,
    /// By [`FactId`].
    entries: Vec<Entry>,
}

struct Entry {
    fact: Fact,
    location: Location,
    /// The file holds it just as the compiler gets it.
    is_literal: bool,
    relations: Vec<(&'static str, FactId)>,
}

impl BuildFacts {
    pub fn new(build: &Build) -> Self {
        let mut facts =
            Self { toolkit: build.cuda_toolkit.as_ref().map(|it| it.0), entries: Vec::new() };
        let compiler = build.compiler.as_deref().unwrap_or_default();
        let tags =
            [(true, build.language.key()), (build.links, "links"), (build.complete, "complete")];
        let tags = tags.into_iter().filter_map(|(holds, tag)| holds.then_some(tag));
        facts.add("build", compiler, &build.location).fact.tags = tags.collect();
        if let Some((version, location)) = &build.cuda_toolkit {
            facts.add("toolkit", &version.to_string(), location);
        }
        for architecture in &build.architectures {
            let name = facts.add_word("token", &architecture.name);
            let option = facts.add_word("token", &architecture.spelling);
            let entry =
                facts.add("architecture", &architecture.target, &architecture.name.location);
            entry.relations = vec![("name", name), ("option", option)];
        }
        for (kind, words) in [("flag", &build.flags), ("library", &build.libraries)] {
            for word in words {
                facts.add_word(kind, word);
            }
        }
        facts
    }

    /// The toolkit that the user names comes before the build's own.
    pub fn with_toolkit(mut self, toolkit: Option<ToolkitVersion>) -> Self {
        self.toolkit = toolkit.or(self.toolkit);
        self
    }

    fn add(&mut self, kind: &'static str, name: &str, location: &Location) -> &mut Entry {
        let id = self.entries.len() as FactId;
        let fact = Fact { id, kind, name: name.into(), ..Fact::default() };
        let location = location.clone();
        self.entries.push_mut(Entry { fact, location, is_literal: false, relations: Vec::new() })
    }

    fn add_word(&mut self, kind: &'static str, word: &BuildWord) -> FactId {
        let entry = self.add(kind, &word.text, &word.location);
        entry.is_literal = word.is_literal();
        entry.fact.id
    }
}

impl Facts for BuildFacts {
    fn language(&self) -> &'static str {
        "build"
    }

    fn targets(&self) -> &[Arc<Target>] {
        &[]
    }

    fn setting(&self, name: &str) -> Option<String> {
        self.toolkit.filter(|_| name == "cuda-toolkit").map(|version| version.to_string())
    }

    fn find(&mut self, kind: &str, names: &Names) -> Vec<Fact> {
        let facts = self.entries.iter().map(|entry| &entry.fact);
        facts.filter(|fact| fact.kind == kind && names.matches(&fact.name)).cloned().collect()
    }

    fn related(&mut self, id: FactId, relation: &str) -> Vec<Fact> {
        let relations = self.entries.get(id as usize).into_iter().flat_map(|it| &it.relations);
        let related = relations.filter(|(name, _)| *name == relation);
        related.map(|&(_, other)| self.entries[other as usize].fact.clone()).collect()
    }

    fn query(&mut self, _: &str) -> Result<Vec<Vec<Fact>>, String> {
        Ok(Vec::new())
    }

    fn locate(&self, id: FactId) -> Option<Location> {
        Some(self.entries.get(id as usize)?.location.clone())
    }

    fn spelling(&self, id: FactId) -> Option<Location> {
        self.entries.get(id as usize).filter(|it| it.is_literal).map(|it| it.location.clone())
    }

    fn origin(&self, _: FactId) -> Vec<Related> {
        Vec::new()
    }
}
