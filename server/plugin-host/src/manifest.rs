//! What a plugin says of itself.

use crate::contract::wit;
use gpulint_base::{RuleInfo, Severity, Target};
use serde::{Deserialize, Serialize};
use std::sync::Arc;

#[derive(Debug, Serialize, Deserialize)]
pub struct Manifest {
    pub name: String,
    pub rules: Vec<Rule>,
    interests: Vec<Interest>,
    pub target_names: Vec<String>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Rule {
    pub name: String,
    group: String,
    pub severity: Severity,
    documentation: String,
    pub option_names: Vec<String>,
}

#[derive(Debug, Serialize, Deserialize)]
struct Interest {
    language: String,
    vendor: Option<String>,
}

impl Manifest {
    pub fn is_interested(&self, language: &str, targets: &[Arc<Target>]) -> bool {
        let is_named = |vendor: &String| targets.iter().any(|target| target.vendor == *vendor);
        self.interests
            .iter()
            .any(|it| it.language == language && it.vendor.as_ref().is_none_or(is_named))
    }
}

impl Rule {
    pub fn info(&self) -> RuleInfo {
        RuleInfo {
            name: self.name.clone().into(),
            group: self.group.clone().into(),
            severity: self.severity,
            rejected_by: None,
            documentation: self.documentation.clone().into(),
        }
    }
}

impl TryFrom<wit::Manifest> for Manifest {
    type Error = String;

    fn try_from(manifest: wit::Manifest) -> Result<Self, String> {
        let of_rules = manifest.rules.iter().flat_map(|rule| [&rule.name, &rule.group]);
        if let Some(name) = of_rules.chain([&manifest.name]).find(|name| !is_kebab_case(name)) {
            return Err(format!("uses the name {name:?}, which is not in kebab-case"));
        }
        let rule = |wit::Rule { name, group, severity, documentation, option_names }| Rule {
            name,
            group,
            severity: severity.into(),
            documentation,
            option_names,
        };
        let interest = |wit::Interest { language, vendor }| Interest { language, vendor };
        Ok(Self {
            name: manifest.name,
            rules: manifest.rules.into_iter().map(rule).collect(),
            interests: manifest.interests.into_iter().map(interest).collect(),
            target_names: manifest.target_names,
        })
    }
}

/// Whether a plugin, a rule or a group may have this name.
pub fn is_kebab_case(name: &str) -> bool {
    let is_word = |word: &str| {
        !word.is_empty() && word.bytes().all(|it| it.is_ascii_lowercase() || it.is_ascii_digit())
    };
    name.starts_with(|first: char| first.is_ascii_lowercase()) && name.split('-').all(is_word)
}
