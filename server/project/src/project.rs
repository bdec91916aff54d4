//! The entry point: a workspace, and the questions that can be asked of it.

use crate::config::{self, Config, Overrides, Settings};
use crate::context::Context;
use crate::paths::{FileKind, folder_of};
use crate::source::{language, outline::Outline};
use dashmap::DashMap;
use gpulint_base::{Build, Finding, ReadError, SourceFile, Sources, Unit};
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub struct Project {
    roots: Vec<PathBuf>,
    overrides: Overrides,
    configs: DashMap<PathBuf, Arc<Config>>,
}

/// What there is to check in one file.
#[derive(Clone, Debug, Default)]
pub struct Units {
    /// One for each variant and each embedded program. None for a file with no GPU code.
    pub units: Vec<Unit>,
    /// The faults in this file, where it is a build file or `gpulint.toml`.
    pub findings: Vec<Finding>,
    pub settings: Arc<Settings>,
    /// The configuration, build and host files that the units were worked out from.
    pub depends_on: Vec<PathBuf>,
}

/// The OpenCL sources that a host file's programs may be built from.
#[derive(Clone, Debug, Default)]
pub struct ProgramSources {
    pub units: Vec<Unit>,
    /// Every program in the file is built from these, and from nothing else.
    pub certain: bool,
}

/// The other sources that go into the same program or library as a file.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LinkedSources {
    pub files: Vec<PathBuf>,
    /// The link has no other inputs that could hold device code.
    pub certain: bool,
}

impl Project {
    /// `roots` are the absolute paths of the folders that the user opened or named. Nothing is
    /// read until a file is asked about.
    pub fn new(roots: Vec<PathBuf>, overrides: Overrides) -> Self {
        Self { roots, overrides, configs: DashMap::new() }
    }

    pub fn roots(&self) -> &[PathBuf] {
        &self.roots
    }

    /// The settings for a file, which need not exist.
    pub fn settings(&self, path: &Path, sources: &dyn Sources) -> Arc<Settings> {
        self.config(folder_of(path), sources).settings(path)
    }

    pub fn units(&self, file: &Arc<SourceFile>, sources: &dyn Sources) -> Units {
        let path = file.path();
        let config = self.config(folder_of(path), sources);
        let mut found = Units { settings: config.settings(path), ..Units::default() };
        let kind = FileKind::of(path);
        if kind == Some(FileKind::Config) {
            found.findings = Config::read(file).settings(path).errors.clone();
            return found;
        }
        let recognised = || language::recognise(kind?, file.text(), &Outline::of(file.text()));
        let language = self.overrides.language.or(config.language(path)).or_else(recognised);
        let Some(language) = language else { return found };
        for (variant, mut context) in config.contexts(path) {
            context.apply(&Context::of_options(&self.overrides));
            found.units.push(Unit { variant, ..context.unit(file, language, sources) });
        }
        found
    }

    /// The CUDA and SYCL commands that a build file takes part in, for plugins to judge.
    pub fn builds(&self, _file: &Arc<SourceFile>, _sources: &dyn Sources) -> Vec<Build> {
        Vec::new()
    }

    /// The OpenCL sources, in files and in strings, that a host file's programs may be built from.
    pub fn program_sources(
        &self,
        _host: &Arc<SourceFile>,
        _sources: &dyn Sources,
    ) -> ProgramSources {
        ProgramSources::default()
    }

    /// The other CUDA or SYCL sources that are linked with a file.
    pub fn linked_sources(&self, _path: &Path, _sources: &dyn Sources) -> LinkedSources {
        LinkedSources::default()
    }

    /// Forgets what was read from a file that has been edited, created or deleted. Returns whether
    /// the units of other files may have changed with it.
    pub fn invalidate(&self, path: &Path) -> bool {
        let is_config = FileKind::of(path) == Some(FileKind::Config)
            || self.overrides.config.as_deref() == Some(path);
        if is_config {
            self.configs.clear();
        }
        is_config
    }

    fn config(&self, folder: &Path, sources: &dyn Sources) -> Arc<Config> {
        if let Some(config) = self.configs.get(folder) {
            return Arc::clone(&config);
        }
        let named = self.overrides.config.as_ref();
        let path = named.cloned().unwrap_or_else(|| folder.join(config::FILE_NAME));
        let config = match (sources.read(&path), folder.parent()) {
            (Ok(file), _) => Arc::new(Config::read(&file)),
            (Err(ReadError::NotFound), Some(parent)) if named.is_none() => {
                self.config(parent, sources)
            }
            (Err(ReadError::NotFound), None) if named.is_none() => Arc::default(),
            (Err(error), _) => Arc::new(Config::unreadable(&path, error)),
        };
        self.configs.insert(folder.to_owned(), Arc::clone(&config));
        config
    }
}
