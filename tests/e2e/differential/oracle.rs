//! What is true of one generated kernel, over its inputs and over several contents of its data.

use super::interpreter::{self, Execution};
use super::kernel::Kernel;
use super::lowering::{Code, lower};
use super::printer::{Source, device_code};
use super::races::{Certainty, Race};
use super::{Finding, generator};

/// One of each kind of contents.
const TRIALS: u64 = 4;
/// How many runs must fail to show a finding before it is called false.
const RUNS_TO_REFUTE: u64 = 64;

pub enum Truth {
    Correct,
    Arguable,
    /// With the fault in words.
    Faulty(String),
}

pub struct Sample {
    pub seed: u64,
    pub kernel: Kernel,
    pub source: Source,
    code: Code,
}

impl Sample {
    pub fn new(seed: u64) -> Self {
        let kernel = generator::generate(seed);
        let source = device_code(&kernel);
        let code = lower(&kernel, &source);
        Self { seed, kernel, source, code }
    }

    pub fn run(&self, input: i32, trial: u64) -> Execution {
        interpreter::run(&self.kernel, &self.code, input, trial)
    }

    /// At least so many runs, with each input at least once.
    fn runs(&self, inputs: Vec<i32>, least: u64) -> impl Iterator<Item = (i32, Execution)> {
        let count = inputs.len() as u64;
        let rounds = least.div_ceil(count.max(1));
        (0..rounds * count).map(move |run| {
            let (round, which) = (run / count, run % count);
            let input = inputs[which as usize];
            (input, self.run(input, round + which))
        })
    }

    fn lines(&self, instruction: usize) -> &[u32] {
        &self.code.instructions[instruction].lines
    }

    pub fn truth(&self) -> Truth {
        let mut truth = Truth::Correct;
        for (input, execution) in self.runs(self.kernel.inputs(), TRIALS) {
            let with = if self.kernel.reads_input() {
                format!(", with n = {input}")
            } else {
                String::new()
            };
            if let Some((fault, at)) = execution.undefined {
                return Truth::Faulty(format!("{fault:?} at line {:?}{with}", self.lines(at)));
            }
            if let Some(race) = execution.races.iter().find(|it| it.certainty == Certainty::Certain)
            {
                let [first, second] = race.instructions.map(|at| self.lines(at));
                let fault = if race.lacks_fence { "Missing fence" } else { "Race" };
                return Truth::Faulty(format!(
                    "{fault} between lines {first:?} and {second:?}{with}"
                ));
            }
            if execution.skips_barrier || execution.has_race(Certainty::Arguable) {
                truth = Truth::Arguable;
            }
        }
        truth
    }

    /// Whether some run shows the finding. After undefined behaviour, anything may happen.
    pub fn bears_out(&self, finding: &Finding) -> bool {
        let mut inputs = self.kernel.inputs();
        if let Some(named) = finding.input().filter(|_| self.kernel.reads_input()) {
            inputs.retain(|&input| i64::from(input) == named);
        }
        self.runs(inputs, RUNS_TO_REFUTE).any(|(_, execution)| {
            let mut races = execution.races.iter().filter(|it| it.certainty >= Certainty::Arguable);
            execution.undefined.is_some()
                || execution.skips_barrier
                || races.any(|race| self.is_described_by(race, finding))
        })
    }

    fn is_described_by(&self, race: &Race, finding: &Finding) -> bool {
        match finding.rule.as_str() {
            "out-of-bounds" | "barrier-divergence" => false,
            "barrier-missing-fence" => race.lacks_fence,
            _ => race.instructions.iter().any(|&at| self.lines(at).contains(&finding.line)),
        }
    }
}
