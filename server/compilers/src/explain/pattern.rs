//! The tables' regular expressions. In one, `(?&name)` stands for a phrase of `phrases.toml`.

use super::prefilter::{Indexed, Need};
use regex::bytes::{Regex, RegexBuilder};
use serde::Deserialize;
use std::collections::BTreeMap;
use std::sync::{LazyLock, OnceLock};

static PHRASES: LazyLock<BTreeMap<String, String>> =
    LazyLock::new(|| toml::from_str(include_str!("phrases.toml")).expect("the table is tested"));

#[derive(Deserialize)]
#[serde(from = "String")]
pub struct Pattern {
    pub source: String,
    need: OnceLock<Need>,
    regex: OnceLock<Regex>,
}

impl From<String> for Pattern {
    fn from(written: String) -> Self {
        let mut pieces = written.split("(?&");
        let mut source = pieces.next().unwrap_or_default().to_owned();
        for (name, rest) in pieces.map(|it| it.split_once(')').expect("the table is tested")) {
            source.extend([&PHRASES[name], rest]);
        }
        Self { source, need: OnceLock::new(), regex: OnceLock::new() }
    }
}

impl Pattern {
    pub fn regex(&self) -> &Regex {
        self.regex.get_or_init(|| {
            // ASCII classes compile several times faster.
            let built =
                RegexBuilder::new(&self.source).unicode(false).multi_line(true).crlf(true).build();
            built.expect("the table is tested")
        })
    }

    pub fn may_be_in(&self, log: &Indexed) -> bool {
        log.may_have(self.need.get_or_init(|| Need::of(&self.source)))
    }

    pub fn is_in(&self, log: &Indexed) -> bool {
        self.may_be_in(log) && self.regex().is_match(log.text.as_bytes())
    }

    /// A line of the log. The log's words rule most patterns out before they are compiled.
    pub fn is_in_line(&self, line: &str, log: &Indexed) -> bool {
        self.may_be_in(log) && self.regex().is_match(line.as_bytes())
    }
}

/// Whether a log meets the `with` and the `without` of a row.
pub fn admits(with: &Option<Pattern>, without: &Option<Pattern>, log: &Indexed) -> bool {
    with.as_ref().is_none_or(|it| it.is_in(log))
        && !without.as_ref().is_some_and(|it| it.is_in(log))
}

#[cfg(test)]
pub fn assert_readable<'a>(patterns: impl IntoIterator<Item = &'a Pattern>) {
    let unread = regex!(r"\(\?[a-z]*x|\[:[a-z]+:\]|\\[xbpPu]\{");
    for pattern in patterns {
        assert!(!unread.is_match(pattern.regex().as_str()), "{}", pattern.source);
    }
}
