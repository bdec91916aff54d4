//! Formats and templates: `%`, braces, and those of `string`, Jinja and Mako.

use crate::Text;
use crate::interpret::{Arguments, Interpreter, Items, Value};
use crate::signs::is_in_name;
use gpulint_base::Location;
use std::ops::Range;

/// Where a placeholder stands, with its value and format. One with no value is an escape, and
/// stands for its first character.
type Placeholder<'t> = (Range<usize>, Option<(Value, &'t str)>);

impl Interpreter<'_> {
    /// `next` finds the first placeholder in the rest of the text.
    pub(super) fn filled<'t>(
        &mut self,
        text: &'t Text,
        mut next: impl FnMut(&mut Self, &'t str) -> Option<Placeholder<'t>>,
    ) -> Option<Text> {
        let (mut whole, mut start) = (Text::default(), 0);
        while let Some((range, filling)) = next(self, &text[start..]) {
            self.spend(0).then_some(())?;
            let placeholder = text.slice(start + range.start..start + range.end);
            let at = placeholder.location()?;
            whole.push(&text.slice(start..start + range.start));
            whole.push(&match filling {
                Some((value, format)) => self.spelled(&value, format, &at).filling(&at),
                None => Text::computed(&placeholder[..1], &at),
            });
            start += range.end;
        }
        Some(whole.joined(&text.slice(start..text.len())))
    }

    /// `format % values`
    pub fn percent(&mut self, format: &Text, values: &Value, at: &Location) -> Option<Value> {
        let listed = match values {
            Value::List(_) => self.items(values, at),
            // It may be a tuple.
            _ if values.is_unknown() && format.replace("%%", "").matches('%').count() > 1 => {
                Items::default()
            }
            _ => Items::of([values.clone()], at),
        };
        let mut positional = listed.exact().unwrap_or_default().iter();
        let format = format.clone().doubling("%");
        let filled = self.filled(&format, |this, rest| {
            let start = rest.find('%')?;
            let after = &rest[start + 1..];
            let (key, after) = match after.strip_prefix('(').and_then(|it| it.split_once(')')) {
                Some((key, after)) => (Some(key), after),
                None => (None, after),
            };
            let length = after.find(|c: char| c == '%' || c.is_ascii_alphabetic() && c != 'l')? + 1;
            let (range, conversion) = (start..rest.len() - after.len() + length, &after[..length]);
            let value = match key {
                _ if conversion == "%" => return Some((range, None)),
                Some(key) => this.element(values, &Text::computed(key, at).into()),
                None => positional.next().map_or_else(|| this.open(), |it| it.value.clone()),
            };
            Some((range, Some((value, conversion.trim_start_matches('l')))))
        });
        filled.map(Value::from)
    }

    /// `str.format`, and Rust's `format!`.
    pub(super) fn braces(&mut self, format: &Text, arguments: &Arguments) -> Option<Text> {
        let (format, mut count) = (format.clone().doubling("{}"), 0);
        self.filled(&format, |this, rest| {
            let start = rest.find(['{', '}'])?;
            if ["{{", "}}"].iter().any(|it| rest[start..].starts_with(it)) {
                return Some((start..start + 2, None));
            }
            let end = start + rest[start..].find('}')?;
            let field = rest.get(start + 1..end).unwrap_or("?");
            let (name, format) = field.split_at(field.find([':', '!']).unwrap_or(field.len()));
            count += usize::from(name.is_empty());
            let index =
                if name.is_empty() { count - 1 } else { name.parse().unwrap_or(usize::MAX) };
            let value = arguments
                .item(index, name)
                .map(|it| it.value.clone())
                .or_else(|| this.captured(name));
            Some((start..end + 1, Some((value.unwrap_or_else(|| this.open()), format))))
        })
    }

    /// Only names are filled in. A template with statements of its own is not rebuilt.
    pub(super) fn fill_template(
        &mut self,
        package: &str,
        text: &Text,
        method: &str,
        arguments: &Arguments,
    ) -> Option<Value> {
        ["substitute", "safe_substitute", "render"].contains(&method).then_some(())?;
        let values = self.new_object();
        self.dict_method(values, "update", arguments);
        let has_statements = match package {
            "jinja2" => text.contains("{%") || text.contains("{#"),
            "mako" => {
                text.contains("<%") || text.lines().any(|it| it.trim_start().starts_with('%'))
            }
            _ => false,
        };
        (!has_statements).then_some(())?;
        let (opening, closing) = if package == "jinja2" { ("{{", "}}") } else { ("${", "}") };
        let filled = self.filled(text, |this, rest| {
            let start = rest.find(if package == "string" { "$" } else { opening })?;
            let (name, length) = match rest[start..].strip_prefix(opening) {
                Some(inside) => {
                    let name = &inside[..inside.find(closing)?];
                    (name.trim(), opening.len() + name.len() + closing.len())
                }
                None if rest[start..].starts_with("$$") => return Some((start..start + 2, None)),
                None => {
                    let name = rest[start + 1..].split(|c| !is_in_name(c)).next()?;
                    (name, 1 + name.len())
                }
            };
            let value =
                this.element(&Value::Dict(values), &Text::computed(name, &arguments.at).into());
            Some((start..start + length, Some((value, ""))))
        });
        filled.map(Value::from)
    }
}
