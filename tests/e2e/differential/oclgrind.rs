//! The interpreter against Oclgrind, which shares no code with it or with the printer.

use super::interpreter::{Execution, Undefined, contents};
use super::kernel::{COUNT, DATA, Kernel, Language, SHIFT, Space};
use super::oracle::Sample;
use super::races::Certainty;
use super::{print_program, setting};
use crate::support::{Run, Sandbox, toolchains};
use std::process::Command;

const KERNELS: u64 = 30;

/// Oclgrind's description of a launch, which also has it print each buffer afterwards.
fn simulation(kernel: &Kernel, execution: &Execution, trial: u64) -> String {
    let ([width, height], [columns, rows]) = (kernel.block, execution.grid);
    let mut text = format!("kernel.cl\n{}\n", kernel.name);
    text += &format!("{} {} 1\n{width} {height} 1\n", width * columns, height * rows);
    for (id, array) in kernel.arrays_in(Space::Global) {
        let length = execution.lengths[id];
        let values =
            (0..length).map(|at| format!(" {}", contents(trial, id, array.name == DATA, at)));
        text += &format!("<size={} int dump>{}\n", 4 * length, values.collect::<String>());
    }
    for argument in kernel.host.iter().flat_map(|_| [COUNT, SHIFT]) {
        text += &format!("<size=4 int> {}\n", execution.host[argument]);
    }
    text
}

fn agrees(execution: &Execution, run: &Run) -> bool {
    let says = |words: &[&str]| words.iter().any(|it| run.stderr.contains(it));
    let overruns = says(&["Invalid read", "Invalid write", "exceeds static array size"]);
    let (diverges, races) = (says(&["divergence detected"]), says(&["data race"]));
    match execution.undefined {
        Some((Undefined::Overrun, _)) => overruns,
        Some((Undefined::Divergence, _)) => diverges,
        // The specification forbids this, and Oclgrind does not count iterations.
        Some((Undefined::DivergentIterations, _)) => true,
        None if overruns || diverges => false,
        None if execution.has_race(Certainty::Certain) => races,
        // Oclgrind lets two stores of one value pass, and no read beside them.
        None if execution.has_race(Certainty::Harmless) => true,
        None => {
            let dumped = run
                .stdout
                .lines()
                .filter_map(|line| line.split_once("] = ")?.1.parse::<i32>().ok());
            !races && (execution.reads_unwritten_memory || dumped.eq(execution.buffers.concat()))
        }
    }
}

#[test]
fn the_interpreter_agrees_with_oclgrind() {
    let Some(oclgrind) = toolchains::require("oclgrind") else { return };
    let can_run =
        |it: &Sample| it.kernel.language == Language::OpenCl && !it.kernel.calls_undeclared();
    let samples = (setting("GPULINT_SEED", 0)..).map(Sample::new).filter(can_run);
    let mut disagreements = Vec::new();
    for sample in samples.take(setting("GPULINT_OCLGRIND_KERNELS", KERNELS) as usize) {
        let (inputs, trial) = (sample.kernel.inputs(), sample.seed % 4);
        let execution = sample.run(inputs[sample.seed as usize % inputs.len()], trial);
        let simulation = simulation(&sample.kernel, &execution, trial);
        let folder =
            Sandbox::with(&[("kernel.cl", &sample.source.text), ("kernel.sim", &simulation)]);
        let mut command = Command::new(oclgrind.program("oclgrind-kernel"));
        command.args([
            "--data-races",
            "--num-threads",
            "1",
            "--build-options",
            "-cl-opt-disable",
            "kernel.sim",
        ]);
        let run = Run::of(command.current_dir(folder.root()));
        if run.status != Some(0) || !agrees(&execution, &run) {
            let (undefined, races) = (execution.undefined, execution.races.len());
            println!("seed {}: the interpreter has {undefined:?} and {races} races", sample.seed);
            print_program(&sample);
            run.stderr.lines().take(10).for_each(|line| println!("{line}"));
            disagreements.push(sample.seed);
        }
    }
    assert!(disagreements.is_empty(), "they disagree on the seeds {disagreements:?}");
}
