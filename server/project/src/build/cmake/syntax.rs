//! A CMake file's commands, with their blocks.

use super::condensed::Condensed;
use crate::build::grammar;
use crate::memo::Memo;
use crate::traced::Traced;
use gpulint_base::{Location, SourceFile};
use std::ops::Range;
use std::sync::Arc;
use tree_sitter::Node;

const DEEPEST: usize = 96;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Quotes {
    None,
    Double,
    Brackets,
}

pub(super) struct Argument {
    pub text: Traced,
    pub quotes: Quotes,
}

pub(super) struct Call {
    /// In lower case.
    pub name: String,
    pub arguments: Vec<Argument>,
    pub location: Location,
}

pub(super) enum Statement {
    Call(Call),
    /// `if` with each `elseif` and `else`, or the one head of a loop, a function or a block.
    Block(Vec<(Call, Body)>),
    Unreadable,
}

pub(super) type Body = Arc<[Statement]>;

/// Each folder is evaluated beneath those above it, so their files are asked for many times.
#[derive(Default)]
pub(crate) struct SyntaxCache(Memo<(Arc<SourceFile>, Body)>);

impl SyntaxCache {
    pub(super) fn parse(&self, file: &Arc<SourceFile>) -> Body {
        let is_current = |(old, _): &(Arc<SourceFile>, Body)| old == file;
        self.0.get_current(file.path(), is_current, || (Arc::clone(file), parse(file))).1
    }
}

struct Script<'a> {
    file: &'a Arc<SourceFile>,
    parsed: Condensed,
}

fn parse(file: &Arc<SourceFile>) -> Body {
    let script = Script { file, parsed: Condensed::of(file.text()) };
    let tree = grammar::parse(&tree_sitter_cmake::LANGUAGE.into(), &script.parsed.text);
    tree.map_or_else(|| [Statement::Unreadable].into(), |tree| body(&script, tree.root_node(), 0))
}

fn body(script: &Script, node: Node, depth: usize) -> Body {
    let statement = |child: Node| match child.kind() {
        "line_comment" | "bracket_comment" => None,
        _ if depth > DEEPEST || child.is_error() => Some(Statement::Unreadable),
        "normal_command" => Some(Statement::Call(call(script, child))),
        _ => Some(block(script, child, depth)),
    };
    node.named_children(&mut node.walk()).filter_map(statement).collect()
}

fn block(script: &Script, node: Node, depth: usize) -> Statement {
    let mut parts: Vec<(Call, Body)> = Vec::new();
    for child in node.named_children(&mut node.walk()) {
        match (child.kind(), parts.last_mut()) {
            ("body", Some(part)) => part.1 = body(script, child, depth + 1),
            (kind, _) if kind.ends_with("_command") && !kind.starts_with("end") => {
                parts.push((call(script, child), Body::default()));
            }
            _ => {}
        }
    }
    if parts.is_empty() { Statement::Unreadable } else { Statement::Block(parts) }
}

fn call(script: &Script, node: Node) -> Call {
    let Script { file, parsed } = script;
    let location = Location::new(file, parsed.range_in_file(node));
    let name =
        location.text().split(['(', ' ', '\t']).next().unwrap_or_default().to_ascii_lowercase();
    let mut ranges: Vec<Range<usize>> = Vec::new();
    let list = node.named_children(&mut node.walk()).find(|child| child.kind() == "argument_list");
    let mut may_join = false;
    for child in list.iter().flat_map(|list| list.children(&mut list.walk()).collect::<Vec<_>>()) {
        let range = parsed.range_in_file(child);
        match (child.kind(), ranges.last_mut()) {
            // `-DNAME="text"` is one argument, quotes and all.
            ("argument", Some(last)) if may_join && last.end == range.start => last.end = range.end,
            ("argument" | "(" | ")", _) => ranges.push(range),
            _ => {}
        }
        may_join = child.kind() == "argument";
    }
    let arguments =
        ranges.into_iter().map(|range| argument(&Traced::of_file(file, range))).collect();
    Call { name, arguments, location }
}

fn argument(text: &Traced) -> Argument {
    let quoted = text.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    let bracketed = || {
        text.strip_prefix('[')?
            .trim_start_matches('=')
            .strip_prefix('[')?
            .strip_suffix(']')?
            .trim_end_matches('=')
            .strip_suffix(']')
    };
    match (quoted, bracketed()) {
        (Some(inside), _) => Argument { text: text.part(inside), quotes: Quotes::Double },
        (_, Some(inside)) => Argument { text: text.part(inside), quotes: Quotes::Brackets },
        _ => Argument { text: text.clone(), quotes: Quotes::None },
    }
}
