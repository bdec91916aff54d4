//! Writes a kernel as CUDA or OpenCL C, one statement on a line.

use super::kernel::*;
use std::collections::HashMap;

pub struct Source {
    pub text: String,
    lines: HashMap<*const (), u32>,
}

impl Source {
    /// The line of one of the kernel's statements, or of a helper's result.
    pub fn line_of<T>(&self, node: &T) -> u32 {
        self.lines[&address(node)]
    }
}

fn address<T>(node: &T) -> *const () {
    std::ptr::from_ref(node).cast()
}

pub fn device_code(kernel: &Kernel) -> Source {
    let source = Source { text: String::new(), lines: HashMap::new() };
    let mut printer = Printer { kernel, source, next_line: 1, depth: 0, pointee: None };
    printer.structs();
    kernel.helpers.iter().for_each(|helper| printer.helper(helper));
    printer.entry_point();
    printer.source
}

pub fn host_expression(kernel: &Kernel, expression: &Expression) -> String {
    let source = Source { text: String::new(), lines: HashMap::new() };
    Printer { kernel, source, next_line: 1, depth: 0, pointee: None }.expression(expression)
}

struct Printer<'a> {
    kernel: &'a Kernel,
    source: Source,
    next_line: u32,
    depth: usize,
    /// The array that the current helper reaches through its parameter.
    pointee: Option<ArrayId>,
}

