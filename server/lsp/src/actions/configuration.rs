//! Actions that edit `gpulint.toml`, and create it where there is none.

use crate::addresses::path_of;
use crate::session::View;
use gpulint_base::{Define, Edit, Finding, Location, ReadError, SourceFile};
use gpulint_compilers::rules::MACROS_UNDEFINED;
use gpulint_project::config::{FILE_NAME, edit};
use std::path::PathBuf;
use std::sync::Arc;
use tower_lsp::lsp_types::{
    CodeAction, Command, CreateFile, CreateFileOptions, DocumentChangeOperation, DocumentChanges,
    ResourceOp, WorkspaceEdit,
};

pub fn turn_off(view: &View, rule: &str) -> Option<CodeAction> {
    action(view, format!("Turn `{rule}` off in {FILE_NAME}"), |text| edit::ignore_rule(text, rule))
}

/// Defines the macros that a finding says are missing, as a bare `-D` would.
pub fn define_macros(view: &View, finding: &Finding) -> Option<CodeAction> {
    let names = (finding.rule == MACROS_UNDEFINED.name).then_some(&finding.names)?;
    let defines: Vec<_> = names.iter().map(|name| Define::parse(name)).collect();
    let title = format!("Define `{}` as 1 in {FILE_NAME}", names.join("`, `"));
    action(view, title, |text| edit::add_defines(text, &defines))
}

fn action(
    view: &View,
    title: String,
    change: impl FnOnce(&str) -> Result<String, edit::EditError>,
) -> Option<CodeAction> {
    let workspace = &view.workspace;
    let path = view.checked.settings.path.clone().or_else(|| place_for_new_file(view))?;
    let (file, is_new) = match workspace.engine.sources().read(&path) {
        Ok(file) => (file, false),
        Err(ReadError::NotFound) => (SourceFile::new(&path, ""), true),
        Err(_) => return None,
    };
    let edits = [difference(&file, &change(file.text()).ok()?)];
    let uri = workspace.addresses.uri(&path)?;
    let edit = if is_new && workspace.client_support.creates_files {
        let options = Some(CreateFileOptions { overwrite: None, ignore_if_exists: Some(true) });
        let create =
            ResourceOp::Create(CreateFile { uri: uri.clone(), options, annotation_id: None });
        let fill = workspace.addresses.document_edits(&edits)?.pop()?;
        let steps = vec![DocumentChangeOperation::Op(create), DocumentChangeOperation::Edit(fill)];
        WorkspaceEdit {
            document_changes: Some(DocumentChanges::Operations(steps)),
            ..Default::default()
        }
    } else {
        workspace.addresses.workspace_edit(&edits)?
    };
    // An editor leaves the file unsaved, often in a buffer that the user never sees.
    let save = |command| Command::new("Save".into(), command, Some(vec![uri.as_str().into()]));
    let command = workspace.client_support.extensions.save_command.clone().map(save);
    Some(CodeAction { title, edit: Some(edit), command, ..Default::default() })
}

/// In the innermost workspace folder that holds the document, or else beside the document.
fn place_for_new_file(view: &View) -> Option<PathBuf> {
    let path = path_of(&view.workspace.addresses.uri(view.checked.file.path())?)?;
    let roots = &view.workspace.engine.options().roots;
    let root = path.ancestors().find(|folder| roots.iter().any(|root| root == folder));
    Some(root.or(path.parent())?.join(FILE_NAME))
}

/// One edit that leaves the lines before and after the change as they are.
fn difference(old: &Arc<SourceFile>, new: &str) -> Edit {
    fn shared<'a>(a: impl Iterator<Item = &'a str>, b: impl Iterator<Item = &'a str>) -> usize {
        a.zip(b).take_while(|(a, b)| a == b).map(|(line, _)| line.len()).sum()
    }
    let lines = |text| str::split_inclusive(text, '\n');
    let start = shared(lines(old.text()), lines(new));
    let end = shared(lines(&old.text()[start..]).rev(), lines(&new[start..]).rev());
    Edit::new(Location::new(old, start..old.text().len() - end), &new[start..new.len() - end])
}
