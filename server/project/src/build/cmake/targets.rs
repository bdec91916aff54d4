//! The commands that make targets and set their properties.

use super::CMake;
use super::cache::BUILD_TYPES;
use super::conditions::is_true;
use super::folders::EXACT_TOOLKIT;
use super::hip::PACKAGE_TARGETS;
use super::syntax::Call;
use super::values::position;
use crate::build::reader::{path_of, spell};
use crate::traced::Traced;
use gpulint_base::Location;
use rustc_hash::FxHashMap;
use std::path::PathBuf;

/// The undecided branches that lead to a place, the outermost first.
pub(super) type Branch = Vec<u32>;

/// Each value remembers its branch: it is certain for a target that exists in no other.
#[derive(Clone, Default)]
pub(super) struct Properties(Vec<(String, Traced, Branch)>);

pub(super) struct Target {
    pub name: Traced,
    /// The command that makes it.
    pub location: Location,
    pub folder: PathBuf,
    /// A program or a shared library.
    pub links: bool,
    /// A command that cannot be followed was given it.
    pub is_opaque: bool,
    aliases: Vec<String>,
    branch: Branch,
    properties: Properties,
    /// Those of `SETTINGS` that are set, as they stand at the end of its folder.
    settings: FxHashMap<String, Traced>,
}

/// Properties that a target takes from the variable `CMAKE_<name>` when it is made.
const INITIALISED: [&str; 6] = [
    "HIP_ARCHITECTURES",
    "HIP_STANDARD",
    "CUDA_ARCHITECTURES",
    "CUDA_SEPARABLE_COMPILATION",
    "CUDA_STANDARD",
    "CXX_STANDARD",
];

const SETTINGS: [&str; 19] = [
    "CMAKE_BUILD_TYPE",
    "CMAKE_CUDA_FLAGS",
    "CMAKE_CXX_FLAGS",
    "CMAKE_EXE_LINKER_FLAGS",
    "CMAKE_SHARED_LINKER_FLAGS",
    "CMAKE_CUDA_COMPILER",
    "CMAKE_CXX_COMPILER",
    "CUDA_NVCC_FLAGS",
    "CUDA_SEPARABLE_COMPILATION",
    "CUDAToolkit_ROOT",
    "CUDA_TOOLKIT_ROOT_DIR",
    "ACPP_TARGETS",
    "CMAKE_CXX_STANDARD_LIBRARIES",
    EXACT_TOOLKIT,
    "CMAKE_HIP_FLAGS",
    "CMAKE_HIP_COMPILER",
    "CMAKE_HIP_PLATFORM",
    "ROCM_PATH",
    PACKAGE_TARGETS,
];

/// FindCUDA defines this for nvcc, and not for the host's compiler.
const FIND_CUDA_MACRO: &str = "$<$<COMPILE_LANGUAGE:CUDA>:NVCC>";

/// Each command that adds to a property: of one target, and of a folder's.
const ADDING: [(&str, &str, &str); 9] = [
    ("INCLUDE_DIRECTORIES", "target_include_directories", "include_directories"),
    ("INCLUDE_DIRECTORIES", "", "cuda_include_directories"),
    ("COMPILE_DEFINITIONS", "target_compile_definitions", "add_compile_definitions"),
    ("COMPILE_OPTIONS", "target_compile_options", "add_compile_options"),
    ("COMPILE_FLAGS", "", "add_definitions"),
    ("COMPILE_FEATURES", "target_compile_features", ""),
    ("LINK_OPTIONS", "target_link_options", "add_link_options"),
    ("LINK_LIBRARIES", "target_link_libraries", "link_libraries"),
    ("SOURCES", "target_sources", ""),
];

impl Target {
    pub fn is_named(&self, name: &str) -> bool {
        *self.name == *name || self.aliases.iter().any(|alias| alias == name)
    }

