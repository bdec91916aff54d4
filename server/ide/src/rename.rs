//! Renaming in OpenCL C. It is refused wherever a mention could be missed or change its meaning.

use crate::SymbolKind;
use crate::builtins::Library;
use crate::cursor::{Cursor, is_name, tokens_named};
use crate::index::Role;
use crate::meaning::{Mention, Mentions};
use crate::navigation::{References, in_order};
use gpulint_analysis::Analysis;
use gpulint_base::{Edit, Language, Location, SourceFile};
use std::sync::Arc;

#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error("gpulint renames only in OpenCL C: use clangd for C++")]
    OtherLanguage,
    #[error("there is no name here that the project declares")]
    NothingToRename,
    #[error("`{0}` is not an identifier")]
    NotAName(String),
    #[error("`{0}` is a keyword, a built-in or a predefined macro")]
    Reserved(String),
    #[error("the new name is already in use at {0:?}")]
    Taken(Location),
    #[error("a macro pastes the name together at {0:?}")]
    Pasted(Location),
    #[error("the name at {0:?} also means something else where that macro or header is used")]
    Shared(Location),
    #[error("it is not known what the name at {0:?} means: that code is inactive or did not parse")]
    Unread(Location),
    #[error("the build may define this macro, since it is tested at {0:?}")]
    SetByBuild(Location),
    #[error("it is not known whether the string at {0:?} names this kernel, and nothing else")]
    UnclearString(Location),
    #[error("a prototype may also stand for the definition at {0:?}")]
    RivalDefinition(Location),
    #[error("the name is used at {0:?} with no declaration, and may mean this")]
    Undeclared(Location),
}

/// The name that a rename here would change.
pub fn prepare_rename(
    analyses: &[Arc<Analysis>],
    file: &Arc<SourceFile>,
    offset: usize,
) -> Result<Location, Refusal> {
    let (_, word, _) = subject(analyses, file, offset)?;
    Ok(word.in_host_file())
}

pub fn rename(
    analyses: &[Arc<Analysis>],
    file: &Arc<SourceFile>,
    offset: usize,
    new_name: &str,
) -> Result<Vec<Edit>, Refusal> {
    let (analysis, word, found) = subject(analyses, file, offset)?;
    if new_name != word.text() {
        check_new_name(analysis, &found, new_name)?;
    }
    let places = in_order(found.places.into_iter().chain(found.strings));
    match places.iter().find(|place| place.text() != word.text()) {
        Some(place) => Err(Refusal::Pasted(place.clone())),
        None => Ok(places
            .into_iter()
            .map(|location| Edit { location, text: new_name.into() })
            .collect()),
    }
}

fn subject<'a>(
    analyses: &'a [Arc<Analysis>],
    file: &'a Arc<SourceFile>,
    offset: usize,
) -> Result<(&'a Analysis, Location, References), Refusal> {
    let cursor = Cursor::new(analyses, file, offset).ok_or(Refusal::NothingToRename)?;
    if cursor.analysis.unit.language != Language::OpenCl {
        return Err(Refusal::OtherLanguage);
    }
    let found = References::at(analyses, &cursor).filter(|it| !it.declarations.is_empty());
    let (word, found) = cursor.token().zip(found).ok_or(Refusal::NothingToRename)?;
    let first = |places: Vec<Location>, refusal: fn(Location) -> Refusal| {
        in_order(places).into_iter().next().map_or(Ok(()), |place| Err(refusal(place)))
    };
    let pasted = found.places.iter().filter(|place| place.text() != word.text());
    first(pasted.cloned().collect(), Refusal::Pasted)?;
    first(found.places.intersection(&found.others).cloned().collect(), Refusal::Shared)?;
    let mut unread = in_reach(&found, word.text());
    unread.retain(|place| !found.places.contains(place) && !found.others.contains(place));
    unread.retain(|place| !is_macro_parameter(cursor.analysis, place));
    first(unread, Refusal::Unread)?;
    first(found.unclear_strings.clone(), Refusal::UnclearString)?;
    let rivals = found.rival_definitions.iter().filter(|place| !found.places.contains(place));
    first(rivals.cloned().collect(), Refusal::RivalDefinition)?;
    first(undeclared_uses(analyses, &found, word.text()), Refusal::Undeclared)?;
    if found.kind == Some(SymbolKind::Macro) {
        let conditionals = cursor.analysis.passes.iter().flat_map(|pass| &pass.source.conditionals);
        let is_probe = |place: &Location| {
            let line = place.file.line_text(place.start().line);
            line.contains("def")
                && gpulint_syntax::preprocess::tokens(place.text()).any(|it| it == word.text())
        };
        let tests = conditionals.map(|it| it.location.clone()).filter(is_probe);
        first(tests.collect(), Refusal::SetByBuild)?;
    }
    Ok((cursor.analysis, word, found))
}

