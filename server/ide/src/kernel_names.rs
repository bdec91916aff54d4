//! Which of a host program's strings name a kernel.
//!
//! A string is followed through variables, macros and the functions in sight, to the calls that
//! take it.

use crate::cursor::{before_arguments, files_of, is_name};
use gpulint_analysis::Analysis;
use gpulint_base::Location;
use gpulint_syntax::Span;
use gpulint_syntax::preprocess::token_ranges;
use rustc_hash::FxHashSet;
use std::collections::BTreeSet;
use std::ops::Range;

/// These take a program and a kernel's name, in OpenCL's C and C++ interfaces.
const CREATING: [&str; 4] = ["clCreateKernel", "Kernel", "KernelFunctor", "make_kernel"];
const PRINTING: [&str; 6] = ["printf", "fprintf", "puts", "fputs", "perror", "runtime_error"];
/// These take the name of a file or of something else outside the program.
const OPENING: [&str; 16] = [
    "fopen", "fopen_s", "freopen", "open", "ifstream", "ofstream", "fstream", "path", "stat",
    "access", "remove", "unlink", "mkdir", "getenv", "system", "dlopen",
];
const COMPARING: [&str; 4] = ["strcmp", "strncmp", "strcasecmp", "strstr"];
/// These give their argument back.
const CONVERTING: [&str; 4] = ["string", "string_view", "strdup", "move"];
const TESTING: [&str; 5] = ["if", "while", "assert", "sizeof", "strlen"];

#[derive(Default)]
pub struct KernelStrings {
    /// The insides of the strings from which a kernel is created.
    pub names: Vec<Location>,
    /// Those that may be among them, or that also serve as something else.
    pub unclear: Vec<Location>,
}

/// Where a string's value ends up.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Sink {
    KernelName,
    OtherName,
    Comparison,
    /// A function whose body is not in sight, or a place from which it cannot be followed.
    Unknown,
}

/// The strings of a host unit that hold just `name`.
pub fn kernel_strings(host: &Analysis, name: &str) -> KernelStrings {
    let quoted = format!("\"{name}\"");
    let mut found = KernelStrings::default();
    let mut seen = FxHashSet::default();
    let mut judge = |code: &Code, at: usize, string: Location| {
        let Range { start, end } = string.range;
        let is_written = string.text() == quoted;
        let inside = Location::new(&string.file, start + 1..end.saturating_sub(1));
        let sinks = code.sinks_of(at);
        let is_creating = sinks.contains(&Sink::KernelName);
        if is_creating && sinks.len() == 1 && is_written {
            found.names.push(inside);
        } else if is_creating
            || sinks.contains(&Sink::Unknown)
            || sinks.contains(&Sink::Comparison) && code.has_names_in_variables()
        {
            found.unclear.push(if is_written { inside } else { string });
        }
    };
    for source in host.passes.iter().map(|pass| &pass.source) {
        let code = Code::new(&source.text);
        for at in code.places_of(&quoted, 0..code.tokens.len()) {
            let Range { start, end } = code.ranges[at];
            let span = Span { start: start as u32, end: end as u32 };
            let string = source.spelling(span).unwrap_or_else(|| source.locate(span));
            seen.insert(string.clone());
            judge(&code, at, string);
        }
    }
    // What the preprocessor left out is read as it is written.
    for file in files_of(host).filter(|file| file.text().contains(&quoted)) {
        let code = Code::new(file.text());
        for at in code.places_of(&quoted, 0..code.tokens.len()) {
            let string = Location::new(file, code.ranges[at].clone());
            if seen.insert(string.clone()) {
                judge(&code, at, string);
            }
        }
    }
    found
}

struct Code<'a> {
    tokens: Vec<&'a str>,
    ranges: Vec<Range<usize>>,
    /// For each token, the bracket that is open there.
    parents: Vec<Option<usize>>,
}

/// What becomes of a value in the expression around it.
enum Step {
    Ends(Sink),
    /// It is given to the variable whose name is this token.
    Stored(usize),
    /// It is the value of the bracket that opens here.
    Becomes(usize),
}

impl<'a> Code<'a> {
    fn new(text: &'a str) -> Self {
        let ranges: Vec<_> = token_ranges(text).collect();
        let tokens: Vec<_> = ranges.iter().map(|range| &text[range.clone()]).collect();
        let (mut open, mut parents) = (Vec::new(), Vec::new());
        for (at, token) in tokens.iter().enumerate() {
            parents.push(open.last().copied());
            match *token {
                "(" | "[" | "{" => open.push(at),
                ")" | "]" | "}" => _ = open.pop(),
                _ => {}
            }
        }
        Self { tokens, ranges, parents }
    }

