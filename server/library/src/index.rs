//! Finds a table's row by name.

use rustc_hash::FxHashMap;
use smol_str::SmolStr;

/// A row's names are words. `{a,b}` in one stands for each choice, as in a shell. A final `*`
/// stands for any ending, and follows only a namespace, a class or a vendor's own prefix.
pub struct Index<Row: 'static> {
    exact: FxHashMap<SmolStr, &'static Row>,
    /// The longest first.
    prefixes: Vec<(SmolStr, &'static Row)>,
}

impl<Row> Index<Row> {
    /// The first row that has a name keeps it.
    pub fn new(rows: impl Iterator<Item = &'static Row>, names: fn(&Row) -> &str) -> Self {
        let mut index = Self { exact: FxHashMap::default(), prefixes: Vec::new() };
        let mut name = String::new();
        for row in rows {
            for pattern in names(row).split_ascii_whitespace() {
                expand(&mut name, pattern, &mut |name| match name.strip_suffix('*') {
                    Some(prefix) => index.prefixes.push((prefix.into(), row)),
                    None => drop(index.exact.entry(name.into()).or_insert(row)),
                });
            }
        }
        index.prefixes.sort_by_key(|(prefix, _)| std::cmp::Reverse(prefix.len()));
        index
    }

    pub fn exact(&self, name: &str) -> Option<&'static Row> {
        self.exact.get(name).copied()
    }

    pub fn find(&self, name: &str) -> Option<&'static Row> {
        let mut prefixes = self.prefixes.iter();
        self.exact(name).or_else(|| Some(prefixes.find(|it| name.starts_with(&*it.0))?.1))
    }
}

/// Calls `visit` with `start` followed by each expansion of the pattern.
fn expand(start: &mut String, pattern: &str, visit: &mut impl FnMut(&str)) {
    let length = start.len();
    let (head, tail) = pattern.split_once('{').unwrap_or((pattern, ""));
    start.push_str(head);
    match tail.split_once('}') {
        Some((choices, rest)) => choices.split(',').for_each(|choice| {
            start.truncate(length + head.len());
            start.push_str(choice);
            expand(start, rest, visit);
        }),
        None => visit(start),
    }
    start.truncate(length);
}
