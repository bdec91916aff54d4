//! What the model knows of a name's uses, and of a type's members.

use gpulint_model::{Callee, Expr, ExprKind, Field, Model, Record, Span, Type};
use rustc_hash::FxHashMap;

pub enum Hint {
    /// The span holds the name of the member or the overload that is meant.
    Declared(Span),
    /// A library's function or method, qualified.
    Library(String),
    /// A component of a vector or of a library's type.
    Component(Type),
}

/// What types decide about the uses of one name, by where each use ends.
#[derive(Default)]
pub struct Hints(FxHashMap<u32, Hint>);

impl Hints {
    pub fn new(model: &Model, text: &str, name: &str) -> Self {
        let mut hints = FxHashMap::default();
        for (id, _) in model.functions() {
            model.each_expr(id, |expr| {
                if let Some((span, hint)) = hint(model, expr, name) {
                    // The span may take in a qualifier, an object, or closing parentheses.
                    let written = text.get(span.range()).unwrap_or_default();
                    let at = if matches!(expr.kind, ExprKind::Field(..)) {
                        written.rfind(name)
                    } else {
                        written
                            .split('<')
                            .next()
                            .and_then(|it| it.rfind(name))
                            .or(written.rfind(name))
                    };
                    hints.extend(at.map(|at| (span.start + (at + name.len()) as u32, hint)));
                }
            });
        }
        Self(hints)
    }

    pub fn at(&self, name: Span) -> Option<&Hint> {
        self.0.get(&name.end)
    }
}

fn hint(model: &Model, expr: &Expr, name: &str) -> Option<(Span, Hint)> {
    let call = match &expr.kind {
        ExprKind::Field(object, member) if member == name => {
            let hint = match fields(model, &object.ty).into_iter().find(|it| it.name == name) {
                Some(field) => Hint::Declared(field.span),
                None if matches!(object.ty, Type::Unknown | Type::Record(_)) => return None,
                None => Hint::Component(expr.ty.clone()),
            };
            return Some((expr.span, hint));
        }
        ExprKind::Call(call) | ExprKind::Launch { call, .. } => call,
        _ => return None,
    };
    let hint = match &call.callee {
        Callee::Function(id) if model[*id].name == name => Hint::Declared(model[*id].name_span),
        Callee::Library(qualified) if qualified.ends_with(name) => {
            Hint::Library(qualified.to_string())
        }
        Callee::Method(method) if method == name => {
            Hint::Library(format!("{}::{method}", owner_name(&call.object.as_ref()?.ty)?))
        }
        _ => return None,
    };
    Some((call.name_span, hint))
}

/// The name under which the built-ins list a type's members.
pub fn owner_name(ty: &Type) -> Option<&str> {
    match ty.without_reference() {
        Type::Vector(..) => Some("sycl::vec"),
        other => other.library_name(),
    }
}

/// A record and its bases.
pub fn records<'m>(model: &'m Model, ty: &'m Type) -> Vec<&'m Record> {
    let mut found: Vec<&Record> = Vec::new();
    let mut pending = vec![ty.without_reference()];
    while let Some(ty) = pending.pop() {
        if let Type::Record(id) = ty
            && !found.iter().any(|known| std::ptr::eq(*known, &model[*id]))
        {
            found.push(&model[*id]);
            pending.extend(&model[*id].bases);
        }
    }
    found
}

pub fn fields<'m>(model: &'m Model, ty: &'m Type) -> Vec<&'m Field> {
    records(model, ty).into_iter().flat_map(|record| &record.fields).collect()
}
