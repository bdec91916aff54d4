//! The values that a script leaves open.

use super::{Interpreter, Value};
use gpulint_base::run_time::{Amount, Unknown, UnknownSource};
use rustc_hash::FxHashMap;
use smol_str::SmolStr;
use std::collections::BTreeSet;
use std::sync::Arc;

#[derive(Default)]
pub struct Unknowns {
    count: u32,
    /// The attributes and elements of unknowns, which are the same at each mention.
    parts: FxHashMap<(Option<u32>, SmolStr), Amount>,
    /// The array that each unknown is the shape of.
    shapes: FxHashMap<u32, Amount>,
    /// The arrays of which a single dimension was asked for.
    measured: BTreeSet<u32>,
    /// Those that something is known of which no condition says.
    pub tested: BTreeSet<u32>,
    /// Those that have been read, the last at the end.
    pub(super) read: Vec<u32>,
}

fn leaf(amount: &Amount) -> Option<&Unknown> {
    if let Amount::Unknown(unknown) = amount { Some(unknown) } else { None }
}

impl Unknowns {
    pub fn add(&mut self, name: &str, source: UnknownSource) -> Amount {
        self.count += 1;
        Amount::Unknown(Arc::new(Unknown { id: self.count, name: name.to_owned(), source }))
    }

    pub fn computed(&mut self) -> Amount {
        self.add("", UnknownSource::Computed)
    }

    fn part(&mut self, whole: Option<&Unknown>, suffix: &str, source: UnknownSource) -> Amount {
        let key = (whole.map(|it| it.id), SmolStr::from(suffix));
        if let Some(known) = self.parts.get(&key) {
            return known.clone();
        }
        let is_given = whole.is_some_and(|it| it.source == UnknownSource::Parameter);
        let source = if is_given { source } else { UnknownSource::Computed };
        let part = self.add(&format!("{}{suffix}", whole.map_or("", |it| &it.name)), source);
        self.parts.insert(key, part.clone());
        part
    }

    /// Notes that a test which is not followed has read those from this place on.
    pub(super) fn give_up_on_reads(&mut self, first: usize) {
        self.tested.extend(self.read.drain(first.min(self.read.len())..));
    }

    pub fn of_library(&mut self, name: &str) -> Amount {
        self.part(None, name, UnknownSource::Computed)
    }

    pub fn attribute(&mut self, whole: &Amount, name: &str) -> Amount {
        let Some(unknown) = leaf(whole) else { return self.computed() };
        let source = if name == "size" { UnknownSource::Elements } else { UnknownSource::Computed };
        let part = self.part(Some(unknown), &format!(".{name}"), source);
        if name == "shape" {
            self.shapes.extend(leaf(&part).map(|it| (it.id, whole.clone())));
        }
        self.untie(unknown);
        part
    }

    pub fn element(&mut self, whole: &Amount, index: i64) -> Amount {
        let Some(unknown) = leaf(whole) else { return self.computed() };
        match self.shapes.get(&unknown.id).cloned().as_ref().and_then(leaf) {
            Some(array) => {
                self.measured.insert(array.id);
                self.untie(array);
                let source = match index {
                    ..0 => UnknownSource::Computed,
                    0 => UnknownSource::Rows,
                    _ => UnknownSource::Dimension,
                };
                self.part(Some(array), &format!(".shape[{index}]"), source)
            }
            None => self.part(Some(unknown), &format!("[{index}]"), UnknownSource::Computed),
        }
    }

    /// The elements of an array of this shape, which may also be one number.
    pub fn count_of(&mut self, shape: &Amount) -> Amount {
        match leaf(shape).and_then(|it| self.shapes.get(&it.id).cloned()) {
            Some(array) => self.attribute(&array, "size"),
            None => shape.clone(),
        }
    }

    /// An array's size follows from its dimensions, so it is not free once they are used too.
    fn untie(&mut self, array: &Unknown) {
        let size = self.parts.get(&(Some(array.id), ".size".into())).and_then(leaf);
        self.tested.extend(size.filter(|_| self.measured.contains(&array.id)).map(|it| it.id));
    }
}

impl Interpreter<'_> {
    pub fn open(&mut self) -> Value {
        Value::Open(self.unknowns.computed())
    }

    /// The integer that a value is or may be.
    pub fn amount(&mut self, value: &Value) -> Option<Amount> {
        match value {
            Value::Open(amount) | Value::Int(amount) | Value::Test(amount) => Some(amount.clone()),
            Value::Scalar(_, amount) => amount.clone(),
            Value::Bool(truth) => Some(Amount::Constant((*truth).into())),
            Value::Library(name) => Some(self.unknowns.of_library(name)),
            _ => None,
        }
    }

    pub fn any_amount(&mut self, value: &Value) -> Amount {
        self.amount(value).unwrap_or_else(|| self.unknowns.computed())
    }
}
