//! Comments that suppress a finding.

use gpulint_base::{Finding, Fix, Location, Safety};

/// One for the finding's line and one for its file, as far as the file has room for a comment.
pub fn comments(Finding { rule, location, .. }: &Finding) -> Vec<Fix> {
    let file = &location.file;
    if file.path().extension().is_some_and(|extension| extension == "json") {
        return Vec::new();
    }
    let is_script = gpulint_project::is_build_file(file.path());
    let marker = if is_script { "#" } else { "//" };
    let line = location.start().line;
    let is_continued = line > 1 && file.line_text(line - 1).trim_end().ends_with('\\');
    let ignore = format!("gpulint: ignore[{rule}]");
    let on_line = match (is_continued, is_script) {
        // A comment on a line of its own would end the macro or the command.
        (true, true) => None,
        (true, false) => Some((Location::line(file, line).before(), format!("/* {ignore} */ "))),
        (false, _) => {
            let above = Location::new(file, file.line_range(line)).before();
            // Make would hand a comment after a tab to the shell.
            let indentation = if is_script { "" } else { location.indentation() };
            Some((above, format!("{indentation}{marker} {ignore}\n")))
        }
    };
    let in_file = (Location::new(file, 0..0), format!("{marker} gpulint: ignore-file[{rule}]\n"));
    let fix = |scope: &str, (place, text): (Location, String)| {
        Fix::new(format!("Suppress `{rule}` {scope}"), Safety::Safe, place, &text)
    };
    let on_line = on_line.map(|comment| fix("on this line", comment));
    on_line.into_iter().chain([fix("in this file", in_file)]).collect()
}