impl Printer<'_> {
    fn either<'t>(&self, cuda: &'t str, opencl: &'t str) -> &'t str {
        if self.kernel.language == Language::Cuda { cuda } else { opencl }
    }

    fn line(&mut self, text: impl AsRef<str>) {
        self.source.text += &format!("{}{}\n", "    ".repeat(self.depth), text.as_ref());
        self.next_line += 1;
    }

    fn laid_out(&self, layout: Layout) -> Vec<&Array> {
        self.kernel.arrays.iter().filter(|array| array.layout == layout).collect()
    }

    fn declarator(&self, array: &Array) -> String {
        match array.layout {
            Layout::Field => format!("int {};", array.name),
            _ => format!("int {}[{}];", array.name, self.expression(&array.length)),
        }
    }

    fn structs(&mut self) {
        for (layout, name) in [(Layout::Member, "Tile"), (Layout::Field, "Record")] {
            let members: Vec<_> =
                self.laid_out(layout).iter().map(|it| self.declarator(it)).collect();
            if !members.is_empty() {
                self.line(format!("struct {name} {{ {} }};", members.join(" ")));
            }
        }
    }

    fn pointer(&self, array: &Array, name: &str) -> String {
        let space = match array.space {
            Space::Private => "",
            Space::Shared => self.either("", "__local "),
            Space::Global => self.either("", "__global "),
        };
        format!("{space}{}int *{name}", if array.name == DATA { "const " } else { "" })
    }

    fn scalar(&self, variable: Variable) -> String {
        format!("int {}", self.kernel.variables[variable])
    }

    fn helper(&mut self, helper: &Helper) {
        let pointer = helper.array.map(|array| self.pointer(&self.kernel.arrays[array], "cells"));
        let scalars = helper.parameters.iter().map(|&parameter| self.scalar(parameter));
        let parameters = parameter_list(pointer.into_iter().chain(scalars).collect());
        let result = if helper.result.is_some() { "int" } else { "void" };
        let qualifiers = self.either("static __device__ ", "");
        self.line(format!("{qualifiers}{result} {}({parameters}) {{", helper.name));
        self.pointee = helper.array;
        self.block(&helper.body);
        if let Some(result) = &helper.result {
            self.source.lines.insert(address(result), self.next_line);
            self.line(format!("    return {};", self.expression(result)));
        }
        self.pointee = None;
        self.line("}");
    }

    fn entry_point(&mut self) {
        let kernel = self.kernel;
        let buffers = kernel.arrays_in(Space::Global).map(|(_, it)| self.pointer(it, &it.name));
        let mut parameters: Vec<_> = buffers.collect();
        if kernel.host.is_some() {
            parameters.extend([self.scalar(COUNT), self.scalar(SHIFT)]);
        } else {
            let [width, height] = kernel.block;
            self.line(format!("__attribute__((reqd_work_group_size({width}, {height}, 1)))"));
        }
        let qualifier = self.either("__global__", "__kernel");
        self.line(format!("{qualifier} void {}({}) {{", kernel.name, parameter_list(parameters)));
        let shared = self.either("    __shared__", "    __local");
        for array in kernel.arrays.iter().filter(|array| array.layout == Layout::Plain) {
            match array.space {
                Space::Private => self.line(format!("    {}", self.declarator(array))),
                Space::Shared => self.line(format!("{shared} {}", self.declarator(array))),
                Space::Global => {}
            }
        }
        if !self.laid_out(Layout::Member).is_empty() {
            self.line(format!("{shared} struct Tile tile;"));
        }
        if let Some(field) = self.laid_out(Layout::Field).first() {
            let length = self.expression(&field.length);
            self.line(format!("{shared} struct Record records[{length}];"));
        }
        self.block(&kernel.body);
        self.line("}");
    }

    fn block(&mut self, statements: &[Statement]) {
        self.depth += 1;
        statements.iter().for_each(|statement| self.statement(statement));
        self.depth -= 1;
    }

    fn statement(&mut self, statement: &Statement) {
        self.source.lines.insert(address(statement), self.next_line);
        let label = format!("skip{}", self.next_line);
        self.line(self.first_line(statement, &label));
        match statement {
            Statement::If(_, then, otherwise) => {
                self.block(then);
                if !otherwise.is_empty() {
                    self.line("} else {");
                    self.block(otherwise);
                }
                self.line("}");
            }
            Statement::For(_, body) => {
                self.block(body);
                self.line("}");
            }
            // C++ lets no `goto` pass a declaration in its own scope.
            Statement::Skip(_, body) => {
                self.line("{");
                self.block(body);
                self.line("}");
                self.line(format!("{label}:;"));
            }
            _ => {}
        }
    }

    fn first_line(&self, statement: &Statement, label: &str) -> String {
        let text = |expression| self.expression(expression);
        let name = |variable: &Variable| &self.kernel.variables[*variable];
        match statement {
            Statement::Let(variable, value) => format!("int {} = {};", name(variable), text(value)),
            Statement::Accumulate(sum, value) => format!("{} += {};", name(sum), text(value)),
            Statement::Store(array, index, value) => {
                format!("{} = {};", self.element(*array, index), text(value))
            }
            Statement::Update(array, index, value) => {
                format!("{} += {};", self.element(*array, index), text(value))
            }
            Statement::AtomicAdd(array, index, value) => {
                let function = self.either("atomicAdd", "atomic_add");
                format!("{function}(&{}, {});", self.element(*array, index), text(value))
            }
            Statement::Barrier(fence) => {
                let flags = match (fence.local, fence.global) {
                    (true, true) => "CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE",
                    (true, false) => "CLK_LOCAL_MEM_FENCE",
                    (false, true) => "CLK_GLOBAL_MEM_FENCE",
                    (false, false) => "0",
                };
                self.either("__syncthreads();", &format!("barrier({flags});")).to_owned()
            }
            Statement::If(condition, ..) => format!("if ({}) {{", text(condition)),
            Statement::For(Loop { counter, start, condition, step: (operator, step) }, _) => {
                let (counter, symbol) = (name(counter), spelling(*operator).0);
                let (start, condition, step) = (text(start), text(condition), text(step));
                format!("for (int {counter} = {start}; {condition}; {counter} {symbol}= {step}) {{")
            }
            Statement::Break => "break;".into(),
            Statement::Continue => "continue;".into(),
            Statement::Return => "return;".into(),
            Statement::Skip(condition, _) => format!("if ({}) goto {label};", text(condition)),
            Statement::Call { helper, arguments, result } => {
                let helper = &self.kernel.helpers[*helper];
                let pointer = helper.array.map(|array| self.array(array));
                let arguments: Vec<_> =
                    pointer.into_iter().chain(arguments.iter().map(text)).collect();
                let result = result.map(|it| format!("{} = ", self.scalar(it))).unwrap_or_default();
                format!("{result}{}({});", helper.name, arguments.join(", "))
            }
        }
    }

    fn array(&self, id: ArrayId) -> String {
        let array = &self.kernel.arrays[id];
        match array.layout {
            _ if self.pointee == Some(id) => "cells".into(),
            Layout::Member => format!("tile.{}", array.name),
            _ => array.name.clone(),
        }
    }

    fn element(&self, id: ArrayId, index: &Expression) -> String {
        let (array, index) = (self.array(id), self.expression(index));
        match self.kernel.arrays[id].layout {
            Layout::Field => format!("records[{index}].{array}"),
            _ => format!("{array}[{index}]"),
        }
    }

    fn expression(&self, expression: &Expression) -> String {
        match expression {
            Expression::Constant(value) => value.to_string(),
            Expression::Variable(variable) => self.kernel.variables[*variable].clone(),
            Expression::Builtin(builtin, axis) => self.builtin(*builtin, *axis),
            Expression::Load(array, index) => self.element(*array, index),
            Expression::Undeclared(name, argument) => {
                format!("{name}({})", self.expression(argument))
            }
            Expression::Binary(operator, left, right) => match spelling(*operator) {
                (function, CALL) => {
                    format!("{function}({}, {})", self.expression(left), self.expression(right))
                }
                (symbol, precedence) => {
                    let left = self.operand(left, precedence);
                    format!("{left} {symbol} {}", self.operand(right, precedence + 1))
                }
            },
        }
    }

    fn operand(&self, operand: &Expression, least_precedence: u8) -> String {
        let text = self.expression(operand);
        match operand {
            Expression::Binary(operator, ..) if spelling(*operator).1 < least_precedence => {
                format!("({text})")
            }
            _ => text,
        }
    }

    fn builtin(&self, builtin: Builtin, axis: usize) -> String {
        let (cuda, opencl) = match builtin {
            Builtin::Thread => ("threadIdx.?", "get_local_id"),
            Builtin::Group => ("blockIdx.?", "get_group_id"),
            Builtin::GlobalThread => ("blockIdx.? * blockDim.? + threadIdx.?", "get_global_id"),
            Builtin::BlockSize => ("blockDim.?", "get_local_size"),
            Builtin::GridSize => ("gridDim.?", "get_num_groups"),
        };
        self.either(&cuda.replace('?', ["x", "y"][axis]), &format!("{opencl}({axis})")).to_owned()
    }
}

fn parameter_list(parameters: Vec<String>) -> String {
    if parameters.is_empty() { "void".into() } else { parameters.join(", ") }
}

const CALL: u8 = 10;

/// An operator's symbol, and its precedence in C.
fn spelling(operator: Operator) -> (&'static str, u8) {
    match operator {
        Operator::Min => ("min", CALL),
        Operator::Max => ("max", CALL),
        Operator::Multiply => ("*", 9),
        Operator::Divide => ("/", 9),
        Operator::Remainder => ("%", 9),
        Operator::Add => ("+", 8),
        Operator::Subtract => ("-", 8),
        Operator::ShiftRight => (">>", 7),
        Operator::Less => ("<", 6),
        Operator::AtMost => ("<=", 6),
        Operator::Greater => (">", 6),
        Operator::AtLeast => (">=", 6),
        Operator::Equal => ("==", 5),
        Operator::Unequal => ("!=", 5),
        Operator::Mask => ("&", 4),
        Operator::Xor => ("^", 3),
        Operator::And => ("&&", 2),
        Operator::Or => ("||", 1),
    }
}
