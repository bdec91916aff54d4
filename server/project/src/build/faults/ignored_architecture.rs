use crate::build::Command;
use crate::build::architectures::{self, triple};
use crate::build::command::Program;
use crate::build::options::Flag;
use gpulint_base::{Finding, Fix, Language, Safety, declare_rule};

declare_rule! {
    /// The SYCL compiler ignores a flag that names a GPU architecture.
    ///
    /// icpx takes an architecture only as an option for the back end of one of its
    /// `-fsycl-targets`. Anywhere else it drops the flag with no message, and builds for its
    /// default, which for NVIDIA is the oldest architecture that it supports.
    ///
    /// ## Example
    ///
    /// ```make
    /// SYCLFLAGS = -fsycl -fsycl-targets=nvptx64-nvidia-cuda --cuda-gpu-arch=sm_80
    /// ```
    ///
    /// ## Remedy
    ///
    /// Put `-Xsycl-target-backend` in front of the flag, and name its target in `-fsycl-targets`.
    ///
    /// ```make
    /// SYCLFLAGS = -fsycl -fsycl-targets=nvptx64-nvidia-cuda -Xsycl-target-backend --cuda-gpu-arch=sm_80
    /// ```
    pub const IGNORED_ARCHITECTURE_FLAG = ("ignored-architecture-flag", "build", Warning);
}

pub(super) fn check(command: &Command) -> Vec<Finding> {
    let is_dpcpp =
        command.language() == Some(Language::Sycl) && command.program != Some(Program::Acpp);
    if !is_dpcpp || !command.complete || command.has("--offload-new-driver") {
        return Vec::new();
    }
    let check =
        |flag| outside_the_backend(command, flag).or_else(|| without_its_target(command, flag));
    command.flags.iter().filter_map(check).collect()
}

fn is_architecture(option: &str) -> bool {
    option.starts_with("--cuda-gpu-arch") || option.starts_with("--offload-arch")
}

fn outside_the_backend(command: &Command, flag: &Flag) -> Option<Finding> {
    let value = flag.value.as_ref()?;
    let is_short = flag.name == "-Xs" && is_architecture(value);
    if !is_short && !is_architecture(&flag.name)
        || architectures::of(command).iter().any(|it| value.ends_with(&it.fact.target))
    {
        return None;
    }
    let triple = triple(command, if value.contains("gfx") { "amdgcn" } else { "nvptx" })?;
    let backend = match command.value("-fsycl-targets")?.contains(',') {
        true => format!("-Xsycl-target-backend={}", triple.as_str()),
        false => "-Xsycl-target-backend".to_owned(),
    };
    let (whole, first) =
        (flag.spelling(&command.location), flag.words[0].to_word(&command.location));
    let title = format!("pass it with `{backend}`");
    let fix = match is_short {
        true => Fix::new(&title, Safety::Safe, first.location.clone(), &backend),
        false => Fix::new(&title, Safety::Safe, first.location.before(), &format!("{backend} ")),
    };
    let is_editable = first.is_literal() && flag.words.len() == 1 + usize::from(is_short);
    let message = format!(
        "the SYCL compiler ignores `{}`, and does not build for that architecture",
        whole.text
    );
    let finding = Finding::new(&IGNORED_ARCHITECTURE_FLAG, whole.location, message);
    Some(finding.with_help(title).with_fix(is_editable.then_some(fix)))
}

/// A back end's option, where the build has no target with that back end.
fn without_its_target(command: &Command, flag: &Flag) -> Option<Finding> {
    let value = flag.value.as_ref()?;
    let is_backend = flag.name == "-Xs" || flag.name.starts_with("-Xsycl-target-backend");
    let needed = match value.as_str() {
        _ if !is_backend || command.has("-fsycl-targets") => return None,
        option if option.starts_with("-device ") => "spir64_gen",
        option if is_architecture(option) && option.contains("gfx") => "amdgcn-amd-amdhsa",
        option if is_architecture(option) => architectures::NVPTX,
        _ => return None,
    };
    let first = flag.words[0].to_word(&command.location);
    let title = format!("add `-fsycl-targets={needed}`");
    let fix = Fix::new(
        &title,
        Safety::Unsafe,
        first.location.before(),
        &format!("-fsycl-targets={needed} "),
    );
    let message = format!(
        "the SYCL compiler ignores `{}`, because `-fsycl-targets` does not name `{needed}`",
        value.as_str()
    );
    let finding = Finding::new(
        &IGNORED_ARCHITECTURE_FLAG,
        flag.spelling(&command.location).location,
        message,
    );
    Some(finding.with_help(title).with_fix(first.is_literal().then_some(fix)))
}
