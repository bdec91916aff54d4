//! What plugins can know of code and of builds: a graph of plain facts, worked out on demand.
//!
//! Kinds, relations and tags are strings, so that the set can grow without breaking a plugin.
//! docs/plugins.md lists them.

use crate::{Location, Related, Target};
use std::sync::Arc;

/// Names a fact within the [`Facts`] that gave it.
pub type FactId = u32;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Fact {
    pub id: FactId,
    pub kind: &'static str,
    pub name: String,
    pub type_name: String,
    /// An integer's value or a size in bytes, where it is known.
    pub value: Option<i64>,
    pub tags: Vec<&'static str>,
}

/// The facts of one build, or of one way in which a unit preprocesses. A kind, a relation or an
/// id that is not known gives nothing.
pub trait Facts {
    /// A [`crate::Language::key`], or `build`.
    fn language(&self) -> &'static str;

    fn targets(&self) -> &[Arc<Target>];

    fn setting(&self, name: &str) -> Option<String>;

    fn find(&mut self, kind: &str, names: &Names) -> Vec<Fact>;

    fn related(&mut self, id: FactId, relation: &str) -> Vec<Fact>;

    /// The captures of each match of a tree-sitter query. The error says what is wrong with it.
    fn query(&mut self, source: &str) -> Result<Vec<Vec<Fact>>, String>;

    fn locate(&self, id: FactId) -> Option<Location>;

    /// Where a fact is spelled out, so that a fix can edit it.
    fn spelling(&self, id: FactId) -> Option<Location>;

    /// The macros, calls and instantiations that lead to a fact.
    fn origin(&self, id: FactId) -> Vec<Related>;
}

/// The names that a plugin asks for. One may start or end with `*`, and none stands for all.
#[derive(Debug, Default)]
pub struct Names(pub Vec<String>);

impl Names {
    pub fn matches(&self, name: &str) -> bool {
        let fits = |pattern: &String| {
            let rest = pattern.strip_prefix('*');
            match (rest, rest.unwrap_or(pattern).strip_suffix('*')) {
                (Some(_), Some(middle)) => name.contains(middle),
                (Some(end), None) => name.ends_with(end),
                (None, Some(start)) => name.starts_with(start),
                (None, None) => name == pattern,
            }
        };
        self.0.is_empty() || self.0.iter().any(fits)
    }
}

#[cfg(test)]
mod tests {
    use super::Names;

    #[test]
    fn a_star_stands_for_any_start_or_end() {
        let names = Names(["atomic*", "*_sync", "*wmma::*", "any"].map(String::from).to_vec());
        for name in ["atomicAdd", "__shfl_sync", "nvcuda::wmma::fragment", "any"] {
            assert!(names.matches(name), "{name}");
        }
        assert!(!names.matches("many"));
        assert!(Names::default().matches("many"));
    }
}
