//! A host program's tokens, with its brackets, functions and macros. Host code is not preprocessed,
//! as its headers are seldom at hand, and so nothing here depends on a clean parse.

use super::macros::{Definition, Definitions, Stringifier};
use crate::source::lexer::{Kind, Lexer, Token};
use gpulint_base::SourceFile;
use rustc_hash::FxHashMap;
use std::cell::Cell;
use std::ops::Range;
use std::sync::Arc;

const BYTES_PER_TOKEN: usize = 4;
/// How many steps searches through the tokens may take for each byte of the file. A statement
/// that never ends would otherwise be searched once for each thing in it.
const STEPS_FOR_A_BYTE: usize = 32;
const LEAST_STEPS: usize = 1 << 20;

pub(crate) struct Code<'a> {
    pub file: &'a Arc<SourceFile>,
    /// `#define NAME body` stands here as `const NAME = body ;`. Of the other directives, only
    /// `#include "..."` is kept.
    pub tokens: Vec<Token<'a>>,
    /// For each token, the innermost bracket that is open there.
    parents: Vec<Option<u32>>,
    /// For each token, the one that closes it.
    closers: Vec<u32>,
    /// For each token, its innermost branch of an `#if`, as an index into `branch_ends`.
    branches: Vec<u32>,
    branch_ends: Vec<usize>,
    uses: FxHashMap<&'a str, Vec<usize>>,
    /// The macros that turn their argument into a string.
    stringifiers: FxHashMap<&'a str, Stringifier<'a>>,
    pub definitions: Definitions<'a>,
    pub functions: Vec<Function>,
    /// The first token of each literal.
    pub literals: Vec<usize>,
    steps_left: Cell<usize>,
}

pub(crate) struct Function {
    pub name: usize,
    /// From the `(` of its parameters to the `}` of its body.
    pub tokens: Range<usize>,
}

impl<'a> Code<'a> {
    pub fn new(file: &'a Arc<SourceFile>) -> Self {
        let (tokens, parents, closers, branches, uses, stringifiers, functions) =
            Default::default();
        let branch_ends = vec![usize::MAX];
        let mut code = Self {
            file,
            tokens,
            parents,
            closers,
            branches,
            branch_ends,
            uses,
            stringifiers,
            definitions: Definitions::default(),
            functions,
            literals: Vec::new(),
            steps_left: Cell::new(LEAST_STEPS + STEPS_FOR_A_BYTE * file.text().len()),
        };
        let mut open_branches = Vec::new();
        code.tokens.reserve(file.text().len() / BYTES_PER_TOKEN);
        for token in Lexer::new(file.text()) {
            match token.kind {
                Kind::Directive => code.add_directive(token, &mut open_branches),
                _ => code.tokens.push(token),
            }
            code.branches
                .resize(code.tokens.len(), open_branches.last().map_or(0, |&it| it as u32));
        }
        code.match_brackets();
        code.find_functions();
        code.find_stringifiers();
        code.literals = code.find_literals().collect();
        code
    }

    fn add_directive(&mut self, line: Token<'a>, open_branches: &mut Vec<usize>) {
        let words: Vec<_> = Lexer::within(self.file.text(), line.start + 1..line.end()).collect();
        let made_up = |kind, text| Token { kind, text, start: line.start };
        let keyword = words.first().map_or("", |word| word.text);
        if keyword.starts_with("el") || keyword == "endif" {
            open_branches.pop().inspect(|&branch| self.branch_ends[branch] = self.tokens.len());
        }
        match (keyword, &words[..]) {
            ("if" | "ifdef" | "ifndef" | "elif" | "else", _) => {
                open_branches.push(self.branch_ends.len());
                self.branch_ends.push(usize::MAX);
            }
            ("include", [_, name, ..]) if name.kind == Kind::Text => {
                self.tokens.push(Token { kind: Kind::Directive, ..*name })
            }
            ("define", [_, name, body @ ..]) => {
                let definition =
                    Definition::new(*name, body, open_branches.last().map_or(0, |it| *it));
                let has_value = !definition.has_parameters() && !body.is_empty();
                self.definitions.entry(name.text).or_default().push(definition);
                if !has_value {
                    return;
                }
                self.tokens.extend([
                    made_up(Kind::Mark, ";"),
                    made_up(Kind::Word, "const"),
                    *name,
                    made_up(Kind::Mark, "="),
                ]);
                self.tokens.extend(body.iter().filter(|token| !matches!(token.text, "{" | "}")));
                self.tokens.push(made_up(Kind::Mark, ";"));
            }
            _ => {}
        }
    }

    fn match_brackets(&mut self) {
        let mut open: Vec<usize> = Vec::new();
        self.closers = (0..self.tokens.len() as u32).collect();
        self.parents.reserve_exact(self.tokens.len());
        for (index, token) in self.tokens.iter().enumerate() {
            // The two branches of an `#if` may each open a bracket that is closed once.
            while token.text == "}" && open.last().is_some_and(|&it| self.tokens[it].text != "{") {
                open.pop();
            }
            if matches!(token.text, ")" | "]" | "}") {
                let closes = |it: &mut usize| token.text == "}" || self.tokens[*it].text != "{";
                open.pop_if(closes).inspect(|&opener| self.closers[opener] = index as u32);
            }
            self.parents.push(open.last().map(|&it| it as u32));
            if matches!(token.text, "(" | "[" | "{") {
                open.push(index);
            } else if token.kind == Kind::Word {
                self.uses.entry(token.text).or_default().push(index);
            }
        }
    }

