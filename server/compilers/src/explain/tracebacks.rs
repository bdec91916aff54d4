//! Python's tracebacks: which line is the exception, and the packages whose versions to check.

use super::transcript::Line;
use gpulint_base::Finding;
use std::ops::RangeInclusive;

const MAX_LINES: usize = 200;

/// Exceptions that say nothing of whose code is at fault.
const RULES: [&str; 7] = [
    "unexplained-failure",
    "python-call-mismatch",
    "python-name-missing",
    "python-name-unset",
    "python-value-missing",
    "argument-type-invalid",
    "assertion-failed",
];

/// Gives an exception Python's own form where a report has its type and its message apart.
pub fn rejoin_reports(lines: &mut [Line]) {
    let field = regex!(r"^[-* ]*\*\*Exception (Type|Message):\*\* *(.*)");
    let mut kind = None;
    for line in lines {
        let Some(found) = field.captures(&line.text) else { continue };
        line.text = if &found[1] == "Type" {
            kind = Some(found[2].trim().to_owned());
            String::new()
        } else {
            format!("{}: {}", kind.take().as_deref().unwrap_or("Exception"), &found[2])
        };
    }
}

/// An exception's name need not end in "Error". `before` is the line before it that is no quotation.
pub fn is_exception(before: &str, line: &str) -> bool {
    before.starts_with("File \"")
        && regex!(r"(?-u)^(?:[a-z_]\w*\.)+[A-Z][a-z]\w+(?:: |$)").is_match(line)
}

pub fn is_frame(line: &str) -> bool {
    line.starts_with("File \"") || line.starts_with("Traceback (most")
}

/// The lines of the last traceback, from the first that it is chained to, down to its exception.
pub fn ending(lines: &[&str]) -> Option<RangeInclusive<u32>> {
    let lines: Vec<_> =
        (1..).zip(lines.iter().map(|it| it.trim())).filter(|it| !it.1.is_empty()).collect();
    let raised = regex!(r"(?-u)^[\w.]*(?:Error|Exception)(?::|$)");
    let is_raised = |at: &usize| {
        let (before, line) = (lines[at - 1].1, lines[*at].1);
        is_exception(before, line) || is_frame(before) && raised.is_match(line)
    };
    let end = (1..lines.len()).rev().filter(is_raised).find(|it| !was_survived(&lines, *it))?;
    let chains = regex!(r"^(?:During handling of the above|The above exception was)");
    let heads = |at: &usize| {
        lines[*at].1.contains("Traceback (most") && (*at == 0 || !chains.is_match(lines[at - 1].1))
    };
    let start = (0..end).rfind(heads)?;
    Some(lines[start].0..=lines[end].0)
}

/// Whether Python, or a program with optional parts, says that it went on after this exception.
pub fn was_survived(lines: &[(u32, &str)], index: usize) -> bool {
    let heading = lines[..index].iter().rev().find(|it| !is_frame(it.1));
    let ignores = regex!(r"^Exception ignored |optimizations will not be enabled");
    let went_on = regex!(r"^(?:Remainder of file ignored|Cannot import .* for custom nodes)");
    heading.is_some_and(|it| ignores.is_match(it.1))
        || lines.get(index + 1).is_some_and(|it| went_on.is_match(it.1))
}

/// The installed package of each frame, innermost first, with `None` for other code.
fn packages<'a>(before: &[&'a str]) -> impl Iterator<Item = Option<&'a str>> {
    let lines = before.iter().rev().take(MAX_LINES).map(|it| it.trim()).filter(|it| !it.is_empty());
    let frames = lines.take_while(|it| it.starts_with("File \""));
    frames.map(|frame| {
        let found = regex!(r"(?:site|dist)-packages[/\\]+(?:[^/\\]+\.egg[/\\]+)?([A-Za-z0-9_]+)")
            .captures(frame)?;
        Some(found.get(1)?.as_str())
    })
}

/// `before` holds the lines of the log up to the finding's.
pub fn attributed(found: Finding, before: &[&str]) -> Finding {
    let mut packages = packages(before);
    let (true, Some(Some(raiser))) = (RULES.contains(&found.rule.as_str()), packages.next()) else {
        return found;
    };
    let advice = match packages.flatten().find(|it| *it != raiser) {
        Some(caller) => format!(
            "it was raised inside `{raiser}`, which `{caller}` called, so check that their versions fit each other"
        ),
        None => format!(
            "it was raised inside `{raiser}`, so check what the code passes to that package, and that it is the version which the project names"
        ),
    };
    let help = format!("{}; {advice}", found.help.as_deref().unwrap_or_default());
    found.with_help(help)
}
