//! Whether a kernel counts on what a buffer holds, and never gives it a value.

use super::influence::{Sources, steps};
use super::thresholds::SUMMARY_DEPTH;
use gpulint_library::ClassTraits;
use gpulint_model::{AtomicKind, BinaryOp, Expr, ExprKind, FunctionId, Intrinsic, Model, Node};
use gpulint_model::{Reach, Span, Stmt, StmtKind, Type, UnaryOp, VariableId};

#[derive(Clone, Copy)]
pub enum Contents {
    /// Some path may store into it, or take the pointer out of sight.
    MaySet,
    /// It is left alone, or is used only where an option says so.
    Ignores,
    Reads(Span),
    /// Its elements are added to, or changed in another way that keeps part of the old value.
    Updates(Span),
}

pub fn contents(model: &Model, function: FunctionId, pointer: VariableId) -> Contents {
    within(model, function, pointer, &mut SUMMARY_DEPTH.pow(2))
}

fn within(model: &Model, function: FunctionId, pointer: VariableId, calls: &mut usize) -> Contents {
    let ty = &model[pointer].ty;
    let is_followed = !model[function].is_damaged
        && (matches!(ty, Type::Pointer(..)) || ty.library_name() == Some("sycl::accessor"));
    let Some(body) = model[function].body.as_ref().filter(|_| is_followed) else {
        return Contents::MaySet;
    };
    let sources = Sources::new(model, function);
    let (pointers, found) = (vec![pointer], Contents::Ignores);
    let mut user = User { model, function, sources, pointers, is_optional: false, found, calls };
    user.visit(Node::Stmt(body));
    user.found
}

struct User<'a, 'c> {
    model: &'a Model,
    function: FunctionId,
    sources: Sources<'a>,
    /// The pointer, and the local pointers and atomic references that are made from it.
    pointers: Vec<VariableId>,
    /// The code runs under a condition that the host may turn off.
    is_optional: bool,
    found: Contents,
    /// How many more helpers are entered.
    calls: &'c mut usize,
}

