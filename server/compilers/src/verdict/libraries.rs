//! What a compile says where a library was stood in for, or was found without the build's word.

use super::findings::{MAX_ERRORS, tidy};
use super::outcomes::note;
use super::prerequisites::INSTALL_THE_HEADER;
use super::{place, standard};
use crate::attempt::Attempt;
use crate::libraries::{UNKNOWN_TYPE, is_library_name};
use crate::log::Message;
use crate::rules::COMPILE_SKIPPED;
use crate::task::{Skip, Task};
use crate::text;
use gpulint_base::{Finding, Location};

/// The note for a compile that passed with stand-ins.
pub(super) fn unchecked_calls(task: &Task<'_>, attempt: &Attempt) -> Option<Finding> {
    let (libraries, headers): (Vec<_>, Vec<_>) =
        attempt.setup.libraries.stood_in(&attempt.run).unzip();
    let header = headers.first()?;
    let libraries = libraries.join(", ");
    let reason = format!(
        "the header `{header}` was not found: all but the calls to {libraries} was compiled"
    );
    let skip =
        Skip::new(reason, INSTALL_THE_HEADER).at(include_of(task, header)).lacking([*header]);
    Some(note(task, &COMPILE_SKIPPED, skip))
}

/// The note for a failure that the library which the project means might not have had.
pub(super) fn skip(task: &Task<'_>, attempt: &Attempt) -> Option<Skip> {
    let (libraries, run) = (&attempt.setup.libraries, &attempt.run);
    let mut errors = attempt.errors().take(MAX_ERRORS);
    if let Some((_, header)) = libraries.stood_in(run).next() {
        errors.find(|error| {
            may_come_of_a_library(task, error) || may_come_of_a_stand_in(task, error)
        })?;
        let skip = Skip::new(format!("the header `{header}` was not found"), INSTALL_THE_HEADER);
        return Some(skip.at(include_of(task, header)).lacking([header]));
    }
    let folder = libraries.found_in(run)?.display();
    let error = errors.find(|error| may_come_of_a_library(task, error))?;
    let reason = format!("it may be for another release of a library: {}", tidy(&error.text));
    let help = format!(
        "the headers in {folder} were used; name those of your build with `-I` or with `includes` \
         in gpulint.toml"
    );
    Some(Skip::new(reason, help).at(place::of(task.program, error)))
}

pub(super) fn include_of(task: &Task<'_>, header: &str) -> Option<Location> {
    let is_include =
        |at: &Location| matches!(text::directive(text::line_of(at)), Some(("include", _)));
    task.program.uses(header).find(is_include)
}

/// A library also includes standard headers, and which ones differs between releases.
fn may_come_of_a_library(task: &Task<'_>, error: &Message) -> bool {
    let lacking = regex!(
        r#"(?x)namespace\ ['"] | global\ (?:scope|namespace) | incomplete\ type | undefined\ template
            | namespace\ name | not\ a\ template | \b(?:at|c10|torch|oneapi|dnnl|tbb|cv|Eigen)::"#
    );
    let is_the_library_s = |name| name == UNKNOWN_TYPE || is_library_name(name);
    let is_inside = error.place.as_ref().is_some_and(|it| task.program.file_at(&it.path).is_none());
    is_inside
        || lacking.is_match(&error.text)
        || error.undeclared_name().is_some_and(standard::is_declared)
        || regex!(r"\w+").find_iter(&error.text).any(|word| is_the_library_s(word.as_str()))
}

/// The real header may declare any name. And a stand-in's types and values are made up, so
/// whatever is said of their line means nothing.
fn may_come_of_a_stand_in(task: &Task<'_>, error: &Message) -> bool {
    error.undeclared_name().is_some()
        || place::of(task.program, error).is_some_and(|at| {
            let line = text::line_of(&at);
            text::names(line).any(|(start, _)| is_library_name(&line[start..]))
        })
}
