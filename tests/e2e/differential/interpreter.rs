//! Runs every thread of a launch, from barrier to barrier, and records what goes wrong.

use super::kernel::*;
use super::lowering::{Action, Code};
use super::races::{self, Access, Certainty, Kind, Race};
use super::random::Random;

const MOST_ITERATIONS: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Undefined {
    Overrun,
    Divergence,
    /// The threads wait at one barrier, in different iterations of a loop.
    DivergentIterations,
}

#[derive(Default)]
pub struct Execution {
    /// What ended the run, and its instruction.
    pub undefined: Option<(Undefined, usize)>,
    /// CUDA threads went round a barrier and then ended, which GPUs allow and CUDA does not.
    pub skips_barrier: bool,
    pub races: Vec<Race>,
    pub reads_unwritten_memory: bool,
    pub grid: [i32; 2],
    /// The values of the host's variables.
    pub host: Vec<i32>,
    /// How many elements each array has.
    pub lengths: Vec<usize>,
    /// What each buffer holds in the end, by array.
    pub buffers: Vec<Vec<i32>>,
}

impl Execution {
    pub fn has_race(&self, least: Certainty) -> bool {
        self.races.iter().any(|race| race.certainty >= least)
    }
}

/// What memory holds before it is written. Trials differ in how alike the data are.
pub fn contents(trial: u64, array: ArrayId, is_data: bool, index: usize) -> i32 {
    let mut random = Random::keyed(&[trial, array as u64, index as u64]);
    match trial % 4 {
        1 if is_data => random.between(-2, 2),
        2 if is_data => Random::keyed(&[trial]).between(-100, 100),
        3 if is_data => random.between(-100, 100),
        _ => random.between(1, 100_000),
    }
}

pub fn run(kernel: &Kernel, code: &Code, input: i32, trial: u64) -> Execution {
    let mut machine = Machine {
        kernel,
        code,
        trial,
        memory: Vec::new(),
        group: 0,
        phase: 0,
        epochs: [0; 2],
        last_phases: Vec::new(),
        execution: Execution { grid: [1, 1], ..Execution::default() },
    };
    let mut host = Thread { variables: vec![0; kernel.variables.len()], ..Thread::default() };
    host.variables[INPUT] = input;
    if let Some(Host { definitions, grid, .. }) = &kernel.host {
        for (variable, value) in definitions {
            host.variables[*variable] = machine.evaluate(&mut host, value).unwrap();
        }
        machine.execution.grid = grid.each_ref().map(|it| machine.evaluate(&mut host, it).unwrap());
    }
    for array in &kernel.arrays {
        let length = machine.evaluate(&mut host, &array.length).unwrap() as usize;
        machine.execution.lengths.push(length);
        let copies = if array.space == Space::Private { machine.threads() } else { 1 };
        machine.memory.push(vec![Cell::default(); length * copies]);
    }
    machine.execution.host = host.variables;
    machine.execution.undefined = machine.launch().err();
    machine.execution
}

#[derive(Clone, Default)]
struct Cell {
    value: Option<i32>,
    accesses: Vec<Access>,
}

#[derive(Default)]
struct Thread {
    number: usize,
    variables: Vec<i32>,
    next: usize,
    /// For each loop that it is in, the loop's first instruction and the iteration.
    loops: Vec<usize>,
    /// The array, index, epoch and value of each of its stores.
    stores: Vec<(ArrayId, usize, u32, i32)>,
    has_returned: bool,
}

impl Thread {
    /// Tells apart the iterations of one instruction, and sorts in the program's order.
    fn position(&self) -> Vec<usize> {
        [&self.loops[..], &[self.next]].concat()
    }
}

struct Machine<'a> {
    kernel: &'a Kernel,
    code: &'a Code,
    trial: u64,
    memory: Vec<Vec<Cell>>,
    group: usize,
    phase: u32,
    /// The barriers so far that order shared memory, and global memory.
    epochs: [u32; 2],
    /// The phase in which each of the group's threads returned.
    last_phases: Vec<u32>,
    execution: Execution,
}

type Step<T> = Result<T, (Undefined, usize)>;

