//! The operators and conversions that a project's records define.

use super::Lowerer;
use super::scopes::{Place, Symbol};
use crate::{BinaryOp, Expr, ExprKind, FunctionId, Span, Type};
use gpulint_library::Traits;

impl<'a> Lowerer<'a> {
    /// The call of an operator that the project defines for a record, or else the operands back.
    pub(super) fn overloaded_operator(
        &mut self,
        name: &str,
        left: Expr,
        right: Expr,
        span: Span,
        place: Place,
    ) -> Result<Expr, Box<(Expr, Expr)>> {
        if !matches!(left.ty, Type::Record(_)) && !matches!(right.ty, Type::Record(_)) {
            return Err(Box::new((left, right)));
        }
        if let Some(Symbol::Functions(candidates)) = self.record_member(&left.ty, name)
            && let Some(choice) = self.choose(&candidates, &[], std::slice::from_ref(&right.ty))
        {
            return Ok(self.call_overload(choice, Some(left), vec![right], true, span, span));
        }
        if let Some(Symbol::Functions(candidates)) =
            self.scopes.find(place.scope, name, false).cloned()
            && let Some(choice) =
                self.choose(&candidates, &[], &[left.ty.clone(), right.ty.clone()])
            && choice.is_exact
        {
            return Ok(self.call_overload(choice, None, vec![left, right], false, span, span));
        }
        Err(Box::new((left, right)))
    }

    /// Converts the objects that a kernel or a runtime is given for its pointers and handles.
    pub(super) fn unwrap_arguments(&mut self, expr: &mut Expr, place: Place) {
        let (call, stream) = match &mut expr.kind {
            ExprKind::Launch { call, configuration } => (call, configuration.get_mut(3)),
            ExprKind::Call(call) if call.has(Traits::RUNTIME) && call.object.is_none() => {
                (call, None)
            }
            _ => return,
        };
        let kernel = call.function();
        let takes_pointer = |index: usize| {
            let parameter =
                |id: FunctionId| self.model[id].parameters.get(index).map(|&it| &self.model[it].ty);
            kernel.is_none_or(|it| matches!(parameter(it), Some(Type::Pointer(..))))
        };
        let given = call.arguments.iter_mut().enumerate().filter(|it| takes_pointer(it.0));
        let objects =
            given.map(|it| it.1).chain(stream).filter(|it| matches!(it.ty, Type::Record(_)));
        for object in objects.collect::<Vec<_>>() {
            let value = std::mem::replace(object, Expr::unknown(Vec::new(), object.span));
            *object = self.converted(value, &Type::Void.pointer_to(Default::default()), place);
        }
    }

    /// Calls a record's conversion operator where a pointer or a number is wanted.
    pub(super) fn converted(&mut self, value: Expr, wanted: &Type, place: Place) -> Expr {
        if (wanted.is_arithmetic() || matches!(wanted, Type::Pointer(..)))
            && let Some(Symbol::Functions(candidates)) =
                self.record_member(&value.ty, "operator cast")
            && let Some(mut choice) = self.choose(&candidates, &[], &[])
        {
            // A second one is most often the same conversion for a const object.
            choice.is_uncertain = candidates.len() > 2;
            let span = value.span;
            let call = self.call_overload(choice, Some(value), Vec::new(), false, span, span);
            self.record_call(&call, place);
            return call;
        }
        value
    }
}

pub fn name_of(op: BinaryOp) -> &'static str {
    match op {
        BinaryOp::Add => "operator+",
        BinaryOp::Sub => "operator-",
        BinaryOp::Mul => "operator*",
        BinaryOp::Div => "operator/",
        BinaryOp::Rem => "operator%",
        BinaryOp::Shl => "operator<<",
        BinaryOp::Shr => "operator>>",
        BinaryOp::BitAnd => "operator&",
        BinaryOp::BitOr => "operator|",
        BinaryOp::BitXor => "operator^",
        BinaryOp::And => "operator&&",
        BinaryOp::Or => "operator||",
        BinaryOp::Eq => "operator==",
        BinaryOp::Ne => "operator!=",
        BinaryOp::Lt => "operator<",
        BinaryOp::Le => "operator<=",
        BinaryOp::Gt => "operator>",
        BinaryOp::Ge => "operator>=",
        BinaryOp::Comma => "operator,",
    }
}
