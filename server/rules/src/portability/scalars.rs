//! Finds where device code uses a scalar type that not every device has.

use super::queries;
use crate::Context;
use crate::live::Body;
use crate::thresholds::RECORD_NESTING;
use gpulint_base::{Edit, Finding, Fix, Language, RuleInfo, Safety, feature};
use gpulint_library::{ClassTraits, Returns};
use gpulint_model::{Expr, ExprKind, FloatType, FunctionId, Model, RecordId, Span, Storage, Type};
use gpulint_model::{TypeRole, TypeUse, UnaryOp};

pub struct Scalar {
    pub name: &'static str,
    /// The type that a device without it still has.
    pub fallback: &'static str,
    /// Also the name of SYCL's aspect.
    pub feature: &'static str,
    pub extension: &'static str,
    matches: fn(&Type) -> bool,
}

pub const DOUBLE: Scalar = Scalar {
    name: "double",
    fallback: "float",
    feature: feature::FP64,
    extension: "cl_khr_fp64",
    matches: |ty| *ty == Type::DOUBLE,
};

pub const HALF: Scalar = Scalar {
    name: "half",
    fallback: "float",
    feature: feature::FP16,
    extension: "cl_khr_fp16",
    matches: |ty| *ty == Type::Float(FloatType::Half),
};

pub const LONG: Scalar = Scalar {
    name: "long",
    fallback: "int",
    feature: feature::INT64,
    extension: "cles_khr_int64",
    matches: |ty| ty.as_int().is_some_and(|int| int.bits == 64 && !int.is_pointer_sized),
};

/// One reason why a function, or the file outside its functions, needs the type.
pub struct Use<'a> {
    pub function: Option<FunctionId>,
    pub cause: Cause<'a>,
    /// The function's values of the type, which get no finding of their own.
    values: Vec<Span>,
}

pub enum Cause<'a> {
    /// Every place that names the type through the same definition. Never empty.
    Named(Vec<&'a TypeUse>),
    /// A value of the type that is declared elsewhere.
    Value(&'a Expr),
    /// A record that has such a field.
    Holder(&'a Expr, Span),
}

impl Use<'_> {
    pub fn span(&self) -> Span {
        self.cause.span()
    }

    /// The other places that a finding at this one stands for.
    fn repeats(&self) -> impl Iterator<Item = Span> {
        let named = if let Cause::Named(places) = &self.cause { &places[1..] } else { &[] };
        named.iter().map(|place| place.span).chain(self.values.iter().copied())
    }
}

impl Cause<'_> {
    fn span(&self) -> Span {
        match self {
            Cause::Named(places) => places[0].span,
            Cause::Value(expr) | Cause::Holder(expr, _) => expr.span,
        }
    }
}

impl Scalar {
    /// Whether a value of `ty` is one of these, or is made of them.
    pub fn is(&self, ty: &Type) -> bool {
        let wrapper = ty.as_library().filter(|_| ty.is_class(ClassTraits::NUMBERS));
        (self.matches)(wrapper.and_then(|it| it.type_argument(0)).unwrap_or(ty.scalar()))
    }

    /// The device code that is built, or in SYCL run, whether or not the device has the type.
    pub fn unguarded_code<'c, 'a>(&self, context: &'c Context<'a>) -> Vec<&'c Body<'a>> {
        queries::code_run_without(context, self.feature)
    }

