//! Finds the source of a kernel that a host file creates from a program that is built elsewhere.

use super::host::Host;
use super::program_build::MOST_LEVELS_UP;
use crate::workspace::{Side, Workspace};
use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

/// For each kernel that the host creates and `is_known` denies, the one file nearby that defines it.
pub(crate) fn defining_files(
    host: &Host,
    is_known: impl Fn(&str) -> bool,
    workspace: &Workspace,
) -> BTreeSet<Arc<Path>> {
    let wanted = host.created_kernels.iter().filter(|name| !is_known(name));
    wanted.filter_map(|name| only_definition(name, host.file.path(), workspace)).collect()
}

fn only_definition(kernel: &str, host: &Path, workspace: &Workspace) -> Option<Arc<Path>> {
    let mut levels = workspace.trees_around(host).take(MOST_LEVELS_UP).map(|tree| {
        let sides = [Side::Device, Side::Host];
        (sides.map(|side| tree.defining(kernel, side, workspace)).concat(), tree)
    });
    let (files, tree) = levels.find(|(files, _)| !files.is_empty())?;
    let [file] = &files[..] else { return None };
    // Collections of samples use the same names for different kernels.
    let name = file.file_name()?.to_string_lossy();
    let mut owners = tree.referring_to(&name, Side::Host, workspace).iter().chain([file]);
    let is_program = |path: &Path| workspace.scan(path).has_main;
    let is_foreign = is_program(host) && owners.any(|owner| is_program(owner));
    (!is_foreign).then(|| Arc::clone(file))
}
