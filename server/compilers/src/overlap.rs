//! Which of a compiler's findings a rule has already explained.

use crate::rules::{COMPILE_ERROR, COMPILE_WARNING};
use gpulint_base::{Finding, Location, Severity};

/// Drops from `compiled` what `explained`, the findings of the rules, already says.
///
/// A compiler's message is explained by a rule's finding that is at least as severe and shares a
/// line with it. It is kept for the targets that the rule does not name.
pub fn drop_explained(compiled: &mut Vec<Finding>, explained: &[Finding]) {
    compiled.retain_mut(|message| {
        if message.rule != COMPILE_ERROR.name && message.rule != COMPILE_WARNING.name {
            return true;
        }
        for finding in explained {
            if finding.severity < message.severity.max(Severity::Warning)
                || !share_a_line(finding, message)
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