    pub fn uses<'a>(&self, context: &Context<'a>, code: &[&Body<'a>]) -> Vec<Use<'a>> {
        let mut uses: Vec<_> = code.iter().flat_map(|body| self.uses_in(context, body)).collect();
        if context.is(Language::OpenCl) && context.audience.is_device {
            let explained: Vec<_> = uses.iter().flat_map(definitions).collect();
            let outside = context.model.type_uses.iter().filter(|usage| {
                usage.function.is_none()
                    && self.is_needed_by(context, usage)
                    && !explained.contains(&usage.span)
            });
            uses.extend(by_definition(outside).map(|cause| Use {
                function: None,
                cause,
                values: Vec::new(),
            }));
        }
        uses
    }

    fn uses_in<'a>(&self, context: &Context<'a>, body: &Body<'a>) -> Vec<Use<'a>> {
        let named = body.type_uses.iter().copied().filter(|it| self.is_needed_by(context, it));
        let mut causes: Vec<_> = by_definition(named).collect();
        let mut values = self.values(context, body);
        if causes.is_empty() {
            causes.extend(values.next());
        }
        let values: Vec<_> = values.map(|value| value.span()).collect();
        let usage = |cause| Use { function: Some(body.id), cause, values: values.clone() };
        causes.into_iter().map(usage).collect()
    }

    fn is_needed_by(&self, context: &Context, usage: &TypeUse) -> bool {
        use TypeRole::{Conversion, Parameter, Result, Variable};
        let is_value = !usage.is_indirect && self.is(&usage.ty);
        match context.model.language {
            // Every device can point at a `half`, for `vload_half`.
            Language::OpenCl if self.feature == feature::FP16 => {
                is_value && matches!(usage.role, Variable | Parameter | Result | Conversion)
            }
            Language::OpenCl => (self.matches)(usage.ty.innermost()),
            _ => {
                is_value
                    && matches!(usage.role, Variable | Parameter | Result)
                    && !declares_static(context.model, usage)
            }
        }
    }

    fn values<'a>(
        &self,
        context: &Context<'a>,
        body: &Body<'a>,
    ) -> impl Iterator<Item = Cause<'a>> {
        let model = context.model;
        let mut addressed = None;
        body.exprs.iter().filter_map(move |&expr| {
            if let ExprKind::Unary(UnaryOp::AddressOf, operand) = &expr.kind {
                addressed = Some(operand.span);
            }
            if context.is(Language::OpenCl) {
                let is_value = addressed != Some(expr.span) && self.is_opencl_value(expr);
                return is_value.then_some(Cause::Value(expr));
            }
            if addressed != Some(expr.span) && self.is_source(model, expr) {
                return Some(Cause::Value(expr));
            }
            let Type::Record(record) = expr.ty else { return None };
            let field = self.field_of(model, record, 0).filter(|_| !model.is_constant(expr))?;
            Some(Cause::Holder(expr, field))
        })
    }

    /// Whatever else has the type was declared with it, and is found there.
    fn is_opencl_value(&self, expr: &Expr) -> bool {
        self.is(&expr.ty)
            && match &expr.kind {
                ExprKind::Call(call) => {
                    call.builtin.is_some_and(|it| it.returns == Returns::Spelled)
                }
                ExprKind::Index(..) | ExprKind::Unary(UnaryOp::Deref, _) => {
                    self.feature == feature::FP16
                }
                _ => false,
            }
    }

    /// Whether the value has the type in its own right, and not because an operand has.
    pub fn is_source(&self, model: &Model, expr: &Expr) -> bool {
        let is_declared = match &expr.kind {
            ExprKind::Call(call) => call.arguments.iter().all(|argument| !self.is(&argument.ty)),
            ExprKind::Variable(_)
            | ExprKind::Index(..)
            | ExprKind::Field(..)
            | ExprKind::Cast { .. }
            | ExprKind::Construct { .. }
            | ExprKind::Unary(UnaryOp::Deref, _) => true,
            _ => false,
        };
        is_declared && self.is(&expr.ty) && !model.is_constant(expr)
    }

    fn field_of(&self, model: &Model, record: RecordId, depth: u32) -> Option<Span> {
        model[record].fields.iter().find_map(|field| match field.ty.without_arrays() {
            Type::Record(inner) if depth < RECORD_NESTING => {
                self.field_of(model, *inner, depth + 1)
            }
            Type::Reference(_) => None,
            ty => self.is(ty).then_some(field.span),
        })
    }

    /// One error for each use, on the targets that lack the type.
    pub fn report(&self, context: &Context, rule: &RuleInfo, findings: &mut Vec<Finding>) {
        // A device may have `half` and not the extension.
        let is_opencl_half = context.is(Language::OpenCl) && self.feature == feature::FP16;
        let targets =
            context.targets_lacking(if is_opencl_half { self.extension } else { self.feature });
        if targets.is_empty() {
            return;
        }
        let remedy = match context.model.language {
            _ if is_opencl_half => {
                "read and write `half` with `vload_half` and `vstore_half`".into()
            }
            Language::OpenCl => format!("choose the type under `#ifdef {}`", self.extension),
            _ => format!("submit the kernel only where `has(sycl::aspect::{})`", self.feature),
        };
        for usage in self.uses(context, &self.unguarded_code(context)) {
            // After the pragma such a device computes with `half`, and lacks only its functions.
            let state = || context.extension_state(self.extension, usage.span().start);
            let targets = match is_opencl_half && state().unwrap_or(context.is_fragment()) {
                true => context.targets_lacking(self.feature),
                false => targets.clone(),
            };
            if targets.is_empty() {
                continue;
            }
            let message = match self.explanation(context, &usage) {
                Some(subject) => format!("{subject}, which {{targets}} cannot compute with"),
                None => {
                    format!("{{targets}} cannot compute with `{}`", self.name_in(context, &usage))
                }
            };
            let finding = self
                .finding(context, rule, &usage, message)
                .with_help(format!("use `{}`, or {remedy}", self.fallback))
                .with_fix(self.fallback_fix(context, &usage));
            findings.push(finding.with_targets(targets));
        }
    }

    fn name_in(&self, context: &Context, usage: &Use) -> String {
        match &usage.cause {
            Cause::Named(places) => context.model.type_name(&places[0].ty),
            Cause::Value(expr) => context.model.type_name(&expr.ty),
            Cause::Holder(..) => self.name.into(),
        }
    }

    /// "`accum_t` is `double`", where the text does not say so itself.
    fn explanation(&self, context: &Context, usage: &Use) -> Option<String> {
        let name = self.name_in(context, usage);
        match &usage.cause {
            Cause::Named(places) => {
                let location = context.locate(places[0].span);
                let is_name = |text: &&str| text.chars().all(|c| c.is_alphanumeric() || c == '_');
                let alias = places[0].definitions.first().map(|(alias, _)| alias.as_str());
                let written = Some(location.text()).filter(is_name).or(alias)?;
                (written != name).then(|| format!("`{written}` is `{name}`"))
            }
            Cause::Value(expr) => Some(format!("`{}` is `{name}`", context.quote(expr.span))),
            Cause::Holder(expr, _) => {
                Some(format!("`{}` holds a `{name}`", context.model.type_name(&expr.ty)))
            }
        }
    }

    /// A finding at the use, which shows where the type comes from.
    pub fn finding(
        &self,
        context: &Context,
        rule: &RuleInfo,
        usage: &Use,
        message: String,
    ) -> Finding {
        let repeats = usage.repeats().map(|span| context.locate(span));
        let mut finding = context.finding(rule, usage.span(), message).with_repeats(repeats);
        for span in definitions(usage) {
            finding = finding.with_related(context.locate(span), "defined here");
        }
        let declaration = match usage.cause {
            Cause::Named(_) => None,
            Cause::Value(expr) => declaration_of(context.model, expr),
            Cause::Holder(_, field) => Some(field),
        };
        if let Some(span) = declaration {
            finding = finding.with_related(context.locate(span), "declared here");
        }
        match usage.function {
            Some(function) => context.with_origin(finding, function),
            None => finding,
        }
    }

    fn fallback_fix(&self, context: &Context, usage: &Use) -> Option<Fix> {
        let Cause::Named(places) = &usage.cause else { return None };
        let mut edits = Vec::new();
        for place in places {
            let root = place.definitions.last().map_or(place.span, |&(_, span)| span);
            let location = context.source.spelling(root)?;
            let written = location.text();
            // `ulong4` and `unsigned long` change with the word in them; `long long` does not.
            if written.matches(self.name).count() != 1 || written.contains(self.fallback) {
                return None;
            }
            let text = written.replace("sycl::half", "half").replace(self.name, self.fallback);
            let edit = Edit::new(location.clone(), &text);
            if !edits.contains(&edit) {
                edits.push(edit);
            }
        }
        let title = format!("Change `{}` to `{}`", self.name, self.fallback);
        Some(Fix { title, safety: Safety::Unsafe, edits })
    }
}

