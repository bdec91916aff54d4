//! The methods of strings.

use crate::interpret::{Arguments, Float, Interpreter, Items, Value};
use crate::{ScriptLanguage, Text};
use gpulint_base::Location;

impl Interpreter<'_> {
    /// A value as text. `format` is what follows it in a field: `:d`, `!r` or `.3f`.
    pub fn spelled(&mut self, value: &Value, format: &str, at: &Location) -> Text {
        let (format, is_python) =
            (format.trim_start_matches([':', '!']), self.language == ScriptLanguage::Python);
        let is_plain = matches!(format, "" | "s");
        let known = match value {
            Value::Text(text) | Value::Path(text) if is_plain && self.spend(text.weight()) => {
                return (**text).clone();
            }
            Value::Int(amount) | Value::Scalar(_, Some(amount))
                if is_plain || ["d", "i", "u", "r"].contains(&format) =>
            {
                amount.constant().map(|it| it.to_string())
            }
            Value::Float(Float { value: Some(value), .. }) if is_python => match format {
                "" | "s" | "r" => Some(format!("{value:?}")),
                _ => format.strip_suffix('f').and_then(|digits| {
                    let digits: u8 = if digits.is_empty() {
                        6
                    } else {
                        digits.strip_prefix('.')?.parse().ok()?
                    };
                    Some(format!("{value:.0$}", digits.into()))
                }),
            },
            _ => None,
        };
        known.map_or_else(|| Text::hole(self.any_amount(value), at), |it| Text::computed(&it, at))
    }

    pub(super) fn string_method(
        &mut self,
        text: &Text,
        name: &str,
        arguments: &Arguments,
    ) -> Option<Value> {
        let (at, first) = (&arguments.at, arguments.first());
        self.spend(text.weight()).then_some(())?;
        Some(match (name, first) {
            ("encode" | "decode" | "expandtabs", _) => text.clone().into(),
            ("format", _) => self.braces(text, arguments)?.into(),
            ("strip" | "trim", None) => text.part(text.trim()).into(),
            ("lstrip", None) => text.part(text.trim_start()).into(),
            ("rstrip", None) => text.part(text.trim_end()).into(),
            ("lower", None) => Text::computed(&text.known()?.to_lowercase(), at).into(),
            ("upper", None) => Text::computed(&text.known()?.to_uppercase(), at).into(),
            ("startswith", Some(start)) => Value::Bool(text.known()?.starts_with(start.as_str()?)),
            ("endswith", Some(end)) => {
                let ends = match end.as_str() {
                    Some(_) => Items::of([end.clone()], at),
                    None => self.items(end, at),
                };
                let each = ends
                    .exact()?
                    .iter()
                    .map(|it| Some(text.known()?.ends_with(it.value.as_str()?)));
                Value::Bool(each.collect::<Option<Vec<_>>>()?.contains(&true))
            }
            ("split", _) if arguments.item(1, "maxsplit").is_none() => {
                let parts: Vec<_> = match first {
                    Some(separator) => text.known()?.split(separator.as_str()?).collect(),
                    None => text.split_whitespace().collect(),
                };
                self.list(Items::of(parts.into_iter().map(|it| text.part(it).into()), at))
            }
            ("replace", Some(old)) if arguments.item(2, "count").is_none() => {
                let (old, new) = (old.as_str().filter(|it| !it.is_empty())?, arguments.get(1, "")?);
                self.filled(text, |_, rest| {
                    let start = rest.find(old)?;
                    Some((start..start + old.len(), Some((new.clone(), ""))))
                })?
                .into()
            }
            ("join", Some(parts)) => self.joined(&self.items(parts, at), text).into(),
            _ => return None,
        })
    }

    /// A part that may not be there is a hole, and so are those that are not listed.
    pub(super) fn joined(&mut self, parts: &Items, separator: &Text) -> Text {
        let mut whole = Text::default();
        for (index, item) in parts.items.iter().enumerate() {
            let value = if item.is_certain { item.value.clone() } else { self.open() };
            if index > 0 {
                whole.push(separator);
            }
            whole.push(&self.spelled(&value, "", &item.at));
        }
        if let Some(at) = &parts.unknown {
            whole.push(separator);
            whole.push(&Text::hole(self.unknowns.computed(), at));
        }
        whole
    }
}
