//! What a program only supposes about its failure, or advises. None of it is evidence of a cause.

use super::transcript::Line;

/// `said` is a line up to the end of the words in question.
pub fn is_guess(said: &str) -> bool {
    let sentence = said.trim_end_matches([' ', '.']).rsplit(". ").next().unwrap_or_default();
    let hedge = regex!(
        r"(?i-u)\b(?:possibly|probably|perhaps|maybe|(?:may|might|could|can) be (?:due|caused|because)|in case (?:of|you)|if you|to avoid)\b"
    );
    hedge.is_match(sentence)
}

/// Removes each list of possible reasons or remedies, whether it has lines of its own or not.
pub fn remove_lists(lines: &mut [Line]) {
    let indentation = |line: &str| line.len() - line.trim_start().len();
    let in_line = regex!(
        r"(?-u)([.!] +)(?:Either (?u:.*), or |(?:Possible|Likely|Common) (?:reason|cause)s[a-z ]*: *[!-~])(?u:.*)"
    );
    // After the heading, and then with the indentation of the latest item.
    let mut list: Option<Option<usize>> = None;
    for Line { text, .. } in lines.iter_mut().filter(|it| !it.text.trim().is_empty()) {
        list = match list {
            Some(_) if is_item(text) => Some(Some(indentation(text))),
            Some(Some(item)) if indentation(text) > item && !is_report(text) => list,
            _ => None,
        };
        if list.is_some() || is_advice(text) {
            text.clear();
        } else if is_heading(text) {
            list = Some(None);
        } else if let Some(end) = in_line.captures(text).and_then(|it| it.get(1)) {
            text.truncate(end.start() + 1);
        }
    }
}

fn is_advice(line: &str) -> bool {
    regex!(r"(?-u)^\s*(?:(?:[A-Z ]+: )?Solution \d|If you (?:get|see|encounter) )").is_match(line)
}

fn is_heading(line: &str) -> bool {
    let pattern = regex!(
        r"(?xi-u)(?:\b(?:possible|likely|common|potential|probable|usual|typical)\ (?:reason|cause|solution|fix|explanation|workaround)
            | \b(?:may|might|could|can|usually|typically|often|commonly)\ (?:be\ (?:due|caused|because)|mean|happen|occur|indicate)
            | \b(?:suggestions|troubleshooting|to\ fix\ this|make\ sure|(?:try|check)\ (?:one\ of\ )?the\ following))(?u:[^.:]){0,60}:\s*$"
    );
    pattern.is_match(line)
}

/// A logger's prefix may stand before the number or the bullet.
fn is_item(line: &str) -> bool {
    regex!(r"^(?:[^\[]{0,30}\[.{0,60}[\])] |[A-Z ]+: )?\s*(?:\(?[0-9a-z][.)]|[-*•]) ")
        .is_match(line)
}

fn is_report(line: &str) -> bool {
    regex!(r#"(?-u)^\s*(?:Traceback|File "|[\w.]*(?:Error|Exception):|(?i:error):)"#).is_match(line)
}
