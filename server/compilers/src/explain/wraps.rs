//! Messages that a terminal, a mail program or CMake broke over several lines.

use super::transcript::Line;
use gpulint_base::SourceFile;

/// The widths at which consoles cut lines. MSBuild leaves the last column free.
const USUAL_WIDTHS: [usize; 4] = [79, 80, 119, 120];
const MAX_PIECES: usize = 6;

/// The file's lines. Spack numbers those that it quotes, and folds each at the terminal's width.
pub fn unfolded(file: &SourceFile) -> Vec<Line> {
    let is_spack =
        regex!(r"(?m-u)^ *>> \d+ {4}|\d+ errors? found in build log").is_match(file.text());
    let is_numbered = |line: &str| regex!(r"(?-u)^ *(?:>> )?\d+ {4}").is_match(line);
    let mut lines: Vec<Line> = Vec::new();
    for origin in 1..=file.line_count() {
        let text = file.line_text(origin);
        let is_folded = is_spack && text.starts_with("          ") && !is_numbered(text);
        match lines.last_mut() {
            Some(last) if is_folded && is_numbered(&last.text) => last.text += text.trim_start(),
            _ => lines.push(Line { origin, text: text.to_owned() }),
        }
    }
    lines
}

pub fn joined(lines: Vec<Line>) -> Vec<Line> {
    let width = console_width(&lines);
    let mut joined: Vec<Line> = Vec::with_capacity(lines.len());
    let (mut pieces, mut was_full) = (1, false);
    for line in lines {
        let is_full = Some(length(&line.text)) == width;
        let next = line.text.trim();
        let glue = match &joined[..] {
            _ if pieces == MAX_PIECES || next.is_empty() => None,
            [.., last] if last.origin == line.origin || last.text.trim().is_empty() => None,
            [.., last] if was_full && !starts_alike(&last.text, next) => Some(""),
            [.., before, last] if is_cmake_text(&before.text, &last.text) => Some(" "),
            [.., last] if breaks_off(&last.text, next) => Some(" "),
            _ => None,
        };
        match (glue.filter(|_| !starts_message(next)), joined.last_mut()) {
            (Some(glue), Some(last)) => {
                let is_cut_at_space = glue.is_empty() && line.text.starts_with(' ');
                let is_indented = last.text.starts_with(' ') || line.text.starts_with("  ");
                let glue = if is_cut_at_space && !is_indented { " " } else { glue };
                let kept = if glue.is_empty() { &last.text } else { last.text.trim_end() };
                last.text = [kept, glue, next].concat();
                pieces += 1;
            }
            _ => {
                joined.push(line);
                pieces = 1;
            }
        }
        was_full = is_full;
    }
    joined
}

fn length(line: &str) -> usize {
    line.chars().count()
}

/// A console's width shows as a length that no line exceeds.
fn console_width(lines: &[Line]) -> Option<usize> {
    let longest = lines.iter().map(|it| length(&it.text)).max()?;
    let full = || {
        lines
            .iter()
            .map(|it| it.text.trim_start())
            .zip(lines)
            .filter(|it| length(&it.1.text) == longest)
    };
    let first = full().next()?.0;
    let is_shared = longest >= USUAL_WIDTHS[0] && full().any(|it| !starts_alike(first, it.0));
    (is_shared || USUAL_WIDTHS.contains(&longest)).then_some(longest)
}

/// A program's own lines often have one prefix and one length.
fn starts_alike(line: &str, other: &str) -> bool {
    line.trim_start().chars().take(6).eq(other.chars().take(6))
}

fn starts_message(line: &str) -> bool {
    let start = regex!(
        r#"(?x-u)^(?:[\w.]*(?:Error|Exception)\b | (?i:error|warning|fatal|note)\ ?: | g?make(?:\[\d+\])?: | --\ | \[\ *\d | File\ "
          | Traceback | Call\ Stack | CMake\ (?:Error|Warning) | Aborted | Segmentation | terminate\ called | what\(\) | collect2 | FAILED
          | compilation\ terminated | \d+\ errors?\ | detected\ during | (?:argument|operand)\ types | nvcc\ | ninja:
          | (?:[A-Za-z]:[\\/]|/)(?u:.*):\ (?:fatal\ )?(?:error|warning|note))"#
    );
    start.is_match(line)
}

/// CMake fills the lines of the paragraph under its heading.
fn is_cmake_text(before: &str, line: &str) -> bool {
    before.contains("CMake Error")
        && before.trim_end().ends_with(':')
        && !line.trim_end().ends_with(['.', ':'])
}

/// An error's sentence stops, or the next line starts, where no sentence can.
fn breaks_off(line: &str, next: &str) -> bool {
    if !regex!(r"(?-u)(?i:error|fatal)\b|undefined|unresolved").is_match(line) {
        return false;
    }
    let end = regex!(
        r"(?x-u)(?:[\d)]\ ?:\ (?:fatal\ )?error(?:\ [A-Z]+\d+)?\ ?:?
          | \ (?:an?|the|to|of|for|in|on|from|with|is|was|has|no|not|such|or|named|member|identifier|expected|checking|undefined|reference|external|cannot))\s*$"
    );
    let start = regex!(
        r"(?-u)^(?:: |(?:is|was|has|not|of|for|to|on|or|does|file|directory|declared|undefined|member) )"
    );
    end.is_match(line) || start.is_match(next)
}
