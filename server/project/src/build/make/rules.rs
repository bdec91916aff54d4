//! Follows the rules from each goal, and turns their recipes into commands.

use super::Make;
use super::functions::stem;
use crate::build::command::Command;
use crate::build::reader::path_of;
use crate::build::shell;
use crate::paths::{FileKind, is_header, resolve};
use crate::traced::Traced;
use gpulint_base::{Fix, Location, Safety};
use rustc_hash::{FxHashMap, FxHashSet};
use std::path::Path;
use std::rc::Rc;

#[derive(Clone)]
pub(super) struct Rule {
    target: Traced,
    stem: String,
    prerequisites: Traced,
    pub recipe: Vec<Recipe>,
}

#[derive(Clone)]
pub(super) struct Recipe {
    pub line: Rc<Traced>,
    pub doubtful: bool,
}

impl Rule {
    pub fn new(target: &Traced, pattern: Option<&str>, prerequisites: &Traced) -> Self {
        let target = target.part(target.trim_start_matches("./"));
        let suffixes = target.strip_prefix('.').and_then(|rest| rest.split_once('.'));
        if let Some((from, to)) =
            suffixes.filter(|_| !target.contains('/') && prerequisites.is_empty())
        {
            return Self::new(
                &Traced::plain(format!("%.{to}")),
                None,
                &Traced::plain(format!("%.{from}")),
            );
        }
        let rule = Self {
            target,
            stem: String::new(),
            prerequisites: prerequisites.clone(),
            recipe: Vec::new(),
        };
        match pattern.and_then(|pattern| stem(pattern.trim_start_matches("./"), &rule.target)) {
            Some(stem) => rule.with_stem(stem),
            None => rule,
        }
    }

    fn with_stem(&self, stem: &str) -> Self {
        let prerequisites = self.prerequisites.replaced("%", &Traced::plain(stem));
        Self { stem: stem.to_owned(), prerequisites, ..self.clone() }
    }
}

struct Walk<'m, 'a, 'r> {
    make: &'m mut Make<'a, 'r>,
    explicit: FxHashMap<String, Vec<Rule>>,
    patterns: Vec<Rule>,
    visited: FxHashSet<String>,
    commands: Vec<Command>,
}

pub(super) fn commands(make: &mut Make) -> Vec<Command> {
    let (patterns, rules): (Vec<_>, Vec<_>) =
        std::mem::take(&mut make.rules).into_iter().partition(|rule| rule.target.contains('%'));
    make.open_rules = 0;
    let folders = make.value("VPATH").items(&[' ', ':']);
    make.search_path.extend(folders);
    let mut goals = make.value(".DEFAULT_GOAL").words();
    let is_special = |target: &str| target.starts_with('.') && !target.contains('/');
    goals.extend(rules.iter().map(|rule| rule.target.clone()).filter(|target| !is_special(target)));
    let mut walk = Walk {
        make,
        explicit: FxHashMap::default(),
        patterns,
        visited: FxHashSet::default(),
        commands: Vec::new(),
    };
    for rule in rules {
        walk.explicit.entry(rule.target.to_string()).or_default().push(rule);
    }
    goals.iter().for_each(|goal| walk.visit(goal));
    walk.visit_unlisted_sources();
    if walk.makes_absent_header() {
        let compiles = walk.commands.iter_mut().filter(|command| !command.sources.is_empty());
        compiles.for_each(|command| (command.complete, command.hides_macros) = (false, true));
    }
    walk.commands
}

