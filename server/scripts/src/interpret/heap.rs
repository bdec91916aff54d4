//! Scopes, objects, lists and dictionaries, and how two ways through the code are joined.

use super::{Interpreter, Item, Items, Value};
use crate::Text;
use gpulint_base::Location;
use gpulint_base::run_time::Amount;
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use smol_str::{SmolStr, format_smolstr};
use std::rc::Rc;

/// The field under which a list keeps its items, and a dictionary notes that it has unknown ones.
const CONTENT: &str = "";

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Id(usize);

#[derive(Default)]
pub struct Heap {
    objects: Vec<Object>,
    /// What each write replaced, so that a branch can be taken back.
    journal: Vec<(Id, SmolStr, Option<Value>)>,
}

struct Object {
    fields: IndexMap<SmolStr, Value, FxBuildHasher>,
    /// Where a name is looked for next: the scope around, the class or the base.
    parent: Option<Id>,
}

/// What a branch wrote to the objects that are older than it.
pub type Writes = IndexMap<(Id, SmolStr), Value, FxBuildHasher>;

impl Heap {
    pub fn add(&mut self, parent: Option<Id>) -> Id {
        self.objects.push(Object { fields: IndexMap::default(), parent });
        Id(self.objects.len() - 1)
    }

    /// A parent has to be older than its child, so that no chain is a circle.
    pub fn set_parent(&mut self, id: Id, parent: Option<Id>) {
        self.objects[id.0].parent = parent.filter(|it| *it < id);
    }

    pub fn chain(&self, id: Id) -> impl Iterator<Item = Id> {
        std::iter::successors(Some(id), |it| self.objects[it.0].parent)
    }

    pub fn own(&self, id: Id, name: &str) -> Option<&Value> {
        self.objects[id.0].fields.get(name)
    }

    pub fn get(&self, id: Id, name: &str) -> Option<&Value> {
        self.chain(id).find_map(|it| self.own(it, name))
    }

    pub fn fields(&self, id: Id) -> Vec<(SmolStr, Value)> {
        self.objects[id.0].fields.clone().into_iter().collect()
    }

    pub fn set(&mut self, id: Id, name: &str, value: Value) {
        let old = self.objects[id.0].fields.insert(name.into(), value);
        self.journal.push((id, name.into(), old));
    }

    pub fn mark(&self) -> (usize, Id) {
        (self.journal.len(), Id(self.objects.len()))
    }

    pub fn take_back(&mut self, (length, first_new): (usize, Id)) -> Writes {
        let mut writes = Writes::default();
        for (id, name, old) in self.journal.drain(length..).rev().filter(|it| it.0 < first_new) {
            let fields = &mut self.objects[id.0].fields;
            let new = match old {
                Some(old) => fields.insert(name.clone(), old),
                None => fields.shift_remove(&name),
            };
            new.into_iter().for_each(|new| _ = writes.entry((id, name.clone())).or_insert(new));
        }
        writes.reverse();
        writes
    }
}

