//! Reads a Makefile as GNU Make would with no arguments, and lists the commands that it would run.

mod expand;
mod functions;
mod rules;
mod syntax;

use super::command::Command;
use super::reader::{Reader, path_of, spell};
use super::shell;
use super::variables::{Variable, Variables};
use crate::paths::folder_of;
use crate::traced::Traced;
use rules::{Recipe, Rule};
use std::path::Path;
use std::rc::Rc;
use syntax::{Assignment, Statement};

/// Make's own variables and rules, as far as they bear on C and C++.
const BUILT_IN: &str = "CC = cc\nCXX = g++\nAR = ar\nARFLAGS = rv\nRM = rm -f\n\
    CFLAGS =\nCXXFLAGS =\nCPPFLAGS =\nLDFLAGS =\nLDLIBS =\nLOADLIBES =\nTARGET_ARCH =\n\
    MAKECMDGOALS =\nOUTPUT_OPTION = -o $@\n\
    COMPILE.c = $(CC) $(CFLAGS) $(CPPFLAGS) -c\n\
    COMPILE.cc = $(CXX) $(CXXFLAGS) $(CPPFLAGS) -c\nCOMPILE.cpp = $(COMPILE.cc)\n\
    LINK.o = $(CC) $(LDFLAGS)\n\
    LINK.cc = $(CXX) $(CXXFLAGS) $(CPPFLAGS) $(LDFLAGS)\nLINK.cpp = $(LINK.cc)\n";
const BUILT_IN_RULES: &str = "%.o: %.c\n\t$(COMPILE.c) -o $@ $<\n\
    %.o: %.cc\n\t$(COMPILE.cc) -o $@ $<\n%.o: %.cpp\n\t$(COMPILE.cpp) -o $@ $<\n\
    %: %.cpp\n\t$(LINK.cpp) $^ $(LDLIBS) -o $@\n%: %.o\n\t$(LINK.o) $^ $(LDLIBS) -o $@\n";

struct Make<'a, 'r> {
    reader: &'a mut Reader<'r>,
    folder: &'a Path,
    variables: Variables,
    built_in: Variables,
    rules: Vec<Rule>,
    /// The first of the rules that a recipe line belongs to.
    open_rules: usize,
    target_variables: Vec<(String, Assignment)>,
    search_path: Vec<Traced>,
    /// A part of the Makefile could not be read, and may set any variable.
    has_gap: bool,
    /// Inside a branch that may not be taken.
    in_doubt: bool,
}

pub(super) fn commands(path: &Path, reader: &mut Reader) -> Vec<Command> {
    let mut make = Make {
        reader,
        folder: folder_of(path),
        variables: Variables::default(),
        built_in: Variables::default(),
        rules: Vec::new(),
        open_rules: 0,
        target_variables: Vec::new(),
        search_path: Vec::new(),
        has_gap: false,
        in_doubt: false,
    };
    make.evaluate(&Traced::plain(BUILT_IN));
    make.variables.set("CURDIR", spell(make.folder));
    make.variables.set("PWD", spell(make.folder));
    if cfg!(windows) {
        make.variables.set("OS", Traced::plain("Windows_NT"));
    }
    make.built_in = std::mem::take(&mut make.variables);
    make.include(&spell(Path::new(path.file_name().unwrap_or_default())), false);
    make.in_doubt = false;
    make.evaluate(&Traced::plain(BUILT_IN_RULES));
    rules::commands(&mut make)
}

impl Make<'_, '_> {
    fn evaluate(&mut self, text: &Traced) {
        if self.reader.spend(text.len() * 16 + 4096) {
            self.run(&syntax::parse(text));
        }
    }

    fn run(&mut self, statements: &[Statement]) {
        if !self.reader.enter() {
            self.has_gap = true;
            return;
        }
        statements.iter().for_each(|statement| self.run_one(statement));
        self.reader.leave();
    }

    fn run_one(&mut self, statement: &Statement) {
        match statement {
            Statement::Assign(assignment) => self.assign(assignment),
            Statement::AssignFor { targets, assignment } => {
                let mut assignment = assignment.clone();
                if self.in_doubt {
                    assignment.value = assignment.value.into_doubt();
                }
                for target in self.expand(targets).words() {
                    self.target_variables.push((target.to_string(), assignment.clone()));
                }
            }
            Statement::Undefine(name) => drop(self.variables.replace(name, None)),
            Statement::Include { files, optional } => {
                self.expand(files).words().iter().for_each(|name| self.include(name, *optional));
            }
            Statement::Rule { targets, pattern, prerequisites } => {
                let (targets, prerequisites) = (self.expand(targets), self.expand(prerequisites));
                let pattern = pattern.as_ref().map(|pattern| self.expand(pattern));
                self.open_rules = self.rules.len();
                for target in targets.words() {
                    if self.reader.spend(prerequisites.weight()) {
                        self.rules.push(Rule::new(&target, pattern.as_deref(), &prerequisites));
                    }
                }
            }
            Statement::Recipe(line) => {
                let recipe = Recipe { line: Rc::new(line.clone()), doubtful: self.in_doubt };
                if self.reader.spend((self.rules.len() - self.open_rules) * 16) {
                    self.rules[self.open_rules..]
                        .iter_mut()
                        .for_each(|rule| rule.recipe.push(recipe.clone()));
                }
            }
            Statement::Conditional(branches) => self.run_conditional(branches),
            Statement::Expand(line) => self.run_expansion(line),
            Statement::Unreadable => self.has_gap = true,
        }
    }

