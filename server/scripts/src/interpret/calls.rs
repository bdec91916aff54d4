//! Calls of the project's own functions and classes.

use super::statements::Flow;
use super::values::Closure;
use super::{Frame, Id, Interpreter, Item, Items, Value};
use crate::syntax::{Expr, ExprKind};
use crate::{ScriptLanguage, Text, signs};
use gpulint_base::Location;
use gpulint_base::run_time::UnknownSource;
use rustc_hash::FxHashMap;
use smol_str::SmolStr;
use std::rc::Rc;

/// Deeper than wrappers nest. It also ends a recursion.
const MOST_FRAMES: usize = 12;

/// A function that has been defined, and may have to be run by itself.
#[derive(Clone)]
pub(super) struct Entry {
    pub closure: Closure,
    pub class: Option<Id>,
}

pub struct Arguments {
    /// Of the whole call.
    pub at: Location,
    pub positional: Items,
    pub named: Vec<(SmolStr, Item)>,
    /// A dictionary that is not known was spread among them.
    pub has_unknown_names: bool,
}

impl Arguments {
    pub fn none(at: &Location) -> Self {
        Self {
            at: at.clone(),
            positional: Items::default(),
            named: Vec::new(),
            has_unknown_names: false,
        }
    }

    /// The argument with this name, or else in this place.
    pub fn item(&self, index: usize, name: &str) -> Option<&Item> {
        let positional = || self.positional.exact()?.get(index);
        self.named.iter().find(|it| it.0 == name).map(|it| &it.1).or_else(positional)
    }

    /// As `item`, with `None` for Python's.
    pub fn given(&self, index: usize, name: &str) -> Option<&Item> {
        self.item(index, name).filter(|it| it.value != Value::None)
    }

    pub fn get(&self, index: usize, name: &str) -> Option<&Value> {
        self.given(index, name).map(|it| &it.value)
    }

    pub fn keyword(&self, name: &str) -> Option<&Item> {
        self.given(usize::MAX, name)
    }

    pub fn first(&self) -> Option<&Value> {
        self.get(0, "")
    }

    /// Whether there may be arguments that are not listed.
    pub fn is_open(&self) -> bool {
        self.has_unknown_names || self.positional.exact().is_none()
    }
}

