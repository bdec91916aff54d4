//! Dims the code that no build sees.

use crate::session::View;
use gpulint_ide::inactive_ranges;
use tower_lsp::lsp_types::{SemanticToken, SemanticTokens};

/// Each inactive line as a comment, which is how editors can be made to dim it.
pub fn dimming_tokens(view: &View) -> Option<SemanticTokens> {
    let (file, workspace) = (&view.checked.file, &view.workspace);
    let runs = workspace.settings.dim_inactive_code.then(|| inactive_ranges(&view.analyses, file));
    let lines = runs.iter().flatten().flat_map(|run| run.start().line..=run.end().line);
    let mut lines: Vec<_> = lines.filter(|&line| !file.line_text(line).is_empty()).collect();
    lines.dedup();
    let mut previous = 1;
    let token = |line| SemanticToken {
        delta_line: line - std::mem::replace(&mut previous, line),
        length: workspace.client_support.encoding.width(file.line_text(line)),
        ..Default::default()
    };
    Some(SemanticTokens { result_id: None, data: lines.into_iter().map(token).collect() })
}
