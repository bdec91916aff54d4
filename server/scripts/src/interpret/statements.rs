//! Statements, branches and loops.

use super::calls::Entry;
use super::heap::Writes;
use super::values::Closure;
use super::{Frame, Interpreter, Item, Items, Value, numbers};
use crate::ScriptLanguage;
use crate::syntax::{Expr, ExprKind, Stmt};
use gpulint_base::run_time::{Amount, UnknownSource};
use std::rc::Rc;

/// A longer list is data, and no list of sources or of types.
const MOST_ITERATIONS: usize = 256;

/// How a statement ends.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Flow {
    Next,
    /// With the iteration.
    Leaves,
    Returns,
    Raises,
}

/// What is known of a test.
pub(super) enum Test {
    Decided(bool),
    Open(Option<Amount>),
}

impl Interpreter<'_> {
    pub(super) fn block(&mut self, body: &[Stmt]) -> Flow {
        body.iter()
            .map(|stmt| self.statement(stmt))
            .find(|it| *it != Flow::Next)
            .unwrap_or(Flow::Next)
    }

    pub(super) fn statement(&mut self, stmt: &Stmt) -> Flow {
        self.deeper(|this| this.run(stmt)).unwrap_or(Flow::Next)
    }

    fn run(&mut self, stmt: &Stmt) -> Flow {
        match stmt {
            Stmt::Expr(expr) => return self.flow_of(expr).0,
            Stmt::Assign(targets, value) => {
                let value = self.value(value);
                targets.iter().for_each(|target| self.assign(target, value.clone()));
            }
            Stmt::Update(operator, target, operand) => {
                match (self.value(target), self.value(operand)) {
                    (Value::List(list), more) if *operator == "+" => {
                        self.append(list, &self.items(&more, &operand.at))
                    }
                    (old, more) => {
                        let new = self.binary(operator, [(old, &target.at), (more, &operand.at)]);
                        self.assign(target, new);
                    }
                }
            }
            Stmt::If(condition, then, otherwise) => {
                let test = self.test(condition);
                return self.branch(test, &mut |this, is_taken| {
                    this.block(if is_taken { then } else { otherwise })
                });
            }
            Stmt::For(target, source, body) => return self.each(target, source, body),
            Stmt::While(condition, body) => {
                // The loop ends only where its test fails, which no condition says.
                let first_read = self.unknowns.read.len();
                self.value(condition);
                self.unknowns.give_up_on_reads(first_read);
                return self.repeat(&mut |this| this.block(body));
            }
            Stmt::Maybe(body) => return self.maybe(&mut |this| this.block(body)),
            Stmt::Return(value) => {
                let (flow, value) =
                    value.as_ref().map_or((Flow::Next, Value::None), |it| self.flow_of(it));
                if flow != Flow::Next {
                    return flow;
                }
                let earlier = self.frame().result.take().unwrap_or_else(|| value.clone());
                self.frame().result = Some(self.join(earlier, value, 0));
                return Flow::Returns;
            }
            Stmt::Yield(element) => {
                let items = Items::of([self.value(element)], &element.at);
                self.frame().collected.into_iter().for_each(|list| self.append(list, &items));
            }
            Stmt::Raise => return Flow::Raises,
            Stmt::Leave => return Flow::Leaves,
            Stmt::Assert(condition) => {
                if let Test::Open(condition) = self.test(condition) {
                    self.conditions.extend(condition);
                }
            }
            Stmt::Function(function) => {
                let Frame { scope, enclosing, class, .. } = *self.frame();
                let closure =
                    Closure { function: Rc::clone(function), scope: enclosing, this: None };
                self.entries.push(Entry { closure: closure.clone(), class });
                self.heap.set(scope, &function.name, Value::Function(closure));
            }
            Stmt::Class(name, bases, body) => self.class(name, bases, body),
            Stmt::Import { name, path } => self.import(name, path),
            Stmt::Global(names) => self.frame().globals.extend_from_slice(names),
        }
        Flow::Next
    }

    fn class(&mut self, name: &str, bases: &[Expr], body: &[Stmt]) {
        let bases: Vec<_> = bases.iter().map(|it| self.value(it)).collect();
        let Frame { scope: outer, enclosing, .. } = *self.frame();
        let class = self.heap.add(Some(outer));
        let is_python = self.language == ScriptLanguage::Python;
        let enclosing = if is_python { enclosing } else { class };
        self.in_frame(Frame { enclosing, class: Some(class), ..Frame::new(class) }, |this| {
            _ = this.block(body)
        });
        if is_python {
            let base = bases
                .iter()
                .find_map(|it| if let Value::Class(id) = it { Some(*id) } else { None });
            self.heap.set_parent(class, base);
        } else {
            self.heap.set(class, "Self", Value::Class(class));
        }
        self.heap.set(outer, name, Value::Class(class));
    }

    pub(super) fn assign(&mut self, target: &Expr, value: Value) {
        match &target.kind {
            ExprKind::Name(name) => {
                let (scope, is_global) = (self.frame().scope, self.frame().globals.contains(name));
                let scope = self.heap.chain(scope).last().filter(|_| is_global).unwrap_or(scope);
                self.heap.set(scope, name, value);
            }
            ExprKind::List(targets) => {
                let has_rest = targets.iter().any(|it| matches!(it.kind, ExprKind::Spread(_)));
                for (index, target) in (0..).zip(targets) {
                    let part = if has_rest {
                        self.open()
                    } else {
                        self.element(&value, &Value::int(index))
                    };
                    self.assign(target, part);
                }
            }
            ExprKind::Spread(target) => self.assign(target, value),
            ExprKind::Attribute(object, name) => {
                if let Value::Object(id) | Value::Class(id) = self.value(object) {
                    self.heap.set(id, name, value);
                }
            }
            ExprKind::Index(object, index) => match (self.value(object), self.value(index)) {
                (Value::Dict(dict), key) => self.insert(dict, key, Item::new(value, &target.at)),
                (Value::Library(name), key) if name == "os.environ" => {
                    self.set_environment(&key, &value)
                }
                (Value::List(list), index) => {
                    let mut items = self.stored(list).unwrap_or_default();
                    let place = index
                        .as_constant()
                        .and_then(|it| usize::try_from(it).ok())
                        .filter(|_| items.exact().is_some());
                    match place.and_then(|it| items.items.get_mut(it)) {
                        Some(item) => *item = Item::new(value, &target.at),
                        None => {
                            items = Items { items: Vec::new(), unknown: Some(target.at.clone()) }
                        }
                    }
                    self.store(list, items);
                }
                _ => {}
            },
            _ => {}
        }
    }

    pub(super) fn test(&mut self, condition: &Expr) -> Test {
        let first_read = self.unknowns.read.len();
        let value = self.value(condition);
        let is_followed =
            |it: &Amount| it.unknowns().iter().all(|it| it.source != UnknownSource::Computed);
        match (self.truth(&value), value) {
            (Some(truth), _) => Test::Decided(truth),
            (_, Value::Test(amount) | Value::Int(amount) | Value::Open(amount))
                if is_followed(&amount) =>
            {
                Test::Open(Some(amount))
            }
            _ => {
                self.unknowns.give_up_on_reads(first_read);
                Test::Open(None)
            }
        }
    }

    pub fn truth(&self, value: &Value) -> Option<bool> {
        let Value::List(list) = value else { return value.truth() };
        let items = self.stored(*list)?;
        let has_one = items.items.iter().any(|it| it.is_certain);
        (has_one || items.exact().is_some()).then_some(has_one)
    }

    /// `arm` is told which of the two it is.
    pub(super) fn branch(
        &mut self,
        test: Test,
        arm: &mut dyn FnMut(&mut Self, bool) -> Flow,
    ) -> Flow {
        let condition = match test {
            Test::Decided(truth) => return arm(self, truth),
            Test::Open(condition) => condition,
        };
        let [then, otherwise] = [true, false].map(|is_taken| {
            let (mark, length) = (self.heap.mark(), self.conditions.len());
            self.conditions
                .extend(condition.clone().map(|it| if is_taken { it } else { numbers::not(it) }));
            let flow = arm(self, is_taken);
            (flow, self.heap.take_back(mark), self.conditions.split_off(length))
        });
        let flow = then.0.min(otherwise.0);
        match [then, otherwise] {
            [(Flow::Next, writes, conditions), (Flow::Returns | Flow::Raises, ..)]
            | [(Flow::Returns | Flow::Raises, ..), (Flow::Next, writes, conditions)] => {
                self.keep(writes);
                self.conditions.extend(conditions);
            }
            [then, otherwise] => {
                // What an arm asserts, or the test by which it leaves a loop, is lost here.
                let has_left = then.0 != otherwise.0;
                let own = usize::from(condition.is_some() && !has_left);
                let lost =
                    then.2[own..].iter().chain(&otherwise.2[own..]).flat_map(Amount::unknowns);
                self.unknowns.tested.extend(lost.map(|it| it.id));
                self.merge(then.1, otherwise.1);
            }
        }
        flow
    }

    fn keep(&mut self, writes: Writes) {
        writes.into_iter().for_each(|((id, name), value)| self.heap.set(id, &name, value));
    }

    pub(super) fn maybe(&mut self, body: &mut dyn FnMut(&mut Self) -> Flow) -> Flow {
        self.branch(Test::Open(None), &mut |this, is_taken| {
            if is_taken { body(this) } else { Flow::Next }
        })
    }

    /// The first iteration is a real one, and what it changes is not known afterwards.
    fn repeat(&mut self, body: &mut dyn FnMut(&mut Self) -> Flow) -> Flow {
        self.loop_depth += 1;
        self.maybe(body);
        self.loop_depth -= 1;
        Flow::Next
    }

    fn each(&mut self, target: &Expr, source: &Expr, body: &[Stmt]) -> Flow {
        let value = self.value(source);
        let Items { mut items, unknown } = self.items(&value, &source.at);
        let is_whole = unknown.is_none() && items.len() <= MOST_ITERATIONS;
        items.truncate(if items.len() <= MOST_ITERATIONS { MOST_ITERATIONS } else { 0 });
        // After a `break` that may have been taken, no later iteration is sure.
        let may_stop = body.iter().any(may_leave);
        for item in items {
            let mut iteration = |this: &mut Self| {
                this.assign(target, item.value.clone());
                this.loop_depth += 1;
                let flow = this.block(body);
                this.loop_depth -= 1;
                flow
            };
            let flow = if item.is_certain && !may_stop {
                iteration(self)
            } else {
                self.maybe(&mut iteration)
            };
            if flow > Flow::Leaves {
                return flow;
            }
        }
        if is_whole {
            return Flow::Next;
        }
        self.repeat(&mut |this| {
            let item = this.open();
            this.assign(target, item);
            this.block(body)
        })
    }
}

fn may_leave(stmt: &Stmt) -> bool {
    match stmt {
        Stmt::Leave => true,
        Stmt::If(_, then, otherwise) => then.iter().chain(otherwise).any(may_leave),
        Stmt::Maybe(body) => body.iter().any(may_leave),
        _ => false,
    }
}
