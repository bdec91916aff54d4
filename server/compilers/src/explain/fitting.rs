//! Fits each failure's help to what the rest of the log shows.

use super::dialects::Swaps;
use super::facts::Facts;
use super::mismatches::Case;
use super::prefilter::Indexed;
use super::{clues, remedies, standard};
use gpulint_base::Finding;
use std::collections::BTreeSet;

/// Each finding comes with its line of the log.
pub fn fit(findings: &mut [(&str, Finding)], log: &Indexed) {
    if findings.is_empty() {
        return;
    }
    remedies::fit(findings, log);
    let (facts, swaps, mut given) = (Facts::of(log.text), Swaps::of(log), BTreeSet::new());
    // A kernel that a driver or NVRTC compiles has no standard library.
    let is_for_host = !regex!(r"(?i-u)nvrtc|hiprtc|\.cl\b|<(?:kernel|source)>").is_match(log.text);
    for (line, found) in findings {
        let Some(help) = &found.help else { continue };
        let case = Case { found, line, text: log.text, facts: &facts };
        let remedy = case.remedy().or_else(|| standard::remedy(found).filter(|_| is_for_host));
        let clue = || clues::lead(&found.rule, &format!("{line}\n{}", found.message), log);
        let lead = case.lead().filter(|_| remedy.is_none()).or_else(clue);
        let help = swaps.applied(remedy.as_ref().unwrap_or(help));
        found.help = Some(match lead.filter(|it| given.insert(it.clone())) {
            Some(lead) => format!("{lead}. Otherwise, {help}"),
            None => help,
        });
    }
}
