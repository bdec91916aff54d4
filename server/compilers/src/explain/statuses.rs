//! The statuses that programs' own checks print: as a number, a name or the runtime's words.
//!
//! Such a line gets `[CALL: NAME]` or `[NAME]` at its end, so the table needs only that one form.

use super::transcript::Line;
use regex::Regex;
use serde::{Deserialize, Deserializer};
use std::sync::LazyLock;

/// A check may print the call or the exception's type, and then the status on one of the next lines.
const NEARBY_LINES: usize = 2;

static APIS: LazyLock<Vec<Api>> =
    LazyLock::new(|| super::table::rows(include_str!("statuses.toml"), "api"));

/// `statuses.toml` describes the keys.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Api {
    word: Start,
    call: Start,
    hint: Option<Start>,
    prefix: String,
    spellings: Vec<String>,
    telling: Option<Start>,
    statuses: Vec<Status>,
}

/// A pattern that matches from the start of a word, and not inside a path or an option.
struct Start(Regex);

impl<'de> Deserialize<'de> for Start {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let pattern = format!(r"(?:^|[^0-9A-Za-z_/\\.-])((?-u:{}))", String::deserialize(from)?);
        Regex::new(&pattern).map(Self).map_err(serde::de::Error::custom)
    }
}

impl Start {
    fn in_line<'a>(&'a self, line: &'a str) -> impl Iterator<Item = regex::Match<'a>> {
        self.0.captures_iter(line).filter_map(|it| it.get(1))
    }
}

#[derive(Deserialize)]
#[serde(from = "String")]
struct Status {
    number: i64,
    name: String,
    letters: String,
    words: Option<String>,
}

impl From<String> for Status {
    fn from(row: String) -> Self {
        let mut parts = row.splitn(3, ' ');
        let number = parts.next().and_then(number).expect("the table is tested");
        let name = parts.next().unwrap_or_default().to_owned();
        Self { number, letters: letters(&name), name, words: parts.next().map(letters) }
    }
}

fn letters(text: &str) -> String {
    text.chars().filter(char::is_ascii_alphabetic).map(|it| it.to_ascii_lowercase()).collect()
}

fn number(text: &str) -> Option<i64> {
    match text.strip_prefix("0x") {
        Some(digits) => i64::from_str_radix(digits, 16).ok(),
        // Level Zero's codes are also printed in hexadecimal with no mark.
        None if text.len() == 8 && text.starts_with('7') => i64::from_str_radix(text, 16).ok(),
        None => text.parse().ok(),
    }
}

impl Api {
    fn call_in<'a>(&'a self, line: &'a str) -> Option<&'a str> {
        // A line may tell of a call that went well before the one that failed.
        let line = line.split_once("Failed in ").map_or(line, |it| it.1);
        let mut calls = self.call.in_line(line).map(|it| it.as_str());
        calls.find(|it| !regex!("Error(?:String|Name|$)|Status|Result|_t$").is_match(it))
    }

    /// Where the line names this API.
    fn mentions<'a>(&'a self, line: &'a str) -> impl Iterator<Item = usize> {
        self.word.in_line(line).chain(self.call.in_line(line)).map(|it| it.start())
    }

    fn is_in(&self, line: &str) -> bool {
        self.mentions(line).next().is_some()
    }

    /// A status must fill a whole field of the line, since its words also occur in prose.
    fn named_in(&self, line: &str) -> Option<&Status> {
        let separator = regex!(
            r#"(?-u)[:;,()\[\]<>'"`=!*]|\.(?: |$)| - | (?:at|in|when|with|returned|calling|from) |\b(?:error|failed|code|status) "#
        );
        separator.split(line).find_map(|field| {
            let letters = letters(field);
            let rest = self.spellings.iter().find_map(|it| letters.strip_prefix(it));
            // These are names only where they are written as one word.
            let is_prose = regex!(r"(?i)\b(?:not (?:found|supported|ready|permitted)|no device)\b")
                .is_match(field);
            self.statuses.iter().find(|it| {
                let is_compound =
                    it.name.contains('_') || it.name[1..].contains(char::is_uppercase);
                it.words.as_ref() == Some(&letters)
                    || !is_prose
                        && (rest == Some(&it.letters) || is_compound && it.letters == letters)
            })
        })
    }

    fn numbered(&self, number: i64) -> Option<&Status> {
        self.statuses.iter().find(|it| it.number == number)
    }
}

