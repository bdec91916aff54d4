//! Folds C's inside-out declarators into types.

use super::Converter;
use super::types::{plain, wrap};
use crate::ast::{Type, TypeKind};
use crate::parse::grammar::{Field, Kind, Node};

pub(super) struct Declarator<'n> {
    /// A function's result, if it declares one.
    pub ty: Type,
    /// A name, or the brackets of structured bindings.
    pub name: Option<Node<'n>>,
    /// The node with the parameters, if it declares a function.
    pub function: Option<Node<'n>>,
    pub value: Option<Node<'n>>,
}

impl Declarator<'_> {
    pub fn into_type(self) -> Type {
        if self.function.is_some() { plain(TypeKind::Function, self.ty.span) } else { self.ty }
    }
}

impl Converter<'_> {
    pub(super) fn declarator<'n>(&mut self, node: Option<Node<'n>>, ty: Type) -> Declarator<'n> {
        let mut result = Declarator { ty, name: None, function: None, value: None };
        let mut next = node;
        let outer_depth = self.depth;
        while let Some(node) = next {
            next = node.get(Field::Declarator);
            match node.kind() {
                Kind::InitDeclarator => result.value = node.get(Field::Value),
                Kind::FunctionDeclarator | Kind::AbstractFunctionDeclarator => {
                    result.function = Some(node);
                }
                Kind::ParenthesizedDeclarator
                | Kind::AbstractParenthesizedDeclarator
                | Kind::VariadicDeclarator => next = node.first(),
                Kind::ReferenceDeclarator | Kind::AbstractReferenceDeclarator => {
                    next = node.first();
                    result = self.derive(result, node, TypeKind::Reference);
                }
                Kind::PointerDeclarator
                | Kind::AbstractPointerDeclarator
                | Kind::BlockDeclarator => {
                    result = self.derive(result, node, TypeKind::Pointer);
                    result.ty.qualifiers = self.qualifiers(node);
                }
                Kind::ArrayDeclarator | Kind::AbstractArrayDeclarator => {
                    let size = node.get(Field::Size).filter(|size| size.kind() != Kind::Token);
                    let size = size.map(|size| Box::new(self.expression(size)));
                    result = self.derive(result, node, |element| TypeKind::Array(element, size));
                }
                _ => {
                    result.name = Some(node).filter(|name| !name.is_inserted());
                    break;
                }
            }
        }
        self.depth = outer_depth;
        result
    }

    fn derive<'n>(
        &mut self,
        inner: Declarator<'n>,
        node: Node,
        kind: impl FnOnce(Box<Type>) -> TypeKind,
    ) -> Declarator<'n> {
        let (value, span) = (inner.value, inner.ty.span);
        let ty = match self.has_room(1, node.span()) {
            true => wrap(inner.into_type(), kind),
            false => plain(TypeKind::Unknown, span),
        };
        self.depth += 1;
        Declarator { ty, name: None, function: None, value }
    }
}
