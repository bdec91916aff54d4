//! What a tree declares and where it uses one name.
//!
//! The model holds only what the rules need, so navigation reads the tree, and asks the model only
//! where types decide: for members and overloads.

mod bodies;
mod declarations;
mod resolve;

use crate::SymbolKind;
use gpulint_syntax::Span;
use gpulint_syntax::ast::{self, TranslationUnit};
use rustc_hash::{FxHashMap, FxHashSet};

/// Which function bodies to read. Most of a header's have never been parsed.
#[derive(Clone, Copy, Default)]
pub struct Focus<'a> {
    /// Its uses are recorded, and without an offset the bodies that hold it are read.
    pub name: Option<&'a str>,
    pub offset: Option<u32>,
}

pub struct Index<'a> {
    pub declared: Vec<Declared<'a>>,
    pub uses: Vec<Use<'a>>,
    by_name: FxHashMap<&'a str, Vec<usize>>,
}

pub struct Declared<'a> {
    pub name: &'a str,
    pub kind: SymbolKind,
    /// Empty for a namespace.
    pub name_span: Span,
    pub span: Span,
    /// The namespace, record, scoped enum or function around it.
    pub parent: Option<usize>,
    /// Where a local name can be seen.
    pub scope: Option<Span>,
    pub is_definition: bool,
    pub syntax: Syntax<'a>,
    /// What the spans in `syntax` count from.
    pub offset: u32,
}

#[derive(Clone, Copy)]
pub enum Syntax<'a> {
    Function(&'a ast::Function),
    Variable(&'a ast::Variable),
    Alias(&'a ast::Alias),
    NamespaceAlias(&'a ast::Path),
    Other,
}

#[derive(Clone, Copy)]
pub struct Use<'a> {
    pub name: &'a str,
    pub span: Span,
    pub role: Role,
    /// The name before its `::`.
    pub qualifier: Option<&'a str>,
    pub parent: Option<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Value,
    Type,
    /// After `.` or `->`.
    Member,
    Label,
}

impl<'a> Index<'a> {
    pub fn new(tree: &'a TranslationUnit, focus: Focus<'a>) -> Self {
        let mut walker = Walker {
            index: Self { declared: Vec::new(), uses: Vec::new(), by_name: FxHashMap::default() },
            focus,
            offset: 0,
            parent: None,
            block: None,
            seen_types: FxHashSet::default(),
        };
        walker.items(&tree.items);
        walker.index
    }

    pub fn named(&self, name: &str) -> impl DoubleEndedIterator<Item = (usize, &Declared<'a>)> {
        self.by_name.get(name).into_iter().flatten().map(|&id| (id, &self.declared[id]))
    }

    /// A container and those around it, the innermost first.
    pub fn ancestors(&self, parent: Option<usize>) -> impl Iterator<Item = usize> {
        std::iter::successors(parent, |&id| self.declared[id].parent)
    }

    /// The innermost function or record that holds an offset.
    pub fn container_at(&self, offset: u32) -> Option<usize> {
        self.declared.iter().rposition(|it| {
            (it.kind.is_callable() || it.kind == SymbolKind::Record) && holds(it.span, offset)
        })
    }

    /// `a::b` for what lies in the namespace or the record `b` of `a`.
    pub fn owner_name(&self, declared: &Declared) -> String {
        let mut names: Vec<_> =
            self.ancestors(declared.parent).map(|id| self.declared[id].name).collect();
        names.reverse();
        names.join("::")
    }

    /// The declarations and overloads of one name in one scope.
    pub fn group(&self, id: usize) -> impl Iterator<Item = (usize, &Declared<'a>)> {
        let one = &self.declared[id];
        self.named(one.name).filter(move |&(other_id, other)| {
            other_id == id
                || (other.parent, other.scope, one.scope) == (one.parent, None, None)
                    && other.kind.is_type() == one.kind.is_type()
        })
    }
}

pub fn holds(span: Span, offset: u32) -> bool {
    (span.start..=span.end).contains(&offset)
}

struct Walker<'a> {
    index: Index<'a>,
    focus: Focus<'a>,
    offset: u32,
    parent: Option<usize>,
    /// The block that is being read; `None` in a namespace or a record.
    block: Option<Span>,
    /// The records and enums that were read, by their spans: declarators share them.
    seen_types: FxHashSet<Span>,
}

impl<'a> Walker<'a> {
    fn declare(&mut self, name: &'a ast::Ident, kind: SymbolKind, span: Span) -> usize {
        let name_span = name.span.shifted(self.offset);
        let scope = self.block.map(|block| match kind {
            SymbolKind::Label | SymbolKind::TemplateParameter => block,
            _ => Span { start: name_span.start, ..block },
        });
        let span = span.to(name.span).shifted(self.offset);
        self.add(Declared { name_span, span, scope, ..self.blank(&name.text, kind) })
    }

    fn blank(&self, name: &'a str, kind: SymbolKind) -> Declared<'a> {
        Declared {
            name,
            kind,
            name_span: Span::default(),
            span: Span::default(),
            parent: self.parent,
            scope: None,
            is_definition: true,
            syntax: Syntax::Other,
            offset: self.offset,
        }
    }

    fn add(&mut self, declared: Declared<'a>) -> usize {
        let id = self.index.declared.len();
        self.index.by_name.entry(declared.name).or_default().push(id);
        self.index.declared.push(declared);
        id
    }

    fn mention(&mut self, name: &'a ast::Ident, role: Role, qualifier: Option<&'a str>) {
        if self.focus.name == Some(&name.text) {
            let span = name.span.shifted(self.offset);
            self.index.uses.push(Use {
                name: &name.text,
                span,
                role,
                qualifier,
                parent: self.parent,
            });
        }
    }

    fn inside(&mut self, parent: Option<usize>, block: Option<Span>, read: impl FnOnce(&mut Self)) {
        let outer = (self.parent, self.block);
        (self.parent, self.block) = (parent, block.map(|block| block.shifted(self.offset)));
        read(self);
        (self.parent, self.block) = outer;
    }
}
