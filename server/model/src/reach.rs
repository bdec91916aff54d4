//! The one answer to whether code is compiled: never, maybe or surely.

use super::thresholds::CONSTANT_DEFINITIONS;
use super::{BinaryOp, CallEdge, Callee, Case, Expr, ExprKind, FunctionId, Intrinsic, Launch};
use super::{Model, Node, Reach, Span, Specifiers, Stmt, StmtKind, Type, UnaryOp};
use Reach::{Maybe, Never, Surely};
use rustc_hash::FxHashSet;

impl Model {
    /// Of a place in a function, once the function itself is built.
    pub fn reach(&self, function: FunctionId, span: Span) -> Reach {
        let around = self[function].doubtful.iter().filter(|(region, _)| region.contains(span));
        around.map(|&(_, reach)| reach).min().unwrap_or(Surely)
    }

    /// The same, where a lambda is reached no more than the place at which it is written.
    pub fn reach_in_context(&self, function: FunctionId, span: Span) -> Reach {
        let around = self[function].closure.map(|closure| &self[closure]);
        let outer = around.and_then(|it| Some(self.reach_in_context(it.parent?, it.span)));
        self.reach(function, span).min(outer.unwrap_or(Surely))
    }

    pub fn reach_of_launch(&self, launch: &Launch) -> Reach {
        let of_caller = launch.caller.map(|(caller, call)| self.reach_in_context(caller, call));
        self.reach_in_context(launch.host, launch.span).min(of_caller.unwrap_or(Surely))
    }

    /// The functions themselves, and all that they surely call, the nearest first.
    pub fn reached_from(&self, roots: impl IntoIterator<Item = FunctionId>) -> Vec<FunctionId> {
        let mut order: Vec<_> = roots.into_iter().collect();
        let mut seen: FxHashSet<_> = order.iter().copied().collect();
        let mut next = 0;
        while let Some(&caller) = order.get(next) {
            let sure = self[caller].edges.iter().filter(|edge| edge.reach == Surely);
            order.extend(sure.map(|edge| edge.callee).filter(|&callee| seen.insert(callee)));
            next += 1;
        }
        order
    }

    /// Whether the statement after this one is never reached from it.
    pub fn leaves(&self, stmt: &Stmt) -> bool {
        Marker { model: self, doubtful: Vec::new() }.stmt(stmt) == Never
    }

    /// Of the code that runs where a condition has this outcome.
    pub fn reach_where(&self, condition: &Expr, outcome: bool) -> Reach {
        match &condition.kind {
            ExprKind::Unary(UnaryOp::Not, operand) => self.reach_where(operand, !outcome),
            ExprKind::Binary(op @ (BinaryOp::And | BinaryOp::Or), left, right) => {
                let [left, right] = [left, right].map(|it| self.reach_where(it, outcome));
                let needs_both = outcome == (*op == BinaryOp::And);
                if needs_both { left.min(right) } else { left.max(right) }
            }
            _ => match self.value_of(condition) {
                Some(value) if (value != 0) != outcome => Never,
                None if self.may_be_constant(condition, CONSTANT_DEFINITIONS) => Maybe,
                _ => Surely,
            },
        }
    }

    /// It reads nothing that is known to exist only at run time. A name that nothing declares may
    /// be a macro, and a template's parameter may have any member.
    fn may_be_constant(&self, expr: &Expr, definitions: u32) -> bool {
        let parts = || {
            let mut all = true;
            self.each_part(Node::Expr(expr), &mut |part| {
                all =
                    all && matches!(part, Node::Expr(it) if self.may_be_constant(it, definitions));
            });
            all
        };
        match &expr.kind {
            _ if self.is_constant(expr) => true,
            ExprKind::Variable(id) => self
                .fixed_initializer(*id)
                .is_some_and(|it| definitions > 0 && self.may_be_constant(it, definitions - 1)),
            ExprKind::Call(call) => {
                let may_fold = match call.callee {
                    Callee::Function(id) => self[id].specifiers.contains(Specifiers::CONSTEXPR),
                    Callee::Indirect(_) => true,
                    _ if call.builtin.is_none() => !call.template_arguments.is_empty(),
                    _ => call.intrinsic == Some(Intrinsic::Pure),
                };
                may_fold && parts()
            }
            ExprKind::Library(_)
            | ExprKind::Unknown(_)
            | ExprKind::Unary(..)
            | ExprKind::Binary(..)
            | ExprKind::Conditional(..)
            | ExprKind::Field(..)
            | ExprKind::Cast { .. } => parts(),
            _ => false,
        }
    }
}

/// Fills in each function's doubtful parts and edges, once every variable is known to be fixed or not.
pub fn mark(model: &mut Model) {
    for id in (0..model.functions.len() as u32).map(FunctionId) {
        let doubtful = model[id].undecided.iter().map(|&span| (span, Maybe)).collect();
        let mut marker = Marker { model, doubtful };
        model[id].body.iter().for_each(|body| _ = marker.stmt(body));
        model[id].doubtful = marker.doubtful;
        model[id].edges = edges(model, id);
    }
}

fn edges(model: &Model, function: FunctionId) -> Vec<CallEdge> {
    let mut edges = Vec::new();
    model.each_expr(function, |expr| {
        let mut add = |callee: FunctionId, name_span, most: Reach| {
            let reach = model.reach(function, expr.span).min(most);
            edges.push(CallEdge { callee, span: expr.span, name_span, reach });
        };
        let lambdas = |ty: &Type| {
            let all = if let Type::Closure(it) = ty { &model[*it].functions[..] } else { &[] };
            all.iter().copied().filter(|&it| !model[it].is_kernel)
        };
        match &expr.kind {
            ExprKind::Call(call) => match call.function() {
                Some(id) => add(id, call.name_span, if call.is_uncertain { Maybe } else { Surely }),
                // A library is taken to call what it is given.
                None => call.arguments.iter().for_each(|argument| {
                    let reach = model.reach(function, argument.span);
                    lambdas(&argument.ty).for_each(|id| add(id, argument.span, reach));
                }),
            },
            ExprKind::Construct { constructor: Some(id), .. } => add(*id, expr.span, Surely),
            ExprKind::Lambda(_) => lambdas(&expr.ty).for_each(|id| add(id, expr.span, Maybe)),
            _ => {}
        }
    });
    edges
}

