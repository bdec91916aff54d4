//! The code that is surely built, flattened once for all the rules that only look for a construct.
//!
//! Left out are undecided `if constexpr` statements, branches that a constant rules out, and what
//! the compiler works out by itself.

use super::names::names;
use gpulint_base::Language;
use gpulint_model::{AddressSpace, Variable};
use gpulint_model::{Call, Expr, ExprKind, Function, FunctionId, Intrinsic, Launch, Model, Node};
use gpulint_model::{Span, Specifiers, Stmt, StmtKind, TypeUse, UnaryOp, VariableId};
use rustc_hash::FxHashSet;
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
    /// What it surely calls or holds as a lambda, and where.
    pub callees: Vec<(FunctionId, Span)>,
    left_out: Vec<Span>,
}

impl<'a> LiveCode<'a> {
    /// `is_device` says whether a device compiler sees the text.
    pub fn new(model: &'a Model, is_device: bool) -> Self {
        let mut bodies: Vec<_> = model.functions().map(|(id, _)| Body::new(model, id)).collect();
        for usage in &model.type_uses {
            if let Some(body) = usage.function.map(|id| &mut bodies[id.0 as usize])
                && body.holds(usage.span)
            {
                body.type_uses.push(usage);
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
        [(launch.host, launch.span)]
            .into_iter()
            .chain(launch.caller)
            .all(|(function, span)| self.body(function).holds(span))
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
        let mut order: Vec<_> = roots.into_iter().collect();
        let mut seen: FxHashSet<_> = order.iter().copied().collect();
        let mut next = 0;
        while let Some(&caller) = order.get(next) {
            let callees = self.body(caller).callees.iter().map(|&(callee, _)| callee);
            order.extend(callees.filter(|&callee| seen.insert(callee)));
            next += 1;
        }
        order.into_iter().map(|id| self.body(id))
    }
}

/// A function for both host and device counts only once device code calls it.
fn is_root(language: Language, function: &Function) -> bool {
    let has = |specifier| function.specifiers.contains(specifier);
    match language {
        Language::OpenCl => true,
        Language::Cuda => function.is_kernel || has(Specifiers::DEVICE) && !has(Specifiers::HOST),
        Language::Sycl => function.is_kernel || has(Specifiers::SYCL_EXTERNAL),
        Language::OpenClHost => false,
    }
}

impl<'a> Body<'a> {
    fn new(model: &'a Model, id: FunctionId) -> Self {
        let mut body = Self {
            id,
            function: &model[id],
            exprs: Vec::new(),
            stmts: Vec::new(),
            calls: Vec::new(),
            type_uses: Vec::new(),
            callees: Vec::new(),
            left_out: Vec::new(),
        };
        if let Some(stmt) = &model[id].body {
            body.add_stmt(model, stmt);
        }
        body
    }

    /// Whether a place in the function is in its live code.
    pub fn holds(&self, span: Span) -> bool {
        !self.left_out.iter().any(|dead| dead.contains(span))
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

    fn add(&mut self, model: &'a Model, node: Node<'a>) {
        match node {
            Node::Stmt(stmt) => self.add_stmt(model, stmt),
            Node::Expr(expr) => self.add_expr(model, expr),
        }
    }

    fn add_stmt(&mut self, model: &'a Model, stmt: &'a Stmt) {
        self.stmts.push(stmt);
        match &stmt.kind {
            StmtKind::If { is_constexpr: true, .. } => self.left_out.push(stmt.span),
            StmtKind::If { condition, then, otherwise, .. }
                if let Some(value) = model.value_of(condition) =>
            {
                let branches = [Some(&**then), otherwise.as_deref()];
                let taken = usize::from(value == 0);
                self.left_out.extend(branches[1 - taken].map(|dead| dead.span));
                branches[taken].into_iter().for_each(|live| self.add_stmt(model, live));
            }
            StmtKind::Block(stmts) => self.add_sequence(model, stmts),
            StmtKind::Declare(variables) => {
                for variable in variables.iter().map(|&id| &model[id]) {
                    match &variable.initializer {
                        Some(value) if variable.specifiers.contains(Specifiers::CONSTEXPR) => {
                            self.left_out.push(value.span);
                        }
                        Some(value) => self.add_expr(model, value),
                        None => {}
                    }
                }
            }
            StmtKind::Switch { value, cases } if let Some(chosen) = model.value_of(value) => {
                let mut is_reached = false;
                for case in cases {
                    let label = case.value.as_ref().and_then(|label| model.value_of(label));
                    is_reached |= label == Some(chosen);
                    match is_reached {
                        true => self.add_sequence(model, &case.body),
                        false => self.left_out.extend(case.body.iter().map(|dead| dead.span)),
                    }
                    is_reached &= !case.body.iter().any(|stmt| leaves(model, stmt));
                }
            }
            _ => model.each_part(Node::Stmt(stmt), &mut |part| self.add(model, part)),
        }
    }

    fn add_sequence(&mut self, model: &'a Model, stmts: &'a [Stmt]) {
        let mut is_reached = true;
        for stmt in stmts {
            is_reached |= matches!(stmt.kind, StmtKind::Label(_));
            if is_reached {
                self.add_stmt(model, stmt);
                is_reached = !leaves(model, stmt);
            } else {
                self.left_out.push(stmt.span);
            }
        }
    }

    fn add_expr(&mut self, model: &'a Model, expr: &'a Expr) {
        match &expr.kind {
            ExprKind::Call(call) if is_folded(model, call) => return,
            ExprKind::Call(call) => {
                self.calls.push((expr, call));
                let callee = call.function().filter(|_| !call.is_uncertain);
                self.callees.extend(callee.map(|callee| (callee, call.name_span)));
            }
            ExprKind::Construct { constructor: Some(constructor), .. } => {
                self.callees.push((*constructor, expr.span));
            }
            ExprKind::Lambda(closure) => {
                let instances = model[*closure].functions.iter().copied();
                let called = instances.filter(|&id| !model[id].is_kernel);
                self.callees.extend(called.map(|id| (id, expr.span)));
            }
            ExprKind::Conditional(condition, then, otherwise)
                if let Some(value) = condition.constant =>
            {
                let (live, dead) = if value == 0 { (otherwise, then) } else { (then, otherwise) };
                self.left_out.push(dead.span);
                return self.add_expr(model, live);
            }
            _ => {}
        }
        self.exprs.push(expr);
        model.each_part(Node::Expr(expr), &mut |part| self.add(model, part));
    }
}

/// Whether the statement after this one is surely not reached from it.
pub fn leaves(model: &Model, stmt: &Stmt) -> bool {
    match &stmt.kind {
        StmtKind::Return(_) | StmtKind::Break | StmtKind::Continue | StmtKind::Goto(_) => true,
        StmtKind::Block(stmts) => stmts.last().is_some_and(|last| leaves(model, last)),
        StmtKind::If { condition, then, .. } => {
            leaves(model, then) && model.value_of(condition).is_some_and(|value| value != 0)
        }
        StmtKind::Expr(expr) => {
            matches!(expr.kind, ExprKind::Throw(_))
                || expr.as_call().is_some_and(|call| call.intrinsic == Some(Intrinsic::Exit))
        }
        _ => false,
    }
}

/// Whether the compiler may run the call itself, where the limits on device code do not apply.
fn is_folded(model: &Model, call: &Call) -> bool {
    call.function().is_some_and(|id| model[id].specifiers.contains(Specifiers::CONSTEXPR))
        && call.object.iter().chain(&call.arguments).all(|it| is_constant(model, it))
}

/// Whether the compiler knows the value, be it an integer or not.
pub fn is_constant(model: &Model, expr: &Expr) -> bool {
    let all = |parts: &[&Expr]| parts.iter().all(|part| is_constant(model, part));
    expr.constant.is_some()
        || match &expr.kind {
            ExprKind::Int | ExprKind::Float(_) | ExprKind::String(_) | ExprKind::SizeOf(_) => true,
            ExprKind::Library(_) => expr.ty.is_arithmetic(),
            ExprKind::Variable(id) => {
                let variable = &model[*id];
                variable.specifiers.contains(Specifiers::CONSTEXPR)
                    || variable.is_const && variable.function.is_none()
            }
            ExprKind::Unary(UnaryOp::Plus | UnaryOp::Negate, operand)
            | ExprKind::Cast { operand, .. }
            | ExprKind::Field(operand, _) => all(&[operand]),
            ExprKind::Binary(_, left, right) | ExprKind::Index(left, right) => all(&[right, left]),
            ExprKind::Conditional(condition, then, otherwise) => all(&[condition, then, otherwise]),
            ExprKind::Construct { arguments, .. } => {
                arguments.iter().all(|argument| is_constant(model, argument))
            }
            ExprKind::Call(call) => is_folded(model, call),
            _ => false,
        }
}
