//! One walk over the model: every expression, where it stands, and whether a compiler keeps it.

use super::describe::site_kind;
use crate::thresholds::SITES_PER_VARIABLE;
use gpulint_model::{
    Expr, ExprKind, FunctionId, Model, Node, Reach, Span, Stmt, StmtKind, VariableId,
};
use rustc_hash::{FxHashMap, FxHashSet};
use std::cell::OnceCell;
use std::ops::Range;

pub struct Index<'a> {
    /// Parents come before their parts.
    pub sites: Vec<Site<'a>>,
    /// By function.
    ranges: Vec<Range<usize>>,
    /// The functions that a kernel calls from code that is kept, and the kernels.
    pub live: FxHashSet<FunctionId>,
    by_address: OnceCell<FxHashMap<*const Expr, usize>>,
    by_kind: FxHashMap<&'static str, Vec<usize>>,
    uses: OnceCell<FxHashMap<VariableId, Vec<usize>>>,
}

/// An expression or an `asm` statement.
#[derive(Clone, Copy)]
pub struct Site<'a> {
    pub node: Node<'a>,
    pub function: Option<FunctionId>,
    pub parent: Parent,
    /// It is checked for types, but may never become instructions.
    pub may_be_dropped: bool,
    /// It stands in a branch of an `if` or a `switch`.
    pub is_guarded: bool,
}

#[derive(Clone, Copy)]
pub enum Parent {
    None,
    Site(usize),
    /// It is this variable's initialiser.
    Variable(VariableId),
}

impl<'a> Site<'a> {
    fn root(node: Node<'a>, function: Option<FunctionId>, parent: Parent) -> Self {
        Self { node, function, parent, may_be_dropped: false, is_guarded: false }
    }

    pub fn span(&self) -> Span {
        self.node.span()
    }

    pub fn expr(&self) -> Option<&'a Expr> {
        match self.node {
            Node::Stmt(_) => None,
            Node::Expr(expr) => Some(expr),
        }
    }
}

impl<'a> Index<'a> {
    pub fn new(model: &'a Model) -> Self {
        let mut walker = Walker {
            model,
            sites: Vec::with_capacity(SITES_PER_VARIABLE * model.variables.len()),
            by_kind: FxHashMap::default(),
        };
        let mut ranges = Vec::new();
        for (id, function) in model.functions() {
            let start = walker.sites.len();
            if let Some(body) = &function.body {
                walker.visit(Site::root(Node::Stmt(body), Some(id), Parent::None));
            }
            ranges.push(start..walker.sites.len());
        }
        for (id, variable) in model.variables().filter(|(_, it)| it.function.is_none()) {
            if let Some(initializer) = &variable.initializer {
                walker.visit(Site::root(Node::Expr(initializer), None, Parent::Variable(id)));
            }
        }
        let Walker { sites, by_kind, .. } = walker;
        let (live, by_address, uses) = Default::default();
        let mut index = Self { sites, ranges, live, by_address, by_kind, uses };
        let kernels = model.kernels().filter(|(_, kernel)| !kernel.is_uninstantiated);
        index.live = model.reached_from(kernels.map(|(id, _)| id)).into_iter().collect();
        index
    }

    pub fn sites_of(&self, function: FunctionId) -> Range<usize> {
        self.ranges[function.0 as usize].clone()
    }

    /// The expressions of a function that certainly become instructions.
    pub fn kept(&self, function: FunctionId) -> impl Iterator<Item = &'a Expr> {
        let sites = self.sites[self.sites_of(function)].iter();
        sites.filter(|site| !site.may_be_dropped).filter_map(Site::expr)
    }

    pub fn site_of(&self, expr: &Expr) -> Option<usize> {
        let addresses = self.by_address.get_or_init(|| {
            let sites = self.sites.iter().enumerate();
            sites.filter_map(|(at, site)| Some((std::ptr::from_ref(site.expr()?), at))).collect()
        });
        addresses.get(&std::ptr::from_ref(expr)).copied()
    }

    pub fn sites_of_kind(&self, kind: &str) -> &[usize] {
        self.by_kind.get(kind).map_or(&[], Vec::as_slice)
    }

    pub fn uses_of(&self, variable: VariableId) -> &[usize] {
        let uses = self.uses.get_or_init(|| {
            let mut uses = FxHashMap::<_, Vec<_>>::default();
            for (at, site) in self.sites.iter().enumerate() {
                if let Some(&Expr { kind: ExprKind::Variable(variable), .. }) = site.expr() {
                    uses.entry(variable).or_default().push(at);
                }
            }
            uses
        });
        uses.get(&variable).map_or(&[], Vec::as_slice)
    }
}

struct Walker<'a> {
    model: &'a Model,
    sites: Vec<Site<'a>>,
    by_kind: FxHashMap<&'static str, Vec<usize>>,
}

impl<'a> Walker<'a> {
    fn visit(&mut self, mut site: Site<'a>) {
        site.may_be_dropped |=
            site.function.is_some_and(|it| self.model.reach(it, site.span()) != Reach::Surely);
        let mut inner = Site { parent: Parent::None, ..site };
        match site.node {
            Node::Expr(_) | Node::Stmt(Stmt { kind: StmtKind::Asm { .. }, .. }) => {
                inner.parent = Parent::Site(self.sites.len());
                self.by_kind.entry(site_kind(site.node)).or_default().push(self.sites.len());
                self.sites.push(site);
            }
            Node::Stmt(Stmt { kind: StmtKind::Declare(variables), .. }) => {
                return variables.iter().for_each(|&variable| self.declare(variable, site));
            }
            Node::Stmt(_) => {}
        }
        let model = self.model;
        let is_choice = matches!(
            site.node,
            Node::Stmt(Stmt { kind: StmtKind::If { .. } | StmtKind::Switch { .. }, .. })
        );
        model.each_part(site.node, &mut |node| {
            self.visit(Site { node, ..inner });
            inner.is_guarded |= is_choice;
        });
    }

    fn declare(&mut self, variable: VariableId, site: Site<'a>) {
        if let Some(initializer) = &self.model[variable].initializer {
            let (node, parent) = (Node::Expr(initializer), Parent::Variable(variable));
            self.visit(Site { node, parent, ..site });
        }
    }
}
