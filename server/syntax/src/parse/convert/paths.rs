//! Names, qualified names and template arguments.

use super::Converter;
use crate::ast::{Ident, Path, Segment, TemplateArgument};
use crate::parse::grammar::{Field, Kind, Node};
use smol_str::{SmolStr, format_smolstr};

pub(super) const CONVERSION: &str = "operator cast";

impl Converter<'_> {
    pub(super) fn path(&mut self, node: Node) -> Path {
        let mut segments = Vec::new();
        let mut rest = node;
        while matches!(rest.kind(), Kind::QualifiedIdentifier | Kind::NestedNamespaceSpecifier) {
            let Some(last) = rest.children().last() else { break };
            let scope = rest.first().filter(|first| first.span() != last.span());
            segments.extend(scope.map(|scope| self.segment(scope)));
            rest = last;
        }
        segments.push(self.segment(rest));
        Path { is_global: self.text(node).starts_with("::"), segments, span: node.span() }
    }

    pub(super) fn segment(&mut self, node: Node) -> Segment {
        let (name, arguments) = match node.kind() {
            Kind::TemplateType | Kind::TemplateFunction | Kind::TemplateMethod => {
                (node.get(Field::Name).unwrap_or(node), node.get(Field::Arguments))
            }
            Kind::QualifiedIdentifier => return self.path(node).last().clone(),
            _ => (node, None),
        };
        let arguments = arguments.map(|list| {
            let convert = |it: &mut Self| {
                list.children()
                    .filter(|n| !n.is_inserted())
                    .map(|n| it.template_argument(n))
                    .collect()
            };
            self.nested(list.span(), convert).unwrap_or_default()
        });
        Segment { name: Ident { text: spell(self.text(name)), span: name.span() }, arguments }
    }

    pub(super) fn template_argument(&mut self, node: Node) -> TemplateArgument {
        match node.kind() {
            Kind::TypeDescriptor if !self.is_literal_word(node) => {
                TemplateArgument::Type(self.declared_type(node))
            }
            Kind::TypeDescriptor => TemplateArgument::Value(self.name(node)),
            _ => super::expressions::as_argument(self.expression(node)),
        }
    }

    fn is_literal_word(&self, node: Node) -> bool {
        super::literals::word(self.text(node)).is_some()
    }
}

pub(super) fn simple_path(name: Ident) -> Path {
    Path { is_global: false, span: name.span, segments: vec![Segment { name, arguments: None }] }
}

/// What follows the keyword in the name of an operator.
pub(super) fn operator_symbol(name: &str) -> Option<&str> {
    let rest = name.strip_prefix("operator")?;
    rest.starts_with(|c: char| !c.is_alphanumeric() && c != '_').then_some(rest)
}

fn spell(name: &str) -> SmolStr {
    let compact = |text: &str| text.split_ascii_whitespace().collect::<String>();
    let Some(symbol) = operator_symbol(name) else {
        return if name.starts_with('~') { compact(name).into() } else { name.into() };
    };
    match compact(symbol).as_str() {
        word @ ("new" | "new[]" | "delete" | "delete[]") => format_smolstr!("operator {word}"),
        ty if ty.starts_with(|c: char| c.is_alphabetic() || c == '_' || c == ':') => {
            CONVERSION.into()
        }
        symbol => format_smolstr!("operator{symbol}"),
    }
}