    fn find_functions(&mut self) {
        let (mut index, mut head) = (0, None);
        while index < self.tokens.len() {
            match (self.text(index), head) {
                ("(", _) => {
                    head = head.or(index.checked_sub(1).filter(|&name| self.is_word(name)));
                    index = self.closer(index);
                }
                ("{", Some(name)) => {
                    index = self.closer(index);
                    self.functions.push(Function { name, tokens: name + 1..index });
                    head = None;
                }
                (";" | "}", _) => head = None,
                _ => {}
            }
            index += 1;
        }
    }

    /// Pays for steps of a search. Once this fails, it always does.
    pub fn spend(&self, steps: usize) -> bool {
        self.steps_left.set(self.steps_left.get().saturating_sub(steps));
        !self.is_spent()
    }

    /// Whether searches were cut short, so that what they found cannot be trusted.
    pub fn is_spent(&self) -> bool {
        self.steps_left.get() == 0
    }

    /// Empty past either end.
    pub fn text(&self, index: usize) -> &'a str {
        self.tokens.get(index).map_or("", |token| token.text)
    }

    pub fn before(&self, index: usize) -> &'a str {
        self.text(index.wrapping_sub(1))
    }

    pub fn is_word(&self, index: usize) -> bool {
        self.tokens.get(index).is_some_and(|token| token.kind == Kind::Word)
    }

    pub fn parent(&self, index: usize) -> Option<usize> {
        self.parents.get(index)?.map(|parent| parent as usize)
    }

    /// The bracket that closes the one at `index`. Any other token closes itself.
    pub fn closer(&self, index: usize) -> usize {
        self.closers.get(index).map_or(index, |&closer| closer as usize)
    }

    pub fn uses(&self, name: &str) -> &[usize] {
        self.uses.get(name).map_or(&[], Vec::as_slice)
    }

    pub fn function_at(&self, index: usize) -> Option<&Function> {
        let after = self.functions.partition_point(|function| function.tokens.end <= index);
        self.functions.get(after).filter(|function| function.tokens.contains(&index))
    }

    /// The `(` of each call of a function or a method.
    pub fn calls(&self, name: &str) -> impl Iterator<Item = usize> {
        let opens =
            self.uses(name).iter().map(|name| name + 1).filter(|&open| self.text(open) == "(");
        opens.filter(|&open| {
            self.function_at(open).is_some_and(|function| function.tokens.start != open)
        })
    }

    /// The tokens from `start` that lie outside further brackets, up to the end of the enclosing one.
    pub fn level(&self, start: usize) -> impl Iterator<Item = usize> {
        let all = std::iter::successors(Some(start), |&index| Some(self.closer(index) + 1));
        all.take_while(|&index| !matches!(self.text(index), "" | ")" | "]" | "}") && self.spend(1))
    }

    /// The expression that starts at `start`, up to a comma or a semicolon.
    pub fn expression(&self, start: usize) -> Range<usize> {
        let last =
            self.level(start).take_while(|&index| !matches!(self.text(index), "," | ";")).last();
        start..last.map_or(start, |last| self.closer(last) + 1)
    }

    pub fn arguments(&self, open: usize) -> Vec<Range<usize>> {
        let next = |last: &Range<usize>| {
            (self.text(last.end) == ",").then(|| self.expression(last.end + 1))
        };
        std::iter::successors(
            Some(self.expression(open + 1)).filter(|first| !first.is_empty()),
            next,
        )
        .collect()
    }

    /// Whether the token at `later` is reached only after the one at `earlier`.
    pub fn dominates(&self, earlier: usize, later: usize) -> bool {
        let brackets = std::iter::successors(self.parent(earlier), |&open| self.parent(open));
        let block = brackets.take(16).find(|&open| self.text(open) == "{");
        let is_global = self.function_at(earlier).is_none();
        self.branch_ends[self.branches[earlier] as usize] > later
            && (is_global || block.is_none_or(|open| self.closer(open) > later))
    }

    pub fn in_one_branch(&self, first: usize, second: usize) -> bool {
        self.branches.get(first) == self.branches.get(second)
    }

    /// Whether a macro's definition is certainly read before the token.
    pub fn is_defined_at(&self, definition: &Definition, index: usize) -> bool {
        definition.name.start < self.tokens[index].start
            && self.branch_ends[definition.branch] > index
    }

    fn find_stringifiers(&mut self) {
        let own = self.definitions.keys();
        let own =
            own.filter_map(|name| Some((*name, Stringifier::named(name, &self.definitions)?)));
        let mut found: FxHashMap<_, _> = own.collect();
        for open in (1..self.tokens.len()).filter(|&open| self.holds_device_code(open)) {
            found.entry(self.before(open)).or_insert_with(Stringifier::unseen);
        }
        self.stringifiers = found;
    }

    /// A macro from a header is known by its argument, which is no expression of the host's.
    fn holds_device_code(&self, open: usize) -> bool {
        if self.text(open) != "(" || !self.is_word(open - 1) || self.closer(open) == open {
            return false;
        }
        let is_value = matches!(self.text(open.wrapping_sub(2)), "" | "=" | "+");
        let has_lambda = || self.level(open + 1).any(|at| self.text(at) == "[");
        self.level(open + 1).any(|at| match (self.text(at), self.text(at + 1)) {
            ("__kernel" | "kernel", "void" | "__attribute__") | ("\\", _) => true,
            ("__global__", "void") => is_value,
            (";", _) => is_value,
            ("{", _) => is_value && self.before(self.closer(at)) == ";" && !has_lambda(),
            _ => false,
        })
    }

    /// The macro that the token names, if its arguments here become a string.
    pub fn stringifier(&self, index: usize) -> Option<&Stringifier<'a>> {
        let is_call = self.text(index + 1) == "(" && self.closer(index + 1) > index + 1;
        is_call.then(|| self.stringifiers.get(self.text(index)))?
    }
}
