//! Flattens a kernel into instructions with jumps, so that a thread can stop at a barrier.

use super::kernel::*;
use super::printer::Source;

pub struct Instruction {
    pub action: Action,
    /// Its own line, and the line of the call that it was inlined at.
    pub lines: Vec<u32>,
}

pub enum Action {
    Set(Variable, Expression),
    Store(ArrayId, Expression, Expression),
    AtomicAdd(ArrayId, Expression, Expression),
    Barrier(Fence),
    Jump(Label),
    JumpUnless(Expression, Label),
    EnterLoop,
    NextIteration,
    LeaveLoop,
    Return,
}

/// An index into [`Code::labels`].
type Label = usize;

#[derive(Default)]
pub struct Code {
    pub instructions: Vec<Instruction>,
    pub labels: Vec<usize>,
}

pub fn lower(kernel: &Kernel, source: &Source) -> Code {
    let mut lowering =
        Lowering { kernel, source, code: Code::default(), lines: vec![], loops: vec![] };
    lowering.block(&kernel.body);
    lowering.emit(Action::Return);
    lowering.code
}

struct Lowering<'a> {
    kernel: &'a Kernel,
    source: &'a Source,
    code: Code,
    lines: Vec<u32>,
    /// Where `continue` and `break` go.
    loops: Vec<(Label, Label)>,
}

impl Lowering<'_> {
    fn emit(&mut self, action: Action) {
        self.code.instructions.push(Instruction { action, lines: self.lines.clone() });
    }

    fn label(&mut self) -> Label {
        self.code.labels.push(usize::MAX);
        self.code.labels.len() - 1
    }

    fn place(&mut self, label: Label) {
        self.code.labels[label] = self.code.instructions.len();
    }

    fn block(&mut self, statements: &[Statement]) {
        for statement in statements {
            let outer = self.lines.clone();
            self.lines.push(self.source.line_of(statement));
            self.statement(statement);
            self.lines = outer;
        }
    }

    /// The body of a branch or a loop, whose header's line is no part of its statements' places.
    fn body(&mut self, statements: &[Statement]) {
        let header = self.lines.pop();
        self.block(statements);
        self.lines.extend(header);
    }

    fn branch(&mut self, condition: &Expression, then: &[Statement], otherwise: &[Statement]) {
        let (middle, end) = (self.label(), self.label());
        self.emit(Action::JumpUnless(condition.clone(), middle));
        self.body(then);
        self.emit(Action::Jump(end));
        self.place(middle);
        self.body(otherwise);
        self.place(end);
    }

    fn statement(&mut self, statement: &Statement) {
        match statement {
            Statement::Let(variable, value) => self.emit(Action::Set(*variable, value.clone())),
            Statement::Accumulate(sum, value) => {
                self.emit(Action::Set(*sum, Expression::Variable(*sum) + value.clone()));
            }
            Statement::Store(array, index, value) => {
                self.emit(Action::Store(*array, index.clone(), value.clone()));
            }
            Statement::Update(array, index, value) => {
                let sum = Expression::load(*array, index.clone()) + value.clone();
                self.emit(Action::Store(*array, index.clone(), sum));
            }
            Statement::AtomicAdd(array, index, value) => {
                self.emit(Action::AtomicAdd(*array, index.clone(), value.clone()));
            }
            Statement::Barrier(fence) => self.emit(Action::Barrier(*fence)),
            Statement::If(condition, then, otherwise) => self.branch(condition, then, otherwise),
            Statement::Skip(condition, skipped) => self.branch(condition, &[], skipped),
            Statement::For(header, body) => self.for_loop(header, body),
            Statement::Continue => self.emit(Action::Jump(self.loops.last().unwrap().0)),
            Statement::Break => self.emit(Action::Jump(self.loops.last().unwrap().1)),
            Statement::Return => self.emit(Action::Return),
            Statement::Call { helper, arguments, result } => {
                let helper = &self.kernel.helpers[*helper];
                for (parameter, argument) in helper.parameters.iter().zip(arguments) {
                    self.emit(Action::Set(*parameter, argument.clone()));
                }
                self.block(&helper.body);
                if let (Some(variable), Some(value)) = (result, &helper.result) {
                    self.lines.push(self.source.line_of(value));
                    self.emit(Action::Set(*variable, value.clone()));
                }
            }
        }
    }

    fn for_loop(&mut self, header: &Loop, body: &[Statement]) {
        let Loop { counter, start, condition, step: (operator, step) } = header;
        let (test, next, end) = (self.label(), self.label(), self.label());
        self.emit(Action::Set(*counter, start.clone()));
        self.emit(Action::EnterLoop);
        self.place(test);
        self.emit(Action::JumpUnless(condition.clone(), end));
        self.loops.push((next, end));
        self.body(body);
        self.loops.pop();
        self.place(next);
        self.emit(Action::Set(
            *counter,
            Expression::Variable(*counter).with(*operator, step.clone()),
        ));
        self.emit(Action::NextIteration);
        self.emit(Action::Jump(test));
        self.place(end);
        self.emit(Action::LeaveLoop);
    }
}
