//! The code that no build sees.

use crate::session::View;
use gpulint_analysis::Pass;
use gpulint_base::Location;
use gpulint_engine::Checked;
use std::collections::BTreeMap;
use tower_lsp::lsp_types::{SemanticToken, SemanticTokens};

/// The runs of lines that every pass over the file, for every target and variant, leaves out.
pub fn inactive_lines(checked: &Checked) -> Vec<Location> {
    let file = &checked.file;
    let own = checked.analyses.iter().filter(|analysis| analysis.unit.file == *file);
    let passes: Vec<&Pass> = own.flat_map(|analysis| &analysis.passes).collect();
    // By offset, how many more passes skip the text after it than the text before it.
    let mut steps = BTreeMap::<usize, isize>::new();
    for skipped in passes.iter().flat_map(|pass| &pass.source.skipped) {
        if skipped.location.file == *file {
            *steps.entry(skipped.location.range.start).or_default() += 1;
            *steps.entry(skipped.location.range.end).or_default() -= 1;
        }
    }
    let mut skipping = 0;
    let pieces = steps.iter().zip(steps.keys().skip(1)).filter_map(|((&start, step), &end)| {
        skipping += step;
        let text = Some(&file.text()[start..end]).filter(|_| skipping >= passes.len() as isize)?;
        let code = Some(text.trim()).filter(|code| !code.is_empty())?;
        let start = end - text.trim_start().len();
        Some(Location::new(file, start..start + code.len()))
    });
    pieces.collect()
}

/// Each inactive line as a comment, which is how editors can be made to dim it.
pub fn dimming_tokens(view: &View) -> Option<SemanticTokens> {
    let (file, workspace) = (&view.checked.file, &view.workspace);
    let runs = workspace.settings.dim_inactive_code.then(|| inactive_lines(&view.checked));
    let mut previous = 1;
    let lines = runs.iter().flatten().flat_map(|run| run.start().line..=run.end().line);
    let tokens = lines.filter(|&line| !file.line_text(line).is_empty()).map(|line| SemanticToken {
        delta_line: line - std::mem::replace(&mut previous, line),
        length: workspace.abilities.encoding.width(file.line_text(line)),
        ..Default::default()
    });
    Some(SemanticTokens { result_id: None, data: tokens.collect() })
}
