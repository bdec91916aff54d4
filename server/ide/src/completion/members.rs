//! What can follow `.`, `->` and `::`.

use super::{Completion, Context};
use crate::SymbolKind;
use crate::cursor::is_name;
use crate::hints::{fields, owner_name, records};
use gpulint_base::Language;
use gpulint_model::Type;

pub fn of_object(context: &Context, before: &[&str], typed: &str) -> Vec<Completion> {
    let Some(ty) = context.typer().object(before) else { return Vec::new() };
    let model = &context.pass.model;
    let mut items = match (&ty, model.language) {
        (Type::Vector(_, lanes), Language::OpenCl) => return swizzles(*lanes, typed),
        (Type::Vector(element, lanes), Language::Cuda) => {
            let component =
                |name| Completion::new(name, SymbolKind::Field, model.type_name(element));
            return "xyzw".chars().take(usize::from(*lanes)).map(component).collect();
        }
        _ => Vec::new(),
    };
    let builtins = owner_name(&ty).into_iter().flat_map(|owner| context.library.members(owner));
    items.extend(builtins.map(Completion::of_builtin));
    items.extend(
        fields(model, &ty).into_iter().filter(|it| is_name(&it.name)).map(|field| {
            Completion::new(&*field.name, SymbolKind::Field, model.type_name(&field.ty))
        }),
    );
    let records = records(model, &ty);
    let methods = context.index.declared.iter().filter(|it| {
        it.kind == SymbolKind::Method
            && is_name(it.name)
            && context.index.is_member_of(it, &records)
            && records.iter().all(|record| record.name != it.name)
    });
    items.extend(methods.map(|method| Completion::of_declared(method, context)));
    items
}

/// The components of an OpenCL vector, and each way to add one to the swizzle that is typed.
fn swizzles(lanes: u8, typed: &str) -> Vec<Completion> {
    let lanes = usize::from(lanes);
    let letters = if lanes <= 4 { &"xyzw"[..lanes] } else { "" };
    let digits = &"0123456789abcdef"[..lanes.min(16)];
    let mut names: Vec<String> = letters.chars().map(String::from).collect();
    names.extend((2..=letters.len()).map(|count| letters[..count].into()));
    names.extend(["lo", "hi", "even", "odd"].map(String::from));
    names.extend(digits.chars().map(|digit| format!("s{digit}")));
    let (alphabet, chosen) =
        typed.strip_prefix('s').map_or((letters, typed), |rest| (digits, rest));
    if !chosen.is_empty() && chosen.chars().all(|c| alphabet.contains(c)) {
        names.push(typed.into());
        let has_room = chosen.len() < if alphabet == letters { 4 } else { 16 };
        names.extend(alphabet.chars().filter(|_| has_room).map(|next| format!("{typed}{next}")));
    }
    names.into_iter().map(|name| Completion::new(name, SymbolKind::Field, "swizzle")).collect()
}

pub fn of_scope(context: &Context, owner: &str) -> Vec<Completion> {
    let index = &context.index;
    let owner = index.behind_alias(owner);
    let own = index.declared.iter().filter(|it| {
        it.scope.is_none()
            && is_name(it.name)
            && it.parent.is_some_and(|id| index.declared[id].name == owner)
    });
    let builtins = context.library.in_scope(owner).map(Completion::of_builtin);
    own.map(|it| Completion::of_declared(it, context)).chain(builtins).collect()
}
