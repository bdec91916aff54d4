//! Carries an analysis's facts along a function's statements. A loop's body runs once.

use gpulint_model::{Case, Expr, Loop, Model, Reach, Span, Stmt, StmtKind, VariableId};
use smol_str::SmolStr;

/// Where the walk is. Facts are `None` where no path leads.
pub struct Control<'a, Facts> {
    pub model: &'a Model,
    pub facts: Option<Facts>,
    /// The conditions around this point, and those that guard an earlier exit from its blocks.
    pub guards: Vec<&'a Expr>,
    /// The loops around this point, the outermost first.
    pub loops: Vec<&'a Stmt>,
    /// The function jumps backwards or does not parse, so nothing that was found holds.
    pub gave_up: bool,
    broken: Option<Facts>,
    continued: Option<Facts>,
    jumps: Vec<(&'a SmolStr, Option<Facts>)>,
    labels: Vec<&'a SmolStr>,
}

impl<'a, Facts: Default> Control<'a, Facts> {
    pub fn new(model: &'a Model) -> Self {
        let (guards, loops, broken, continued, jumps, labels) = Default::default();
        let facts = Some(Facts::default());
        Self { model, facts, guards, loops, gave_up: false, broken, continued, jumps, labels }
    }
}

/// A choice between two ways.
#[derive(Clone, Copy)]
pub struct Fork<'a> {
    pub condition: &'a Expr,
    /// The whole statement, where it is an `if`.
    pub stmt: Option<&'a Stmt>,
}

