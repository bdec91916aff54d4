//! A Makefile's statements.
//!
//! Make reads a line's structure before it expands anything, and the grammar cannot follow all
//! that may stand inside references, values and recipes. So it is given a mask of the text, of
//! the same length, in which those are plain words.

use crate::build::grammar;
use crate::build::shell::closing_bracket;
use crate::traced::Traced;
use tree_sitter::Node;

const DEEPEST: usize = 64;
const CONDITIONS: [&str; 4] = ["ifeq", "ifneq", "ifdef", "ifndef"];

#[derive(Clone)]
pub(super) struct Assignment {
    pub name: Traced,
    pub operator: String,
    pub value: Traced,
}

pub(super) enum Statement {
    Assign(Assignment),
    AssignFor {
        targets: Traced,
        assignment: Assignment,
    },
    Undefine(Traced),
    Include {
        files: Traced,
        optional: bool,
    },
    Rule {
        targets: Traced,
        pattern: Option<Traced>,
        prerequisites: Traced,
    },
    Recipe(Traced),
    /// Each branch has its whole `if` line, apart from a plain `else`.
    Conditional(Vec<(Option<Traced>, Vec<Statement>)>),
    /// A line that is there for what its expansion does.
    Expand(Traced),
    Unreadable,
}

pub(super) fn parse(text: &Traced) -> Vec<Statement> {
    let joined = text.replace("\\\r\n", "   ").replace("\\\n", "  ").replace('\r', "\n");
    let text = text.respelled(joined);
    let tree = grammar::parse(&tree_sitter_make::LANGUAGE.into(), &mask(&text));
    let mut statements = Vec::new();
    match tree {
        Some(tree) => Converter { text: &text }.add(tree.root_node(), &mut statements, 0),
        None => statements.push(Statement::Unreadable),
    }
    statements
}

fn mask(text: &str) -> Vec<u8> {
    let mut masker = Masker::default();
    let mut masked = Vec::with_capacity(text.len() + 1);
    for line in text.split('\n') {
        let end = masked.len() + line.len() + 1;
        masked.extend(masker.line(line).trim_ascii_end());
        masked.resize(end, b'\n');
    }
    masked
}

#[derive(Default)]
struct Masker {
    open_defines: usize,
    in_rule: bool,
}

impl Masker {
    fn line(&mut self, line: &str) -> Vec<u8> {
        let mut words =
            line.split_ascii_whitespace().skip_while(|word| ["override", "export"].contains(word));
        let first = words.next().unwrap_or_default();
        let is_assigned = words
            .next()
            .is_some_and(|next| next.trim_start_matches([':', '?', '+']).starts_with('='));
        let keyword =
            if is_assigned { "" } else { first.split(['#', '(']).next().unwrap_or_default() };
        let is_conditional = CONDITIONS.contains(&keyword) || ["else", "endif"].contains(&keyword);
        if self.open_defines > 0 {
            self.open_defines += usize::from(keyword == "define");
            self.open_defines -= usize::from(keyword == "endef");
            let fill =
                if self.open_defines == 0 { "endef".to_owned() } else { "x".repeat(line.len()) };
            return fill.into_bytes();
        }
        if self.in_rule && !is_conditional && line.starts_with('\t') && !first.is_empty() {
            return format!("\t{}", "x".repeat(line.len() - 1)).into_bytes();
        }
        let mut masked = mask_words(line);
        let start = line.len() - line.trim_ascii_start().len();
        if masked.trim_ascii().is_empty() {
            return Vec::new();
        } else if is_conditional {
            return mask_conditional(&line[..masked.len()]);
        }
        let has = |mark| masked.contains(&mark);
        let is_rule = has(b':') && !has(b'=');
        match keyword {
            "define" | "undefine" | "include" | "-include" | "sinclude" if !is_rule => {
                self.open_defines = usize::from(keyword == "define");
                let at = line.find(keyword).unwrap_or(start);
                masked[start..at].fill(b' ');
                masked[at..at + keyword.len()].copy_from_slice(keyword.as_bytes());
            }
            // A comment is the one thing that the grammar takes anywhere.
            _ if !has(b'=') && !has(b':') => masked[start] = b'#',
            _ => {}
        }
        self.in_rule = is_rule || self.in_rule && masked[start] == b'#';
        masked
    }
}

/// Keeps spaces and the marks that give a line its structure, up to a comment.
fn mask_words(line: &str) -> Vec<u8> {
    let bytes = line.as_bytes();
    let mut masked = Vec::with_capacity(bytes.len());
    let mut in_value = false;
    while let Some(&byte) = bytes.get(masked.len()) {
        let at = masked.len();
        match (byte, bytes.get(at + 1)) {
            (b'#', _) => break,
            (b'$', Some(b'(' | b'{')) => {
                let length =
                    closing_bracket(&line[at + 1..]).map_or(bytes.len() - at, |end| end + 2);
                masked.resize(at + length, b'x');
            }
            (b'$', Some(_)) | (b'\\', Some(b'#' | b':')) => masked.extend(b"xx"),
            (b' ' | b'\t', _) => masked.push(b' '),
            _ if in_value => masked.push(b'x'),
            (b':' | b'+' | b'?' | b'!', Some(b'=')) => masked.push(b' '),
            (b':', Some(b':')) | (b'&', Some(b':')) => masked.push(b' '),
            (b'=' | b';', _) => {
                in_value = true;
                masked.push(byte);
            }
            (b':' | b'|', _) => masked.push(byte),
            _ => masked.push(b'x'),
        }
    }
    // `export` and its like change nothing here.
    for modifier in ["override ", "export ", "private "] {
        let name_end = masked.iter().position(|&byte| byte == b'=').unwrap_or(0);
        if let Some(at) = line
            .get(..name_end)
            .and_then(|name| name.trim_end_matches([' ', ':', '?', '+']).find(modifier))
            && (at == 0 || b" :".contains(&masked[at - 1]))
        {
            masked[at..at + modifier.len()].fill(b' ');
        }
    }
    masked
}