impl Walk<'_, '_, '_> {
    /// What such a header declares and defines is as unknown as a program's output.
    fn makes_absent_header(&self) -> bool {
        let mut made = self.explicit.values().flatten().filter(|rule| !rule.recipe.is_empty());
        made.any(|rule| is_header(Path::new(&*rule.target)) && self.find(&rule.target).is_none())
    }

    /// A list of sources often comes from a program, such as `find`. A pattern rule still tells
    /// how the CUDA and C++ files that fit it would be compiled.
    fn visit_unlisted_sources(&mut self) {
        let is_unknown = |rule: &Rule| rule.prerequisites.has_unknown();
        if !self.explicit.values().flatten().any(is_unknown) {
            return;
        }
        let Some(tree) = self.make.reader.workspace.tree(self.make.folder) else { return };
        let is_source =
            |path: &Path| matches!(FileKind::of(path), Some(FileKind::Cuda | FileKind::Cpp));
        for path in tree.files().filter(|path| is_source(path)) {
            let name =
                crate::build::reader::spell(path.strip_prefix(self.make.folder).unwrap_or(path));
            let target = self.patterns.iter().find_map(|rule| {
                rule.target.location()?;
                let pattern =
                    rule.prerequisites.split_whitespace().next()?.trim_start_matches("./");
                Some(rule.target.replaced("%", &Traced::plain(stem(pattern, &name)?)))
            });
            target.inspect(|target| self.visit(target));
        }
    }

    fn visit(&mut self, target: &Traced) {
        let target = &target.part(target.trim_start_matches("./"));
        if target.has_unknown()
            || !self.visited.insert(target.to_string())
            || !self.make.reader.enter()
        {
            return;
        }
        let own = self
            .make
            .target_variables
            .iter()
            .filter(|(pattern, _)| stem(pattern.trim_start_matches("./"), target).is_some());
        let own: Vec<_> = own.map(|(_, assignment)| assignment.clone()).collect();
        self.make
            .reader
            .spend(self.make.target_variables.len() + own.len() * self.make.variables.len());
        let outer = (!own.is_empty()).then(|| self.make.variables.clone());
        own.iter().for_each(|assignment| self.make.assign(assignment));
        let rules = self.rules_for(target);
        let mut prerequisites = Traced::default();
        for rule in &rules {
            prerequisites.push(&rule.prerequisites.slice(0..0));
            for name in rule.prerequisites.words() {
                self.visit(&name);
                prerequisites.push_item(" ", &self.find(&name).unwrap_or(name));
            }
        }
        if let Some(rule) = rules.first() {
            self.run_recipe(rule, target, prerequisites);
        }
        if let Some(outer) = outer {
            self.make.variables = outer;
        }
        self.make.reader.leave();
    }

    /// The rule that has the recipe comes first.
    fn rules_for(&mut self, target: &Traced) -> Vec<Rule> {
        let mut rules = self.explicit.get(target.as_str()).cloned().unwrap_or_default();
        match rules.iter().rposition(|rule| !rule.recipe.is_empty()) {
            Some(last) => rules.swap(0, last),
            None => drop(rules.splice(0..0, self.pattern_rule(target, &rules.clone(), 1))),
        }
        rules
    }

    /// `chain` is how many more pattern rules may be needed to make its prerequisite.
    fn pattern_rule(&mut self, target: &str, explicit: &[Rule], chain: u8) -> Option<Rule> {
        self.make.reader.spend(self.patterns.len() * 64).then_some(())?;
        let is_named = |name: &Traced| {
            explicit
                .iter()
                .any(|rule| rule.prerequisites.split_whitespace().any(|it| it == name.as_str()))
        };
        let fitting = self.patterns.iter().filter(|rule| !rule.recipe.is_empty());
        let mut fitting: Vec<_> =
            fitting.filter_map(|rule| Some(rule.with_stem(stem(&rule.target, target)?))).collect();
        // An object that is named as a prerequisite is linked, and its source not compiled again.
        fitting.sort_by_key(|rule| {
            (rule.stem.len(), !rule.prerequisites.words().first().is_some_and(is_named))
        });
        fitting.into_iter().find(|rule| {
            rule.prerequisites.words().first().is_none_or(|name| {
                self.find(name).is_some()
                    || self.explicit.contains_key(name.as_str())
                    || chain > 0 && self.pattern_rule(name, &[], chain - 1).is_some()
            })
        })
    }

    /// The name under which a file exists, in this folder or on `VPATH`.
    fn find(&self, name: &Traced) -> Option<Traced> {
        let below = self
            .make
            .search_path
            .iter()
            .take(64)
            .map(|folder| Traced::join([folder.clone(), name.clone()], "/"));
        let exists = |name: &Traced| {
            path_of(self.make.folder, name)
                .is_some_and(|path| self.make.reader.workspace.is_file(&path))
        };
        std::iter::once(name.clone()).chain(below).find(exists)
    }

    fn run_recipe(&mut self, rule: &Rule, target: &Traced, prerequisites: Traced) {
        let automatic = [
            ("@", target.clone()),
            ("<", prerequisites.words().first().cloned().unwrap_or_default()),
            ("*", Traced::plain(&*rule.stem)),
            ("^", prerequisites.clone()),
            ("+", prerequisites.clone()),
            ("?", prerequisites),
        ];
        let automatic = automatic.map(|(name, value)| (name.to_owned(), value));
        let lines: Vec<_> = self.make.with(automatic.into(), |make| {
            rule.recipe.iter().map(|it| make.expand(&it.line)).collect()
        });
        for (recipe, line) in rule.recipe.iter().zip(lines) {
            let line = if recipe.doubtful { line.into_doubt() } else { line };
            // A built-in rule has no line, so its command is shown where the target is named.
            let written = recipe.line.origins().next().cloned();
            let Some(location) = written.clone().or_else(|| target.location()) else { continue };
            let mut folder = self.make.folder.to_owned();
            let commands = shell::commands(&line);
            let is_one_command = commands.len() == 1;
            for mut words in commands {
                words[0] = words[0].part(words[0].trim_start_matches(['@', '+']));
                if let [cd, path] = &words[..]
                    && cd.as_str() == "cd"
                {
                    folder = resolve(&folder, path.as_str());
                } else if let Some(command) =
                    Command::parse(&words, &folder, location.clone(), self.make.reader)
                {
                    let fsycl_fix = written.as_ref().and_then(fsycl_fix).filter(|_| is_one_command);
                    self.commands.push(Command { fsycl_fix, ..command });
                }
            }
        }
    }
}

/// Adds the flag at the end of the line, unless a comment may be there.
fn fsycl_fix(line: &Location) -> Option<Fix> {
    (!line.text().contains('#'))
        .then(|| Fix::new("add `-fsycl`", Safety::Safe, line.after(), " -fsycl"))
}
