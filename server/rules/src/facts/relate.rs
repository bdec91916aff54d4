//! The ways from one fact to others.

use super::index::Parent;
use super::{CodeFacts, Item, Part};
use gpulint_base::facts::FactId;
use gpulint_model::{
    Call, Expr, ExprKind, Extent, FunctionId, Launch, Node, TemplateArgument, Type, VariableId,
};

impl<'a> CodeFacts<'a> {
    pub(super) fn relate(&self, id: FactId, relation: &str) -> Option<Vec<Item>> {
        let item = self.item(id)?;
        let of_type = |ty: &Type| Item::Part(id, Part::Type(TemplateArgument::Type(ty.clone())));
        match (relation, item) {
            (_, &Item::Build(id)) => {
                Some(self.builds().relate(id, relation).map(Item::Build).collect())
            }
            ("function", _) => Some(vec![Item::Function(self.function_of(item)?)]),
            ("conditional", _) => Some(self.conditionals_around(item)),
            ("type", _) => Some(vec![of_type(self.type_of(item)?.without_reference())]),
            ("element", _) => Some(vec![of_type(self.type_of(item)?.pointee()?)]),
            ("template-argument", _) => {
                let arguments = self.template_arguments(item)?.iter().cloned();
                Some(arguments.map(|argument| Item::Part(id, Part::Type(argument))).collect())
            }
            ("argument", &Item::Attribute(function, at)) => {
                let attribute = &self.model[function].attributes[at];
                let number = |&value| Item::Part(id, Part::Number(value, attribute.span));
                Some(attribute.arguments.iter().map(number).collect())
            }
            (_, &Item::Function(function)) => self.relate_function(function, relation),
            (_, &Item::Variable(variable)) => self.relate_variable(variable, relation),
            (_, &Item::Site(site)) => self.relate_site(id, site, relation),
            (_, &Item::Launch(at)) => relate_launch(id, &self.model.launches[at], relation),
            _ => None,
        }
    }

    pub(super) fn attributes(&self, function: FunctionId) -> impl Iterator<Item = Item> {
        (0..self.model[function].attributes.len()).map(move |at| Item::Attribute(function, at))
    }

    fn sites(&self, exprs: impl IntoIterator<Item = &'a Expr>) -> Vec<Item> {
        exprs.into_iter().filter_map(|expr| self.index().site_of(expr)).map(Item::Site).collect()
    }

    /// The innermost first.
    fn conditionals_around(&self, item: &Item) -> Vec<Item> {
        let span = self.span(item);
        let conditionals = self.pass.source.conditionals.iter().enumerate().rev();
        let around =
            conditionals.filter(|(_, it)| it.span.contains(span) || it.otherwise.contains(span));
        around.map(|(at, _)| Item::Conditional(at)).filter(|other| other != item).collect()
    }

    fn template_arguments<'b>(&'b self, item: &'b Item) -> Option<&'b [TemplateArgument]> {
        if let Item::Function(id) = item {
            return Some(&self.model[*id].template_arguments);
        }
        if let Some(call) = self.expr(item).and_then(call_of) {
            return Some(&call.template_arguments);
        }
        match self.type_of(item)?.without_reference() {
            Type::Library(library) => Some(&library.arguments),
            Type::Record(id) => Some(&self.model[*id].template_arguments),
            _ => None,
        }
    }

    fn relate_function(&self, id: FunctionId, relation: &str) -> Option<Vec<Item>> {
        let reached = || self.model.reached_from([id]).into_iter();
        Some(match relation {
            "parameter" => self.model[id].parameters.iter().copied().map(Item::Variable).collect(),
            "attribute" => self.attributes(id).collect(),
            "reaches" => reached().map(Item::Function).collect(),
            "memory" => {
                let exprs = reached().flat_map(|function| self.index().kept(function));
                let mut used: Vec<_> = exprs.filter_map(Expr::as_variable).collect();
                used.retain(|&variable| self.is_device_memory(variable));
                used.sort_unstable();
                used.dedup();
                used.into_iter().map(Item::Variable).collect()
            }
            _ => return None,
        })
    }

    fn is_device_memory(&self, variable: VariableId) -> bool {
        use gpulint_model::AddressSpace::{Constant, Global, Local};
        matches!(self.model[variable].space, Global | Local | Constant)
    }

    fn relate_variable(&self, id: VariableId, relation: &str) -> Option<Vec<Item>> {
        match relation {
            "initializer" => Some(self.sites(&self.model[id].initializer)),
            "use" => Some(self.index().uses_of(id).iter().copied().map(Item::Site).collect()),
            _ => None,
        }
    }

    fn relate_site(&self, id: FactId, at: usize, relation: &str) -> Option<Vec<Item>> {
        let site = self.index().sites[at];
        let call = site.expr().and_then(call_of);
        Some(match relation {
            "parent" => vec![match site.parent {
                Parent::None => return None,
                Parent::Site(parent) => Item::Site(parent),
                Parent::Variable(variable) => Item::Variable(variable),
            }],
            "operand" => {
                let mut operands = Vec::new();
                self.model.each_part(site.node, &mut |part| {
                    if let Node::Expr(operand) = part {
                        operands.push(operand);
                    }
                });
                self.sites(operands)
            }
            "argument" => self.sites(&call?.arguments),
            "object" => match &site.expr()?.kind {
                ExprKind::Field(object, _) => self.sites([&**object]),
                _ => self.sites(&call?.object),
            },
            "name" => vec![Item::Part(id, Part::Name(call?.name_span))],
            "source" => self.sites([self.source_of(site.expr()?)]),
            "declaration" => vec![match site.expr()?.kind {
                ExprKind::Variable(variable) => Item::Variable(variable),
                ExprKind::Function(function) => Item::Function(function),
                _ => Item::Function(call?.function()?),
            }],
            _ => return None,
        })
    }

    fn source_of(&self, expr: &'a Expr) -> &'a Expr {
        self.model.definition_of(expr).without_casts()
    }
}

fn call_of(expr: &Expr) -> Option<&Call> {
    match &expr.kind {
        ExprKind::Call(call) | ExprKind::Launch { call, .. } => Some(call),
        _ => None,
    }
}

fn relate_launch(id: FactId, launch: &Launch, relation: &str) -> Option<Vec<Item>> {
    let number =
        |value: Option<u64>, span| Item::Part(id, Part::Number(value.map(Into::into), span));
    let axes = |extent: Extent| extent.axes.map(|size| number(size, extent.span)).to_vec();
    match relation {
        "declaration" => Some(vec![Item::Function(launch.kernel?)]),
        "group-size" => launch.group_size.map(axes),
        "group-count" => launch.groups.map(axes),
        "global-size" => launch.items.map(axes),
        "dynamic-memory" => {
            launch.dynamic_local_bytes.map(|(bytes, span)| vec![number(bytes, span)])
        }
        _ => None,
    }
}
