//! What to check for a failure whose cause is not known: by the component that it came from, or by
//! the subject of its words. Neither is a cause, so they change only the help.

use super::errors::UNEXPLAINED;
use super::pattern::{Pattern, admits};
use super::prefilter::Indexed;
use serde::Deserialize;
use std::sync::LazyLock;

/// How far from a failure's line its backtrace may reach.
const FRAME_LINES: usize = 30;
/// A library often logs its error just before the program gives up.
const REPORT_LINES: usize = 4;

/// Failures that say that something went wrong, and no more.
const OBSCURE: [&str; 8] = [
    UNEXPLAINED,
    "assertion-failed",
    "check-failed",
    "driver-aborted",
    "exception-uncaught",
    "host-crash",
    "library-assertion",
    "sycl-exception",
];

/// Failures whose words any program may use for anything.
pub fn is_commonplace(rule: &str) -> bool {
    ["thing-missing", "value-refused", "timed-out"].contains(&rule)
}

static COMPONENTS: LazyLock<Vec<Subject>> =
    LazyLock::new(|| parse(include_str!("components.toml")));
static TOPICS: LazyLock<Vec<Subject>> = LazyLock::new(|| parse(include_str!("topics.toml")));

fn parse(text: &str) -> Vec<Subject> {
    super::table::rows(text, "subject")
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Subject {
    /// It ends the sentence "it comes from ..." or "it concerns ...".
    about: String,
    /// The failure's line must match this, or for a component one of its backtrace.
    pattern: Pattern,
    /// The log must match this, somewhere.
    with: Option<Pattern>,
    /// The log must not match this anywhere.
    without: Option<Pattern>,
    help: String,
    /// A log that must get it.
    #[cfg_attr(not(test), expect(dead_code))]
    example: String,
}

/// The subjects that one log may have, each kind in the order of its table.
pub struct Subjects {
    components: Vec<&'static Subject>,
    topics: Vec<&'static Subject>,
}

fn first<'a>(subjects: &[&'a Subject], line: &str) -> Option<&'a Subject> {
    subjects.iter().copied().find(|it| it.pattern.regex().is_match(line.as_bytes()))
}

fn is_frame(line: &str) -> bool {
    let pattern = regex!(
        r#"(?x-u)^\s*(?:\*?\ ?(?:frame\ )?\#\d | at\ [!-~] | File\ " | @\  | \[\ ?\d+\] | \d+[\#:]?\ +[!-~]+\ +0x | 0x[\da-fA-F]+\  | from\ / | Source=)
          | \.so[.\d]*\( | \.py\ in\ \w | (?i:module\ (?:name|path)|\ in\ module\ )"#
    );
    pattern.is_match(line)
}

impl Subjects {
    pub fn of(log: &Indexed) -> Self {
        let present = |all: &'static [Subject]| {
            let is_present =
                |it: &&Subject| it.pattern.is_in(log) && admits(&it.with, &it.without, log);
            all.iter().filter(is_present).collect()
        };
        Self { components: present(&COMPONENTS), topics: present(&TOPICS) }
    }

    pub fn has_one(&self, line: &str) -> bool {
        first(&self.topics, line).or_else(|| first(&self.components, line)).is_some()
    }

    /// What to check for the failure on the line of that index.
    pub fn help(&self, rule: &str, lines: &[&str], index: usize) -> Option<String> {
        (OBSCURE.contains(&rule) || is_commonplace(rule)).then_some(())?;
        let line = lines.get(index)?;
        let own = || first(&self.components, line).map(|it| ("it comes from", it));
        let topic = || {
            let takes_topic = rule == UNEXPLAINED || is_commonplace(rule);
            first(&self.topics, line).filter(|_| takes_topic).map(|it| ("it concerns", it))
        };
        // The innermost frame is the first after a crash, and the last before Python's exception.
        let after = lines[index + 1..].iter().take(FRAME_LINES);
        let before = lines[..index].iter().rev().take(FRAME_LINES);
        let mut frames = after.chain(before).filter(|it| is_frame(it));
        let framed = || {
            frames
                .find_map(|it| first(&self.components, it))
                .map(|it| ("its backtrace runs through", it))
        };
        let earlier = || {
            let before = lines[..index].iter().rev().take(REPORT_LINES);
            let mut reports = before.filter(|it| it.contains("ERROR"));
            let subject = reports.find_map(|it| first(&self.components, it))?;
            Some(("the error before it comes from", subject))
        };
        let (relation, subject) = own().or_else(framed).or_else(earlier).or_else(topic)?;
        Some(format!("{relation} {}: {}", subject.about, subject.help))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::explain::pattern::assert_readable;
    use crate::explain::tests::{explained, has_help};

    #[test]
    fn each_subject_is_found_in_its_example() {
        let mut missed = Vec::new();
        for subject in COMPONENTS.iter().chain(TOPICS.iter()) {
            assert_readable(
                [&subject.pattern].into_iter().chain(&subject.with).chain(&subject.without),
            );
            let findings = explained(&subject.example);
            if !findings.iter().any(|it| has_help(it, &subject.help, &subject.example)) {
                missed.push((&subject.example, findings.first().map(|it| it.rule.clone())));
            }
        }
        assert!(missed.is_empty(), "{missed:#?}");
    }

    #[test]
    fn a_subject_is_not_given_as_the_cause() {
        let line = "Error: the memory is running low";
        let found = &explained(line)[0];
        assert_eq!((&*found.rule, &*found.message), (UNEXPLAINED, line));
        let help = found.help.as_ref().unwrap();
        assert!(
            help.starts_with("gpulint has no explanation for this; it concerns memory"),
            "{help}"
        );
    }
}
