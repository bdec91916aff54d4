//! What a compile says where a missing header was made from its template.

use super::findings::MAX_ERRORS;
use super::libraries::include_of;
use super::outcomes::note;
use super::place;
use crate::attempt::Attempt;
use crate::libraries::Template;
use crate::log::Message;
use crate::rules::COMPILE_SKIPPED;
use crate::task::{Skip, Task};
use crate::text;
use gpulint_base::Finding;

const MAX_TEMPLATES: usize = 4;
const CONFIGURE: &str = "configure the project, and name the folder of the header that it writes \
                         with `-I` or with `includes` in gpulint.toml";

/// Compiles again for each missing header that has a template. The outer `None` means cancelled.
pub(super) fn supply(task: &Task<'_>, first: &Attempt) -> Option<Option<Attempt>> {
    let mut last = None;
    for _ in 0..MAX_TEMPLATES {
        let attempt = last.as_ref().unwrap_or(first);
        let Some(template) = attempt.errors().find_map(|it| Template::wanted_by(task, it)) else {
            break;
        };
        let mut setup = attempt.setup.clone();
        setup.templates.push(template);
        last = Some(Attempt::run(task, setup)?);
    }
    Some(last)
}

/// The note for a compile that passed.
pub(super) fn assumed(task: &Task<'_>, attempt: &Attempt) -> Option<Finding> {
    let Template { header, file } = attempt.setup.templates.first()?;
    let name = file.path().file_name()?.display();
    let reason = format!("the header `{header}` was made from `{name}`, with every option off");
    Some(note(
        task,
        &COMPILE_SKIPPED,
        Skip::new(reason, CONFIGURE).at(include_of(task, header)).lacking([header]),
    ))
}

/// The real header may change any declaration, so only a syntax error away from its macros is sure.
pub(super) fn skip(task: &Task<'_>, attempt: &Attempt) -> Option<Skip> {
    let templates = &attempt.setup.templates;
    let header = &templates.first()?.header;
    let is_set = |name: &str| {
        templates.iter().any(|it| text::occurrences(it.file.text(), name).next().is_some())
    };
    let is_sure = |error: &Message| {
        error.is_about_syntax()
            && place::of(task.program, error).is_some_and(|at| {
                let on_line = text::names(text::line_of(&at)).map(|(_, name)| name);
                !on_line.chain(text::guards(&at)).any(is_set)
            })
    };
    attempt.errors().take(MAX_ERRORS).find(|error| !is_sure(error))?;
    let reason = format!("the header `{header}` was not found, and its template is not enough");
    Some(Skip::new(reason, CONFIGURE).at(include_of(task, header)).lacking([header]))
}