impl Interpreter<'_> {
    pub(super) fn call_expression(
        &mut self,
        callee: &Expr,
        written: &[(Option<SmolStr>, Expr)],
        at: &Location,
    ) -> Option<Value> {
        let (object, name) = match &callee.kind {
            ExprKind::Attribute(object, name) => (self.value(object), Some(name)),
            _ => (self.value(callee), None),
        };
        let positional = self.spread(written.iter().filter(|it| it.0.is_none()).map(|it| &it.1));
        let mut arguments = Arguments { positional, ..Arguments::none(at) };
        for (name, expr) in written.iter().filter_map(|(name, expr)| Some((name.as_ref()?, expr))) {
            match (name.as_str(), self.value(expr)) {
                ("**", Value::Dict(dict)) => {
                    let (entries, is_whole) = self.entries(dict);
                    arguments.has_unknown_names |= !is_whole;
                    let named = |(key, item): (Value, Item)| Some((key.as_str()?.into(), item));
                    arguments.named.extend(entries.into_iter().filter_map(named));
                }
                ("**", _) => arguments.has_unknown_names = true,
                (_, value) => arguments.named.push((name.clone(), Item::new(value, &expr.at))),
            }
        }
        let Some(name) = name else { return self.call(&object, &arguments) };
        if !matches!(object, Value::Object(_) | Value::Class(_) | Value::Library(_)) {
            // Rust changes a string in place.
            if let (Value::Text(text), "push_str", Some(more), ExprKind::Attribute(target, _)) =
                (&object, name.as_str(), arguments.item(0, ""), &callee.kind)
            {
                let more = self.spelled(&more.value, "", &more.at);
                self.assign(target, Text::clone(text).joined(&more).into());
            }
            if let Some(result) = self.library_method(&object, name, &arguments) {
                return Some(result);
            }
        }
        let member = self.attribute(&object, name, &callee.at).unwrap_or_else(|| self.open());
        self.call(&member, &arguments)
    }

    pub fn call(&mut self, callee: &Value, arguments: &Arguments) -> Option<Value> {
        match callee {
            Value::Function(closure) => self.enter(closure, arguments, false),
            Value::Class(class) => Some(self.instantiate(*class, arguments, false)),
            Value::Object(_) => {
                let method = self.attribute(callee, "__call__", &arguments.at)?;
                self.deeper(|this| this.call(&method, arguments))?
            }
            Value::Library(name) => self.library_call(name, arguments),
            Value::Kernel(kernel) => self.call_kernel(kernel, arguments),
            _ => {
                self.give_away(arguments);
                None
            }
        }
    }

    /// Code that is not followed may add to the lists that it is given.
    pub fn give_away(&mut self, arguments: &Arguments) {
        for item in arguments.positional.items.iter().chain(arguments.named.iter().map(|it| &it.1))
        {
            self.reopen(&item.value, &arguments.at);
        }
    }

    /// A function that was found in an object or a class, as a method of that.
    pub(super) fn bound(
        &mut self,
        closure: Closure,
        object: &Value,
        id: Id,
        name: &str,
        at: &Location,
    ) -> Value {
        let takes_class = closure.function.parameters.first().is_some_and(|it| it.0 == "cls");
        let is_bound = match object {
            Value::Class(_) => takes_class,
            _ => self.heap.own(id, name).is_none() && !closure.function.is_static,
        };
        let closure = Closure { this: is_bound.then(|| Rc::new(object.clone())), ..closure };
        match closure.function.is_property {
            true => {
                self.enter(&closure, &Arguments::none(at), false).unwrap_or_else(|| self.open())
            }
            false => Value::Function(closure),
        }
    }

    fn instantiate(&mut self, class: Id, arguments: &Arguments, is_entry: bool) -> Value {
        let id = self.heap.add(Some(class));
        self.instances.insert(class, id);
        if let Some(Value::Function(closure)) = self.heap.get(class, "__init__").cloned() {
            self.enter(
                &Closure { this: Some(Value::Object(id).into()), ..closure },
                arguments,
                is_entry,
            );
        } else {
            // The fields of a data class or a struct.
            let is_plain = !arguments.is_open() && arguments.positional.items.is_empty();
            for (name, value) in self.heap.fields(class) {
                if !is_plain && !matches!(value, Value::Function(_)) {
                    let unknown = self.open();
                    self.heap.set(id, &name, unknown);
                }
            }
            arguments
                .named
                .iter()
                .for_each(|(name, item)| self.heap.set(id, name, item.value.clone()));
        }
        Value::Object(id)
    }

    /// An entry's callers are out of sight, so the parameters that have no plain default are free.
    fn enter(&mut self, closure: &Closure, arguments: &Arguments, is_entry: bool) -> Option<Value> {
        (self.frames.len() < MOST_FRAMES).then_some(())?;
        let (function, at) = (&closure.function, &arguments.at);
        self.entered.insert(Rc::as_ptr(function));
        let this = closure.this.iter().map(|it| Item::new((**it).clone(), at));
        let mut positional = this.chain(arguments.positional.exact().unwrap_or_default().to_vec());
        let (scope, mut named) = (self.heap.add(Some(closure.scope)), arguments.named.clone());
        self.in_frame(Frame::new(scope), |this| {
            for (name, default) in &function.parameters {
                let value = if name.starts_with("**") {
                    this.rest_by_name(
                        std::mem::take(&mut named),
                        is_entry || arguments.is_open(),
                        at,
                    )
                } else if name.starts_with('*') {
                    let unknown =
                        (is_entry || arguments.positional.exact().is_none()).then(|| at.clone());
                    this.list(Items { items: positional.by_ref().collect(), unknown })
                } else if let Some(index) = named.iter().position(|it| it.0 == *name) {
                    named.remove(index).1.value
                } else if let Some(item) = positional.next() {
                    item.value
                } else {
                    match default.as_ref().filter(|_| !arguments.is_open()).map(|it| this.value(it))
                    {
                        Some(value)
                            if !is_entry || matches!(value, Value::Int(_) | Value::Text(_)) =>
                        {
                            value
                        }
                        _ if is_entry => {
                            Value::Open(this.unknowns.add(name, UnknownSource::Parameter))
                        }
                        _ => this.open(),
                    }
                };
                this.heap.set(scope, name.trim_start_matches('*'), value);
            }
            this.block(&function.body);
        })
    }

    pub fn rest_by_name(
        &mut self,
        named: Vec<(SmolStr, Item)>,
        is_open: bool,
        at: &Location,
    ) -> Value {
        let dict = self.new_object();
        for (name, item) in named {
            self.insert(dict, Text::computed(&name, &item.at).into(), item);
        }
        if is_open {
            self.reopen(&Value::Dict(dict), at);
        }
        Value::Dict(dict)
    }

    /// Those whose names stand only once come first: the others may be called by them.
    pub(super) fn run_entries(&mut self) {
        let (file, mut mentions) = (self.file.clone(), FxHashMap::<&str, usize>::default());
        file.text()
            .split(|c| !signs::is_in_name(c))
            .for_each(|it| *mentions.entry(it).or_default() += 1);
        let at = Location::line(&file, 1);
        while !self.entries.is_empty() && self.spend(0) {
            let is_root = |it: &Entry| mentions.get(it.closure.function.name.as_str()) == Some(&1);
            let (roots, others): (Vec<_>, Vec<_>) =
                std::mem::take(&mut self.entries).into_iter().partition(is_root);
            for entry in roots.into_iter().chain(others.into_iter().rev()) {
                self.run_entry(entry, &Arguments::none(&at));
            }
        }
    }

    fn run_entry(&mut self, Entry { mut closure, class }: Entry, arguments: &Arguments) {
        let is_entered = |this: &Self| this.entered.contains(&Rc::as_ptr(&closure.function));
        if let Some(class) = class.filter(|_| !closure.function.is_static && !is_entered(self)) {
            closure.this = Some(Rc::new(match self.instances.get(&class) {
                Some(&instance) => Value::Object(instance),
                None if self.language == ScriptLanguage::Rust => {
                    Value::Object(self.heap.add(Some(class)))
                }
                None => self.instantiate(class, arguments, true),
            }));
        }
        if !is_entered(self) {
            self.maybe(&mut |this| {
                this.enter(&closure, arguments, true);
                Flow::Next
            });
            self.entered.insert(Rc::as_ptr(&closure.function));
        }
    }
}
