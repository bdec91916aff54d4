//! Reads a CMake project as CMake would with no options, and lists the commands that it implies.

mod condensed;
mod conditions;
mod control;
mod folders;
mod generator;
mod lowering;
mod scope;
mod syntax;
mod targets;
mod values;

pub(super) use syntax::SyntaxCache;

use super::command::Command;
use super::reader::Reader;
use super::variables::Variables;
use crate::traced::Traced;
use rustc_hash::FxHashMap;
use std::path::{Path, PathBuf};
use syntax::{Body, Call};
use targets::{Branch, Properties, Target};

pub(super) const LISTS: &str = "CMakeLists.txt";

/// How many folders off the way to the one that was asked about are read, for the targets that
/// its own may link to. This bounds the work for one file in a project of any size.
const SIDE_FOLDERS: usize = 12;

struct CMake<'a, 'r> {
    reader: &'a mut Reader<'r>,
    syntax: &'a SyntaxCache,
    /// The folders with a `CMakeLists.txt` from the top to the one asked about, not yet entered.
    route: Vec<PathBuf>,
    side_folders_left: usize,
    folder: Folder,
    variables: Variables,
    cache: Variables,
    functions: FxHashMap<String, Function>,
    targets: Vec<Target>,
    branch: Branch,
    branch_count: u32,
    /// The prefixes, in lower case, of the variables that a package's own script may have set.
    packages: Vec<String>,
    /// A part of the project could not be read, and may set any variable.
    has_gap: bool,
}

#[derive(Clone, Default)]
struct Folder {
    path: PathBuf,
    /// What each target that is made here starts with.
    properties: Properties,
}

#[derive(Clone)]
struct Function {
    parameters: Vec<Traced>,
    body: Body,
    is_macro: bool,
}

/// The commands of the targets in a folder, and of those that were met on the way there.
pub(super) fn commands(folder: &Path, syntax: &SyntaxCache, reader: &mut Reader) -> Vec<Command> {
    let (workspace, lists) = (reader.workspace, folder.join(LISTS));
    let route =
        workspace.folders_above(&lists).filter(|folder| workspace.is_file(&folder.join(LISTS)));
    let mut cmake = CMake {
        route: route.map(Path::to_owned).collect(),
        reader,
        syntax,
        side_folders_left: SIDE_FOLDERS,
        folder: Folder::default(),
        variables: Variables::default(),
        cache: Variables::default(),
        functions: FxHashMap::default(),
        targets: Vec::new(),
        branch: Branch::default(),
        branch_count: 0,
        packages: Vec::new(),
        has_gap: false,
    };
    cmake.enter_top();
    lowering::commands(&cmake.targets, cmake.reader)
}

impl CMake<'_, '_> {
    fn run_command(&mut self, call: &Call, arguments: &[Traced]) {
        let name = call.name.as_str();
        let is_known = self.value_command(name, arguments).is_some()
            || self.folder_command(name, arguments).is_some()
            || self.target_command(call, arguments).is_some();
        if !is_known && !is_harmless(name) {
            self.unknown_command(call, arguments);
        }
    }

    /// It may set any variable that it is given the name of, and change any target.
    fn unknown_command(&mut self, call: &Call, arguments: &[Traced]) {
        let is_name =
            |text: &&Traced| text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        let is_query = ["get_", "find_", "check_"].iter().any(|verb| call.name.starts_with(verb));
        for name in arguments.iter().filter(is_name) {
            match self.target_named(name) {
                Some(target) => self.targets[target].is_opaque |= !is_query,
                None => self.variables.set(name, Traced::unknown()),
            }
        }
        // Packages bring their own ways to add a target, such as `pybind11_add_module`.
        if call.name.contains("add_")
            && arguments.first().is_some_and(|it| self.target_named(it).is_none())
        {
            self.add_target(call, arguments)
                .inspect(|&target| self.targets[target].is_opaque = true);
        }
    }
}

/// Whether a command leaves variables and the flags of targets alone.
fn is_harmless(name: &str) -> bool {
    const NAMES: [&str; 20] = [
        "add_custom_command",
        "add_custom_target",
        "add_dependencies",
        "add_test",
        "cmake_minimum_required",
        "cmake_policy",
        "configure_file",
        "enable_language",
        "enable_testing",
        "export",
        "include_guard",
        "install",
        "link_directories",
        "mark_as_advanced",
        "message",
        "set_tests_properties",
        "source_group",
        "target_link_directories",
        "set_property",
        "include",
    ];
    NAMES.contains(&name)
}
