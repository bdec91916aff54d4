//! A command of which every option is known, in the form in which the compilers repeat it.

use super::cmake;
use super::command::Command;
use super::options::Flag;
use super::reader::path_of;
use crate::traced::Traced;
use gpulint_base::CompileCommand;

impl Command {
    pub fn whole(&self) -> Option<CompileCommand> {
        let is_certain =
            |flag: &Flag| flag.is_certain() && flag.value.iter().all(Traced::is_certain);
        (self.complete && self.flags.iter().all(is_certain)).then_some(())?;
        let script = self.location.file.path();
        let is_configurable =
            script.ends_with(cmake::LISTS) || script.extension().is_some_and(|it| it == "cmake");
        // The reader of CMake does not keep `SYSTEM`.
        let is_system = |it: &&Flag| it.name == "-isystem" || it.name == "-I" && is_configurable;
        let system = self.flags.iter().filter(is_system).filter_map(|it| it.value.as_ref());
        Some(CompileCommand {
            compiler: self.to_build()?.compiler?,
            options: self.flags.iter().map(option).collect(),
            system_folders: system.filter_map(|it| path_of(&self.folder, it)).collect(),
            is_configurable,
        })
    }
}

fn option(flag: &Flag) -> (String, Option<String>) {
    // These share a name with `-I` and `-isystem`, and are searched in another order.
    let own_name = ["-iquote", "-idirafter"].into_iter().find(|it| flag.words[0].starts_with(it));
    (own_name.unwrap_or(&flag.name).to_owned(), flag.value.as_ref().map(|it| it.to_string()))
}
