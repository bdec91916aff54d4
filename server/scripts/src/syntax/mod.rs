//! The one tree that Python and Rust are lowered to. It keeps what can lead to a build or a launch.

mod literals;
mod python;
mod rust;

use crate::{ScriptLanguage, Text};
use gpulint_base::{Location, SourceFile};
use smol_str::SmolStr;
use std::rc::Rc;
use std::sync::Arc;
use tree_sitter::{Node, Parser};

/// Deeper than anyone writes, and shallow enough for the stack.
const MOST_NESTING: usize = 150;

pub struct Module {
    pub file: Arc<SourceFile>,
    pub body: Vec<Stmt>,
    /// The strings that may be kernels although no build is seen to use them.
    pub literals: Vec<Text>,
}

pub struct Expr {
    pub kind: ExprKind,
    pub at: Location,
}

pub enum ExprKind {
    Name(SmolStr),
    None,
    Bool(bool),
    Int(i64),
    Float(f64),
    Text(Text),
    /// The values of these as text, one after the other.
    Join(Vec<Expr>),
    /// A field of an f-string, with its format.
    Field(Box<Expr>, SmolStr),
    /// Also a tuple or a set.
    List(Vec<Expr>),
    /// An entry with no key is spread into it.
    Dict(Vec<(Option<Expr>, Expr)>),
    Spread(Box<Expr>),
    Attribute(Box<Expr>, SmolStr),
    Index(Box<Expr>, Box<Expr>),
    Slice(Option<Box<Expr>>, Option<Box<Expr>>),
    /// The name `**` spreads a dictionary.
    Call(Box<Expr>, Vec<(Option<SmolStr>, Expr)>),
    Unary(&'static str, Box<Expr>),
    Binary(&'static str, Box<Expr>, Box<Expr>),
    Conditional(Box<[Expr; 3]>),
    /// Its statements run in a scope of their own, and collect a list with `Stmt::Yield`.
    Comprehension(Vec<Stmt>),
    /// Its value is that of its last statement.
    Block(Vec<Stmt>),
    Lambda(Rc<Function>),
    Other(Vec<Expr>),
}

pub enum Stmt {
    Expr(Expr),
    Assign(Vec<Expr>, Expr),
    Update(&'static str, Expr, Expr),
    If(Expr, Vec<Stmt>, Vec<Stmt>),
    For(Expr, Expr, Vec<Stmt>),
    While(Expr, Vec<Stmt>),
    /// It may or may not run, as an exception's handler or an arm of a `match`.
    Maybe(Vec<Stmt>),
    Return(Option<Expr>),
    Yield(Expr),
    Raise,
    /// `break` or `continue`.
    Leave,
    Assert(Expr),
    Function(Rc<Function>),
    Class(SmolStr, Vec<Expr>, Vec<Stmt>),
    /// The path starts with a dot for each package that it goes up. `*` imports every name.
    Import {
        name: SmolStr,
        path: SmolStr,
    },
    /// The names are the module's.
    Global(Vec<SmolStr>),
}

#[derive(Default)]
pub struct Function {
    pub name: SmolStr,
    /// With their defaults. `*rest` and `**rest` keep their stars.
    pub parameters: Vec<(SmolStr, Option<Expr>)>,
    pub body: Vec<Stmt>,
    pub is_static: bool,
    pub is_property: bool,
}

/// The error is the first place that does not parse.
pub fn parse(file: &Arc<SourceFile>, language: ScriptLanguage) -> Result<Module, Location> {
    let grammar = match language {
        ScriptLanguage::Python => tree_sitter_python::LANGUAGE,
        ScriptLanguage::Rust => tree_sitter_rust::LANGUAGE,
    };
    let mut parser = Parser::new();
    parser.set_language(&grammar.into()).expect("the grammar fits the library");
    let tree = parser.parse(file.text(), None).ok_or_else(|| Location::line(file, 1))?;
    let (mut lowerer, root) = (Lowerer { file, depth: 0, literals: Vec::new() }, tree.root_node());
    // The grammar rejects some of Rust's macro definitions, which are not read anyway.
    let faulty = |node: &Node<'_>| node.has_error() && node.kind() != "macro_definition";
    let way_in = std::iter::successors(Some(root).filter(faulty), |node| {
        node.children(&mut node.walk()).find(faulty)
    });
    if let Some(error) = way_in.last().filter(|it| {
        it.is_error() || it.is_missing() || !it.children(&mut it.walk()).any(|it| it.has_error())
    }) {
        return Err(lowerer.locate(error).before());
    }
    let body = match language {
        ScriptLanguage::Python => lowerer.python_block(Some(root)),
        ScriptLanguage::Rust => lowerer.rust_items(root),
    };
    Ok(Module { file: Arc::clone(file), body, literals: lowerer.literals })
}

struct Lowerer<'a> {
    file: &'a Arc<SourceFile>,
    depth: usize,
    literals: Vec<Text>,
}

impl<'a> Lowerer<'a> {
    fn locate(&self, node: Node) -> Location {
        Location::new(self.file, node.byte_range())
    }

    fn text(&self, node: Node) -> &'a str {
        &self.file.text()[node.byte_range()]
    }

    fn field_text(&self, node: Node, field: &str) -> &'a str {
        node.child_by_field_name(field).map_or("", |it| self.text(it))
    }

    /// `None` where the code is nested too deep.
    fn nested<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> Option<T> {
        (self.depth < MOST_NESTING).then(|| {
            self.depth += 1;
            let lowered = lower(self);
            self.depth -= 1;
            lowered
        })
    }

    fn expr(&self, kind: ExprKind, node: Node) -> Expr {
        Expr { kind, at: self.locate(node) }
    }
}

/// Without comments.
fn children(node: Node<'_>) -> Vec<Node<'_>> {
    node.named_children(&mut node.walk()).filter(|it| !it.is_extra()).collect()
}

fn operator(written: &str) -> &'static str {
    const KNOWN: [&str; 22] = [
        "+", "-", "*", "/", "//", "%", "**", "<<", ">>", "<", ">", "<=", ">=", "==", "!=", "and",
        "or", "not", "in", "not in", "is", "is not",
    ];
    KNOWN.into_iter().find(|it| *it == written).unwrap_or("?")
}

fn integer(digits: &str) -> ExprKind {
    let digits = digits.replace('_', "").to_ascii_lowercase();
    let radixes = [("0x", 16), ("0o", 8), ("0b", 2), ("", 10)];
    let mut parsed = radixes.into_iter().filter_map(|(prefix, radix)| {
        i64::from_str_radix(digits.strip_prefix(prefix)?, radix).ok()
    });
    parsed.next().map_or(ExprKind::Other(Vec::new()), ExprKind::Int)
}

fn float(digits: &str) -> ExprKind {
    digits.replace('_', "").parse().map_or(ExprKind::Other(Vec::new()), ExprKind::Float)
}
