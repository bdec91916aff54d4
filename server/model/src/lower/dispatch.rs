//! PyTorch's `AT_DISPATCH_*` macros, which run a lambda for one of several types.

use super::scopes::{Place, Symbol};
use super::{Lowerer, library};
use crate::thresholds::LAMBDA_INSTANCES;
use crate::{Call, Callee, Expr, ExprKind, Model, Span, TemplateArgument, Type};
use gpulint_library::torch::{self, TensorOperation};
use gpulint_syntax::ast;

impl Model {
    /// A built-in type or a library's, by its name.
    pub fn named_type(&self, name: &str) -> Type {
        library::named_type(self.language, name, Vec::new())
    }
}

impl Call {
    pub fn tensor_operation(&self) -> Option<TensorOperation> {
        match &self.callee {
            Callee::Library(name) => torch::tensor_operation(name),
            _ => {
                let (_, method) = self.library_method().filter(|it| torch::is_tensor(it.0))?;
                torch::tensor_operation(&smol_str::format_smolstr!(".{method}"))
            }
        }
    }
}

impl<'a> Lowerer<'a> {
    /// The call gets the lambda once for each type, and those types as its template arguments.
    pub(super) fn dispatch(
        &mut self,
        callee: &'a ast::Expr,
        arguments: &'a [ast::Expr],
        span: Span,
        place: Place,
    ) -> Option<Expr> {
        let (ast::ExprKind::Name(path), [others @ .., lambda]) = (&callee.kind, arguments) else {
            return None;
        };
        let torch::Dispatch { alias, types } = torch::dispatch(&path.last().name.text)?;
        matches!(lambda.kind, ast::ExprKind::Lambda(_)).then_some(())?;
        let mut lowered = self.exprs(others, place);
        let named = lowered.iter().filter_map(|it| match &it.kind {
            ExprKind::Library(constant) => torch::element_type(constant),
            _ => None,
        });
        // Those that the call names are the likeliest to differ from the usual ones.
        let names: Vec<_> = types
            .iter()
            .copied()
            .take(2)
            .chain(named)
            .chain(types.iter().copied().skip(2))
            .collect();
        let mut instances = Vec::new();
        for name in names.into_iter().take(LAMBDA_INSTANCES) {
            if !instances.is_empty() && self.is_out_of_budget() {
                break;
            }
            let (ty, inner) = (self.model.named_type(name), self.inner(place));
            self.scopes.declare(inner.scope, &alias.into(), Symbol::Type(ty.clone()));
            self.instantiated_bytes += lambda.span.range().len();
            lowered.push(self.expr(lambda, inner));
            instances.push(TemplateArgument::Type(ty));
        }
        let mut expr = self.call(callee, lowered, span, place);
        if let ExprKind::Call(call) = &mut expr.kind {
            call.template_arguments = instances;
        }
        Some(expr)
    }
}