pub trait Walk<'a>: Sized {
    type Facts: Clone + Default;

    fn control(&mut self) -> &mut Control<'a, Self::Facts>;
    fn declare(&mut self, variable: VariableId);
    /// An expression whose value is dropped.
    fn evaluate(&mut self, expr: &'a Expr);
    /// An expression whose value chooses the way.
    fn test(&mut self, condition: &'a Expr);
    /// An expression that code which is not followed may do anything with.
    fn expose(&mut self, expr: &'a Expr);
    fn leave(&mut self, result: Option<&'a Expr>, at: Span);
    fn end_scope(&mut self, block: Span);
    /// Sets aside, for both ways, the facts that the condition may have a bearing on.
    fn doubt(&mut self, condition: &'a Expr, is_loop: bool);
    /// `before` is from before [`Self::doubt`].
    fn merge(&mut self, fork: Fork<'a>, before: Self::Facts, ways: [Option<Self::Facts>; 2]);
    /// Two ways that meet after a jump.
    fn join(&self, left: Self::Facts, right: Self::Facts) -> Self::Facts;
    fn jump(&mut self) {}
    fn start_loop(&mut self, _whole: &'a Stmt) {}
    /// The facts are those that a second turn would start with.
    fn end_loop(&mut self, whole: &'a Stmt, before: &Self::Facts, broken: Option<&Self::Facts>);

    fn run_body(&mut self, body: &'a Stmt) {
        match &body.kind {
            StmtKind::Block(stmts) => stmts.iter().for_each(|stmt| self.run(stmt)),
            _ => self.run(body),
        }
        if self.control().facts.is_some() {
            self.leave(None, Span { start: body.span.end.saturating_sub(1), ..body.span });
        }
    }

    fn run(&mut self, stmt: &'a Stmt) {
        let control = self.control();
        match &stmt.kind {
            StmtKind::Label(label) => {
                control.labels.push(label);
                let jumps = control.jumps.extract_if(.., |it| it.0 == label).collect::<Vec<_>>();
                jumps.into_iter().for_each(|(_, facts)| self.rejoin(facts));
            }
            StmtKind::Block(stmts) => {
                let outer = control.guards.len();
                stmts.iter().for_each(|stmt| self.run(stmt));
                self.control().guards.truncate(outer);
                self.end_scope(stmt.span);
            }
            _ if control.facts.is_none() => {}
            StmtKind::Damaged => control.gave_up = true,
            StmtKind::Declare(variables) => variables.iter().for_each(|&it| self.declare(it)),
            StmtKind::Expr(expr) => self.evaluate(expr),
            StmtKind::If { condition, then, otherwise, .. } => {
                self.fork(Fork { condition, stmt: Some(stmt) }, |this, holds| match holds {
                    true => this.run(then),
                    false => otherwise.iter().for_each(|it| this.run(it)),
                })
            }
            StmtKind::Loop(repeat) => self.run_loop(stmt, repeat),
            StmtKind::RangeFor { range, body, .. } => {
                self.expose(range);
                self.repeat(stmt, |this| this.run(body), |_| ());
            }
            StmtKind::Switch { value, cases } => self.run_switch(value, cases),
            StmtKind::Return(result) => {
                self.leave(result.as_ref(), stmt.span);
                self.control().facts = None;
            }
            StmtKind::Break => {
                let (facts, earlier) = (control.facts.take(), control.broken.take());
                self.control().broken = self.either(facts, earlier);
            }
            StmtKind::Continue => {
                let (facts, earlier) = (control.facts.take(), control.continued.take());
                self.control().continued = self.either(facts, earlier);
            }
            StmtKind::Goto(label) => {
                control.gave_up |= control.labels.contains(&label);
                self.jump();
                let control = self.control();
                control.jumps.push((label, control.facts.take()));
            }
            StmtKind::Try { body, .. } => self.run(body),
            StmtKind::Asm { outputs, inputs, .. } => {
                outputs.iter().chain(inputs).for_each(|it| self.expose(it))
            }
        }
    }

    fn either(&self, left: Option<Self::Facts>, right: Option<Self::Facts>) -> Option<Self::Facts> {
        match (left, right) {
            (Some(left), Some(right)) => Some(self.join(left, right)),
            (left, right) => left.or(right),
        }
    }

    fn rejoin(&mut self, other: Option<Self::Facts>) {
        let own = self.control().facts.take();
        self.control().facts = self.either(own, other);
    }

    /// Runs `way` for each outcome that no constant rules out.
    fn fork(&mut self, fork: Fork<'a>, mut way: impl FnMut(&mut Self, bool)) {
        let model = self.control().model;
        self.test(fork.condition);
        let is_certain = |holds: &bool| model.reach_where(fork.condition, !holds) == Reach::Never;
        if let Some(holds) = [true, false].into_iter().find(is_certain) {
            return way(self, holds);
        }
        let Some(before) = self.control().facts.clone() else { return };
        self.doubt(fork.condition, false);
        let (start, outer) = (self.control().facts.clone(), self.control().guards.len());
        let ways = [true, false].map(|holds| {
            self.control().facts.clone_from(&start);
            self.control().guards.push(fork.condition);
            way(self, holds);
            self.control().guards.truncate(outer);
            self.control().facts.take()
        });
        let has_exit = ways.iter().any(Option::is_none);
        self.merge(fork, before, ways);
        self.control().guards.extend(has_exit.then_some(fork.condition));
    }

    fn run_loop(&mut self, whole: &'a Stmt, repeat: &'a Loop) {
        let (model, condition) = (self.control().model, repeat.condition.as_ref());
        let never_holds = condition.is_some_and(|it| model.reach_where(it, true) == Reach::Never);
        repeat.init.iter().for_each(|init| self.run(init));
        if never_holds {
            if !repeat.tests_first {
                let broken = self.catch_jumps(|this| this.run(&repeat.body));
                self.rejoin(broken);
            }
            return;
        }
        let first_test = condition.filter(|_| repeat.tests_first);
        let body = |this: &mut Self| {
            if let Some(condition) = first_test {
                this.test(condition);
                this.doubt(condition, true);
                this.control().guards.push(condition);
            }
            this.run(&repeat.body);
        };
        self.repeat(whole, body, |this| {
            repeat.step.iter().for_each(|step| this.evaluate(step));
            condition.filter(|_| !repeat.tests_first).into_iter().for_each(|it| this.test(it));
        });
    }

    fn repeat(&mut self, whole: &'a Stmt, body: impl FnOnce(&mut Self), step: impl Fn(&mut Self)) {
        let Some(before) = self.control().facts.clone() else { return };
        let outer = self.control().guards.len();
        self.control().loops.push(whole);
        self.start_loop(whole);
        let broken = self.catch_jumps(body);
        if self.control().facts.is_some() {
            step(self);
        }
        self.end_loop(whole, &before, broken.as_ref());
        self.control().loops.pop();
        self.control().guards.truncate(outer);
        self.rejoin(broken);
    }

    /// Runs a loop's body to its end or to a `continue`, and gives what left by a `break`.
    fn catch_jumps(&mut self, body: impl FnOnce(&mut Self)) -> Option<Self::Facts> {
        let outer = (self.control().broken.take(), self.control().continued.take());
        body(self);
        let continued = std::mem::replace(&mut self.control().continued, outer.1);
        self.rejoin(continued);
        std::mem::replace(&mut self.control().broken, outer.0)
    }

    /// Without a `default`, the cases are taken to cover every value that occurs.
    fn run_switch(&mut self, value: &'a Expr, cases: &'a [Case]) {
        self.test(value);
        self.doubt(value, false);
        let (start, outer) = (self.control().facts.clone(), self.control().broken.take());
        for case in cases {
            self.rejoin(start.clone());
            case.body.iter().for_each(|stmt| self.run(stmt));
        }
        let broken = std::mem::replace(&mut self.control().broken, outer);
        self.rejoin(broken);
    }
}
