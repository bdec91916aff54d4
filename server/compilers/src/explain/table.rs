//! The one table of known failures, which `log`, `doctor` and the compiles all read.

use super::pattern::{Pattern, admits};
use super::prefilter::Indexed;
use crate::log;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::OnceLock;

/// In order: on one line of a log, the first entry that matches wins, but a cause wins over a symptom.
static PARTS: [Part; 51] = [
    Part::for_logs(include_str!("pairs.toml")),
    Part::for_logs(include_str!("quantisation.toml")),
    Part::for_logs(include_str!("training.toml")),
    Part::for_logs(include_str!("servers.toml")),
    Part::for_logs(include_str!("hub.toml")),
    Part::for_logs(include_str!("removals.toml")),
    Part::shared(include_str!("sycl.toml")),
    Part::shared(include_str!("python.toml")),
    Part::for_logs(include_str!("frameworks.toml")),
    Part::for_logs(include_str!("loading.toml")),
    Part::shared(include_str!("hip.toml")),
    Part::shared(include_str!("versions.toml")),
    Part::for_logs(include_str!("cmake.toml")),
    Part::shared(include_str!("tools.toml")),
    Part::for_logs(include_str!("windows.toml")),
    Part::shared(include_str!("setup.toml")),
    Part::for_logs(include_str!("linking.toml")),
    Part::for_logs(include_str!("cuda_codes.toml")),
    Part::shared(include_str!("cuda_build.toml")),
    Part::for_logs(include_str!("device_code.toml")),
    Part::for_logs(include_str!("opencl_c.toml")),
    Part::shared(include_str!("cuda_run.toml")),
    Part::for_logs(include_str!("drivers.toml")),
    Part::for_logs(include_str!("libraries.toml")),
    Part::for_logs(include_str!("programs.toml")),
    Part::shared(include_str!("opencl.toml")),
    Part::for_logs(include_str!("opencl_codes.toml")),
    Part::for_logs(include_str!("rocm.toml")),
    Part::for_logs(include_str!("triton.toml")),
    Part::for_logs(include_str!("models.toml")),
    Part::for_logs(include_str!("engines.toml")),
    Part::for_logs(include_str!("xla.toml")),
    Part::for_logs(include_str!("tensors.toml")),
    Part::for_logs(include_str!("distributed.toml")),
    Part::for_logs(include_str!("packages.toml")),
    Part::for_logs(include_str!("back_ends.toml")),
    Part::for_logs(include_str!("graphics.toml")),
    Part::for_logs(include_str!("headers.toml")),
    Part::for_logs(include_str!("general.toml")),
    Part::for_logs(include_str!("compile_errors.toml")),
    Part::for_logs(include_str!("diagnostics.toml")),
    Part::for_logs(include_str!("crashes.toml")),
    Part::for_logs(include_str!("python_errors.toml")),
    Part::for_logs(include_str!("calls.toml")),
    Part::for_logs(include_str!("statements.toml")),
    Part::for_logs(include_str!("complaints.toml")),
    Part::for_logs(include_str!("build_tools.toml")),
    Part::for_logs(include_str!("checks.toml")),
    Part::for_logs(include_str!("reporters.toml")),
    Part::for_logs(include_str!("steps.toml")),
    Part::for_logs(include_str!("commonplaces.toml")),
];

struct Part {
    text: &'static str,
    /// The compiles and `doctor` read it too. They would pay for each pattern of the others.
    is_shared: bool,
    entries: OnceLock<Vec<Entry>>,
}

impl Part {
    const fn shared(text: &'static str) -> Self {
        Self { text, is_shared: true, entries: OnceLock::new() }
    }

    const fn for_logs(text: &'static str) -> Self {
        Self { text, is_shared: false, entries: OnceLock::new() }
    }

    fn entries(&self) -> &[Entry] {
        self.entries.get_or_init(|| rows(self.text, "failure"))
    }
}

/// The `[[key]]` rows of a built-in table.
pub fn rows<Row: DeserializeOwned>(text: &str, key: &str) -> Vec<Row> {
    let mut file: BTreeMap<String, Vec<Row>> = toml::from_str(text).expect("the table is tested");
    file.remove(key).expect("the table is tested")
}

pub(super) fn entries() -> impl Iterator<Item = &'static Entry> {
    PARTS.iter().flat_map(Part::entries)
}

