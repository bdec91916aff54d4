//! Remedies that fit where a failure happened: the vendor, the system, or a program that the user
//! only runs. An entry of the table gives the remedy for a programmer on Linux with NVIDIA's tools.

use super::groups;
use super::pattern::{Pattern, admits};
use super::prefilter::Indexed;
use gpulint_base::Finding;
use serde::Deserialize;
use std::sync::LazyLock;

/// In order: the first that fits a finding wins.
static REMEDIES: LazyLock<Vec<Remedy>> =
    LazyLock::new(|| super::table::rows(include_str!("remedies.toml"), "remedy"));

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Remedy {
    /// The failures, or the groups of them, whose help it replaces.
    rules: Vec<String>,
    /// The failure's own line must match this.
    pattern: Option<Pattern>,
    /// The log must match this, somewhere.
    with: Option<Pattern>,
    /// The log must not match this anywhere.
    without: Option<Pattern>,
    help: String,
    /// A log that must get it.
    #[cfg_attr(not(test), expect(dead_code))]
    example: String,
}

/// Each finding comes with its line of the log.
pub fn fit(findings: &mut [(&str, Finding)], log: &Indexed) {
    let mut open: Vec<_> = findings.iter_mut().collect();
    for remedy in REMEDIES.iter() {
        let is_for = |(line, found): &(&str, Finding)| {
            groups::cover(&remedy.rules, &found.rule)
                && remedy.pattern.as_ref().is_none_or(|it| it.is_in_line(line, log))
        };
        if open.iter().any(|it| is_for(it)) && admits(&remedy.with, &remedy.without, log) {
            for (_, found) in open.extract_if(.., |it| is_for(it)) {
                found.help = Some(remedy.help.clone());
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::explain::pattern::assert_readable;
    use crate::explain::tests::{explained, has_help};

    #[test]
    fn each_remedy_is_given_for_its_example() {
        let mut missed = Vec::new();
        for remedy in REMEDIES.iter() {
            assert_readable(remedy.pattern.iter().chain(&remedy.with).chain(&remedy.without));
            let findings = explained(&remedy.example);
            if !findings.iter().any(|it| has_help(it, &remedy.help, &remedy.example)) {
                missed.push((&remedy.example, findings.first().map(|it| it.rule.clone())));
            }
        }
        assert!(missed.is_empty(), "{missed:#?}");
    }

    #[test]
    fn each_remedy_names_failures_that_exist() {
        groups::assert_known(REMEDIES.iter().flat_map(|it| &it.rules));
    }
}
