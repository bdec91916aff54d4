//! Expressions other than names, calls and lambdas.

use super::scopes::{Place, Symbol};
use super::{Lowerer, library, literals, operators, types};
use crate::typing;
use crate::{AddressSpace, BinaryOp, Expr, ExprKind, IntType, Span, Stmt, StmtKind, Type};
use crate::{Specifiers, TypeRole, UnaryOp, VariableId};
use gpulint_syntax::ast;
use std::sync::Arc;

#[derive(Default)]
pub(super) struct Cast {
    is_dynamic: bool,
    is_volatile: bool,
}

impl Expr {
    pub(super) fn new(kind: ExprKind, ty: Type, span: Span) -> Self {
        Self { kind, ty, span, constant: None }
    }

    pub(super) fn int(constant: Option<i128>, ty: Type, span: Span) -> Self {
        Self { kind: ExprKind::Int, ty, span, constant }
    }

    pub(super) fn unknown(parts: Vec<Self>, span: Span) -> Self {
        Self::new(ExprKind::Unknown(parts), Type::Unknown, span)
    }

    /// Runs statements for the value of the last.
    pub(super) fn statements(stmts: Vec<Stmt>, span: Span) -> Self {
        let ty = match stmts.last().map(|last| &last.kind) {
            Some(StmtKind::Expr(value)) => value.ty.clone(),
            _ => Type::Void,
        };
        Self::new(
            ExprKind::Statements(Arc::new(Stmt { kind: StmtKind::Block(stmts), span })),
            ty,
            span,
        )
    }
}

impl<'a> Lowerer<'a> {
    pub(super) fn exprs(&mut self, exprs: &'a [ast::Expr], place: Place) -> Vec<Expr> {
        let mut lowered = Vec::with_capacity(exprs.len());
        for expr in exprs {
            match &expr.kind {
                ast::ExprKind::Expansion(pattern)
                    if let Some(all) = self.expanded(pattern, place) =>
                {
                    lowered.extend(all)
                }
                _ => lowered.push(self.expr(expr, place)),
            }
        }
        lowered
    }

    /// Code that is not understood may change any of its parts.
    fn opaque(&mut self, parts: &'a [ast::Expr], span: Span, place: Place) -> Expr {
        let parts = self.exprs(parts, place);
        parts.iter().for_each(|part| self.mark_modified(part));
        Expr::unknown(parts, span)
    }

    pub(super) fn expr(&mut self, expr: &'a ast::Expr, place: Place) -> Expr {
        self.nesting += 1;
        let mut lowered = self.unrecorded_expr(expr, place);
        self.unwrap_arguments(&mut lowered, place);
        self.nesting -= 1;
        self.record_call(&lowered, place);
        lowered
    }

