//! Reads a CMake project as CMake would, and lists the commands that it implies.

mod branches;
mod cache;
mod condensed;
mod conditions;
mod configure;
mod control;
mod folders;
mod generator;
mod hip;
mod lowering;
mod scope;
mod syntax;
mod targets;
mod values;

pub(super) use syntax::SyntaxCache;

use super::configurations::{BuildOption, Configuration};
use super::faults::ignored_cuda_architectures;
use super::reader::Reader;
use super::variables::Variables;
use crate::traced::Traced;
use gpulint_base::Location;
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
    /// A folder was left unread, so a library's name may be one of its targets.
    has_unread_folder: bool,
    /// The folder that was asked about.
    goal: PathBuf,
    /// Where the top folder's output goes. Nothing on the disk lies there.
    binary_root: PathBuf,
    written: configure::Written,
    /// The variables that a branch which was not taken would have set.
    skipped_variables: Vec<String>,
    further_options: Vec<BuildOption>,
    is_unusable: bool,
    open_functions: usize,
    /// The command that gave the architectures nvcc's default, and the defaults that came after it.
    default_architecture: Option<Location>,
    ignored_architectures: Vec<Location>,
}

#[derive(Clone, Default)]
struct Folder {
    path: PathBuf,
    binary: PathBuf,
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
pub(super) fn read(
    folder: &Path,
    options: &[BuildOption],
    syntax: &SyntaxCache,
    reader: &mut Reader,
) -> Configuration {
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
        has_unread_folder: false,
        goal: folder.to_owned(),
        binary_root: PathBuf::new(),
        written: configure::Written::default(),
        skipped_variables: Vec::new(),
        further_options: Vec::new(),
        is_unusable: false,
        open_functions: 0,
        default_architecture: None,
        ignored_architectures: Vec::new(),
    };
    options.iter().for_each(|option| cmake.cache.set(&option.name, option.value.clone()));
    cmake.enter_top();
    let mut commands = lowering::commands(&cmake.targets, cmake.has_unread_folder, cmake.reader);
    cmake.written.add_to(&mut commands, &cmake.binary_root);
    let takes_default = cmake.targets.iter().any(Target::has_default_architecture);
    let enabled = cmake.default_architecture.filter(|_| takes_default);
    let ignored = cmake.ignored_architectures.into_iter();
    let findings =
        ignored.filter_map(|it| Some(ignored_cuda_architectures::finding(it, enabled.clone()?)));
    Configuration {
        commands,
        findings: findings.collect(),
        further_options: cmake.further_options,
        is_unusable: cmake.is_unusable,
    }
}

impl CMake<'_, '_> {
    fn run_command(&mut self, call: &Call, arguments: &[Traced]) {
        let name = call.name.as_str();
        let is_known = self.cache_command(call, arguments).is_some()
            || self.configure_command(name, arguments).is_some()
            || self.value_command(name, arguments).is_some()
            || self.folder_command(call, arguments).is_some()
            || self.target_command(call, arguments).is_some();
        if !is_known && !is_harmless(name) {
            self.unknown_command(call, arguments);
        }
    }

    /// It may set any variable that it is given the name of, and change any target.
    fn unknown_command(&mut self, call: &Call, arguments: &[Traced]) {
        let is_name =
            |text: &&Traced| text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        self.has_unread_folder |= call.name.starts_with("fetchcontent_");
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
    const NAMES: [&str; 17] = [
        "add_custom_command",
        "add_custom_target",
        "add_dependencies",
        "add_test",
        "cmake_policy",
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
