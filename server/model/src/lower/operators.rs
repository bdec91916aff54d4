//! The operators and conversions that a project's records define.

use super::Lowerer;
use super::scopes::{Place, Symbol};
use crate::Type;
use crate::{BinaryOp, Expr, Span};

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
