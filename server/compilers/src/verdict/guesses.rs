//! Compiling again where a failure may only reflect a guessed device, architecture or standard.
//!
//! What the user's own command settles is never tried in another way.

use super::findings::MAX_ERRORS;
use super::{devices, macros, names, place, prerequisites};
use crate::attempt::Attempt;
use crate::backend::{Setup, Tool, opencl};
use crate::log::Message;
use crate::supervise::End;
use crate::task::Task;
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
            language_extensions,
            switch,
            switch,
            as_pytorch_extension,
            newer_cpp,
            older_cpp,
            newer_gpu,
            |task, best| newest_gpu(task, best, "sm_100a"),
            |task, best| newest_gpu(task, best, "sm_120a"),
            older_gpu,
            last_gpu_in_lockstep,
            separate_compilation,
            // The code that the others let the compiler reach may need them too.
            language_extensions,
        ],
        Language::Hip => &[switch, switch, newer_cpp, older_cpp],
        Language::Sycl => &[switch, switch, newer_cpp],
    };
    let mut better = None;
    for guess in guesses {
        let best = better.as_ref().unwrap_or(first);
        if best.errors().next().is_none() || prerequisites::missing_input(task, best).is_some() {
            break;
        }
        if let Some(setup) = guess(task, best) {
            let attempt = Attempt::run(task, setup)?;
            if is_better(task, &attempt, best) {
                better = Some(attempt);
            }
        }
    }
    Some(better)
}

/// All that a compile rested on and that the user's own build may not have, in words.
pub(super) fn made(task: &Task<'_>, first: &Setup, attempt: &Attempt) -> Vec<String> {
    let (setup, run) = (&attempt.setup, &attempt.run);
    let mut guesses = setup.guesses.clone();
    let version = setup.opencl_version.filter(|_| setup.opencl_version != first.opencl_version);
    guesses.extend(version.map(|it| format!("`-cl-std={}`", it.flag())));
    let standard = setup.cpp_standard.filter(|_| setup.cpp_standard != first.cpp_standard);
    guesses.extend(standard.map(|year| format!("`-std=c++{year}`")));
    let gpu = setup.architecture.as_ref().filter(|_| setup.architecture != first.architecture);
    guesses.extend(gpu.map(|name| format!("`-arch={name}`")));
    guesses.extend(setup.templates.iter().map(|it| format!("`{}` from its template", it.header)));
    guesses.extend(setup.libraries.stood_in(run).map(|(name, _)| format!("a stand-in for {name}")));
    if task.command.is_some() {
        guesses.extend(setup.libraries.found_in(run).map(|it| format!("`-I{}`", it.display())));
        guesses
            .extend(matches!(setup.tool, Tool::Nvrtc(..)).then(|| "NVRTC in place of nvcc".into()));
    } else if !task.program.utf16_files().is_empty() {
        guesses.push("UTF-16 read as text".into());
    }
    guesses
}

fn is_better(task: &Task<'_>, new: &Attempt, old: &Attempt) -> bool {
    let lines = |attempt: &Attempt| -> Vec<_> {
        let places = attempt.errors().filter_map(|error| place::of(task.program, error));
        places.map(|it| (it.start().line, it.file)).collect()
    };
    match new.run.end {
        End::Passed => true,
        End::Failed => {
            let is_granted =
                |error: &Message| new.setup.options.iter().any(|it| error.text.contains(it));
            if old.errors().any(is_granted) {
                return true;
            }
            let (new, old) = (lines(new), lines(old));
            let first_is_mended = old.first().is_some_and(|first| !new.contains(first));
            !new.is_empty() && (first_is_mended || new.len() < old.len())
        }
        _ => false,
    }
}

/// A syntax error, or an ordinary name that is declared nowhere, is wrong everywhere.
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
    (is_sample && may_depend_on_device(task, best)).then_some(())?;
    Some(opencl::generic_clang(task)?.guessing("a device with every extension"))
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
    let name = task.command.is_none().then(|| macros::wanted_switch(task, best))??;
    let mut setup = best.setup.guessing(format!("`-D{name}`"));
    setup.switches.push(name);
    Some(setup)
}

