//! The editor's settings. None of them names a program, as an editor may take them from a checkout.

use gpulint_base::Language;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

pub const SECTION: &str = "gpulint";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Settings {
    /// A file that none of them runs keeps those from `gpulint.toml` or the build files.
    pub targets: Vec<String>,
    /// The languages that `targets` is for. Empty stands for all.
    pub target_languages: Vec<Language>,
    pub compile: bool,
    /// Milliseconds from the last edit to the start of the compilers.
    pub compile_delay: u32,
    pub navigation: bool,
    pub kernel_summaries: bool,
    pub dim_inactive_code: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            targets: Vec::new(),
            target_languages: Vec::new(),
            compile: true,
            compile_delay: 300,
            navigation: true,
            kernel_summaries: true,
            dim_inactive_code: true,
        }
    }
}

impl Settings {
    /// These, with what the editor sent laid over them: the section, or an object that holds it.
    pub fn overlaid(&self, sent: &Value) -> Result<Self, String> {
        let mut merged = json!(self);
        let section = sent.get(SECTION).unwrap_or(sent).as_object();
        // Lua and Lisp have one value for an empty table and for nothing.
        let is_given = |(_, value): &(&String, &Value)| !value.is_null() && **value != json!({});
        for (name, value) in section.into_iter().flatten().filter(is_given) {
            merged[name] = value.clone();
            Self::deserialize(&merged).map_err(|error| format!("`{name}`: {error}"))?;
        }
        Self::deserialize(&merged).map_err(|error| error.to_string())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn settings_are_read_with_or_without_their_section() {
        let base = Settings { navigation: false, ..Settings::default() };
        let expected = Ok(Settings { compile: false, ..base.clone() });
        assert_eq!(base.overlaid(&json!({ "compile": false, "targets": {} })), expected);
        assert_eq!(base.overlaid(&json!({ "gpulint": { "compile": false, "x": 1 } })), expected);
        assert_eq!(base.overlaid(&json!({ "clangd": { "compile": false } })).as_ref(), Ok(&base));
        assert!(base.overlaid(&json!({ "targets": "sm_80" })).unwrap_err().contains("`targets`"));
    }
}
