//! An item's kind, name, type, value and tags.

use super::elsewhere::group_size;
use super::{CodeFacts, Item, Part};
use gpulint_base::Language;
use gpulint_base::facts::Fact;
use gpulint_model::{
    AddressSpace, BinaryOp, Call, Callee, Expr, ExprKind, Function, FunctionId, Intrinsic, Launch,
    Node, Quantity, Scope, Span, Specifiers, StmtKind, Storage, TemplateArgument, Type, TypeRole,
    UnaryOp, Variable,
};
use gpulint_syntax::preprocess::{Condition, Term};
use std::borrow::Cow;

type Tags = Vec<&'static str>;

fn tags_if<const N: usize>(tags: [(bool, &'static str); N]) -> Tags {
    tags.into_iter().filter_map(|(holds, tag)| holds.then_some(tag)).collect()
}

impl<'a> CodeFacts<'a> {
    /// All but the id.
    pub(super) fn describe(&self, item: &Item) -> Fact {
        if let Item::Build(id) = item {
            return self.builds().fact(*id);
        }
        Fact {
            id: 0,
            kind: self.kind(item),
            name: self.name(item).into_owned(),
            type_name: self.type_of(item).map(|ty| self.model.type_name(ty)).unwrap_or_default(),
            value: self.value(item).and_then(|value| value.try_into().ok()),
            tags: [self.place_tags(item), self.own_tags(item)].concat(),
        }
    }

    pub(super) fn expr(&self, item: &Item) -> Option<&'a Expr> {
        match item {
            Item::Site(site) => self.index().sites[*site].expr(),
            _ => None,
        }
    }

    fn kind(&self, item: &Item) -> &'static str {
        match item {
            Item::Function(id) if self.model[*id].is_kernel => "kernel",
            Item::Function(_) => "function",
            Item::Variable(_) => "variable",
            Item::Site(site) => site_kind(self.index().sites[*site].node),
            Item::TypeUse(_) | Item::Part(_, Part::Type(TemplateArgument::Type(_))) => "type",
            Item::Launch(_) => "launch",
            Item::Attribute(..) => "attribute",
            Item::Conditional(_) => "conditional",
            Item::Include(_) => "include",
            Item::Pragma(_) => "pragma",
            Item::Part(_, Part::Name(_)) => "token",
            Item::Part(..) => "value",
            Item::Capture(..) => "capture",
            Item::File => "file",
            Item::Build(id) => self.builds().fact(*id).kind,
        }
    }

    pub(super) fn name<'b>(&'b self, item: &'b Item) -> Cow<'b, str> {
        let (model, source) = (self.model, &self.pass.source);
        let type_name =
            |ty: &'b Type| ty.library_name().map_or_else(|| model.type_name(ty).into(), Cow::from);
        match item {
            Item::Function(id) => model[*id].name.as_str().into(),
            Item::Variable(id) => model[*id].name.as_str().into(),
            Item::Site(site) => match self.index().sites[*site].node {
                Node::Expr(expr) => self.expr_name(expr),
                Node::Stmt(stmt) => match &stmt.kind {
                    StmtKind::Asm { text, .. } => text.into(),
                    _ => "".into(),
                },
            },
            Item::TypeUse(at) => type_name(&model.type_uses[*at].ty),
            Item::Launch(at) => model.launches[*at].kernel.map_or("", |id| &model[id].name).into(),
            Item::Attribute(function, at) => model[*function].attributes[*at].name.as_str().into(),
            Item::Conditional(at) => spell(&source.conditionals[*at].condition).into(),
            Item::Include(at) => source.includes[*at].name.as_str().into(),
            Item::Pragma(at) => source.pragmas[*at].text.as_str().into(),
            Item::Part(_, Part::Type(TemplateArgument::Type(ty))) => type_name(ty),
            Item::Part(_, Part::Type(other)) => model.template_argument_name(other).into(),
            Item::Part(_, Part::Name(span)) => source.text.get(span.range()).unwrap_or("").into(),
            Item::Part(_, Part::Number(..)) => "".into(),
            Item::Capture(name, _) => name.as_str().into(),
            Item::File => {
                self.analysis.unit.file.path().file_name().unwrap_or_default().to_string_lossy()
            }
            Item::Build(id) => self.builds().fact(*id).name.into(),
        }
    }

    fn expr_name(&self, expr: &'a Expr) -> Cow<'a, str> {
        let model = self.model;
        Cow::Borrowed(match &expr.kind {
            ExprKind::Call(call) | ExprKind::Launch { call, .. } => match &call.callee {
                Callee::Function(id) => &model[*id].name,
                Callee::Library(name) => name,
                Callee::Method(name) => {
                    let owner = call.library_method().map_or("?", |(owner, _)| owner);
                    return format!("{owner}::{name}").into();
                }
                Callee::Indirect(_) => "?",
            },
            ExprKind::Variable(id) => &model[*id].name,
            ExprKind::Function(id) => &model[*id].name,
            ExprKind::Library(name) | ExprKind::Field(_, name) => name,
            ExprKind::String(text) => text,
            ExprKind::Geometry(geometry) => quantity_name(geometry.quantity),
            ExprKind::Unary(op, _) => unary_symbol(*op),
            ExprKind::Binary(op, ..) => binary_symbol(*op),
            ExprKind::Assign(op, ..) => return format!("{}=", op.map_or("", binary_symbol)).into(),
            ExprKind::Conditional(..) => "?:",
            ExprKind::Index(..) => "[]",
            _ => "",
        })
    }

    pub(super) fn type_of<'b>(&'b self, item: &'b Item) -> Option<&'b Type> {
        match item {
            Item::Function(id) => Some(&self.model[*id].result),
            Item::Variable(id) => Some(&self.model[*id].ty),
            Item::Site(_) => Some(&self.expr(item)?.ty),
            Item::TypeUse(at) => Some(&self.model.type_uses[*at].ty),
            Item::Part(_, Part::Type(TemplateArgument::Type(ty))) => Some(ty),
            _ => None,
        }
    }

    fn value(&self, item: &Item) -> Option<i128> {
        match item {
            Item::Site(_) => self.model.value_of(self.expr(item)?),
            Item::Attribute(function, at) => {
                *self.model[*function].attributes[*at].arguments.first()?
            }
            Item::Part(_, Part::Type(TemplateArgument::Value(value))) => Some(*value),
            Item::Part(_, Part::Number(value, _)) => *value,
            Item::Function(_) => None,
            _ => self.model.size_of(self.type_of(item)?).map(Into::into),
        }
    }

    /// Which compilers see an item, and how sure that is.
    fn place_tags(&self, item: &Item) -> Tags {
        if let Item::Part(whole, _) = item {
            return self.place_tags(&self.items[*whole as usize]);
        }
        let audience = &self.pass.audience;
        let Some(id) = self.function_of(item) else {
            return tags_if([
                (audience.is_device, "device"),
                (audience.is_host, "host"),
                (audience.is_speculative, "uncertain"),
            ]);
        };
        let (function, index, span) = (&self.model[id], self.index(), self.span(item));
        let is_device = audience.is_device && function.on_device.is_some();
        let is_uncertain = audience.is_speculative
            || function.is_uninstantiated
            || function.on_device.is_some_and(|it| it.is_uncertain)
            || function.undecided.iter().any(|it| it.contains(span))
            || self.expr(item).and_then(Expr::as_call).is_some_and(|call| call.is_uncertain);
        let may_be_dropped = matches!(item, Item::Site(site) if index.sites[*site].may_be_dropped);
        tags_if([
            (is_device, "device"),
            (audience.is_host && self.runs_on_host(function), "host"),
            (is_uncertain, "uncertain"),
            (is_device && !is_uncertain && !may_be_dropped && index.live.contains(&id), "live"),
        ])
    }

    fn runs_on_host(&self, function: &Function) -> bool {
        function.on_device.is_none()
            || (self.model.language == Language::Cuda
                && function.specifiers.contains(Specifiers::HOST))
    }

    fn own_tags(&self, item: &Item) -> Tags {
        let source = &self.pass.source;
        match item {
            Item::Function(id) => self.function_tags(*id),
            Item::Variable(id) => variable_tags(&self.model[*id]),
            Item::Site(site) => {
                let mut tags = tags_if([(self.index().sites[*site].is_guarded, "guarded")]);
                if let Some(ExprKind::Call(call)) = self.expr(item).map(|expr| &expr.kind) {
                    tags.extend(call_tags(call));
                }
                tags
            }
            Item::TypeUse(at) => {
                let used = &self.model.type_uses[*at];
                let is_named_only = matches!(used.role, TypeRole::Alias | TypeRole::Unevaluated);
                tags_if([(used.is_indirect, "indirect"), (is_named_only, "unevaluated")])
            }
            Item::Launch(at) => self.launch_tags(&self.model.launches[*at]),
            Item::Conditional(at) => {
                let it = &source.conditionals[*at];
                let is_blank = |span: Span| source.text[span.range()].trim().is_empty();
                tags_if([
                    (it.is_taken, "taken"),
                    (is_blank(it.span) && is_blank(it.otherwise), "empty"),
                ])
            }
            Item::Include(at) => tags_if([(source.includes[*at].file.is_none(), "library")]),
            _ => Vec::new(),
        }
    }

    fn function_tags(&self, id: FunctionId) -> Tags {
        let function = &self.model[id];
        let is_host_only = !self.elsewhere().is_ever_on_device(function)
            && !function.specifiers.contains(Specifiers::UNKNOWN_MACRO);
        tags_if([
            (is_host_only, "host-only"),
            (!self.runs_on_host(function), "device-only"),
            (self.elsewhere().is_hidden_from_host(function), "hidden-from-host"),
            (function.closure.is_some(), "lambda"),
            (function.specifiers.contains(Specifiers::CONSTEXPR), "constexpr"),
            (function.is_damaged || function.body.is_none(), "incomplete"),
        ])
    }

    fn launch_tags(&self, launch: &Launch) -> Tags {
        let place = self.pass.source.locate(launch.span);
        let Some(sizes) = self.elsewhere().sizes_on_host(&place) else { return Vec::new() };
        let differs =
            |theirs: &Option<u64>| theirs.zip(group_size(launch)).is_some_and(|(a, b)| a != b);
        tags_if([
            (sizes.is_empty(), "hidden-from-host"),
            (!sizes.is_empty() && sizes.iter().all(differs), "other-size-on-host"),
        ])
    }
}

/// The terms after expansion, one space apart. The compiler's own macros keep their names.
fn spell(condition: &Condition) -> String {
    let term = |term: &Term| match term {
        Term::Number(number) => number.value.to_string(),
        Term::Name { name, value: Some(number), is_unknown: false, .. }
            if !name.starts_with("__") =>
        {
            number.value.to_string()
        }
        Term::Defined { name, .. } => format!("defined {name}"),
        Term::Symbol(text) | Term::Name { name: text, .. } => text.to_string(),
    };
    condition.terms.iter().map(term).collect::<Vec<_>>().join(" ")
}

pub fn site_kind(node: Node) -> &'static str {
    let Node::Expr(expr) = node else { return "asm" };
    match &expr.kind {
        ExprKind::Call(call) if call.function().is_some() => "project-call",
        ExprKind::Call(_) => "call",
        ExprKind::Int | ExprKind::Float(_) | ExprKind::String(_) | ExprKind::Null => "literal",
        ExprKind::Variable(_) => "variable-use",
        ExprKind::Function(_) => "function-use",
        ExprKind::Library(_) => "library-name",
        ExprKind::Field(..) => "field",
        ExprKind::Geometry(_) => "geometry",
        ExprKind::Cast { .. } => "cast",
        ExprKind::Unary(..)
        | ExprKind::Binary(..)
        | ExprKind::Assign(..)
        | ExprKind::Conditional(..)
        | ExprKind::Index(..) => "operator",
        _ => "expression",
    }
}