    pub fn property(&self, name: &str) -> Traced {
        let values = self.properties.0.iter().filter(|(key, ..)| key == name);
        let value =
            |(_, value, branch): &(String, Traced, Branch)| match self.branch.starts_with(branch) {
                true => value.clone(),
                false => value.clone().into_doubt(),
            };
        Traced::join(values.map(value), ";")
    }

    /// Whether its CUDA sources are built for whatever nvcc builds for by default.
    pub fn has_default_architecture(&self) -> bool {
        self.property("CUDA_ARCHITECTURES").is_unknown_word()
            && self.property("SOURCES").split(';').any(|source| source.ends_with(".cu"))
    }

    pub fn setting(&self, name: &str) -> Traced {
        self.settings.get(name).cloned().unwrap_or_default()
    }
}

impl CMake<'_, '_> {
    pub(super) fn target_named(&self, name: &str) -> Option<usize> {
        self.targets.iter().rposition(|target| target.is_named(name))
    }

    pub(super) fn target_command(&mut self, call: &Call, arguments: &[Traced]) -> Option<()> {
        self.reader
            .spend(self.targets.len() * 8 + arguments.iter().map(Traced::weight).sum::<usize>());
        match call.name.as_str() {
            "add_executable" | "add_library" | "cuda_add_executable" | "cuda_add_library" => {
                self.add_target(call, arguments);
            }
            // FindHIP's, which pass options of their own to hipcc.
            "hip_add_executable" | "hip_add_library" => {
                let target = self.add_target(call, arguments)?;
                self.targets[target].is_opaque = true;
            }
            "set_target_properties" => {
                let (names, pairs) = arguments.split_at(position(arguments, "PROPERTIES")?);
                for pair in pairs[1..].chunks_exact(2) {
                    self.set_property(names, &pair[0], &pair[1..], false);
                }
            }
            "set_property" if **arguments.first()? == *"TARGET" => {
                let (names, rest) = arguments.split_at(position(arguments, "PROPERTY")?);
                let appends = names.iter().any(|word| word.starts_with("APPEND"));
                self.set_property(names, rest.get(1)?, &rest[2..], appends);
            }
            "set_property" if **arguments.first()? == *"SOURCE" => {
                let (files, rest) = arguments.split_at(position(arguments, "PROPERTY")?);
                self.set_source_property(&files[1..], rest.get(1)?, &rest[2..]);
            }
            "set_property" if **arguments.first()? == *"DIRECTORY" => {
                let rest = &arguments[position(arguments, "PROPERTY")?..];
                self.add_to_folder(rest.get(1)?, &rest[2..]);
            }
            "set_source_files_properties" => {
                let (files, pairs) = arguments.split_at(position(arguments, "PROPERTIES")?);
                for pair in pairs[1..].chunks_exact(2) {
                    self.set_source_property(files, &pair[0], &pair[1..]);
                }
            }
            "remove_definitions" => self.remove_definitions(arguments),
            "add_sycl_to_target" => {
                let name = arguments.get(position(arguments, "TARGET").map_or(0, |at| at + 1))?;
                let target = self.target_named(name)?;
                self.targets[target].is_opaque = true;
                self.add_property(target, "SYCL", name.clone());
            }
            name => {
                let (property, of_target, _) =
                    ADDING.iter().find(|it| it.1 == name || it.2 == name)?;
                match *of_target == name {
                    true => _ = self.add_to_target(property, arguments),
                    false => self.add_to_folder(property, arguments),
                }
            }
        }
        Some(())
    }

