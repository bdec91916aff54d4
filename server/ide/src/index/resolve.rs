//! Finds the declaration that a use means.

use super::{Declared, Index, Role, Syntax, Use, holds};
use crate::SymbolKind;
use crate::hints::{Hint, Hints};
use gpulint_model::{Record, Span};

impl<'a> Index<'a> {
    pub fn resolve(&self, used: &Use, hints: &Hints) -> Option<usize> {
        let is_plain = used.role != Role::Member && used.qualifier.is_none();
        if let Some(local) = is_plain.then(|| self.local(used)).flatten() {
            return Some(local);
        }
        match (hints.at(used.span), used.role) {
            (Some(Hint::Declared(span)), _) => {
                let mut named = self.named(used.name);
                let exact = named.find(|(_, it)| span.contains(it.name_span)).map(|(id, _)| id);
                exact.or_else(|| self.outer(used))
            }
            (Some(_), Role::Member) => None,
            (None, Role::Member) => self.only_member(used.name),
            _ => self.outer(used),
        }
    }

    fn local(&self, used: &Use) -> Option<usize> {
        let visible = self.named(used.name).filter(|(_, it)| {
            it.scope.is_some_and(|scope| holds(scope, used.span.start))
                && (it.kind == SymbolKind::Label) == (used.role == Role::Label)
        });
        visible.max_by_key(|(_, it)| it.scope.map(|scope| scope.start)).map(|(id, _)| id)
    }

    /// The nearest scope wins; failing all, any namespace does, as a `using` may have opened it.
    fn outer(&self, used: &Use) -> Option<usize> {
        let qualifier = used.qualifier.map(|name| self.behind_alias(name));
        let distance = |declared: &Declared| {
            let owner = declared.parent.map(|id| &self.declared[id]);
            if let Some(qualifier) = qualifier {
                let is_in_enum = declared.kind == SymbolKind::Enumerator
                    && self.named(qualifier).any(|(_, it)| it.span.contains(declared.span));
                return (is_in_enum || owner?.name == qualifier).then_some(0);
            }
            let mut scopes = self.ancestors(used.parent).map(Some).chain([None]);
            let is_opened = owner.is_some_and(|it| it.kind == SymbolKind::Namespace);
            scopes.position(|scope| scope == declared.parent).or(is_opened.then_some(usize::MAX))
        };
        let candidates = self.named(used.name).filter(|(_, it)| it.scope.is_none());
        let ranked = candidates.filter_map(|(id, it)| {
            Some((it.kind.is_type() != (used.role == Role::Type), distance(it)?, id))
        });
        ranked.min().map(|(.., id)| id)
    }

    /// The member of an object of unknown type, where only one record has such a name.
    fn only_member(&self, name: &str) -> Option<usize> {
        let is_member = |it: &Declared| matches!(it.kind, SymbolKind::Field | SymbolKind::Method);
        let mut members = self.named(name).filter(|(_, it)| is_member(it));
        let (id, first) = members.next()?;
        members.all(|(_, other)| other.parent == first.parent).then_some(id)
    }

    pub fn is_member_of(&self, declared: &Declared, records: &[&Record]) -> bool {
        let owner = declared.parent.map(|id| &self.declared[id]);
        owner.is_some_and(|it| {
            records.iter().any(|record| it.name == record.name && it.span.contains(record.span))
        })
    }

    /// The namespace that an alias stands for, or the name itself.
    pub fn behind_alias<'n>(&'n self, name: &'n str) -> &'n str {
        let target = self.named(name).find_map(|(_, it)| match it.syntax {
            Syntax::NamespaceAlias(path) => Some(path.last().name.text.as_str()),
            _ => None,
        });
        target.unwrap_or(name)
    }

    /// What a name would mean if it were written at an offset.
    pub fn look_up(&self, name: &str, qualifier: Option<&str>, offset: u32) -> Option<usize> {
        let span = Span { start: offset, end: offset };
        let used =
            Use { name, span, role: Role::Value, qualifier, parent: self.container_at(offset) };
        self.resolve(&used, &Hints::default())
    }

    /// What can be named at an offset without a qualifier, the nearest first.
    pub fn visible_at(&self, offset: u32) -> impl Iterator<Item = &Declared<'a>> {
        let scopes: Vec<_> = self.ancestors(self.container_at(offset)).collect();
        let locals = self.declared.iter().rev().filter(move |it| {
            it.scope.is_some_and(|scope| holds(scope, offset)) && !holds(it.name_span, offset)
        });
        let outer = self.declared.iter().filter(move |it| {
            it.scope.is_none() && it.parent.is_none_or(|parent| scopes.contains(&parent))
        });
        locals.chain(outer)
    }
}
