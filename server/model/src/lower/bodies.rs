//! Function bodies, and when each is read.

use super::scopes::{Place, Symbol};
use super::types::is_auto;
use super::{Lowerer, Side};
use crate::typing::decayed;
use crate::{Expr, ExprKind, FunctionId, Node, RecordId, Specifiers, Stmt, StmtKind, Type};
use gpulint_syntax::ast;

#[derive(Clone, Copy)]
pub struct PendingBody<'a> {
    pub ast: &'a ast::Function,
    pub place: Place,
}

/// How a function comes to be in the model.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Need {
    Body,
    /// Only its address is taken, as in a table of which one entry is used.
    Address,
}

impl<'a> Lowerer<'a> {
    pub(super) fn add_body(&mut self, id: FunctionId, body: PendingBody<'a>, need: Need) {
        let function = &self.model[id];
        let is_read_elsewhere = || match &self.side {
            Side::Host(known) => known.contains(&self.source.locate(function.name_span)),
            Side::Device => false,
        };
        let is_dropped = self.is_dropped(id) || function.is_kernel && is_read_elsewhere();
        let is_only_named = need == Need::Address
            && !function.is_kernel
            && !function.template_arguments.is_empty()
            && !self.source.is_in_main_file(body.place.offset)
            || self.focus.is_some_and(|it| it.leaves_out(&self.model, function, need));
        if (is_dropped || is_only_named) && !is_auto(&body.ast.result) && function.closure.is_none()
        {
            self.unneeded_bodies.insert(id, body);
        } else {
            self.lower_soon(body);
        }
    }

    /// Reads the body of a function that turns out to be called or launched.
    pub(super) fn need_body(&mut self, id: FunctionId) {
        if !self.is_dropped(id)
            && self.focus.is_none_or(|it| !it.leaves_out(&self.model, &self.model[id], Need::Body))
            && let Some(body) = self.unneeded_bodies.remove(&id)
        {
            self.lower_soon(body);
        }
    }

    /// The host compiler drops device code, and the rules about that look at a device's pass.
    fn is_dropped(&self, id: FunctionId) -> bool {
        let has = |specifiers| self.model[id].specifiers.intersects(specifiers);
        matches!(self.side, Side::Host(_))
            && has(Specifiers::DEVICE)
            && !has(Specifiers::HOST | Specifiers::CONSTEXPR)
    }

    fn lower_soon(&mut self, body: PendingBody<'a>) {
        if self.nested(|this| this.lower_body(body.ast, body.place)).is_none() {
            self.pending_bodies.push(body);
        }
    }

    pub(super) fn lower_pending_bodies(&mut self) {
        while let Some(PendingBody { ast, place }) = self.pending_bodies.pop() {
            self.lower_body(ast, place);
        }
    }

    fn lower_body(&mut self, ast: &'a ast::Function, place: Place) {
        let (Some(id), Some(body)) = (place.function, &ast.body) else { return };
        let mut stmts: Vec<_> = ast
            .initializers
            .iter()
            .map(|(name, values)| self.member_initializer(name, values, place))
            .collect();
        let mut body = self.stmt(body.statement(), place);
        if !stmts.is_empty() {
            let span = body.span;
            stmts.push(body);
            body = Stmt { kind: StmtKind::Block(stmts), span };
        }
        if is_auto(&ast.result) {
            self.model[id].result = self.returned_type(&body);
        }
        self.model[id].body = Some(body);
    }

    fn member_initializer(
        &mut self,
        name: &ast::Ident,
        values: &'a [ast::Expr],
        place: Place,
    ) -> Stmt {
        let span = place.span(name.span);
        let arguments = self.exprs(values, place);
        let this = place.function.and_then(|function| self.model[function].record);
        let expr =
            match this.and_then(|record| self.record_member(&Type::Record(record), &name.text)) {
                Some(Symbol::Field(ty)) => {
                    let value = self.construct(ty.without_reference().clone(), arguments, span);
                    let field = self.own_field(&name.text, &ty, span, place);
                    Expr::new(
                        ExprKind::Assign(None, Box::new(field), Box::new(value)),
                        Type::Void,
                        span,
                    )
                }
                // It builds a base, or delegates to another constructor of its own.
                _ if let Some(record) = this.and_then(|it| self.in_lineage(it, &name.text))
                    && let Some(object) = self.own_object(span, place) =>
                {
                    let ty = Type::Record(record);
                    let value = self.construct(ty.clone(), arguments, span);
                    let object = Box::new(Expr { ty, ..object });
                    Expr::new(ExprKind::Assign(None, object, Box::new(value)), Type::Void, span)
                }
                _ => Expr::unknown(arguments, span),
            };
        Stmt { kind: StmtKind::Expr(expr), span }
    }

    fn in_lineage(&self, record: RecordId, name: &str) -> Option<RecordId> {
        let mut named =
            self.model.lineage(record).into_iter().filter(|&it| self.model[it].name == name);
        named.next().filter(|_| named.next().is_none())
    }

    /// The type that every `return` agrees on.
    fn returned_type(&self, body: &Stmt) -> Type {
        let mut result = None;
        self.model.walk(Node::Stmt(body), &mut |node| {
            if let Node::Stmt(Stmt { kind: StmtKind::Return(Some(value)), .. }) = node {
                let ty = decayed(&value.ty);
                result = Some(if result.as_ref().is_none_or(|it| *it == ty) {
                    ty
                } else {
                    Type::Unknown
                });
            }
            matches!(node, Node::Stmt(_))
        });
        result.unwrap_or(Type::Void)
    }
}
