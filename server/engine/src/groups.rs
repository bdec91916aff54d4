//! Tells whether a comment stands in a conditional group that every build leaves out.

use gpulint_analysis::Analysis;
use gpulint_base::{Location, SourceFile};
use gpulint_syntax::preprocess::token_ranges;
use std::sync::Arc;

/// The lines of an open `#if` and of each `#elif` since.
struct Chain {
    lines: Vec<u32>,
    is_past_else: bool,
    /// The present group's condition is a plain `0`.
    is_never: bool,
}

pub fn is_inactive(place: &Location, analyses: &[Arc<Analysis>]) -> bool {
    let file = &place.file;
    let passes = analyses.iter().flat_map(|analysis| &analysis.passes);
    let conditionals = passes.flat_map(|pass| &pass.source.conditionals);
    let here = conditionals.filter(|it| it.location.file.path() == file.path()).filter_map(|it| {
        let places = [it.location.clone(), it.location.in_host_file()];
        Some((places.iter().find(|at| at.file == *file)?.start().line, it.is_taken))
    });
    let verdicts: Vec<_> = here.collect();
    open_chains(file, place.range.start).iter().any(|Chain { lines, is_past_else, is_never }| {
        let was_reached = verdicts.iter().any(|(line, _)| *line == lines[0]);
        let was_entered = verdicts.contains(&(lines[lines.len() - 1], !is_past_else));
        *is_never || was_reached && !was_entered
    })
}

fn open_chains(file: &SourceFile, offset: usize) -> Vec<Chain> {
    let tokens = token_ranges(file.text()).take_while(|token| token.start < offset);
    let tokens: Vec<_> = tokens.map(|it| (file.line_of(it.start), &file.text()[it])).collect();
    let mut chains: Vec<Chain> = Vec::new();
    for tokens in tokens.chunk_by(|a, b| a.0 == b.0) {
        let [(line, "#"), (_, keyword), condition @ ..] = tokens else { continue };
        let is_never = matches!(condition, [(_, "0")]);
        match (*keyword, chains.last_mut()) {
            ("if" | "ifdef" | "ifndef", _) => {
                chains.push(Chain { lines: vec![*line], is_past_else: false, is_never })
            }
            ("elif" | "elifdef" | "elifndef", Some(chain)) => {
                chain.lines.push(*line);
                chain.is_never = is_never;
            }
            ("else", Some(chain)) => (chain.is_past_else, chain.is_never) = (true, false),
            ("endif", _) => _ = chains.pop(),
            _ => {}
        }
    }
    chains
}