struct Marker<'a> {
    model: &'a Model,
    doubtful: Vec<(Span, Reach)>,
}

impl Marker<'_> {
    /// Marks a part that has this reach, and gives that of the part's end from its start.
    fn part(&mut self, node: Node, reach: Reach) -> Reach {
        self.doubtful.extend((reach != Surely).then(|| (node.span(), reach)));
        match node {
            _ if reach == Never => Never,
            Node::Stmt(stmt) => self.stmt(stmt),
            Node::Expr(expr) => self.expr(expr),
        }
    }

    fn parts(&mut self, node: Node) -> Reach {
        let model = self.model;
        model.each_part(node, &mut |part| _ = self.part(part, Surely));
        Surely
    }

    fn sequence(&mut self, stmts: &[Stmt], start: Reach) -> Reach {
        stmts.iter().fold(start, |reach, stmt| {
            let reach = if matches!(stmt.kind, StmtKind::Label(_)) { Surely } else { reach };
            reach.min(self.part(Node::Stmt(stmt), reach))
        })
    }

    fn stmt(&mut self, stmt: &Stmt) -> Reach {
        let model = self.model;
        match &stmt.kind {
            StmtKind::Block(stmts) => self.sequence(stmts, Surely),
            StmtKind::Expr(expr) => self.expr(expr),
            StmtKind::Return(_) | StmtKind::Break | StmtKind::Continue | StmtKind::Goto(_) => {
                self.parts(Node::Stmt(stmt));
                Never
            }
            StmtKind::If { condition, then, otherwise, is_constexpr } => {
                self.expr(condition);
                let most = if *is_constexpr { Maybe } else { Surely };
                let [yes, no] = [true, false].map(|it| model.reach_where(condition, it).min(most));
                let after_yes = self.part(Node::Stmt(then), yes);
                let after_no =
                    otherwise.as_ref().map_or(Surely, |it| self.part(Node::Stmt(it), no));
                // One of the two is taken, whichever that is.
                if after_yes == after_no {
                    after_yes
                } else {
                    yes.min(after_yes).max(no.min(after_no))
                }
            }
            StmtKind::Loop(repeat)
                if repeat.tests_first
                    && let Some(test) = &repeat.condition =>
            {
                let reach = model.reach_where(test, true);
                repeat.init.iter().for_each(|init| _ = self.stmt(init));
                self.expr(test);
                repeat.step.iter().for_each(|step| _ = self.part(Node::Expr(step), reach));
                self.part(Node::Stmt(&repeat.body), reach);
                Surely
            }
            StmtKind::Switch { value, cases } => {
                self.expr(value);
                self.cases(value, cases);
                Surely
            }
            StmtKind::Declare(variables) => {
                for variable in variables.iter().map(|&id| &model[id]) {
                    let is_folded = variable.specifiers.contains(Specifiers::CONSTEXPR)
                        && !matches!(variable.ty, Type::Closure(_));
                    let reach = if is_folded { Never } else { Surely };
                    variable.initializer.iter().for_each(|it| _ = self.part(Node::Expr(it), reach));
                }
                Surely
            }
            _ => self.parts(Node::Stmt(stmt)),
        }
    }

    fn cases(&mut self, selector: &Expr, cases: &[Case]) {
        let model = self.model;
        let chosen = model.value_of(selector);
        let is_constant = chosen.is_some() || model.may_be_constant(selector, CONSTANT_DEFINITIONS);
        let of_label = |label: &Expr| match chosen.zip(model.value_of(label)) {
            Some((chosen, label)) if chosen == label => Surely,
            Some(_) => Never,
            None => Maybe,
        };
        let of_default = || match cases.iter().flat_map(|it| &it.value).map(of_label).max() {
            Some(Surely) => Never,
            Some(Maybe) => Maybe,
            _ => Surely,
        };
        cases.iter().fold(Never, |fallen, case| {
            let entered = || case.value.as_ref().map_or_else(of_default, of_label);
            self.sequence(&case.body, if is_constant { fallen.max(entered()) } else { Surely })
        });
    }

    fn expr(&mut self, expr: &Expr) -> Reach {
        let model = self.model;
        let mut under = |condition: &Expr, branches: &[(&Expr, bool)]| {
            self.expr(condition);
            for &(branch, outcome) in branches {
                self.part(Node::Expr(branch), model.reach_where(condition, outcome));
            }
        };
        match &expr.kind {
            ExprKind::Conditional(test, then, otherwise) => {
                under(test, &[(then, true), (otherwise, false)])
            }
            ExprKind::Binary(BinaryOp::And, left, right) => under(left, &[(right, true)]),
            ExprKind::Binary(BinaryOp::Or, left, right) => under(left, &[(right, false)]),
            // The compiler may run it itself, where the limits on device code do not apply.
            ExprKind::Call(call) if model.is_folded(call) => {
                self.doubtful.push((expr.span, Never));
            }
            _ => _ = self.parts(Node::Expr(expr)),
        }
        let ends = matches!(expr.kind, ExprKind::Throw(_))
            || expr.as_call().is_some_and(|call| call.intrinsic == Some(Intrinsic::Exit));
        if ends { Never } else { Surely }
    }
}
