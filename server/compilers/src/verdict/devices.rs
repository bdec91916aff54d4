//! Failures that, after every guess, may still come of the device or of a missing fragment.

use super::findings::{MAX_ERRORS, tidy};
use super::{names, place};
use crate::attempt::Attempt;
use crate::backend::Tool;
use crate::log::Message;
use crate::task::{Skip, Task};
use crate::text;
use gpulint_base::{ClVersion, Language, Location};

const NAME_TARGETS: &str = "name the devices with `--target`, or with `targets` in gpulint.toml";
const NAME_PRELUDES: &str = "if the host program joins the files, name that one in `preludes` in \
                             gpulint.toml; if not, include it";
const USE_THE_DEVICE: &str = "on a machine with that device, pass `--target installed`";

pub(super) fn find(task: &Task<'_>, attempt: &Attempt) -> Option<Skip> {
    attempt.errors().take(MAX_ERRORS).find_map(|error| {
        let (cause, help) = if task.is_device_unknown() && depends_on_device(task, attempt, error) {
            ("it needs a particular device, and no target is named".to_owned(), NAME_TARGETS)
        } else if is_beyond_stand_in(task, attempt, error) {
            ("clang lacks a built-in that {targets} may have".to_owned(), USE_THE_DEVICE)
        } else {
            (other_fragment(task, error)?, NAME_PRELUDES)
        };
        let skip = Skip::new(format!("{cause}: {}", tidy(&error.text)), help);
        Some(skip.at(place::of(task.program, error)))
    })
}

pub(super) fn names_an_architecture(error: &Message) -> bool {
    let pattern =
        regex!(r"(?i)\.target|\b(?:sm|compute)_\d|architecture|compute capability|__CUDA_ARCH");
    pattern.is_match(&error.text)
}

pub(super) fn needs_an_older_gpu(error: &Message) -> bool {
    is_legacy_warp_call(error) || redefines_an_atomic(error)
}

/// Code for GPUs before sm_60 brings its own `atomicAdd` for `double`.
fn redefines_an_atomic(error: &Message) -> bool {
    regex!(r#"^function "atomicAdd\(.*already been defined"#).is_match(&error.text)
}

fn is_legacy_warp_call(error: &Message) -> bool {
    let legacy = regex!(r"^__(?:shfl(?:_up|_down|_xor)?|any|all|ballot)$");
    error.text.contains("without '.sync'")
        || error.undeclared_name().is_some_and(|it| legacy.is_match(it))
}

fn depends_on_device(task: &Task<'_>, attempt: &Attempt, error: &Message) -> bool {
    let name = error.undeclared_name();
    let refusal = place::own(task.program, error)
        .filter(|at| matches!(text::directive(text::line_of(at)), Some(("error", _))));
    let declaration = name.and_then(|name| names::inactive_declaration(task, attempt, name));
    if refusal.or(declaration).is_some_and(|at| is_under_a_test_of_the_device(&at)) {
        return true;
    }
    let optional = regex!(
        r"(?x)requires\ .*(?:cl_|__opencl_c|support|extension)|half.*(?:not\ allowed|directly)|directly.*half
            |\basm\b|Cannot\ find\ symbol\ _|exceeds?\ .*(?:limit|max)|too\ much"
    );
    match attempt.setup.tool {
        Tool::Nvcc(..) | Tool::Nvrtc(..) => {
            names_an_architecture(error) || needs_an_older_gpu(error)
        }
        Tool::Hip(..) => regex!(
            r"(?x)needs\ target\ feature | instruction | \basm\b | operand\ for | local\ memory\ \(
                | (?i:warp|wave)"
        )
        .is_match(&error.text),
        Tool::Icpx(_) | Tool::Acpp(_) => name.is_some_and(|name| name.starts_with("__")),
        _ => {
            optional.is_match(&error.text)
                || enables_a_mobile_extension(task) && !error.is_about_syntax()
                || name.is_some_and(|name| is_optional_built_in(task, name))
        }
    }
}

/// These change the language itself, and no desktop compiler has them.
fn enables_a_mobile_extension(task: &Task<'_>) -> bool {
    let pragma = regex!(r"(?m)^#pragma +OPENCL +EXTENSION +cl_(?:qcom|img|altera|intel_channels)");
    let main = task.program.main();
    pragma
        .find_iter(main.text())
        .any(|it| text::guards(&Location::new(main, it.range())).is_empty())
}

/// Hosts often join several files into one program, in ways that cannot be followed.
fn other_fragment(task: &Task<'_>, error: &Message) -> Option<String> {
    (task.unit().language == Language::OpenCl).then_some(())?;
    let unlinked = || error.symbol().filter(|_| error.place.is_none());
    let name = error.undeclared_name().or_else(unlinked)?;
    let holder = names::defined_nearby(task, name)?;
    Some(format!("it seems to be built together with `{}`", holder.file_name()?.display()))
}

fn is_under_a_test_of_the_device(location: &Location) -> bool {
    let is_set_by_compiler = |name: &&str| name.starts_with("__") || name.starts_with("cl_");
    text::guards(location).iter().any(is_set_by_compiler)
}

/// A vendor's function, or one of a later OpenCL C where the version allows it.
fn is_optional_built_in(task: &Task<'_>, name: &str) -> bool {
    let unit = task.unit();
    let later = regex!(
        r"^(?:work_group_|memory_(?:order|scope)|atomic_.*explicit|enqueue_|to_(?:global|local|private))"
    );
    let may_be_later =
        !unit.builds_without_cl_std && unit.opencl_version.is_none_or(|it| it >= ClVersion::V2_0);
    vendor_of(name).is_some()
        || regex!(r"^(?:(?:get_\w*)?sub_group|half\d*$|asm$|__builtin_|dot_(?:acc_sat|4x8))")
            .is_match(name)
        || may_be_later && later.is_match(name)
}

fn vendor_of(name: &str) -> Option<&str> {
    Some(regex!(r"^_*(intel|amd|qcom|QCOM|arm|img|nv)_").captures(name)?.get(1)?.as_str())
}

fn is_beyond_stand_in(task: &Task<'_>, attempt: &Attempt, error: &Message) -> bool {
    let (Tool::Clang(_), Some(target)) = (&attempt.setup.tool, task.target) else { return false };
    let name = error.undeclared_name().unwrap_or_default();
    if target.vendor == "qualcomm" && enables_a_mobile_extension(task) {
        return !error.is_about_syntax();
    }
    let Some(vendor) = vendor_of(name) else {
        return name.starts_with("__builtin_") && attempt.setup.architecture.is_none();
    };
    let prefix = format!("cl_{}_", vendor.to_lowercase());
    // clang declares all of AMD's.
    vendor != "amd"
        && target.features.as_ref().is_none_or(|all| all.iter().any(|it| it.starts_with(&prefix)))
}
