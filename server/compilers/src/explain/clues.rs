//! Signs anywhere in a log that make one remedy likelier than a failure's others, such as a
//! container's prompt or a variable that no shell expanded. None is a cause, so they lead the help.

use super::groups;
use super::pattern::{Pattern, admits};
use super::prefilter::Indexed;
use serde::Deserialize;
use std::sync::LazyLock;

/// In order: the first that fits a finding wins.
static CLUES: LazyLock<Vec<Clue>> =
    LazyLock::new(|| super::table::rows(include_str!("clues.toml"), "clue"));

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Clue {
    /// The failures or the groups that it bears on.
    rules: Vec<String>,
    /// Its groups fill in `${1}` and so on in the help.
    pattern: Pattern,
    /// The pattern must match the failure's own line or its message.
    #[serde(default)]
    own: bool,
    /// The log must also match this, somewhere.
    with: Option<Pattern>,
    /// The log must not match this anywhere.
    without: Option<Pattern>,
    help: String,
    /// A log that must get it.
    #[cfg_attr(not(test), expect(dead_code))]
    example: String,
}

impl Clue {
    fn help(&self, own: &str, log: &Indexed) -> Option<String> {
        (self.pattern.may_be_in(log) && admits(&self.with, &self.without, log)).then_some(())?;
        let text = if self.own { own } else { log.text };
        let mut help = Vec::new();
        self.pattern.regex().captures(text.as_bytes())?.expand(self.help.as_bytes(), &mut help);
        Some(String::from_utf8_lossy(&help).into_owned())
    }
}

/// `own` holds the failure's line and its message.
pub fn lead(rule: &str, own: &str, log: &Indexed) -> Option<String> {
    CLUES.iter().filter(|it| groups::cover(&it.rules, rule)).find_map(|it| it.help(own, log))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::explain::pattern::assert_readable;
    use crate::explain::tests::explained;

    #[test]
    fn each_clue_leads_the_help_for_its_example() {
        groups::assert_known(CLUES.iter().flat_map(|it| &it.rules));
        let mut missed = Vec::new();
        for clue in CLUES.iter() {
            assert_readable([&clue.pattern].into_iter().chain(&clue.with).chain(&clue.without));
            let lead = clue.help(&clue.example, &Indexed::new(&clue.example));
            let help = explained(&clue.example).pop().and_then(|it| it.help).unwrap_or_default();
            if !lead.is_some_and(|it| help.starts_with(&it) && !it.contains("``")) {
                missed.push((&clue.example, help));
            }
        }
        assert!(missed.is_empty(), "{missed:#?}");
    }
}
