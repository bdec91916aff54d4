//! Definitions, references and renaming, which may reach files that are not open.

use super::search;
use crate::session::View;
use gpulint_analysis::Analysis;
use gpulint_base::{Language, Location};
use gpulint_ide::{self as ide, SymbolKind};
use std::path::PathBuf;
use std::sync::Arc;
use tower_lsp::jsonrpc::{Error, ErrorCode, Result};
use tower_lsp::lsp_types::{self as lsp, Position, Range, WorkspaceEdit};

/// How many other files are analysed for one request, as all their models are held at once.
const MAX_OTHER_FILES: usize = 100;
/// The protocol's code for a request that was understood and cannot be granted.
const REQUEST_FAILED: i64 = -32803;

/// The other files that may bear on the name at an offset.
fn other_files(view: &View, offset: usize) -> Vec<PathBuf> {
    let name = ide::name_beyond_file(&view.analyses, &view.checked.file, offset);
    name.map_or(Vec::new(), |name| search::files_mentioning(view, &name))
}

fn analyses_with(view: &View, others: &[PathBuf]) -> Vec<Arc<Analysis>> {
    let others = others.iter().take(MAX_OTHER_FILES);
    let others = others.flat_map(|path| search::analyses_of(&view.workspace, path));
    view.analyses.iter().cloned().chain(others).collect()
}

/// Leaves out the host programs that create a kernel of the name from another source. Returns one
/// that builds both sources.
fn drop_other_hosts(
    view: &View,
    offset: usize,
    analyses: &mut Vec<Arc<Analysis>>,
) -> Option<PathBuf> {
    let (engine, file) = (&view.workspace.engine, &view.checked.file);
    let own = ide::definition(analyses, file, offset);
    let name = own.first()?.text();
    let mut unclear = None;
    analyses.retain(|host| {
        if host.unit.language != Language::OpenClHost || host.unit.file == *file {
            return true;
        }
        let programs = engine.project().program_sources(&host.unit.file, engine.sources()).units;
        let texts: Vec<_> = programs.into_iter().map(|unit| unit.file).collect();
        let kernels = ide::workspace_symbols(&texts, name).into_iter();
        let kernels = kernels.filter(|it| it.kind == SymbolKind::Kernel && it.name == name);
        let (ours, others): (Vec<_>, Vec<_>) =
            kernels.partition(|it| own.contains(&it.name_location));
        if !ours.is_empty() && !others.is_empty() {
            unclear = Some(host.unit.file.path().to_owned());
        }
        !ours.is_empty() || others.is_empty()
    });
    unclear
}

fn locations(view: &View, found: &[Location]) -> Option<Vec<lsp::Location>> {
    let located = found.iter().filter_map(|it| view.workspace.addresses.location(it));
    Some(located.collect()).filter(|all: &Vec<_>| !all.is_empty())
}

/// The document's analyses, and those of as many other files as it takes to reach the definition
/// of the name at an offset.
fn analyses_defining(view: &View, offset: usize) -> Vec<Arc<Analysis>> {
    let is_enough = |analyses: &[Arc<Analysis>]| {
        let found = ide::definition(analyses, &view.checked.file, offset);
        found.iter().any(|place| !is_prototype(view, place))
    };
    if !is_enough(&view.analyses) {
        for path in other_files(view, offset).into_iter().take(MAX_OTHER_FILES) {
            let analyses = analyses_with(view, &[path]);
            if is_enough(&analyses) {
                return analyses;
            }
        }
    }
    view.analyses.clone()
}

fn is_prototype(view: &View, name: &Location) -> bool {
    view.analyses.iter().flat_map(|analysis| &analysis.passes).any(|pass| {
        let bodiless = pass.model.functions.iter().filter(|function| function.body.is_none());
        let mut named = bodiless.filter(|function| function.name == name.text());
        named.any(|function| pass.source.locate(function.name_span) == *name)
    })
}

pub fn definition(view: &View, position: Position) -> Option<Vec<lsp::Location>> {
    let (file, offset) = (&view.checked.file, view.offset(position));
    locations(view, &ide::definition(&analyses_defining(view, offset), file, offset))
}

pub fn references(
    view: &View,
    position: Position,
    with_declarations: bool,
) -> Option<Vec<lsp::Location>> {
    let (file, offset) = (&view.checked.file, view.offset(position));
    let mut analyses = analyses_with(view, &other_files(view, offset));
    drop_other_hosts(view, offset, &mut analyses);
    locations(view, &ide::references(&analyses, file, offset, with_declarations))
}

fn refusal(cause: impl ToString) -> Error {
    let message = cause.to_string().into();
    Error { code: ErrorCode::ServerError(REQUEST_FAILED), message, data: None }
}

/// `None` leaves other languages to another server, which a refusal would not.
fn renames_here(view: &View) -> Option<()> {
    let is_script = !gpulint_project::is_candidate(view.checked.file.path())
        && gpulint_project::may_have_units(view.checked.file.path());
    (!is_script && view.analyses.iter().any(|it| it.unit.language == Language::OpenCl))
        .then_some(())
}

pub fn prepare_rename(view: &View, position: Position) -> Option<Result<Range>> {
    renames_here(view)?;
    let name = ide::prepare_rename(&view.analyses, &view.checked.file, view.offset(position));
    Some(name.map(|name| view.workspace.addresses.range(&name)).map_err(refusal))
}

pub fn rename(view: &View, position: Position, name: &str) -> Option<Result<WorkspaceEdit>> {
    renames_here(view)?;
    let (file, offset) = (&view.checked.file, view.offset(position));
    let others = other_files(view, offset);
    if others.len() > MAX_OTHER_FILES {
        return Some(Err(refusal(format!(
            "the name is in more than {MAX_OTHER_FILES} other files"
        ))));
    }
    let mut analyses = analyses_with(view, &others);
    if let Some(host) = drop_other_hosts(view, offset, &mut analyses) {
        return Some(Err(refusal(format!(
            "{} also builds another kernel of this name",
            host.display()
        ))));
    }
    let edits = ide::rename(&analyses, file, offset, name).map_err(refusal).and_then(|edits| {
        match view.workspace.engine.foreign_file(file.path(), &edits) {
            Some(path) => Err(refusal(format!("{} is outside the project", path.display()))),
            None => Ok(edits),
        }
    });
    edits.map(|edits| view.workspace.addresses.workspace_edit(&edits)).transpose()
}
