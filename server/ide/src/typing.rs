//! The type of the object before the cursor.

use crate::builtins::Library;
use crate::cursor::{before_arguments, before_group, is_name, qualifier, receiver};
use crate::hints::{fields, owner_name};
use crate::index::Index;
use gpulint_model::{Model, Span, Type, UnaryOp, typing};

/// How far back an object's expression is followed.
const MAX_CHAIN: usize = 64;

/// Types an expression from its tokens: half-typed code never reaches the model.
pub struct Typer<'a> {
    pub model: &'a Model,
    pub index: &'a Index<'a>,
    pub library: &'a Library,
    pub offset: u32,
}

impl Typer<'_> {
    /// The object of the `.` or `->` that the tokens end in.
    pub fn object(&self, tokens: &[&str]) -> Option<Type> {
        self.object_within(tokens, MAX_CHAIN)
    }

    fn object_within(&self, tokens: &[&str], steps: usize) -> Option<Type> {
        let object = receiver(tokens)?;
        let ty = self.operand(object, steps.checked_sub(1)?)?;
        let pointee = (tokens[object.len()] == "->").then(|| typing::of_unary(UnaryOp::Deref, &ty));
        Some(
            pointee
                .filter(|it| *it != Type::Unknown)
                .unwrap_or_else(|| ty.without_reference().clone()),
        )
    }

    fn operand(&self, tokens: &[&str], steps: usize) -> Option<Type> {
        let steps = steps.checked_sub(1)?;
        match tokens {
            [.., "]"] => {
                let container = self.operand(before_group(tokens)?, steps)?;
                Some(typing::of_element(&container))
            }
            [inside @ .., ")"] => {
                let before = before_group(tokens)?;
                match before_arguments(before) {
                    [rest @ .., name] if is_name(name) && *name != "return" => {
                        self.named(rest, name, steps)
                    }
                    _ if inside.get(before.len() + 1) == Some(&"*") => {
                        Some(typing::of_unary(UnaryOp::Deref, &self.operand(inside, steps)?))
                    }
                    _ => self.operand(inside, steps),
                }
            }
            [rest @ .., name] => self.named(rest, name, steps),
            [] => None,
        }
    }

    /// The type of a variable or a member, or a function's result.
    fn named(&self, before: &[&str], name: &str, steps: usize) -> Option<Type> {
        if receiver(before).is_some() {
            return self.member(&self.object_within(before, steps)?, name);
        }
        if name == "this" {
            let mut methods = self.model.functions.iter();
            let method = methods
                .rfind(|it| it.this.is_some() && crate::index::holds(it.span, self.offset))?;
            return Some(self.model[method.this?].ty.clone());
        }
        let qualifier = qualifier(before).pop();
        match self.index.look_up(name, qualifier, self.offset) {
            Some(id) => declared_type(self.model, self.index.declared[id].name_span).cloned(),
            None => {
                let qualifier = qualifier.map(|name| self.index.behind_alias(name));
                self.library.result_type(self.library.find(name, qualifier)?)
            }
        }
    }

    fn member(&self, object: &Type, name: &str) -> Option<Type> {
        match object {
            Type::Record(id) => {
                let field = fields(self.model, object).into_iter().find(|it| it.name == name);
                let mut methods = self.model.functions.iter();
                let method = methods.find(|it| it.record == Some(*id) && it.name == name);
                field.map(|it| it.ty.clone()).or(method.map(|it| it.result.clone()))
            }
            Type::Vector(..) => Some(typing::of_swizzle(object, name)),
            _ => self.library.result_type(self.library.member(owner_name(object)?, name)?),
        }
    }
}

/// The type of the variable or the field, or the result of the function, that is declared there.
pub fn declared_type(model: &Model, name: Span) -> Option<&Type> {
    let variables = model.variables.iter().map(|it| (it.name_span, &it.ty));
    let results = model.functions.iter().map(|it| (it.name_span, &it.result));
    let fields = model.records.iter().flat_map(|it| &it.fields).map(|it| (it.span, &it.ty));
    let mut all = variables.chain(results).chain(fields);
    all.find(|(span, ty)| *span == name && **ty != Type::Unknown).map(|(_, ty)| ty)
}