impl Machine<'_> {
    fn threads(&self) -> usize {
        (self.kernel.block[0] * self.kernel.block[1]) as usize
    }

    fn launch(&mut self) -> Step<()> {
        let mut last_phases = Vec::new();
        for group in 0..(self.execution.grid[0] * self.execution.grid[1]) as usize {
            (self.group, self.phase, self.epochs) = (group, 0, [0; 2]);
            self.run_group()?;
            last_phases.push(std::mem::take(&mut self.last_phases));
            self.find_races(Space::Shared, &last_phases);
            for (id, array) in self.kernel.arrays.iter().enumerate() {
                if array.space != Space::Global {
                    self.memory[id].fill(Cell::default());
                }
            }
        }
        self.find_races(Space::Global, &last_phases);
        self.execution.buffers = vec![Vec::new(); self.memory.len()];
        for (id, _) in self.kernel.arrays_in(Space::Global) {
            self.execution.buffers[id] =
                (0..self.execution.lengths[id]).map(|at| self.value(id, at)).collect();
        }
        Ok(())
    }

    fn find_races(&mut self, space: Space, last_phases: &[Vec<u32>]) {
        let is_last = |access: &Access| last_phases[access.group][access.thread] == access.phase;
        for cell in self.kernel.arrays_in(space).flat_map(|(id, _)| &self.memory[id]) {
            races::find(&cell.accesses, is_last, &mut self.execution.races);
        }
    }

    fn run_group(&mut self) -> Step<()> {
        let thread =
            |number| Thread { number, variables: self.execution.host.clone(), ..Thread::default() };
        let mut threads: Vec<_> = (0..self.threads()).map(thread).collect();
        // Racing threads store other values in another order.
        if self.trial % 8 >= 4 {
            threads.reverse();
        }
        self.last_phases = vec![0; threads.len()];
        loop {
            for thread in &mut threads {
                self.run_to_barrier(thread)?;
                self.last_phases[thread.number] = self.phase;
            }
            let (returned, waiting): (Vec<_>, Vec<_>) =
                threads.into_iter().partition(|it| it.has_returned);
            let Some(first) = waiting.first() else { return Ok(()) };
            let (barrier, position) = (first.next, first.position());
            let waits_for_returned =
                self.kernel.language == Language::OpenCl && !returned.is_empty();
            if waits_for_returned || waiting.iter().any(|it| it.next != barrier) {
                return Err((Undefined::Divergence, barrier));
            }
            if waiting.iter().any(|it| it.loops != first.loops) {
                return Err((Undefined::DivergentIterations, barrier));
            }
            self.execution.skips_barrier |= returned.iter().any(|it| it.position() > position);
            let Action::Barrier(fence) = self.code.instructions[barrier].action else {
                unreachable!()
            };
            self.phase += 1;
            self.epochs[0] += u32::from(fence.local);
            self.epochs[1] += u32::from(fence.global);
            threads = waiting;
            threads.iter_mut().for_each(|thread| thread.next += 1);
        }
    }

    fn run_to_barrier(&mut self, thread: &mut Thread) -> Step<()> {
        let code = self.code;
        loop {
            let mut next = thread.next + 1;
            match &code.instructions[thread.next].action {
                Action::Set(variable, value) => {
                    thread.variables[*variable] = self.evaluate(thread, value)?
                }
                Action::Store(array, index, value) => {
                    let (index, value) =
                        (self.evaluate(thread, index)?, self.evaluate(thread, value)?);
                    let at = self.access(thread, Kind::Write, *array, index, value)?;
                    self.memory[*array][at].value = Some(value);
                }
                Action::AtomicAdd(array, index, value) => {
                    let (index, value) =
                        (self.evaluate(thread, index)?, self.evaluate(thread, value)?);
                    let at = self.access(thread, Kind::Atomic, *array, index, value)?;
                    self.memory[*array][at].value =
                        Some(self.value(*array, at).wrapping_add(value));
                }
                Action::Jump(label) => next = code.labels[*label],
                Action::JumpUnless(condition, label) => {
                    if self.evaluate(thread, condition)? == 0 {
                        next = code.labels[*label];
                    }
                }
                Action::EnterLoop => thread.loops.extend([thread.next, 0]),
                Action::NextIteration => {
                    let iteration = thread.loops.last_mut().unwrap();
                    *iteration += 1;
                    assert!(*iteration <= MOST_ITERATIONS, "{} loops too long", self.kernel.name);
                }
                Action::LeaveLoop => thread.loops.truncate(thread.loops.len() - 2),
                Action::Barrier(_) => return Ok(()),
                Action::Return => {
                    thread.has_returned = true;
                    return Ok(());
                }
            }
            thread.next = next;
        }
    }

    /// Checks and records an access, and gives its cell.
    fn access(
        &mut self,
        thread: &mut Thread,
        kind: Kind,
        array: ArrayId,
        index: i32,
        value: i32,
    ) -> Step<usize> {
        let (space, length) = (self.kernel.arrays[array].space, self.execution.lengths[array]);
        let at = usize::try_from(index).ok().filter(|&at| at < length);
        let at = at.ok_or((Undefined::Overrun, thread.next))?;
        if space == Space::Private {
            return Ok(thread.number * length + at);
        }
        let epoch = self.epochs[usize::from(space == Space::Global)];
        let own =
            thread.stores.iter().rfind(|it| kind == Kind::Read && (it.0, it.1) == (array, at));
        self.memory[array][at].accesses.push(Access {
            instruction: thread.next,
            kind,
            group: self.group,
            thread: thread.number,
            phase: self.phase,
            epoch,
            value,
            own_store: own.map(|&(_, _, epoch, value)| (epoch, value)),
        });
        if kind == Kind::Write {
            thread.stores.push((array, at, epoch, value));
        }
        Ok(at)
    }

    fn value(&mut self, id: ArrayId, at: usize) -> i32 {
        let array = &self.kernel.arrays[id];
        self.memory[id][at].value.unwrap_or_else(|| {
            if array.space == Space::Global {
                return contents(self.trial, id, array.name == DATA, at);
            }
            self.execution.reads_unwritten_memory = true;
            contents(self.trial, id, false, at + self.group * self.memory[id].len())
        })
    }

    fn evaluate(&mut self, thread: &mut Thread, expression: &Expression) -> Step<i32> {
        Ok(match expression {
            Expression::Constant(value) => *value,
            Expression::Variable(variable) => thread.variables[*variable],
            Expression::Builtin(builtin, axis) => self.builtin(thread, *builtin, *axis),
            Expression::Load(array, index) => {
                let index = self.evaluate(thread, index)?;
                let at = self.access(thread, Kind::Read, *array, index, 0)?;
                self.value(*array, at)
            }
            Expression::Undeclared(_, argument) => {
                let keys = [
                    self.evaluate(thread, argument)? as u64,
                    self.group as u64,
                    thread.number as u64,
                ];
                Random::keyed(&keys).between(0, 100_000)
            }
            Expression::Binary(operator, left, right) => {
                match (operator, self.evaluate(thread, left)?) {
                    (Operator::And, 0) => 0,
                    (Operator::Or, left) if left != 0 => 1,
                    (_, left) => apply(*operator, left, self.evaluate(thread, right)?),
                }
            }
        })
    }

    fn builtin(&self, thread: &Thread, builtin: Builtin, axis: usize) -> i32 {
        let (block, grid) = (self.kernel.block, self.execution.grid);
        let along =
            |number: usize, width: i32| [number as i32 % width, number as i32 / width][axis];
        let (thread, group) = (along(thread.number, block[0]), along(self.group, grid[0]));
        match builtin {
            Builtin::Thread => thread,
            Builtin::Group => group,
            Builtin::GlobalThread => group * block[axis] + thread,
            Builtin::BlockSize => block[axis],
            Builtin::GridSize => grid[axis],
        }
    }
}

fn apply(operator: Operator, left: i32, right: i32) -> i32 {
    match operator {
        Operator::Add => left.wrapping_add(right),
        Operator::Subtract => left.wrapping_sub(right),
        Operator::Multiply => left.wrapping_mul(right),
        Operator::Divide => left / right,
        Operator::Remainder => left % right,
        Operator::Xor => left ^ right,
        Operator::Mask => left & right,
        Operator::ShiftRight => left >> right,
        Operator::Min => left.min(right),
        Operator::Max => left.max(right),
        Operator::Less => (left < right).into(),
        Operator::AtMost => (left <= right).into(),
        Operator::Greater => (left > right).into(),
        Operator::AtLeast => (left >= right).into(),
        Operator::Equal => (left == right).into(),
        Operator::Unequal => (left != right).into(),
        Operator::And => (left != 0 && right != 0).into(),
        Operator::Or => (left != 0 || right != 0).into(),
    }
}
