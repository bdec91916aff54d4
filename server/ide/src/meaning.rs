//! What a name in the user's text stands for.

use crate::cursor::Cursor;
use crate::hints::Hints;
use crate::index::{Focus, Index, Use};
use gpulint_analysis::{Analysis, Pass};
use gpulint_base::Location;
use gpulint_syntax::Span;
use gpulint_syntax::preprocess::Macro;
use std::sync::Arc;

/// Each place where one pass declares or uses a name.
pub struct Mentions<'a> {
    pub pass: &'a Pass,
    pub index: Index<'a>,
    pub hints: Hints,
    pub list: Vec<Mention<'a>>,
}

pub struct Mention<'a> {
    pub span: Span,
    /// Where its token is written, which may be in a macro's definition.
    pub location: Location,
    /// The declaration that it is, or means.
    pub target: Option<usize>,
    /// `None` where it is a declaration.
    pub used: Option<Use<'a>>,
}

impl<'a> Mentions<'a> {
    /// With an offset, only the function there is searched.
    pub fn new(pass: &'a Pass, name: &'a str, offset: Option<u32>) -> Self {
        let index = Index::new(&pass.tree, Focus { name: Some(name), offset });
        let hints = Hints::new(&pass.model, &pass.source.text, name);
        let mention =
            |span, target, used| Mention { span, location: written(pass, span), target, used };
        let declarations = index.named(name).filter(|(_, it)| it.name_span != Span::default());
        let declarations = declarations.map(|(id, it)| mention(it.name_span, Some(id), None));
        let uses =
            index.uses.iter().map(|it| mention(it.span, index.resolve(it, &hints), Some(*it)));
        let list = declarations.chain(uses).collect();
        Self { pass, index, hints, list }
    }

    /// The mentions in each pass that reads the word, with the one that is the word.
    pub fn of_word(cursor: &Cursor<'a>, word: &'a Location) -> impl Iterator<Item = (Self, usize)> {
        cursor.analysis.passes.iter().filter_map(|pass| {
            let offset = pass.source.output_offset(&word.file, word.range.start);
            let mentions = Self::new(pass, word.text(), offset);
            let at = mentions.list.iter().position(|mention| mention.location == *word)?;
            Some((mentions, at))
        })
    }
}

/// The name's own token where it has one, and else the use of the macro that made it.
pub fn written(pass: &Pass, span: Span) -> Location {
    pass.source.spelling(span).unwrap_or_else(|| pass.source.locate(span))
}

/// The definitions of a macro that a word may mean, the likeliest first.
pub fn macros_meant<'a>(analysis: &'a Analysis, word: &Location) -> Vec<&'a Arc<Macro>> {
    let mut found: Vec<&Arc<Macro>> = Vec::new();
    for source in analysis.passes.iter().map(|pass| &pass.source) {
        let defined = source.definitions.iter().filter(|it| it.name == word.text());
        let all: Vec<_> = source.predefined.get(word.text()).into_iter().chain(defined).collect();
        let is_later = |it: &Macro| {
            it.location()
                .is_some_and(|at| at.file == word.file && at.range.start > word.range.start)
        };
        let meant = all.iter().rfind(|it| !is_later(it)).or(all.first());
        // A name that stays in the output was not expanded.
        let start = source.output_offset(&word.file, word.range.start);
        let is_kept = start.is_some_and(|at| source.text[at as usize..].starts_with(word.text()));
        if let Some(meant) = meant.filter(|_| !is_kept)
            && !found
                .iter()
                .any(|it| (it.location(), it.body()) == (meant.location(), meant.body()))
        {
            found.push(meant);
        }
    }
    found
}