/// A host program may put the subject's file in front of another.
fn undeclared_uses(analyses: &[Arc<Analysis>], found: &References, name: &str) -> Vec<Location> {
    let others = analyses.iter().filter(|it| {
        found.scope.is_none()
            && it.unit.language == Language::OpenCl
            && !found.files.contains(&it.unit.file)
    });
    let passes = others.flat_map(|analysis| &analysis.passes);
    let passes = passes.filter(|pass| pass.source.predefined.get(name).is_none());
    let mentions = passes.flat_map(|pass| Mentions::new(pass, name, None).list);
    let is_field = found.kind == Some(SymbolKind::Field);
    let is_alike = |it: &Mention| it.used.is_some_and(|it| (it.role == Role::Member) == is_field);
    mentions.filter(|it| it.target.is_none() && is_alike(it)).map(|it| it.location).collect()
}

/// The tokens of a name in the text where the subject can be seen.
fn in_reach(found: &References, name: &str) -> Vec<Location> {
    let Some(scope) = &found.scope else {
        return found.files.iter().flat_map(|file| tokens_named(file, name)).collect();
    };
    let mut tokens = tokens_named(&scope.file, name);
    tokens.retain(|token| scope.range.contains(&token.range.start));
    tokens
}

fn is_macro_parameter(analysis: &Analysis, place: &Location) -> bool {
    analysis.passes.iter().flat_map(|pass| &pass.source.definitions).any(|definition| {
        let extent = definition.location().zip(definition.body_location());
        definition.parameters.iter().flatten().any(|name| name == place.text())
            && extent.is_some_and(|(name, body)| {
                name.file == place.file
                    && (name.range.end..body.range.end).contains(&place.range.start)
            })
    })
}

fn check_new_name(analysis: &Analysis, found: &References, name: &str) -> Result<(), Refusal> {
    if !is_name(name) || !name.is_ascii() {
        return Err(Refusal::NotAName(name.into()));
    }
    let is_predefined = analysis.passes.iter().any(|it| it.source.predefined.get(name).is_some());
    if is_predefined || Library::of(Language::OpenCl).find(name, None).is_some() {
        return Err(Refusal::Reserved(name.into()));
    }
    let mut taken = in_reach(found, name);
    for pass in &analysis.passes {
        let macros = pass.source.definitions.iter().filter(|it| it.name == name);
        taken.extend(macros.filter_map(|it| it.location()));
        // Before the subject in its block, or brought into its scope by a macro.
        if let Some(scope) = &found.scope {
            let mentions = Mentions::new(pass, name, None);
            let clashes = mentions.list.into_iter().filter(|mention| {
                let own_scope = mention.target.and_then(|id| mentions.index.declared[id].scope);
                let reach = pass.source.locate(own_scope.unwrap_or(mention.span));
                reach.file == scope.file
                    && reach.range.start < scope.range.end
                    && scope.range.start < reach.range.end
            });
            taken.extend(clashes.map(|mention| mention.location));
        }
    }
    in_order(taken).into_iter().next().map_or(Ok(()), |place| Err(Refusal::Taken(place)))
}
