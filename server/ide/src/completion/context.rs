//! What is in scope at the cursor, also in a function that is not closed yet.

use crate::builtins::Library;
use crate::cursor::{Cursor, files_of};
use crate::index::{Focus, Index, holds};
use crate::spelling::Speller;
use crate::typing::Typer;
use gpulint_analysis::{Analysis, Analyzer, Pass};
use gpulint_base::{MemorySources, SourceFile, Unit};
use gpulint_syntax::ast::{Declaration, Item};
use gpulint_syntax::preprocess::token_ranges;

pub struct Context<'a> {
    pub pass: &'a Pass,
    pub index: Index<'a>,
    pub library: &'static Library,
    /// The cursor in the preprocessed text.
    pub offset: u32,
}

impl<'a> Context<'a> {
    pub fn with<T>(cursor: &Cursor, read: impl FnOnce(&Context) -> T) -> T {
        let context = Context::new(cursor.analysis, cursor.file, cursor.offset);
        let is_damaged = is_in_damage(&context.pass.tree.items, context.offset);
        match is_damaged.then(|| closed_at(cursor)).flatten() {
            Some((analysis, offset)) => read(&Context::new(&analysis, &analysis.unit.file, offset)),
            None => read(&context),
        }
    }

    fn new(analysis: &'a Analysis, file: &SourceFile, offset: usize) -> Self {
        let is_active = |pass: &&Pass| {
            let mut skipped = pass.source.skipped.iter().map(|it| &it.location);
            !skipped
                .any(|it| *it.file == *file && (it.range.start..=it.range.end).contains(&offset))
        };
        let pass = analysis.passes.iter().find(is_active).unwrap_or(&analysis.passes[0]);
        let offset = pass.source.output_offset_near(file, offset).unwrap_or(0);
        let index = Index::new(&pass.tree, Focus { name: None, offset: Some(offset) });
        Self { pass, index, library: Library::of(analysis.unit.language), offset }
    }

    pub fn speller(&self) -> Speller<'a> {
        Speller { text: &self.pass.source.text, language: self.pass.model.language }
    }

    pub fn typer(&self) -> Typer<'_> {
        Typer {
            model: &self.pass.model,
            index: &self.index,
            library: self.library,
            offset: self.offset,
        }
    }
}

fn is_in_damage(items: &[Item], at: u32) -> bool {
    items.iter().any(|item| match item {
        Item::Namespace { items, .. } => is_in_damage(items, at),
        Item::Declarations { offset, declarations } => declarations.iter().any(
            |it| matches!(it, Declaration::Damaged { span, .. } if holds(span.shifted(*offset), at)),
        ),
    })
}

/// Analyses the file as if it ended at the cursor's statement with all its brackets closed, and
/// gives the place of that statement.
fn closed_at(cursor: &Cursor) -> Option<(Analysis, usize)> {
    let unit = &cursor.analysis.unit;
    let text = Some(&cursor.file.text()[..cursor.offset]).filter(|_| unit.file == *cursor.file)?;
    let mut open = Vec::new();
    let (mut end, mut closers) = (0, String::new());
    for range in token_ranges(text) {
        match &text[range.clone()] {
            "(" => open.push(");"),
            "{" => open.push("}"),
            ")" | "}" => drop(open.pop()),
            _ => {}
        }
        if matches!(&text[range.clone()], "{" | "}" | ";") && open.last() != Some(&");") {
            end = range.end;
            closers = open.iter().rev().take(gpulint_syntax::parse::MAX_NESTING).copied().collect();
        }
    }
    let mut sources = MemorySources::default();
    for file in files_of(cursor.analysis) {
        sources.add(file.path(), file.text());
    }
    let file = sources.add(unit.file.path(), format!("{} ;{closers};", &text[..end]));
    let targets = &cursor.analysis.passes[0].audience.targets;
    let analysis = Analyzer::default().analyse(&Unit { file, ..unit.clone() }, targets, &sources);
    Some((analysis.ok()?, end + 1))
}
