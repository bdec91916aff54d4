//! Text that is put together from variables, and remembers where each part of it was written.

use gpulint_base::{BuildWord, Location, SourceFile};
use std::ops::{Deref, Range};
use std::sync::Arc;

/// Stands for a part whose value cannot be known, such as a program's output.
pub(crate) const UNKNOWN: char = '\u{1}';
const UNKNOWN_WORD: &str = "\u{1}\u{1}word";

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Traced {
    string: String,
    spans: Vec<Span>,
    /// There may be more to it: from the environment, or from a branch whose words were not kept.
    pub open_ended: bool,
    /// The text would differ if a condition that cannot be decided went the other way.
    pub undecided: bool,
}

#[derive(Clone, Debug, PartialEq)]
struct Span {
    end: usize,
    /// Where this is as long as the span, the two match byte for byte.
    origin: Option<Location>,
    /// The part is there under some conditions only.
    doubtful: bool,
}

impl Deref for Traced {
    type Target = str;

    fn deref(&self) -> &str {
        &self.string
    }
}

impl Traced {
    /// Text that no file spells out.
    pub fn plain(text: impl Into<String>) -> Self {
        Self::with_origin(text.into(), None)
    }

    /// Text that stands for what is written at `origin`.
    pub fn at(text: impl Into<String>, origin: Location) -> Self {
        Self::with_origin(text.into(), Some(origin))
    }

    pub fn of_file(file: &Arc<SourceFile>, range: Range<usize>) -> Self {
        let origin = Location::new(file, range);
        Self::at(origin.text().to_owned(), origin)
    }

    pub fn unknown() -> Self {
        Self::plain(UNKNOWN)
    }

    /// A value of which all that is known is that it is neither empty nor false.
    pub fn unknown_word() -> Self {
        Self::plain(UNKNOWN_WORD)
    }

    pub fn is_unknown_word(&self) -> bool {
        self.trim() == UNKNOWN_WORD && !self.undecided
    }

    /// As `decided`, for a test of whether the text is empty or false.
    pub fn decided_or_word(&self) -> Option<&str> {
        self.decided().or(self.is_unknown_word().then_some(UNKNOWN_WORD))
    }

    /// Whether two texts are the same, where that can be told.
    pub fn equals(&self, other: &Self) -> Option<bool> {
        let (own, others) = (self.decided_or_word()?, other.decided_or_word()?);
        let is_known = !self.has_unknown() && !other.has_unknown();
        (is_known || own.is_empty() || others.is_empty()).then(|| own == others)
    }

    /// The value of a variable that no file sets.
    pub fn unset() -> Self {
        Self { open_ended: true, ..Self::default() }
    }

    fn with_origin(string: String, origin: Option<Location>) -> Self {
        let span = Span { end: string.len(), origin, doubtful: false };
        let spans = if string.is_empty() { Vec::new() } else { vec![span] };
        Self { string, spans, ..Self::default() }
    }

    /// About the bytes that a copy takes.
    pub fn weight(&self) -> usize {
        self.len() + self.spans.len() * size_of::<Span>()
    }

    pub fn as_str(&self) -> &str {
        &self.string
    }

    /// The same places with other characters, as for a change of case.
    pub fn respelled(&self, string: String) -> Self {
        if string.len() == self.len() && self.spans.iter().all(|s| string.is_char_boundary(s.end)) {
            return Self { string, ..self.clone() };
        }
        Self::with_origin(string, self.location()).depending_on(self)
    }

    pub fn push(&mut self, other: &Self) {
        let shift = self.len();
        let moved = other.spans.iter().map(|span| Span { end: span.end + shift, ..span.clone() });
        self.spans.extend(moved);
        self.string.push_str(other);
        self.open_ended |= other.open_ended;
        self.undecided |= other.undecided;
    }

    pub fn push_str(&mut self, text: &str) {
        if !text.is_empty() {
            self.string.push_str(text);
            self.spans.push(Span { end: self.len(), origin: None, doubtful: false });
        }
    }

    /// Adds an item to a list.
    pub fn push_item(&mut self, separator: &str, item: &Self) {
        if !self.is_empty() && !item.is_empty() {
            self.push_str(separator);
        }
        self.push(item);
    }

    pub fn join(items: impl IntoIterator<Item = Self>, separator: &str) -> Self {
        let mut joined = Self::default();
        items.into_iter().for_each(|item| joined.push_item(separator, &item));
        joined
    }

