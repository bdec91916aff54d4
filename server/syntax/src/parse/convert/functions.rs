//! Functions and lambdas.

use super::Converter;
use super::declarations::Shared;
use super::declarators::Declarator;
use super::paths::{CONVERSION, simple_path};
use super::types::plain;
use crate::Span;
use crate::ast::{
    Body, Capture, CaptureMode, Expr, Function, Ident, Lambda, Qualifiers, Specifiers, Type,
    TypeKind, Variable,
};
use crate::parse::grammar::{Field, Kind, Node};

impl Converter<'_> {
    /// `outer` is the whole declarator, and `signature` its part with the parameters.
    pub(super) fn function(
        &mut self,
        node: Node,
        outer: Node,
        signature: Node,
        declarator: Declarator,
        shared: Shared,
    ) -> Option<Function> {
        let Shared { template, mut modifiers, span } = shared;
        let name = self.path(declarator.name?);
        let (parameters, is_variadic) = self.parameters(signature);
        let result =
            self.trailing_type(signature).or_else(|| self.converted_type(&name.last().name));
        self.take_marks(outer.reach().start, outer.reach().end, &mut modifiers);
        let is_defaulted =
            node.children().any(|child| {
                matches!(child.kind(), Kind::DefaultMethodClause | Kind::DeleteMethodClause)
            }) || declarator.value.is_some_and(|it| matches!(self.text(it), "default" | "delete"));
        modifiers.specifiers.set(Specifiers::DEFAULTED, is_defaulted);
        let is_const = self.qualifiers(signature).contains(Qualifiers::CONST);
        modifiers.specifiers.set(Specifiers::CONST_METHOD, is_const);
        let body = node.get(Field::Body).filter(|body| body.kind() == Kind::CompoundStatement);
        Some(Function {
            name,
            template,
            specifiers: modifiers.specifiers,
            attributes: modifiers.attributes,
            result: result.unwrap_or(declarator.ty),
            parameters,
            is_variadic,
            initializers: self.member_initializers(node),
            body: body.map(|body| Body::lazy(self.source, body.span(), self.depth + 1)),
            span,
        })
    }

    fn parameters(&mut self, signature: Node) -> (Vec<Variable>, bool) {
        let Some(list) = signature.get(Field::Parameters) else { return (Vec::new(), false) };
        let declared = list.children().filter(|child| child.get(Field::Type).is_some());
        let mut parameters: Vec<_> = declared.map(|child| self.parameter(child)).collect();
        if let [only] = &parameters[..]
            && matches!(only.ty.kind, TypeKind::Keyword("void"))
        {
            parameters.clear();
        }
        let is_variadic =
            self.has_token(list, "...") || list.find(Kind::VariadicParameterDeclaration).is_some();
        (parameters, is_variadic)
    }

    fn trailing_type(&mut self, signature: Node) -> Option<Type> {
        let descriptor = signature.find(Kind::TrailingReturnType)?.first()?;
        Some(self.declared_type(descriptor))
    }

    /// The `T` of `operator T`.
    fn converted_type(&mut self, name: &Ident) -> Option<Type> {
        (name.text == CONVERSION).then(|| {
            let span = Span { start: name.span.start + "operator".len() as u32, ..name.span };
            self.type_at(span)
        })
    }

    fn member_initializers(&mut self, node: Node) -> Vec<(Ident, Vec<Expr>)> {
        let initializers =
            node.find(Kind::FieldInitializerList).into_iter().flat_map(Node::children);
        let convert = |initializer: Node| {
            let name = self.segment(initializer.first()?).name;
            Some((name, self.expressions_in(initializer.children().last()?)))
        };
        initializers.filter_map(convert).collect()
    }

    /// Also an OpenCL block, which copies what it uses.
    pub(super) fn lambda(&mut self, node: Node) -> Option<Lambda> {
        let (default_capture, captures) = match node.get(Field::Captures) {
            Some(list) => self.captures(list),
            None => (Some(CaptureMode::Copy), Vec::new()),
        };
        let body = node.get(Field::Body)?;
        let signature = node.get(Field::Declarator).unwrap_or(node);
        let template = node.get(Field::TemplateParameters).map(|it| self.template_parameters(it));
        let (parameters, is_variadic) = self.parameters(signature);
        let head = Span { end: body.reach().start, ..node.span() };
        let result = self.trailing_type(signature).unwrap_or(plain(TypeKind::Auto, head));
        let modifiers = self.marks_between(head.start, body.span().start);
        let function = Function {
            name: simple_path(Ident { text: "operator()".into(), span: head }),
            template,
            specifiers: modifiers.specifiers,
            attributes: modifiers.attributes,
            result,
            parameters,
            is_variadic,
            initializers: Vec::new(),
            body: Some(Body::parsed(self.source, self.block(body))),
            span: node.span(),
        };
        Some(Lambda { default_capture, captures, function })
    }

    fn captures(&mut self, list: Node) -> (Option<CaptureMode>, Vec<Capture>) {
        let mode = |text: &str| match text.starts_with('&') {
            true => CaptureMode::Reference,
            false => CaptureMode::Copy,
        };
        let mut default = None;
        let mut captures = Vec::new();
        let mut previous = "";
        for child in list.children_and_tokens() {
            let text = self.text(child);
            let (name, mode) = match child.kind() {
                Kind::Token => (None, CaptureMode::Copy),
                Kind::LambdaDefaultCapture => (None, *default.insert(mode(text))),
                Kind::This => (Some(child), mode(if previous == "*" { "=" } else { "&" })),
                Kind::LambdaCaptureInitializer => (child.get(Field::Left), mode(text)),
                _ => (child.first().or(Some(child)), mode(previous)),
            };
            if let Some(name) = name {
                let initializer = child.get(Field::Right).map(|value| self.expression(value));
                captures.push(Capture { name: self.ident(name), mode, initializer });
            }
            previous = text;
        }
        (default, captures)
    }
}
