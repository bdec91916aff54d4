//! The page that a diagnostic links to: its rule's documentation, as a file in the user's cache.
//! That works offline, and for a plugin's rules as for the built-in ones.

use crate::addresses::cache_folder;
use dashmap::DashMap;
use gpulint_base::RuleInfo;
use std::fs;
use tower_lsp::lsp_types::Url;

#[derive(Default)]
pub struct RulePages(DashMap<String, (RuleInfo, Option<Url>)>);

impl RulePages {
    /// `None` where the cache cannot be written.
    pub fn link(&self, rule: &RuleInfo) -> Option<Url> {
        // A plugin that is reloaded may bring other words.
        if let Some(known) = self.0.get(&*rule.name).filter(|known| known.0 == *rule) {
            return known.1.clone();
        }
        let link = write_page(rule);
        self.0.insert(rule.name.to_string(), (rule.clone(), link.clone()));
        link
    }
}

fn write_page(rule: &RuleInfo) -> Option<Url> {
    let RuleInfo { name, group, severity, .. } = rule;
    let page = format!("# {name}\n\nGroup: {group}. Severity: {severity}.\n\n{}", rule.markdown());
    let folder = cache_folder()?.join("rules");
    let path = folder.join(format!("{name}.md"));
    if fs::read(&path).ok().as_deref() != Some(page.as_bytes()) {
        fs::create_dir_all(folder).and_then(|()| fs::write(&path, page)).ok()?;
    }
    Url::from_file_path(path).ok()
}
