//! Tables of the libraries' names.

/// The patterns stand one space apart. Each is a name, or the start of one followed by `*`.
pub fn matches_any(patterns: &str, name: &str) -> bool {
    patterns.split(' ').any(|pattern| match pattern.strip_suffix('*') {
        Some(start) => name.starts_with(start),
        None => name == pattern,
    })
}