    fn token(&self, at: usize) -> &'a str {
        self.tokens.get(at).copied().unwrap_or_default()
    }

    fn places_of(&self, token: &str, within: Range<usize>) -> Vec<usize> {
        within.filter(|&at| self.tokens[at] == token).collect()
    }

    /// The tokens directly inside a bracket, and the one that closes it.
    fn children(&self, open: usize) -> impl Iterator<Item = usize> {
        let inside =
            (open + 1..self.tokens.len()).take_while(move |&at| self.parents[at] >= Some(open));
        inside.filter(move |&at| self.parents[at] == Some(open))
    }

    fn close(&self, open: usize) -> usize {
        self.children(open).last().unwrap_or(open)
    }

    /// Whether some kernel's name is not written where the kernel is created.
    fn has_names_in_variables(&self) -> bool {
        let calls =
            (0..self.tokens.len()).filter(|&at| self.tokens[at] == "(" && self.is_creation(at));
        let mut names =
            calls.filter_map(|open| self.children(open).find(|&at| self.token(at) == ","));
        self.tokens.contains(&"CL_KERNEL_FUNCTION_NAME")
            || names.any(|comma| !self.token(comma + 1).starts_with('"'))
    }

    /// The function that a bracket calls, and the type before it where that declares a variable.
    fn callees(&self, open: usize) -> [&'a str; 2] {
        let name = before_arguments(&self.tokens[..open]);
        let ty = before_arguments(&name[..name.len().saturating_sub(1)]);
        [name, ty].map(|tokens| tokens.last().copied().filter(|it| is_name(it)).unwrap_or_default())
    }

    fn is_creation(&self, open: usize) -> bool {
        self.callees(open).iter().any(|name| CREATING.contains(name))
    }

    fn sinks_of(&self, string: usize) -> BTreeSet<Sink> {
        let (mut sinks, mut seen) = (BTreeSet::new(), FxHashSet::default());
        // Each with whether it has been joined with other text, and so is a part of another name.
        let mut values = vec![(string, false)];
        while let Some((at, was_joined)) = values.pop() {
            let is_joined = was_joined || self.neighbours(at).contains(&"+");
            for step in seen.insert((at, is_joined)).then(|| self.steps(at)).into_iter().flatten() {
                match step {
                    Step::Ends(Sink::KernelName) if is_joined => _ = sinks.insert(Sink::Unknown),
                    Step::Ends(sink) => _ = sinks.insert(sink),
                    Step::Stored(variable) => {
                        let reads = self.reads_of(variable);
                        let is_for_other_files =
                            reads.is_empty() && self.parents[variable].is_none();
                        sinks.extend(is_for_other_files.then_some(Sink::Unknown));
                        values.extend(reads.into_iter().map(|read| (read, is_joined)));
                    }
                    Step::Becomes(open) => values.push((open, is_joined)),
                }
            }
        }
        sinks
    }

    /// The tokens on either side of a value, which may be a whole bracket.
    fn neighbours(&self, at: usize) -> [&'a str; 2] {
        [self.token(at.wrapping_sub(1)), self.token(self.close(at) + 1)]
    }

    fn steps(&self, at: usize) -> Vec<Step> {
        let parent = self.parents[at];
        let earlier = (parent.map_or(0, |open| open + 1)..at).rev();
        let earlier = earlier.filter(|&it| self.parents[it] == parent);
        let is_list = parent.is_some_and(|open| !self.is_block(open));
        let is_start = |&it: &usize| match self.token(it) {
            "," => is_list,
            "{" => self.is_block(it),
            token => token == ";",
        };
        let clause: Vec<_> = earlier.take_while(|it| !is_start(it)).collect();
        let neighbours = self.neighbours(at);
        if neighbours.iter().any(|it| ["==", "!="].contains(it)) {
            return vec![Step::Ends(Sink::Comparison)];
        }
        if neighbours.iter().any(|it| it.starts_with('"')) {
            return Vec::new();
        }
        for &it in &clause {
            match self.token(it) {
                "=" | "+=" => return vec![self.assigned(it)],
                "cout" | "cerr" | "clog" => return Vec::new(),
                "return" | "define" => return vec![Step::Ends(Sink::Unknown)],
                _ => {}
            }
        }
        match parent.filter(|_| is_list) {
            Some(open) => self.passed(open, at),
            None if neighbours[0] == "<<" || neighbours[0] == ":" => {
                vec![Step::Ends(Sink::Unknown)]
            }
            None => Vec::new(),
        }
    }

    /// As against an initializer's braces.
    fn is_block(&self, open: usize) -> bool {
        let follows_head =
            |at: usize| self.token(at) == "{" && self.token(at.wrapping_sub(1)) == ")";
        let is_statement = |at: usize| self.token(at) == ";" || follows_head(at);
        follows_head(open) || self.token(open) == "{" && self.children(open).any(is_statement)
    }

    /// The step for a value on the right of an `=`, or in a variable's initializer.
    fn assigned(&self, sign: usize) -> Step {
        let mut name = sign.wrapping_sub(1);
        while self.token(name) == "]" {
            name = self.parents[name].map_or(usize::MAX, |open| open.wrapping_sub(1));
        }
        match self.token(name) {
            token if !token.is_empty() && is_name(token) => Step::Stored(name),
            _ => Step::Ends(Sink::Unknown),
        }
    }

    fn passed(&self, open: usize, at: usize) -> Vec<Step> {
        let callees = self.callees(open);
        let is_among = |names: &[&str]| callees.iter().any(|name| names.contains(name));
        let position = self.children(open).filter(|&it| it < at && self.token(it) == ",").count();
        let sink = match self.token(open) {
            "[" => Sink::Unknown,
            _ if self.is_creation(open) && position == 1 => Sink::KernelName,
            _ if is_among(&PRINTING) || is_among(&TESTING) => return Vec::new(),
            _ if is_among(&OPENING) => Sink::OtherName,
            _ if is_among(&COMPARING) => Sink::Comparison,
            _ if callees[0].is_empty() && self.token(open.wrapping_sub(1)) != "]"
                || CONVERTING.contains(&callees[0]) =>
            {
                return vec![Step::Becomes(open)];
            }
            "{" => return vec![self.assigned(open)],
            _ if CONVERTING.contains(&callees[1]) => return vec![self.assigned(open)],
            _ if callees[0] == "for" && self.token(at - 1) == ":" => {
                return vec![self.assigned(at - 1)];
            }
            _ => return self.parameters(callees[0], position),
        };
        vec![Step::Ends(sink)]
    }

    /// Where an argument goes in each function of this name.
    fn parameters(&self, function: &str, position: usize) -> Vec<Step> {
        let heads = self.places_of(function, 0..self.tokens.len());
        let opens = heads.iter().map(|name| name + 1).filter(|&open| self.token(open) == "(");
        let parameter = |open: usize| {
            self.body_after(open)?;
            let end = self
                .children(open)
                .filter(|&at| [",", ")"].contains(&self.token(at)))
                .nth(position)?;
            let default = (open..end)
                .rev()
                .take_while(|&at| self.token(at) != ",")
                .find(|&at| self.token(at) == "=");
            Some(self.assigned(default.unwrap_or(end)))
        };
        let steps: Vec<_> = opens.clone().filter_map(parameter).collect();
        if !steps.is_empty() {
            return steps;
        }
        let makes_kernel =
            opens.into_iter().any(|open| ["cl_kernel", "Kernel"].contains(&self.callees(open)[1]));
        vec![Step::Ends(if makes_kernel { Sink::KernelName } else { Sink::Unknown })]
    }

    /// The `{` of the function or the loop whose head has this bracket.
    fn body_after(&self, open: usize) -> Option<usize> {
        let mut after = self.close(open) + 1..self.tokens.len();
        after
            .find(|&at| !["const", "noexcept", "override"].contains(&self.token(at)))
            .filter(|&at| self.token(at) == "{")
    }

    /// The other mentions of a variable: in its function, unless it is a member or a global.
    fn reads_of(&self, variable: usize) -> Vec<usize> {
        let name = self.token(variable);
        let declares = |at: usize| {
            let before = self.token(at.wrapping_sub(1));
            ["*", "&", ">"].contains(&before)
                || !before.is_empty() && is_name(before) && !["return", "else"].contains(&before)
        };
        let brackets = std::iter::successors(self.parents[variable], |&open| self.parents[open]);
        let function = brackets.filter_map(|open| match self.token(open) {
            "(" => Some(open..self.close(self.body_after(open)?)),
            _ if self.token(open.wrapping_sub(1)) == ")" => {
                Some(self.parents[open - 1]?..self.close(open))
            }
            _ => None,
        });
        let local = function.last().map(|range| self.places_of(name, range));
        let local = local.filter(|places| places.iter().any(|&at| declares(at)));
        let mut reads = local.unwrap_or_else(|| self.places_of(name, 0..self.tokens.len()));
        reads.retain(|&at| at != variable && !declares(at) && self.token(at + 1) != "=");
        reads
    }
}
