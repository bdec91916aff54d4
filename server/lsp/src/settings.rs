//! The editor's settings. None of them names a program, as an editor may take them from a checkout.

use serde::Deserialize;
use serde_json::Value;

pub const SECTION: &str = "gpulint";

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Settings {
    /// Where there are none, they come from `gpulint.toml` or the build files.
    pub targets: Vec<String>,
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
            compile: true,
            compile_delay: 300,
            navigation: true,
            kernel_summaries: true,
            dim_inactive_code: true,
        }
    }
}

impl Settings {
    /// Reads the section, or an object that holds it. `None` where the editor sent nothing.
    pub fn read(value: &Value) -> Option<Result<Self, String>> {
        let section = value.get(SECTION).unwrap_or(value).as_object()?;
        // Lua and Lisp have one value for an empty list, an empty table and nothing.
        let is_given = |value: &Value| !value.is_null() && *value != serde_json::json!({});
        let mut given = section.clone();
        given.retain(|_, value| is_given(value));
        let read = || serde_json::from_value(Value::Object(given));
        let explain = |error| format!("the editor's settings were not applied: {error}");
        (!section.is_empty()).then(read).map(|settings| settings.map_err(explain))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn settings_are_read_with_or_without_their_section() {
        let expected = Some(Ok(Settings { compile: false, ..Settings::default() }));
        assert_eq!(Settings::read(&json!({ "compile": false, "targets": {} })), expected);
        assert_eq!(Settings::read(&json!({ "gpulint": { "compile": false, "x": 1 } })), expected);
        assert_eq!(Settings::read(&json!(null)), None);
        assert_eq!(Settings::read(&json!({})), None);
        assert!(Settings::read(&json!({ "targets": "sm_80" })).unwrap().is_err());
    }
}
