//! Statements.

use super::Tracer;
use super::control::Jump;
use super::loops::LoopParts;
use crate::kernel::terms::{Terms, WIDE};
use crate::kernel::trace::{EventKind, SiteKind};
use gpulint_model::{BinaryOp, Case, Expr, ExprKind, Span, Stmt, StmtKind, Type};

const MAX_UNROLLED: usize = 8;

impl<'a> Tracer<'a> {
    pub(super) fn run(&mut self, stmt: &'a Stmt) {
        if self.state.is_dead && !matches!(stmt.kind, StmtKind::Label(_)) {
            return;
        }
        match &stmt.kind {
            StmtKind::Block(stmts) => self.scoped(|this| this.run_all(stmts)),
            StmtKind::Declare(variables) => {
                variables.iter().for_each(|&variable| self.declare(variable))
            }
            // A name that stands alone is a macro that was not seen, and may be a barrier.
            StmtKind::Expr(Expr { kind: ExprKind::Library(_), span, .. }) => {
                self.emit(EventKind::Opaque, *span);
            }
            StmtKind::Expr(expr) => {
                self.value(expr);
            }
            StmtKind::If { condition, then, otherwise, .. } => {
                let value = self.value(condition);
                let arm = |stmt: Option<&'a Stmt>| {
                    move |this: &mut Self| {
                        this.scoped(|this| stmt.into_iter().for_each(|stmt| this.run(stmt)));
                        Terms::FALSE
                    }
                };
                self.branch(value, condition.span, arm(Some(then)), arm(otherwise.as_deref()));
            }
            StmtKind::Loop(repeat) => self.scoped(|this| {
                repeat.init.iter().for_each(|init| this.run(init));
                let (condition, step) = (repeat.condition.as_ref(), repeat.step.as_ref());
                let (span, body, tests_first) = (stmt.span, &repeat.body, repeat.tests_first);
                this.run_loop(&LoopParts {
                    span,
                    condition,
                    step,
                    body,
                    tests_first,
                    has_hidden_condition: false,
                });
            }),
            StmtKind::RangeFor { variables, range, body }
                if let (&[variable], ExprKind::Construct { arguments, .. }) =
                    (&variables[..], &range.kind)
                    && range.ty == Type::Unknown
                    && arguments.len() <= MAX_UNROLLED =>
            {
                self.run_for_each(variable, arguments, body)
            }
            StmtKind::RangeFor { variables, range, body } => self.scoped(|this| {
                this.value(range);
                for &variable in variables {
                    let element = this.mystery();
                    this.bind(variable, element);
                }
                let span = stmt.span;
                this.run_loop(&LoopParts {
                    span,
                    condition: None,
                    step: None,
                    body,
                    tests_first: true,
                    has_hidden_condition: true,
                });
            }),
            StmtKind::Switch { value, cases } => self.scoped(|this| this.run_switch(value, cases)),
            StmtKind::Return(value) => {
                let result =
                    value.as_ref().map_or(Terms::FALSE, |value| self.returned_value(value));
                self.jump(Jump::Return, result, stmt.span);
            }
            StmtKind::Break => self.jump(Jump::Break, Terms::FALSE, stmt.span),
            StmtKind::Continue => self.jump(Jump::Continue, Terms::FALSE, stmt.span),
            StmtKind::Try { body, .. } => self.run(body),
            StmtKind::Asm { text, outputs, inputs } => {
                self.run_asm(text, outputs, inputs, stmt.span)
            }
            StmtKind::Damaged => self.run_damaged(stmt.span),
            StmtKind::Goto(_) | StmtKind::Label(_) => self.lose_track(stmt.span),
        }
    }

    fn run_all(&mut self, stmts: &'a [Stmt]) {
        for stmt in stmts {
            let kind =
                SiteKind::Statement { condition: self.current_condition(), within: self.within };
            self.at_site(stmt.span, kind, |this| this.run(stmt));
        }
    }

    /// Drops the variables that `work` declares.
    pub(super) fn scoped<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let count = self.state.values.len();
        let result = work(self);
        self.state.values.truncate(count);
        result
    }

    /// Text that did not parse may do anything with the names in it.
    fn run_damaged(&mut self, span: Span) {
        let text = self.text.get(span.range()).unwrap_or_default();
        let words: Vec<_> = text.split(|it: char| !it.is_alphanumeric() && it != '_').collect();
        if words.iter().any(|word| ["return", "goto", "break", "continue"].contains(word)) {
            return self.lose_track(span);
        }
        let named =
            self.slots.iter().filter(|(id, _)| words.contains(&self.model[**id].name.as_str()));
        let slots: Vec<_> = named.map(|(_, &slot)| slot as usize).collect();
        self.forget_values(|slot| slots.contains(&slot), span);
    }

    /// After a jump that is not followed, neither the variables nor who is here are known.
    fn lose_track(&mut self, span: Span) {
        self.state.is_dead = false;
        let anyone = self.mystery();
        self.state.has_left[Jump::Return as usize] = (self.terms().truth(anyone), span);
        self.forget_values(|_| true, span);
    }

    fn forget_values(&mut self, is_touched: impl Fn(usize) -> bool, span: Span) {
        for slot in (0..self.state.values.len()).filter(|&slot| is_touched(slot)) {
            if self.trace.terms.region(self.state.values[slot]).is_none() {
                self.state.values[slot] = self.mystery();
            }
        }
        self.emit(EventKind::Opaque, span);
    }

    fn run_switch(&mut self, selector: &'a Expr, cases: &'a [Case]) {
        let value = self.value(selector);
        let mut matches = Vec::new();
        for case in cases {
            let label = case.value.as_ref().map(|label| self.value(label));
            matches.push(label.map(|label| self.terms().binary(BinaryOp::Eq, WIDE, value, label)));
        }
        let matches_any =
            matches.iter().flatten().fold(Terms::FALSE, |any, &it| self.terms().or(any, it));
        let ((), jumps) = self.afresh(|this| {
            let (first, base, mut falls_through) =
                (this.parked_count(), this.condition, Terms::FALSE);
            for (case, matches) in cases.iter().zip(matches) {
                let matches = matches.unwrap_or_else(|| this.terms().not(matches_any));
                let enters = this.terms().or(falls_through, matches);
                falls_through = Terms::FALSE;
                let body = |this: &mut Self| {
                    this.scoped(|this| this.run_all(&case.body));
                    falls_through = if this.state.is_dead { Terms::FALSE } else { enters };
                    Terms::FALSE
                };
                this.branch(enters, selector.span, body, |_| Terms::FALSE);
            }
            this.land(Jump::Break, first, base);
        });
        for jump in [Jump::Return, Jump::Continue] {
            self.add_jumps(jump, jumps[jump as usize]);
        }
    }
}
