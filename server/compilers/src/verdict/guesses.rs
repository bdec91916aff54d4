//! Compiling again where a failure may only reflect a guessed device, architecture or standard.

use super::findings::MAX_ERRORS;
use super::{doubts, macros, names, obstacles, place};
use crate::backend::{Setup, Tool, opencl};
use crate::log::{End, Message};
use crate::task::{Attempt, Task};
use gpulint_base::{ClVersion, Language};

/// One way to guess again: the next setup to try, if it has any prospect.
type Guess = fn(&Task<'_>, &Attempt) -> Option<Setup>;

/// A better attempt than the first, if there is one. The outer `None` means cancelled.
pub(super) fn improve(task: &Task<'_>, first: &Attempt) -> Option<Option<Attempt>> {
    let guesses: &[Guess] = match task.unit().language {
        Language::OpenCl | Language::OpenClHost => &[
            any_device,
            |task, best| opencl_version(task, best, ClVersion::V2_0),
            |task, best| opencl_version(task, best, ClVersion::V3_0),
        ],
        Language::Cuda => &[
            switch,
            switch,
            as_pytorch_extension,
            newer_cpp,
            older_cpp,
            newer_gpu,
            |task, best| newest_gpu(task, best, "sm_100a"),
            |task, best| newest_gpu(task, best, "sm_120a"),
            older_gpu,
            separate_compilation,
        ],
        Language::Sycl => &[switch, switch, newer_cpp],
    };
    let mut better = None;
    for guess in guesses {
        let best = better.as_ref().unwrap_or(first);
        if best.errors().next().is_none() || obstacles::missing_input(task, best).is_some() {
            break;
        }
        if let Some(setup) = guess(task, best) {
            let attempt = task.attempt(setup)?;
            if is_better(task, &attempt, best) {
                better = Some(attempt);
            }
        }
    }
    Some(better)
}

fn is_better(task: &Task<'_>, new: &Attempt, old: &Attempt) -> bool {
    let lines = |attempt: &Attempt| -> Vec<_> {
        let places = attempt.errors().filter_map(|error| place::of(task.program, error));
        places.map(|it| (it.file.fingerprint(), it.start().line)).collect()
    };
    match new.run.end {
        End::Passed => true,
        End::Failed => {
            let (new, old) = (lines(new), lines(old));
            let first_is_mended = old.first().is_some_and(|first| !new.contains(first));
            !new.is_empty() && (first_is_mended || new.len() < old.len())
        }
        _ => false,
    }
}

/// A slip in the syntax, or an ordinary name that is declared nowhere, is wrong everywhere.
fn may_depend_on_device(task: &Task<'_>, attempt: &Attempt) -> bool {
    attempt.errors().take(MAX_ERRORS).any(|error| match error.undeclared_name() {
        Some(name) => {
            names::may_be_built_in(name)
                || names::inactive_declaration(task, attempt, name).is_some()
        }
        None => match error.text.strip_prefix("Cannot find symbol ") {
            // Built-in functions are overloaded, so their names are mangled.
            Some(symbol) => symbol.starts_with('_'),
            None => !error.is_about_syntax(),
        },
    })
}

/// With no target, the installed device is only a sample: clang has every extension.
fn any_device(task: &Task<'_>, best: &Attempt) -> Option<Setup> {
    let is_sample = task.target.is_none() && matches!(best.setup.tool, Tool::Runtime(_));
    (is_sample && may_depend_on_device(task, best)).then(|| opencl::generic_clang(task))?
}

fn opencl_version(task: &Task<'_>, best: &Attempt, version: ClVersion) -> Option<Setup> {
    let unit = task.unit();
    let is_guessed = unit.opencl_version.is_none() && !unit.builds_without_cl_std;
    let is_supported = task.target.is_none_or(|target| target.opencl_versions.contains(&version));
    (is_guessed && is_supported && may_depend_on_device(task, best)).then_some(())?;
    let setup = any_device(task, best).unwrap_or_else(|| best.setup.clone());
    Some(Setup { opencl_version: Some(version), ..setup })
}

/// GPU code is often behind an option of its build, such as `make GPU=1`, that sets a macro.
fn switch(task: &Task<'_>, best: &Attempt) -> Option<Setup> {
    let mut setup = best.setup.clone();
    setup.switches.push(macros::wanted_switch(task, best)?);
    Some(setup)
}

fn newer_cpp(task: &Task<'_>, best: &Attempt) -> Option<Setup> {
    let in_message =
        regex!(r#"(?i)c\+\+ ?2|namespace ['"]std|\bauto\b|designat|constexpr|constant expr"#);
    let in_source = regex!(
        r"(?x)concept\ +\w+\ *= | requires\ *[({] | requires\ +[\w:]+< | consteval | constinit | char8_t
            | using\ enum | <=> | \]\ *<\ *(?:typename|class|int|auto|size_t)
            | <(?:bit|concepts|numbers|ranges|span)>"
    );
    let seems_newer = || {
        best.errors().any(|error| in_message.is_match(&error.text))
            || task.program.files().any(|file| in_source.is_match(file.text()))
    };
    (task.unit().cpp_standard.is_none() && seems_newer())
        .then(|| Setup { cpp_standard: 20, ..best.setup.clone() })
}

/// C++17 took some things away, and added names such as `std::data` and `std::byte`.
fn older_cpp(task: &Task<'_>, best: &Attempt) -> Option<Setup> {
    let pattern =
        regex!(r#"(?i)is ambiguous|exception specification|c\+\+ ?17|register|namespace "std"#);
    let seems_older = best.errors().any(|error| pattern.is_match(&error.text));
    (task.unit().cpp_standard.is_none() && seems_older)
        .then(|| Setup { cpp_standard: 14, ..best.setup.clone() })
}

fn newer_gpu(task: &Task<'_>, best: &Attempt) -> Option<Setup> {
    let pattern =
        regex!(r#"(?i)cluster|cuda::|cooperative_groups|nvcuda|"atomic|static assert|#error"#);
    let seems_newer = |error: &Message| {
        doubts::names_an_architecture(error)
            || pattern.is_match(&error.text)
            || error.undeclared_name().is_some_and(|name| {
                name.starts_with("__") || names::inactive_declaration(task, best, name).is_some()
            })
    };
    on_architecture(task, best, "sm_90a")
        .filter(|_| best.errors().take(MAX_ERRORS).any(seems_newer))
}

/// Neither family of Blackwell has all of the other's instructions.
fn newest_gpu(task: &Task<'_>, best: &Attempt, name: &str) -> Option<Setup> {
    on_architecture(task, best, name).filter(|_| best.errors().any(doubts::names_an_architecture))
}

fn older_gpu(task: &Task<'_>, best: &Attempt) -> Option<Setup> {
    on_architecture(task, best, "sm_52").filter(|_| best.errors().any(doubts::needs_an_older_gpu))
}

/// `torch.utils.cpp_extension` passes these, as PyTorch has its own operators for half precision.
fn as_pytorch_extension(task: &Task<'_>, best: &Attempt) -> Option<Setup> {
    let library_options = &[
        "-D__CUDA_NO_HALF_OPERATORS__",
        "-D__CUDA_NO_HALF_CONVERSIONS__",
        "-D__CUDA_NO_BFLOAT16_CONVERSIONS__",
        "-D__CUDA_NO_HALF2_OPERATORS__",
    ];
    let is_ambiguous = best.errors().any(|error| error.text.starts_with("more than one "));
    let mut headers = task.program.foreign_headers();
    (is_ambiguous && headers.any(|header| regex!("^(?:torch|ATen|c10)/").is_match(header)))
        .then(|| Setup { library_options, ..best.setup.clone() })
}

fn on_architecture(task: &Task<'_>, best: &Attempt, name: &str) -> Option<Setup> {
    (task.target.is_none() && best.setup.tool.toolkit()?.builds(name, task.runner))
        .then(|| Setup { architecture: Some(name.to_owned()), ..best.setup.clone() })
}

fn separate_compilation(task: &Task<'_>, best: &Attempt) -> Option<Setup> {
    let pattern = regex!(r"Unresolved extern|separate compilation|relocatable|rdc");
    let is_needed = best.errors().any(|error| pattern.is_match(&error.text));
    (task.unit().relocatable_device_code.is_none() && is_needed)
        .then(|| Setup { relocatable: true, ..best.setup.clone() })
}