impl<'a> User<'a, '_> {
    fn note(&mut self, new: Contents, at: Span) {
        let is_sure = !self.is_optional && self.model.reach(self.function, at) == Reach::Surely;
        self.found = match (self.found, new) {
            (_, Contents::MaySet) => new,
            (Contents::Ignores, _) | (Contents::Reads(_), Contents::Updates(_)) if is_sure => new,
            (old, _) => old,
        };
    }

    /// Whether an expression points into the buffer.
    fn is_address(&self, expr: &Expr) -> bool {
        match &expr.without_casts().kind {
            ExprKind::Variable(id) => self.pointers.contains(id),
            ExprKind::Binary(BinaryOp::Add | BinaryOp::Sub, pointer, _) => self.is_address(pointer),
            ExprKind::Unary(UnaryOp::AddressOf, element) => self.is_element(element),
            ExprKind::Construct { arguments, .. } if is_atomic_reference(expr) => {
                arguments.first().is_some_and(|it| self.is_element(it))
            }
            _ => false,
        }
    }

    fn is_element(&self, expr: &Expr) -> bool {
        match &expr.kind {
            ExprKind::Index(pointer, _) | ExprKind::Unary(UnaryOp::Deref, pointer) => {
                self.is_address(pointer)
            }
            ExprKind::Field(object, _) => self.is_element(object),
            _ => is_atomic_reference(expr) && self.is_address(expr),
        }
    }

    fn visit(&mut self, node: Node<'a>) {
        match node {
            _ if matches!(self.found, Contents::MaySet) => {}
            Node::Stmt(stmt) => self.stmt(stmt),
            Node::Expr(expr) => self.expr(expr),
        }
    }

    fn parts(&mut self, node: Node<'a>) {
        let model = self.model;
        model.each_part(node, &mut |part| self.visit(part));
    }

    fn under(&mut self, condition: &Expr, node: Node<'a>) {
        let outer = self.is_optional;
        self.is_optional |=
            self.sources.has_option(condition) && !self.sources.of(condition).has_elements();
        self.parts(node);
        self.is_optional = outer;
    }

    fn stmt(&mut self, stmt: &'a Stmt) {
        let model = self.model;
        match &stmt.kind {
            StmtKind::If { condition, .. } | StmtKind::Switch { value: condition, .. } => {
                self.under(condition, Node::Stmt(stmt))
            }
            StmtKind::Declare(variables) => {
                for &id in variables {
                    match (&model[id].initializer, &model[id].ty) {
                        (Some(value), _) if self.is_address(value) => self.pointers.push(id),
                        (Some(value), Type::Reference(_)) if !model[id].is_const => {
                            self.lend(value)
                        }
                        (Some(value), _) => self.expr(value),
                        (None, _) => {}
                    }
                }
            }
            StmtKind::Return(Some(result))
                if matches!(model[self.function].result, Type::Reference(_)) =>
            {
                self.lend(result)
            }
            StmtKind::Asm { outputs, inputs, .. } => {
                outputs.iter().chain(inputs).for_each(|it| self.lend(it))
            }
            _ => self.parts(Node::Stmt(stmt)),
        }
    }

    /// What may be bound to a reference.
    fn lend(&mut self, expr: &'a Expr) {
        match self.is_element(expr.without_casts()) {
            true => self.found = Contents::MaySet,
            false => self.expr(expr),
        }
    }

    fn expr(&mut self, expr: &'a Expr) {
        let (model, at) = (self.model, expr.span);
        match &expr.kind {
            ExprKind::Assign(op, target, value) if self.is_element(target) => {
                let is_update = op.is_some()
                    || matches!(&value.kind, ExprKind::Binary(BinaryOp::Add | BinaryOp::Sub, old, _)
                        if self.is_element(old) && Expr::is_written_like(old, target));
                self.note(if is_update { Contents::Updates(at) } else { Contents::MaySet }, at);
            }
            ExprKind::Assign(Some(_), pointer, _) if self.is_address(pointer) => {}
            ExprKind::Unary(op, target) if steps(*op) && self.is_element(target) => {
                self.note(Contents::Updates(at), at)
            }
            _ if self.is_element(expr) && !matches!(expr.ty, Type::Array(..)) => {
                self.note(Contents::Reads(at), at)
            }
            _ if self.is_address(expr) || self.is_element(expr) => self.found = Contents::MaySet,
            ExprKind::Unary(_, pointer)
            | ExprKind::Binary(BinaryOp::Eq | BinaryOp::Ne, pointer, _)
                if self.is_address(pointer) => {}
            ExprKind::Conditional(condition, ..) => self.under(condition, Node::Expr(expr)),
            ExprKind::Lambda(closure) => {
                if model[*closure].captures.iter().any(|it| self.pointers.contains(&it.variable)) {
                    self.found = Contents::MaySet;
                }
            }
            ExprKind::Call(call) => {
                let is_update = call.intrinsic == Some(Intrinsic::Atomic(AtomicKind::Update));
                let callee = call.function().filter(|_| !call.is_uncertain && !call.is_virtual);
                let objects = call.object.iter().map(|it| (None, it));
                let parameter = |index: usize| model[callee?].parameters.get(index).copied();
                let arguments = call.arguments.iter().enumerate().map(|(i, it)| (parameter(i), it));
                for (parameter, given) in objects.chain(arguments) {
                    let is_by_value = |it: VariableId| {
                        !matches!(model[it].ty, Type::Reference(_)) || model[it].is_const
                    };
                    match callee.zip(parameter) {
                        _ if is_update && self.is_address(given) => {
                            self.note(Contents::Updates(at), at)
                        }
                        Some((callee, parameter)) if self.is_address(given) && *self.calls > 0 => {
                            *self.calls -= 1;
                            let inner = within(model, callee, parameter, self.calls);
                            self.note(inner, at);
                        }
                        _ if parameter.map_or(
                            call.object.is_none() && !call.may_change_arguments(),
                            is_by_value,
                        ) =>
                        {
                            self.expr(given)
                        }
                        _ => self.lend(given),
                    }
                }
            }
            ExprKind::Construct { arguments, .. } if !expr.ty.scalar().is_arithmetic() => {
                arguments.iter().for_each(|it| self.lend(it))
            }
            ExprKind::Unknown(parts) => parts.iter().for_each(|it| self.lend(it)),
            ExprKind::Assign(_, target, value) => {
                self.lend(target);
                self.expr(value);
            }
            _ => self.parts(Node::Expr(expr)),
        }
    }
}

fn is_atomic_reference(expr: &Expr) -> bool {
    expr.ty.is_class(ClassTraits::ATOMIC_REFERENCE)
}
