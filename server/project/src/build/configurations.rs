//! Reads a script with no options, and then with those that it asks for or that add GPU code.

use super::command::Command;
use super::reader::Reader;
use crate::traced::Traced;
use gpulint_base::Finding;
use rustc_hash::FxHashSet;
use std::collections::VecDeque;
use std::path::PathBuf;

const MOST_CONFIGURATIONS: usize = 8;

/// A variable that is given on the build's command line.
#[derive(Clone, PartialEq)]
pub(super) struct BuildOption {
    pub name: String,
    pub value: Traced,
}

/// What a script does under one set of options.
#[derive(Default)]
pub(super) struct Configuration {
    pub commands: Vec<Command>,
    pub findings: Vec<Finding>,
    /// Each would take the script past an error, or into a branch with more to compile.
    pub further_options: Vec<BuildOption>,
    /// The script stops with an error, or never enters the folder that was asked about.
    pub is_unusable: bool,
}

/// The default configuration's commands come first.
pub(super) fn read_all(
    reader: &mut Reader,
    mut read: impl FnMut(&[BuildOption], &mut Reader) -> Configuration,
) -> (Vec<Command>, Vec<Finding>) {
    let (mut merged, mut findings, mut last_resort) = (Merged::default(), Vec::new(), None);
    let mut waiting = VecDeque::from([Vec::<BuildOption>::new()]);
    let mut offered = Vec::new();
    for _ in 0..MOST_CONFIGURATIONS {
        let Some(options) = waiting.pop_front() else { break };
        let configuration = read(&options, reader);
        if reader.is_spent() {
            break;
        }
        for option in configuration.further_options {
            // An option that another configuration offers is tried again only to get past an error.
            let is_new = configuration.is_unusable || !offered.contains(&option);
            if is_new && options.iter().all(|given| given.name != option.name) {
                let next = [&options[..], std::slice::from_ref(&option)].concat();
                waiting.extend((!waiting.contains(&next)).then_some(next));
                offered.push(option);
            }
        }
        if configuration.is_unusable {
            last_resort.get_or_insert(configuration.commands);
            continue;
        }
        findings.extend(configuration.findings);
        match options.is_empty() {
            true => merged.add_default(configuration.commands),
            false => merged.add_optional(configuration.commands),
        }
    }
    let guessed = last_resort.into_iter().flatten().filter(|it| merged.lacks(it));
    let guessed: Vec<_> =
        guessed.map(|it| Command { complete: false, hides_macros: true, ..it }).collect();
    merged.commands.extend(guessed);
    (merged.commands, findings)
}

#[derive(Default)]
struct Merged {
    commands: Vec<Command>,
    defaults: usize,
    /// The sources of the commands so far, each with whether it is compiled as GPU code, and the
    /// outputs of those that have no sources.
    covered: FxHashSet<(PathBuf, bool)>,
}

fn subjects(command: &Command) -> impl Iterator<Item = (PathBuf, bool)> {
    let is_gpu = !command.sources.is_empty() && command.language().is_some();
    let paths = if command.sources.is_empty() { &command.outputs } else { &command.sources };
    paths.iter().map(move |path| (path.clone(), is_gpu))
}

impl Merged {
    fn lacks(&self, command: &Command) -> bool {
        subjects(command).any(|subject| !self.covered.contains(&subject))
    }

    fn add_default(&mut self, commands: Vec<Command>) {
        self.covered.extend(commands.iter().flat_map(subjects));
        self.defaults = commands.len();
        self.commands = commands;
    }

    /// Which options the user gives is not known, so only what they all agree on is certain.
    fn add_optional(&mut self, commands: Vec<Command>) {
        let earlier = self.defaults..self.commands.len();
        for mut command in commands {
            command.complete = false;
            for old in &mut self.commands[earlier.clone()] {
                if old.sources.iter().any(|source| command.sources.contains(source))
                    && old.language() == command.language()
                {
                    keep_common_flags(old, &command);
                }
            }
            if self.lacks(&command) {
                self.commands.push(command);
            }
        }
        self.covered.extend(self.commands[earlier.end..].iter().flat_map(subjects));
    }
}

fn keep_common_flags(command: &mut Command, other: &Command) {
    let extra = other.flags.iter().filter(|it| !command.flags.iter().any(|own| own.is_same(it)));
    let extra: Vec<_> = extra.cloned().collect();
    command.flags.splice(0..0, extra.into_iter().map(|flag| flag.into_doubt()));
    for flag in &mut command.flags {
        if !other.flags.iter().any(|it| it.is_same(flag) && it.is_certain()) {
            *flag = flag.clone().into_doubt();
        }
    }
    command.generated.retain(|header| other.generated.contains(header));
}
