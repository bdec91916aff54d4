//! oneAPI's `if_architecture_is`, which the compiler decides as it does an `if constexpr`.

use super::{Lowerer, library};
use crate::{Call, Expr, ExprKind, Span, Stmt, StmtKind, TemplateArgument};
use crate::{LibraryType, Type};
use gpulint_library::{Choice, TARGET_MACRO, is_architecture};

impl Lowerer<'_> {
    /// A decided choice becomes a plain call of its lambda, or nothing. As in the header, the
    /// result's template argument says whether a later call in the chain may still be chosen.
    pub(super) fn choose_by_architecture(
        &mut self,
        choice: Choice,
        mut call: Call,
        span: Span,
    ) -> Expr {
        let is_open = match call.object.as_ref().and_then(|earlier| earlier.ty.as_library()) {
            Some(earlier) => LibraryType::value_argument(earlier, 0).map(|it| it != 0),
            None => Some(true),
        };
        let fits = match choice {
            Choice::Listed => self.is_built_for(&call.template_arguments),
            Choice::Ordered => None,
            Choice::Rest => Some(true),
        };
        let both = |left, right| match (left, right) {
            (Some(false), _) | (_, Some(false)) => Some(false),
            _ => Option::and(left, right),
        };
        let stays_open = both(is_open, fits.map(|it: bool| !it));
        let state =
            stays_open.map_or(TemplateArgument::Unknown, |it| TemplateArgument::Value(it.into()));
        let result = library::result_type(self.language(), &call).unwrap_or_default();
        let ty = Type::library(result.library_name().unwrap_or_default(), vec![state]);
        let Some(is_chosen) = both(is_open, fits) else {
            return Expr::new(ExprKind::Call(Box::new(call)), ty, span);
        };
        let branch = call.arguments.pop().filter(|_| is_chosen);
        let branch = branch.map(|lambda| self.call_value(lambda, Vec::new(), span));
        let stmts = call.object.into_iter().chain(branch);
        let stmts = stmts.map(|it| Stmt { span: it.span, kind: StmtKind::Expr(it) });
        Expr { ty, ..Expr::statements(stmts.collect(), span) }
    }

    fn is_built_for(&self, listed: &[TemplateArgument]) -> Option<bool> {
        let mut own = self
            .source
            .predefined
            .iter()
            .filter(|it| it.name.starts_with(TARGET_MACRO) && it.body() == "1");
        let target = own.next().filter(|_| own.next().is_none())?;
        let fits = |argument: &TemplateArgument| match argument {
            TemplateArgument::Type(it) => is_architecture(&target.name, it.library_name()?),
            _ => None,
        };
        let mut answers = listed.iter().map(fits);
        if answers.clone().any(|it| it == Some(true)) {
            return Some(true);
        }
        answers.all(|it| it.is_some()).then_some(false)
    }
}
