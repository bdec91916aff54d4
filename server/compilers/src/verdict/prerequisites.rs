//! Failures that come of what is, or is not, installed.

use super::findings::tidy;
use super::{names, place, standard};
use crate::attempt::Attempt;
use crate::backend::{Tool, how_to_install};
use crate::log::Message;
use crate::supervise::End;
use crate::task::{Skip, Task};
use crate::text;
use crate::{Compiler, explain};
use gpulint_base::Language;

pub(super) const INSTALL_THE_HEADER: &str =
    "install what provides it, or name its folder with `-I` or with `includes` in gpulint.toml";
const SEE_DOCTOR: &str = "run `gpulint doctor` to test each compiler";

/// Whether the next compiler in line may do better.
pub(crate) fn wants_another_compiler(task: &Task<'_>, attempt: &Attempt) -> bool {
    // nvcc keeps the PTX that leads from these errors to a line.
    let is_from_ptxas = |error: &Message| error.place.is_none() && error.symbol().is_none();
    // Only nvcc knows all that the headers which it includes unasked declare.
    let may_be_declared =
        |it: &Message| it.undeclared_name().is_some() && !names::is_typo(task, it);
    let has_nvcc = attempt.setup.tool.toolkit().is_some_and(|toolkit| toolkit.nvcc.is_some());
    let wants_nvcc = attempt.setup.tool.compiler() == Compiler::Nvrtc
        && has_nvcc
        && !task.is_for_nvrtc()
        && attempt
            .errors()
            .any(|it| needs_host_compiler(it) || is_from_ptxas(it) || may_be_declared(it));
    wants_nvcc || unusable_compiler(task, attempt).is_some()
}

pub(super) fn find(task: &Task<'_>, attempt: &Attempt) -> Option<Skip> {
    missing_input(task, attempt)
        .or_else(|| unusable_compiler(task, attempt))
        .or_else(|| lone_header(task, attempt))
}

/// What no other guess about the build would supply.
pub(super) fn missing_input(task: &Task<'_>, attempt: &Attempt) -> Option<Skip> {
    hip(task, attempt)
        .or_else(|| host_code(task, attempt))
        .or_else(|| missing_header(task, attempt))
        .or_else(|| placeholder_header(task, attempt))
}

/// HIP shares the extension `.cu`, and its compiler declares these names.
fn hip(task: &Task<'_>, attempt: &Attempt) -> Option<Skip> {
    (task.unit().language == Language::Cuda).then_some(())?;
    let of_hip = regex!(
        r"^(?:hip/|hip[A-Z]|HIP_(?:SYMBOL|KERNEL_NAME|DYNAMIC_SHARED)$|_*hip_b?f|__builtin_amdgcn_|__AMDGCN_|__ockl_)"
    );
    // A misspelling of one of the project's own names is no sign of it.
    let mut errors = attempt.errors().filter(|error| !names::is_typo(task, error));
    let (error, name) = errors.find_map(|error| {
        let undeclared = || error.undeclared_name().filter(|_| task.command.is_none());
        let name = error.missing_header().or_else(undeclared)?;
        of_hip.is_match(name).then_some((error, name))
    })?;
    let reason = format!("`{name}` is HIP's, which NVIDIA's compilers do not build alone");
    let help =
        "if the file is HIP, include `hip/hip_runtime.h` or set its `language` in gpulint.toml";
    Some(Skip::new(reason, help).at(place::of(task.program, error)).lacking([name]))
}

/// A header that is one `#error` holds the place of one that a script writes.
fn placeholder_header(task: &Task<'_>, attempt: &Attempt) -> Option<Skip> {
    let at = attempt.errors().filter_map(|error| place::own(task.program, error)).find(|at| {
        let line = at.file.line_range(at.start().line);
        matches!(text::directive(text::line_of(at)), Some(("error", _)))
            && at.file != *task.program.main()
            && text::names(at.file.text()).all(|(start, _)| line.contains(&start))
    })?;
    let name = at.file.path().file_name()?.display().to_string();
    let reason = format!("`{name}` is a placeholder for a header that the build generates");
    Some(Skip::new(reason, "run the step of the build that writes it").at(Some(at)))
}

fn host_code(task: &Task<'_>, attempt: &Attempt) -> Option<Skip> {
    let Tool::Nvrtc(..) = attempt.setup.tool else { return None };
    (!task.is_for_nvrtc()).then_some(())?;
    let error = attempt.errors().find(|error| needs_host_compiler(error))?;
    let reason = format!("only NVRTC is installed, and this needs nvcc: {}", tidy(&error.text));
    Some(Skip::new(reason, how_to_install(Compiler::Nvcc)).at(place::of(task.program, error)))
}

/// NVRTC takes no host code, and lacks the C library that nvcc includes unasked.
fn needs_host_compiler(error: &Message) -> bool {
    let about_host = regex!(r#"\bhost\b|JIT mode|must be a class or namespace|namespace "std""#);
    error.missing_header().is_some()
        || about_host.is_match(&error.text)
        || error.undeclared_name().is_some_and(standard::is_declared)
}

fn missing_header(task: &Task<'_>, attempt: &Attempt) -> Option<Skip> {
    let (error, header) = attempt.errors().find_map(|it| Some((it, it.missing_header()?)))?;
    let skip = Skip::new(format!("the header `{header}` was not found"), INSTALL_THE_HEADER);
    Some(skip.at(place::of(task.program, error)).lacking([header]))
}

fn unusable_compiler(task: &Task<'_>, attempt: &Attempt) -> Option<Skip> {
    match &attempt.run.end {
        End::Unavailable(reason) => return Some(Skip::new(tidy(reason), SEE_DOCTOR)),
        End::Failed => {}
        _ => return None,
    }
    let first = attempt.errors().next();
    if first
        .is_some_and(|it| it.missing_header().is_some() || place::of(task.program, it).is_some())
    {
        return None;
    }
    if let Some(known) = explain::toolchain_fault(&attempt.run.log) {
        return Some(Skip::new(known.message, known.help));
    }
    let (first, tool) = (first?, attempt.setup.tool.title());
    let path = &first.place.as_ref().filter(|place| !task.program.is_entry(&place.path))?.path;
    let header = path.rsplit(['/', '\\']).next()?;
    let reason = format!("{tool} fails in `{header}`, outside the project: {}", tidy(&first.text));
    Some(Skip::new(reason, format!("check the macros and the standard in use, and {SEE_DOCTOR}")))
}

/// A header may lean on what its includer declares, so only a syntax error is sure.
fn lone_header(task: &Task<'_>, attempt: &Attempt) -> Option<Skip> {
    let file = task.program.main();
    let extension = file.path().extension()?.to_str()?.to_lowercase();
    let is_header = regex!(r"^(?:h|hh|hpp|hxx|cuh|clh|inc|inl|ipp|tpp|tcc)$").is_match(&extension);
    (is_header && file.embedding().is_none()).then_some(())?;
    let guard = regex!(r"(?m)^\s*#\s*(?:pragma\s+once|ifndef\s+\w+\s*#\s*define)");
    let is_guarded = guard.is_match(file.text());
    let error = attempt.errors().find(|error| !(is_guarded && error.is_about_syntax()))?;
    // The includer's compile meets the same name, with the same text before it.
    (!task.unit().follows_includer || error.undeclared_name().is_none()).then_some(())?;
    let reason = format!("this header does not build alone: {}", tidy(&error.text));
    let help = "it is compiled with each file that includes it; to check it alone too, include \
                what it uses";
    Some(Skip::new(reason, help).at(place::of(task.program, error)))
}