fn mask_conditional(line: &str) -> Vec<u8> {
    let Some(at) = line.find("if").filter(|_| !line.trim_start().starts_with("endif")) else {
        return if line.contains("else") { b"else".into() } else { b"endif".into() };
    };
    let rest = line.trim_end().len().saturating_sub(at + "ifdef ".len());
    let mut masked =
        format!("{}ifdef {}", line[..at].replace('\t', " "), "x".repeat(rest)).into_bytes();
    masked.truncate(line.len());
    masked
}

struct Converter<'a> {
    text: &'a Traced,
}

impl Converter<'_> {
    fn between(&self, start: usize, end: usize) -> Traced {
        let end = self.text.floor_char_boundary(end);
        self.text.slice(self.text.floor_char_boundary(start).min(end)..end).trimmed()
    }

    /// A node's own line, as its range may take in the empty ones that follow.
    fn line(&self, start: usize, node: Node) -> Traced {
        let all = self.between(start, node.end_byte());
        all.part(all.lines().next().unwrap_or(&all))
    }

    fn field(&self, node: Node, name: &str) -> Option<Traced> {
        node.child_by_field_name(name).map(|child| self.line(child.start_byte(), child))
    }

    fn add(&self, node: Node, into: &mut Vec<Statement>, depth: usize) {
        let statement = match node.kind() {
            _ if depth > DEEPEST => None,
            "makefile" | "recipe" => return self.add_children(node, into, depth),
            "ERROR" => {
                into.push(Statement::Unreadable);
                return self.add_children(node, into, depth);
            }
            "rule" => {
                into.push(self.rule(node).unwrap_or(Statement::Unreadable));
                return self.add_children(node, into, depth);
            }
            "recipe_line" => Some(Statement::Recipe(self.line(node.start_byte(), node))),
            "comment" => Some(Statement::Expand(self.line(node.start_byte(), node))),
            "variable_assignment" | "define_directive" => self.assignment(node),
            "undefine_directive" => self.field(node, "variable").map(Statement::Undefine),
            "include_directive" => self.field(node, "filenames").map(|files| Statement::Include {
                files,
                optional: node.child(0).is_some_and(|keyword| keyword.kind() != "include"),
            }),
            "conditional" => Some(self.conditional(node, depth)),
            _ => return,
        };
        into.push(statement.unwrap_or(Statement::Unreadable));
    }

    fn add_children(&self, node: Node, into: &mut Vec<Statement>, depth: usize) {
        node.named_children(&mut node.walk()).for_each(|child| self.add(child, into, depth + 1));
    }

    fn rule(&self, node: Node) -> Option<Statement> {
        let targets = node.named_child(0)?;
        let prerequisites = self.field(node, "normal").or_else(|| self.field(node, "prerequisite"));
        Some(Statement::Rule {
            targets: self.line(targets.start_byte(), targets),
            pattern: self.field(node, "target"),
            prerequisites: prerequisites.unwrap_or_default(),
        })
    }

    fn assignment(&self, node: Node) -> Option<Statement> {
        let name = node.child_by_field_name("name")?;
        let equals = node.child_by_field_name("operator").map(|operator| operator.end_byte());
        let operator =
            equals.map_or("=".to_owned(), |end| self.between(name.end_byte(), end).to_string());
        let value = match node.child_by_field_name("value") {
            Some(value) => self.between(value.start_byte(), value.end_byte()),
            None => Traced::default(),
        };
        let assignment = Assignment { name: self.field(node, "name")?, operator, value };
        Some(match self.field(node, "target_or_pattern") {
            Some(targets) => Statement::AssignFor { targets, assignment },
            None => Statement::Assign(assignment),
        })
    }

    fn conditional(&self, node: Node, depth: usize) -> Statement {
        let condition = |branch: Node| {
            let directive = branch.child_by_field_name("condition")?;
            Some(self.line(directive.start_byte(), directive.child_by_field_name("variable")?))
        };
        let (mut branches, mut current) = (Vec::new(), (condition(node), Vec::new()));
        for child in node.named_children(&mut node.walk()) {
            if matches!(child.kind(), "elsif_directive" | "else_directive") {
                branches.push(std::mem::replace(&mut current, (condition(child), Vec::new())));
                self.add_children(child, &mut current.1, depth);
            } else {
                self.add(child, &mut current.1, depth + 1);
            }
        }
        branches.push(current);
        Statement::Conditional(branches)
    }
}
