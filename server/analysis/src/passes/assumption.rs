//! Values for macros that a unit leaves open, chosen so that conditions come out as wanted.

use gpulint_base::{Define, Language, Unit};
use gpulint_syntax::preprocess::{
    Condition, Number, Predefined, Preprocessed, Skipped, Term, tokens,
};
use smol_str::SmolStr;
use std::collections::BTreeMap;
use std::sync::Arc;

/// Of the combinations of values that are tried for one set of conditions.
const MAX_TRIALS: usize = 512;

/// Conditions, each with what it must give.
pub(super) type Needs = [(Arc<Condition>, bool)];

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Assumption(BTreeMap<SmolStr, Value>);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Value {
    Unchanged,
    /// The condition asks for this very value.
    Exact(i64),
    /// The condition would take other values too, so nothing else may rest on this one.
    Sample(i64),
}

impl Assumption {
    /// Values for undefined options with which a skipped group is read.
    pub(super) fn opening(group: &Skipped) -> Option<Self> {
        let names = group.needs.iter().flat_map(|(condition, _)| condition.undefined());
        let mut option = Self::default();
        option.solve(&group.needs, names.filter(|name| !is_reserved(name))).then_some(option)
    }

    /// The macros that it gives a value.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter(|(_, value)| **value != Value::Unchanged).map(|(name, _)| &**name)
    }

    pub fn restricted(&self, is_kept: impl Fn(&str) -> bool) -> Self {
        let kept = self.0.iter().filter(|(name, _)| is_kept(name));
        Self(kept.map(|(name, value)| (name.clone(), *value)).collect())
    }

    /// As a compiler can be given it.
    pub(super) fn with_exact_values(mut self) -> Self {
        for value in self.0.values_mut() {
            if let Value::Sample(number) = *value {
                *value = Value::Exact(number);
            }
        }
        self
    }

    /// The unit as it is built if this holds.
    pub fn applied_to(&self, unit: &Unit) -> Unit {
        let mut unit = unit.clone();
        unit.possible_macros.retain(|name| self.names().all(|given| given != name));
        for (name, value) in &self.0 {
            match *value {
                Value::Unchanged => {}
                Value::Sample(1) => unit.runtime_macros.push(name.to_string()),
                Value::Exact(value) | Value::Sample(value) => {
                    unit.defines.push(Define::new(name.as_str(), value.to_string()));
                }
            }
        }
        unit
    }

    pub(super) fn added_to(&self, predefined: &Predefined) -> Arc<Predefined> {
        let mut predefined = predefined.clone();
        for (name, value) in &self.0 {
            match *value {
                Value::Unchanged => {}
                Value::Exact(value) => predefined.define(name, &value.to_string()),
                Value::Sample(value) => predefined.define_unknown(name, value),
            }
        }
        Arc::new(predefined)
    }

    pub(super) fn meets(&self, needs: &Needs) -> bool {
        let supposed = |name: &str| match *self.0.get(name)? {
            Value::Unchanged => None,
            Value::Exact(value) | Value::Sample(value) => Some(Some(Number::signed(value))),
        };
        needs.iter().all(|(condition, wanted)| condition.holds_if(&supposed) == *wanted)
    }

    /// Tries values for the names that have none yet, and keeps the first that meet the needs.
    pub(super) fn solve<'a>(
        &mut self,
        needs: &Needs,
        names: impl Iterator<Item = &'a SmolStr>,
    ) -> bool {
        let mut open: Vec<(&SmolStr, Vec<Value>)> = Vec::new();
        for name in names {
            if !self.0.contains_key(name) && open.iter().all(|(seen, _)| *seen != name) {
                open.push((name, values_to_try(name, needs)));
            }
        }
        let combinations = open.iter().fold(1_usize, |count, it| count.saturating_mul(it.1.len()));
        for trial in 0..combinations.min(MAX_TRIALS) {
            let mut rest = trial;
            for (name, values) in &open {
                self.0.insert((*name).clone(), values[rest % values.len()]);
                rest /= values.len();
            }
            if self.meets(needs) {
                return true;
            }
        }
        self.0.retain(|name, _| open.iter().all(|(tried, _)| *tried != name));
        false
    }
}

fn values_to_try(name: &str, needs: &Needs) -> Vec<Value> {
    let mut values = vec![Value::Unchanged];
    for (condition, wanted) in needs.iter().filter(|(it, _)| reads_value(it, name)) {
        let is_equality = *wanted && condition.terms.contains(&Term::Symbol("==".into()));
        for value in numbers(condition) {
            values.extend(is_equality.then_some(Value::Exact(value)));
            values.extend([value, value.wrapping_add(1)].map(Value::Sample));
        }
    }
    values.push(Value::Sample(1));
    if needs.iter().any(|(condition, _)| reads_value(condition, name)) {
        values.push(Value::Sample(0));
    }
    values
}

fn reads_value(condition: &Condition, wanted: &str) -> bool {
    condition.terms.iter().any(|term| matches!(term, Term::Name { name, .. } if name == wanted))
}

fn numbers(condition: &Condition) -> impl Iterator<Item = i64> {
    condition.terms.iter().filter_map(|term| match term {
        Term::Number(number) | Term::Name { value: Some(number), .. } => Some(number.value),
        _ => None,
    })
}

/// Whether a name is one that compilers, platforms and their tools define, and so is no option.
pub(super) fn is_reserved(name: &str) -> bool {
    const PREFIXES: [&str; 8] =
        ["__", "cl_", "cles_", "_WIN", "_MSC_", "_NVHPC", "_CRAY", "SYCL_EXT_"];
    // PyTorch's tool that translates CUDA to HIP defines `USE_ROCM`.
    const NAMES: [&str; 3] = ["WIN32", "WIN64", "USE_ROCM"];
    PREFIXES.iter().any(|prefix| name.starts_with(prefix)) || NAMES.contains(&name)
}

/// Whether other macros have turned `base` into a language that the unit's rules do not fit.
pub(super) fn is_in_another_language(
    unit: &Unit,
    source: &Preprocessed,
    base: &Preprocessed,
) -> bool {
    let (headers, keywords): (&[&str], &[&str]) = match unit.language {
        Language::Cuda => (
            &["hip/", "musa", "metal_", "sycl/", "CL/sycl"],
            &["__kernel", "hipLaunchKernelGGL", "hipThreadIdx_x"],
        ),
        Language::Hip => (&["cuda", "musa", "metal_", "sycl/", "CL/sycl"], &["__kernel"]),
        Language::OpenCl => {
            (&["hip/", "metal_", "cuda"], &["__global__", "__device__", "threadIdx"])
        }
        Language::Sycl => (&["hip/hip_runtime.h"], &["__global__"]),
        Language::OpenClHost => return false,
    };
    let signs = |source: &Preprocessed| {
        let unread = source.includes.iter().filter(|include| include.file.is_none());
        unread.filter(|it| headers.iter().any(|start| it.name.starts_with(start))).count()
            + keywords.iter().filter(|word| source.text.contains(**word)).count()
    };
    signs(source) > signs(base)
}

/// Each `#define` in a text, as the macro's name and the rest of its first line.
pub(super) fn defines_in(text: &str) -> impl Iterator<Item = (&str, &str)> {
    text.match_indices("define").filter_map(move |(at, keyword)| {
        text[..at].trim_end().ends_with('#').then_some(())?;
        let line = text[at + keyword.len()..].lines().next()?.trim_start();
        let length = tokens(line).next()?.len();
        line.split_at_checked(length)
    })
}
