//! The errors that a compile has whatever its unknown macros stand for.
//!
//! The text is compiled again with a placeholder for each of them. An error that both compiles
//! give, before any that the placeholders could have caused, does not come of those macros.

use super::{macros, names, place};
use crate::attempt::Attempt;
use crate::log::Message;
use crate::task::Task;
use crate::text::{self, is_plain};
use gpulint_base::Location;

/// A valid size, alignment and vector width.
const VALUE: &str = "16";
const TYPE: &str = "float";
const MAX_ROUNDS: usize = 3;

/// Those of `best`. `first` was made before any macro was guessed. `None` if cancelled.
pub(super) fn errors<'a>(
    task: &Task<'_>,
    first: &Attempt,
    best: &'a Attempt,
    unknown: &[String],
) -> Option<Vec<&'a Message>> {
    let switches = &best.setup.switches;
    let baseline = if switches.is_empty() { best } else { first };
    if !best.errors().any(|error| is_apart_from(task, baseline, error, unknown)) {
        return Some(Vec::new());
    }
    let (probe, unknown) = with_placeholders(task, best, unknown.to_vec())?;

    let is_same = |a: &Message, b: &Message| {
        a.text == b.text && place::own(task.program, a) == place::own(task.program, b)
    };
    let is_open = |name: &str| !switches.iter().any(|it| it == name) && names::is_open(task, name);
    let lines = task.program.files().flat_map(|file| file.text().lines());
    // Both compiles took the same side of such a test, and the other may declare other types.
    let has_open_test = lines.flat_map(text::tested_names).any(is_open);
    let mut uses = unknown.iter().flat_map(|name| task.program.uses_in_code(name));
    let may_hide_declarations = has_open_test || uses.any(|used| is_statement(&used));
    let shared = probe.errors().map_while(|error| {
        let is_sure = is_apart_from(task, baseline, error, &unknown)
            && baseline.errors().any(|it| is_same(it, error))
            && (error.is_about_syntax() || !may_hide_declarations)
            && !text::guards(&place::own(task.program, error)?).into_iter().any(is_open);
        best.errors().find(|it| is_sure && is_same(it, error))
    });
    Some(shared.collect())
}

/// Also gives the macros that were defined: one that is unknown may hide the next.
fn with_placeholders(
    task: &Task<'_>,
    best: &Attempt,
    mut unknown: Vec<String>,
) -> Option<(Attempt, Vec<String>)> {
    let mut rounds = 1..MAX_ROUNDS;
    loop {
        let mut setup = best.setup.clone();
        for name in unknown.iter().filter(|it| is_plain(it) && !best.setup.switches.contains(it)) {
            let is_type = task.program.uses_in_code(name).any(|it| names::starts_declaration(&it));
            setup.options.push(format!("-D{name}={}", if is_type { TYPE } else { VALUE }));
        }
        let probe = Attempt::run(task, setup)?;
        let mut revealed = macros::missing(task, &probe).map(|it| it.names).unwrap_or_default();
        revealed.retain(|name| !unknown.contains(name));
        if revealed.is_empty() || rounds.next().is_none() {
            return Some((probe, unknown));
        }
        unknown.extend(revealed);
    }
}

fn is_statement(used: &Location) -> bool {
    let (before, after) = text::around(used);
    let before = before.trim_end();
    (before.is_empty() || before.ends_with([';', '{', '}'])) && after.trim_start().starts_with(';')
}

/// Whether an error is about no missing name, and its statement holds none.
fn is_apart_from(task: &Task<'_>, baseline: &Attempt, error: &Message, unknown: &[String]) -> bool {
    if error.undeclared_name().is_some() {
        return names::is_typo(task, error);
    }
    let Some(at) = place::own(task.program, error) else { return false };
    let start = at.file.text()[..at.range.start].rfind([';', '{', '}']).unwrap_or(0);
    let line = at.file.line_range(at.start().line);
    let statement = Location::new(&at.file, start.min(line.start)..line.end);
    let undeclared = baseline.errors().filter(|it| it.undeclared_name().is_some());
    let mut places = undeclared.filter_map(|it| place::own(task.program, it));
    text::directive(text::line_of(&at)).is_none()
        && !text::names(statement.text()).any(|(_, name)| unknown.iter().any(|it| it == name))
        && !places.any(|it| it.file == at.file && statement.range.contains(&it.range.start))
}