/// The numbers that the line gives as statuses, each with its offset.
fn numbers(line: &str) -> impl Iterator<Item = (usize, i64)> {
    let of_processes = regex!(
        r"(?i-u)exit(?:ed|ing)?\b[a-z ]{0,12}(?:code|status|value)|exitcode|return ?code|\bsignal\b|errno|\bOs \{|os error|WinError|\*\*\* \[|\bld returned|\bcommand\b|Error Code \d+: "
    );
    let status = regex!(
        r#"(?x-u)(?:(?i:err(?:or)?(?:_t)?|code|status|result|return(?:ed|s|\ value)?|fail(?:ed|ure)|\bret|\brc|_t\ value|\[ZE\])(?:\ (?:with|is|was|number|no\.))?[\ :=\#(\['`]{1,4}
                | \w\(\)[\ :=]{1,3} | \bcl[A-Z]\w+\( | Error\ in\ \w+:\  | _SUCCESS\ \( | Success\ \( | \bC[UL](?:DA)?:
            )(?<plain>0x[\da-fA-F]+|-?\d+)(?:$|[\ ),;\]>'"`!(]|[.:](?:$|\ ))
          | [\ (=:\[](?<negative>-\d+)(?:$|[\ ),;:\]!"]|\.$|\.\ )"#
    );
    let found = (!of_processes.is_match(line)).then(|| status.captures_iter(line));
    found.into_iter().flatten().filter_map(|it| {
        let digits = it.name("plain").or(it.name("negative"))?;
        Some((digits.start(), number(digits.as_str())?))
    })
}

fn reports_status(line: &str) -> bool {
    let cue = regex!(
        r"(?i-u)err(?:or)?|fail|fatal|status|code|result|return|exception|assert|what\(\)|\): |[ (]-\d+\)?\s*$"
    );
    let diagnostic = regex!(
        r"(?-u)(?::\d+:\d+|\(\d+(?:,\d+)?\) ?): (?:fatal )?(?:error|warning|note)(?: C\d+)? ?:|^\s*(?:File |-- )"
    );
    cue.is_match(line) && !diagnostic.is_match(line)
}

/// A check that prints its place, and the runtime's words on the next line.
fn announces_status(line: &str) -> bool {
    regex!(r"(?i-u)(?:error|failed) (?:at|in)\b").is_match(line)
}

/// The API that the line names, or else the lines before it, or else the log.
fn read<'a>(
    line: &str,
    before: &[Line],
    of_log: impl FnOnce() -> &'a [&'static Api],
) -> Option<(&'static Api, &'static Status)> {
    let of = |line: &str| APIS.iter().filter(|it| it.is_in(line)).collect::<Vec<_>>();
    let own = of(line);
    let mut apis = own.clone();
    if apis.is_empty() {
        let announcing =
            before.iter().filter(|it| regex!("(?i-u)error|fail|throwing").is_match(&it.text));
        apis.extend(announcing.flat_map(|it| of(&it.text)));
    }
    let hinted = APIS.iter().filter(|api| api.hint.as_ref().is_some_and(|it| it.0.is_match(line)));
    let mut candidates = apis.iter().copied().chain(hinted);
    // A program that has no name for a status prints these words before its number.
    let is_nameless = regex!(r"(?-u)UNKNOWN ERROR \(\d+\)").is_match(line);
    if !is_nameless && let Some(named) = candidates.find_map(|api| Some((api, api.named_in(line)?)))
    {
        return Some(named);
    }
    // A run that goes well prints results and codes too, but seldom negative ones.
    let is_failure = regex!(r"(?i-u)err|fail|fatal|exception|assert|(?:cu|vk|ze_)result")
        .is_match(&super::errors::without_harmless(line))
        || own.len() < apis.len()
        || own.iter().any(|api| api.call_in(line).is_some());
    let numbers: Vec<_> = numbers(line).filter(|it| is_failure || it.1 < 0).collect();
    // Another status's name outweighs a number.
    if numbers.is_empty() || regex!(r"(?-u)_(?:STATUS|ERROR)_(?:[A-RT-Z]|S[A-TV-Z])|(?:cuda|hip)Error[A-Z]|\bCL_(?:INVALID|OUT)").is_match(line) {
        return None;
    }
    let of_log = of_log();
    numbers.into_iter().find_map(|(at, number)| {
        let distance = |api: &&Api| api.mentions(line).map(|it| (it > at, it.abs_diff(at))).min();
        let fitting =
            own.iter().copied().filter(|api| (api.statuses[0].number < 0) == (number < 0));
        let called = || {
            apis.iter().copied().find(|api| before.iter().any(|it| api.call_in(&it.text).is_some()))
        };
        let is_telling = |api: &&Api| {
            let digits = number.to_string();
            api.telling
                .as_ref()
                .is_some_and(|it| it.in_line(&digits).any(|it| it.len() == digits.len()))
        };
        let api = fitting
            .min_by_key(distance)
            .or_else(called)
            .or_else(|| of_log.iter().copied().find(is_telling))?;
        // Many programs return -1 for any failure, and -2 for the next.
        let is_anyone_s = matches!(number, -3..=-1)
            && !regex!(r"clGetDeviceIDs|clCreateContext|clBuildProgram\(-3|\bvk[A-Z]|VkResult")
                .is_match(line);
        Some((api, api.numbered(number).filter(|_| !is_anyone_s)?))
    })
}

pub fn name(lines: &mut [Line]) {
    let of_log = std::cell::OnceCell::new();
    let mut names = Vec::new();
    let is_reported = |index: usize| {
        reports_status(&lines[index].text) || index > 0 && announces_status(&lines[index - 1].text)
    };
    for (index, line) in lines.iter().enumerate().filter(|(index, _)| is_reported(*index)) {
        let before = &lines[index.saturating_sub(NEARBY_LINES)..index];
        let in_log =
            |api: &&Api| api.telling.is_some() && lines.iter().any(|it| api.is_in(&it.text));
        let apis = || &of_log.get_or_init(|| APIS.iter().filter(in_log).collect::<Vec<_>>())[..];
        let Some((api, status)) = read(&line.text, before, apis) else { continue };
        let failed = before.iter().rev().filter(|it| regex!("(?i-u)error|fail").is_match(&it.text));
        let is_alone = !api.is_in(&line.text) || regex!(r"^\s*Status").is_match(&line.text);
        let mut places = [line].into_iter().chain(failed.filter(|_| is_alone));
        let call = places
            .find_map(|it| api.call_in(&it.text))
            .map_or(String::new(), |it| format!("{it}: "));
        names.push((index, format!(" [{call}{}{}]", api.prefix, status.name)));
    }
    for (index, name) in names {
        lines[index].text += &name;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::explain::tests::explained;
    use crate::explain::transcript::Transcript;
    use gpulint_base::SourceFile;

    #[test]
    fn a_number_outweighs_the_words_for_a_status_with_no_name() {
        let log = "failed call to cuInit: UNKNOWN ERROR (34)";
        let named = Transcript::of(&SourceFile::new("log", log)).file;
        assert!(named.text().contains("StubLibrary"), "{}", named.text());
    }

    #[test]
    fn a_number_may_be_quoted_or_called_a_return_value() {
        for log in
            [r#"msg="cuda driver library failed, error: 999""#, "CUDA error, return value: 217"]
        {
            let named = Transcript::of(&SourceFile::new("log", log)).file;
            assert!(named.text().trim_end().ends_with(']'), "{log}");
        }
    }

    #[test]
    fn the_table_explains_each_status() {
        let names =
            APIS.iter().flat_map(|api| api.statuses.iter().map(|it| api.prefix.clone() + &it.name));
        let is_unexplained = |name: &String| {
            explained(&format!("failed with {name}\n"))
                .iter()
                .all(|it| it.rule == "unexplained-failure")
        };
        assert_eq!(names.filter(is_unexplained).collect::<Vec<_>>(), [""; 0]);
    }
}
