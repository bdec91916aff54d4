//! Finds the items of a kind by name.

use super::describe::site_kind;
use super::{CodeFacts, Item};
use gpulint_base::facts::Names;

impl CodeFacts<'_> {
    pub(super) fn search(&self, kind: &str, names: &Names) -> Vec<Item> {
        let (model, source) = (self.model, &self.pass.source);
        let mut items: Vec<Item> = match kind {
            "function" => model.functions().map(|(id, _)| Item::Function(id)).collect(),
            "kernel" => model.kernels().map(|(id, _)| Item::Function(id)).collect(),
            "variable" => model.variables().map(|(id, _)| Item::Variable(id)).collect(),
            "type" => (0..model.type_uses.len()).map(Item::TypeUse).collect(),
            "launch" => (0..model.launches.len()).map(Item::Launch).collect(),
            "attribute" => model.functions().flat_map(|(id, _)| self.attributes(id)).collect(),
            "include" => (0..source.includes.len()).map(Item::Include).collect(),
            "pragma" => (0..source.pragmas.len()).map(Item::Pragma).collect(),
            "conditional" => return self.conditionals(names),
            _ => {
                let sites = self.index().sites.iter().enumerate();
                let sites = sites.filter(|(_, site)| site_kind(site.node) == kind);
                sites.map(|(at, _)| Item::Site(at)).collect()
            }
        };
        items.retain(|item| names.matches(&self.name(item)));
        items.sort_by_key(|item| self.span(item).start);
        items
    }

    /// A conditional goes by the name of each macro that it tests.
    fn conditionals(&self, names: &Names) -> Vec<Item> {
        let conditionals = self.pass.source.conditionals.iter().enumerate();
        conditionals
            .filter(|(_, it)| names.0.is_empty() || it.macros.iter().any(|it| names.matches(it)))
            .map(|(at, _)| Item::Conditional(at))
            .collect()
    }
}
