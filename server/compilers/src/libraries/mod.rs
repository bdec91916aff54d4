//! The libraries that a unit includes and its compiler does not bring.
//!
//! One that is installed is put on the path. For a known one that is not, `stand_in` writes the
//! headers. Both are searched last, so that they never hide a header that the compiler would find.

mod stand_in;
mod template;

pub(crate) use stand_in::{UNKNOWN_TYPE, is_library_header, is_library_name};
pub(crate) use template::Template;

use crate::runner::{Extras, Run};
use crate::task::Task;
use stand_in::StandIn;
use std::path::{Path, PathBuf};

const STAND_INS: &str = "stand-ins";

#[derive(Clone, Debug, Default)]
pub(crate) struct Libraries {
    /// Of the installed ones. Those that the unit names come first, and may include the others.
    folders: Vec<PathBuf>,
    stand_ins: Vec<StandIn>,
}

impl Libraries {
    /// `own` are the folders that the compiler searches unasked.
    pub fn for_unit(task: &Task<'_>, own: &[PathBuf]) -> Self {
        let holds = |folder: &PathBuf, header: &str| folder.join(header).is_file();
        let mut wanted: Vec<_> = task.program.foreign_headers().collect();
        wanted.retain(|header| !own.iter().any(|folder| holds(folder, header)));
        if wanted.is_empty() {
            return Self::default();
        }
        let installed = task.discovery.library_folders().iter().cloned();
        let (mut folders, others): (Vec<_>, Vec<_>) =
            installed.partition(|folder| wanted.iter().any(|header| holds(folder, header)));
        wanted.retain(|header| !folders.iter().any(|folder| holds(folder, header)));
        if !folders.is_empty() {
            folders.extend(others);
        }
        Self { folders, stand_ins: stand_in::for_headers(&wanted, task.program) }
    }

    pub fn folders(&self) -> &[PathBuf] {
        &self.folders
    }

    /// What must be staged beside the program, and the options that make the compiler read it.
    /// `option` adds a folder that is searched last.
    pub fn staged(&self, option: &str) -> (Extras, Vec<String>) {
        let mut extras = Extras::default();
        let mut searched =
            Vec::from_iter(self.folders.iter().map(|it| extras.links.plain_name(it)));
        for (name, text) in self.stand_ins.iter().flat_map(StandIn::files) {
            extras.files.push((Path::new(STAND_INS).join(name), text));
        }
        searched.extend((!self.stand_ins.is_empty()).then(|| STAND_INS.to_owned()));
        (extras, searched.iter().map(|folder| format!("{option}{folder}")).collect())
    }

    /// The stand-ins that a run read, each as its library's name and the header that was missing.
    pub fn stood_in<'a>(&'a self, run: &'a Run) -> impl Iterator<Item = (&'a str, &'a str)> {
        self.stand_ins.iter().filter_map(|stand_in| {
            let was_read = |header: &&&str| run.headers.holds(&Path::new(STAND_INS).join(header));
            Some((stand_in.library(), *stand_in.headers().iter().find(was_read)?))
        })
    }

    /// The first of the installed libraries' folders that a run read from.
    pub fn found_in(&self, run: &Run) -> Option<&Path> {
        self.folders.iter().map(PathBuf::as_path).find(|folder| run.headers.holds(folder))
    }
}
