//! The rules and the targets that exist, with one set of plugins loaded.

use gpulint_base::{Origin, RuleInfo, Severity, Target, nearest};
use gpulint_plugin_host::{PluginOptions, Plugins};
use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

/// The name that stands for every rule.
const ALL: &str = "all";

#[derive(Clone, Debug)]
pub struct Rule {
    pub info: RuleInfo,
    pub origin: Origin,
}

impl Rule {
    /// gpulint's own hints are mostly not worth acting on, so they have to be asked for.
    pub fn is_on_by_default(&self) -> bool {
        self.origin != Origin::Core || self.info.severity > Severity::Hint
    }
}

pub struct Catalogue {
    /// Ordered by name.
    rules: Vec<Rule>,
    plugins: Plugins,
    plugin_files: Vec<PathBuf>,
}

impl Catalogue {
    pub(crate) fn load(plugin_files: Vec<PathBuf>, options: PluginOptions) -> Self {
        let plugins = Plugins::load(&plugin_files).with_options(options);
        let core = gpulint_rules::all()
            .chain(gpulint_analysis::passes::RULES)
            .chain(gpulint_project::RULES.iter().copied())
            .chain(gpulint_compilers::RULES)
            .chain(crate::rules::RULES);
        let mut rules: Vec<_> =
            core.map(|info| Rule { info: info.clone(), origin: Origin::Core }).collect();
        let added = plugins.rules().into_iter();
        rules.extend(added.map(|(plugin, info)| Rule { info, origin: Origin::Plugin(plugin) }));
        rules.sort_by(|a, b| a.info.name.cmp(&b.info.name));
        rules.dedup_by(|a, b| a.info.name == b.info.name);
        Self { rules, plugins, plugin_files }
    }

    pub fn rules(&self) -> &[Rule] {
        &self.rules
    }

    pub fn rule(&self, name: &str) -> Option<&Rule> {
        let index = self.rules.binary_search_by(|rule| rule.info.name.as_ref().cmp(name)).ok()?;
        Some(&self.rules[index])
    }

    /// Everything that `--select` takes: rules, groups and `all`.
    pub fn selectors(&self) -> BTreeSet<&str> {
        let names = self.rules.iter().flat_map(|Rule { info, .. }| [&*info.name, &*info.group]);
        names.chain([ALL]).collect()
    }

    /// The names that select a rule, from the most specific to the least.
    pub(crate) fn selectors_of<'a>(&'a self, rule: &'a str) -> [&'a str; 3] {
        [rule, self.rule(rule).map_or(rule, |rule| &rule.info.group), ALL]
    }

    pub fn is_selector(&self, name: &str) -> bool {
        name == ALL || self.rules.iter().any(|r| r.info.name == name || r.info.group == name)
    }

    /// The rule or group that a wrong name was probably meant to be.
    pub fn suggest(&self, name: &str) -> Option<&str> {
        let selectors = self.selectors();
        let holds_it = |known: &&str| name.len() > 3 && known.contains(name);
        nearest(name, selectors.iter().copied()).or_else(|| selectors.into_iter().find(holds_it))
    }

    pub fn plugins(&self) -> &Plugins {
        &self.plugins
    }

    pub(crate) fn plugin_files(&self) -> &[PathBuf] {
        &self.plugin_files
    }

    pub(crate) fn target(&self, name: &str) -> Result<Arc<Target>, String> {
        self.plugins.target(name).map_err(|error| error.to_string())
    }
}
