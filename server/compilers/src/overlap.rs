//! Findings that say the same thing: two compilers', or a compiler's and a rule's.

use crate::Outcome;
use crate::rules::{COMPILE_ERROR, COMPILE_SKIPPED, COMPILE_WARNING, MACROS_UNDEFINED};
use gpulint_base::{Finding, Location, Severity};

/// Gives findings that differ only in their compiler's manner the first one's words, so that they
/// merge into one that lists their targets.
pub(crate) fn unify_wording(outcomes: &mut [Outcome]) {
    let gist =
        |finding: &Finding| finding.message.split([';', '[']).next().map(|it| it.trim().to_owned());
    let mut seen: Vec<Finding> = Vec::new();
    for outcome in outcomes {
        let earlier = seen.len();
        for finding in &mut outcome.findings {
            let same = seen[..earlier].iter().find(|it| {
                let is_alike = it.location == finding.location && gist(it) == gist(finding);
                it.rule == finding.rule && (is_alike || it.rule == MACROS_UNDEFINED.name)
            });
            match same {
                Some(same) => {
                    *finding = Finding { targets: finding.targets.clone(), ..same.clone() }
                }
                None => seen.push(finding.clone()),
            }
        }
    }
}

/// Drops from `compiled` what `explained`, the findings of the rules, already says.
///
/// A compiler's message is explained by a rule's finding that has the same cause, or that is on the
/// same line and at least as severe. It is kept for the targets that the rule does not name.
pub fn drop_explained(compiled: &mut Vec<Finding>, explained: &[Finding]) {
    compiled.retain_mut(|message| {
        if message.rule == COMPILE_SKIPPED.name {
            return !explained.iter().any(|finding| names_the_same_header(finding, message));
        }
        if message.rule != COMPILE_ERROR.name && message.rule != COMPILE_WARNING.name {
            return true;
        }
        for finding in explained {
            let least = message.severity.max(Severity::Warning);
            if !(finding.severity >= least && share_a_line(finding, message)
                || share_a_cause(finding, message))
            {
                continue;
            }
            message.targets.retain(|target| !finding.targets.contains(target));
            if finding.targets.is_empty() || message.targets.is_empty() {
                return false;
            }
        }
        true
    });
}

/// A missing header gets one note, although it stops both the analysis and the compiler.
fn names_the_same_header(finding: &Finding, note: &Finding) -> bool {
    finding.rule == "include-not-found" && note.names.iter().any(|it| finding.names.contains(it))
}

/// A rule reports these causes once, where a compiler reports each use or the whole kernel.
fn share_a_cause(finding: &Finding, message: &Finding) -> bool {
    let causes = [
        (&["fp64-unsupported"][..], regex!(r"fp64|[Dd]ouble type is not supported|'double\d+'")),
        (
            &["static-shared-over-48k", "local-memory-over-limit"][..],
            regex!(r"too much shared data|local memory \(\d+\) exceeds"),
        ),
    ];
    let is_in_same_file = || {
        [&finding.location]
            .into_iter()
            .chain(finding.related.iter().map(|it| &it.location))
            .any(|place| place.file.path() == message.location.file.path())
    };
    finding.severity >= Severity::Warning
        && is_in_same_file()
        && causes.iter().any(|(rules, words)| {
            rules.contains(&finding.rule.as_str()) && words.is_match(&message.message)
        })
}

/// Two related places do not count: unrelated faults often share a declaration.
fn share_a_line(a: &Finding, b: &Finding) -> bool {
    let touches = |finding: &Finding, place: &Location| {
        finding.related.iter().any(|related| on_one_line(&related.location, place))
    };
    on_one_line(&a.location, &b.location) || touches(a, &b.location) || touches(b, &a.location)
}

fn on_one_line(a: &Location, b: &Location) -> bool {
    a.file.path() == b.file.path() && a.start().line == b.start().line
}
