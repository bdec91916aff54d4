//! What a compiler would be told about a file, with where each part came from.

use gpulint_base::{
    Build, ClVersion, CompileCommand, Define, KnownMacros, Language, Location, RunTimeBuild,
    SourceFile, ToolkitVersion, Unit,
};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Where a setting came from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Origin {
    /// The command line, or the editor's settings.
    Options,
    Stated(Location),
    /// What led to it, and how.
    Inferred(Option<Location>, String),
}

pub(crate) type Sourced<T> = (T, Origin);

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Prelude {
    File(PathBuf),
    Text(Arc<SourceFile>),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Context {
    pub defines: Vec<Sourced<Define>>,
    pub runtime_macros: Vec<Sourced<String>>,
    pub possible_macros: Vec<Sourced<String>>,
    pub known_macros: KnownMacros,
    pub generated_headers: Vec<Arc<SourceFile>>,
    pub include_folders: Vec<Sourced<PathBuf>>,
    pub preludes: Vec<Sourced<Prelude>>,
    /// Each `-include` with the folder that its command runs in, until it has been looked for.
    pub forced_includes: Vec<(String, PathBuf, Origin)>,
    pub opencl_version: Option<Sourced<ClVersion>>,
    pub builds_without_cl_std: bool,
    pub cpp_standard: Option<Sourced<String>>,
    pub cuda_toolkit: Option<Sourced<ToolkitVersion>>,
    pub targets: Option<Vec<Sourced<String>>>,
    /// The user's targets stand in place of the build's.
    pub are_targets_named: bool,
    /// The commands that compile it for some architecture.
    pub builds: Vec<Arc<Build>>,
    pub command: Option<Arc<CompileCommand>>,
    pub run_time_build: Option<Arc<RunTimeBuild>>,
    pub flags: Vec<Sourced<String>>,
    pub relocatable_device_code: Option<bool>,
    pub follows_includer: bool,
    pub not_compilable: Option<String>,
}

/// One setting of a unit, and where it came from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Provenance {
    /// Such as `define` or `target`.
    pub setting: &'static str,
    pub value: Value,
    pub origin: Origin,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Value {
    Text(String),
    Path(PathBuf),
}

impl Context {
    pub fn define(&mut self, define: Define, origin: Origin) {
        self.runtime_macros.retain(|(name, _)| *name != define.name);
        self.possible_macros.retain(|(name, _)| *name != define.name);
        self.defines.retain(|(old, _)| old.name != define.name);
        self.defines.push((define, origin));
    }

    pub fn add_include_folder(&mut self, folder: PathBuf, origin: Origin) {
        add_once(&mut self.include_folders, folder, origin);
    }

    pub fn generated_header(&self, path: &Path) -> Option<&Arc<SourceFile>> {
        self.generated_headers.iter().find(|header| header.path() == path)
    }

    pub fn add_flag(&mut self, flag: String, origin: Origin) {
        add_once(&mut self.flags, flag, origin);
    }

    /// Lays what the user says over this context.
    pub fn apply(&mut self, upper: &Self) {
        for (define, origin) in &upper.defines {
            self.define(define.clone(), origin.clone());
        }
        for (folder, origin) in
            std::mem::replace(&mut self.include_folders, upper.include_folders.clone())
        {
            self.add_include_folder(folder, origin);
        }
        for (prelude, origin) in &upper.preludes {
            add_once(&mut self.preludes, prelude.clone(), origin.clone());
        }
        self.opencl_version = upper.opencl_version.clone().or(self.opencl_version.take());
        self.builds_without_cl_std &= self.opencl_version.is_none();
        self.cpp_standard = upper.cpp_standard.clone().or(self.cpp_standard.take());
        self.cuda_toolkit = upper.cuda_toolkit.clone().or(self.cuda_toolkit.take());
        if upper.targets.is_some() {
            self.targets.clone_from(&upper.targets);
            self.are_targets_named = true;
        }
    }

    pub fn unit(
        &self,
        file: &Arc<SourceFile>,
        language: Language,
        read: impl Fn(&Path) -> Option<Arc<SourceFile>>,
    ) -> Unit {
        fn values<T: Clone>(list: &[Sourced<T>]) -> Vec<T> {
            list.iter().map(|(value, _)| value.clone()).collect()
        }
        // A prelude that is checked itself has only the earlier ones in front of it.
        let preludes = self.preludes.iter().map(|(prelude, _)| prelude);
        let preludes =
            preludes.take_while(|it| !matches!(it, Prelude::File(path) if path == file.path()));
        let inferred =
            self.include_folders.iter().filter(|it| matches!(it.1, Origin::Inferred(..)));
        Unit {
            defines: values(&self.defines),
            include_folders: values(&self.include_folders),
            inferred_folders: inferred.map(|(folder, _)| folder.clone()).collect(),
            preludes: preludes.filter_map(|prelude| prelude.text(&read)).collect(),
            generated_headers: self.generated_headers.clone(),
            runtime_macros: values(&self.runtime_macros),
            possible_macros: values(&self.possible_macros),
            known_macros: self.known_macros,
            opencl_version: self.opencl_version.as_ref().map(|(version, _)| *version),
            builds_without_cl_std: self.builds_without_cl_std,
            cpp_standard: self.cpp_standard.clone().map(|(name, _)| name),
            cuda_toolkit: self.cuda_toolkit.as_ref().map(|(version, _)| *version),
            targets: self.targets.as_deref().map(values).unwrap_or_default(),
            targets_from_build: !self.builds.is_empty() && !self.are_targets_named,
            builds: self.builds.clone(),
            command: self.command.clone(),
            run_time_build: self.run_time_build.clone(),
            flags: values(&self.flags),
            relocatable_device_code: self.relocatable_device_code,
            follows_includer: self.follows_includer,
            not_compilable: self.not_compilable.clone(),
            ..Unit::new(Arc::clone(file), language)
        }
    }

    pub fn provenance(&self) -> Vec<Provenance> {
        fn rows<'a, T: 'a>(
            setting: &'static str,
            list: impl IntoIterator<Item = &'a Sourced<T>>,
            show: impl Fn(&T) -> Value,
        ) -> Vec<Provenance> {
            let row = |(value, origin): &Sourced<T>| Provenance {
                setting,
                value: show(value),
                origin: origin.clone(),
            };
            list.into_iter().map(row).collect()
        }
        let text = |text: &String| Value::Text(text.clone());
        [
            rows("target", self.targets.iter().flatten(), text),
            rows("std", &self.opencl_version, |version| Value::Text(version.flag())),
            rows("std", &self.cpp_standard, text),
            rows("cuda-toolkit", &self.cuda_toolkit, |version| Value::Text(version.to_string())),
            rows("define", &self.defines, |it| Value::Text(format!("{}={}", it.name, it.value))),
            rows("run-time macro", &self.runtime_macros, text),
            rows("possible macro", &self.possible_macros, text),
            rows("include", &self.include_folders, |folder| Value::Path(folder.clone())),
            rows("prelude", &self.preludes, |prelude| Value::Path(prelude.path().to_owned())),
            rows("flag", &self.flags, text),
        ]
        .concat()
    }
}

fn add_once<T: PartialEq>(list: &mut Vec<Sourced<T>>, value: T, origin: Origin) {
    if list.iter().all(|(old, _)| *old != value) {
        list.push((value, origin));
    }
}

impl Prelude {
    pub fn path(&self) -> &Path {
        match self {
            Self::File(path) => path,
            Self::Text(text) => text.path(),
        }
    }

    fn text(&self, read: impl Fn(&Path) -> Option<Arc<SourceFile>>) -> Option<Arc<SourceFile>> {
        match self {
            Self::File(path) => read(path),
            Self::Text(text) => Some(Arc::clone(text)),
        }
    }
}