    fn run_expansion(&mut self, line: &Traced) {
        let expanded = self.expand(line);
        match expanded.split_whitespace().next() {
            Some("vpath") => {
                self.search_path.extend(expanded.items(&[' ', ':']).into_iter().skip(2))
            }
            Some(_) if expanded.contains(':') && *expanded != **line => self.evaluate(&expanded),
            _ => {}
        }
    }

    fn include(&mut self, name: &Traced, optional: bool) {
        let is_dependency_list = name.ends_with(".d") || name.ends_with(".dep");
        match path_of(self.folder, name).and_then(|path| self.reader.read(&path)) {
            _ if is_dependency_list => {}
            Some(file) => {
                let mut list =
                    self.lookup("MAKEFILE_LIST").map(|it| it.value.clone()).unwrap_or_default();
                list.push_item(" ", name);
                self.variables.set("MAKEFILE_LIST", list);
                self.run(&syntax::parse(&Traced::of_file(&file, 0..file.text().len())));
            }
            None => self.has_gap |= !optional || name.has_unknown(),
        }
    }

    fn lookup(&self, name: &str) -> Option<Rc<Variable>> {
        self.variables.get(name).or_else(|| self.built_in.get(name)).cloned()
    }

    fn assign(&mut self, Assignment { name, operator, value }: &Assignment) {
        let name = self.expand(name);
        let (value, deferred) = match (operator.as_str(), self.lookup(&name)) {
            ("!=", _) => (functions::shell(self.folder, value), false),
            // Make's own `CXX` would win over `CXX ?= icpx`, but the author means it to be icpx.
            ("?=", Some(old))
                if self.variables.get(&name).is_some()
                    && !(old.value.undecided && old.value.is_empty()) =>
            {
                return;
            }
            ("?=", None) if self.has_gap => (value.clone().into_doubt(), true),
            ("+=", Some(old)) => {
                let mut sum = old.value.clone();
                sum.push_item(" ", &if old.deferred { value.clone() } else { self.expand(value) });
                (sum, old.deferred)
            }
            ("=" | "?=" | "+=", _) => (value.clone(), true),
            _ => (self.expand(value), false),
        };
        if self.reader.spend(value.weight()) {
            self.variables.replace(&name, Some(Rc::new(Variable { value, deferred })));
        }
    }

    fn run_conditional(&mut self, branches: &[(Option<Traced>, Vec<Statement>)]) {
        let Some(((condition, body), rest)) = branches.split_first() else { return };
        if !self.reader.enter() {
            self.has_gap = true;
            return;
        }
        match condition.as_ref().map_or(Some(true), |line| self.holds(line)) {
            Some(true) => self.run(body),
            Some(false) => self.run_conditional(rest),
            None => self.either(|make| make.run(body), |make| make.run_conditional(rest)),
        }
        self.reader.leave();
    }

    /// Follows two ways that Make may go, and keeps what holds after both.
    fn either(&mut self, first: impl FnOnce(&mut Self), second: impl FnOnce(&mut Self)) {
        if !self.reader.spend(self.variables.len() * 16) {
            return;
        }
        let (before, was_in_doubt) =
            (self.variables.clone(), std::mem::replace(&mut self.in_doubt, true));
        first(self);
        let after_first = std::mem::replace(&mut self.variables, before);
        second(self);
        self.variables = Variables::merge([after_first, std::mem::take(&mut self.variables)])
            .unwrap_or_default();
        self.in_doubt = was_in_doubt;
    }

    fn holds(&mut self, line: &Traced) -> Option<bool> {
        let (keyword, rest) = line.split_at(line.find([' ', '\t', '('])?);
        let rest = line.part(rest.trim());
        let holds = if keyword.ends_with("def") {
            let name = self.expand(&rest);
            match self.lookup(name.decided()?) {
                Some(variable) => !variable.value.decided()?.is_empty(),
                None => (!self.has_gap).then_some(false)?,
            }
        } else {
            let sides = match rest.strip_prefix('(').and_then(|rest| rest.strip_suffix(')')) {
                Some(inside) => shell::arguments(&rest.part(inside), ["({", ")}"], 2),
                None => {
                    rest.split(['"', '\'']).skip(1).step_by(2).map(|side| rest.part(side)).collect()
                }
            };
            let [left, right] = &sides[..] else { return None };
            self.expand(left).decided()?.trim() == self.expand(right).decided()?.trim()
        };
        Some(holds != keyword.starts_with("ifn"))
    }
}
