//! From a line of PTX, which is all that ptxas names, back to the source.

use std::fs;
use std::path::Path;

/// Rewrites each ptxas message about a PTX file in `folder` as one about its source line. The PTX
/// must have been built with `-lineinfo`.
pub(crate) fn with_source_lines(log: &str, folder: &Path) -> String {
    if !log.contains(".ptx, line ") {
        return log.to_owned();
    }
    let pattern = regex!(r"(?m)^ptxas (.+\.ptx), line (\d+); (error|warning|fatal)\s*: (.*)$");
    let mut opened = (String::new(), String::new());
    // Each look-up reads through the PTX, and messages past these would not be shown.
    let rewritten = pattern.replacen(log, 100, |found: &regex::Captures<'_>| {
        if opened.0 != found[1] {
            let ptx = fs::read_to_string(folder.join(&found[1])).unwrap_or_default();
            opened = (found[1].to_owned(), ptx);
        }
        let places = source_lines(&opened.1, found[2].parse().unwrap_or(0));
        let Some((first, callers)) = places.split_first() else { return found[0].to_owned() };
        let notes = callers.iter().map(|place| format!("\n{place}: note: inlined here"));
        let level = found[3].replace("fatal", "error");
        format!("{first}: {level}: {}{}", &found[4], notes.collect::<String>())
    });
    rewritten.into_owned()
}

/// `FILE:LINE` for an instruction, then for each call that it was inlined at.
fn source_lines(ptx: &str, line: usize) -> Vec<String> {
    let pattern = regex!(r"^\s*\.loc\s+((\d+) (\d+) \d+)(?:.*inlined_at (\d+ \d+ \d+))?");
    let before: Vec<_> = ptx.lines().take(line).collect();
    let (mut places, mut wanted) = (Vec::new(), None);
    for found in before.iter().rev().filter_map(|line| pattern.captures(line)) {
        if wanted.is_some_and(|place| place != &found[1]) {
            continue;
        }
        let path = file_name(ptx, &found[2]).filter(|_| &found[3] != "0");
        places.extend(path.map(|path| format!("{path}:{}", &found[3])));
        wanted = found.get(4).map(|place| place.as_str());
        if wanted.is_none() {
            break;
        }
    }
    places
}

fn file_name<'a>(ptx: &'a str, number: &str) -> Option<&'a str> {
    let mut files = regex!(r#"(?m)^\s*\.file\s+(\d+)\s+"([^"]*)""#).captures_iter(ptx);
    Some(files.find(|found| &found[1] == number)?.get(2)?.as_str())
}
