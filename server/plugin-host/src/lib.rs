//! Runs WebAssembly plugins in a sandbox.

mod contract;
mod manifest;
mod module;
mod names;
mod plugin;
mod sandbox;
mod session;

pub use manifest::is_kebab_case;
pub use plugin::{Failure, MAX_MODULE_BYTES, built_in_names};

use gpulint_base::facts::Facts;
use gpulint_base::{Finding, RuleInfo, Target, nearest};
use gpulint_cache::DiskCache;
use manifest::Manifest;
use plugin::Plugin;
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, LazyLock};

/// Of manifests and compiled code.
static CACHE: LazyLock<Option<DiskCache>> =
    LazyLock::new(|| gpulint_cache::folder("plugins").map(DiskCache::new));

/// The options of plugins' rules, by rule.
pub type PluginOptions = BTreeMap<String, BTreeMap<String, String>>;

/// The built-in plugins and the user's own. Threads share one.
#[derive(Clone)]
pub struct Plugins {
    /// The user's come first, so that one of them can redefine a target.
    plugins: Vec<Arc<Plugin>>,
    options: PluginOptions,
}

/// What the plugins made of one set of facts.
#[derive(Debug, Default)]
pub struct Checked {
    pub findings: Vec<Finding>,
    pub failures: Vec<Failure>,
}