fn definitions<'a>(usage: &Use<'a>) -> impl Iterator<Item = Span> + use<'a> {
    let definitions = match &usage.cause {
        Cause::Named(places) => &places[0].definitions[..],
        _ => &[],
    };
    definitions.iter().map(|&(_, span)| span)
}

fn by_definition<'a>(uses: impl Iterator<Item = &'a TypeUse>) -> impl Iterator<Item = Cause<'a>> {
    let mut uses: Vec<_> = uses.collect();
    let root = |usage: &TypeUse| usage.definitions.last().map(|&(_, span)| span);
    uses.sort_by_key(|usage| (root(usage), usage.span));
    let groups = uses.chunk_by(|left, right| root(left) == root(right));
    groups.map(|group| Cause::Named(group.to_vec())).collect::<Vec<_>>().into_iter()
}

fn declares_static(model: &Model, usage: &TypeUse) -> bool {
    let mut statics = model.variables.iter().filter(|it| it.storage == Storage::Static);
    usage.role == TypeRole::Variable && statics.any(|variable| variable.type_span == usage.span)
}

/// The variable or the field that a value is read from.
fn declaration_of(model: &Model, expr: &Expr) -> Option<Span> {
    match &expr.kind {
        ExprKind::Variable(id) => Some(model[*id].name_span),
        ExprKind::Index(object, _) | ExprKind::Unary(_, object) => declaration_of(model, object),
        ExprKind::Field(object, name) => match object.ty {
            Type::Record(record) => {
                model[record].fields.iter().find(|field| field.name == *name).map(|it| it.span)
            }
            _ => declaration_of(model, object),
        },
        _ => None,
    }
}
