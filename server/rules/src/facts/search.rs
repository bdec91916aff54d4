//! Finds the items of a kind by name.

use super::{CodeFacts, Item};
use gpulint_base::facts::Names;
use gpulint_model::{Expr, ExprKind, Reach};

impl CodeFacts<'_> {
    pub(super) fn search(&self, kind: &str, names: &Names) -> Vec<Item> {
        let (model, source) = (self.model, &self.pass.source);
        let mut items: Vec<Item> = match kind {
            "function" => model.functions().map(|(id, _)| Item::Function(id)).collect(),
            "kernel" => model.kernels().map(|(id, _)| Item::Function(id)).collect(),
            "variable" => model.variables().map(|(id, _)| Item::Variable(id)).collect(),
            "type" => (0..model.type_uses.len()).map(Item::TypeUse).collect(),
            "launch" => {
                let is_run =
                    |at: &usize| model.reach_of_launch(&model.launches[*at]) != Reach::Never;
                (0..model.launches.len()).filter(is_run).map(Item::Launch).collect()
            }
            "attribute" => model.functions().flat_map(|(id, _)| self.attributes(id)).collect(),
            "include" => (0..source.includes.len()).map(Item::Include).collect(),
            "pragma" => (0..source.pragmas.len()).map(Item::Pragma).collect(),
            "file" => vec![Item::File],
            "conditional" => return self.conditionals(names),
            "macro-use" => return self.macro_uses(names),
            "build" | "architecture" | "flag" | "library" | "toolkit" | "rocm" => {
                return self.builds().search(kind, names).map(Item::Build).collect();
            }
            _ => self.index().sites_of_kind(kind).iter().map(|&at| Item::Site(at)).collect(),
        };
        items.retain(|item| names.matches(&self.name(item)));
        items.sort_by_key(|item| self.span(item).start);
        items
    }

    /// The integers that come straight from a macro of one of the names.
    fn macro_uses(&self, names: &Names) -> Vec<Item> {
        let (source, index) = (&self.pass.source, self.index());
        // Most passes use no such macro, which is quicker to see than where each literal is from.
        if !source.expanded_macros().any(|definition| names.matches(&definition.name)) {
            return Vec::new();
        }
        let is_named = |expr: &Expr| {
            matches!(expr.kind, ExprKind::Int)
                && source.innermost_macro(expr.span).is_some_and(|it| names.matches(&it.name))
        };
        let literals = index.sites_of_kind("literal").iter().copied();
        literals
            .filter(|&at| index.sites[at].expr().is_some_and(is_named))
            .map(Item::Site)
            .collect()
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