fn shared_entries() -> impl Iterator<Item = &'static Entry> {
    PARTS.iter().filter(|part| part.is_shared).flat_map(Part::entries)
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Entry {
    /// The rule that it is reported under. Entries for one fault share it.
    pub name: String,
    /// Its groups fill in `${1}` and so on in the message and the help. Those named `file` and
    /// `line` give a place in the source.
    pattern: Pattern,
    /// The log must also match this, somewhere.
    with: Option<Pattern>,
    /// The log must not match this anywhere.
    without: Option<Pattern>,
    message: String,
    help: String,
    /// The installation is at fault, so the failure says nothing about the code.
    #[serde(default)]
    toolchain: bool,
    /// Nothing has failed yet.
    #[serde(default)]
    pub warning: bool,
    /// It follows from other failures, so it is shown only where the log has nothing better.
    #[serde(default)]
    pub symptom: bool,
    /// It is not particular to GPUs, so it only explains a line that is shown as an error anyway.
    /// One that is also a symptom is vague: any other explanation says more.
    #[serde(default)]
    pub general: bool,
    /// A log that it must explain.
    #[cfg_attr(not(test), expect(dead_code))]
    example: String,
}

pub(crate) struct Explanation {
    pub message: String,
    pub help: String,
    pub(super) range: Range<usize>,
    pub(super) place: Option<(String, u32)>,
}

impl Entry {
    pub fn explain<'a>(&'a self, log: &'a Indexed) -> impl Iterator<Item = Explanation> + 'a {
        let applies = self.pattern.is_in(log) && admits(&self.with, &self.without, log);
        let matches = applies.then(|| self.pattern.regex().captures_iter(log.text.as_bytes()));
        matches.into_iter().flatten().map(|found| {
            let fill = |template: &str| {
                let mut filled = Vec::new();
                found.expand(template.as_bytes(), &mut filled);
                log::demangle_all(&String::from_utf8_lossy(&filled)).into_owned()
            };
            let range = found.get(0).map_or(0..0, |whole| whole.range());
            let place = fill("${line}").parse().ok().map(|line| (fill("${file}"), line));
            Explanation { message: fill(&self.message), help: fill(&self.help), range, place }
        })
    }
}

/// What is known of one error message.
pub(crate) fn error(text: &str) -> Option<Explanation> {
    let text = Indexed::new(text);
    shared_entries().find_map(|entry| entry.explain(&text).next())
}

/// What a log shows to be wrong with the installation.
pub(crate) fn toolchain_fault(log: &str) -> Option<Explanation> {
    let log = Indexed::new(log);
    shared_entries().filter(|entry| entry.toolchain).find_map(|entry| entry.explain(&log).next())
}

/// The remedy for a fault that was found by other means than a log.
pub(crate) fn help_for(name: &str) -> &'static str {
    shared_entries().find(|entry| entry.name == name).map_or("", |entry| &entry.help)
}

pub(crate) fn unsupported_architecture(architecture: &str) -> String {
    let known = error(&format!("Unsupported gpu architecture '{architecture}'"));
    known.map_or(String::new(), |known| format!("{}; {}", known.message, known.help))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::explain::pattern::assert_readable;
    use crate::explain::tests::explained;
    use crate::explain::transcript::Transcript;
    use gpulint_base::SourceFile;

    #[test]
    fn each_entry_explains_its_example_and_fills_every_gap() {
        let mut missed = Vec::new();
        for entry in entries() {
            let transcript = Transcript::of(&SourceFile::new("log", &entry.example));
            let Some(own) = entry.explain(&Indexed::new(transcript.file.text())).next() else {
                missed.push((&entry.example, Some("no match".to_owned())));
                continue;
            };
            let findings = explained(&entry.example);
            if !findings.iter().any(|it| it.message == own.message) {
                missed.push((&entry.example, findings.first().map(|it| it.rule.clone())));
            }
            let text = format!("{} {}", own.message, own.help);
            assert!(
                !text.contains("``") && !text.contains("  ") && !text.contains("`_Z"),
                "{text}"
            );
        }
        assert!(missed.is_empty(), "{missed:#?}");
    }

    #[test]
    fn each_pattern_compiles_and_is_one_that_the_prefilter_can_read() {
        for entry in entries() {
            assert_readable([&entry.pattern].into_iter().chain(&entry.with).chain(&entry.without));
        }
    }

    #[test]
    fn a_routine_log_runs_few_patterns() {
        let log =
            Indexed::new("[1/9] nvcc -O3 -c k.cu -o k.o\nk.cu(3): warning: unused variable\n");
        let run = entries().filter(|it| it.pattern.may_be_in(&log));
        let run: Vec<_> = run.map(|it| &it.name).collect();
        assert!(run.len() < 15, "{run:#?}");
    }

    #[test]
    fn what_the_compiles_need_is_in_the_parts_that_they_read() {
        for part in &PARTS {
            let is_misplaced = |it: &&Entry| if part.is_shared { it.general } else { it.toolchain };
            assert_eq!(part.entries().iter().find(is_misplaced).map(|it| &it.name), None);
        }
    }

    #[test]
    fn remedies_that_are_asked_for_by_name_have_no_gaps() {
        let names =
            ["tool-killed", "compiler-crash", "build-failed-silently", "opencl-no-platform"];
        for name in names.into_iter().chain(["driver-too-old", "ptx-too-new"]) {
            assert!(!help_for(name).is_empty() && !help_for(name).contains('$'), "{name}");
        }
    }
}