impl Interpreter<'_> {
    pub fn new_object(&mut self) -> Id {
        self.heap.add(None)
    }

    pub fn list(&mut self, items: Items) -> Value {
        let id = self.new_object();
        self.store(id, items);
        Value::List(id)
    }

    pub fn store(&mut self, list: Id, items: Items) {
        let is_paid = self.spend(items.items.len() * size_of::<Item>());
        let items = if is_paid {
            items
        } else {
            Items { items: Vec::new(), unknown: Some(Location::line(&self.file, 1)) }
        };
        self.heap.set(list, CONTENT, Value::Items(Rc::new(items)));
    }

    pub fn stored(&self, list: Id) -> Option<Items> {
        if let Value::Items(items) = self.heap.own(list, CONTENT)? {
            Some((**items).clone())
        } else {
            None
        }
    }

    pub fn append(&mut self, list: Id, more: &Items) {
        let mut items = self.stored(list).unwrap_or_default();
        items.extend(more);
        self.store(list, items);
    }

    /// What a loop over the value at `at` would get.
    pub fn items(&self, value: &Value, at: &Location) -> Items {
        match value {
            Value::List(id) => self.stored(*id).unwrap_or_default(),
            Value::Dict(id) => {
                let (entries, is_whole) = self.entries(*id);
                let keys = Items::of(entries.into_iter().map(|it| it.0), at);
                Items { unknown: (!is_whole).then(|| at.clone()), ..keys }
            }
            _ => Items { items: Vec::new(), unknown: Some(at.clone()) },
        }
    }

    /// Notes that code which is not followed may have added to a list or a dictionary.
    pub fn reopen(&mut self, value: &Value, at: &Location) {
        if let Value::List(id) | Value::Dict(id) | Value::Builder(_, id) = value {
            self.append(*id, &Items { items: Vec::new(), unknown: Some(at.clone()) });
        }
    }

    /// The keys and values, and whether there are no others.
    pub fn entries(&self, dict: Id) -> (Vec<(Value, Item)>, bool) {
        let entry = |(_, entry): (SmolStr, Value)| match entry {
            Value::Items(pair) => {
                Some((pair.items.first()?.value.clone(), pair.items.get(1)?.clone()))
            }
            _ => None,
        };
        let entries = self.heap.fields(dict).into_iter().filter_map(entry).collect();
        (entries, self.heap.own(dict, CONTENT).is_none())
    }

    pub fn insert(&mut self, dict: Id, key: Value, value: Item) {
        if key.as_str().is_none() && key.as_constant().is_none() {
            self.reopen(&Value::Dict(dict), &value.at);
        }
        let name = self.key(&key);
        let pair = Items { items: vec![Item::new(key, &value.at), value], unknown: None };
        self.heap.set(dict, &name, Value::Items(Rc::new(pair)));
    }

    pub fn look_up(&self, dict: Id, key: &Value) -> Option<Item> {
        match self.heap.own(dict, &self.key(key))? {
            Value::Items(pair) => pair.items.get(1).cloned(),
            _ => None,
        }
    }

    fn key(&self, key: &Value) -> SmolStr {
        match key {
            Value::Text(text) if text.known().is_some() => format_smolstr!("'{}", &***text),
            Value::Int(amount) | Value::Open(amount) => format_smolstr!("{amount:?}"),
            Value::Library(name) => name.clone(),
            // No other key is found again.
            _ => format_smolstr!("?{}", self.fuel),
        }
    }

    /// Leaves the heap as either of two branches may have.
    pub(super) fn merge(&mut self, first: Writes, mut second: Writes) {
        let mut pairs: Vec<_> = first
            .into_iter()
            .map(|(place, value)| {
                let other = second.shift_remove(&place);
                (place, value, other)
            })
            .collect();
        pairs.extend(second.into_iter().map(|(place, value)| (place, value, None)));
        for ((id, name), value, other) in pairs {
            let joined = match other.or_else(|| self.heap.get(id, &name).cloned()) {
                Some(other) => self.join(other, value, 0),
                None => value,
            };
            self.heap.set(id, &name, joined);
        }
    }

    /// A value that stands for both.
    pub fn join(&mut self, first: Value, second: Value, depth: usize) -> Value {
        const MOST_DEPTH: usize = 4;
        match (first, second) {
            (first, second) if first == second => first,
            _ if depth > MOST_DEPTH || !self.spend(0) => self.open(),
            (Value::Items(first), Value::Items(second)) => {
                Value::Items(Rc::new(self.join_items(&first, &second, depth)))
            }
            (Value::List(first), Value::List(second)) => {
                let [first, second] = [first, second].map(|it| self.stored(it).unwrap_or_default());
                let items = self.join_items(&first, &second, depth);
                self.list(items)
            }
            (Value::Dict(first), Value::Dict(second)) => {
                let dict = self.new_object();
                for (name, value) in
                    self.heap.fields(first).into_iter().chain(self.heap.fields(second))
                {
                    let old = self.heap.own(dict, &name).cloned().unwrap_or_else(|| value.clone());
                    let joined = self.join(old, value, depth + 1);
                    self.heap.set(dict, &name, joined);
                }
                Value::Dict(dict)
            }
            (Value::Text(first), Value::Text(second)) => self.join_texts(&first, &second),
            (Value::Int(_), Value::Int(_)) => Value::Int(self.unknowns.computed()),
            (Value::Scalar(first, _), Value::Scalar(second, _)) if first == second => {
                Value::Scalar(first, None)
            }
            // Of a build with CUDA and its fallback, only the first says anything.
            (Value::Library(name), _) | (_, Value::Library(name))
                if name.ends_with("CUDAExtension") =>
            {
                Value::Library(name)
            }
            // Whoever uses one of these has made sure that it is there.
            (Value::None, other) | (other, Value::None)
                if matches!(
                    other,
                    Value::Program(_)
                        | Value::Kernel(_)
                        | Value::Object(_)
                        | Value::List(_)
                        | Value::Dict(_)
                        | Value::Library(_)
                ) =>
            {
                other
            }
            _ => self.open(),
        }
    }

    fn join_items(&mut self, first: &Items, second: &Items, depth: usize) -> Items {
        let unknown = first.unknown.clone().or(second.unknown.clone());
        let is_word = |it: &Item| it.value.as_text().is_some();
        let pairs = || first.items.iter().zip(&second.items);
        let is_same = |a: &Item, b: &Item| {
            a.value == b.value || a.value.as_str().is_some_and(|it| b.value.as_str() == Some(it))
        };
        // Sizes and arguments go by their places, and the words of a command do not.
        if first.items.len() == second.items.len()
            && pairs().all(|(a, b)| is_same(a, b) || !is_word(a) && !is_word(b))
        {
            let joined = |(a, b): (&Item, &Item)| Item {
                value: if is_same(a, b) {
                    a.value.clone()
                } else {
                    self.join(a.value.clone(), b.value.clone(), depth + 1)
                },
                at: a.at.clone(),
                is_certain: a.is_certain && b.is_certain,
            };
            return Items { items: pairs().map(joined).collect(), unknown };
        }
        let (mut items, mut rest) = (Vec::new(), &second.items[..]);
        let in_doubt = |it: &Item| Item { is_certain: false, ..it.clone() };
        self.spend(first.items.len() * second.items.len());
        for item in &first.items {
            let Some(index) = rest.iter().position(|it| is_same(item, it)) else {
                items.push(in_doubt(item));
                continue;
            };
            items.extend(rest[..index].iter().map(in_doubt));
            items.push(Item {
                is_certain: item.is_certain && rest[index].is_certain,
                ..item.clone()
            });
            rest = &rest[index + 1..];
        }
        items.extend(rest.iter().map(in_doubt));
        Items { items, unknown }
    }

    /// Text that one branch adds to is known up to there.
    fn join_texts(&mut self, first: &Text, second: &Text) -> Value {
        let (short, long) =
            if first.len() <= second.len() { (first, second) } else { (second, first) };
        let shared =
            short.char_indices().zip(long.chars()).find(|((_, a), b)| a != b).map(|it| it.0.0);
        // So is an option whose value differs, as in `-O0` and `-O3`.
        let start = shared.filter(|_| short.starts_with('-')).map(|it| short.slice(0..it));
        let short = start.as_ref().unwrap_or(short);
        let added = long.strip_prefix(&**short).map(|rest| long.part(rest));
        match added.map(|it| it.location()) {
            Some(None) if short.known().is_some() => short.clone().into(),
            Some(Some(at)) if !short.is_empty() => {
                let hole: Amount = self.unknowns.computed();
                short.clone().joined(&Text::hole(hole, &at)).into()
            }
            _ => self.open(),
        }
    }
}
