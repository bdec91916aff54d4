//! A scratch project to run the binary in.

use super::{Report, Run, binary, cache_home};
use std::ffi::{OsStr, OsString};
use std::fs;
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use tempfile::TempDir;

pub struct Sandbox {
    root: PathBuf,
    environment: Vec<(OsString, OsString)>,
    _folder: TempDir,
}

impl Default for Sandbox {
    fn default() -> Self {
        Self::new()
    }
}

impl Sandbox {
    pub fn new() -> Self {
        let folder = tempfile::Builder::new().prefix("gpulint-test-").tempdir().unwrap();
        let root = dunce::canonicalize(folder.path()).unwrap().join("project");
        fs::create_dir(&root).unwrap();
        Self { root, environment: Vec::new(), _folder: folder }
    }

    /// A project of these paths and texts.
    pub fn with(files: &[(&str, &str)]) -> Self {
        let sandbox = Self::new();
        for (path, text) in files {
            sandbox.write(path, text);
        }
        sandbox
    }

    /// A project that is a copy of a folder.
    pub fn copy_of(folder: &Path) -> Self {
        let sandbox = Self::new();
        sandbox.copy_in(folder, Path::new(""));
        sandbox
    }

    fn copy_in(&self, from: &Path, to: &Path) {
        for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
            let to = to.join(entry.file_name());
            if entry.path().is_dir() {
                self.copy_in(&entry.path(), &to);
            } else {
                self.write(to, fs::read(entry.path()).unwrap());
            }
        }
    }

    /// Sets a variable for every later run.
    pub fn env(mut self, name: impl AsRef<OsStr>, value: impl AsRef<OsStr>) -> Self {
        self.environment.push((name.as_ref().to_owned(), value.as_ref().to_owned()));
        self
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn path(&self, relative: impl AsRef<Path>) -> PathBuf {
        self.root.join(relative)
    }

    pub fn write(&self, relative: impl AsRef<Path>, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(relative);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    pub fn read(&self, relative: impl AsRef<Path>) -> String {
        String::from_utf8(self.read_bytes(relative)).unwrap()
    }

    pub fn read_bytes(&self, relative: impl AsRef<Path>) -> Vec<u8> {
        fs::read(self.path(relative)).unwrap()
    }

    /// The binary, ready to start in the project's root.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(binary());
        command.args(arguments).current_dir(&self.root);
        command.env("XDG_CACHE_HOME", cache_home());
        command.env_remove("NO_COLOR").env_remove("CLICOLOR_FORCE");
        command.envs(self.environment.iter().cloned());
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Run {
        Run::of(&mut self.command(arguments))
    }

    pub fn run_with_input(&self, arguments: &[&str], input: impl AsRef<[u8]>) -> Run {
        let mut file = tempfile::tempfile().unwrap();
        file.write_all(input.as_ref()).unwrap();
        file.rewind().unwrap();
        Run::of(self.command(arguments).stdin(file))
    }

    /// `check --format json`, with compilers.
    pub fn check(&self, arguments: &[&str]) -> Report {
        self.run(&[&["check", "--format", "json"], arguments].concat()).report()
    }

    /// `check --format json --no-compile`.
    pub fn lint(&self, arguments: &[&str]) -> Report {
        self.check(&[&["--no-compile"], arguments].concat())
    }
}