    fn unrecorded_expr(&mut self, expr: &'a ast::Expr, place: Place) -> Expr {
        use ast::ExprKind as Ast;
        let span = place.span(expr.span);
        let character = Type::Int(IntType::new(8, true));
        match &expr.kind {
            Ast::Number(text) => literals::number(text, span),
            Ast::Char(value) => Expr::int(Some((*value).into()), character, span),
            Ast::Bool(value) => Expr::int(Some((*value).into()), Type::Bool, span),
            Ast::Null => {
                Expr::new(ExprKind::Null, Type::Void.pointer_to(AddressSpace::Generic), span)
            }
            Ast::String(text) => {
                let ty = Type::Array(Arc::new(character), Some(text.len() as u64 + 1));
                Expr::new(ExprKind::String(text.clone()), ty, span)
            }
            Ast::Name(path) => Expr { span, ..self.name(path, place) },
            Ast::This => self.this(span, place).unwrap_or_else(|| Expr::unknown(Vec::new(), span)),
            Ast::Unary(op, operand) => {
                let operand = self.expr(operand, place);
                self.unary(*op, operand, span)
            }
            Ast::Binary(op, left, right) => {
                let (left, right) = (self.expr(left, place), self.expr(right, place));
                self.binary(*op, left, right, span, place)
            }
            Ast::Assign(op, target, value) => {
                let target = self.expr(target, place);
                let value = self.initial_value(value, &target.ty, place);
                self.mark_modified(&target);
                let ty = target.ty.clone();
                Expr::new(ExprKind::Assign(*op, Box::new(target), Box::new(value)), ty, span)
            }
            Ast::Conditional(condition, then, otherwise) => {
                let [condition, then, otherwise] =
                    [condition, then, otherwise].map(|it| Box::new(self.expr(it, place)));
                let (ty, can_fold) =
                    (typing::of_conditional(&then.ty, &otherwise.ty), condition.constant.is_some());
                self.folded(
                    Expr::new(ExprKind::Conditional(condition, then, otherwise), ty, span),
                    can_fold,
                )
            }
            Ast::Call { callee, arguments }
                if let Some(call) = self.dispatch(callee, arguments, span, place) =>
            {
                call
            }
            Ast::Call { callee, arguments } => {
                let arguments = self.exprs(arguments, place);
                self.call(callee, arguments, span, place)
            }
            Ast::Launch { kernel, configuration, arguments } => {
                self.launch(kernel, configuration, arguments, span, place)
            }
            Ast::Index(object, index) => {
                let (object, index) = (self.expr(object, place), self.expr(index, place));
                self.index(object, index, span, place)
            }
            Ast::Member { object, member, is_arrow } => {
                let object = self.object(object, *is_arrow, place);
                self.field(object, member, span, place)
            }
            Ast::Cast { ty, operand, is_dynamic } => {
                let cast = Cast { is_dynamic: *is_dynamic, is_volatile: types::is_volatile(ty) };
                let (ty, operand) =
                    (self.written_type(ty, place, TypeRole::Conversion), self.expr(operand, place));
                self.cast(ty, operand, cast, span, place)
            }
            Ast::Construct { ty, arguments } => {
                let (ty, arguments) = (
                    self.written_type(ty, place, TypeRole::Conversion),
                    self.exprs(arguments, place),
                );
                self.construct(ty, arguments, span)
            }
            Ast::List(items) => {
                let arguments = self.exprs(items, place);
                Expr::new(ExprKind::Construct { constructor: None, arguments }, Type::Unknown, span)
            }
            Ast::SizeOf(operand) => {
                let ty = self.unevaluated_type(operand, place);
                let constant = self.model.size_of(&ty).map(i128::from);
                Expr { constant, ..Expr::new(ExprKind::SizeOf(ty), Type::SIZE, span) }
            }
            Ast::AlignOf(operand) => {
                let ty = self.unevaluated_type(operand, place);
                Expr::int(self.model.alignment_of(&ty).map(i128::from), Type::SIZE, span)
            }
            Ast::Lambda(lambda) => self.lambda(lambda, span, place),
            Ast::New { ty, count, arguments, is_placement } => {
                let ty = self
                    .written_type(ty, place, TypeRole::Conversion)
                    .pointer_to(AddressSpace::Generic);
                let count = count.as_deref().map(|count| Box::new(self.expr(count, place)));
                let arguments = self.exprs(arguments, place);
                Expr::new(ExprKind::New { count, arguments, is_placement: *is_placement }, ty, span)
            }
            Ast::Delete { operand, is_array } => {
                let operand = Box::new(self.expr(operand, place));
                Expr::new(ExprKind::Delete { operand, is_array: *is_array }, Type::Void, span)
            }
            Ast::Throw(value) => {
                let value = value.as_deref().map(|value| Box::new(self.expr(value, place)));
                Expr::new(ExprKind::Throw(value), Type::Void, span)
            }
            Ast::Statements(stmts) => {
                let place = self.inner(place);
                Expr::statements(self.stmts(stmts, place), span)
            }
            Ast::Fold(op, pattern) if let Some(all) = self.fold(*op, pattern, span, place) => all,
            Ast::Expansion(pattern) | Ast::Fold(_, pattern) => {
                self.opaque(std::slice::from_ref(pattern), span, place)
            }
            Ast::Unknown(_) if let Some(length) = self.pack_length(span, place) => length,
            Ast::Unknown(parts) => self.opaque(parts, span, place),
            Ast::Damaged => {
                self.mark_damaged(span, place);
                Expr::statements(vec![Stmt { kind: StmtKind::Damaged, span }], span)
            }
        }
    }

    /// `can_fold` spares the evaluator the expressions that are plainly not constant.
    pub(super) fn folded(&self, mut expr: Expr, can_fold: bool) -> Expr {
        if can_fold {
            expr.constant = self.model.constant_of(&expr);
        }
        expr
    }

    pub(super) fn unary(&mut self, op: UnaryOp, operand: Expr, span: Span) -> Expr {
        use UnaryOp::{AddressOf, PostDecrement, PostIncrement, PreDecrement, PreIncrement};
        if matches!(op, AddressOf | PreIncrement | PreDecrement | PostIncrement | PostDecrement) {
            self.mark_modified(&operand);
        }
        let ty = typing::of_unary(op, &operand.ty);
        let can_fold = operand.constant.is_some();
        self.folded(Expr::new(ExprKind::Unary(op, Box::new(operand)), ty, span), can_fold)
    }

