//! Declarations, and the templates around them.

use super::declarators::Declarator;
use super::expressions::unknown;
use super::{Converter, Modifiers};
use crate::Span;
use crate::ast::{
    Alias, Declaration, Expr, Specifiers, Template, TemplateArgument, TemplateParameter, Type,
    TypeKind, Variable,
};
use crate::parse::grammar::{Field, Kind, Node};
use crate::parse::piece;

/// What the declarators of one declaration share.
#[derive(Clone)]
pub(super) struct Shared {
    pub template: Template,
    pub modifiers: Modifiers,
    pub span: Span,
}

impl Converter<'_> {
    pub fn declarations_in(&mut self, parent: Node) -> Vec<Declaration> {
        let convert = |node: Node| {
            let damaged = piece::damaged;
            self.declaration(node, None).unwrap_or_else(|| {
                vec![damaged(&self.source.text, node.span(), self.source.dialect)]
            })
        };
        parent.children().flat_map(convert).collect()
    }

    /// `None` where the node is no declaration.
    pub(super) fn declaration(
        &mut self,
        node: Node,
        template: Template,
    ) -> Option<Vec<Declaration>> {
        let one = match node.kind() {
            Kind::Declaration | Kind::FieldDeclaration | Kind::FunctionDefinition => {
                return Some(self.declarators(node, template));
            }
            Kind::TemplateDeclaration => {
                return self.nested(node.span(), |it| it.template(node, template))?;
            }
            Kind::TemplateInstantiation => match self.declarators(node, None).pop() {
                Some(Declaration::Function(function)) => Declaration::Instantiation(function),
                _ => return Some(Vec::new()),
            },
            Kind::StructSpecifier
            | Kind::UnionSpecifier
            | Kind::ClassSpecifier
            | Kind::EnumSpecifier => {
                let ty = self.specifier(node, template);
                return Some(self.lone_type(node, ty).into_iter().collect());
            }
            Kind::AliasDeclaration => {
                let name = self.ident(node.get(Field::Name)?);
                let ty = self.declared_type(node.get(Field::Type)?);
                Declaration::Alias(Box::new(Alias { name, template, ty }))
            }
            Kind::UsingDeclaration if self.has_token(node, "namespace") => {
                Declaration::UsingNamespace(self.path(node.first()?))
            }
            Kind::UsingDeclaration => Declaration::Using(self.path(node.first()?)),
            Kind::NamespaceAliasDefinition => Declaration::NamespaceAlias(
                self.ident(node.get(Field::Name)?),
                self.path(node.children().last()?),
            ),
            Kind::StaticAssertDeclaration => {
                Declaration::StaticAssert(self.boxed(node.get(Field::Condition), node))
            }
            Kind::ConceptDefinition => return Some(Vec::new()),
            _ => return None,
        };
        Some(vec![one])
    }

    /// `friend class C;` declares nothing in its scope.
    fn lone_type(&mut self, node: Node, ty: Type) -> Option<Declaration> {
        let modifiers = self.marks_between(node.reach().start, node.span().start);
        (!modifiers.specifiers.contains(Specifiers::FRIEND)).then_some(Declaration::Type(ty))
    }

    fn template(&mut self, node: Node, outer: Template) -> Option<Vec<Declaration>> {
        let mut parameters = outer.unwrap_or_default();
        parameters.extend(self.template_parameters(node.get(Field::Parameters)?));
        let mut declarations = self.declaration(node.children().last()?, Some(parameters))?;
        if let [Declaration::Function(function)] = &mut declarations[..] {
            function.span.start = node.span().start;
        }
        Some(declarations)
    }

    pub(super) fn template_parameters(&mut self, list: Node) -> Vec<TemplateParameter> {
        list.children().map(|node| self.template_parameter(node)).collect()
    }

    fn template_parameter(&mut self, mut node: Node) -> TemplateParameter {
        if node.kind() == Kind::TemplateTemplateParameterDeclaration {
            node = node.children().last().unwrap_or(node);
        }
        let is_pack = matches!(
            node.kind(),
            Kind::VariadicParameterDeclaration | Kind::VariadicTypeParameterDeclaration
        );
        if node.get(Field::Type).is_some() {
            let Variable { name, ty, initializer, .. } = self.parameter(node);
            let default = initializer.map(super::expressions::as_argument);
            return TemplateParameter { name, value_type: Some(ty), default, is_pack };
        }
        let name = node.children().find(|child| child.field() != Field::DefaultType);
        let default = node.get(Field::DefaultType).map(|ty| self.type_at(ty.span()));
        TemplateParameter {
            name: name.map(|name| self.ident(name)),
            value_type: None,
            default: default.map(TemplateArgument::Type),
            is_pack,
        }
    }

    /// One declaration for each declarator.
    pub(super) fn declarators(&mut self, node: Node, template: Template) -> Vec<Declaration> {
        let Some(first) = node.get(Field::Declarator) else {
            let ty = node.get(Field::Type).map(|ty| self.specifier(ty, template));
            return ty.and_then(|ty| self.lone_type(node, ty)).into_iter().collect();
        };
        let base = self.base_type(node);
        let modifiers = self.marks_between(node.reach().start, first.span().start);
        let shared = Shared { template, modifiers, span: self.full_span(node) };
        let mut declarations = Vec::new();
        let mut children = node.children().peekable();
        while let Some(child) = children.next() {
            if child.field() != Field::Declarator {
                continue;
            }
            let mut declarator = self.declarator(Some(child), base.clone());
            let width = children.next_if(|next| next.kind() == Kind::BitfieldClause);
            let is_value = |next: &Node| matches!(next.field(), Field::Value | Field::DefaultValue);
            declarator.value = declarator.value.or(children.next_if(is_value));
            let mut declared = self.declare(node, child, declarator, shared.clone());
            if let Some(Declaration::Variable(variable)) = &mut declared {
                variable.is_bit_field = width.is_some();
            }
            declarations.extend(declared);
        }
        declarations
    }

    fn declare(
        &mut self,
        node: Node,
        child: Node,
        declarator: Declarator,
        mut shared: Shared,
    ) -> Option<Declaration> {
        if shared.modifiers.is_typedef {
            let name = self.ident(declarator.name?);
            let mut alias = Alias { name, template: None, ty: declarator.into_type() };
            self.take_marks(child.reach().start, child.reach().end, &mut shared.modifiers);
            let mut attributes = shared.modifiers.attributes.iter();
            if attributes.any(|it| it.name == "ext_vector_type" || it.name == "vector_size") {
                alias.ty.kind = TypeKind::Unknown;
            }
            return Some(Declaration::Alias(Box::new(alias)));
        }
        if let Some(signature) = declarator.function {
            let function = self.function(node, child, signature, declarator, shared)?;
            return Some(Declaration::Function(Box::new(function)));
        }
        let initializer = declarator.value.map(|value| self.expression(value));
        if let Some(list) =
            declarator.name.filter(|it| it.kind() == Kind::StructuredBindingDeclarator)
        {
            let names = list.children().map(|name| self.ident(name)).collect();
            let value = initializer.unwrap_or_else(|| unknown(list.span()));
            return Some(Declaration::Bindings(names, Box::new(value)));
        }
        if node.kind() == Kind::FunctionDefinition {
            return Some(piece::damaged(&self.source.text, shared.span, self.source.dialect));
        }
        if node.kind() == Kind::Declaration && declarator.name.is_some_and(|it| self.is_opaque(it))
        {
            return None;
        }
        self.take_marks(child.reach().start, child.reach().end, &mut shared.modifiers);
        shared.span.end = declarator.value.map_or(0, |it| it.span().end).max(child.span().end);
        Some(Declaration::Variable(Box::new(self.variable(declarator, initializer, shared))))
    }

    /// Whether the repair put one name in place of a word and its arguments.
    pub(super) fn is_opaque(&self, name: Node) -> bool {
        let text = self.text(name);
        text.ends_with(')') && !text.contains("operator")
    }

    pub(super) fn parameter(&mut self, node: Node) -> Variable {
        let base = self.base_type(node);
        let mut declarator = self.declarator(node.get(Field::Declarator), base);
        if declarator.function.take().is_some() {
            let function = super::types::plain(TypeKind::Function, declarator.ty.span);
            declarator.ty = super::types::wrap(function, TypeKind::Pointer);
        }
        let default = node.get(Field::DefaultValue).map(|value| self.expression(value));
        // The second half of `>>` closes a template's parameters, and what follows is not this one's.
        let end = if self.text(node).ends_with(">>") { node.span().end } else { node.reach().end };
        let modifiers = self.marks_between(node.reach().start, end);
        let shared = Shared { template: None, modifiers, span: self.full_span(node) };
        self.variable(declarator, default, shared)
    }

    fn variable(
        &mut self,
        declarator: Declarator,
        value: Option<Expr>,
        shared: Shared,
    ) -> Variable {
        Variable {
            name: declarator.name.map(|name| self.segment(name).name),
            template: shared.template,
            specifiers: shared.modifiers.specifiers,
            attributes: shared.modifiers.attributes,
            ty: declarator.ty,
            initializer: value,
            is_bit_field: false,
            span: shared.span,
        }
    }
}
