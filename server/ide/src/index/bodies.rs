//! Reads statements and expressions into the index.

use super::{Role, Walker};
use crate::SymbolKind;
use gpulint_syntax::ast::{Expr, ExprKind, Lambda, Stmt, StmtKind};

impl<'a> Walker<'a> {
    pub(super) fn stmt(&mut self, stmt: &'a Stmt) {
        match &stmt.kind {
            StmtKind::Declarations(list) => list.iter().for_each(|it| self.declaration(it)),
            StmtKind::Goto(label) => self.mention(label, Role::Label, None),
            StmtKind::Label(label) => {
                let id = self.declare(label, SymbolKind::Label, label.span);
                self.index.declared[id].scope = self.parent.map(|it| self.index.declared[it].span);
            }
            _ => self.inside(self.parent, Some(stmt.span), |walker| walker.stmt_parts(stmt)),
        }
    }

    fn stmt_parts(&mut self, stmt: &'a Stmt) {
        match &stmt.kind {
            StmtKind::Block(list) => self.stmts(list),
            StmtKind::Expr(value) | StmtKind::Return(Some(value)) => self.expr(value),
            StmtKind::If { condition, then, otherwise, .. } => {
                self.expr(condition);
                self.stmts([&**then].into_iter().chain(otherwise.as_deref()));
            }
            StmtKind::For { init, condition, step, body } => {
                self.stmts(init.as_deref());
                self.exprs(condition.iter().chain(step));
                self.stmt(body);
            }
            StmtKind::DoWhile { body, condition } => {
                self.stmt(body);
                self.expr(condition);
            }
            StmtKind::RangeFor { variable, range, body } => {
                self.declaration(variable);
                self.expr(range);
                self.stmt(body);
            }
            StmtKind::Switch { value, cases } => {
                self.exprs([value].into_iter().chain(cases.iter().flat_map(|case| &case.value)));
                self.stmts(cases.iter().flat_map(|case| &case.body));
            }
            StmtKind::Try { body, handlers } => self.stmts([&**body].into_iter().chain(handlers)),
            StmtKind::Asm { outputs, inputs, .. } => self.exprs(outputs.iter().chain(inputs)),
            _ => {}
        }
    }

    fn stmts(&mut self, list: impl IntoIterator<Item = &'a Stmt>) {
        list.into_iter().for_each(|stmt| self.stmt(stmt));
    }

    fn exprs(&mut self, list: impl IntoIterator<Item = &'a Expr>) {
        list.into_iter().for_each(|expr| self.expr(expr));
    }

    pub(super) fn expr(&mut self, expr: &'a Expr) {
        match &expr.kind {
            ExprKind::Name(path) => self.path(path, Role::Value),
            ExprKind::Unary(_, operand)
            | ExprKind::Delete { operand, .. }
            | ExprKind::Throw(Some(operand)) => self.expr(operand),
            ExprKind::Binary(_, a, b) | ExprKind::Assign(_, a, b) | ExprKind::Index(a, b) => {
                self.exprs([&**a, b]);
            }
            ExprKind::Conditional(a, b, c) => self.exprs([&**a, b, c]),
            ExprKind::Call { callee, arguments } => {
                self.exprs([&**callee].into_iter().chain(arguments))
            }
            ExprKind::Launch { kernel, configuration, arguments } => {
                self.exprs([&**kernel].into_iter().chain(configuration).chain(arguments));
            }
            ExprKind::Member { object, member, .. } => {
                self.expr(object);
                self.segment(member, Role::Member, None);
            }
            ExprKind::Cast { ty, operand, .. } => {
                self.ty(ty);
                self.expr(operand);
            }
            ExprKind::Construct { ty, arguments } => {
                self.ty(ty);
                self.exprs(arguments);
            }
            ExprKind::New { ty, count, arguments, .. } => {
                self.ty(ty);
                self.exprs(count.as_deref().into_iter().chain(arguments));
            }
            ExprKind::List(list) | ExprKind::Unknown(list) => self.exprs(list),
            ExprKind::SizeOf(operand) | ExprKind::AlignOf(operand) => self.argument(operand),
            ExprKind::Lambda(lambda) => self.lambda(lambda),
            ExprKind::Statements(list) => {
                self.inside(self.parent, Some(expr.span), |walker| walker.stmts(list));
            }
            _ => {}
        }
    }

    fn lambda(&mut self, lambda: &'a Lambda) {
        self.inside(self.parent, Some(lambda.function.span), |walker| {
            for capture in &lambda.captures {
                match &capture.initializer {
                    Some(value) => {
                        walker.expr(value);
                        walker.declare(&capture.name, SymbolKind::Variable, value.span);
                    }
                    None => walker.mention(&capture.name, Role::Value, None),
                }
            }
            walker.function_parts(&lambda.function);
        });
    }
}