    pub fn slice(&self, range: Range<usize>) -> Self {
        let first = self.spans.partition_point(|span| span.end <= range.start);
        let mut start = first.checked_sub(1).map_or(0, |before| self.spans[before].end);
        let mut spans = Vec::new();
        for span in &self.spans[first..] {
            let kept = range.start.max(start)..range.end.min(span.end);
            if kept.is_empty() {
                break;
            }
            let origin = span.origin.clone().map(|mut origin| {
                if origin.range.len() == span.end - start {
                    let from = origin.range.start + kept.start - start;
                    origin = Location::new(&origin.file, from..from + kept.len());
                }
                origin
            });
            spans.push(Span { end: kept.end - range.start, origin, doubtful: span.doubtful });
            start = span.end;
        }
        Self { string: self.string[range].to_owned(), spans, ..*self }
    }

    /// The slice that `part` is. It must be borrowed from this text.
    pub fn part(&self, part: &str) -> Self {
        let start = part.as_ptr().addr() - self.as_ptr().addr();
        self.slice(start..start + part.len())
    }

    pub fn trimmed(&self) -> Self {
        self.part(self.trim())
    }

    /// The parts between separators, without the empty ones.
    pub fn items(&self, separators: &[char]) -> Vec<Self> {
        self.split(separators).filter(|item| !item.is_empty()).map(|item| self.part(item)).collect()
    }

    pub fn words(&self) -> Vec<Self> {
        self.items(&[' ', '\t', '\n', '\r'])
    }

    pub fn replaced(&self, from: &str, to: &Self) -> Self {
        const MOST_REPLACEMENTS: usize = 4096;
        let mut result = self.slice(0..0);
        for (index, kept) in self.split(from).enumerate() {
            if from.is_empty() || index > MOST_REPLACEMENTS || result.len() > 1 << 20 {
                return Self::unknown();
            }
            if index > 0 {
                result.push(to);
            }
            result.push(&self.part(kept));
        }
        result
    }

    pub fn into_doubt(mut self) -> Self {
        self.spans.iter_mut().for_each(|span| span.doubtful = true);
        self.undecided = true;
        self
    }

    /// Makes this no more certain than what it was worked out from.
    pub fn depending_on(mut self, input: &Self) -> Self {
        self.open_ended |= input.open_ended;
        self.undecided |= input.undecided;
        if input.is_doubtful() { self.into_doubt() } else { self }
    }

    pub fn is_doubtful(&self) -> bool {
        self.spans.iter().any(|span| span.doubtful)
    }

    pub fn has_unknown(&self) -> bool {
        self.contains(UNKNOWN)
    }

    /// Whether it may have words that are not in it, not even in doubt.
    pub fn may_hide_words(&self) -> bool {
        self.open_ended || self.has_unknown()
    }

    /// Whether these characters are known, and certainly there.
    pub fn is_certain(&self) -> bool {
        !self.has_unknown() && !self.is_doubtful()
    }

    /// The text, where it is all there is and a condition may be decided by it.
    pub fn decided(&self) -> Option<&str> {
        (self.is_certain() && !self.undecided).then_some(self.as_str())
    }

    pub fn origins(&self) -> impl DoubleEndedIterator<Item = &Location> {
        self.spans.iter().filter_map(|span| span.origin.as_ref())
    }

    /// Where the text is written. Of parts that lie apart, the last tells most: the `35` in
    /// `sm_$(ARCH)`.
    pub fn location(&self) -> Option<Location> {
        let mut origins = self.origins().rev();
        let mut location = origins.next()?.clone();
        for before in origins {
            if before.file != location.file || before.range.end != location.range.start {
                break;
            }
            location.range.start = before.range.start;
        }
        Some(location)
    }

    pub fn to_word(&self, fallback: &Location) -> BuildWord {
        let location = self.location().unwrap_or_else(|| fallback.clone());
        BuildWord { text: self.string.clone(), location }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_word_is_traced_through_joins_and_splits() {
        let file = SourceFile::new("Makefile", "A = -O2 -arch=sm_\nB = 35");
        let mut text = Traced::of_file(&file, 4..17);
        text.push(&Traced::of_file(&file, 22..24).into_doubt());
        let words = text.words();
        assert_eq!(words[0].location().unwrap().text(), "-O2");
        assert!(words[0].is_certain());
        assert_eq!(words[1].as_str(), "-arch=sm_35");
        assert_eq!(words[1].location().unwrap().text(), "35");
        assert!(!words[1].is_certain());
    }
}