    pub(super) fn add_target(&mut self, call: &Call, arguments: &[Traced]) -> Option<usize> {
        let (name, rest) = arguments.split_first()?;
        if position(rest, "ALIAS") == Some(0) {
            let target = self.target_named(rest.get(1)?)?;
            self.targets[target].aliases.push(name.to_string());
            return None;
        }
        self.reader.spend(self.folder.properties.0.len() * 256 + 1024).then_some(())?;
        let is_shared = position(rest, "SHARED").or(position(rest, "MODULE")).is_some();
        self.targets.push(Target {
            name: name.clone(),
            location: call.location.clone(),
            folder: self.folder.path.clone(),
            links: is_shared || call.name.ends_with("executable"),
            is_opaque: position(rest, "IMPORTED").is_some(),
            aliases: Vec::new(),
            branch: self.branch.clone(),
            properties: self.folder.properties.clone(),
            settings: self.settings(),
        });
        let target = self.targets.len() - 1;
        for property in INITIALISED {
            if let Some(value) = self.lookup(&format!("CMAKE_{property}")) {
                self.add_property(target, property, value);
            }
        }
        if call.name.starts_with("cuda_") {
            self.add_property(target, "COMPILE_DEFINITIONS", Traced::plain(FIND_CUDA_MACRO));
        }
        if is_shared {
            let symbol = name.replace(|c: char| !c.is_ascii_alphanumeric(), "_") + "_EXPORTS";
            self.add_property(target, "DEFINE_SYMBOL", name.respelled(symbol));
        }
        if self.value("CMAKE_INCLUDE_CURRENT_DIR").decided().is_none_or(is_true) {
            let folders = [spell(&self.folder.binary), spell(&self.folder.path)];
            self.add_property(target, "INCLUDE_DIRECTORIES", Traced::join(folders, ";"));
        }
        let (sources, options) = rest.split_at(position(rest, "OPTIONS").unwrap_or(rest.len()));
        self.add_property(target, "SOURCES", self.listed("SOURCES", sources));
        self.add_property(
            target,
            "COMPILE_OPTIONS",
            self.listed("", options.get(1..).unwrap_or_default()),
        );
        Some(target)
    }

    fn settings(&self) -> FxHashMap<String, Traced> {
        let is_set =
            |name: &str| self.variables.get(name).or_else(|| self.cache.get(name)).is_some();
        let by_type = BUILD_TYPES.iter().flat_map(|(name, _)| {
            ["CUDA", "HIP", "CXX"].map(|language| format!("CMAKE_{language}_FLAGS_{name}"))
        });
        let names = SETTINGS.into_iter().map(str::to_owned).chain(by_type);
        let names = names.filter(|name| is_set(name) || self.has_gap && name.ends_with("FLAGS"));
        names.map(|name| (name.clone(), self.value(&name))).collect()
    }

    /// A folder's flags count as they stand at its end, even for the targets before them.
    pub(super) fn finish_targets(&mut self) {
        let settings = self.settings();
        for target in self.targets.iter_mut().filter(|target| target.folder == self.folder.path) {
            for (name, value) in &settings {
                // The same text was more certain inside the branch that made the target.
                if target.settings.get(name).is_none_or(|early| **early != **value) {
                    target.settings.insert(name.clone(), value.clone());
                }
            }
        }
    }

    /// The values as one list, with paths made absolute and keywords left out.
    fn listed(&self, property: &str, values: &[Traced]) -> Traced {
        const KEYWORDS: [&str; 13] = [
            "SYSTEM",
            "BEFORE",
            "AFTER",
            "STATIC",
            "SHARED",
            "MODULE",
            "OBJECT",
            "INTERFACE",
            "WIN32",
            "EXCLUDE_FROM_ALL",
            "MACOSX_BUNDLE",
            "optimized",
            "general",
        ];
        let holds_paths = matches!(property, "SOURCES" | "INCLUDE_DIRECTORIES");
        let absolute = |value: &Traced| match path_of(&self.folder.path, value) {
            Some(path) if holds_paths && !value.contains(['<', '>', ';']) => {
                value.respelled(spell(&path).to_string())
            }
            _ => value.clone(),
        };
        Traced::join(values.iter().filter(|it| !KEYWORDS.contains(&it.as_str())).map(absolute), ";")
    }

    fn add_property(&mut self, target: usize, property: &str, value: Traced) {
        self.targets[target].properties.0.push((property.to_owned(), value, self.branch.clone()));
    }

