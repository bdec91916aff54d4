//! From a line of PTX, which is all that ptxas names, back to the source.

use super::messages::{Column, Level, Message, Place};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

/// Each look-up reads through the PTX, and messages past these would not be shown.
const MAX_MESSAGES: usize = 100;

/// For each line of a log that is about an instruction: its file and line in the source, then
/// those of each call that it was inlined at.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct SourceLines(BTreeMap<u32, Vec<(String, u32)>>);

impl SourceLines {
    /// The PTX files lie in `folder`, and must have been built with `-lineinfo`.
    pub fn of(log: &str, folder: &Path) -> Self {
        let lines = (1..).zip(log.lines()).filter(|(_, line)| line.contains(".ptx, line "));
        let (mut files, prefix) = (BTreeMap::new(), format!("{}/", folder.display()));
        let traced = lines.take(MAX_MESSAGES).filter_map(|(number, line)| {
            let found = regex!(r"^ptxas (.+\.ptx), line (\d+);").captures(line)?;
            let ptx = (files.entry(found[1].to_owned()))
                .or_insert_with(|| fs::read_to_string(folder.join(&found[1])).unwrap_or_default());
            let places = source_lines(ptx, found[2].parse().ok()?).into_iter();
            Some((number, places.map(|(path, line)| (path.replace(&prefix, ""), line)).collect()))
        });
        Self(traced.collect())
    }

    /// Moves a message about an instruction to the source.
    pub fn place(&self, message: &mut Message) {
        let lines = self.0.get(&message.log_line).into_iter().flatten().cloned();
        let mut places = lines.map(|(path, line)| Place { path, line, column: Column::Unknown });
        let Some(first) = places.next() else { return };
        message.place = Some(first);
        let log_line = message.log_line;
        message.notes.extend(places.map(|place| Message {
            level: Level::Note,
            text: "inlined here".into(),
            place: Some(place),
            notes: Vec::new(),
            log_line,
        }));
    }
}

fn source_lines(ptx: &str, line: usize) -> Vec<(&str, u32)> {
    let pattern = regex!(r"^\s*\.loc\s+((\d+) (\d+) \d+)(?:.*inlined_at (\d+ \d+ \d+))?");
    let before: Vec<_> = ptx.lines().take(line).collect();
    let (mut places, mut wanted) = (Vec::new(), None);
    for found in before.iter().rev().filter_map(|line| pattern.captures(line)) {
        if wanted.is_some_and(|place| place != &found[1]) {
            continue;
        }
        let line = found[3].parse().ok().filter(|&line| line != 0);
        places.extend(file_name(ptx, &found[2]).zip(line));
        wanted = found.get(4).map(|place| place.as_str());
        if wanted.is_none() {
            break;
        }
    }
    places
}

fn file_name<'a>(ptx: &'a str, number: &str) -> Option<&'a str> {
    let mut files = regex!(r#"(?m)^\s*\.file\s+(\d+)\s+"([^"]*)""#).captures_iter(ptx);
    Some(files.find(|found| &found[1] == number)?.get(2)?.as_str())
}
