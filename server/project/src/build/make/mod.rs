//! Reads a Makefile as GNU Make would, and lists the commands that it would run.

mod conditionals;
mod expand;
mod functions;
mod rules;
mod syntax;

use super::configurations::{BuildOption, Configuration};
use super::reader::{Reader, path_of, spell};
use super::variables::{Variable, Variables};
use crate::paths::folder_of;
use crate::traced::Traced;
use rules::{Recipe, Rule};
use std::path::Path;
use std::rc::Rc;
use syntax::{Assignment, Statement};

/// In the order in which Make looks for them.
pub(super) const NAMES: [&str; 3] = ["GNUmakefile", "makefile", "Makefile"];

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
    /// The variables on the command line, which the Makefile's assignments do not change.
    options: &'a [BuildOption],
    further_options: Vec<BuildOption>,
    /// `$(error)` was expanded.
    has_failed: bool,
}

pub(super) fn read(path: &Path, options: &[BuildOption], reader: &mut Reader) -> Configuration {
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
        options,
        further_options: Vec::new(),
        has_failed: false,
    };
    make.evaluate(&Traced::plain(BUILT_IN));
    make.variables.set("CURDIR", spell(make.folder));
    make.variables.set("PWD", spell(make.folder));
    if cfg!(windows) {
        make.variables.set("OS", Traced::plain("Windows_NT"));
    }
    make.built_in = std::mem::take(&mut make.variables);
    options.iter().for_each(|option| make.variables.set(&option.name, option.value.clone()));
    make.include(&spell(Path::new(path.file_name().unwrap_or_default())), false);
    make.in_doubt = false;
    make.evaluate(&Traced::plain(BUILT_IN_RULES));
    let is_unusable = make.has_failed;
    let mut commands = rules::commands(&mut make);
    if is_given_variables(path, make.reader) {
        let compiles = commands.iter_mut().filter(|command| !command.sources.is_empty());
        compiles.for_each(|command| (command.complete, command.hides_macros) = (false, true));
    }
    Configuration {
        commands,
        findings: Vec::new(),
        further_options: make.further_options,
        is_unusable,
    }
}

/// Whether a Makefile in a folder above runs Make again, and passes variables down.
fn is_given_variables(path: &Path, reader: &mut Reader) -> bool {
    let runs_make =
        |line: &str| ["$(MAKE)", "${MAKE}", "make -C"].iter().any(|it| line.contains(it));
    let mut above = reader.workspace.folders_above(path).skip(1);
    above.any(|folder| {
        NAMES.iter().find_map(|name| reader.read(&folder.join(name))).is_some_and(|file| {
            let exports = file.text().lines().any(|line| line.trim_start().starts_with("export"));
            file.text().lines().any(|line| runs_make(line) && (exports || line.contains('=')))
        })
    })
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
        if self.options.iter().any(|option| option.name == *name) {
            return;
        }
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
}