/// A target that a plugin lists, with the products that have it.
pub struct Listed {
    pub target: Arc<Target>,
    pub products: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum TargetError {
    #[error("`{name}` is not a known target: {}", advice(suggestion.as_deref()))]
    Unknown { name: String, suggestion: Option<String> },
    #[error(transparent)]
    Plugin(#[from] Failure),
}

fn advice(suggestion: Option<&str>) -> String {
    match suggestion {
        Some(name) => format!("did you mean `{name}`?"),
        None => "`gpulint targets` lists them".into(),
    }
}

impl Plugins {
    /// The built-in plugins and those in `files`. This is cheap: a file is read again only when
    /// it has changed, and a module is compiled only when it is first needed.
    pub fn load(files: &[PathBuf]) -> Self {
        let mut plugins: Vec<Arc<Plugin>> = Vec::new();
        for plugin in files.iter().map(|file| Plugin::from_file(file)).chain(Plugin::built_in()) {
            if !plugins.iter().any(|seen| Arc::ptr_eq(seen, &plugin)) {
                plugins.push(plugin);
            }
        }
        Self { plugins, options: PluginOptions::new() }
    }

    pub fn with_options(mut self, options: PluginOptions) -> Self {
        self.options = options;
        self
    }

    /// Whether a plugin's file has changed since [`Plugins::load`].
    pub fn is_stale(&self) -> bool {
        self.plugins.iter().any(|plugin| plugin.is_stale())
    }

    /// The plugins that did not load, and the options that their rules do not have.
    pub fn failures(&self) -> Vec<Failure> {
        let unloaded = self.manifests().into_iter().filter_map(Result::err);
        unloaded
            .chain(self.options.iter().flat_map(|(rule, set)| self.misspelt(rule, set)))
            .collect()
    }

    /// Each rule, with the name of its plugin.
    pub fn rules(&self) -> Vec<(String, RuleInfo)> {
        let rules_of = |(_, manifest): (_, &Manifest)| -> Vec<_> {
            manifest.rules.iter().map(|rule| (manifest.name.clone(), rule.info())).collect()
        };
        self.working().into_iter().flat_map(rules_of).collect()
    }

    /// The targets that the plugins list.
    pub fn targets(&self) -> Result<Vec<Listed>, TargetError> {
        let mut all: Vec<Listed> = Vec::new();
        for name in self.target_names() {
            let target = self.target(name)?;
            let product = (target.name != name).then(|| name.to_owned());
            match all.iter_mut().find(|listed| listed.target.name == target.name) {
                Some(listed) => listed.products.extend(product),
                None => all.push(Listed { target, products: Vec::from_iter(product) }),
            }
        }
        Ok(all)
    }

    /// The target's own name may differ from `name`, which may be another spelling of it.
    pub fn target(&self, name: &str) -> Result<Arc<Target>, TargetError> {
        let mut working = self.working();
        working.retain(|(_, manifest)| !manifest.target_names.is_empty());
        working.sort_by_key(|(_, manifest)| !manifest.target_names.iter().any(|it| it == name));
        for (plugin, manifest) in working {
            if let Some(target) = plugin.target(manifest, name)? {
                return Ok(target);
            }
        }
        // A product has no one spelling: `rtx-4090`, `RTX 4090`, `rtx4090`.
        if let Some(listed) = names::respelt(name, self.target_names()).filter(|it| *it != name)
            && let Some(target) = Some(self.target(listed)?).filter(|it| it.name != listed)
        {
            return Ok(target);
        }
        if let Some(target) = self.of_product_in(name) {
            return Ok(target);
        }
        let suggestion = names::suggest(name, &self.target_names().collect::<Vec<_>>());
        // A plugin that did not load may be the one that knows it.
        match self.manifests().into_iter().find_map(Result::err) {
            Some(failure) => Err(failure.into()),
            None => Err(TargetError::Unknown { name: name.into(), suggestion }),
        }
    }

    /// A driver adds the brand and the edition to a product's name. The products that such a name
    /// holds must be one target, and of the vendor that it names.
    fn of_product_in(&self, name: &str) -> Option<Arc<Target>> {
        // Listing the targets asks for each listed name in turn.
        self.target_names().all(|it| it != name).then_some(())?;
        let all = self.targets().ok().filter(|_| !name.contains([',', ';']))?;
        let mut held = all.iter().filter(|it| it.products.iter().any(|it| names::holds(name, it)));
        let target = &held.next().filter(|_| held.next().is_none())?.target;
        let is_rival = |it: &Listed| {
            it.target.vendor != target.vendor && names::holds(name, &it.target.vendor)
        };
        (!all.iter().any(is_rival)).then(|| Arc::clone(target))
    }

    /// Runs the plugins that take an interest in the facts, and have a rule that is wanted. Those
    /// that did not load are left to [`Plugins::failures`].
    pub fn check(&self, facts: &mut dyn Facts, is_wanted: &dyn Fn(&str) -> bool) -> Checked {
        let mut checked = Checked::default();
        for (plugin, manifest) in self.working() {
            if manifest.is_interested(facts.language(), facts.targets())
                && manifest.rules.iter().any(|rule| is_wanted(&rule.name))
            {
                match plugin.check(manifest, facts, &self.options) {
                    Ok(findings) => checked.findings.extend(findings),
                    Err(failure) => checked.failures.push(failure),
                }
            }
        }
        checked
    }

    /// The names of the listed targets and products.
    pub fn target_names(&self) -> impl Iterator<Item = &str> {
        let manifests = self.working().into_iter();
        manifests.flat_map(|(_, manifest)| manifest.target_names.iter().map(String::as_str))
    }

    fn misspelt(&self, rule: &str, options: &BTreeMap<String, String>) -> Vec<Failure> {
        let mut failures = Vec::new();
        for (_, manifest) in self.working() {
            let Some(rule) = manifest.rules.iter().find(|it| it.name == rule) else { continue };
            for key in options.keys().filter(|key| !rule.option_names.contains(key)) {
                let near = nearest(key, rule.option_names.iter().map(String::as_str));
                let advice = near.map(|it| format!(": did you mean `{it}`?")).unwrap_or_default();
                let problem = format!("has no option `{key}` for `{}`{advice}", rule.name);
                failures.push(Failure::new(&manifest.name, problem));
            }
        }
        failures
    }

    fn working(&self) -> Vec<(&Plugin, &Manifest)> {
        self.manifests().into_iter().flatten().collect()
    }

    fn manifests(&self) -> Vec<Result<(&Plugin, &Manifest), Failure>> {
        // With an empty cache each has to be compiled, which threads can do side by side.
        let unread: Vec<_> = self.plugins.iter().filter(|it| !it.has_manifest_at_hand()).collect();
        if unread.len() > 1 {
            std::thread::scope(|scope| {
                for plugin in unread {
                    scope.spawn(|| plugin.manifest().is_ok());
                }
            });
        }
        self.plugins.iter().map(|plugin| Ok((&**plugin, plugin.manifest()?))).collect()
    }
}
