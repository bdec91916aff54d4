//! What the findings of a pass for HIP need: their targets, and the runtime's own names.

use crate::Context;
use gpulint_base::{Finding, Language};
use gpulint_library::{Traits, cuda_name, function, hip_name};
use rustc_hash::FxHashSet;
use smol_str::SmolStr;

/// Says that findings hold on the pass's targets, where another pass may not have them.
pub fn name_targets(context: &Context, findings: &mut [Finding]) {
    for finding in findings.iter_mut().filter(|finding| finding.targets.is_empty()) {
        finding.targets = context.audience.targets.iter().map(|it| it.name.clone()).collect();
    }
}

/// A fault of the CUDA that is translated is not also one of the translation.
pub fn drop_inherited(findings: &mut Vec<Finding>) {
    let key = |it: &Finding| (it.location.clone(), it.message.clone());
    let general = findings.iter().filter(|it| it.targets.is_empty());
    let general: FxHashSet<_> = general.map(key).collect();
    findings.retain(|it| it.targets.is_empty() || !general.contains(&key(it)));
}

/// The rules know the runtime by CUDA's names. A file that maps those to HIP's keeps them.
pub fn respell(finding: &mut Finding) {
    let file = finding.location.file.clone();
    let written: FxHashSet<_> = file.text().split(|it| !is_in_name(it)).collect();
    let is_cuda_call = |name: &&str| {
        name.starts_with("cuda")
            && function(Language::Cuda, name).is_some_and(|it| it.has(Traits::RUNTIME))
    };
    if written.iter().any(is_cuda_call) {
        return;
    }
    let spelling = |name: &str| {
        (name.starts_with("cu") && !written.contains(name)).then_some(())?;
        let own = written.iter().filter(|it| cuda_name(it).is_some_and(|it| it == name)).min();
        own.map(SmolStr::new).or_else(|| hip_name(name))
    };
    let related = finding.related.iter_mut().map(|it| &mut it.message);
    let fixes = finding
        .fixes
        .iter_mut()
        .flat_map(|fix| fix.edits.iter_mut().map(|edit| &mut edit.text).chain([&mut fix.title]));
    for text in related.chain(fixes).chain([&mut finding.message]).chain(&mut finding.help) {
        *text = with_names(text, spelling);
    }
}

fn is_in_name(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

fn with_names(text: &str, spelling: impl Fn(&str) -> Option<SmolStr>) -> String {
    let piece = |piece: &str| {
        let (name, rest) = piece.split_at(piece.trim_end_matches(|it| !is_in_name(it)).len());
        format!("{}{rest}", spelling(name).as_deref().unwrap_or(name))
    };
    text.split_inclusive(|it| !is_in_name(it)).map(piece).collect()
}
