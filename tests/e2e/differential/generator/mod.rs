//! Makes a kernel from a seed.
//!
//! A kernel is a few patterns that are right as they stand. Most kernels then get one slip, at one
//! of the places that ask for it. A slip may be harmless: the interpreter says what is a fault.

mod expressions;
mod launch;
mod patterns;

use super::kernel::Expression as E;
use super::kernel::Operator::*;
use super::kernel::*;
use super::random::Random;

const NAMES: [&str; 7] = ["tx", "ty", "t", "b", "g", "d", "v"];
const X: E = E::Variable(VARIABLES.len());
const Y: E = E::Variable(VARIABLES.len() + 1);
/// The thread's number in its group.
const THREAD: E = E::Variable(VARIABLES.len() + 2);
const GROUP: E = E::Variable(VARIABLES.len() + 3);
/// The thread's number in the grid.
const GLOBAL: E = E::Variable(VARIABLES.len() + 4);
/// The thread's element of [`DATA`].
const DATUM: E = E::Variable(VARIABLES.len() + 5);
/// The sum of what the thread has read.
const SUM: Variable = VARIABLES.len() + 6;

pub fn generate(seed: u64) -> Kernel {
    let flawless = Generator::run(seed, None);
    let mut random = Random::keyed(&[seed, 1]);
    if flawless.chances == 0 || random.percent(30) {
        return flawless.kernel;
    }
    Generator::run(seed, Some(random.between(1, flawless.chances))).kernel
}

struct Generator {
    random: Random,
    kernel: Kernel,
    /// How many threads a group has.
    threads: i32,
    shift: i32,
    /// Whether the grid may have more threads than `count`.
    needs_guard: bool,
    /// A shared array, of an element for each thread, that an earlier pattern used.
    used_tile: Option<ArrayId>,
    /// How many places have asked whether to slip.
    chances: i32,
    slip_at: Option<i32>,
}

impl Generator {
    fn run(seed: u64, slip_at: Option<i32>) -> Self {
        let mut random = Random::keyed(&[seed]);
        let block = launch::block(&mut random);
        let kernel = Kernel {
            name: format!("k{seed}"),
            language: random.pick([Language::Cuda, Language::OpenCl]),
            block,
            host: None,
            variables: VARIABLES.iter().chain(&NAMES).map(ToString::to_string).collect(),
            arrays: Vec::new(),
            helpers: Vec::new(),
            body: Vec::new(),
        };
        let (threads, shift) = (block[0] * block[1], random.pick([0, 0, 1, 2]));
        let mut this = Self {
            random,
            kernel,
            threads,
            shift,
            needs_guard: false,
            used_tile: None,
            chances: 0,
            slip_at,
        };
        if this.kernel.language == Language::Cuda || this.random.percent(65) {
            this.kernel.host = Some(this.host());
        }
        this.prologue();
        for _ in 0..this.random.between(1, 3) {
            this.step();
        }
        if this.has_host() {
            this.output();
        }
        this
    }

    fn slips(&mut self) -> bool {
        self.chances += 1;
        self.slip_at == Some(self.chances)
    }

    fn has_host(&self) -> bool {
        self.kernel.host.is_some()
    }

    fn emit(&mut self, statement: Statement) {
        self.kernel.body.push(statement);
    }

    /// What `build` emits.
    fn nested(&mut self, build: impl FnOnce(&mut Self)) -> Vec<Statement> {
        let outer = std::mem::take(&mut self.kernel.body);
        build(self);
        std::mem::replace(&mut self.kernel.body, outer)
    }

    fn when(&mut self, condition: E, build: impl FnOnce(&mut Self)) {
        let body = self.nested(build);
        self.emit(Statement::If(condition, body, Vec::new()));
    }

    /// A loop while the counter compares so with the bound.
    fn repeat(
        &mut self,
        start: impl Into<E>,
        (comparison, bound): (Operator, impl Into<E>),
        (operator, step): (Operator, impl Into<E>),
        build: impl FnOnce(&mut Self, E),
    ) {
        let counter = self.variable("i");
        let body = self.nested(|this| build(this, E::Variable(counter)));
        let condition = E::Variable(counter).with(comparison, bound);
        let header =
            Loop { counter, start: start.into(), condition, step: (operator, step.into()) };
        self.emit(Statement::For(header, body));
    }

    fn variable(&mut self, stem: &str) -> Variable {
        let variable = self.kernel.variables.len();
        self.kernel.variables.push(format!("{stem}{variable}"));
        variable
    }

    fn array(&mut self, stem: &str, space: Space, length: impl Into<E>) -> ArrayId {
        let id = self.kernel.arrays.len();
        let name = if stem == DATA { stem.to_owned() } else { format!("{stem}{id}") };
        self.kernel.arrays.push(Array {
            name,
            space,
            layout: Layout::Plain,
            length: length.into(),
        });
        id
    }

    fn shared(&mut self, length: i32) -> ArrayId {
        let length = length - i32::from(length > 1 && self.slips());
        let id = self.array("s", Space::Shared, length);
        self.kernel.arrays[id].layout = match self.random.between(0, 9) {
            0 | 1 => Layout::Member,
            2 | 3 if length == self.threads => Layout::Field,
            _ => Layout::Plain,
        };
        id
    }

    /// A shared array with an element for each thread, which is free to be written.
    fn tile(&mut self) -> ArrayId {
        if let Some(used) = self.used_tile.filter(|_| self.random.percent(60)) {
            self.barrier(Space::Shared);
            return used;
        }
        let tile = self.shared(self.threads);
        self.used_tile = Some(tile);
        tile
    }