fn variable_tags(variable: &Variable) -> Tags {
    tags_if([
        (variable.space == AddressSpace::Global, "global"),
        (variable.space == AddressSpace::Local, "local"),
        (variable.space == AddressSpace::Constant, "constant"),
        (variable.specifiers.contains(Specifiers::EXTERN), "extern"),
        (variable.specifiers.contains(Specifiers::MANAGED), "managed"),
        (variable.storage == Storage::Parameter, "parameter"),
        (variable.is_modified, "modified"),
    ])
}

fn call_tags(call: &Call) -> Tags {
    let scope_name = |scope| if scope == Scope::SubGroup { "sub-group" } else { "group" };
    match call.intrinsic {
        Some(Intrinsic::Barrier { scope, .. }) => vec!["barrier", scope_name(scope)],
        Some(Intrinsic::Collective { scope, .. }) => vec!["collective", scope_name(scope)],
        Some(Intrinsic::Atomic(_)) => vec!["atomic"],
        _ => Vec::new(),
    }
}

fn quantity_name(quantity: Quantity) -> &'static str {
    match quantity {
        Quantity::LocalId => "local-id",
        Quantity::GlobalId => "global-id",
        Quantity::GroupId => "group-id",
        Quantity::GroupSize => "group-size",
        Quantity::GroupCount => "group-count",
        Quantity::GlobalSize => "global-size",
        Quantity::Lane => "lane",
        Quantity::SubGroupId => "sub-group-id",
        Quantity::SubGroupSize => "sub-group-size",
    }
}

