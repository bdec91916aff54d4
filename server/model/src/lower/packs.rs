//! A function's parameter pack, which an instance has as one parameter for each argument.

use super::Lowerer;
use super::scopes::{Place, Symbol};
use crate::thresholds::PACK_ELEMENTS;
use crate::typing::decayed;
use crate::{BinaryOp, Expr, FunctionId, Span, TemplateArgument, Type, VariableId};
use gpulint_syntax::ast::{self, TemplateParameter, TypeKind};
use gpulint_syntax::preprocess::tokens;
use smol_str::{SmolStr, format_smolstr};
use std::sync::Arc;

/// The place among the template's parameters of `Args`, where a function ends in `Args... args`.
pub fn pack_of(function: &ast::Function, template: &[TemplateParameter]) -> Option<usize> {
    let written = &function.parameters.last().filter(|_| function.is_variadic)?.ty;
    let element = if let TypeKind::Reference(target) = &written.kind { target } else { written };
    let TypeKind::Named(path) = &element.kind else { return None };
    let [only] = &path.segments[..] else { return None };
    let is_named = |it: &ast::Ident| it.text == only.name.text;
    template.iter().position(|it| it.is_pack && it.name.as_ref().is_some_and(is_named))
}

/// What the arguments of a call give that pack. One of unknown type may be a pack of any length.
pub fn deduced(function: &ast::Function, arguments: &[Type]) -> Option<TemplateArgument> {
    let packed = arguments.get(function.parameters.len() - 1..)?;
    let types = packed.iter().map(|it| decayed(it.without_reference()));
    let is_known = packed.iter().chain(arguments.last()).all(|it| *it != Type::Unknown);
    (is_known && packed.len() <= PACK_ELEMENTS).then(|| TemplateArgument::Pack(types.collect()))
}

/// No identifier is spelled so.
fn length_name(pack: &str) -> SmolStr {
    format_smolstr!("...{pack}")
}

impl<'a> Lowerer<'a> {
    /// The name of an instance's pack of types and those types, if they were deduced.
    pub(super) fn packed_types(
        &self,
        id: FunctionId,
        function: &'a ast::Function,
    ) -> Option<(&'a ast::Ident, Arc<[Type]>)> {
        let template = function.template.as_deref()?;
        let index = pack_of(function, template)?;
        match self.model[id].template_arguments.get(index)? {
            TemplateArgument::Pack(types) => Some((template[index].name.as_ref()?, types.clone())),
            _ => None,
        }
    }

    pub(super) fn pack_parameters(
        &mut self,
        written: &'a ast::Variable,
        (pack, types): (&ast::Ident, Arc<[Type]>),
        place: Place,
    ) -> Arc<[VariableId]> {
        let element = |ty: &Type| {
            let inner = self.inner(place);
            self.scopes.declare(inner.scope, &pack.text, Symbol::Type(ty.clone()));
            self.parameter(written, None, inner)
        };
        let parameters: Arc<[_]> = types.iter().map(element).collect();
        let length = TemplateArgument::Value(types.len() as i128);
        for name in written.name.iter().chain([pack]) {
            let symbol = Symbol::Argument(length.clone(), Type::SIZE);
            self.scopes.declare(place.scope, &length_name(&name.text), symbol);
        }
        if let Some(name) = &written.name {
            self.scopes.declare(place.scope, &name.text, Symbol::Pack(Arc::clone(&parameters)));
        }
        parameters
    }

    /// `pattern...`, once for each element of the pack that it names.
    pub(super) fn expanded(&mut self, pattern: &'a ast::Expr, place: Place) -> Option<Vec<Expr>> {
        let mut words = tokens(self.source.text.get(place.span(pattern.span).range())?);
        let (name, elements) =
            words.find_map(|word| match self.scopes.find(place.scope, &word, false)? {
                Symbol::Pack(elements) => Some((SmolStr::new(word), Arc::clone(elements))),
                _ => None,
            })?;
        // The pack of their types is named beside them, as in `sizeof(Args)`.
        let is_pack = |word: &SmolStr| {
            *word != name && self.scopes.find(place.scope, &length_name(word), false).is_some()
        };
        let types = tokens(&self.source.text[place.span(pattern.span).range()])
            .map(SmolStr::new)
            .find(is_pack);
        let lower = |&element: &VariableId| {
            let inner = self.inner(place);
            if let Some(types) = &types {
                let ty = self.model[element].ty.without_reference().clone();
                self.scopes.declare(inner.scope, types, Symbol::Type(ty));
            }
            self.scopes.declare(inner.scope, &name, Symbol::Variable(element));
            self.expr(pattern, inner)
        };
        Some(elements.iter().map(lower).collect())
    }

    /// `(pattern op ...)`. Only the operators whose grouping does not matter are followed.
    pub(super) fn fold(
        &mut self,
        op: BinaryOp,
        pattern: &'a ast::Expr,
        span: Span,
        place: Place,
    ) -> Option<Expr> {
        use BinaryOp::{Add, And, BitAnd, BitOr, Comma, Mul, Or};
        matches!(op, Comma | And | Or | BitOr | BitAnd | Add | Mul).then_some(())?;
        let parts = self.expanded(pattern, place)?.into_iter();
        parts.reduce(|left, right| self.binary(op, left, right, span, place))
    }

    /// `sizeof...(pack)`
    pub(super) fn pack_length(&self, span: Span, place: Place) -> Option<Expr> {
        let text = self.source.text.get(span.range())?.strip_prefix("sizeof")?;
        let pack = text.trim_matches(['.', '(', ')', ' ', '\n']);
        match self.scopes.find(place.scope, &length_name(pack), false)? {
            &Symbol::Argument(TemplateArgument::Value(length), _) => {
                Some(Expr::int(Some(length), Type::SIZE, span))
            }
            _ => None,
        }
    }
}
