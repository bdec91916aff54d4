//! gpulint against an interpreter, on generated kernels: what it reports must be real, and what is
//! real must not be called clean.
//!
//! `GPULINT_KERNELS` says how many kernels, `GPULINT_SEED` gives the first one's seed, and
//! `GPULINT` names another binary to judge.

mod generator;
mod interpreter;
mod kernel;
mod lowering;
mod oclgrind;
mod oracle;
mod printer;
mod program;
mod races;
mod random;

use crate::support::{Run, Sandbox, binary, cache_home};
use oracle::{Sample, Truth};
use serde::Deserialize;
use serde_json::Value;
use std::env;
use std::process::Command;

const RULES: [&str; 7] = [
    "local-memory-race",
    "lockstep-race",
    "global-memory-race",
    "update-race",
    "barrier-missing-fence",
    "out-of-bounds",
    "barrier-divergence",
];
const KERNELS: u64 = 300;
const BATCH: usize = 300;
/// Giving up is never wrong, so these floors keep it from passing the test.
const LEAST_PERCENT_FOUND: usize = 88;
const LEAST_PERCENT_CHECKED: usize = 70;
/// Shares of fewer kernels say little, as when one seed is repeated.
const LEAST_KERNELS_FOR_FLOORS: u64 = 100;
const FAILURES_SHOWN_IN_FULL: usize = 5;

#[derive(Deserialize)]
struct Report {
    diagnostics: Vec<Finding>,
    #[serde(default)]
    unchecked: Vec<Unchecked>,
}

#[derive(Deserialize)]
struct Finding {
    file: String,
    line: u32,
    rule: String,
    message: String,
    #[serde(default)]
    witness: Value,
}

impl Finding {
    /// The value that its witness gives to the program's input.
    fn input(&self) -> Option<i64> {
        self.witness["inputs"][kernel::VARIABLES[kernel::INPUT]].as_i64()
    }
}

#[derive(Deserialize)]
struct Unchecked {
    file: String,
}

fn setting(name: &str, default: u64) -> u64 {
    env::var(name).map_or(default, |value| value.parse().expect(name))
}

fn check(samples: &[Sample]) -> Report {
    let project = Sandbox::new();
    for (path, text) in samples.iter().flat_map(|it| program::files(&it.kernel, &it.source)) {
        project.write(path, text);
    }
    let mut command = Command::new(env::var_os("GPULINT").map_or_else(binary, Into::into));
    command.args(["check", "--no-compile", "--format", "json"]);
    let run = Run::of(command.current_dir(project.root()).env("XDG_CACHE_HOME", cache_home()));
    assert!(matches!(run.status, Some(0 | 1)), "from seed {}: {}", samples[0].seed, run.stderr);
    let report = run.json();
    assert_eq!(report["summary"]["kernels"], samples.len(), "from seed {}", samples[0].seed);
    serde_json::from_value(report).unwrap()
}

#[derive(Default)]
struct Tally {
    faulty: usize,
    found: usize,
    correct: usize,
    checked: usize,
    arguable: usize,
    false_findings: usize,
    called_clean: usize,
    /// Each one's seed, and what is wrong.
    failures: Vec<(u64, String)>,
}

impl Tally {
    fn judge(&mut self, sample: &Sample, report: &Report) {
        let is_its = |file: &str| file.split('/').next() == Some(&sample.kernel.name);
        let findings = report.diagnostics.iter();
        let findings: Vec<_> =
            findings.filter(|it| is_its(&it.file) && RULES.contains(&&*it.rule)).collect();
        let gave_up = report.unchecked.iter().any(|it| is_its(&it.file));
        for finding in findings.iter().filter(|finding| !sample.bears_out(finding)) {
            let Finding { line, rule, message, witness, .. } = finding;
            self.false_findings += 1;
            let failure = format!("false {rule} at line {line}: {message} (witness: {witness})");
            self.failures.push((sample.seed, failure));
        }
        match sample.truth() {
            Truth::Correct => {
                self.correct += 1;
                self.checked += usize::from(!gave_up);
            }
            Truth::Arguable => self.arguable += 1,
            Truth::Faulty(fault) => {
                self.faulty += 1;
                self.found += usize::from(!findings.is_empty());
                if findings.is_empty() && !gave_up {
                    self.called_clean += 1;
                    self.failures.push((sample.seed, format!("called clean: {fault}")));
                }
            }
        }
    }

    fn print(&self) {
        for (at, (seed, failure)) in self.failures.iter().enumerate() {
            println!("seed {seed}: {failure}");
            if at < FAILURES_SHOWN_IN_FULL {
                print_program(&Sample::new(*seed));
            }
        }
        let Self {
            faulty, found, correct, checked, arguable, false_findings, called_clean, ..
        } = self;
        let percent = |part: &usize, whole: &usize| 100 * part / whole.max(&1);
        println!("{found} of {faulty} faulty kernels got a finding ({}%)", percent(found, faulty));
        println!(
            "{checked} of {correct} correct ones were fully checked ({}%)",
            percent(checked, correct)
        );
        println!("{arguable} more are arguable");
        println!(
            "{false_findings} findings are false; {called_clean} faulty kernels were called clean"
        );
    }
}

fn print_program(sample: &Sample) {
    for (path, text) in program::files(&sample.kernel, &sample.source) {
        println!("--- {path}");
        text.lines().zip(1..).for_each(|(line, number)| println!("/*{number:3} */ {line}"));
    }
}

#[test]
fn findings_are_real_and_no_fault_is_called_clean() {
    let (first, kernels) = (setting("GPULINT_SEED", 0), setting("GPULINT_KERNELS", KERNELS));
    let mut tally = Tally::default();
    for seeds in (first..first + kernels).collect::<Vec<_>>().chunks(BATCH) {
        let samples: Vec<_> = seeds.iter().copied().map(Sample::new).collect();
        let report = check(&samples);
        samples.iter().for_each(|sample| tally.judge(sample, &report));
    }
    tally.print();
    assert!(tally.failures.is_empty(), "repeat one with GPULINT_SEED=SEED GPULINT_KERNELS=1");
    if kernels >= LEAST_KERNELS_FOR_FLOORS {
        assert!(
            tally.found * 100 >= tally.faulty * LEAST_PERCENT_FOUND,
            "too few faults were found"
        );
        assert!(
            tally.checked * 100 >= tally.correct * LEAST_PERCENT_CHECKED,
            "too few were checked"
        );
    }
}
