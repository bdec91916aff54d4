//! Python's own functions, and the methods of lists and dictionaries.

use crate::Text;
use crate::interpret::{Arguments, Float, Id, Interpreter, Item, Items, Value, numbers};
use gpulint_base::run_time::{Amount, Operator};

/// A longer range counts data, and its loop is not unrolled.
const LONGEST_RANGE: i64 = 4;

impl Interpreter<'_> {
    pub(super) fn builtin_call(&mut self, name: &str, arguments: &Arguments) -> Option<Value> {
        let (at, first) = (&arguments.at, arguments.item(0, ""));
        let items = |this: &Self| first.map(|it| this.items(&it.value, &it.at)).unwrap_or_default();
        Some(match (name, first.map(|it| &it.value)) {
            ("int" | "math.floor", Some(value)) => Value::Int(self.rounded(value, false)),
            ("math.ceil", Some(value)) => Value::Int(self.rounded(value, true)),
            ("numpy.ceil" | "cupy.ceil", Some(value)) => {
                let whole = self.rounded(value, true);
                Value::Float(Float { ratio: Some([whole, numbers::ONE]), ..Float::default() })
            }
            ("float", Some(value)) => {
                Value::Float(Float { is_builtin: true, ..self.as_float(value).unwrap_or_default() })
            }
            ("str" | "os.fspath" | "str.encode" | "bytes", Some(value)) => {
                self.spelled(value, "", at).into()
            }
            ("textwrap.dedent" | "inspect.cleandoc" | "copy.copy", Some(text @ Value::Text(_))) => {
                text.clone()
            }
            ("len", Some(value)) => Value::Int(self.length(value, arguments)),
            ("min" | "max", Some(_)) => {
                let operator = if name == "min" { Operator::Min } else { Operator::Max };
                let [left, right] = arguments.positional.exact()? else { return None };
                let amount = numbers::binary(
                    operator,
                    self.amount(&left.value)?,
                    self.amount(&right.value)?,
                );
                let are_ints = [left, right].iter().all(|it| matches!(it.value, Value::Int(_)));
                let amount = self.bounded(amount);
                if are_ints { Value::Int(amount) } else { Value::Open(amount) }
            }
            ("math.prod" | "numpy.prod", Some(value)) => Value::Open(self.count_of(value)),
            (
                "list" | "tuple" | "set" | "sorted" | "copy.copy" | "copy.deepcopy",
                None | Some(Value::List(_)),
            ) => self.list(items(self)),
            ("tuple" | "list", Some(open @ Value::Open(_))) => open.clone(),
            ("map", Some(function)) => {
                let source = arguments.item(1, "")?;
                let mut items = self.items(&source.value, &source.at);
                for item in &mut items.items {
                    let one = Arguments {
                        positional: Items::of([item.value.clone()], at),
                        ..Arguments::none(&item.at)
                    };
                    item.value = self.call(function, &one).unwrap_or_else(|| self.open());
                }
                self.list(items)
            }
            ("itertools.chain", _) => {
                let mut all = Items::default();
                arguments
                    .positional
                    .exact()?
                    .iter()
                    .for_each(|it| all.extend(&self.items(&it.value, &it.at)));
                self.list(all)
            }
            ("zip" | "itertools.product", _) => self.tuples(arguments, name == "zip")?,
            ("enumerate", _) if arguments.item(1, "start").is_none() => {
                let pairs = (0..).zip(items(self).exact()?.to_vec());
                let pairs: Vec<_> = pairs
                    .map(|(index, it)| self.list(Items::of([Value::int(index), it.value], at)))
                    .collect();
                self.list(Items::of(pairs, at))
            }
            ("range", Some(count)) if arguments.item(1, "").is_none() => {
                let count = count.as_constant().filter(|it| *it <= LONGEST_RANGE)?;
                self.list(Items::of((0..count).map(Value::int), at))
            }
            ("dict", _) => {
                let dict = self.new_object();
                self.dict_method(dict, "update", arguments);
                Value::Dict(dict)
            }
            ("getattr", Some(object)) => {
                self.attribute(object, arguments.get(1, "")?.as_str()?, at)?
            }
            ("platform.system", _) => Text::computed("Linux", at).into(),
            (
                "string.Template" | "jinja2.Template" | "mako.template.Template",
                Some(Value::Text(text)),
            ) => Value::Template(name.split('.').next()?.into(), text.clone()),
            _ => return None,
        })
    }

    /// Of two lists: their items side by side, or else each with each.
    fn tuples(&mut self, arguments: &Arguments, is_zipped: bool) -> Option<Value> {
        let [first, second] = arguments.positional.exact()? else { return None };
        let [first, second] = [first, second].map(|it| self.items(&it.value, &it.at));
        (!is_zipped || first.exact().and(second.exact()).is_some()).then_some(())?;
        let mut tuples = Items { items: Vec::new(), unknown: first.unknown.or(second.unknown) };
        for (index, left) in first.items.iter().enumerate() {
            for right in if is_zipped {
                second.items.get(index..=index).unwrap_or_default()
            } else {
                &second.items
            } {
                self.spend(0).then_some(())?;
                let value =
                    self.list(Items::of([left.value.clone(), right.value.clone()], &left.at));
                tuples.items.push(Item {
                    value,
                    at: left.at.clone(),
                    is_certain: left.is_certain && right.is_certain,
                });
            }
        }
        Some(self.list(tuples))
    }

    fn length(&mut self, value: &Value, arguments: &Arguments) -> Amount {
        if let Value::Array(_) | Value::Open(_) = value
            && let Some(shape) = self.attribute(value, "shape", &arguments.at)
        {
            let first = self.element(&shape, &Value::int(0));
            return self.any_amount(&first);
        }
        let count = self.items(value, &arguments.at).exact().map(<[Item]>::len);
        count.map_or_else(|| self.unknowns.computed(), |it| Amount::Constant(it as i64))
    }

    pub(super) fn list_method(
        &mut self,
        list: Id,
        name: &str,
        arguments: &Arguments,
    ) -> Option<Value> {
        let mut items = self.stored(list)?;
        match (name, arguments.positional.exact().unwrap_or_default()) {
            ("copy", _) => return Some(self.list(items)),
            ("append" | "add" | "push", [item]) => items.items.push(item.clone()),
            ("extend", [more]) => items.extend(&self.items(&more.value, &more.at)),
            ("insert", [index, item]) if let Some(index @ 0..) = index.value.as_constant() => {
                items.items.insert(items.items.len().min(index as usize), item.clone());
            }
            ("remove", [word]) if word.value.as_str().is_some() => {
                let index =
                    items.items.iter().position(|it| it.value.as_str() == word.value.as_str());
                items.items.remove(index?);
            }
            ("sort" | "index" | "count", _) => return None,
            _ => {
                items.items.iter_mut().for_each(|item| item.is_certain = false);
                items.unknown = Some(arguments.at.clone());
            }
        }
        self.store(list, items);
        Some(self.open())
    }

    pub(super) fn dict_method(
        &mut self,
        dict: Id,
        name: &str,
        arguments: &Arguments,
    ) -> Option<Value> {
        let ((entries, is_whole), at) = (self.entries(dict), &arguments.at);
        let listed = |this: &mut Self, values: Vec<Value>| {
            this.list(Items { unknown: (!is_whole).then(|| at.clone()), ..Items::of(values, at) })
        };
        Some(match name {
            "get" | "pop" | "setdefault" => {
                let key = arguments.first()?;
                let is_absent = is_whole && (key.as_str().is_some() || entries.is_empty());
                let default = arguments.item(1, "").cloned().unwrap_or(Item::new(Value::None, at));
                let found = self.look_up(dict, key).or(is_absent.then_some(default))?;
                if name == "setdefault" {
                    self.insert(dict, key.clone(), found.clone());
                }
                found.value
            }
            "keys" => listed(self, entries.into_iter().map(|it| it.0).collect()),
            "values" => listed(self, entries.into_iter().map(|it| it.1.value).collect()),
            "items" => {
                let pairs =
                    entries.into_iter().map(|(key, it)| self.list(Items::of([key, it.value], at)));
                let pairs = pairs.collect();
                listed(self, pairs)
            }
            "copy" => {
                let copy = self.new_object();
                self.update(copy, &Item::new(Value::Dict(dict), at));
                Value::Dict(copy)
            }
            "update" => {
                let named = self.rest_by_name(arguments.named.clone(), arguments.is_open(), at);
                for other in arguments.item(0, "").into_iter().chain([&Item::new(named, at)]) {
                    self.update(dict, other);
                }
                Value::None
            }
            _ => return None,
        })
    }

    pub fn update(&mut self, dict: Id, other: &Item) {
        let (entries, is_whole) =
            if let Value::Dict(id) = other.value { self.entries(id) } else { (Vec::new(), false) };
        entries.into_iter().for_each(|(key, item)| self.insert(dict, key, item));
        if !is_whole {
            self.reopen(&Value::Dict(dict), &other.at);
        }
    }
}
