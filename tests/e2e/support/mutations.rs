//! Real files with random damage, for property tests.

use super::{repository, toolchains};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use std::path::Path;

const LARGEST: usize = 48 << 10;

/// The texts of the files with such a name, in this repository and, if it is there, in the corpus.
pub fn real_files(has_name: impl Fn(&str) -> bool) -> Vec<String> {
    let folders = [Some(repository().to_owned()), toolchains::locate("corpus")];
    let walk = |folder: &Path| ignore::WalkBuilder::new(folder).sort_by_file_path(Ord::cmp).build();
    let entries = folders.iter().flatten().flat_map(|folder| walk(folder)).flatten();
    let named = entries.filter(|entry| entry.file_name().to_str().is_some_and(&has_name));
    let texts = named.filter_map(|entry| std::fs::read_to_string(entry.path()).ok());
    texts.filter(|text| text.len() <= LARGEST).collect()
}

/// One of the texts after a few edits. Each replaces a stretch with nothing, with some of `words`
/// or with a stretch of another text; now and then many times over, which nests and repeats.
pub fn damaged(texts: Vec<String>, words: Vec<&'static str>) -> impl Strategy<Value = String> {
    let lengths = || prop_oneof![3 => 0..4usize, 2 => 0..60usize, 1 => 0..2000usize];
    let insertion = prop_oneof![
        3 => prop::collection::vec(select(words), 0..4).prop_map(|words| words.concat()),
        1 => (select(texts.clone()), any::<Index>(), lengths())
            .prop_map(|(text, at, length)| text[stretch(&text, at, length)].to_owned()),
    ];
    let repeats = prop_oneof![20 => Just(1), 2 => 2..40usize, 1 => 40..20_000usize];
    let edits = prop::collection::vec((any::<Index>(), lengths(), insertion, repeats), 1..8);
    (select(texts), edits).prop_map(|(mut text, edits)| {
        for (at, length, insertion, repeats) in edits {
            let repeats = repeats.min(LARGEST / insertion.len().max(1));
            text.replace_range(stretch(&text, at, length), &insertion.repeat(repeats));
        }
        text
    })
}

fn stretch(text: &str, at: Index, length: usize) -> std::ops::Range<usize> {
    let start = text.floor_char_boundary(at.index(text.len() + 1));
    start..text.floor_char_boundary(start + length)
}
