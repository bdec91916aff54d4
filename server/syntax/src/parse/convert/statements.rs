//! Statements.

use super::expressions::damaged;
use super::literals;
use super::paths::simple_path;
use super::{Converter, inner_span};
use crate::Span;
use crate::ast::{Case, Declaration, Expr, ExprKind, Stmt, StmtKind};
use crate::parse::body;
use crate::parse::grammar::{Field, Kind, Node};

/// A part of a block. Only a `switch` gives labels their meaning.
pub(in crate::parse) enum Step {
    Statement(Stmt),
    Case(Option<Expr>, Span),
}

/// A `case` here jumps into an inner block, which the tree cannot show.
pub(in crate::parse) fn block(steps: Vec<Step>, span: Span) -> Stmt {
    let statements = steps.into_iter().map(|step| match step {
        Step::Statement(statement) => statement,
        Step::Case(_, span) => Stmt { kind: StmtKind::Damaged, span },
    });
    Stmt { kind: StmtKind::Block(statements.collect()), span }
}

impl Converter<'_> {
    pub fn steps_in(&mut self, parent: Node) -> Vec<Step> {
        let mut steps = Vec::new();
        let mut pending: Vec<Node> = parent.children().filter(|it| !it.is_inserted()).collect();
        pending.reverse();
        while let Some(node) = pending.pop() {
            let span = node.span();
            steps.push(match (node.kind(), node.get(Field::Label)) {
                (Kind::CaseStatement, _) => {
                    Step::Case(node.get(Field::Value).map(|value| self.expression(value)), span)
                }
                (Kind::LabeledStatement, Some(label)) => {
                    let kind = StmtKind::Label(self.ident(label));
                    Step::Statement(Stmt { kind, span: label.span() })
                }
                _ => Step::Statement(self.statement(node)),
            });
            if matches!(node.kind(), Kind::CaseStatement | Kind::LabeledStatement) {
                let first = pending.len();
                pending.extend(node.children().filter(|child| child.field() == Field::Other));
                pending[first..].reverse();
            }
        }
        steps
    }

    fn steps_of_block(&mut self, braces: Node) -> Vec<Step> {
        match self.is_left_out(braces) {
            true => body::statements(self.source, inner_span(braces), self.depth),
            false => self.steps_in(braces),
        }
    }

    pub(super) fn block(&mut self, braces: Node) -> Stmt {
        block(self.steps_of_block(braces), braces.span())
    }

    fn statement(&mut self, node: Node) -> Stmt {
        let span = self.full_span(node);
        let kind = self.nested(span, |it| it.statement_kind(node)).flatten();
        Stmt { kind: kind.unwrap_or(StmtKind::Damaged), span }
    }

    fn child_statement(&mut self, node: Node, field: Field) -> Option<Box<Stmt>> {
        Some(Box::new(self.statement(node.get(field)?)))
    }

    fn statement_kind(&mut self, node: Node) -> Option<StmtKind> {
        Some(match node.kind() {
            Kind::CompoundStatement => self.block(node).kind,
            Kind::ExpressionStatement => match node.first() {
                Some(asm) if asm.kind() == Kind::GnuAsmExpression => self.asm(asm)?,
                Some(expression) => StmtKind::Expr(self.expression(expression)),
                None => StmtKind::Block(Vec::new()),
            },
            Kind::IfStatement | Kind::WhileStatement | Kind::SwitchStatement => {
                self.conditional(node)?
            }
            Kind::ForStatement => self.for_loop(node)?,
            Kind::ForRangeLoop => self.range_loop(node)?,
            Kind::DoStatement => StmtKind::DoWhile {
                body: self.child_statement(node, Field::Body)?,
                condition: self.expression(node.get(Field::Condition)?.first()?),
            },
            Kind::ReturnStatement => StmtKind::Return(node.first().map(|it| self.expression(it))),
            Kind::BreakStatement => StmtKind::Break,
            Kind::ContinueStatement => StmtKind::Continue,
            Kind::GotoStatement => StmtKind::Goto(self.ident(node.get(Field::Label)?)),
            Kind::LabeledStatement => {
                let label = node.get(Field::Label)?;
                let label = Stmt { kind: StmtKind::Label(self.ident(label)), span: label.span() };
                StmtKind::Block(vec![label, self.statement(node.children().last()?)])
            }
            Kind::ThrowStatement => {
                let value = node.first().map(|value| Box::new(self.expression(value)));
                StmtKind::Expr(Expr { kind: ExprKind::Throw(value), span: node.span() })
            }
            Kind::TryStatement => self.try_block(node)?,
            // `MACRO(x) { ... }` reads as a constructor.
            Kind::FunctionDefinition => return None,
            _ => StmtKind::Declarations(self.declaration(node, None)?),
        })
    }

    /// An `if`, a `while` or a `switch`, after whatever its parentheses declare.
    fn conditional(&mut self, node: Node) -> Option<StmtKind> {
        let (mut before, condition) = self.condition(node.get(Field::Condition)?)?;
        let kind = match node.kind() {
            Kind::IfStatement => StmtKind::If {
                condition,
                then: self.child_statement(node, Field::Consequence)?,
                otherwise: (node.get(Field::Alternative).and_then(Node::first))
                    .map(|statement| Box::new(self.statement(statement))),
                is_constexpr: node.children_and_tokens().nth(1)?.kind() == Kind::Token,
            },
            Kind::WhileStatement => StmtKind::For {
                init: None,
                condition: Some(condition),
                step: None,
                body: self.child_statement(node, Field::Body)?,
            },
            _ => StmtKind::Switch { value: condition, cases: self.cases(node, &mut before)? },
        };
        Some(after(before, kind, node.span()))
    }

    fn condition(&mut self, clause: Node) -> Option<(Vec<Stmt>, Expr)> {
        if clause.kind() != Kind::ConditionClause {
            return Some((Vec::new(), self.expression(clause.first()?)));
        }
        let mut before = self.init_statement(clause);
        let value = clause.get(Field::Value)?;
        if value.kind() != Kind::Declaration {
            return Some((before, self.expression(value)));
        }
        let statement = self.statement(value);
        let condition = declared_name(&statement).unwrap_or_else(|| damaged(value.span()));
        before.push(statement);
        Some((before, condition))
    }

    fn init_statement(&mut self, node: Node) -> Vec<Stmt> {
        let init = node.get(Field::Initializer).and_then(Node::first);
        init.map(|init| self.statement(init)).into_iter().collect()
    }

    /// Declarations ahead of the first label go to `before`.
    fn cases(&mut self, node: Node, before: &mut Vec<Stmt>) -> Option<Vec<Case>> {
        let mut cases: Vec<Case> = Vec::new();
        for step in self.steps_of_block(node.get(Field::Body)?) {
            match (step, cases.last_mut()) {
                (Step::Case(value, _), _) => cases.push(Case { value, body: Vec::new() }),
                (Step::Statement(statement), Some(case)) => case.body.push(statement),
                (Step::Statement(statement), None) => before.push(statement),
            }
        }
        Some(cases)
    }

    fn for_loop(&mut self, node: Node) -> Option<StmtKind> {
        let init = node.get(Field::Initializer).map(|init| match init.kind() {
            Kind::Declaration => self.statement(init),
            _ => Stmt { kind: StmtKind::Expr(self.expression(init)), span: init.span() },
        });
        Some(StmtKind::For {
            init: init.map(Box::new),
            condition: node.get(Field::Condition).map(|it| self.expression(it)),
            step: node.get(Field::Update).map(|it| self.expression(it)),
            body: self.child_statement(node, Field::Body)?,
        })
    }

    fn range_loop(&mut self, node: Node) -> Option<StmtKind> {
        let before = self.init_statement(node);
        let kind = StmtKind::RangeFor {
            variable: self.declarators(node, None).pop()?,
            range: self.expression(node.get(Field::Right)?),
            body: self.child_statement(node, Field::Body)?,
        };
        Some(after(before, kind, node.span()))
    }

    /// Each handler is a block that starts by declaring what it catches.
    fn try_block(&mut self, node: Node) -> Option<StmtKind> {
        let body = self.child_statement(node, Field::Body)?;
        let mut handlers = Vec::new();
        for clause in node.children().filter(|child| child.kind() == Kind::CatchClause) {
            let caught = clause.get(Field::Parameters)?.first().map(|parameter| {
                let variable = Declaration::Variable(Box::new(self.parameter(parameter)));
                Stmt { kind: StmtKind::Declarations(vec![variable]), span: parameter.span() }
            });
            let Stmt { kind, span } = self.statement(clause.get(Field::Body)?);
            handlers.push(Stmt {
                kind: after(Vec::from_iter(caught), kind, span),
                span: clause.span(),
            });
        }
        Some(StmtKind::Try { body, handlers })
    }

    fn asm(&mut self, node: Node) -> Option<StmtKind> {
        let mut operands = |field| {
            let list = node.get(field).into_iter().flat_map(Node::children);
            list.filter_map(|it| Some(self.expression(it.get(Field::Value)?))).collect()
        };
        Some(StmtKind::Asm {
            outputs: operands(Field::OutputOperands),
            inputs: operands(Field::InputOperands),
            text: literals::string(self.text(node.get(Field::AssemblyCode)?)),
        })
    }
}

fn after(mut before: Vec<Stmt>, kind: StmtKind, span: Span) -> StmtKind {
    if before.is_empty() {
        return kind;
    }
    before.push(Stmt { kind, span });
    StmtKind::Block(before)
}

fn declared_name(statement: &Stmt) -> Option<Expr> {
    let StmtKind::Declarations(declarations) = &statement.kind else { return None };
    let [Declaration::Variable(variable)] = &declarations[..] else { return None };
    let name = variable.name.clone()?;
    Some(Expr { span: name.span, kind: ExprKind::Name(simple_path(name)) })
}