    fn define(&mut self, variable: E, value: E) {
        let E::Variable(variable) = variable else { unreachable!() };
        self.emit(Statement::Let(variable, value));
    }

    fn prologue(&mut self) {
        let [width, height] = self.kernel.block;
        if height == 1 {
            self.define(THREAD, E::Builtin(Builtin::Thread, 0));
        } else {
            self.define(X, E::Builtin(Builtin::Thread, 0));
            self.define(Y, E::Builtin(Builtin::Thread, 1));
            let width = self.random.pick([width.into(), E::Builtin(Builtin::BlockSize, 0)]);
            self.define(THREAD, Y * width + X);
        }
        self.emit(Statement::Let(SUM, THREAD));
        let Some(host) = &self.kernel.host else { return };
        let is_flat = matches!(host.grid[1], E::Constant(1));
        let column = E::Builtin(Builtin::Group, 0);
        let row = E::Builtin(Builtin::Group, 1) * E::Builtin(Builtin::GridSize, 0);
        self.define(GROUP, if is_flat { column } else { row + column });
        if is_flat && height == 1 {
            self.define(GLOBAL, E::Builtin(Builtin::GlobalThread, 0));
        } else {
            self.define(GLOBAL, GROUP * self.threads + THREAD);
        }
        let data = self.array(DATA, Space::Global, E::Variable(COUNT));
        let last = E::Variable(COUNT) - 1;
        let index = if self.needs_guard { GLOBAL.with(Min, last) } else { GLOBAL };
        self.define(DATUM, E::load(data, index));
    }

    /// One pattern, which now and then not every group runs.
    fn step(&mut self) {
        if self.random.percent(5) {
            let name = self.random.pick(["checksum", "mix_bits", "sync_all", "log_value"]);
            self.accumulate(E::Undeclared(name, Box::new(E::Variable(SUM))));
        }
        if self.random.percent(65) {
            return self.pattern();
        }
        // CUDA does not wait for a thread that has returned.
        let form = self.random.between(0, 3);
        let may_differ = form == 0 && self.kernel.language == Language::Cuda;
        let condition = if (may_differ && self.random.percent(50)) || self.slips() {
            self.divergent_condition()
        } else {
            self.uniform_condition()
        };
        match form {
            0 => {
                self.when(condition, |this| this.emit(Statement::Return));
                self.pattern();
            }
            1 => {
                let body = self.nested(Self::pattern);
                self.emit(Statement::Skip(condition, body));
            }
            2 => self.when(condition, Self::pattern),
            _ => {
                let (then, otherwise) = (self.nested(Self::pattern), self.nested(Self::pattern));
                self.emit(Statement::If(condition, then, otherwise));
            }
        }
    }

    /// Orders the group's accesses to a space, unless it slips.
    fn barrier(&mut self, space: Space) {
        let (local, global) = (space == Space::Shared, space == Space::Global);
        let is_cuda = self.kernel.language == Language::Cuda;
        let both = is_cuda || self.random.percent(25);
        let mut fence = Fence { local: local || both, global: global || both };
        let mut condition = self.random.percent(8).then(|| self.true_condition());
        if self.slips() {
            match self.random.between(0, if is_cuda { 4 } else { 7 }) {
                0..=2 => return,
                3 => condition = Some(self.divergent_condition()),
                4 => condition = Some(self.uniform_condition()),
                5 => fence = Fence { local: false, global: false },
                _ => fence = Fence { local: global, global: local },
            }
        }
        let mut barrier = Statement::Barrier(fence);
        if self.random.percent(12) {
            let helper = self.helper("meet", None, Vec::new(), vec![barrier], None);
            barrier = Statement::Call { helper, arguments: Vec::new(), result: None };
        }
        match condition {
            Some(condition) => self.when(condition, |this| this.emit(barrier)),
            None => self.emit(barrier),
        }
    }

    fn helper(
        &mut self,
        stem: &str,
        array: Option<ArrayId>,
        parameters: Vec<Variable>,
        body: Vec<Statement>,
        result: Option<E>,
    ) -> usize {
        let id = self.kernel.helpers.len();
        let name = format!("{stem}{id}");
        self.kernel.helpers.push(Helper { name, array, parameters, body, result });
        id
    }

    fn goes_through_helper(&mut self, array: ArrayId) -> bool {
        self.kernel.arrays[array].layout != Layout::Field && self.random.percent(12)
    }

    fn store(&mut self, array: ArrayId, index: E, value: E) {
        if !self.goes_through_helper(array) {
            return self.emit(Statement::Store(array, index, value));
        }
        let (at, stored) = (self.variable("at"), self.variable("x"));
        let body = vec![Statement::Store(array, E::Variable(at), E::Variable(stored))];
        let helper = self.helper("put", Some(array), vec![at, stored], body, None);
        self.emit(Statement::Call { helper, arguments: vec![index, value], result: None });
    }

    fn store_any(&mut self, array: ArrayId, index: E) {
        let value = self.value();
        self.store(array, index, value);
    }

    fn read(&mut self, array: ArrayId, index: E) {
        if !self.goes_through_helper(array) {
            return self.accumulate(E::load(array, index));
        }
        let (at, result) = (self.variable("at"), self.variable("r"));
        let loaded = Some(E::load(array, E::Variable(at)));
        let helper = self.helper("get", Some(array), vec![at], Vec::new(), loaded);
        self.emit(Statement::Call { helper, arguments: vec![index], result: Some(result) });
        self.accumulate(E::Variable(result));
    }

    fn accumulate(&mut self, value: E) {
        self.emit(Statement::Accumulate(SUM, value));
    }
}
