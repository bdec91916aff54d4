//! What the text tells of a name that a compiler found undeclared.

use super::{place, standard};
use crate::attempt::Attempt;
use crate::log::Message;
use crate::task::Task;
use crate::text;
use gpulint_base::{Language, Location};
use std::fs;
use std::path::PathBuf;

const MAX_NEIGHBOURS: usize = 300;

/// `TILE`, `T` or `REAL_t`, but not the languages' own constants. Where the build is not known,
/// this convention is the only sign that a name comes from outside the text.
pub(super) fn looks_like_a_macro(task: &Task<'_>, name: &str) -> bool {
    // OpenCL C has no standard headers, so its host may define their names.
    let is_standard =
        task.unit().language != Language::OpenCl && standard::header_of(name).is_some();
    regex!(r"^_*[A-Z][A-Z0-9_]*$|^[A-Z][A-Z0-9]+_").is_match(name)
        && !regex!(r"^(?:CLK_|QCOM_|DBL_|HALF_|M_(?:PI|E|LN\d+|SQRT)(?:_|\d|$))").is_match(name)
        && !is_standard
}

/// Whether some device, architecture or later standard may provide the name.
pub(super) fn may_be_built_in(name: &str) -> bool {
    let pattern = regex!(
        r"(?x)^(?:_|(?:intel|amd|qcom|arm|img|cl|clk|atom|ndrange|enqueue)_|atomic|CLK_|ATOMIC_|QCOM_
            |(?:DBL|HALF)_|(?:half|double)\d*$|(?:asm|ctz|generic|pipe|queue_t|bit_reverse)$|bitfield_
            |memory_(?:order|scope)|to_(?:global|local|private)$|dot_(?:acc_sat|4x8)
            |(?:get_\w*)?(?:sub|work)_group|(?:convert|as|vloada?|vstorea?)_(?:half|double)
            |get_(?:\w+_linear_id|enqueued_|pipe_|fence|default_queue)|(?:read|write|get)_image
            |(?:reserve_|commit_)?(?:read|write)_pipe)"
    );
    pattern.is_match(name)
}

/// Whether a use of a name is as the type of a declaration.
pub(super) fn starts_declaration(used: &Location) -> bool {
    let (before, after) = text::around(used);
    let is_operand = before.trim_end().ends_with(['=', '+', '-', '*', '/', '<', '>', '[']);
    regex!(r"^(?: +| *\* *)[A-Za-z_]\w* *[=;,()\[]").is_match(after)
        && !is_operand
        && !before.contains("return")
}

/// Whether it starts more than one declaration, and is no built-in type or a misspelling of one.
pub(super) fn is_used_as_an_open_type(task: &Task<'_>, name: &str) -> bool {
    let built_in = [
        "char", "uchar", "short", "ushort", "int", "uint", "long", "ulong", "half", "float",
        "double",
    ];
    let scalar = name.trim_end_matches(char::is_numeric);
    built_in.iter().all(|known| strsim::osa_distance(scalar, known) > 1)
        && task.program.uses(name).filter(starts_declaration).nth(1).is_some()
}

pub(super) fn is_runtime_macro(task: &Task<'_>, name: &str) -> bool {
    task.unit().runtime_macros.iter().any(|known| known == name)
}

/// Whether an option or any `#define` gives it, under whatever condition.
pub(super) fn is_defined(task: &Task<'_>, name: &str) -> bool {
    task.unit().defines.iter().any(|define| define.name.split('(').next() == Some(name))
        || task.program.uses(name).any(|used| is_in_definition(&used))
}

/// Whether neither the text, the options nor a compiler would define a name that is tested.
pub(super) fn is_open(task: &Task<'_>, name: &str) -> bool {
    let reserved = regex!(r"^(?:_|cl(?:es)?_|CL_VERSION|CUDART_|CUDA_VERSION|defined$)");
    !reserved.is_match(name) && !is_defined(task, name)
}

fn is_in_definition(name: &Location) -> bool {
    text::directive(text::around(name).0) == Some(("define", ""))
}

