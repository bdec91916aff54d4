//! What a compiler would be told about a file, with where each part came from.

use crate::{Overrides, Standard};
use gpulint_base::{
    ClVersion, Define, Language, Location, SourceFile, Sources, ToolkitVersion, Unit,
};
use std::path::PathBuf;
use std::sync::Arc;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Origin {
    Options,
    Stated(Location),
}

pub(crate) type Sourced<T> = (T, Origin);

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Context {
    pub defines: Vec<Sourced<Define>>,
    pub include_folders: Vec<Sourced<PathBuf>>,
    pub preludes: Vec<Sourced<PathBuf>>,
    pub opencl_version: Option<Sourced<ClVersion>>,
    pub cpp_standard: Option<Sourced<String>>,
    pub cuda_toolkit: Option<Sourced<ToolkitVersion>>,
    pub targets: Option<Vec<Sourced<String>>>,
}

/// One setting of a file, and where it came from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Provenance {
    /// Such as `define` or `target`.
    pub setting: &'static str,
    pub value: String,
    /// The place that states it, or that it was inferred from.
    pub location: Option<Location>,
    /// How it was found, where the place does not say it all.
    pub reason: Option<String>,
}

impl Context {
    pub fn of_options(options: &Overrides) -> Self {
        fn sourced<T: Clone>(value: &T) -> Sourced<T> {
            (value.clone(), Origin::Options)
        }
        let mut context = Self {
            defines: options.defines.iter().map(sourced).collect(),
            include_folders: options.includes.iter().map(sourced).collect(),
            cuda_toolkit: options.cuda_toolkit.as_ref().map(sourced),
            targets: (!options.targets.is_empty())
                .then(|| options.targets.iter().map(sourced).collect()),
            ..Self::default()
        };
        if let Some(standard) = &options.std {
            context.set_standard(standard.clone(), Origin::Options);
        }
        context
    }

    pub fn set_standard(&mut self, standard: Standard, origin: Origin) {
        match standard {
            Standard::OpenCl(version) => self.opencl_version = Some((version, origin)),
            Standard::Cpp(name) => self.cpp_standard = Some((name, origin)),
        }
    }

    pub fn define(&mut self, define: Define, origin: Origin) {
        self.defines.retain(|(old, _)| old.name != define.name);
        self.defines.push((define, origin));
    }

    /// Lays `upper` over this context.
    pub fn apply(&mut self, upper: &Self) {
        for (define, origin) in &upper.defines {
            self.define(define.clone(), origin.clone());
        }
        self.include_folders.splice(0..0, upper.include_folders.iter().cloned());
        self.preludes.extend_from_slice(&upper.preludes);
        self.opencl_version = upper.opencl_version.clone().or(self.opencl_version.take());
        self.cpp_standard = upper.cpp_standard.clone().or(self.cpp_standard.take());
        self.cuda_toolkit = upper.cuda_toolkit.clone().or(self.cuda_toolkit.take());
        self.targets = upper.targets.clone().or(self.targets.take());
    }

    pub fn unit(&self, file: &Arc<SourceFile>, language: Language, sources: &dyn Sources) -> Unit {
        fn values<T: Clone>(list: &[Sourced<T>]) -> Vec<T> {
            list.iter().map(|(value, _)| value.clone()).collect()
        }
        let preludes = self.preludes.iter().filter(|(path, _)| path != file.path());
        Unit {
            defines: values(&self.defines),
            include_folders: values(&self.include_folders),
            preludes: preludes.filter_map(|(path, _)| sources.read(path).ok()).collect(),
            opencl_version: self.opencl_version.as_ref().map(|(version, _)| *version),
            cpp_standard: self.cpp_standard.clone().map(|(name, _)| name),
            cuda_toolkit: self.cuda_toolkit.as_ref().map(|(version, _)| *version),
            targets: self.targets.as_deref().map(values).unwrap_or_default(),
            ..Unit::new(Arc::clone(file), language)
        }
    }
}