fn unary_symbol(op: UnaryOp) -> &'static str {
    match op {
        UnaryOp::Plus => "+",
        UnaryOp::Negate => "-",
        UnaryOp::Not => "!",
        UnaryOp::BitNot => "~",
        UnaryOp::Deref => "*",
        UnaryOp::AddressOf => "&",
        UnaryOp::PreIncrement | UnaryOp::PostIncrement => "++",
        UnaryOp::PreDecrement | UnaryOp::PostDecrement => "--",
    }
}

fn binary_symbol(op: BinaryOp) -> &'static str {
    match op {
        BinaryOp::Add => "+",
        BinaryOp::Sub => "-",
        BinaryOp::Mul => "*",
        BinaryOp::Div => "/",
        BinaryOp::Rem => "%",
        BinaryOp::Shl => "<<",
        BinaryOp::Shr => ">>",
        BinaryOp::BitAnd => "&",
        BinaryOp::BitOr => "|",
        BinaryOp::BitXor => "^",
        BinaryOp::And => "&&",
        BinaryOp::Or => "||",
        BinaryOp::Eq => "==",
        BinaryOp::Ne => "!=",
        BinaryOp::Lt => "<",
        BinaryOp::Le => "<=",
        BinaryOp::Gt => ">",
        BinaryOp::Ge => ">=",
        BinaryOp::Comma => ",",
    }
}
