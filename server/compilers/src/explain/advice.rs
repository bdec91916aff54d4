//! What a program itself tells its user to do about a failure.

use super::errors;

/// The failure's own line, and those that its message may go on in.
const LINES: usize = 4;

fn instruction(line: &str) -> Option<&str> {
    let sentence = regex!(
        r"(?x)(?:^\s*|[.!:;,]\s+)(?<told>
            (?:(?i:please|hint:|consider|make\ sure|you\ (?:need\ to|are\ required\ to|must|should|may\ need\ to|can\ try))
              | (?:Try|Use|Set|Specify|Install|Reinstall|Rebuild|Recompile|Upgrade|Update|Enable|Disable|Reduce|Increase|Ensure|Pass|Check|Run|Add|Remove|Delete)
              | (?:try|specify|reinstall|rebuild|recompile|upgrade))
            \ .{8,}?)(?:\.\s+[A-Z]|\.?$)"
    );
    let leads_elsewhere = regex!(
        r"(?i-u)\b(?:report|submit|contact|issue|bug|see|refer|review|visit|read|wait|again|--help|backtrace|logs?|note|more (?:details|information)|latest$|given configuration|^check (?:failed|if))\b"
    );
    let told = sentence.captures_iter(line).filter_map(|it| it.name("told"));
    let is_pointer = line.trim_start().starts_with("For more ");
    told.map(|it| it.as_str()).find(|it| !is_pointer && !leads_elsewhere.is_match(it))
}

/// `lines` start with the failure's.
pub fn quoted(lines: &[&str]) -> Option<String> {
    let mut near = lines.iter().filter(|it| !it.trim().is_empty()).take(LINES);
    let told = near.find_map(|it| instruction(it).filter(|_| !errors::is_warning(it)))?;
    Some(format!("the log says what to do: \"{}\"", errors::shortened(told)))
}
