//! Make's functions on text.

use crate::build::reader::spell;
use crate::traced::Traced;
use std::env::consts::{ARCH, OS};
use std::path::Path;

/// The commas after this many arguments are text.
pub(super) fn argument_count(function: &str) -> usize {
    match function {
        "call" | "or" | "and" => usize::MAX,
        "subst" | "patsubst" | "wordlist" | "foreach" | "if" => 3,
        "findstring" | "filter" | "filter-out" | "word" | "addprefix" | "addsuffix" => 2,
        _ => 1,
    }
}

/// What `$(shell ...)` would print, for the few commands whose answer is known without running.
pub(super) fn shell(folder: &Path, command: &str) -> Traced {
    match (command.trim().trim_end_matches("2>/dev/null").trim_end(), OS) {
        ("pwd", _) => spell(folder),
        ("uname" | "uname -s", "linux") => Traced::plain("Linux"),
        ("uname" | "uname -s", "macos") => Traced::plain("Darwin"),
        ("uname -m", "linux") => Traced::plain(ARCH),
        _ => Traced::unknown(),
    }
}

/// What `%` stands for, if `word` matches `pattern`.
pub(super) fn stem<'a>(pattern: &str, word: &'a str) -> Option<&'a str> {
    match pattern.split_once('%') {
        Some((prefix, suffix)) => word.strip_prefix(prefix)?.strip_suffix(suffix),
        None => (pattern == word).then_some(&word[..0]),
    }
}

pub(super) fn substitute(pattern: &str, replacement: &Traced, text: &Traced) -> Traced {
    each_word(text, |word| match stem(pattern, &word) {
        Some(stem) => replacement.replaced("%", &word.part(stem)).depending_on(&word),
        None => word,
    })
}

fn each_word(text: &Traced, change: impl FnMut(Traced) -> Traced) -> Traced {
    Traced::join(text.words().into_iter().map(change), " ").depending_on(&text.slice(0..0))
}

/// `None` where the result is unknown.
pub(super) fn apply(function: &str, arguments: &[Traced]) -> Option<Traced> {
    let number = |text: &Traced| text.decided()?.trim().parse::<usize>().ok();
    Some(match (function, arguments) {
        ("subst", [from, to, text]) => text.replaced(from.decided()?, to),
        ("patsubst", [pattern, to, text]) => {
            substitute(pattern.decided()?.trim(), &to.trimmed(), text)
        }
        ("strip", [text]) => each_word(text, |word| word),
        ("findstring", [needle, text]) => match text.decided()?.contains(needle.decided()?) {
            true => needle.clone(),
            false => Traced::default(),
        },
        ("filter" | "filter-out", [patterns, text]) => filter(function == "filter", patterns, text),
        ("sort", [text]) => {
            let mut words = text.words();
            words.sort_by(|a, b| a.cmp(b));
            words.dedup_by(|a, b| **a == **b);
            Traced::join(words, " ").depending_on(&text.slice(0..0))
        }
        ("words", [text]) => Traced::plain(text.decided()?.split_whitespace().count().to_string()),
        ("word", [index, text]) => words_between(text, number(index)?, number(index)?)?,
        ("wordlist", [first, last, text]) => words_between(text, number(first)?, number(last)?)?,
        ("firstword", [text]) => text.words().first().cloned().unwrap_or_default(),
        ("lastword", [text]) => text.words().pop().unwrap_or_default(),
        ("addprefix", [prefix, text]) => {
            each_word(text, |word| Traced::join([prefix.trimmed(), word], ""))
        }
        ("addsuffix", [suffix, text]) => {
            each_word(text, |word| Traced::join([word, suffix.trimmed()], ""))
        }
        ("dir" | "notdir" | "suffix" | "basename", [text]) => {
            each_word(text, |word| path_part(function, &word))
        }
        ("or" | "and", _) => {
            let decided: Option<Vec<_>> = arguments.iter().map(Traced::decided).collect();
            let stop =
                decided?.iter().position(|value| value.trim().is_empty() == (function == "and"));
            arguments[stop.unwrap_or(arguments.len() - 1)].trimmed()
        }
        _ => return None,
    })
}

fn filter(keeps_matches: bool, patterns: &Traced, text: &Traced) -> Traced {
    let kept = each_word(text, |word| {
        let matches = patterns.split_whitespace().any(|pattern| stem(pattern, &word).is_some());
        match matches == keeps_matches || word.has_unknown() {
            true => word,
            false if patterns.decided().is_none() => word.into_doubt(),
            false => Traced::default(),
        }
    });
    if patterns.decided().is_some() { kept } else { kept.into_doubt() }
}

fn words_between(text: &Traced, first: usize, last: usize) -> Option<Traced> {
    text.decided()?;
    Some(Traced::join(text.words().into_iter().take(last).skip(first.checked_sub(1)?), " "))
}

fn path_part(function: &str, word: &Traced) -> Traced {
    let name = word.rfind('/').map_or(0, |slash| slash + 1);
    let dot = word[name..].rfind('.').map_or(word.len(), |dot| name + dot);
    match function {
        _ if word[name..].contains(crate::traced::UNKNOWN) => Traced::unknown(),
        "dir" if name == 0 => Traced::plain("./"),
        "dir" => word.slice(0..name),
        "notdir" => word.slice(name..word.len()),
        "suffix" => word.slice(dot..word.len()),
        _ => word.slice(0..dot),
    }
}
