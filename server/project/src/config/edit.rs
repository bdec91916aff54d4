//! Changes to `gpulint.toml` that keep its comments and layout. Each takes the file's text, which
//! is empty for a file that does not exist yet, and gives the new text.

use gpulint_base::Define;
use toml::de::DeTable;
use toml_edit::{Array, DocumentMut, Item, Value};

#[derive(Debug, thiserror::Error)]
pub enum EditError {
    #[error("gpulint.toml is not valid TOML: {0}")]
    Syntax(String),
    #[error("`{0}` in gpulint.toml is not a list")]
    NotAList(&'static str),
}

/// Adds to `defines` the macros that it does not have yet.
pub fn add_defines(text: &str, defines: &[Define]) -> Result<String, EditError> {
    edit_list(text, "defines", |list| {
        for Define { name, value } in defines {
            if !list.iter().filter_map(Value::as_str).any(|old| Define::parse(old).name == *name) {
                append(list, &format!("{name}={value}"));
            }
        }
    })
}

/// Turns a rule off.
pub fn ignore_rule(text: &str, rule: &str) -> Result<String, EditError> {
    edit_list(text, "ignore", |list| append(list, rule))
}

pub fn set_targets(text: &str, targets: &[String]) -> Result<String, EditError> {
    edit_list(text, "targets", |list| {
        list.retain(|old| targets.iter().any(|target| old.as_str() == Some(target)));
        if let Some(first) = list.get_mut(0).filter(|first| prefix_of(first) == " ") {
            first.decor_mut().set_prefix("");
        }
        targets.iter().for_each(|target| append(list, target));
    })
}

fn edit_list(
    text: &str,
    key: &'static str,
    change: impl FnOnce(&mut Array),
) -> Result<String, EditError> {
    // toml_edit panics while it recovers from some errors, so it is given valid text alone.
    DeTable::parse(text).map_err(|error| EditError::Syntax(error.message().to_owned()))?;
    let mut document = text
        .parse::<DocumentMut>()
        .map_err(|error| EditError::Syntax(error.message().to_owned()))?;
    // In a file of comments alone they are trailing text, and the new key belongs below them.
    let heading =
        if document.is_empty() { std::mem::take(&mut document).to_string() } else { String::new() };
    let item = document.entry(key).or_insert_with(|| Item::Value(Array::new().into()));
    change(item.as_array_mut().ok_or(EditError::NotAList(key))?);
    let separator = if heading.is_empty() || heading.ends_with('\n') { "" } else { "\n" };
    let edited = format!("{heading}{separator}{document}").replace("\r\n", "\n");
    Ok(if text.contains("\r\n") { edited.replace('\n', "\r\n") } else { edited })
}

fn prefix_of(value: &Value) -> &str {
    value.decor().prefix().and_then(|prefix| prefix.as_str()).unwrap_or_default()
}

/// Adds an item unless it is there: on a line of its own, where the last one has that.
fn append(list: &mut Array, item: &str) {
    if list.iter().any(|old| old.as_str() == Some(item)) {
        return;
    }
    let last_prefix = list.iter().last().map(prefix_of).unwrap_or_default();
    let Some((_, indentation)) = last_prefix.rsplit_once('\n') else {
        return list.push(item);
    };
    let indentation = indentation.to_owned();
    // What follows the last item, such as its comment, stays on that item's line.
    let mut after = String::new();
    if let Some(last) = list.iter_mut().last() {
        after
            .push_str(last.decor().suffix().and_then(|suffix| suffix.as_str()).unwrap_or_default());
        last.decor_mut().set_suffix("");
    }
    after.push_str(list.trailing().as_str().unwrap_or_default());
    let prefix = format!("{}\n{indentation}", after.trim_end());
    list.push_formatted(Value::from(item).decorated(prefix, ""));
    list.set_trailing_comma(true);
    list.set_trailing("\n");
}