    fn add_to_target(&mut self, property: &str, arguments: &[Traced]) -> Option<()> {
        let target = self.target_named(arguments.first()?)?;
        let is_visibility =
            |word: &Traced| matches!(word.as_str(), "PUBLIC" | "PRIVATE" | "INTERFACE");
        for group in arguments[1..].chunk_by(|_, next| !is_visibility(next)) {
            let visibility = if is_visibility(&group[0]) { group[0].as_str() } else { "" };
            let value = self.listed(property, &group[usize::from(!visibility.is_empty())..]);
            if visibility != "PRIVATE" {
                self.add_property(target, &format!("INTERFACE_{property}"), value.clone());
            }
            if visibility != "INTERFACE" {
                self.add_property(target, property, value);
            }
        }
        Some(())
    }

    fn add_to_folder(&mut self, property: &str, arguments: &[Traced]) {
        let value = self.listed(property, arguments);
        let reaches_back =
            matches!(property, "INCLUDE_DIRECTORIES" | "COMPILE_DEFINITIONS" | "COMPILE_FLAGS");
        for target in 0..self.targets.len() {
            if reaches_back
                && self.targets[target].folder == self.folder.path
                && self.reader.spend(value.weight())
            {
                self.add_property(target, property, value.clone());
            }
        }
        self.folder.properties.0.push((property.to_owned(), value, self.branch.clone()));
    }

    fn set_property(&mut self, names: &[Traced], property: &str, values: &[Traced], appends: bool) {
        for name in names {
            let Some(target) = self.target_named(name) else { continue };
            let Target { properties, branch, .. } = &mut self.targets[target];
            if !appends && branch.starts_with(&self.branch) {
                properties.0.retain(|(key, ..)| key != property);
            } else if !appends {
                let old = properties.0.iter_mut().filter(|(key, ..)| key == property);
                old.for_each(|(_, value, _)| *value = value.clone().into_doubt());
            }
            self.add_property(target, property, self.listed(property, values));
        }
    }

    /// A file's own language is kept. Its own flags are in doubt for all of its folder's targets.
    fn set_source_property(&mut self, files: &[Traced], property: &str, values: &[Traced]) {
        let value = self.listed(property, values);
        let (property, value) = match (property, value.as_str()) {
            ("LANGUAGE", "CUDA") => ("CUDA_SOURCES", self.listed("SOURCES", files)),
            ("LANGUAGE", "HIP") | ("HIP_SOURCE_PROPERTY_FORMAT", _) => {
                ("HIP_SOURCES", self.listed("SOURCES", files))
            }
            (
                "COMPILE_FLAGS" | "COMPILE_OPTIONS" | "COMPILE_DEFINITIONS" | "INCLUDE_DIRECTORIES",
                _,
            ) => (property, value.into_doubt()),
            _ => return,
        };
        for target in 0..self.targets.len() {
            if self.targets[target].folder == self.folder.path {
                self.add_property(target, property, value.clone());
            }
        }
        self.folder.properties.0.push((property.to_owned(), value, self.branch.clone()));
    }

    fn remove_definitions(&mut self, removed: &[Traced]) {
        let is_certain = self.branch.is_empty() && removed.iter().all(Traced::is_certain);
        let remaining = |item: Traced| match position(removed, &item) {
            Some(_) if is_certain => Traced::default(),
            Some(_) => item.into_doubt(),
            None => item,
        };
        let own = self.targets.iter_mut().filter(|target| target.folder == self.folder.path);
        let lists = own.map(|target| &mut target.properties).chain([&mut self.folder.properties]);
        for (key, value, _) in lists.flat_map(|properties| &mut properties.0) {
            if key == "COMPILE_FLAGS" && self.reader.spend(value.weight()) {
                let items = value.items(&[';']).into_iter().map(remaining);
                *value = Traced::join(items, ";").depending_on(&value.slice(0..0));
            }
        }
    }
}
