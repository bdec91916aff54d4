//! The code that is surely built, flattened once for all the rules that only look for a construct.

use super::names::names;
use gpulint_base::Language;
use gpulint_model::{AddressSpace, Variable};
use gpulint_model::{Call, Expr, ExprKind, Function, FunctionId, Launch, Model, Node};
use gpulint_model::{Reach, Span, Specifiers, Stmt, StmtKind, TypeUse, VariableId};
use std::collections::BTreeSet;

pub struct LiveCode<'a> {
    model: &'a Model,
    /// By function.
    bodies: Vec<Body<'a>>,
    on_device: Vec<FunctionId>,
}

pub struct Body<'a> {
    pub id: FunctionId,
    pub function: &'a Function,
    /// Parents come before their parts.
    pub exprs: Vec<&'a Expr>,
    pub stmts: Vec<&'a Stmt>,
    calls: Vec<(&'a Expr, &'a Call)>,
    pub type_uses: Vec<&'a TypeUse>,
    /// What it surely calls, and where.
    pub callees: Vec<(FunctionId, Span)>,
}

impl<'a> LiveCode<'a> {
    /// `is_device` says whether a device compiler sees the text.
    pub fn new(model: &'a Model, is_device: bool) -> Self {
        let mut bodies: Vec<_> = model.functions().map(|(id, _)| Body::new(model, id)).collect();
        for usage in &model.type_uses {
            if let Some(id) =
                usage.function.filter(|&id| model.reach(id, usage.span) == Reach::Surely)
            {
                bodies[id.0 as usize].type_uses.push(usage);
            }
        }
        let mut code = Self { model, bodies, on_device: Vec::new() };
        let roots = model.functions().filter(|(_, it)| is_device && is_root(model.language, it));
        code.on_device = code.reached_from(roots.map(|(id, _)| id)).map(|body| body.id).collect();
        code
    }

    pub fn body(&self, function: FunctionId) -> &Body<'a> {
        &self.bodies[function.0 as usize]
    }

    pub fn all(&self) -> impl Iterator<Item = &Body<'a>> {
        self.bodies.iter()
    }

    /// The functions that a device compiler surely builds.
    pub fn on_device(&self) -> impl Iterator<Item = &Body<'a>> {
        self.on_device.iter().map(|&id| self.body(id))
    }

    pub fn kernels(&self) -> impl Iterator<Item = &Body<'a>> {
        self.on_device().filter(|body| body.function.is_kernel && body.function.body.is_some())
    }

    pub fn launches(&self) -> impl Iterator<Item = &'a Launch> {
        self.model.launches.iter().filter(|launch| self.holds(launch))
    }

    pub fn launches_of(&self, kernel: FunctionId) -> impl Iterator<Item = &'a Launch> {
        self.model.launches_of(kernel).filter(|launch| self.holds(launch))
    }

    fn holds(&self, launch: &Launch) -> bool {
        self.model.reach_of_launch(launch) == Reach::Surely
    }

    /// Whether the program names one of these anywhere, as when it asks its device for a limit.
    pub fn names_any(&self, queries: &[&str]) -> bool {
        let mut exprs = self.all().flat_map(|body| &body.exprs);
        exprs.any(|expr| queries.iter().any(|query| names(expr, query)))
    }

    /// The variables in an address space that a kernel, or anything that it calls, names.
    pub fn variables_used(&self, kernel: FunctionId, space: AddressSpace) -> Vec<&'a Variable> {
        let exprs = self.reached_from([kernel]).flat_map(|body| &body.exprs);
        let named = exprs.filter_map(|expr| match expr.kind {
            ExprKind::Variable(id) if self.model[id].space == space => Some(id),
            _ => None,
        });
        named.collect::<BTreeSet<_>>().into_iter().map(|id| &self.model[id]).collect()
    }

    /// The functions themselves, and all that they call, the nearest first.
    pub fn reached_from(
        &self,
        roots: impl IntoIterator<Item = FunctionId>,
    ) -> impl Iterator<Item = &Body<'a>> {
        self.model.reached_from(roots).into_iter().map(|id| self.body(id))
    }
}

/// A function for both host and device counts only once device code calls it.
fn is_root(language: Language, function: &Function) -> bool {
    let has = |specifier| function.specifiers.contains(specifier);
    match language {
        Language::OpenCl => true,
        Language::Cuda | Language::Hip => {
            function.is_kernel || has(Specifiers::DEVICE) && !has(Specifiers::HOST)
        }
        Language::Sycl => function.is_kernel || has(Specifiers::SYCL_EXTERNAL),
        Language::OpenClHost => false,
    }
}

impl<'a> Body<'a> {
    fn new(model: &'a Model, id: FunctionId) -> Self {
        let function = &model[id];
        let sure = function.edges.iter().filter(|edge| edge.reach == Reach::Surely);
        let callees = sure.map(|edge| (edge.callee, edge.name_span)).collect();
        let (exprs, stmts, calls, type_uses) = Default::default();
        let mut body = Self { id, function, exprs, stmts, calls, type_uses, callees };
        let mut add = |node: Node<'a>| {
            let is_live = model.reach(id, node.span()) == Reach::Surely;
            match node {
                _ if !is_live => {}
                Node::Stmt(stmt) => body.stmts.push(stmt),
                Node::Expr(expr) => {
                    body.exprs.push(expr);
                    if let ExprKind::Call(call) = &expr.kind {
                        body.calls.push((expr, call));
                    }
                }
            }
            is_live
        };
        function.body.iter().for_each(|stmt| model.walk(Node::Stmt(stmt), &mut add));
        body
    }

    pub fn calls(&self) -> impl Iterator<Item = (&'a Expr, &'a Call)> {
        self.calls.iter().copied()
    }

    /// The calls of functions that the project does not declare, each with its name.
    pub fn library_calls(&self) -> impl Iterator<Item = (&'a str, &'a Call)> {
        self.calls().filter_map(|(_, call)| Some((call.library_name()?, call)))
    }

    /// The variables that the body declares.
    pub fn locals(&self) -> impl Iterator<Item = VariableId> {
        let declared = self.stmts.iter().filter_map(|stmt| match &stmt.kind {
            StmtKind::Declare(variables) => Some(variables),
            _ => None,
        });
        declared.flatten().copied()
    }
}