/// nvcc names the option that an error wants. A library that tests for one may fail in any way.
fn language_extensions(task: &Task<'_>, best: &Attempt) -> Option<Setup> {
    (task.command.is_none() && matches!(best.setup.tool, Tool::Nvcc(..))).then_some(())?;
    let extensions = [
        ("--extended-lambda", regex!("(?i)extended.lambda")),
        ("--expt-relaxed-constexpr", regex!("(?i)relaxed.constexpr")),
    ];
    let is_on =
        |option: &str| best.setup.options.iter().chain(&task.unit().flags).any(|it| it == option);
    let (mut wanted, others): (Vec<_>, Vec<_>) = (extensions.into_iter())
        .filter(|(option, _)| !is_on(option))
        .partition(|(_, words)| best.errors().any(|error| words.is_match(&error.text)));
    let may_test_for_them = || {
        task.program.foreign_headers().any(|it| it.contains('/') || !it.ends_with(".h"))
            || task.program.files().any(|file| others.iter().any(|it| it.1.is_match(file.text())))
    };
    let is_plain_mistake = |error: &Message| error.is_about_syntax() || names::is_typo(task, error);
    if wanted.is_empty() && !best.errors().all(is_plain_mistake) && may_test_for_them() {
        wanted = others;
    }
    wanted.into_iter().fold(None, |setup, (option, _)| {
        let mut setup = setup.as_ref().unwrap_or(&best.setup).guessing(format!("`{option}`"));
        setup.options.push(option.into());
        Some(setup)
    })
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
    (task.command.is_none() && task.unit().cpp_standard.is_none() && seems_newer())
        .then(|| in_standard(best, 20))
}

/// C++17 took some things away, and added names such as `std::data` and `std::byte`.
fn older_cpp(task: &Task<'_>, best: &Attempt) -> Option<Setup> {
    let pattern =
        regex!(r#"(?i)is ambiguous|exception specification|c\+\+ ?17|register|namespace "std"#);
    let seems_older = best.errors().any(|error| pattern.is_match(&error.text));
    // CMake passes an older standard only to a compiler whose default is another.
    let is_open = task.command.is_none_or(|command| command.is_configurable());
    (is_open && task.unit().cpp_standard.is_none() && seems_older).then(|| in_standard(best, 14))
}

fn in_standard(best: &Attempt, year: u8) -> Setup {
    Setup { cpp_standard: Some(year), ..best.setup.clone() }
}

fn newer_gpu(task: &Task<'_>, best: &Attempt) -> Option<Setup> {
    let pattern =
        regex!(r#"(?i)cluster|cuda::|cooperative_groups|nvcuda|"atomic|static assert|#error"#);
    let seems_newer = |error: &Message| {
        devices::names_an_architecture(error)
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
    on_architecture(task, best, name).filter(|_| best.errors().any(devices::names_an_architecture))
}

fn older_gpu(task: &Task<'_>, best: &Attempt) -> Option<Setup> {
    on_architecture(task, best, "sm_52").filter(|_| best.errors().any(devices::needs_an_older_gpu))
}

/// Code with the old warp functions may also need what came just before they went.
fn last_gpu_in_lockstep(task: &Task<'_>, best: &Attempt) -> Option<Setup> {
    on_architecture(task, best, "sm_61")
        .filter(|_| best.setup.architecture.as_deref() == Some("sm_52"))
}

/// `torch.utils.cpp_extension` passes these, as PyTorch has its own operators for half precision.
fn as_pytorch_extension(task: &Task<'_>, best: &Attempt) -> Option<Setup> {
    let options = [
        "-D__CUDA_NO_HALF_OPERATORS__",
        "-D__CUDA_NO_HALF_CONVERSIONS__",
        "-D__CUDA_NO_BFLOAT16_CONVERSIONS__",
        "-D__CUDA_NO_HALF2_OPERATORS__",
    ];
    let is_ambiguous = best.errors().any(|error| error.text.starts_with("more than one "));
    let mut headers = task.program.foreign_headers();
    let uses_pytorch = headers.any(|header| regex!("^(?:torch|ATen|c10)/").is_match(header));
    (task.command.is_none() && is_ambiguous && uses_pytorch).then_some(())?;
    let mut setup = best.setup.guessing("the options of PyTorch's extension builder");
    setup.options.extend(options.map(str::to_owned));
    Some(setup)
}

fn on_architecture(task: &Task<'_>, best: &Attempt, name: &str) -> Option<Setup> {
    (task.is_device_unknown() && best.setup.tool.toolkit()?.builds(name, task.runner))
        .then(|| Setup { architecture: Some(name.to_owned()), ..best.setup.clone() })
}

fn separate_compilation(task: &Task<'_>, best: &Attempt) -> Option<Setup> {
    let pattern = regex!(r"Unresolved extern|separate compilation|relocatable|rdc");
    let is_needed = best.errors().any(|error| pattern.is_match(&error.text));
    (task.unit().relocatable_device_code.is_none() && is_needed)
        .then(|| Setup { relocatable: true, ..best.setup.guessing("`-rdc=true`") })
}