    pub(super) fn binary(
        &mut self,
        op: BinaryOp,
        left: Expr,
        right: Expr,
        span: Span,
        place: Place,
    ) -> Expr {
        let (left, right) =
            match self.overloaded_operator(operators::name_of(op), left, right, span, place) {
                Ok(call) => return call,
                Err(operands) => *operands,
            };
        // `stream >> variable`
        if op == BinaryOp::Shr && !left.ty.scalar().is_arithmetic() && self.has_references() {
            self.mark_modified(&right);
        }
        let (ty, can_fold) = (typing::of_binary(op, &left.ty, &right.ty), left.constant.is_some());
        self.folded(
            Expr::new(ExprKind::Binary(op, Box::new(left), Box::new(right)), ty, span),
            can_fold,
        )
    }

    fn index(&mut self, object: Expr, index: Expr, span: Span, place: Place) -> Expr {
        let (object, mut index) =
            match self.overloaded_operator("operator[]", object, index, span, place) {
                Ok(call) => return call,
                Err(operands) => *operands,
            };
        if let Some(coordinate) = library::coordinate(&self.model, &object, index.constant, span) {
            return coordinate;
        }
        library::type_index(&object.ty, &mut index);
        let ty = library::indexed_type(&object.ty, &index.ty);
        Expr::new(ExprKind::Index(Box::new(object), Box::new(index)), ty, span)
    }

    /// What stands before `.`, or what the pointer before `->` points at.
    pub(super) fn object(&mut self, object: &'a ast::Expr, is_arrow: bool, place: Place) -> Expr {
        let object = self.expr(object, place);
        let span = object.span;
        if is_arrow { self.unary(UnaryOp::Deref, object, span) } else { object }
    }

    pub(super) fn field(
        &mut self,
        object: Expr,
        member: &'a ast::Segment,
        span: Span,
        place: Place,
    ) -> Expr {
        let name = &member.name.text;
        if let Some(geometry) = library::cuda_coordinate(&self.model, &object, name) {
            return Expr::new(ExprKind::Geometry(geometry), Type::UINT, span);
        }
        let ty = match (&object.ty, self.record_member(&object.ty, name)) {
            (_, Some(Symbol::Field(ty))) => ty.without_reference().clone(),
            (_, Some(Symbol::Global(declared))) => match self.global(declared, Vec::new()) {
                Some(id) => return self.variable_use(id, span, place),
                None => Type::Unknown,
            },
            (Type::Vector(..), _) => typing::of_swizzle(&object.ty, name),
            (Type::Library(class), _) => library::field_type(&class.name, name),
            _ => Type::Unknown,
        };
        let is_constant =
            |id: VariableId| self.model[id].specifiers.contains(Specifiers::CONSTEXPR);
        let can_fold = object.ty.library_name() == Some("dim3")
            || ty.is_arithmetic()
                && (object.as_call().is_some() || object.as_variable().is_some_and(is_constant));
        self.folded(Expr::new(ExprKind::Field(Box::new(object), name.clone()), ty, span), can_fold)
    }

    pub(super) fn cast(
        &mut self,
        ty: Type,
        operand: Expr,
        Cast { is_dynamic, is_volatile }: Cast,
        span: Span,
        place: Place,
    ) -> Expr {
        if matches!(ty, Type::Reference(_)) {
            self.mark_modified(&operand);
        }
        let ty = ty.without_reference().clone();
        let operand = Box::new(self.converted(operand, &ty, place));
        let can_fold = operand.constant.is_some();
        self.folded(
            Expr::new(ExprKind::Cast { operand, is_dynamic, is_volatile }, ty, span),
            can_fold,
        )
    }

    fn unevaluated_type(&mut self, operand: &'a ast::TemplateArgument, place: Place) -> Type {
        // Nothing in the operand runs, so it calls and captures nothing.
        let unevaluated = Place { function: None, ..place };
        match operand {
            ast::TemplateArgument::Value(expr) => self.expr(expr, unevaluated).ty,
            ast::TemplateArgument::Type(ty) => match self.as_value_name(ty, place) {
                Some(path) => self.name(path, unevaluated).ty,
                None => self.written_type(ty, place, TypeRole::Unevaluated),
            },
        }
    }
}
