//! What CMake's HIP language and ROCm's package add to a compile.

use super::targets::Target;
use crate::build::command::{Command, Program, release_in};
use crate::build::options::Flag;
use crate::traced::Traced;
use gpulint_base::Language;

/// Holds the architectures as they stood at `find_package(hip)`, which reads them once.
pub(super) const PACKAGE_TARGETS: &str = "hip's targets";

/// `language` is CMake's, and `libraries` are all that the target links.
pub(super) fn add_options(
    command: &mut Command,
    target: &Target,
    language: &str,
    libraries: &Traced,
) {
    let libraries = libraries.items(&[';']);
    let linked = |name: &str| libraries.iter().find(|it| it.as_str() == name);
    if let Some(library) = linked("hip::device").or(linked("hip::host")) {
        command.flags.push(Flag::new("-D", library.respelled("__HIP_PLATFORM_AMD__=1".into())));
    }
    let architectures = match (language, linked("hip::device")) {
        ("HIP", _) if target.setting("CMAKE_HIP_PLATFORM").as_str() == "nvidia" => {
            (command.program, command.complete) = (Some(Program::Hipcc), false);
            return;
        }
        ("HIP", _) => {
            command.flags.push(Flag::new("-x", Traced::plain("hip")));
            command.flags.push(Flag::new("-D", Traced::plain("__HIP_ROCclr__=1")));
            Some(target.property("HIP_ARCHITECTURES"))
        }
        (_, Some(library)) => {
            command.flags.push(Flag::new("-x", library.respelled("hip".into())));
            Some(target.setting(PACKAGE_TARGETS).depending_on(library))
        }
        _ => None,
    };
    let names = architectures.iter().flat_map(|list| list.items(&[';']));
    let names = names.filter(|name| name.starts_with("gfx"));
    command.flags.extend(names.map(|name| Flag::new("--offload-arch", name)));
    if command.language() == Some(Language::Hip) {
        let paths = ["CMAKE_HIP_COMPILER", "CMAKE_CXX_COMPILER", "ROCM_PATH"];
        command.toolkit = paths.iter().find_map(|name| release_in(&target.setting(name), "rocm"));
    }
}