/// A declaration of the name that the compiler passed over, under a false condition.
pub(super) fn inactive_declaration(
    task: &Task<'_>,
    attempt: &Attempt,
    name: &str,
) -> Option<Location> {
    let lacks_it =
        |error: &&Message| error.undeclared_name().or(error.missing_member()) == Some(name);
    let reported = attempt.errors().find(lacks_it)?;
    let first_error = place::of(task.program, reported)?;
    let declarator = regex!(r"^\s*(?:\}|(?:[\w:<>,]+[\s*&]+)+)\s*$");
    task.program.uses(name).find(|used| {
        let before = text::around(used).0;
        let declares =
            is_in_definition(used) || declarator.is_match(before) && !before.contains("return");
        let is_earlier = used.file != first_error.file || used.range.end < first_error.range.start;
        declares && is_earlier && !text::guards(used).is_empty()
    })
}

/// An OpenCL file in the unit's folder, or the one above, that defines a name for others to use.
pub(super) fn defined_nearby(task: &Task<'_>, name: &str) -> Option<PathBuf> {
    let folders = task.program.main().path().ancestors().skip(1).take(2);
    let entries = folders.flat_map(fs::read_dir).flatten().flatten();
    let mut paths: Vec<_> = entries.map(|entry| entry.path()).collect();
    paths.retain(|path| {
        path.extension()
            .is_some_and(|it| ["cl", "clh", "ocl", "opencl"].iter().any(|known| it == *known))
            && task.program.files().all(|file| file.path() != path)
    });
    paths.sort();
    // At file scope: a function, a type or a constant.
    let definition = regex!(r"^(?:\} *|(?:\w+[ *]+)+)$");
    paths.into_iter().take(MAX_NEIGHBOURS).find(|path| {
        let Ok(file) = task.request.sources.read(path) else { return false };
        text::occurrences(file.text(), name).any(|start| {
            let used = Location::new(&file, start..start);
            is_in_definition(&used) || definition.is_match(text::around(&used).0)
        })
    })
}

/// Whether the name is used once, and is a defined macro's with a letter dropped or two swapped.
/// Another letter, or one more at the end, as often makes another macro: `TILE_M`, `TILE_N`.
pub(super) fn is_misspelt_macro(task: &Task<'_>, name: &str) -> bool {
    let is_misspelling_of = |known: &str| {
        let same = name.bytes().zip(known.bytes()).take_while(|(a, b)| a == b).count();
        match (&name.as_bytes()[same..], &known.as_bytes()[same..]) {
            ([_, _], [_, _]) | ([] | [_], _) | (_, []) => false,
            ([a, b, rest @ ..], [c, d, others @ ..]) if a == d && b == c => rest == others,
            (rest, [dropped, others @ ..]) => rest == others && dropped.is_ascii_alphabetic(),
        }
    };
    name.len() > 5
        && task.program.uses(name).nth(1).is_none()
        && task.program.names().any(|known| is_misspelling_of(known) && is_defined(task, known))
}

/// Whether an error is sure, whatever else is missing: its name is used once, and is nearly another.
pub(super) fn is_typo(task: &Task<'_>, error: &Message) -> bool {
    let Some(name) = error.undeclared_name() else { return false };
    let without_digits = |name: &str| name.replace(char::is_numeric, "");
    let is_near = |other: &str| {
        other.len().abs_diff(name.len()) < 2
            && strsim::osa_distance(name, other) == 1
            && without_digits(name) != without_digits(other)
    };
    // In `QUALIFIER REAL name`, a compiler may take the new name for a use.
    let is_declared_here = |used: &Location| {
        let before = text::around(used).0.trim_end_matches([' ', '\t', '*']);
        text::names(before)
            .last()
            .is_some_and(|(_, it)| before.ends_with(it) && looks_like_a_macro(task, it))
    };
    let mut uses = task.program.uses(name);
    name.len() > 3
        && !(looks_like_a_macro(task, name)
            || may_be_built_in(name)
            || is_runtime_macro(task, name))
        && !standard::is_declared(name)
        && uses.next().is_some_and(|used| !is_declared_here(&used))
        && uses.next().is_none()
        && task.program.names().any(is_near)
        && defined_nearby(task, name).is_none()
}
